"""Scoring the controls' predictions."""

from collections.abc import Callable
from functools import cache

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from histobench.core.confusion import accuracy, balanced_accuracy, confusion
from histobench.core.errors import InputError
from histobench.core.files import read_json, write_json
from histobench.core.formats import FORMAT
from histobench.core.stored_csv import read_csv
from histobench.scoring.intervals import TAIL, Estimate, estimate, interval
from histobench.scoring.resampling import resample
from histobench.study.controls import (
    CONTROL_PREDICTIONS,
    CONTROLS,
    PLAN,
    Control,
    ControlPlan,
    Planned,
    StudyControls,
)
from histobench.study.params import Params

METRICS = {"accuracy": accuracy, "balanced_accuracy": balanced_accuracy}


def write_controls(params: Params) -> None:
    write_json(params.paths.results / CONTROLS, score_controls(params).model_dump())


def score_controls(params: Params) -> StudyControls:
    if not params.controls.run:
        return StudyControls(format=FORMAT, controls=[], skipped=[])
    if not (CONTROL_PREDICTIONS / PLAN).exists():
        raise InputError(f"{CONTROL_PREDICTIONS}: the controls have not run. Run `dvc repro`")
    plan = ControlPlan.model_validate(read_json(CONTROL_PREDICTIONS / PLAN))
    table = cache(lambda kind: read_csv(CONTROL_PREDICTIONS / f"{kind}.csv"))
    controls = [_scored(params, planned, table(planned.kind)) for planned in plan.controls]
    return StudyControls(format=FORMAT, controls=list(filter(None, controls)), skipped=plan.skipped)


def _scored(params: Params, planned: Planned, rows: pd.DataFrame) -> Control | None:
    """None where one class is tested, as an external set may have it: no score is then above chance."""
    rows = rows[rows["task"] == planned.task]
    if planned.protocol:
        rows = rows[rows["protocol"] == planned.protocol]
    if rows["label"].nunique() < 2:
        return None
    if planned.kind == "colour":
        scored = resample(rows, params.scoring.resamples, params.scoring.seed, planned.classes, auc=False)
        scores = {name: interval(scored, name) for name in METRICS}
    else:
        units = rows.groupby("repeat" if planned.kind == "shuffled" else "group")
        counts = np.array([confusion(one["label"], one["predicted"], planned.classes) for _, one in units])
        scores = {
            name: jackknife(metric, counts, rows["image"].nunique()) for name, metric in METRICS.items()
        }
    sizes = {
        "images": rows["image"].nunique(),
        "runs": rows.groupby(["repeat", "fold"]).ngroups,
        "repeats": rows["repeat"].nunique(),
    }
    return Control.model_validate(planned.model_dump() | sizes | scores)


def jackknife(metric: Callable[[np.ndarray], np.ndarray], counts: np.ndarray, images: int) -> Estimate:
    """A metric of the pooled confusion matrices, with an interval from leaving each out in turn."""
    value, units = float(metric(counts.sum(axis=0))), len(counts)
    if units < 2:
        return estimate(value)
    # All units are scored on the same images, whose own chance no spread between units shows.
    share = (value * images + 2) / (images + 4)
    variance = (units - 1) * metric(counts.sum(axis=0) - counts).var()
    reach = stdtrit(units - 1, 1 - TAIL) * np.sqrt(max(variance, share * (1 - share) / images))
    return estimate(value, max(value - reach, 0), min(value + reach, 1))
