"""What a stored study says of its tasks, protocols, data sets and models, whichever code made them."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, JsonValue

Status = Literal["ok", "one_class", "diverged"]


class Facts(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class TaskFacts(Facts):
    name: str
    dataset: str
    classes: list[str]  # of two, the second is positive
    class_titles: list[str]
    column: str = "label"
    magnification: int | None = None

    @property
    def title(self) -> str:
        """Such as "malignant against benign at 100X", or "8 subtypes"."""
        decides = f"{len(self.classes)} {'subtypes' if self.column == 'subtype' else 'classes'}"
        if len(self.classes) == 2:
            decides = " against ".join(reversed(self.class_titles))
        return f"{decides} at {self.magnification}X" if self.magnification else decides


class ProtocolFacts(Facts):
    name: str
    kind: str  # as in params.yaml, or `published`
    by: str | None = None
    folds: int | None = None  # of a k-fold
    repeats: int = 1  # the most that a model ran
    test: float | None = None
    validation: float | None = None
    stratified: bool = True
    dataset: str | None = None  # of an external test set

    @property
    def grouped(self) -> bool:
        """Whether it is made to keep groups apart."""
        return self.kind in ("leave_one_group_out", "published") or self.by not in (None, "image")


class DatasetFacts(Facts):
    model_config = ConfigDict(extra="allow")  # what a layout adds

    name: str
    kind: str
    title: str | None = None  # None for the user's own
    tissue: str | None = None
    citation: str | None = None
    class_titles: dict[str, str] = {}  # of labels and subtypes
    images: int
    image_size: int
    counts: dict[str, int]
    counts_by_magnification: dict[str, dict[str, int]] = {}
    patients: int
    label_file_patients: int | None = None
    groups: int
    unit: str | None
    generated: bool
    complete: bool | None
    original_size: bool | None
    bit_depth: int | None = None
    duplicates: int  # images that repeat another
    conflicting_duplicates: int
    near_duplicates: int | None = None  # images that resemble another. None: not looked for
    blank: int | None = None
    hash: str


class RunFacts(Facts):
    task: str
    protocol: str
    repeat: int
    fold: int
    seed: int
    status: Status
    converged: bool | None = None
    absent_classes: list[int] = []
    parameters: int | None = None
    input_shape: list[int] | None = None
    chosen: dict[str, Any] = {}
    validation: dict[str, float | None] = {}
    timing: dict[str, float | None] = {}


class ModelFacts(Facts):
    name: str
    label: str = ""  # "Model-1, contourlet and histogram": no other model of the study has it
    kind: str
    family: str  # networks, estimators or predictions
    title: str
    size: str = ""
    input_title: str | None = None
    inputs: dict[str, dict[str, Any]] = {}  # by data set
    settings: dict[str, Any]
    seeded: bool
    probabilities: bool
    code: str | None
    reads: dict[str, str | None] = {}  # digests of the user's files, by path from the study's folder
    environment: dict[str, Any]
    runs: list[RunFacts]

    @property
    def input(self) -> str | None:
        """None for predictions made elsewhere."""
        return self.settings.get("input")

    def runs_of(self, task: str, protocol: str | None = None) -> list[RunFacts]:
        return [run for run in self.runs if run.task == task and protocol in (None, run.protocol)]


class Hashes(Facts):
    data: dict[str, str]
    splits: dict[str, str]
    inputs: dict[str, str] = {}  # of the features that came from the user's files


class Provenance(Facts):
    commit: str | None
    dirty: bool | None
    versions: dict[str, str]
    hardware: dict[str, JsonValue]
