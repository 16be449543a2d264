"""What an audit finds, as typed objects. Their dumps are the JSON that docs/reference/audit.md describes."""

from collections import Counter
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from histobench.core.errors import InputError
from histobench.core.formats import FORMAT

Outcome = Literal["possible", "impossible", "undetermined"]
Severity = Literal["last digit", "small", "material"]
OUTCOMES: tuple[Outcome, ...] = ("possible", "impossible", "undetermined")
SEVERITIES: tuple[Severity, ...] = ("last digit", "small", "material")
NOT_CHECKED = "not checked"
REPORT_ROW = "classification report"  # the name of its one verdict


class Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class Counts(Record):
    tp: int
    fn: int
    fp: int
    tn: int

    def __str__(self) -> str:
        return f"TP, FN, FP, TN = {self.tp}, {self.fn}, {self.fp}, {self.tn}"


class Reading(Record):
    averaging: str
    classes_swapped: bool
    habits: dict[str, list[str]]  # such as "truncated", each with its columns


class Explanation(Record):
    """Cells that would make a row possible. Only one test of two classes has a matrix."""

    would_fit: dict[str, str]  # by column: a value, or a limit such as "at most 97.00"
    severity: Severity
    matrix: Counts | None = None
    reading: Reading | None = None


class Verdict(Record):
    verdict: Outcome
    suspects: list[str] = Field(default=[])
    reason: str
    matrix: Counts | None = None
    reading: Reading | None = None
    severity: Severity | None = None
    assumed: str | None = None
    explanations: list[Explanation] = Field(default=[])  # mildest first
    settled_by: str | None = None  # the options that would decide an undetermined row


class Blame(NamedTuple):
    column: str
    printed: str
    would_fit: str


class RowAudit(Verdict):
    paper: str
    table: str
    row: str
    printed: dict[str, str]  # the cells that were checked
    unchecked: list[str]

    @property
    def blame(self) -> list[Blame]:
        """The cells of the mildest explanation; none unless the row is impossible."""
        changes = self.explanations[0].would_fit if self.explanations else {}
        return [Blame(column, self.printed[column], value) for column, value in changes.items()]


class Check(Record):
    check: str
    place: str
    consistent: bool = False
    severity: Severity | None = None
    text: str


class Remark(Record):
    place: str
    text: str


class FoundTable(Record):
    """A table that a document holds."""

    place: str
    where: str  # its page or line
    skipped: str | None = None  # why it was not read
    no_results: list[str] = Field(default=[])  # its columns of differences, limits and the like

    def __str__(self) -> str:
        where = "" if self.where in self.place else f", {self.where}"
        return f"{self.place}{where}: {f'skipped: {self.skipped}' if self.skipped else 'read'}"


class PaperAudit(Record):
    paper: str
    citation: str
    rows: list[RowAudit]
    unchecked_columns: dict[str, list[str]]
    checks: list[Check]
    notes: list[Remark]
    found: list[FoundTable] = Field(default=[])

    def row(self, table: str, name: str) -> RowAudit:
        return next(row for row in self.rows if (row.table, row.row) == (table, name))

    @property
    def findings(self) -> list[Check]:
        """The checks that did not pass."""
        return [check for check in self.checks if not check.consistent]

    @property
    def summary(self) -> str:
        verdicts = Counter(row.verdict for row in self.rows)
        severities = Counter(row.severity for row in self.rows)
        misses = ", ".join(f"{severities[name]} {name}" for name in SEVERITIES if severities[name])
        counts = [
            f"{verdicts[name]} {name}" + (f" ({misses})" if name == "impossible" and misses else "")
            for name in OUTCOMES
            if verdicts[name]
        ]
        checks = [check.consistent for check in self.checks if check.check != NOT_CHECKED]
        others = f" Other checks: {checks.count(True)} consistent, {checks.count(False)} not."
        return f"Rows: {', '.join(counts) or 'none'}.{others if checks else ''}"


class StoredAudit(Record):
    """The `audit` stage's audit.json."""

    format: int = FORMAT
    papers: list[PaperAudit]


def read_audits(folder: Path) -> list[PaperAudit]:
    path = folder / "audit.json"
    try:
        return StoredAudit.model_validate_json(path.read_bytes()).papers
    except ValidationError:
        raise InputError(f"{path}: damaged, or not written by histobench") from None
