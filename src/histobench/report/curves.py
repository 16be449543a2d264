"""Learning and ROC curves, as means over a task's runs under its main protocol."""

import numpy as np
import pandas as pd

from histobench.report.study import Study

LEARNED = {"loss": "Loss", "accuracy": "Accuracy", "mcc": "MCC"}
_FPR = np.linspace(0, 1, 101)


def learning_curves(study: Study) -> pd.DataFrame:
    """A row per task, model, part and epoch."""
    main = pd.DataFrame(
        [(task, study.main_protocol(task)) for task in study.tasks], columns=["task", "protocol"]
    )
    keys = ["task", "protocol", "model", "part", "epoch"]
    histories = [study.results.history(model).assign(model=model) for model in study.models]
    if not (histories := [history for history in histories if len(history)]):
        return pd.DataFrame(columns=[*keys, *LEARNED])
    rows = pd.concat(histories).merge(main).replace([np.inf, -np.inf], np.nan)
    return rows.groupby(keys, sort=False)[list(LEARNED)].mean().round(4).reset_index()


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
                curve = zip([0, *_FPR.round(2)], [0, *recall.round(4)], strict=True)
                points += [(task, study.main_protocol(task), model, *point) for point in curve]
    return pd.DataFrame(points, columns=["task", "protocol", "model", "fpr", "recall"])


def _recall_at_each_fpr(label: np.ndarray, score: np.ndarray) -> np.ndarray:
    thresholds, step = np.unique(-score, return_inverse=True)
    true, false = (np.bincount(step[label == side], minlength=len(thresholds)).cumsum() for side in (1, 0))
    # A hair to the right, so that a vertical step counts at its top.
    return np.interp(_FPR + 1e-9, np.append(0, false / false[-1]), np.append(0, true / true[-1]))
