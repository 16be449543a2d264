"""The content of scores.json. docs/reference/statistics.md describes every key."""

from typing_extensions import TypedDict

from histobench.scoring.intervals import OverSplits, Summary
from histobench.scoring.paired import Judged, Tested


class Spread(TypedDict):
    count: int
    sd: dict[str, float | None] | None  # by metric


class Pass(TypedDict):
    repeat: int
    seed: int
    accuracy: float | None
    balanced_accuracy: float | None


class Errors(TypedDict):
    by_subtype: dict[str, float]
    by_group: dict[str, float]  # worst first


class Mark(Judged):
    """A model minus the best."""

    repeats: int  # that both have


class Entry(Summary):
    """One model on one task and protocol."""

    runs: dict[str, int]  # by status
    unlearned: dict[str, int]  # by class, the splits that test it and could not train on it
    passes: list[Pass]
    seeds: Spread
    repeats: Spread
    over_splits: OverSplits
    against_best: Mark | None
    errors: Errors


class TestedImages(TypedDict):
    unit: str
    best: str | None
    images_by_subtype: dict[str, int]
    images_by_group: dict[str, int]


class Gap(TypedDict):
    """By image minus by group."""

    accuracy: Tested
    balanced_accuracy: Tested
    no_interval: str | None


class Comparison(TypedDict):
    """A network minus an estimator on the same input."""

    task: str
    protocol: str
    input: str
    network: str
    classical: str
    repeats: int  # that both have
    accuracy: Judged
    balanced_accuracy: Judged


class Scores(TypedDict):
    format: int
    primary_metric: str
    test_sets: dict[str, dict[str, TestedImages]]  # by task and protocol
    scores: dict[str, dict[str, dict[str, Entry]]]  # by model, task and protocol
    majority: dict[str, dict[str, Summary]]  # by task and protocol
    leakage_protocols: dict[str, str | None]  # by_image, by_patient
    leakage: dict[str, dict[str, Gap]]  # by model and task
    comparisons: list[Comparison]
