import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from histobench.core.errors import InputError
from histobench.datasets.layouts.breakhis import parse_name
from histobench.datasets.manifest import summary
from histobench.datasets.recognise import recognise
from histobench.datasets.sources.places import dataset_folder
from tests.datasets.reading import dataset, read
from tests.helpers import stage, write_params

NAMES = ["SOB_B_A-14-22549AB-400-001.png", "SOB_B_A-14-22549G-400-001.png", "SOB_M_DC-14-2523-400-010.png"]
LAYOUTS = {
    "official": ["BreaKHis_v1/histology_slides/breast/benign/SOB/adenosis/slide/400X"],
    "doubled": ["BreaKHis_v1/BreaKHis_v1/histology_slides/breast"],
    "one magnification": ["BreaKHis 400X/train/benign"],
    "mkfold": [f"fold{fold}/train/400X" for fold in range(1, 6)],
    "two trees": ["binary/400X", "multiclass/400X"],
}


def test_official_names(official_names):
    names = list(map(parse_name, official_names))
    assert len({name.slide for name in names}) == 81
    assert len({name.patient for name in names}) == 70
    assert len({name.patient for name in names if name.label == "benign"}) == 16
    assert parse_name("mammogram-14-1-100-001.png") is None


@pytest.mark.parametrize("layout", LAYOUTS)
def test_breakhis_reads_alike_in_every_layout(put, layout):
    for name in NAMES:
        put(f"flat/{name}", like=name)
        for folder in LAYOUTS[layout]:
            put(f"set/{folder}/{name}", like=name)
    manifest, facts = read("breakhis")
    assert manifest["image"].tolist() == NAMES
    assert manifest["group"].tolist() == ["14-22549", "14-22549", "14-2523"]
    assert facts["counts_by_magnification"] == {"400": {"benign": 2, "malignant": 1}}
    assert (facts["complete"], facts["original_size"], facts["duplicates"]) == (False, False, [])
    assert facts | {"given_split": None} == read("breakhis", "flat")[1]


def test_one_name_with_different_pixels(put):
    put(f"set/a-resized/{NAMES[0]}", size=(3, 3))
    put(f"set/original/{NAMES[0]}")
    put("set/plot.png")
    manifest, facts = read("breakhis")
    assert manifest["path"].tolist() == [f"original/{NAMES[0]}"]
    assert facts["left_out"] == ["plot.png"]
    put(f"set/normalised/{NAMES[0]}")
    with pytest.raises(InputError, match=r"normalised.*original.*different pixels"):
        read("breakhis")


def test_real_breakhis(shared):
    manifest, facts = read("breakhis", shared / "data/BreaKHis_v1")
    assert facts["images"] == 281
    assert facts["counts_by_magnification"]["100"] == {"benign": 111, "malignant": 148}
    assert manifest[manifest["magnification"] == 100]["patient"].nunique() == 29
    assert (facts["complete"], facts["original_size"], facts["generated"]) == (False, True, False)


def test_real_osteosarcoma_in_both_releases(shared, put):
    source = shared / "data/Osteosarcoma-UT"
    manifest, facts = read("osteosarcoma", source)
    assert facts["counts"] == {"necrotic": 20, "non_tumor": 20, "viable": 20}
    assert facts["label_file_counts"] == {"mixed": 53, "necrotic": 263, "non_tumor": 536, "viable": 292}
    assert (facts["label_file_patients"], facts["unit"], facts["original_size"]) == (4, "slide", True)
    assert set(manifest["patient"]) == {"Case-3", "Case-4", "Case-48", "P9"}
    for file in source.glob("*/*/*"):
        folder = Path("set", file.parts[-3].replace("-", "_"), file.parts[-2])
        folder.mkdir(parents=True, exist_ok=True)
        name = file.name.replace("48-P5-", "48 - P5 ").replace("Case-", "Case ").replace(".csv", "+.csv")
        (folder / name).symlink_to(file)
    assert read("osteosarcoma")[1] == facts


