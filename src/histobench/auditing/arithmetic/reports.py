"""A classification report: does one K x K matrix with these supports give every cell?

A class's cells depend on its hits and its predictions alone. A matrix with given hits, supports and
predictions exists if the predictions add up to the images, and no class's misses and false alarms exceed all
the errors. Precision and F1 are ratios, which enter the integer program through their McCormick envelopes:
these exclude no true matrix, and a solution is checked exactly before it is shown.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from math import ceil, floor

import numpy as np

from histobench.auditing.arithmetic.boxes import SearchLimitError
from histobench.auditing.arithmetic.cells import Cell, Leniency
from histobench.auditing.arithmetic.matrices import reading_of
from histobench.auditing.arithmetic.programs import solve_integers
from histobench.auditing.results import SEVERITIES, Counts, Explanation, Reading, Verdict

RATES = ("precision", "recall", "f1")
MAX_CLASSES = 200

_BLAMED_CELLS = 100  # each costs a program
_ASSUMED = (
    "one test set with the printed supports, and one label and one prediction for each image; "
    "each cell may be rounded, truncated or padded with zeros"
)

Solution = tuple[np.ndarray, np.ndarray]  # each class's hits and predictions


@dataclass(frozen=True)
class Report:
    supports: tuple[int, ...]
    owners: dict[Cell, int | None]  # each cell's class; None for accuracy and the averages

    def weights(self, cell: Cell) -> np.ndarray:
        """A cell is this mixture of the classes' rates. Accuracy is weighted recall."""
        supports, owner = np.array(self.supports), self.owners[cell]
        if owner is not None:
            return np.eye(1, len(supports), owner)[0]
        return (
            np.full(len(supports), 1 / len(supports))
            if cell.average == "macro"
            else supports / supports.sum()
        )

    def exact(self, cell: Cell, solution: Solution) -> float:
        hits, predicted = solution
        wholes = {"precision": predicted, "f1": (predicted + self.supports) / 2}
        whole = wholes.get(cell.rate, np.array(self.supports))
        rates = hits / np.maximum(whole, 0.5)
        for other, owner in self.owners.items():  # 0/0 is printed as 0 or as 1
            if other.rate == cell.rate and owner is not None and not whole[owner]:
                rates[owner] = other.value == 1
        return float(self.weights(cell) @ rates)


def judge_report(report: Report) -> Verdict:
    cells = list(report.owners)
    try:
        solution, proved = _search(report, cells)
    except SearchLimitError:
        return Verdict(verdict="undetermined", reason="the search for a matrix reached its limit")
    if solution and proved:
        matrix, reading = _evidence(report, cells, solution)
        return Verdict(
            verdict="possible", reason=f"{_counts(report, solution)} fits", matrix=matrix, reading=reading
        )
    if solution:
        reason = "the classes' cells fit a matrix, and the averages lie within its reach"
        return Verdict(verdict="undetermined", reason=reason)
    found = []
    for cell in cells if len(cells) <= _BLAMED_CELLS else []:
        kept = [other for other in cells if other != cell]
        with suppress(SearchLimitError):
            solution, proved = _search(report, kept)
            if solution and proved:
                found.append((cell, report.exact(cell, solution), solution, kept))
    found.sort(key=lambda entry: abs(entry[1] - entry[0].value))
    explanations, changes = [], []
    for cell, exact, solution, kept in found:
        matrix, reading = _evidence(report, kept, solution)
        fit = {cell.column: cell.show(exact)}
        explanations.append(
            Explanation(would_fit=fit, severity=cell.severity(exact), matrix=matrix, reading=reading)
        )
        changes.append(
            f"{cell.column} {cell.show(exact)} (printed {cell.text}) would fit {_counts(report, solution)}"
        )
    return Verdict(
        verdict="impossible",
        reason="; or ".join(changes[:3])
        or "no matrix with these supports gives all the cells, nor all but one",
        suspects=[cell.column for cell, *_ in found],
        severity=min((each.severity for each in explanations), key=SEVERITIES.index, default=None),
        assumed=_ASSUMED,
        explanations=explanations,
    )


