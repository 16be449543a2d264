"""An RBF support vector machine. The search and the refit share one matrix of distances."""

from itertools import product
from typing import Any

import numpy as np
from pydantic import Field, PositiveFloat

from histobench.core.outputs import Outputs
from histobench.methods.shared.machines import (
    MAX_ROWS,
    kernel_answer,
    pipeline_answer,
    rbf,
    squared_distances,
)
from histobench.methods.shared.search import Choices, Search, Searched

SEARCHED_ROWS = 10_000


class Settings(Searched):
    searched = ("c", "gamma")
    max_rows = MAX_ROWS

    # Below 1, C can bound every coefficient. Nothing then fixes the intercept, and one class may get all.
    c: Choices[PositiveFloat] = Field([1.0, 10.0, 100.0])
    gamma: Choices[PositiveFloat] = Field([0.1, 0.3, 1.0, 3.0])  # multiples of 1 / number of features

    @property
    def title(self) -> str:
        return "SVM"

    def solve(self, x: np.ndarray, y: np.ndarray, search: Search) -> Any:
        distances, features = squared_distances(x, x), x.shape[1]

        def trial(train: np.ndarray, held: np.ndarray) -> list[np.ndarray]:
            # libsvm works class by class, so sorted rows are read from memory in order.
            train = train[np.argsort(y[train], kind="stable")]
            within, across = (distances[np.ix_(rows, train)] for rows in (train, held))
            kernel, to_held, predicted = np.empty_like(within), np.empty_like(across), {}
            for gamma in self.gamma:
                rbf(within, gamma / features, out=kernel)
                rbf(across, gamma / features, out=to_held)
                is_settled = False
                for c in sorted(self.c):
                    if not is_settled:
                        svm = self._machine(kernel, y[train], c)
                        classes = svm.classes_[kernel_answer(svm, to_held[:, svm.support_]).predicted]
                        # Where C bounds no coefficient, a larger C gives the same machine.
                        bounds = c * self.weights(y[train])[svm.support_]
                        is_settled = (np.abs(svm.dual_coef_) < 0.999 * bounds).all()
                    predicted[c, gamma] = classes
            return [predicted[point] for point in product(self.c, self.gamma)]

        point = search.choose(trial, SEARCHED_ROWS)
        width = point["gamma"] / features
        svm = self._machine(rbf(distances, width, out=distances), y, point["c"])
        # From here it takes features, as if it had been fitted on them.
        svm.set_params(kernel="rbf", gamma=width)
        svm._gamma, svm.support_vectors_ = width, x[svm.support_]
        svm.shape_fit_, svm.n_features_in_ = x.shape, features
        return svm

    def answer(self, classifier: Any, x: np.ndarray) -> Outputs:
        return pipeline_answer(classifier, x)

    def _machine(self, kernel: np.ndarray, y: np.ndarray, c: float) -> Any:
        from sklearn import config_context
        from sklearn.svm import SVC

        weights = "balanced" if self.class_weights else None
        with config_context(assume_finite=True):
            return SVC(C=c, kernel="precomputed", class_weight=weights, break_ties=True).fit(kernel, y)
