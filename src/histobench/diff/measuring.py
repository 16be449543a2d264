"""The change in one score between two sets of predictions, and its verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from histobench.scoring.metrics import metric_names
from histobench.scoring.paired import PLACE, Difference, drop, holm, same_images, verdict
from histobench.scoring.resampling import resample

MIN_RUNS = 3  # two runs of a model that sometimes collapses agree too often by chance
MAX_SPLITS = 10  # more are pooled in turn, since a small one may lack a class
_LOWER_IS_BETTER = ("fpr", "fnr")
_UNKNOWN = Difference(np.nan)


@dataclass(frozen=True)
class Change:
    """Of one model, task and protocol."""

    verdict: str
    reason: str = ""
    before: float = np.nan
    after: float = np.nan
    difference: Difference = _UNKNOWN
    p_holm: float = np.nan
    may_hide_drop: bool = False  # it is not `worse`, but its interval reaches past the tolerance


def measure_change(
    before: pd.DataFrame,
    after: pd.DataFrame,
    seeded: Sequence[bool],
    metric: str,
    resamples: int,
    seed: int,
    classes: Sequence[int] = (2, 2),
) -> Change:
    """`seeded` says, for each side, whether training is random. `judge_changes` gives the final verdict."""
    sides, remark = _on_shared_repeats(before, after)
    if classes[0] == classes[1] and _same_answers(*sides, metric):
        return Change("no change")
    if any(metric not in metric_names(count) for count in classes):
        return Change("undetermined", f"{metric} needs two classes")
    old, new = (
        resample(rows, resamples, seed, count, auc=metric == "auc")
        for rows, count in zip(sides, classes, strict=True)
    )
    values = old.value(metric), new.value(metric)
    if classes[0] != classes[1] or not same_images(*sides, PLACE):
        return Change("not paired", "the test sets differ", *values)
    reason = f"{metric} is undefined" if np.isnan(values).any() else new.no_interval
    seeds = [
        len(side.values_by("seed", metric)) for side, random in zip((old, new), seeded, strict=True) if random
    ]
    by_split = np.empty(0)
    if not reason and min(seeds, default=MIN_RUNS) < MIN_RUNS:
        by_split = _by_split(sides[1], metric, classes[1]) - _by_split(sides[0], metric, classes[0])
        if len(by_split := by_split[~np.isnan(by_split)]) < MIN_RUNS:
            reason = f"needs {MIN_RUNS} splits or seeds (training.seeds)"
    if reason:
        return Change("undetermined", reason, *values, Difference(values[1] - values[0]))
    return Change("undetermined", remark, *values, -drop(old, new, metric, by_split))


def judge_changes(changes: Sequence[Change], metric: str, tolerance: float) -> list[Change]:
    """Any one `worse` is a regression, so p is corrected. A pass needs every interval, so they are not."""
    sign = -1 if metric in _LOWER_IS_BETTER else 1

    def judged(change: Change, p: float) -> Change:
        gap = change.difference
        found = verdict(sign * gap.value, p)
        ruled_out = min(sign * gap.low, sign * gap.high) > -tolerance
        return replace(change, verdict=found, p_holm=p, may_hide_drop=found != "worse" and not ruled_out)

    adjusted = holm([change.difference.p for change in changes])
    return [change if np.isnan(p) else judged(change, p) for change, p in zip(changes, adjusted, strict=True)]


def _on_shared_repeats(
    before: pd.DataFrame, after: pd.DataFrame
) -> tuple[tuple[pd.DataFrame, pd.DataFrame], str]:
    old, new = (set(rows["repeat"].unique()) for rows in (before, after))
    if old == new or not (shared := old & new):
        return (before, after), ""
    sides = before[before["repeat"].isin(shared)], after[after["repeat"].isin(shared)]
    return sides, f"on {len(shared)} of {len(old | new)} repeats"


def _by_split(rows: pd.DataFrame, metric: str, classes: int) -> np.ndarray:
    """The metric on each split. Every split is trained on anew, from a seed of its own."""
    split = rows.groupby(PLACE).ngroup()
    scored = resample(
        rows.assign(repeat=split % MAX_SPLITS, fold=split, seed=0), 0, 0, classes, metric == "auc"
    )
    return scored.by_pass[metric]


def _same_answers(before: pd.DataFrame, after: pd.DataFrame, metric: str) -> bool:
    """In all that the metric reads, in any order of rows."""
    margins = before.columns.intersection(after.filter(regex="^margin").columns)
    return same_images(before, after, [*PLACE, "seed", *(margins if metric == "auc" else ["predicted"])])