def _counts(report: Report, solution: Solution) -> str:
    hits, predicted = solution
    if len(hits) == 2:
        return str(_two_classes(report, hits))
    return f"a matrix with {', '.join(map(str, hits))} correct of {', '.join(map(str, predicted))} predicted"


def _two_classes(report: Report, hits: np.ndarray) -> Counts:
    (tn, tp), (negatives, positives) = map(int, hits), report.supports
    return Counts(tp=tp, fn=positives - tp, fp=negatives - tn, tn=tn)


def _evidence(
    report: Report, cells: Sequence[Cell], solution: Solution
) -> tuple[Counts | None, Reading | None]:
    if len(report.supports) > 2:
        return None, None
    return _two_classes(report, solution[0]), reading_of({c: report.exact(c, solution) for c in cells})


def _search(report: Report, cells: Sequence[Cell]) -> tuple[Solution | None, bool]:
    """A solution of the program, if there is one, and whether it gives every cell."""
    for leniency in (Leniency.ROUNDED, Leniency.PADDED):
        solution = _solve(report, cells, leniency)
        if solution and all(cell.covers(report.exact(cell, solution), Leniency.PADDED) for cell in cells):
            return solution, True
    return solution, False


def _solve(report: Report, cells: Sequence[Cell], leniency: Leniency) -> Solution | None:
    supports = np.array(report.supports, dtype=float)
    classes, images = len(supports), supports.sum()
    # The variables, a row of each per class: hits, predictions, precision and F1.
    low, high = np.zeros((4, classes)), np.array([supports, np.full(classes, images), *np.ones((2, classes))])
    rows: list[tuple[np.ndarray, float, float]] = []

    def require(least: float, most: float, *terms: tuple[int, int | slice, float | np.ndarray]) -> None:
        row = np.zeros((4, classes))
        for variable, owner, weight in terms:
            row[variable, owner] += weight
        rows.append((row.ravel(), least, most))

    everyone = slice(None)
    for cell in cells:
        (least, most), owner = cell.interval(leniency), report.owners[cell]
        variable = {"precision": 2, "f1": 3}.get(cell.rate, 0)
        if owner is None:
            weights = report.weights(cell) * images / (1 if variable else supports)
            require(least * images, most * images, (variable, everyone, weights))
            continue
        if not variable:
            least, most = ceil(least * supports[owner]), floor(most * supports[owner])
        low[variable, owner], high[variable, owner] = (
            max(least, low[variable, owner]),
            min(most, high[variable, owner]),
        )
    # hits = precision * predictions, and 2 hits = F1 * (predictions + support)
    ratios = ((2, 1, np.zeros(classes)), (3, 2, supports))
    for ratio, times, extra in ratios:
        low[1] = np.maximum(low[1], np.ceil(times * low[0] / np.maximum(high[ratio], 1e-12) - extra - 1e-6))
        most_predicted = np.floor(times * high[0] / np.maximum(low[ratio], 1e-12) - extra + 1e-6)
        high[1] = np.where(low[ratio] > 0, np.minimum(high[1], most_predicted), high[1])
    if (low > high).any():
        return None
    require(images, images, (1, everyone, 1))
    for k in range(classes):
        require(0, np.inf, (1, k, 1), (0, k, -1))
        require(-np.inf, images - supports[k], (1, k, 1), (0, k, -2), (0, everyone, 1))
        for ratio, times, extra in ratios:
            for rate, count in ((low, low), (high, high), (low, high), (high, low)):
                corner, whole = rate[ratio, k], count[1, k] + extra[k]
                edge = -corner * count[1, k]
                limits = (edge, np.inf) if rate is count else (-np.inf, edge)
                require(*limits, (0, k, times), (1, k, -corner), (ratio, k, -whole))
    matrix, least_sums, most_sums = map(np.array, zip(*rows, strict=True))
    whole_numbers = np.arange(4 * classes) < 2 * classes
    found = solve_integers(matrix, (least_sums, most_sums), (low.ravel(), high.ravel()), whole_numbers)
    if found is None:
        return None
    hits, predicted = found[: 2 * classes].round().astype(int).reshape(2, classes)
    return hits, predicted
