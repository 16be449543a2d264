"""The tables of a PDF, from the places of its words.

Most papers' tables have no vertical rules, so columns are found where figures stand above each other. Words
come in the order in which the page draws them, which keeps the columns of a two-column page apart.
"""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import pdfplumber
from pdfplumber.utils.exceptions import MalformedPDFException, PdfminerException

from histobench.auditing.reading.formats.grids import CAPTION, Grid
from histobench.auditing.reading.formats.text import is_decimal, is_figure, tokens
from histobench.auditing.reading.names import any_metric, metric_named
from histobench.core.errors import InputError

MAX_PAGES = 500

# Distances, in font sizes.
_TOUCHING = 0.12
_BETWEEN_CELLS = 0.6
_SAME_LINE = 0.55
_NEXT_LINE = 1.5
_NEXT_ROW = 3.5
_TO_CAPTION = 7
_HEADER_LINES = 3


@dataclass(frozen=True)
class Piece:
    """A word, or several that belong together."""

    text: str
    left: float
    right: float
    bottom: float
    size: float

    def overlap(self, left: float, right: float) -> float:
        return min(self.right, right) - max(self.left, left)


@dataclass
class Line:
    words: list[Piece]

    @cached_property
    def main(self) -> Piece:
        return max(self.words, key=lambda word: word.size)

    @cached_property
    def plain_words(self) -> list[Piece]:
        """Without raised marks, which would become more digits of a number."""
        found: list[Piece] = []
        for word in sorted(self.words, key=lambda word: word.left):
            is_small = word.size < 0.85 * self.main.size
            if is_small and word.bottom < self.main.bottom - 0.25 * self.main.size:
                continue
            if found and word.left - found[-1].right < _TOUCHING * word.size:
                is_spread = is_small and word.text[0].isdigit() and found[-1].text[-1].isdigit()
                found[-1] = _joined(found[-1], word, " ± " * is_spread)
            else:
                found.append(word)
        return found

    @cached_property
    def cells(self) -> list[Piece]:
        groups: list[list[Piece]] = []
        for word in self.plain_words:
            if not groups or word.left - groups[-1][-1].right > _BETWEEN_CELLS * self.main.size:
                groups.append([])
            groups[-1].append(word)
        return [cell for group in groups for cell in _cells(group)]

    @cached_property
    def text(self) -> str:
        return " ".join(cell.text for cell in self.cells)

    @cached_property
    def is_row(self) -> bool:
        figures = [cell.text for cell in self.cells[1:] if is_figure(cell.text)]
        return not self.is_caption and (len(figures) > 1 or any(map(is_decimal, figures)))

    @cached_property
    def is_caption(self) -> bool:
        """`Table 2 shows` starts a sentence."""
        match = CAPTION.match(self.text)
        return bool(match) and not self.text[match.end() :].lstrip(" ,)")[:1].islower()  # type: ignore[union-attr]

    def below(self, other: "Line") -> float:
        return (self.main.bottom - other.main.bottom) / self.main.size


def _joined(first: Piece, second: Piece, between: str = " ") -> Piece:
    return replace(first, text=first.text + between + second.text, right=second.right)


def _cells(words: list[Piece]) -> list[Piece]:
    """Figures are cells of their own, however close they stand."""
    parts = tokens(" ".join(word.text for word in words))
    is_figures = len(parts) > 1 and all(map(is_decimal, parts))
    cells = [words[0]]
    for word in words[1:]:
        if is_figures and is_decimal(cells[-1].text) and word.text[0].isdigit():
            cells.append(word)
        else:
            cells[-1] = _joined(cells[-1], word)
    return cells


def pdf_tables(path: Path) -> list[Grid]:
    logging.getLogger("pdfminer").setLevel(logging.ERROR)  # it warns of every odd font
    grids: list[Grid] = []
    has_text = False
    try:
        with pdfplumber.open(path) as document:
            if len(document.pages) > MAX_PAGES:
                raise InputError(f"{path}: has more than {MAX_PAGES} pages, the most that the audit takes")
            for page in document.pages:
                words = page.extract_words(
                    use_text_flow=True, x_tolerance_ratio=_TOUCHING, extra_attrs=["size"]
                )
                upright = [
                    Piece(w["text"], w["x0"], w["x1"], w["bottom"], w["size"])
                    for w in words
                    if w["upright"] and w["size"]
                ]
                where = f"page {page.page_number}"
                grids += _page_tables(_lines(upright), where)
                if len(words) - len(upright) > max(len(upright), 20):
                    grids.append(
                        Grid(where, skipped="its text is turned sideways. Paste it into a text file")
                    )
                has_text |= bool(words)
                page.close()
    except (PdfminerException, MalformedPDFException):
        raise InputError(f"{path}: damaged, locked with a password, or not a PDF") from None
    if not has_text:
        raise InputError(f"{path}: holds no text, as in a scan. Type the table into a CSV file")
    return grids


