"""The sections of params.yaml that split a task."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from histobench.core.sections import Name, Section

KFOLD_REPEATS = 5  # drawn where a k-fold names none

Part = Annotated[float, Field(gt=0, lt=1)]
Folds = Annotated[int, Field(ge=2)]
By = Literal["image", "patient", "slide"]  # the last two both keep the data set's groups apart


class Split(Section):
    seed: NonNegativeInt
    folds: Folds
    validation: Part  # share of the training part, where a protocol has no validation part


class Protocol(Section):
    @property
    def grouped(self) -> bool:
        """Whether it is drawn to keep groups apart."""
        return getattr(self, "by", "image") != "image"

    def repeats_for(self, cheap: bool) -> int | None:
        """How many of the stored repeats a model runs on. None: all."""
        return None


class KFold(Protocol):
    kind: Literal["kfold"]
    by: By
    repeats: PositiveInt | None = None
    folds: Folds | None = None  # None: split.folds

    def repeats_for(self, cheap: bool) -> int:
        return self.repeats or (KFOLD_REPEATS if cheap else 1)


class HoldOut(Protocol):
    kind: Literal["holdout"]
    by: By
    test: Part
    validation: Part | None = None  # share of all images
    stratified: bool = True
    repeats: PositiveInt = 1


class LeaveOneGroupOut(Protocol):
    kind: Literal["leave_one_group_out"]

    @property
    def grouped(self) -> bool:
        return True


class Given(Protocol):
    """The user's own split: the manifest's column `part`."""

    kind: Literal["given"]


class External(Protocol):
    """Trains on the task's data set, and tests on the images of the task's classes in another."""

    kind: Literal["external"]
    dataset: Name
    separate_ids: bool = False  # each set numbers its own patients, so equal ids are other people


class PublishedFolds(Protocol):
    path: Path  # mkfold's files, or Folds.csv


AnyProtocol = Annotated[KFold | HoldOut | LeaveOneGroupOut | Given | External, Field(discriminator="kind")]
