"""The layouts of papers' tables, brought to a row per result and a column per metric."""

from collections import defaultdict
from pathlib import Path

import pandas as pd

from histobench.auditing.arithmetic.cells import parse_printed
from histobench.auditing.reading.names import count_named, metric_named
from histobench.core.errors import InputError
from histobench.tables.columns import below_header, listing

_HEADER_LINES = 100


def one_row_per_result(rows: pd.DataFrame, path: Path) -> pd.DataFrame:
    """Metrics may be named along a row or down a column, once or in several blocks."""
    named = rows.iloc[:_HEADER_LINES, :_HEADER_LINES].map(metric_named)
    across, down = named.nunique(axis=1), named.nunique(axis=0)
    if not across.any():
        raise InputError(
            f"{path}: no row or column names a metric, such as accuracy, precision, recall, specificity, "
            f"F1 or MCC. It starts with {listing(filter(None, rows.iloc[0]), 10)}"
        )
    line, column = across.idxmax(), down.idxmax()
    beside_name = rows.loc[line].drop(column)
    if down.max() > across.max() or (across.max() == 1 and beside_name.map(parse_printed).any()):
        if len(rows) > _HEADER_LINES * 10:
            raise InputError(
                f"{path}: names metrics down a column of over 1,000 lines. Give each result a row"
            )
        rows, line = _turned(rows, named[column].first_valid_index(), column), column + 1
    else:
        rows = _with_whole_header(rows, line)
    titles = rows.loc[: line - 1].tail(1)  # of blocks of columns
    if spanned := _spanned_columns(rows, line):
        titles = rows.loc[line + 1 :].head(1)
        rows = rows.drop(index=titles.index)
        for column in spanned:
            rows.loc[line, column] = rows.loc[line, column - 1]
    frame = below_header(rows, line, path)
    _refuse_second_header(frame, path)
    return _blocks_stacked(frame, titles, path)


def _spanned_columns(rows: pd.DataFrame, line: int) -> list[int]:
    """Those under a metric's merged cell, as `100X` is when `Accuracy` stands above `40X` and `100X`."""
    spanned, in_span = [], False
    for _, *below in rows.loc[line + 1 :].head(1).itertuples(name=None):
        for column, (name, title) in enumerate(zip(rows.loc[line], below, strict=True)):
            in_span = bool(title and not parse_printed(title) and (metric_named(name) if name else in_span))
            if in_span and not name:
                spanned.append(column)
    return spanned


def _with_whole_header(rows: pd.DataFrame, line: int) -> pd.DataFrame:
    """A name that spans two header lines stands in the upper one."""
    above = rows.loc[: line - 1]
    if above.empty or not above.iloc[-1, 1:].any():  # a title
        return rows
    rows = rows.copy()
    rows.loc[line] = rows.loc[line].where(rows.loc[line] != "", above.iloc[-1])
    return rows


def _turned(rows: pd.DataFrame, first: int, column: int) -> pd.DataFrame:
    """`first` is the line of the first metric. The fullest line above it names the results."""
    above, body = rows.loc[: first - 1], rows.loc[first:]
    kept = [line for line, cells in body.iterrows() if cells[column] or any(map(parse_printed, cells))]
    if len(above):
        fullest = (above.loc[:, column + 1 :] != "").sum(axis=1).iloc[::-1].idxmax()
        rows = _with_whole_header(rows, fullest)
        kept.insert(0, fullest)
    turned = rows.loc[kept].T.set_axis(range(len(kept)), axis="columns")
    turned.index += 1
    return turned


def _refuse_second_header(frame: pd.DataFrame, path: Path) -> None:
    """The rows below it would be read under the first one's names."""
    for line, *cells in frame.itertuples(name=None):
        names = [(metric_named(cell), metric_named(c)) for cell, c in zip(cells, frame, strict=True)]
        if sum(bool(here) for here, _ in names) > 1 and any(here != top for here, top in names):
            raise InputError(f"{path}: line {line} starts another table. Keep one table in a file")


def _blocks_stacked(frame: pd.DataFrame, titles: pd.DataFrame, path: Path) -> pd.DataFrame:
    """Metrics that repeat, as under `Training` and `Test`, are several results in one row."""
    repeats = defaultdict(list)
    for column in frame:
        if metric_named(column) or count_named(column):
            repeats[column.rstrip("'")].append(column)  # below_header primes a repeated name
    blocks = max(map(len, repeats.values()))
    if blocks == 1:
        return frame
    if uneven := [name for name, columns in repeats.items() if len(columns) < blocks]:
        raise InputError(
            f"{path}: some metrics repeat more often than {listing(uneven)}, so it is unclear which cells "
            "belong together. Give each result a row of its own"
        )
    parts = []
    for number, columns in enumerate(zip(*repeats.values(), strict=True), 1):
        others = [column for group in repeats.values() for column in group if column not in columns]
        part = frame.drop(columns=others).rename(columns=dict(zip(columns, repeats, strict=True)))
        title = titles.iloc[0, frame.columns.get_loc(columns[0])] if len(titles) else ""
        place = part.columns.get_indexer(list(repeats)).min()
        filled = (part[list(repeats)] != "").any(axis=1)
        part.insert(place, "", title or f"block {number}")
        parts.append(part[filled])
    return pd.concat(parts)[parts[0].columns].sort_index(kind="stable")
