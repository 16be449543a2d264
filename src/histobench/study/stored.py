"""The one reader of a finished study, from a folder or a commit, and of a stored model's card."""

import io
import json
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import TypeAdapter

from histobench.core.errors import InputError
from histobench.core.formats import FORMAT
from histobench.core.stored_csv import read_csv
from histobench.study import format1
from histobench.study.controls import CONTROLS, StudyControls
from histobench.study.facts import DatasetFacts, Hashes, ModelFacts, ProtocolFacts, Provenance, TaskFacts
from histobench.study.format1 import Json
from histobench.study.params import TUNED
from histobench.study.predictions import by_test_set
from histobench.study.results import Results
from histobench.study.scores import Entry, Gap, Scores

STUDY, SCORES = "study.json", "scores.json"


class StoredStudy:
    """It needs neither the splits nor the code of the study's methods. Tables are read when asked for."""

    def __init__(
        self, folder: Path, read: Callable[[Path], bytes] = Path.read_bytes, origin: str = ""
    ) -> None:
        """`read` gives a file's content, and `origin` names in errors where from, as in " in HEAD"."""
        self.folder, self._read, self._origin, self._files = folder, read, origin, Results(folder)
        with self._json(folder / STUDY, format1.study) as record:
            self.format: int = record["format"]
            self.params: Json = record["params"]  # as study.json records them
            self.name: str = self.params["study"]["name"]
            self.note: str = self.params["study"]["note"]
            self.hashes = Hashes(**record["hashes"])
            self.provenance = Provenance(**record["provenance"])
            sources = self.params["datasets"] | self.params["listed_datasets"]
            self.datasets = {
                name: DatasetFacts(**facts | {"name": name, "image_size": sources[name]["image_size"]})
                for name, facts in record["datasets"].items()
            }
            self.tasks = {name: self._task(name, keys) for name, keys in self.params["tasks"].items()}
            if any(Path(name).name != name for name in [*record["models"], *self.datasets]):
                raise InputError(f"{folder / STUDY}{origin}: names a file outside its study")
            self.models = _labelled([self._model(name) for name in record["models"]], self.params["tuning"])
            published = {name: {"kind": "published"} for name in self.params["published_folds"]}
            protocols = self.params["protocols"] | published
            self.protocols = {name: self._protocol(name, keys) for name, keys in protocols.items()}

    @cached_property
    def scores(self) -> Scores:
        with self._json(self.folder / SCORES, format1.scores) as content:
            return TypeAdapter(Scores).validate_python(content)

    @cached_property
    def controls(self) -> StudyControls:
        if self.format == 1:
            return StudyControls(format=1, controls=[], skipped=[])
        with self._json(self.folder / CONTROLS) as content:
            return StudyControls(**content)

    def entry(self, model: str, task: str, protocol: str | None) -> Entry | None:
        return self.scores["scores"].get(model, {}).get(task, {}).get(protocol or "")

    def entries(self, task: str, protocol: str | None = None) -> dict[str, Entry]:
        """By model, under the main protocol unless one is named."""
        protocol = protocol or self.main_protocol(task)
        return {model: entry for model in self.models if (entry := self.entry(model, task, protocol))}

    def protocols_of(self, task: str) -> list[str]:
        """Those that were run: first if they keep groups apart, then by most models, then the gap's."""
        models = {name: len(self.entries(task, name)) for name in self.protocols}
        return sorted(
            (name for name, count in models.items() if count),
            key=lambda name: (
                not self.protocols[name].grouped,
                self.protocols[name].by == "image",
                -models[name],
                name not in self.scores["leakage_protocols"].values(),
            ),
        )

    def main_protocol(self, task: str) -> str:
        """The one that the findings rest on."""
        return self.protocols_of(task)[0]

    def gaps(self, task: str) -> dict[str, Gap]:
        """The leakage gap, by model."""
        return {model: tasks[task] for model, tasks in self.scores["leakage"].items() if task in tasks}

    def dataset(self, task: str, protocol: str | None = None) -> DatasetFacts:
        """A task's data set. With a protocol, the one that holds its test images."""
        return self.datasets[(protocol and self.protocols[protocol].dataset) or self.tasks[task].dataset]

    def predictions(self, model: str) -> pd.DataFrame:
        table = self._csv(self._files.predictions_file(model))
        return format1.predictions(table) if self.format == 1 else table

    def test_sets(self, model: str) -> dict[tuple[str, str], pd.DataFrame]:
        """A model's predictions by task and protocol, checked."""
        classes = {name: len(task.classes) for name, task in self.tasks.items()}
        where = f"{self._files.predictions_file(model)}{self._origin}"
        parts = by_test_set(self.predictions(model), where, classes, self.models[model].probabilities)
        if set(parts) != {(run.task, run.protocol) for run in self.models[model].runs}:
            raise InputError(f"{where}: not of the runs that its facts.json lists. Run `dvc repro`")
        return parts

    def history(self, model: str) -> pd.DataFrame:
        return self._csv(self._files.history_file(model))

    def trials(self, model: str) -> pd.DataFrame:
        return self._csv(self._files.trials_file(model))

    def manifest(self, dataset: str) -> pd.DataFrame:
        table = self._csv(self._files.manifest_file(dataset), label=str, magnification="Int64")
        return format1.manifest(table) if self.format == 1 else table

    def _task(self, name: str, keys: Json) -> TaskFacts:
        titles = self.datasets[keys["dataset"]].class_titles
        return TaskFacts(**keys, name=name, class_titles=[titles.get(each, each) for each in keys["classes"]])

    def _protocol(self, name: str, keys: Json) -> ProtocolFacts:
        ran = {run.repeat for model in self.models.values() for run in model.runs if run.protocol == name}
        folds = keys.get("folds") or (self.params["split"]["folds"] if keys["kind"] == "kfold" else None)
        return ProtocolFacts.model_validate(keys | {"name": name, "folds": folds, "repeats": len(ran)})

    def _model(self, name: str) -> ModelFacts:
        with self._json(self._files.facts_file(name), lambda old: format1.facts(old, self.params)) as facts:
            return ModelFacts(**facts, name=name)

    def _csv(self, path: Path, **types: Any) -> pd.DataFrame:
        return read_csv(io.BytesIO(self._read(path)), f"{path}{self._origin}", **types)

    def _json(self, path: Path, convert: Callable[[Json], Json] = dict) -> AbstractContextManager[Json]:
        return _versioned(self._read(path), f"{path}{self._origin}", convert)


