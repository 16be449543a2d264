import shutil

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from histobench.core import libraries
from histobench.core.errors import InputError
from histobench.study.params_file import load_params
from histobench.study.results import Results
from histobench.training import jobs, train
from histobench.training.execute import execute, is_done
from histobench.training.jobs import plan_jobs
from histobench.training.runtime import start_keras
from tests.helpers import raw_params, stage
from tests.studies import TINY, copy_study, edit_params, fails_clearly, succeed

FOLD_0 = "demo/patient_kfold/repeat0-fold0-seed0"


def results(folder):
    return Results(folder / "results" / "demo")


def stored(folder, model, run=FOLD_0):
    return {path.name: path.read_bytes() for path in (folder / "models" / model / run).iterdir()}


def test_every_image_is_predicted_once_with_its_own_label(trained):
    manifest = results(trained).manifest("demo").set_index("image")
    for model in ("net", "lda"):
        predictions = results(trained).predictions(model).set_index("image").sort_index()
        assert list(predictions.index) == list(manifest.index)
        assert list(predictions["label"]) == [int("_M_" in name) for name in manifest.index]
        assert list(predictions["predicted"]) == list(predictions["margin"] > 0)
        np.testing.assert_allclose(predictions["score"], expit(predictions["margin"]), atol=1e-6)
        assert predictions["margin"].is_unique


def test_the_same_seed_gives_the_same_bytes_on_any_number_of_workers(prepared, trained, tmp_path):
    copy_study(prepared, tmp_path, compute={"workers": 2})
    succeed(stage("train", "net", cwd=tmp_path, workers=True))
    assert (
        results(tmp_path).predictions_file("net").read_bytes()
        == results(trained).predictions_file("net").read_bytes()
    )
    assert stored(tmp_path, "net") == stored(trained, "net")


def test_test_images_labels_and_pixels_change_no_weight(prepared, trained, tmp_path):
    from PIL import Image

    from histobench.methods.shared.saved_estimator import load_estimator

    copy_study(prepared, tmp_path)
    study = results(tmp_path)
    tested = set(study.split("patient_kfold").query("fold == 0 and part == 'test'")["image"])
    manifest = study.manifest("demo")
    changed = manifest["image"].isin(tested)
    for path in manifest.loc[changed, "path"]:
        file = tmp_path / "data" / "raw" / "demo" / path
        Image.fromarray(255 - np.asarray(Image.open(file))).save(file)
    succeed(stage("ingest", "demo", cwd=tmp_path))
    manifest = study.manifest("demo")
    manifest.loc[changed, "label"] = manifest["label"].map({"benign": "malignant", "malignant": "benign"})
    manifest.to_csv(study.manifest_file("demo"), index=False)
    for step in (("features",), ("train", "net"), ("train", "lda")):
        succeed(stage(*step, cwd=tmp_path))

    assert stored(tmp_path, "net")["model.weights.h5"] == stored(trained, "net")["model.weights.h5"]
    assert stored(tmp_path, "net")["scaling.npy"] == stored(trained, "net")["scaling.npy"]
    lda = load_params(tmp_path / "params.yaml").models["lda"]
    probe = np.random.default_rng(0).normal(size=(5, 961))
    before, after = (load_estimator(folder / "models/lda" / FOLD_0, lda) for folder in (trained, tmp_path))
    np.testing.assert_array_equal(before.decision_function(probe), after.decision_function(probe))
    # The other fold trains on the changed images, so the change did arrive.
    fold_1 = FOLD_0.replace("fold0", "fold1")
    assert (
        stored(tmp_path, "net", fold_1)["model.weights.h5"]
        != stored(trained, "net", fold_1)["model.weights.h5"]
    )


def test_only_missing_runs_are_trained(trained, tmp_path):
    copy_study(trained, tmp_path)
    for folder in (".work/runs/lda", "models/lda"):
        shutil.rmtree(tmp_path / folder / FOLD_0)
    assert "1 run trained, 1 reused" in succeed(stage("train", "lda", cwd=tmp_path)).stdout
    pd.testing.assert_frame_equal(results(tmp_path).predictions("lda"), results(trained).predictions("lda"))


def test_an_unused_library_discards_no_work(trained, monkeypatch):
    monkeypatch.chdir(trained)
    installed = libraries._version
    monkeypatch.setattr(libraries, "_version", lambda name: "99" if name == "jax" else installed(name))
    assert all(is_done(job) for job in plan_jobs(load_params(), "net"))
    monkeypatch.setattr(libraries, "_version", lambda name: "99" if name == "keras" else installed(name))
    assert not any(is_done(job) for job in plan_jobs(load_params(), "net"))


