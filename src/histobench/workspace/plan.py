"""What a study has left to run, and the time and disk that it will take on this machine."""

import json
from dataclasses import dataclass

import pandas as pd

from histobench.core.errors import InputError
from histobench.core.store import features_file
from histobench.methods.shared.network import Network
from histobench.study.params import Params
from histobench.study.results import Results
from histobench.training.collect import are_stored, collected_keys
from histobench.training.execute import is_done
from histobench.training.job import Job
from histobench.training.jobs import plan_jobs
from histobench.training.passes import passes
from histobench.training.stopping import patience_epochs
from histobench.training.train import model_jobs
from histobench.training.tuning import search_jobs, trial_epochs
from histobench.training.workers import worker_count
from histobench.workspace.costs import Cost, cost_kind, effort

COPIES = 3  # of a stored model: in the work folder, in models/ and in DVC's cache
BYTES_PER_PREDICTION = 130
USUAL_PATIENCES = 3  # that a run lasts; docs/reference/training.md has the curves


@dataclass(frozen=True)
class Work:
    stage: str
    job: Job
    pass_number: int
    done: bool
    epochs: float  # expected, of a network

    @property
    def steps(self) -> int:
        """The images that a network trains on, if it runs every epoch."""
        settings = self.job.settings
        return settings.epochs * len(self.job.parts["train"]) if isinstance(settings, Network) else 0


def list_work(params: Params) -> list[Work]:
    results = Results(params.paths.results)
    needed = [results.split_file(name) for name in params.protocol_names]
    for settings in params.trained_models.values():
        needed += [features_file(settings.input, dataset) for dataset in params.datasets_of(settings)]
    if missing := [path for path in needed if not path.exists()]:
        raise InputError(f"{missing[0]}: not made yet. Run `dvc repro --glob 'split*' features` first")
    work = []
    for model in params.trained_models:
        searched = params.tuned_models.get(model)
        settled = not searched or _search_is_done(params, searched)
        if searched:
            lengths = list(trial_epochs(params.tuning[searched]).elements())
            splits = search_jobs(params, searched)
            trials = [job.with_settings({"epochs": epochs}) for job in splits for epochs in lengths]
            work += [Work(f"{searched} (search)", job, 1, settled, _expected_epochs(job)) for job in trials]
        jobs = model_jobs(params, model) if settled else plan_jobs(params, model)
        stored = collected_keys(params, model)
        keys, is_stored = {job.key for job in jobs}, are_stored(jobs, stored)
        seen = _mean_epochs(results, model) if stored and stored <= keys else None
        for job, number in zip(jobs, passes(jobs), strict=True):
            done = settled and (is_stored or is_done(job))
            work.append(Work(model, job, number, done, seen or _expected_epochs(job)))
    return work


def summarise(params: Params, work: list[Work], costs: dict[str, Cost], per_pass: bool) -> pd.DataFrame:
    """A row per stage, or per pass and stage: runs, steps, and the seconds and bytes that are left."""
    groups: dict[tuple[int, str], list[Work]] = {}
    for item in work:
        groups.setdefault((item.pass_number * per_pass, item.stage), []).append(item)
    rows = []
    for (number, stage), items in groups.items():
        left = [(item, costs[cost_kind(item.job)]) for item in items if not item.done]
        rows.append(
            {
                "pass": number,
                "model": stage,
                "kind": items[0].job.settings.kind,
                "runs": len(items),
                "done": len(items) - len(left),
                "steps": sum(item.steps for item in items),
                "seconds": _seconds(left, worker_count(params.compute, items[0].job)),
                "bytes": sum(_bytes(item.job, cost) for item, cost in left),
            }
        )
    return pd.DataFrame(rows)


def _seconds(left: list[tuple[Work, Cost]], workers: int) -> float:
    """Each run goes to the first worker that is free."""
    ends = [0.0] * workers
    for item, cost in left:
        ends[ends.index(min(ends))] += cost.run_seconds + effort(item.job, item.epochs) * cost.image_seconds
    return max(ends) + max((cost.start_seconds for _, cost in left), default=0)


def _bytes(job: Job, cost: Cost) -> int:
    tested = len(job.parts["test"]) if "test" in job.parts else 0
    return COPIES * cost.model_bytes * job.keep_weights + BYTES_PER_PREDICTION * tested


def _expected_epochs(job: Job) -> float:
    settings = job.settings
    if not isinstance(settings, Network):
        return 1
    usual = USUAL_PATIENCES * patience_epochs(settings, len(job.parts["train"]))
    return min(usual, settings.epochs) if settings.patience else settings.epochs


def _mean_epochs(results: Results, model: str) -> float:
    """Of the runs of earlier passes. A history has two rows an epoch."""
    return len(results.history(model)) / 2 / len(results.facts(model)["runs"])


def _search_is_done(params: Params, model: str) -> bool:
    """Whether the stored trials are those that today's settings, data and code would give."""
    results = Results(params.paths.results)
    if not results.trials_file(model).exists():
        return False
    trials = results.trials(model)
    tried = [json.loads(settings) for settings in set(trials["settings"])]
    keys = set(trials["key"])
    return all(
        any(job.with_settings(changes).key in keys for changes in tried) for job in search_jobs(params, model)
    )
