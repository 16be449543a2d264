"""Telling which kind of data set a path holds, without decoding an image."""

import os
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from histobench.core.errors import InputError
from histobench.datasets.entry import Entry
from histobench.datasets.layout import read_layout
from histobench.datasets.listed import labels_images, users_tables
from histobench.datasets.settings import Dataset
from histobench.datasets.sources.archives import is_archive
from histobench.datasets.sources.places import previewed
from histobench.images.files import image_paths
from histobench.tables.by_image import read_image_table
from histobench.tables.columns import listing

T = TypeVar("T")


@dataclass(frozen=True)
class Recognised:
    kind: str
    folder: Path  # for the params' `path`: a folder or an archive
    table: Path | None
    unit: str | None  # what a grouped split keeps apart; None if patients are unknown
    # By magnification (None unless every image has one), then by label:
    images: dict[int | None, dict[str, int]]
    groups: dict[int | None, dict[str, set[str]]]
    parts: dict[int | None, dict[str, set[str]]]  # of the user's own split
    unidentified: list[str]  # as in a Layout
    unused_tables: list[str]  # those in the folder, if none gives the labels

    @property
    def labels(self) -> list[str]:
        return sorted({label for counts in self.images.values() for label in counts})


def recognise(path: Path) -> Recognised:
    """`path` is a folder, an archive, or a table of images."""
    is_table = path.is_file() and not is_archive(path)
    source = _images_folder(path) if is_table else path
    with previewed(source) as folder:
        tables = [] if is_table else users_tables(folder)
        unused = []
        try:
            table = path if is_table else _label_table(tables, folder)
            unused = [] if table else [each.relative_to(folder).as_posix() for each in tables]
            if table and is_archive(source):  # the params must name the table, which is inside
                raise InputError(f"{source}: holds the table {table.name}. Unpack it, and name the folder")
            kind = _kind(folder, table)
            dataset = Dataset.parse({"kind": kind, "path": folder, "table": table, "image_size": 1})
            layout = read_layout(dataset, folder)
        except InputError as error:
            cause = str(error).replace(str(folder), str(source))
            raise InputError(f"{cause}. {not_used(unused)}" if unused else cause) from None
    by_power = all(entry.magnification for entry in layout.entries)
    members: dict[int | None, dict[str, list[Entry]]] = defaultdict(lambda: defaultdict(list))
    distinct = {entry.image: entry for entry in layout.entries}.values()
    for entry in sorted(distinct, key=lambda entry: ((by_power and entry.magnification) or 0, entry.label)):
        members[entry.magnification if by_power else None][entry.label].append(entry)

    def tally(describe: Callable[[list[Entry]], T]) -> dict[int | None, dict[str, T]]:
        return {
            power: {label: describe(entries) for label, entries in by_label.items()}
            for power, by_label in members.items()
        }

    groups = tally(lambda entries: {entry.group for entry in entries} - {""})
    parts = tally(lambda entries: {entry.part for entry in entries} - {""})
    return Recognised(
        kind, source, table, layout.unit, tally(len), groups, parts, layout.unidentified, unused
    )


def not_used(tables: list[str]) -> str:
    return f"Not used, as no columns `path` and `label` could be read: {listing(tables, 3)}"


def _images_folder(table: Path) -> Path:
    """The nearest folder around the files that a table's paths lead to, or else the table's own."""
    rows, column = read_image_table(table)
    base = table.parent.resolve()
    files = [os.path.normpath(base / cell.replace("\\", "/")) for cell in rows[column]]
    if all(map(os.path.isfile, files)):
        return Path(os.path.commonpath(list(map(os.path.dirname, files))))
    return table.parent


def _label_table(tables: list[Path], folder: Path) -> Path | None:
    tables = list(filter(labels_images, tables))
    if len(tables) > 1:
        raise InputError(f"{folder}: any of {listing(tables)} may label the images. Name the table to use")
    return tables[0] if tables else None


def _kind(folder: Path, table: Path | None) -> str:
    """The user's own labels come before any that names or folders hold."""
    layouts = {kind: Dataset.named(kind) for kind in Dataset.kinds()}
    paths = image_paths(folder)
    suited = [kind for kind, layout in layouts.items() if layout.labelled_by_table == (table is not None)]
    return max(suited, key=lambda kind: layouts[kind].fit(paths))
