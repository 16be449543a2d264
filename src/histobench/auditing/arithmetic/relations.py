"""Relations within a row that need no search. They hold for any number of classes, and for means over folds.

A limit survives averaging, over classes or folds, if it is linear, upper and concave, or lower and convex.
Every limit here rises with each figure that it rests on.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import combinations, dropwhile, product
from typing import NamedTuple

from histobench.auditing.arithmetic.cells import ERROR_RATES, Cell, Leniency
from histobench.auditing.arithmetic.fitting import as_range
from histobench.auditing.arithmetic.folds import Window, accuracy_fits
from histobench.auditing.arithmetic.rows import Row
from histobench.auditing.results import Severity

Windows = dict[Cell, Window]  # of a cell's value; of an error rate, its partner's
Averaging = dict[str, str]  # of each rate whose column names none

_RATES = ("precision", "recall", "f1", "specificity", "npv")
_SAME_AS_ACCURACY = {"micro precision", "micro recall", "micro f1", "weighted recall"}
_MEAN_OF_RATES = "mean of rates"


class Conflict(NamedTuple):
    cells: tuple[Cell, ...]
    text: str
    severity: Severity


class Limit(NamedTuple):
    quantity: str
    upper: bool
    rests_on: tuple[str, ...]
    value: Callable[..., float]
    words: str  # takes the figures that it rests on


def harmonic(first: float, second: float) -> float:
    return 2 * first * second / (first + second) if first > 0 and second > 0 else 0


def _overlap(first: float, second: float) -> float:
    return first + second - 1


def _mean(first: float, second: float) -> float:
    return (first + second) / 2


def _quantity(average: str, rate: str) -> str:
    name = f"{average} {rate}"
    return "accuracy" if name in _SAME_AS_ACCURACY else name


@cache
def _limits(classes: int | None, one_test: bool) -> list[Limit]:
    limits = []
    for average in ("one", "macro", "weighted"):
        f1, both = _quantity(average, "f1"), (_quantity(average, "precision"), _quantity(average, "recall"))
        rates = _quantity(average, "recall"), _quantity(average, "specificity")
        limits += [
            Limit(f1, True, both, harmonic, "the harmonic mean of {} and {}"),
            Limit(f1, False, both, _overlap, "what {} and {} together leave at the least"),
            Limit(_MEAN_OF_RATES, True, rates, _mean, "the mean of {} and {}"),
            Limit(_MEAN_OF_RATES, False, rates, _mean, "the mean of {} and {}"),
        ]
    for pair in (("one recall", "one specificity"), ("one precision", "one npv")):
        if one_test:
            limits.append(Limit("accuracy", True, pair, max, "the greater of {} and {}"))
        limits.append(Limit("accuracy", True, pair, lambda *rates: sum(rates), "the sum of {} and {}"))
        if classes == 2:
            limits.append(Limit("accuracy", False, pair, _overlap, "what {} and {} leave at the least"))
    limits += [
        Limit("macro specificity", False, ("macro recall",), float, "{}, as both are macro averages"),
        Limit("accuracy", True, ("macro specificity",), lambda rate: rate + 0.5, "50 points above {}"),
        Limit("accuracy", True, ("mean of two",), lambda rate: 2 * rate, "twice {}"),
        Limit("weighted precision", False, ("accuracy",), lambda rate: rate**2, "the square of {}"),
        Limit("weighted f1", False, ("accuracy",), lambda rate: rate**2, "the square of {}"),
    ]
    if classes == 2:
        limits.append(Limit("accuracy", False, ("one f1",), lambda f1: f1 / (2 - f1), "the least beside {}"))
    if classes:
        words = f"the least that {classes} classes allow beside {{}}"
        limits += [
            Limit("accuracy", False, (f"macro {rate}",), lambda mean: 1 - classes * (1 - mean), words)
            for rate in _RATES[:3]
        ]
    return limits


def _averagings(row: Row) -> Iterator[Averaging]:
    """Rates are averaged alike, but a sensitivity and a specificity are often one class's among averages."""
    for average in ("one", "macro", "weighted", "micro"):
        yield dict.fromkeys(_RATES, average)
    if any(cell.rate in ("specificity", *ERROR_RATES) for cell in row.cells):
        one = dict.fromkeys(_RATES, "one")
        for average in ("macro", "weighted"):
            yield one | {"precision": average, "f1": average}
            yield one | {"f1": average}
        if row.classes in (None, 2) and not row.one_test:  # one test has the search for a matrix
            yield one | {"precision": "macro", "f1": "macro", "recall": "macro", "of two": "yes"}


