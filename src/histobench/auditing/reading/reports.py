"""A classification report, as scikit-learn prints it or as pandas saves it."""

from typing import TYPE_CHECKING

from histobench.auditing.arithmetic.cells import Cell
from histobench.auditing.arithmetic.reports import MAX_CLASSES, RATES, Report
from histobench.auditing.claims import PrintedRow, Table
from histobench.auditing.reading.names import metric_named, words
from histobench.auditing.reading.numbers import parse_printed, whole_number
from histobench.auditing.reading.units import table_cells

if TYPE_CHECKING:  # a claims file is audited without pandas
    import pandas as pd

    from histobench.auditing.reading.layout import Block

_SUMMARY_WORDS = {
    "macro",
    "weighted",
    "micro",
    "samples",
    "avg",
    "average",
    "mean",
    "total",
    "overall",
    "all",
}


def _summary(name: str) -> str | None:
    """`accuracy`, `macro`, `weighted`, or another row that is no class."""
    found = words(name)
    if metric_named(name) == "accuracy" and "micro" not in found:
        return "accuracy"
    return found[0] if found and _SUMMARY_WORDS.issuperset(found) else None


def as_report(
    frame: "pd.DataFrame", labels: list[str], blocks: list["Block"], place: str, unsure: str | None
) -> Table | None:
    """None unless the rows are all the classes of one test, each with its support."""
    supports = [column for column, count in blocks[0].counts.items() if count == "support"]
    rates = [c for c, metric in blocks[0].metrics.items() if metric.rate in RATES and not metric.average]
    if len(blocks) > 1 or len(labels) != 1 or not (supports and rates) or frame[labels[0]].duplicated().any():
        return None
    columns = [column for column in frame if column not in (*labels, *supports)]
    rows, totals, kinds = [], set(), set()
    for row in frame.to_dict("records"):
        name, support = row[labels[0]], whole_number(row[supports[0]])
        kinds.add(kind := _summary(name))
        cells = {column: row[column] for column in rates}
        if kind == "accuracy":  # one figure, wherever it stands
            cells = dict([(column, text) for column, text in cells.items() if parse_printed(text)][:1])
        elif kind in ("macro", "weighted"):
            totals |= {support} - {None}
        elif not (kind or row[supports[0]]):  # another figure, such as an AUC
            continue
        elif kind or not support:  # several labels for an image, some classes only, or an absent class
            return None
        printed = [cells.get(column, "") for column in columns]
        rows.append(PrintedRow(name=name, cells=printed, support=None if kind else support))
    counts = [row.support for row in rows if row.support]
    is_whole = totals == {sum(counts)} or (not totals and "accuracy" in kinds and len(rows) == len(frame))
    if not (is_whole and 2 <= len(counts) <= MAX_CLASSES):
        return None
    if "accuracy" not in kinds:
        unsure = unsure or "a report without an accuracy may be of some classes only, or of several labels"
    if frame[rates].map(str.casefold).eq("nan").any(axis=None):
        unsure = unsure or "its averages may leave out the classes with `nan`"
    metrics = {column: blocks[0].metrics[column].name for column in rates}
    return Table(place=place, columns=columns, rows=rows, metrics=metrics, report=True, unsure=unsure)


def report_of(table: Table) -> Report:
    classes = [row for row in table.rows if row.support]
    owners: dict[Cell, int | None] = {}
    for row, cells in zip(table.rows, table_cells(table), strict=True):
        kind = None if row.support else _summary(row.name)
        for cell in cells:
            if kind == "accuracy":
                owners[cell._replace(column=row.name, metric="accuracy", rate="accuracy")] = None
            elif cell.rate in RATES and (row.support or kind in ("macro", "weighted")):
                named = cell._replace(column=f"{row.name} {cell.column}", average=kind)
                owners[named] = classes.index(row) if row.support else None
    return Report(tuple(row.support or 0 for row in classes), owners)
