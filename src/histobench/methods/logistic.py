"""Multinomial logistic regression: the linear probe."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from pydantic import Field, PositiveFloat

from histobench.methods.shared.linear import Linear, as_fitted
from histobench.methods.shared.search import Choices, Search

MAX_STEPS = 500
TOLERANCE = 1e-4  # of the gradient, in coordinates where the loss has a curvature near 1


class Settings(Linear):
    searched = ("c",)

    c: Choices[PositiveFloat] = Field([0.001, 0.01, 0.1, 1.0, 10.0])

    @property
    def title(self) -> str:
        return "Logistic regression"

    def solve(self, x: np.ndarray, y: np.ndarray, search: Search) -> Any:
        from sklearn.linear_model import LogisticRegression

        # The penalty is the same along any axes, and along the principal ones the loss is nearly separable.
        axes = _principal_axes(x)
        turned = np.column_stack(
            [x.astype(np.float32) @ axes.astype(np.float32), np.ones(len(x), np.float32)]
        )
        latest: dict[tuple[float, bytes], np.ndarray] = {}

        def path(rows: np.ndarray, cs: list[float]) -> Iterator[np.ndarray]:
            """Solutions for rising `cs`. Each starts from another fold's, or from the one before."""
            classes, label = np.unique(y[rows], return_inverse=True)
            part, solution = turned[rows], np.zeros((len(classes), turned.shape[1]))
            for c in cs:
                key = (c, classes.tobytes())
                latest[key] = solution = _minimise(part, label, self.weights(label), c, solution)
                yield solution

        def trial(train: np.ndarray, held: np.ndarray) -> list[np.ndarray]:
            found = dict(zip(sorted(self.c), path(train, sorted(self.c)), strict=True))
            classes, unseen = np.unique(y[train]), turned[held]
            return [classes[(unseen @ found[c].T.astype(np.float32)).argmax(axis=1)] for c in self.c]

        c, classes = search.choose(trial)["c"], np.unique(y)
        start = latest.get((c, classes.tobytes()), np.zeros((len(classes), turned.shape[1])))
        solution = _minimise(turned, np.searchsorted(classes, y), self.weights(y), c, start)
        stock = LogisticRegression(C=c, class_weight="balanced" if self.class_weights else None)
        return as_fitted(stock, classes, axes @ solution[:, :-1].T, solution[:, -1])


def _principal_axes(x: np.ndarray) -> np.ndarray:
    """Orthonormal columns that span the rows."""
    if len(x) >= x.shape[1]:
        return np.linalg.eigh(x.T @ x)[1]
    squares, mixtures = np.linalg.eigh(x @ x.T)
    spanned = squares > 1e-10 * squares[-1]
    return x.T @ (mixtures[:, spanned] / np.sqrt(squares[spanned]))


def _minimise(
    x: np.ndarray, label: np.ndarray, weights: np.ndarray, c: float, start: np.ndarray
) -> np.ndarray:
    """A row of coefficients per class, by scikit-learn's objective. The last column of `x` is ones."""
    from scipy.optimize import minimize
    from scipy.special import log_softmax

    rows, shares = np.arange(len(x)), weights / len(x)
    # scikit-learn penalises the difference of two classes' rows, whose square is twice the rows' own.
    penalty = np.full(x.shape[1], (2 if len(start) == 2 else 1) / (c * len(x)))
    penalty[-1] = 0

    def log_probabilities(solution: np.ndarray) -> np.ndarray:
        return log_softmax((x @ solution.T.astype(np.float32)).T.astype(float, order="C"), axis=0)

    probabilities = np.exp(log_probabilities(start))
    doubt = (probabilities * (1 - probabilities)).mean(axis=0) * shares
    scale = (np.einsum("i,ij,ij->j", doubt.astype(np.float32), x, x) + penalty + 1e-12) ** -0.5

    def loss(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        solution = scaled.reshape(start.shape) * scale
        logs = log_probabilities(solution)
        errors = np.exp(np.maximum(logs, -50))  # smaller ones are denormal in float32, and slow
        errors[label, rows] -= 1
        gradient = (errors * shares).astype(np.float32) @ x + penalty * solution
        return (penalty * solution**2).sum() / 2 - shares @ logs[label, rows], (gradient * scale).ravel()

    options = {"maxiter": MAX_STEPS, "gtol": TOLERANCE, "ftol": 1e-9}
    found = minimize(loss, (start / scale).ravel(), jac=True, method="L-BFGS-B", options=options)
    return found.x.reshape(start.shape) * scale
