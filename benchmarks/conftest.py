"""Pairs our timings with each baseline's from the same run, and writes results/benchmarks/cpu.json."""

import json
from pathlib import Path

import pytest
from tabulate import tabulate

from histobench.core import machine
from histobench.core.files import write_json
from tests.conftest import shared  # noqa: F401

FILE = Path(__file__).parent.parent / "results" / "benchmarks" / "cpu.json"
TIMINGS = []


@pytest.fixture
def measure(benchmark):
    """Time one side of a piece of work, and return what `function` returned.

    `side` is "ours" or a baseline's name. A baseline states the `target` of its time over ours. `scale`
    multiplies the time where a side does only a known share of the work.
    """

    def timed(work, side, function, *, target=None, rounds=1, warmup=0, scale=1, **notes):
        benchmark.group = work
        result = benchmark.pedantic(function, rounds=rounds, warmup_rounds=warmup)
        seconds = float(f"{benchmark.stats.stats.median * scale:.4g}")
        TIMINGS.append((side, target, {"work": work, "seconds": seconds, **notes}))
        return result

    return timed


def tables():
    """Our timings, and a ratio for each baseline."""
    ours = {row["work"]: row for side, _, row in TIMINGS if side == "ours"}
    ratios = [
        {
            "work": row["work"],
            "baseline": side,
            "baseline_seconds": row["seconds"],
            "our_seconds": ours[row["work"]]["seconds"],
            "ratio": round(row["seconds"] / ours[row["work"]]["seconds"], 2),
            "target": target,
        }
        for side, target, row in TIMINGS
        if side != "ours" and row["work"] in ours
    ]
    return {"ratios": ratios, "timings": list(ours.values())}


def pytest_terminal_summary(terminalreporter):
    if not TIMINGS:
        return
    hardware = {"processor": machine.processor(), "cores": machine.cores()}
    hardware |= {"bfloat16": machine.processor_has_bfloat16()}
    stored = json.loads(FILE.read_text()) if FILE.exists() else {}
    content = {"hardware": hardware, "versions": machine.versions()}
    for name, rows in tables().items():
        terminalreporter.write_line(f"\n{tabulate(rows, 'keys', missingval='-')}")
        # A run of some benchmarks keeps the rows of the others, if they are from the same hardware.
        kept = stored[name] if stored.get("hardware") == hardware else []
        works = {row["work"] for row in rows}
        rows += [row for row in kept if row["work"] not in works]
        content[name] = sorted(rows, key=lambda row: row["work"])
    write_json(FILE, content)
