from pathlib import Path

import pandas as pd
import pytest

from histobench.core.errors import InputError
from histobench.datasets.layout import read_layout
from histobench.datasets.recognise import recognise
from histobench.workspace.new_params import new_params
from tests.datasets.reading import dataset, read

BENIGN, MALIGNANT = "SOB_B_A-14-1-400-001.png", "SOB_M_DC-14-2-400-001.png"
FILES = ["P1/tiles/x.png", "P1/tiles/y.png", "P2/tiles/z.png", "w.png"]


def paths_of(put, cells, files=FILES):
    for file in files:
        put(f"set/{file}")
    manifest, _ = read("table", table="path,label\n" + "".join(f"{cell},a\n" for cell in cells))
    return sorted(manifest["path"])


@pytest.mark.parametrize("missing", ["P0/tiles/x.png", "P0/w.png", "tiles/x.png", "P0/P1/tiles/x.png"])
def test_a_listed_path_never_matches_a_file_in_another_folder(put, missing):
    with pytest.raises(InputError, match=f"line 3: .* has no image '{missing}'"):
        paths_of(put, [FILES[1], missing, FILES[2]])


@pytest.mark.parametrize("start", ["", "./", "../set/", "/home/lee/set/", "D:\\scans\\"])
def test_paths_may_all_start_elsewhere(put, start):
    assert paths_of(put, [start + file for file in FILES]) == FILES


def test_paths_may_lack_the_folders_of_a_split(put):
    files = ["all/test/b/2.png", "all/train/a/1.png"]
    assert paths_of(put, ["a/1.png", "b/2.png"], files) == files


def test_the_users_labels_beside_breakhis_win_or_are_refused(put):
    put(f"set/{BENIGN}")
    put(f"set/{MALIGNANT}")
    table = f"image,label\n{BENIGN},malignant\n{MALIGNANT},benign\n"
    Path("set/labels.csv").write_text(table)
    found = recognise(Path("set"))
    assert (found.kind, found.table, found.unit) == ("table", Path("set/labels.csv"), "patient")
    manifest, _ = read("table", table=table)
    assert manifest[["label", "group", "subtype", "magnification"]].iloc[0].tolist() == [
        "malignant",
        "14-1",
        "A",
        400,
    ]
    with pytest.raises(InputError, match=r"labels\.csv: line 2: .* 'malignant' here, but 'benign'"):
        read("breakhis")
    with pytest.raises(InputError, match=r"table\.csv: line 3: .* 'low' here, but 'malignant'"):
        read("breakhis", table=f"image,label\n{BENIGN},low\n{MALIGNANT},low\n")
    Path("set/labels.csv").write_text(f"image,label\n{BENIGN},0\n{MALIGNANT},1\n")
    assert read("breakhis")[1]["counts"] == {"benign": 1, "malignant": 1}


def test_a_table_gives_subtypes_magnifications_and_parts(put):
    for name in "123":
        put(f"set/{name}.png")
    table = "path,label,Subtype,Magnification,set,Split\n"
    table += "1.png,a,s,40X,A,Training\n2.png,b,t,100,B,val\n3.png,b,,,B,\n"
    manifest, facts = read("table", table=table)
    assert manifest["subtype"].tolist() == ["s", "t", ""]
    assert manifest["part"].tolist() == ["train", "validation", ""]
    assert facts["counts_by_magnification"] == {"40": {"a": 1}, "100": {"b": 1}}


def test_a_list_gives_folders_their_patients_and_parts(put):
    put("set/a/1.png")
    put("set/b/2.png")
    manifest, _ = read("folders", table="path,patient,split\na/1.png,P,train\nb/2.png,Q,test\n")
    assert manifest[["label", "group", "part"]].to_numpy().tolist() == [
        ["a", "P", "train"],
        ["b", "Q", "test"],
    ]


def test_a_real_table_with_another_machines_paths_and_slides_for_patients(shared, put):
    table = shared / "data/user-files/split-windows-paths.csv"
    for path in pd.read_csv(table)["path"]:
        file = Path("set", *path.split("\\")[4:])
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    layout = read_layout(dataset("table", table=table), Path("set"))
    entries = pd.DataFrame(layout.entries)
    assert entries["part"].value_counts().to_dict() == {"train": 5491, "validation": 1072, "test": 1346}
    assert (set(entries["label"]), layout.unit) == ({"benign", "malignant"}, "patient")
    assert entries[["patient", "group"]].nunique().tolist() == [81, 70]
    assert (entries.groupby("group")["part"].nunique() > 1).sum() == 4


@pytest.fixture
def two_folders(put):
    """The paths of six images in each of `set/a` and `set/b`."""
    paths = [f"{label}/{number}.png" for label in "ab" for number in range(6)]
    for path in paths:
        put(f"set/{path}")
    return paths


def notes_of(path):
    return "\n".join(new_params("\n\nstudy: {}\n", Path("study"), Path(path))[1])


def test_a_tiles_place_is_not_its_label(two_folders):
    Path("set/tiles.csv").write_text("tile,x,y\n" + "".join(f"{path},0,{path[2]}\n" for path in two_folders))
    assert "Not used, as no columns `path` and `label` could be read: 'tiles.csv'" in notes_of("set")
    assert read("table", table="tile,x,y,label\na/1.png,0,0,c\na/2.png,0,9,c\n")[1]["counts"] == {"c": 2}


def test_labels_that_cannot_be_read_are_not_passed_over(two_folders):
    Path("set/labels.csv").write_text("path,label\na/1.png,bénin\n", encoding="cp1252")
    with pytest.raises(InputError, match=r"labels\.csv: not UTF-8"):
        recognise(Path("set"))


def test_a_refusal_names_the_table_that_was_not_used(put):
    put("set/1.png")
    Path("set/train.csv").write_text("image_id,grade\n1.png,2\n")
    with pytest.raises(InputError, match=r"holds no image in a folder .* 'train\.csv'"):
        recognise(Path("set"))


def test_a_minus_is_a_class_and_na_is_none(two_folders, put):
    rows = [f"{path},{'+' if path < 'b' else '-'}\n" for path in two_folders]
    for number in range(6):
        put(f"set/c/{number}.png")
        rows.append(f"c/{number}.png,NA\n")
    Path("set/labels.csv").write_text("path,label\n" + "".join(rows))
    notes = notes_of("set")
    assert "'+' is positive, '-' negative" in notes and "no class: 'NA'" in notes


def test_a_linked_folder_does_not_widen_a_tables_data_set(two_folders):
    Path("set/a").rename("elsewhere")
    Path("set/a").symlink_to("../elsewhere")
    Path("set/labels.csv").write_text("path,label\na/1.png,a\nb/1.png,b\n")
    assert recognise(Path("set/labels.csv")).folder == Path("set").resolve()


@pytest.mark.parametrize("columns", ["pid,note", "Patient name,slide", "patient,pid"])
def test_patients_under_other_names(two_folders, columns):
    manifest, _ = read("table", table=f"path,label,{columns}\na/1.png,a,P,1\nb/1.png,b,P,2\n")
    assert manifest["group"].tolist() == ["P", "P"]


def test_a_pattern_for_slides_does_not_divide_a_tables_patient(two_folders):
    table = "path,label,patient\na/1.png,a,P\nb/2.png,b,P\n"
    manifest, _ = read("table", table=table, pattern=r"(?P<slide>\d)")
    assert manifest[["slide", "group"]].to_numpy().tolist() == [["1", "P"], ["2", "P"]]
