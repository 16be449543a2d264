"""The data of the curves and of `dvc plots`: summaries of a task's runs under its main protocol."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd

from histobench.core.outputs import Outputs
from histobench.report import reading
from histobench.scoring.resampling import PASS, group_index, ranked_together
from histobench.study.stored import StoredStudy

LEARNED = {"loss": "Loss", "accuracy": "Accuracy", "mcc": "MCC"}
_FPR = np.linspace(0, 1, 101)

Frames = dict[str, dict[str, pd.DataFrame]]  # by task, then by model


def main_predictions(study: StoredStudy) -> Frames:
    return _of_main_protocols(study, ((model, study.predictions(model)) for model in study.models))


def learning_curves(study: StoredStudy) -> Frames:
    """A row per part and epoch."""
    histories = _of_main_protocols(study, ((model, study.history(model)) for model in study.models))

    def medians(rows: pd.DataFrame) -> pd.DataFrame:
        epochs = rows.replace([np.inf, -np.inf], np.nan).groupby(["part", "epoch"])
        return epochs[list(LEARNED)].median().round(4).reset_index()

    return {task: {model: medians(rows) for model, rows in each.items()} for task, each in histories.items()}


def _of_main_protocols(study: StoredStudy, tables: Iterator[tuple[str, pd.DataFrame]]) -> Frames:
    frames: Frames = {task: {} for task in reading.scored_tasks(study)}
    for model, table in tables:
        for task in frames:
            rows = table[(table["task"] == task) & (table["protocol"] == study.main_protocol(task))]
            if len(rows):
                frames[task][model] = rows
    return frames


def roc_curves(study: StoredStudy, predictions: Frames) -> Frames:
    """A row per point."""
    curves: Frames = {task: {} for task in predictions}
    for task, models in predictions.items():
        for model, rows in models.items():
            if recalls := _mean_recalls(rows, len(study.tasks[task].classes)):
                x, y = np.append(0, _FPR.round(2)), np.append(0, np.mean(recalls, axis=0).round(4))
                flat = np.pad((y[:-2] == y[1:-1]) & (y[1:-1] == y[2:]), 1)  # such a point adds nothing
                curves[task][model] = pd.DataFrame({"fpr": x[~flat], "recall": y[~flat]})
    return curves


def _mean_recalls(rows: pd.DataFrame, classes: int) -> list[np.ndarray]:
    """A curve per class against the rest. Images are ranked together as they are for the AUC."""
    label, margins = rows["label"].to_numpy(), Outputs.of_rows(rows, classes, False).margins
    fold, group, curves = rows["fold"].to_numpy(), group_index(rows)[0], defaultdict(list)
    passes = rows.groupby(PASS).indices.values()
    runs = [one[part] for one in passes for part in ranked_together(fold[one], group[one])]
    for run, k in product(runs, [1] if classes == 2 else range(classes)):
        is_k, margin = label[run] == k, margins[run, k]
        if 0 < is_k.mean() < 1 and not np.isnan(margin).any():
            curves[k].append(_recall_at_each_fpr(is_k, margin))
    return [np.mean(each, axis=0) for each in curves.values()]


def _recall_at_each_fpr(label: np.ndarray, score: np.ndarray) -> np.ndarray:
    thresholds, step = np.unique(-score, return_inverse=True)
    true, false = (np.bincount(step[label == side], minlength=len(thresholds)).cumsum() for side in (1, 0))
    # A hair to the right, so that a vertical step counts at its top.
    return np.interp(_FPR + 1e-9, np.append(0, false / false[-1]), np.append(0, true / true[-1]))


def dvc_plots(study: StoredStudy, curves: Frames, roc: Frames) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each file's path below plots/, and its rows. DVC draws a plot per file, under the path as its title."""
    for task in reading.scored_tasks(study):
        folder = f"{task}-{study.main_protocol(task)}{'-generated' * study.dataset(task).generated}"
        for (model, rows), metric in product(curves[task].items(), LEARNED):
            by_part = rows.pivot(index="epoch", columns="part", values=metric)
            yield f"{metric}/{folder}/{model}.csv", by_part.reset_index()
        for model, rows in roc[task].items():
            yield f"roc/{folder}/{model}.csv", rows
        cells = pd.DataFrame(product(study.tasks[task].classes, repeat=2), columns=["actual", "predicted"])
        for model, entry in study.entries(task).items():  # DVC counts rows
            counts = np.round(entry["confusion"]).astype(int).ravel()
            yield f"confusion/{folder}/{model}.csv", cells.loc[cells.index.repeat(counts)]
