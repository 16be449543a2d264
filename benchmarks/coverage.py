"""Simulate how often the intervals cover the truth, and how often the comparisons err.

    python -m benchmarks.coverage intervals path/to/mkfold/dsfold1.txt

Each command prints a table of docs/reference/statistics.md. The file gives BreakHis's case sizes at 100X.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import typer
from tabulate import tabulate

from tests.scoring import simulate, trials

RATES = [(0.65, 1.5), (0.9, 0.5), (0.9, 2)]  # each with the spread of the groups' log-odds
GAPS = [((0.85, 0.85), (1, 1)), ((0.87, 0.63), (0.5, 1.5)), ((0.98, 0.95), (0.5, 1.5))]  # by image, by group
TRAININGS = {
    "3 seeds": {"seeds": 3, "seed_spread": 0.3},
    "1 seed, 3 folds": {"seeds": 1, "seed_spread": 0.3, "folds": 3},
    "1 seed, 5 folds": {"seeds": 1, "seed_spread": 0.1, "folds": 5},
    "1 seed, 3 folds, a fifth collapse": {"seeds": 1, "seed_spread": 0.3, "folds": 3, "collapse": 0.2},
}
TOLERANCE = 0.05

app = typer.Typer(add_completion=False)


@app.command()
def intervals(mkfold_file: Path, samples: int = 300) -> None:
    """Coverage and width, of scores and of the leakage gap."""
    random, rows = np.random.default_rng(0), []
    for name, images in _cohorts(mkfold_file).items():
        scores = [trials.interval_coverage(images, *each, samples, random) for each in RATES]
        gaps = [trials.gap_coverage(images, *each, samples, random) for each in GAPS]
        cells = [_ranges([each[metric] for each in scores]) for metric in trials.COMPARED]
        others = min(found[0] for each in scores for key, found in each.items() if key not in trials.COMPARED)
        rows.append([name, *cells, f"{others:.0%}", _ranges([one for each in gaps for one in each.values()])])
    _show(rows, "Groups", "Accuracy", "Balanced accuracy", "Lowest other", "Leakage gap")


@app.command()
def diff(mkfold_file: Path, samples: int = 400) -> None:
    """False alarms, false passes and power of `histobench diff`."""
    images, random, rows = simulate.breakhis_cohort(mkfold_file, 100), np.random.default_rng(0), []
    for name, training in TRAININGS.items():
        # A run that collapses hides its share of a drop.
        drops = 0, TOLERANCE / (1 - training.get("collapse", 0)), 0.2
        (same, _), (slight, _), (steep, among) = (
            trials.diff_calls(
                images, (0.9, 0.9 - drop), samples=samples, random=random, tolerance=TOLERANCE, **training
            )
            for drop in drops
        )
        shares = (
            same["better"] + same["worse"],
            slight["passes"],
            same["passes"],
            steep["worse"],
            among["worse"],
        )
        rows.append([name, *(f"{share:.1%}" for share in shares)])
    among = f"The same, among {trials.FAMILY}"
    _show(rows, "Training", "False alarm", "Drop of 5 passes", "No drop passes", "Drop of 20 is worse", among)


@app.command()
def best(mkfold_file: Path, models: int = 21, samples: int = 300) -> None:
    """How often equally good models are marked worse than the best."""
    images, random = simulate.breakhis_cohort(mkfold_file, 100), np.random.default_rng(0)
    shares = trials.marked_worse(images, models, samples, random)
    _show([[f"{share:.1%}" for share in shares]], "Models marked worse", "Tables with such a mark")


def _cohorts(mkfold_file: Path) -> dict[str, pd.DataFrame]:
    return {
        "BreakHis's 70 cases, 2 classes": simulate.breakhis_cohort(mkfold_file, 100),
        "70 cases, 8 classes of 2 to 36": simulate.subtypes(),
        "Kather's 10 slides, 2 classes": simulate.slides(simulate.KATHER[:, :2]),
        "Kather's 10 slides, 8 classes": simulate.slides(simulate.KATHER),
    }


def _ranges(found: list[tuple[float, float]]) -> str:
    covered, widths = np.transpose(found)
    return f"{100 * covered.min():.0f} to {covered.max():.0%} ({widths.min():.1f} to {widths.max():.1f})"


def _show(rows: list[list], *headers: str) -> None:
    print(tabulate(rows, headers, "github", disable_numparse=True))


if __name__ == "__main__":
    app()
