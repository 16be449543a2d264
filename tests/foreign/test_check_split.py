"""`histobench check-split`, on splits whose leaks are planted or published."""

import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from tests.helpers import histobench, run
from tests.studies import fails_clearly
from tests.tables.users import as_json, breakhis_name, invoke, refusal, save

COUNTS = ("shared_images", "shared_slides", "shared_cases")
# They share one image, its slide and one more, and those two cases and one more.
TRAIN = [breakhis_name(1, slide) for slide in ("1", "2", "3A", "4")]
TEST = [breakhis_name(1, "1"), breakhis_name(1, "2", 2), breakhis_name(1, "3B"), breakhis_name(0, "5")]
PARTS = ["train"] * 4 + ["test"] * 4


def found(*arguments):
    return shared_in(as_json("check-split", *arguments))


def shared_in(result):
    return tuple(result[key] for key in COUNTS)


def picture(path, seed):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.random.default_rng(seed).integers(0, 256, (8, 8, 3), np.uint8)).save(path)


def lists(folder, **parts):
    for name, images in parts.items():
        (folder / f"{name}.txt").write_text("\n".join(images))
    return [folder / f"{name}.txt" for name in parts]


@pytest.mark.parametrize(
    "table",
    [
        {"filename": TRAIN + TEST, "split": PARTS},
        {"x": TRAIN + TEST, "y": ["Training", "TRAIN"] * 2 + ["Test", "testing"] * 2},
        {"image": TRAIN + [name.lower().replace("png", "jpg") for name in TEST], "set": [0] * 4 + [1] * 4},
        {"image": TRAIN + TEST, "fold": [0] * 4 + [1] * 4},
        {"path": [rf"C:\data\{part}\x\{name}" for part, name in zip(PARTS, TRAIN + TEST, strict=True)]},
        {"image": [f"aug_{name[:-4]}_r90.png" for name in TRAIN] + TEST, "grp": PARTS},
    ],
)
@pytest.mark.parametrize("index", [False, True])
def test_one_table(tmp_path, table, index):
    assert found(save(tmp_path / "s.csv", table, index=index)) == (1, 2, 3)


@given(st.lists(st.tuples(st.integers(1, 4), st.sampled_from("AB"), st.integers(1, 2), st.integers(0, 2))))
def test_counts_equal_those_of_sets(tmp_path_factory, rows):
    rows = [(8, "A", 1, 0), (9, "A", 1, 1), *rows]
    table = {
        "image": [breakhis_name(1, f"{case}{slide}", number) for case, slide, number, _ in rows],
        "part": [("train", "test", "val")[row[3]] for row in rows],
    }
    expected = tuple(
        len({a[:depth] for a in rows for b in rows if a[:depth] == b[:depth] and a[3] != b[3]})
        for depth in (3, 2, 1)
    )
    assert found(save(tmp_path_factory.mktemp("split") / "s.csv", table)) == expected


def test_a_file_per_part(tmp_path):
    assert found(*lists(tmp_path, train=TRAIN, test=TEST)) == (1, 2, 3)
    assert found(tmp_path) == (1, 2, 3)
    assert found(*lists(tmp_path, a=TRAIN, b=TEST)) == (1, 2, 3)
    tables = [
        save(tmp_path / f"X_{n}.csv", {"file": t, "y": 1}) for n, t in (("train", TRAIN), ("val", TEST))
    ]
    assert found(*tables) == (1, 2, 3)


def test_each_fold_is_a_split(tmp_path):
    names = [breakhis_name(1, slide) for slide in ("1A", "2", "3", "1B")]
    folds = [["train", "train", "test", "test"], ["train", "test", "test", "train"]]
    long = save(
        tmp_path / "l.csv", {"fold": [1] * 4 + [2] * 4, "grp": np.ravel(folds), "filename": names * 2}
    )
    wide = save(tmp_path / "w.csv", {"image": names, "fold1": folds[0], "fold2": folds[1]})
    for number, parts in enumerate(folds, 1):
        for name, part in zip(names, parts, strict=True):
            picture(tmp_path / f"tree/fold{number}/{part}/100X/{name}", names.index(name))
    for source in (long, wide, tmp_path / "tree"):
        result = as_json("check-split", source)
        assert list(map(shared_in, result["splits"])) == [(0, 0, 1), (0, 0, 0)]
        assert shared_in(result) == (0, 0, 1) and result["duplicate_pixels"] == 0


