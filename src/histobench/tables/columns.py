"""Users' tables as people save them, read in this one place. docs/reference/score.md has the forms."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from histobench.core.errors import InputError
from histobench.tables.cells import SAMPLE_LINES, read_cells

Source = Path | str  # what a message calls a table: its file, or an argument of the Python API

_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
# How NumPy and PyTorch print one number: [0.9], tensor(1), tensor([0.9], device='cuda:0').
_PRINTED = re.compile(r"(?:tensor\(|array\(|np\.\w+\(|\[)\[* *([-+.\de]+) *\]*(?:, \w+=.*)?[)\]]")


def read_rows(path: Path, top_only: bool = False) -> pd.DataFrame:
    """Every row that is not empty, titles and header included: the way to read a file without a header.

    Cells are stripped text, "" where empty. Columns count from 0, and the index is the line number.
    """
    cells = read_cells(path, top_only)
    columns = [_stripped(column.to_numpy(dtype=object)) for _, column in cells.items()]
    columns = [column for column in columns if any(column)]
    if not columns:
        raise InputError(f"{path}: the file is empty")
    rows = pd.DataFrame(dict(enumerate(columns)), index=cells.index, dtype=object, copy=False)
    suspects = rows[~filled(columns[0])]
    empty = suspects.index[~filled(suspects).any(axis=1)]
    return rows.drop(index=empty) if len(empty) else rows


def _stripped(cells: np.ndarray) -> np.ndarray:
    """Most columns hold no space at all, which one look at their joined text shows."""
    text = "".join(cells.tolist())
    return cells if text.split(maxsplit=1) == [text] else np.frompyfunc(str.strip, 1, 1)(cells)


def read_table(path: Path) -> pd.DataFrame:
    """The rows below the header, as in `read_rows`, with the columns named as typed."""
    rows = read_rows(path)
    return below_header(rows, first_full_line(rows.head(SAMPLE_LINES)), path)


def text_table(frame: pd.DataFrame) -> pd.DataFrame:
    """A DataFrame as `read_table` would read it from a file, with its rows numbered from 0."""
    if frame.index.name is not None or frame.index.dtype.kind not in "iu":
        frame = frame.reset_index(
            names=frame.index.names if any(frame.index.names) else "column 1", allow_duplicates=True
        )
    columns = {
        name: text_cells(cells)
        for name, (_, cells) in zip(_distinct(map(str, frame)), frame.items(), strict=True)
    }
    return pd.DataFrame(columns, dtype=object, copy=False)


def text_cells(values: pd.Series | np.ndarray) -> np.ndarray:
    """Stripped text, "" where a value is missing."""
    codes, distinct = pd.factorize(values)
    return np.array([*(str(value).strip() for value in distinct.tolist()), ""], dtype=object)[codes]


def filled(cells: pd.DataFrame | pd.Series | np.ndarray) -> np.ndarray:
    """Which cells are not empty."""
    return np.asarray(cells, dtype=object).astype(bool)


def first_full_line(top: pd.DataFrame) -> int:
    """The first line that fills the columns which most lines fill."""
    used = filled(top)
    usual = used.mean(axis=0) >= 0.5
    usual[0] &= usual.sum() == 1  # a column of row numbers often has no name
    return int(top.index[used[:, usual].all(axis=1).argmax()])


def below_header(rows: pd.DataFrame, line: int, path: Source) -> pd.DataFrame:
    """Name the columns of `read_rows` after one line, and keep the rows below it.

    A column without a name becomes `column N`. A repeated name gets a prime, so `find_column` sees both.
    """
    header = rows.loc[line].to_numpy()
    body = rows.loc[line + 1 :]
    width = int(np.flatnonzero(header)[-1]) + 1
    overlong = filled(body.iloc[:, width:]).any(axis=1)
    if overlong.any():
        raise InputError(
            f"{path}: line {body.index[overlong][0]} has more cells than the header on line {line}. "
            "Name every column, and quote cells that hold the separator"
        )
    suspects = body[body.iloc[:, width - 1].to_numpy() == header[width - 1]]
    if len(repeated := suspects.index[(suspects.to_numpy() == header).all(axis=1)]):  # in joined files
        body = body.drop(index=repeated)
    return body.iloc[:, :width].set_axis(_distinct(header[:width]), axis="columns")


def _distinct(header: Iterable[str]) -> list[str]:
    names: dict[str, None] = {}
    for number, typed in enumerate(header, 1):
        name = typed or f"column {number}"
        while name in names:
            name += "'"
        names[name] = None
    return list(names)


def column_key(name: str) -> str:
    """A name without case, spaces and punctuation: `Img. name` gives `imgname`."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


