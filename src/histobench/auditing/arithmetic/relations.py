"""Relations within a row that need no search. The linear ones hold for means over folds or runs too."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from histobench.auditing.arithmetic.cells import ERROR_RATES, Cell, Leniency
from histobench.auditing.arithmetic.fitting import averagings_for, bounds_of, ranges_of
from histobench.auditing.arithmetic.quantities import AVERAGINGS, UNAVERAGED


@dataclass(frozen=True)
class Conflict:
    cells: tuple[Cell, ...]
    text: str
    severity: str


def mean_conflicts(cells: Sequence[Cell]) -> list[Conflict]:
    return [*_out_of_range(cells), *complement_conflicts(cells), *_balanced_accuracy(cells)]


def _with_metrics(cells: Sequence[Cell], *metrics: str) -> Iterator[tuple[Cell, ...]]:
    return product(*([cell for cell in cells if cell.metric == metric] for metric in metrics))


def _out_of_range(cells: Sequence[Cell]) -> Iterator[Conflict]:
    for cell in cells:
        nearest = min(max(cell.value, -1 if cell.metric == "mcc" else 0), 1)
        if nearest != cell.value:
            yield Conflict((cell,), f"{cell.column} {cell.text} is out of range", cell.severity(nearest))


def complement_conflicts(cells: Sequence[Cell]) -> Iterator[Conflict]:
    for error_metric, partner in ERROR_RATES.items():
        for rate, error in _with_metrics(cells, partner, error_metric):
            if bounds_of(ranges_of((rate, error), Leniency.PADDED), UNAVERAGED) is None:
                total = rate.show(rate.value + error.value)
                text = f"{rate.column} {rate.text} and {error.column} {error.text} add up to {total}"
                yield Conflict((rate, error), f"{text}, not {rate.scale}", rate.severity(1 - error.value))


def _balanced_accuracy(cells: Sequence[Cell]) -> Iterator[Conflict]:
    for trio in _with_metrics(cells, "balanced_accuracy", "recall", "specificity"):
        balanced, recall, specificity = trio
        (low, high), first, second = (cell.interval(Leniency.PADDED) for cell in trio)
        is_their_mean = first[0] + second[0] <= 2 * high and first[1] + second[1] >= 2 * low
        if not is_their_mean and not _recall_may_be_averaged(cells):
            mean = (recall.value + specificity.value) / 2
            text = f"{balanced.column} {balanced.text} is not the mean of the two classes' rates"
            yield Conflict(trio, f"{text}, {balanced.show(mean)}", balanced.severity(mean))


def _recall_may_be_averaged(cells: Sequence[Cell]) -> bool:
    ranges = ranges_of(cells, Leniency.PADDED)
    return any("recall" in AVERAGINGS[name] and bounds_of(ranges, name) for name in averagings_for(cells))


def accuracy_conflicts(cells: Sequence[Cell]) -> Iterator[Conflict]:
    """On one test set, accuracy lies between recall and specificity."""
    for trio in _with_metrics(cells, "accuracy", "recall", "specificity"):
        accuracy, *rates = trio
        (low, high), *spans = (cell.interval(Leniency.PADDED) for cell in trio)
        above, below = all(low > span[1] for span in spans), all(high < span[0] for span in spans)
        if above or below:
            both = " and ".join(f"{rate.column} {rate.text}" for rate in rates)
            nearest = (max if above else min)(rate.value for rate in rates)
            text = f"{accuracy.column} {accuracy.text} is {'above' if above else 'below'} both {both}"
            yield Conflict(trio, text, accuracy.severity(nearest))
