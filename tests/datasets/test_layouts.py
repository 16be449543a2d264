from pathlib import Path

import pytest

from histobench.core.errors import InputError
from histobench.core.formats import MANIFEST_COLUMNS
from histobench.datasets.identities import identify, may_identify
from histobench.datasets.manifest import summary
from histobench.datasets.recognise import recognise
from histobench.datasets.settings import Dataset
from tests.datasets.reading import dataset, read

TILE = "_CRC-Prim-HE-0{}.tif_Row_1_Col_151.tif"
# For each layout: files with their labels and groups, and the label files beside them.
MINIATURES = {
    "breakhis": (
        {
            "SOB_B_A-14-22549AB-40-001.png": ("benign", "14-22549"),
            "SOB_M_DC-14-2-40-001.png": ("malignant", "14-2"),
        },
        {},
    ),
    "osteosarcoma": (
        {"Case-3-A1-1-1.jpg": ("viable", "Case-3-A1"), "P9-B2-1-1.jpg": ("non_tumor", "P9-B2")},
        {"PathologistValidation.csv": "Case 3 A1-1-1.jpg,Viable\nP9 B2-1-1.jpg,Non-Tumor\n"},
    ),
    "kather": (
        {
            "tiles/01_TUMOR/1A0" + TILE.format("3_009"): ("tumor", "CRC-Prim-HE-03"),
            "tiles/02_STROMA/1A1" + TILE.format("1b"): ("stroma", "CRC-Prim-HE-01"),
            "tiles/08_EMPTY/1A2" + TILE.format("2_copy"): ("empty", "CRC-Prim-HE-02"),
        },
        {},
    ),
    "folders": ({"a/1.png": ("a", ""), "b/2.png": ("b", "")}, {}),
    "table": (
        {"1.png": ("a", "P"), "2.png": ("b", "Q")},
        {"labels.csv": "path,label,patient\n1.png,a,P\n2.png,b,Q\n"},
    ),
}


@pytest.mark.parametrize("kind", Dataset.kinds())
def test_every_layout_keeps_the_contract(put, kind):
    images, tables = MINIATURES[kind]
    for path in images:
        put(f"set/{path}")
    for name, text in tables.items():
        Path("set", name).write_text(text)
    found, layout = recognise(Path("set")), Dataset.named(kind)
    assert found.kind == kind
    keys = {"table": found.table and found.table.read_text()}
    manifest, facts = read(kind, **keys)
    assert list(manifest) == MANIFEST_COLUMNS and manifest["image"].is_monotonic_increasing
    assert {row.path: (row.label, row.group) for row in manifest.itertuples()} == images
    assert (facts["kind"], facts["unit"]) == (kind, found.unit)
    assert summary("set", facts).startswith(f"set: {len(images)} images")
    if layout.card:
        assert facts["title"] and facts["tissue"] and "doi:" in facts["citation"]
        assert (facts["complete"], facts["original_size"]) == (False, False)
        assert {*manifest["label"], *manifest["subtype"]} - {""} <= set(facts["class_titles"])
        for path, (_, group) in images.items():
            assert may_identify(path) and identify(path.lower()).group == group
    else:
        assert (facts["title"], facts["complete"], facts["class_titles"]) == (None, None, {})
    put("other/plot.png")
    with pytest.raises(InputError):
        read(kind, "other", **keys)


def test_a_copy_with_the_official_counts_is_complete(put, monkeypatch):
    for path in MINIATURES["kather"][0]:
        put(f"set/{path}", size=(150, 150))
    put("set/larger/CRC-Prim-HE-01_APPLICATION.tif")
    monkeypatch.setitem(Dataset.named("kather").official, "counts", {"tumor": 1, "stroma": 1, "empty": 1})
    _, facts = read("kather")
    assert (facts["complete"], facts["original_size"], facts["unit"]) == (True, True, "slide")
    assert facts["left_out"] == ["larger/CRC-Prim-HE-01_APPLICATION.tif"]


def folders(put, paths, **keys):
    """Each folder's label, group and part, as `label|group|part`."""
    for number, path in enumerate(paths):
        put(f"set/{path}/{number:02}.png")
    manifest, _ = read("folders", **keys)
    return ["|".join(row) for row in manifest[["label", "group", "part"]].to_numpy()]


