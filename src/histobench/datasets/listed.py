"""Data sets that a user's file defines: a table of path, label and patient, or a list of image names."""

import re
import unicodedata
from pathlib import Path

import pandas as pd

from histobench.core.errors import InputError
from histobench.datasets.entry import Entry
from histobench.datasets.identities import one_spelling, refuse_rounded
from histobench.datasets.locating import locate
from histobench.datasets.paths import unique_names
from histobench.datasets.settings import cards
from histobench.images.files import find_files
from histobench.tables.by_image import (
    PART_COLUMNS,
    SLIDE_COLUMNS,
    find_patient_column,
    image_key,
    label_columns,
    part_named,
    read_image_table,
)
from histobench.tables.cells import read_cells
from histobench.tables.columns import (
    column_key,
    find_column,
    folded,
    image_name,
    listing,
    map_distinct,
    matching_columns,
)

_TABLES = (".csv", ".tsv", ".xlsx", ".xls")
_POWER = re.compile(r"x? ?([1-9]\d{0,3})(?:[.,]0+)? ?[x\N{MULTIPLICATION SIGN}]?", re.IGNORECASE)


def table_entries(path: Path, folder: Path, paths: list[str]) -> list[Entry]:
    """Grouped by patient, or by slide if the table names only slides."""
    table, image_column = read_image_table(path)
    label_column = _label_column(table, path)
    files = [paths[row] for row in locate(table[image_column], paths, path, folder)]
    names = unique_names(files)
    labels = _values(table, label_column, path, as_ids=False)
    if not any(labels):
        raise InputError(f"{path}: column {label_column!r} is empty")
    subtypes = _values(table, find_column(table, ["subtype"], path), path, required=False)
    columns = (labels, *_people(table, path), subtypes, _magnifications(table, path), _parts(table))
    entries: dict[str, Entry] = {}
    found = []
    for line, file, *values in zip(table.index, files, *columns, strict=True):
        entry = Entry(names[file], file, *values)
        if (first := entries.setdefault(file, entry))[:-1] != entry[:-1]:
            raise InputError(f"{path}: line {line}: {file!r} is listed before, with another label or patient")
        if first is entry or first.part != entry.part:
            found.append(entry)
    return found


def only_listed(entries: list[Entry], path: Path, folder: Path, by_name: bool) -> list[Entry]:
    """The entries that a list names, with its split, and its patients where the layout knows none.

    With `by_name`, the data set's folders do not matter.
    """
    table, image_column = read_image_table(path)
    cells = table[image_column].map(image_name) if by_name else table[image_column]
    files: dict[str, list[Entry]] = {}
    for entry in entries:
        files.setdefault(entry.image if by_name else entry.path, []).append(entry)
    named = list(files.values())
    rows = locate(cells, list(files), path, folder)
    _require_same_labels(table, [named[row][0] for row in rows], path)
    people = zip(*_people(table if not entries[0].group else table[[]], path), strict=True)
    listed = []
    for row, part, (patient, slide, group) in zip(rows, _parts(table), people, strict=True):
        for entry in named[row]:
            placed = entry._replace(part=part)
            listed.append(placed._replace(patient=patient, slide=slide, group=group) if group else placed)
    return list(dict.fromkeys(listed))


def users_tables(folder: Path) -> list[Path]:
    """The tables below a folder, but for a public set's own."""
    own = ("~$", *(name for card in cards() for name in card.label_files))
    tables = (folder / path for path in find_files(folder, _TABLES))
    return [table for table in tables if not table.name.lower().startswith(own)]


def labels_images(path: Path) -> bool:
    """A table that is named after labels may not be passed over for being unreadable."""
    try:
        table, _ = read_image_table(path, top_only=True)
    except InputError:
        if "label" in path.name.lower():
            read_cells(path, top_only=True)
        return False
    return bool(label_columns(table))


def require_agreement(entries: list[Entry], path: Path) -> None:
    """Refuse a table beside a public set's images that labels them otherwise than the set does."""
    table, image_column = read_image_table(path)
    by_name = {image_key(entry.image): entry for entry in entries}
    keys = map_distinct(table[image_column], image_key)
    known = keys.isin(by_name)
    _require_same_labels(table[known], [by_name[key] for key in keys[known]], path)


def _require_same_labels(table: pd.DataFrame, entries: list[Entry], path: Path) -> None:
    """A table may code the classes, as 0 and 1, or divide them. It may not mix or swap them."""
    classes = {folded(entry.label): entry.label for entry in entries}
    for column in label_columns(table):
        meant = dict(classes)
        cells = map_distinct(table[column], folded)
        for line, cell, entry in zip(table.index, cells, entries, strict=True):
            if cell and meant.setdefault(cell, entry.label) != entry.label:
                raise InputError(
                    f"{path}: line {line}: {entry.image} is {table[column][line]!r} here, but "
                    f"{entry.label!r} by its name or folder. To use your labels, give the data set "
                    "`kind: table` and this `table`, in listed_datasets. Or else remove it"
                )


def _label_column(table: pd.DataFrame, path: Path) -> str:
    """Of columns that say the same, as `label` and `label_name` do, the one in words."""
    columns = label_columns(table)
    if not columns:
        raise InputError(f"{path}: has no column 'label'. Its columns: {listing(table.columns, 20)}")
    if len(table[columns].drop_duplicates()) > table[columns].nunique().min():
        raise InputError(f"{path}: the columns {listing(columns)} differ, and either may be meant. Keep one")
    return max(columns, key=lambda column: sum(map(len, table[column].unique())))


def _people(table: pd.DataFrame, path: Path) -> tuple[list[str], list[str], list[str]]:
    """Each row's patient, slide and group."""
    patients = _values(table, find_patient_column(table, path), path)
    slides = _values(table, find_column(table, SLIDE_COLUMNS, path), path, required=not any(patients))
    groups = patients if any(patients) else slides
    refuse_rounded(pd.Series(groups, table.index), path)
    return patients, slides, groups


def _values(
    table: pd.DataFrame, column: str | None, path: Path, required: bool = True, as_ids: bool = True
) -> list[str]:
    """A column's cells. Spellings of one value, such as `Benign.` and `benign`, become the commonest.

    As an id, `unknown` or `-` is no value. As a label it may be one.
    """
    if column is None:
        return [""] * len(table)
    cells = map_distinct(table[column], lambda cell: unicodedata.normalize("NFC", " ".join(cell.split())))
    spelling = one_spelling(cells.tolist())
    values = [spelling[cell] or ("" if as_ids else cell) for cell in cells.tolist()]
    if required and any(values) and not all(values):
        raise InputError(
            f"{path}: line {table.index[values.index('')]}: column {column!r} has no value, though other "
            "lines have one. Fill it in, or remove the line"
        )
    return values


def _magnifications(table: pd.DataFrame, path: Path) -> list[int | None]:
    column = find_column(table, ["magnification"], path)
    if column is None:
        return [None] * len(table)
    return list(map_distinct(table[column], lambda cell: (m := _POWER.fullmatch(cell)) and int(m[1])))


def _parts(table: pd.DataFrame) -> list[str]:
    """From the column that says train and test. Of several, `split` counts."""
    columns = sorted(matching_columns(table, PART_COLUMNS), key=lambda name: column_key(name) != "split")
    for column in columns:
        parts = map_distinct(table[column], lambda cell: part_named(cell) or "").tolist()
        if any(parts):
            return list(parts)
    return [""] * len(table)
