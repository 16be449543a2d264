"""A user's table of results as claims."""

import re
from pathlib import Path
from textwrap import shorten
from typing import Any

import pandas as pd
from pydantic import ValidationError

from histobench.auditing.arithmetic.cells import parse_printed
from histobench.auditing.claims import Claims, Table
from histobench.auditing.reading.layout import one_row_per_result
from histobench.auditing.reading.names import (
    count_named,
    is_blank,
    is_plain_average,
    metric_named,
    names_a_mean,
    names_a_spread,
    names_a_summary,
    suggests_no_single_test,
    words,
)
from histobench.core.errors import InputError
from histobench.tables.columns import listing, matching_columns, read_rows

MAX_ROWS = 10_000
_WHOLE = re.compile(r"([1-9]\d{0,2}(?:[,\s]\d{3})+|[1-9]\d{0,15})(?:[.,]00?)?")
_PLURALS = {"classes", "folds", "runs", "seeds"}


def read_results(path: Path, known: dict[str, Any]) -> Claims:
    """`known` is what the user says of every row: sizes, or that it is a mean."""
    if path.suffix.lower() == ".tex":
        raise InputError(f"{path}: LaTeX is not read. Give CSV, TSV, xlsx, Markdown or a claims file (.yaml)")
    cells = read_rows(path)
    if len(cells) > 2 * MAX_ROWS:  # before any work per row
        raise _too_long(path)
    frame = one_row_per_result(cells, path)
    metrics = [column for column in frame if metric_named(column)]
    prose = frame.iloc[:, 0].str.contains(r"[^\W\d]{4}") & (frame.iloc[:, 1:] == "").all(axis=1)
    frame = frame[(frame[metrics] != "").any(axis=1) & ~prose]  # captions and footnotes
    if not any(parse_printed(cell) for column in metrics for cell in frame[column]):
        raise InputError(f"{path}: has no number under {listing(metrics)}")
    if len(frame) > MAX_ROWS:
        raise _too_long(path)
    counts = {column: count for column in frame if (count := count_named(column))}
    labels = _label_columns(frame.drop(columns=list(counts)))
    columns = [column for column in frame if column not in labels and column not in counts]
    all_means = any(map(names_a_mean, metrics)) or any(map(names_a_spread, columns))
    caption = next(filter(suggests_no_single_test, _captions(cells, path)), None)
    rows: dict[str, dict[str, Any]] = {}
    for number, row in enumerate(frame.to_dict("records"), 1):
        name = " ".join(filter(None, (row[column] for column in labels))) or f"row {number}"
        sizes = {count: _count(row[column], f"{path}: {name}, {column}") for column, count in counts.items()}
        mean = {"mean": True} if all_means or names_a_mean(name) else {}
        hint = _hint(row, labels) or caption
        doubt = hint and f"the table says '{shorten(hint, 80, placeholder='...')}'"
        printed = ["" if names_a_spread(name) else row[column] for column in columns]
        name = f"{name} (row {number})" if name in rows else name
        rows[name] = {"name": name, "cells": printed, "doubt": doubt, **mean, **sizes}
    # Only a last row called Average is taken to be the mean of all the others.
    *others, last = rows
    only_mean = not any(
        names_a_mean(name) or names_a_spread(name) or names_a_summary(name) for name in others
    )
    averages = {last: others} if len(others) > 1 and only_mean and is_plain_average(last) else {}
    try:
        table = Table.model_validate(
            {"place": path.name, "columns": columns, "rows": list(rows.values()), "averages": averages}
            | known
        )
    except ValidationError as error:
        raise InputError(f"{path}: {error.errors()[0]['msg'].removeprefix('Value error, ')}") from None
    return Claims(paper=path.name, tables=[table])


def size_advice(claims: Claims) -> list[str]:
    """One line, if some row's test set may have any size."""
    sizes = (table.context(row).sizes for table in claims.tables for row in table.rows)
    if all(each.stated_limit or each.positives or each.negatives for each in sizes):
        return []
    return ["Where no size is known, `possible` is weak: a test set of any size may fit. Give --test-size."]


def _too_long(path: Path) -> InputError:
    return InputError(f"{path}: has more than {MAX_ROWS:,} rows, the most that the audit takes")


def _captions(cells: pd.DataFrame, path: Path) -> list[str]:
    """Lines without a number or a metric's name, and the prose around a Markdown table."""
    texts = [
        " ".join(row).strip()
        for row in cells.itertuples(index=False)
        if not any(parse_printed(cell) or metric_named(cell) for cell in row)
        # The names above a column per result speak of that column alone.
        and sum(map(bool, row[1:])) <= 1
        and (row[0] or not is_plain_average(" ".join(row)))
    ]
    if not path.suffix.lower().startswith(".xls"):
        with path.open(encoding="utf-8-sig") as file:
            texts += [line for number, line in enumerate(file, 1) if number not in cells.index]
    return texts


def _hint(row: dict[str, str], labels: list[str]) -> str | None:
    """What in a row's own words suggests that it is not one test of two classes."""
    for column, cell in row.items():
        if not metric_named(column):
            text = " ".join([cell, *_PLURALS.intersection(words(column))])  # 8 under `Classes`
            if suggests_no_single_test(text) or (column in labels and names_a_summary(cell)):
                return text
    return None


def _label_columns(frame: pd.DataFrame) -> list[str]:
    """The columns of text before the first metric, or else a later `Model`, or a first column of numbers."""
    first_metric = next(i for i, column in enumerate(frame) if metric_named(column))
    before = list(frame.columns[:first_metric])
    texts = [c for c in before if any(words(cell) and not parse_printed(cell) for cell in frame[c])]
    named = matching_columns(frame, ("model", "method", "name", "architecture", "classifier"))
    return texts or named or [c for c in before[:1] if all(cell.isdecimal() for cell in frame[c])]


def _count(text: str, where: str) -> int | None:
    if is_blank(text):
        return None
    if not (whole := _WHOLE.fullmatch(text)):
        raise InputError(f"{where}: needs a positive whole number, not {text!r}")
    return int(re.sub(r"\D", "", whole[1]))