def test_osteosarcoma_slides_mixed_tiles_and_label_faults(put):
    for tile in ("Case-4-C21-1-1", "Case-48-P5-C21-1-1", "Case-4-C21-2-2"):
        put(f"set/{tile}.jpg")
    with pytest.raises(InputError, match="has no labels"):
        read("osteosarcoma")
    labels = Path("set/PathologistValidation.csv")
    rows = "zannotated,Non-Tumor\nCase 4 C21-1-1.jpg,Viable\nCase 48 - P5 C21-1-1.jpg,Non-Viable-Tumor\n"
    labels.write_text(rows)
    with pytest.raises(InputError, match="no label file names this tile"):
        read("osteosarcoma")
    rows += "Case 4 C21-2-2.jpg,viable: non-viable\n"
    labels.write_text(rows)
    found = read("osteosarcoma")[0][["label", "group"]].to_numpy().tolist()
    assert found == [["viable", "Case-4-C21"], ["necrotic", "Case-48-P5-C21"]]
    labels.write_text(rows + "Case 4 C21-1-1.jpg,Non-Tumor\n")
    with pytest.raises(InputError, match=r"line 5: .* non_tumor here, and viable elsewhere"):
        read("osteosarcoma")


@pytest.mark.parametrize("prefixes", [("", ""), ("export/2024/", "export/2024/"), ("train/", "Test/")])
def test_folder_per_class(put, prefixes):
    put(f"set/{prefixes[0]}be\u0301nin/1.png")
    put(f"set/{prefixes[1]}tumour/1.png")
    put(f"set/{prefixes[0]}tumour/deeper/my scan.BMP")
    manifest, facts = read("folders")
    assert facts["counts"] == {"bénin": 1, "tumour": 2}
    assert manifest["image"].is_unique and "my scan.BMP" in set(manifest["image"])
    assert (facts["unit"], facts["groups"], facts["complete"]) == (None, 0, None)
    assert recognise(Path("set")).labels == ["bénin", "tumour"]


def test_class_folders_in_another_letter_case_are_one_class(put):
    for path in ("test/benign/1.png", "train/Benign/2.png", "train/tumour/3.png"):
        put(f"set/{path}")
    assert read("folders")[1]["counts"] == {"benign": 2, "tumour": 1}


@pytest.mark.parametrize(
    ("images", "step", "message"),
    [
        ([], "ingest demo", "data/raw/demo: holds no PNG"),
        (NAMES, "ingest demo", f"{NAMES[2]}: the image is damaged"),
        (NAMES[:2], "split image_kfold", "task 'demo' needs the class 'malignant'"),
    ],
    ids=["empty folder", "corrupt image", "one class"],
)
def test_a_stage_gives_one_clear_error(put, tmp_path, images, step, message):
    write_params(tmp_path)
    Path("data/raw/demo").mkdir(parents=True)
    for name in images:
        put(f"data/raw/demo/{name}")
    if (last := Path("data/raw/demo", NAMES[2])).exists():
        last.write_bytes(last.read_bytes()[:90])
    if step.startswith("split"):
        assert stage("ingest", "demo", cwd=tmp_path).returncode == 0
    done = stage(*step.split(), cwd=tmp_path)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 2 and message in line


@pytest.mark.parametrize("form", ["zip", "gztar"])
def test_archive_reads_like_its_folder(put, form):
    put("set/a/1.png")
    put("set/b/2.png")
    archive = Path(shutil.make_archive("packed", form, ".", "set"))
    before = archive.read_bytes()
    manifest, facts = read("folders", archive)
    assert facts == read("folders")[1]
    assert archive.read_bytes() == before
    assert (dataset_folder(dataset("folders", archive)) / manifest["path"][0]).exists()
    put("set/b/3.png")
    shutil.make_archive("packed", form, ".", "set")
    assert read("folders", archive)[1]["images"] == 3


