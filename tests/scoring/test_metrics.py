"""The metrics' values, against scikit-learn and against cases worked out on paper."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.calibration import calibration_curve

from histobench.core.confusion import confusion
from histobench.core.outputs import Outputs
from histobench.scoring import auc
from histobench.scoring.auc import weighted_aucs
from histobench.scoring.intervals import score_predictions
from histobench.scoring.metrics import count_metrics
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
    matrix = confusion(label, predicted, 2)
    assert matrix.ravel().tolist() == list(counts[::-1])
    for name in expected.keys() - {"auc", "patient_recognition_rate"}:
        assert count_metrics(matrix)[name] == pytest.approx(expected[name], abs=1e-12)


@pytest.mark.filterwarnings("ignore::UserWarning")  # of classes that are only predicted
@settings(max_examples=30)
@given(st.integers(3, 9), st.integers(20, 120), st.integers(0, 2), st.integers(0, 10**6))
def test_every_metric_of_k_classes_is_scikit_learns(classes, images, absent, seed):
    random = np.random.default_rng(seed)
    label = np.append([0, 1], random.integers(max(classes - absent, 2), size=images - 2))
    outputs = Outputs.of_logits((random.normal(size=(images, classes)) + np.eye(classes)[label]).round())
    outputs = Outputs(outputs.predicted, outputs.margins.round(1), outputs.probabilities)  # with ties
    rows = simulate.cohort([images]).assign(
        label=label, group=random.integers(9, size=images), **outputs.columns()
    )
    scored = score_predictions(rows, classes=classes, probabilities=True, resamples=100)

    every = list(range(classes))
    stated, right = outputs.probabilities.max(axis=1), outputs.predicted == label
    bins = np.minimum(stated * 10, 9).astype(int)
    expected = oracle.of_rows(rows) | {
        "brier": metrics.brier_score_loss(label, outputs.probabilities, labels=every),
        "ece": sum(abs((stated - right)[bins == each].sum()) for each in set(bins)) / images,
    }
    assert {name: each["value"] for name, each in scored["metrics"].items()} == pytest.approx(
        expected, abs=1e-6
    )
    assert scored["confusion"] == metrics.confusion_matrix(label, outputs.predicted, labels=every).tolist()
    by_class = metrics.precision_recall_fscore_support(
        label, outputs.predicted, labels=every, zero_division=np.nan
    )
    aucs = [metrics.roc_auc_score(label == k, outputs.margins[:, k]) if k in label else np.nan for k in every]
    for name, values in zip(("precision", "recall", "f1", "auc"), (*by_class[:3], aucs), strict=True):
        found = np.array([each[name]["value"] for each in scored["per_class"]], float)
        np.testing.assert_allclose(found, values, atol=1e-6, err_msg=name)
    assert [each["images"] for each in scored["per_class"]] == by_class[3].tolist()


def test_auc_ranks_by_margins_where_probabilities_round_to_one():
    rows = uneven()
    saturated = rows.assign(margin=rows["margin"] + 1000, score=1.0)
    assert values(saturated, probabilities=True)["auc"] == values(rows)["auc"] > 0.7


def test_folds_of_one_patient_each_are_ranked_together():
    rows = uneven()
    assert values(rows.assign(fold=rows["group"]))["auc"] == values(rows)["auc"]


def test_mcc_of_millions_of_images_does_not_overflow():
    assert count_metrics(np.array([[3, 1], [1, 3]]) * 10**6)["mcc"] == pytest.approx(0.5)


@pytest.mark.parametrize("seed", range(3))
def test_every_metric_is_scikit_learns(seed):
    rows = uneven(seed).assign(margin=lambda table: table["margin"].round())  # with ties
    assert values(rows) == pytest.approx(oracle.of_rows(rows), abs=1e-6)
    tn, fp, fn, tp = metrics.confusion_matrix(rows["label"], rows["predicted"]).ravel()
    assert score_predictions(rows)["counts"] == {"tp": tp, "fn": fn, "fp": fp, "tn": tn}


def test_weighted_auc_is_scikit_learns_with_ties_and_mixed_groups(monkeypatch):
    monkeypatch.setattr(auc, "_CELLS_AT_ONCE", 64)  # several blocks, as with many images
    random = np.random.default_rng(0)
    label, score, unit = (
        random.integers(2, size=300),
        random.integers(-5, 5, 300) / 2,
        random.integers(9, size=300),
    )
    weights = random.integers(4, size=(10, 9)).astype(float)
    expected = [metrics.roc_auc_score(label, score, sample_weight=each[unit]) for each in weights]
    np.testing.assert_allclose(
        weighted_aucs(label, np.stack([-score, score], axis=1), unit, weights.T)[1], expected, atol=1e-12
    )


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
        ({"margin": np.nan}, {"auc"}),
        ({"group": None}, {"patient_recognition_rate"}),
    ],
)
def test_an_undefined_value_is_null(changes, undefined):
    scored = score_predictions(uneven().assign(**changes))["metrics"]
    assert {name for name, each in scored.items() if each["value"] is None} == undefined
    assert all(scored[name] == {"value": None, "low": None, "high": None} for name in undefined)


def test_counts_are_pooled_over_folds_and_auc_is_averaged():
    rows = uneven().assign(fold=lambda table: table["group"] % 3)
    rows["margin"] += 10 * rows["fold"]  # each fold's model has a scale of its own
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
    rows = simulate.cohort([90], [10]).assign(predicted=0, score=0.0, margin=0.0)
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
    rows = simulate.cohort([5], [5]).assign(predicted=1, margin=0.0)
    both = pd.concat([rows.assign(score=1.0), rows.assign(score=0.0, seed=1)])
    assert values(both, probabilities=True)["ece"] == 0.5


def test_scores_that_are_no_probabilities_get_no_calibration():
    scored = score_predictions(uneven())
    assert scored["calibration"] is None
    assert "brier" not in scored["metrics"]
