"""The work folder: running what it lacks, and clearing what is out of date."""

import shutil

from histobench.study.training_params import Compute
from histobench.training.execute import execute, is_done
from histobench.training.job import Job
from histobench.training.workers import run_all


def run_missing(jobs: list[Job], compute: Compute, title: str, again: bool) -> int:
    """Execute the runs that are not done, or all of them `again`. Returns their number."""
    if again:
        drop_other_work(jobs, keys=set())
    missing = [job for job in jobs if not is_done(job)]
    run_all(execute, missing, compute, title)
    return len(missing)


def tally(trained: int, runs: int) -> str:
    return f"{trained} run{'s' * (trained != 1)} trained, {runs - trained} reused"


def drop_other_work(jobs: list[Job], keys: set[str]) -> None:
    """Remove what these same runs left with other settings, data or code."""
    for job in jobs:
        for folder in job.folder.parent.glob("*/"):
            if folder.name not in keys:
                shutil.rmtree(folder)
