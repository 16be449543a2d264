"""Anybody's table of predictions, in the stored format that the statistics take."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from histobench.core.errors import InputError
from histobench.core.formats import PREDICTION_COLUMNS
from histobench.foreign.images import (
    identities,
    image_facts,
    naming_column,
    no_facts,
    with_own_columns,
    without_guards,
)
from histobench.foreign.predictions.classes import Classes
from histobench.foreign.predictions.files import Table, outcomes
from histobench.foreign.predictions.options import Options
from histobench.foreign.predictions.outputs import read_outputs
from histobench.foreign.predictions.rows import (
    drop_repeated,
    only_test_rows,
    run_numbers,
    select_rows,
    without_empty_columns,
)
from histobench.foreign.predictions.truth import (
    PositiveClassError,
    answered_classes,
    choose_classes,
    class_names,
    class_titles,
    known_labels,
    own_labels,
)
from histobench.tables.by_image import LABEL_COLUMNS
from histobench.tables.columns import column_key, filled, find_column, lines, listing, matching_columns

APART = ["model", "task", "protocol"]  # columns whose values are never pooled
_PLACE_COLUMNS = ["loc_x", "loc_y"]  # of a tile on its slide


@dataclass(frozen=True)
class Predictions:
    path: str
    subset: dict[str, str]  # the values of the columns in APART
    rows: pd.DataFrame
    typed: pd.Series  # each row's name in the file
    item: str  # what a row is: an image, a slide or a patient
    by_position: bool  # whether only its position tells a row from the others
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
                results.append(replace(_read(rows, options, path, list(dict.fromkeys(notes))), subset=subset))
        except PositiveClassError as error:
            for column in matching_columns(cells, ["task"]):
                if len(tasks := cells[column].unique()) > 1:
                    raise InputError(
                        f"{error}. Column {column!r} holds {listing(tasks)}: if their classes differ, score "
                        f"one at a time, as with --where {column + '=' + tasks[0]!r}"
                    ) from None
            raise
    return results


def _read(table: pd.DataFrame, options: Options, path: str, notes: list[str]) -> Predictions:
    is_stored = (
        list(table.columns[: len(PREDICTION_COLUMNS)]) == PREDICTION_COLUMNS and options.manifest is None
    )
    table = without_empty_columns(table)
    column, item = (None, "image") if options.arrays else naming_column(table, options.image_column, path)
    if column:
        table = without_guards(table, [column])
        named = image_facts(table[column], options.manifest, path, options.pattern)
    elif options.manifest is not None or options.pattern is not None:
        raise InputError(f"{path}: no column names the images. Call it 'image', or give --image-column")
    else:
        named = no_facts(table.index)
    patient_column = options.patient_column or ("group" if is_stored and "group" in table else None)
    facts = named if options.pattern else with_own_columns(named, table, patient_column, path)
    label_columns = _label_columns(table, options, path)
    answers = table.drop(columns=[*label_columns, *filter(None, [column])])
    answered = answered_classes(answers, options, path)
    # A stored 1 is the positive class of its task, whichever that is.
    overruled = options.label_column is not None or (is_stored and options.positive is None)
    if label_columns and (overruled or (options.manifest is None and not filled(named["label"]).any())):
        truth = own_labels(table, label_columns)
    else:
        truth = known_labels(table, named, label_columns, answered)

    typed = table[column] if column else pd.Series("a row", index=table.index, dtype=object)
    placed = _placed(typed, truth, facts, path, notes)
    is_own_truth = any(truth.equals(table[each]) and truth.name == each for each in label_columns)
    if not placed.all():
        table, answers, named, facts, truth, typed = (
            each[placed] for each in (table, answers, named, facts, truth, typed)
        )
        answered = answered_classes(answers, options, path)
    possible = None if is_own_truth else _possible_classes(str(truth.name), options.manifest)
    names = [*options.class_columns] or class_names(list(truth.unique()), answered, answers, possible, path)
    classes = choose_classes(names, options, path, notes)
    if possible is not None:
        classes.add_titles(class_titles())
    label = classes.encode(truth)
    for each in label_columns:
        if not (is_own_truth and each == truth.name):
            classes.learn(table[each], label)
    if options.label_column and len(classes) == 2:
        _note_overruled(named["label"], label, classes)
    outputs = read_outputs(answers, label, classes, options)

    runs = run_numbers(table)
    group = facts["group"].where(filled(facts["group"])).astype("category")
    if options.manifest is not None:
        images = facts["source"]
    elif column:
        images = _images(typed, facts)
    if column and item != "image" and (places := _tile_places(table, runs.assign(image=images))) is not None:
        images, item = images + "/" + places, "image"
        by_position = not matching_columns(table, _PLACE_COLUMNS)
    elif by_position := not column:
        images = runs.groupby(["repeat", "seed"]).cumcount()
    # Numbers are far quicker than names to sort and to compare.
    image = pd.util.hash_array(images.to_numpy(object), categorize=False) if column else images
    rows = _as_hold_outs(runs.assign(image=image), notes).assign(
        group=group, label=label, **outputs.columns()
    )
    rows = drop_repeated(rows, typed, path, notes)
    _note_absent_classes(rows["label"], table, classes)
    unit = (
        "group"
        if is_stored or options.arrays
        else "patient"
        if facts["group"].equals(facts["patient"])
        else "slide"
    )
    return Predictions(
        path,
        {},
        rows,
        typed,
        item,
        by_position,
        classes,
        outputs.probabilities is not None,
        unit if len(group.cat.categories) else None,
        int((~placed).sum()),
    )


def _possible_classes(fact: str, manifest: pd.DataFrame | None) -> set[str]:
    if manifest is not None:
        return set(manifest[fact]) - {""}
    return {"benign", "malignant"} if fact == "label" else set(class_titles())


def _images(typed: pd.Series, facts: pd.DataFrame) -> pd.Series:
    """A data set's names are unique, wherever the files lie. Other names may need their folders."""
    named = filled(facts["source"])
    if named.all() or not named.any():
        return identities(typed, by_name=bool(named.all()))
    return pd.concat([identities(typed[named], by_name=True), identities(typed[~named])])[typed.index]


