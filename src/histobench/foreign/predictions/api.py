"""`histobench.score`. docs/python.md is its guide."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import cast

import pandas as pd
from numpy.typing import ArrayLike

from histobench.core.errors import InputError
from histobench.core.result import Result
from histobench.foreign.images import read_manifest
from histobench.foreign.predictions.arrays import array_table
from histobench.foreign.predictions.files import Table, read_files
from histobench.foreign.predictions.options import Options
from histobench.foreign.predictions.reading import read_predictions
from histobench.foreign.predictions.scores import score_files
from histobench.foreign.predictions.text import as_text
from histobench.tables.columns import text_table

File = str | PathLike[str]


def score(
    labels: ArrayLike | File | Sequence[File] | pd.DataFrame,
    predicted: ArrayLike | None = None,
    scores: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    *,
    classes: Sequence[object] | None = None,
    positive: object = None,
    threshold: float | None = None,
    manifest: File | None = None,
    pattern: str | None = None,
    where: Sequence[str] = (),
    image_column: str | None = None,
    label_column: str | None = None,
    patient_column: str | None = None,
    prediction_column: str | None = None,
    score_column: str | None = None,
) -> Result:
    """Score predictions of any number of classes, with 95% intervals over `groups`, such as patients.

    `scores` has the positive class's score for each image, or a column per class in sorted order.
    Given alone, the first argument is a whole table: a DataFrame, a file, or several files to compare.
    The other arguments are the options of `histobench score`.
    """
    options = Options(
        manifest=read_manifest(Path(manifest)) if manifest else None,
        image_column=image_column,
        label_column=label_column,
        patient_column=patient_column,
        prediction_column=prediction_column,
        score_column=score_column,
        pattern=pattern,
        classes=[] if classes is None else list(map(str, classes)),
        positive=None if positive is None else str(positive),
        threshold=threshold,
        where=[where] if isinstance(where, str) else list(where),
    )
    if predicted is not None or scores is not None:
        table, options = array_table(cast(ArrayLike, labels), predicted, scores, groups, options)
        tables = [table]
    elif groups is not None:
        raise InputError("groups go with predicted or scores. A table's own are named by patient_column")
    elif isinstance(labels, pd.DataFrame):
        tables = [Table("DataFrame", text_table(labels))]
    else:
        tables = read_files(_paths(labels), options)
    found = score_files([read_predictions(table, options) for table in tables])
    return Result(found, as_text(found))


def _paths(given: object) -> list[Path]:
    files = given if isinstance(given, list | tuple) else [given]
    paths = [Path(file) for file in files if isinstance(file, str | PathLike)]
    if not paths or len(paths) < len(files):
        raise InputError("labels need predicted or scores beside them")
    return paths
