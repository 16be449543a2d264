"""Shrinkage LDA for a whole grid from one matrix product."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from histobench.methods.shared.candidate import Candidate
from histobench.methods.shared.settings import Lda


def lda_candidates(
    settings: Lda, train: np.ndarray, label: np.ndarray, validation: np.ndarray
) -> Iterator[Candidate]:
    """The solutions of `LinearDiscriminantAnalysis(solver="lsqr", shrinkage=s)`, in grid order."""
    images, features = train.shape
    member = np.stack([label == 0, label == 1])
    priors = member.mean(axis=1)
    means = member @ train / member.sum(axis=1, keepdims=True)
    difference = means[1] - means[0]
    centred = train - means[member[1].astype(int)]
    # With fewer images than features, Woodbury's identity gives a system of the images' size.
    dual = images < features
    product = centred @ centred.T if dual else centred.T @ centred
    mean_variance = np.trace(product) / train.size or 1.0

    for shrinkage in settings.shrinkage:
        weight, ridge = (1 - shrinkage) / images, shrinkage * mean_variance
        system = weight * product
        system[np.diag_indices_from(system)] += ridge
        factor = cho_factor(system.T, lower=True, overwrite_a=True, check_finite=False)
        if dual:
            explained = cho_solve(factor, centred @ difference, check_finite=False) @ centred
            direction = (difference - weight * explained) / ridge
        else:
            direction = cho_solve(factor, difference, check_finite=False)
        intercept = np.log(priors[1] / priors[0]) - means.mean(axis=0) @ direction
        yield Candidate(
            {"shrinkage": shrinkage},
            (validation @ direction + intercept > 0).astype(int),
            partial(_estimator, shrinkage, priors, means, direction, intercept),
        )


def _estimator(
    shrinkage: float, priors: np.ndarray, means: np.ndarray, direction: np.ndarray, intercept: float
) -> LinearDiscriminantAnalysis:
    """The stock estimator as its own `fit` leaves it, less the covariance, which no prediction reads."""
    lda = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=shrinkage)
    lda.classes_, lda.priors_, lda.means_ = np.arange(2), priors, means
    lda.coef_, lda.intercept_ = direction[None], np.array([intercept])
    lda.n_features_in_ = len(direction)
    return lda
