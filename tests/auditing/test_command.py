"""`histobench audit` on tables and claims files, as reviewers paste and write them."""

import json
import re
import sys

import openpyxl
import pytest

from histobench.core.errors import InputError
from tests.helpers import ROOT, histobench, run

TABLE = [
    ["Model", "Acc.", "PRECISION", "recall", "Spec", "F1-score", "MCC", "AUC"],
    ["right", "95.83", "94.74", "92.31", "97.53", "93.51", "90.46", "0.98"],
    ["slip", "95.83", "94.74", "92.31", "97.53", "91.35", "90.46", "0.98"],
]
EXPECTED = [("right", "possible", []), ("slip", "impossible", ["F1-score"])]
HEADER, FITS, MISFIT = "Accuracy,Recall,Specificity", "95.83,92.31,97.53", "99.11,80.11,70.11"


def joined(rows, separator=","):
    return "".join(separator.join(row) + "\n" for row in rows)


def markdown(rows):
    return joined([["", *row, ""] for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]]], " | ")


def fractions(rows, columns):
    body = [[f"{float(c) / 100:.4f}" if i in columns else c for i, c in enumerate(row)] for row in rows[1:]]
    return [rows[0], *body]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("plain.csv", joined(TABLE)),
        ("tabs.tsv", joined(TABLE, "\t")),
        (
            "pasted.md",
            "Table 2: Results.\n\n" + markdown(TABLE).replace("95.83", "**95.83**") + "\nSee text.",
        ),
        ("commas.csv", re.sub(r"(\d)\.", r"\1,", joined(TABLE, ";"))),
        ("signs.csv", re.sub(r"(9\d\.\d\d)", r"\1%", joined(TABLE))),
        ("fractions.csv", joined(fractions(TABLE, range(1, 7)))),
        ("mixed.csv", joined(fractions(TABLE, [2, 3, 5, 6]))),
        ("marks.csv", joined(TABLE).replace("94.74", "94.74²").replace("92.31", "92.31†")),
        ("gaps.csv", "Results\n\n" + joined(TABLE).replace("97.53", "n/a") + "\n* our run\n"),
        ("name_last.csv", joined([*row[1:], row[0]] for row in TABLE)),
        ("models_in_columns.csv", joined(zip(*TABLE, strict=True))),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_every_form_gives_the_same_verdicts(audited, name, text):
    assert audited(text, name, test_size=120) == EXPECTED


