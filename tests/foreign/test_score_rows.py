"""Rows and columns that `histobench score` must not count."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, roc_auc_score

from histobench.core.outputs import Outputs
from tests.tables.users import WORDS, as_json, model_outputs, refusal, save

MODEL = model_outputs()
ROWS = pd.DataFrame({"image": MODEL["plain"], "label": MODEL["label"], "pred": MODEL["hard"]})
IS_LATE = np.arange(240) >= 100
LATE_ACCURACY = pytest.approx(accuracy_score(MODEL["label"][IS_LATE], MODEL["hard"][IS_LATE]), abs=1e-6)


@pytest.fixture
def file(tmp_path):
    return lambda table: save(tmp_path / "p.csv", table)


@pytest.mark.parametrize(
    ("column", "early", "late"),
    [
        ("dataset", "train", "test"),
        ("cohort", "Training", "Testing"),
        ("stage", "val", "test"),
        ("is_train", 1, 0),
        ("is_valid", False, True),
    ],
)
def test_training_rows_are_left_out_whatever_their_column(file, column, early, late):
    path = file(ROWS.assign(**{column: np.where(IS_LATE, late, early)}))
    assert as_json("score", path)["accuracy"]["value"] == LATE_ACCURACY
    assert as_json("score", path, "--where", f"{column}={early}")["images"] == 100


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("column", ["model_name", "epoch"])
def test_models_are_not_pooled_as_tiles(file, column, named):
    rows = ROWS.rename(columns={"image": "slide_id"}).assign(slide_id=np.arange(240)).iloc[:, 1 - named :]
    path = file(pd.concat([rows.assign(**{column: 1}), rows.assign(**{column: 2}, pred=0)]))
    assert f"--where '{column}=2'" in refusal("score", path)
    assert as_json("score", path, "--where", f"{column}=1")["images"] == 240


def test_a_method_of_biopsy_is_no_model(file):
    rows = ROWS.drop(columns="image").assign(method=np.where(IS_LATE, "needle", "excision"))
    assert as_json("score", file(rows))["images"] == 240


def test_folds_have_the_names_that_check_split_knows(file):
    rows = pd.concat([ROWS.assign(cv_fold=0), ROWS.assign(cv_fold=1, pred=ROWS["label"])])
    expected = (accuracy_score(ROWS["label"], ROWS["pred"]) + 1) / 2
    assert as_json("score", file(rows))["accuracy"]["value"] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("missing", ["NA", "Unknown"])
def test_an_unlabelled_row_is_no_third_class(file, missing):
    rows = ROWS.assign(label=np.where(IS_LATE, WORDS[ROWS["label"]], missing), pred=WORDS[ROWS["pred"]])
    result = as_json("score", file(rows))
    assert (result["left_out"], result["accuracy"]["value"]) == (100, LATE_ACCURACY)
    assert len(as_json("score", file(rows.assign(pred=rows["label"])))["classes"]) == 3


def test_minus_one_may_be_a_class_or_none(file):
    path = file(ROWS.assign(label=ROWS["label"].where(IS_LATE, -1)))
    assert "--classes" in refusal("score", path)
    assert as_json("score", path, "--classes", "0,1")["accuracy"]["value"] == LATE_ACCURACY
    assert as_json("score", path, "--classes", "-1,0,1")["images"] == 240


def test_a_prediction_that_r_lacks_is_refused(file):
    rows = ROWS.assign(label=WORDS[ROWS["label"]], pred=["NA", *WORDS[ROWS["pred"]][1:]])
    assert "line 2" in refusal("score", file(rows))


@pytest.mark.parametrize(
    "confidence",
    [100 * np.maximum(MODEL["p"], 1 - MODEL["p"]), abs(MODEL["logit"])],
    ids=["percent", "highest logit"],
)
def test_a_confidence_gives_no_auc(file, confidence):
    surer_of_positives = confidence + (confidence < 99) * MODEL["hard"] / 2
    assert as_json("score", file(ROWS.assign(score=surer_of_positives)))["auc"]["value"] is None


def test_rows_without_a_patient_are_scored(file):
    names = [f"TCGA-ZZ-{row // 5:04}_{row}.png" if row < 10 else f"local_{row}.png" for row in ROWS.index]
    result = as_json("score", file(ROWS[["label", "pred"]].assign(image=names)))
    assert result["accuracy"]["value"] == pytest.approx(accuracy_score(ROWS["label"], ROWS["pred"]))
    assert (result["left_out"], result["groups"]) == (0, len(ROWS) - 8)


def test_folders_give_patients(file):
    paths = [f"data/{WORDS[label]}/P{row % 20}/{row}.png" for row, label in enumerate(ROWS["label"])]
    result = as_json("score", file(pd.DataFrame({"x": paths, "y": ROWS["label"], "pred": ROWS["pred"]})))
    assert (result["groups"], result["unit"]) == (20, "patient")


def test_a_stray_label_beside_one_score_is_named(file):
    rows = pd.DataFrame({"label": ["benign", "malignant", "ask Ann"], "prob": [0.1, 0.9, 0.5]})
    assert "3 classes 'ask Ann'" in refusal("score", file(rows))


@pytest.mark.parametrize("names", [["benign", "malignant"], ["ash", "elm", "oak"]])
def test_what_predict_prints_is_scored(file, names):
    random, names = np.random.default_rng(0), np.array(names)
    label = np.arange(90) % len(names)
    outputs = Outputs.of_logits(random.normal(np.eye(len(names))[label]))
    table = {"label": names[label], "predicted": names[outputs.predicted]}
    ends = {1: ""} if len(names) == 2 else {number: f"_{name}" for number, name in enumerate(names)}
    for word, values in (("probability", outputs.probabilities), ("score", outputs.margins)):
        table |= {word + end: values[:, number] for number, end in ends.items()}
    result = as_json("score", file(pd.DataFrame(table)))
    expected = np.mean([roc_auc_score(label == number, outputs.margins[:, number]) for number in ends])
    assert result["auc"]["value"] == pytest.approx(expected, abs=1e-6) and result["brier"]["value"]
