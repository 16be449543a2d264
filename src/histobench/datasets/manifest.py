"""A data set's manifest: a row per image, and the facts of the copy, as in docs/reference/architecture.md."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from histobench.core.errors import InputError
from histobench.core.files import digest
from histobench.core.formats import FORMAT, MANIFEST_COLUMNS
from histobench.datasets.entry import Entry
from histobench.datasets.identities import joined_groups
from histobench.datasets.layout import Layout, read_layout
from histobench.datasets.settings import Dataset
from histobench.datasets.sources.places import dataset_folder
from histobench.images.copies import copy_sets
from histobench.images.inspection import Inspected, inspect_images
from histobench.tables.columns import listing

Facts = dict[str, Any]


def ingest(dataset: Dataset) -> tuple[pd.DataFrame, Facts]:
    """Decode every image once, and keep only what describes it."""
    folder = dataset_folder(dataset)
    layout = read_layout(dataset, folder)
    inspection = inspect_images([folder / entry.path for entry in layout.entries], "ingest")
    entries, images = zip(
        *_one_per_name(zip(layout.entries, inspection.images, strict=True), folder), strict=True
    )
    copies = copy_sets(images)
    copy_of = {row: entries[members[0]].image for members in copies for row in members}
    manifest = pd.DataFrame(entries).assign(
        group=joined_groups([entry.group for entry in entries], copies),
        magnification=pd.array([entry.magnification for entry in entries], "Int64"),
        width=[image.width for image in images],
        height=[image.height for image in images],
        pixel_hash=[image.pixel_hash for image in images],
        copy_of=[copy_of.get(row, "") for row in range(len(entries))],
    )[MANIFEST_COLUMNS]
    facts = {
        "format": FORMAT,
        **_description(dataset, manifest, layout, folder),
        "generated": any(image.generated for image in images),
        "bit_depth": inspection.bit_depth,
        **_copy_facts(manifest, copies),
        "blank": [entry.image for entry, image in zip(entries, images, strict=True) if image.blank],
        "given_split": given_split(manifest),
        "left_out": layout.left_out,
        "unidentified": layout.unidentified,
        # Without the paths: the same images have one hash in every layout.
        "hash": digest(*(manifest[column].tolist() for column in ("image", "label", "group", "pixel_hash"))),
    }
    return manifest, facts


def given_split(manifest: pd.DataFrame) -> Facts | None:
    """The sizes of the user's own parts, and what the tested one shares with the others."""
    placed = manifest[manifest["part"].fillna("") != ""]
    if placed.empty:
        return None
    parts = dict(sorted(Counter(placed["part"].tolist()).items()))
    is_tested = placed["part"] == ("test" if "test" in parts else "validation")

    def shared(column: str) -> list[str]:
        values = placed[column].fillna("")
        return sorted((set(values[is_tested]) & set(values[~is_tested])) - {""})

    return {"parts": parts, "shared_groups": shared("group"), "shared_copies": shared("copy_of")}


def summary(name: str, facts: Facts) -> str:
    """What a user should know of the copy."""
    groups = f"{facts['groups']:,} groups by {facts['unit']}" if facts["unit"] else "no patients known"
    conflicts, near, unnamed = (
        facts["conflicting_duplicates"],
        facts["near_duplicates"],
        facts["unidentified"],
    )
    parts = (facts["given_split"] or {}).get("parts", {})
    are_joined = facts["unit"] == "patient" and facts["groups"] < facts["patients"]
    notes = {
        "The images are generated": facts["generated"],
        "A complete copy": facts["complete"],
        "A partial copy": facts["complete"] is False and not facts["generated"],
        "Not at the original size": facts["original_size"] is False and not facts["generated"],
        f"Read as {facts['bit_depth']}-bit": facts["bit_depth"],
        f"Sets of images with equal pixels: {len(facts['duplicates']):,}": facts["duplicates"],
        f"Sets of mirrored, turned, resized or recompressed copies: {len(near):,}": near,
        f"{conflicts:,} of them under different labels: see manifests/{name}.json": conflicts,
        f"{facts['patients']:,} patients make fewer groups, joined by images or names": are_joined,
        f"Blank images: {len(facts['blank']):,}": facts["blank"],
        f"Its own split: {_counted(parts)}": parts,
        f"Left out for having no single class: {listing(facts['left_out'], 2)}": facts["left_out"],
        f"Other paths tell a patient, but not {listing(unnamed, 2)}: give a `pattern` or a table": unnamed,
    }
    head = f"{name}: {facts['images']:,} images ({_counted(facts['counts'])}), {groups}"
    return ". ".join([head, *(note for note, applies in notes.items() if applies)]) + "."


def _counted(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {label!r}" for label, count in counts.items())


def _one_per_name(files: Iterable[tuple[Entry, Inspected]], folder: Path) -> list[tuple[Entry, Inspected]]:
    """Of an image's files, the largest: the others are taken for resized. Those of its size must agree."""
    kept: dict[str, tuple[Entry, Inspected]] = {}
    for entry, pixels in sorted(files, key=lambda file: (file[0].image, -file[1].width * file[1].height)):
        first, best = kept.setdefault(entry.image, (entry, pixels))
        if pixels.width * pixels.height == best.width * best.height and pixels.pixel_hash != best.pixel_hash:
            raise InputError(
                f"{folder / first.path} and {folder / entry.path} have one name and size but different "
                "pixels. Keep one, or point `path` at the folder that holds the originals"
            )
        if entry.label != first.label:
            raise InputError(f"{folder / first.path} and {folder / entry.path} are one image in two classes")
    return list(kept.values())


def _description(dataset: Dataset, manifest: pd.DataFrame, layout: Layout, folder: Path) -> Facts:
    card = dataset.card
    facts: Facts = {
        "kind": dataset.kind,
        "title": card and card.title,
        "tissue": card and card.tissue,
        "citation": card and card.citation,
        "class_titles": card.class_titles if card else {},
        "images": len(manifest),
        "counts": _counts(manifest),
    }
    if by_power := {str(power): _counts(images) for power, images in manifest.groupby("magnification")}:
        facts["counts_by_magnification"] = by_power
    facts |= dataset.facts(folder)
    sizes = set(zip(manifest["width"].tolist(), manifest["height"].tolist(), strict=True))
    counted = [key for key in dataset.official if key.startswith("counts")]
    return facts | {
        "patients": len(set(manifest["patient"].tolist()) - {""}),
        "groups": len(set(manifest["group"].tolist()) - {""}),
        "unit": layout.unit,
        "complete": all(facts.get(key) == dataset.official[key] for key in counted) if counted else None,
        "original_size": card and sizes <= card.sizes,
    }


def _copy_facts(manifest: pd.DataFrame, copies: list[list[int]]) -> Facts:
    names, hashes, labels = (manifest[column].tolist() for column in ("image", "pixel_hash", "label"))
    equal: dict[str, list[str]] = {}
    for row in sorted(row for members in copies for row in members):
        equal.setdefault(hashes[row], []).append(names[row])
    near = [members for members in copies if len({hashes[row] for row in members}) > 1]
    return {
        "duplicates": [members for members in equal.values() if len(members) > 1],
        "near_duplicates": [[names[row] for row in members] for members in near],
        "conflicting_duplicates": sum(len({labels[row] for row in members}) > 1 for members in copies),
    }


def _counts(images: pd.DataFrame) -> dict[str, int]:
    return dict(sorted(Counter(images["label"].tolist()).items()))
