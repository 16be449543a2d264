"""RBF support vector machines for a whole grid from one Gram matrix."""

from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np
from sklearn import config_context
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.svm import SVC

from histobench.methods.shared.candidate import Candidate
from histobench.methods.shared.settings import Svm

GRAM_LIMIT = 10_000  # training images, at which distances and kernel take 1.6 GB


def svm_candidates(
    settings: Svm, train: np.ndarray, label: np.ndarray, validation: np.ndarray
) -> Iterator[Candidate]:
    """The solutions of `SVC(C=c, gamma=gamma / features)` in grid order: by c, then by gamma."""
    search = _on_gram_matrix if len(train) <= GRAM_LIMIT else _on_features
    found = {(c.settings["c"], c.settings["gamma"]): c for c in search(settings, train, label, validation)}
    return (found[point] for point in product(settings.c, settings.gamma))


def _on_gram_matrix(
    settings: Svm, train: np.ndarray, label: np.ndarray, validation: np.ndarray
) -> list[Candidate]:
    candidates = []
    with config_context(assume_finite=True):
        distances = [euclidean_distances(part, train, squared=True) for part in (train, validation)]
        kernels = [np.empty_like(part) for part in distances]
        for gamma in settings.gamma:
            width = gamma / train.shape[1]
            for distance, kernel in zip(distances, kernels, strict=True):
                np.exp(np.multiply(distance, -width, out=kernel), out=kernel)
            for c in settings.c:
                svm = SVC(C=c, kernel="precomputed").fit(kernels[0], label)
                estimator = partial(_with_rbf_kernel, svm, width, train)
                candidates.append(Candidate({"c": c, "gamma": gamma}, svm.predict(kernels[1]), estimator))
    return candidates


def _with_rbf_kernel(svm: SVC, width: float, train: np.ndarray) -> SVC:
    """Make a machine fitted on a precomputed kernel take features, as if it had been fitted on them."""
    svm.set_params(kernel="rbf", gamma=width)
    svm._gamma = width
    svm.support_vectors_ = train[svm.support_]
    svm.shape_fit_, svm.n_features_in_ = train.shape, train.shape[1]
    return svm


def _on_features(
    settings: Svm, train: np.ndarray, label: np.ndarray, validation: np.ndarray
) -> list[Candidate]:
    """Slower, in memory that grows only with the features: the winner is fitted again rather than kept."""

    def fit(c: float, gamma: float) -> SVC:
        return SVC(C=c, gamma=gamma / train.shape[1]).fit(train, label)

    return [
        Candidate({"c": c, "gamma": gamma}, fit(c, gamma).predict(validation), partial(fit, c, gamma))
        for c, gamma in product(settings.c, settings.gamma)
    ]
