"""The cells of a delimited, Markdown, Excel or Parquet file, as text. columns.py makes a table of them."""

import csv
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import pandas as pd

from histobench.core.errors import InputError

MAX_TEXT_BYTES = 1_000_000_000
MAX_WORKBOOK_BYTES = 50_000_000
MAX_COLUMNAR_BYTES = 250_000_000
COLUMNAR = (".parquet", ".parquet.gzip", ".feather")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", *COLUMNAR)
SAMPLE_LINES = 100  # decide the separator and the header

_WORKBOOKS = (".xlsx", ".xlsm")
_SEPARATORS = "\t|;,"  # the first wins a tie: a comma may be a decimal one
_MARKDOWN_RULE = re.compile(r"(?=[\s:-]*\|)(?=[\s|:]*--|[\s|]*:-)[\s|:-]+")
_FIXED_FORMAT = re.compile(r"[#,]*(0*)(?:\.(0+))?\s*(%?)")


def read_cells(path: Path, top_only: bool = False) -> pd.DataFrame:
    """The file's rows, numbered as a spreadsheet shows them. With `top_only`, only the first may be read."""
    suffix = path.suffix.lower()
    if suffix in (".xls", ".ods", ".numbers", ".json", ".npy", ".npz", ".pt", ".pkl", ".h5"):
        raise InputError(f"{path}: {suffix} files are not read. Save the table as CSV or .xlsx")
    is_workbook = suffix in _WORKBOOKS
    limit = MAX_WORKBOOK_BYTES if is_workbook else MAX_COLUMNAR_BYTES if is_columnar(path) else MAX_TEXT_BYTES
    if path.stat().st_size > limit:
        raise InputError(f"{path}: larger than {limit // 10**6:,} MB, the limit for such a table")
    if is_columnar(path):
        return _columnar_cells(path, top_only)
    try:
        return _frame(_workbook_rows(path)) if is_workbook else _text_cells(path, top_only)
    except UnicodeError:
        raise InputError(f"{path}: not UTF-8 text. Save it as 'CSV UTF-8' or as .xlsx") from None
    except (pd.errors.ParserError, csv.Error) as error:
        cause = str(error).strip().rpartition("C error: ")[2]
        raise InputError(f"{path}: a quote or a separator is out of place: {cause}") from None


def is_columnar(path: Path) -> bool:
    return path.name.lower().endswith(COLUMNAR)


def _columnar_cells(path: Path, top_only: bool) -> pd.DataFrame:
    import polars

    read = polars.read_ipc if path.suffix.lower() == ".feather" else polars.read_parquet
    try:
        with path.open("rb") as file:
            table = read(file, n_rows=2 * SAMPLE_LINES if top_only else None)
        texts = table.select(polars.all().cast(polars.String).fill_null(""))
    except polars.exceptions.PolarsError:
        raise InputError(f"{path}: damaged, or not a table with one value in each cell") from None
    # pandas stores an unnamed index under such a name.
    columns = [[name.removeprefix("__index_level_0__"), *texts[name].to_list()] for name in texts.columns]
    return pd.DataFrame(dict(enumerate(columns)), index=range(1, len(texts) + 2), dtype=object)


def _frame(rows: dict[int, list[str]]) -> pd.DataFrame:
    width = max(map(len, rows.values()), default=0)
    padded = [cells + [""] * (width - len(cells)) for cells in rows.values()]
    return pd.DataFrame(padded, index=list(rows), dtype=object)


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    with path.open(encoding="utf-8-sig") as file:
        yield from ((number, line) for number, line in enumerate(file, 1) if line.strip())


def _sample(path: Path) -> list[str]:
    return [line for _, line in islice(_lines(path), SAMPLE_LINES)]


def _text_cells(path: Path, top_only: bool) -> pd.DataFrame:
    sample = _sample(path)
    if any(map(_MARKDOWN_RULE.fullmatch, sample)):
        return _frame(_markdown_rows(path))
    separator = _separator(sample)
    if separator is None:
        lines = dict(_lines(path))
        return pd.DataFrame(map(_unquoted, lines.values()), index=list(lines), dtype=object)
    cells = _delimited(
        path,
        separator,
        names=range(max(_widths(sample, separator))),
        dtype=object,
        nrows=2 * SAMPLE_LINES if top_only else None,
    )
    cells.index += 1
    return cells


