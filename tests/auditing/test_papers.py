"""The two papers: their claims files against their text, and what the general checks find in them."""

import csv
import json
import re
from collections import Counter

import numpy as np
import pytest

from histobench.auditing.arithmetic.fitting import fit_rounded
from histobench.auditing.checks.counts import INPUT_SHAPES
from histobench.auditing.claims import claims_file, load_claims, shipped_papers
from histobench.auditing.examine import examine, result_rows
from histobench.auditing.results import read_audits
from histobench.datasets.settings import Dataset
from histobench.inputs.shared.settings import Input
from tests.auditing.printing import metrics
from tests.helpers import raw_params, stage, write_params

CNET, NAHID = (load_claims(claims_file(name)) for name in ("cnet", "nahid_kong"))


@pytest.fixture(scope="module")
def cnet():
    return examine(CNET).model_dump()


@pytest.fixture(scope="module")
def nahid():
    return examine(NAHID).model_dump()


def row_of(audit, table, name):
    (row,) = (row for row in audit["rows"] if (row["table"], row["row"]) == (table, name))
    return row


def found(audit, check):
    return [
        f"{c['place']}: {c['text']}" for c in audit["checks"] if c["check"] == check and not c["consistent"]
    ]


def printed_table(text, place):
    """The tab-separated lines below a table's caption."""
    block = re.search(rf"^{place}[.:] .*\n\n((?:.+\n)+)", text, re.MULTILINE)[1]
    return [line.split("\t") for line in block.splitlines()]


def cells(claims, place):
    (table,) = (table for table in claims.tables if table.place == place)
    return [row.cells for row in table.rows]


def test_cnet_is_copied_as_printed(shared):
    text = (shared / "papers" / "cnet.txt").read_text()
    for place in ("Table 2", "Table 3"):
        _, *results = zip(*printed_table(text, place)[2:], strict=True)
        assert cells(CNET, place) == list(map(list, results))
    assert cells(CNET, "Table 4") == [line[1:] for line in printed_table(text, "Table 4")[2:]]
    counts = [cell for line in printed_table(text, "Table 1")[2:] for cell in line[1:]]
    assert [count.printed for count in CNET.counts if count.place == "Table 1"] == counts


def test_nahid_is_copied_as_printed(shared):
    text = (shared / "papers" / "nahid-kong.txt").read_text()
    for table in NAHID.tables[:4]:
        header, *lines = printed_table(text, table.place)
        assert table.columns == header[2:]
        assert [[row.name.split()[1], *row.cells] for row in table.rows] == [line[1:] for line in lines]
    lines = printed_table(text, "Table 7")[1:]
    sizes = [size.printed for size in NAHID.model_sizes]
    assert sizes == printed_table(text, "Table 1")[1][1:] + [line[i] for i in (2, 6) for line in lines]
    assert cells(NAHID, "Table 7") == [[line[i]] for i in (3, 7) for line in lines]
    quoted = [
        [accuracy.strip(), *line[6:]]
        for line in printed_table(text, "Table 8")[1:]
        for accuracy in filter(None, re.split(r"[a-d]\. ", line[5]))
    ]
    assert cells(NAHID, "Table 8") == quoted


@pytest.mark.parametrize(
    ("claims", "file"), [(CNET, "cnet.txt"), (NAHID, "nahid-kong.txt")], ids=["cnet", "nahid"]
)
def test_a_statement_stands_in_its_section(shared, claims, file):
    text = (shared / "papers" / file).read_text()
    _, *parts = re.split(r"^(Abstract|\d(?:\.\d)*)(?:\.? [A-Z].*)?$", text, flags=re.MULTILINE)
    sections = list(zip(parts[::2], parts[1::2], strict=True))
    figures = [(s.place, text) for s in claims.statements for text in s.printed.values()]
    figures += [(count.place, count.printed) for count in claims.counts]
    missing = []
    for place, figure in figures:
        lines = [
            line
            for number, body in sections
            for line in body.splitlines()
            if "Table" in place or (number.startswith(place.removeprefix("Section ")) and "\t" not in line)
        ]
        if not re.search(rf"(?<![\d.]){re.escape(figure)}(?!\.?\d)", "\n".join(lines)):
            missing.append((place, figure))
    in_words = {"cnet.txt": [("Abstract", "100.00")], "nahid-kong.txt": [("Section 3.1", "64")]}
    assert missing == in_words[file]


