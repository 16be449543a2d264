"""A table and its cells."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from histobench.report.words import limits, percent, rounded
from histobench.study.stored import StoredStudy


@dataclass(frozen=True)
class Cell:
    text: str
    # For CSV: `value`, and maybe `low` and `high`, or the `name` that goes with a key.
    stored: Mapping[str, float | str | None] | None = None
    interval: str = ""
    style: str = ""  # strong, muted, good or bad
    shade: float = 0  # from 0 to 1, on the page
    key: str = ""  # in params.yaml


Record = dict[str, Cell | str]


def share(fraction: float | None, digits: int = 1, shade: float = 0) -> Cell:
    return Cell(percent(fraction, digits), {"value": _hundredfold(fraction)}, shade=shade)


def estimate(values: Mapping[str, Any] | None, signed: bool = False, style: str = "") -> Cell:
    if not values:
        return Cell("")
    stored = {key: _hundredfold(values[key]) for key in ("value", "low", "high")}
    return Cell(percent(values["value"], signed=signed), stored, limits(values, signed), style)


def amount(number: float | None) -> Cell:
    return Cell("") if number is None else Cell(rounded(number), {"value": number})


def model_cell(study: StoredStudy, model: str, style: str = "") -> Cell:
    label = study.models[model].label
    return Cell(label, {"value": model, "name": label}, style=style, key=model)


def _hundredfold(fraction: float | None) -> float | None:
    return None if fraction is None else round(100 * fraction, 4)


@dataclass
class Table:
    title: str
    records: Sequence[Record]  # a row each, by heading. A column without any text is left out
    source: str  # data and model sizes, which the page gives once for all
    note: str = ""  # what holds of this table
    legend: str = ""  # how to read tables of its kind, which the page says once
    keys: dict[str, str] = field(default_factory=dict)  # tell it from the others of its CSV file
    columns: dict[str, str] = field(default_factory=dict)  # CSV's names of headings that are models
    layout: str = ""  # on the page: cards or matrix

    def __post_init__(self) -> None:
        names = dict.fromkeys(name for record in self.records for name in record)
        self.rows = [{name: _cell(record.get(name, "")) for name in names} for record in self.records]
        self.headings = [name for name in names if any(row[name].text for row in self.rows)]
        self.numeric = {
            name for name in self.headings if any(row[name].stored and not row[name].key for row in self.rows)
        }

    def lines(self) -> Iterator[list[Cell]]:
        return ([row[name] for name in self.headings] for row in self.rows)

    def small_print(self, study_note: str) -> str:
        return " ".join(filter(None, [self.note, self.legend, self.source, study_note]))


def _cell(content: Cell | str) -> Cell:
    return Cell(content) if isinstance(content, str) else content
