"""The audit against mlscorecheck, on rows of C-Net's seven metrics."""

import json
import os
from random import Random

import pytest

from histobench.auditing.arithmetic import means
from histobench.auditing.arithmetic.search import find_matrix
from tests.auditing import printing
from tests.auditing.printing import (
    CNET,
    class_counts,
    peer_finds_consistent,
    print_row,
    random_matrix,
    verdict_of,
)
from tests.auditing.truths import fold_problems, peer_fits_folds, verdict_on_folds
from tests.helpers import histobench

SWEPT_SIZE = 273  # C-Net's test set at 400X
CNET_400X = dict(zip(CNET, ["99.63", "99.62", "100", "100", "98.86", "99.73", "99.16"], strict=True))


@pytest.fixture(autouse=True)
def imported_peer():
    peer_finds_consistent(CNET_400X, 185, 88)  # its imports are not timed


def rows_with_counts(count, altered_share):
    random, rows = Random(0), []
    for number in range(count):
        matrix = random_matrix(random)
        row = print_row(matrix, CNET)
        if number < count * altered_share:
            row, _ = printing.altered(row, random, 0.1, 5)
        rows.append((row, class_counts(matrix)))
    return rows


def ours(rows):
    """From the printed text to the verdict, with every reading, and the blame."""
    find_matrix.cache_clear()
    return [verdict_of(row, **sizes)["verdict"] for row, sizes in rows]


def theirs(rows):
    return [peer_finds_consistent(row, **counts) for row, counts in rows]


@pytest.mark.parametrize("side", ["ours", "mlscorecheck"])
@pytest.mark.parametrize("altered", [0, 0.5])
def test_known_counts(measure, side, altered):
    work = f"Audit 300 rows with class counts, {altered:.0%} altered"
    rows = rows_with_counts(300, altered)
    if side == "ours":
        assert measure(work, side, lambda: ours(rows), rounds=5)[-1] == "possible"
    else:
        assert measure(work, side, lambda: theirs(rows), target=20, rounds=3)[-1]


@pytest.mark.parametrize("side", ["ours", "mlscorecheck"])
def test_sweep(measure, side):
    work = f"Audit an impossible row of {SWEPT_SIZE} images, class counts unknown"
    if side == "ours":
        rows = [(CNET_400X, {"test_size": SWEPT_SIZE})]
        assert measure(work, side, lambda: ours(rows), rounds=5) == ["impossible"]
    else:
        rows = [(CNET_400X, {"positives": p, "negatives": SWEPT_SIZE - p}) for p in range(1, SWEPT_SIZE)]
        measure(work, side, lambda: theirs(rows), target=100, rounds=3)


@pytest.mark.parametrize("side", ["ours", "mlscorecheck"])
@pytest.mark.parametrize("kind", ["stratified", "listed", "equal"])
def test_means_over_folds(measure, side, kind):
    work = f"Audit 40 means over {kind} folds, 50% altered"
    problems = list(fold_problems(40, kind))

    def judged():
        means._fits.cache_clear()
        return [verdict_on_folds(*problem, kind) for problem in problems]

    if side == "ours":
        assert "impossible" not in measure(work, side, judged, rounds=5)[::2]
    else:
        assert all(measure(work, side, lambda: [peer_fits_folds(*p, kind) for p in problems], target=5)[::2])


def test_shipped_papers(measure):
    done = measure(
        "Audit the shipped papers, whole process",
        "ours",
        lambda: histobench("audit", "--json", env=os.environ),
        rounds=3,
    )
    assert len(json.loads(done.stdout)) >= 49


def test_large_test_set(measure, tmp_path):
    row = print_row((61_234, 3_456, 2_345, 32_965), CNET) | {"f1": "94.10%"}
    table = tmp_path / "table.csv"
    table.write_text(f"{','.join(row)}\n{','.join(row.values())}\n")
    arguments = ("audit", table, "--classes", 2, "--test-size", 100_000, "--json")
    done = measure(
        "Audit a row of 100,000 images, whole process",
        "ours",
        lambda: histobench(*arguments, env=os.environ),
        rounds=3,
    )
    assert json.loads(done.stdout)[0]["suspects"] == ["f1"]
