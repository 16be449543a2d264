"""Every check of one paper's claims."""

from collections.abc import Iterator, Sequence

from histobench.auditing.arithmetic.reports import judge_report
from histobench.auditing.arithmetic.rows import Row
from histobench.auditing.arithmetic.verdicts import excused, judge_table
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
from histobench.auditing.reading.reports import report_of
from histobench.auditing.reading.units import table_cells
from histobench.auditing.results import (
    NOT_CHECKED,
    REPORT_ROW,
    Check,
    FoundTable,
    PaperAudit,
    Remark,
    RowAudit,
)


def table_rows(table: Table) -> Iterator[tuple[PrintedRow, Row]]:
    for printed, cells in zip(table.rows, table_cells(table), strict=True):
        context = table.context(printed)
        folding = context.folding
        yield (
            printed,
            Row(
                cells,
                context.sizes,
                mean=bool(context.mean) or any(cell.number.spread for cell in cells),
                classes=context.classes,
                folds=folding.count if folding else context.folds,
                folding=folding,
                counts=context.counts,
                likely_size=context.likely_size,
                doubt=context.doubt,
                unsure=context.unsure,
                held_out=bool(context.held_out),
                alike=bool(context.alike),
            ),
        )


def result_rows(claims: Claims) -> Iterator[tuple[Table, PrintedRow, Row]]:
    for table in claims.tables:
        if not (table.quoted or table.report):
            yield from ((table, printed, row) for printed, row in table_rows(table))


def examine(claims: Claims, found: Sequence[FoundTable] = ()) -> PaperAudit:
    """A verdict for each row, and the outcome of every other check."""
    rows: list[RowAudit] = []
    checks: list[Check] = []
    placed = []
    judged = [table for table in claims.tables if not table.quoted]
    for table in judged:
        for printed in table.rows:
            for column, text in unreadable_cells(table, printed).items():
                place = f"{table.place}, {printed.name}"
                checks.append(
                    finding(NOT_CHECKED, place, f"{column} is printed as {text}, which is no number")
                )
        if table.report:
            rows.append(_report(claims, table))
            continue
        own = list(table_rows(table))
        for (printed, row), verdict in zip(own, judge_table([row for _, row in own]), strict=True):
            place, read = f"{table.place}, {printed.name}", {cell.column: cell.text for cell in row.cells}
            unchecked = [column for column in table.columns if column not in read]
            where = {"paper": claims.paper, "table": table.place, "row": printed.name}
            rows.append(
                RowAudit.model_validate(dict(verdict) | where | {"printed": read, "unchecked": unchecked})
            )
            placed.append((place, printed.task or table.task, row))
            if verdict.verdict == "impossible":
                checks += check_relations(place, row)
    checks += check_repeats(placed)
    checks += [check for table in claims.tables for check in check_averages(table)]
    checks += [check for statement in claims.statements for check in check_statement(claims, statement)]
    checks += [check_size(claims, size) for size in claims.model_sizes]
    checks += map(check_count, claims.counts)
    return PaperAudit(
        paper=claims.paper,
        citation=claims.citation,
        rows=rows,
        unchecked_columns={table.place: columns for table in judged if (columns := _unchecked(table))},
        checks=checks,
        notes=[Remark(place=note.place, text=note.text) for note in claims.notes],
        found=list(found),
    )


def _unchecked(table: Table) -> list[str]:
    if table.report:
        return [
            c
            for i, c in enumerate(table.columns)
            if not (table.metric(c) and any(r.cells[i] for r in table.rows))
        ]
    return [column for column in table.columns if not table.metric(column)]


def _report(claims: Claims, table: Table) -> RowAudit:
    report = report_of(table)
    mixed = any(cell.unit_in_doubt for cell in report.owners)
    verdict = excused(judge_report(report), "it mixes percentages and fractions" if mixed else table.unsure)
    printed = {cell.column: cell.text for cell in report.owners}
    where = {"paper": claims.paper, "table": table.place, "row": REPORT_ROW}
    return RowAudit.model_validate(
        dict(verdict) | where | {"printed": printed, "unchecked": _unchecked(table)}
    )
