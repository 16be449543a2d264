"""Estimators whose answer is a softmax of linear logits."""

from typing import Any

import numpy as np

from histobench.core.outputs import Outputs
from histobench.methods.shared.search import Searched


class Linear(Searched):
    @property
    def gives_probabilities(self) -> bool:
        return True

    def answer(self, classifier: Any, x: np.ndarray) -> Outputs:
        logits = classifier.decision_function(x)
        return Outputs.of_logits(logits if logits.ndim == 2 else np.column_stack([0 * logits, logits]))


def as_fitted(classifier: Any, classes: np.ndarray, slopes: np.ndarray, intercepts: np.ndarray) -> Any:
    """Give a stock linear classifier a column of `slopes` per class, as its own `fit` would leave it."""
    if len(classes) == 2:
        slopes, intercepts = np.diff(slopes), np.diff(intercepts)
    classifier.classes_, classifier.n_features_in_ = classes, len(slopes)
    classifier.coef_, classifier.intercept_ = np.ascontiguousarray(slopes.T, float), intercepts
    return classifier
