"""Image files to stored feature sets. Our side is the stage's own function."""

from functools import partial
from itertools import cycle, islice

import numpy as np
import pytest
from torchstain.base.normalizers import MacenkoNormalizer, ReinhardNormalizer

from benchmarks.features_baseline import five_inputs
from histobench.core import machine
from histobench.datasets.sources.generated import made_up_names, write_images
from histobench.images.files import find_images, read_rgb
from histobench.inputs.shared.extraction import write_inputs
from histobench.inputs.shared.image_set import ImageSet
from histobench.inputs.shared.settings import Input
from histobench.inputs.shared.stain import LAB_DEVIATIONS, LAB_MEANS, restain

IMAGES = 12
SOURCES = {
    "BreakHis 700x460 PNG": "BreaKHis_v1",
    "Osteosarcoma 1024x1024 JPEG": "Osteosarcoma-UT",
    "generated 700x460 PNG": (460, 700),
    "generated 150x150 PNG": (150, 150),
}


@pytest.fixture(scope="module", params=SOURCES)
def source(request, tmp_path_factory):
    """The name of a piece of work, and its image files."""
    origin = SOURCES[request.param]
    if isinstance(origin, str):
        folder = request.getfixturevalue("shared") / "data" / origin
    else:
        folder = tmp_path_factory.mktemp("images")
        write_images(made_up_names(IMAGES, 1), folder, *origin)
    images = find_images(folder)
    return f"five feature sets, {request.param}", images[:: len(images) // IMAGES][:IMAGES]


def extract(images, folder, workers=1):
    inputs = {folder / f"{kind}.npy": Input.parse({"kind": kind}) for kind in ("i", "ch", "cl", "df", "dc")}
    write_inputs(inputs, ImageSet(images), workers)


def test_ours(measure, source, tmp_path):
    work, images = source
    measure(work, "ours", partial(extract, images, tmp_path), rounds=5, warmup=1, scale=1 / IMAGES)


def test_plain_libraries(measure, source, tmp_path):
    work, images = source
    side = "NumPy, SciPy and scikit-image"
    plain = measure(work, side, lambda: list(map(five_inputs, images)), target=6, scale=1 / IMAGES)
    extract(images, tmp_path)
    for name in ("ch", "df", "dc"):
        expected = [inputs[name] for inputs in plain]
        np.testing.assert_allclose(np.load(tmp_path / f"{name}.npy"), expected, rtol=1e-3, atol=1e-3)


def test_decoding_alone(measure, source):
    """The floor of any extraction."""
    work, images = source

    def decode():
        for image in images:
            read_rgb(image)

    measure(work, "decoding alone", decode, rounds=5, warmup=1, scale=1 / IMAGES)


@pytest.mark.parametrize("side", ["ours", "torchstain"])
@pytest.mark.parametrize("stain", ["reinhard", "macenko"])
def test_stain(measure, shared, stain, side):
    images = list(map(read_rgb, find_images(shared / "data" / "BreaKHis_v1")[::50]))
    reinhard = ReinhardNormalizer(backend="numpy")
    reinhard.target_means, reinhard.target_stds = LAB_MEANS, LAB_DEVIATIONS
    macenko = partial(MacenkoNormalizer(backend="numpy").normalize, stains=False)
    peer = {"reinhard": reinhard.normalize, "macenko": macenko}[stain]
    normalise = partial(restain, stain=stain) if side == "ours" else peer
    work = f"{stain.title()} normalisation, BreakHis 700x460"
    measure(
        work, side, lambda: list(map(normalise, images)), target=2, rounds=3, warmup=1, scale=1 / len(images)
    )


@pytest.mark.parametrize("side", ["ours", "one core"])
def test_all_cores(measure, side, tmp_path):
    cores = machine.cores()
    write_images(made_up_names(4, 1), tmp_path / "images", 460, 700)
    images = list(islice(cycle(find_images(tmp_path / "images")), 100 * cores))
    extract(images[:1], tmp_path)
    work = f"five feature sets on {cores} cores, generated 700x460 PNG"
    run = partial(extract, images, tmp_path, cores if side == "ours" else 1)
    measure(work, side, run, target=0.85 * cores, scale=1 / len(images))
