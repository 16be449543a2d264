"""A study's params.yaml as typed objects. docs/reference/params.md describes every key."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from histobench.methods.shared.settings import AnyModel, BuiltIn, CNet, Name, Own, Residual, Section, Share

INPUTS = ("i", "ch", "cl", "df", "dc", "image")
TUNED = "_tuned"  # suffix of the model that trains with a search's best settings

Part = Annotated[float, Field(gt=0, lt=1)]


class Study(Section):
    name: Name
    note: str = ""  # shown with every table


class Paths(Section):
    project: Path  # holds stages/ and src/
    results: Path
    audit: Path


class Generated(Section):
    path: Path
    seed: NonNegativeInt
    height: PositiveInt
    width: PositiveInt
    patients: PositiveInt
    images_per_patient: PositiveInt


class Download(Section):
    url: str
    sha256: str
    path: Path


class Dataset(Section):
    kind: Literal["breakhis", "osteosarcoma", "folders"]
    path: Path
    image_size: PositiveInt  # side of the `image` input, which C-Net takes


class ListedDataset(Section):
    """The images under `path` that `table` names. With `kind: table` it gives labels and patients too."""

    kind: Literal["breakhis", "osteosarcoma", "folders", "table"]
    path: Path
    table: Path
    image_size: PositiveInt


class Task(Section):
    dataset: Name
    positive: Annotated[str, Field(coerce_numbers_to_str=True)]
    negative: Annotated[str, Field(coerce_numbers_to_str=True)]
    magnification: PositiveInt | None = None


class Split(Section):
    seed: NonNegativeInt
    folds: Annotated[int, Field(ge=2)]
    validation: Part  # share of the training part, where a protocol has no validation part


class KFold(Section):
    kind: Literal["kfold"]
    by: Literal["image", "patient"]
    repeats: PositiveInt = 1


class HoldOut(Section):
    kind: Literal["holdout"]
    by: Literal["image", "patient"]
    test: Part
    validation: Part | None = None  # share of all images
    stratified: bool = True
    repeats: PositiveInt = 1


class PublishedFolds(Section):
    path: Path  # mkfold's files, or Folds.csv


class Features(Section):
    contourlet_levels: list[NonNegativeInt]
    spectrum: Literal["largest", "low_frequency"]


class Training(Section):
    seed: NonNegativeInt
    seeds: PositiveInt  # how often a seeded model trains on each split
    precision: Literal["float32", "bfloat16", "auto"] = "float32"
    deterministic: bool = True
    threads: PositiveInt = 1  # of one run on a CPU
    keep_weights: Literal["all", "first"] = "all"


class Compute(Section):
    """Where runs execute. Nothing here changes a result."""

    workers: PositiveInt | None = None
    scheduler: str | None = None
    slurm: dict[str, Any] | None = None


class Tuning(Section):
    trials: PositiveInt
    epochs: PositiveInt
    space: Annotated[dict[str, Annotated[list[Any], Field(min_length=1)]], Field(min_length=1)]


class Scoring(Section):
    seed: NonNegativeInt
    resamples: Annotated[int, Field(ge=100)]


class Audit(Section):
    margin: Share


class Report(Section):
    embed_images: bool


class Params(Section):
    study: Study
    paths: Paths
    generated: dict[Name, Generated]
    downloads: dict[Name, Download]
    datasets: dict[Name, Dataset]
    listed_datasets: dict[Name, ListedDataset]
    tasks: Annotated[dict[Name, Task], Field(min_length=1)]
    split: Split
    protocols: dict[Name, Annotated[KFold | HoldOut, Field(discriminator="kind")]]
    published_folds: dict[Name, PublishedFolds]
    features: Features
    own_features: dict[Name, Path]
    training: Training
    compute: Compute
    models: dict[Name, BuiltIn]
    own_models: dict[Name, Own]
    own_predictions: dict[Name, Path]
    tuning: dict[Name, Tuning]
    scoring: Scoring
    audit: Audit
    report: Report

    @property
    def all_datasets(self) -> dict[str, Dataset | ListedDataset]:
        return {**self.datasets, **self.listed_datasets}

    @property
    def protocol_names(self) -> list[str]:
        return [*self.protocols, *self.published_folds]

    @property
    def tuned_models(self) -> dict[str, str]:
        """Each model that a search adds, and the model that it starts from."""
        return {name + TUNED: name for name in self.tuning}

    @property
    def trained_models(self) -> dict[str, AnyModel]:
        tuned = {name: self.models[base] for name, base in self.tuned_models.items()}
        return {**self.models, **tuned, **self.own_models}

    @property
    def model_names(self) -> list[str]:
        """Every model with predictions, in the order of the tables."""
        return [*self.trained_models, *self.own_predictions]

    @model_validator(mode="after")
    def check_references(self) -> Self:
        networks = [name for name, model in self.models.items() if isinstance(model, CNet | Residual)]
        for name, search in self.tuning.items():
            _require_known("tuning", [name], networks)
            model = self.models[name]
            tunable = set(type(model).model_fields) - {"kind", "input", "tasks", "protocols", "epochs"}
            _require_known(f"tuning.{name}.space", list(search.space), sorted(tunable))
        _require_distinct(
            "model", [*self.models, *self.tuned_models, *self.own_models, *self.own_predictions]
        )
        _require_distinct("data set", [*self.datasets, *self.listed_datasets])
        _require_distinct("protocol", self.protocol_names)
        _require_distinct("input", [*INPUTS, *self.own_features])
        for name, task in self.tasks.items():
            _require_known(f"tasks.{name}.dataset", [task.dataset], list(self.all_datasets))
        for name, trained in self.trained_models.items():
            _require_known(f"{name}.input", [trained.input], [*INPUTS, *self.own_features])
            _require_known(f"{name}.tasks", trained.tasks or [], list(self.tasks))
            _require_known(f"{name}.protocols", trained.protocols or [], self.protocol_names)
            _require_distinct(f"{name}.tasks", trained.tasks or [])
            _require_distinct(f"{name}.protocols", trained.protocols or [])
        return self


def _require_known(where: str, names: list[str], known: list[str]) -> None:
    for name in names:
        if name not in known:
            raise ValueError(f"{where}: '{name}' is not one of {', '.join(known)}")


def _require_distinct(what: str, names: list[str]) -> None:
    for name in names:
        if names.count(name) > 1:
            raise ValueError(f"the {what} name '{name}' is used twice")
