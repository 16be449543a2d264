"""BreakHis. A file's name holds its label and patient, so every layout of folders reads alike."""

import re
from dataclasses import dataclass

from histobench.datasets.entry import Entry

OFFICIAL_COUNTS = {
    "40": {"benign": 625, "malignant": 1370},
    "100": {"benign": 644, "malignant": 1437},
    "200": {"benign": 623, "malignant": 1390},
    "400": {"benign": 588, "malignant": 1232},
}
OFFICIAL_SIZES = {(700, 460), (700, 456)}  # width, height
NAME_EXAMPLE = "SOB_B_A-14-22549AB-100-001.png"

_NAME = re.compile(r"(SOB_([BM])_([A-Z]+)-((\d+-\d+)[A-Z]*)-(40|100|200|400)-\d+)(?:\.[A-Z]+)?")


@dataclass(frozen=True, slots=True)
class BreakhisName:
    stem: str  # the same for every copy of the image, whatever its extension and letter case
    label: str  # benign or malignant
    subtype: str  # as in DC
    slide: str  # as in 14-22549AB
    case: str  # the slide id without its letters, as in 14-22549
    magnification: int


def parse_name(name: str) -> BreakhisName | None:
    """Read a file's name, with or without its extension. None if it is no BreakHis name."""
    match = _NAME.fullmatch(name.upper())
    if not match:
        return None
    stem, letter, subtype, slide, case, magnification = match.groups()
    label = "benign" if letter == "B" else "malignant"
    return BreakhisName(stem, label, subtype, slide, case, int(magnification))


def breakhis_entries(paths: list[str]) -> list[Entry]:
    """An entry per file with a BreakHis name. Copies of an image share the name of the first."""
    entries = []
    images: dict[str, str] = {}
    for path in paths:
        file_name = path.rpartition("/")[2]
        if name := parse_name(file_name):
            image = images.setdefault(name.stem, file_name)
            entries.append(
                Entry(
                    image,
                    path,
                    name.label,
                    name.case,
                    name.slide,
                    name.case,
                    name.subtype,
                    name.magnification,
                )
            )
    return entries
