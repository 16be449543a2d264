"""The data of the curves and of `dvc plots`: summaries of a task's runs under its main protocol."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd

from histobench.report.study import Study
from histobench.scoring.metrics import CELLS
from histobench.tables.markup import spreadsheet_text

LEARNED = {"loss": "Loss", "accuracy": "Accuracy", "mcc": "MCC"}
_FPR = np.linspace(0, 1, 101)


def learning_curves(study: Study) -> pd.DataFrame:
    """A row per task, model, part and epoch."""
    main = pd.DataFrame(
        [(task, study.main_protocol(task)) for task in study.tasks], columns=["task", "protocol"]
    )
    keys = ["task", "model", "part", "epoch"]
    histories = [study.results.history(model).assign(model=model) for model in study.models]
    if not (histories := [history for history in histories if len(history)]):
        return pd.DataFrame(columns=[*keys, *LEARNED])
    rows = pd.concat(histories).merge(main).replace([np.inf, -np.inf], np.nan)
    return rows.groupby(keys, sort=False)[list(LEARNED)].median().round(4).reset_index()


def roc_curves(study: Study) -> pd.DataFrame:
    """A row per task, model and point. Runs are averaged, not pooled: their scores have no common scale."""
    points = []
    for task in study.tasks:
        for model, rows in study.main_predictions(task).groupby("model", sort=False):
            label, score = rows["label"].to_numpy(), rows["score"].to_numpy(float)
            runs = rows.groupby(["repeat", "fold", "seed"]).indices.values()
            usable = [run for run in runs if 0 < label[run].mean() < 1 and not np.isnan(score[run]).any()]
            if usable:
                recall = np.mean([_recall_at_each_fpr(label[run], score[run]) for run in usable], axis=0)
                x, y = np.append(0, _FPR.round(2)), np.append(0, recall.round(4))
                flat = np.pad((y[:-2] == y[1:-1]) & (y[1:-1] == y[2:]), 1)  # such a point adds nothing
                curve = zip(x[~flat], y[~flat], strict=True)
                points += [(task, model, *point) for point in curve]
    return pd.DataFrame(points, columns=["task", "model", "fpr", "recall"])


def _recall_at_each_fpr(label: np.ndarray, score: np.ndarray) -> np.ndarray:
    thresholds, step = np.unique(-score, return_inverse=True)
    true, false = (np.bincount(step[label == side], minlength=len(thresholds)).cumsum() for side in (1, 0))
    # A hair to the right, so that a vertical step counts at its top.
    return np.interp(_FPR + 1e-9, np.append(0, false / false[-1]), np.append(0, true / true[-1]))


def dvc_plots(study: Study, curves: pd.DataFrame, roc: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each file's path below plots/, and its rows. DVC draws a plot per file, under the path as its title."""

    def path(kind: str, task: str, model: str) -> str:
        mark = "-generated" * study.dataset(task)["generated"]
        return f"{kind}/{task}-{study.main_protocol(task)}{mark}/{model}.csv"

    for (task, model), rows in curves.groupby(["task", "model"]):
        for metric in LEARNED:
            yield (
                path(metric, task, model),
                rows.pivot(index="epoch", columns="part", values=metric).reset_index(),
            )
    for (task, model), rows in roc.groupby(["task", "model"]):
        yield path("roc", task, model), rows[["fpr", "recall"]]
    for task in study.tasks:
        classes = map(spreadsheet_text, study.classes(task))
        cells = pd.DataFrame(product(classes, repeat=2), columns=["actual", "predicted"])
        for model, entry in study.entries(task).items():  # DVC counts rows
            counts = [round(entry["counts"][cell]) for cell in CELLS]
            yield path("confusion", task, model), cells.loc[cells.index.repeat(counts)]
