"""A user's predictions, matched to the stored splits of a study."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from histobench.core.errors import InputError
from histobench.core.formats import FORMAT, PREDICTION_COLUMNS, RUN_KEYS
from histobench.foreign.images import without_guards
from histobench.foreign.predictions.classes import Classes
from histobench.foreign.predictions.options import Options
from histobench.foreign.predictions.outputs import read_outputs
from histobench.foreign.predictions.rows import drop_repeated, only_test_rows, without_empty_columns
from histobench.study.params import Params
from histobench.study.results import Results
from histobench.tables.by_image import label_columns, manifest_rows, read_image_table
from histobench.tables.columns import find_column, lines, listing, matching_columns, numbers


def study_predictions(params: Params, path: Path, notes: list[str]) -> tuple[pd.DataFrame, bool]:
    """The predictions in the stored format, and whether their score is a probability."""
    results = Results(params.paths.results)
    table, image_column = read_image_table(path)
    table = only_test_rows(without_guards(table, [image_column]), path, notes)
    protocols = _named(table, "protocol", params.protocol_names, path)
    stored, probabilities = [], True
    for task, images in _images_by_task(params, table, image_column, protocols, path, notes).items():
        rows = without_empty_columns(table.loc[images.index])
        classes = Classes(path, params.tasks[task].classes, notes, in_order=True)
        classes.add_titles(results.dataset(params.tasks[task].dataset).get("class_titles", {}))
        labelling = label_columns(rows)
        for column in labelling:
            classes.learn(rows[column], images["label"])
        answers = rows.drop(columns=[image_column, *labelling])
        outputs = read_outputs(answers, images["label"], classes, Options())
        probabilities &= outputs.probabilities is not None
        images = images.assign(task=task, protocol=protocols, **outputs.columns())
        for protocol, tested in images.groupby("protocol"):
            split = results.split(protocol)
            tests = split[(split["task"] == task) & (split["part"] == "test")]
            stored.append(_in_runs(tested, rows.loc[tested.index], tests, path, notes))
            notes.append(f"Covers task {task!r} under protocol {protocol!r}.")
    predictions = pd.concat(stored).sort_values([*RUN_KEYS, "image"])
    return predictions[list(dict.fromkeys([*PREDICTION_COLUMNS, *predictions]))], probabilities


def _named(table: pd.DataFrame, key: str, known: list[str], path: Path) -> pd.Series:
    """Each row's task or protocol. The column may be absent where the study has only one."""
    column = find_column(table, [key], path)
    if column is None:
        if len(known) != 1:
            raise InputError(
                f"{path}: which {key} made it? Add a column {key!r} with one of {listing(known, 20)}"
            )
        return pd.Series(known[0], index=table.index)
    names = table[column].str.lower().map({name.lower(): name for name in known})
    if len(unknown := table.index[names.isna()]):
        raise InputError(
            f"{path}: {lines(unknown)}: the {key} {table[column][unknown[0]]!r} "
            f"is not one of {listing(known, 20)}"
        )
    return names


def _images_by_task(
    params: Params, table: pd.DataFrame, image_column: str, protocols: pd.Series, path: Path, notes: list[str]
) -> dict[str, pd.DataFrame]:
    """`image`, `group` and `label` of the table's rows in each task that it has rows for."""
    results = Results(params.paths.results)
    typed = table[image_column]
    tasks = _named(table, "task", list(params.tasks), path) if matching_columns(table, ["task"]) else None
    found, uses = {}, pd.Series(0, index=table.index)
    for name, task in params.tasks.items():
        cells = typed if tasks is None else typed[tasks == name]
        datasets = protocols.map({each: params.test_dataset(name, each) for each in params.protocol_names})
        placed = [
            results.task_images(name, task, dataset)
            .reindex(manifest_rows(of_dataset, results.manifest(dataset), path))
            .set_axis(of_dataset.index)
            for dataset, of_dataset in cells.groupby(datasets)
        ]
        if placed and len(images := pd.concat(placed).dropna(subset="image")):
            found[name] = images[["image", "group"]].assign(label=images["target"].astype(int))
            uses[images.index] += 1
    if not found:
        raise InputError(f"{path}: names no image of the study's tasks. It starts with {listing(typed, 3)}")
    if (uses > 1).any():
        raise InputError(
            f"{path}: several tasks use {typed[uses > 1].iloc[0]!r}. "
            f"Add a column 'task' with one of {listing(found)}"
        )
    if len(unused := typed[uses == 0]):
        notes.append(
            f"Left out {len(unused):,} rows that no task uses ({lines(unused.index)}): {listing(unused, 3)}."
        )
    return found


