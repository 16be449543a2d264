"""Every check of one paper's claims."""

from collections.abc import Iterator

from histobench.auditing.arithmetic.verdicts import Row, judge
from histobench.auditing.checks.counts import check_count, check_size
from histobench.auditing.checks.figures import (
    check_averages,
    check_relations,
    check_repeats,
    check_statement,
    finding,
    unreadable_cells,
)
from histobench.auditing.claims import Claims, PrintedRow, Table
from histobench.auditing.reading.names import metric_named
from histobench.auditing.reading.units import table_cells
from histobench.auditing.results import NOT_CHECKED, PaperAudit, Remark, RowAudit


def result_rows(claims: Claims) -> Iterator[tuple[Table, PrintedRow, Row]]:
    for table in claims.tables:
        if not table.quoted:
            for printed, cells in zip(table.rows, table_cells(table), strict=True):
                context = table.context(printed)
                mean = bool(context.mean) or any(cell.number.spread for cell in cells)
                yield table, printed, Row(cells, context.sizes, mean, context.likely_size, context.doubt)


def examine(claims: Claims) -> PaperAudit:
    """A verdict for each row, and the outcome of every other check. docs/reference/audit.md gives the keys."""
    rows, checks, placed = [], [], []
    for table, printed, row in result_rows(claims):
        place, verdict = f"{table.place}, {printed.name}", judge(row)
        read = {cell.column for cell in row.cells}
        rows.append(
            RowAudit(
                **dict(verdict),
                paper=claims.paper,
                table=table.place,
                row=printed.name,
                printed={cell.column: cell.text for cell in row.cells},
                unchecked=[column for column in table.columns if column not in read],
            )
        )
        placed.append((place, table.context(printed).task, row))
        for column, text in unreadable_cells(table, printed).items():
            checks.append(finding(NOT_CHECKED, place, f"{column} is printed as {text}, which is no number"))
        if verdict.verdict == "impossible":
            checks += check_relations(place, row)
    checks += check_repeats(placed)
    checks += [check for table in claims.tables for check in check_averages(table)]
    checks += [check for statement in claims.statements for check in check_statement(claims, statement)]
    checks += [check_size(claims, size) for size in claims.model_sizes]
    checks += map(check_count, claims.counts)
    unchecked = {
        table.place: columns
        for table in claims.tables
        if not table.quoted and (columns := [column for column in table.columns if not metric_named(column)])
    }
    return PaperAudit(
        paper=claims.paper,
        citation=claims.citation,
        rows=rows,
        unchecked_columns=unchecked,
        checks=checks,
        notes=[Remark(place=note.place, text=note.text) for note in claims.notes],
    )
