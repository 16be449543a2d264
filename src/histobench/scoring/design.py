"""How much evidence the test images hold for a metric."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from histobench.scoring.metrics import COMPLEMENTS, OF_A_CLASS, Metric

MIN_GROUPS = 5  # for an interval


@dataclass(frozen=True)
class Design:
    images: float  # independent images that would be as informative, if groups had no effect
    groups: float  # groups of equal size that would be as informative
    degrees: float  # of freedom of the variance


@dataclass(frozen=True)
class Evidence:
    """Images by [group, class], in which a distinct image weighs 1 over all passes."""

    actual: np.ndarray
    answered: np.ndarray
    hits: np.ndarray
    grouped: bool  # false if no group is known: each image is then its own

    @cached_property
    def present(self) -> np.ndarray:
        """The classes that have test images."""
        return np.flatnonzero(self.actual.any(axis=0))

    @cached_property
    def mixed(self) -> bool:
        """Whether a group holds several classes."""
        return bool(((self.actual > 0).sum(axis=1) > 1).any())

    def groups_of(self, k: int) -> int:
        return int(np.count_nonzero(self.actual[:, k]))

    @cached_property
    def no_interval(self) -> str | None:
        """Why no metric has an interval, if none has."""
        if self.actual.shape[1] == 2:
            return self.too_few(1, "the positive class") or self.too_few(0, "the negative class")
        holds = self.actual > 0
        others = (holds.sum(axis=1, keepdims=True) > holds).sum(axis=0)
        return self._shortfall("outside its largest class, the test set", int(others.min()))

    def too_few(self, k: int, name: str = "the class") -> str | None:
        """Why a class's own metrics have no interval, if they have none."""
        return self._shortfall(name, self.groups_of(k))

    def _shortfall(self, name: str, groups: int) -> str | None:
        found = f"{groups} {'group' if self.grouped else 'image'}{'' if groups == 1 else 's'}"
        return f"{name} has {found}, and an interval needs {MIN_GROUPS}" if groups < MIN_GROUPS else None

    def design(self, metric: Metric) -> Design:
        if isinstance(metric, tuple):
            return self._of_class(*metric)
        if of_class := (OF_A_CLASS | COMPLEMENTS).get(metric):
            return self._of_class(*of_class)
        sizes = self.actual.sum(axis=1)
        if metric == "accuracy":
            return Design(sizes.sum(), _effective_count(sizes), self._degrees)
        if metric == "patient_recognition_rate":
            return Design(len(sizes) ** 2 / (1 / sizes).sum(), len(sizes), self._degrees)
        return self._balanced

    def _of_class(self, name: str, k: int) -> Design:
        actual, answered = self.actual[:, k], self.answered[:, k]
        degrees = max(_effective_count(actual) - 1, 1)
        if name == "recall":
            return Design(actual.sum(), _effective_count(actual), degrees)
        degrees = min(degrees, self._degrees)
        if name == "precision":
            return Design(answered.sum(), _effective_count(answered), degrees)
        if name == "f1":
            either = actual + answered
            return Design((either - self.hits[:, k]).sum(), _effective_count(either), degrees)
        return _weighed_equally(np.stack([actual, self.actual.sum(axis=1) - actual], axis=1), degrees)

    @cached_property
    def _balanced(self) -> Design:
        return _weighed_equally(self.actual[:, self.present], self._degrees)

    @cached_property
    def _degrees(self) -> float:
        """One class may have no errors, and then only the groups of the others tell of the variance."""
        shares = self.actual[:, self.present] / self.actual[:, self.present].sum(axis=0)
        others = shares.sum(axis=1, keepdims=True) - shares
        return max(min(map(_effective_count, others.T)) - 1, 1)


def _weighed_equally(sizes: np.ndarray, degrees: float) -> Design:
    """Of a metric in which the columns of `sizes` count alike."""
    totals = sizes.sum(axis=0)
    return Design(len(totals) ** 2 / (1 / totals).sum(), _effective_count(sizes @ (1 / totals)), degrees)


def _effective_count(weights: np.ndarray) -> float:
    """Kish's number of equal weights whose mean is as precise."""
    return float(weights.sum() ** 2 / (weights @ weights))