def test_duplicates_join_groups_in_a_chain(put):
    for name, like in {"1.png": "x", "2.bmp": "x", "3.png": "y", "4.tif": "y", "5.png": "z"}.items():
        put(f"set/{name}", like)
    table = "path,label,patient\n1.png,a,R\n2.bmp,a,Q\n3.png,a,Q\n4.tif,a,P\n5.png,b,S\n"
    manifest, facts = read("table", table=table)
    assert facts["duplicates"] == [["1.png", "2.bmp"], ["3.png", "4.tif"]]
    assert manifest["group"].tolist() == ["P", "P", "P", "P", "S"]
    assert (facts["patients"], facts["groups"]) == (4, 2)


def test_table_as_typed(put):
    for path in ("a/1.png", "b/1.png", "b/2.png"):
        put(f"set/{path}")
    clean = read("table", table="path,label,patient\na/1.png,x,007\nb/1.png,y,NA\nb/2.png,y,NA\n")[0]
    typed = "My study\n\nPatient ID;File;Class\n007;C:\\scans\\a\\1.png;x\nNA;b/1.PNG; y\n;;\nna;2;Y.\n"
    pd.testing.assert_frame_equal(read("table", table=typed)[0], clean)
    assert clean["patient"].tolist() == ["NA", "007", "NA"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a/9.png,x,P", "line 3: .* has no image 'a/9.png'"),
        ("a/2.png,x,P", "line 3: .* has no image 'a/2.png'"),
        ("b/2.png,x,", "line 3: column 'patient' has no value"),
        ("b/2.png,,P", "line 3: column 'label' has no value"),
        ("a/1.png,y,P", "line 3: .* listed before"),
    ],
)
def test_table_faults(put, rows, message):
    put("set/a/1.png")
    put("set/b/2.png")
    with pytest.raises(InputError, match=message):
        read("table", table=f"path,label,patient\na/1.png,x,P\n{rows}\n")


@pytest.mark.parametrize("header", ["", "image\n"])
def test_list_of_names(put, header):
    for name in NAMES:
        put(f"set/one/{name}", like=name)
        put(f"set/two/{name}", like=name)
    Path("set/one", NAMES[1]).write_text("not listed, so never opened")
    manifest, _ = read("breakhis", table=f"{header}{NAMES[2]}\nelsewhere/{NAMES[0]}\n")
    assert manifest["image"].tolist() == [NAMES[0], NAMES[2]]
    with pytest.raises(InputError, match="has no image 'SOB_B_F-14-9133-40-001"):
        read("breakhis", table=f"{header}SOB_B_F-14-9133-40-001.png\n{NAMES[0]}\n")


def test_recognise_the_real_sets(shared):
    found = recognise(shared / "data/BreaKHis_v1")
    assert (found.kind, list(map(len, found.groups[100].values()))) == ("breakhis", [10, 19])
    found = recognise(shared / "data/Osteosarcoma-UT")
    assert (found.kind, found.unit, list(found.images)) == ("osteosarcoma", "slide", [None])


def test_recognise_a_table_beside_its_images(put):
    put("set/images/1.png")
    put("set/images/2.png")
    Path("set/embeddings.csv").write_text("image,e0,e1\n1.png,0,1\n2.png,1,0\n")
    Path("set/labels.csv").write_text("path,label,patient\nimages/1.png,x,P\nimages/2.png,y,Q\n")
    found = recognise(Path("set"))
    assert recognise(Path("set/labels.csv")) == replace(found, folder=Path("set/images").resolve())
    assert (found.kind, found.table, found.unit) == ("table", Path("set/labels.csv"), "patient")


def test_equal_pixels_under_two_labels_are_counted(put):
    for path, like in {"a/1": "x", "a/2": "x", "a/3": "y", "b/4": "y", "b/5": "z"}.items():
        put(f"set/{path}.png", like)
    _, facts = read("folders")
    assert (len(facts["duplicates"]), facts["conflicting_duplicates"]) == (2, 1)
    assert "1 of them under different labels" in summary("set", facts)
