"""Setting up a process for training. Keras reads these settings once, as it is imported."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from histobench.core import machine
from histobench.core.errors import InputError
from histobench.study.training_params import Training

BACKENDS = ("tensorflow", "jax")
STDERR = 2

_started_with: list[tuple[int, bool]] = []


def backend_name() -> str:
    name = os.environ.get("KERAS_BACKEND") or "tensorflow"
    if name not in BACKENDS:
        raise InputError(f"KERAS_BACKEND is '{name}'; histobench trains on {' or '.join(BACKENDS)}")
    if not find_spec(name):
        raise InputError(f"KERAS_BACKEND is '{name}', which is not installed")
    return name


def start_keras(training: Training) -> dict[str, Any]:
    """Import Keras with a study's settings, and describe where it computes."""
    wanted = (training.threads, training.deterministic)
    if not _started_with:
        _start(*wanted)
        _started_with.append(wanted)
    if _started_with != [wanted]:
        raise InputError("a worker started with other training.threads or .deterministic. Restart it")

    import keras

    from histobench.training import backend

    precision = training.precision
    if precision == "auto":
        precision = "bfloat16" if backend.has_bfloat16() else "float32"
    keras.config.set_dtype_policy("mixed_bfloat16" if precision == "bfloat16" else "float32")
    return {"backend": backend_name(), "device": backend.gpu_name() or "CPU", "precision": precision}


def _start(threads: int, deterministic: bool) -> None:
    os.environ["KERAS_BACKEND"] = backend_name()
    os.environ["TF_ENABLE_ONEDNN_OPTS"] = "1"  # off by default on older processors, yet twice as fast there
    for variable in ("TF_NUM_INTRAOP_THREADS", "OMP_NUM_THREADS", "NPROC"):  # the last is JAX's
        os.environ[variable] = str(threads)
    os.environ["TF_NUM_INTEROP_THREADS"] = "1"
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    if deterministic and backend_name() == "jax":
        os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_gpu_deterministic_ops=true"

    with _quiet():  # TensorFlow logs as it loads, before it reads its log level
        from histobench.training import backend

    gc.freeze()  # so that the collection before each run skips the libraries
    backend.set_determinism(deterministic)
    if machine.gpus() and not backend.gpu_name():
        warning = f"warning: {backend_name()} finds no GPU, so runs use the CPU. Install its CUDA extra"
        print(warning, file=sys.stderr)


@contextmanager
def _quiet() -> Iterator[None]:
    kept = os.dup(STDERR)
    with Path(os.devnull).open("w") as nowhere:
        os.dup2(nowhere.fileno(), STDERR)
    try:
        yield
    finally:
        os.dup2(kept, STDERR)
        os.close(kept)
