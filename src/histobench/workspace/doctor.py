"""Checks of a machine before a long study: they take a minute, and download nothing."""

import platform
import resource
import shutil
import sys
from collections.abc import Callable, Iterator
from functools import partial
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, NamedTuple

import numpy as np
from rich.filesize import decimal

from histobench.core import machine
from histobench.core.errors import InputError
from histobench.inputs.shared.settings import SetInput
from histobench.methods.shared.network import Network
from histobench.methods.shared.settings import OwnFile
from histobench.study.params import Params
from histobench.study.params_file import PARAMS_FILE, load_params
from histobench.study.training_params import Compute
from histobench.training.execute import Outcome, execute, outcome_of
from histobench.training.job import Job
from histobench.training.runtime import backend_name
from histobench.training.workers import run_all, worker_count
from histobench.workspace.made_up_jobs import made_up_job
from histobench.workspace.pipeline_files import PIPELINE

LEAST_DISK = 10**9
DOWNLOADING_DISK = 25 * 10**9  # BreakHis: its archive, images and features, and DVC's copies
CPU_BATCH = 2

State = Literal["ok", "note", "FAILED"]
Finding = tuple[State, str]


class Check(NamedTuple):
    name: str
    state: State
    text: str


def examine() -> Iterator[Check]:
    in_study = PARAMS_FILE.exists()
    params = load_params(PARAMS_FILE if in_study else PIPELINE / PARAMS_FILE)
    basics = [
        _check("Python", _python),
        _check("backend", _backend),
        _check("driver", partial(_driver, params.compute)),
    ]
    yield from basics
    peaks: list[int] = []  # of all workers together
    if all(check.state != "FAILED" for check in basics):
        yield from _networks(params, peaks)
    yield _check("memory", partial(_memory, max(peaks, default=0)))
    yield _check("disk", partial(_disk, params))
    yield _check("data", partial(_data, params)) if in_study else Check("data", "note", "no study here")


def _check(name: str, look: Callable[[], Finding]) -> Check:
    try:
        return Check(name, *look())
    except InputError as error:
        return Check(name, "FAILED", str(error))


def _python() -> Finding:
    if missing := [program for program in ("git", "dvc") if not _is_installed(program)]:
        raise InputError(f"{missing[0]} is not installed, and the pipeline needs it")
    return "ok", f"{platform.python_version()} on {platform.system()} {platform.machine()}, with git and DVC"


def _is_installed(program: str) -> bool:
    return bool(shutil.which(program) or shutil.which(program, path=Path(sys.executable).parent))


def _backend() -> Finding:
    versions = machine.versions()
    return "ok", f"Keras {metadata.version('keras')} on {backend_name()} {versions.get(backend_name(), '')}"


def _driver(compute: Compute) -> Finding:
    if not machine.gpus(compute.device):
        return "ok", f"no GPU in use: networks train on {machine.cores()} cores of {machine.processor()}"
    cards = machine.ask_driver(shutil.which("nvidia-smi"), "name,memory.total,driver_version")
    return "ok", "; ".join(cards)


def _networks(params: Params, peaks: list[int]) -> Iterator[Check]:
    """One step of the first network of each kind, and of each own one, at the study's size."""
    chosen: dict[str, tuple[str, Network]] = {}
    for name, settings in params.trained_models.items():
        if isinstance(settings, Network):
            chosen.setdefault(name if isinstance(settings, OwnFile) else settings.kind, (name, settings))
    for name, settings in chosen.values():
        yield _check(name, partial(_one_step, params, settings, peaks))


def _one_step(params: Params, settings: Network, peaks: list[int]) -> Finding:
    tasks = [params.tasks[name] for name in settings.tasks or params.tasks]
    task = max(tasks, key=lambda task: params.all_datasets[task.dataset].image_size)
    taken = params.input(settings.input, task.dataset)
    if isinstance(taken, SetInput):
        return "note", f"not tried: only the features stage knows the shape of '{settings.input}'"
    count = settings.batch_size if machine.gpus(params.compute.device) else CPU_BATCH
    noise = np.random.default_rng(0).integers(0, 256, (count, 128, 128, 3), np.uint8)
    rows, classes = np.arange(count), len(task.classes)
    with TemporaryDirectory() as folder:
        file = Path(folder, "inputs.npy")
        np.save(file, np.stack([taken.compute(image) for image in noise]))
        job = made_up_job(
            params, settings, taken, file, rows % classes, {"train": rows, "validation": rows}, classes
        )
        job = job.with_settings({"epochs": 1, "batch_size": count})
        ((outcome, peak),) = run_all(_step, [job], Compute(device=params.compute.device), "checking")
    peaks.append(peak * (1 if params.compute.is_cluster else worker_count(params.compute, job)))
    where = f"{outcome.environment['device']}, in {outcome.environment['precision']}"
    step = f"a step of {count} inputs of {'x'.join(map(str, outcome.facts['input_shape']))} on {where}"
    return (
        ("FAILED", f"{step} gave no finite loss") if outcome.facts["status"] == "diverged" else ("ok", step)
    )


def _step(job: Job) -> tuple[Outcome, int]:
    """The outcome, and the most memory that the worker held."""
    try:
        execute(job)
    except Exception as error:  # a driver's faults are of any type
        raise InputError(str(error)) from None
    unit = 1 if sys.platform == "darwin" else 1024
    return outcome_of(job), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


def _memory(needed: int) -> Finding:
    text = decimal(machine.memory())
    if needed > machine.memory():
        raise InputError(f"{text}, and the workers need at least {decimal(needed)}. Lower compute.workers")
    return "ok", f"{text}; the workers need at least {decimal(needed)}" if needed else text


def _disk(params: Params) -> Finding:
    free = shutil.disk_usage(".").free
    if free < LEAST_DISK:
        raise InputError(f"only {decimal(free)} free")
    if free < DOWNLOADING_DISK and not all(each.path.exists() for each in params.downloads.values()):
        return "note", f"{decimal(free)} free; a large download may need {decimal(DOWNLOADING_DISK)}"
    return "ok", f"{decimal(free)} free"


def _data(params: Params) -> Finding:
    datasets = params.all_datasets.values()
    paths = [
        *(dataset.path for dataset in datasets),
        *(dataset.table for dataset in datasets if dataset.table),
        *(folds.path for folds in params.published_folds.values()),
        *(model.file for model in params.own_models.values() if isinstance(model, OwnFile)),
        *(file for name, dataset in params.used_inputs for file in params.input(name, dataset).files),
        *params.own_predictions.values(),
    ]
    made = [each.path for each in params.generated.values()] + [
        each.path for each in params.downloads.values()
    ]
    absent = [path for path in dict.fromkeys(paths) if not path.exists()]
    if missing := [path for path in absent if not any(map(path.is_relative_to, made))]:
        raise InputError(f"{missing[0]}: params.yaml names it, but it does not exist")
    return "ok", f"the pipeline will make {', '.join(map(str, absent))}" if absent else "all present"
