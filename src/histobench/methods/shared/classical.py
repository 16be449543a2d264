"""LDA and SVM on standardised features, with their settings chosen on validation data."""

from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from histobench.core.errors import InputError
from histobench.methods.lda import lda_candidates
from histobench.methods.shared.settings import Lda, Svm
from histobench.methods.svm import svm_candidates
from histobench.scoring.metrics import confusion, count_metrics


def fit_classical(
    settings: Lda | Svm, x_train: np.ndarray, y_train: np.ndarray, x_val: np.ndarray, y_val: np.ndarray
) -> tuple[Pipeline, dict[str, Any]]:
    """Return a stock scikit-learn pipeline, fitted on the training part alone, and its chosen settings.

    Features are flat and unscaled; labels are 0 and 1. Of equally good settings, the first in the grid wins.
    """
    if len(np.unique(y_train)) != 2:
        raise InputError(f"{settings.kind} on '{settings.input}': a training part does not hold two classes")
    scaler = StandardScaler().fit(x_train)
    train, validation = (scaler.transform(x).astype(np.float64, copy=False) for x in (x_train, x_val))
    if isinstance(settings, Lda):
        candidates = lda_candidates(settings, train, y_train, validation)
    else:
        candidates = svm_candidates(settings, train, y_train, validation)
    best = max(candidates, key=lambda candidate: _balanced_accuracy(y_val, candidate.predicted))
    return Pipeline([("scale", scaler), (settings.kind, best.estimator())]), best.settings


def _balanced_accuracy(label: np.ndarray, predicted: np.ndarray) -> float:
    """The mean recall of the classes that are present."""
    metrics = count_metrics(confusion(label, predicted))
    return float(np.nanmean([metrics["recall"], metrics["specificity"]]))
