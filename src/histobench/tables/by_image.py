"""Users' tables with a row per image: which column names it, and which image of a manifest it is."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from histobench.core.errors import InputError
from histobench.tables.cells import SAMPLE_LINES, read_typed
from histobench.tables.columns import (
    Source,
    below_header,
    column_key,
    filled,
    find_column,
    first_full_line,
    image_name,
    listing,
    matching_columns,
    parse_number,
    read_rows,
)

IMAGE_COLUMNS = [
    thing + detail + plural
    for thing in ("image", "img", "file", "imagefile", "tile", "patch", "")
    for detail in ("", "name", "path", "id")
    for plural in ("", "s")
    if thing or detail in ("name", "path")
]
VAGUE_IMAGE_COLUMNS = ["id", "fname", "sample", "sampleid"]
PATIENT_COLUMNS = [
    *(person + detail for person in ("patient", "case", "subject") for detail in ("", "id", "no", "number")),
    "mrn",
]
OTHER_PATIENT_COLUMNS = [
    *(person + detail for person in ("participant", "donor") for detail in ("", "id", "name", "code")),
    "patientname", "patientcode", "patientidx",
    "pid", "patid", "ptid", "patientbarcode", "bcrpatientbarcode", "submitterid", "casesubmitterid",
]  # fmt: skip
SLIDE_COLUMNS = ["slide", "slideid", "slidename", "slides", "wsi", "wsiid", "wsiname"]
LABEL_COLUMNS = [
    "label", "labels", "labelname", "ytrue", "y", "true", "truth", "truelabel", "trueclass", "groundtruth",
    "gt", "actual", "actuallabel", "actualclass", "target", "class", "classname", "diagnosis", "trueidx",
    "labelidx", "truelabels", "targets", "truelabelidx", "truelabelname", "trueclassname", "outcomelabel",
]  # fmt: skip
PART_COLUMNS = ["part", "split", "set", "subset", "partition", "grp", "phase", "usage"]

_PARTS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["val", "valid", "validate", "validation", "dev"], "validation"),
    **dict.fromkeys(["test", "testing", "holdout"], "test"),
}
_EXTENSIONS = (".png", ".jpg", ".jpeg", ".jfif", ".tif", ".tiff", ".bmp")
_SLIDE_EXTENSIONS = (".svs", ".ndpi", ".mrxs", ".scn", ".h5", ".pt", ".tfrecords")  # and of their features
_EXTENSION = re.compile(rf"\.(?:{'|'.join(end[1:] for end in _EXTENSIONS + _SLIDE_EXTENSIONS)})\0")
_IMAGE = re.compile(rf"({'|'.join(map(re.escape, _EXTENSIONS))})$|SOB_[BM]_", re.IGNORECASE)


def looks_like_image(cell: str) -> bool:
    return _IMAGE.search(cell) is not None


def part_named(text: str) -> str | None:
    """`train`, `validation` or `test`, if the text has a word for exactly one of them."""
    words = re.findall(
        r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", text)).lower()
    )
    parts = {_PARTS.get(word.removesuffix("set")) for word in words} - {None}
    return parts.pop() if len(parts) == 1 else None


def read_image_table(
    path: Path, chosen: str | None = None, top_only: bool = False
) -> tuple[pd.DataFrame, str]:
    """A table as `read_table` gives it, and the column that names the images. It may lack a header."""
    table = read_item_table(path, chosen, top_only)
    column = find_column(table, [], path, chosen) or image_column(table, path)
    if column is None:
        raise InputError(
            f"{path}: no column names the images. Call it 'image'. Its columns: {listing(table.columns, 20)}"
        )
    return table, column


def read_item_table(path: Path, chosen: str | None = None, top_only: bool = False) -> pd.DataFrame:
    """The table of `read_image_table`, whose rows may also be slides or patients, or have no names."""
    rows = read_rows(path, top_only)
    header = _header_line(rows.head(SAMPLE_LINES), chosen)
    if header is None:
        table = rows.set_axis([f"column {number + 1}" for number in rows.columns], axis="columns")
    else:
        table = below_header(rows, header, path)
    if table.empty:
        raise InputError(f"{path}: has no rows below its header")
    return table


def _header_line(top: pd.DataFrame, chosen: str | None) -> int | None:
    keys = {*IMAGE_COLUMNS, *VAGUE_IMAGE_COLUMNS, *([column_key(chosen)] if chosen else [])}
    if top.shape[1] == 1:
        keys |= {*SLIDE_COLUMNS, *PATIENT_COLUMNS}
        if top.iloc[0, 0] == "0" and not any(
            map(str.isdecimal, top.iloc[1:, 0])
        ):  # pandas' name for a Series
            return int(top.index[0])
    above: dict[int, list[str]] = {}  # the rows above the first image
    for line, *cells in top.itertuples(name=None):
        if any(map(looks_like_image, cells)) and sum(map(bool, cells)) > top.shape[1] / 2:
            break
        above[line] = list(filter(None, cells))
    named = [line for line, cells in above.items() if not keys.isdisjoint(map(column_key, cells))]
    wide = [line for line, cells in above.items() if len(cells) >= max(top.shape[1] - 1, 2)]
    if named:
        return next((line for line in named if line in wide), named[-1])
    if len(above) < len(top):
        return wide[-1] if wide else _unnamed_index_header(top, above)
    line = first_full_line(top)
    return line if top.shape[1] > 1 and not _is_data(top, line) else None


def _is_data(top: pd.DataFrame, line: int) -> bool:
    """Whether a line that might be the header has a cell which recurs below it, as a label does."""
    cells, below = top.loc[line].to_numpy(), top.loc[line + 1 :].to_numpy()
    same = below == cells
    recurs = same[~same.all(axis=1)].any(axis=0) & filled(cells)  # joined files repeat the whole header
    usual = {*PATIENT_COLUMNS, *OTHER_PATIENT_COLUMNS, *SLIDE_COLUMNS, *LABEL_COLUMNS, *PART_COLUMNS}
    numbers = list(map(str, range(len(cells))))  # pandas' names for columns that have none
    if cells.tolist() in (numbers, ["", *numbers[:-1]]) or usual & set(map(column_key, cells[~recurs])):
        return False
    return bool(recurs.any())


def _unnamed_index_header(top: pd.DataFrame, above: dict[int, list[str]]) -> int | None:
    """A header such as `,score`, which a title is not."""
    last = max(above, default=None)
    return last if last is not None and not top.loc[last].iloc[0] else None


def image_column(table: pd.DataFrame, path: Source) -> str | None:
    top = table.head(SAMPLE_LINES)
    with_images = [column for column in top if 2 * sum(map(looks_like_image, top[column])) >= len(top)]
    named = matching_columns(table, IMAGE_COLUMNS)
    found = (
        [column for column in with_images if column in named]
        or with_images
        or named
        or matching_columns(table, VAGUE_IMAGE_COLUMNS)
        or [column for column in top.columns[:1] if _is_unnamed_text(top, column)]
    )
    if len({tuple(map(image_key, top[column])) for column in found}) > 1:
        raise InputError(f"{path}: the columns {listing(found)} name different images. Keep one")
    return max(found, key=lambda column: sum(map(len, top[column])), default=None)  # a path says most


def find_patient_column(table: pd.DataFrame, path: Source, chosen: str | None = None) -> str | None:
    """A column such as `pid` counts only where none has a plainer name."""
    plain = find_column(table, PATIENT_COLUMNS, path, chosen)
    return plain or find_column(table, OTHER_PATIENT_COLUMNS, path)


def label_columns(table: pd.DataFrame) -> list[str]:
    """Beside a column `x`, `y` is a tile's place."""
    places = matching_columns(table, ["y"]) if matching_columns(table, ["x"]) else []
    return [column for column in matching_columns(table, LABEL_COLUMNS) if column not in places]


