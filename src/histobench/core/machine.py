"""Facts about the machine and the installed libraries, for scheduling and provenance."""

import os
import platform
import shutil
import subprocess
from functools import cache
from importlib import metadata
from pathlib import Path

from histobench.core.errors import InputError

ASK_FOR_CPU = "To train on the CPU, set compute.device to cpu in params.yaml"
DRIVER_SECONDS = 60
QUOTED_LINES = 8
LIBRARIES = (
    "histobench", "keras", "tensorflow", "jax", "numpy", "scipy", "scikit-learn", "numba",
    "opencv-python-headless",
)  # fmt: skip


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def processor() -> str:
    return _cpu_info("model name") or platform.processor() or platform.machine()


def processor_has_bfloat16() -> bool:
    return bool({"avx512_bf16", "amx_bf16"} & set(_cpu_info("flags").split()))


def gpus(device: str = "auto") -> list[str]:
    """The NVIDIA GPUs that `compute.device` lets networks use, as values for CUDA_VISIBLE_DEVICES."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    found = []
    if device != "cpu" and visible not in ("", "-1") and (program := shutil.which("nvidia-smi")):
        listed = ask_driver(program, "uuid")
        found = listed if visible is None else visible.split(",")
    if device == "gpu" and not found:
        raise InputError(f"params.yaml: compute.device is gpu, but no NVIDIA GPU is visible. {ASK_FOR_CPU}")
    return found


@cache
def ask_driver(program: str, fields: str) -> list[str]:
    """A line per GPU."""
    query = [program, f"--query-gpu={fields}", "--format=csv,noheader"]
    try:
        answer = subprocess.run(query, capture_output=True, text=True, timeout=DRIVER_SECONDS)
        if not answer.returncode:
            return answer.stdout.strip().splitlines()
        cause = " ".join((answer.stdout + answer.stderr).split()) or f"status {answer.returncode}"
    except (OSError, subprocess.TimeoutExpired) as error:
        cause = str(error)
    raise InputError(f'the NVIDIA driver does not work: nvidia-smi says "{cause}". {ASK_FOR_CPU}')


def unusable_gpu(backend: str, said: list[str]) -> InputError:
    remedy = "Install histobench[gpu]; a recent card needs NVIDIA's driver 555 or later"
    if backend == "jax" or platform.machine() != "x86_64":  # TensorFlow has no CUDA on ARM
        remedy = "Install jax[cuda12] or jax[cuda13], as the driver allows, and set KERAS_BACKEND=jax"
    quoted = "".join(f"\n  {line}" for line in said[-QUOTED_LINES:])
    return InputError(
        f"the driver lists a GPU, but {backend} cannot use it:{quoted}\n{remedy}. {ASK_FOR_CPU}"
    )


def memory() -> int:
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")


def versions() -> dict[str, str]:
    installed = (package for name in LIBRARIES for package in metadata.distributions(name=name))
    return {"python": platform.python_version(), **{p.name.lower(): p.version for p in installed}}


def _cpu_info(key: str) -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    return next((line.partition(":")[2].strip() for line in lines if line.startswith(key)), "")
