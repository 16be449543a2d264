"""The k nearest neighbours' vote. A grid shares one search for neighbours."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from pydantic import Field, PositiveInt

from histobench.core.outputs import Outputs
from histobench.methods.shared.linear import as_fitted
from histobench.methods.shared.search import Choices, Search, Searched

DISTANCES_AT_ONCE = 2**23


class Settings(Searched):
    searched = ("k",)

    k: Choices[PositiveInt] = Field([20, 10, 5, 3, 1])  # of equals the first wins, and more votes rank finer

    @property
    def title(self) -> str:
        return "k-NN"

    def solve(self, x: np.ndarray, y: np.ndarray, search: Search) -> Any:
        from sklearn.linear_model import Perceptron
        from sklearn.neighbors import KNeighborsTransformer
        from sklearn.pipeline import Pipeline

        single = x.astype(np.float32)

        def trial(train: np.ndarray, held: np.ndarray) -> Iterator[np.ndarray]:
            nearest = _nearest(single[train], single[held], min(max(self.k), len(train)))
            classes, ballots = self._ballots(y[train])
            return (classes[ballots[nearest[:, :k]].sum(axis=1).argmax(axis=1)] for k in self.k)

        k = min(search.choose(trial)["k"], len(x))
        # scikit-learn's k-NN classifier cannot weigh classes, so a linear step counts the votes.
        neighbours = KNeighborsTransformer(mode="connectivity", n_neighbors=k, algorithm="brute").fit(single)
        classes, ballots = self._ballots(y)
        count = as_fitted(Perceptron(), classes, ballots, np.zeros(len(classes)))
        return Pipeline([("neighbours", neighbours), ("votes", count)])

    def answer(self, classifier: Any, x: np.ndarray) -> Outputs:
        """A class's margin is its share of the votes less the others' share."""
        neighbours, count = classifier[-1][0], classifier[-1][1]
        votes = count.decision_function(neighbours.transform(classifier[0].transform(x).astype(np.float32)))
        if votes.ndim == 1:
            return Outputs.of_positive((votes > 0).astype(int), votes / neighbours.n_neighbors, None)
        return Outputs(votes.argmax(axis=1), 2 * votes / votes.sum(axis=1, keepdims=True) - 1)

    def _ballots(self, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The classes, and each row's vote for each."""
        classes = np.unique(y)
        return classes, (y[:, None] == classes) * self.weights(y)[:, None]


def _nearest(known: np.ndarray, unseen: np.ndarray, count: int) -> np.ndarray:
    """For each unseen row, the places of its `count` nearest known rows, nearest first."""
    halves, found = np.einsum("ij,ij->i", known, known) / 2, []
    for block in np.array_split(unseen, len(known) * len(unseen) // DISTANCES_AT_ONCE + 1):
        farness = block @ known.T
        np.subtract(halves, farness, out=farness)
        near = np.argpartition(farness, count - 1)[:, :count]
        found.append(np.take_along_axis(near, np.take_along_axis(farness, near, 1).argsort(), 1))
    return np.concatenate(found)
