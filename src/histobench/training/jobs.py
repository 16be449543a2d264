"""Runs as values: which ones a model has, and all that a worker needs to execute one."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from histobench.core import machine
from histobench.core.errors import InputError
from histobench.core.files import derive_seed, digest, file_digest
from histobench.core.store import WORK, features_file
from histobench.methods.shared.network import Network
from histobench.methods.shared.settings import AnyModel, Lda, OwnKeras, OwnSklearn, Svm
from histobench.study.params import Params
from histobench.study.results import Results
from histobench.study.training_params import Training
from histobench.training.runtime import backend_name

PACKAGE = Path(__file__).parent.parent
TRAINING_CODE = ("core/*.py", "models/*.py", "training/*.py", "scoring/metrics.py")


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
class Examples:
    """Rows of a feature array, and their classes."""

    features: np.ndarray
    rows: np.ndarray
    targets: np.ndarray

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, places: np.ndarray) -> Self:
        return replace(self, rows=self.rows[places], targets=self.targets[places])


@dataclass(frozen=True)
class Job:
    model: str
    run: Run
    settings: AnyModel
    training: Training
    features: Path
    parts: dict[str, np.ndarray]  # for train, validation and test: feature rows above their targets
    keep_weights: bool
    code: str
    sources: str  # a fingerprint of the features and the libraries
    work: Path

    @property
    def seed(self) -> int:
        return derive_seed(self.training.seed, self.model, asdict(self.run))

    @cached_property
    def key(self) -> str:
        """Changes with anything that could change the outcome."""
        settings = self.settings.model_dump(exclude={"tasks", "protocols", "file"})
        training = self.training.model_dump(exclude={"seeds", "keep_weights"})
        parts = {name: part.tolist() for name, part in self.parts.items()}
        return digest(self.seed, settings, training, parts, self.code, self.sources)[:24]

    @property
    def folder(self) -> Path:
        return self.work / self.run.name / self.key

    @property
    def model_folder(self) -> Path:
        return self.folder / "model"

    @property
    def outcome_file(self) -> Path:
        """Written last."""
        return self.folder / "outcome.json"

    @property
    def done(self) -> bool:
        return self.outcome_file.exists() and (self.model_folder.exists() or not self.keep_weights)

    def outcome(self) -> dict[str, Any]:
        outcome: dict[str, Any] = json.loads(self.outcome_file.read_text())
        return outcome

    def examples(self, part: str) -> Examples:
        return Examples(np.load(self.features, mmap_mode="r"), *self.parts[part])


def plan_jobs(params: Params, model: str) -> list[Job]:
    """Every run of a model, in the order of the params."""
    settings = params.trained_models[model]
    sources = cache(lambda features: _sources(features, settings))
    if isinstance(settings, OwnKeras | OwnSklearn):
        settings = settings.model_copy(update={"file": settings.file.absolute()})
    training, source_code, work = params.training, code(settings), (WORK / "runs" / model).absolute()
    jobs = []
    for task, protocol, repeat, fold, parts in _splits(params, settings):
        file = features_file(settings.input, params.tasks[task].dataset).absolute()
        for seed in range(training.seeds if is_seeded(settings) else 1):
            keep = training.keep_weights == "all" or repeat == fold == seed == 0
            run = Run(task, protocol, repeat, fold, seed)
            jobs.append(
                Job(model, run, settings, training, file, parts, keep, source_code, sources(file), work)
            )
    if not jobs:
        raise InputError(f"params.yaml: none of the protocols of '{model}' applies to any of its tasks")
    return jobs


def with_settings(job: Job, changes: dict[str, Any]) -> Job:
    return replace(job, settings=job.settings.model_validate(job.settings.model_dump() | changes))


def is_seeded(settings: AnyModel) -> bool:
    return not isinstance(settings, Lda | Svm)


def code(settings: AnyModel) -> str:
    """A fingerprint of the code that trains, the user's file included."""
    own = file_digest(settings.file) if isinstance(settings, OwnKeras | OwnSklearn) else None
    return digest(_package_code(), own)[:16]


@cache
def _package_code() -> list[str]:
    return [file_digest(path) for part in TRAINING_CODE for path in sorted(PACKAGE.glob(part))]


def _sources(features: Path, settings: AnyModel) -> str:
    used = ("keras", backend_name()) if isinstance(settings, Network) else ("scikit-learn", "scipy")
    return digest(file_digest(features), {name: versions().get(name) for name in ("numpy", *used)})


versions = cache(machine.versions)


def _splits(params: Params, settings: AnyModel) -> Iterator[tuple[str, str, int, int, dict[str, np.ndarray]]]:
    results = Results(params.paths.results)
    splits = {name: results.split(name) for name in settings.protocols or params.protocol_names}
    for task in settings.tasks or params.tasks:
        images = results.task_images(task, params.tasks[task]).reset_index(names="row").set_index("image")
        for protocol, table in splits.items():
            members = table[table["task"] == task].join(images[["row", "target"]], on="image")
            if members["row"].isna().any():
                raise InputError(f"{results.split_file(protocol)}: older than the manifest. Run `dvc repro`")
            for (repeat, fold), split in members.sort_values("row").groupby(["repeat", "fold"]):
                yield task, protocol, int(repeat), int(fold), _parts(split)


def _parts(split: pd.DataFrame) -> dict[str, np.ndarray]:
    return {name: part[["row", "target"]].to_numpy(np.int64).T for name, part in split.groupby("part")}
