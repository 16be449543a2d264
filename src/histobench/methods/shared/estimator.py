"""What every scikit-learn model offers: flat, unscaled rows in, a stock classifier out."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from histobench.core.outputs import Outputs
from histobench.methods.shared.settings import Method

NEVER = -1e9  # the margin of a class that training lacked
ANSWERED_AT_ONCE = 1024


@dataclass(frozen=True)
class Trained:
    classifier: Any  # its `classes_` are the class numbers that training held
    chosen: dict[str, Any] = field(default_factory=dict)
    inner_counts: np.ndarray | None = None  # the confusion matrix of that choice, over the inner folds


class Estimator(Method):
    family = "estimators"
    seeded = False
    cheap = True
    max_rows: ClassVar[int | None] = None  # of one run's training

    @property
    def gives_probabilities(self) -> bool:
        return False

    def fit(self, x: np.ndarray, y: np.ndarray, units: np.ndarray, seed: int) -> Trained:
        """`y` holds two classes or more. Rows of one unit belong on one side of any inner split."""
        raise NotImplementedError

    def answer(self, classifier: Any, x: np.ndarray) -> Outputs:
        """Outputs over the classifier's own `classes_`."""
        predicted = np.searchsorted(classifier.classes_, classifier.predict(x))
        two, has_margins = len(classifier.classes_) == 2, hasattr(classifier, "decision_function")
        probabilities = classifier.predict_proba(x) if hasattr(classifier, "predict_proba") else None
        # Of more classes, a decision function may be logits, which rank no class against the rest.
        if has_margins and (two or probabilities is None):
            margins = classifier.decision_function(x)
            margins = np.column_stack([-margins, margins]) if two else margins
        elif probabilities is not None:
            logits = np.log(np.maximum(probabilities, np.finfo(float).tiny, dtype=float))
            margins = Outputs.of_logits(logits).margins
        else:
            margins = 2 * np.eye(len(classifier.classes_))[predicted] - 1
        return Outputs(predicted, margins, probabilities)

    def outputs(self, classifier: Any, features: np.ndarray, rows: np.ndarray, classes: int) -> Outputs:
        """The answers for these rows, with a column for each of the task's classes."""
        known = classifier.classes_
        predicted, margins = np.empty(len(rows), int), np.full((len(rows), classes), NEVER)
        probabilities = np.zeros_like(margins)
        if len(known) == 1:
            predicted[:], margins[:, known], probabilities[:, known] = known, -NEVER, 1
            return Outputs(predicted, margins, probabilities if self.gives_probabilities else None)
        for start in range(0, len(rows), ANSWERED_AT_ONCE):
            block = slice(start, start + ANSWERED_AT_ONCE)
            answer = self.answer(classifier, flat(features[rows[block]]))
            predicted[block], margins[block, known] = known[answer.predicted], answer.margins
            if answer.probabilities is not None:
                probabilities[block, known] = answer.probabilities
        return Outputs(predicted, margins, None if answer.probabilities is None else probabilities)


def flat(inputs: np.ndarray) -> np.ndarray:
    return inputs.reshape(len(inputs), -1).astype(np.float64)