def _readings(row: Row) -> Iterator[dict[str, list[Cell]]]:
    """The cells of each quantity, for every way to read the row."""
    # Two columns of one name that differ cannot both mean what they say.
    named = [(cell.average, cell.rate, cell.value) for cell in row.cells]
    twice = {a[:2] for a, b in combinations(named, 2) if a[:2] == b[:2] and a[2] != b[2]}
    cells = [cell for cell in row.cells if (cell.average, cell.rate) not in twice]
    rates = {ERROR_RATES.get(cell.rate, cell.rate) for cell in cells}
    for averaging in _averagings(row):
        balanced = ["macro recall"]
        if {"balanced_accuracy", "specificity"} <= rates and "of two" not in averaging:
            balanced = [_MEAN_OF_RATES] if averaging["recall"] == "one" else [*balanced, _MEAN_OF_RATES]
        for meaning in balanced:
            quantities: dict[str, list[Cell]] = {}
            for cell in cells:
                rate = ERROR_RATES.get(cell.rate, cell.rate)
                name = meaning if rate == "balanced_accuracy" else rate
                if rate in _RATES:
                    name = _quantity(cell.average or averaging[rate], rate)
                quantities.setdefault(name, []).append(cell)
            if "of two" in averaging and "macro recall" in quantities:
                quantities["mean of two"] = quantities["macro recall"]
            yield quantities


def windows_of(cells: Sequence[Cell]) -> Windows:
    return {cell: as_range(cell.rate, *cell.interval(Leniency.PADDED))[1:] for cell in cells}


def holds(row: Row, windows: Windows) -> bool:
    """Whether some reading meets every relation."""
    return not any(_out_of_range(windows)) and any(
        not any(_conflicts(row, quantities, windows)) for quantities in _readings(row)
    )


def nearest_values(row: Row, cell: Cell) -> list[float]:
    """The nearest below and above a cell, where there is one, at which the relations would hold."""
    windows, printed, found = windows_of(row.cells), _value(cell), []
    readings = list(_readings(row))

    def first_open(value: float, among: list[dict[str, list[Cell]]]) -> list[dict[str, list[Cell]]]:
        """The readings from the first that holds if the cell may move this far."""
        wider = windows | {cell: (min(printed, value), max(printed, value))}
        if any(_out_of_range(wider)):
            return []
        return list(dropwhile(lambda quantities: any(_conflicts(row, quantities, wider)), among))

    for far in (float(cell.least), 1.0):
        near, left = printed, first_open(far, readings)
        while left and abs(far - near) > min(cell.step, 1e-3) / 50:
            middle = (near + far) / 2
            if still := first_open(middle, left):
                far, left = middle, still
            else:
                near = middle
        found += [1 - far if cell.rate in ERROR_RATES else far] * bool(left)
    return found


def conflicts(row: Row) -> list[Conflict]:
    """Those of the reading that has the fewest."""
    windows = windows_of(row.cells)
    found = (list(_conflicts(row, quantities, windows)) for quantities in _readings(row))
    return list(_out_of_range(windows)) or min(found, key=len)


def _out_of_range(windows: Windows) -> Iterator[Conflict]:
    for cell, (low, high) in windows.items():
        if low > 1 or high < cell.least:
            nearest = min(max(cell.value, cell.least), 1)
            yield Conflict((cell,), f"{cell} is out of range", cell.severity(nearest))


def _value(cell: Cell) -> float:
    return 1 - cell.value if cell.rate in ERROR_RATES else cell.value


def _figure(cell: Cell) -> str:
    return f"the complement of {cell}" if cell.rate in ERROR_RATES else str(cell)


def _miss(cell: Cell, exact: float) -> Severity:
    return cell.severity(1 - exact if cell.rate in ERROR_RATES else exact)


