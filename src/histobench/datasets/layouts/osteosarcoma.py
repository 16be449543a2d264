"""The Osteosarcoma tiles of UT Southwestern and UT Dallas, in both releases."""

import csv
import re
from collections import Counter
from pathlib import Path
from typing import ClassVar

from pydantic import JsonValue

from histobench.core.errors import InputError
from histobench.datasets.entry import Entry, Identity
from histobench.datasets.settings import Card, Dataset

CARD = Card(
    title="Osteosarcoma",
    tissue="bone tumours",
    citation=(
        "Leavey, Sengupta, Rakheja, Daescu, Arunachalam and Mishra, The Cancer Imaging Archive, 2019, "
        "doi:10.7937/tcia.2019.bvhjhdas"
    ),
    class_titles={"non_tumor": "non-tumour", "viable": "viable tumour", "necrotic": "necrotic tumour"},
    sizes={(1024, 1024)},
    marks=("CASE", "P9"),
    label_files=("ml_features", "pathologistvalidation"),
)
MIXED = "mixed"  # tiles with both viable and necrotic tumour, which are left out

_COUNTS = {"necrotic": 263, "non_tumor": 536, "viable": 292}
_LABELS = {
    "non-tumor": "non_tumor",
    "non-viable-tumor": "necrotic",
    "viable": "viable",
    "viable: non-viable": MIXED,
}
_TILE = re.compile(r"((?:CASE-\d+(?:-P\d+)?|P\d+)-[A-Z]+\d+-\d+-\d+)(?:\.[A-Z]+)?")
_PATIENTS = ("Case-3", "Case-4", "Case-48", "P9")


class Settings(Dataset):
    card = CARD
    official: ClassVar = {
        "counts": _COUNTS,
        "label_file_counts": {MIXED: 53} | _COUNTS,
        "label_file_patients": len(_PATIENTS),
    }
    expected = "named like a tile of one class, such as Case-3-A10-10547-25283.jpg"

    @classmethod
    def identity(cls, name: str) -> Identity | None:
        """Grouped by slide: four patients are too few to split. Two of them share slide codes."""
        if not (tile := _tile_name(name)) or _patient(tile) not in _PATIENTS:
            return None
        slide = tile.rsplit("-", 2)[0]
        return Identity(tile, "", _patient(tile), slide, slide)

    def entries(self, folder: Path, paths: list[str]) -> list[Entry]:
        labels = _read_labels(folder)
        entries = []
        for path in paths:
            if tile := self.identity(path.rpartition("/")[2]):
                if tile.source not in labels:
                    raise InputError(f"{folder / path}: no label file names this tile")
                entries.append(Entry(tile.source, path, labels[tile.source], *tile[2:]))
        return [entry for entry in entries if entry.label != MIXED]

    def facts(self, folder: Path) -> dict[str, JsonValue]:
        """What the label files say of the whole set, even in a copy with few tiles."""
        labels = _read_labels(folder)
        return {
            "label_file_counts": dict(sorted(Counter(labels.values()).items())),
            "label_file_patients": len(set(map(_patient, labels))),
        }


def _tile_name(name: str) -> str | None:
    """A tile's name as in `Case-3-A10-10547-25283.jpg`, however a release spells it. None for other names."""
    name = name.strip().upper()
    match = name.startswith(("CASE", "P")) and _TILE.fullmatch(re.sub(r"[ _-]+", "-", name))
    return match[1].replace("CASE", "Case") + ".jpg" if match else None


def _read_labels(folder: Path) -> dict[str, str]:
    """Each tile's label, from all the label files of a copy."""
    from histobench.images.files import find_files

    labels: dict[str, str] = {}
    files = [folder / path for path in find_files(folder, (".csv",))]
    for path in (path for path in files if path.name.lower().startswith(CARD.label_files)):
        lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
        for number, cells in enumerate(csv.reader(lines), 1):
            # The name is the first cell, or follows a row number. Headers and junk rows have none.
            tile = next(filter(None, map(_tile_name, cells[:2])), None)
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


def _patient(tile: str) -> str:
    return "-".join(tile.split("-")[: 2 if tile.startswith("Case") else 1])
