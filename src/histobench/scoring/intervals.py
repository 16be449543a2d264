"""95% intervals whose unit is the group. docs/reference/statistics.md gives the method and its coverage."""

from typing import Any, TypedDict

import numpy as np
import pandas as pd
from scipy.special import betaincinv, ndtri, stdtrit

from histobench.scoring.calibration import calibration
from histobench.scoring.design import design
from histobench.scoring.metrics import CELLS
from histobench.scoring.resampling import Resampled, resample

TAIL = 0.025


class Estimate(TypedDict):
    value: float | None
    low: float | None
    high: float | None


def estimate(value: float, low: float = np.nan, high: float = np.nan) -> Estimate:
    return {"value": stored(value), "low": stored(low), "high": stored(high)}


def stored(number: float) -> float | None:
    """A number as the result files hold it: to six places, and None where undefined."""
    return round(float(number), 6) + 0.0 if np.isfinite(number) else None


def score_predictions(
    predictions: pd.DataFrame, *, probabilities: bool = False, resamples: int = 2000, seed: int = 0
) -> dict[str, Any]:
    """Score stored predictions of one model, task and protocol. `group` and `score` may be missing values.

    Returns `metrics` (each with `value`, `low` and `high`), `counts`, `images`, `groups` (None if none is
    known, and images count as independent), `no_interval` (None, or the reason) and `calibration`.
    """
    return summarise(predictions, resample(predictions, resamples, seed), probabilities)


def summarise(predictions: pd.DataFrame, scored: Resampled, probabilities: bool) -> dict[str, Any]:
    """`score_predictions`, for predictions that are resampled already."""
    metrics = {metric: interval(scored, metric) for metric in scored.draws}
    bins = None
    if probabilities:
        brier, ece, table = calibration(predictions)
        metrics |= {"brier": estimate(brier), "ece": estimate(ece)}
        bins = table.round(6).to_dict("list")
    counts = [int(count) if count.is_integer() else stored(count) for count in scored.counts]
    return {
        "metrics": metrics,
        "counts": dict(zip(CELLS, counts, strict=True)),
        "images": scored.images,
        "groups": len(scored.group_counts) if scored.grouped else None,
        "no_interval": scored.no_interval,
        "calibration": bins,
    }


def interval(scored: Resampled, metric: str) -> Estimate:
    value = scored.value(metric)
    if np.isnan(value) or scored.no_interval:
        return estimate(value)
    if metric == "balanced_accuracy":
        return estimate(value, *_balanced_limits(scored, value))
    if metric == "mcc":
        low, high = _limits(scored, metric, (value + 1) / 2, variance(scored.draws[metric]) / 4)
        return estimate(value, 2 * low - 1, 2 * high - 1)
    return estimate(value, *_limits(scored, metric, value, variance(scored.draws[metric])))


def mean_over_splits(predictions: pd.DataFrame, task_images: int) -> dict[str, Any]:
    """Accuracy's mean over splits, with the interval of Nadeau and Bengio: splits share training images.

    `task_images` is the size of a whole split. Seeds are averaged within a split. One split has no interval.
    """
    correct = predictions["label"] == predictions["predicted"]
    runs = correct.groupby([predictions[key] for key in ("repeat", "fold", "seed")]).agg(["mean", "size"])
    splits = runs.groupby(level=["repeat", "fold"]).mean()
    value, spread, tested = splits["mean"].mean(), splits["mean"].std(), splits["size"].mean()
    limits: tuple[float, ...] = ()
    if len(splits) > 1:
        error = spread * np.sqrt(1 / len(splits) + tested / (task_images - tested))
        reach = stdtrit(len(splits) - 1, 1 - TAIL) * error
        # Splits that happen to agree leave the doubt of so many independent images.
        low, high = _clopper_pearson(value, predictions["image"].nunique())
        limits = max(min(value - reach, low), 0), min(max(value + reach, high), 1)
    return {**estimate(value, *limits), "sd": stored(spread), "splits": len(splits)}


def variance(draws: np.ndarray) -> float:
    """Over the resamples in which the metric is defined."""
    defined = draws[~np.isnan(draws)]
    return float(defined.var()) if len(defined) else np.nan


def _limits(scored: Resampled, metric: str, share: float, share_variance: float) -> tuple[float, float]:
    evidence = design(scored, metric)
    low, high = _korn_graubard(share, share_variance, evidence.images, evidence.degrees)
    # A sample of few groups often misses the rare group that a model gets all wrong, and then looks
    # precise. So the limits reach at least to where one more group, all wrong or all right, would lead.
    groups = evidence.groups
    return min(low, share * groups / (groups + 1)), max(high, (share * groups + 1) / (groups + 1))


def _korn_graubard(share: float, share_variance: float, images: float, degrees: float) -> tuple[float, float]:
    """The exact limits for as many independent trials as give this variance."""
    binomial = share * (1 - share)
    trials = min(images, binomial / share_variance) if min(binomial, share_variance) > 1e-14 else images
    return _clopper_pearson(share, trials * (ndtri(TAIL) / stdtrit(degrees, TAIL)) ** 2)


def _clopper_pearson(share: float, trials: float) -> tuple[float, float]:
    hits, misses = share * trials, (1 - share) * trials
    low = betaincinv(hits, misses + 1, TAIL) if hits > 0 else 0.0
    high = betaincinv(hits + 1, misses, 1 - TAIL) if misses > 0 else 1.0
    return low, high


def _balanced_limits(scored: Resampled, value: float) -> tuple[float, float]:
    """Combine the limits of recall and specificity, keeping their skew (Zou and Donner's MOVER)."""
    reaches, variances = [], []
    for metric in ("recall", "specificity"):
        share = scored.value(metric)
        variances.append(variance(scored.draws[metric]))
        reaches.append(np.abs(np.subtract(_limits(scored, metric, share, variances[-1]), share)))
    # The two are correlated only through groups that hold both classes.
    correlation = 0.0
    if scored.class_sizes.all(axis=1).any() and min(variances) > 1e-14:
        covariance = (4 * variance(scored.draws["balanced_accuracy"]) - sum(variances)) / 2
        correlation = np.clip(covariance / np.sqrt(np.prod(variances)), 0, 1)
    first, second = reaches
    down, up = np.sqrt(first**2 + second**2 + 2 * correlation * first * second) / 2
    return max(value - down, 0.0), min(value + up, 1.0)