def _lines(words: Sequence[Piece]) -> list[Line]:
    """A word may return to one of the last lines, as after a cell that wraps."""
    lines: list[list[Piece]] = []
    for word in words:
        for line in lines[:-4:-1]:
            if abs(word.bottom - line[0].bottom) < _SAME_LINE * max(word.size, line[0].size):
                line.append(word)
                break
        else:
            lines.append([word])
    return list(map(Line, lines))


def _page_tables(lines: list[Line], where: str) -> Iterator[Grid]:
    captions = {start: _caption_end(lines, start) for start, line in enumerate(lines) if line.is_caption}
    taken = {number for start, end in captions.items() for number in range(start, end)}
    unused, found = set(captions), []
    for body in _bodies(lines):
        top = body[0]
        while (
            top > 0
            and top - 1 not in taken
            and body[0] - top < _HEADER_LINES
            and _heads(lines, top - 1, body[0])
        ):
            top -= 1
        taken.update(range(top, body[-1] + 1))
        distances = {
            start: lines[top].below(lines[end - 1]) if end <= top else lines[start].below(lines[body[-1]])
            for start, end in captions.items()
            if start in unused and (0 <= top - end <= 2 or 0 < start - body[-1] <= 3)
        }
        near = [start for start, distance in distances.items() if 0 < distance < _TO_CAPTION]
        own = min(near, key=distances.__getitem__, default=None)
        header = sorted(lines[top : body[0]], key=lambda line: line.main.bottom)
        grid = _grid(header, [lines[number] for number in body], where)
        grid.nearby = [
            line.text for line in lines[max(top - 4, 0) : body[-1] + 4] if not (line.is_row or line in header)
        ]
        if own is not None:
            unused.remove(own)
            grid.caption = " ".join(line.text for line in lines[own : captions[own]])
        # Without a caption or a metric, it may be a figure's axis or a formula.
        if own is not None or any(
            any_metric(cell.text) for line in lines[top : body[-1] + 1] for cell in line.cells
        ):
            found.append((top, grid))
    skipped = "no rows of figures were found beside its caption"
    found += [(start, Grid(where, caption=lines[start].text, skipped=skipped)) for start in unused]
    yield from (grid for _, grid in sorted(found, key=lambda entry: entry[0]))


def _caption_end(lines: list[Line], start: int) -> int:
    end = start + 1
    while (
        end < len(lines) and len(lines[end].cells) == 1 and 0 < lines[end].below(lines[end - 1]) < _NEXT_LINE
    ):
        end += 1
    return end


def _bodies(lines: list[Line]) -> Iterator[list[int]]:
    """Rows that follow each other, with at most two lines between them and neither a caption nor a header."""
    body: list[int] = []
    for number, line in enumerate(lines):
        is_header = not line.is_row and sum(bool(metric_named(cell.text)) for cell in line.cells) > 1
        is_far = (
            body and line.is_row and not 0 < line.below(lines[body[-1]]) < _NEXT_ROW + number - body[-1] - 1
        )
        if body and (line.is_caption or is_header or is_far or number - body[-1] > 3):
            yield body
            body = []
        if line.is_row:
            body.append(number)
    if body:
        yield body


def _heads(lines: list[Line], number: int, first_row: int) -> bool:
    line, row = lines[number], lines[first_row]
    is_title = len(line.plain_words) <= 5 and not line.text.endswith(".")
    is_near = -_NEXT_LINE < lines[number + 1].below(line) < _NEXT_ROW and row.below(line) > -_SAME_LINE
    return is_near and not line.is_row and (len(line.cells) > 1 or is_title)


def _grid(header: list[Line], body: list[Line], where: str) -> Grid:
    columns: list[list[float]] = []
    for cell in sorted((cell for line in body for cell in line.cells), key=lambda cell: cell.left):
        if columns and cell.left < columns[-1][1]:
            columns[-1][1] = max(columns[-1][1], cell.right)
        else:
            columns.append([cell.left, cell.right])
    rows, unsure = {}, None
    for number, line in enumerate([*header, *body], 1):
        cells = rows[number] = [""] * len(columns)
        for cell in _parted(line, columns):
            overlaps = [cell.overlap(*column) for column in columns]
            column = overlaps.index(max(overlaps))
            if metric_named(cell.text) and (cells[column] or max(overlaps) < -cell.size):
                unsure = f"'{cell.text}' stands over no one column"
            cells[column] = f"{cells[column]} {cell.text}"
    return Grid(where, rows, loose=True, unsure=unsure)


def _parted(line: Line, columns: list[list[float]]) -> Iterator[Piece]:
    """Names of metrics that stand too close to be told apart go word by word."""
    for cell in line.cells:
        words = [word for word in line.plain_words if cell.left <= word.left < cell.right]
        is_wide = sum(cell.overlap(*column) > 0 for column in columns) > 1
        yield from words if is_wide and sum(bool(metric_named(word.text)) for word in words) > 1 else [cell]
