"""The plainest reading under which a row's cells, or all but a few, come from one confusion matrix."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

from histobench.auditing.arithmetic.boxes import SearchLimitError
from histobench.auditing.arithmetic.cells import ERROR_RATES, Cell, Leniency
from histobench.auditing.arithmetic.quantities import AVERAGINGS, UNAVERAGED, Bounds, Matrix, quantity_of
from histobench.auditing.arithmetic.search import EXAMPLE_WORK, PROOF_WORK, find_matrix
from histobench.auditing.arithmetic.sizes import Sizes
from histobench.auditing.results import SEVERITIES, Severity

_USUAL_SIZE = 3000  # a huge set fits almost anything, and is a poor example

Range = tuple[str, float, float]  # a metric with its lowest and highest value


class Fit(NamedTuple):
    matrix: Matrix
    averaging: str
    swapped: bool  # the positive class is the one given as negative
    leniency: Leniency
    kept: tuple[Cell, ...]
    blamed: tuple[Cell, ...]

    def exact(self, cell: Cell) -> float:
        """The matrix's value of a cell's metric."""
        metric = ERROR_RATES.get(cell.metric, cell.metric)
        value = quantity_of(self.matrix, AVERAGINGS[self.averaging].get(metric, metric))
        return 1 - value if cell.metric in ERROR_RATES else value

    @property
    def miss(self) -> float:
        return sum(abs(self.exact(cell) - cell.value) for cell in self.blamed)

    @property
    def severity(self) -> Severity:
        return max((cell.severity(self.exact(cell)) for cell in self.blamed), key=SEVERITIES.index)


def as_range(metric: str, low: float, high: float) -> Range:
    """An error rate bounds its partner."""
    return (ERROR_RATES[metric], 1 - high, 1 - low) if metric in ERROR_RATES else (metric, low, high)


def ranges_of(cells: Sequence[Cell], leniency: Leniency) -> list[Range]:
    return [as_range(cell.metric, *cell.interval(leniency)) for cell in cells]


def bounds_of(ranges: Sequence[Range], averaging: str) -> Bounds | None:
    """The ranges joined by quantity, or None if two of one quantity exclude each other."""
    quantities = AVERAGINGS[averaging]
    joined: dict[str, Range] = {}
    for metric, low, high in ranges:
        name = quantities.get(metric, metric)
        if name in joined:
            low, high = max(low, joined[name][1]), min(high, joined[name][2])
            if low > high:
                return None
        joined[name] = name, low, high
    return tuple(joined.values())


def _search(
    ranges: Sequence[Range], averaging: str, sizes: Sizes, work: int, small: bool = False
) -> Matrix | None:
    bounds = bounds_of(ranges, averaging)
    return None if bounds is None else find_matrix(bounds, sizes, work, small)


def _example(
    ranges: Sequence[Range], averaging: str, sizes: Sizes, work: int = EXAMPLE_WORK
) -> Matrix | None:
    """A short search: None proves nothing, unless the class counts are known."""
    with suppress(SearchLimitError):
        return _search(ranges, averaging, sizes, min(work, EXAMPLE_WORK), small=True)
    return None


def averagings_for(cells: Sequence[Cell]) -> list[str]:
    """FNR beside recall shows that recall is one class's, unless every rate is averaged."""
    with_fnr = any(cell.metric == "fnr" for cell in cells)
    return [
        name
        for name, changed in AVERAGINGS.items()
        if not (with_fnr and "recall" in changed and "specificity" not in changed)
    ]


def _readings(cells: Sequence[Cell], sizes: Sizes) -> Iterator[tuple[str, Sizes]]:
    for averaging in averagings_for(cells):
        yield averaging, sizes
        if sizes.positives != sizes.negatives:
            yield averaging, sizes.swapped


