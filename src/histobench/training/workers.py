"""Where runs execute: local processes, one per GPU or core, or a Dask cluster."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from typing import Any, TypeVar

from histobench.core import machine
from histobench.core.errors import InputError
from histobench.core.processes import become_worker
from histobench.core.progress import progress
from histobench.methods.shared.network import Network
from histobench.study.training_params import Compute
from histobench.training.cluster import connect, finished_on
from histobench.training.job import Job

T = TypeVar("T")


def run_all(function: Callable[[Job], T], jobs: Sequence[Job], compute: Compute, title: str) -> list[T]:
    """Call `function` on each job in a worker. The first failure stops what has not begun."""
    if not jobs:
        return []
    if not compute.is_cluster:
        return _run_locally(function, jobs, compute, title)
    with connect(compute) as client:
        executor = client.get_executor(pure=False)  # the scheduler hands a lost worker's runs to another
        futures = [executor.submit(function, job) for job in jobs]
        for future in progress(finished_on(client, futures, compute), title, len(futures), unit="run"):
            future.result()
    return [future.result() for future in futures]


def worker_count(compute: Compute, job: Job) -> int:
    if compute.workers or compute.is_cluster:
        return compute.workers or 1
    return len(gpus_for(compute, job)) or max(machine.cores() // job.training.threads, 1)


def gpus_for(compute: Compute, job: Job) -> list[str]:
    return machine.gpus(compute.device) if isinstance(job.settings, Network) else []


def _run_locally(function: Callable[[Job], T], jobs: Sequence[Job], compute: Compute, title: str) -> list[T]:
    context = multiprocessing.get_context("spawn")
    count = min(worker_count(compute, jobs[0]), len(jobs))
    others = set(multiprocessing.active_children())
    arguments = (gpus_for(compute, jobs[0]), context.Value("i", 0))
    executor = ProcessPoolExecutor(count, context, _start_worker, arguments)
    try:
        futures = _submit(executor, function, jobs)
        for future in progress(as_completed(futures), title, len(futures), unit="run"):
            if future.exception():
                executor.shutdown(cancel_futures=True)  # runs that have begun finish, and are kept
                future.result()
        return [future.result() for future in futures]
    except KeyboardInterrupt:
        for worker in set(multiprocessing.active_children()) - others:
            worker.kill()
        raise
    except BrokenProcessPool:
        raise InputError(
            "a worker was killed, most likely for lack of memory. Lower compute.workers or the model's "
            "batch_size in params.yaml. Finished runs are kept"
        ) from None
    finally:
        executor.shutdown()


def _submit(
    executor: ProcessPoolExecutor, function: Callable[[Job], T], jobs: Sequence[Job]
) -> list[Future[T]]:
    """Workers start here. They inherit a block on Ctrl-C, which would print each one's traceback."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        return [executor.submit(function, job) for job in jobs]
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start_worker(gpus: list[str], started: Any) -> None:
    with started.get_lock():
        if gpus:
            os.environ["CUDA_VISIBLE_DEVICES"] = gpus[started.value % len(gpus)]
        started.value += 1
    become_worker()
