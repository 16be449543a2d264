"""Scripts that stand in for a machine's programs."""

import os


def stand_ins(folder, monkeypatch, scripts):
    for name, script in scripts.items():
        (folder / name).write_text(f"#!/bin/bash\n{script}\n")
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")


def break_driver(folder, monkeypatch):
    said = "Failed to initialize NVML: Driver/library version mismatch"
    stand_ins(folder, monkeypatch, {"nvidia-smi": f"echo '{said}'; exit 18"})
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