def test_folds_beside_a_fixed_test_part_are_checked_too(tmp_path):
    names = [breakhis_name(1, slide) for slide in ("1A", "1B", "2", "3")]
    table = {"image": names, "fold": [0, 1, 1, None], "split": ["train"] * 3 + ["test"]}
    splits = as_json("check-split", save(tmp_path / "s.csv", table))["splits"]
    assert [(split["parts"], split["shared_cases"]) for split in splits] == [
        ({"train": 3, "test": 1}, 0),
        ({"fold 0": 1, "fold 1": 2}, 1),
    ]


def test_folders(tmp_path):
    for part, name in zip(PARTS, TRAIN + TEST, strict=True):
        picture(tmp_path / part / "malignant" / name, (TRAIN + TEST).index(name))
    (tmp_path / "train" / f"._{TEST[3]}").write_text("junk")
    assert found(tmp_path) == found(tmp_path / "train", tmp_path / "test") == (1, 2, 3)


def test_pixels_decide_where_names_say_nothing(tmp_path):
    for seed, name in enumerate(["train/1.png", "train/2.png", "test/1.png"]):
        picture(tmp_path / name, seed)
    assert invoke("check-split", tmp_path).exit_code == 0
    picture(tmp_path / "test/copy.bmp", 1)
    result = as_json("check-split", tmp_path)
    assert (result["leak"], result["duplicate_pixels"], result["shared_images"]) == (True, 1, 0)
    assert result["splits"][0]["examples"] == {
        "duplicate_pixels": [{"test": "test/copy.bmp", "train": "train/2.png"}]
    }


def test_pixels_of_listed_images(tmp_path):
    for name, seed in (("a.png", 0), ("b.png", 1), ("c.tif", 0)):
        picture(tmp_path / "far" / name, seed)
    (tmp_path / "far/d.png").write_text("damaged")
    paths = lists(tmp_path, train=["a.png", "b.png"], test=["c.tif", "d.png"])
    blind = as_json("check-split", *paths)
    assert not blind["leak"] and blind["checked"] == ["shared_images"] and len(blind["not_checked"]) == 3
    result = as_json("check-split", *paths, "--images", tmp_path / "far")
    assert result["duplicate_pixels"] == 1 and "pixels of 1 of 4 rows: 'd.png'." in result["not_checked"]
    (tmp_path / "far").rename(tmp_path / "images")
    assert as_json("check-split", *paths) == result


def test_a_manifest_gives_patients_and_pixels_and_names_give_the_rest(tmp_path):
    names = ["a.png", "b.png", "c.png"]
    facts = {"image": names, "path": names, "label": "x", "patient": list("pqp"), "slide": "", "group": ""}
    manifest = save(tmp_path / "manifest.csv", facts | {"pixel_hash": list("122")})
    paths = lists(tmp_path, train=names[:2] + TRAIN, test=names[2:] + TEST)
    result = as_json("check-split", *paths, "--manifest", manifest)
    assert (*shared_in(result), result["duplicate_pixels"]) == (1, 2, 4, 1)


def test_own_columns(tmp_path):
    table = {"image": list("abcd"), "patient": ["007", "p1", "7.0", "p2"], "slide": [1, 1, 2, 1]}
    assert found(save(tmp_path / "s.csv", table | {"split": PARTS[2:6]})) == (0, 0, 1)
    path = save(tmp_path / "s.csv", {"k": list("abcd"), "who": list("xyYz"), "is_valid": [0, 0, 1, 1]})
    assert found(path, "--image-column", "k", "--patient-column", "who", "--part-column", "is_valid") == (
        0,
        0,
        1,
    )


def test_spellings_of_a_patient_or_a_part_are_one(tmp_path):
    table = {"image": list("abcd"), "patient": ["José", "JOSE\u0301.", "b", "b"]}
    assert found(save(tmp_path / "s.csv", table | {"set": ["train", "é", "É", "e\u0301"]})) == (0, 0, 1)


def test_a_column_joins_the_cases_of_names(tmp_path):
    train = save(tmp_path / "train.csv", {"image": TRAIN[:2], "patient": ["P1", "P2"]})
    for name in (TEST[3], "biopsy.png"):
        assert found(train, save(tmp_path / "test.csv", {"image": [name], "patient": "P1"})) == (0, 0, 1)
        assert found(train, save(tmp_path / "test.csv", {"image": [name], "patient": "P3"})) == (0, 0, 0)


