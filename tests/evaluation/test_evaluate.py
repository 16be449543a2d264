"""The evaluate stage, on made-up predictions."""

import json

import pandas as pd
import pytest

from histobench.core.errors import InputError
from histobench.evaluation.study_scores import plain_metrics, score_study
from histobench.study.params_file import load_params
from histobench.study.results import Results
from tests.helpers import stage
from tests.scoring import oracle, simulate
from tests.scoring.studies import MODELS, write_model, write_study
from tests.studies import copy_study, fails_clearly, succeed

RATES = {"model1_ch": 0.9, "lda_ch": 0.65, "svm_i": 0.89}
FILES = ("metrics.json", "scores.json", "study.json")


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("evaluated")
    results = write_study(folder, rates=RATES)
    succeed(stage("evaluate", cwd=folder))
    return results


@pytest.fixture
def scores(results):
    return json.loads((results.folder / "scores.json").read_text())


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def by_patient(results, model):
    return results.predictions(model).query("protocol == 'patient_kfold'")


def accuracy(rows):
    return (rows["label"] == rows["predicted"]).mean()


def test_metrics_json_holds_scikit_learns_values_and_nothing_that_varies(results):
    found = json.loads((results.folder / "metrics.json").read_text())
    assert list(found) == list(MODELS)
    rows = by_patient(results, "lda_ch")
    expected = oracle.of_rows(rows)
    expected["auc"] = pd.Series([oracle.of_rows(fold)["auc"] for _, fold in rows.groupby("fold")]).mean()
    cells = {"tp": (1, 1), "fn": (1, 0), "fp": (0, 1), "tn": (0, 0)}
    expected |= {name: rows.value_counts(["label", "predicted"])[cell] for name, cell in cells.items()}
    expected |= {"diverged_runs": 0, "one_class_runs": 0}
    assert found["lda_ch"]["demo"]["patient_kfold"] == pytest.approx(expected, abs=1e-6)
    assert found["model1_ch"]["demo"]["patient_kfold"].keys() == expected.keys() | {"brier", "ece"}


def test_a_second_run_writes_the_same_bytes(results):
    first = [(results.folder / name).read_bytes() for name in FILES]
    succeed(stage("evaluate", cwd=results.folder.parent.parent))
    assert [(results.folder / name).read_bytes() for name in FILES] == first


def test_study_json_names_no_path_of_the_machine(results):
    study = json.loads((results.folder / "study.json").read_text())
    assert study["params"]["datasets"]["demo"]["path"] == "demo"
    assert study["hashes"]["data"] == {"demo": results.dataset("demo")["hash"]}


def test_the_spread_over_seeds_stands_apart(results, scores):
    expected = by_patient(results, "model1_ch").groupby("seed").apply(accuracy).std()
    network, lda = (
        scores["scores"][model]["demo"]["patient_kfold"]["seeds"] for model in ("model1_ch", "lda_ch")
    )
    assert (network["count"], network["sd"]["accuracy"]) == (3, pytest.approx(expected, abs=1e-6))
    assert lda == {"count": 1, "sd": None}


def test_what_cannot_be_told_from_the_best_is_marked_within_its_protocol(scores):
    for protocol, test_set in scores["test_sets"]["demo"].items():
        entries = {model: scores["scores"][model]["demo"][protocol] for model in MODELS}
        best = max(entries, key=lambda model: entries[model]["metrics"]["balanced_accuracy"]["value"])
        assert test_set["best"] == best
        verdicts = {model: entry["against_best"]["verdict"] for model, entry in entries.items()}
        assert verdicts == {
            "model1_ch": "within noise",
            "svm_i": "within noise",
            "lda_ch": "worse",
            best: "best",
        }


def test_networks_are_compared_with_classical_models_on_their_input(scores):
    pairs = [(row["network"], row["classical"], row["accuracy"]["verdict"]) for row in scores["comparisons"]]
    assert pairs == [("model1_ch", "lda_ch", "better")] * 2


def test_the_leakage_gap_is_by_image_minus_by_patient(results, scores):
    each = results.predictions("lda_ch").groupby("protocol").apply(accuracy)
    gap = scores["leakage"]["lda_ch"]["demo"]["accuracy"]
    assert gap["value"] == pytest.approx(each["image_kfold"] - each["patient_kfold"], abs=1e-6)
    assert 0 < gap["low"] < (1 - RATES["lda_ch"]) / 2 < gap["high"]


def test_the_majority_row_answers_the_larger_class(scores):
    majority = scores["majority"]["demo"]["patient_kfold"]
    assert majority["counts"] == {"tp": 240, "fn": 0, "fp": 120, "tn": 0}
    assert [majority["metrics"][name]["value"] for name in ("balanced_accuracy", "mcc")] == [0.5, None]