@pytest.mark.parametrize(
    "expected",
    [
        {"Training Set/normal": "normal||train", "Test Set/tumour": "tumour||test"},
        {"train_images/all/a": "a||train", "train_images/all/b": "b||train", "val-2/all/a": "a||validation"},
        {"a/train": "a||train", "a/test": "a||test", "b/train": "b||train"},
        {"train_benign": "benign||train", "test_benign": "benign||test", "train_tumour": "tumour||train"},
        {"test_data/a": "a||", "test_data/b": "b||"},
        {"40X/a": "a||", "100X/a": "a||", "100X/b": "b||"},
        {"fold1/a": "a||", "fold2/b": "b||"},
        {"P1/a": "a|P1|", "P1/b": "b|P1|", "P1/c": "c|P1|", "P2/a": "a|P2|"},
        {"8863/0": "0|8863|", "8863/1": "1|8863|", "8864/0": "0|8864|", "9022/1": "1|9022|"},
        {"Lee/benign": "benign|Lee|", "Lee/tumour": "tumour|Lee|", "Roy/benign": "benign|Roy|"},
        {"train/007/s1/a": "a|007|train", "train/007/s2/b": "b|007|train", "test/7/s3/a": "a|007|test",
         "test/8/s4/b": "b|8|test"},
        {"a/P1": "a|P1|", "a/P2": "a|P2|", "b/P1": "b|P1|", "b/P3": "b|P3|"},
        {"benign/1": "benign|1|", "benign/2": "benign|2|", "G1/1": "G1|1|", "G2/1": "G2|1|"},
        {"a/left": "a||", "a/right": "a||", "b/left": "b||", "c/left": "c||"},
        {"a/batch1": "a||", "a/batch2": "a||", "b/batch1": "b||"},
        {"colon_image_sets/colon_aca": "colon_aca||", "colon_image_sets/colon_n": "colon_n||",
         "lung_image_sets/lung_n": "lung_n||"},
        {"a/x/P1": "a|P1|", "a/x/P2": "a|P2|", "a/y/P3": "a|P3|", "b/z/P4": "b|P4|"},
        {"a/Lee/s1": "a||", "a/Lee/s2": "a||", "b/Roy/s1": "b||", "b/Roy/s2": "b||"},
        {"original/benign": "benign||", "augmented/benign": "benign||", "augmented/tumour": "tumour||"},
        {"raw/P1/benign": "benign|P1|", "resized/P1/benign": "benign|P1|", "raw/P2/tumour": "tumour|P2|"},
        {"normal": "normal||", "a/tumour": "a||", "a/stroma": "a||", "b/tumour": "b||"},
    ],
    ids=lambda expected: next(iter(expected)),
)  # fmt: skip
def test_what_folders_stand_for(put, expected):
    assert folders(put, expected) == list(expected.values())


def test_levels_say_what_names_cannot(put):
    paths = ["Lee/a", "Lee/b", "Roy/a"]
    assert folders(put, paths, levels=["patient", "class"]) == ["a|Lee|", "b|Lee|", "a|Roy|"]
    with pytest.raises(ValueError, match="needs `class` once"):
        dataset("folders", levels=["patient"])


@pytest.mark.parametrize(
    ("outer", "inner", "classes"),
    [
        ("0 1", "original augmented", "0 1"),
        ("class_0 class_1", "aperio hamamatsu", "class_0 class_1"),
        ("gleason3 gleason4 gleason5", "biopsy resection", "gleason3 gleason4 gleason5"),
        ("grade1 grade2 grade3", "slide1 slide2", "grade1 grade2 grade3"),
        ("Smith Jones Lee", "tumour stroma", "tumour stroma"),
        ("P1 P2 P3", "low high", "low high"),
    ],
)
def test_a_digit_does_not_make_a_class_a_patient(put, outer, inner, classes):
    found = folders(put, [f"{one}/{other}" for one in outer.split() for other in inner.split()])
    assert {entry.partition("|")[0] for entry in found} == set(classes.split())


@pytest.mark.parametrize(
    ("paths", "said"),
    [
        (["T1/x", "T1/y", "T2/x", "T2/y"], "either name may be the class"),
        (["NCT-CRC-HE-100K/ADI", "NCT-CRC-HE-100K/TUM", "CRC-VAL-HE-7K/ADI"], "inside 'NCT-CRC-HE-100K'"),
        (["8863/0", "8864/1", "IDC/8863/0", "IDC/8864/1"], "'8863' stands both on its own and inside 'IDC'"),
        (["P01", "P02", "P03"], "look like patients"),
    ],
)
def test_folders_that_do_not_tell_their_classes_are_refused(put, paths, said):
    with pytest.raises(InputError, match=said):
        folders(put, paths)


@pytest.mark.parametrize("other", ["P1", "figures", "not_used", "P1/tumour/masks", "Masks/P1/tumour"])
def test_overviews_and_masks_are_left_out_and_change_no_class(put, other):
    for path in ("P1/tumour/1.png", "P1/normal/2.png", "P2/tumour/3.png", f"{other}/4.png"):
        put(f"set/{path}")
    manifest, facts = read("folders")
    assert manifest["label"].tolist() == ["tumour", "normal", "tumour"]
    assert manifest["group"].tolist() == ["P1", "P1", "P2"]
    assert facts["left_out"] == [f"{other}/4.png"]


@pytest.mark.parametrize(
    ("name", "stray"),
    [("P{}/1.png", "loose.png"), ("P{}/1.png", "extra/1.png"), ("TCGA-AA-000{}_1.png", "example.png")],
)
def test_a_stray_image_does_not_cost_the_set_its_patients(put, name, stray):
    for patient in range(10):
        put(f"set/{'ab'[patient % 2]}/{name.format(patient)}")
    put(f"set/a/{stray}")
    with pytest.raises(InputError, match=f"tells its patient or slide, but for 'a/{stray}'"):
        read("folders")


@pytest.mark.parametrize("loose", ["a", "z"])
def test_a_class_without_patients_is_not_one_patient(put, loose):
    for path in (f"{loose}/{loose}.png", "b/P1/m.png", "b/P2/n.png"):
        put(f"set/{path}")
    manifest, facts = read("folders", levels=["class", "patient"])
    assert (facts["unit"], facts["unidentified"]) == (None, [f"{loose}/{loose}.png"])
    assert set(manifest["group"]) == {""}


def test_no_image_of_a_class_is_passed_over_for_its_format(put):
    put("set/a/1.png")
    put("set/b/2.jfif")
    assert read("folders")[1]["counts"] == {"a": 1, "b": 1}
    put("set/c/3.gif")
    with pytest.raises(InputError, match=r"3\.gif: damaged, or not a PNG"):
        read("folders")
