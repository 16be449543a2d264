"""Means over folds of two classes: do whole counts in every fold give them?

Accuracy, recall, specificity and balanced accuracy are linear in each fold's TP and TN, so this is an integer
program. Recall concerns the positives alone and specificity the negatives: each class's solutions are listed
apart and then paired. What is too large to list goes to HiGHS.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from math import ceil, floor, prod
from typing import Literal, NamedTuple

import numpy as np

from histobench.auditing.arithmetic.boxes import SearchLimitError
from histobench.auditing.arithmetic.programs import solve_integers

Fold = tuple[int, int]  # positives, negatives
Window = tuple[float, float]
Kind = Literal["equal", "stratified", "same"]

RULES: tuple[Kind, ...] = ("equal", "stratified", "same")
LINEAR = ("accuracy", "recall", "specificity", "balanced_accuracy")
MAX_DIVISIONS = 20_000

_ANY = (0.0, 1.0)
_FEW_POINTS = 1000
_MAX_POINTS = 100_000
_MAX_PROGRAMS = 50
_NEAR = (2, 12)  # distances from the proportional count within which a fit is sought first


@dataclass(frozen=True)
class Folding:
    """How the images were divided: by a rule, or into listed folds."""

    count: int
    kind: Kind | None = None
    listed: tuple[Fold, ...] = ()

    def __str__(self) -> str:
        if self.listed:
            folds = ", ".join(f"{p}+{n}" for p, n in self.listed)
            return f"folds of {folds} positives and negatives"
        rules = {"equal": "folds of equal size", "stratified": "stratified folds", "same": "runs on one set"}
        return f"{self.count} {rules[self.kind or 'equal']}"

    def totals(self, images: int) -> list[int]:
        """The folds' sizes, where these do not depend on the classes."""
        if self.kind == "same":
            return [images] * self.count
        return _shares(images, self.count) if self.kind == "equal" else [p + n for p, n in self.listed]

    def divisions(self, positives: int, negatives: int, least: Fold) -> Iterator[Sequence[Fold]]:
        """Every list of folds that this allows, the evenest first. `least` is what a fold must hold."""
        if self.listed or self.kind == "same":
            yield self.listed or [(positives, negatives)] * self.count
        elif self.kind == "stratified":
            ours, theirs = _shares(positives, self.count), _shares(negatives, self.count)
            turns = (zip(ours, (theirs[i:] + theirs[:i])[::-1], strict=True) for i in range(self.count))
            yield from dict.fromkeys(tuple(sorted(folds)) for folds in turns)
        else:
            yield from _equal_folds(positives, _shares(positives + negatives, self.count), least)


