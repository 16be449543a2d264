"""Which of the user's files make up one model's predictions, and which outcomes a table holds."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from histobench.core.errors import InputError
from histobench.foreign.folds import FOLD
from histobench.foreign.predictions.options import Options
from histobench.images.files import find_files
from histobench.tables.by_image import read_item_table
from histobench.tables.cells import TABLE_SUFFIXES, read_typed
from histobench.tables.columns import listing, matching_columns

_RUN_NUMBER = re.compile(r"(?<![^/\\])\d{5}-")  # slideflow counts its models' folders
_SHORT_FOLD = re.compile(r"_f(\d)\.\w+$")
_SCORES = re.compile(r"(prob|logit|p_\d|.*y_pred\d).*", re.IGNORECASE)
_LARGE_BYTES = 1_000_000
_OF_OUTCOME = re.compile(r"(.+)-(y_true|y_pred\d*|uncertainty\d*)", re.IGNORECASE)


@dataclass(frozen=True)
class Table:
    name: str
    cells: pd.DataFrame
    notes: list[str] = field(default_factory=list)


def read_files(paths: list[Path], options: Options) -> list[Table]:
    """Files whose paths differ only in a fold's number are one table, with a column `fold`."""
    files = [file for path in paths for file in (_fold_files(path) if path.is_dir() else [path])]
    models: dict[str, dict[int, Path]] = defaultdict(dict)
    for position, file in enumerate(files):
        fold = _fold(file)
        name, number = (_without_number(fold), int(fold[1])) if fold else (f"\0{position}", 0)
        if number in models[name]:
            raise InputError(f"{listing([models[name][number], file])}: are the same fold. Give one of them")
        models[name][number] = file
    with_folds = {file.parent for folds in models.values() if len(folds) > 1 for file in folds.values()}
    tables = []
    for name, folds in models.items():
        first = next(iter(folds.values()))
        if len(folds) > 1:
            tables.append(_joined(name, folds, options))
        elif not (first.name.startswith("summary") and first.parent in with_folds):  # CLAM's own scores
            tables.append(Table(str(first), _read(first, options)))
    return tables


def _read(file: Path, options: Options) -> pd.DataFrame:
    """A large, regular file's scores are read as numbers at once, which saves a string for each."""
    is_plain = not (
        options.where or options.label_column or options.prediction_column or options.patient_column
    )
    if is_plain and file.suffix == ".csv" and file.stat().st_size > _LARGE_BYTES:
        top = read_item_table(file, options.image_column, top_only=True)
        index = [c for c in top.columns[:1] if c == "column 1" and all(map(str.isdecimal, top[c]))]
        texts = [c for c in top if not (_SCORES.fullmatch(c) or c in index) or c == options.image_column]
        types: dict[str, type] = {column: object if column in texts else float for column in top}
        table = read_typed(file, top.index[0], types) if len(texts) < top.shape[1] else None
        if table is not None and table[texts].head(len(top)).equals(top[texts]):
            strip = np.frompyfunc(str.strip, 1, 1)
            return table.assign(**{column: strip(table[column]) for column in texts})
    return read_item_table(file, options.image_column)


def _fold_files(folder: Path) -> list[Path]:
    files = [folder / name for name in find_files(folder, TABLE_SUFFIXES) if "/" not in name and _fold(name)]
    if not files:
        raise InputError(f"{folder}: holds no files such as fold_0.csv. Name the files to score")
    return files


def _fold(file: Path | str) -> re.Match[str] | None:
    """The last fold's number in a path, or the end of a name such as `results_f1.csv`."""
    text = _RUN_NUMBER.sub("*-", str(file))
    return _SHORT_FOLD.search(text) or next(reversed(list(FOLD.finditer(text))), None)


def _without_number(fold: re.Match[str]) -> str:
    return f"{fold.string[: fold.start(1)]}*{fold.string[fold.end(1) :]}"


def _joined(name: str, folds: dict[int, Path], options: Options) -> Table:
    tables: list[pd.DataFrame] = []
    for number, file in folds.items():
        table = read_item_table(file, options.image_column)
        if not matching_columns(table, ["fold"]):
            table = table.assign(fold=str(number))
        if tables and set(table) != set(tables[0]):
            raise InputError(f"{name}: are folds of one model, but {file} has other columns than the first")
        tables.append(table.set_axis([f"{line} of fold {number}" for line in table.index]))
    return Table(name, pd.concat(tables), [f"The {len(folds)} files are folds of one model."])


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
