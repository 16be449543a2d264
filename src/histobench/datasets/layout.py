"""Which images a data set of each kind has, by its names, folders and label files alone."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from histobench.core.errors import InputError
from histobench.datasets.entry import Entry
from histobench.datasets.layouts import breakhis, osteosarcoma
from histobench.datasets.layouts.folders import folder_entries
from histobench.datasets.listed import only_listed, table_entries
from histobench.images.files import image_paths

_EXPECTED = {
    "breakhis": f"with a BreakHis name, such as {breakhis.NAME_EXAMPLE}",
    "osteosarcoma": "named like a tile of one class, such as Case-3-A10-10547-25283.jpg",
    "folders": "in a folder named after its class",
}


@dataclass(frozen=True)
class Layout:
    entries: list[Entry]  # several may be copies of one image
    unit: str | None  # what a group is
    left_out: list[str]  # image files that the kind gives no class, unless a table chose the images
    facts: dict[str, Any] = field(default_factory=dict)


def read_layout(kind: str, folder: Path, table: Path | None = None) -> Layout:
    paths = image_paths(folder)
    facts = {}
    if kind == "table" and table:
        entries = table_entries(table, folder, paths)
    elif kind == "breakhis":
        entries = breakhis.breakhis_entries(paths)
    elif kind == "osteosarcoma":
        labels = osteosarcoma.read_labels(folder)
        entries = osteosarcoma.osteosarcoma_entries(folder, paths, labels)
        facts = osteosarcoma.label_facts(labels)
    else:
        entries = folder_entries(paths)
    if not entries:
        raise InputError(f"{folder}: holds no image {_EXPECTED[kind]}")
    if table and kind != "table":
        entries = only_listed(entries, table, folder, by_name=kind != "folders")
    first = entries[0]
    unit = None if not first.group else "patient" if first.group == first.patient else "slide"
    left_out = [] if table else sorted(set(paths) - {entry.path for entry in entries})
    return Layout(entries, unit, left_out, facts)