def _is_unnamed_text(top: pd.DataFrame, column: str) -> bool:
    return top.shape[1] == 1 or (
        column == "column 1" and all(map(math.isnan, map(parse_number, top[column])))
    )


def read_number_table(path: Path) -> tuple[pd.DataFrame, str, list[str]]:
    """An image table of mostly numbers, its image column, and the columns to hand to `numbers`."""
    top, names = read_image_table(path, top_only=True)
    numeric = [
        column
        for column, cells in top.items()
        if column != names and any(map(math.isfinite, map(parse_number, cells)))
    ]
    types: dict[str, type] = dict.fromkeys(top.columns, object) | dict.fromkeys(numeric, float)
    table = read_typed(path, top.index[0], types)
    if table is None or not table[names].head(len(top)).equals(top[names]):
        return *read_image_table(path), numeric
    table[names] = table[names].str.strip()
    return table, names, numeric


def path_key(text: str) -> str:
    """A path without what differs between copies: slashes, letter case, accents' form and the extension.

    Many paths may be joined by NUL, which is far quicker than a call for each.
    """
    key = unicodedata.normalize("NFC", text).lower().replace("\\", "/").removeprefix("./")
    key = key.replace("\0./", "\0") + "\0"
    while found := _EXTENSION.search(key):
        key = key.replace(found[0], "\0")
    return key[:-1]


