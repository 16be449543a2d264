"""Differences between two sets of predictions of the same images."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

from histobench.scoring.intervals import TAIL, Estimate, estimate, stored, variance
from histobench.scoring.resampling import Resampled

ALPHA = 2 * TAIL
PRIMARY = "balanced_accuracy"  # a model cannot raise it by favouring the larger class
PLACE = ["repeat", "fold"]  # where in a protocol an image is tested


class Tested(Estimate):
    p: float | None


class Judged(Tested):
    p_holm: float | None
    verdict: str


@dataclass(frozen=True)
class Difference:
    """The first minus the second, with its 95% interval and two-sided p. NaN where undefined."""

    value: float
    low: float = np.nan
    high: float = np.nan
    p: float = np.nan

    def __neg__(self) -> "Difference":
        return Difference(-self.value, -self.high, -self.low, self.p)

    def as_json(self) -> Tested:
        return {**estimate(self.value, self.low, self.high), "p": stored(self.p)}


def same_images(first: pd.DataFrame, second: pd.DataFrame, within: Sequence[str] = ()) -> bool:
    """Whether both test the same images, labelled and grouped alike, at each value of `within`."""
    return np.array_equal(_fingerprints(first, within), _fingerprints(second, within))


def _fingerprints(predictions: pd.DataFrame, within: Sequence[str]) -> np.ndarray:
    """The sorted hashes of the distinct test images, with their labels, groups and columns `within`."""
    columns = predictions[[*within, "image", "label"]].assign(
        group=predictions["group"].astype(object).fillna("")
    )
    return np.unique(pd.util.hash_pandas_object(columns, index=False))


def difference(first: Resampled, second: Resampled, metric: str, by_split: ArrayLike = ()) -> Difference:
    """A t interval over groups and, where a side has several, over its training seeds.

    `by_split`, the difference on each split, adds the noise of training where seeds are too few to show it.
    """
    value = first.value(metric) - second.value(metric)
    if np.isnan(value) or first.no_interval:
        return Difference(value)
    designs = first.evidence.design(metric), second.evidence.design(metric)
    # Two models that agree on every image still leave one image's worth of doubt.
    least = 1 / min(design.images for design in designs) ** 2
    parts = [(max(variance(first.draws[metric] - second.draws[metric]), least), designs[0].degrees)]
    for values in (first.values_by("seed", metric), second.values_by("seed", metric), np.array(by_split)):
        if len(values) > 1:
            parts.append((values.var(ddof=1) / len(values), len(values) - 1))
    variances, degrees = np.array(parts).T
    error = np.sqrt(variances.sum())
    pooled = variances.sum() ** 2 / (variances**2 / degrees).sum()  # Satterthwaite
    reach = stdtrit(pooled, 1 - TAIL) * error
    widest = 2 if metric == "mcc" else 1
    low, high = np.clip([value - reach, value + reach], -widest, widest)
    return Difference(value, low, high, 2 * stdtr(pooled, -abs(value) / error))


def drop(first: Resampled, second: Resampled, metric: str, by_split: ArrayLike = ()) -> Difference:
    """`difference`, with an upper limit that allows for one more group like the one that drops most.

    Drops are skewed: a few groups fail badly, and a small sample has too few of them. Fay and Feuer treat
    weighted counts in this way. It applies to accuracy and balanced accuracy, which are sums over groups.
    """
    found, evidence = difference(first, second, metric, by_split), first.evidence
    if metric not in ("accuracy", "balanced_accuracy") or np.isnan(found.high):
        return found
    excess = (evidence.hits - second.evidence.hits - found.value * evidence.actual)[:, evidence.present]
    totals = evidence.actual[:, evidence.present].sum(axis=0)
    worst = max(
        (excess / (totals.sum() if metric == "accuracy" else totals * len(totals))).sum(axis=1).max(), 0
    )
    quantile = stdtrit(evidence.design(metric).degrees, 1 - TAIL)
    return replace(
        found, high=min(found.value + worst + np.hypot(found.high - found.value, quantile * worst), 1)
    )


def holm(p_values: Sequence[float]) -> np.ndarray:
    """Holm's adjusted p-values. NaN stays NaN, and is no member of the family."""
    p = np.array(p_values, dtype=float)
    order = np.argsort(p)[: (~np.isnan(p)).sum()]
    p[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)), 1)
    return p


def verdict(value: float, adjusted_p: float) -> str:
    """Of a difference in which higher is better."""
    if np.isnan(adjusted_p):
        return "undetermined"
    if adjusted_p >= ALPHA:
        return "within noise"
    return "better" if value > 0 else "worse"


def judge(differences: Sequence[Difference]) -> list[Judged]:
    """A family of differences, each with `p_holm` and its `verdict`."""
    adjusted = holm([each.p for each in differences])
    return [
        {**each.as_json(), "p_holm": stored(p), "verdict": verdict(each.value, p)}
        for each, p in zip(differences, adjusted, strict=True)
    ]
