"""The sections of params.yaml that say how and where models train."""

from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from histobench.core.sections import Section


class Training(Section):
    seed: NonNegativeInt
    seeds: PositiveInt  # how often a seeded model trains on each split
    precision: Literal["float32", "bfloat16", "auto"] = "float32"
    deterministic: bool = True
    threads: PositiveInt = 1  # of one run on a CPU
    keep_weights: Literal["all", "first"] = "all"


class Compute(Section):
    """Where runs execute."""

    workers: PositiveInt | None = None
    scheduler: str | None = None
    slurm: dict[str, Any] | None = None


class Tuning(Section):
    trials: PositiveInt
    epochs: PositiveInt
    space: Annotated[dict[str, Annotated[list[Any], Field(min_length=1)]], Field(min_length=1)]