def _tile_places(table: pd.DataFrame, keys: pd.DataFrame) -> pd.Series | None:
    """What tells apart the rows of one slide or patient, if they are its tiles rather than repeats."""
    columns = matching_columns(table, _PLACE_COLUMNS)
    if columns:
        places = table[columns[0]] + "_" + table[columns[-1]]
        if keys.assign(place=places).duplicated().mean() < 0.25:  # older slideflow files have zeros there
            return places
    elif keys.duplicated().mean() < 0.25:
        return None
    return keys.groupby(list(keys.columns)).cumcount().astype(str).astype(object)


def _label_columns(table: pd.DataFrame, options: Options, path: str) -> list[str]:
    if chosen := find_column(table, [], path, options.label_column):
        return [chosen]
    outputs = {column_key(name) for name in (options.prediction_column, options.score_column) if name}
    columns = [each for each in matching_columns(table, LABEL_COLUMNS) if column_key(each) not in outputs]
    is_position = len(columns) > 1 and matching_columns(table, ["x"])
    return [column for column in columns if not (is_position and column_key(column) == "y")]


def _placed(
    images: pd.Series, truth: pd.Series, facts: pd.DataFrame, path: str, notes: list[str]
) -> np.ndarray:
    placed = filled(truth) & filled(images)
    if not placed.any():
        raise InputError(
            f"{path}: no label is known for {listing(images.unique(), 3)}. Labels come from BreakHis names, "
            "from the file's column 'label' (or --label-column), or from a --manifest that lists these images"
        )
    grouped = filled(facts["group"])
    if grouped[placed].any():
        placed &= grouped
    if not placed.all():
        left = images[~placed]
        notes.append(
            f"Left out {len(left):,} of {len(images):,} rows, whose label or patient cannot be placed "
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
    for column in matching_columns(table, ["fold", "kfold"]):
        for fold, found in label.groupby(table[column]).unique().items():
            if lacking := [classes.names[number] for number in sorted(present - set(found))]:
                classes.notes.append(f"Fold {fold} lacks the class {listing(lacking)}.")


def _as_hold_outs(runs: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Folds that share images are repeats of a hold-out."""
    if runs["fold"].any() and runs.drop_duplicates().duplicated(["repeat", "seed", "image"]).any():
        notes.append("Some images are in several folds, so each fold is scored as a hold-out.")
        return runs.assign(repeat=runs.groupby(["repeat", "fold"]).ngroup(), fold=0)
    return runs
