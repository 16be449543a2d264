"""Turning a model's finished runs into its predictions, history, facts and stored weights."""

import shutil
from dataclasses import asdict
from typing import Any

import pandas as pd

from histobench.core.files import write_json
from histobench.core.formats import FORMAT, HISTORY_COLUMNS, PREDICTION_COLUMNS
from histobench.core.store import MODELS
from histobench.core.stored_csv import write_csv
from histobench.methods.shared.settings import OwnKeras, OwnSklearn
from histobench.study.params import Params
from histobench.study.results import Results
from histobench.training.jobs import Job, is_seeded

CARD = "model.json"


def collect(params: Params, model: str, jobs: list[Job], workers: int) -> None:
    results = Results(params.paths.results)
    manifests = {name: results.manifest(name) for name in params.all_datasets}
    outcomes = [job.outcome() for job in jobs]
    shutil.rmtree(MODELS / model, ignore_errors=True)
    base = params.tuned_models.get(model)
    searched = set(params.tuning[base].space) if base else set()
    predictions, history, runs = [], [], []
    for job, outcome in zip(jobs, outcomes, strict=True):
        run = asdict(job.run)
        rows, labels = job.parts["test"]
        images = manifests[params.tasks[job.run.task].dataset].loc[rows, ["image", "group"]]
        predictions.append(
            images.assign(**run, label=labels, predicted=outcome["predicted"], score=outcome["score"])
        )
        history += [run | epoch for epoch in outcome["history"]]
        tuned = job.settings.model_dump(mode="json", include=searched)
        runs.append(run | outcome["facts"] | {"chosen": tuned | outcome["facts"]["chosen"], "key": job.key})
        if job.keep_weights:
            _store_model(params, job, outcome)
    settings = params.trained_models[model]
    write_csv(results.predictions_file(model), pd.concat(predictions)[PREDICTION_COLUMNS])
    write_csv(results.history_file(model), pd.DataFrame(history, columns=HISTORY_COLUMNS).round(5))
    write_json(
        results.facts_file(model),
        {
            "format": FORMAT,
            "model": model,
            "kind": settings.kind,
            "settings": settings.model_dump(mode="json"),
            "training": params.training.model_dump(),
            "seeded": is_seeded(settings),
            "probabilities": outcomes[0]["probabilities"],
            "code": jobs[0].code,
            "environment": _merged([outcome["environment"] for outcome in outcomes]) | {"workers": workers},
            "runs": runs,
        },
    )


def drop_other_work(jobs: list[Job], keys: set[str]) -> None:
    """Remove what these same runs left with other settings, data or code."""
    for job in jobs:
        for folder in job.folder.parent.glob("*/"):
            if folder.name not in keys:
                shutil.rmtree(folder)


def _store_model(params: Params, job: Job, outcome: dict[str, Any]) -> None:
    folder = MODELS / job.model / job.run.name
    shutil.copytree(job.model_folder, folder, ignore=shutil.ignore_patterns(".partial-*"))
    task = params.tasks[job.run.task]
    settings = job.settings.model_dump(mode="json")
    if isinstance(job.settings, OwnKeras | OwnSklearn):  # the user's file may change later
        settings["file"] = shutil.copyfile(job.settings.file, folder / "model.py").name
    card = {
        "format": FORMAT,
        "model": job.model,
        "run": asdict(job.run),
        "status": outcome["facts"]["status"],
        "classes": [task.negative, task.positive],
        "generated": Results(params.paths.results).dataset(task.dataset)["generated"],
        "settings": settings,
        "precision": outcome["environment"]["precision"],
        "input_shape": outcome["facts"]["input_shape"],
        "features": params.features.model_dump(),
        "image_size": params.all_datasets[task.dataset].image_size,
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
