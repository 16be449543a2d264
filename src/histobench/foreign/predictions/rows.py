"""Which rows of a user's predictions count."""

from collections.abc import Sequence

import pandas as pd

from histobench.core.errors import InputError
from histobench.foreign.folds import FOLD_COLUMNS
from histobench.foreign.predictions.classes import class_key
from histobench.tables.by_image import PART_COLUMNS, part_named
from histobench.tables.columns import (
    Source,
    column_key,
    filled,
    find_column,
    folded,
    lines,
    listing,
    map_distinct,
    matching_columns,
)

# The first of these that a table has marks the rows to score, by the value beside it.
_FLAGS = {"istest": "1", "isvalid": "1", "isval": "1", "istrain": "0"}
_MODEL_COLUMNS = [
    "modelname", "modelid", "method", "arch", "architecture", "backbone", "encoder", "classifier", "network",
    "algorithm", "experiment", "epoch", "checkpoint",
]  # fmt: skip


def select_rows(tables: list[pd.DataFrame], conditions: list[str], path: Source) -> list[pd.DataFrame]:
    """The rows that meet every `COLUMN=VALUE`, of the tables that have some."""
    for condition in conditions:
        name, equals, value = condition.partition("=")
        if not equals:
            raise InputError(f"--where needs COLUMN=VALUE, not {condition!r}")
        column = find_column(tables[0], [], path, name)
        kept = [table[map_distinct(table[column], folded) == folded(value)] for table in tables]
        if not any(map(len, kept)):
            values = pd.concat([table[column] for table in tables]).unique()
            raise InputError(f"{path}: no row has {condition!r}. The column holds {listing(values)}")
        tables = [table for table in kept if len(table)]
    return tables


def without_empty_columns(table: pd.DataFrame) -> pd.DataFrame:
    """Where tasks differ in their classes, each leaves some columns empty."""
    suspects = [column for column, cell in table.iloc[0].items() if cell == ""]
    return table.drop(columns=[column for column in suspects if not filled(table[column]).any()])


def run_numbers(table: pd.DataFrame) -> pd.DataFrame:
    """Each row's repeat, fold and seed, numbered from 0."""
    runs = pd.DataFrame(0, index=table.index, columns=["repeat", "fold", "seed"])
    for key, names in (("repeat", ["repeat"]), ("fold", FOLD_COLUMNS), ("seed", ["seed", "run"])):
        if columns := matching_columns(table, names):
            runs[key] = table.groupby(columns).ngroup()
    return runs


def only_test_rows(
    table: pd.DataFrame, path: Source, notes: list[str], conditions: Sequence[str] = ()
) -> pd.DataFrame:
    """Training images are scored only if one of the user's `conditions` asks for them."""
    chosen = {column_key(condition.partition("=")[0]) for condition in conditions}
    named = matching_columns(table, PART_COLUMNS)
    for column in named or filter(lambda column: _holds_parts(table[column]), table.columns):
        if column_key(column) in chosen:
            continue
        parts = map_distinct(table[column], lambda text: part_named(text) or "")
        if parts.nunique() > 1 or (parts == "train").any():
            is_test = parts == "test"
            if not is_test.any():
                raise InputError(
                    f"{path}: column {column!r} holds {listing(table[column].unique())}, and no test part. "
                    f"Keep the rows to score, as with --where {column + '=' + table[column].iloc[-1]!r}"
                )
            notes.append(f"Left out {(~is_test).sum():,} rows that column {column!r} does not mark as test.")
            table = table[is_test]
    flags = (
        []
        if named or chosen & _FLAGS.keys()
        else [c for key in _FLAGS for c in matching_columns(table, [key])]
    )
    for column in flags[:1]:
        kept = map_distinct(table[column], class_key) == _FLAGS[column_key(column)]
        if kept.any() and not kept.all():
            notes.append(f"Left out {(~kept).sum():,} rows that column {column!r} does not hold out.")
            table = table[kept]
    return table


def _holds_parts(cells: pd.Series) -> bool:
    """Whether it names several parts, and nothing else."""

    def part(cell: object) -> str | None:
        return part_named(cell) if isinstance(cell, str) and cell.isalpha() else None

    if not part(cells.iloc[0]):
        return False
    parts = set(map(part, cells.unique()))
    return len(parts) > 1 and None not in parts


def refuse_pooled_models(table: pd.DataFrame, label: pd.Series, path: Source) -> None:
    """Where no name tells rows apart, several models' answers would pass as one larger test set."""
    for column in matching_columns(table, _MODEL_COLUMNS):
        counts = pd.crosstab(table[column], label)
        if len(counts) > 1 and len(counts.drop_duplicates()) < len(counts):
            raise InputError(
                f"{path}: column {column!r} holds {listing(counts.index)}, which seem to answer the same "
                f"test set. Call it 'model' to compare them, or keep one, as with --where "
                f"{f'{column}={counts.index[-1]}'!r}"
            )


def drop_repeated(rows: pd.DataFrame, typed: pd.Series, path: Source, notes: list[str]) -> pd.DataFrame:
    """A row that repeats another counts once. Two answers for an image in one run are an error."""
    if not rows["image"].duplicated().any():
        return rows
    repeated = rows.duplicated()
    if repeated.any():
        notes.append(
            f"Repeated rows count once ({lines(rows.index[repeated])}): "
            f"{listing(typed[repeated].unique(), 3)}."
        )
    rows = rows[~repeated]
    for fact, what in (("label", "labels"), ("group", "patients")):
        facts = rows[["image", fact]].drop_duplicates()
        _refuse_repeats(facts[["image"]], typed, path, f"conflicting {what}")
    _refuse_repeats(
        rows[["repeat", "seed", "image"]],
        typed,
        path,
        "different predictions. Keep one, or tell the runs apart by a column 'repeat' or 'seed'",
    )
    return rows


def _refuse_repeats(keys: pd.DataFrame, typed: pd.Series, path: Source, problem: str) -> None:
    repeated = keys[keys.duplicated(keep=False)]
    if len(repeated):
        first = repeated.index[(repeated == repeated.iloc[0]).all(axis=1)]
        raise InputError(f"{path}: {typed[first[0]]!r} is repeated on {lines(first)} with {problem}")