def fit_rounded(cells: tuple[Cell, ...], sizes: Sizes, work: int = EXAMPLE_WORK) -> Fit | None:
    """The strict reading alone: plain rounding, and the positive class as given."""
    matrix = _example(ranges_of(cells, Leniency.ROUNDED), UNAVERAGED, sizes, work)
    return Fit(matrix, UNAVERAGED, False, Leniency.ROUNDED, cells, ()) if matrix else None


def fit_row(cells: tuple[Cell, ...], sizes: Sizes, blame: int = 0, work: int = PROOF_WORK) -> list[Fit]:
    """Every choice of `blame` cells without which the rest fit, under the plainest reading that has one.

    With no cell to blame, an unfinished search raises SearchLimitError: an empty list is a proof.
    """
    lenient = ranges_of(cells, Leniency.PADDED)
    choices = [
        (kept, [lenient[i] for i in kept]) for kept in combinations(range(len(cells)), len(cells) - blame)
    ]
    unfinished = False
    for averaging, counts in _readings(cells, sizes):
        fits = []
        for kept, ranges in choices:
            try:
                matrix = _search(ranges, averaging, counts, EXAMPLE_WORK if blame else work)
            except SearchLimitError:
                matrix, unfinished = None, True
            if matrix:
                blamed = tuple(cell for i, cell in enumerate(cells) if i not in kept)
                rest = tuple(cells[i] for i in kept)
                fit = Fit(matrix, averaging, counts is not sizes, Leniency.PADDED, rest, blamed)
                fits.append(_plainest(fit, sizes))
        if fits:
            plainest = min(fit.leniency for fit in fits)
            return [fit for fit in fits if fit.leniency == plainest]
    if unfinished and not blame:
        raise SearchLimitError
    return []


def _plainest(fit: Fit, sizes: Sizes) -> Fit:
    for leniency in Leniency:
        if matrix := _another(fit, ranges_of(fit.kept, leniency), sizes):
            return fit._replace(matrix=matrix, leniency=leniency)
    return fit


def fewest_habits(fit: Fit, sizes: Sizes) -> Fit:
    """The same reading, with as many cells plainly rounded as a test set of a like size allows."""
    if fit.leniency is Leniency.ROUNDED:
        return fit
    sizes = replace(sizes, max_size=min(sizes.total[1], max(sum(fit.matrix), _USUAL_SIZE)))
    ranges = dict(zip(fit.kept, ranges_of(fit.kept, fit.leniency), strict=True))
    for cell in sorted(fit.kept, key=lambda cell: (0 < cell.value < 1, cell.padded_step)):
        stricter = ranges | {cell: as_range(cell.metric, *cell.interval(Leniency.ROUNDED))}
        matrix: Matrix | None = fit.matrix
        if cell.habit(fit.exact(cell)):
            matrix = _another(fit, list(stricter.values()), sizes)
        if matrix:
            fit, ranges = fit._replace(matrix=matrix), stricter
    return fit


def _another(fit: Fit, ranges: Sequence[Range], sizes: Sizes) -> Matrix | None:
    return _example(ranges, fit.averaging, sizes.swapped if fit.swapped else sizes)


def mildest(fit: Fit, sizes: Sizes) -> Fit:
    """The same explanation, with another matrix if that makes the blamed cells' miss less severe."""
    for severity in SEVERITIES[: SEVERITIES.index(fit.severity)]:
        near = [
            as_range(c.metric, c.value - c.slack(severity), c.value + c.slack(severity)) for c in fit.blamed
        ]
        ranges = ranges_of(fit.kept, Leniency.PADDED) + near
        if matrix := _another(fit, ranges, sizes):
            return fit._replace(matrix=matrix)
    return fit


def fits_nearly(cells: tuple[Cell, ...], sizes: Sizes, slack: float, work: int) -> bool:
    ranges = [(metric, low - slack, high + slack) for metric, low, high in ranges_of(cells, Leniency.PADDED)]
    return any(_search(ranges, averaging, counts, work) for averaging, counts in _readings(cells, sizes))
