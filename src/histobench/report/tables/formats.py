"""A list of like tables as Markdown, CSV and LaTeX."""

import csv
import io
import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

from histobench.core.formulas import guarded
from histobench.report.tables.table import Cell, Table
from histobench.report.words import MINUS
from histobench.tables.markup import latex_text, markdown_text

_LATEX_LINES = 48  # that fit a page


def markdown_grid(table: Table) -> str:
    def text(cell: Cell) -> str:
        value = f"**{markdown_text(cell.text)}**" if cell.style == "strong" else markdown_text(cell.text)
        return f"{value} ({cell.interval})" if cell.interval else value

    lines = [
        list(map(markdown_text, table.headings)),
        ["---:" if name in table.numeric else "---" for name in table.headings],
        *(list(map(text, line)) for line in table.lines()),
    ]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def as_markdown(tables: list[Table], study_note: str) -> str:
    blocks = [
        f"### {markdown_text(table.title)}\n\n{markdown_grid(table)}\n\n"
        f"{markdown_text(table.small_print(study_note))}\n"
        for table in tables
    ]
    return "\n".join(blocks)


def as_csv(tables: list[Table], study_note: str) -> str:
    """One sheet, with unrounded numbers and each limit in a column of its own."""
    rows = []
    names: dict[str, None] = {}
    for table in tables:
        for place, line in enumerate(table.lines()):
            row: dict[str, Any] = dict(table.keys)
            for name, cell in zip(table.headings, line, strict=True):
                parts: Mapping[str, Any] = cell.stored or {"value": cell.text}
                column = table.columns.get(name, name)
                row |= {column if part == "value" else f"{column} {part}": parts[part] for part in parts}
            names |= dict.fromkeys(row)
            note = "" if place else " ".join(filter(None, [table.note, table.legend, study_note]))
            rows.append(row | {"Source": table.source, "Note": note})
    columns = [*names, "Source", "Note"]
    lines: list[list[Any]] = [columns, *([row.get(name) for name in columns] for row in rows)]
    output = io.StringIO()
    csv.writer(output, lineterminator="\n").writerows(
        [guarded(cell) if isinstance(cell, str) else cell for cell in line] for line in lines
    )
    return output.getvalue()


def as_latex(tables: list[Table], study_note: str) -> str:
    lines = [r"% Needs \usepackage{booktabs,graphicx} and \usepackage[T1]{fontenc}."]
    for table in tables:
        alignment = "".join("r" if name in table.numeric else "l" for name in table.headings)
        rows = ["{}" + " & ".join(row) + r" \\" for row in _latex_rows(table)]  # a rule would read a "("
        small_print = _latex(table.small_print(study_note))
        for first in range(0, len(rows), _LATEX_LINES):
            lines += [
                r"\clearpage" * bool(first)
                + r"\begin{table}[htbp]\centering\small\setlength{\tabcolsep}{4pt}",
                rf"\caption{{{_latex(table.title)}{', continued' * bool(first)}}}",
                r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
                rf"\begin{{tabular}}{{{alignment}}}",
                r"\toprule",
                " & ".join(map(_latex_heading, table.headings, alignment)) + r" \\",
                r"\midrule",
                *rows[first : first + _LATEX_LINES],
                r"\bottomrule",
                r"\end{tabular}}",
                rf"\par\smallskip\parbox{{\linewidth}}{{\scriptsize {small_print}}}",
                r"\end{table}",
                "",
            ]
    return "\n".join(lines)


def _latex_heading(name: str, alignment: str) -> str:
    lines = r"\\".join(map(_latex, textwrap.wrap(name, 12, break_long_words=False, break_on_hyphens=False)))
    return rf"\begin{{tabular}}[b]{{@{{}}{alignment}@{{}}}}{lines}\end{{tabular}}"


def _latex_rows(table: Table) -> Iterator[list[str]]:
    """Many intervals go below their values: beside them, the table would shrink past reading."""
    for line in table.lines():
        values = [rf"\textbf{{{_latex(c.text)}}}" if c.style == "strong" else _latex(c.text) for c in line]
        intervals = [c.interval and rf"{{\scriptsize ({_latex(c.interval)})}}" for c in line]
        if sum(map(bool, intervals)) > 4:
            yield from (values, intervals)
        else:
            yield [" ".join(pair).strip() for pair in zip(values, intervals, strict=True)]


def _latex(text: str) -> str:
    return latex_text(text).replace(MINUS, "$-$")


FORMATS = {"md": as_markdown, "csv": as_csv, "tex": as_latex}