def read_study(folder: Path) -> StoredStudy:
    """The study in a folder such as results/demo."""
    if not (folder / STUDY).is_file():
        raise InputError(f"{folder}: holds no {STUDY}. Name a study's results, after `dvc repro`")
    return StoredStudy(folder)


def read_card(path: Path) -> Json:
    """A model.json, with the keys of today's format."""
    with _versioned(path.read_bytes(), str(path), format1.card) as card:
        return card


@contextmanager
def _versioned(text: bytes, where: str, convert: Callable[[Json], Json]) -> Iterator[Json]:
    """A stored JSON file's content. Whatever the block finds amiss in it is blamed on the file."""
    try:
        content = json.loads(text)
        if content["format"] not in (1, FORMAT):
            raise InputError(f"{where}: has format {content['format']}, which needs a newer histobench")
        yield convert(content) if content["format"] == 1 else content
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{where}: damaged, or not written by histobench") from error


def _labelled(models: list[ModelFacts], searches: Json) -> dict[str, ModelFacts]:
    """Models that people would name alike get their keys as well."""
    tuned = {name + TUNED for name in searches}
    labels = {
        model.name: ", ".join(
            filter(None, [model.title, None if model.input == "image" else model.input_title])
        )
        + ", tuned" * (model.name in tuned)
        for model in models
    }
    uses = Counter(labels.values())
    labels = {name: label if uses[label] == 1 else f"{label} ({name})" for name, label in labels.items()}
    return {model.name: model.model_copy(update={"label": labels[model.name]}) for model in models}
