"""Searching a network's settings with keras-tuner.

Every split has its own search, on its training and validation parts. A search shared between folds would
choose settings on images that other folds are tested on.
"""

import json
from dataclasses import asdict, replace
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from pydantic import ValidationError

from histobench.core.errors import InputError
from histobench.core.formats import SPLIT_KEYS
from histobench.core.store import WORK
from histobench.study.params import TUNED, Params
from histobench.study.results import Results
from histobench.study.training_params import Tuning
from histobench.training.collect import drop_other_work
from histobench.training.execute import ONE_RUN, execute
from histobench.training.jobs import Job, plan_jobs, with_settings
from histobench.training.runtime import start_keras
from histobench.training.workers import run_all


def search_jobs(params: Params, model: str) -> list[Job]:
    """One job per split, without its test part."""
    search = params.tuning[model]
    jobs = [
        replace(
            with_settings(job, {"epochs": search.epochs}),
            parts={name: job.parts[name] for name in ("train", "validation")},
            keep_weights=False,
            work=(WORK / "trials" / model).absolute(),
        )
        for job in plan_jobs(params, model + TUNED)
        if job.run.seed == 0
    ]
    for key, values in search.space.items():
        for value in values:
            try:
                with_settings(jobs[0], {key: value})
            except ValidationError as error:
                cause = error.errors()[0]["msg"]
                raise InputError(
                    f"params.yaml: tuning.{model}.space.{key}: {cause} (found {value!r})"
                ) from None
    return jobs


def tune(params: Params, model: str) -> pd.DataFrame:
    jobs = search_jobs(params, model)
    searches = run_all(partial(run_search, params.tuning[model]), jobs, params.compute, f"tuning {model}")
    trials = pd.DataFrame([trial for search in searches for trial in search])
    drop_other_work(jobs, set(trials["key"]))
    return trials


def run_search(search: Tuning, job: Job) -> list[dict[str, Any]]:
    """The trials of one split. After a kill the seeded search is replayed, and finished trials are read."""
    with ONE_RUN:
        start_keras(job.training)
        trials = _random_search(search, job)
    finished = [trial for trial in trials if trial["status"] != "diverged"]
    if not finished:
        raise InputError(
            f"params.yaml: all {len(trials)} tuning trials of {job.model} diverged on {job.run.name}. "
            "Offer lower learning rates"
        )
    best = max(finished, key=lambda trial: (trial["validation_balanced_accuracy"], -trial["validation_loss"]))
    return [trial | {"best": trial is best} for trial in trials]


def with_best_settings(params: Params, model: str, jobs: list[Job]) -> list[Job]:
    """Give each run of `<model>_tuned` the settings that won on its own split."""
    trials = Results(params.paths.results).trials(model)
    best = trials[trials["best"]].set_index(SPLIT_KEYS)["settings"]
    return [
        with_settings(job, json.loads(best[tuple(getattr(job.run, key) for key in SPLIT_KEYS)]))
        for job in jobs
    ]


def _random_search(search: Tuning, job: Job) -> list[dict[str, Any]]:
    import keras_tuner

    trials: list[dict[str, Any]] = []

    class Tuner(keras_tuner.RandomSearch):
        def run_trial(self, trial: Any, **_: Any) -> float:
            changes = {key: values[trial.hyperparameters[key]] for key, values in search.space.items()}
            try:
                trials.append(_try(job, changes, number=len(trials)))
            except Exception as error:  # any other would be printed, and the search would go on
                raise keras_tuner.errors.FatalError from error
            return -(trials[-1]["validation_balanced_accuracy"] or 0.0)

    space = keras_tuner.HyperParameters()
    for key, values in search.space.items():
        space.Choice(key, list(range(len(values))), ordered=False)  # a value itself may be a list
    with TemporaryDirectory() as folder:
        tuner = Tuner(max_trials=search.trials, seed=job.seed, hyperparameters=space, directory=folder)
        try:
            tuner.search(verbose=0)
        except keras_tuner.errors.FatalError as error:
            raise error.__cause__ or error from None
    return trials


def _try(job: Job, changes: dict[str, Any], number: int) -> dict[str, Any]:
    trial = with_settings(job, changes)
    execute(trial)
    outcome = trial.outcome()
    kept = (outcome["facts"]["chosen"]["epoch"], "validation")
    scores: dict[str, Any] = next(
        (row for row in outcome["history"] if (row["epoch"], row["part"]) == kept), {}
    )
    return {
        **{key: asdict(job.run)[key] for key in SPLIT_KEYS},
        "trial": number,
        "settings": json.dumps(changes),
        "status": outcome["facts"]["status"],
        "validation_balanced_accuracy": scores.get("balanced_accuracy"),
        "validation_loss": scores.get("loss"),
        "key": trial.key,
    }
