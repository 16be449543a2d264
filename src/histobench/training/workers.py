"""Where runs execute: local processes, one per GPU or core, or a Dask cluster."""

import multiprocessing
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

from histobench.core import machine
from histobench.core.errors import InputError
from histobench.core.processes import become_worker
from histobench.core.progress import progress
from histobench.methods.shared.network import Network
from histobench.study.training_params import Compute
from histobench.training.jobs import Job

T = TypeVar("T")
NO_DASHBOARD = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}


def run_all(function: Callable[[Job], T], jobs: Sequence[Job], compute: Compute, title: str) -> list[T]:
    """Call `function` on each job in a worker. The first failure stops what has not begun."""
    if not jobs:
        return []
    on_cluster = compute.scheduler or compute.slurm
    with _cluster(compute) if on_cluster else _processes(compute, jobs) as executor:
        futures = [executor.submit(function, job) for job in jobs]
        try:
            for future in progress(as_completed(futures), title, len(futures), unit="run"):
                future.result()
        finally:
            for future in futures:
                future.cancel()
    return [future.result() for future in futures]


def worker_count(compute: Compute, job: Job) -> int:
    return compute.workers or len(_gpus(job)) or max(machine.cores() // job.training.threads, 1)


def _gpus(job: Job) -> list[str]:
    return machine.gpus() if isinstance(job.settings, Network) else []


@contextmanager
def _processes(compute: Compute, jobs: Sequence[Job]) -> Iterator[Executor]:
    context = multiprocessing.get_context("spawn")
    count = min(worker_count(compute, jobs[0]), len(jobs))
    arguments = (_gpus(jobs[0]), context.Value("i", 0))
    try:
        with ProcessPoolExecutor(count, context, _start_worker, arguments) as executor:
            yield executor
    except BrokenProcessPool:
        raise InputError(
            "a worker was killed, most likely for lack of memory. Lower compute.workers or the model's "
            "batch_size in params.yaml. Finished runs are kept"
        ) from None


def _start_worker(gpus: list[str], started: Any) -> None:
    with started.get_lock():
        if gpus:
            os.environ["CUDA_VISIBLE_DEVICES"] = gpus[started.value % len(gpus)]
        started.value += 1
    become_worker()


@contextmanager
def _cluster(compute: Compute) -> Iterator[Executor]:
    try:
        from dask_jobqueue import SLURMCluster
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError("params.yaml: compute names a cluster. Install histobench[cluster]") from None
    with ExitStack() as stack:
        address = compute.scheduler
        if compute.slurm:
            options: dict[str, Any] = {"processes": 1} | compute.slurm
            options["scheduler_options"] = NO_DASHBOARD | options.get("scheduler_options", {})
            try:
                address = stack.enter_context(SLURMCluster(**options))
            except (TypeError, ValueError) as error:
                raise InputError(f"params.yaml: compute.slurm: {error}") from None
            jobs = compute.workers or 1
            address.adapt(minimum_jobs=jobs, maximum_jobs=jobs)  # replaces a job that reaches its walltime
        client = stack.enter_context(Client(address))
        try:
            yield client.get_executor(pure=False)  # the scheduler hands a lost worker's runs to another
        except KilledWorker:
            raise InputError(
                "one run killed several workers in turn. Give them more memory or time"
            ) from None
