"""A grid of text as a table of claims, with what the user and the table itself say of each row."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import pandas as pd
from pydantic import ValidationError

from histobench.auditing.claims import Context, PrintedRow, Table
from histobench.auditing.reading.formats.grids import CAPTION, Grid
from histobench.auditing.reading.hints import Hints, hints_of
from histobench.auditing.reading.layout import PRIME, Block, Layout, lay_out
from histobench.auditing.reading.meanings import other_meaning
from histobench.auditing.reading.names import (
    any_metric,
    count_named,
    is_blank,
    is_known_qualifier,
    is_plain_average,
    level_named,
    names_a_class,
    names_a_mean,
    names_a_spread,
    names_an_extreme,
    names_another_set,
    names_no_result,
    words,
)
from histobench.auditing.reading.numbers import parse_printed, whole_number
from histobench.auditing.reading.reports import as_report
from histobench.core.errors import InputError
from histobench.tables.columns import listing, matching_columns

MAX_ROWS = 10_000
NO_RESULT = "it is no result, but a difference, a limit, a spread or a p-value"

_SIZES = ("test_size", "positives", "negatives")
_MATRIX = ("tp", "fn", "fp", "tn")
_PLURALS = {"classes", "folds", "runs", "seeds"}
_SIGNED = re.compile(r"[\s*_($]*[-+\N{MINUS SIGN}\N{EN DASH}↑↓]\s*[.,]?\d")
_FAR_BELOW = 0.3  # of the other rows' figures
_NO_RATES = 10  # percent

Facts = dict[str, object]  # keys of a Context


class TooLongError(InputError):
    def __init__(self, source: str) -> None:
        super().__init__(f"{source}: has more than {MAX_ROWS:,} rows, the most that the audit takes")


@dataclass
class _Result:
    name: str
    block: Block
    cells: dict[str, str]  # by the name as printed
    own_words: list[str]
    facts: Facts = field(default_factory=dict)


def read_table(grid: Grid, place: str, source: str, known: Context) -> tuple[Table, list[str]]:
    """Also returns the columns that are no results. `known` is what the user says of every row."""
    cells = grid.frame
    if cells.empty:
        raise InputError(f"{source}: it holds no text")
    if len(cells) > 2 * MAX_ROWS:  # before any work per row
        raise TooLongError(source)
    layout = lay_out(cells, source, grid.loose)
    frame, metrics = layout.frame, [column for block in layout.blocks for column in block.metrics]
    if not metrics:
        raise InputError(f"{source}: its columns {listing(frame)} hold no plain result")
    has_figures = frame[metrics].map(_may_be_figure).any(axis=1) | frame.index.isin(list(grid.misaligned))
    prose = frame.iloc[:, 0].str.contains(r"[^\W\d]{4}") & (frame.iloc[:, 1:] == "").all(axis=1)
    frame = frame[has_figures & ~(prose & (frame.columns[0] in metrics))]
    if not any(parse_printed(cell) for column in metrics for cell in frame[column]):
        raise InputError(f"{source}: has no number under {listing(metrics)}")
    if len(frame) * len(layout.blocks) > MAX_ROWS:
        raise TooLongError(source)
    nearby = [text for text in grid.nearby if not (grid.name and CAPTION.match(text))]  # other tables'
    hints = hints_of([grid.caption, *layout.titles, *_captions(cells)], nearby)
    labels = _label_columns(frame, metrics)
    others = [c for c in frame if c not in (*labels, *metrics) and not c.endswith(PRIME)]
    unsure = grid.unsure or layout.unsure or hints.apart
    averaged = known.mean or (known.folds != 1 and hints.mean) or (known.folds or 1) > 1
    try:
        if not averaged and (report := as_report(frame, labels, layout.blocks, place, unsure)):
            return report, []
        results = list(_results(frame, labels, layout, grid, source, hints.unlike))
        all_means = any(map(names_a_mean, metrics)) or any(map(names_a_spread, others))
        _mark_strays(results)
        left_out = [r.name for r in results if layout.turned and r.facts.get("unsure") == NO_RESULT]
        results = [result for result in results if result.name not in left_out] or results
        used = {c for block in layout.blocks for c, count in block.counts.items() if count != "support"}
        meanings = {c.rstrip(PRIME): metric.name for b in layout.blocks for c, metric in b.metrics.items()}
        columns = [c for c in frame if c in meanings or (c in others and c not in used)]
        mixed_sets = len({names_another_set(result.name) for result in results}) > 1
        levels = {level_named(text) for result in results for text in result.own_words} - {None}
        rows = []
        for result in results:
            is_other = len(levels) > 1 or (result.block.qualified and len(layout.blocks) > 1)
            is_other |= mixed_sets and names_another_set(result.name)
            facts = _stated(_without_sizes(known) if is_other else known, hints, hints_of(result.own_words))
            facts |= {"mean": True} if all_means or names_a_mean(result.name) else {}
            facts |= {"unsure": unsure} if unsure else {}
            printed = [result.cells.get(column, "") for column in columns]
            rows.append(
                PrintedRow.model_validate(facts | result.facts | {"name": result.name, "cells": printed})
            )
        averages = {} if unsure or any(count_named(c) == "support" for c in others) else _averages(rows)
        return Table(place=place, columns=columns, rows=rows, averages=averages, metrics=meanings), left_out
    except ValidationError as error:
        raise InputError(f"{source}: {error.errors()[0]['msg'].removeprefix('Value error, ')}") from None


def _may_be_figure(cell: str) -> bool:
    return any(map(str.isdigit, cell))


def _results(
    frame: pd.DataFrame, labels: list[str], layout: Layout, grid: Grid, source: str, unlike: str | None
) -> Iterator[_Result]:
    names: set[str] = set()
    metrics = {column for block in layout.blocks for column in block.metrics}
    if len(labels) > 1:  # a label that spans rows stands in the first
        frame = frame.assign(**{labels[0]: frame[labels[0]].mask(frame[labels[0]] == "").ffill().fillna("")})
    for number, (line, row) in enumerate(zip(frame.index, frame.to_dict("records"), strict=True), 1):
        label = [row[column] for column in labels]
        # 8 under `Classes` speaks too.
        own_words = [
            " ".join([cell, *_PLURALS.intersection(words(c))]) for c, cell in row.items() if c not in metrics
        ]
        of_a_class = any(map(names_a_class, labels, label))
        misaligned = None if layout.turned else grid.misaligned.get(line)
        for block in layout.blocks:
            if not misaligned and not any(row[column] for column in block.metrics):
                continue
            title = block.title if len(layout.blocks) > 1 else ""
            name = " ".join(filter(None, (*label, title))) or f"row {number}"
            name = f"{name} (row {number})" if name in names else name
            while name in names:
                name += PRIME
            names.add(name)
            cells = {column.rstrip(PRIME): row[column] for column in block.metrics}
            facts = _counted(row, block, f"{source}: {name}")
            parts = [*label, block.title]
            signed = any(_SIGNED.match(row[c]) for c, metric in block.metrics.items() if metric.rate != "mcc")
            if signed or any(map(names_no_result, parts)):
                cells, facts = {}, {"unsure": NO_RESULT}
            elif extreme := next(filter(names_an_extreme, parts), None):
                facts["unsure"] = f"the cells of '{extreme}' need not belong together"
            elif block.qualified and not is_known_qualifier(block.title):
                facts["unsure"] = f"it is unclear what '{block.title}' means in the columns' names"
            elif misaligned:
                facts["unsure"] = misaligned
            elif meaning := other_meaning(block.metrics, row, of_a_class, unlike):
                facts["unsure"] = meaning
            if any(words(part) == ["overall"] for part in label):
                facts["doubt"] = "the row is called 'overall'"
            yield _Result(name, block, cells, [*own_words, block.title], facts)


def _counted(row: dict[str, str], block: Block, where: str) -> Facts:
    """The sizes and the matrix that a row prints."""
    texts = {
        count: (column, row[column]) for column, count in block.counts.items() if not is_blank(row[column])
    }
    facts: Facts = {}
    for count in texts.keys() & _SIZES:
        column, text = texts[count]
        if not (size := whole_number(text)):
            raise InputError(f"{where}, {column}: needs a positive whole number, not {text!r}")
        facts[count] = size
    matrix = [whole_number(texts[count][1]) for count in _MATRIX if count in texts]
    if len(matrix) == len(_MATRIX):
        whole = [count for count in matrix if count is not None]
        if len(whole) < len(matrix):
            facts["doubt"] = "its counts are not whole"
        elif sum(whole[:2]) == sum(whole[2:]) == 100:
            facts["doubt"] = "its counts may be percentages"
        elif sum(whole[:2]) and sum(whole[2:]):
            facts["counts"] = whole
    return facts


def _mark_strays(results: list[_Result]) -> None:
    """A row that is far off in its columns may hold differences, spreads or counts under some other name."""
    values = [
        {c: n.value for c, text in result.cells.items() if (n := parse_printed(text))} for result in results
    ]
    highest = pd.DataFrame(values).max().to_dict()
    for result, row in zip(results, values, strict=True):
        if row and all(value < _FAR_BELOW * highest[column] for column, value in row.items()):
            result.facts.setdefault(
                "unsure", "they lie so far below the other rows' that they may be differences"
            )
        elif row and all(1 < value < _NO_RATES for value in row.values()):
            result.facts.setdefault("unsure", "they are so low that they may be differences or ranks")
        elif sum(value > 100 for value in row.values()) > 1:
            result.facts.setdefault("unsure", "several exceed 100, so they may be counts or times")


def _without_sizes(known: Context) -> Context:
    return Context(classes=known.classes, folds=known.folds, mean=known.mean, likely_size=known.test_size)


def _stated(known: Context, table: Hints, row: Hints) -> Facts:
    """The user's word outranks a caption's, and a row's own words outrank both."""
    facts: Facts = known.given()
    classes = row.classes or known.classes or (None if row.more_classes else table.classes)
    doubts = [row.mean, None if row.classes else row.more_classes]
    overruled = [
        doubts[0] if known.folds == 1 else None,
        doubts[1] if known.classes == 2 else None,
        row.apart,
    ]
    doubts += [None if known.folds == 1 else table.mean, None if classes else table.more_classes]
    found = {
        "classes": classes,
        "doubt": next(filter(None, doubts), None),
        "unsure": next(filter(None, overruled), None),
        "held_out": table.held_out,
        "alike": table.alike,
    }
    return facts | {key: value for key, value in found.items() if value}


