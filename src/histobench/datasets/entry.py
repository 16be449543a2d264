"""What names, folders and label files say of an image, before it is opened. Unknown values are empty."""

from typing import NamedTuple


class Identity(NamedTuple):
    """What a file's name or path tells."""

    source: str = ""  # the public set's image that the file is, or was cut from
    label: str = ""
    patient: str = ""
    slide: str = ""
    group: str = ""  # the patient or the slide: what a grouped split keeps apart
    subtype: str = ""
    magnification: int | None = None


class Entry(NamedTuple):
    """A file of a data set."""

    image: str
    path: str  # below the data set's folder, with forward slashes
    label: str
    patient: str = ""
    slide: str = ""
    group: str = ""
    subtype: str = ""
    magnification: int | None = None
    part: str = ""  # of the user's own split
