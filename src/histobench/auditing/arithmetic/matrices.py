"""A row as one test of two classes: the matrix that fits it, or the cells to blame."""

from dataclasses import replace
from math import factorial, prod

from histobench.auditing.arithmetic.cells import ERROR_RATES, Cell, Leniency
from histobench.auditing.arithmetic.fitting import (
    Fit,
    averagings_for,
    fewest_habits,
    fit_rounded,
    fit_row,
    fits_nearly,
    mildest,
)
from histobench.auditing.arithmetic.quantities import UNAVERAGED, Matrix
from histobench.auditing.arithmetic.rows import Row, unit_choices
from histobench.auditing.results import SEVERITIES, Counts, Explanation, Reading, Verdict

READINGS = (
    "each cell may be rounded, truncated or padded with zeros, FPR and FNR may be 100 minus a printed cell, "
    "either class may be positive, and rates may be class-weighted, macro or micro averages"
)

_CELLS_SHOWN = 4  # in the sentence; `explanations` has all
_USUAL_SPREAD = 0.1  # of a metric, between plausible results
_NO_CHANCE = 0.01


def whole_fit(row: Row, work: int) -> Fit | None:
    """None is a proof; an unfinished search raises SearchLimitError."""
    likely = [replace(row.sizes, test_size=row.likely_size)] if row.likely_size else []
    for cells in unit_choices(row.cells):
        for sizes in [*likely, row.sizes]:
            if fit := fit_rounded(cells, sizes, work):
                return fit
        for fit in fit_row(cells, row.sizes, work=work):
            return fewest_habits(fit, row.sizes)
    return None


def larger_set_may_fit(row: Row, work: int) -> bool:
    """A set beyond the assumed limit, scaled down to it, has nearly the same metrics."""
    return not row.sizes.stated_limit and any(
        fits_nearly(cells, row.sizes, 2 / row.sizes.total[1], work) for cells in unit_choices(row.cells)
    )


def fit_of_counts(cells: tuple[Cell, ...], counts: Matrix) -> Fit:
    """The printed counts, under the first reading that fits, or else the plainest."""
    fits = []
    for choice in unit_choices(cells):
        for averaging in averagings_for(choice):
            for swapped in (False, True):
                fit = Fit(
                    counts[::-1] if swapped else counts, averaging, swapped, Leniency.PADDED, choice, ()
                )
                blamed = tuple(cell for cell in choice if not cell.covers(fit.exact(cell), Leniency.PADDED))
                fits.append(fit._replace(kept=tuple(c for c in choice if c not in blamed), blamed=blamed))
    return next((fit for fit in fits if not fit.blamed), fits[0])


def blaming_fits(row: Row, most_cells: int) -> list[Fit]:
    """The fits that leave out the fewest cells, mildest first."""
    attempts = (
        fit_row(cells, row.sizes, blame)
        for blame in range(1, most_cells + 1)
        for cells in unit_choices(row.cells)
    )
    fits = next(filter(None, attempts), [])
    if row.likely_size:
        likely = replace(row.sizes, test_size=row.likely_size)
        examples = ((fit_rounded(fit.kept, likely), fit.blamed) for fit in fits)
        fits = [example._replace(blamed=blamed) for example, blamed in examples if example] or fits
    fits = [mildest(_in_nearest_units(fewest_habits(fit, row.sizes)), row.sizes) for fit in fits]
    return sorted(fits, key=lambda fit: (SEVERITIES.index(fit.severity), round(fit.miss, 9)))


def _in_nearest_units(fit: Fit) -> Fit:
    """A blamed cell that may be a percentage or a fraction is taken as the one that misses less."""
    choices = (fit._replace(blamed=cells) for cells in unit_choices(fit.blamed))
    return min(choices, key=lambda choice: choice.miss) if any(c.unit_in_doubt for c in fit.blamed) else fit


def is_no_chance(fit: Fit, row: Row) -> bool:
    """Whether so few matrices give so many digits that other kinds of result would hardly fit one."""
    images, known = sum(fit.matrix), row.sizes.total[0] == row.sizes.total[1]
    free = 3 if known else 4
    steps = {
        ERROR_RATES.get(cell.metric, cell.metric): cell.padded_step for cell in fit.kept if 0 < cell.value < 1
    }
    if known and "accuracy" in steps:
        steps["accuracy"] = max(steps["accuracy"], 1 / images)
    rivals = images**free / factorial(free) * _USUAL_SPREAD**2
    chance = max(rivals, 1) * prod(min(step / _USUAL_SPREAD, 1) for step in steps.values())
    return fit.averaging == UNAVERAGED and fit.leniency is Leniency.ROUNDED and chance < _NO_CHANCE


def possible(fit: Fit, remark: str = "") -> Verdict:
    reading = _reading(fit)
    habits = [f"{', '.join(columns)} {habit}" for habit, columns in reading.habits.items()]
    how = "; ".join((habits or ["plain rounding"]) + _meaning(fit))
    reason = f"{_counts(fit)} fits{remark}, with {how}"
    return Verdict(verdict="possible", reason=reason, matrix=_counts(fit), reading=reading)


def explanation(fit: Fit) -> Explanation:
    changes = {cell.column: cell.show(fit.exact(cell)) for cell in fit.blamed}
    return Explanation(would_fit=changes, severity=fit.severity, matrix=_counts(fit), reading=_reading(fit))


def changes(fits: list[Fit]) -> str:
    """The values that would fit, as a sentence."""
    texts = [
        " and ".join(f"{c.column} {c.show(fit.exact(c))} (printed {c.text})" for c in fit.blamed)
        + f" would fit {_counts(fit)}"
        + "".join(f", with {part}" for part in _meaning(fit))
        for fit in fits[: max(_CELLS_SHOWN // len(fits[0].blamed), 1)]
    ]
    if more := len(fits) - len(texts):
        texts.append(f"{more} other {'choice' if more == 1 else 'choices'} of as many cells")
    return "; or ".join(texts)


def _counts(fit: Fit) -> Counts:
    tp, fn, fp, tn = fit.matrix
    return Counts(tp=tp, fn=fn, fp=fp, tn=tn)


def _reading(fit: Fit) -> Reading:
    return reading_of({cell: fit.exact(cell) for cell in fit.kept}, fit.averaging, fit.swapped)


def reading_of(exact: dict[Cell, float], averaging: str = UNAVERAGED, swapped: bool = False) -> Reading:
    habits: dict[str, list[str]] = {}
    for cell, value in exact.items():
        if habit := cell.habit(value):
            habits.setdefault(habit, []).append(cell.column)
    return Reading(averaging=averaging, classes_swapped=swapped, habits=habits)


def _meaning(fit: Fit) -> list[str]:
    """Where the reading takes the cells for something else than they seem."""
    fractions = [cell.column for cell in fit.kept if cell.unit_in_doubt and cell.scale == 1]
    parts = {
        fit.averaging: fit.averaging != UNAVERAGED,
        "the other class as positive": fit.swapped,
        f"{', '.join(fractions)} on a scale of 0 to 1": bool(fractions),
    }
    return [text for text, applies in parts.items() if applies]
