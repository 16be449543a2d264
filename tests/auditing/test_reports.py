"""scikit-learn's classification report, as text and as a DataFrame."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from histobench import audit
from tests.auditing.truths import random_folds, report

MATRIX = np.array([[41, 3, 1], [6, 17, 2], [0, 5, 9]])


def test_true_reports_are_possible():
    random, verdicts = np.random.default_rng(0), []
    for number in range(40):
        (matrix,) = random_folds(random, 2 + number % 7, 1)
        text = report(matrix, digits=(2, 3, 4)[number % 3], zero_division=number % 2)
        verdicts += [row["verdict"] for row in audit(text)]
    assert (len(verdicts), "impossible" in verdicts) == (40, False)
    assert verdicts.count("possible") >= 38


@pytest.mark.parametrize("turned", [False, True])
def test_a_report_as_a_frame(turned):
    frame = pd.DataFrame(report(MATRIX, output_dict=True))
    (row,) = audit(frame.T if turned else frame)
    assert "41, 17, 9 correct of 47, 25, 12 predicted" in row["reason"]


def test_two_classes_give_their_matrix():
    (row,) = audit(report(np.array([[79, 2], [3, 36]])))
    assert list(row["matrix"].values()) == [36, 3, 2, 79]


@pytest.mark.parametrize(
    ("true", "false", "column"),
    [
        ("0.8723", "0.8923", "0 precision"),
        ("0.6923", "0.6823", "2 f1-score"),
        ("0.7674", "0.7874", "macro avg precision"),
    ],
)
def test_an_altered_cell_is_blamed(true, false, column):
    text = report(MATRIX, digits=4)
    assert text.count(true) == 1
    (row,) = audit(text.replace(true, false))
    assert (row["verdict"], row["explanations"][0]["would_fit"]) == ("impossible", {column: true})


def test_classes_that_fit_alone_may_fit_no_matrix():
    """Against every matrix with supports 2, 2 and 3."""
    rows = [[row for row in product(range(n + 1), repeat=3) if sum(row) == n] for n in (2, 2, 3)]
    real = {(*np.diag(m), *np.sum(m, axis=0)) for m in product(*rows)}
    seen = set()
    for hits, alarms in product([(1, 2, 3), (1, 1, 3), (1, 1, 1)], product(range(3), repeat=3)):
        if sum(alarms) == 7 - sum(hits) or alarms == (1, 1, 1):
            predicted = np.add(hits, alarms)
            lines = [
                f"c{k} {hits[k] / predicted[k]:.3f} {hits[k] / n:.3f} {n}" for k, n in enumerate((2, 2, 3))
            ]
            (row,) = audit("\n".join(["precision recall support", *lines, f"accuracy {sum(hits) / 7:.3f} 7"]))
            assert (row["verdict"] == "possible") == ((*hits, *predicted) in real), lines
            seen.add(row["verdict"])
    assert seen == {"possible", "impossible"}


def test_a_report_of_some_classes_is_not_held_to_one_matrix():
    rows = audit(report(MATRIX, labels=[1, 2]))
    assert len(rows) == 5 and "impossible" not in [row["verdict"] for row in rows]


def test_averages_may_leave_out_a_class_that_was_never_predicted():
    text = report(np.array([[9, 1, 0], [1, 4, 0], [3, 0, 0]]), digits=3, zero_division=np.nan)
    assert [row["verdict"] for row in audit(text)] == ["undetermined"]
