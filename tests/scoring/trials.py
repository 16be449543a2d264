"""Repeated simulated studies, scored by the product: the measurements behind docs/reference/statistics.md."""

from collections import Counter

import numpy as np

from histobench.diff.changes import Change, judge_changes, measure_change
from histobench.evaluation.study_comparisons import COMPARED, against_best, leakage_gap
from histobench.scoring.intervals import interval
from histobench.scoring.paired import PRIMARY, Difference
from histobench.scoring.resampling import resample
from tests.scoring import simulate

RESAMPLES = 2000
FAMILY = 42  # 21 models under two protocols
RATE_METRICS = ("accuracy", "balanced_accuracy", "recall", "specificity", "patient_recognition_rate")


def coverage(estimates, truth):
    """The share of intervals that hold the truth, and their mean width over the narrowest honest one.

    That is the range of the middle 95% of the estimates, which only a simulation can know.
    """
    value, low, high = np.array([[each[key] for key in ("value", "low", "high")] for each in estimates]).T
    needed = np.ptp(np.quantile(value, [0.025, 0.975]))
    return np.mean((low <= truth) & (truth <= high)), np.mean(high - low) / needed


def interval_coverage(images, rate, spread, samples, random):
    """By metric. Where the truth is not the rate itself, it is the mean of all samples."""
    found = {}
    for _ in range(samples):
        scored = resample(simulate.predictions(images, rate, spread, random), RESAMPLES)
        for metric in scored.draws:
            found.setdefault(metric, []).append(interval(scored, metric))
    return {
        metric: coverage(each, rate if metric in RATE_METRICS else np.mean([one["value"] for one in each]))
        for metric, each in found.items()
    }


def gap_coverage(images, rates, spreads, samples, random):
    pairs = (simulate.related(images, rates, spreads, random) for _ in range(samples))
    gaps = [leakage_gap(*(resample(side, RESAMPLES) for side in pair)) for pair in pairs]
    return {metric: coverage([gap[metric] for gap in gaps], rates[0] - rates[1]) for metric in COMPARED}


def diff_calls(images, rates, seeds, seed_spread, samples, random):
    """The share of each verdict for one score: as the only one that changed, and as one of `FAMILY`."""
    others = [Change("undetermined", difference=Difference(0, p=1))] * (FAMILY - 1)
    alone, among = [], []
    for _ in range(samples):
        before, after = simulate.two_revisions(images, rates, seeds, random, seed_spread=seed_spread)
        change = measure_change(before, after, (True, True), PRIMARY, RESAMPLES, 0)
        alone.append(judge_changes([change], PRIMARY)[0].verdict)
        among.append(judge_changes([change, *others], PRIMARY)[0].verdict)
    return [Counter({verdict: each.count(verdict) / samples for verdict in each}) for each in (alone, among)]


def marked_worse(images, models, samples, random):
    """Of equally good models: the share marked worse than the best, and the share of tables that mark any."""
    marked = []
    for _ in range(samples):
        rivals = simulate.related(images, [0.85] * models, [1.5] * models, random)
        _, marks = against_best({number: resample(each, RESAMPLES) for number, each in enumerate(rivals)})
        marked.append([mark["verdict"] == "worse" for mark in marks.values()])
    return np.mean(marked), np.any(marked, axis=1).mean()
