"""`histobench.check_split`. docs/python.md is its guide."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path

import pandas as pd

from histobench.core.result import Result
from histobench.foreign.images import read_manifest
from histobench.foreign.splits.check import as_text, check
from histobench.foreign.splits.reading import joined
from histobench.foreign.splits.shapes import parts_table
from histobench.foreign.splits.sources import SourceReader
from histobench.tables.by_image import part_named
from histobench.tables.columns import text_table


def check_split(
    *split: object,
    images: str | PathLike[str] | None = None,
    manifest: str | PathLike[str] | None = None,
    pattern: str | None = None,
    image_column: str | None = None,
    part_column: str | None = None,
    patient_column: str | None = None,
    **parts: object,
) -> Result:
    """Find the images, slides, patients and copies that the parts of a split share.

    Give files or folders, one DataFrame with a column of parts, or the parts themselves, each as names or
    as a DataFrame: `check_split(train=[...], test=[...])`, the same as a dict, or one after the other.
    The other arguments are the options of `histobench check-split`.
    """
    if unknown := [name for name in parts if not part_named(name)]:
        raise TypeError(f"check_split() got an unexpected keyword argument {unknown[0]!r}")
    if bool(split) == bool(parts):
        raise TypeError("check_split() takes either a split, or its parts by name")
    reader = SourceReader(
        image_column,
        part_column,
        patient_column,
        pattern,
        read_manifest(Path(manifest)) if manifest else None,
        [Path(images)] if images else [],
    )
    if len(split) == 1 and isinstance(split[0], list | tuple):
        split = tuple(split[0])
    paths = [Path(each) for each in split if isinstance(each, str | PathLike)]
    if paths and len(paths) == len(split):
        sources = reader.paths(paths)
    elif len(split) == 1 and isinstance(split[0], pd.DataFrame):
        sources = {"DataFrame": reader.table(text_table(split[0]), "DataFrame")}
    else:
        sources = {"the parts": reader.table(parts_table(parts or _named(split)), "the parts")}
    findings = check(joined(sources, reader), reader.image_folders, reader.notes)
    return Result(findings, as_text(findings))


def _named(split: tuple[object, ...]) -> Mapping[str, object]:
    if len(split) == 1 and isinstance(split[0], Mapping):
        return split[0]
    return {f"part {number}": part for number, part in enumerate(split, 1)}
