"""Which of the user's files make up one model's predictions, and which outcomes a table holds."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from histobench.core.errors import InputError
from histobench.foreign.folds import FOLD, fold_named
from histobench.images.files import find_files
from histobench.tables.by_image import read_item_table
from histobench.tables.cells import TABLE_SUFFIXES
from histobench.tables.columns import listing, matching_columns

_RUN_NUMBER = re.compile(r"(?<![^/\\])\d{5}-")  # slideflow counts its models' folders
_OF_OUTCOME = re.compile(r"(.+)-(y_true|y_pred\d*|uncertainty\d*)")


@dataclass(frozen=True)
class Table:
    name: str
    cells: pd.DataFrame
    notes: list[str] = field(default_factory=list)


def read_files(paths: list[Path], image_column: str | None) -> list[Table]:
    """Files whose paths differ only in a fold's number are one table, with a column `fold`."""
    files = [file for path in paths for file in (_fold_files(path) if path.is_dir() else [path])]
    models: dict[object, list[Path]] = defaultdict(list)
    for position, file in enumerate(files):
        models[_without_fold(file) if fold_named(str(file)) else position].append(file)
    with_folds = {each[0].parent for each in models.values() if len(each) > 1}
    return [
        _joined(each, image_column)
        if len(each) > 1
        else Table(str(each[0]), read_item_table(each[0], image_column))
        for each in models.values()
        if not (each[0].name.startswith("summary") and each[0].parent in with_folds)  # CLAM's own scores
    ]


def _fold_files(folder: Path) -> list[Path]:
    files = [
        folder / name for name in find_files(folder, TABLE_SUFFIXES) if "/" not in name and fold_named(name)
    ]
    if not files:
        raise InputError(f"{folder}: holds no files such as fold_0.csv. Name the files to score")
    return files


def _without_fold(file: Path) -> str:
    """With a star for the number that `fold_named` reads."""
    text = _RUN_NUMBER.sub("*-", str(file))
    *_, last = FOLD.finditer(text)
    return f"{text[: last.start(1)]}*{text[last.end(1) :]}"


def _joined(files: list[Path], image_column: str | None) -> Table:
    name, tables = _without_fold(files[0]), []
    for number, file in enumerate(files):
        table = read_item_table(file, image_column)
        if tables and set(table) - {"fold"} != set(tables[0]) - {"fold"}:
            raise InputError(f"{listing([files[0], file])}: are folds of one model, but their columns differ")
        fold = fold_named(str(file))
        if fold in map(fold_named, map(str, files[:number])):
            raise InputError(f"{name}: several files are {fold}. Give one of each fold")
        if not matching_columns(table, ["fold"]):
            table = table.assign(fold=fold.removeprefix("fold "))
        tables.append(table.set_axis([f"{line} of {fold}" for line in table.index]))
    return Table(name, pd.concat(tables).astype(object), [f"The {len(files)} files are folds of one model."])


def outcomes(table: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """slideflow puts an outcome's name before its columns. Several outcomes are several tasks."""
    found = {match[0]: match for match in map(_OF_OUTCOME.fullmatch, table.columns) if match}
    names = list(dict.fromkeys(match[1] for match in found.values()))
    if not names:
        yield table
    for name in names:
        own = {column: match[2] for column, match in found.items() if match[1] == name}
        single = table.drop(columns=found.keys() - own.keys()).rename(columns=own)
        yield single.assign(task=name) if len(names) > 1 else single
