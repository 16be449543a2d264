"""Confusion matrices, and the three scores that training chooses by. Scoring builds the rest on them.

Matrices are [..., label, predicted], over any leading axes. An undefined score is NaN.
"""

import numpy as np
from numpy.typing import ArrayLike


def confusion(label: ArrayLike, predicted: ArrayLike, classes: int) -> np.ndarray:
    cells = np.asarray(label, np.intp) * classes + np.asarray(predicted, np.intp)
    return np.bincount(cells.ravel(), minlength=classes**2).reshape(classes, classes)


@np.errstate(invalid="ignore")
def accuracy(counts: np.ndarray) -> np.ndarray:
    return np.einsum("...kk->...", counts) / counts.sum(axis=(-2, -1))


@np.errstate(invalid="ignore")
def recalls(counts: np.ndarray) -> np.ndarray:
    return np.einsum("...kk->...k", counts) / counts.sum(axis=-1)


@np.errstate(invalid="ignore")
def balanced_accuracy(counts: np.ndarray) -> np.ndarray:
    """The mean recall of the classes that are present."""
    each = recalls(counts)
    return np.nansum(each, axis=-1) / np.isfinite(each).sum(axis=-1)


@np.errstate(invalid="ignore", divide="ignore")
def mcc(counts: np.ndarray) -> np.ndarray:
    """Gorodkin's, which for two classes is Matthews's."""
    counts = np.asarray(counts, float)
    actual, answered = counts.sum(axis=-1), counts.sum(axis=-2)
    total = actual.sum(axis=-1)
    covariance = np.einsum("...kk->...", counts) * total - (actual * answered).sum(axis=-1)
    spread = (total**2 - (actual**2).sum(axis=-1)) * (total**2 - (answered**2).sum(axis=-1))
    return np.where(spread > 0, covariance / np.sqrt(spread), np.nan)