def test_official_counts_are_those_of_the_label_files(shared):
    names = [line.split("|")[0] for line in (shared / "data/mkfold/dsfold1.txt").read_text().split()]
    counted = Counter((name.split("-")[-2], {"B": "benign", "M": "malignant"}[name[4]]) for name in names)
    official = Dataset.named("breakhis").official["counts_by_magnification"]
    assert counted == {(zoom, label): n for zoom, counts in official.items() for label, n in counts.items()}
    with (shared / "data/Osteosarcoma-UT/ML_Features_1144.csv").open() as file:
        tiles = list(csv.DictReader(file))
    ours = {"Non-Tumor": "non_tumor", "Non-Viable-Tumor": "necrotic", "Viable": "viable"}
    official = Dataset.named("osteosarcoma").official
    assert {key: official[key] for key in ("label_file_counts", "label_file_patients")} == {
        "label_file_counts": Counter(ours.get(tile["classification"], "mixed") for tile in tiles),
        "label_file_patients": len({re.match(r"\D+\d+", tile["image.name"])[0] for tile in tiles}),
    }


@pytest.mark.parametrize(
    ("table", "name", "matrix"),
    [
        ("Table 2", "40X", [205, 0, 2, 92]),
        ("Table 2", "100X", [213, 2, 2, 95]),
        ("Table 2", "200X", [207, 1, 0, 94]),
        ("Table 3", "NCT vs NT", [36, 3, 2, 79]),
        ("Table 3", "NCT vs VT", [37, 2, 0, 44]),
    ],
)
def test_cnets_possible_rows(cnet, table, name, matrix):
    row = row_of(cnet, table, name)
    assert (row["verdict"], list(row["matrix"].values())) == ("possible", matrix)


def test_cnets_precision_at_400x(cnet):
    row = row_of(cnet, "Table 2", "400X")
    assert [other for other in cnet["rows"] if other["verdict"] == "impossible"] == [row]
    (explanation,) = row["explanations"]
    assert (row["suspects"], row["severity"]) == (["Precision(PPV)"], "small")
    assert explanation["would_fit"] == {"Precision(PPV)": "99.46"}
    assert list(explanation["matrix"].values()) == [185, 0, 1, 87]
    assert "at most 1,820 images" in row["assumed"]


def test_cnets_text(cnet):
    assert "zero misclassification); that holds for 1 of 7 rows" in found(cnet, "text against table")[0]
    (patients,) = found(cnet, "data-set count")
    assert re.search("50 patients.* have 4$", patients)
    (parameters,) = found(cnet, "parameter count")
    assert re.search("fewer than 30,000,000.* 34,875,394.* 25,434,114", parameters)
    assert Counter(c["consistent"] for c in cnet["checks"] if c["check"] == "average") == {True: 22}


def test_nahids_rows_need_the_authors_habits(nahid):
    rows = [row for *_, row in result_rows(NAHID)]
    assert len(rows) == 40
    assert not any(fit_rounded(row.cells, row.sizes) for row in rows)
    assert row_of(nahid, "Table 4", "Model-1 CNN-CH")["verdict"] == "possible"
    assert (
        row_of(nahid, "Table 6", "Model-2 CNN-CL")["reading"]["averaging"]
        == "class-weighted precision and F1"
    )
    habits = {habit for row in nahid["rows"] if row["reading"] for habit in row["reading"]["habits"]}
    assert {"truncated", "padded with zeros"} <= habits


