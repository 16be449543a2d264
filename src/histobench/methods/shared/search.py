"""Estimators on standardised features that choose their settings by inner folds, and are then refitted."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Annotated, Any, ClassVar, TypeVar

import numpy as np
from pydantic import BeforeValidator, Field

from histobench.core.confusion import balanced_accuracy, confusion
from histobench.methods.shared.estimator import Estimator, Trained

T = TypeVar("T")
Choices = Annotated[
    list[T], Field(min_length=1), BeforeValidator(lambda given: given if isinstance(given, list) else [given])
]
Point = dict[str, Any]
# From an inner fold's training rows and held-out rows, each point's classes for the latter, in grid order.
Trial = Callable[[np.ndarray, np.ndarray], Iterable[np.ndarray]]


@dataclass
class Search:
    """One run's choice. Of equally good points, the first in the grid wins."""

    grid: list[Point]
    y: np.ndarray
    units: np.ndarray
    folds: int
    best: int = 0
    counts: np.ndarray | None = None

    def choose(self, trial: Trial, max_rows: int | None = None) -> Point:
        """The point with the best balanced accuracy, pooled over the folds of at most `max_rows` rows."""
        if len(self.grid) == 1:
            return self.grid[0]
        classes = self.y.max() + 1
        rows = np.sort(np.random.default_rng(0).permutation(len(self.y))[:max_rows])
        counts = np.zeros((len(self.grid), classes, classes), int)
        for train, held in inner_folds(self.y[rows], self.units[rows], self.folds):
            counts += [confusion(self.y[rows[held]], one, classes) for one in trial(rows[train], rows[held])]
        if counts.any():
            self.best = int(balanced_accuracy(counts).round(12).argmax())
            self.counts = counts[self.best]
        return self.grid[self.best]


class Searched(Estimator):
    searched: ClassVar[tuple[str, ...]]  # the settings that list choices; the last varies fastest

    inner_folds: Annotated[int, Field(ge=2)] | None = None
    class_weights: bool = True

    @property
    def grid(self) -> list[Point]:
        choices = (getattr(self, name) for name in self.searched)
        return [dict(zip(self.searched, point, strict=True)) for point in product(*choices)]

    def folds_for(self, rows: int) -> int:
        """Few rows can spare less for a fold, and cost little."""
        return self.inner_folds or (5 if rows <= 1000 else 3)

    def solve(self, x: np.ndarray, y: np.ndarray, search: Search) -> Any:
        """The classifier of standardised rows, fitted on them all with the point that `search` chooses."""
        raise NotImplementedError

    def fit(self, x: np.ndarray, y: np.ndarray, units: np.ndarray, seed: int) -> Trained:
        from sklearn.pipeline import Pipeline
        from sklearn.preprocessing import StandardScaler

        scaler = StandardScaler().fit(x)
        search = Search(self.grid, y, units, self.folds_for(len(y)))
        classifier = self.solve(scaler.transform(x), y, search)
        pipeline = Pipeline([("scale", scaler), (self.kind, classifier)])
        return Trained(pipeline, search.grid[search.best], search.counts)

    def weights(self, y: np.ndarray) -> np.ndarray:
        """Of each row, with a mean of 1."""
        sizes = np.bincount(y)
        return len(y) / np.count_nonzero(sizes) / sizes[y] if self.class_weights else np.ones(len(y))


def inner_folds(y: np.ndarray, units: np.ndarray, folds: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Deal the units of each class in turn, largest first. A unit counts under its rarest class.

    A fold whose training rows hold one class is left out. Where that is every fold, rows are dealt instead.
    """
    _, unit, sizes = np.unique(units, return_inverse=True, return_counts=True)
    rarity = np.argsort(np.argsort(np.bincount(y), kind="stable"))[y]
    rarest = np.full(len(sizes), rarity.max())
    np.minimum.at(rarest, unit, rarity)
    order = np.lexsort((np.random.default_rng(0).permutation(len(sizes)), -sizes, rarest))
    fold = (np.argsort(order) % folds)[unit]
    usable = [number for number in np.unique(fold) if len(np.unique(y[fold != number])) > 1]
    if not usable and len(sizes) < len(y):
        yield from inner_folds(y, np.arange(len(y)), folds)
    for number in usable:
        yield np.flatnonzero(fold != number), np.flatnonzero(fold == number)
