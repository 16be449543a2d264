"""What an image's path says in any layout: a name for the image, and the part of a split that it lies in."""

import posixpath
import re
import unicodedata
from collections import Counter
from functools import lru_cache

from histobench.tables.by_image import part_named


def unique_names(paths: list[str]) -> dict[str, str]:
    """Each image's name: that of its file, or its whole path where several files are called alike."""
    composed = {path: unicodedata.normalize("NFC", path) for path in paths}
    uses = Counter(map(posixpath.basename, composed.values()))
    return {
        path: name if uses[name := posixpath.basename(whole)] == 1 else whole
        for path, whole in composed.items()
    }


@lru_cache(4096)
def part_of_folder(folder: str) -> str:
    """`train`, `validation` or `test`, by the innermost folder that names one. Else empty."""
    return next(filter(None, map(part_named, reversed(folder.split("/")))), "")


def without_part_word(name: str) -> str:
    """`train_benign` gives `benign`, and `Training Set` nothing."""
    if not part_named(name):
        return name
    return "_".join(
        word for word in re.split("[ _-]+", name) if not part_named(word) and word.lower() != "set"
    )
