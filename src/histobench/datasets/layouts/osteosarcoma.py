"""The Osteosarcoma tiles of UT Southwestern and UT Dallas, in both releases."""

import csv
import re
from collections import Counter
from pathlib import Path
from typing import Any

from histobench.core.errors import InputError
from histobench.datasets.entry import Entry
from histobench.images.files import find_files

OFFICIAL_COUNTS = {"necrotic": 263, "non_tumor": 536, "viable": 292}
OFFICIAL_SIZES = {(1024, 1024)}
MIXED = "mixed"  # tiles with both viable and necrotic tumour, which are left out

_LABELS = {
    "non-tumor": "non_tumor",
    "non-viable-tumor": "necrotic",
    "viable": "viable",
    "viable: non-viable": MIXED,
}
_LABEL_FILES = ("ml_features", "pathologistvalidation")
_TILE = re.compile(r"((?:CASE-\d+(?:-P\d+)?|P\d+)-[A-Z]+\d+-\d+-\d+)(?:\.[A-Z]+)?")


def tile_name(name: str) -> str | None:
    """A tile's name as in `Case-3-A10-10547-25283.jpg`, however a release spells it. None for other names."""
    match = _TILE.fullmatch(re.sub(r"[ _-]+", "-", name.strip().upper()))
    return match[1].replace("CASE", "Case") + ".jpg" if match else None


def read_labels(folder: Path) -> dict[str, str]:
    """Each tile's label, from all the label files of a copy."""
    labels: dict[str, str] = {}
    files = [folder / path for path in find_files(folder, (".csv",))]
    for path in (path for path in files if path.name.lower().startswith(_LABEL_FILES)):
        lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
        for number, cells in enumerate(csv.reader(lines), 1):
            # The name is the first cell, or follows a row number. Headers and junk rows have none.
            tile = next(filter(None, map(tile_name, cells[:2])), None)
            if tile is None:
                continue
            label = _LABELS.get(cells[-1].strip().lower())
            if label is None:
                raise InputError(f"{path}: line {number}: {cells[-1]!r} is not a label of this data set")
            if labels.setdefault(tile, label) != label:
                raise InputError(
                    f"{path}: line {number}: {tile} is {label} here, and {labels[tile]} elsewhere"
                )
    if not labels:
        raise InputError(
            f"{folder}: has no labels. They are in ML_Features_1144.csv or PathologistValidation.csv"
        )
    return labels


def osteosarcoma_entries(folder: Path, paths: list[str], labels: dict[str, str]) -> list[Entry]:
    """Grouped by slide: four patients are too few to split."""
    entries = []
    for path in paths:
        tile = tile_name(path.rpartition("/")[2])
        if tile is None:
            continue
        if tile not in labels:
            raise InputError(f"{folder / path}: no label file names this tile")
        if labels[tile] != MIXED:
            slide = _slide(tile)
            entries.append(Entry(tile, path, labels[tile], _patient(tile), slide, slide))
    return entries


def label_facts(labels: dict[str, str]) -> dict[str, Any]:
    """What the label files say of the whole set, even in a copy with few tiles."""
    return {
        "label_file_counts": dict(sorted(Counter(labels.values()).items())),
        "label_file_patients": len(set(map(_patient, labels))),
    }


def _slide(tile: str) -> str:
    """With the patient, since two patients share slide codes."""
    return tile.rsplit("-", 2)[0]


def _patient(tile: str) -> str:
    return "-".join(tile.split("-")[: 2 if tile.startswith("Case") else 1])
