"""A user's embeddings become an input, and their predictions a model of the study."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.metrics import accuracy_score

from histobench.core.errors import InputError
from histobench.foreign.predictions.study import study_facts, study_predictions
from histobench.study.params_file import load_params
from tests.helpers import stage
from tests.scoring import simulate
from tests.scoring.studies import write_study
from tests.studies import TINY, copy_study, fails_clearly, succeed
from tests.tables.users import WORDS, as_json, save

OWN = {
    "controls": {"run": False},
    "own_features": {"dino": "embeddings.csv"},
    "own_predictions": {"colleague": "predictions.csv"},
    "models": {"lda_dino": {"kind": "lda", "input": "dino"}},
}


@pytest.fixture
def study(prepared, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return copy_study(prepared, tmp_path, **OWN)


@pytest.fixture
def table(study, manifest):
    """Predictions of the study's test images: `image`, `fold`, `label` and `probability`."""
    split = pd.read_csv(study / "results/demo/splits/patient_kfold.csv")
    rows = split[split["part"] == "test"].merge(manifest, on="image")[["image", "fold", "label"]]
    noise = np.random.default_rng(0).uniform(0, 0.6, len(rows))
    return rows.assign(probability=abs((rows["label"] == "malignant") - noise))


def place(study, table):
    notes = []
    return *study_predictions(load_params(), save(study / "predictions.csv", table), notes), notes


def test_both_reach_the_study_s_scores(study, manifest, vectors, table):
    save(study / "embeddings.csv", pd.DataFrame(vectors, manifest["image"])[::-1], index=True)
    save(study / "predictions.csv", table.drop(columns="label"))
    for step in (
        ("features",),
        ("train", "lda_dino"),
        ("predictions_own", "colleague"),
        ("evaluate",),
    ):
        succeed(stage(*step, cwd=study))
    assert np.array_equal(np.load(study / "data/features/dino/demo.npy"), vectors)
    metrics = json.loads((study / "results/demo/metrics.json").read_text())
    accuracy = {model: tasks["demo"]["patient_kfold"]["accuracy"] for model, tasks in metrics.items()}
    expected = accuracy_score(table["label"] == "malignant", table["probability"] > 0.5)
    assert accuracy["colleague"] == pytest.approx(expected, abs=1e-6) and accuracy["lda_dino"] > 0.9


def test_predictions_are_stored_by_run(study, manifest, table):
    stored, probabilities, _ = place(study, table.assign(image="x/" + table["image"])[::-1])
    expected = table.merge(manifest).set_index("image").loc[stored["image"]]
    assert probabilities and len(stored) == len(manifest)
    assert list(WORDS[stored["label"]]) == list(expected["label"])
    assert stored[["fold", "group"]].to_numpy().tolist() == expected[["fold", "group"]].to_numpy().tolist()
    assert np.allclose(stored["score"], expected["probability"])
    assert list(stored["predicted"]) == list(expected["probability"] > 0.5)
    assert place(study, stored)[0].to_numpy().tolist() == stored.to_numpy().tolist()


def test_one_means_the_task_s_positive_class(prepared, study, table):
    tasks = {"demo": {"dataset": "demo", "positive": "benign", "negative": "malignant"}}
    copy_study(prepared, study, **OWN, tasks=tasks)
    benign = (table["label"] == "benign").astype(int)
    stored, probabilities, _ = place(study, table[["image", "fold"]].assign(predicted=benign))
    assert stored["label"].equals(stored["predicted"]) and not probabilities
    with pytest.raises(InputError, match="positive class is ambiguous"):
        place(study, table[["image", "fold"]].assign(predicted=1 - benign))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda t: t[1:], "lacks 1 of 48 test images"),
        (lambda t: t[t["fold"] == 0], r"lacks \d+ of 48 test images"),
        (lambda t: t.assign(image=t["image"].mask(t.index == 0, "typo.png")), "lacks 1 of 48"),
        (lambda t: pd.concat([t.assign(seed=0), t[1:].assign(seed=1)]), "seed 1 .* lacks 1 of 48"),
        (lambda t: t.drop(columns="fold"), "has several folds. Add a column 'fold'"),
        (lambda t: t.assign(fold=t.index % 2), "is no test image of that repeat and fold"),
        (lambda t: t.assign(fold=t["fold"] + 1), "counting from 0"),
        (lambda t: t.assign(repeat=1), "is no test image"),
        (lambda t: t.assign(split="train"), "no test part"),
        (lambda t: t.assign(protocol="mine"), "protocol 'mine' is not one of 'patient_kfold'"),
        (lambda t: t.assign(task="other"), "task 'other' is not one of 'demo'"),
        (lambda t: t.assign(image=t.index.map("{}.png".format)), "names no image"),
        (lambda t: pd.concat([t, t[:1].assign(probability=0.123)]), "different predictions"),
        (lambda t: t.assign(label=t["label"][::-1].to_numpy()), "conflicting labels"),
    ],
)
def test_predictions_that_are_not_of_the_study_s_test_images_are_refused(study, table, change, cause):
    with pytest.raises(InputError, match=f"predictions.csv: .*{cause}"):
        place(study, change(table))


