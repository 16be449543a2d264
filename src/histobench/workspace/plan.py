"""What a study has left to run, and the time and disk that it will take on this machine."""

import json
import math
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from histobench.core import machine
from histobench.core.errors import InputError
from histobench.core.files import digest
from histobench.core.store import features_file
from histobench.methods.shared.network import Network
from histobench.methods.shared.settings import CNet
from histobench.study.params import Params
from histobench.study.results import Results
from histobench.study.training_params import Compute
from histobench.training.execute import execute
from histobench.training.jobs import Job, plan_jobs, with_settings
from histobench.training.train import model_jobs
from histobench.training.tuning import search_jobs
from histobench.training.workers import run_all, worker_count

COPIES = 3  # of a stored model: in the work folder, in models/ and in DVC's cache
BYTES_PER_PREDICTION = 130
INFERENCE_COST = 1 / 3  # of a training step
# Input values in a trial epoch on a CPU: 208 feature matrices, or one 224 px image for full-width C-Net.
CPU_PROBE_VALUES = 200_000
FULL_WIDTH = 64
GPU_PROBE_BATCHES = 8


@dataclass(frozen=True)
class Work:
    stage: str
    job: Job
    done: bool
    times: int = 1  # a search runs its job once per trial


@dataclass(frozen=True)
class Cost:
    seconds_per_image: float  # for a network, in one epoch
    compile_seconds: float
    model_bytes: int
    device: str


def list_work(params: Params) -> list[Work]:
    results = Results(params.paths.results)
    needed = [results.split_file(name) for name in params.protocol_names]
    for settings in params.trained_models.values():
        needed += [
            features_file(settings.input, params.tasks[task].dataset)
            for task in settings.tasks or params.tasks
        ]
    if missing := [path for path in needed if not path.exists()]:
        raise InputError(f"{missing[0]}: not made yet. Run `dvc repro --glob 'split*' 'features*'` first")
    work = []
    for model in params.trained_models:
        searched = params.tuned_models.get(model)
        settled = not searched or _search_is_done(params, searched)
        if searched:
            search = params.tuning[searched]
            trials = min(search.trials, math.prod(map(len, search.space.values())))
            work += [
                Work(f"{searched} (search)", job, settled, trials) for job in search_jobs(params, searched)
            ]
        facts = results.facts(model) if results.facts_file(model).exists() else {"runs": []}
        stored = {run["key"] for run in facts["runs"]}
        jobs = model_jobs(params, model) if settled else plan_jobs(params, model)
        collected = all(job.key in stored for job in jobs)
        work += [Work(model, job, settled and (collected or job.done)) for job in jobs]
    return work


def estimate(params: Params, work: list[Work]) -> tuple[pd.DataFrame, set[str]]:
    """Runs, runs done, seconds and bytes left for each model; and the devices that were measured."""
    costs = _measure([item.job for item in work if not item.done])
    rows = []
    for stage in dict.fromkeys(item.stage for item in work):
        items = [item for item in work if item.stage == stage]
        left = [(item, costs[_kind(item.job)]) for item in items if not item.done]
        workers = max(min(worker_count(params.compute, items[0].job), len(left)), 1)
        seconds = (
            sum(item.times * _images(item.job) * cost.seconds_per_image for item, cost in left) / workers
        )
        rows.append(
            {
                "model": stage,
                "runs": sum(item.times for item in items),
                "done": sum(item.times for item in items if item.done),
                "seconds": seconds + max((cost.compile_seconds for _, cost in left), default=0),
                "bytes": sum(_bytes(item.job, cost) for item, cost in left),
            }
        )
    return pd.DataFrame(rows), {cost.device for cost in costs.values()}


def _search_is_done(params: Params, model: str) -> bool:
    """Whether the stored trials are those that today's settings, data and code would give."""
    results = Results(params.paths.results)
    if not results.trials_file(model).exists():
        return False
    trials = results.trials(model)
    tried = [json.loads(settings) for settings in set(trials["settings"])]
    keys = set(trials["key"])
    return all(
        any(with_settings(job, changes).key in keys for changes in tried)
        for job in search_jobs(params, model)
    )


def _images(job: Job) -> float:
    """The work of a run, in training images."""
    train, validation = (job.parts[name].shape[1] for name in ("train", "validation"))
    if isinstance(job.settings, Network):
        return job.settings.epochs * (train + validation * INFERENCE_COST)
    return train


def _bytes(job: Job, cost: Cost) -> int:
    tested = job.parts["test"].shape[1] if "test" in job.parts else 0
    return COPIES * cost.model_bytes * job.keep_weights + BYTES_PER_PREDICTION * tested


def _kind(job: Job) -> str:
    """Runs of one kind cost the same per image."""
    free = {"input", "tasks", "protocols", "epochs", "learning_rate", "merge", "initialiser", "dropout"}
    return digest(job.settings.model_dump(exclude=free), job.examples("train").features.shape[1:])


def _measure(jobs: list[Job]) -> dict[str, Cost]:
    largest = {_kind(job): job for job in sorted(jobs, key=lambda job: job.parts["train"].shape[1])}
    # A network first: it decides whether the worker gets a GPU.
    kinds = sorted(largest, key=lambda kind: not isinstance(largest[kind].settings, Network))
    with TemporaryDirectory() as folder:
        probes = [_probe(largest[kind], Path(folder)) for kind in kinds]
        run_all(execute, probes, Compute(workers=1), "measuring")
        return {kind: _cost(probe) for kind, probe in zip(kinds, probes, strict=True)}


def _probe(job: Job, folder: Path) -> Job:
    """A short version of a run: an estimator's whole, a network's on a few images for two epochs."""
    parts = {name: job.parts[name] for name in ("train", "validation")}
    if isinstance(job.settings, Network):
        batch = job.settings.batch_size
        count = GPU_PROBE_BATCHES * batch
        if not machine.gpus():
            narrowing = FULL_WIDTH / job.settings.width if isinstance(job.settings, CNet) else 1
            count = max(int(narrowing * CPU_PROBE_VALUES / job.examples("train").features[0].size), 1)
        parts = {
            "train": parts["train"][:, :count],
            "validation": parts["validation"][:, : max(count // 4, 1)],
        }
        job = with_settings(job, {"epochs": 2, "batch_size": min(batch, count)})
    return replace(job, parts=parts, keep_weights=True, work=folder)


def _cost(probe: Job) -> Cost:
    outcome = probe.outcome()
    timing = outcome["facts"]["timing"]
    return Cost(
        seconds_per_image=timing["fit_seconds"] / _images(probe),
        compile_seconds=timing["compile_seconds"] or 0,
        model_bytes=sum(path.stat().st_size for path in probe.model_folder.iterdir()),
        device=outcome["environment"]["device"],
    )
