"""Checks between a paper's figures: sums within a row, averages, repeated rows, and text against table."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from statistics import fmean

from histobench.auditing.arithmetic.cells import Cell, Leniency
from histobench.auditing.arithmetic.relations import accuracy_conflicts, complement_conflicts
from histobench.auditing.arithmetic.rows import Row
from histobench.auditing.claims import Claims, PrintedRow, Statement, Table
from histobench.auditing.reading.names import is_blank
from histobench.auditing.reading.numbers import parse_printed
from histobench.auditing.results import SEVERITIES, Check, Severity

_REPEATED_CELLS = 4  # fewer agree by chance


def finding(
    check: str, place: str, text: str, consistent: bool = False, severity: Severity | None = None
) -> Check:
    return Check(check=check, place=place, consistent=consistent, severity=severity, text=text)


def unreadable_cells(table: Table, row: PrintedRow) -> dict[str, str]:
    return {
        column: text
        for column, text in zip(table.columns, row.cells, strict=True)
        if not is_blank(text) and not parse_printed(text) and table.metric(column)
    }


def check_relations(place: str, row: Row) -> Iterator[Check]:
    """Plain causes of an impossible row."""
    cells = [cell for cell in row.cells if not cell.unit_in_doubt or cell.scale == 100]
    for conflict in complement_conflicts(cells):
        yield finding("complement", place, conflict.text, severity=conflict.severity)
    for conflict in accuracy_conflicts(cells) if row.one_test and row.two_classes else ():
        yield finding("accuracy range", place, conflict.text, severity=conflict.severity)


def check_repeats(rows: list[tuple[str, str | None, Row]]) -> Iterator[Check]:
    """Results on different tasks that agree in many cells. Each row comes with its place and task.

    Models on one test set share values by nature, as do tasks where a value is a whole percentage.
    """
    holders = defaultdict(list)
    for index, (_, task, row) in enumerate(rows):
        for cell in row.cells:
            if task and cell.padded_step < 0.001:
                holders[cell.metric, cell.value].append(index)
    pairs = [pair for indices in holders.values() for pair in combinations(indices, 2)]
    for first, second in sorted(set(pairs)):
        (place, task, row), (other_place, other_task, other) = rows[first], rows[second]
        values = {(cell.metric, cell.value) for cell in other.cells}
        same = [cell for cell in row.cells if (cell.metric, cell.value) in values]
        if task != other_task and len(same) >= _REPEATED_CELLS:
            cells = ", ".join(f"{cell.column} {cell.text}" for cell in same)
            yield finding("repeated row", other_place, f"repeats {len(same)} cells of {place}: {cells}")


def _figure(column: str, text: str, like: list[str]) -> Cell | None:
    """A figure outside a verdict. It is a fraction only if all those that it is compared with are."""
    number = parse_printed(text)
    if not number:
        return None
    percent = any(abs(other.value) > 1 for other in map(parse_printed, [text, *like]) if other)
    return Cell(column, "", text, number, 100 if percent else 1)


def check_averages(table: Table) -> Iterator[Check]:
    grid = {row.name: dict(zip(table.columns, row.cells, strict=True)) for row in table.rows}
    for average, parts in table.averages.items():
        if average in grid:
            groups = {
                c: [grid[name][c] for name in (average, *parts)] for c in table.columns if table.metric(c)
            }
        else:
            groups = {name: [cells[c] for c in (average, *parts)] for name, cells in grid.items()}
        for name, texts in groups.items():
            cells = [cell for text in texts if (cell := _figure(name, text, texts[:2]))]
            if len(cells) == len(texts):
                yield _average(f"{table.place}, {average}", *cells)


def _average(place: str, printed: Cell, *parts: Cell) -> Check:
    lows, highs = zip(*(part.interval(Leniency.PADDED) for part in parts), strict=True)
    low, high = printed.interval(Leniency.PADDED)
    consistent = fmean(lows) <= high and fmean(highs) >= low
    mean = fmean(part.value for part in parts)
    text = (
        f"{printed.column} is printed as {printed.text}; the plain mean of its parts is {printed.show(mean)}"
    )
    return finding("average", place, text, consistent, None if consistent else printed.severity(mean))


def check_statement(claims: Claims, statement: Statement) -> Iterator[Check]:
    cited = claims.cited(statement)
    for column, text in statement.printed.items():
        figures = {}
        for table, row in cited:
            index = table.column_index(column)
            if index is not None and (cell := _figure(table.columns[index], row.cells[index], [text])):
                figures[f"{table.place}, {row.name}"] = cell
        printed = _figure(column, text, [cell.text for cell in figures.values()])
        if printed and figures:
            result = _compare(statement, printed, figures)
            if not result.consistent and len(cited) == 1:
                result = result.model_copy(
                    update={"text": result.text + _found_elsewhere(printed, *cited[0])}
                )
            yield result


def _compare(statement: Statement, printed: Cell, figures: dict[str, Cell]) -> Check:
    relation = statement.relation
    if relation in ("highest", "lowest"):
        place = (max if relation == "highest" else min)(figures, key=lambda name: figures[name].value)
        figures = {place: figures[place]}
    elif relation == "difference" and len(figures) == 2:
        first, second = figures.values()
        gap = abs(first.number.value - second.number.value)
        cell = first._replace(number=first.number._replace(value=gap), text=first.show(gap / first.scale))
        figures = {" against ".join(figures): cell}

    def agrees(cell: Cell) -> bool:
        if relation == "above":
            return cell.value > printed.value
        # The text may shorten a table's figure, or give more digits of a padded one.
        shortened = printed.step > cell.step and printed.covers(cell.value, Leniency.TRUNCATED)
        refined = printed.padded_step < cell.padded_step and cell.covers(printed.value, Leniency.PADDED)
        # A difference of two rounded figures may be off by a unit.
        slack = statement.within / printed.scale + (1.5 * cell.step if relation == "difference" else 0)
        return shortened or refined or abs(cell.value - printed.value) <= slack

    others = {place: cell for place, cell in figures.items() if not agrees(cell)}
    wording = {"equal": "{} {}", "above": "{} above {}", "difference": "a difference in {} of {}"}
    said = wording.get(relation, f"a {relation} {{}} of {{}}").format(printed.column, printed.text)
    said = f"gives {said}" + (f" ({statement.about})" if statement.about else "")
    if len(figures) == 1:
        ((place, cell),) = figures.items()
        text = f"{said}; {place} has {cell.text}"
    else:
        holding = [place for place in figures if place not in others]
        text = f"{said}; that holds for {len(holding)} of {len(figures)} rows"
        text += f": {'; '.join(holding)}" if holding and others else ""
    severity = max(
        (cell.severity(printed.value) for cell in others.values()), key=SEVERITIES.index, default=None
    )
    return finding("text against table", statement.place, text, not others, severity)


def _found_elsewhere(printed: Cell, table: Table, row: PrintedRow) -> str:
    columns = [c for c, text in zip(table.columns, row.cells, strict=True) if text == printed.text]
    return f", and {printed.text} under {columns[0]}" if columns else ""
