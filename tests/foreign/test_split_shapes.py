"""`histobench check-split` on CLAM's and slideflow's files, JSON, several splits, and copies."""

import json

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from tests.tables.users import as_json, refusal, save


def outcome(*arguments):
    """Each split's parts, and how many images and cases they share."""
    splits = as_json("check-split", *arguments)["splits"]
    return [(split["parts"], split["shared_images"], split["shared_cases"]) for split in splits]


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text.replace(" / ", "\n"))
    return [folder / name for name in files]


TWO = {"train": 2, "test": 1}
THREE = {"train": 2, "validation": 1, "test": 1}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (",train,val,test / 0,a,c,a.svs / 1,b,,", [(THREE, 1, 0)]),
        (",train,val,test / 0,7,9.0,7.0 / 1,8,,", [(THREE, 1, 0)]),
        (",train,train_label,test,test_label / 0,a,0,c,1.0 / 1,b,1,,", [(TWO, 0, 0)]),
        (",train,val,test / a,True,False,False / b,True,False,True / c,False,True,False", [(THREE, 1, 0)]),
        ("file,case,is_train,is_test / a,p,1,0 / b,q,1,0 / c,p,0,1", [(TWO, 0, 1)]),
        ("train_0,test_0,train_1,test_1 / a,c,c,a / b,,a,", [(TWO, 0, 0), (TWO, 1, 0)]),
        (
            "slide,dataset,outcome_label / a,training,0 / b,training,1 / a,validation,0",
            [({"train": 2, "validation": 1}, 1, 0)],
        ),
        ("patient,split / 007,train / 8,train / 7,test", [(TWO, 1, 1)]),
        ("train/a.png 0 / train/b.png 1 / test/a.png 1", [(TWO, 1, 0)]),
        (
            "image,case,split / a,p,train / b,q,val / c,r,test_a / d,r,test_b / e,s,tune",
            [(dict.fromkeys(["train", "validation", "test a", "test b", "tune"], 1), 0, 1)],
        ),
    ],
)
def test_tables(tmp_path, text, expected):
    assert outcome(*write(tmp_path, {"s.csv": text})) == expected


SLIDEFLOW = {
    "strategy": "k-fold",
    "patients": {"p": {"outcome_label": 0, "slides": ["a", "c"]}, "q": {"outcome_label": 1, "slides": ["b"]}},
    "tfrecords": {"k-fold-1": ["a", "b"], "k-fold-2": ["c"]},
}
CLEAN, LEAKY = {"train": ["a", "b"], "test": ["c"]}, {"train": ["c", "b"], "test": ["b"]}


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (LEAKY | {"seed": 1, "test_size": 0.3}, [(TWO, 1, 0)]),
        (
            {"train_names": ["a", "b"], "train_labels": [0, 1], "test_names": ["c"], "test_labels": [1]},
            [(TWO, 0, 0)],
        ),
        ({"train_patients": ["007", "8"], "test_patients": [7]}, [(TWO, 1, 1)]),
        ({"fold_0": CLEAN, "fold_1": LEAKY}, [(TWO, 0, 0), (TWO, 1, 0)]),
        ({"folds": [CLEAN, LEAKY]}, [(TWO, 0, 0), (TWO, 1, 0)]),
        (
            {
                "train": [{"image": "a", "case": 1}, {"image": "b", "case": 2}],
                "test": [{"image": "c", "case": 1}],
            },
            [(TWO, 0, 1)],
        ),
        ({"train": [["a", 0], ["b", 1]], "test": [["c", 1]]}, [(TWO, 0, 0)]),
        (
            {"train": {"images": ["a", "b"], "labels": [0, 1]}, "test": {"images": ["c"], "labels": [1]}},
            [(TWO, 0, 0)],
        ),
        ({"train": {"oak": ["a"], "elm": ["b"]}, "test": {"oak": ["a"]}}, [(TWO, 1, 0)]),
        ({"a": "train", "b": "train", "c": "test"}, [(TWO, 0, 0)]),
        ([{"image": name, "split": part} for part in LEAKY for name in LEAKY[part]], [(TWO, 1, 0)]),
        ([SLIDEFLOW], [({"k-fold-1": 2, "k-fold-2": 1}, 0, 1)]),
    ],
)
def test_json(tmp_path, content, expected):
    assert outcome(*write(tmp_path, {"s.json": json.dumps(content)})) == expected