def _delimited(path: Path, separator: str, **options: Any) -> pd.DataFrame:
    return pd.read_csv(
        path,
        sep=separator,
        header=None,
        encoding="utf-8-sig",
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
        **options,
    )


def read_typed(path: Path, first_line: int, types: dict[str, type]) -> pd.DataFrame | None:
    """The rows from one line on, without a string per number. None unless the file is that regular."""
    is_text = path.suffix.lower() not in _WORKBOOKS and not is_columnar(path)
    if not is_text or (separator := _separator(_sample(path))) is None:
        return None
    try:
        table = _delimited(path, separator, skiprows=first_line - 1, dtype=dict(enumerate(types.values())))
        table.columns = list(types)
    except ValueError:
        return None
    table.index += first_line
    return table


def _unquoted(line: str) -> str:
    return line.strip().removeprefix('"').removesuffix('"')


def _widths(lines: list[str], separator: str) -> list[int]:
    return [len(cells) for cells in csv.reader(lines, delimiter=separator, skipinitialspace=True)]


def _separator(lines: list[str]) -> str | None:
    """The one that cuts most lines into equally many cells; None for a plain list."""

    def agreeing_lines(separator: str) -> int:
        return max(Counter(width for width in _widths(lines, separator) if width > 1).values(), default=0)

    present = [separator for separator in _SEPARATORS if any(separator in line for line in lines)]
    best = max(present, key=agreeing_lines, default=None)
    return best if best and agreeing_lines(best) >= (2 if len(lines) > 2 else 1) else None


def _markdown_rows(path: Path) -> dict[int, list[str]]:
    lines = {number: line.strip() for number, line in _lines(path) if "|" in line}
    rules = [number for number, line in lines.items() if _MARKDOWN_RULE.fullmatch(line)]
    if any(number - 1 in lines and number - 2 not in lines for number in rules[1:]):
        raise InputError(f"{path}: holds more than one table. Keep one table in a file")
    return {
        number: [_markdown_cell(cell) for cell in re.split(r"(?<!\\)\|", line.removeprefix("|"))]
        for number, line in lines.items()
        if number not in rules
    }


def _markdown_cell(cell: str) -> str:
    plain = re.sub(r"^(\*{1,3}|__|`)(.+)\1$", r"\2", cell.strip())
    return re.sub(r"\\([|_*])", r"\1", plain)


def _workbook_rows(path: Path) -> dict[int, list[str]]:
    import openpyxl

    sheets = {}
    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):  # about styles
            for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
                if sheet.sheet_state == "visible":
                    sheet.reset_dimensions()  # some writers state a wrong size
                    rows = ([_cell_text(cell) for cell in row] for row in sheet.iter_rows())
                    sheets[sheet.title] = {line: cells for line, cells in enumerate(rows, 1) if any(cells)}
    except (BadZipFile, KeyError, ValueError, SyntaxError):
        raise InputError(f"{path}: damaged, or not an Excel workbook") from None
    filled = [name for name, lines in sheets.items() if lines]
    # A sheet of notes beside the table is common.
    wide = [name for name in filled if sum(sum(map(bool, row)) > 1 for row in sheets[name].values()) > 1]
    names = wide or filled
    if len(names) > 1:
        raise InputError(f"{path}: has tables on the sheets {', '.join(map(repr, names))}. Keep one")
    return sheets[names[0]] if names else {}


def _cell_text(cell: Any) -> str:
    """A number gets the zeros and the percent sign of its format, but is never rounded to it."""
    value = cell.value
    if type(value) not in (int, float):
        return "" if value is None else str(value)
    shown = _FIXED_FORMAT.fullmatch(cell.number_format.split(";")[0].removesuffix("_ "))
    whole_zeros, decimal_zeros, percent = shown.groups("") if shown else ("", "", "")
    text = f"{value * 100 if percent else value:.15g}"  # the digits that Excel keeps
    if "e" in text:
        return text + percent
    whole, _, decimals = text.partition(".")
    decimals = decimals.ljust(len(decimal_zeros), "0")
    return whole.zfill(len(whole_zeros)) + ("." + decimals if decimals else "") + percent
