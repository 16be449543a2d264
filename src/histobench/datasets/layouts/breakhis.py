"""BreakHis. A file's name holds its label and patient, so every layout of folders reads alike."""

import re
from pathlib import Path
from typing import ClassVar

from histobench.datasets.entry import Entry, Identity
from histobench.datasets.settings import Card, Dataset

CARD = Card(
    title="BreakHis",
    tissue="breast tumours",
    citation="Spanhol, Oliveira, Petitjean and Heutte, IEEE TBME 63(7), 2016, doi:10.1109/TBME.2015.2496264",
    class_titles={
        "benign": "benign",
        "malignant": "malignant",
        "A": "adenosis",
        "F": "fibroadenoma",
        "PT": "phyllodes tumour",
        "TA": "tubular adenoma",
        "DC": "ductal carcinoma",
        "LC": "lobular carcinoma",
        "MC": "mucinous carcinoma",
        "PC": "papillary carcinoma",
    },
    sizes={(700, 460), (700, 456)},
    marks=("SOB_",),
    label_files=("folds.csv",),
)
OFFICIAL_COUNTS = {
    "40": {"benign": 625, "malignant": 1370},
    "100": {"benign": 644, "malignant": 1437},
    "200": {"benign": 623, "malignant": 1390},
    "400": {"benign": 588, "malignant": 1232},
}
NAME_EXAMPLE = "SOB_B_A-14-22549AB-100-001.png"

# A slide's folder, as in SOB_B_A_14-22549AB, has the first half of an image's name.
_NAME = re.compile(r"SOB_([BM])_([A-Z]+)[-_]((\d+-\d+)[A-Z]*)(?:-(40|100|200|400)-\d+)?")
_FILE = re.compile(r"SOB_[BM]_[A-Z]+-\d+-\d+[A-Z]*-(?:40|100|200|400)-\d+(?:\.[A-Z]+)?")


class Settings(Dataset):
    card = CARD
    official: ClassVar = {"counts_by_magnification": OFFICIAL_COUNTS}
    expected = f"with a BreakHis name, such as {NAME_EXAMPLE}"

    @classmethod
    def identity(cls, name: str) -> Identity | None:
        """Also within a name such as `aug_<name>_crop3`. A case is the slide id without its letters."""
        if not (match := _NAME.search(name)):
            return None
        letter, subtype, slide, case, power = match.groups()
        label = "benign" if letter == "B" else "malignant"
        return Identity(match[0] if power else "", label, case, slide, case, subtype, int(power or 0) or None)

    @classmethod
    def fit(cls, paths: list[str]) -> float:
        return sum(parse_name(path.rpartition("/")[2]) is not None for path in paths) / len(paths)

    def entries(self, folder: Path, paths: list[str]) -> list[Entry]:
        """Copies of an image share the name of the first."""
        entries = []
        images: dict[str, str] = {}
        for path in paths:
            file_name = path.rpartition("/")[2]
            if name := parse_name(file_name):
                entries.append(Entry(images.setdefault(name.source, file_name), path, *name[1:]))
        return entries


def parse_name(name: str) -> Identity | None:
    """Read a file's name, with or without its extension. None unless it is just a BreakHis name."""
    return Settings.identity(name.upper()) if _FILE.fullmatch(name.upper()) else None
