"""Data sets that a user's file defines: a table of path, label and patient, or a list of image names."""

import posixpath
import unicodedata
from collections import Counter
from pathlib import Path

import pandas as pd

from histobench.core.errors import InputError
from histobench.datasets.entry import Entry
from histobench.datasets.layouts.folders import unique_names
from histobench.tables.by_image import (
    LABEL_COLUMNS,
    PATIENT_COLUMNS,
    SLIDE_COLUMNS,
    manifest_rows,
    path_key,
    read_image_table,
)
from histobench.tables.columns import find_column, folded, image_name, listing

_UNKNOWN = {"", "n/a", "#n/a", "nan", "null", "unknown", "?", "-"}  # not NA: those may be initials


def table_entries(path: Path, folder: Path, paths: list[str]) -> list[Entry]:
    """Grouped by patient, or by slide if the table names only slides."""
    table, image_column = read_image_table(path)
    label_column = find_column(table, LABEL_COLUMNS, path)
    if label_column is None:
        raise InputError(f"{path}: has no column 'label'. Its columns: {listing(table.columns, 20)}")
    files = [paths[row] for row in _locate(table[image_column], paths, path, folder)]
    names = unique_names(files)
    labels = _identifiers(table, label_column, path)
    patients = _identifiers(table, find_column(table, PATIENT_COLUMNS, path), path)
    slides = _identifiers(table, find_column(table, SLIDE_COLUMNS, path), path, required=not any(patients))
    if not any(labels):
        raise InputError(f"{path}: column {label_column!r} is empty")
    entries: dict[str, Entry] = {}
    for line, file, label, patient, slide in zip(table.index, files, labels, patients, slides, strict=True):
        entry = Entry(names[file], file, label, patient, slide, group=patient or slide)
        if entries.setdefault(file, entry) != entry:
            raise InputError(f"{path}: line {line}: {file!r} is listed before, with another label or patient")
    return list(entries.values())


def only_listed(entries: list[Entry], path: Path, folder: Path, by_name: bool) -> list[Entry]:
    """The entries that a list names. With `by_name`, the data set's layout does not matter."""
    table, image_column = read_image_table(path)
    cells = table[image_column].map(image_name) if by_name else table[image_column]
    keys = [entry.image if by_name else entry.path for entry in entries]
    distinct = list(dict.fromkeys(keys))
    listed = {distinct[row] for row in _locate(cells, distinct, path, folder)}
    return [entry for entry, key in zip(entries, keys, strict=True) if key in listed]


def _locate(cells: pd.Series, paths: list[str], path: Path, folder: Path) -> list[int]:
    rows = manifest_rows(cells, pd.DataFrame({"image": paths, "path": paths}), path).tolist()
    missing = [
        (line, cell)
        for (line, cell), row in zip(cells.items(), rows, strict=True)
        if row < 0 or not _same_folder(cell, paths[row])
    ]
    if missing:
        line, cell = missing[0]
        more = f", nor {len(missing) - 1:,} more of those listed" if len(missing) > 1 else ""
        raise InputError(f"{path}: line {line}: the data set in {folder} has no image {cell!r}{more}")
    return rows


def _same_folder(listed: str, found: str) -> bool:
    """Where `benign/1.png` is missing, `malignant/1.png` must not stand in for it."""
    first, second = (posixpath.basename(posixpath.dirname(path_key(path))) for path in (listed, found))
    return first == second or not first or not second


def _identifiers(table: pd.DataFrame, column: str | None, path: Path, required: bool = True) -> list[str]:
    """A column's cells. Spellings of one value, such as `Benign.` and `benign`, become the commonest."""
    if column is None:
        return [""] * len(table)
    cells = [unicodedata.normalize("NFC", " ".join(cell.split())) for cell in table[column]]
    spelling = {folded(cell): cell for cell, _ in reversed(Counter(cells).most_common())}
    cells = ["" if key in _UNKNOWN else spelling[key] for key in map(folded, cells)]
    if required and any(cells) and not all(cells):
        raise InputError(
            f"{path}: line {table.index[cells.index('')]}: column {column!r} has no value, though other "
            "lines have one. Fill it in, or remove the line"
        )
    return cells
