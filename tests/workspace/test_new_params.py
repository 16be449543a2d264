import shutil
from pathlib import Path

import pytest

from histobench.study.params_file import load_params
from tests.helpers import histobench


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def touch(paths):
    """`init` reads only names."""
    for path in map(Path, paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()


def init(*options):
    done = histobench("init", "study", *options, cwd=Path.cwd())
    assert done.returncode == 0, done.stderr
    return load_params(Path("study/params.yaml")), done.stdout


@pytest.mark.parametrize(
    ("data", "tasks", "protocol"),
    [
        ("BreaKHis_v1", {"breakhis_100x": ["benign", "malignant"]}, "patient_kfold"),
        ("Osteosarcoma-UT", {"osteosarcoma": ["non_tumor", "viable", "necrotic"]}, "slide_kfold"),
    ],
)
def test_the_papers_data_sets(shared, data, tasks, protocol):
    params, _ = init("--data", shared / "data" / data)
    assert {name: task.classes for name, task in params.tasks.items()} == tasks
    assert list(params.protocols) == ["image_kfold", protocol]


def test_one_task_holds_all_classes_the_rare_ones_too():
    touch(f"set/P{patient}/{label}/{n}.png" for patient in range(20) for label in "ab" for n in range(2))
    touch([*(f"set/P0/rare/{n}.png" for n in range(6)), "set/P0/stray/0.png"])
    params, said = init("--data", "set")
    assert [task.classes for task in params.tasks.values()] == [["a", "b", "rare"]]
    assert list(params.protocols) == ["image_kfold", "patient_kfold"]
    assert "under 3 patients, so hard to learn: 'rare'" in said and "under 6 images: 'stray'" in said


@pytest.mark.parametrize(
    ("labels", "classes", "guessed"),
    [(("tumour", "normal"), ["normal", "tumour"], False), ("ab", ["b", "a"], True)],
)
def test_two_classes_and_their_own_split(labels, classes, guessed):
    touch(
        f"set/{part} Set/{label}/{n}.png"
        for part in ("Training", "Test")
        for label in labels
        for n in range(3)
    )
    params, said = init("--data", "set")
    assert [task.classes for task in params.tasks.values()] == [classes]
    assert list(params.protocols) == ["image_kfold", "given"]
    assert ("a guess" in said) == guessed and "no grouped split is possible" in said


def test_five_folds_of_folders_are_not_one_split():
    names = [f"SOB_{start}{n}-40-001.png" for start in ("B_A-14-1", "M_DC-14-2") for n in range(6)]
    touch(f"set/{part}/{name}" for part in ("fold1/train", "fold2/test") for name in names)
    params, said = init("--data", "set")
    assert "given" not in params.protocols and "own split is not used" in said


def test_an_archive_leaves_nothing_in_the_current_folder():
    touch(f"set/{label}/{n}.png" for label in "ab" for n in range(6))
    shutil.make_archive("packed", "zip", ".", "set")
    params, _ = init("--data", "packed.zip")
    assert params.datasets["images"].path == Path("../packed.zip")
    assert sorted(path.name for path in Path().iterdir()) == ["packed.zip", "set", "study"]


@pytest.mark.parametrize(
    ("encoder", "model"), [("lab/My-Net", "lab/My-Net"), ("weights/my.net", "../weights/my.net")]
)
def test_an_encoder_gets_its_probes(encoder, model):
    Path("weights/my.net").mkdir(parents=True)
    params, _ = init("--encoder", encoder)
    assert params.inputs["my_net"] == {"kind": "encoder", "model": model}
    assert [one.kind for one in params.models.values() if one.input == "my_net"] == ["logistic", "knn"]
    assert "cnet" in params.models
