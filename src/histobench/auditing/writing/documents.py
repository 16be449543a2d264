"""An audit as text for a terminal, a Markdown page and a table."""

import csv
import io
from collections.abc import Iterator
from itertools import groupby
from textwrap import fill

from histobench.auditing.arithmetic.cells import MATERIAL
from histobench.auditing.results import NOT_CHECKED, PaperAudit, RowAudit
from histobench.core.formulas import guarded
from histobench.tables.markup import markdown_text, terminal_text

_GRADES = (
    "A miss is in the last digit, small, or material: more than "
    f"{MATERIAL * 100:g} points, enough to change a conclusion."
)
_CAUTION = (
    "An inconsistency says that printed figures cannot all be exact, not why: a slip is the usual cause."
)
_PREFACE = (
    "`possible` means that a confusion matrix gives every cell of a row. The matrix shown is one that fits, "
    "and need not be the authors'. `impossible` means that none does, under any reading that the audit "
    f"allows. {_GRADES} {_CAUTION}"
)


def _grade(name: str, severity: str | None) -> str:
    return f"{name} ({severity})" if severity else name


def _tables(audit: PaperAudit) -> Iterator[tuple[str, list[RowAudit], list[str]]]:
    """Each table's rows, with the sentences that go below them."""
    for place, group in groupby(audit.rows, key=lambda row: row.table):
        rows = list(group)
        assumed: dict[str, list[str]] = {}
        for row in rows:
            if row.assumed:
                assumed.setdefault(row.assumed, []).append(row.row)
        remarks = [
            f"Assumed for {'each impossible row' if len(assumed) == 1 else ', '.join(names)}: {text}."
            for text, names in assumed.items()
        ]
        if columns := audit.unchecked_columns.get(place):
            remarks.append(
                f"Columns not checked, as they name no metric that the audit knows: {', '.join(columns)}."
            )
        for table in audit.found:
            if table.place == place and table.no_results:
                remarks.append(f"Columns that are no results: {', '.join(table.no_results)}.")
        yield place, rows, remarks


def as_text(audits: list[PaperAudit], width: int | None = None) -> str:
    """Without a `width`, an entry takes one line."""
    blocks = ["\n".join(_wrapped(*entry, width) for entry in _entries(audit)) for audit in audits]
    if any(row.severity for a in audits for row in a.rows) or any(
        c.severity for a in audits for c in a.checks
    ):
        blocks.append(_wrapped("", f"{_GRADES} {_CAUTION}", width))
    return "\n\n".join(blocks)


def _wrapped(start: str, text: str, width: int | None) -> str:
    start, text = terminal_text(start), terminal_text(text)
    if not width or not text:
        return start + text
    return fill(text, width, initial_indent=start, subsequent_indent=" " * min(len(start), width // 3))


def _entries(audit: PaperAudit) -> Iterator[tuple[str, str]]:
    """What starts each line, and the text that follows."""
    yield "", f"{audit.paper.removesuffix('.')}. {audit.summary}"
    for place, rows, remarks in _tables(audit):
        width = min(max(len(row.row) for row in rows), 40)
        yield "", ""
        if place != audit.paper:
            yield "", place
        for row in rows:
            yield f"  {row.row:{width}}  ", f"{_grade(row.verdict, row.severity)}: {row.reason}"
        yield from (("  * ", remark) for remark in remarks)
    lists = {
        "Tables found": _found(audit),
        "Other findings": [f"{f.place}: {f.text} [{_grade(f.check, f.severity)}]" for f in audit.findings],
        "Notes, not computed": [f"{note.place}: {note.text}" for note in audit.notes],
    }
    for title, texts in lists.items():
        if texts:
            yield from [("", ""), ("", title), *(("  - ", text) for text in texts)]


def _found(audit: PaperAudit) -> list[str]:
    """A file that is one table needs no list."""
    is_one_table = [table.where for table in audit.found] == ["line 1"]
    return [] if is_one_table else list(map(str, audit.found))


def omissions(audit: PaperAudit) -> list[str]:
    """The tables that were found, and the columns and cells that no verdict covers."""
    columns = [
        f"{place}: columns not checked: {', '.join(names)}"
        for place, names in audit.unchecked_columns.items()
    ]
    cells = [f"{c.place}: not checked: {c.text}" for c in audit.checks if c.check == NOT_CHECKED]
    columns += [f"{t.place}: no results: {', '.join(t.no_results)}" for t in audit.found if t.no_results]
    return list(map(terminal_text, _found(audit) + columns + cells))


def _markdown_table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *([markdown_text(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def as_markdown(audits: list[PaperAudit], references: str) -> str:
    blocks = ["# Audit of the printed numbers", _PREFACE, references]
    for audit in audits:
        blocks += [f"## {markdown_text(audit.paper)}", markdown_text(audit.citation), audit.summary]
        for place, rows, remarks in _tables(audit):
            cells = [[row.row, _grade(row.verdict, row.severity), row.reason] for row in rows]
            blocks += [f"### {markdown_text(place)}", _markdown_table(["Row", "Verdict", "Evidence"], cells)]
            blocks += map(markdown_text, remarks)
        if findings := audit.findings:
            cells = [[check.place, _grade(check.check, check.severity), check.text] for check in findings]
            blocks += ["### Other findings", _markdown_table(["Place", "Check", "Finding"], cells)]
        if audit.notes:
            cells = [[note.place, note.text] for note in audit.notes]
            blocks += ["### Notes", "Remarks from reading the paper, not computed."]
            blocks.append(_markdown_table(["Place", "Note"], cells))
    return "\n\n".join(filter(None, blocks)) + "\n"


def as_csv(audits: list[PaperAudit]) -> str:
    columns = ["paper", "table", "row", "verdict", "severity", "suspects", "reason", "assumed"]
    output = io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow(columns)
    for audit in audits:
        for row in audit.rows:
            cells = dict(row) | {"suspects": "; ".join(row.suspects)}
            writer.writerow(guarded(cells[column] or "") for column in columns)
    return output.getvalue()
