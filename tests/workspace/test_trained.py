import json
import shutil
import sys
from io import StringIO

import numpy as np
import pandas as pd
import pytest
import skops.io
import tifffile
from PIL import Image

from histobench.study.results import Results
from tests.helpers import histobench, stage
from tests.studies import copy_study, fails_clearly, succeed

RUN = "patient_kfold/repeat0-fold0-seed0"
OWN = """
from sklearn.naive_bayes import GaussianNB

class Mine(GaussianNB):
    pass

def build():
    return Mine()
"""


def predicted(*arguments, cwd=None):
    return pd.read_csv(StringIO(succeed(histobench("predict", *arguments, cwd=cwd)).stdout))


@pytest.mark.parametrize("model", ["cnet", "net", "small", "lda", "svm", "logistic"])
def test_a_model_of_format_1_gives_its_old_answers_and_columns(format1_study, model):
    found = predicted(f"models/{model}/demo/patient_kfold", "images", cwd=format1_study)
    expected = pd.read_csv(format1_study / "answers" / f"{model}.csv")
    pd.testing.assert_frame_equal(found, expected, rtol=1e-4, atol=1e-5)


@pytest.fixture(scope="module")
def study(prepared, tmp_path_factory):
    """The tiny study with a task of two classes and one of three."""
    folder = tmp_path_factory.mktemp("three")
    (folder / "mine.py").write_text(OWN)
    demo = {"dataset": "demo", "positive": "malignant", "negative": "benign"}
    three = {"dataset": "demo", "column": "subtype", "classes": ["c", "a", "b"]}
    own = {"mine": {"kind": "sklearn", "input": "ch", "file": "mine.py", "function": "build"}}
    copy_study(prepared, folder, tasks={"two": demo, "three": three}, own_models=own, compute={"workers": 1})
    file = Results(folder / "results/demo").manifest_file("demo")
    manifest = pd.read_csv(file, dtype=str)
    manifest.assign(subtype=np.array(list("abc"))[pd.factorize(manifest["group"])[0] % 3]).to_csv(
        file, index=False
    )
    for step in (("split", "patient_kfold"), ("train", "lda"), ("train", "mine")):
        succeed(stage(*step, cwd=folder))
    return folder


def stored_fold(study, model, task):
    results = Results(study / "results/demo")
    rows = results.predictions(model).query("task == @task and fold == 0")
    paths = results.manifest("demo").set_index("image").loc[rows["image"], "path"]
    return rows, [study / "data/raw/demo" / path for path in paths]


@pytest.mark.parametrize("model", ["lda", "mine"])
def test_predict_gives_the_stored_answers_of_three_classes(study, model):
    rows, files = stored_fold(study, model, "three")
    found = predicted(study / "models" / model / "three" / RUN, *files)
    assert list(found)[2:] == [f"{name}_{label}" for name in ("probability", "score") for label in "cab"]
    assert list(found["predicted"]) == ["cab"[number] for number in rows["predicted"]]
    stored = rows[[f"{name}_{number}" for name in ("probability", "margin") for number in range(3)]]
    np.testing.assert_allclose(found.iloc[:, 2:], stored, rtol=1e-5, atol=1e-6)


def test_a_dark_16_bit_tile_is_not_taken_for_one_of_12_bits(study, tmp_path):
    model, (file, *_) = study / "models/lda/two" / RUN, stored_fold(study, "lda", "two")[1]
    bright = np.asarray(Image.open(file))
    for name, pixels in (("bright", bright), ("dark", bright // 20)):
        Image.fromarray(pixels).save(tmp_path / f"{name}.png")
        tifffile.imwrite(tmp_path / f"{name}.tif", pixels.astype(np.uint16) << 8)
    fails_clearly(histobench("predict", model, tmp_path / "dark.tif"), "not trained on 12-bit files")
    scores = predicted(model, tmp_path)["score"].to_numpy()
    np.testing.assert_allclose(scores[::2], scores[1::2], rtol=1e-5)


def test_predict_gives_a_margin_beside_the_probability_of_two_classes(study):
    rows, files = stored_fold(study, "lda", "two")
    found = predicted(study / "models/lda/two" / RUN, *files)
    assert list(found) == ["path", "predicted", "probability", "score"]
    np.testing.assert_allclose(found.iloc[:, 2:], rows[["score", "margin"]], rtol=1e-5, atol=1e-6)


def test_an_exported_class_of_the_users_loads_from_the_file_beside_it(study, tmp_path, monkeypatch):
    said = succeed(histobench("export", study / "models/mine/three" / RUN, tmp_path / "mine.skops")).stdout
    (code,) = tmp_path.glob("*.py")
    assert code.name in said
    monkeypatch.delitem(sys.modules, code.stem, raising=False)
    monkeypatch.syspath_prepend(tmp_path)
    loaded = skops.io.load(tmp_path / "mine.skops", trusted=[f"{code.stem}.Mine"])
    rows, _ = stored_fold(study, "mine", "three")
    places = pd.Index(Results(study / "results/demo").manifest("demo")["image"]).get_indexer(rows["image"])
    x = np.load(study / "data/features/ch/demo.npy")[places].reshape(len(places), -1)
    assert list(loaded.predict(x.astype(float))) == list(rows["predicted"])
    assert json.loads((tmp_path / "mine.skops.json").read_text())["classes"] == list("cab")


def test_a_damaged_model_and_a_folder_without_images_get_clear_errors(study, tmp_path):
    folder = shutil.copytree(study / "models/lda/two" / RUN, tmp_path / "run")
    fails_clearly(histobench("predict", folder, folder), "image")
    (folder / "model.skops").write_bytes(b"cut")
    fails_clearly(histobench("predict", folder, study / "data/raw/demo"), "model.skops", "damaged")


@pytest.mark.parametrize("name", ["model.weights.h5", "scaling.npy", "model.json"])
def test_a_damaged_network_gets_a_clear_error(trained, tmp_path, name):
    file = shutil.copytree(trained / "models/net/demo" / RUN, tmp_path / "run") / name
    is_card = name == "model.json"
    file.write_bytes(file.read_bytes().replace(b'"merge"', b'"other"') if is_card else b"cut")
    fails_clearly(histobench("export", file.parent, tmp_path / "net.keras"), name, "damaged")
