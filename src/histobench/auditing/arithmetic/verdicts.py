"""Is a printed row possible? It is impossible only under every reading that its facts leave open."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations

from histobench.auditing.arithmetic import matrices, relations, unlike
from histobench.auditing.arithmetic.boxes import SearchLimitError
from histobench.auditing.arithmetic.cells import Cell
from histobench.auditing.arithmetic.fitting import Fit
from histobench.auditing.arithmetic.folds import Folding
from histobench.auditing.arithmetic.means import folds_fit, linear_cells, lone_suspects
from histobench.auditing.arithmetic.rows import Row, unit_choices
from histobench.auditing.arithmetic.search import EXAMPLE_WORK, GLANCE_WORK, PROOF_WORK
from histobench.auditing.arithmetic.sizes import Sizes
from histobench.auditing.results import SEVERITIES, Explanation, Severity, Verdict

IF_TWO_CLASSES = ". In one test of two classes, "
UNLESS_UNLIKE = ", unless F1 is averaged otherwise than precision and recall"

_OF_NEGATIVES = {"specificity", "npv", "fpr", "mcc"}  # these depend on TN
_FEW_CELLS = 5
_PAPERS_TABLE = 100  # rows; a longer one is a program's log
_ALIKE = (
    "all cells from the same predictions, with one label for each image; precision, recall and F1 averaged "
    "alike unless their columns say otherwise; each cell may be rounded, truncated or padded with zeros"
)


def judge(row: Row) -> Verdict:
    return judge_table([row])[0]


def judge_table(rows: Sequence[Row]) -> list[Verdict]:
    """A verdict for each row. Rows that fit a matrix are evidence of what kind the others are."""
    short_work = EXAMPLE_WORK if len(rows) <= _PAPERS_TABLE else GLANCE_WORK
    judged = [_judge(row, short_work) for row in rows]
    if not any(verdict.settled_by for verdict, _ in judged):
        return [excused(verdict, row.unsure) for row, (verdict, _) in zip(rows, judged, strict=True)]
    witnesses = sum(
        fit is not None and matrices.is_no_chance(fit, row)
        for row, (_, fit) in zip(rows, judged, strict=True)
    )
    witnessed = 2 * witnesses >= max(sum(row.may_be_one_matrix for row in rows) - 1, 1)
    verdicts = []
    for row, (verdict, _) in zip(rows, judged, strict=True):
        is_open = verdict.settled_by and row.may_be_one_matrix and not row.doubt and (row.folds or 1) == 1
        if is_open and (witnessed or row.held_out):
            verdict = _slip_by_evidence(row, witnessed) or verdict
        verdicts.append(excused(verdict, row.unsure))
    return verdicts


def excused(verdict: Verdict, unsure: str | None) -> Verdict:
    """Figures that may be misread, or may not belong together, are never accused."""
    if unsure and (verdict.verdict == "impossible" or verdict.settled_by):
        return _undetermined(f"the cells do not fit together as read, but {unsure}")
    return verdict


def _undetermined(reason: str, settled_by: str | None = None) -> Verdict:
    return Verdict(verdict="undetermined", reason=reason, settled_by=settled_by)


def _judge(row: Row, short_work: int) -> tuple[Verdict, Fit | None]:
    """Also returns the matrix that fits."""
    if not row.cells:
        return _undetermined(row.unsure or "no cell holds a metric"), None
    if not row.may_be_one_matrix:
        return _without_matrix(row, _by_relations(row), None), None
    clash = _clash_of_columns(row)
    row = replace(row, doubt=row.doubt or clash) if clash else row
    declared = row.two_classes and row.one_test and not clash
    if row.counts:
        fit = matrices.fit_of_counts(row.cells, row.counts)
        if not fit.blamed:
            return matrices.possible(fit, " as printed"), fit
        if declared:
            return _blame(row, [fit], "the printed counts are those of this row's test"), None
    refuted = None if declared else _by_relations(row)
    # Where no accusation hangs on it, a short search does.
    work = PROOF_WORK if declared or refuted else short_work
    try:
        if found := matrices.whole_fit(row, work):
            remark = "" if row.sizes != Sizes() else ", as do its multiples"
            return matrices.possible(found, " the pooled folds" if (row.folds or 1) > 1 else remark), found
        if matrices.larger_set_may_fit(row, work):
            return _undetermined(f"no test set of {row.sizes} fits, but a larger one may"), None
    except SearchLimitError:
        if declared or refuted:
            return _undetermined("the search reached its limit; state the test size or class counts"), None
        return _by_folds(row) or _undetermined(f"a short search found no matrix; {_passes(row)}"), None
    if declared:
        assumed = f"two classes and one test set of {row.sizes}, not a mean over folds or runs"
        return _blame(row, matrices.blaming_fits(row, len(row.cells)), assumed), None
    return _without_matrix(row, refuted, clash), None


def _without_matrix(row: Row, refuted: Verdict | None, clash: str | None) -> Verdict:
    """`refuted` is the verdict of the relations, which take the rates to be averaged alike."""
    choices = (replace(row, cells=cells) for cells in unit_choices(row.cells))
    if refuted and not any(map(unlike.may_be_another_average, choices)):
        return _with_matrices(row, refuted) if row.may_be_one_matrix and len(row.cells) > 2 else refuted
    verdict = _by_folds(row) or _left_open(row, clash)
    if refuted and verdict.verdict != "impossible":
        return _undetermined(refuted.reason + UNLESS_UNLIKE, verdict.settled_by)
    return verdict


def _by_another_f1(row: Row) -> Verdict | None:
    for other, how in unlike.other_f1s(row):
        try:
            fit = (
                matrices.fit_of_counts(other.cells, row.counts)
                if row.counts
                else matrices.whole_fit(other, PROOF_WORK)
            )
        except SearchLimitError:
            return _undetermined(f"no matrix fits, and the search for one with {how} reached its limit")
        if fit and not fit.blamed:
            return _undetermined(f"a matrix fits only with {how}: {matrices.possible(fit).reason}")
    return None


def _clash_of_columns(row: Row) -> str | None:
    for first, second in combinations(row.cells, 2):
        if (first.average, first.rate) == (second.average, second.rate) and first.value != second.value:
            return f"{first.column} and {second.column} name one metric and differ"
    return None


def _passes(row: Row) -> str:
    if row.classes and row.classes > 2:
        also = "" if row.one_test else " and for means"
        return f"the relations that hold for {row.classes} classes{also} pass"
    if row.mean or (row.folds or 1) > 1:
        return "a mean has no one matrix, and the relations that hold for means pass"
    return "the relations that hold for more classes and for means pass"


def _left_open(row: Row, clash: str | None) -> Verdict:
    if clash:
        return _undetermined(f"no matrix fits, but {clash}")
    if (row.folds or 1) > 1 or not row.may_be_one_matrix:
        return _undetermined(_passes(row))
    missing = [
        *[("two classes", "--classes 2")] * (not row.two_classes),
        *[("one test set", "--folds 1")] * (not row.one_test),
    ]
    facts, options = (
        joint.join(part) for joint, part in zip((" and ", " "), zip(*missing, strict=True), strict=True)
    )
    against = f", and {row.doubt}" if row.doubt else ""
    reason = f"only {facts} would make it impossible, which is not stated{against}; {options} settles it"
    return _undetermined(reason, options)


def _slip_by_evidence(row: Row, witnessed: bool) -> Verdict | None:
    """One cell is off, and the table shows that this is no matter of more classes or of a mean."""
    if witnessed and (row.two_classes or _OF_NEGATIVES & {cell.metric for cell in row.cells}):
        fits = [fit for fit in matrices.blaming_fits(row, 1) if matrices.is_no_chance(fit, row)]
        evidence = "the table's other rows and this row's other cells fit such matrices, beyond chance"
    elif row.held_out and row.two_classes:
        fits, evidence = matrices.blaming_fits(row, 1), "the caption says"
    else:
        return None
    # A mean that nobody declared strays from one matrix too, but by little.
    if fits and (row.one_test or all(fit.severity == "material" for fit in fits)):
        return _blame(row, fits, f"two classes and one test set of {row.sizes}, as {evidence}")
    return None


def _impossible(row: Row, reason: str, assumed: str, blamed: Iterable[str], **grades: object) -> Verdict:
    columns = set(blamed)
    suspects = [cell.column for cell in row.cells if cell.column in columns]
    facts = {"verdict": "impossible", "reason": reason, "assumed": assumed, "suspects": suspects}
    return Verdict.model_validate(facts | grades)


def _explained(row: Row, reason: str, assumed: str, explanations: list[Explanation]) -> Verdict:
    blamed = (column for explanation in explanations for column in explanation.would_fit)
    return _impossible(
        row, reason, assumed, blamed, severity=explanations[0].severity, explanations=explanations
    )


def _blame(row: Row, fits: list[Fit], assumed: str) -> Verdict:
    # Among few cells, another may take the blame for F1 by chance.
    may_be_f1 = len(row.cells) <= _FEW_CELLS or any(c.rate == "f1" for fit in fits for c in fit.blamed)
    if may_be_f1 and (verdict := _by_another_f1(row)):
        return verdict
    explanations = [matrices.explanation(fit) for fit in fits]
    return _explained(row, matrices.changes(fits), f"{assumed}; {matrices.READINGS}", explanations)


def _with_matrices(row: Row, refuted: Verdict) -> Verdict:
    """Of the cells that the relations suspect, those are likelier whose change gives a whole matrix."""
    fits = [fit for fit in matrices.blaming_fits(row, 1) if fit.blamed[0].column in refuted.suspects]
    if not fits or not refuted.assumed:
        return refuted
    reason = f"{refuted.reason}{IF_TWO_CLASSES}{matrices.changes(fits)}"
    return _explained(row, reason, refuted.assumed, [matrices.explanation(fit) for fit in fits])


def _by_relations(row: Row) -> Verdict | None:
    choices = [replace(row, cells=cells) for cells in unit_choices(row.cells)]
    if any(relations.holds(choice, relations.windows_of(choice.cells)) for choice in choices):
        return None
    row = min(choices, key=lambda choice: len(relations.conflicts(choice)))
    conflicts = relations.conflicts(row)
    reason = "; ".join(conflict.text for conflict in conflicts)
    classes = "two" if row.two_classes else row.classes or "any number of"
    test = (
        f"one test set of {row.sizes}"
        if row.one_test
        else "one test set or a mean over the same folds or runs"
    )
    assumed = f"{classes} classes, and {f'a mean over {row.folding}' if row.folding else test}; {_ALIKE}"
    involved = {cell for conflict in conflicts for cell in conflict.cells}
    mends = sorted(
        filter(None, (_mend(row, cell) for cell in row.cells if cell in involved)), key=lambda mend: mend[0]
    )
    if mends:
        return _explained(row, reason, assumed, [explanation for _, explanation in mends])
    severity: Severity = max((conflict.severity for conflict in conflicts), key=SEVERITIES.index)
    return _impossible(row, reason, assumed, (cell.column for cell in involved), severity=severity)


def _mend(row: Row, cell: Cell) -> tuple[float, Explanation] | None:
    """How far one cell would have to move for the relations to hold."""
    reached = relations.nearest_values(row, cell)
    if not reached:
        return None
    value = min(reached, key=lambda value: abs(value - cell.value))
    limit = f"at {'most' if value < cell.value else 'least'} {cell.show(value)}"
    return abs(value - cell.value), Explanation(would_fit={cell.column: limit}, severity=cell.severity(value))


def _by_folds(row: Row) -> Verdict | None:
    positives, negatives = row.sizes.classes
    cells = linear_cells(row.cells)
    counted = positives[0] == positives[1] and negatives[0] == negatives[1]
    if not (row.folds and row.folds > 1 and row.two_classes and counted and cells):
        return None
    counts, folding = (positives[0], negatives[0]), row.folding or Folding(row.folds, "stratified")
    with suppress(SearchLimitError):
        if any(folds_fit(choice, folding, counts) for choice in unit_choices(tuple(cells))):
            reason = f"whole counts in {folding} give {', '.join(cell.column for cell in cells)}"
            if len(cells) == len(row.cells):
                return Verdict(verdict="possible", reason=reason)
            return _undetermined(f"{reason}, and the other cells pass the relations for means")
        if not row.folding:
            option = "--fold-sizes stratified"
            reason = (
                f"only stratified folds would make it impossible, which is not stated; {option} settles it"
            )
            return _undetermined(reason, option)
        reason = f"no whole counts in {folding} give {', '.join(map(str, cells))}"
        assumed = (
            f"two classes, {row.sizes}, and a mean over {folding}, each of both classes; {matrices.READINGS}"
        )
        blamed = list(lone_suspects(cells, folding, counts)) or cells
        return _impossible(row, reason, assumed, (cell.column for cell in blamed))
    return None