def test_edited_predictions_are_not_taken_for_finished_runs(trained, tmp_path):
    shutil.rmtree(copy_study(trained, tmp_path) / ".work")
    assert "0 runs trained" in succeed(stage("train", "lda", cwd=tmp_path)).stdout
    file = results(tmp_path).predictions_file("lda")
    pd.read_csv(file).eval("predicted = label").to_csv(file, index=False)
    assert "2 runs trained" in succeed(stage("train", "lda", cwd=tmp_path)).stdout
    assert file.read_bytes() == results(trained).predictions_file("lda").read_bytes()


def test_stored_results_under_other_class_names_are_not_reused(trained, tmp_path):
    tasks = {"demo": {"dataset": "demo", "classes": ["harmless", "malignant"]}}
    shutil.rmtree(copy_study(trained, tmp_path, tasks=tasks) / ".work")
    manifest = results(tmp_path).manifest_file("demo")
    manifest.write_text(manifest.read_text().replace(",benign,", ",harmless,"))
    succeed(stage("train", "lda", cwd=tmp_path))
    assert b"harmless" in stored(tmp_path, "lda")["model.json"]


def test_a_forced_run_says_when_its_predictions_differ(trained, tmp_path, monkeypatch):
    file = results(copy_study(trained, tmp_path)).predictions_file("lda")
    stored = pd.read_csv(file)
    stored.loc[:2, "predicted"] ^= 1
    stored.to_csv(file, index=False)
    monkeypatch.setattr(train, "is_forced", lambda: True)
    assert "3 of 48 predictions changed" in succeed(stage("train", "lda", cwd=tmp_path)).stdout


def test_each_pass_adds_runs_and_an_earlier_one_takes_none_away(prepared, tmp_path, monkeypatch):
    kfold = {"kind": "kfold", "by": "image", "repeats": 2}
    training = raw_params()["training"] | {"keep_weights": "first"}
    protocols = {"first": kfold} | TINY["protocols"]
    copy_study(prepared, tmp_path, protocols=protocols, training=training)
    succeed(stage("split", "first", cwd=tmp_path))
    for number, trained, reused in [(1, 2, 0), (2, 2, 2), (3, 2, 4), (1, 0, 6)]:
        monkeypatch.setenv("HISTOBENCH_PASS", str(number))
        assert (
            f"{trained} runs trained, {reused} reused" in succeed(stage("train", "lda", cwd=tmp_path)).stdout
        )
        assert len(results(tmp_path).facts("lda")["runs"]) == trained + reused


@pytest.mark.parametrize("change", ["setting", "seed", "features", "split", "code", "backend"])
def test_work_made_otherwise_is_never_reused(trained, tmp_path, monkeypatch, change):
    sections = {
        "setting": {"models": {"net": TINY["models"]["net"] | {"dropout": 0.1}}},
        "seed": {"training": TINY["training"] | {"seed": 1}},
    }
    monkeypatch.chdir(copy_study(trained, tmp_path))
    assert all(is_done(job) for job in plan_jobs(load_params(), "net"))
    copy_study(trained, tmp_path, **sections.get(change, {}))
    if change == "features":
        np.load("data/features/ch/demo.npy", mmap_mode="r+")[0, 0, 0] += 1
    elif change == "split":
        file = results(tmp_path).split_file("patient_kfold")
        pd.read_csv(file).replace({"train": "validation", "validation": "train"}).to_csv(file, index=False)
    elif change == "code":
        monkeypatch.setattr(jobs, "method_code", lambda settings: "edited")
    elif change == "backend":
        monkeypatch.setenv("KERAS_BACKEND", "jax")
    assert not any(is_done(job) for job in plan_jobs(load_params(), "net"))


def test_a_diverged_run_is_marked_and_stops_nothing(prepared, tmp_path):
    copy_study(prepared, tmp_path, models={"net": TINY["models"]["net"] | {"learning_rate": 1e30}})
    assert "2 diverged" in succeed(stage("train", "net", cwd=tmp_path)).stdout
    assert results(tmp_path).predictions("net")["score"].between(0, 1).all()
    for name in ("controls", "evaluate"):
        succeed(stage(name, cwd=tmp_path))