def _in_runs(
    tested: pd.DataFrame, table: pd.DataFrame, tests: pd.DataFrame, path: Path, notes: list[str]
) -> pd.DataFrame:
    """Give rows of one task and protocol their runs. Each seed must cover the first repeats' test parts."""
    task, protocol = tested[["task", "protocol"]].iloc[0]
    where = f"task {task!r} under protocol {protocol!r}"
    see = f"The study's splits/{protocol}.csv has each image's repeat, fold and part"
    given = {key: _whole_numbers(table, key, path) for key in ("repeat", "fold", "seed")}
    # Every k-fold scheme tests every image: only the folds show that the study's own was used.
    if given["fold"] is None and tests["fold"].nunique() > 1:
        raise InputError(f"{path}: {where} has several folds. Add a column 'fold'. {see}")
    if given["repeat"] is None and tests["repeat"].nunique() > 1:
        notes.append(f"No column 'repeat', so the rows of {where} are of its first repeat.")
    tested = tested.assign(**{key: 0 if values is None else values for key, values in given.items()})
    folds = tests.set_index(["repeat", "image"])["fold"]
    wrong = tested["fold"] != folds.reindex(pd.MultiIndex.from_frame(tested[["repeat", "image"]])).to_numpy()
    if wrong.any():
        raise InputError(
            f"{path}: {lines(tested.index[wrong])}: {tested['image'][wrong].iloc[0]!r} is no test image of "
            f"that repeat and fold of {where}. {see}, counting from 0"
        )
    tested = drop_repeated(tested, tested["image"], path, notes)
    folds = folds[folds.index.get_level_values("repeat") <= tested["repeat"].max()]
    for seed, of_seed in tested.groupby("seed"):
        missing = folds.index.difference(pd.MultiIndex.from_frame(of_seed[["repeat", "image"]]))
        if len(missing):
            raise InputError(
                f"{path}: seed {seed} of {where} lacks {len(missing):,} of {len(folds):,} test images: "
                f"{listing(missing.get_level_values('image'), 3)}. {see}"
            )
    return tested


def _whole_numbers(table: pd.DataFrame, key: str, path: Path) -> np.ndarray | None:
    column = find_column(table, [key], path)
    if column is None:
        return None
    values = numbers(table, column, path)
    if len(wrong := table.index[values % 1 != 0]):
        raise InputError(f"{path}: {lines(wrong)}: column {column!r} needs a whole number")
    return values.astype(int)


def study_facts(name: str, predictions: pd.DataFrame, probabilities: bool) -> dict[str, Any]:
    """What a table of predictions tells of its model. The rest is null."""
    class_counts = predictions.groupby(RUN_KEYS)[["label", "predicted"]].nunique().reset_index()
    timing = ("compile_seconds", "epoch_seconds", "fit_seconds", "inference_seconds_per_image")
    environment = ("backend", "device", "processor", "precision", "deterministic", "threads", "workers")
    runs = [
        {
            **{key: run[key] for key in RUN_KEYS},
            "status": "one_class" if run["predicted"] == 1 < run["label"] else "ok",
            "parameters": None,
            "input_shape": None,
            "chosen": {},
            "converged": None,
            "absent_classes": [],
            "validation": {"accuracy": None, "balanced_accuracy": None},
            "timing": dict.fromkeys(timing),
        }
        for run in class_counts.to_dict("records")
    ]
    return {
        "format": FORMAT,
        "model": name,
        "kind": "predictions",
        "family": "predictions",
        "title": "Own predictions",
        "size": "",
        "input_title": "",
        "inputs": {},
        "settings": {},
        "training": {},
        "seeded": bool(predictions["seed"].nunique() > 1),
        "probabilities": probabilities,
        "code": None,
        "environment": {**dict.fromkeys(environment), "versions": {}},
        "runs": runs,
    }
