"""A Dask cluster: the user's own, or one that Slurm starts."""

import time
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

from histobench.core.errors import InputError
from histobench.core.store import WORK
from histobench.study.training_params import Compute

if TYPE_CHECKING:
    from distributed import Client

T = TypeVar("T")
NO_DASHBOARD = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
POLL_SECONDS = 1


@contextmanager
def connect(compute: Compute) -> Iterator["Client"]:
    try:
        from dask_jobqueue import SLURMCluster
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError("params.yaml: compute names a cluster. Install histobench[cluster]") from None
    with ExitStack() as stack:
        address = compute.scheduler
        if compute.slurm:
            WORK.mkdir(exist_ok=True)
            options: dict[str, Any] = {
                "processes": 1,
                "shared_temp_directory": WORK.absolute(),
            } | compute.slurm
            options["scheduler_options"] = NO_DASHBOARD | options.get("scheduler_options", {})
            options.setdefault("security", options.get("protocol", "tls").startswith("tls") or None)
            try:
                address = stack.enter_context(SLURMCluster(**options))
            except (TypeError, ValueError, ImportError) as error:
                raise InputError(f"params.yaml: compute.slurm: {error}") from None
            jobs = compute.workers or 1
            address.adapt(minimum_jobs=jobs, maximum_jobs=jobs)  # replaces a job that reaches its walltime
        try:
            yield stack.enter_context(Client(address))
        except KilledWorker:
            raise InputError(
                "one run killed several workers in turn. Give them more memory or time"
            ) from None


def finished_on(client: "Client", futures: list[Future[T]], compute: Compute) -> Iterator[Future[T]]:
    """Each future as it ends, unless the cluster stays without a worker."""
    waiting, staffed = set(futures), time.monotonic()
    while waiting:
        done, waiting = wait(waiting, POLL_SECONDS, FIRST_COMPLETED)
        yield from done
        if done or client.nthreads():
            staffed = time.monotonic()
        elif time.monotonic() - staffed > compute.timeout:
            remedy = "See why with `squeue` and in the jobs' logs" if compute.slurm else "Start one"
            raise InputError(
                f"the cluster has had no worker for {compute.timeout:g} s. {remedy}, or raise "
                "compute.timeout in params.yaml. Finished runs are kept"
            )
