"""Is a printed row possible?"""

from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

from histobench.audit.boxes import SearchLimitError
from histobench.audit.cells import SEVERITIES, Cell
from histobench.audit.fitting import Fit, fewest_habits, fit_rounded, fit_row, fits_nearly, mildest
from histobench.audit.quantities import UNAVERAGED
from histobench.audit.relations import mean_conflicts
from histobench.audit.sizes import Sizes

_CHANGES_SHOWN = 3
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


def judge(row: Row) -> dict[str, Any]:
    """The verdict and its evidence, as docs/audit.md describes them."""
    if not row.cells:
        return _verdict("undetermined", "no cell holds a metric")
    if row.mean:
        return _judge_mean(row)
    try:
        for cells in _unit_choices(row.cells):
            if fit := _whole_fit(replace(row, cells=cells)):
                return _verdict("possible", f"{_counts(fit)} fits, with {_reading(fit)}") | _evidence(fit)
        # A set beyond the assumed limit, scaled down to it, has nearly the same metrics.
        if not row.sizes.stated_limit and fits_nearly(row.cells, row.sizes, 2 / row.sizes.total[1]):
            return _verdict("undetermined", f"no test set of {row.sizes} fits, but a larger one may")
    except SearchLimitError:
        return _verdict("undetermined", "the search reached its limit; state the test size or class counts")
    return _blame(row)


def _verdict(verdict: str, reason: str) -> dict[str, Any]:
    blank = dict.fromkeys(("matrix", "reading", "severity", "assumed"))
    return {"verdict": verdict, "suspects": [], "reason": reason, **blank, "explanations": []}


def _unit_choices(cells: tuple[Cell, ...]) -> list[tuple[Cell, ...]]:
    """The cells as read, then with those that may be either a percentage or a fraction as the other."""
    doubtful = [cell for cell in cells if cell.unit_in_doubt]
    return [
        tuple(replace(c, scale=100 // c.scale) if c in flipped else c for c in cells)
        for count in range(len(doubtful) + 1)
        for flipped in combinations(doubtful, count)
    ]


def _whole_fit(row: Row) -> Fit | None:
    likely = [replace(row.sizes, test_size=row.likely_size)] if row.likely_size else []
    for sizes in [*likely, row.sizes]:
        if fit := fit_rounded(row.cells, sizes):
            return fit
    return next((fewest_habits(fit, row.sizes) for fit in fit_row(row.cells, row.sizes)), None)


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
            replace(new, blamed=fit.blamed) if new else fit for fit, new in zip(fits, examples, strict=True)
        ]
    fits = [mildest(fit, row.sizes) for fit in fits]
    fits.sort(key=lambda fit: (SEVERITIES.index(fit.severity), round(fit.miss, 9)))
    explanations = [
        {"would_fit": {cell.column: cell.show(fit.exact(cell)) for cell in fit.blamed}}
        | {"severity": fit.severity, **_evidence(fit)}
        for fit in fits
    ]
    changes = [
        " and ".join(f"{c.column} {c.show(fit.exact(c))} (printed {c.text})" for c in fit.blamed)
        + f" would fit {_counts(fit)}"
        + ("" if fit.averaging == UNAVERAGED else f", with {fit.averaging}")
        for fit in fits[:_CHANGES_SHOWN]
    ]
    if more := len(fits) - len(changes):
        changes.append(f"{more} more such {'choice' if more == 1 else 'choices'} of cells")
    blamed = {cell.column for fit in fits for cell in fit.blamed}
    return _verdict("impossible", "; or ".join(changes)) | {
        "suspects": [cell.column for cell in row.cells if cell.column in blamed],
        "severity": fits[0].severity,
        "assumed": f"two classes and one test set of {row.sizes}, not a mean over folds or runs; {_READINGS}",
        "explanations": explanations,
    }


def _judge_mean(row: Row) -> dict[str, Any]:
    conflicts = min(map(mean_conflicts, _unit_choices(row.cells)), key=len)
    if not conflicts:
        return _verdict("undetermined", "a mean has no one matrix, and the checks that hold for means pass")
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
    parts = [f"{', '.join(columns)} {habit}" for habit, columns in _habits(fit).items()] or ["plain rounding"]
    if fit.averaging != UNAVERAGED:
        parts.append(fit.averaging)
    if fit.swapped:
        parts.append("the other class as positive")
    return "; ".join(parts)
