"""The tables of a Markdown or plain text: with bars, as HTML, or as lines of figures."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from markdown_it import MarkdownIt
from markdown_it.token import Token

from histobench.auditing.reading.formats.grids import CAPTION, Grid
from histobench.auditing.reading.formats.html import html_tables
from histobench.auditing.reading.formats.text import text_tables

_PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_HTML_TABLE = re.compile(r"<table\b.*?</table>", re.IGNORECASE | re.DOTALL)
_SUBSCRIPT = re.compile(r"(?<=F)<sub>(1)</sub>|<sub>\s*(±[^<]*)</sub>")
_RULE = re.compile(r"(?=.*--)[\s|:+=-]+")
_HEADING = re.compile(r"#{1,6} ")
_NEARBY_LINES = 12


def markdown_tables(text: str) -> list[Grid]:
    lines = text.split("\n")
    found = [*_html(text), *_with_bars(lines)]
    prose = list(lines)
    for start, stop, _ in found:
        prose[start:stop] = [""] * (stop - start)
    for start, stop, grid in list(text_tables(prose)):
        found.append((start, stop, grid))
        prose[start:stop] = [""] * (stop - start)
    found.sort(key=lambda entry: entry[0])
    edges = [0, *(edge for start, stop, _ in found for edge in (start, stop)), len(lines)]
    gaps = [prose[start:stop] for start, stop in zip(edges[::2], edges[1::2], strict=True)]
    ends = _paragraphs(gaps[0])[-1:], _paragraphs(gaps[-1])[:1]
    captions_follow = [any(map(CAPTION.match, end)) for end in ends] == [False, True]
    for (*_, grid), above, below in zip(found, gaps, gaps[1:], strict=False):
        _describe(grid, above, below, captions_follow)
    return [grid for *_, grid in found]


def _describe(grid: Grid, above: Sequence[str], below: Sequence[str], captions_follow: bool) -> None:
    """The text of its own section is near a table, and the next paragraph is its caption."""
    headings = [number for number, line in enumerate(above) if _HEADING.match(line)]
    before = _paragraphs(above[headings[-1] if headings else 0 :])
    end = next((number for number, line in enumerate(below) if _HEADING.match(line)), len(below))
    after = _paragraphs(below[:end][:_NEARBY_LINES])
    grid.caption = grid.caption or "".join(after[:1] if captions_follow else before[-1:])
    grid.nearby += [*before[:1], *before[-_NEARBY_LINES:], *after]


def _paragraphs(lines: Sequence[str]) -> list[str]:
    """A caption starts one, even in text that was pasted without its blank lines."""
    paragraphs: list[list[str]] = [[]]
    for line in (line.strip() for line in lines):
        if not line or line.startswith("```") or CAPTION.match(line):
            paragraphs.append([])
        if line and not line.startswith("```"):
            paragraphs[-1].append(line)
    return [" ".join(paragraph) for paragraph in paragraphs if paragraph]


def _html(text: str) -> Iterator[tuple[int, int, Grid]]:
    start = position = 0
    for match in _HTML_TABLE.finditer(text):
        start, position = start + text.count("\n", position, match.start()), match.start()
        for grid in html_tables(match[0], start + 1):
            yield start, start + match[0].count("\n") + 1, grid


def _with_bars(lines: Sequence[str]) -> Iterator[tuple[int, int, Grid]]:
    """Also those that a renderer would refuse: in a code block, or with a rule of too few columns."""
    for has_bars, group in groupby(enumerate(lines), key=lambda entry: "|" in entry[1] or "+--" in entry[1]):
        block = dict(group)
        rows = {number + 1: line for number, line in block.items() if not _RULE.fullmatch(line)}
        if (
            has_bars
            and len(rows) > 1
            and (len(rows) < len(block) or all(row.count("|") > 1 for row in rows.values()))
        ):
            cells = {number: _cells(line) for number, line in rows.items()}
            yield min(block), max(block) + 1, Grid(f"line {min(block) + 1}", cells)


def _cells(line: str) -> list[str]:
    return [_plain(cell) for cell in re.split(r"(?<!\\)\|", line.strip().lstrip("> ").removeprefix("|"))]


def _plain(cell: str) -> str:
    """Without emphasis, links, pictures and struck-out text. Inline HTML stays, for its footnote marks."""
    cell = _SUBSCRIPT.sub(r"\1\2", cell)
    if not any(mark in cell for mark in "*_`[\\&~"):
        return cell
    tokens: list[Token] = _PARSER.parseInline(cell.strip())[0].children or []
    parts, struck = [], 0
    for token in tokens:
        struck += {"s_open": 1, "s_close": -1}.get(token.type, 0)
        if not struck and token.type in ("text", "code_inline", "html_inline"):
            parts.append(token.content)
    return "".join(parts)
