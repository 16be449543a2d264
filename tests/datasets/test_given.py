from pathlib import Path

import pytest
from PIL import ImageOps

from histobench.study.results import Results
from tests.datasets.reading import tissue
from tests.helpers import stage, write_params

GIVEN, EXTERNAL = {"kind": "given"}, {"kind": "external", "dataset": "other"}


def put_set(put, name, parts):
    """Two images of each class for each patient of `parts`, a dict from folder to patients."""
    for folder, patients in parts.items():
        for patient in patients:
            for file in ("a/1", "a/2", "b/1", "b/2"):
                put(f"{name}/{folder}/{patient}/{file}.png")


def split(protocol):
    """Run the stages on the sets in the current folder. Returns the last, and each part's patients."""
    names = [name for name in ("own", "other") if Path(name).exists()]
    keys = {"kind": "folders", "image_size": 8, "levels": ["patient", "class"]}
    write_params(
        Path.cwd(),
        datasets={name: keys | {"path": name} for name in names},
        tasks={"task": {"dataset": "own", "classes": ["a", "b"]}},
        protocols={"mine": protocol},
    )
    for name in names:
        assert stage("ingest", name, cwd=Path.cwd()).returncode == 0
    done = stage("split", "mine", cwd=Path.cwd())
    if done.returncode:
        return done, None
    table = Results(Path("results/demo")).split("mine")
    return done, table["image"].str.extract(r"(P\d)")[0].groupby(table["part"]).agg(set).to_dict()


def test_three_parts_are_used_as_given(put):
    put_set(put, "own", {"train": ["P1", "P2"], "val": ["P3"], "test": ["P4"], "": ["P5"]})
    done, parts = split(GIVEN)
    assert parts == {"train": {"P1", "P2"}, "validation": {"P3"}, "test": {"P4"}}
    assert "leaks" not in done.stdout and "in no part, and left out: 'P5/a/1.png'" in done.stdout


@pytest.mark.parametrize("tested", ["Test Set", "valid"])
def test_of_two_parts_validation_is_carved_from_training_by_patient(put, tested):
    put_set(put, "own", {"train": ["P1", "P2", "P3"], tested: ["P4"]})
    _, parts = split(GIVEN)
    assert parts["test"] == {"P4"} and sorted([*parts["train"], *parts["validation"]]) == ["P1", "P2", "P3"]


def test_a_given_split_that_leaks_runs_and_says_so(put):
    put_set(put, "own", {"train": ["P1", "P2", "P3"], "test": ["P3"]})
    put("own/test/P3/a/1.png", like="own/train/P3/a/2.png")
    done, _ = split(GIVEN)
    assert "both sides are patients 'P3'" in done.stdout and "copies of 'test/P3/a/1.png'" in done.stdout
    assert Results(Path("results/demo")).dataset("own")["given_split"] == {
        "parts": {"test": 4, "train": 12},
        "shared_groups": ["P3"],
        "shared_copies": ["test/P3/a/1.png"],
    }


def test_no_split_of_its_own(put):
    put_set(put, "own", {"train": ["P1", "P2"]})
    assert "no task's data set has a split of its own" in split(GIVEN)[0].stderr


def test_an_external_set_is_tested_whole(put):
    put_set(put, "own", {"": ["P1", "P2", "P3"]})
    put_set(put, "other", {"": ["P4", "P5"]})
    _, parts = split(EXTERNAL)
    assert parts["test"] == {"P4", "P5"} and sorted([*parts["train"], *parts["validation"]]) == [
        "P1",
        "P2",
        "P3",
    ]


def test_an_external_set_may_share_neither_patients_nor_images(put):
    put_set(put, "own", {"": ["P1", "P2"]})
    put_set(put, "other", {"": ["P2", "P5"]})
    assert "is not external: it shares the patients 'P2'" in split(EXTERNAL)[0].stderr
    assert split(EXTERNAL | {"separate_ids": True})[1]["test"] == {"P2", "P5"}
    tissue(0).save("own/P1/a/1.png")
    ImageOps.mirror(tissue(0)).save("other/P5/a/3.jpg")
    done, _ = split(EXTERNAL | {"separate_ids": True})
    assert done.returncode == 2 and "other/P5/a/3.jpg is a copy of own/P1/a/1.png" in done.stderr
