"""A user's table of embeddings, as an array in the order of a manifest."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from histobench.core.errors import InputError
from histobench.tables.by_image import (
    IMAGE_COLUMNS,
    LABEL_COLUMNS,
    OTHER_PATIENT_COLUMNS,
    PART_COLUMNS,
    PATIENT_COLUMNS,
    SLIDE_COLUMNS,
    VAGUE_IMAGE_COLUMNS,
    manifest_rows,
    read_number_table,
)
from histobench.tables.columns import column_key, lines, listing, matching_columns, numbers

NOT_FEATURES = [
    *IMAGE_COLUMNS, *VAGUE_IMAGE_COLUMNS, *PATIENT_COLUMNS, *OTHER_PATIENT_COLUMNS, *SLIDE_COLUMNS,
    *PART_COLUMNS, *LABEL_COLUMNS, "labelid", "classid", "group", "subtype", "magnification", "mag",
    "fold", "index", "idx", "row", "Unnamed: 0", "prediction", "predicted", "score", "probability",
]  # fmt: skip


@dataclass(frozen=True)
class Embeddings:
    path: Path
    images: pd.Series  # as typed, by line number
    values: np.ndarray
    left_out: list[str]


def read_embeddings(path: Path, manifests: list[pd.DataFrame]) -> Embeddings:
    """The table's features, without the columns that describe an image's class, patient or row."""
    table, image_column, numeric = read_number_table(path)
    described = set(matching_columns(table, NOT_FEATURES))
    numeric = [column for column in numeric if column not in described]
    numbered = _numbered(numeric)
    placed = [(manifest, manifest_rows(table[image_column], manifest, path)) for manifest in manifests]
    features = {}
    for column in numeric:
        values = numbers(table, column, path)
        if np.abs(values).max() > np.finfo(np.float32).max:
            raise InputError(f"{path}: column {column!r} has a number too large for float32")
        is_code = np.array_equal(values, values.round()) and (
            (bool(numbered) and column not in numbered)
            or _counts_rows(values)
            or any(_follows_manifest(values[rows >= 0], m.iloc[rows[rows >= 0]]) for m, rows in placed)
        )
        if not is_code:
            features[column] = values.astype(np.float32)
    if not features:
        raise InputError(f"{path}: has no column of features. Its columns: {listing(table.columns, 20)}")
    left_out = [column for column in table.columns if column not in features and column != image_column]
    return Embeddings(path, table[image_column], np.stack(list(features.values()), axis=1), left_out)


def _numbered(columns: list[str]) -> set[str]:
    """The columns named like `f0`, `f1`, ..., if they are most of the table."""
    stems = {column: re.sub(r"\d+", "#", column_key(column)) for column in columns}
    sizes = Counter(stems.values())
    numbered = {column for column, stem in stems.items() if sizes[stem] > 1}
    return numbered if 2 * len(numbered) >= len(columns) else set()


def _counts_rows(values: np.ndarray) -> bool:
    return len(values) > 2 and bool(np.all(np.diff(np.sort(values)) == 1) or np.all(np.diff(values) > 0))


def _follows_manifest(values: np.ndarray, images: pd.DataFrame) -> bool:
    """Whether the values vary, but never within a class or within a slide or patient."""
    for column in ("label", "slide", "group"):
        codes, distinct = pd.factorize(images[column])
        if len(codes) >= 2 * len(distinct) > 2 and codes.min() >= 0:
            of_group = np.zeros(len(distinct))
            of_group[codes] = values
            if np.ptp(of_group) > 0 and np.array_equal(of_group[codes], values):
                return True
    return False


def in_manifest_order(embeddings: Embeddings, manifest: pd.DataFrame, needed: pd.Index) -> np.ndarray:
    """A row per image of the manifest. One that is not `needed` and not in the table is NaN."""
    rows = manifest_rows(embeddings.images, manifest, embeddings.path)
    missing = needed.difference(rows)
    if len(missing):
        raise InputError(
            f"{embeddings.path}: has no row for {len(missing):,} of the images that the tasks use: "
            + listing(manifest["image"][missing])
        )
    known = np.flatnonzero(rows >= 0)
    ordered = np.full((len(manifest), embeddings.values.shape[1]), np.nan, dtype=np.float32)
    ordered[rows[known]] = embeddings.values[known]
    differs = (ordered[rows[known]] != embeddings.values[known]).any(axis=1)
    if differs.any():
        row = rows[known[differs.argmax()]]
        raise InputError(
            f"{embeddings.path}: {lines(embeddings.images.index[rows == row])} give "
            f"{manifest['image'][row]!r} different features. Keep one row for an image"
        )
    return ordered