@pytest.mark.parametrize("form", ["{part}/{patient}/{label}/{n}.png", "{part}/{label}/{patient}/{n}.png"])
def test_folders_name_patients_as_in_a_study(tmp_path, form):
    places = [("train", "P01"), ("train", "P02"), ("train", "P03"), ("test", "P01"), ("test", "P04")]
    paths = [
        form.format(part=part, patient=patient, label=label, n=f"{part}{patient}{label}")
        for part, patient in places
        for label in ("tumour", "normal")
    ]
    for seed, path in enumerate(paths):
        picture(tmp_path / "tree" / path, seed)
    assert found(tmp_path / "tree") == found(save(tmp_path / "s.csv", {"path": paths})) == (0, 0, 1)


def test_folders_of_data_sets_are_no_patients(tmp_path):
    paths = [
        f"{part}/{source}/{label}/{part}{source}{label}.png"
        for part in ("train", "test")
        for source in ("Bach", "Bracs")
        for label in ("tumour", "normal")
    ]
    assert found(save(tmp_path / "s.csv", {"path": paths})) == (0, 0, 0)


def test_a_rounded_id_is_refused(tmp_path):
    table = {"image": ["a", "b"], "patient": ["1.23457E+11", "123456789012"], "split": ["train", "test"]}
    assert "line 2: a spreadsheet has rounded" in refusal("check-split", save(tmp_path / "s.csv", table))


def test_runs_are_separate_splits_only_if_they_list_the_images_again(tmp_path):
    table = {"patient": list("pqqp"), "run": [1, 1, 2, 2], "split": ["train", "test"] * 2}
    assert found(save(tmp_path / "s.csv", table | {"image": list("abcd")})) == (0, 0, 2)
    assert found(save(tmp_path / "s.csv", table | {"image": list("abba")})) == (0, 0, 0)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("s.csv", "train,test,external\na,b,a\n"),
        ("s.json", '{"train": ["a"], "test": ["b"], "external": ["a"]}'),
    ],
)
def test_an_external_list_is_a_part(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert found(tmp_path / name) == (1, 0, 0)


def test_osteosarcoma_names(tmp_path):
    train = ["Case-3-C21-1-2.jpg", "Case 4 C22-1-2.jpg"]
    assert found(*lists(tmp_path, train=train, test=["Case-48-P5-C21-1-2.jpg", "Case-4-C22-3-4.jpg"])) == (
        0,
        1,
        1,
    )


def test_one_part_is_no_split(tmp_path):
    (path,) = lists(tmp_path, train=TRAIN)
    assert "in one part" in refusal("check-split", path)
    (tmp_path / "empty").mkdir()
    assert "no images and no tables" in refusal("check-split", tmp_path / "empty")


def test_text_stays_text(tmp_path):
    table = {"image": ["a", "b"], "patient": "\x1b[2J<b>&_%", "split": ["=1+1", "[red]"]}
    text = invoke("check-split", save(tmp_path / "s.csv", table)).stdout
    assert "<B>&_% in =1+1 and [red]" in text and "\x1b" not in text


def test_real_file_with_windows_paths(shared):
    result = as_json("check-split", shared / "data/user-files/split-windows-paths.csv")
    assert result["splits"][0]["parts"] == {"train": 5491, "validation": 1072, "test": 1346}
    assert shared_in(result) == (0, 0, 4)


def test_official_folds(shared):
    folder = shared / "data/mkfold"
    expected = list(zip([0] * 5, [1, 0, 1, 0, 1], [8, 6, 7, 7, 6], strict=True))
    assert list(map(shared_in, as_json("check-split", folder)["splits"])) == expected
    assert found(folder / "dsfold1.txt") == expected[0]
    two = as_json("check-split", folder / "dsfold2.txt", folder / "dsfold3.txt")
    assert list(map(shared_in, two["splits"])) == expected[1:3]


def test_a_study_s_own_split_by_patient_has_no_leak(prepared):
    results = prepared / "results/demo"
    split = results / "splits/patient_kfold.csv"
    result = as_json("check-split", split, "--manifest", results / "manifests/demo.csv")
    assert not result["leak"] and not result["not_checked"]
    assert len(result["splits"]) == pd.read_csv(split)["fold"].nunique()


def test_exit_codes_and_imports(tmp_path):
    command = (sys.executable, "-X", "importtime", "-c", "from histobench.cli import main; main()")
    result = run(*command, "check-split", *lists(tmp_path, train=TRAIN, test=TEST))
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert result.returncode == 1 and "Leak: parts share images (1)" in result.stdout
    assert "pandas" in imported and imported.isdisjoint(["keras", "tensorflow", "jax", "sklearn", "numba"])
    assert histobench("check-split", *lists(tmp_path, train=TRAIN, test=TEST[3:])).returncode == 0
    fails_clearly(histobench("check-split", tmp_path / "absent.csv"), "absent.csv")
