"""Predictions that are given in Python, as a table."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from histobench.core.errors import InputError
from histobench.foreign.predictions.classes import class_key
from histobench.foreign.predictions.files import Table
from histobench.foreign.predictions.options import Options
from histobench.foreign.predictions.truth import class_order
from histobench.tables.columns import filled, listing, text_cells


def array_table(
    labels: ArrayLike,
    predicted: ArrayLike | None,
    scores: ArrayLike | None,
    groups: ArrayLike | None,
    options: Options,
) -> tuple[Table, Options]:
    """Items are matched by position."""
    given = {"labels": labels, "predicted": predicted, "scores": scores, "groups": groups}
    _check_order(given)
    arrays = {name: _array(values, name) for name, values in given.items() if values is not None}
    lengths = {name: len(values) for name, values in arrays.items()}
    if len(set(lengths.values())) > 1 or not lengths["labels"]:
        found = ", ".join(f"{name} {length:,}" for name, length in lengths.items())
        raise InputError(f"each argument needs one item for each image, and their lengths are: {found}")
    columns = {"labels": "label", "predicted": "predicted", "groups": "patient"}
    cells = {columns[name]: _text(arrays[name], name) for name in columns if name in arrays}
    table = pd.DataFrame(cells, dtype=object, copy=False)
    options = replace(options, arrays=True, patient_column="patient" if groups is not None else None)
    if scores is None:
        return Table("predictions", table), options
    values = _finite(arrays["scores"])
    if values.ndim == 1:
        return Table("predictions", table.assign(score=values)), replace(options, score_column="score")
    names = _classes_of_scores(scores, values.shape[1], table, options)
    by_class = {f"scores[:, {number}]": of_class for number, of_class in enumerate(values.T)}
    class_columns = dict(zip(names, by_class, strict=True))
    return Table("predictions", table.assign(**by_class)), replace(options, class_columns=class_columns)


def _check_order(given: dict[str, ArrayLike | None]) -> None:
    """Series with the same index in other orders would be matched wrongly. A plain range says nothing."""
    indexed = {name: each.index for name, each in given.items() if isinstance(each, pd.Series | pd.DataFrame)}
    meant = [(name, index) for name, index in indexed.items() if not index.equals(pd.RangeIndex(len(index)))]
    for name, index in meant[1:]:
        if not index.equals(meant[0][1]) and set(index) == set(meant[0][1]):
            raise InputError(
                f"{meant[0][0]} and {name} have the same index in different orders. Align them first, as "
                f"with {name}.loc[{meant[0][0]}.index]"
            )


def _array(values: ArrayLike, name: str) -> np.ndarray:
    # As objects, a NaN among words stays missing.
    array = np.asarray(values, dtype=object if isinstance(values, list | tuple) else None)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim not in ((1, 2) if name == "scores" else (1,)):
        remedy = ". A column per class belongs in scores" if name == "predicted" and array.ndim == 2 else ""
        raise InputError(f"{name}: needs one value for each image, and has the shape {array.shape}{remedy}")
    return array


def _text(values: np.ndarray, name: str) -> np.ndarray:
    try:
        cells = text_cells(values)
    except TypeError:
        raise InputError(f"{name}: needs one value for each image, not a list") from None
    if not (known := filled(cells)).all():
        raise InputError(f"{name}: the value at position {known.argmin()} is missing")
    return cells


def _finite(scores: np.ndarray) -> np.ndarray:
    try:
        values = scores.astype(float)
    except (ValueError, TypeError) as error:
        raise InputError(f"scores: needs numbers, equally many for each image ({error})") from None
    if len(wrong := np.argwhere(~np.isfinite(values))):
        raise InputError(f"scores: the value at position {wrong[0, 0]} is missing or infinite")
    return values


def _classes_of_scores(scores: ArrayLike, count: int, table: pd.DataFrame, options: Options) -> list[str]:
    """A DataFrame's columns, or the classes in sorted order as in `predict_proba`, or the codes from 0."""
    labels = {class_key(text): text for text in table["label"].unique()}
    shown = {class_key(text): text for text in table.get("predicted", table["label"]).unique()} | labels
    named = list(map(str, scores.columns)) if isinstance(scores, pd.DataFrame) else []
    orders = [
        named,
        *(sorted(each.values(), key=class_order) for each in (labels, shown)),
        [*map(str, range(count))],
    ]
    for names in [options.classes] if options.classes else orders:
        keys = set(map(class_key, names))
        if len(names) == len(keys) == count and (options.classes or labels.keys() <= keys):
            return names
    raise InputError(
        f"scores: has {count} columns, and the classes are {listing(options.classes or shown.values())}. "
        "Name each column's class with classes=[...]"
    )
