"""Facts about the machine and the installed libraries, for scheduling and provenance."""

import os
import platform
from importlib import metadata
from pathlib import Path

LIBRARIES = (
    "histobench", "keras", "tensorflow", "jax", "numpy", "scipy", "scikit-learn", "numba",
    "opencv-python-headless",
)  # fmt: skip


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def processor() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return names[0] if names else platform.processor() or platform.machine()


def versions() -> dict[str, str]:
    installed = (package for name in LIBRARIES for package in metadata.distributions(name=name))
    return {"python": platform.python_version(), **{p.name.lower(): p.version for p in installed}}