def test_a_workbook(audited, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(TABLE[0])
    for name, *cells in fractions(TABLE, range(1, 7))[1:]:
        book.active.append([name, *map(float, cells)])
        for cell in book.active[book.active.max_row][1:7]:
            cell.number_format = "0.00%"
    book.save(tmp_path / "table.xlsx")
    assert audited(None, "table.xlsx", test_size=120) == EXPECTED


@pytest.mark.parametrize(
    "text",
    [
        f"Model,Train,,,Test,,\n,{HEADER},{HEADER}\nA,{FITS},{MISFIT}\n",
        "Model,Accuracy,,Recall,,Specificity,\n,Train,Test,Train,Test,Train,Test\n"
        "A,95.83,99.11,92.31,80.11,97.53,70.11\n",
        "Part,Metric,A\nTrain,Accuracy,95.83\n,Recall,92.31\n,Specificity,97.53\n"
        "Test,Accuracy,99.11\n,Recall,80.11\n,Specificity,70.11\n",
    ],
)
def test_blocks_of_metrics_are_results_of_their_own(audited, text):
    assert [row[:2] for row in audited(text, classes=2, folds=1)] == [
        ("A Train", "possible"),
        ("A Test", "impossible"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        f"{HEADER}\n99.11 ± 0.5,80.11,70.11\n",
        f"{HEADER},SD\n{MISFIT},0.5\n",
        f"Mean {HEADER}\n{MISFIT}\n",
        f"Model,{HEADER}\nAverage,{MISFIT}\n",
        f"Model,{HEADER}\nOurs (10-fold CV),{MISFIT}\n",
        f"Model,{HEADER}\nMax,{MISFIT}\n",
        f"Model,{HEADER}\nTotal,290.11,180.11,170.11\n",
        f"Model,{HEADER}\np-value,{MISFIT}\n",
        f"Model,Classes,{HEADER}\nOurs,8,70.11,80.11,97.53\n",
        f"Table 1: five-fold cross-validation\n{HEADER}\n{MISFIT}\n",
        f"{HEADER}\n{MISFIT}\nValues are averaged over three runs.\n",
        "Accuracy,Sensitivity,Recall\n95.83,92.31,95.83\n",
    ],
)
def test_a_row_that_may_be_no_single_test_is_not_accused(audited, text):
    assert audited(f"{HEADER}\n{MISFIT}\n", classes=2, test_size=900)[0][1] == "impossible"
    assert [verdict for _, verdict, _ in audited(text, classes=2, test_size=900)] == ["undetermined"]


@pytest.mark.parametrize(
    "text",
    [
        "Multi-class results\n\n" + markdown([HEADER.split(","), ["70.11", "80.11", "97.53"]]),
        "Accuracy,Macro recall,Macro specificity\n70.11,80.11,97.53\n",
    ],
)
def test_a_row_that_may_be_of_more_classes_is_not_accused(audited, text):
    assert audited(text, classes=2, test_size=900)[0][1] == "impossible"
    assert audited(text, test_size=900)[0][1] == "undetermined"


def test_a_mean_column_leaves_the_others_to_be_judged(audited):
    text = "Metric,Zoom,,Average\n,40X,100X\nAccuracy,95.83,99.11,97.47\nRecall,92.31,80.11,86.21\n"
    text += "Specificity,97.53,70.11,80.82\n"
    verdicts = [row[:2] for row in audited(text, classes=2, folds=1)]
    assert verdicts == [("40X", "possible"), ("100X", "impossible"), ("Average", "undetermined")]
    assert "Specificity is printed as 80.82; the plain mean of its parts is 83.82" in audited(
        text, as_json=False
    )


def test_class_averages_beside_plain_metrics(audited):
    text = "Accuracy,Recall,F1,Macro F1,Weighted F1\n"
    text += "95.83,92.31,93.51,95.22,95.82\n95.83,92.31,93.51,91.22,95.82\n"
    assert [row[2] for row in audited(text, positives=39, negatives=81)] == [[], ["Macro F1"]]


@pytest.mark.parametrize(
    ("options", "verdict"),
    [
        ({}, "possible"),
        ({"positives": 39, "negatives": 81}, "possible"),
        ({"positives": 39}, "possible"),
        ({"positives": 40, "negatives": 80}, "impossible"),
        ({"test_size": 50}, "impossible"),
        ({"max_size": 50, "folds": 1}, "impossible"),
        ({"max_size": 50}, "undetermined"),
        ({"min_size": 100, "max_size": 130}, "possible"),
        ({"test_size": 50, "mean": True}, "undetermined"),
    ],
    ids=str,
)
def test_what_is_known_decides(audited, options, verdict):
    assert audited(f"{HEADER}\n{FITS}\n", classes=2, **options)[0][1] == verdict


def test_sizes_per_row(audited):
    text = f'{HEADER},Test size\n{FITS},50\n{FITS},"1,200"\n{FITS},n/a\n'
    assert [row[1] for row in audited(text, classes=2, test_size=120)] == [
        "impossible",
        "possible",
        "possible",
    ]


def test_the_process(tmp_path):
    (tmp_path / "bad.csv").write_text(joined(TABLE).replace("97.53", ">97", 1))
    (tmp_path / "good.csv").write_text(joined(TABLE[:2]))
    done = histobench("audit", "bad.csv", "--test-size", 120, "--json", "--strict", cwd=tmp_path)
    assert done.returncode == 1
    assert [(r["row"], r["verdict"], r["suspects"]) for r in json.loads(done.stdout)] == EXPECTED
    assert "columns not checked: AUC" in done.stderr and "Spec is printed as >97" in done.stderr
    done = histobench("audit", "good.csv", "--strict", cwd=tmp_path)
    assert done.returncode == 0
    assert re.search("Columns not checked.*: AUC", done.stdout)
    done = histobench("audit", "none.csv", cwd=tmp_path)
    assert (done.returncode, "none.csv" in done.stderr, "Traceback" in done.stderr) == (2, True, False)


def test_the_papers_need_no_keras(tmp_path):
    done = run(
        sys.executable,
        "-X",
        "importtime",
        "-c",
        "import histobench.cli as c; c.main()",
        "audit",
        cwd=tmp_path,
    )
    assert done.returncode == 0
    assert "C-Net. Rows: 6 possible, 1 impossible" in done.stdout and "Nahid and Kong. Rows" in done.stdout
    assert "Kather et al. Rows" in done.stdout
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "numpy" in imported and not imported & {"keras", "jax", "tensorflow", "torch"}


def test_text_from_a_table_stays_text(audited):
    assert "\x1b" not in audited(f"Model,{HEADER}\n\x1b[2Jours,{FITS}\n", as_json=False)


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("", {}, "empty"),
        ("Model,AUC\na,0.9\n", {}, "no row or column names a metric"),
        (f"{HEADER}\n", {}, "has no number"),
        (f"{HEADER},Accuracy\n{FITS},90\n", {}, "unclear which cells belong together"),
        (f"{HEADER}\n{FITS}\nRecall,F1,MCC\n{FITS}\n", {}, "line 3 starts another table"),
        (f"{HEADER},Positives\n{FITS},3.5\n", {}, "Positives: needs a positive whole number"),
        (f"{HEADER}\n{FITS}\n", {"test_size": 10, "positives": 20}, "no test set of two classes"),
        (f"{HEADER}\n{FITS}\n", {"test_size": 2_000_000}, "at most 1,000,000"),
        pytest.param(f"{HEADER}\n" + f"{FITS}\n" * 10_001, {}, "more than 10,000 rows", id="long"),
    ],
)
def test_a_bad_table(audited, text, options, cause):
    with pytest.raises(InputError, match=f"table.csv: .*{cause}"):
        audited(text, **options)


