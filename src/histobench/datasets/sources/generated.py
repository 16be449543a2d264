"""Made-up H&E-like images under BreakHis-style names.

Malignant tissue has more, larger and more varied nuclei. Each patient has a stain and a tissue texture of
their own, which a model can memorise: a split by image therefore scores higher than a split by patient.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from histobench.core.errors import InputError
from histobench.core.files import atomic, derive_seed
from histobench.core.owned import remove
from histobench.datasets.layouts.breakhis import NAME_EXAMPLE, parse_name
from histobench.datasets.sources.settings import Generated
from histobench.images.decoding import GENERATED_MARK, is_generated
from histobench.images.files import SUFFIXES, find_files
from histobench.images.parallel import map_images
from histobench.images.samples import MAX_PIXELS

# Optical densities in red, green and blue.
HAEMATOXYLIN = (0.95, 1.25, 0.55)
EOSIN = (0.12, 0.75, 0.30)


@dataclass(frozen=True)
class Tissue:
    """What the images of one patient share."""

    atypia: float  # near 0 if benign and 1 if malignant, with some overlap
    stains: np.ndarray  # rows: red, green, blue; columns: haematoxylin, eosin, the slide's tint
    fibre: float  # size of the stroma's pattern, in pixels
    grain: float


def generate(settings: Generated) -> int:
    """Write the set that the params describe, in place of an earlier one. Returns its size."""
    if settings.height * settings.width > MAX_PIXELS:
        raise InputError(f"params.yaml: generated images may have at most {MAX_PIXELS:,} pixels")
    names = made_up_names(settings.patients, settings.images_per_patient)
    write_images(
        names, settings.path, settings.height, settings.width, settings.seed, settings.patient_effects
    )
    return len(names)


def made_up_names(patients: int, images_per_patient: int) -> list[str]:
    """Half the patients are benign. No real image has the subtype GEN or the year 00."""
    return [
        f"SOB_{'MB'[patient % 2]}_GEN-00-{patient:04d}-100-{image:03d}.png"
        for patient in range(1, patients + 1)
        for image in range(1, images_per_patient + 1)
    ]


def write_images(
    names: Sequence[str], folder: Path, height: int, width: int, seed: int = 0, patient_effects: bool = True
) -> None:
    """Make `folder` hold a marked PNG for each BreakHis name. An image follows from its name and the seed."""
    stale = _earlier_images(folder, names) - set(names)
    mark = PngInfo()
    mark.add_text(GENERATED_MARK, "Made up by histobench. It shows no real tissue.")

    def write(name: str) -> None:
        with atomic(folder / name) as partial:
            image = Image.fromarray(draw(name, height, width, seed, patient_effects))
            image.save(partial, "PNG", pnginfo=mark, compress_level=1)

    map_images(write, names, "generate")
    remove(folder, sorted(stale))


def draw(name: str, height: int, width: int, seed: int, patient_effects: bool = True) -> np.ndarray:
    parsed = parse_name(name)
    if parsed is None:
        raise InputError(f"{name!r} is not a BreakHis name, such as {NAME_EXAMPLE}")
    tissue = _tissue(seed, parsed.patient if patient_effects else f"tissue of {parsed.source}", parsed.label)
    rng = np.random.default_rng(derive_seed(seed, parsed.source))
    atypia = float(np.clip(tissue.atypia + rng.normal(0, 0.1), -0.8, 2))
    grain = rng.random((height, width), np.float32) - 0.5
    nuclei = _nuclei(rng, height, width, atypia) * (1 + (0.3 + 0.3 * atypia) * grain)
    stroma = np.clip(0.6 + 0.3 * _clouds(rng, height, width, tissue.fibre), 0, None) * (
        1 + tissue.grain * grain
    )
    stains = tissue.stains * rng.normal(1, 0.03, 3)
    density = cv2.transform(cv2.merge([nuclei, stroma]), -stains)
    return cv2.convertScaleAbs(cv2.exp(density), alpha=250)


def _tissue(seed: int, case: str, label: str) -> Tissue:
    rng = np.random.default_rng(derive_seed(seed, case))
    stains = np.array([HAEMATOXYLIN, EOSIN]).T * rng.lognormal(0, 0.2, 2) * rng.lognormal(0, 0.15, (3, 2))
    return Tissue(
        atypia=(label == "malignant") + rng.normal(0, 0.5),
        stains=np.column_stack([stains, rng.uniform(0, 0.2, 3)]),
        fibre=float(rng.uniform(5, 16)),
        grain=float(rng.uniform(0.05, 0.4)),
    )


def _nuclei(rng: np.random.Generator, height: int, width: int, atypia: float) -> np.ndarray:
    count = rng.poisson(height * width * (2.2 + 1.2 * atypia) / 1000)
    radii = rng.lognormal(np.log(2.8 + 1.0 * atypia), 0.15 + 0.08 * atypia, count)
    shapes = rng.uniform((0, 0, 1, 0, 150), (width, height, 1.5, 180, 255), (count, 5))
    mask = np.zeros((height, width), np.uint8)
    for radius, (x, y, stretch, angle, shade) in zip(radii.tolist(), shapes.tolist(), strict=True):
        cv2.ellipse(mask, ((x, y), (2 * radius * stretch, 2 * radius / stretch), angle), shade, cv2.FILLED)
    return cv2.GaussianBlur(mask, (3, 3), 0).astype(np.float32) / 255


def _clouds(rng: np.random.Generator, height: int, width: int, size: float) -> np.ndarray:
    coarse = rng.standard_normal((int(height / size) + 2, int(width / size / 2) + 2), np.float32)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def _earlier_images(folder: Path, names: Sequence[str]) -> set[str]:
    """Ours have the mark, and the name and place that we gave them. Any other file is the user's."""
    if folder.is_file():
        raise InputError(f"{folder}: is a file, where histobench writes a folder. Move it away first")
    images = set(find_files(folder, SUFFIXES)) if folder.exists() else set()
    ours = {name for name in images if "/" not in name and parse_name(name) and is_generated(folder / name)}
    # A folder with only the user's images is their data set, which made-up images must not join.
    if in_the_way := (images - ours) & set(names) if ours else images:
        raise InputError(
            f"{folder / min(in_the_way)}: is not a generated image. Generate into a folder of its own"
        )
    return ours
