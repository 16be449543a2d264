"""What a data set's layout says of an image file, before the file is opened."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Entry:
    image: str
    path: str  # below the data set's folder, with forward slashes
    label: str
    patient: str = ""
    slide: str = ""
    group: str = ""
    subtype: str = ""
    magnification: int | None = None
