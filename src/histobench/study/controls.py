"""results/<study>/controls.json: what a study's splits reward besides the diagnosis."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict

CONTROLS = "controls.json"
CONTROL_PREDICTIONS = Path("data/controls")  # holds the plan, and <kind>.csv
PLAN = "plan.json"

ControlKind = Literal["shuffled", "colour", "group"]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Score(Record):
    """A share and its 95% interval, which too few groups leave as None."""

    value: float
    low: float | None
    high: float | None


class Planned(Record):
    kind: ControlKind
    task: str
    protocol: str | None  # None for `group`, which draws folds of its own, by image
    model: str | None  # the study's model that `shuffled` reruns; None where the control brings its own
    title: str  # of the method and its input
    classes: int  # for `group`, the groups to tell apart
    # The balanced accuracy that shows nothing: 1 / classes, or what an image's true class alone would
    # tell of its shuffled label or its group.
    chance: float


class Control(Planned):
    images: int  # distinct test images
    runs: int
    repeats: int  # for `shuffled`, the shuffles
    accuracy: Score
    balanced_accuracy: Score

    @property
    def above_chance(self) -> bool:
        low = self.balanced_accuracy.low
        return low is not None and low > self.chance


class Skipped(Record):
    kind: ControlKind
    task: str
    reason: str  # such as "a group holds several classes"


class ControlPlan(Record):
    """What the controls stage ran."""

    controls: list[Planned]
    skipped: list[Skipped]


class StudyControls(Record):
    format: int
    controls: list[Control]
    skipped: list[Skipped]

    def find(self, kind: ControlKind, task: str, protocol: str | None = None) -> Control | None:
        wanted = (kind, task, protocol)
        return next((one for one in self.controls if (one.kind, one.task, one.protocol) == wanted), None)
