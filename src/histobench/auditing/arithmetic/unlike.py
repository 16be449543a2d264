"""An F1 that was not computed as its row's precision and recall were.

scikit-learn averages each metric as its own call asks, and a table's columns seldom say how.
"""

from collections.abc import Iterator
from dataclasses import replace

from histobench.auditing.arithmetic import relations
from histobench.auditing.arithmetic.cells import Cell, Leniency
from histobench.auditing.arithmetic.rows import Row

_OTHER_F1S = {"macro_f1": "macro-averaged", "weighted_f1": "class-weighted", "positive_f1": "not averaged"}


def _unlabelled(row: Row, *rates: str) -> list[Cell]:
    """A cell for each rate, or none at all."""
    cells = {cell.rate: cell for cell in row.cells if not cell.average}
    return [cells[rate] for rate in rates] if cells.keys() >= set(rates) else []


def _without(row: Row, cell: Cell) -> Row:
    return replace(row, cells=tuple(other for other in row.cells if other != cell))


def may_be_another_average(row: Row) -> bool:
    """Whether only F1 breaks the relations, and lies where an F1 of another averaging may."""
    if row.alike or not (cells := _unlabelled(row, "precision", "recall", "f1")):
        return False
    precision, recall, f1 = cells
    rest, (low, high) = _without(row, f1), f1.interval(Leniency.ROUNDED)
    if not relations.holds(rest, relations.windows_of(rest.cells)):
        return False
    for accuracy in _unlabelled(row, "accuracy"):  # it bounds a weighted F1, and any of two classes
        return low <= relations.harmonic(min(accuracy.interval(Leniency.TRUNCATED)[1], 1), 1) and high >= 0
    own = relations.harmonic(precision.value, recall.value)  # averaged with the other class's
    return low <= (own + 1) / 2 and high >= own / 2


def other_f1s(row: Row) -> Iterator[tuple[Row, str]]:
    """The row with each other meaning of its F1, and that in words."""
    for f1 in _unlabelled(row, "f1"):
        rest = _without(row, f1)
        rates = [cell.value for cell in _unlabelled(row, "precision", "recall")]
        if rates and f1.covers(relations.harmonic(*rates), Leniency.TRUNCATED):
            yield rest, f"{f1.column} computed from the printed precision and recall"
        for metric, words in () if row.alike else _OTHER_F1S.items():
            yield replace(rest, cells=(*rest.cells, f1._replace(metric=metric))), f"{f1.column} {words}"
