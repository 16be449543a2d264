"""The layouts of papers' tables, brought to a row per result and a column per metric."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

import pandas as pd

from histobench.auditing.reading.names import (
    Metric,
    any_metric,
    count_named,
    header_metrics,
    metric_named,
    names_no_result,
    plain_metric,
    says_something,
)
from histobench.auditing.reading.numbers import parse_printed
from histobench.core.errors import InputError
from histobench.tables.columns import below_header, listing

PRIME = "'"  # that `below_header` gives a repeated name

_HEADER_LINES = 100


class Block(NamedTuple):
    """Columns that hold one result of each row, such as those under `Training`."""

    title: str
    metrics: dict[str, Metric]
    counts: dict[str, str]
    qualified: bool = False  # its title is part of its columns' names


class Layout(NamedTuple):
    frame: pd.DataFrame  # a repeated name has a prime
    blocks: list[Block]
    turned: bool  # each result was a column
    titles: list[str]  # of the columns, from other lines of the header
    unsure: str | None


def lay_out(rows: pd.DataFrame, source: str, loose: bool) -> Layout:
    """Metrics may be named along a row or down a column. If `loose`, a title's span is unknown."""
    rows, line, turned = _header(rows, source)
    rows = rows.copy()
    titles = _titles_above(rows, line)
    if below := _titles_below(rows, line):
        rows, spanned = rows.drop(index=rows.loc[line + 1 :].index[:1]), _spanned(rows.loc[line], below)
        if all(own for own, name, title in spanned if title and any_metric(name)):  # names that wrap
            rows.loc[line], below = [f"{own} {title}".strip() for own, _, title in spanned], []
        else:
            rows.loc[line], titles = [name if title else own for own, name, title in spanned], below
    frame = below_header(rows, line, source)
    _refuse_second_header(frame, source)
    title_of = dict(zip(frame, titles, strict=False))
    if blocks := _repeated_blocks(frame, title_of):
        return Layout(frame, blocks, turned, [], None)
    if not (below or loose):
        title_of = dict(zip(frame, _carried(titles), strict=False))
    said = {column: title if says_something(title) else "" for column, title in title_of.items()}
    metrics = header_metrics(frame)
    renamed = {}
    if below or len({said[column] for column in metrics}) > 1:
        renamed = {
            c: f"{said[c]} {c.rstrip(PRIME)}" for c in frame if said[c] and (c in metrics or count_named(c))
        }
    unclear = loose and not below and any(any_metric(name) != plain_metric(name) for name in renamed.values())
    frame = frame.rename(columns=renamed)
    if repeated := [
        c.rstrip(PRIME) for c in header_metrics(frame) if c.endswith(PRIME) or [*frame].count(c) > 1
    ]:
        raise InputError(
            f"{source}: {listing(repeated)} repeats more often than other metrics, so it is unclear "
            "which cells belong together. Give each result a row of its own"
        )
    unsure = "it is unclear which columns the header's upper line spans" if unclear else None
    if frame.columns[0] + PRIME in frame:
        unsure = f"'{frame.columns[0]}' heads two columns, as if two tables stood side by side"
    shared = [] if renamed else [said[column] for column in metrics][:1]
    return Layout(frame, _qualified_blocks(frame), turned, shared, unsure)


def _header(rows: pd.DataFrame, source: str) -> tuple[pd.DataFrame, int, bool]:
    """The rows, turned if need be; the line that names the metrics; and whether they were turned."""
    top = rows.iloc[:_HEADER_LINES, :_HEADER_LINES]
    named = top.map(metric_named)
    if max(named.nunique(axis=1).max(), named.nunique(axis=0).max()) < 2:
        qualified = top.map(lambda cell: str(metric) if (metric := any_metric(cell)) else None)
        named = qualified if max(qualified.nunique(axis=1).max(), qualified.nunique().max()) > 1 else named
    across, down = named.nunique(axis=1), named.nunique(axis=0)
    if not across.any():
        raise InputError(
            f"{source}: no row or column names a metric, such as accuracy, precision, recall, specificity, "
            f"F1 or MCC. It starts with {listing(filter(None, rows.iloc[0]), 10)}"
        )
    line, column = across.idxmax(), down.idxmax()
    beside_name = rows.loc[line].drop(column)
    if down.max() <= across.max() and not (across.max() == 1 and beside_name.map(parse_printed).any()):
        return _with_whole_header(rows, line), line, False
    if len(rows) > _HEADER_LINES * 10:
        raise InputError(f"{source}: names metrics down a column of over 1,000 lines. Give each result a row")
    first = named[column].first_valid_index()
    for above, name in rows.loc[: first - 1, column].iloc[:0:-1].items():  # such as AUC, or TP
        if not (name and rows.loc[above].drop(column).map(parse_printed).any()):
            break
        first = above
    return _turned(rows, first, column), column + 1, True


