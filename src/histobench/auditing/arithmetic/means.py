"""A row as a mean over folds whose class counts are known or can be listed."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from histobench.auditing.arithmetic.boxes import SearchLimitError
from histobench.auditing.arithmetic.cells import Cell, Leniency
from histobench.auditing.arithmetic.fitting import averagings_for, bounds_of, ranges_of
from histobench.auditing.arithmetic.folds import LINEAR, Fold, Folding, some_division_fits
from histobench.auditing.arithmetic.quantities import Bounds


def linear_cells(cells: Sequence[Cell]) -> list[Cell]:
    ranges = ranges_of(cells, Leniency.PADDED)
    return [cell for cell, (name, *_) in zip(cells, ranges, strict=True) if name in LINEAR]


def folds_fit(cells: Sequence[Cell], folding: Folding, counts: Fold) -> bool:
    """Whether whole counts give the linear cells, under any reading. Raises SearchLimitError if unsure."""
    swapped = replace(folding, listed=tuple((n, p) for p, n in folding.listed)), (counts[1], counts[0])
    unfinished = False
    for bounds in dict.fromkeys(_readings(cells)):
        for sides in dict.fromkeys([(folding, counts), swapped]):
            try:
                if _fits(*sides, bounds):
                    return True
            except SearchLimitError:
                unfinished = True
    if unfinished:
        raise SearchLimitError
    return False


def _readings(cells: Sequence[Cell]) -> Iterator[Bounds]:
    ranges = ranges_of(cells, Leniency.PADDED)
    for averaging in averagings_for(cells):
        if (bounds := bounds_of(ranges, averaging)) is not None:
            yield tuple(bound for bound in bounds if bound[0] in LINEAR)


@lru_cache(maxsize=256)
def _fits(folding: Folding, counts: Fold, bounds: Bounds) -> bool:
    return some_division_fits(folding, counts, {name: (low, high) for name, low, high in bounds})


def lone_suspects(cells: Sequence[Cell], folding: Folding, counts: Fold) -> Iterator[Cell]:
    """The cells without which the others fit."""
    for cell in cells:
        with suppress(SearchLimitError):
            if folds_fit([other for other in cells if other != cell], folding, counts):
                yield cell
