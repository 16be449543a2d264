"""Which patient and slide an image is of, by its name or path, and when two ids are one."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from decimal import Decimal
from functools import cache, lru_cache

import pandas as pd

from histobench.core.errors import InputError
from histobench.core.linked import first_linked
from histobench.datasets.entry import Identity
from histobench.datasets.settings import Dataset, cards
from histobench.tables.columns import Source, folded

_NOBODY = Identity()
_UNKNOWN = {"N/A", "#N/A", "NAN", "NULL", "UNKNOWN", "?", "-"}  # not NA: those may be initials
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:[, ']\d{3})+(?:\.0+)?|[1-9]\d{0,2}(?!\.000$)(?:\.\d{3})+")
_WHOLE = re.compile(r"\d{1,40}(?:[.,]0+)?|\d(?:[.,]\d+)?E\+\d\d?")
_ROUNDED = re.compile(r"\d[.,]\d{1,5}E\+(1[1-9]|[2-9]\d)", re.IGNORECASE)
_TCGA = re.compile(
    r"(TCGA[-_][A-Z\d]{2}[-_][A-Z\d]{4})(?![A-Z\d])([-_]\d\d[A-Z][-_]\d\d[-_][A-Z]{2}[A-Z\d])?"
)
_CAMELYON17 = re.compile(r"PATIENT_(\d+)_NODE_(\d+)")
_IDC = re.compile(r"(\d+)_IDX5_X\d+_Y\d+_CLASS[01]")


def identify(path: str, pattern: str | None = None) -> Identity:
    """From the file's name, or else from its nearest folder that tells. A user's `pattern` replaces both."""
    path = path.replace("\\", "/")
    if pattern is not None:
        found = match.groupdict("") if (match := re.search(pattern, path)) else {}
        patient, slide = found.get("patient", ""), found.get("slide", "")
        return Identity(patient=patient, slide=slide, group=patient or slide)
    folder, _, name = path.upper().rpartition("/")
    return _of_name(name) or _of_folder(folder)


def may_identify(text: str) -> bool:
    """False if `identify`, without a pattern, would find nothing in any path that the text holds."""
    marks = ["TCGA", "_NODE_", "_IDX5_", *(mark for card in cards() for mark in card.marks)]
    return any(map(text.upper().__contains__, marks))


def id_key(text: str) -> str:
    """The same however a spreadsheet rewrote an id: `007`, `7` and `7.0` are one. Empty for `n/a`."""
    key = folded(text).upper().removeprefix("'")
    if _THOUSANDS.fullmatch(key):
        key = re.sub(r"[, ']|\.(?=\d{3})", "", key)
    if _WHOLE.fullmatch(key) and (number := Decimal(key.replace(",", "."))) == int(number):
        return str(int(number))
    return "" if key in _UNKNOWN else key


def one_spelling(texts: Iterable[str]) -> dict[str, str]:
    """For each text, the commonest of those with its `id_key`."""
    keys = {text: id_key(text) for text, _ in Counter(texts).most_common()}
    commonest = {key: text for text, key in reversed(keys.items())} | {"": ""}
    return {text: commonest[key] for text, key in keys.items()}


def refuse_rounded(ids: pd.Series, path: Source) -> None:
    """`ids` are indexed by their lines."""
    if rounded := next(filter(_ROUNDED.fullmatch, ids.unique()), None):
        raise InputError(
            f"{path}: line {ids.index[ids == rounded][0]}: a spreadsheet has rounded the id {rounded}, "
            "so patients can no longer be told apart. Format the column as text, and fill it in again"
        )


def joined_groups(groups: list[str], links: Iterable[list[int]]) -> list[str]:
    """The groups of linked rows become one, under the first of their names."""
    names = sorted(set(groups))
    number = {name: place for place, name in enumerate(names)}
    pairs = {(number[groups[members[0]]], number[groups[row]]) for members in links for row in members}
    first = first_linked(len(names), [(one, other) for one, other in pairs if one != other])
    return [names[first[number[group]]] for group in groups]


def _of_name(name: str) -> Identity | None:
    for read in _readers():
        if found := read(name):
            return found
    return None


@lru_cache(4096)
def _of_folder(folder: str) -> Identity:
    return next(filter(None, map(_of_name, reversed(folder.split("/")))), _NOBODY)


@cache
def _readers() -> list[Callable[[str], Identity | None]]:
    """A public set with a layout knows its own names."""
    layouts = map(Dataset.named, Dataset.kinds())
    return [*(layout.identity for layout in layouts if layout.card), _tcga, _camelyon17, _idc]


def _tcga(name: str) -> Identity | None:
    if not (match := _TCGA.search(name)):
        return None
    patient = match[1].replace("_", "-")
    return Identity(patient=patient, slide=match[0].replace("_", "-") if match[2] else "", group=patient)


def _camelyon17(name: str) -> Identity | None:
    if not (match := _CAMELYON17.search(name)):
        return None
    patient = f"patient_{int(match[1]):03}"
    return Identity(patient=patient, slide=f"{patient}_node_{match[2]}", group=patient)


def _idc(name: str) -> Identity | None:
    match = _IDC.search(name) if "_IDX5_" in name else None
    return Identity(patient=match[1], group=match[1]) if match else None
