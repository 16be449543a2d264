"""The small, readable files of a study, in results/<study>/. docs/reference/architecture.md gives their formats."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from histobench.core.errors import InputError
from histobench.study.params import Task

FORMAT = 1  # of every stored result and model

SPLIT_KEYS = ["task", "protocol", "repeat", "fold"]
RUN_KEYS = [*SPLIT_KEYS, "seed"]
MANIFEST_COLUMNS = [
    "image", "path", "label", "patient", "slide", "group", "subtype", "magnification", "width", "height",
    "pixel_hash",
]  # fmt: skip
SPLIT_COLUMNS = [*SPLIT_KEYS, "image", "part"]
PREDICTION_COLUMNS = [*RUN_KEYS, "image", "group", "label", "predicted", "score"]
HISTORY_COLUMNS = [*RUN_KEYS, "epoch", "part", "loss", "accuracy", "balanced_accuracy", "mcc"]

_TEXT = ("task", "protocol", "image", "path", "patient", "slide", "group", "subtype", "pixel_hash")


@dataclass(frozen=True)
class Results:
    folder: Path

    def manifest_file(self, dataset: str) -> Path:
        return self.folder / "manifests" / f"{dataset}.csv"

    def dataset_file(self, dataset: str) -> Path:
        return self.folder / "manifests" / f"{dataset}.json"

    def split_file(self, protocol: str) -> Path:
        return self.folder / "splits" / f"{protocol}.csv"

    def predictions_file(self, model: str) -> Path:
        return self.folder / "predictions" / f"{model}.csv"

    def history_file(self, model: str) -> Path:
        return self.folder / "runs" / model / "history.csv"

    def facts_file(self, model: str) -> Path:
        return self.folder / "runs" / model / "facts.json"

    def trials_file(self, model: str) -> Path:
        return self.folder / "tuning" / f"{model}.csv"

    def manifest(self, dataset: str) -> pd.DataFrame:
        """One row per image, sorted by name. The index is the image's row in the feature arrays."""
        return _read_csv(self.manifest_file(dataset), label=str, magnification="Int64")

    def dataset(self, dataset: str) -> dict[str, Any]:
        return read_versioned(self.dataset_file(dataset))

    def split(self, protocol: str) -> pd.DataFrame:
        return _read_csv(self.split_file(protocol))

    def predictions(self, model: str) -> pd.DataFrame:
        return _read_csv(self.predictions_file(model))

    def history(self, model: str) -> pd.DataFrame:
        return _read_csv(self.history_file(model))

    def facts(self, model: str) -> dict[str, Any]:
        return read_versioned(self.facts_file(model))

    def trials(self, model: str) -> pd.DataFrame:
        return _read_csv(self.trials_file(model))

    def task_images(self, name: str, task: Task) -> pd.DataFrame:
        """The manifest's rows that a task uses, with `target`: 1 for its positive class, else 0."""
        images = self.manifest(task.dataset)
        found = ", ".join(sorted(set(images["label"])))
        if task.magnification is not None:
            images = images[images["magnification"].eq(task.magnification).fillna(False)]
        if task.positive == task.negative:
            raise InputError(f"params.yaml: task '{name}' has one class, '{task.positive}', on both sides")
        for label in (task.positive, task.negative):
            if not (images["label"] == label).any():
                at = f" at {task.magnification}X" if task.magnification else ""
                raise InputError(
                    f"params.yaml: task '{name}' needs two classes, but data set '{task.dataset}' "
                    f"has no '{label}' image{at} (its classes: {found})"
                )
        images = images[images["label"].isin([task.positive, task.negative])]
        return images.assign(target=(images["label"] == task.positive).astype(int))


def read_versioned(path: Path) -> dict[str, Any]:
    """Read a JSON file that carries `format`."""
    try:
        content: dict[str, Any] = json.loads(path.read_text(encoding="utf-8"))
        stored = content["format"]
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path}: damaged, or not written by histobench") from None
    if stored != FORMAT:
        raise InputError(f"{path}: has format {stored}, and this histobench reads {FORMAT}. Upgrade it")
    return content


def _read_csv(path: Path, **types: Any) -> pd.DataFrame:
    # Only an empty cell is missing: a patient may be called "NA".
    try:
        return pd.read_csv(
            path, dtype=dict.fromkeys(_TEXT, str) | types, keep_default_na=False, na_values=[""]
        )
    except ValueError as error:
        raise InputError(f"{path}: damaged, or not written by histobench: {error}") from None
