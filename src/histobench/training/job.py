"""A run as a value: all that a worker needs to execute it, and what a family of methods gives back."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from histobench.core.files import derive_seed, digest
from histobench.core.outputs import Outputs
from histobench.methods.shared.settings import Method
from histobench.study.training_params import Compute, Training


@dataclass(frozen=True)
class Run:
    task: str
    protocol: str
    repeat: int
    fold: int
    seed: int

    @property
    def name(self) -> str:
        return f"{self.task}/{self.protocol}/repeat{self.repeat}-fold{self.fold}-seed{self.seed}"


@dataclass(frozen=True)
class Rows:
    """Rows of a feature array, and their classes."""

    rows: np.ndarray
    targets: np.ndarray
    units: np.ndarray  # rows of one unit stay together in inner folds: a group, or copies of an image

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, places: np.ndarray | slice) -> Self:
        return replace(self, rows=self.rows[places], targets=self.targets[places], units=self.units[places])


@dataclass(frozen=True)
class Examples(Rows):
    features: np.ndarray


@dataclass(frozen=True)
class Part(Rows):
    """Examples as they travel to a worker."""

    file: Path


@dataclass(frozen=True)
class Job:
    model: str
    run: Run
    settings: Method
    training: Training
    classes: int  # of the task; a training part may lack some
    parts: dict[str, Part]  # train, validation and, but for a tuning trial, test
    work: Path
    study: Path = field(default_factory=Path.cwd)  # a cluster's worker stands elsewhere
    is_picture: bool = False  # as the input says
    keep_weights: bool = False
    compute: Compute = field(default_factory=Compute)
    code: str = ""  # a fingerprint of the code that trains
    sources: str = ""  # of the features and the libraries

    @property
    def seed(self) -> int:
        return derive_seed(self.training.seed, self.model, asdict(self.run))

    @cached_property
    def key(self) -> str:
        """Changes with anything that could change the outcome."""
        settings = self.settings.model_dump(exclude={"tasks", "protocols", "repeats", "file"})
        training = self.training.model_dump(exclude={"seeds", "keep_weights"})
        parts = {
            name: digest(np.stack([part.rows, part.targets, part.units]).astype("<i8").tobytes().hex())
            for name, part in self.parts.items()
        }
        facts = (self.seed, self.classes, self.is_picture, self.code, self.sources)
        return digest(settings, training, parts, facts)[:24]

    @property
    def folder(self) -> Path:
        return self.work / self.run.name / self.key

    @property
    def model_folder(self) -> Path:
        return self.folder / "model"

    @property
    def checkpoint(self) -> Path:
        return self.folder / "checkpoint.npz"

    def examples(self, name: str) -> Examples:
        part = self.parts[name]
        return Examples(part.rows, part.targets, part.units, features=np.load(part.file, mmap_mode="r"))

    def with_settings(self, changes: dict[str, Any]) -> Self:
        return replace(self, settings=self.settings.model_validate(self.settings.model_dump() | changes))


@dataclass(frozen=True)
class Fitted:
    """What `fit(job)` returns, in the module that a method's `family` names."""

    classify: Callable[[Examples], Outputs]
    save: Callable[[Path], None]  # into a folder
    chosen: dict[str, Any]  # settings, or the epoch, chosen without test images
    validation: dict[str, float | None]  # accuracy and balanced_accuracy of that choice
    environment: dict[str, Any]  # backend, device, precision, ...
    timing: dict[str, float | None]  # compile_seconds, epoch_seconds, fit_seconds
    parameters: int | None = None
    diverged: bool = False
    converged: bool | None = None  # None where there are no epochs
    history: list[dict[str, Any]] = field(default_factory=list)
