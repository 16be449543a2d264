"""A paper's printed figures as data. docs/reference/claims.md describes the format."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveInt, ValidationError, model_validator
from ruamel.yaml import YAML, YAMLError

from histobench.auditing.arithmetic.folds import RULES, Folding
from histobench.auditing.arithmetic.reports import MAX_CLASSES
from histobench.auditing.arithmetic.sizes import Sizes
from histobench.auditing.reading.names import Metric, metric_named, plain_metric
from histobench.auditing.reading.numbers import parse_printed
from histobench.auditing.setup import Network, Setup
from histobench.core.errors import InputError
from histobench.core.sections import Section

SHIPPED = Path(__file__).with_name("papers")
SUFFIXES = (".yaml", ".yml")
MAX_CLAIMS_BYTES = 1_000_000
MAX_FOLDS = 200

_LISTED_FOLDS = re.compile(r"\d+\+\d+(?:,\d+\+\d+)+")

Names = Annotated[list[str], BeforeValidator(lambda names: [names] if isinstance(names, str) else names)]


class Context(Section):
    """What a table says of all its rows, or a row of itself."""

    positives: PositiveInt | None = None
    negatives: PositiveInt | None = None
    test_size: PositiveInt | None = None
    min_size: PositiveInt | None = None
    max_size: PositiveInt | None = None
    likely_size: PositiveInt | None = None
    classes: Annotated[int, Field(ge=2)] | None = None
    folds: Annotated[int, Field(ge=1, le=MAX_FOLDS)] | None = None  # 1: one test set
    fold_sizes: str | None = None
    counts: tuple[NonNegativeInt, NonNegativeInt, NonNegativeInt, NonNegativeInt] | None = (
        None  # TP, FN, FP, TN
    )
    held_out: bool | None = None  # called a test set's result, which may still be a mean over runs
    alike: bool | None = None  # precision, recall and F1 are said to be averaged in one way
    mean: bool | None = None
    doubt: str | None = None  # why the row may not be one test of two classes
    unsure: str | None = None  # why its cells may be misread, or not belong together
    model: str | None = None
    task: str | None = None

    @property
    def sizes(self) -> Sizes:
        counts = self.positives, self.negatives
        if self.folding and self.folding.listed:
            positives, negatives = map(sum, zip(*self.folding.listed, strict=True))
            agree = self.positives in (None, positives) and self.negatives in (None, negatives)
            _require(agree, f"the listed folds have {positives} positives and {negatives} negatives")
            counts = positives, negatives
        return Sizes(*counts, self.test_size, self.min_size, self.max_size)

    @property
    def folding(self) -> Folding | None:
        kind = self.fold_sizes
        if kind is None:
            return None
        if rule := next((rule for rule in RULES if rule == kind), None):
            _require((self.folds or 1) > 1, f"the fold sizes '{kind}' need the number of folds")
            return Folding(self.folds or 1, rule)
        text = kind.replace(" ", "")
        wanted = "equal, stratified, same, or each fold's positives and negatives, as in 20+30,21+29"
        _require(bool(_LISTED_FOLDS.fullmatch(text)), f"the fold sizes '{kind}' are not {wanted}")
        listed = tuple((int(p), int(n)) for p, n in (fold.split("+") for fold in text.split(",")))
        _require(all(map(sum, listed)), "a listed fold is empty")
        _require(self.folds in (None, len(listed)), f"{len(listed)} folds are listed, not {self.folds}")
        return Folding(len(listed), listed=listed)

    def given(self) -> dict[str, Any]:
        return {key: value for key in _CONTEXT_KEYS if (value := getattr(self, key)) is not None}


_CONTEXT_KEYS = tuple(Context.model_fields)


class PrintedRow(Context):
    name: str
    cells: list[str]
    support: NonNegativeInt | None = None  # of a class in a report


class Table(Context):
    place: str
    columns: list[str]
    rows: list[PrintedRow]
    averages: dict[str, Names] = Field(default={})  # a row or column, and the ones that it is the mean of
    quoted: bool = False  # other papers' results: no verdicts
    metrics: dict[str, str] = Field(default={})  # a usual name for a column that has none
    report: bool = False  # one result: a row per class, then accuracy and averages

    def metric(self, column: str) -> Metric | None:
        return plain_metric(self.metrics.get(column, column))

    def context(self, row: PrintedRow) -> Context:
        mean = {"mean": True} if row.name in self.averages else {}
        return Context.model_validate(self.given() | row.given() | mean)

    def column_index(self, name: str) -> int | None:
        """By its name, or else by the metric that the name means."""
        if name in self.columns:
            return self.columns.index(name)
        metrics = [metric_named(self.metrics.get(column, column)) or column for column in self.columns]
        return metrics.index(metric) if (metric := metric_named(name)) in metrics else None

    @model_validator(mode="after")
    def check_shape(self) -> Self:
        names = [row.name for row in self.rows]
        for group in (names, self.columns):
            _require(len(set(group)) == len(group), f"{self.place} repeats the name of a row or column")
        for column, name in self.metrics.items():
            _require(column in self.columns, f"metrics: {self.place} has no column '{column}'")
            _require(plain_metric(name) is not None, f"metrics: '{name}' names no metric")
        if self.report:
            classes = sum(bool(row.support) for row in self.rows)
            _require(2 <= classes <= MAX_CLASSES, f"a report needs 2 to {MAX_CLASSES} rows with a support")
        for row in self.rows:
            found, wanted = len(row.cells), len(self.columns)
            _require(found == wanted, f"row '{row.name}' has {found} cells for {wanted} columns")
            context = self.context(row)
            try:
                sizes = context.sizes.total
            except ValueError as error:
                raise ValueError(f"row '{row.name}': {error}") from None
            likely = context.likely_size or sizes[0]
            _require(sizes[0] <= likely <= sizes[1], f"row '{row.name}': likely_size is not a possible size")
        for average, parts in self.averages.items():
            known = bool(parts) and any({average, *parts} <= set(group) for group in (names, self.columns))
            _require(known, f"the average '{average}' and its parts must all be rows, or all be columns")
        return self


class Statement(Section):
    """Figures in the text. Without `tables` they are recorded, and checked against nothing."""

    place: str
    printed: dict[str, str]  # by column or metric
    about: str = ""
    tables: Names = Field(default=[])
    rows: Names = Field(default=[])  # all but the averages, if empty
    relation: Literal["equal", "highest", "lowest", "above", "difference"] = "equal"
    within: Annotated[float, Field(ge=0)] = 0  # for "almost 50%", in the printed unit


class Size(Section):
    """A count of a model's parameters or input features."""

    place: str
    model: str
    printed: str
    of: Literal["parameters", "features"] = "parameters"
    relation: Literal["equal", "below"] = "equal"
    image_size: PositiveInt = 224
    classes: Annotated[int, Field(ge=2)] = 2
    other_readings: dict[str, dict[str, Any]] = Field(default={})  # named changes to the model


