"""Is a printed row possible?"""

from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

from histobench.auditing.arithmetic.boxes import SearchLimitError
from histobench.auditing.arithmetic.cells import Cell
from histobench.auditing.arithmetic.fitting import (
    Fit,
    fewest_habits,
    fit_rounded,
    fit_row,
    fits_nearly,
    mildest,
)
from histobench.auditing.arithmetic.quantities import UNAVERAGED
from histobench.auditing.arithmetic.relations import mean_conflicts
from histobench.auditing.arithmetic.sizes import Sizes
from histobench.auditing.reading.names import class_average_named
from histobench.auditing.results import SEVERITIES, Verdict

_CELLS_SHOWN = 4  # in the sentence; `explanations` has all
_READINGS = (
    "each cell may be rounded, truncated or padded with zeros, FPR and FNR may be 100 minus a printed cell, "
    "either class may be positive, and rates may be class-weighted, macro or micro averages"
)


@dataclass(frozen=True)
class Row:
    cells: tuple[Cell, ...]
    sizes: Sizes
    mean: bool = False  # over folds or runs
    likely_size: int | None = None  # tried first for the example; it decides no verdict
    doubt: str | None = None  # why it may not be one test of two classes


def judge(row: Row) -> Verdict:
    return Verdict(**_judge(row))


def _judge(row: Row) -> dict[str, Any]:
    """The verdict and its evidence, as docs/reference/audit.md describes them."""
    if not row.cells:
        return _verdict("undetermined", "no cell holds a metric")
    if row.mean:
        return _judge_mean(row, "a mean has no one matrix, and the checks that hold for means pass")
    try:
        for cells in _unit_choices(row.cells):
            if fit := _whole_fit(row, cells):
                return _verdict("possible", f"{_counts(fit)} fits, with {_reading(fit)}") | _evidence(fit)
        # A set beyond the assumed limit, scaled down to it, has nearly the same metrics.
        if not row.sizes.stated_limit and any(
            fits_nearly(cells, row.sizes, 2 / row.sizes.total[1]) for cells in _unit_choices(row.cells)
        ):
            return _verdict("undetermined", f"no test set of {row.sizes} fits, but a larger one may")
    except SearchLimitError:
        return _verdict("undetermined", "the search reached its limit; state the test size or class counts")
    if doubt := row.doubt or _doubt_from_columns(row):
        return _judge_mean(row, f"no matrix fits, but the row may not be one test of two classes: {doubt}")
    return _blame(row)


def _doubt_from_columns(row: Row) -> str | None:
    for first, second in combinations(row.cells, 2):
        if first.metric == second.metric and first.value != second.value:
            return f"{first.column} and {second.column} name one metric and differ"
    if not (row.sizes.positives or row.sizes.negatives):
        for cell in row.cells:
            if class_average_named(cell.column):
                return f"{cell.column} may average more classes, and no class count is given"
    return None


def _verdict(verdict: str, reason: str) -> dict[str, Any]:
    blank = dict.fromkeys(("matrix", "reading", "severity", "assumed"))
    return {"verdict": verdict, "suspects": [], "reason": reason, **blank, "explanations": []}


def _unit_choices(cells: tuple[Cell, ...]) -> list[tuple[Cell, ...]]:
    """The cells as read, then with those that may be either a percentage or a fraction as the other."""
    doubtful = [cell for cell in cells if cell.unit_in_doubt]
    if not doubtful:
        return [cells]
    return [
        tuple(c.in_other_unit() if c in flipped else c for c in cells)
        for count in range(len(doubtful) + 1)
        for flipped in combinations(doubtful, count)
    ]


def _whole_fit(row: Row, cells: tuple[Cell, ...]) -> Fit | None:
    likely = [replace(row.sizes, test_size=row.likely_size)] if row.likely_size else []
    for sizes in [*likely, row.sizes]:
        if fit := fit_rounded(cells, sizes):
            return fit
    return next((fewest_habits(fit, row.sizes) for fit in fit_row(cells, row.sizes)), None)


def _in_nearest_units(fit: Fit) -> Fit:
    """A blamed cell that may be a percentage or a fraction is taken as the one that misses less."""
    choices = (fit._replace(blamed=cells) for cells in _unit_choices(fit.blamed))
    return min(choices, key=lambda choice: choice.miss) if any(c.unit_in_doubt for c in fit.blamed) else fit


