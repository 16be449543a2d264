"""The stock answers of RBF machines, from matrix products where libsvm takes a support vector at a time."""

from collections.abc import Iterable
from itertools import combinations
from typing import Any

import numpy as np

from histobench.core.outputs import Outputs

MAX_ROWS = 30_000  # at which a kernel matrix takes 7.2 GB


def squared_distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    distances = first @ second.T
    distances *= -2
    distances += np.einsum("ij,ij->i", first, first)[:, None]
    distances += np.einsum("ij,ij->i", second, second)
    return distances


def rbf(distances: np.ndarray, width: float, out: np.ndarray) -> np.ndarray:
    return np.exp(np.multiply(distances, -width, out=out), out=out)


def pipeline_answer(pipeline: Any, x: np.ndarray) -> Outputs:
    """Of a scaler and an SVC."""
    svm = pipeline[-1]
    distances = squared_distances(pipeline[0].transform(x), svm.support_vectors_)
    return kernel_answer(svm, rbf(distances, svm.gamma, out=distances))


def kernel_answer(svm: Any, kernel: np.ndarray) -> Outputs:
    """From the kernel against the support vectors."""
    classes = len(svm.classes_)
    if classes == 2:
        margin = kernel @ svm.dual_coef_[0] + svm.intercept_[0]
        return Outputs.of_positive((margin > 0).astype(int), margin, None)
    ends = np.cumsum(svm.n_support_)
    pulls = [kernel[:, own] @ svm.dual_coef_[:, own].T for own in map(slice, ends - svm.n_support_, ends)]
    pairs = zip(combinations(range(classes), 2), svm.intercept_, strict=True)
    decisions = (pulls[one][:, other - 1] + pulls[other][:, one] + shift for (one, other), shift in pairs)
    return by_votes(decisions, classes, len(kernel))


def by_votes(decisions: Iterable[np.ndarray], classes: int, rows: int) -> Outputs:
    """From each pair's margin for its first class. A class's margin is its votes, and under a third more."""
    votes, sums = np.zeros((2, classes, rows))
    for (first, second), decision in zip(combinations(range(classes), 2), decisions, strict=True):
        votes[first] += decision >= 0
        votes[second] += decision < 0
        sums[first] += decision
        sums[second] -= decision
    margins = (votes + sums / (3 * (np.abs(sums) + 1))).T
    return Outputs(margins.argmax(axis=1), margins)
