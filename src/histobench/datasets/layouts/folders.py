"""Data sets with a folder per class."""

import posixpath
import unicodedata
from collections import Counter

from histobench.datasets.entry import Entry

_PART_FOLDERS = {"train", "training", "val", "valid", "validation", "test", "testing"}


def folder_entries(paths: list[str]) -> list[Entry]:
    """An image's class is its first folder, past any that wrap the whole set and any train or test folder."""
    folders = {posixpath.dirname(path) for path in paths} - {""}
    if not folders:
        return []
    shared = posixpath.commonpath(list(folders))
    wrapper = posixpath.dirname(shared) if len(folders) == 1 else shared
    labels = {}
    spellings: dict[str, str] = {}  # train/Benign and test/benign are one class
    for folder in sorted(folders):
        below = (name for name in folder.removeprefix(wrapper).split("/") if name)
        found = unicodedata.normalize("NFC", next((n for n in below if n.lower() not in _PART_FOLDERS), ""))
        labels[folder] = spellings.setdefault(found.casefold(), found)
    labelled = {path: label for path in paths if (label := labels.get(posixpath.dirname(path)))}
    names = unique_names(list(labelled))
    return [Entry(names[path], path, label) for path, label in labelled.items()]


def unique_names(paths: list[str]) -> dict[str, str]:
    """Each image's name: that of its file, or its whole path where several files are called alike."""
    composed = {path: unicodedata.normalize("NFC", path) for path in paths}
    uses = Counter(map(posixpath.basename, composed.values()))
    return {
        path: name if uses[name := posixpath.basename(whole)] == 1 else whole
        for path, whole in composed.items()
    }
