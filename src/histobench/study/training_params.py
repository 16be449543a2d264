"""The sections of params.yaml that say how and where models train."""

from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from histobench.core.sections import Section

Device = Literal["auto", "cpu", "gpu"]


class Training(Section):
    seed: NonNegativeInt
    seeds: PositiveInt  # how often a seeded model trains on each split
    precision: Literal["float32", "bfloat16", "auto"] = "float32"
    deterministic: bool = False  # on a GPU; a CPU always is
    threads: PositiveInt = 1  # of one run on a CPU
    keep_weights: Literal["all", "first"] = "all"


class Compute(Section):
    """Where runs execute."""

    device: Device = "auto"  # of networks; auto takes a GPU wherever there is an NVIDIA driver
    workers: PositiveInt | None = None
    scheduler: str | None = None
    slurm: dict[str, Any] | None = None
    timeout: PositiveFloat = 3600  # seconds that a cluster may be without a worker

    @property
    def is_cluster(self) -> bool:
        return bool(self.scheduler or self.slurm)


class Tuning(Section):
    trials: PositiveInt | None = None  # drawn at random, each for all epochs. None: Hyperband
    epochs: PositiveInt  # of the longest trial
    space: Annotated[dict[str, Annotated[list[Any], Field(min_length=1)]], Field(min_length=1)]
