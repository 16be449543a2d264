"""The files in results/<study>/ as the stages pass them on. study/stored.py reads a finished study."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from histobench.core.errors import InputError
from histobench.core.files import read_json
from histobench.core.formats import FORMAT
from histobench.core.stored_csv import read_csv
from histobench.datasets.settings import Task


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
        return read_csv(self.manifest_file(dataset), label=str, magnification="Int64")

    def dataset(self, dataset: str) -> dict[str, Any]:
        return read_versioned(self.dataset_file(dataset))

    def split(self, protocol: str) -> pd.DataFrame:
        return read_csv(self.split_file(protocol))

    def predictions(self, model: str) -> pd.DataFrame:
        return read_csv(self.predictions_file(model))

    def history(self, model: str) -> pd.DataFrame:
        return read_csv(self.history_file(model))

    def facts(self, model: str) -> dict[str, Any]:
        return read_versioned(self.facts_file(model))

    def trials(self, model: str) -> pd.DataFrame:
        return read_csv(self.trials_file(model))

    def task_images(self, name: str, task: Task, dataset: str | None = None) -> pd.DataFrame:
        """The rows that a task uses of its own manifest, or of an external `dataset`'s."""
        return task_images(name, task, self.manifest(dataset or task.dataset), dataset)


def task_rows(task: Task, manifest: pd.DataFrame, is_external: bool) -> pd.DataFrame:
    """Those of a task's classes and magnification, which an external test set need not state."""
    if task.magnification is not None:
        at_power = manifest["magnification"].eq(task.magnification).fillna(False)
        manifest = manifest[at_power | (manifest["magnification"].isna() & is_external)]
    return manifest[manifest[task.column].isin(task.classes)]


def task_images(name: str, task: Task, manifest: pd.DataFrame, dataset: str | None = None) -> pd.DataFrame:
    """A task's rows, with `target`, the class's number. An external test set may lack some classes."""
    is_external = dataset not in (None, task.dataset)
    images = task_rows(task, manifest, is_external)
    present = set(images[task.column])
    absent = [label for label in task.classes if label not in present]
    if images.empty or (absent and not is_external):
        at = f" at {task.magnification}X" if task.magnification else ""
        found = ", ".join(sorted(manifest[task.column].dropna().unique())) or "none"
        raise InputError(
            f"params.yaml: task '{name}' needs the class '{absent[0]}', but data set "
            f"'{dataset or task.dataset}' has no '{absent[0]}' image{at} (its {task.column}s: {found})"
        )
    numbers = {label: number for number, label in enumerate(task.classes)}
    return images.assign(target=images[task.column].map(numbers).astype(int))


def read_versioned(path: Path) -> dict[str, Any]:
    """Read a JSON file that a stage of this version wrote."""
    content = read_json(path)
    if not isinstance(content, dict) or "format" not in content:
        raise InputError(f"{path}: damaged, or not written by histobench")
    if (stored := content["format"]) != FORMAT:
        remedy = "Run `dvc repro`" if stored == 1 else "Upgrade histobench"
        raise InputError(f"{path}: has format {stored}, and this stage reads {FORMAT}. {remedy}")
    return content
