"""A data set's manifest: a row per image, and the facts of the copy, as in docs/reference/architecture.md."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from histobench.core.errors import InputError
from histobench.core.files import digest
from histobench.core.formats import FORMAT, MANIFEST_COLUMNS
from histobench.datasets.entry import Entry
from histobench.datasets.layout import Layout, read_layout
from histobench.datasets.layouts import breakhis, osteosarcoma
from histobench.datasets.settings import Dataset
from histobench.datasets.sources.places import dataset_folder
from histobench.images.files import pixel_hash, read_marked
from histobench.images.parallel import map_images
from histobench.study.params import ListedDataset
from histobench.tables.columns import listing

_ENTRY_COLUMNS = MANIFEST_COLUMNS[:-3]


class Pixels(NamedTuple):
    width: int
    height: int
    pixel_hash: str
    generated: bool


def ingest(dataset: Dataset | ListedDataset) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Decode every image once, and keep only its size and hash."""
    folder = dataset_folder(dataset)
    layout = read_layout(dataset.kind, folder, dataset.table if isinstance(dataset, ListedDataset) else None)
    pixels = map_images(lambda entry: _inspect(folder / entry.path), layout.entries, "ingest")
    kept = _one_per_name(zip(layout.entries, pixels, strict=True), folder)
    described = attrgetter(*_ENTRY_COLUMNS)
    rows = [(*described(entry), found.width, found.height, found.pixel_hash) for entry, found in kept]
    manifest = pd.DataFrame(rows, columns=MANIFEST_COLUMNS).astype({"magnification": "Int64"})
    duplicates = _duplicates(manifest)
    manifest["group"] = _joined_groups(manifest, duplicates)
    generated = any(found.generated for _, found in kept)
    return manifest, _facts(dataset.kind, manifest, layout, duplicates, generated)


def summary(name: str, facts: dict[str, Any]) -> str:
    """What a user should know of the copy."""
    counts = ", ".join(f"{count:,} {label!r}" for label, count in facts["counts"].items())
    groups = f"{facts['groups']:,} groups by {facts['unit']}" if facts["unit"] else "no patients known"
    conflicts = facts["conflicting_duplicates"]
    notes = {
        "The images are generated": facts["generated"],
        "A complete copy": facts["complete"],
        "A partial copy": facts["complete"] is False and not facts["generated"],
        "Not at the original size": facts["original_size"] is False and not facts["generated"],
        f"Sets of images with equal pixels: {len(facts['duplicates']):,}": facts["duplicates"],
        f"{conflicts:,} of them under different labels: see `duplicates` in manifests/{name}.json": conflicts,
        f"Left out for having no single class: {listing(facts['left_out'], 2)}": facts["left_out"],
    }
    head = f"{name}: {facts['images']:,} images ({counts}), {groups}"
    return ". ".join([head, *(note for note, applies in notes.items() if applies)]) + "."


def _inspect(path: Path) -> Pixels:
    rgb, generated = read_marked(path)
    return Pixels(rgb.shape[1], rgb.shape[0], pixel_hash(rgb), generated)


def _one_per_name(files: Iterable[tuple[Entry, Pixels]], folder: Path) -> list[tuple[Entry, Pixels]]:
    """Of an image's copies, the largest: the others are taken for resized. Those of its size must agree."""
    kept: dict[str, tuple[Entry, Pixels]] = {}
    for entry, pixels in sorted(files, key=lambda file: (file[0].image, -file[1].width * file[1].height)):
        first, best = kept.setdefault(entry.image, (entry, pixels))
        if pixels.width * pixels.height == best.width * best.height and pixels.pixel_hash != best.pixel_hash:
            raise InputError(
                f"{folder / first.path} and {folder / entry.path} have one name and size but different "
                "pixels. Keep one, or point `path` at the folder that holds the originals"
            )
    return list(kept.values())


def _duplicates(manifest: pd.DataFrame) -> list[list[str]]:
    repeated = manifest[manifest["pixel_hash"].duplicated(keep=False)]
    names = defaultdict(list)
    for image, pixels in zip(repeated["image"], repeated["pixel_hash"], strict=True):
        names[pixels].append(image)
    return list(names.values())


def _joined_groups(manifest: pd.DataFrame, duplicates: list[list[str]]) -> list[str]:
    """Groups that share an image become one, under the first of their names."""
    group_of = dict(zip(manifest["image"].tolist(), manifest["group"].tolist(), strict=True))
    parent = {group: group for group in group_of.values()}

    def root(group: str) -> str:
        while parent[group] != group:
            parent[group] = parent[parent[group]]
            group = parent[group]
        return group

    for images in duplicates:
        roots = {root(group_of[image]) for image in images}
        parent |= dict.fromkeys(roots, min(roots))
    return [root(group) for group in group_of.values()]


def _facts(
    kind: str, manifest: pd.DataFrame, layout: Layout, duplicates: list[list[str]], generated: bool
) -> dict[str, Any]:
    facts = {"format": FORMAT, "kind": kind, "images": len(manifest), "counts": _counts(manifest)}
    sizes = set(zip(manifest["width"].tolist(), manifest["height"].tolist(), strict=True))
    complete = original_size = None
    if kind == "breakhis":
        counts = {str(power): _counts(images) for power, images in manifest.groupby("magnification")}
        facts["counts_by_magnification"] = counts
        complete, original_size = counts == breakhis.OFFICIAL_COUNTS, sizes <= breakhis.OFFICIAL_SIZES
    elif kind == "osteosarcoma":
        complete = facts["counts"] == osteosarcoma.OFFICIAL_COUNTS
        original_size = sizes <= osteosarcoma.OFFICIAL_SIZES
    label_of = dict(zip(manifest["image"].tolist(), manifest["label"].tolist(), strict=True))
    return facts | {
        **layout.facts,
        "patients": len(set(manifest["patient"].tolist()) - {""}),
        "groups": len(set(manifest["group"].tolist()) - {""}),
        "unit": layout.unit,
        "generated": generated,
        "complete": complete,
        "original_size": original_size,
        "duplicates": duplicates,
        "conflicting_duplicates": sum(len(set(map(label_of.get, images))) > 1 for images in duplicates),
        "left_out": layout.left_out,
        # Without the paths: the same images have one hash in every layout.
        "hash": digest(*(manifest[column].tolist() for column in ("image", "label", "group", "pixel_hash"))),
    }


def _counts(images: pd.DataFrame) -> dict[str, int]:
    return dict(sorted(Counter(images["label"].tolist()).items()))
