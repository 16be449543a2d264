"""Telling which kind of data set a path holds, without decoding an image."""

import os
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from histobench.core.errors import InputError
from histobench.datasets.layout import read_layout
from histobench.datasets.layouts.breakhis import parse_name
from histobench.datasets.layouts.osteosarcoma import tile_name
from histobench.datasets.sources.archives import is_archive
from histobench.datasets.sources.places import as_folder
from histobench.images.files import find_files, image_paths
from histobench.tables.by_image import LABEL_COLUMNS, read_image_table
from histobench.tables.columns import listing, matching_columns

Kind = Literal["breakhis", "osteosarcoma", "folders", "table"]
_TABLES = (".csv", ".tsv", ".xlsx")


@dataclass(frozen=True)
class Recognised:
    kind: Kind
    folder: Path  # for the params' `path`: a folder or an archive
    table: Path | None
    unit: str | None  # what a grouped split keeps apart; None if patients are unknown
    # By magnification (None where there is none), then by label:
    images: dict[int | None, dict[str, int]]
    groups: dict[int | None, dict[str, int]]  # 0 if patients are unknown

    @property
    def labels(self) -> list[str]:
        return sorted({label for counts in self.images.values() for label in counts})


def recognise(path: Path) -> Recognised:
    """`path` is a folder, an archive, or a table of images."""
    is_table = path.is_file() and not is_archive(path)
    source = _images_folder(path) if is_table else path
    folder = as_folder(source)
    kind, table = ("table", path) if is_table else _kind(folder)
    layout = read_layout(kind, folder, table)
    members: dict[int | None, dict[str, dict[str, str]]] = defaultdict(lambda: defaultdict(dict))
    for entry in sorted(layout.entries, key=lambda entry: (entry.magnification or 0, entry.label)):
        members[entry.magnification][entry.label][entry.image] = entry.group
    images = {
        power: {label: len(found) for label, found in by_label.items()} for power, by_label in members.items()
    }
    groups = {
        power: {label: len(set(found.values()) - {""}) for label, found in by_label.items()}
        for power, by_label in members.items()
    }
    if table and is_archive(source):  # the params must name the table, which is inside
        raise InputError(f"{source}: holds the table {table.name}. Unpack the archive, and name the folder")
    return Recognised(kind, source, table, layout.unit, images, groups)


def _images_folder(table: Path) -> Path:
    """The nearest folder around the files that a table's paths lead to, or else the table's own."""
    rows, column = read_image_table(table)
    files = [table.parent / cell.replace("\\", "/") for cell in rows[column]]
    if files and all(map(os.path.isfile, files)):
        return Path(os.path.commonpath([os.path.realpath(file.parent) for file in files]))
    return table.parent


def _kind(folder: Path) -> tuple[Kind, Path | None]:
    names = [path.rpartition("/")[2] for path in image_paths(folder)]
    if 2 * sum(parse_name(name) is not None for name in names) > len(names):
        return "breakhis", None
    if 2 * sum(tile_name(name) is not None for name in names) > len(names):
        return "osteosarcoma", None
    tables = [folder / path for path in find_files(folder, _TABLES) if _labels_images(folder / path)]
    if len(tables) > 1:
        raise InputError(f"{folder}: any of {listing(tables)} may label the images. Name the table to use")
    return ("table", tables[0]) if tables else ("folders", None)


def _labels_images(path: Path) -> bool:
    try:
        table, _ = read_image_table(path, top_only=True)
    except InputError:  # a table of something else
        return False
    return bool(matching_columns(table, LABEL_COLUMNS))
