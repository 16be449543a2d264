"""The one function that executes a run, wherever it is called, and the outcome that it leaves."""

import threading
from contextlib import nullcontext
from dataclasses import asdict, dataclass
from functools import cache
from typing import Any

import numpy as np

from histobench.core import machine
from histobench.core.errors import InputError
from histobench.core.files import atomic, read_json, write_json
from histobench.methods.shared.own import blame
from histobench.methods.shared.settings import OwnFile
from histobench.training import own_files
from histobench.training.fitting import fit_and_test
from histobench.training.identity import method_code
from histobench.training.job import Job

# Seeds and thread counts belong to the process, so a worker with several threads takes one run at a time.
ONE_RUN = threading.RLock()
_OUTCOME, _OUTPUTS = "outcome.json", "outputs.npz"

_versions = cache(machine.versions)


@dataclass(frozen=True)
class Outcome:
    facts: dict[str, Any]  # the run's entry in facts.json
    probabilities: bool
    environment: dict[str, Any]
    history: list[dict[str, Any]]
    reads: own_files.Digests  # the files that a user's model opened


def execute(job: Job) -> None:
    """Train, predict the test part if there is one, and store the outcome."""
    if job.code != method_code(job.settings):
        raise InputError(
            f"the code of {job.model} changed during the stage, or a cluster's worker has other code. "
            "Restart such workers, and run it again"
        )
    with ONE_RUN:
        if is_done(job):
            return
        (job.folder / _OUTCOME).unlink(missing_ok=True)
        own = job.settings if isinstance(job.settings, OwnFile) else None
        try:
            with own_files.opened_by(own.file, job.study) if own else nullcontext(set[str]()) as opened:
                fitted, outputs, facts = fit_and_test(job)
        except InputError:
            raise
        except MemoryError:
            raise InputError(
                f"{job.model}, {job.run.name}: out of memory. Lower compute.workers or a network's "
                "batch_size, or set training.precision to bfloat16. Finished runs are kept"
            ) from None
        except Exception as error:
            if own:
                raise blame(own, error) from None
            raise
        if job.keep_weights:
            fitted.save(job.model_folder)
        with atomic(job.folder / _OUTPUTS) as partial:
            np.savez(partial, allow_pickle=False, **outputs.columns())
        machine_facts = {"processor": machine.processor(), "versions": _versions()}
        outcome = Outcome(
            facts,
            outputs.probabilities is not None,
            job.training.model_dump(include={"deterministic", "threads"})
            | fitted.environment
            | machine_facts,
            fitted.history,
            own_files.digests(opened, job.study),
        )
        write_json(job.folder / _OUTCOME, asdict(outcome))  # last, since it marks the run as done
        job.checkpoint.unlink(missing_ok=True)


def is_done(job: Job) -> bool:
    if not (job.folder / _OUTCOME).exists() or (job.keep_weights and not job.model_folder.exists()):
        return False
    return not (isinstance(job.settings, OwnFile) and own_files.changed(outcome_of(job).reads, job.study))


def outcome_of(job: Job) -> Outcome:
    return Outcome(**read_json(job.folder / _OUTCOME))


def answers_of(job: Job) -> dict[str, np.ndarray]:
    """The columns of the run's predictions."""
    with np.load(job.folder / _OUTPUTS) as stored:
        return dict(stored)
