"""An RBF support vector machine. The search and the refit share one matrix of distances."""

from itertools import combinations, product
from typing import Any

import numpy as np
from pydantic import Field, PositiveFloat

from histobench.core.outputs import Outputs
from histobench.methods.shared.search import Choices, Search, Searched

SEARCHED_ROWS = 10_000


class Settings(Searched):
    searched = ("c", "gamma")
    max_rows = 30_000  # at which the kernel takes 7.2 GB

    c: Choices[PositiveFloat] = Field([0.1, 1.0, 10.0, 100.0])
    gamma: Choices[PositiveFloat] = Field([0.1, 0.3, 1.0, 3.0])  # multiples of 1 / number of features

    @property
    def title(self) -> str:
        return "SVM"

    def solve(self, x: np.ndarray, y: np.ndarray, search: Search) -> Any:
        distances, features = _squared_distances(x, x), x.shape[1]

        def trial(train: np.ndarray, held: np.ndarray) -> list[np.ndarray]:
            # libsvm works class by class, so sorted rows are read from memory in order.
            train = train[np.argsort(y[train], kind="stable")]
            within, across = (distances[np.ix_(rows, train)] for rows in (train, held))
            kernel, to_held, predicted = np.empty_like(within), np.empty_like(across), {}
            for gamma in self.gamma:
                _kernel(within, gamma / features, out=kernel)
                _kernel(across, gamma / features, out=to_held)
                is_settled = False
                for c in sorted(self.c):
                    if not is_settled:
                        svm = self._machine(kernel, y[train], c)
                        classes = svm.classes_[_answer(svm, to_held[:, svm.support_]).predicted]
                        # Where C bounds no coefficient, a larger C gives the same machine.
                        bounds = c * self.weights(y[train])[svm.support_]
                        is_settled = (np.abs(svm.dual_coef_) < 0.999 * bounds).all()
                    predicted[c, gamma] = classes
            return [predicted[point] for point in product(self.c, self.gamma)]

        point = search.choose(trial, SEARCHED_ROWS)
        width = point["gamma"] / features
        svm = self._machine(_kernel(distances, width, out=distances), y, point["c"])
        # From here it takes features, as if it had been fitted on them.
        svm.set_params(kernel="rbf", gamma=width)
        svm._gamma, svm.support_vectors_ = width, x[svm.support_]
        svm.shape_fit_, svm.n_features_in_ = x.shape, features
        return svm

    def answer(self, classifier: Any, x: np.ndarray) -> Outputs:
        """The stock answers, from one matrix product where libsvm takes a support vector at a time."""
        svm = classifier[-1]
        distances = _squared_distances(classifier[0].transform(x), svm.support_vectors_)
        return _answer(svm, _kernel(distances, svm.gamma, out=distances))

    def _machine(self, kernel: np.ndarray, y: np.ndarray, c: float) -> Any:
        from sklearn import config_context
        from sklearn.svm import SVC

        weights = "balanced" if self.class_weights else None
        with config_context(assume_finite=True):
            return SVC(C=c, kernel="precomputed", class_weight=weights, break_ties=True).fit(kernel, y)


def _squared_distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    distances = first @ second.T
    distances *= -2
    distances += np.einsum("ij,ij->i", first, first)[:, None]
    distances += np.einsum("ij,ij->i", second, second)
    return distances


def _kernel(distances: np.ndarray, width: float, out: np.ndarray) -> np.ndarray:
    return np.exp(np.multiply(distances, -width, out=out), out=out)


def _answer(svm: Any, kernel: np.ndarray) -> Outputs:
    """From the kernel against the support vectors. Of more than two classes, margins are votes."""
    classes = len(svm.classes_)
    if classes == 2:
        margin = kernel @ svm.dual_coef_[0] + svm.intercept_[0]
        return Outputs.of_positive((margin > 0).astype(int), margin, None)
    ends = np.cumsum(svm.n_support_)
    pulls = [kernel[:, own] @ svm.dual_coef_[:, own].T for own in map(slice, ends - svm.n_support_, ends)]
    votes, sums = np.zeros((2, classes, len(kernel)))
    for (first, second), intercept in zip(combinations(range(classes), 2), svm.intercept_, strict=True):
        decision = pulls[first][:, second - 1] + pulls[second][:, first] + intercept
        votes[first] += decision >= 0
        votes[second] += decision < 0
        sums[first] += decision
        sums[second] -= decision
    margins = (votes + sums / (3 * (np.abs(sums) + 1))).T  # the decisions only order equal votes
    return Outputs(margins.argmax(axis=1), margins)
