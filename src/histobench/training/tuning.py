"""Searching a network's settings with keras-tuner.

Every split has its own search, on its training and validation parts. A search shared between folds would
choose settings on images that other folds are tested on.
"""

import json
import math
from collections import Counter
from dataclasses import asdict, replace
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from pydantic import ValidationError

from histobench.core.errors import InputError
from histobench.core.forced import is_forced
from histobench.core.formats import SPLIT_KEYS
from histobench.core.store import WORK
from histobench.study.params import TUNED, Params
from histobench.study.results import Results
from histobench.study.training_params import Tuning
from histobench.training.execute import ONE_RUN, execute, outcome_of
from histobench.training.job import Job
from histobench.training.jobs import plan_jobs
from histobench.training.runtime import start_keras
from histobench.training.work import drop_other_work
from histobench.training.workers import run_all

HALVING = 3  # Hyperband keeps a third of its trials for three times the epochs


def search_jobs(params: Params, model: str) -> list[Job]:
    """One job per split, without its test part."""
    search = params.tuning[model]
    jobs = [
        replace(
            job.with_settings({"epochs": search.epochs}),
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
                jobs[0].with_settings({key: value})
            except ValidationError as error:
                cause = error.errors()[0]["msg"]
                raise InputError(
                    f"params.yaml: tuning.{model}.space.{key}: {cause} (found {value!r})"
                ) from None
    return jobs


def tune(params: Params, model: str) -> pd.DataFrame:
    jobs = search_jobs(params, model)
    if is_forced():
        drop_other_work(jobs, keys=set())
    searches = run_all(partial(run_search, params.tuning[model]), jobs, params.compute, f"tuning {model}")
    trials = pd.DataFrame([trial for search in searches for trial in search])
    drop_other_work(jobs, set(trials["key"]))
    return trials


def run_search(search: Tuning, job: Job) -> list[dict[str, Any]]:
    """The trials of one split. After a kill the seeded search is replayed, and finished trials are read."""
    with ONE_RUN:
        start_keras(job.training, job.compute.device)
        trials = _search(search, job)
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
        job.with_settings(json.loads(best[tuple(getattr(job.run, key) for key in SPLIT_KEYS)]))
        for job in jobs
    ]


def trial_epochs(search: Tuning) -> Counter[int]:
    """How many trials one split's search has at most, by their epochs."""
    settings = math.prod(map(len, search.space.values()))
    if search.trials:
        return Counter({search.epochs: min(search.trials, settings)})
    depth = math.log(search.epochs, HALVING)
    counts: Counter[int] = Counter()
    for bracket in range(int(depth + 1e-9) + 1):
        for share in (HALVING**halvings for halvings in range(bracket + 1)):
            counts[math.ceil(search.epochs / share)] += math.ceil(
                math.ceil(1 + depth) / (bracket + 1) * share
            )
    return Counter({epochs: min(count, settings) for epochs, count in counts.items()})


def _search(search: Tuning, job: Job) -> list[dict[str, Any]]:
    import keras_tuner

    trials: dict[str, dict[str, Any]] = {}
    space = keras_tuner.HyperParameters()
    for key, values in search.space.items():
        space.Choice(key, list(range(len(values))), ordered=False)  # a value itself may be a list
    if search.trials:
        kind, budget = keras_tuner.RandomSearch, {"max_trials": search.trials}
    else:
        kind, budget = keras_tuner.Hyperband, {"max_epochs": search.epochs, "factor": HALVING}
        space.Int("draw", 0, 2**30)  # or it would end at its first repeat, after the shortest trials alone

    class Tuner(kind):  # type: ignore[misc,valid-type]
        def run_trial(self, trial: Any, **_: Any) -> float:
            drawn = trial.hyperparameters.values
            changes = {key: values[drawn[key]] for key, values in search.space.items()}
            try:
                shortened = job.with_settings({"epochs": drawn.get("tuner/epochs", search.epochs)})
                found = _try(shortened, changes, number=len(trials))
            except Exception as error:  # any other would be printed, and the search would go on
                raise keras_tuner.errors.FatalError from error
            trials.setdefault(found["key"], found)
            return -(found["validation_balanced_accuracy"] or 0.0)

    with TemporaryDirectory() as folder:
        try:
            Tuner(seed=job.seed, hyperparameters=space, directory=folder, **budget).search(verbose=0)
        except keras_tuner.errors.FatalError as error:
            raise error.__cause__ or error from None
    return list(trials.values())


def _try(job: Job, changes: dict[str, Any], number: int) -> dict[str, Any]:
    trial = job.with_settings(changes)
    execute(trial)
    outcome = outcome_of(trial)
    kept = (outcome.facts["chosen"]["epoch"], "validation")
    scores: dict[str, Any] = next((row for row in outcome.history if (row["epoch"], row["part"]) == kept), {})
    return {
        **{key: asdict(job.run)[key] for key in SPLIT_KEYS},
        "trial": number,
        "settings": json.dumps(changes),
        "status": outcome.facts["status"],
        "validation_balanced_accuracy": scores.get("balanced_accuracy"),
        "validation_loss": scores.get("loss"),
        "key": trial.key,
        "epochs": trial.settings.model_dump()["epochs"],
    }
