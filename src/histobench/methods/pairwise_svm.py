"""The SVM of Kather et al. 2016: an RBF machine for each pair of classes, standardised on that pair."""

from typing import Any

import numpy as np
from pydantic import PositiveFloat

from histobench.core.outputs import Outputs
from histobench.methods.shared.estimator import Estimator, Trained
from histobench.methods.shared.machines import MAX_ROWS, by_votes, pipeline_answer


class Settings(Estimator):
    max_rows = MAX_ROWS

    c: PositiveFloat = 1.0
    gamma: PositiveFloat = 1.0  # in multiples of 1 / number of features

    @property
    def title(self) -> str:
        return "Pairwise SVM"

    def fit(self, x: np.ndarray, y: np.ndarray, units: np.ndarray, seed: int) -> Trained:
        from sklearn.multiclass import OneVsOneClassifier
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler
        from sklearn.svm import SVC

        pair = make_pipeline(StandardScaler(), SVC(C=self.c, gamma=self.gamma / x.shape[1]))
        # The votes of two classes would hide the one machine's margin.
        return Trained((pair if len(np.unique(y)) == 2 else OneVsOneClassifier(pair)).fit(x, y))

    def answer(self, classifier: Any, x: np.ndarray) -> Outputs:
        if len(classifier.classes_) == 2:
            return pipeline_answer(classifier, x)
        decisions = (pipeline_answer(pair, x).margins[:, 0] for pair in classifier.estimators_)
        return by_votes(decisions, len(classifier.classes_), len(x))
