"""Finding the file that each row of a user's table names."""

import posixpath
from collections import Counter
from functools import lru_cache
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

import pandas as pd

from histobench.core.errors import InputError
from histobench.tables.by_image import manifest_rows, part_named, path_key


def locate(cells: pd.Series, paths: list[str], path: Path, folder: Path) -> list[int]:
    is_flat = not any("/" in path for path in paths)  # a copy without its folders
    rows = manifest_rows(
        cells, pd.DataFrame({"image": paths, "path": paths}), path, strict=not is_flat
    ).tolist()
    strays = _strays(cells.tolist(), [paths[row] if row >= 0 else None for row in rows], is_flat)
    if strays:
        more = f", nor {len(strays) - 1:,} more of those listed" if len(strays) > 1 else ""
        line, cell = cells.index[strays[0]], cells.iloc[strays[0]]
        raise InputError(f"{path}: line {line}: the data set in {folder} has no image {cell!r}{more}")
    return rows


def _strays(listed: list[str], found: list[str | None], is_flat: bool) -> list[int]:
    """The rows without a file, or whose file is a namesake in another folder.

    Listed paths may start above or below the data set's folder, but all at the same place.
    """
    strays, starts = [], {}
    for row, (cell, file) in enumerate(zip(listed, found, strict=True)):
        if file is None:
            strays.append(row)
        elif (inner := path_key(cell).rpartition("/")[0]) and not is_flat:
            starts[row] = _start(inner, path_key(file).rpartition("/")[0])
    usual = {}
    for start, _ in sorted(Counter(filter(None, starts.values())).items(), key=_commonest_last):
        usual[start.is_absolute] = start
    strays += [row for row, start in starts.items() if not start or start != usual[start.is_absolute]]
    return sorted(strays)


class _Start(NamedTuple):
    """The folders that a listed path has before the found one, or lacks of it."""

    is_absolute: bool
    surplus: tuple[str, ...]
    lacking: tuple[str, ...]


@lru_cache(4096)
def _start(listed: str, found: str) -> _Start | None:
    """None unless one folder's path ends with the other's."""
    ours, theirs = (posixpath.normpath(folder).split("/") if folder else [] for folder in (listed, found))
    shared = min(len(ours), len(theirs))
    if ours[len(ours) - shared :] != theirs[len(theirs) - shared :]:
        return None
    lacking = tuple(name for name in theirs[: len(theirs) - shared] if not part_named(name))
    return _Start(bool(PureWindowsPath(listed).anchor), tuple(ours[: len(ours) - shared]), lacking)


def _commonest_last(counted: tuple[_Start, int]) -> tuple[int, int]:
    start, count = counted
    return count, -len(start.surplus + start.lacking)
