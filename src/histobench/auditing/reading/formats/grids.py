"""A table as it was found, before its cells mean anything."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

CAPTION = re.compile(r"\W*((?i:supplementary )?(?:Table|TABLE|Tab\.)\s*(?:[A-Z]?\.?\d+(?:\.\d+)*|[IVX]+\b))")

_WIDEST_SPAN = 100


@dataclass
class Grid:
    where: str  # "line 12" or "page 3"
    rows: Mapping[int, Sequence[str]] | pd.DataFrame = field(default_factory=dict)  # by line
    caption: str = ""
    nearby: list[str] = field(default_factory=list)  # other text, which may or may not speak of it
    loose: bool = False  # it is unknown which columns a title spans
    unsure: str | None = None  # why it may be misread
    misaligned: dict[int, str] = field(default_factory=dict)  # the same, of single rows
    skipped: str | None = None

    @property
    def name(self) -> str | None:
        match = CAPTION.match(self.caption)
        return match[1] if match else None

    @property
    def frame(self) -> pd.DataFrame:
        """As `read_rows` gives a file."""
        if isinstance(self.rows, pd.DataFrame):
            return self.rows
        rows = {line: [" ".join(cell.split()) for cell in cells] for line, cells in self.rows.items()}
        filled = {line: cells for line, cells in rows.items() if any(cells)}
        frame = pd.DataFrame(list(filled.values()), index=list(filled), dtype=object).fillna("")
        frame = frame.loc[:, (frame != "").any()]
        return frame.set_axis(range(frame.shape[1]), axis="columns")


class Span(NamedTuple):
    text: str
    columns: int = 1
    rows: int = 1


def spread(rows: Iterable[Sequence[Span]]) -> dict[int, list[str]]:
    """Merged cells as a spreadsheet saves them: the text in the first, and the others empty."""
    grid: dict[int, list[str]] = {}
    covered_until: dict[int, int] = {}
    for line, spans in enumerate(rows, 1):
        cells = grid[line] = []
        for span in spans:
            while covered_until.get(len(cells), 0) >= line:
                cells.append("")
            for text in [span.text] + [""] * (min(span.columns, _WIDEST_SPAN) - 1):
                covered_until[len(cells)] = line + span.rows - 1
                cells.append(text)
    return grid