def _shares(total: int, parts: int) -> list[int]:
    return [total // parts + (part < total % parts) for part in range(parts)]


def _equal_folds(
    positives: int, sizes: list[int], least: Fold, most: int | None = None
) -> Iterator[tuple[Fold, ...]]:
    """Folds of one size are alike, so their positives never rise."""
    if not sizes:
        yield ()
        return
    size, *rest = sizes
    alike = 1 + rest.count(size)
    room_elsewhere = sum(other - least[1] for other in rest if other != size)
    low = max(least[0], ceil((positives - room_elsewhere) / alike))
    high = min(size - least[1], positives - least[0] * len(rest), size if most is None else most)
    for count in sorted(range(low, high + 1), key=lambda count: abs(count - positives / len(sizes))):
        for others in _equal_folds(positives - count, rest, least, count if alike > 1 else None):
            yield (count, size - count), *others


def some_division_fits(folding: Folding, counts: Fold, windows: Mapping[str, Window]) -> bool:
    """Raises SearchLimitError where it cannot tell: False is a proof."""
    totals = folding.totals(sum(counts))
    if totals and "accuracy" in windows and not accuracy_fits(totals, windows["accuracy"]):
        return False
    both = "balanced_accuracy" in windows
    least = int(both or "recall" in windows), int(both or "specificity" in windows)
    divisions = folding.divisions(*counts, least)
    first = next(divisions, None)
    if first is None or any(fold[0] < least[0] or fold[1] < least[1] for fold in first):
        raise SearchLimitError  # a fold lacks a class, and its rate has no agreed value
    hard = []
    for folds in chain([first], islice(divisions, MAX_DIVISIONS)):
        try:
            if _listed_fit(folds, windows):
                return True
        except SearchLimitError:
            hard.append(folds)
            if len(hard) > _MAX_PROGRAMS:
                break
    if any(_program_fits(folds, windows) for folds in hard):
        return True
    if next(divisions, None):
        raise SearchLimitError
    return False


def accuracy_fits(totals: Sequence[int], window: Window) -> bool:
    """For any number of classes. True also where the folds are too many to tell."""
    terms = _terms([(total, 0) for total in totals], 0, rated=False)
    with suppress(SearchLimitError):
        return any(_points(terms, _ANY, window, near).size for near in (_NEAR[0], None))
    return True


class _Term(NamedTuple):
    """The correct images of one class in folds that are alike, and the weight of one of them."""

    most: int
    in_rate: float
    in_accuracy: float


def _terms(folds: Sequence[Fold], side: int, rated: bool) -> list[_Term]:
    images: Counter[tuple[int, int]] = Counter()
    for fold in folds:
        if fold[side]:
            images[fold[side] * rated, sum(fold)] += fold[side]
    terms = (
        _Term(most, 1 / (len(folds) * count) if rated else 0, 1 / (len(folds) * size))
        for (count, size), most in images.items()
    )
    return sorted(terms)  # the last is solved for, not listed


def _rate_windows(windows: Mapping[str, Window]) -> list[Window]:
    rates = [windows.get("recall", _ANY), windows.get("specificity", _ANY)]
    low, high = windows.get("balanced_accuracy", _ANY)
    return [
        (max(own[0], 2 * low - other[1], 0), min(own[1], 2 * high - other[0], 1))
        for own, other in (rates, rates[::-1])
    ]


def _reach(terms: list[_Term], rate: Window) -> Window:
    """A class's least and greatest part of the accuracy, if counts could be fractions."""
    if rate == _ANY:
        return 0, sum(term.most * term.in_accuracy for term in terms)
    ordered, parts = sorted(terms, key=lambda term: term.in_accuracy / term.in_rate), []
    for left, order in zip(rate, (ordered, ordered[::-1]), strict=True):
        part = 0.0
        for term in order:
            taken = min(term.most, left / term.in_rate)
            left, part = left - taken * term.in_rate, part + taken * term.in_accuracy
        parts.append(part)
    return parts[0], parts[1]


def _listed_fit(folds: Sequence[Fold], windows: Mapping[str, Window]) -> bool:
    rates, (low, high) = _rate_windows(windows), windows.get("accuracy", _ANY)
    if any(rate[0] > rate[1] for rate in rates):
        return False
    rated = [rate != _ANY or "balanced_accuracy" in windows for rate in rates]
    terms = [_terms(folds, side, rated[side]) for side in (0, 1)]
    reach = [_reach(terms[side], rates[side]) for side in (0, 1)]
    if reach[0][0] + reach[1][0] > high or reach[0][1] + reach[1][1] < low:
        return False
    parts = [(low - other[1], high - other[0]) for other in reach[::-1]]
    is_small = all(prod(term.most + 1 for term in side[:-1]) <= _FEW_POINTS for side in terms)
    for near in (None,) if is_small else (*_NEAR, None):
        with suppress(*([SearchLimitError] if near else [])):
            first = _points(terms[0], rates[0], parts[0], near)
            if first.size and _pair_fits(first, _points(terms[1], rates[1], parts[1], near), windows):
                return True
    return False


def _points(terms: list[_Term], rate: Window, part: Window, near: int | None) -> np.ndarray:
    """A class's rates and parts of the accuracy within both windows, of shape (2, points)."""
    left = [sum(term.most * term[axis] for term in terms) for axis in (1, 2)]
    by_rate = rate[1] - rate[0] <= (part[1] - part[0]) / left[1] and left[0]
    share = min(max(sum(rate) / 2 if by_rate else sum(part) / 2 / left[1], 0), 1)
    points = np.zeros((2, 1))
    for term in terms:
        low: np.ndarray | int = 0
        high: np.ndarray | int = term.most
        if near and term is not terms[-1]:
            low, high = (
                max(floor(share * term.most) - near, 0),
                min(ceil(share * term.most) + near, term.most),
            )
        for axis, (weight, window) in enumerate(((term.in_rate, rate), (term.in_accuracy, part))):
            left[axis] -= term.most * weight
            if weight:
                low = np.maximum(low, np.ceil((window[0] - left[axis] - points[axis]) / weight - 1e-9))
                high = np.minimum(high, np.floor((window[1] - points[axis]) / weight + 1e-9))
        origin, counts = _expanded(np.asarray(low, dtype=np.int64), np.asarray(high, dtype=np.int64) + 1)
        points = points[:, origin] + np.array([[term.in_rate], [term.in_accuracy]]) * counts
        if not origin.size:
            break
    return points


def _expanded(starts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The index of each range, for each whole number in it, and those numbers."""
    lengths = np.maximum(stops - starts, 0)
    ends = lengths.cumsum()
    if ends[-1] > _MAX_POINTS:
        raise SearchLimitError
    origin = np.arange(len(starts)).repeat(lengths)
    return origin, np.arange(ends[-1]) + (starts - ends + lengths)[origin]


def _pair_fits(first: np.ndarray, second: np.ndarray, windows: Mapping[str, Window]) -> bool:
    sums = [(1, windows["accuracy"])] if "accuracy" in windows else []
    if balanced := windows.get("balanced_accuracy"):
        sums.append((0, (2 * balanced[0], 2 * balanced[1])))
    if not sums or not second.size:
        return bool(second.size)
    axis, (low, high) = sums[0]
    second = second[:, second[axis].argsort()]
    starts = second[axis].searchsorted(low - first[axis])
    stops = second[axis].searchsorted(high - first[axis], "right")
    if len(sums) == 1:
        return bool((stops > starts).any())
    ours, theirs = _expanded(starts, stops)
    axis, (low, high) = sums[1]
    totals = first[axis, ours] + second[axis, theirs]
    return bool(((totals >= low) & (totals <= high)).any())


def _program_fits(folds: Sequence[Fold], windows: Mapping[str, Window]) -> bool:
    sides = [_terms(folds, side, rated=True) for side in (0, 1)]
    most, in_rate, in_accuracy = np.array([*sides[0], *sides[1]]).T
    positive = np.arange(len(most)) < len(sides[0])
    weights = dict(
        zip(LINEAR, (in_accuracy, in_rate * positive, in_rate * ~positive, in_rate / 2), strict=True)
    )
    low, high = np.array(list(windows.values())).T * most.sum()  # in images, to suit the solver's tolerance
    matrix = np.array([weights[name] for name in windows]) * most.sum()
    return solve_integers(matrix, (low, high), (np.zeros_like(most), most), np.ones_like(most)) is not None