def test_errors_by_subtype_and_patient(results, scores):
    rows = by_patient(results, "model1_ch")
    errors = scores["scores"]["model1_ch"]["demo"]["patient_kfold"]["errors"]
    assert errors["by_subtype"]["F"] == pytest.approx(1 - accuracy(rows.query("label == 0")), abs=1e-6)
    expected = 1 - rows.groupby("group").apply(accuracy)
    assert errors["by_group"] == pytest.approx(expected[expected > 0].to_dict(), abs=1e-6)
    assert list(errors["by_group"].values()) == sorted(errors["by_group"].values(), reverse=True)


def test_the_unit_is_the_data_sets(scores, here):
    assert scores["test_sets"]["demo"]["image_kfold"]["unit"] == "patient"
    write_study(here, unit="slide")
    assert score_study(load_params())["test_sets"]["demo"]["image_kfold"]["unit"] == "slide"


def test_a_diverged_model_is_marked_and_the_rest_are_scored(here):
    results = write_study(here, seeds=1)
    collapsed = results.predictions("model1_ch").assign(predicted=0, score=0.5)
    write_model(results, "model1_ch", collapsed, True, ["diverged", "diverged", "one_class"])
    found = plain_metrics(score_study(load_params()))
    entry = found["model1_ch"]["demo"]["image_kfold"]
    assert [entry[key] for key in ("diverged_runs", "one_class_runs", "precision", "mcc")] == [
        2,
        1,
        None,
        None,
    ]
    assert found["lda_ch"]["demo"]["image_kfold"]["accuracy"] > 0.8
    json.dumps(found, allow_nan=False)


def test_too_few_patients_leave_gaps_and_comparisons_without_a_verdict(here):
    write_study(here, simulate.cohort([12] * 4, [12] * 20))
    scores = score_study(load_params())
    gap = scores["leakage"]["lda_ch"]["demo"]
    assert gap["accuracy"]["low"] is None
    assert "4 groups" in gap["no_interval"]
    assert {row["accuracy"]["verdict"] for row in scores["comparisons"]} == {"undetermined"}


def test_a_model_that_covers_part_of_a_protocol_is_not_ranked(here):
    results = write_study(here)
    write_model(results, "lda_ch", results.predictions("lda_ch").query("fold > 0"), False)
    scores = score_study(load_params())
    assert scores["scores"]["lda_ch"]["demo"]["image_kfold"]["against_best"] is None
    assert set(scores["leakage"]) == {"model1_ch", "svm_i"}


def test_hold_outs_alone_give_no_leakage_gap(here):
    write_study(here, protocols={"held": {"kind": "holdout", "by": "image", "test": 0.25, "repeats": 4}})
    scores = score_study(load_params())
    entry = scores["scores"]["lda_ch"]["demo"]["held"]
    assert (entry["repeats"]["count"], sum(entry["counts"].values()), scores["leakage"]) == (4, 90, {})


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda rows: rows.assign(label=1 - rows["label"]), "not the test images"),
        (lambda rows: rows.assign(fold=(rows["fold"] + 1) % 3), "not the test images"),
        (lambda rows: rows.drop(columns="score"), "no column 'score'"),
        (lambda rows: rows.assign(score="high"), "no number"),
        (lambda rows: rows.assign(predicted=2), "neither 0 nor 1"),
        (lambda rows: pd.concat([rows, rows[:1]]), "twice"),
        (lambda rows: rows[:0], "no rows"),
    ],
)
def test_stale_or_damaged_predictions_are_refused(here, damage, cause):
    results = write_study(here)
    damage(results.predictions("model1_ch")).to_csv(results.predictions_file("model1_ch"), index=False)
    with pytest.raises(InputError, match=f"model1_ch.csv: .*{cause}"):
        score_study(load_params())


def test_missing_predictions_are_named(tmp_path):
    write_study(tmp_path).predictions_file("svm_i").unlink()
    fails_clearly(stage("evaluate", cwd=tmp_path), "svm_i.csv")


def test_what_the_train_stage_wrote_is_scored(trained, tmp_path):
    succeed(stage("evaluate", cwd=copy_study(trained, tmp_path)))
    results = Results(tmp_path / "results/demo")
    found = json.loads((results.folder / "metrics.json").read_text())
    for model in ("net", "lda"):
        expected = accuracy(results.predictions(model))
        assert found[model]["demo"]["patient_kfold"]["accuracy"] == pytest.approx(expected, abs=1e-6)


def test_leftovers_are_listed_and_kept(here):
    write_study(here)
    old = [
        "manifests/old.csv",
        "manifests/old.json",
        "predictions/old.csv",
        "splits/old.csv",
        "tuning/old.csv",
    ]
    old = [f"results/demo/{name}" for name in old]
    cards = [f"models/{model}/demo/k/repeat0-fold0-seed0/model.json" for model in ("old", "lda_ch")]
    files = [here / name for name in (*old, *cards, "results/demo/runs/old/facts.json", "models/mine.py")]
    for file in files:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    listed = succeed(stage("evaluate", cwd=here)).stdout.split("safe to delete:")[1]
    assert set(listed.split()) == {*old, "models/old", "results/demo/runs/old"}
    assert all(file.exists() for file in files)
