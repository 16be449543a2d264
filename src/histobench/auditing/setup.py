"""The part of a claims file that says how a paper is re-run. docs/reference/verdicts.md describes it."""

from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from histobench.core.sections import Section

Share = Annotated[float, Field(gt=0, lt=1)]


class Network(Section):
    """The settings that make a study's model the paper's."""

    kind: str
    input: str
    epochs: PositiveInt = 1  # at least
    merge: Literal["add", "multiply"] | None = None
    filters: PositiveInt | None = None
    blocks: PositiveInt | None = None
    shared_branches: bool | None = None
    width: PositiveInt | None = None
    depths: tuple[PositiveInt, PositiveInt, PositiveInt, PositiveInt] | None = None
    augmentation: dict[str, Annotated[float | bool, Field(union_mode="left_to_right")]] | None = None


class Task(Section):
    dataset: str
    classes: tuple[str, str]
    magnification: PositiveInt | None = None
    image_size: PositiveInt | None = None


class Protocol(Section):
    """A hold-out by image."""

    test: Share
    validation: Share | None = None
    stratified: bool
    repeats: PositiveInt = 1  # at least, of our re-run
    folds: PositiveInt = 2  # at least, of the k-fold protocols that `survives` compares


class Beats(Section):
    place: str
    baselines: list[str]


class Setup(Section):
    """The keys of a claims file that say which runs of a study answer a claim."""

    models: dict[str, Network] = Field(default={})
    tasks: dict[str, Task] = Field(default={})
    protocol: Protocol | None = None
    beats: Beats | None = None
