"""A table, and a list of like tables as Markdown, CSV and LaTeX."""

import csv
import io
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from histobench.report.words import MINUS, limits, percent, rounded
from histobench.tables.markup import latex_text, markdown_text, spreadsheet_text


@dataclass(frozen=True)
class Cell:
    text: str
    number: Mapping[str, float | None] | None = None  # for CSV: `value`, and maybe `low` and `high`
    interval: str = ""
    style: str = ""  # strong, muted, good or bad
    shade: float = 0  # from 0 to 1, on the page


def share(fraction: float | None, digits: int = 1, shade: float = 0) -> Cell:
    return Cell(percent(fraction, digits), {"value": _hundredfold(fraction)}, shade=shade)


def estimate(values: Mapping[str, Any] | None, signed: bool = False, style: str = "") -> Cell:
    if not values:
        return Cell("")
    number = {key: _hundredfold(values[key]) for key in ("value", "low", "high")}
    return Cell(percent(values["value"], signed=signed), number, limits(values, signed), style)


def amount(number: float | None) -> Cell:
    return Cell("") if number is None else Cell(rounded(number), {"value": number})


def _hundredfold(fraction: float | None) -> float | None:
    return None if fraction is None else round(100 * fraction, 4)


@dataclass
class Table:
    title: str
    records: list[dict[str, Cell | str]]  # a row each, by heading. A column without any text is left out
    source: str  # data, model sizes and the unit of intervals
    note: str = ""  # how to read it
    keys: dict[str, str] = field(default_factory=dict)  # tell it from the others of its CSV file

    def __post_init__(self) -> None:
        self.rows = [
            {name: Cell(cell) if isinstance(cell, str) else cell for name, cell in record.items()}
            for record in self.records
        ]
        self.headings = [name for name in self.rows[0] if any(row[name].text for row in self.rows)]
        self.numeric = {name for name in self.headings if any(row[name].number for row in self.rows)}

    def lines(self) -> Iterator[list[Cell]]:
        return ([row[name] for name in self.headings] for row in self.rows)

    def small_print(self, study_note: str) -> str:
        return " ".join(filter(None, [self.note, self.source, study_note]))


def as_markdown(tables: list[Table], study_note: str) -> str:
    def text(cell: Cell) -> str:
        value = f"**{markdown_text(cell.text)}**" if cell.style == "strong" else markdown_text(cell.text)
        return f"{value} ({cell.interval})" if cell.interval else value

    blocks = []
    for table in tables:
        lines = [
            list(map(markdown_text, table.headings)),
            ["---:" if name in table.numeric else "---" for name in table.headings],
            *(list(map(text, line)) for line in table.lines()),
        ]
        blocks += [
            f"### {markdown_text(table.title)}",
            "\n".join(f"| {' | '.join(line)} |" for line in lines),
            markdown_text(table.small_print(study_note)),
        ]
    return "\n\n".join(blocks) + "\n"


def as_csv(tables: list[Table], study_note: str) -> str:
    """One sheet, with unrounded numbers and each limit in a column of its own."""
    rows = []
    names: dict[str, None] = {}
    for table in tables:
        for place, line in enumerate(table.lines()):
            row: dict[str, Any] = dict(table.keys)
            for name, cell in zip(table.headings, line, strict=True):
                parts: Mapping[str, Any] = cell.number or {"value": cell.text}
                row |= {name if part == "value" else f"{name} {part}": parts[part] for part in parts}
            names |= dict.fromkeys(row)
            note = "" if place else f"{table.note} {study_note}".strip()
            rows.append(row | {"Source": table.source, "Note": note})
    columns = [*names, "Source", "Note"]
    lines: list[list[Any]] = [columns, *([row.get(name) for name in columns] for row in rows)]
    output = io.StringIO()
    csv.writer(output, lineterminator="\n").writerows(
        [spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in line] for line in lines
    )
    return output.getvalue()


def as_latex(tables: list[Table], study_note: str) -> str:
    lines = [r"% Needs \usepackage{booktabs,graphicx} and \usepackage[T1]{fontenc}."]
    for table in tables:
        alignment = "".join("r" if name in table.numeric else "l" for name in table.headings)
        lines += [
            r"\begin{table}[htbp]\centering\small\setlength{\tabcolsep}{4pt}",
            rf"\caption{{{_latex(table.title)}}}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{alignment}}}",
            r"\toprule",
            " & ".join(map(_latex_heading, table.headings, alignment)) + r" \\",
            r"\midrule",
            *("{}" + " & ".join(row) + r" \\" for row in _latex_rows(table)),  # a rule would read a "("
            r"\bottomrule",
            r"\end{tabular}}",
            rf"\par\smallskip\parbox{{\linewidth}}{{\scriptsize {_latex(table.small_print(study_note))}}}",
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
