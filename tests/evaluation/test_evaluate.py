"""The evaluate stage, on made-up predictions."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from histobench.core.errors import InputError
from histobench.core.files import write_json
from histobench.core.stored_csv import write_csv
from histobench.evaluation.controls import score_controls
from histobench.evaluation.plain_metrics import plain_metrics
from histobench.evaluation.study_scores import score_study
from histobench.study.controls import CONTROL_PREDICTIONS, PLAN
from histobench.study.params_file import load_params
from histobench.study.results import Results
from tests.helpers import raw_params, stage
from tests.scoring import oracle, simulate
from tests.scoring.studies import MODELS, PROTOCOLS, write_model, write_study
from tests.studies import copy_study, dvc, fails_clearly, git, succeed

RATES = {"model1_ch": 0.9, "lda_ch": 0.65, "svm_i": 0.89}
FILES = ("metrics.json", "scores.json", "study.json", "headline.json")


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
    assert errors["by_group"] == pytest.approx(expected.to_dict(), abs=1e-6)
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
        (lambda rows: rows.assign(predicted=2), "none of its task's classes"),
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
    succeed(stage("evaluate", cwd=copy_study(trained, tmp_path, controls={"run": False})))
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
    listed = succeed(stage("evaluate", cwd=here)).stdout.split("earlier runs left:")[1]
    assert set(listed.split()) == {*old, "models/old", "results/demo/runs/old"}
    assert all(file.exists() for file in files)


def test_every_patient_has_an_error_rate_however_many_and_however_good(here):
    write_study(here, simulate.cohort([2] * 150, [2] * 150), rates={"lda_ch": 0.65}, seeds=1)
    errors = score_study(load_params())["scores"]["lda_ch"]["demo"]["patient_kfold"]["errors"]["by_group"]
    assert len(errors) == 300
    assert set(errors.values()) == {0, 0.5, 1}


def test_accuracy_has_one_value_though_folds_differ_in_size(here):
    results = write_study(here, simulate.cohort(range(3, 33, 3), range(2, 62, 3)))
    entry = score_study(load_params())["scores"]["lda_ch"]["demo"]["patient_kfold"]
    assert entry["over_splits"]["value"] == entry["metrics"]["accuracy"]["value"]
    averaged = by_patient(results, "lda_ch").groupby("fold").apply(accuracy).mean()
    assert abs(averaged - entry["over_splits"]["value"]) > 1e-4


def test_models_are_compared_on_the_repeats_that_both_have(here):
    repeated = {name: {"kind": "kfold", "by": each["by"]} for name, each in PROTOCOLS.items()}
    results = write_study(here, rates=RATES | {"svm_i": 0.97}, seeds=1, protocols=repeated)
    scores = score_study(load_params())
    entries = {model: scores["scores"][model]["demo"]["patient_kfold"] for model in MODELS}
    lda = by_patient(results, "lda_ch").groupby("repeat").apply(accuracy)
    assert [each["accuracy"] for each in entries["lda_ch"]["passes"]] == pytest.approx(list(lda), abs=1e-6)
    assert [entries[model]["against_best"]["repeats"] for model in MODELS] == [1, len(lda), len(lda)]
    pair = scores["comparisons"][-1]
    expected = accuracy(by_patient(results, "model1_ch")) - lda[0]
    assert (pair["repeats"], pair["accuracy"]["value"]) == (1, pytest.approx(expected, abs=1e-6))
    assert abs(lda[0] - lda.mean()) > 1e-4
    assert set(scores["leakage"]) == set(MODELS)


def test_a_model_that_has_run_only_one_protocol_is_scored_there(here):
    results = write_study(here)
    write_model(results, "lda_ch", by_patient(results, "lda_ch"), False)
    scores = score_study(load_params())
    assert list(scores["scores"]["lda_ch"]["demo"]) == ["patient_kfold"]
    assert scores["scores"]["lda_ch"]["demo"]["patient_kfold"]["against_best"]["verdict"]
    assert "lda_ch" not in scores["leakage"]


def test_eight_classes_by_tile_and_with_one_slide_left_out(here):
    protocols = {
        "tiles": {"kind": "kfold", "by": "image", "repeats": 2},
        "slides": {"kind": "leave_one_group_out"},
    }
    results = write_study(here, simulate.slides(simulate.KATHER // 5), seeds=1, protocols=protocols)
    facts = results.facts("lda_ch")
    for run in facts["runs"]:
        run["absent_classes"] = [7]
    write_json(results.facts_file("lda_ch"), facts)
    succeed(stage("evaluate", cwd=here))
    scores = json.loads((results.folder / "scores.json").read_text())
    by_tile, by_slide = (scores["scores"]["lda_ch"]["demo"][name] for name in protocols)
    rows = results.predictions("lda_ch").query("protocol == 'slides'")
    assert by_slide["confusion"] == metrics.confusion_matrix(rows["label"], rows["predicted"]).tolist()
    assert by_slide["unlearned"] == {"class7": 2}
    assert scores["leakage_protocols"] == {"by_image": "tiles", "by_patient": "slides"}
    gap = scores["leakage"]["lda_ch"]["demo"]["accuracy"]
    assert gap["value"] == pytest.approx(by_tile["metrics"]["accuracy"]["value"] - accuracy(rows), abs=1e-5)
    assert gap["low"] < gap["value"] < gap["high"]
    plain = json.loads((results.folder / "metrics.json").read_text())["lda_ch"]["demo"]["slides"]
    assert plain["macro_f1"] == pytest.approx(
        metrics.f1_score(rows["label"], rows["predicted"], average="macro"), abs=1e-6
    )


def test_an_external_test_set_is_scored_by_its_own_labels_and_groups(here):
    datasets = raw_params()["datasets"]
    protocols = {"away": {"kind": "external", "dataset": "other"}, "mine": {"kind": "given"}}
    results = write_study(here, datasets=datasets | {"other": datasets["demo"]}, protocols=protocols)
    succeed(stage("evaluate", cwd=here))
    scores = json.loads((results.folder / "scores.json").read_text())
    away, mine = (scores["scores"]["lda_ch"]["demo"][name] for name in protocols)
    assert (np.sum(away["confusion"], axis=1).tolist(), mine["images"]) == ([180, 120], 90)
    assert set(away["errors"]["by_group"]) == {f"xp{number}" for number in range(25)}
    assert scores["majority"]["demo"]["away"]["confusion"] == [[0, 180], [0, 120]]
    assert list(json.loads((results.folder / "study.json").read_text())["datasets"]) == ["demo", "other"]


def test_a_control_tested_on_one_class_is_left_out(here):
    rows = write_study(here, controls={"run": True}).predictions("lda_ch")
    write_csv(CONTROL_PREDICTIONS / "colour.csv", rows.query("protocol == 'image_kfold' or label == 1"))
    colour = {"kind": "colour", "task": "demo", "model": None, "title": "SVM", "classes": 2, "chance": 0.5}
    plan = {"controls": [colour | {"protocol": name} for name in PROTOCOLS], "skipped": []}
    write_json(CONTROL_PREDICTIONS / PLAN, plan)
    assert [each.protocol for each in score_controls(load_params()).controls] == ["image_kfold"]


def test_the_headline_fits_a_terminal_whatever_the_names(here):
    long = "a_name_of_some_length_" * 3
    tasks = {
        f"{long}{number}": {"dataset": "demo", "classes": ["benign", "malignant"]} for number in range(2)
    }
    protocols = {long: PROTOCOLS["patient_kfold"], "image_kfold": PROTOCOLS["image_kfold"]}
    results = write_study(here, tasks=tasks, protocols=protocols, models={long: MODELS["lda_ch"]})
    succeed(stage("evaluate", cwd=here))
    git("init", "--quiet", cwd=here)
    dvc("init", cwd=here)
    shown = dvc("metrics", "show", "results/demo/headline.json", cwd=here)
    assert max(map(len, shown.splitlines())) < 190  # a study's path to its results may be longer
    plain = json.loads((results.folder / "metrics.json").read_text())[long][f"{long}0"]
    row = dict(zip(*map(str.split, shown.strip().splitlines()), strict=True))
    assert [float(row[key]) for key in ("balanced_accuracy", "by_image")] == pytest.approx(
        [plain[name]["balanced_accuracy"] for name in protocols], abs=1e-4
    )
    assert row["data"] == "generated"
