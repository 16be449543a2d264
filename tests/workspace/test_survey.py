"""What makes a stage run again, and what does not."""

import json
import shutil
import sys

import pytest
from PIL import Image

from histobench.core import code, libraries
from histobench.workspace.pipeline_files import PACKAGE
from tests.helpers import ROOT, raw_params, run, stage
from tests.studies import ENVIRONMENT, TINY, copy_study, keys_that_differ, succeed

SVM = {"svm": {"kind": "svm", "input": "ch"}}
PATHS = raw_params()["paths"] | {"project": str(ROOT)}


@pytest.fixture
def surveyed(prepared, tmp_path):
    def survey(**sections):
        folder = copy_study(
            prepared, tmp_path / "study", paths=PATHS, models=TINY["models"] | SVM, **sections
        )
        succeed(stage("survey", cwd=folder))
        return folder

    return survey


@pytest.fixture
def edit(tmp_path, monkeypatch):
    """Append to a file of a copy of the package, which the fingerprints then read."""
    shutil.copytree(PACKAGE, tmp_path / "src/histobench", ignore=shutil.ignore_patterns("__pycache__"))

    def append(name, text):
        with (tmp_path / "src/histobench" / name).open("a") as file:
            file.write(text)
        monkeypatch.setattr(code, "SOURCES", tmp_path / "src")
        code._module.cache_clear()

    yield append
    code._module.cache_clear()


def trainings(stages):
    return {name for name in stages if name.startswith("train/")}


def test_a_comment_changes_nothing(surveyed, edit):
    study = surveyed()
    for name in ("core/files.py", "methods/svm.py", "training/trainer.py", "scoring/metrics.py"):
        edit(name, "\n# a remark\n")
    assert keys_that_differ(study) == set()


@pytest.mark.parametrize(
    ("name", "retrained", "among_others"),
    [
        ("methods/svm.py", {"train/svm"}, "controls"),
        ("methods/residual.py", {"train/net"}, "report"),
        ("scoring/metrics.py", set(), "evaluate"),
        ("report/templates/page.css", set(), "report"),
        ("inputs/ch.py", set(), "features"),
        ("datasets/layouts/breakhis.py", set(), "ingest/demo"),
    ],
)
def test_an_edit_reruns_what_runs_that_code(surveyed, edit, name, retrained, among_others):
    study = surveyed()
    edit(name, "\nEDITED = 1\n")
    changed = keys_that_differ(study)
    assert trainings(changed) == retrained
    assert among_others in changed


def test_the_backend_and_a_library_rerun_the_models_that_use_them(surveyed, monkeypatch):
    study, installed = surveyed(), libraries._version
    with monkeypatch.context() as patch:
        patch.setenv("KERAS_BACKEND", "jax")
        assert keys_that_differ(study) == {"train/net"}
    for library, retrained in [("jax", set()), ("pydantic", set()), ("keras", {"train/net"})]:
        monkeypatch.setattr(libraries, "_version", lambda name, new=library: new == name or installed(name))
        assert trainings(keys_that_differ(study)) == retrained
    monkeypatch.setattr(libraries, "_version", lambda name: name == "sklearn" or installed(name))
    assert {"train/lda", "train/svm"} <= keys_that_differ(study)


def test_an_image_behind_a_linked_folder_is_watched(surveyed, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "images").mkdir()
    (tmp_path / "images/tumour").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere/loop").symlink_to(tmp_path / "elsewhere")
    Image.new("RGB", (8, 8), "red").save(tmp_path / "elsewhere/a.png")
    study = surveyed(datasets={"demo": {"kind": "folders", "path": "../images", "image_size": 64}})
    assert keys_that_differ(study) == set()
    Image.new("RGB", (9, 9), "blue").save(tmp_path / "elsewhere/a.png")
    assert keys_that_differ(study) == {"ingest/demo"}


@pytest.mark.parametrize(
    ("file", "reading"),
    [
        ("strength.json", 'json.load(open("strength.json"))'),
        ("strength.json", 'json.load(open("strength" + ".json"))'),
        ("strength.py", '(sys.path.insert(0, ""), __import__("strength"))[1].VALUE'),
    ],
    ids=["spelt", "computed", "imported"],
)
def test_a_file_that_an_own_model_reads_retrains_it(surveyed, tmp_path, file, reading):
    (folder := tmp_path / "study").mkdir()
    start = "VALUE = " if file.endswith(".py") else ""
    (folder / file).write_text(start + "1")
    (folder / "mine.py").write_text(
        "import json, sys\nfrom sklearn.linear_model import RidgeClassifier\n"
        f"build = lambda: RidgeClassifier({reading})"
    )
    own = {"mine": {"kind": "sklearn", "input": "ch", "file": "mine.py", "function": "build"}}
    surveyed(own_models=own, training=raw_params()["training"] | {"keep_weights": "first"})
    imports = file.endswith(".py")  # a module is imported once in a process
    succeed(stage("train", "mine", cwd=folder, workers=imports))
    assert keys_that_differ(folder) == set()
    before = (folder / "results/demo/predictions/mine.csv").read_text()
    (folder / file).write_text(start + "1000")
    assert keys_that_differ(folder) == {"train/mine"}
    assert "2 runs trained" in succeed(stage("train", "mine", cwd=folder, workers=imports)).stdout
    assert (folder / "results/demo/predictions/mine.csv").read_text() != before


def test_what_reads_results_imports_no_keras(trained):
    script = (
        "import json, sys, histobench; from histobench.study.params_file import load_params; load_params()\n"
        "[getattr(histobench, name) for name in histobench.__all__]; print(json.dumps(list(sys.modules)))"
    )
    modules = json.loads(succeed(run(sys.executable, "-c", script, cwd=trained, env=ENVIRONMENT)).stdout)
    assert "histobench.methods.residual" in modules
    assert not {"keras", "tensorflow", "jax", "torch"} & set(modules)
