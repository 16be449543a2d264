"""Tables as people save them give the cells that were meant."""

import csv

import openpyxl
import pandas as pd
import polars
import pytest
from hypothesis import given
from hypothesis import strategies as st

from histobench.core.errors import InputError
from histobench.tables import cells
from histobench.tables.by_image import (
    manifest_rows,
    part_named,
    read_image_table,
    read_item_table,
    read_number_table,
)
from histobench.tables.columns import find_column, numbers, parse_number, read_rows, read_table

FORMS = {
    "plain": "image,score\na.png,0.25\né b.png,1\n",
    "Windows": "\ufeffimage,score\r\na.png,0.25\r\né b.png,1",
    "old Mac": "image,score\ra.png,0.25\ré b.png,1\r",
    "semicolons": "image;score\na.png;0,25\né b.png;1\n",
    "tabs": "image\tscore\na.png\t25%\né b.png\t100 %\n",
    "bars": "image|score\na.png|2.5E-1\né b.png|1\n",
    "padding": ' Image , "SCORE"\n a.png , 0.25\n"é b.png", 1 \n',
    "title": "Results, final\n\nimage,score\na.png,0.25\n,\n\né b.png,1\n",
    "empty columns": ",image,score,,\n,a.png,0.25,,\n,é b.png,1,,\n",
    "index": ",image,score\n0,a.png,0.25\n1,é b.png,1\n",
    "names as index": ",score\na.png,0.25\né b.png,1\n",
    "joined": "image,score\na.png,0.25\nimage,score\né b.png,1\n",
    "Markdown": "# Run\n\n| image | score |\n|:--|--:|\n| `a.png` | **0.25** |\n| é b.png | 1 |\n",
    "printed": "image,score\na.png,[0.25]\né b.png,\"tensor([1.], device='cuda:0')\"\n",
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "table.csv"


@pytest.mark.parametrize("form", FORMS)
def test_forms(path, form):
    path.write_bytes(FORMS[form].encode())
    for table, image_column, *_ in (read_image_table(path), read_number_table(path)):
        assert list(table[image_column]) == ["a.png", "é b.png"]
        assert list(numbers(table, find_column(table, ["score"], path), path)) == [0.25, 1]


@given(
    st.lists(st.text('ab,;|"\n é=', max_size=6), min_size=2, max_size=8), st.sampled_from(",;\t")
)  # fmt: skip
def test_reads_what_the_csv_module_writes(tmp_path_factory, texts, separator):
    path = tmp_path_factory.mktemp("csv") / "table.csv"
    rows = [[f"{number}.png", f"x{text}x", "1"] for number, text in enumerate(texts)]
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows([["image", "note", "y"], *rows])
    assert read_image_table(path)[0].to_numpy().tolist() == rows


def test_lists_and_tables_without_a_header_keep_their_first_row(path):
    for text in ("a.png\nb.png\nc.png\n", "a.png,1\nb.png,0\nc.png,1\n"):
        path.write_text(text)
        table, column = read_image_table(path)
        assert list(table[column]) == ["a.png", "b.png", "c.png"]


def test_text_is_never_taken_for_a_missing_value_or_a_number(path):
    path.write_text("image,patient\na.png,NA\nb.png,007\n")
    assert list(read_table(path)["patient"]) == ["NA", "007"]


def test_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("data")
    for row in (["image", "patient", "score"], ["a.png", 7, 0.12345]):
        sheet.append(row)
    sheet["B2"].number_format, sheet["C2"].number_format = "000", "0.0%"
    book.save(path := tmp_path / "table.xlsx")
    assert read_rows(path).to_numpy().tolist()[1] == ["a.png", "007", "12.345%"]
    book.copy_worksheet(sheet)
    book.save(path)
    with pytest.raises(InputError, match="sheets 'data', 'data Copy'"):
        read_rows(path)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.csv", b"", "empty"),
        ("t.csv", b"image,score\n", "no rows"),
        ("t.csv", "image,score\né.png,1\n".encode("utf-16"), "not UTF-8"),
        ("t.csv", "image,score\né.png,1\n".encode("cp1252"), "not UTF-8"),
        ("t.csv", b'image,score\nb.png,1\n"a.png,1\n', "quote"),
        ("t.csv", b"image,score\na.png,1\nb.png,0,5\n", "line 3 has more cells"),
        ("t.csv", b"image,score\n\na.png,1\nb.png,nan\n", "line 4: column 'score' needs a number"),
        ("t.csv", b"image,score\na.png,1\nb.png,\n", "not an empty cell"),
        ("t.csv", b"image;score\na.png;1,234\n", "decimals or thousands"),
        ("t.csv", b"image,score,Score\na.png,1,0\n", "either may be meant"),
        ("t.csv", b"image,score,score\na.png,1,0\n", "either may be meant"),
        ("t.csv", b"image,file,score\na.png,b.png,0\n", "name different images"),
        ("t.csv", b"label,score\n1,0.5\n", "no column names the images"),
        ("t.xlsx", b"image,score\n", "not an Excel workbook"),
        ("t.parquet", b"PAR1", "damaged"),
        ("t.pkl", b"", "Save the table as CSV"),
    ],
)
def test_refusals_name_the_file_and_the_cause(tmp_path, name, content, cause):
    (path := tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        table, _ = read_image_table(path)
        numbers(table, find_column(table, ["score"], path), path)


def test_a_file_past_the_limit_is_not_read(path):
    with path.open("wb") as file:
        file.truncate(cells.MAX_TEXT_BYTES + 1)
    with pytest.raises(InputError, match="larger than 1,000 MB"):
        read_rows(path)


def test_a_vector_is_no_number():
    assert all(pd.isna(parse_number(text)) for text in ("[0.1, 0.9]", "[0.1 0.9]", "tensor([0, 1])", "[0,1]"))


def test_part_names():
    names = ["Training Set", "X_test", "valSet", "train_test_split", "contest", "latest"]
    assert list(map(part_named, names)) == ["train", "test", "validation", None, None, None]


def test_images_are_found_in_a_manifest(path):
    paths = ["a/1.png", "b/1.png", "b/Case-3-é.png"]
    manifest = pd.DataFrame({"image": paths, "path": paths})
    typed = pd.Series([r"C:\data\B\1.PNG", "./a/1.jpg", "Case 3 - e\u0301", "2.png"])
    assert list(manifest_rows(typed, manifest, path)) == [1, 0, 2, -1]
    with pytest.raises(InputError, match=r"may be any of 'a/1.png', 'b/1.png'"):
        manifest_rows(pd.Series(["1.png"]), manifest, path)


def test_a_path_never_matches_an_image_in_another_folder(path):
    paths = ["P0/tiles/w.png", "P1/tiles/x.png"]
    manifest = pd.DataFrame({"image": ["w.png", "x.png"], "path": paths})

    def rows(*typed, **options):
        return list(manifest_rows(pd.Series(typed), manifest, path, **options))

    assert rows("../data/P0/tiles/w.png", "P0/tiles/x.png", "x.png") == [0, -1, 1]
    assert rows("P0/tiles/x.png", strict=True) == [-1]
    assert rows("my copy/w.png", "my copy/x.png") == [0, 1]
    assert rows("my copy/P1/w.png", "my copy/P1/x.png") == [-1, 1]


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("s0,1\ns1,0\ns2,1\n", 3),
        ("w0,True,train\nw1,True,test\n", 2),
        ("0,1\ns1,0\ns2,1\n", 2),
        ("slide,tumour\ns1,tumour\ns2,normal\n", 2),
        ("scan,kind\ns1,a\nscan,kind\ns2,b\n", 2),
    ],
)
def test_a_table_of_slides_without_a_header_keeps_its_first_row(path, text, rows):
    path.write_text(text)
    assert len(read_item_table(path)) == rows


@pytest.mark.parametrize("name", ["t.parquet", "t.parquet.gzip", "t.feather"])
def test_columnar_files(tmp_path, name):
    frame = polars.DataFrame({"image": ["a.png", "b.png"], "score": [0.25, 1], "note": [None, "x"]})
    (frame.write_ipc if name.endswith("feather") else frame.write_parquet)(tmp_path / name)
    table, column, numeric = read_number_table(tmp_path / name)
    assert list(table[column]) == ["a.png", "b.png"] and list(table["note"]) == ["", "x"]
    assert numeric == ["score"] and list(numbers(table, "score", name)) == [0.25, 1]
