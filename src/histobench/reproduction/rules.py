"""When a printed accuracy is reproduced, and when a score survives. docs/reference/verdicts.md says why."""

from collections.abc import Sequence
from math import sqrt
from statistics import fmean, stdev
from typing import NamedTuple

from scipy.special import stdtrit

_TIE = 1e-9


class Tolerance(NamedTuple):
    margin: float  # accuracies this close are the same
    widest: float  # an interval that leaves more than this open confirms nothing


class Prediction(NamedTuple):
    """Where 95% of further draws of a protocol fall: the mean, give or take `reach`."""

    mean: float
    reach: float


def predict_draw(accuracies: Sequence[float]) -> Prediction:
    """From at least two draws."""
    count = len(accuracies)
    return Prediction(fmean(accuracies), stdtrit(count - 1, 0.975) * stdev(accuracies) * sqrt(1 + 1 / count))


def reproduction_verdict(ours: Prediction, printed: float, tolerance: Tolerance) -> str:
    if abs(ours.mean - printed) > max(ours.reach, tolerance.margin) + _TIE:
        return "higher" if ours.mean > printed else "lower"
    return "reproduced" if ours.reach <= tolerance.widest + _TIE else "inconclusive"


def survival_verdict(gap: float, low: float, high: float, tolerance: Tolerance) -> str:
    """From the loss of accuracy once groups are kept apart, and its 95% interval."""
    if gap > tolerance.margin:
        return "drops" if low > 0 else "inconclusive"
    return "survives" if high <= tolerance.widest else "inconclusive"
