"""`histobench.load`: a study's results for a notebook."""

import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import pandas as pd
from tabulate import tabulate

from histobench.core.errors import InputError
from histobench.core.result import Result
from histobench.scoring.intervals import Estimate
from histobench.study import revisions
from histobench.study.params_file import PARAMS_FILE, load_params
from histobench.study.scores import Entry
from histobench.study.stored import STUDY, StoredStudy, read_study
from histobench.tables.markup import terminal_text

_KEYS = ["model", "task", "protocol"]
_LIMITS = ["value", "low", "high"]


class LoadedStudy(Result):
    """Indexed like scores.json. Its attributes are DataFrames, and `study` holds all else that was stored."""

    def __init__(self, study: StoredStudy) -> None:
        super().__init__(study.scores, _text(study))
        self.study = study

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A row per model, task, protocol and metric."""
        rows = [
            (*key, metric, *_limits(estimate))
            for key, entry in self._entries()
            for metric, estimate in entry["metrics"].items()
        ]
        return _table(rows, *_KEYS, "metric")

    @cached_property
    def per_class(self) -> pd.DataFrame:
        """A row per model, task, protocol, class and metric."""
        rows = [
            (*key, name, metric, *_limits(of_class[metric]))
            for key, entry in self._entries()
            for name, of_class in zip(self.study.tasks[key[1]].classes, entry["per_class"], strict=True)
            for metric in ("recall", "precision", "f1", "auc")
        ]
        return _table(rows, *_KEYS, "class", "metric")

    @cached_property
    def leakage(self) -> pd.DataFrame:
        """The score by image minus that by group: a row per model, task and metric."""
        rows = [
            (model, task, metric, *_limits(gap[metric]))
            for task in self.study.tasks
            for model, gap in self.study.gaps(task).items()
            for metric in ("accuracy", "balanced_accuracy")
        ]
        return _table(rows, "model", "task", "metric")

    @cached_property
    def controls(self) -> pd.DataFrame:
        return pd.json_normalize([control.model_dump() for control in self.study.controls.controls])

    @cached_property
    def runs(self) -> pd.DataFrame:
        """Each run's status, chosen settings and timing."""
        models = self.study.models.values()
        return pd.json_normalize(
            [{"model": each.name, **run.model_dump()} for each in models for run in each.runs]
        )

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """A row per run and test image. Classes are numbered as in `study.tasks[task].classes`."""
        tables = {model: self.study.predictions(model) for model in self.study.models}
        return pd.concat(tables, names=["model"]).reset_index("model").reset_index(drop=True)

    def confusion(self, model: str, task: str, protocol: str) -> pd.DataFrame:
        """Of the mean pass: a row per true class, and a column per predicted one."""
        if (entry := self.study.entry(model, task, protocol)) is None:
            raise InputError(
                f"{self.study.name}: has no score of model {model!r} on task {task!r} under protocol "
                f"{protocol!r}. `scores` lists those that it has"
            )
        counts, classes = entry["confusion"], self.study.tasks[task].classes
        return pd.DataFrame(counts, pd.Index(classes, name="label"), pd.Index(classes, name="predicted"))

    def _entries(self) -> Iterator[tuple[tuple[str, str, str], Entry]]:
        for model, tasks in self.study.scores["scores"].items():
            for task, protocols in tasks.items():
                yield from (((model, task, protocol), entry) for protocol, entry in protocols.items())


def load(path: str | os.PathLike[str] = ".", revision: str | None = None) -> LoadedStudy:
    """The results in a folder such as results/demo, or those of the study whose params.yaml is in `path`.

    With `revision`, as git has them there.
    """
    folder = Path(path).expanduser()
    if (folder / PARAMS_FILE).is_file() and not (folder / STUDY).is_file():
        folder /= load_params(folder / PARAMS_FILE).paths.results
    if revision is None:
        return LoadedStudy(read_study(folder))
    folder = folder.resolve()
    stored = revisions.revision(revision, next(filter(Path.is_dir, [folder, *folder.parents])))
    return LoadedStudy(stored.study(os.path.relpath(folder, stored.root)))


def _limits(estimate: Estimate) -> tuple[float | None, ...]:
    return estimate["value"], estimate["low"], estimate["high"]


def _table(rows: Sequence[tuple[object, ...]], *keys: str) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=[*keys, *_LIMITS]).astype(dict.fromkeys(_LIMITS, float))


def _text(study: StoredStudy) -> str:
    blocks = [
        terminal_text(f"{study.name}: balanced accuracy in percent, with 95% intervals. {study.note}".strip())
    ]
    for name, task in study.tasks.items():
        if protocols := study.protocols_of(name):
            data = study.dataset(name)
            source = "generated images" if data.generated else data.title or data.name
            rows = [
                [
                    terminal_text(model.label),
                    *(_cell(study.entry(key, name, each)) for each in protocols),
                    model.size,
                ]
                for key, model in study.models.items()
                if model.runs_of(name)
            ]
            table = tabulate(rows, ["Model", *protocols, "Size"], disable_numparse=True)
            blocks.append(f"{terminal_text(f'{name}: {task.title} ({source})')}\n{table}")
    return "\n\n".join(blocks)


def _cell(entry: Entry | None) -> str:
    if entry is None:
        return ""
    value, low, high = (each and 100 * each for each in _limits(entry["metrics"]["balanced_accuracy"]))
    return (
        "undefined"
        if value is None
        else f"{value:.1f}" + ("" if low is None else f" ({low:.1f} to {high:.1f})")
    )
