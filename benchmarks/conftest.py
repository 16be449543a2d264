"""Pairs our timings with each baseline's from the same run, and writes results/benchmarks/<device>.json."""

import json
from pathlib import Path

import pytest
from tabulate import tabulate

from histobench.core import machine
from histobench.core.files import write_json
from tests.conftest import shared  # noqa: F401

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
        seconds = benchmark.stats.stats.median * scale
        TIMINGS.append(
            {"work": work, "side": side, "seconds": seconds, "target": target, "device": device, **notes}
        )
        return result

    return timed


def ratios(device):
    ours = {row["work"]: row for row in TIMINGS if row["side"] == "ours" and row["device"] == device}
    rows = []
    for row in TIMINGS:
        if row["side"] != "ours" and row["device"] == device and row["work"] in ours:
            our = ours[row["work"]]
            notes = {k: v for k, v in (row | our).items() if k not in ("side", "seconds", "target", "device")}
            rows.append(
                notes
                | {
                    "baseline": row["side"],
                    "baseline_seconds": round(row["seconds"], 6),
                    "our_seconds": round(our["seconds"], 6),
                    "ratio": round(row["seconds"] / our["seconds"], 2),
                    "target": row["target"],
                }
            )
    return rows


def pytest_terminal_summary(terminalreporter):
    for device in sorted({row["device"] for row in TIMINGS}):
        rows = ratios(device)
        columns = ["work", "baseline", "baseline_seconds", "our_seconds", "ratio", "target"]
        terminalreporter.write_line(tabulate([[row[c] for c in columns] for row in rows], columns))
        hardware = {"processor": machine.processor(), "cores": machine.cores()}
        path = FOLDER / f"{device}.json"
        # A run of some benchmarks keeps the rows of the others, if they are from the same hardware.
        stored = json.loads(path.read_text()) if path.exists() else {}
        measured = {row["work"] for row in rows}
        kept = stored["ratios"] if stored.get("hardware") == hardware else []
        rows += [row for row in kept if row["work"] not in measured]
        rows.sort(key=lambda row: row["work"])
        write_json(path, {"hardware": hardware, "versions": machine.versions(), "ratios": rows})
