"""What runs cost on this machine, from short ones on as many workers as the real ones will have."""

import time
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import numpy as np

from histobench.core.files import digest
from histobench.methods.shared.network import Network
from histobench.study.training_params import Compute
from histobench.training.execute import execute, outcome_of
from histobench.training.job import Job
from histobench.training.workers import gpus_for, run_all, worker_count

INFERENCE_COST = 1 / 3  # of a training step
PROBE_BATCHES = 8
PROBE_EPOCHS = 3  # the first is slower than the median
# Input values times weights in a short run on a CPU: 256 feature matrices, or one image for full-size C-Net.
CPU_PROBE_WORK = 1e12
LONG_SECONDS = 10  # an estimator that takes longer is not timed again


@dataclass(frozen=True)
class Cost:
    start_seconds: float  # once in a stage: processes, imports and compilation
    run_seconds: float  # once in a run: building, predicting and storing
    image_seconds: float  # per unit of `effort`
    model_bytes: int
    device: str


@dataclass(frozen=True)
class _Timing:
    """Of one short run, done twice in a worker."""

    kind: str
    began: float
    imports: float
    cost: Cost  # whose start is the compilation alone


def cost_kind(job: Job) -> str:
    """Runs of one kind cost the same per image."""
    free = {"input", "tasks", "protocols", "repeats", "epochs", "patience", "learning_rate"}
    return digest(job.settings.model_dump(exclude=free), _shape(job), job.classes)


def effort(job: Job, epochs: float) -> float:
    """The work of a run, in training images."""
    train, validation = (len(job.parts[name]) for name in ("train", "validation"))
    return epochs * (train + validation * INFERENCE_COST) if isinstance(job.settings, Network) else train


def measure(jobs: list[Job], compute: Compute) -> dict[str, Cost]:
    local = Compute(device=compute.device, workers=None if compute.is_cluster else compute.workers)
    costs: dict[str, Cost] = {}
    for family in dict.fromkeys(job.settings.family for job in jobs):
        costs |= _measure_family([job for job in jobs if job.settings.family == family], local)
    return costs


def affordable_images(job: Job) -> int:
    """How many a network's short run trains on."""
    assert isinstance(job.settings, Network)
    count = PROBE_BATCHES * job.settings.batch_size
    if gpus_for(job.compute, job):
        return count
    work = np.prod(_shape(job)) * (job.settings.parameters(_shape(job), job.classes) or 1e7)
    return int(np.clip(CPU_PROBE_WORK / work, 1, count))


def _shape(job: Job) -> tuple[int, ...]:
    return job.examples("train").features.shape[1:]


def _measure_family(jobs: list[Job], compute: Compute) -> dict[str, Cost]:
    largest = {cost_kind(job): job for job in sorted(jobs, key=lambda job: len(job.parts["train"]))}
    copies = -(-min(worker_count(compute, jobs[0]), len(jobs)) // len(largest))  # so that no worker idles
    with TemporaryDirectory() as folder:
        probes = [
            replace(job, work=Path(folder, f"{kind}-{copy}"), keep_weights=True)
            for kind, job in largest.items()
            for copy in range(copies)
        ]
        launched = time.time()
        timings = run_all(_time, probes, compute, "measuring")
    # A stage's own process starts about as slowly as its worker's.
    start = 2 * (min(each.began for each in timings) - launched) + max(each.imports for each in timings)
    costs = {}
    for kind in largest:
        found = [each.cost for each in timings if each.kind == kind]
        costs[kind] = replace(
            found[0],
            start_seconds=start + max(cost.start_seconds for cost in found),
            run_seconds=fmean(cost.run_seconds for cost in found),
            image_seconds=fmean(cost.image_seconds for cost in found),
        )
    return costs


def _time(job: Job) -> _Timing:
    """An estimator's whole run, or a network's first epochs on a few images. The second time, it is warm."""
    kind, began = cost_kind(job), time.time()
    parts = {name: job.parts[name] for name in ("train", "validation")}
    is_network = isinstance(job.settings, Network)
    if isinstance(job.settings, Network):
        count = affordable_images(job)
        parts = {
            "train": parts["train"].take(slice(count)),
            "validation": parts["validation"].take(slice(count // 4 + 1)),
        }
        job = job.with_settings({"epochs": PROBE_EPOCHS, "batch_size": min(job.settings.batch_size, count)})
    job = replace(job, parts=parts)
    warm = cold = _seconds_to_execute(job)
    compiling = outcome_of(job).facts["timing"]["compile_seconds"] or 0
    if is_network or cold < LONG_SECONDS:
        job = replace(job, work=job.work / "again")
        warm = _seconds_to_execute(job)
    outcome = outcome_of(job)
    timing = outcome.facts["timing"]
    epochs, each = (PROBE_EPOCHS, timing["epoch_seconds"]) if is_network else (1, timing["fit_seconds"])
    size = sum(path.stat().st_size for path in job.model_folder.iterdir())
    cost = Cost(
        compiling, max(warm - epochs * each, 0), each / effort(job, 1), size, outcome.environment["device"]
    )
    return _Timing(kind, began, max(cold - warm - compiling, 0), cost)


def _seconds_to_execute(job: Job) -> float:
    began = time.perf_counter()
    execute(job)
    return time.perf_counter() - began
