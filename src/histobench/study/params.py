"""A study's params.yaml as typed objects. docs/reference/params.md describes every key."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, NonNegativeInt, PositiveInt, ValidationError, model_validator

from histobench.core.sections import Name, Section, Share, any_kind
from histobench.datasets.settings import Dataset, Task
from histobench.datasets.sources.settings import Download, Generated
from histobench.datasets.splitting.settings import AnyProtocol, External, Protocol, PublishedFolds, Split
from histobench.inputs.shared.settings import Input
from histobench.methods.shared.network import Network
from histobench.methods.shared.settings import Method, OwnFile
from histobench.study.training_params import Compute, Training, Tuning

TUNED = "_tuned"  # suffix of the model that trains with a search's best settings
COLOUR = "colour-control"  # the input of the controls, under a name that a user's `colour` does not hide

AnyDataset = Annotated[Dataset, *any_kind(Dataset)]
AnyMethod = Annotated[Method, *any_kind(Method)]


class Study(Section):
    name: Name
    note: str = ""  # shown with every table


class Paths(Section):
    project: Path  # holds stages/
    results: Path
    audit: Path


class Controls(Section):
    run: bool = True
    shuffles: PositiveInt = 10


class Scoring(Section):
    seed: NonNegativeInt
    resamples: Annotated[int, Field(ge=100)]


class Audit(Section):
    margin: Share
    widest: Share = 0.05
    # Papers that ship with histobench, by name, and claims files. None: those on the study's kinds of data.
    claims: list[str] | None = None


class Report(Section):
    embed_images: bool


class Params(Section):
    study: Study
    paths: Paths
    generated: dict[Name, Generated]
    downloads: dict[Name, Download]
    datasets: dict[Name, AnyDataset]
    listed_datasets: dict[Name, AnyDataset]
    tasks: Annotated[dict[Name, Task], Field(min_length=1)]
    split: Split
    protocols: dict[Name, AnyProtocol]
    published_folds: dict[Name, PublishedFolds]
    features: dict[str, Any]  # settings of every input that has them
    inputs: dict[Name, dict[str, Any]] = Field(default_factory=dict)
    own_features: dict[Name, Path]
    training: Training
    compute: Compute
    models: dict[Name, AnyMethod]
    own_models: dict[Name, AnyMethod]
    own_predictions: dict[Name, Path]
    tuning: dict[Name, Tuning]
    controls: Controls = Controls()
    scoring: Scoring
    audit: Audit
    report: Report

    @property
    def all_datasets(self) -> dict[str, Dataset]:
        return {**self.datasets, **self.listed_datasets}

    @property
    def all_protocols(self) -> dict[str, Protocol]:
        return {**self.protocols, **self.published_folds}

    @property
    def protocol_names(self) -> list[str]:
        return list(self.all_protocols)

    @property
    def tuned_models(self) -> dict[str, str]:
        """Each model that a search adds, and the model that it starts from."""
        return {name + TUNED: name for name in self.tuning}

    @property
    def trained_models(self) -> dict[str, Method]:
        tuned = {name: self.models[base] for name, base in self.tuned_models.items()}
        return {**self.models, **tuned, **self.own_models}

    @property
    def model_names(self) -> list[str]:
        """Every model with predictions, in the order of the tables."""
        return [*self.trained_models, *self.own_predictions]

    def input(self, name: str, dataset: str) -> Input:
        """An entry of `inputs` or `own_features`, or else the kind of that name."""
        keys = self.inputs.get(name, {"kind": "colour", "stain": None} if name == COLOUR else {"kind": name})
        if name in self.own_features:
            keys = {"kind": "table", "file": self.own_features[name]}
        kind = Input.named(keys.get("kind"))
        shared = self.features | {"image_size": self.all_datasets[dataset].image_size}
        return kind.model_validate({key: shared[key] for key in kind.model_fields if key in shared} | keys)

    @property
    def used_inputs(self) -> list[tuple[str, str]]:
        """Each input and data set that a model or a control reads."""
        models = self.trained_models.values()
        used = [(model.input, dataset) for model in models for dataset in self.datasets_of(model)]
        if self.controls.run:
            used += [(COLOUR, dataset) for dataset in self.datasets_of(Method(kind="", input=COLOUR))]
        return list(dict.fromkeys(used))

    def test_dataset(self, task: str, protocol: str) -> str:
        """The data set that holds the test images."""
        settings = self.all_protocols[protocol]
        return settings.dataset if isinstance(settings, External) else self.tasks[task].dataset

    def datasets_of(self, method: Method) -> list[str]:
        """Those that a model reads."""
        tasks, protocols = method.tasks or self.tasks, method.protocols or self.protocol_names
        tested = [self.test_dataset(task, protocol) for task in tasks for protocol in protocols]
        return list(dict.fromkeys([*(self.tasks[task].dataset for task in tasks), *tested]))

    def repeats(self, method: Method, protocol: str) -> int | None:
        """How many of a protocol's repeats a model runs on, from the first. None: all."""
        return method.repeats or self.all_protocols[protocol].repeats_for(method.cheap)

    @model_validator(mode="after")
    def check_names(self) -> Self:
        _require_distinct(
            "model", [*self.models, *self.tuned_models, *self.own_models, *self.own_predictions]
        )
        _require_distinct("data set", [*self.datasets, *self.listed_datasets])
        _require_distinct("protocol", [*self.protocols, *self.published_folds])
        _require_distinct("input", [*self.inputs, *self.own_features])
        for name, task in self.tasks.items():
            _require_known(f"tasks.{name}.dataset", [task.dataset], list(self.all_datasets))
        for name, protocol in self.protocols.items():
            if isinstance(protocol, External):
                _require_known(f"protocols.{name}.dataset", [protocol.dataset], list(self.all_datasets))
        for name, dataset in self.datasets.items():
            if dataset.table:
                raise ValueError(f"datasets.{name} has a table, so it belongs in listed_datasets")
        return self

    @model_validator(mode="after")
    def check_models(self) -> Self:
        networks = [name for name, model in self.models.items() if isinstance(model, Network)]
        for name, search in self.tuning.items():
            _require_known("tuning", [name], networks)
            tunable = set(type(self.models[name]).model_fields) - {*Method.model_fields, "epochs"}
            _require_known(f"tuning.{name}.space", list(search.space), sorted(tunable))
        for name, model in self.models.items():
            if isinstance(model, OwnFile):
                raise ValueError(f"models.{name} comes from a file, so it belongs in own_models")
        for name, model in self.trained_models.items():
            _require_known(f"{name}.input", [model.input], [*Input.kinds(), *self.inputs, *self.own_features])
            _require_known(f"{name}.tasks", model.tasks or [], list(self.tasks))
            _require_known(f"{name}.protocols", model.protocols or [], self.protocol_names)
            _require_distinct(f"{name}.tasks", model.tasks or [])
            _require_distinct(f"{name}.protocols", model.protocols or [])
        return self

    @model_validator(mode="after")
    def check_inputs(self) -> Self:
        keys = {key for kind in Input.kinds() for key in Input.named(kind).model_fields}
        shareable = keys - {"kind", "image_size"}  # the size is each data set's
        _require_known("features", list(self.features), sorted(shareable))
        for name in dict.fromkeys([*self.inputs, *(model.input for model in self.trained_models.values())]):
            try:
                self.input(name, next(iter(self.all_datasets)))
            except ValidationError as error:
                fault = error.errors()[0]
                key = ".".join(map(str, fault["loc"]))
                is_shared = key.partition(".")[0] in self.features.keys() - self.inputs.get(name, {})
                where = "features" if is_shared else f"inputs.{name}"
                raise ValueError(f"{where}.{key}: {fault['msg']}") from None
            except ValueError as error:
                raise ValueError(f"inputs.{name}: {error}") from None
        return self


def _require_known(where: str, names: list[str], known: list[str]) -> None:
    for name in names:
        if name not in known:
            raise ValueError(f"{where}: '{name}' is not one of {', '.join(known)}")


def _require_distinct(what: str, names: list[str]) -> None:
    for name in names:
        if names.count(name) > 1:
            raise ValueError(f"the {what} name '{name}' is used twice")