def _titles_above(rows: pd.DataFrame, line: int) -> list[str]:
    """Those that are not themselves a column's name, nor a caption in the first column."""
    above = rows.loc[: line - 1]
    if above.empty or not above.iloc[-1, 1:].any():
        return [""] * rows.shape[1]
    return [
        "" if title == name else title for title, name in zip(above.iloc[-1], rows.loc[line], strict=True)
    ]


def _carried(cells: Iterable[str]) -> Iterator[str]:
    """A merged cell's text stands in its first column."""
    return accumulate(cells, lambda last, cell: cell or last)


def _spanned(names: pd.Series, titles: list[str]) -> list[tuple[str, str, str]]:
    """Each column's own name, the last name at or before it, and its title."""
    return list(zip(names, _carried(names), titles, strict=True))


def _titles_below(rows: pd.DataFrame, line: int) -> list[str]:
    """As where `Accuracy` stands above `40X` and `100X`, or `F1` above `(macro)`."""
    for _, *below in rows.loc[line + 1 :].head(1).itertuples(name=None):
        under = [
            (own, title) for own, name, title in _spanned(rows.loc[line], below) if title and any_metric(name)
        ]
        # Whole numbers, as classes' codes, are titles where a name spans them.
        are_codes = not below[0] and not all(own for own, _ in under)
        if under and not any(parse_printed(cell) and not (are_codes and cell.isdecimal()) for cell in below):
            is_wrapped = not below[0] and not any(map(str.isdigit, "".join(title for _, title in under)))
            if is_wrapped or not all(own for own, _ in under):
                return below
    return []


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


def _refuse_second_header(frame: pd.DataFrame, source: str) -> None:
    """The rows below it would be read under the first one's names."""
    for line, *cells in frame.itertuples(name=None):
        names = [(metric_named(cell), metric_named(c)) for cell, c in zip(cells, frame, strict=True)]
        if sum(bool(here) for here, _ in names) > 1 and any(here != top for here, top in names):
            raise InputError(f"{source}: line {line} starts another table. Keep one table in a file")


def _counts(columns: list[str]) -> dict[str, str]:
    return {column: count for column in columns if (count := count_named(column))}


def _repeated_blocks(frame: pd.DataFrame, titles: dict[str, str]) -> list[Block]:
    """Metrics that all repeat equally often, as under `Training` and `Test`, are several results in a row."""
    metrics, repeats = header_metrics(frame), defaultdict(list)
    for column in frame:
        if column in metrics or count_named(column):
            repeats[column.rstrip(PRIME)].append(column)
    lengths = {len(columns) for columns in repeats.values()}
    if len(lengths) != 1 or lengths == {1} or len({metric.qualifier for metric in metrics.values()}) > 1:
        return []
    groups = list(zip(*repeats.values(), strict=True))
    names, blocks = list(frame), []
    for number, columns in enumerate(groups, 1):
        # A title may stand over any of its columns, or over one beside them that is no metric.
        start = names.index(columns[0])
        title = next(filter(None, (titles.get(column) for column in (*columns, names[start - 1]))), None)
        own = {column: metrics[column] for column in columns if column in metrics}
        blocks.append(Block(title or f"block {number}", own, _counts(list(columns))))
    return blocks


def _qualified_blocks(frame: pd.DataFrame) -> list[Block]:
    """Names that share their other words, as `Train_Acc` and `Train_F1` do, are a result of their own."""
    groups: dict[str, dict[str, Metric]] = defaultdict(dict)
    for column, metric in header_metrics(frame).items():
        if not names_no_result(metric.qualifier):
            groups[metric.qualifier][column] = metric
    kept = {qualifier: metrics for qualifier, metrics in groups.items() if not qualifier or len(metrics) > 1}
    return [
        Block(
            qualifier,
            metrics,
            _counts(list(frame)) if not qualifier or len(kept) == 1 else {},
            bool(qualifier),
        )
        for qualifier, metrics in kept.items()
    ]