def image_key(text: str) -> str:
    return path_key(image_name(text))


def manifest_rows(cells: pd.Series, manifest: pd.DataFrame, path: Source, strict: bool = False) -> np.ndarray:
    """Each cell's position in the manifest, or -1. A path never matches an image in another folder.

    Unless `strict`, a table in which no path matches is of a copy in other folders, and names decide.
    Even then `tumour/1.png` is not `normal/1.png`, if the manifest has a folder `tumour`.
    """
    paths = manifest["path"].to_numpy(dtype=object)
    exact = {name: row for row, name in enumerate(manifest["image"])}
    spelled = list(map(_spelled, paths))
    names = [stored.rpartition("/")[2] for stored in spelled]
    parents = {stored.rpartition("/")[0] for stored in spelled} - {""}
    folders = {name for parent in parents for name in parent.split("/") if not part_named(name)}
    by_ending = defaultdict(list)
    namesakes = Counter(names)
    for row, name in enumerate(names):
        for ending in _endings(spelled[row]) if namesakes[name] > 1 else [name]:
            by_ending[ending].append(row)

    def candidates(cell: str) -> tuple[list[int], bool]:
        """The images that share the longest ending with a cell, and whether their folders agree with it."""
        if cell in exact:
            return [exact[cell]], True
        typed = _spelled(cell)
        rows = next((by_ending[ending] for ending in _endings(typed) if ending in by_ending), [])
        agreeing = [row for row in rows if _one_ends_the_other(typed, spelled[row])]
        if not agreeing and (folder := typed.rpartition("/")[0].rpartition("/")[2]) in folders:
            rows = [row for row in rows if folder in spelled[row].split("/")]
        return agreeing or rows, bool(agreeing)

    def choose(cell: str, rows: list[int]) -> int:
        if len(rows) > 1:
            rows = [row for row in rows if spelled[row] == _spelled(cell)] or rows
            rows = [row for row in rows if image_name(paths[row]) == image_name(cell)] or rows
        if len(rows) > 1:
            raise InputError(
                f"{path}: line {cells.index[cells == cell][0]}: {cell!r} may be any of "
                f"{listing(paths[rows])}. Give its folder too"
            )
        return rows[0] if rows else -1

    codes, distinct = pd.factorize(cells)
    found = {cell: candidates(cell) for cell in distinct.tolist()}
    strict = strict or any(agrees and image_name(cell) != cell for cell, (_, agrees) in found.items())
    chosen = [choose(cell, rows) if agrees or not strict else -1 for cell, (rows, agrees) in found.items()]
    return np.array(chosen, dtype=int)[codes]


def _one_ends_the_other(first: str, second: str) -> bool:
    return f"/{first}".endswith(f"/{second}") or f"/{second}".endswith(f"/{first}")


def _spelled(text: str) -> str:
    """Spaces become hyphens, as between Osteosarcoma's label files and its images."""
    return re.sub(r"^(\.\./)+|(?<=/)\.?/", "", path_key(text)).replace(" - ", "-").replace(" ", "-")


def _endings(text: str) -> Iterable[str]:
    """`a/b/c`, `b/c`, `c`."""
    parts = text.split("/")
    return ("/".join(parts[start:]) for start in range(len(parts)))
