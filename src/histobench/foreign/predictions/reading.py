"""Anybody's table of predictions, in the stored format that the statistics take."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from histobench.core.errors import InputError
from histobench.core.formats import PREDICTION_COLUMNS
from histobench.foreign.images import identities, image_facts, with_own_columns
from histobench.foreign.predictions.classes import Classes, PositiveClassError, choose_classes, class_key
from histobench.foreign.predictions.outputs import read_outputs
from histobench.foreign.predictions.rows import drop_repeated, only_test_rows, select_rows
from histobench.tables.by_image import LABEL_COLUMNS, image_key, read_image_table
from histobench.tables.columns import column_key, find_column, lines, listing, map_distinct, matching_columns

APART = ["model", "task", "protocol"]  # columns whose values are never pooled


@dataclass(frozen=True)
class Options:
    """Those of `histobench score`."""

    manifest: pd.DataFrame | None = None
    image_column: str | None = None
    label_column: str | None = None
    patient_column: str | None = None
    prediction_column: str | None = None
    score_column: str | None = None
    positive: str | None = None
    threshold: float | None = None
    where: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Predictions:
    path: Path
    subset: dict[str, str]  # the values of the columns in APART
    rows: pd.DataFrame
    classes: Classes
    probabilities: bool
    unit: str | None  # what a group is
    left_out: int
    notes: list[str]


def read_predictions(path: Path, options: Options) -> list[Predictions]:
    """One result for each model, task and protocol in the file."""
    table, image_column = read_image_table(path, options.image_column)
    notes: list[str] = []
    table = only_test_rows(select_rows(table, options.where, path), path, notes, options.where)
    apart = matching_columns(table, APART)
    subsets = table.groupby(apart, sort=False) if apart else [((), table)]
    keys = list(map(column_key, apart))
    try:
        return [
            _read(rows, image_column, options, path, dict(zip(keys, values, strict=True)), [*notes])
            for values, rows in subsets
        ]
    except PositiveClassError as error:
        for column in matching_columns(table, ["task"]):
            if len(tasks := table[column].unique()) > 1:
                raise InputError(
                    f"{error}. Column {column!r} holds {listing(tasks)}: if their classes differ, score one "
                    f"at a time, as with --where {column + '=' + tasks[0]!r}"
                ) from None
        raise


def _read(
    table: pd.DataFrame,
    image_column: str,
    options: Options,
    path: Path,
    subset: dict[str, str],
    notes: list[str],
) -> Predictions:
    is_stored = list(table.columns) == PREDICTION_COLUMNS and options.manifest is None
    label_columns = _label_columns(table, options, path)
    named = image_facts(table[image_column], options.manifest, path)
    facts = with_own_columns(named, table, options.patient_column or ("group" if is_stored else None), path)
    # A stored 1 is the positive class of its task, whichever that is.
    overruled = options.label_column is not None or (is_stored and options.positive is None)
    truth = _truth(table, named, label_columns, overruled, options.manifest is not None)

    placed = _placed(table[image_column], truth, facts, path, notes)
    table, named, facts, truth = table[placed], named[placed], facts[placed], truth[placed]
    classes = choose_classes(_class_names(truth, named, options.manifest), options.positive, path, notes)
    label = classes.encode(truth)
    for column in label_columns:
        classes.learn(table[column], label)
    if options.label_column:
        _note_overruled(named["label"], label, classes)
    outputs = read_outputs(
        table.drop(columns=[image_column, *label_columns]),
        label,
        classes,
        options.prediction_column,
        options.score_column,
        options.threshold,
    )
    images = facts["source"] if options.manifest is not None else _images(table[image_column], facts)
    rows = _runs(table, images, path, notes).assign(
        image=images,
        group=facts["group"].mask(facts["group"] == ""),
        label=label,
        predicted=outputs.predicted,
        score=np.nan if outputs.score is None else outputs.score,
    )
    rows = drop_repeated(rows, table[image_column], path, notes)
    unit = None if rows["group"].isna().all() else _unit(facts, is_stored)
    return Predictions(path, subset, rows, classes, outputs.probabilities, unit, int((~placed).sum()), notes)


def _images(typed: pd.Series, facts: pd.DataFrame) -> pd.Series:
    """A data set's names are unique, wherever the files lie. Other names may need their folders."""
    unnamed = facts["source"] == ""
    return pd.concat([map_distinct(typed[~unnamed], image_key), identities(typed[unnamed])])[typed.index]


def _label_columns(table: pd.DataFrame, options: Options, path: Path) -> list[str]:
    if chosen := find_column(table, [], path, options.label_column):
        return [chosen]
    outputs = {column_key(name) for name in (options.prediction_column, options.score_column) if name}
    return [column for column in matching_columns(table, LABEL_COLUMNS) if column_key(column) not in outputs]


def _truth(
    table: pd.DataFrame, named: pd.DataFrame, label_columns: list[str], overruled: bool, has_manifest: bool
) -> pd.Series:
    """Each row's class: from the manifest or the names, or else from the file, in words if it can."""
    if label_columns and (overruled or not (has_manifest or (named["label"] != "").any())):
        return table[min(label_columns, key=lambda column: class_key(table[column].iloc[0]).isdigit())]
    return named["label"]


def _placed(
    images: pd.Series, truth: pd.Series, facts: pd.DataFrame, path: Path, notes: list[str]
) -> pd.Series:
    placed = (truth != "") & (images != "")
    if not placed.any():
        raise InputError(
            f"{path}: no label is known for {listing(images.unique(), 3)}. Labels come from BreakHis names, "
            "from the file's column 'label' (or --label-column), or from a --manifest that lists these images"
        )
    if (facts["group"][placed] != "").any():
        placed &= facts["group"] != ""
    if not placed.all():
        left = images[~placed]
        notes.append(
            f"Left out {len(left):,} of {len(images):,} rows, whose label or patient cannot be placed "
            f"({lines(left.index)}): {listing(left, 3)}."
        )
    return placed


def _class_names(truth: pd.Series, named: pd.DataFrame, manifest: pd.DataFrame | None) -> set[str]:
    names = set(truth.unique())
    if len(names) == 1 and truth.equals(named["label"]):
        return {"benign", "malignant"} if manifest is None else set(manifest["label"])
    return names


def _note_overruled(named: pd.Series, label: pd.Series, classes: Classes) -> None:
    known = named[named != ""]
    differs = label[known.index] != label[known.index].groupby(known).transform("median").round()
    if differs.any():
        classes.notes.append(
            f"Conflicting labels on {lines(known.index[differs])}: the chosen column is followed."
        )


def _runs(table: pd.DataFrame, images: pd.Series, path: Path, notes: list[str]) -> pd.DataFrame:
    """Each row's repeat, fold and seed, numbered from 0."""
    runs = pd.DataFrame(0, index=table.index, columns=["repeat", "fold", "seed"])
    for key, names in (("repeat", ["repeat"]), ("fold", ["fold", "kfold"]), ("seed", ["seed", "run"])):
        if columns := matching_columns(table, names):
            runs[key] = table.groupby(columns).ngroup()
    tests = runs.assign(image=images).drop_duplicates() if runs["fold"].any() else None
    if tests is not None and tests.duplicated(["repeat", "seed", "image"]).any():
        notes.append("Some images are in several folds, so each fold is scored as a hold-out.")
        return runs.assign(repeat=runs.groupby(["repeat", "fold"]).ngroup(), fold=0)
    return runs


def _unit(facts: pd.DataFrame, is_stored: bool) -> str:
    if is_stored:
        return "group"
    return "patient" if facts["group"].equals(facts["patient"]) else "slide"
