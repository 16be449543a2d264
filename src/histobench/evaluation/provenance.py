"""A study's study.json: the settings, data, code and machine that its scores came from."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from histobench.core import machine
from histobench.core.files import digest, file_digest
from histobench.core.formats import FORMAT
from histobench.core.store import features_file
from histobench.study.git import git
from histobench.study.params import Params
from histobench.study.results import Results

# The other sections say where things are and how they are shown.
_SECTIONS = {
    "study", "datasets", "listed_datasets", "tasks", "split", "protocols", "published_folds", "features",
    "inputs", "own_features", "training", "models", "own_models", "own_predictions", "tuning", "scoring",
}  # fmt: skip


def describe_study(params: Params) -> dict[str, Any]:
    results = Results(params.paths.results)
    tested = [params.test_dataset(task, name) for task in params.tasks for name in params.protocol_names]
    used = dict.fromkeys([*(task.dataset for task in params.tasks.values()), *tested])
    datasets = {name: results.dataset(name) for name in used}
    facts = {model: results.facts(model) for model in params.model_names}
    return {
        "format": FORMAT,
        "params": recorded_params(params),
        "datasets": {name: _dataset_facts(dataset) for name, dataset in datasets.items()},
        "models": {
            model: {key: each.get(key) for key in ("kind", "seeded", "probabilities", "code", "environment")}
            for model, each in facts.items()
        },
        "hashes": {
            "data": {name: dataset["hash"] for name, dataset in datasets.items()},
            "splits": {name: file_digest(results.split_file(name)) for name in params.protocol_names},
            "inputs": _own_inputs(params),
        },
        "provenance": {
            **_commit(),
            "versions": machine.versions(),
            "hardware": {"processor": machine.processor(), "cores": machine.cores()},
        },
    }


def recorded_params(params: Params, defaults: bool = True) -> dict[str, Any]:
    """As they are read back from study.json. Without `defaults`, only what params.yaml states."""
    sections = params.model_dump(include=_SECTIONS, exclude_unset=not defaults)
    dataset = next(iter(params.all_datasets))
    for name, keys in params.inputs.items():  # only the parsed input knows which of its keys are paths
        sections["inputs"][name] = params.input(name, dataset).model_dump(include=set(keys))
    return dict(json.loads(json.dumps(_portable(sections))))


def _own_inputs(params: Params) -> dict[str, str]:
    """The user's files can change under one name, so their features are recorded by content."""
    digests = defaultdict(list)
    for name, dataset in params.used_inputs:
        if params.input(name, dataset).files:
            digests[name].append(file_digest(features_file(name, dataset)))
    return {name: digest(*each) for name, each in digests.items()}


def _portable(value: Any) -> Any:
    """Cut each path to its last part: the rest belongs to one machine."""
    if isinstance(value, dict):
        return {key: _portable(item) for key, item in value.items()}
    return value.name if isinstance(value, Path) else value


def _dataset_facts(dataset: dict[str, Any]) -> dict[str, Any]:
    facts = {key: value for key, value in dataset.items() if key != "format"}
    repeated = {
        key: sum(len(names) - 1 for names in dataset[key]) for key in ("duplicates", "near_duplicates")
    }
    return facts | repeated | {"blank": len(dataset["blank"])}


def _commit() -> dict[str, Any]:
    commit = git("rev-parse", "HEAD")
    if commit is None:
        return {"commit": None, "dirty": None}
    # The pipeline is rewriting its own outputs at this moment: they are no change to what it ran.
    outputs = (":(top,glob,exclude)**/results/**", ":(top,glob,exclude)**/dvc.lock")
    changed = git("status", "--porcelain", "--untracked-files=no", "--", ":/", *outputs)
    return {"commit": commit.decode().strip(), "dirty": bool(changed)}
