"""A user's table of results as claims."""

from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import ValidationError

from histobench.audit.cells import parse_printed
from histobench.audit.claims import Claims, Table
from histobench.audit.names import (
    count_named,
    is_plain_average,
    metric_named,
    names_a_mean,
    names_a_spread,
    words,
)
from histobench.core.errors import InputError
from histobench.tables.columns import below_header, listing, read_rows

MAX_ROWS = 10_000
_HEADER_LINES = 100


def read_results(path: Path, known: dict[str, Any]) -> Claims:
    """`known` is what the user says of every row: sizes, or that it is a mean."""
    frame = _one_row_per_result(read_rows(path), path)
    metrics = [column for column in frame if metric_named(column)]
    frame = frame[(frame[metrics] != "").any(axis=1)]  # captions and footnotes
    if not any(parse_printed(cell) for column in metrics for cell in frame[column]):
        raise InputError(f"{path}: has no number under {listing(metrics)}")
    if len(frame) > MAX_ROWS:
        raise InputError(f"{path}: has {len(frame):,} rows, and the audit takes at most {MAX_ROWS:,}")
    counts = {column: count for column in frame if (count := count_named(column))}
    labels = _label_columns(frame.drop(columns=list(counts)))
    columns = [column for column in frame if column not in labels and column not in counts]
    all_means = any(map(names_a_mean, metrics)) or any(map(names_a_spread, columns))
    rows: dict[str, dict[str, Any]] = {}
    for number, (line, cells) in enumerate(frame.to_dict("index").items(), 1):
        name = " ".join(filter(None, (cells[column] for column in labels))) or f"row {number}"
        name = f"{name} (row {number})" if name in rows else name
        sizes = {count: _count(cells[column], f"{path}: line {line}") for column, count in counts.items()}
        mean = {"mean": True} if all_means or names_a_mean(name) else {}
        printed = ["" if names_a_spread(name) else cells[column] for column in columns]
        rows[name] = {"name": name, "cells": printed, **mean, **sizes}
    # Only a last row called Average is taken to be the mean of all the others.
    *others, last = rows
    only_mean = len(others) > 1 and not any(names_a_mean(name) or names_a_spread(name) for name in others)
    averages = {last: others} if only_mean and is_plain_average(last) else {}
    try:
        table = Table.model_validate(
            {"place": path.name, "columns": columns, "rows": list(rows.values()), "averages": averages}
            | known
        )
    except ValidationError as error:
        raise InputError(f"{path}: {error.errors()[0]['msg'].removeprefix('Value error, ')}") from None
    return Claims(paper=path.name, tables=[table])


def _one_row_per_result(rows: pd.DataFrame, path: Path) -> pd.DataFrame:
    """Metrics may be named along a row, or down a column."""
    named = rows.iloc[:_HEADER_LINES, :_HEADER_LINES].map(metric_named)
    across, down = named.nunique(axis=1), named.nunique(axis=0)
    if not across.any():
        raise InputError(
            f"{path}: no row or column names a metric, such as accuracy, precision, recall, specificity, "
            f"F1 or MCC. It starts with {listing(filter(None, rows.iloc[0]), 10)}"
        )
    line, column = across.idxmax(), down.idxmax()
    beside_name = rows.loc[line].drop(column)
    if down.max() <= across.max() and not (across.max() == 1 and beside_name.map(parse_printed).any()):
        return below_header(rows, line, path)
    first = named[column].first_valid_index()
    # Of the lines above the metrics, the fullest names the results; others are titles.
    above = (rows.loc[: first - 1].drop(columns=column) != "").sum(axis=1)
    heading = [above.iloc[::-1].idxmax()] if len(above) else []
    body = rows.loc[first:]
    turned = rows.loc[[*heading, *body.index[body[column] != ""]], column:].T.reset_index(drop=True)
    turned.index += 1
    return below_header(turned, 1, path)


def _label_columns(frame: pd.DataFrame) -> list[str]:
    """The columns of text before the first metric, or else a first column of numbers."""
    first_metric = next(i for i, column in enumerate(frame) if metric_named(column))
    before = list(frame.columns[:first_metric])
    texts = [c for c in before if any(words(cell) and not parse_printed(cell) for cell in frame[c])]
    return texts or [c for c in before[:1] if all(cell.isdecimal() for cell in frame[c])]


def _count(text: str, where: str) -> int | None:
    if not text:
        return None
    whole = text.removesuffix(".0")
    if not whole.isdecimal() or not int(whole):
        raise InputError(f"{where}: a size or a class count needs a positive whole number, not {text!r}")
    return int(whole)
