"""Finding an integer confusion matrix within bounds on its metrics."""

from bisect import bisect_left, bisect_right
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from math import ceil, floor

from histobench.auditing.arithmetic.boxes import SearchLimitError, search_boxes
from histobench.auditing.arithmetic.quantities import FORMULAS, Bounds, Matrix, rate_range
from histobench.auditing.arithmetic.sizes import Sizes

# Work is counted in matrices listed, so that a result never depends on the machine's speed.
PROOF_WORK = 50_000_000  # about a second
EXAMPLE_WORK = 3_000_000
GLANCE_WORK = 300_000
_FIRST_CEILINGS = (400, 3_000, 20_000)


@lru_cache(maxsize=1024)  # readings that differ only in a cell that is left out share their bounds
def find_matrix(bounds: Bounds, sizes: Sizes, work: int, small: bool) -> Matrix | None:
    """A matrix that fits, or None if there is none. `small` spends some time on finding a small one."""
    (positives, most_positives), (negatives, most_negatives) = sizes.classes
    if positives == most_positives and negatives == most_negatives:
        return _search_staircase(bounds, positives, negatives)
    # Without recall the boxes are slow to narrow down, but then most class counts have a fit.
    if all(name != "recall" for name, *_ in bounds):
        for counts in _usual_counts(sizes):
            if matrix := _search_staircase(bounds, *counts):
                return matrix
    if not small and work > GLANCE_WORK:
        with suppress(SearchLimitError):
            return search_boxes(bounds, sizes, GLANCE_WORK)
    smallest, largest = sizes.total
    for ceiling in _FIRST_CEILINGS:
        if smallest <= ceiling < largest:
            with suppress(SearchLimitError):
                if matrix := search_boxes(bounds, replace(sizes, max_size=ceiling), work / 10):
                    return matrix
    return search_boxes(bounds, sizes, work)


def _usual_counts(sizes: Sizes) -> list[tuple[int, int]]:
    (smallest, largest), (positives, negatives) = sizes.total, sizes.classes
    totals = dict.fromkeys(min(max(total, smallest), largest) for total in (120, 330, 1000))
    pairs = [(p, total - p) for total in totals for p in (total // 2, total * 2 // 3 + 1, total // 3 - 1)]
    return [
        (p, n) for p, n in pairs if positives[0] <= p <= positives[1] and negatives[0] <= n <= negatives[1]
    ]


def _search_staircase(bounds: Bounds, positives: int, negatives: int) -> Matrix | None:
    """Walk from few TP and many TN. Every quantity rises with both, so no step passes a fit."""
    share = positives / (positives + negatives)
    recall, specificity = rate_range(bounds, "recall"), rate_range(bounds, "specificity")
    tp, most_tp = ceil(recall[0] * positives), floor(recall[1] * positives)
    least_tn, tn = ceil(specificity[0] * negatives), floor(specificity[1] * negatives)

    def value(tp: int, tn: int) -> float:
        return formula(tp / positives, tn / negatives, share, share)

    while tp <= most_tp and tn >= least_tn:
        for name, low, high in bounds:
            formula = FORMULAS[name]
            here = value(tp, tn)
            if here > high:
                tn = bisect_right(range(tn), high, least_tn, key=lambda count: value(tp, count)) - 1
                break
            if here < low:
                tp = bisect_left(range(most_tp + 1), low, tp + 1, key=lambda count: value(count, tn))
                break
        else:
            return tp, positives - tp, negatives - tn, tn
    return None