def test_a_hold_out_takes_no_training_image(prepared, study, table):
    holdout = {"holdout": {"kind": "holdout", "by": "patient", "test": 0.3}}
    copy_study(prepared, study, **OWN, protocols=TINY["protocols"] | holdout)
    succeed(stage("split", "holdout", cwd=study))
    split = pd.read_csv(study / "results/demo/splits/holdout.csv")
    table = table.drop(columns="fold").merge(split[["image", "protocol", "part"]])
    assert set(place(study, table)[0]["image"]) == set(split["image"][split["part"] == "test"])
    with pytest.raises(InputError, match="is no test image"):
        place(study, table.drop(columns="part"))
    with pytest.raises(InputError, match="which protocol made it"):
        place(study, table.drop(columns="protocol"))


def test_a_refused_table_stores_nothing(study, table):
    save(study / "predictions.csv", table[1:])
    fails_clearly(stage("predictions_own", "colleague", cwd=study), "predictions.csv", table["image"][0])
    assert not (study / "results/demo/predictions/colleague.csv").exists()


def add_paths(results, dataset):
    save(results.manifest_file(dataset), results.manifest(dataset).assign(path=lambda rows: rows["image"]))


@pytest.fixture
def eight_classes(tmp_path, monkeypatch):
    """A study of eight classes, and outputs for the test images of its three repeats."""
    monkeypatch.chdir(tmp_path)
    results = write_study(
        tmp_path,
        simulate.subtypes((6,) * 8)[::12].reset_index(drop=True),
        models={"lda": {"kind": "lda", "input": "ch"}},
        protocols={"kfold": {"kind": "kfold", "by": "patient", "repeats": 3}},
        own_predictions=OWN["own_predictions"],
    )
    add_paths(results, "demo")
    rows = results.predictions("lda")[["repeat", "fold", "image", "label"]]
    logits = np.random.default_rng(0).normal(3 * np.eye(8)[rows["label"]])
    return rows.join(pd.DataFrame(softmax(logits, axis=1)).add_prefix("p_class"))


@pytest.mark.parametrize("repeats", [1, 2])
def test_many_classes_and_only_the_first_repeats(eight_classes, tmp_path, repeats):
    rows = eight_classes[eight_classes["repeat"] < repeats]
    save(tmp_path / "predictions.csv", rows.drop(columns=["label", "repeat"][: 3 - repeats]))
    for step in (("predictions_own", "colleague"), ("evaluate",)):
        succeed(stage(*step, cwd=tmp_path))
    scores = json.loads((tmp_path / "results/demo/metrics.json").read_text())["colleague"]["demo"]["kfold"]
    stated = rows.filter(like="p_").to_numpy()
    assert scores["accuracy"] == pytest.approx(accuracy_score(rows["label"], stated.argmax(axis=1)), abs=1e-6)
    stored = tmp_path / "results/demo/predictions/colleague.csv"
    assert np.allclose(rows.merge(pd.read_csv(stored)).filter(like="probability_"), stated)
    assert as_json("score", stored)["accuracy"]["value"] == scores["accuracy"]


def test_a_repeat_cannot_be_skipped(eight_classes, tmp_path):
    with pytest.raises(InputError, match=r"lacks .* test images"):
        place(tmp_path, eight_classes[eight_classes["repeat"] != 1])


def test_an_external_test_set_and_guarded_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    datasets = {name: {"kind": "folders", "path": name, "image_size": 8} for name in ("demo", "other")}
    results = write_study(
        tmp_path,
        models={"lda": {"kind": "lda", "input": "ch"}},
        datasets=datasets,
        protocols={"abroad": {"kind": "external", "dataset": "other"}},
    )
    add_paths(results, "other")
    for file in (results.manifest_file("other"), results.split_file("abroad")):
        file.write_text(file.read_text().replace("00000.png", "'=1.png"))
    split = pd.read_csv(results.split_file("abroad")).query("part == 'test'")
    stored, _, _ = place(tmp_path, split[["image"]].assign(probability=0.7))
    expected = results.manifest("other").set_index("image").loc[stored["image"]]
    assert "=1.png" in expected.index and len(stored) == 300
    assert list(WORDS[stored["label"]]) == list(expected["label"])


def test_one_answer_is_no_collapse_where_the_test_part_has_one_class():
    run = {"task": "t", "protocol": "p", "repeat": 0, "seed": 0, "predicted": 1}
    rows = pd.DataFrame(run | {"fold": [0, 0, 1, 1], "label": [1, 1, 0, 1]})
    assert [run["status"] for run in study_facts("m", rows, False)["runs"]] == ["ok", "one_class"]