def _averages(rows: list[PrintedRow]) -> dict[str, list[str]]:
    """Only a last row called Average is taken to be the mean of all the others."""
    *others, last = rows
    plain = not any(row.unsure or names_a_mean(row.name) or words(row.name) == ["overall"] for row in others)
    is_mean = len(others) > 1 and plain and is_plain_average(last.name)
    return {last.name: [row.name for row in others]} if is_mean else {}


def _captions(cells: pd.DataFrame) -> list[str]:
    """Lines of the grid without a number or a metric's name."""
    return [
        " ".join(row).strip()
        for row in cells.itertuples(index=False, name=None)
        # The names above a column per result speak of that column alone.
        if sum(map(bool, row[1:])) <= 1
        and not any(parse_printed(cell) or (any_metric(cell) and len(words(cell)) < 4) for cell in row)
        and (row[0] or not is_plain_average(" ".join(row)))
    ]


def _label_columns(frame: pd.DataFrame, metrics: list[str]) -> list[str]:
    """The columns of text before the first metric, or else a later `Model`, or a first column of numbers."""
    first_metric = min(map(list(frame).index, metrics))
    before = [column for column in frame.columns[:first_metric] if not count_named(column)]
    texts = [c for c in before if any(words(cell) and not parse_printed(cell) for cell in frame[c])]
    named = matching_columns(frame, ("model", "method", "name", "architecture", "classifier"))
    numbered = [
        c for c in before[:1] if all(cell.isdecimal() for cell in frame[c]) or "thresh" in c.casefold()
    ]
    return texts or named or numbered
