"""True rows are never accused, altered ones are found, and mlscorecheck agrees."""

from collections import Counter
from random import Random
from statistics import fmean

import pytest

from tests.auditing import printing
from tests.auditing.brute_force import fits_when_rounded
from tests.auditing.printing import (
    CNET,
    CONVENTIONS,
    NAHID,
    USUAL,
    class_counts,
    metrics,
    print_row,
    random_matrix,
    verdict_of,
)


@pytest.mark.parametrize("convention", CONVENTIONS)
def test_no_true_row_is_accused(convention):
    random = Random(convention)
    for number in range(1000):
        matrix = random_matrix(random)
        row = print_row(matrix, (CNET, NAHID, USUAL)[number % 3], convention, random)
        assert verdict_of(row, **class_counts(matrix))["verdict"] == "possible", (matrix, row)
        if number < 5:  # a slower search; benchmarks/audit_rates.py runs it on more
            for known in ({"test_size": sum(matrix)}, {"positives": matrix[0] + matrix[1]}, {}):
                assert verdict_of(row, **known)["verdict"] == "possible", (matrix, row, known)


def test_no_mean_over_folds_is_accused():
    random = Random(0)
    for _ in range(500):
        folds = [metrics(*random_matrix(random, 200)) for _ in range(5)]
        row = {name: f"{fmean(fold[name] for fold in folds):.2%}" for name in folds[0]}
        assert verdict_of(row, mean=True)["verdict"] == "undetermined", row


def test_an_altered_cell_is_found_and_blamed():
    random, blamed = Random(0), 0
    for _ in range(500):
        matrix = random_matrix(random)
        true = print_row(matrix, CNET)
        row, column = printing.altered(true, random, 0.1, 5)
        verdict = verdict_of(row, **class_counts(matrix))
        if verdict["suspects"] == [column]:
            blamed += 1
            mended = row | {column: verdict["explanations"][0]["would_fit"][column] + "%"}
            assert verdict_of(mended, **class_counts(matrix))["verdict"] == "possible"
    assert blamed > 450


def test_the_strict_reading_agrees_with_mlscorecheck():
    agreed = Counter()
    for row, counts, ours, theirs in printing.beside_peer(300):
        if ours == theirs:
            agreed[ours] += 1
        else:  # its bounds on MCC are loose, so it lets a small miss pass there
            assert theirs and not fits_when_rounded(row, **counts)
            assert fits_when_rounded({name: text for name, text in row.items() if name != "mcc"}, **counts)
    assert min(agreed[True], agreed[False]) > 140
