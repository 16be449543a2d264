"""Anybody's table of predictions, in the stored format that the statistics take."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from histobench.core.errors import InputError
from histobench.core.formats import PREDICTION_COLUMNS
from histobench.foreign.folds import FOLD_COLUMNS
from histobench.foreign.images import (
    image_facts,
    joined_by_listing,
    naming_column,
    no_facts,
    with_folders,
    with_own_columns,
    without_guards,
)
from histobench.foreign.predictions.classes import Classes
from histobench.foreign.predictions.files import Table, outcomes
from histobench.foreign.predictions.items import Items, image_names, row_items
from histobench.foreign.predictions.options import Options
from histobench.foreign.predictions.outputs import read_outputs
from histobench.foreign.predictions.rows import (
    drop_repeated,
    only_test_rows,
    refuse_pooled_models,
    run_numbers,
    select_rows,
    without_empty_columns,
)
from histobench.foreign.predictions.truth import PositiveClassError, find_truth, numbered_labels
from histobench.tables.by_image import label_columns
from histobench.tables.columns import column_key, filled, find_column, lines, listing, matching_columns

APART = ["model", "task", "protocol"]  # columns whose values are never pooled


@dataclass(frozen=True)
class Predictions:
    path: str
    subset: dict[str, str]  # the values of the columns in APART
    rows: pd.DataFrame
    typed: pd.Series  # each row's name in the file
    items: Items
    classes: Classes
    probabilities: bool
    unit: str | None  # what a group is
    left_out: int


def read_predictions(table: Table, options: Options) -> list[Predictions]:
    """One result for each model, task and protocol in the table."""
    path, results = table.name, []
    if not (options.label_column or options.prediction_column or options.score_column):
        tables = list(outcomes(table.cells))
    else:
        tables = [table.cells]
    notes = list(table.notes)
    for cells in select_rows(tables, options.where, path):
        cells = only_test_rows(cells, path, notes, options.where)
        apart = matching_columns(cells, APART)
        try:
            for values, rows in cells.groupby(apart, sort=False) if apart else [((), cells)]:
                subset = dict(zip(map(column_key, apart), values, strict=True))
                results.append(_read(rows, options, path, subset, list(dict.fromkeys(notes))))
        except PositiveClassError as error:
            for column in matching_columns(cells, ["task"]):
                if len(tasks := cells[column].unique()) > 1:
                    raise InputError(
                        f"{error}. Column {column!r} holds {listing(tasks)}: if their classes differ, score "
                        f"one at a time, as with --where {column + '=' + tasks[0]!r}"
                    ) from None
            raise
    return results


def _read(
    table: pd.DataFrame, options: Options, path: str, subset: dict[str, str], notes: list[str]
) -> Predictions:
    is_stored = list(table)[: len(PREDICTION_COLUMNS)] == PREDICTION_COLUMNS and options.manifest is None
    table = without_empty_columns(table)
    texts = table.select_dtypes(exclude=float)
    column, kind = (None, "image") if options.arrays else naming_column(texts, options.image_column, path)
    table = without_guards(table, [column] if column else [])
    typed = table[column] if column else pd.Series("a row", index=table.index, dtype=object)
    if not column and (options.manifest is not None or options.pattern):
        raise InputError(f"{path}: no column names the images. Call it 'image', or give --image-column")
    named = (
        image_facts(typed, options.manifest, path, options.pattern, sources=False)
        if column
        else no_facts(table.index)
    )
    patient_column = options.patient_column or ("group" if is_stored and "group" in table else None)
    facts = named if options.pattern else with_own_columns(named, table, patient_column, path)
    if column:
        facts = with_folders(facts, typed)

    labelling = _label_columns(table, column, options, path)
    labels, answers = table[labelling], table.drop(columns=[*labelling, *filter(None, [column])])
    # A stored 1 is the positive class of its task, whichever that is.
    overruled = options.label_column is not None or (is_stored and options.positive is None)
    truth = find_truth(labels, answers, named, overruled, options, path)
    placed = _placed(typed, truth.labels, path, notes)
    if not placed.all():
        labels, answers, facts, typed = (each[placed] for each in (labels, answers, facts, typed))
        truth = truth._replace(labels=truth.labels[placed])
    classes, label = numbered_labels(truth, labels, answers, options, path, notes)
    if options.label_column and len(classes) == 2:
        _note_overruled(facts["label"], label, classes)
    outputs = read_outputs(answers, label, classes, options)

    runs = run_numbers(answers)
    names = facts["source"] if options.manifest is not None else image_names(typed, facts) if column else None
    items = row_items(answers, runs, names, kind)
    if items.by_position:
        refuse_pooled_models(answers, label, path)
    grouped = filled(facts["group"])
    if grouped.any() and not grouped.all():
        notes.append(
            f"No patient is known for {(~grouped).sum():,} rows ({lines(typed.index[~grouped])}), so they "
            "count as independent and the intervals may be too narrow."
        )
    group = joined_by_listing(facts, "group").where(grouped).astype("category")
    rows = _as_hold_outs(runs.assign(image=items.ids), notes)
    rows = drop_repeated(rows.assign(group=group, label=label, **outputs.columns()), typed, path, notes)
    _note_absent_classes(rows["label"], answers, classes)
    return Predictions(
        path=path,
        subset=subset,
        rows=rows,
        typed=typed,
        items=items,
        classes=classes,
        probabilities=outputs.probabilities is not None,
        unit=_unit(facts, is_stored or options.arrays),
        left_out=int((~placed).sum()),
    )


def _unit(facts: pd.DataFrame, is_unnamed: bool) -> str | None:
    if not filled(facts["group"]).any():
        return None
    are_patients = "listed" in facts or np.array_equal(facts["group"].to_numpy(), facts["patient"].to_numpy())
    return "group" if is_unnamed else "patient" if are_patients else "slide"


def _label_columns(table: pd.DataFrame, names: str | None, options: Options, path: str) -> list[str]:
    if chosen := find_column(table, [], path, options.label_column):
        return [chosen]
    outputs = {column_key(name) for name in (options.prediction_column, options.score_column) if name}
    found = label_columns(table.head(0).drop(columns=[names] if names else []))  # `x` may be the image
    return [each for each in found if column_key(each) not in outputs]


def _placed(images: pd.Series, truth: pd.Series, path: str, notes: list[str]) -> np.ndarray:
    placed = filled(truth) & filled(images)
    if not placed.any():
        raise InputError(
            f"{path}: no label is known for {listing(images.unique(), 3)}. Labels come from BreakHis names, "
            "from the file's column 'label' (or --label-column), or from a --manifest that lists these images"
        )
    if not placed.all():
        left = images[~placed]
        notes.append(
            f"Left out {len(left):,} of {len(images):,} rows, whose label is unknown "
            f"({lines(left.index)}): {listing(left.unique(), 3)}."
        )
    return placed


def _note_overruled(named: pd.Series, label: pd.Series, classes: Classes) -> None:
    known = named[filled(named)]
    differs = label[known.index] != label[known.index].groupby(known).transform("median").round()
    if differs.any():
        classes.notes.append(
            f"Conflicting labels on {lines(known.index[differs])}: the chosen column is followed."
        )


def _note_absent_classes(label: pd.Series, table: pd.DataFrame, classes: Classes) -> None:
    present = set(label.unique())
    if absent := [name for number, name in enumerate(classes.names) if number not in present]:
        classes.notes.append(f"No image is labelled {listing(absent)}.")
    for column in matching_columns(table, FOLD_COLUMNS):
        for fold, found in label.groupby(table[column]).unique().items():
            if lacking := [classes.names[number] for number in sorted(present - set(found))]:
                classes.notes.append(f"Fold {fold} lacks the class {listing(lacking)}.")


def _as_hold_outs(runs: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Folds that share images are repeats of a hold-out."""
    if runs["fold"].any() and runs.drop_duplicates().duplicated(["repeat", "seed", "image"]).any():
        notes.append("Some images are in several folds, so each fold is scored as a hold-out.")
        return runs.assign(repeat=runs.groupby(["repeat", "fold"]).ngroup(), fold=0)
    return runs
