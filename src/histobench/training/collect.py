"""Turning a model's finished runs into its predictions, history, facts and stored weights."""

import shutil
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from histobench.core.errors import InputError
from histobench.core.files import digest, file_digest, read_json, write_json
from histobench.core.formats import FORMAT, HISTORY_COLUMNS, PREDICTION_COLUMNS
from histobench.core.owned import rewritten
from histobench.core.store import CARD, MODELS, features_file
from histobench.core.stored_csv import write_csv
from histobench.methods.shared.network import Network
from histobench.methods.shared.settings import OwnFile, title_of
from histobench.study.params import Params
from histobench.study.results import Results
from histobench.training import own_files
from histobench.training.execute import Outcome, answers_of
from histobench.training.job import Job

SCORE_FORMAT = "%.7g"  # all that float32 holds


def predictions(params: Params, jobs: list[Job]) -> pd.DataFrame:
    """A row per run and test image."""
    manifest = cache(Results(params.paths.results).manifest)
    tables = []
    for job in jobs:
        tested = job.parts["test"]
        images = manifest(tested.file.stem).iloc[tested.rows]
        named = {name: images[name].to_numpy() for name in ("image", "group")}
        tables.append(pd.DataFrame(asdict(job.run) | named | {"label": tested.targets} | answers_of(job)))
    table = pd.concat(tables, ignore_index=True)
    return table[list(dict.fromkeys([*PREDICTION_COLUMNS, *table]))]


def collect(params: Params, model: str, jobs: list[Job], outcomes: list[Outcome], workers: int) -> None:
    results, settings = Results(params.paths.results), params.trained_models[model]
    inputs = {name: _computed_input(settings.input, name) for name in params.datasets_of(settings)}
    with rewritten(MODELS / model) as folder:
        for job, outcome in zip(jobs, outcomes, strict=True):
            if job.keep_weights:
                _store_model(params, job, outcome, folder / job.run.name)
    history = [
        asdict(job.run) | epoch
        for job, outcome in zip(jobs, outcomes, strict=True)
        for epoch in outcome.history
    ]
    write_csv(results.predictions_file(model), predictions(params, jobs), float_format=SCORE_FORMAT)
    write_csv(results.history_file(model), pd.DataFrame(history, columns=HISTORY_COLUMNS).round(5))
    facts = {
        "format": FORMAT,
        "model": model,
        "kind": settings.kind,
        "family": settings.family,
        "title": title_of(model, settings),
        "size": settings.size,
        "input_title": params.input(settings.input, next(iter(inputs))).title,
        "inputs": inputs,
        "settings": settings.model_dump(mode="json"),
        "training": params.training.model_dump(),
        "seeded": settings.seeded,
        "probabilities": all(outcome.probabilities for outcome in outcomes),
        "code": jobs[0].code,
        "reads": {path: read for each in outcomes for path, read in each.reads.items()},
        "tables": _table_digests(params, model),
        "environment": _merged([outcome.environment for outcome in outcomes]) | {"workers": workers},
        "runs": [_run_facts(params, job, outcome) for job, outcome in zip(jobs, outcomes, strict=True)],
    }
    write_json(results.facts_file(model), facts)


def collected_keys(params: Params, model: str) -> set[str]:
    """The keys of the runs in a model's stored results, if those are whole and untouched."""
    results = Results(params.paths.results)
    try:
        facts = results.facts(model)
        whole = facts["tables"] == _table_digests(params, model) and not own_files.changed(facts["reads"])
        return {run["key"] for run in facts["runs"]} if whole else set()
    except (InputError, FileNotFoundError, KeyError):
        return set()


def are_stored(jobs: list[Job], collected: set[str]) -> bool:
    """Whether the collected runs are these very ones, each with the model that it keeps."""
    kept = (job for job in jobs if job.keep_weights)
    return collected == {job.key for job in jobs} and all(map(_has_stored_model, kept))


def _has_stored_model(job: Job) -> bool:
    """Whether models/ holds the very files that this run wrote."""
    folder = MODELS / job.model / job.run.name
    try:
        card = read_json(folder / CARD)
        files = card["files"].items()
        return card["key"] == job.key and all(file_digest(folder / name) == was for name, was in files)
    except (InputError, FileNotFoundError, KeyError):
        return False


def _table_digests(params: Params, model: str) -> list[str]:
    """Of the model's two tables, and of the names of images, groups and classes that a run's key lacks."""
    results = Results(params.paths.results)
    files = [results.predictions_file(model), results.history_file(model)]
    data = [results.dataset(name)["hash"] for name in params.datasets_of(params.trained_models[model])]
    classes = {
        name: params.tasks[name].classes for name in params.trained_models[model].tasks or params.tasks
    }
    return [each[:16] for each in (*map(file_digest, files), digest(data, classes))]


def _computed_input(name: str, dataset: str) -> dict[str, Any]:
    """The input's settings as the features stage used them, with an encoder's revision."""
    return dict(read_json(features_file(name, dataset).with_suffix(".json"))["input"])


def _run_facts(params: Params, job: Job, outcome: Outcome) -> dict[str, Any]:
    base = params.tuned_models.get(job.model)
    tuned = job.settings.model_dump(mode="json", include=set(params.tuning[base].space) if base else set())
    parts = ["train"] if isinstance(job.settings, Network) else ["train", "validation"]
    learnt = {int(target) for name in parts for target in job.parts[name].targets}
    return {
        **asdict(job.run),
        **outcome.facts,
        "chosen": tuned | outcome.facts["chosen"],
        "absent_classes": [number for number in range(job.classes) if number not in learnt],
        "key": job.key,
    }


def _store_model(params: Params, job: Job, outcome: Outcome, folder: Path) -> None:
    shutil.copytree(job.model_folder, folder, ignore=shutil.ignore_patterns(".partial-*", "__pycache__"))
    task = params.tasks[job.run.task]
    dataset = Results(params.paths.results).dataset(task.dataset)
    settings = job.settings.model_dump(mode="json")
    if isinstance(job.settings, OwnFile):  # the user's file may change later
        settings["file"] = shutil.copyfile(job.settings.file, folder / "model.py").name
    card = {
        "format": FORMAT,
        "model": job.model,
        "run": asdict(job.run),
        "key": job.key,
        "status": outcome.facts["status"],
        "classes": task.classes,
        "generated": dataset["generated"],
        "settings": settings,
        "precision": outcome.environment["precision"],
        "input_shape": outcome.facts["input_shape"],
        "probabilities": outcome.probabilities,
        "input": _computed_input(job.settings.input, task.dataset),
        "bit_depth": dataset["bit_depth"],
        "files": {path.name: file_digest(path) for path in sorted(folder.iterdir())},
    }
    write_json(folder / CARD, card)


def _merged(environments: list[dict[str, Any]]) -> dict[str, Any]:
    """One description of all runs. Where they differ, as on a mixed cluster, it names each value."""
    merged: dict[str, Any] = {}
    for key, first in environments[0].items():
        values = [environment.get(key) for environment in environments]
        if isinstance(first, dict):
            merged[key] = _merged([environment[key] for environment in environments])
        else:
            merged[key] = first if len(set(values)) == 1 else "; ".join(sorted(set(map(str, values))))
    return merged
