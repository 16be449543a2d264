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
    below_header,
    column_key,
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
SLIDE_COLUMNS = ["slide", "slideid", "slidename", "wsi", "wsiid"]
LABEL_COLUMNS = [
    "label", "labels", "labelname", "ytrue", "y", "true", "truth", "truelabel", "trueclass", "groundtruth",
    "gt", "actual", "actuallabel", "actualclass", "target", "class", "classname", "diagnosis", "trueidx",
    "labelidx", "truelabels", "targets",
]  # fmt: skip
PART_COLUMNS = ["part", "split", "set", "subset", "partition", "grp", "phase", "usage"]

_PARTS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["val", "valid", "validate", "validation", "dev"], "validation"),
    **dict.fromkeys(["test", "testing", "holdout"], "test"),
}
_EXTENSIONS = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp")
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
    rows = read_rows(path, top_only)
    header = _header_line(rows.head(SAMPLE_LINES), chosen)
    if header is None:
        table = rows.set_axis([f"column {number + 1}" for number in rows.columns], axis="columns")
    else:
        table = below_header(rows, header, path)
    if table.empty:
        raise InputError(f"{path}: has no rows below its header")
    return table, find_column(table, [], path, chosen) or _image_column(table, path)


def _header_line(top: pd.DataFrame, chosen: str | None) -> int | None:
    keys = {*IMAGE_COLUMNS, *VAGUE_IMAGE_COLUMNS, *([column_key(chosen)] if chosen else [])}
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
    return first_full_line(top) if top.shape[1] > 1 else None


def _unnamed_index_header(top: pd.DataFrame, above: dict[int, list[str]]) -> int | None:
    """A header such as `,score`, which a title is not."""
    last = max(above, default=None)
    return last if last is not None and not top.loc[last].iloc[0] else None


def _image_column(table: pd.DataFrame, path: Path) -> str:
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
    if not found:
        raise InputError(
            f"{path}: no column names the images. Call it 'image'. Its columns: {listing(table.columns, 20)}"
        )
    if len({tuple(map(image_key, top[column])) for column in found}) > 1:
        raise InputError(f"{path}: the columns {listing(found)} name different images. Keep one")
    return max(found, key=lambda column: sum(map(len, top[column])))  # a path says more than a name


def _is_unnamed_text(top: pd.DataFrame, column: str) -> bool:
    return top.shape[1] == 1 or (
        column == "column 1" and all(map(math.isnan, map(parse_number, top[column])))
    )


def read_number_table(path: Path) -> tuple[pd.DataFrame, str, list[str]]:
    """An image table of mostly numbers, its image column, and the columns to hand to `numbers`."""
    top, image_column = read_image_table(path, top_only=True)
    numeric = [
        column
        for column, cells in top.items()
        if column != image_column and any(map(math.isfinite, map(parse_number, cells)))
    ]
    types: dict[str, type] = dict.fromkeys(top.columns, object) | dict.fromkeys(numeric, float)
    table = read_typed(path, top.index[0], types)
    if table is None or not table[image_column].head(len(top)).equals(top[image_column]):
        return *read_image_table(path), numeric
    table[image_column] = table[image_column].str.strip()
    return table, image_column, numeric


def path_key(text: str) -> str:
    """A path without what differs between copies: slashes, letter case, accents' form and the extension."""
    key = unicodedata.normalize("NFC", text).lower().replace("\\", "/").removeprefix("./")
    return key.rpartition(".")[0] if key.endswith(_EXTENSIONS) else key


def image_key(text: str) -> str:
    return path_key(image_name(text))


def manifest_rows(cells: pd.Series, manifest: pd.DataFrame, path: Path) -> np.ndarray:
    """Each cell's position in the manifest, or -1. Folders decide among images of one name."""
    paths = manifest["path"].to_numpy(dtype=object)
    exact = {name: row for row, name in enumerate(manifest["image"])}
    by_ending = defaultdict(list)
    names = [_spelled(image_name(stored)) for stored in paths]
    namesakes = Counter(names)
    for row, name in enumerate(names):
        for ending in _endings(paths[row]) if namesakes[name] > 1 else [name]:
            by_ending[ending].append(row)

    def locate(cell: str) -> int:
        if cell in exact:
            return exact[cell]
        rows = next((by_ending[ending] for ending in _endings(cell) if ending in by_ending), [-1])
        if len(rows) > 1:
            rows = [row for row in rows if image_name(paths[row]) == image_name(cell)] or rows
        if len(rows) > 1:
            raise InputError(
                f"{path}: line {cells.index[cells == cell][0]}: {cell!r} may be any of "
                f"{listing(paths[rows])}. Give its folder too"
            )
        return rows[0]

    codes, distinct = pd.factorize(cells)
    return np.array(list(map(locate, distinct)), dtype=int)[codes]


def _spelled(text: str) -> str:
    """Spaces become hyphens, as between Osteosarcoma's label files and its images."""
    return path_key(text).replace(" - ", "-").replace(" ", "-")


def _endings(text: str) -> Iterable[str]:
    """`a/b/c`, `b/c`, `c`."""
    parts = _spelled(text).split("/")
    return ("/".join(parts[start:]) for start in range(len(parts)))
