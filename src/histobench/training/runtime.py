"""Setting up a process for training. Keras reads these settings once, as it is imported."""

import gc
import os
from importlib.util import find_spec
from typing import Any

from histobench.core import machine
from histobench.core.errors import InputError
from histobench.core.processes import captured_stderr
from histobench.study.training_params import Device, Training

BACKENDS = ("tensorflow", "jax")

_started_with: list[tuple[int, bool]] = []


def backend_name() -> str:
    """KERAS_BACKEND, or else the first that is installed."""
    name = os.environ.get("KERAS_BACKEND") or next(filter(find_spec, BACKENDS), BACKENDS[0])
    if name not in BACKENDS:
        raise InputError(f"KERAS_BACKEND is '{name}'; histobench trains on {' or '.join(BACKENDS)}")
    if not find_spec(name):
        raise InputError(f"KERAS_BACKEND is '{name}', which is not installed")
    return name


def start_keras(training: Training, device: Device | None = None) -> dict[str, Any]:
    """Import Keras with a study's settings, and describe where it computes. No `device`: any will do."""
    needs_gpu = bool(device and machine.gpus(device))
    wanted = (training.threads, training.deterministic and needs_gpu)
    if not _started_with:
        if device == "cpu":
            os.environ["CUDA_VISIBLE_DEVICES"] = ""
        _start(*wanted, needs_gpu)
        _started_with.append(wanted)

    import keras

    from histobench.training import backend

    gpu = backend.gpu_name()
    if _started_with != [wanted] or (device and needs_gpu != bool(gpu)):
        raise InputError(
            "a worker started with other training.threads, .deterministic or compute.device. Restart it"
        )
    precision = training.precision
    if precision == "auto":
        precision = "bfloat16" if backend.has_bfloat16() else "float32"
    keras.config.set_dtype_policy("mixed_bfloat16" if precision == "bfloat16" else "float32")
    return {
        "backend": backend_name(),
        "device": gpu or "CPU",
        "precision": precision,
        "deterministic": training.deterministic or not gpu,
    }


def _start(threads: int, deterministic: bool, needs_gpu: bool) -> None:
    os.environ["KERAS_BACKEND"] = backend_name()
    os.environ["TF_ENABLE_ONEDNN_OPTS"] = "1"  # off by default on older processors, yet twice as fast there
    if not needs_gpu:  # a GPU's compiler takes all cores
        for variable in ("TF_NUM_INTRAOP_THREADS", "OMP_NUM_THREADS", "NPROC"):  # the last is JAX's
            os.environ[variable] = str(threads)
        os.environ["TF_NUM_INTEROP_THREADS"] = "1"
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "1" if needs_gpu else "3")  # 1 shows what the driver says
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    if deterministic and backend_name() == "jax":
        os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_gpu_deterministic_ops=true"

    with captured_stderr() as said:  # TensorFlow logs as it loads, before it reads its log level
        from histobench.training import backend

        fault = backend.gpu_fault() if needs_gpu else None
    if fault:
        raise machine.unusable_gpu(backend_name(), [*said, fault])
    backend.set_determinism(deterministic or not backend.gpu_name())
    gc.freeze()  # so that the collection before each run skips the libraries
