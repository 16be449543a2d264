"""The metrics' values, against scikit-learn and against cases worked out on paper."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.calibration import calibration_curve

from histobench.scoring.auc import weighted_auc
from histobench.scoring.intervals import score_predictions
from histobench.scoring.metrics import confusion, count_metrics
from tests.scoring import oracle, simulate


def values(rows, **options):
    return {name: each["value"] for name, each in score_predictions(rows, **options)["metrics"].items()}


def uneven(seed=0, rate=0.8):
    random = np.random.default_rng(seed)
    images = simulate.cohort(random.integers(2, 40, 8), random.integers(2, 40, 14))
    return simulate.predictions(images, rate, 1, random)


@given(st.tuples(*[st.integers(1, 60)] * 4))
def test_count_metrics_are_scikit_learns(counts):
    label, predicted = np.repeat([1, 1, 0, 0], counts), np.repeat([1, 0, 1, 0], counts)
    expected = oracle.sklearn_metrics(label, predicted, predicted, 0 * label)
    assert confusion(label, predicted).tolist() == list(counts)
    for name, value in count_metrics(counts).items():
        assert value == pytest.approx(expected[name], abs=1e-12)


def test_mcc_of_millions_of_images_does_not_overflow():
    assert count_metrics(np.array([3, 1, 1, 3]) * 10**6)["mcc"] == pytest.approx(0.5)


@pytest.mark.parametrize("seed", range(3))
def test_every_metric_is_scikit_learns(seed):
    rows = uneven(seed).assign(score=lambda table: table["score"].round(1))  # with ties
    assert values(rows) == pytest.approx(oracle.of_rows(rows), abs=1e-6)
    tn, fp, fn, tp = metrics.confusion_matrix(rows["label"], rows["predicted"]).ravel()
    assert score_predictions(rows)["counts"] == {"tp": tp, "fn": fn, "fp": fp, "tn": tn}


def test_weighted_auc_is_scikit_learns_with_ties_and_mixed_groups():
    random = np.random.default_rng(0)
    label, score, unit = (
        random.integers(2, size=300),
        random.integers(-5, 5, 300) / 2,
        random.integers(9, size=300),
    )
    weights = random.integers(4, size=(10, 9)).astype(float)
    expected = [metrics.roc_auc_score(label, score, sample_weight=each[unit]) for each in weights]
    np.testing.assert_allclose(weighted_auc(label, score, unit, weights), expected, atol=1e-12)


@pytest.mark.parametrize(
    ("changes", "undefined"),
    [
        ({"predicted": 1}, {"npv", "mcc"}),
        ({"predicted": 0}, {"precision", "mcc"}),
        ({"label": 1}, {"specificity", "fpr", "balanced_accuracy", "mcc", "auc"}),
        (
            {"label": 0, "predicted": 0},
            {"recall", "fnr", "precision", "f1", "balanced_accuracy", "mcc", "auc"},
        ),
        ({"score": np.nan}, {"auc"}),
        ({"group": None}, {"patient_recognition_rate"}),
    ],
)
def test_an_undefined_value_is_null(changes, undefined):
    scored = score_predictions(uneven().assign(**changes))["metrics"]
    assert {name for name, each in scored.items() if each["value"] is None} == undefined
    assert all(scored[name] == {"value": None, "low": None, "high": None} for name in undefined)


def test_counts_are_pooled_over_folds_and_auc_is_averaged():
    rows = uneven().assign(fold=lambda table: table["group"] % 3)
    rows["score"] += 10 * rows["fold"]  # each fold's model has a scale of its own
    folds = pd.DataFrame([oracle.of_rows(fold) for _, fold in rows.groupby("fold")]).mean()
    pooled = oracle.of_rows(rows)
    assert min(abs(folds[name] - pooled[name]) for name in ("auc", "mcc")) > 0.001
    assert values(rows) == pytest.approx(pooled | {"auc": folds["auc"]}, abs=1e-6)


def test_a_fold_of_one_class_is_left_out_of_the_auc():
    rows = uneven().assign(fold=lambda table: (table["group"] == 0).astype(int))
    assert values(rows)["auc"] == pytest.approx(oracle.of_rows(rows.query("fold == 0"))["auc"], abs=1e-6)


@pytest.mark.parametrize("key", ["repeat", "seed"])
def test_repeats_and_seeds_are_averaged_not_pooled(key):
    passes = [uneven(rate=0.95), uneven(rate=0.6).sample(frac=0.5, random_state=0).assign(**{key: 1})]
    expected = pd.DataFrame(map(oracle.of_rows, passes)).mean().to_dict()
    assert values(pd.concat(passes)) == pytest.approx(expected, abs=1e-6)


def test_recognition_rate_weighs_patients_equally():
    rows = simulate.cohort([90], [10]).assign(predicted=0, score=0.0)
    rows.loc[98:, "predicted"] = 1
    found = values(rows)
    assert (found["accuracy"], found["patient_recognition_rate"]) == (0.92, 0.6)


def test_calibration_is_scikit_learns():
    rows = uneven()
    scored = score_predictions(rows, probabilities=True)
    observed, predicted = calibration_curve(rows["label"], rows["score"], n_bins=10)
    counts = np.histogram(rows["score"], 10, (0, 1))[0]
    assert scored["calibration"]["predictions"] == counts.tolist()
    np.testing.assert_allclose(scored["calibration"]["observed"], observed, atol=1e-6)
    np.testing.assert_allclose(scored["calibration"]["predicted"], predicted, atol=1e-6)
    brier, ece = (scored["metrics"][name]["value"] for name in ("brier", "ece"))
    assert brier == pytest.approx(metrics.brier_score_loss(rows["label"], rows["score"]), abs=1e-6)
    assert ece == pytest.approx(np.average(abs(observed - predicted), weights=counts), abs=1e-6)


def test_opposite_miscalibration_of_two_seeds_does_not_cancel():
    rows = simulate.cohort([5], [5]).assign(predicted=1)
    both = pd.concat([rows.assign(score=1.0), rows.assign(score=0.0, seed=1)])
    assert values(both, probabilities=True)["ece"] == 0.5


def test_scores_that_are_no_probabilities_get_no_calibration():
    scored = score_predictions(uneven())
    assert scored["calibration"] is None
    assert "brier" not in scored["metrics"]
