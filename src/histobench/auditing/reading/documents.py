"""What a reviewer holds, as claims: every table that can be read, and a list of all that were found."""

import csv
import io
import re
from collections import Counter
from pathlib import Path

import pandas as pd

from histobench.auditing.claims import Claims, Context
from histobench.auditing.reading.formats.grids import Grid
from histobench.auditing.reading.table import TooLongError, read_table
from histobench.auditing.results import FoundTable
from histobench.core.errors import InputError
from histobench.tables.columns import listing, read_rows

MAX_TEXT_BYTES = 20_000_000
MAX_PDF_BYTES = 200_000_000

_TEXT = ("", ".md", ".markdown", ".txt", ".text", ".log", ".out", ".rst", ".qmd", ".rmd")
_COLOURS = re.compile(r"\x1b\[[\d;]*m")  # of a terminal's output
_PAGES = (".html", ".htm", ".xhtml")
_WORD = (".doc", ".docx", ".odt", ".rtf")


def file_tables(path: Path) -> list[Grid]:
    suffix = path.suffix.lower()
    if suffix in _WORD:
        raise InputError(f"{path}: {suffix} files are not read. Save it as PDF or HTML")
    if suffix not in (".pdf", ".tex", *_PAGES, *_TEXT):
        rows = read_rows(path)
        is_text = rows.shape[1] == 1 and not suffix.startswith(".xls")
        return (is_text and text_tables(path.read_text(encoding="utf-8-sig"))) or [Grid("line 1", rows)]
    limit = MAX_PDF_BYTES if suffix == ".pdf" else MAX_TEXT_BYTES
    if path.stat().st_size > limit:
        raise InputError(f"{path}: larger than {limit // 10**6} MB, the limit for such a document")
    if suffix == ".pdf":
        from histobench.auditing.reading.formats.pdf import pdf_tables

        return pdf_tables(path)
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeError:
        raise InputError(f"{path}: not UTF-8 text. Save it as UTF-8") from None
    if suffix in _PAGES:
        from histobench.auditing.reading.formats.html import html_tables

        return list(html_tables(text))
    grids = text_tables(text, is_latex=suffix == ".tex")
    may_be_csv = suffix in ("", ".txt") and all(grid.skipped for grid in grids)
    return [Grid("line 1", read_rows(path))] if may_be_csv else grids


def text_tables(text: str, is_latex: bool = False) -> list[Grid]:
    if is_latex or (r"\begin{tabular" in text and "|--" not in text):
        from histobench.auditing.reading.formats.latex import latex_tables

        return list(latex_tables(text))
    from histobench.auditing.reading.formats.markdown import markdown_tables

    return markdown_tables(_COLOURS.sub("", text).replace("\r\n", "\n"))


def pasted_tables(text: str) -> list[Grid]:
    """Text may also be that of a CSV file."""
    return text_tables(text) or [Grid("line 1", dict(enumerate(csv.reader(io.StringIO(text)), 1)))]


def frame_tables(table: object) -> list[Grid]:
    frame = table.to_frame() if isinstance(table, pd.Series) else table
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"audit takes a path, a DataFrame or text, not a {type(table).__name__}")
    is_numbered = frame.index.name is None and pd.api.types.is_integer_dtype(frame.index)
    lines = csv.reader(io.StringIO(frame.to_csv(index=not is_numbered)))
    return [Grid("line 1", dict(enumerate(lines, 1)))]


def read_document(
    grids: list[Grid], source: str, known: Context, only: str | None = None
) -> tuple[Claims, list[FoundTable]]:
    """`known` is what the user says of every row. `only` picks a table by its name, number or place."""
    if not grids:
        raise InputError(f"{source}: no table was found. If it is a picture, type it into a CSV file")
    title = Path(source).name
    places = _places(grids) if len(grids) > 1 else [grids[0].name or title]
    chosen = [
        only is None or _is_called(only, place, grid) for place, grid in zip(places, grids, strict=True)
    ]
    if not any(chosen):
        raise InputError(f"{source}: has no table '{only}'. Its tables: {listing(places, 20)}")
    tables, found = [], []
    for place, grid, is_chosen in zip(places, grids, chosen, strict=True):
        skipped, left_out = grid.skipped if is_chosen else "another table was chosen", list[str]()
        if not skipped:
            try:
                table, left_out = read_table(grid, place, source, known)
                tables.append(table)
            except InputError as error:
                if len(grids) == 1 or isinstance(error, TooLongError):
                    raise
                skipped = str(error).removeprefix(f"{source}: ").partition(", such as")[0]
        found.append(FoundTable(place=place, where=grid.where, skipped=skipped, no_results=left_out))
    if not tables:
        reasons = "".join(f"\n  {table}" for table in found[:20])
        raise InputError(f"{source}: none of its tables holds results that can be read{reasons}")
    return Claims(paper=title, tables=tables), found


def _places(grids: list[Grid]) -> list[str]:
    seen: Counter[str] = Counter()
    places = []
    for grid in grids:
        place = grid.name or f"The table on {grid.where}"
        seen[place] += 1
        places.append(place if seen[place] == 1 else f"{place} ({seen[place]})")
    return places


def _is_called(name: str, place: str, grid: Grid) -> bool:
    wanted = name.casefold().strip()
    return wanted == grid.where or place.casefold() in (wanted, f"table {wanted}")