CLAIMS = re.search("```yaml\n(.*?)```", (ROOT / "docs/reference/claims.md").read_text(), re.DOTALL)[1]


def test_the_manuals_claims_file(audited):
    assert audited(CLAIMS, "claims.yaml") == [
        ("Small", "possible", []),
        ("Large", "impossible", ["F1"]),
        ("Mean", "undetermined", []),
    ]
    output = audited(CLAIMS, "claims.yaml", as_json=False)
    assert "Abstract: gives a highest accuracy of 98.33; Table 1, Large has 97.50" in output
    assert "gives 7900 images of breakhis; the data set's label files have 7,909" in output
    assert "Notes, not computed\n  - Equation 3" in output


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("test_size", "testsize", "tables.1.testsize: unknown key"),
        ("95.83, ", "", "row 'Small' has 3 cells for 4 columns"),
        ("tables: Table 1", "tables: Table 9", "cites 'Table 9'"),
        ("{accuracy: 98.33}", "{MCC: 98.33}", "has no 'MCC'"),
        ("[Small, Large]", "[Small, Huge]", "the average 'Mean'"),
        ("paper: ", "paper: [", "not valid YAML"),
        (CLAIMS, "", "valid dictionary"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_claims_file(audited, old, new, cause):
    with pytest.raises(InputError, match=f"claims.yaml: .*{cause}"):
        audited(CLAIMS.replace(old, new), "claims.yaml")


def test_options_do_not_go_with_claims(audited):
    with pytest.raises(InputError, match="--test-size goes with a table"):
        audited(CLAIMS, "claims.yaml", test_size=120)


def test_an_unknown_size_is_called_weak_once(audited):
    assert audited(joined(TABLE), as_json=False).count("Give --test-size") == 1
    assert "--test-size" not in audited(joined(TABLE), as_json=False, test_size=120)
    assert "--test-size" not in audited(f"{HEADER},Test size\n{FITS},120\n", as_json=False)
