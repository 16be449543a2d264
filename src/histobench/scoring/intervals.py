"""95% intervals whose unit is the group. docs/reference/statistics.md gives the method and its coverage."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import betaincinv, ndtri, stdtrit
from typing_extensions import TypedDict

from histobench.core.outputs import Outputs
from histobench.scoring.calibration import Bins, calibration
from histobench.scoring.design import Design
from histobench.scoring.metrics import CELLS, Metric, defined_mean
from histobench.scoring.resampling import PASS, Resampled, resample

TAIL = 0.025


class Estimate(TypedDict):
    value: float | None
    low: float | None
    high: float | None


class OverSplits(Estimate):
    sd: float | None
    splits: int


class ClassScores(TypedDict):
    """One class against the rest."""

    recall: Estimate
    precision: Estimate
    f1: Estimate
    auc: Estimate
    images: int
    groups: int | None
    no_interval: str | None


class Summary(TypedDict):
    metrics: dict[str, Estimate]
    per_class: list[ClassScores]
    confusion: list[list[int | float]]  # [label][predicted], of the mean pass
    counts: dict[str, int | float] | None  # the same as tp, fn, fp and tn, for two classes
    images: int
    groups: int | None  # None if none is known, and images count as independent
    no_interval: str | None  # the reason
    calibration: Bins | None


def estimate(value: float, low: float = np.nan, high: float = np.nan) -> Estimate:
    return {"value": stored(value), "low": stored(low), "high": stored(high)}


def stored(number: float) -> float | None:
    """A number as the result files hold it: to six places, and None where undefined."""
    return round(float(number), 6) + 0.0 if np.isfinite(number) else None


def score_predictions(
    predictions: pd.DataFrame,
    *,
    classes: int = 2,
    probabilities: bool = False,
    resamples: int = 2000,
    seed: int = 0,
) -> Summary:
    """Score stored predictions of one model, task and protocol. Groups and margins may be missing values."""
    return summarise(predictions, resample(predictions, resamples, seed, classes), probabilities)


def summarise(predictions: pd.DataFrame, scored: Resampled, probabilities: bool) -> Summary:
    """`score_predictions`, for predictions that are resampled already."""
    classes, evidence = len(scored.confusion), scored.evidence
    metrics = {metric: interval(scored, metric) for metric in scored.metrics}
    bins = None
    if (stated := Outputs.of_rows(predictions, classes, probabilities).probabilities) is not None:
        passes = predictions.groupby(PASS).ngroup().to_numpy()
        label, predicted = (predictions[name].to_numpy(int) for name in ("label", "predicted"))
        brier, ece, bins = calibration(label, predicted, stated, passes)
        metrics |= {"brier": estimate(brier), "ece": estimate(ece)}
    matrix = [[int(n) if n.is_integer() else n for n in row] for row in scored.confusion.round(6).tolist()]
    return {
        "metrics": metrics,
        "per_class": [_class_scores(scored, k) for k in range(classes)],
        "confusion": matrix,
        "counts": dict(zip(CELLS, matrix[1][::-1] + matrix[0][::-1], strict=True)) if classes == 2 else None,
        "images": scored.images,
        "groups": len(evidence.actual) if evidence.grouped else None,
        "no_interval": scored.no_interval,
        "calibration": bins,
    }


def _class_scores(scored: Resampled, k: int) -> ClassScores:
    evidence = scored.evidence
    return {
        "recall": interval(scored, ("recall", k)),
        "precision": interval(scored, ("precision", k)),
        "f1": interval(scored, ("f1", k)),
        "auc": interval(scored, ("auc", k)),
        "images": round(evidence.actual[:, k].sum()),
        "groups": evidence.groups_of(k) if evidence.grouped else None,
        "no_interval": evidence.too_few(k) or scored.no_interval,
    }


def interval(scored: Resampled, metric: Metric) -> Estimate:
    value = scored.value(metric)
    if (
        np.isnan(value)
        or scored.no_interval
        or (isinstance(metric, tuple) and scored.evidence.too_few(metric[1]))
    ):
        return estimate(value)
    if metric == "balanced_accuracy":
        return estimate(value, *_balanced_limits(scored, value))
    design = scored.evidence.design(metric)
    if metric == "mcc":
        low, high = _limits(design, (value + 1) / 2, variance(scored.draws[metric]) / 4)
        return estimate(value, 2 * low - 1, 2 * high - 1)
    return estimate(value, *_limits(design, value, variance(scored.draws[metric])))


def mean_over_splits(predictions: pd.DataFrame, split_images: int) -> OverSplits:
    """Accuracy with the interval of Nadeau and Bengio, from its spread over overlapping splits.

    `split_images` is the size of a whole split. Seeds are averaged within a split. One split has no interval.
    """
    correct = predictions["label"].to_numpy() == predictions["predicted"].to_numpy()
    places = [pd.factorize(predictions[key].to_numpy())[0] for key in ("repeat", "fold", "seed")]
    shape = [each.max() + 1 for each in places]
    run = np.ravel_multi_index(places, shape)
    right, size = (np.bincount(run, each, np.prod(shape)).reshape(shape) for each in (correct, None))
    with np.errstate(invalid="ignore"):
        value = float(np.nanmean(right.sum(axis=1) / size.sum(axis=1)))
        splits = defined_mean(right / size, axis=2)[size.any(axis=2)]
    spread, tested = splits.std(ddof=1) if len(splits) > 1 else np.nan, size[size > 0].mean()
    limits: tuple[float, ...] = ()
    if len(splits) > 1:
        error = spread * np.sqrt(1 / len(splits) + tested / (split_images - tested))
        reach = stdtrit(len(splits) - 1, 1 - TAIL) * error
        # Splits that happen to agree leave the doubt of so many independent images.
        low, high = _clopper_pearson(value, predictions["image"].nunique())
        limits = max(min(value - reach, low), 0), min(max(value + reach, high), 1)
    return {**estimate(value, *limits), "sd": stored(spread), "splits": len(splits)}


def variance(draws: np.ndarray) -> float:
    """Over the resamples in which the metric is defined."""
    defined = draws[~np.isnan(draws)]
    return float(defined.var()) if len(defined) else np.nan


def _limits(design: Design, share: float, share_variance: float) -> tuple[float, float]:
    low, high = _korn_graubard(share, share_variance, design.images, design.degrees)
    # A sample of few groups often misses the rare group that a model gets all wrong, and then looks
    # precise. So the limits reach at least to where one more group, all wrong or all right, would lead.
    groups = design.groups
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
    """Combine the limits of the classes' recalls, keeping their skew (Zou and Donner's MOVER)."""
    recalls = [("recall", int(k)) for k in scored.evidence.present]
    variances = np.array([variance(scored.draws[metric]) for metric in recalls])
    reaches = []
    for metric, of_recall in zip(recalls, variances, strict=True):
        share, design = scored.value(metric), scored.evidence.design(metric)
        # A sum of many variances is better known than each of them, so no class's doubt counts in full.
        design = replace(design, degrees=design.degrees * (len(recalls) - 1))
        reaches.append(np.abs(np.subtract(_limits(design, share, of_recall), share)))
    # Recalls are correlated only through groups that hold several classes. This is the mean over their pairs.
    correlation = 0.0
    if scored.evidence.mixed and (pairs := np.sqrt(variances).sum() ** 2 - variances.sum()) > 1e-9:
        covariances = len(recalls) ** 2 * variance(scored.draws["balanced_accuracy"]) - variances.sum()
        correlation = np.clip(covariances / pairs, 0, 1)
    apart, together = np.square(reaches).sum(axis=0), np.sum(reaches, axis=0) ** 2
    down, up = np.sqrt(apart + correlation * (together - apart)) / len(recalls)
    return max(value - down, 0.0), min(value + up, 1.0)
