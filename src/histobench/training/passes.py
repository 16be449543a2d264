"""A study's runs in passes, each of which ends in a report."""

import os

from histobench.core.errors import InputError
from histobench.training.job import Job

PASSES = 3
PASS_VARIABLE = "HISTOBENCH_PASS"


def passes(jobs: list[Job]) -> list[int]:
    """Each run's pass. 1: the first repeat of a task's first protocol. 2: of the others. 3: the rest."""
    first = {job.run.task: job.run.protocol for job in reversed(jobs)}
    runs = (job.run for job in jobs)
    return [3 if run.repeat or run.seed else 1 if run.protocol == first[run.task] else 2 for run in runs]


def last_pass() -> int:
    """Up to which pass runs train now. It orders the work, and changes no run."""
    wanted = os.environ.get(PASS_VARIABLE) or str(PASSES)
    if wanted not in map(str, range(1, PASSES + 1)):
        raise InputError(f"{PASS_VARIABLE} is '{wanted}'; the passes are 1 to {PASSES}")
    return int(wanted)
