"""The content of comparison.json. docs/reference/verdicts.md describes every key."""

from pathlib import Path

from pydantic import TypeAdapter, ValidationError
from typing_extensions import TypedDict

from histobench.core.errors import InputError
from histobench.scoring.intervals import Estimate, OverSplits
from histobench.scoring.paired import Judged, Tested

COMPARISON = "comparison.json"
NOT_COMPARABLE = "not comparable"


class Judgement(TypedDict):
    verdict: str
    reasons: list[str]


class Draws(OverSplits):
    """Our mean over the repeats of a protocol, and the interval in which one more would fall."""

    protocol: str
    next_low: float | None
    next_high: float | None


class Apart(Estimate):
    protocol: str
    unit: str | None  # patient or slide


class Answer(TypedDict):
    """What one model of the study says to a claim. The first five are None if no model stands for it."""

    model: str | None
    task: str | None
    rerun: Draws | None
    patients_apart: Apart | None
    gap: Tested | None
    reproduces: Judgement
    survives: Judgement


class Possible(TypedDict):
    """The audit of the claim's row. auditing.results.PaperAudit.row(table, row) has the rest."""

    verdict: str
    severity: str | None
    suspects: list[str]


class Claim(Answer):
    paper: str
    table: str
    row: str
    paper_model: str
    paper_task: str
    printed: str
    printed_value: float
    best_of: int | None  # how many rows of its task the paper prints, if this is the highest of several
    possible: Possible
    variants: list[Answer]


class Pair(Judgement):
    task: str
    input: str
    network: str
    classical: str
    protocol: str
    difference: Judged
    patients_apart: Judged | None


class Beats(Judgement):
    paper: str
    place: str
    pairs: list[Pair]


class Counted(Judgement):
    paper: str
    place: str
    what: str
    dataset: str
    printed: int
    ours: int


class Parameters(Judgement):
    paper: str
    place: str
    paper_model: str
    model: str
    relation: str
    printed: int
    ours: int | None


class Comparison(TypedDict):
    format: int
    margin: float
    widest: float
    papers: list[str]  # those that the study answers
    claims: list[Claim]
    beats: list[Beats]
    counts: list[Counted]
    parameters: list[Parameters]


def judged(verdict: str, *reasons: str) -> Judgement:
    return {"verdict": verdict, "reasons": list(reasons)}


def read_comparison(folder: Path) -> Comparison:
    """That of a study's results, as its report stage wrote it."""
    try:
        return TypeAdapter(Comparison).validate_json((folder / COMPARISON).read_bytes())
    except ValidationError:
        raise InputError(
            f"{folder / COMPARISON}: damaged, or of an earlier format. Run `dvc repro`"
        ) from None
