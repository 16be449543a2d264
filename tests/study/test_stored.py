"""The reader of a finished study, `load`, and what the first release stored."""

import json
import shutil

import pytest

from histobench.core.errors import InputError
from histobench.inputs.shared.settings import Input
from histobench.scoring.intervals import score_predictions
from histobench.study.loading import load
from histobench.study.stored import read_card, read_study
from tests.helpers import histobench, stage
from tests.scoring import simulate
from tests.scoring.studies import MODELS, write_study
from tests.studies import edit_params, git, succeed


def commit(folder):
    for command in (["init", "--quiet"], ["add", "--all"], ["commit", "--quiet", "--message=results"]):
        git(*command, cwd=folder)


@pytest.fixture(scope="module")
def three_classes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    write_study(folder, simulate.subtypes((6, 6, 6)), seeds=1, models=MODELS | {"lda_2": MODELS["lda_ch"]})
    succeed(stage("evaluate", cwd=folder))
    shutil.rmtree(folder / "results/demo/splits")
    return folder


def test_load_is_indexed_like_the_json_and_prints_as_a_table(three_classes):
    loaded = load(three_classes)
    assert loaded == json.loads((three_classes / "results/demo/scores.json").read_text())
    score = loaded["scores"]["svm_i"]["demo"]["patient_kfold"]["metrics"]["balanced_accuracy"]
    (line,) = (line for line in str(loaded).splitlines() if line.startswith("SVM"))
    assert (
        line.split()[1:5]
        == f"{100 * score['value']:.1f} ({100 * score['low']:.1f} to {100 * score['high']:.1f})".split()
    )
    assert "demo: 3 classes (generated images)" in str(loaded)


def test_the_data_frames_agree_with_the_predictions(three_classes):
    loaded, where = load(three_classes / "results/demo"), "model == 'svm_i' and protocol == 'patient_kfold'"
    rows = loaded.predictions.query(where)
    right = rows["label"] == rows["predicted"]
    assert loaded.scores.query(f"{where} and metric == 'accuracy'")["value"].item() == pytest.approx(
        right.mean(), abs=1e-6
    )
    recalls = loaded.per_class.query(f"{where} and metric == 'recall'")
    assert recalls["value"].tolist() == pytest.approx(right.groupby(rows["label"]).mean().tolist(), abs=1e-6)
    matrix = loaded.confusion("svm_i", "demo", "patient_kfold")
    assert matrix.loc["class0", "class2"] == len(rows.query("label == 0 and predicted == 2"))
    assert (len(loaded.runs.query(where)), len(loaded.leakage)) == (3, 2 * 4)


def test_a_confusion_matrix_that_the_study_lacks_is_an_input_error(three_classes):
    with pytest.raises(InputError, match="has no score of model 'svm' on task 'demo'"):
        load(three_classes / "results/demo").confusion("svm", "demo", "patient_kfold")


def test_models_of_one_title_are_told_apart(three_classes):
    labels = [model.label for model in read_study(three_classes / "results/demo").models.values()]
    assert labels == ["Model-1", "LDA (lda_ch)", "SVM", "LDA (lda_2)"]


def test_a_commit_is_read_without_the_working_tree(three_classes, tmp_path):
    folder = shutil.copytree(three_classes, tmp_path / "study")
    commit(folder)
    shutil.rmtree(folder / "results")
    assert load(folder, "HEAD") == load(three_classes)
    with pytest.raises(InputError, match=r"holds no study\.json"):
        load(folder)


@pytest.mark.parametrize("file", ["study.json", "scores.json", "runs/svm_i/facts.json"])
@pytest.mark.parametrize("content", ["<<<<<<< HEAD", "[]", '{"format": 2}', '{"format": 1}'])
def test_a_damaged_file_is_named(three_classes, tmp_path, file, content):
    folder = shutil.copytree(three_classes / "results/demo", tmp_path / "demo")
    (folder / file).write_text(content)
    with pytest.raises(InputError, match=f"{file}: damaged"):
        load(folder)


def test_format_1_gets_classes_and_peoples_titles(format1_study):
    study = load(format1_study).study
    task = study.tasks["demo"]
    assert (study.format, task.classes, task.title) == (
        1,
        ["benign", "malignant"],
        "malignant against benign",
    )
    assert study.dataset("demo").class_titles["F"] == "fibroadenoma"
    assert study.models["cnet"].title == "C-Net"
    assert study.models["cnet"].size.startswith("width ")
    assert study.models["lda"].label.startswith("LDA, ")
    assert study.controls.controls == []


def test_format_1_predictions_score_as_they_did(format1_study):
    study = read_study(format1_study / "results/old")
    stored = json.loads((study.folder / "scores.json").read_text())["scores"]
    for name, model in study.models.items():
        for (task, protocol), rows in study.test_sets(name).items():
            now = score_predictions(rows, probabilities=model.probabilities, **study.params["scoring"])
            then, converted = stored[name][task][protocol], study.entry(name, task, protocol)
            assert {key: now["metrics"][key] for key in then["metrics"]} == then["metrics"]
            assert (now["counts"], now["confusion"]) == (then["counts"], converted["confusion"])
            for ours, theirs in zip(now["per_class"], converted["per_class"], strict=True):
                assert all(ours[key] == theirs[key] for key in ("recall", "precision", "auc", "images"))


def test_format_1_cards_get_their_input(format1_study):
    files = sorted(format1_study.glob("models/*/*/*/*/model.json"))
    cards = {card["model"]: card for card in map(read_card, files)}
    assert all(Input.parse(card["input"]).kind == card["settings"]["input"] for card in cards.values())
    assert cards["cnet"]["input"]["image_size"] == cards["cnet"]["input_shape"][0]
    assert [cards[name]["probabilities"] for name in ("net", "lda", "logistic")] == [True, False, None]


def test_diff_reads_format_1_and_sees_when_its_params_have_moved_on(format1_study):
    commit(format1_study)
    assert "no change." in succeed(histobench("diff", "--fail-on-regression", cwd=format1_study)).stdout
    edit_params(format1_study, scoring={"seed": 5, "resamples": 200})
    assert "older than params.yaml (scoring.seed: 0 -> 5" in histobench("diff", cwd=format1_study).stdout
