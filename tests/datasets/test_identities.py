import pytest

from histobench.core.errors import InputError
from histobench.datasets.identities import id_key, identify, may_identify
from histobench.datasets.manifest import summary
from tests.datasets.reading import dataset, read


@pytest.mark.parametrize(
    ("path", "patient", "slide"),
    [
        ("blk-AAAFIYHTSVIE-TCGA-G4-6309-01Z-00-DX1.png", "TCGA-G4-6309", "TCGA-G4-6309-01Z-00-DX1"),
        (r"D:\tcga-a2-a0cm-01z-00-dx2.ac49\tiles\12_40.jpg", "TCGA-A2-A0CM", "TCGA-A2-A0CM-01Z-00-DX2"),
        ("TCGA_A2_A0CM_12.png", "TCGA-A2-A0CM", ""),
        ("patch_patient_004_node_4_x_3328_y_21792.png", "patient_004", "patient_004_node_4"),
        ("adenosis/SOB_B_A_14-22549AB/40X/1.png", "14-22549", "14-22549AB"),
        ("aug_sob_m_dc-14-2523-400-010_crop3.jpg", "14-2523", "14-2523"),
        ("0/8863_idx5_x51_y1251_class0.png", "8863", ""),
        ("Case 48 - P5 C21-1-1.jpg", "Case-48", "Case-48-P5-C21"),
    ],
)
def test_names_that_carry_a_patient(path, patient, slide):
    assert may_identify(path)
    assert (identify(path).patient, identify(path).slide) == (patient, slide)


@pytest.mark.parametrize("path", ["TUM-TCGA-AAWDNKDK.tif", "patient_4/1.png", "P2-A1-10-20.png", ""])
def test_names_that_carry_none(path):
    assert not any(identify(path))


def test_ids_as_spreadsheets_save_them():
    alike = [
        ["7", "007", "7.0", "7,0", "7.000", "'007", " 7 "],
        ["1200", "1,200", "1 200", "1.200", "1.2E+3"],
        ["P7", "p7"],
        ["70"],
        ["7.1"],
        ["7.10"],
        ["NA"],
        ["", "n/a", "#N/A", "nan"],
    ]
    keys = [set(map(id_key, texts)) for texts in alike]
    assert all(len(found) == 1 for found in keys) and len(set().union(*keys)) == len(alike)


def test_one_patient_in_three_spellings_is_one_group(put):
    for number in range(4):
        put(f"set/{number}.png")
    manifest, facts = read(
        "table", table="path,label,patient\n0.png,a,007\n1.png,a,7\n2.png,a,7.0\n3.png,b,8\n"
    )
    assert manifest["group"].tolist() == ["007", "007", "007", "8"]
    assert facts["patients"] == 2


def test_ids_that_a_spreadsheet_rounded_are_refused(put):
    put("set/0.png")
    with pytest.raises(InputError, match=r"line 2: a spreadsheet has rounded the id 1\.23457E\+11"):
        read("table", table="path,label,MRN\n0.png,a,1.23457E+11\n")


def test_names_group_folders_and_tables_and_join_what_a_column_divides(put):
    names = [
        "a/TCGA-AA-0001-01Z-00-DX1_1.png",
        "a/TCGA-AA-0001-01Z-00-DX2_1.png",
        "b/TCGA-AA-0002-01Z-00-DX1_1.png",
    ]
    for name in names:
        put(f"set/{name}")
    patients, rows = [name[2:14] for name in names], "".join(f"{name},x,{name[-7]}\n" for name in names)
    assert read("folders")[0]["group"].tolist() == patients
    assert read("table", table="path,label,slide\n" + rows)[0]["group"].tolist() == patients
    assert read("table", table="path,label,patient\n" + rows)[0]["group"].tolist() == ["1", "1", "1"]
    put("set/b/stray.png")
    _, facts = read("folders")
    assert facts["unit"] is None and "but not 'b/stray.png'" in summary("set", facts)


def test_a_slides_id_may_tell_its_patient(put):
    put("set/1.png")
    put("set/2.png")
    table = "path,label,slide\n1.png,a,TCGA-AA-0001-01Z-00-DX1\n2.png,a,TCGA-AA-0001-01Z-00-DX2\n"
    assert read("table", table=table)[0]["group"].tolist() == ["TCGA-AA-0001"] * 2


def test_a_pattern_reads_other_names(put):
    for name in ("a/pt007_s1.png", "a/pt7_s2.png", "b/pt8_s3.png"):
        put(f"set/{name}")
    manifest, facts = read("folders", pattern=r"pt(?P<patient>\d+)_(?P<slide>s\d)")
    assert (manifest["group"].tolist(), facts["unit"]) == (["007", "007", "8"], "patient")
    assert read("folders", pattern=r"_(?P<slide>s\d)")[1]["unit"] == "slide"
    with pytest.raises(InputError, match=r"finds no patient or slide in 'a/pt7_s2\.png'"):
        read("folders", pattern=r"pt(?P<patient>\d{3})")
    for pattern, message in (("(", "not a regular expression"), (r"pt(\d+)", "needs the group")):
        with pytest.raises(ValueError, match=message):
            dataset("folders", pattern=pattern)