def _conflicts(row: Row, quantities: dict[str, list[Cell]], windows: Windows) -> Iterator[Conflict]:
    for cells in quantities.values():
        for first, second in combinations(cells, 2):
            if windows[first][0] > windows[second][1] or windows[second][0] > windows[first][1]:
                yield _unequal(first, second)
    for limit in _limits(2 if row.two_classes else row.classes, row.one_test):
        if limit.quantity in quantities and all(name in quantities for name in limit.rests_on):
            cell, *others = (quantities[name][0] for name in (limit.quantity, *limit.rests_on))
            furthest = limit.value(*(min(max(windows[other][limit.upper], 0), 1) for other in others))
            if windows[cell][0] > furthest if limit.upper else windows[cell][1] < furthest:
                bound = limit.value(*(min(max(_value(other), 0), 1) for other in others))
                text = f"{_figure(cell)} cannot {'exceed' if limit.upper else 'be below'} {cell.show(bound)}"
                words = limit.words.format(*map(_figure, others))
                yield Conflict((cell, *others), f"{text}, {words}", _miss(cell, bound))
    yield from _uncountable(row, quantities, windows)


def _unequal(first: Cell, second: Cell) -> Conflict:
    if (first.rate in ERROR_RATES) == (second.rate in ERROR_RATES):
        text = f"{first} and {second} are one quantity, yet differ"
    else:
        first, second = sorted((first, second), key=lambda cell: cell.rate in ERROR_RATES)
        text = f"{first} and {second} add up to {first.show(first.value + second.value)}, not {first.scale}"
    return Conflict((first, second), text, _miss(first, _value(second)))


def _uncountable(row: Row, quantities: dict[str, list[Cell]], windows: Windows) -> Iterator[Conflict]:
    """Accuracy is a whole number of images out of those tested."""
    images, largest = row.sizes.total
    if "accuracy" not in quantities or images != largest:
        return
    folds = row.folding.totals(images) if row.folding else []
    if not (folds or row.one_test):
        return
    cell = quantities["accuracy"][0]
    low, high = windows[cell]
    choices = [(low, high)]
    # Beside macro averages, some print the mean of each class's accuracy against the rest.
    beside_macro = len(quantities["accuracy"]) == 1 and any(name.startswith("macro") for name in quantities)
    if beside_macro and not row.two_classes:
        if not row.classes:
            return
        choices.append((1 - row.classes * (1 - low) / 2, 1 - row.classes * (1 - high) / 2))
    tests = [folds] * bool(folds) + [[images]] * (not row.mean)
    if not any(accuracy_fits(totals, window) for totals, window in product(tests, choices)):
        tested = f"in {row.folding}" if folds else f"out of {images:,}"
        nearest = round(cell.value * images) / images
        yield Conflict((cell,), f"no number of correct images {tested} gives {cell}", cell.severity(nearest))


def complement_conflicts(cells: Sequence[Cell]) -> Iterator[Conflict]:
    windows = windows_of(cells)
    for error_metric, partner in ERROR_RATES.items():
        for rate, error in _with_metrics(cells, partner, error_metric):
            if windows[rate][0] > windows[error][1] or windows[error][0] > windows[rate][1]:
                yield _unequal(rate, error)


def accuracy_conflicts(cells: Sequence[Cell]) -> Iterator[Conflict]:
    """In one test of two classes, accuracy lies between recall and specificity."""
    for trio in _with_metrics(cells, "accuracy", "recall", "specificity"):
        accuracy, *rates = trio
        (low, high), *spans = (cell.interval(Leniency.PADDED) for cell in trio)
        above, below = all(low > span[1] for span in spans), all(high < span[0] for span in spans)
        if above or below:
            nearest = (max if above else min)(rate.value for rate in rates)
            text = f"{accuracy} is {'above' if above else 'below'} both {rates[0]} and {rates[1]}"
            yield Conflict(trio, text, accuracy.severity(nearest))


def _with_metrics(cells: Sequence[Cell], *metrics: str) -> Iterator[tuple[Cell, ...]]:
    return product(*([cell for cell in cells if cell.metric == metric] for metric in metrics))
