"""Repeated simulated studies, scored by the product: the measurements behind docs/reference/statistics.md."""

from collections import Counter

import numpy as np

from histobench.diff.measuring import Change, judge_changes, measure_change
from histobench.evaluation.study_comparisons import COMPARED, Rival, against_best, leakage_gap
from histobench.scoring.intervals import interval
from histobench.scoring.paired import PRIMARY, Difference
from histobench.scoring.resampling import resample
from histobench.study.params import Scoring
from tests.scoring import simulate

SCORING = Scoring(seed=0, resamples=500)
FAMILY = 42  # 21 models under two protocols
RATE_METRICS = ("accuracy", "balanced_accuracy", "recall", "specificity", "patient_recognition_rate")


def _resample(rows, auc=False):
    return resample(rows, SCORING.resamples, classes=simulate.classes_of(rows), auc=auc)


def coverage(estimates, truth):
    """The share of intervals that hold the truth, and their mean width over the narrowest honest one.

    That is the range of the middle 95% of the estimates, which only a simulation can know.
    """
    value, low, high = np.array([[each[key] for key in ("value", "low", "high")] for each in estimates]).T
    needed = np.ptp(np.quantile(value, [0.025, 0.975]))
    return np.mean((low <= truth) & (truth <= high)), np.mean(high - low) / needed


def interval_coverage(images, rate, spread, samples, random, auc=False):
    """By metric. Where the truth is not the rate itself, it is the mean of all samples."""
    found = {}
    for _ in range(samples):
        scored = _resample(simulate.predictions(images, rate, spread, random), auc)
        for metric in scored.metrics:
            found.setdefault(metric, []).append(interval(scored, metric))
    return {
        metric: coverage(each, rate if metric in RATE_METRICS else np.mean([one["value"] for one in each]))
        for metric, each in found.items()
    }


def gap_coverage(images, rates, spreads, samples, random):
    pairs = (simulate.related(images, rates, spreads, random) for _ in range(samples))
    gaps = [leakage_gap(*(_resample(side) for side in pair)) for pair in pairs]
    return {metric: coverage([gap[metric] for gap in gaps], rates[0] - rates[1]) for metric in COMPARED}


def diff_calls(images, rates, seeds, seed_spread, samples, random, tolerance=0.02, **training):
    """The share of each verdict for one score: as the only one that changed, and as one of `FAMILY`.

    "passes" counts status 0.
    """
    others = [Change("undetermined", difference=Difference(0, p=1))] * (FAMILY - 1)
    alone, among, classes = Counter(), Counter(), [simulate.classes_of(images)] * 2
    for _ in range(samples):
        before, after = simulate.two_revisions(
            images, rates, seeds, random, seed_spread=seed_spread, **training
        )
        change = measure_change(before, after, (True, True), PRIMARY, SCORING.resamples, 0, classes)
        for calls, family in ((alone, [change]), (among, [change, *others])):
            judged = judge_changes(family, PRIMARY, tolerance)[0]
            calls[judged.verdict] += 1 / samples
            if judged.verdict in ("better", "within noise", "no change") and not judged.may_hide_drop:
                calls["passes"] += 1 / samples
    return alone, among


def marked_worse(images, models, samples, random):
    """Of equally good models: the share marked worse than the best, and the share of tables that mark any."""
    marked = []
    for _ in range(samples):
        rivals = simulate.related(images, [0.85] * models, [1.5] * models, random)
        _, marks = against_best(
            {number: Rival(each, _resample(each), SCORING) for number, each in enumerate(rivals)}
        )
        marked.append([mark["verdict"] == "worse" for mark in marks.values()])
    return np.mean(marked), np.any(marked, axis=1).mean()
