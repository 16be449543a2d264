"""Linear discriminant analysis with shrinkage. A grid shares one matrix product."""

from collections.abc import Iterator
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from histobench.methods.shared.linear import Linear, as_fitted
from histobench.methods.shared.search import Choices, Search


class Settings(Linear):
    searched = ("shrinkage",)

    shrinkage: Choices[Annotated[float, Field(gt=0, le=1)]] = Field([0.01, 0.1, 0.5, 0.9])

    @property
    def title(self) -> str:
        return "LDA"

    def solve(self, x: np.ndarray, y: np.ndarray, search: Search) -> Any:
        from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

        def trial(train: np.ndarray, held: np.ndarray) -> Iterator[np.ndarray]:
            classes, unseen = np.unique(y[train]), x[held]
            for slopes, intercepts in self._solutions(x[train], y[train], self.shrinkage):
                yield classes[(unseen @ slopes + intercepts).argmax(axis=1)]

        shrinkage, classes = search.choose(trial)["shrinkage"], np.unique(y)
        priors = [1 / len(classes)] * len(classes) if self.class_weights else None
        lda = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=shrinkage, priors=priors)
        return as_fitted(lda, classes, *next(self._solutions(x, y, [shrinkage])))

    def _solutions(
        self, x: np.ndarray, y: np.ndarray, shrinkages: list[float]
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        from scipy.linalg import cho_factor, cho_solve

        classes, label = np.unique(y, return_inverse=True)
        member, shares = np.eye(len(classes))[label], self.weights(y) / len(y)
        priors, means = shares @ member, x.T @ member / member.sum(axis=0)
        centred = x - means.T[label]
        centred *= np.sqrt(shares)[:, None]
        # With fewer images than features, Woodbury's identity gives a system of the images' size.
        dual = len(x) < x.shape[1]
        product = centred @ centred.T if dual else centred.T @ centred
        mean_variance = np.trace(product) / x.shape[1] or 1.0
        target = centred @ means if dual else means
        for shrinkage in shrinkages:
            ridge = shrinkage * mean_variance
            system = (1 - shrinkage) * product
            system[np.diag_indices_from(system)] += ridge
            factor = cho_factor(system.T, lower=True, overwrite_a=True, check_finite=False)
            slopes = cho_solve(factor, target, check_finite=False)
            if dual:
                slopes = (means - (1 - shrinkage) * (centred.T @ slopes)) / ridge
            yield slopes, np.log(priors) - (means * slopes).sum(axis=0) / 2