def test_each_matrix_shown_gives_its_row(nahid):
    rows = [row for row in nahid["rows"] if row["matrix"] and "positive class" in row["reading"]["averaging"]]
    assert len(rows) > 15
    for row in rows:
        exact = metrics(**row["matrix"])
        names = ("accuracy", "specificity", "fpr", "fnr", "recall", "precision", "f1")
        for name, text in zip(names, row["printed"].values(), strict=True):
            unit = 10 ** -len(text.partition(".")[2].rstrip("0"))
            assert 100 * exact[name] == pytest.approx(float(text), abs=unit + 1e-6)


def test_nahids_tables(nahid):
    sums = found(nahid, "complement")
    assert len({text.partition(":")[0] for text in sums}) == 15
    for recall in ("09.41", "9.39", "1.00"):
        assert any(f"TPR/Recall (%) {recall} and FNR" in text for text in sums)
    assert ["100/00" in text for text in found(nahid, "not checked")] == [True]
    assert any(
        text.startswith("Table 6, Model-1 CNN-DF: Accuracy % 93.00 is above both")
        for text in found(nahid, "accuracy range")
    )
    (repeated,) = found(nahid, "repeated row")
    assert repeated.startswith("Table 5, Model-2 CNN-I: repeats 6 cells of Table 4, Model-2 CNN-I")


def test_nahids_parameters(nahid):
    counts = found(nahid, "parameter count")
    assert len(counts) == 10
    assert all(
        re.search(r"has (177,826|179,426)\. The figure fits branches that share", text) for text in counts
    )
    assert sum("another model's input" in text for text in counts) == 5
    assert not found(nahid, "feature count")


def test_nahids_text(nahid):
    statements = found(nahid, "text against table")
    assert "Abstract: gives accuracy 92.19; Table 5, Model-1 CNN-CH has 97.19" in statements
    assert "Section 6.3: gives accuracy 97.90; Table 5, Model-1 CNN-CH has 97.19" in statements
    formulas = [note["text"] for note in nahid["notes"] if note["place"] == "Table 2"]
    assert "F-measure" in formulas[0] and "MCC" in formulas[1]


def test_input_shapes_are_those_of_the_inputs():
    image = np.random.default_rng(0).integers(0, 256, (64, 64, 3), dtype=np.uint8)
    for name, shape in INPUT_SHAPES.items():
        assert Input.parse({"kind": name}).compute(image).shape == shape


def test_the_stage_writes_three_files(tmp_path, cnet, nahid):
    (tmp_path / "own.yaml").write_text(
        "paper: Own\ntables: [{place: T, columns: [F1], rows: [{name: a, cells: [101]}]}]"
    )
    write_params(tmp_path, audit=raw_params()["audit"] | {"claims": ["cnet", "own.yaml"]})
    (tmp_path / "docs/reference").mkdir(parents=True)
    (tmp_path / "docs/reference/assumptions.md").touch()
    folder = tmp_path / "results/audit"
    folder.mkdir(parents=True)
    (folder / "mine.txt").write_text("kept")
    done = stage("audit", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    papers = json.loads((folder / "audit.json").read_text())["papers"]
    assert (len(papers), cnet in papers, nahid in papers) == (len(shipped_papers()) + 1, True, True)
    assert read_audits(folder)[-1].rows[0].blame == [("F1", "101", "at most 100.0")]
    assert (folder / "mine.txt").read_text() == "kept"
    with (folder / "verdicts.csv").open() as file:
        verdicts = [row["verdict"] for row in csv.DictReader(file)]
    assert verdicts == [row["verdict"] for paper in papers for row in paper["rows"]]
    page = (folder / "README.md").read_text()
    assert "(../../docs/reference/assumptions.md)" in page
    assert "| 400X | impossible (small) | Precision(PPV) 99.46 (printed 99.62)" in page