def _blame(row: Row) -> dict[str, Any]:
    attempts = (
        fit_row(cells, row.sizes, blame)
        for blame in range(1, len(row.cells) + 1)
        for cells in _unit_choices(row.cells)
    )
    fits = next(filter(None, attempts))
    if row.likely_size:
        likely = replace(row.sizes, test_size=row.likely_size)
        examples = [fit_rounded(fit.kept, likely) for fit in fits]
        fits = [
            new._replace(blamed=fit.blamed) if new else fit for fit, new in zip(fits, examples, strict=True)
        ]
    fits = [mildest(_in_nearest_units(fewest_habits(fit, row.sizes)), row.sizes) for fit in fits]
    if len(fits) > 1:
        fits.sort(key=lambda fit: (SEVERITIES.index(fit.severity), round(fit.miss, 9)))
    explanations = [
        {"would_fit": {cell.column: cell.show(fit.exact(cell)) for cell in fit.blamed}}
        | {"severity": fit.severity, **_evidence(fit)}
        for fit in fits
    ]
    changes = [
        " and ".join(f"{c.column} {c.show(fit.exact(c))} (printed {c.text})" for c in fit.blamed)
        + f" would fit {_counts(fit)}"
        + "".join(f", with {part}" for part in _meaning(fit))
        for fit in fits[: max(_CELLS_SHOWN // len(fits[0].blamed), 1)]
    ]
    if more := len(fits) - len(changes):
        changes.append(f"{more} other {'choice' if more == 1 else 'choices'} of as many cells")
    blamed = {cell.column for fit in fits for cell in fit.blamed}
    return _verdict("impossible", "; or ".join(changes)) | {
        "suspects": [cell.column for cell in row.cells if cell.column in blamed],
        "severity": explanations[0]["severity"],
        "assumed": f"two classes and one test set of {row.sizes}, not a mean over folds or runs; {_READINGS}",
        "explanations": explanations,
    }


def _judge_mean(row: Row, if_passed: str) -> dict[str, Any]:
    conflicts = min(map(mean_conflicts, _unit_choices(row.cells)), key=len)
    if not conflicts:
        return _verdict("undetermined", if_passed)
    blamed = {cell.column for conflict in conflicts for cell in conflict.cells}
    return _verdict("impossible", "; ".join(conflict.text for conflict in conflicts)) | {
        "suspects": [cell.column for cell in row.cells if cell.column in blamed],
        "severity": max((conflict.severity for conflict in conflicts), key=SEVERITIES.index),
        "assumed": f"two classes, and every cell a mean over the same folds or runs; {_READINGS}",
    }


def _counts(fit: Fit) -> str:
    return "TP, FN, FP, TN = " + ", ".join(map(str, fit.matrix))


def _evidence(fit: Fit) -> dict[str, Any]:
    matrix = dict(zip(("tp", "fn", "fp", "tn"), fit.matrix, strict=True))
    reading = {"averaging": fit.averaging, "classes_swapped": fit.swapped, "habits": _habits(fit)}
    return {"matrix": matrix, "reading": reading}


def _habits(fit: Fit) -> dict[str, list[str]]:
    habits: dict[str, list[str]] = {}
    for cell in fit.kept:
        if habit := cell.habit(fit.exact(cell)):
            habits.setdefault(habit, []).append(cell.column)
    return habits


def _reading(fit: Fit) -> str:
    habits = [f"{', '.join(columns)} {habit}" for habit, columns in _habits(fit).items()]
    return "; ".join((habits or ["plain rounding"]) + _meaning(fit))


def _meaning(fit: Fit) -> list[str]:
    """Where the reading takes the cells for something else than they seem."""
    fractions = [cell.column for cell in fit.kept if cell.unit_in_doubt and cell.scale == 1]
    parts = {
        fit.averaging: fit.averaging != UNAVERAGED,
        "the other class as positive": fit.swapped,
        f"{', '.join(fractions)} on a scale of 0 to 1": bool(fractions),
    }
    return [text for text, applies in parts.items() if applies]