class Count(Section):
    place: str
    dataset: str
    printed: str
    of: Literal["images", "patients"] = "images"
    labels: Names = Field(default=[])  # all, if empty
    magnification: PositiveInt | None = None


class Note(Section):
    place: str
    text: str


class Claims(Setup):
    paper: str
    citation: str = ""
    tables: list[Table]
    statements: list[Statement] = Field(default=[])
    model_sizes: list[Size] = Field(default=[])
    counts: list[Count] = Field(default=[])
    notes: list[Note] = Field(default=[])

    def cited(self, statement: Statement) -> list[tuple[Table, PrintedRow]]:
        return [
            (table, row)
            for table in self.tables
            if table.place in statement.tables
            for row in table.rows
            if (row.name in statement.rows if statement.rows else row.name not in table.averages)
        ]

    def other_readings(self, size: Size) -> dict[str, Network]:
        stated = self.models[size.model].model_dump()
        return {name: Network(**stated | changes) for name, changes in size.other_readings.items()}

    @model_validator(mode="after")
    def check_references(self) -> Self:
        places = [table.place for table in self.tables]
        _require(len(set(places)) == len(places), "two tables have the same place")
        for context in (table.context(row) for table in self.tables for row in table.rows):
            _require(context.model in (None, *self.models), f"'{context.model}' is not in models")
            _require(context.task in (None, *self.tasks), f"'{context.task}' is not in tasks")
        for size in self.model_sizes:
            _require(size.model in self.models, f"'{size.model}' is not in models")
            self.other_readings(size)
        for printed in [size.printed for size in self.model_sizes] + [count.printed for count in self.counts]:
            _require(printed.replace(",", "").isdecimal(), f"'{printed}' is not a whole number")
        for statement in self.statements:
            self._check_statement(statement)
        return self

    def _check_statement(self, statement: Statement) -> None:
        if not statement.tables:
            return
        cited, where = self.cited(statement), f"the statement at {statement.place}"
        known = {name for table, row in cited for name in (table.place, row.name)}
        for name in (*statement.rows, *statement.tables):
            _require(name in known, f"{where} cites '{name}', which is no table or row")
        _require(statement.relation != "difference" or len(cited) == 2, f"{where} needs two rows")
        for column, text in statement.printed.items():
            _require(parse_printed(text) is not None, f"{where}: '{text}' is not a number")
            for table, _ in cited:
                _require(table.column_index(column) is not None, f"{where}: {table.place} has no '{column}'")


def _require(condition: bool, message: str) -> None:
    if not condition:
        raise ValueError(message)


def shipped_papers() -> dict[str, Path]:
    """The claims files that come with histobench, by name."""
    return {path.stem: path for path in sorted(SHIPPED.glob("*.yaml"))}


def claims_file(name: str) -> Path:
    """That of a shipped paper's name, or of a path."""
    papers = shipped_papers()
    if name not in papers and Path(name).suffix.lower() not in SUFFIXES:
        raise InputError(f"'{name}' is neither a claims file (.yaml) nor one of {', '.join(papers)}")
    return papers.get(name, Path(name))


def load_claims(path: Path) -> Claims:
    if path.stat().st_size > MAX_CLAIMS_BYTES:
        raise InputError(f"{path}: larger than {MAX_CLAIMS_BYTES // 10**6} MB, the limit for a claims file")
    try:
        # The base loader keeps every scalar as typed: 98.00 is not 98.0.
        return Claims.model_validate(YAML(typ="base", pure=True).load(path))
    except YAMLError as error:
        raise InputError(f"{path}: not valid YAML: {error}") from None
    except ValidationError as error:
        faults = error.errors()
        fault = next((fault for fault in faults if fault["type"] == "extra_forbidden"), faults[0])
        where = ".".join(str(key + 1) if isinstance(key, int) else key for key in fault["loc"])
        cause = (
            "unknown key"
            if fault["type"] == "extra_forbidden"
            else fault["msg"].removeprefix("Value error, ")
        )
        raise InputError(": ".join(filter(None, (str(path), where, cause)))) from None
