"""Whether a model's probabilities mean what they say."""

from typing import NamedTuple

import numpy as np
from typing_extensions import TypedDict

BINS = 10


class Bins(TypedDict):
    """An item for each bin that is not empty, over all passes."""

    predicted: list[float]
    observed: list[float]
    predictions: list[int]


class Calibration(NamedTuple):
    brier: float
    ece: float
    bins: Bins


def calibration(
    label: np.ndarray, answer: np.ndarray, probabilities: np.ndarray, passes: np.ndarray
) -> Calibration:
    """Two classes are binned by the positive one's probability, and more by that of the model's answer.

    `passes` numbers each row's pass. The Brier score and the calibration error are means over passes.
    """
    usable = ((probabilities >= 0) & (probabilities <= 1)).all(axis=1)
    if not usable.any():
        return Calibration(np.nan, np.nan, {"predicted": [], "observed": [], "predictions": []})
    label, probabilities = label[usable], probabilities[usable]
    passes = np.unique(passes[usable], return_inverse=True)[1]
    rows, classes = np.arange(len(label)), probabilities.shape[1]
    binned = np.ones_like(label) if classes == 2 else answer[usable]
    stated = probabilities[rows, binned]
    squares = (probabilities**2).sum(axis=1) - 2 * probabilities[rows, label] + 1
    cell = passes * BINS + np.minimum(stated * BINS, BINS - 1).astype(int)
    count, predicted, observed, square = (
        np.bincount(cell, each, (passes.max() + 1) * BINS).reshape(-1, BINS)
        for each in (None, stated, label == binned, squares / 2 if classes == 2 else squares)
    )
    brier, ece = (
        (each.sum(axis=1) / count.sum(axis=1)).mean() for each in (square, abs(predicted - observed))
    )
    filled = count.any(axis=0)
    count, predicted, observed = (each.sum(axis=0)[filled] for each in (count, predicted, observed))
    bins: Bins = {
        "predicted": (predicted / count).round(6).tolist(),
        "observed": (observed / count).round(6).tolist(),
        "predictions": count.tolist(),
    }
    return Calibration(brier, ece, bins)
