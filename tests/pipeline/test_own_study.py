"""A lab's own images, models, embeddings and predictions: the steps of docs/benchmark-my-model.md."""

import json
import shutil
from io import StringIO

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from histobench.study.results import Results
from tests.helpers import ROOT, histobench, run
from tests.studies import (
    ENVIRONMENT,
    TINY,
    dvc,
    edit_params,
    fails_clearly,
    keys_that_differ,
    stages_run,
    succeed,
)

RUN = "tumour_vs_normal/image_kfold/repeat0-fold0-seed0"
OWN = {"file": "own_models.py"}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    root = tmp_path_factory.mktemp("lab")
    rng = np.random.default_rng(0)
    rows = []
    for label, shade in (("normal", 100), ("tumour", 130)):
        (root / "my slidés" / label).mkdir(parents=True)
        for number in range(15):
            pixels = rng.normal(shade + rng.normal(0, 10), 30, (49, 67, 3)).clip(0, 255).astype("uint8")
            Image.fromarray(pixels).save(root / "my slidés" / label / f"{label} {number}.PNG")
            rows.append([f"{label} {number}.PNG", *pixels.mean(axis=(0, 1)), pixels.std()])
    folder = root / "study"
    said = succeed(histobench("init", folder, "--data", root / "my slidés")).stdout
    assert "no grouped split is possible" in said

    shutil.copy(ROOT / "examples" / "own_models.py", folder)
    table = pd.DataFrame(rows, columns=["image", "e0", "e1", "e2", "e3"])
    table.to_csv(folder / "embeddings.csv", index=False)
    edit_params(
        folder,
        protocols={"image_kfold": {"kind": "kfold", "by": "image", "repeats": 1}},
        training=TINY["training"],
        compute=TINY["compute"],
        controls=TINY["controls"],
        own_features={"colour": "embeddings.csv"},
        models={"net": TINY["models"]["net"], "svm_colour": {"kind": "svm", "input": "colour"}}
        | {"svm_df": {"kind": "svm", "input": "df"}},
        own_models={
            "small": OWN | {"kind": "keras", "input": "image", "function": "small_cnn", "epochs": 2},
            "logistic": OWN | {"kind": "sklearn", "input": "cl", "function": "logistic"},
        },
    )
    dvc("repro", "split", cwd=folder)
    tested = pd.read_csv(folder / "results/study/splits/image_kfold.csv").query("part == 'test'")
    guess = tested.merge(table, on="image").eval("probability = 1 / (1 + exp(115 - e0))")
    guess[["task", "protocol", "fold", "image", "probability"]].to_csv(folder / "mine.csv", index=False)
    edit_params(folder, own_predictions={"threshold": "mine.csv"})
    dvc("repro", cwd=folder)
    return folder


def test_everything_reaches_the_tables_and_the_report(study):
    metrics = json.loads((study / "results/study/metrics.json").read_text())
    assert list(metrics) == ["net", "svm_colour", "svm_df", "small", "logistic", "threshold"]
    page = (study / "results/study/report.html").read_text()
    assert all(model in page for model in metrics)
    table = pd.read_csv(study / "embeddings.csv")
    right = (table["e0"] > 115) == table["image"].str.startswith("tumour")
    accuracy = {
        model: tasks["tumour_vs_normal"]["image_kfold"]["accuracy"] for model, tasks in metrics.items()
    }
    assert accuracy["threshold"] == pytest.approx(right.mean(), abs=1e-6)
    assert accuracy["svm_colour"] > 0.7


def test_editing_the_file_makes_its_models_stale(study):
    file = study / "own_models.py"
    before = file.read_text()
    try:
        file.write_text(before.replace("max_iter=1000", "C=0.01"))
        stale = set(keys_that_differ(study))
    finally:
        file.write_text(before)
    assert stale == {"train/small", "train/logistic"}
    assert stages_run(dvc("repro", cwd=study)) == set()


def stored_fold(study, model):
    """Fold 0's predictions, and their images' files."""
    results = Results(study / "results/study")
    stored = (
        results.predictions(model)
        .query("fold == repeat == 0")
        .merge(results.manifest("images")[["image", "path"]])
    )
    return stored, [study.parent / "my slidés" / path for path in stored["path"]]


@pytest.mark.parametrize("model", ["net", "svm_df", "small", "logistic"])
def test_predict_gives_a_runs_stored_scores(study, model):
    stored, files = stored_fold(study, model)
    found = pd.read_csv(
        StringIO(succeed(histobench("predict", study / "models" / model / RUN, *files)).stdout)
    )
    np.testing.assert_allclose(found.iloc[:, 2], stored["score"], atol=1e-5)
    assert list(found["predicted"] == "tumour") == list(stored["predicted"] == 1)


@pytest.mark.parametrize(
    ("model", "features", "file", "scores"),
    [
        ("net", "ch", "net.keras", "import keras; y = keras.saving.load_model(file)(x)"),
        (
            "svm_colour",
            "colour",
            "svm.skops",
            "import skops.io; y = skops.io.load(file).decision_function(x.astype(float))",
        ),
    ],
)
def test_an_exported_model_needs_no_histobench(study, tmp_path, model, features, file, scores):
    export = ("export", study / "models" / model / RUN, tmp_path / file)
    succeed(histobench(*export))
    fails_clearly(histobench(*export), "exists already")
    stored, _ = stored_fold(study, model)
    rows = pd.Index(Results(study / "results/study").manifest("images")["image"]).get_indexer(stored["image"])
    np.save(tmp_path / "x.npy", np.load(study / f"data/features/{features}/images.npy")[rows])
    script = (
        f"import sys, numpy; sys.modules['histobench'] = None; file, x = {file!r}, numpy.load('x.npy')\n"
        f"{scores}\nnumpy.save('y.npy', y)"
    )
    succeed(run("python", "-c", script, cwd=tmp_path, env=ENVIRONMENT))
    np.testing.assert_allclose(np.load(tmp_path / "y.npy"), stored["score"], atol=1e-5)


def test_what_cannot_be_predicted_gets_a_clear_error(study, tmp_path):
    (tmp_path / "broken.png").write_bytes(b"no image")
    model = study / "models/svm_df" / RUN
    fails_clearly(histobench("predict", model, tmp_path / "broken.png"), "broken.png")
    fails_clearly(histobench("predict", model, tmp_path / "absent.png"), "absent.png")
    fails_clearly(histobench("predict", study / "models/svm_df", tmp_path), "holds 3 runs")
    fails_clearly(histobench("predict", study / "models/svm_colour" / RUN, tmp_path), "embeddings")
    later = shutil.copytree(model, tmp_path / "later") / "model.json"
    later.write_text(json.dumps(json.loads(later.read_text()) | {"format": 3}))
    fails_clearly(histobench("predict", later.parent, tmp_path), "format 3")


def test_init_takes_patients_from_a_table_and_overwrites_nothing(study, tmp_path):
    files = sorted((study.parent / "my slidés").rglob("*.PNG"))
    rows = [(file, file.parent.name, f"p{number // 3}") for number, file in enumerate(files)]
    pd.DataFrame(rows, columns=["path", "label", "patient"]).to_csv(tmp_path / "images.csv", index=False)
    succeed(histobench("init", tmp_path / "study", "--data", tmp_path / "images.csv"))
    assert "split@patient_kfold" in stages_run(dvc("repro", "split", cwd=tmp_path / "study"))
    fails_clearly(histobench("init", tmp_path), "not empty")
    fails_clearly(histobench("init", study, "--data", tmp_path / "images.csv"), "a study already")
