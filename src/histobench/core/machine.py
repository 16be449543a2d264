"""Facts about the machine and the installed libraries, for scheduling and provenance."""

import os
import platform
import shutil
import subprocess
from importlib import metadata
from pathlib import Path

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


def gpus() -> list[str]:
    """The NVIDIA GPUs that this process may use, as values for CUDA_VISIBLE_DEVICES."""
    if not shutil.which("nvidia-smi"):
        return []
    query = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
    answer = subprocess.run(query, capture_output=True, text=True)
    if answer.returncode:
        return []
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    if visible is None:
        return answer.stdout.split()
    return [gpu for gpu in visible.split(",") if gpu not in ("", "-1")]


def versions() -> dict[str, str]:
    installed = (package for name in LIBRARIES for package in metadata.distributions(name=name))
    return {"python": platform.python_version(), **{p.name.lower(): p.version for p in installed}}


def _cpu_info(key: str) -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    return next((line.partition(":")[2].strip() for line in lines if line.startswith(key)), "")