def test_one_class_runs_are_marked_and_only_the_first_keeps_its_weights(prepared, tmp_path):
    (tmp_path / "constant.py").write_text("from sklearn.dummy import DummyClassifier as build\n")
    own = {"constant": {"kind": "sklearn", "input": "ch", "file": "constant.py", "function": "build"}}
    training = raw_params()["training"] | {"keep_weights": "first", "seeds": 2}
    succeed(stage("train", "constant", cwd=copy_study(prepared, tmp_path, own_models=own, training=training)))
    assert [run["status"] for run in results(tmp_path).facts("constant")["runs"]] == ["one_class"] * 4
    assert results(tmp_path).facts("constant")["title"] == "constant"
    (card,) = (tmp_path / "models").rglob("model.json")
    assert card.with_name("model.py").read_text() == (tmp_path / "constant.py").read_text()

    for changes, said in [
        ({"seeds": 1}, "0 runs trained, 2 reused"),
        ({"keep_weights": "all"}, "3 runs trained, 1 reused"),
        ({}, "0 runs trained, 4 reused"),
    ]:
        edit_params(tmp_path, training=training | changes)
        assert said in succeed(stage("train", "constant", cwd=tmp_path)).stdout


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("from sklearn.linear_model import Ridge as build", "Ridge, not a scikit-learn classifier"),
        ("import helper", "line 1: ModuleNotFoundError"),
        ("from sklearn.neighbors import KNeighborsClassifier as K\nbuild = lambda: K(500)", "n_neighbors"),
        (None, "No such file"),
    ],
)
def test_a_faulty_own_model_gets_a_clear_error(prepared, tmp_path, source, words):
    if source:
        (tmp_path / "mine.py").write_text(source)
    own = {"mine": {"kind": "sklearn", "input": "ch", "file": "mine.py", "function": "build"}}
    copy_study(prepared, tmp_path, own_models=own)
    fails_clearly(stage("train", "mine", cwd=tmp_path), "mine.py", words)


def test_a_killed_worker_gets_a_clear_error(prepared, tmp_path):
    (tmp_path / "greedy.py").write_text("import os\ndef build():\n    os.kill(os.getpid(), 9)\n")
    own = {"greedy": {"kind": "sklearn", "input": "ch", "file": "greedy.py", "function": "build"}}
    copy_study(prepared, tmp_path, own_models=own)
    fails_clearly(stage("train", "greedy", cwd=tmp_path, workers=True), "lack of memory")


def test_running_out_of_device_memory_gets_a_clear_error(prepared, tmp_path, monkeypatch):
    monkeypatch.chdir(copy_study(prepared, tmp_path))
    job = plan_jobs(load_params(), "net")[0]

    start_keras(job.training, "cpu")

    def allocate_too_much(*arguments):
        import keras

        keras.ops.zeros((2**24, 2**24))

    monkeypatch.setattr("histobench.training.trainer.train_network", allocate_too_much)
    with pytest.raises(InputError, match=r"out of memory.*batch_size"):
        execute(job)


def test_a_copied_study_watches_its_own_copy_of_what_a_model_read(prepared, tmp_path):
    own = {"mine": {"kind": "sklearn", "input": "ch", "file": "mine.py", "function": "build"}}
    training = raw_params()["training"] | {"keep_weights": "first"}
    first = copy_study(prepared, tmp_path / "first", own_models=own, training=training)
    (first / "strength.txt").write_text("1")
    (first / "mine.py").write_text(
        "from pathlib import Path\nfrom sklearn.linear_model import RidgeClassifier\n"
        "build = lambda: RidgeClassifier(float(Path('strength' + '.txt').read_text()))"
    )
    succeed(stage("train", "mine", cwd=first))
    second = shutil.copytree(first, tmp_path / "second")
    assert "0 runs trained" in succeed(stage("train", "mine", cwd=second)).stdout
    (second / "strength.txt").write_text("1000")
    assert "2 runs trained" in succeed(stage("train", "mine", cwd=second)).stdout
    assert list(results(second).facts("mine")["reads"]) == ["mine.py", "strength.txt"]


def test_an_external_set_of_another_image_size_gets_a_clear_error(prepared, tmp_path):
    datasets = {"other": raw_params()["datasets"]["demo"] | {"image_size": 96}} | raw_params()["datasets"]
    protocols = {"patient_kfold": {"kind": "external", "dataset": "other"}}
    models = {"lda": {"kind": "lda", "input": "image"}}
    study = results(copy_study(prepared, tmp_path, datasets=datasets, protocols=protocols, models=models))
    for file in (study.manifest_file, study.dataset_file):
        shutil.copy(file("demo"), file("other"))
    succeed(stage("features", cwd=tmp_path))
    fails_clearly(stage("train", "lda", cwd=tmp_path), "'other'", "image_size")
