"""A table's text as cells, each a percentage or a fraction."""

from collections.abc import Iterable

from histobench.auditing.arithmetic.cells import ERROR_RATES, Cell, Number
from histobench.auditing.claims import Table
from histobench.auditing.reading.numbers import parse_printed


def table_cells(table: Table) -> list[tuple[Cell, ...]]:
    """Each row's numbers under a metric's name.

    Tables mix units by column (MCC as a fraction) and by row (a figure from another paper), so a cell
    follows both. A value of at most 1 beside percentages is in doubt, and a verdict tries either unit.
    """
    metrics = {i: metric for i, column in enumerate(table.columns) if (metric := table.metric(column))}
    rows = [{i: number for i in metrics if (number := parse_printed(row.cells[i]))} for row in table.rows]
    percent_columns = {i for i in metrics if _mostly_percent(row[i] for row in rows if i in row)}
    result = []
    for printed, row in zip(table.rows, rows, strict=True):
        percent_row = _mostly_percent(row.values()) or any(
            _is_percent(number) for i, number in row.items() if i in percent_columns
        )
        cells = []
        for i, number in row.items():
            if _is_percent(number):
                percent, doubt = number.percent_sign or percent_row, False
            elif not percent_row:
                percent, doubt = False, False
            else:
                percent, doubt = i in percent_columns or metrics[i].rate in ERROR_RATES, number.value != 0
            rate, average, _ = metrics[i]
            quantity, scale = metrics[i].quantity or rate, 100 if percent else 1
            cells.append(
                Cell(table.columns[i], quantity, printed.cells[i], number, scale, doubt, rate, average)
            )
        result.append(tuple(cells))
    return result


def _is_percent(number: Number) -> bool:
    return number.percent_sign or abs(number.value) > 1


def _mostly_percent(numbers: Iterable[Number]) -> bool:
    votes = [_is_percent(number) for number in numbers]
    return 2 * sum(votes) >= len(votes) > 0