@pytest.mark.parametrize(("text", "cause"), [("{", "not JSON"), ('{"lr": [0.1]}', "holds no parts")])
def test_json_of_another_kind(tmp_path, text, cause):
    assert f"s.json: {cause}" in refusal("check-split", *write(tmp_path, {"s.json": text}))


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            {
                "splits_0.csv": ",train,test / 0,a,c / 1,b,",
                "splits_0_descriptor.csv": ",train,test / normal,1,1 / tumor,1,0 / other,5,5",
                "splits_1_bool.csv": ",train,test / c,True,False / b,True,False / a,False,True",
            },
            [(TWO, 0, 0)] * 2,
        ),
        (
            {"train_40x.txt": "a / b", "test_40x.txt": "c", "train_all.txt": "c / b", "test_all.txt": "a"},
            [(TWO, 0, 0)] * 2,
        ),
        (
            {"x/train.txt": "a / b", "x/test.txt": "c", "y/train.txt": "c / b", "y/test.txt": "a"},
            [(TWO, 0, 0)] * 2,
        ),
        (
            {
                "fold1_train.txt": "a / b",
                "fold1_val.txt": "c",
                "fold2_train.txt": "c / d",
                "fold2_val.txt": "a",
                "test.txt": "d",
            },
            [(THREE, 0, 0), (THREE, 1, 0)],
        ),
        (
            {
                "train_benign.txt": "a",
                "train_tumour.txt": "b",
                "test_benign.txt": "b",
                "test_tumour.txt": "c",
            },
            [({"train": 2, "test": 2}, 1, 0)],
        ),
        (
            {"train.txt": "a", "test.txt": "b", "holdout.txt": "b"},
            [({"train": 1, "test": 1, "holdout": 1}, 1, 0)],
        ),
        ({"train.csv": "slide_id / a / b", "test.csv": "slide_id / c"}, [(TWO, 0, 0)]),
        ({"train.csv": "0 / a / b", "test.csv": "0 / c"}, [(TWO, 0, 0)]),
    ],
)
def test_files_and_their_folder(tmp_path, files, expected):
    assert outcome(*write(tmp_path, files)) == outcome(tmp_path) == expected


def test_a_stray_file_is_no_part(tmp_path):
    write(tmp_path, {"train.txt": "a / b", "test.txt": "c", "notes.txt": "a", "config.json": "{}"})
    assert outcome(tmp_path) == [(TWO, 0, 0)]


@pytest.mark.parametrize(
    ("train", "test", "options"),
    [
        ("TCGA-ZZ-9000-01Z-00-DX1.svs", "TCGA-ZZ-9000-01Z-00-DX2", []),
        ("patient_004_node_1.tif", "patient_004_node_2.tif", []),
        ("SOB_B_F-14-90001AB", "SOB_B_F_14-90001CD/1.png", []),
        ("8863_idx5_x51_y1_class0.png", "8863_idx5_x1_y1_class1.png", []),
        ("b07_a.png", "b7_b.png", ["--pattern", r"b(?P<patient>\d+)_"]),
    ],
)
def test_names_that_carry_a_patient(tmp_path, train, test, options):
    assert outcome(*write(tmp_path, {"train.txt": train, "test.txt": test}), *options)[0][1:] == (0, 1)


def test_a_part_that_lacks_a_class_is_noted(tmp_path):
    table = {"image": list("abcd"), "label": ["oak", "Elm", "elm", "elm"], "fold": [0, 0, 1, 1]}
    result = as_json("check-split", save(tmp_path / "s.csv", table))
    assert not result["leak"] and "fold 1 has one class, 'elm', and lacks 'oak'." in result["notes"]


def test_near_copies_leak_and_blank_glass_does_not(tmp_path):
    def tissue(seed):
        coarse = np.random.default_rng(seed).integers(0, 256, (16, 16, 3), np.uint8)
        return Image.fromarray(coarse).resize((128, 128), Image.Resampling.BICUBIC)

    for seed, part in enumerate(("train", "test")):
        (tmp_path / part).mkdir()
        tissue(seed).save(tmp_path / part / f"{seed}.png")
        for name in ("glass", f"glass{seed}"):
            Image.new("RGB", (128, 128), (245, 245, 245)).save(tmp_path / part / f"{name}.png")
    assert not as_json("check-split", tmp_path)["leak"]
    tissue(0).transpose(Image.Transpose.TRANSVERSE).resize((96, 96)).save(tmp_path / "test/copy.jpg")
    listed = pd.Series([str(file.relative_to(tmp_path)) for file in tmp_path.glob("*/*")], name="path")
    for source in (tmp_path, save(tmp_path / "split.csv", listed)):
        (split,) = as_json("check-split", source)["splits"]
        assert split["examples"] == {"duplicate_pixels": [{"train": "train/0.png", "test": "test/copy.jpg"}]}
