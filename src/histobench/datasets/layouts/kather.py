"""Kather's colorectal textures of 2016. A tile's folder holds its class, and its name the slide."""

import re
from pathlib import Path
from typing import ClassVar

from histobench.datasets.entry import Entry, Identity
from histobench.datasets.settings import Card, Dataset

_CLASSES = {
    "tumor": "tumour epithelium",
    "stroma": "simple stroma",
    "complex": "complex stroma",
    "lympho": "immune cells",
    "debris": "debris and mucus",
    "mucosa": "normal mucosa",
    "adipose": "adipose tissue",
    "empty": "background",
}
CARD = Card(
    title="Kather 2016",
    tissue="colorectal cancer",
    citation=(
        "Kather, Weis, Bianconi, Melchers, Schad, Gaiser, Marx and Zöllner, Scientific Reports 6:27988, "
        "2016, doi:10.1038/srep27988. Data: doi:10.5281/zenodo.53169"
    ),
    class_titles=_CLASSES,
    sizes={(150, 150)},
    marks=("_CRC-PRIM-HE-",),
)

_TILE = re.compile(r"[\dA-F]{1,8}_CRC-PRIM-HE-(\d\d)\w*\.TIF_ROW_\d+_COL_\d+")
_FOLDER = re.compile(rf"(?:^|/)(?:0\d_)?({'|'.join(_CLASSES)})(?=/)")


class Settings(Dataset):
    card = CARD
    official: ClassVar = {"counts": dict.fromkeys(_CLASSES, 625)}
    expected = "such as 01_TUMOR/10009_CRC-Prim-HE-03_009.tif_Row_301_Col_151.tif"

    @classmethod
    def identity(cls, name: str) -> Identity | None:
        if "_CRC-PRIM-HE-" not in name or not (match := _TILE.search(name)):
            return None
        slide = f"CRC-Prim-HE-{match[1]}"
        return Identity(match[0], slide=slide, group=slide)

    @classmethod
    def fit(cls, paths: list[str]) -> float:
        """Tiles that a user has sorted into other classes are not this set."""
        return super().fit(paths) * sum(bool(_FOLDER.search(path.lower())) for path in paths) / len(paths)

    def entries(self, folder: Path, paths: list[str]) -> list[Entry]:
        entries = []
        for path in paths:
            name = path.rpartition("/")[2]
            if (tile := self.identity(name.upper())) and (labels := _FOLDER.findall(path.lower())):
                entries.append(Entry(name, path, labels[-1], *tile[2:]))
        return entries
