"""Pairs our timings with each baseline's from the same run, and writes results/benchmarks/<device>.json."""

import json
from pathlib import Path

import pytest
from tabulate import tabulate

from histobench.core import machine
from histobench.core.files import write_json
from tests.conftest import shared  # noqa: F401
from tests.helpers import run

FOLDER = Path(__file__).parent.parent / "results" / "benchmarks"
TIMINGS = []


@pytest.fixture
def measure(benchmark):
    """Time one side of a piece of work, and return what `function` returned.

    `side` is "ours" or a baseline's name. A baseline states the `target` of its time over ours. `scale`
    multiplies the time where a side does only a known share of the work. `device` picks the output file.
    """

    def timed(work, side, function, *, target=None, rounds=1, warmup=0, scale=1, device="cpu", **notes):
        benchmark.group = work
        result = benchmark.pedantic(function, rounds=rounds, warmup_rounds=warmup)
        # Without a GPU, its benchmarks only show that they run.
        measured = device == "cpu" or machine.gpus()
        seconds = float(f"{benchmark.stats.stats.median * scale:.4g}") if measured else None
        TIMINGS.append((device, side, target, {"work": work, "seconds": seconds, **notes}))
        return result

    return timed


def tables(device):
    """Our timings, and a ratio for each baseline."""
    rows = [row for on, *row in TIMINGS if on == device]
    ours = {row["work"]: row for side, _, row in rows if side == "ours"}
    ratios = [
        {
            "work": row["work"],
            "baseline": side,
            "baseline_seconds": row["seconds"],
            "our_seconds": ours[row["work"]]["seconds"],
            "ratio": row["seconds"] and round(row["seconds"] / ours[row["work"]]["seconds"], 2),
            "target": target,
        }
        for side, target, row in rows
        if side != "ours" and row["work"] in ours
    ]
    return {"ratios": ratios, "timings": list(ours.values())}


def pytest_terminal_summary(terminalreporter):
    for device in sorted({row[0] for row in TIMINGS}):
        hardware = {"processor": machine.processor(), "cores": machine.cores()}
        hardware |= {"bfloat16": machine.processor_has_bfloat16()}
        if device == "gpu":
            hardware["gpu"] = gpu_name()
        path = FOLDER / f"{device}.json"
        stored = json.loads(path.read_text()) if path.exists() else {}
        content = {"hardware": hardware, "versions": machine.versions()}
        if device == "gpu" and not machine.gpus():
            content["note"] = "Unmeasured: with no GPU, each side ran at a tiny size on the CPU."
        for name, rows in tables(device).items():
            terminalreporter.write_line(f"\n{tabulate(rows, 'keys', missingval='-')}")
            # A run of some benchmarks keeps the rows of the others, if they are from the same hardware.
            kept = stored[name] if stored.get("hardware") == hardware else []
            works = {row["work"] for row in rows}
            rows += [row for row in kept if row["work"] not in works]
            content[name] = sorted(rows, key=lambda row: row["work"])
        write_json(path, content)


def gpu_name():
    if not machine.gpus():
        return None
    return run("nvidia-smi", "--query-gpu=name", "--format=csv,noheader").stdout.splitlines()[0]