def folded(text: str) -> str:
    """One spelling of a value, whatever its letter case, spacing, accents' form or final full stop.

    Other punctuation stays: HER2+ is not HER2-.
    """
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".")


def matching_columns(table: pd.DataFrame, usual_names: Iterable[str]) -> list[str]:
    keys = set(map(column_key, usual_names))
    return [column for column in table.columns if column_key(column) in keys]


def find_column(
    table: pd.DataFrame, usual_names: Iterable[str], path: Source, chosen: str | None = None
) -> str | None:
    """The column that the user chose, or else the one with a usual name. Two that differ are an error."""
    found = matching_columns(table, usual_names if chosen is None else [chosen])
    if chosen is not None and not found:
        raise InputError(f"{path}: has no column {chosen!r}. Its columns: {listing(table.columns, 20)}")
    if chosen in found and f"{chosen}'" not in found:
        return chosen
    if any(not table[column].equals(table[found[0]]) for column in found[1:]):
        raise InputError(f"{path}: the columns {listing(found)} differ, and either may be meant. Keep one")
    return found[0] if found else None


def map_distinct(cells: pd.Series, function: Callable[[str], object]) -> pd.Series:
    """`cells.map(function)`, with one call for each distinct text."""
    codes, distinct = pd.factorize(cells)
    values = np.array(list(map(function, distinct.tolist())), dtype=object)
    return pd.Series(values[codes], index=cells.index, dtype=object)


def listing(values: Iterable[object], limit: int = 5) -> str:
    """The first few values, quoted, for a message."""
    texts = list(map(str, values))
    more = f" and {len(texts) - limit:,} more" if len(texts) > limit else ""
    return ", ".join(map(repr, texts[:limit])) + more


def lines(index: pd.Index) -> str:
    """`line 3`, or `lines 3, 4, 5, 6, 7 and 20 more`."""
    more = f" and {len(index) - 5:,} more" if len(index) > 5 else ""
    return f"line{'s' * (len(index) > 1)} {', '.join(map(str, index[:5]))}{more}"


def numbers(table: pd.DataFrame, column: str, path: Source) -> np.ndarray:
    """A column as finite floats. It may have decimal commas; `95%` gives 0.95."""
    cells = table[column].to_numpy()
    try:
        values = cells.astype(float)
    except ValueError:
        values = np.array([parse_number(cell) for cell in cells])
        commas = [cell for cell in cells if "," in cell]
        if commas and all(map(_THOUSANDS.fullmatch, commas)):
            raise InputError(
                f"{path}: line {table.index[cells == commas[0]][0]}: the comma of {commas[0]!r} in column "
                f"{column!r} may mark decimals or thousands. Write a decimal point, or no comma"
            ) from None
    wrong = np.flatnonzero(~np.isfinite(values))
    if len(wrong):
        found = repr(str(cells[wrong[0]])) if cells[wrong[0]] else "an empty cell"
        raise InputError(
            f"{path}: line {table.index[wrong[0]]}: column {column!r} needs a number, not {found}"
        )
    return values


def parse_number(text: str) -> float:
    """NaN unless the text is a number."""
    text = unicodedata.normalize("NFKC", text)
    printed = _PRINTED.fullmatch(text)
    plain = printed[1] if printed else text.replace(",", ".").replace("\N{MINUS SIGN}", "-")
    try:
        return float(plain[:-1].strip() + "e-2") if plain.endswith("%") else float(plain)
    except ValueError:
        return float("nan")


def image_name(text: str) -> str:
    """The last part of a Windows or POSIX path, with accents in composed form."""
    return unicodedata.normalize("NFC", text.rpartition("/")[2].rpartition("\\")[2])
