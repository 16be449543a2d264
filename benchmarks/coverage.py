"""Simulate how often the intervals cover the truth, and how often the comparisons err.

    python -m benchmarks.coverage intervals path/to/mkfold/dsfold1.txt --spread 2

Each command prints a table of docs/reference/statistics.md.
"""

from pathlib import Path

import numpy as np
import typer
from tabulate import tabulate

from tests.scoring import simulate, trials

RATES = (0.7, 0.8, 0.9, 0.95)
HEADLINE = ("accuracy", "specificity", "balanced_accuracy")
# True rates, then the cases' spreads, each by image and by patient.
GAPS = [((0.85, 0.85), (1.5, 1.5)), ((0.95, 0.95), (1, 2)), ((0.95, 0.9), (1, 2)), ((0.95, 0.7), (1, 2))]

app = typer.Typer(add_completion=False)


@app.command()
def intervals(mkfold_file: Path, spread: float = 1, samples: int = 1000, magnification: int = 100) -> None:
    """Coverage and width. The spread is that of the cases' log-odds."""
    images, random = simulate.breakhis_cohort(mkfold_file, magnification), np.random.default_rng(0)
    rows = []
    for rate in RATES:
        found = trials.interval_coverage(images, rate, spread, samples, random)
        headline = [_covered(*found.pop(metric)) for metric in HEADLINE]
        lowest = min(found, key=found.get)
        rows.append([f"{spread:g}", rate, *headline, f"{found[lowest][0]:.1%}, {lowest}"])
    _show(rows, "Spread", "True rate", *HEADLINE, "Lowest of the others")


@app.command()
def gap(mkfold_file: Path, samples: int = 1000, magnification: int = 100) -> None:
    """Coverage and width of the leakage gap."""
    images, random = simulate.breakhis_cohort(mkfold_file, magnification), np.random.default_rng(0)
    rows = []
    for rates, spreads in GAPS:
        found = trials.gap_coverage(images, rates, spreads, samples, random)
        rows.append([*rates, *(_covered(*each) for each in found.values())])
    _show(rows, "By image", "By patient", *found)


@app.command()
def diff(mkfold_file: Path, seeds: int = 3, samples: int = 500, magnification: int = 100) -> None:
    """False alarms and power of `histobench diff`."""
    images, random = simulate.breakhis_cohort(mkfold_file, magnification), np.random.default_rng(0)
    rows = []
    for seed_spread in (0.1, 0.3):
        (noise, _), drops = (
            trials.diff_calls(images, rates, seeds, seed_spread, samples, random)
            for rates in ((0.9, 0.9), (0.9, 0.8))
        )
        shares = noise["better"] + noise["worse"], *(drop["worse"] for drop in drops)
        rows.append([seeds, seed_spread, *(f"{share:.1%}" for share in shares)])
    among = f"The same, among {trials.FAMILY} changes"
    _show(rows, "Seeds", "Seed spread", "Seed-only change called real", "90% to 80% called worse", among)


@app.command()
def best(mkfold_file: Path, models: int = 21, samples: int = 300, magnification: int = 100) -> None:
    """How often equally good models are marked worse than the best."""
    images, random = simulate.breakhis_cohort(mkfold_file, magnification), np.random.default_rng(0)
    shares = trials.marked_worse(images, models, samples, random)
    _show([[f"{share:.1%}" for share in shares]], "Models marked worse", "Tables with such a mark")


def _covered(share: float, width: float) -> str:
    return f"{share:.1%} ({width:.2f})"


def _show(rows: list[list], *headers: str) -> None:
    print(tabulate(rows, headers, "github", disable_numparse=True))


if __name__ == "__main__":
    app()
