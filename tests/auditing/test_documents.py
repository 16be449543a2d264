"""Manuscripts, READMEs and pasted text; the Python API; paragraphs for a review."""

import json
import os

import pandas as pd
import pytest
from reportlab import platypus
from reportlab.lib.styles import getSampleStyleSheet

from histobench import audit
from histobench.auditing.claims import claims_file, load_claims
from histobench.core.errors import InputError
from tests.helpers import histobench

RIGHT = {"Precision": "94.74", "Recall": "92.31", "F1": "93.51"}
WRONG = {"Precision": "91.10", "Recall": "90.90", "F1": "97.40"}
STYLE = getSampleStyleSheet()["BodyText"]
PROSE = "As Table 2 shows, the accuracy of 95.83 is above that of 91.20 in earlier work. " * 6

LATEX = r"""
\section{Results} % \begin{tabular}{ll} Recall & 12.0 \end{tabular}
\begin{table}\caption{Settings}\begin{tabular}{ll} Rate & 0.01 \\ Epochs & 20 \end{tabular}\end{table}
\input{more}
\begin{table*}[t]\centering
\resizebox{\linewidth}{!}{\begin{tabular}{@{}llccc@{}}\toprule
\multirow{2}{*}{Model} & & \multicolumn{3}{c}{Metrics (\%)} \\ \cmidrule(lr){3-5}
& Year & \textbf{Precision} $\uparrow$ & \makecell{Recall} & F$_1$ \\ \midrule
\rowcolor{gray!20} VGG~\cite{vgg} & 2015 & 94.74$^{2}$ & \cellcolor{red!10}92.31 & \best{93.51} \\[2pt]
Ours & 2024 & \textcolor{red}{91.10} & $\mathbf{90.90}$ & \underline{97.40}\tnote{1} \\ \bottomrule
\end{tabular}}\caption{Results.}\end{table*}
"""
HTML = """<html><body><h1>Results</h1>
<table><tr><td>Rate<td>0.01</table>
<figure><figcaption>Table 2. Results</figcaption><table>
<tr><th rowspan="2">Model<th colspan="3">Metrics (%)
<tr><th>Precision<th>Recall<sup>a</sup><th>F<sub>1</sub>
<tr><td>VGG<td>94.74<sup>2</sup><td><b>92.31</b><td>93.51
<tr><td>Ours<td>91.10<td><del>80.10</del> 90.90<td>97.40
</table></figure></body></html>"""
MARKDOWN = """# Data
| Part | Images |
|---|---|
| Test | 120 |

## Results
Model | Precision | Recall | F<sub>1</sub>
--|--|--
[VGG](https://example.org/vgg) | **94.74** | `92.31` | 93.51
Ours | 91.10 | ~~80.10~~ 90.90 | _97.40_
"""
PASTED = """The accuracy of our model was 97.40
Table 2: Results.
Model Params Precision (%) Recall (%) F1 score AUC
VGG 138.4 94.74 92.31 93.51 0.98
Ours 5.3 91.10 90.90 97.40 0.99
We see that recall is lower.
"""


def cells(result):
    return [list(row["printed"].values()) for row in result]


def typeset(path, *tables, ruled=False, columns=1):
    """Each table is a caption and its rows. Prose stands between them."""
    document = platypus.BaseDocTemplate(str(path), pagesize=(620 * columns, 800))
    document.addPageTemplates(
        platypus.PageTemplate(frames=[platypus.Frame(20 + 600 * n, 20, 590, 760) for n in range(columns)])
    )
    rules = (
        [("GRID", (0, 0), (-1, -1), 0.5, "black")]
        if ruled
        else [("LINEABOVE", (0, 0), (-1, 1), 0.5, "black")]
    )
    style = [*rules, ("ALIGN", (1, 0), (-1, -1), "CENTER"), ("FONTSIZE", (0, 0), (-1, -1), 8)]
    story = []
    for caption, rows in tables:
        table = [platypus.Paragraph(caption, STYLE), platypus.Spacer(0, 4), platypus.Table(rows, style=style)]
        story += [platypus.Paragraph(PROSE, STYLE), platypus.Spacer(0, 9), platypus.KeepTogether(table)]
    document.build([*story, platypus.Paragraph(PROSE, STYLE)])
    return path


@pytest.mark.parametrize(("ruled", "columns"), [(False, 1), (True, 2)])
def test_both_papers_typeset_give_the_cells_of_their_claims_files(tmp_path, ruled, columns):
    cnet, nahid = (load_claims(claims_file(name)).tables for name in ("cnet", "nahid_kong"))
    pages = []
    for table in cnet[:2]:  # results in columns, under a spanning title
        *names, average = (row.name for row in table.rows)
        header = [["Evaluation Metrics", "", "Settings", *[""] * (len(names) - 2), average], ["", *names, ""]]
        body = zip(table.columns, *(row.cells for row in table.rows), strict=True)
        pages.append((f"{table.place}: Performance of the C-Net.", [*header, *map(list, body)]))
    for table in nahid[:4]:  # a label that spans five rows
        body = [
            [row.name.split()[0] * (n % 5 == 0), row.name.split()[1], *row.cells]
            for n, row in enumerate(table.rows)
        ]
        pages.append((f"{table.place}. Performance of various cases.", [["", "", *table.columns], *body]))
    for name, tables, own in (("cnet", cnet[:2], pages[:2]), ("nahid", nahid[:4], pages[2:])):
        result = audit(typeset(tmp_path / f"{name}.pdf", *own, ruled=ruled, columns=columns), max_size=300)
        wanted = [
            (
                table.place,
                row.name,
                {c: text for c, text in zip(table.columns, row.cells, strict=True) if text != "100/00"},
            )
            for table in tables
            for row in table.rows
        ]
        assert [(row["table"], row["row"], row["printed"]) for row in result] == wanted
    assert "is printed as 100/00" in repr(result)


def test_a_pdf_lists_every_table_and_drops_raised_marks(tmp_path):
    marked = platypus.Paragraph("94.74<super>2</super>", STYLE.clone("centred", alignment=1))
    rows = [["Model", *RIGHT], ["VGG", marked, "92.31", "93.51"], ["Ours", *WRONG.values()]]
    words = [["Stain", "Source"], ["H and E", "Brazil"]]
    result = audit(typeset(tmp_path / "paper.pdf", ("Table 1: Data.", words), ("Table 2: Results.", rows)))
    assert cells(result) == [list(RIGHT.values()), list(WRONG.values())]
    assert "Table 1, page 1: skipped" in repr(result) and "Table 2, page 1: read" in repr(result)


@pytest.mark.parametrize(
    ("name", "text", "listed"),
    [
        ("paper.tex", LATEX, ["line 3: skipped", "line 4: skipped: it includes 'more'", "line 6: read"]),
        ("paper.html", HTML, ["line 2: skipped", "Table 2, line 3: read"]),
        ("README.md", MARKDOWN, ["line 2: skipped", "line 7: read"]),
        ("embedded.md", "# Notes\n\n" + HTML, ["line 4: skipped", "line 5: read"]),
        ("pasted.txt", PASTED, ["Table 2, line 3: read"]),
        ("colour.log", PASTED.replace("94.74", "\x1b[32m94.74\x1b[0m"), ["Table 2, line 3: read"]),
        ("windows.txt", "\ufeff" + PASTED.replace("\n", "\r\n"), ["Table 2, line 3: read"]),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_every_kind_of_document(tmp_path, name, text, listed):
    (tmp_path / name).write_bytes(text.encode())
    result = audit(tmp_path / name)
    assert [(row["row"], row["verdict"]) for row in result] == [("VGG", "possible"), ("Ours", "impossible")]
    assert [cell[:5] for cell in cells(result)[0]] == list(RIGHT.values())
    assert [entry for entry in listed if entry not in repr(result)] == []


@pytest.mark.parametrize(
    "text",
    [
        "Model AUC Precision Recall F1\nA 0.9 94.74 92.31 93.51\nB 91.10 90.90 97.40\n",  # a missing cell
        "Model Precision Recall F1\nA 94.74 92.31 93.51\nResNet 50 90.90 97.40\n",
        "Model Precision Recall F1\nA 93.51 91.10 90.90 97.40\n",  # a name on another line
        "Model Precision macro Recall macro F1\nA 91.10 90.90 97.40\n",
        "Metric Our model Gain over it\nPrecision 94.74 61.10\nRecall 92.31 60.90\nF1 93.51 97.40\n",
        "Median of five runs\n\nModel Precision Recall F1\nA 91.10 90.90 97.40\n",
    ],
)
def test_a_table_that_may_be_misread_gives_no_accusation(text):
    assert audit("Model Precision Recall F1\nA 91.10 90.90 97.40\n")[0]["verdict"] == "impossible"
    assert audit(text, classes=2, test_size=120)[-1]["verdict"] == "undetermined"


@pytest.mark.parametrize(
    "text",
    [
        "Table 5: p-values of paired tests.\nModel Precision Recall F1\nA 0.330 0.201 0.941\n",
        "Table 5: Friedman's test.\nModel Precision Recall F1\nA 1.3 1.8 9.4\n",
        "Model,Precision,Recall,F1\nSeconds,130,125,160\n",
        "Model,Precision,Recall,F1\nn,38,39,177\n",
        "Model,Precision,Recall,Model,F1\nA,60.00,61.00,C,95.10\n",
    ],
    ids=["p-values", "ranks", "times", "counts", "side by side"],
)
def test_other_figures_under_the_metrics_names_are_not_accused(text):
    options = {"classes": 2, "test_size": 20} if "Friedman" in text else {}
    assert {row["verdict"] for row in audit(text, **options)} == {"undetermined"}


@pytest.mark.parametrize(
    ("suffix", "cell"),
    [
        (".tex", r"95\std{3}"), (".tex", r"95{\tiny 3}"), (".tex", r"\shade{9}95"),
        (".html", "95<small>3</small>"), (".html", "<math><msub><mn>95</mn><mn>3</mn></msub></math>"),
        (".html", "120 (95.2)"), (".html", "40 (33.3%)"),
    ],
)  # fmt: skip
def test_two_numbers_in_a_cell_are_never_misread_as_one(tmp_path, suffix, cell):
    forms = {
        ".tex": r"\begin{tabular}{lll} Model & Recall & F1 \\ A & CELL & 93.51 \end{tabular}",
        ".html": "<table><tr><td>Model<td>Recall<td>F1<tr><td>A<td>CELL<td>93.51</table>",
    }
    (path := tmp_path / f"t{suffix}").write_text(forms[suffix].replace("CELL", cell))
    assert cells(audit(path)) == [["93.51"]]


def test_latex_that_is_not_printed_is_not_read():
    table = r"\begin{tabular}{lll} Model & Recall & F1 \\ A & 92.31 & CELL \end{tabular}"
    old, new = (table.replace("CELL", cell) for cell in ("11.11", r"\sout{81.20}93.51"))
    result = audit(f"\\iffalse\n{old}\\fi\n\\begin{{comment}}{old}\\end{{comment}}\n{new}")
    assert cells(result) == [["92.31", "93.51"]] and "line 4: read" in repr(result)


def test_codes_below_a_metric_are_titles_and_no_result():
    result = audit("Model,Precision,,Recall,,F1\n,0,1,0,1,\nA,60.00,96.00,61.00,97.00,78.50\n")
    assert cells(result) == [["60.00", "61.00"], ["96.00", "97.00"], ["78.50"]]


def test_titles_above_some_columns_become_part_of_their_names(audited):
    text = "Model,,Macro,,Weighted,\n,Accuracy,Recall,F1,Recall,F1\nA,95.83,94.92,95.22,91.83,95.82\n"
    assert audited(text, positives=39, negatives=81) == [("A", "impossible", ["Weighted Recall"])]


def test_a_caption_speaks_of_its_own_table_only():
    table = "Model Accuracy Precision Recall F1\nA 97.50 97.37 94.87 95.10\n\n"
    result = audit(f"Table 1: Binary.\n{table}Table 2: Binary, in 5 folds.\n{table}", test_size=120)
    assert [row["verdict"] for row in result] == ["impossible", "undetermined"]


def test_one_table_can_be_picked():
    text = MARKDOWN + "\nTable 7: More.\n\n| Model | F1 |\n|---|---|\n| Big | 93.51 |\n"
    assert [row["row"] for row in audit(text, table=7)] == ["Big"]
    assert [row["row"] for row in audit(text, table="line 7")] == ["VGG", "Ours"]
    assert "applied to all 2 tables" in repr(audit(text, test_size=120))
    with pytest.raises(InputError, match=r"has no table '9'.*Table 7"):
        audit(text, table=9)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.pdf", b"%PDF-1.4 cut off", "damaged"),
        ("a.docx", b"PK", "Save it as PDF or HTML"),
        ("a.md", b"Only prose.", "no table was found"),
        ("a.html", b"<!-- <table> -->", "no table was found"),
        ("a.html", b"<table><tr><td><img></table>", "holds no text"),
        ("a.tex", b"\\begin{table}\\begin{tabular}{ll} a & \\textbf{b", "names a metric"),
        ("a.html", b"\xff\xfe<\x00", "not UTF-8"),
    ],
)
def test_a_bad_document(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        audit(tmp_path / name)


def test_the_api_gives_the_commands_json_and_text(tmp_path):
    frame = pd.DataFrame([RIGHT, WRONG], index=["VGG", "Ours"]).astype(float)
    frame.to_csv(tmp_path / "t.csv")
    result = audit(tmp_path / "t.csv", classes=2, test_size=120)
    arguments = "audit", "t.csv", "--classes", 2, "--test-size", 120
    assert result == json.loads(histobench(*arguments, "--json", cwd=tmp_path).stdout)
    assert f"{result}\n" == histobench(*arguments, cwd=tmp_path).stdout
    assert cells(audit((tmp_path / "t.csv").read_text())) == cells(result)
    names = {"paper": "DataFrame", "table": "DataFrame"}
    assert audit(frame, classes=2, test_size=120) == [row | names for row in result]


@pytest.mark.parametrize("source", ["-", "t.csv"])
def test_a_table_under_an_ascii_locale(tmp_path, source):
    text = "Metric Ours Δ\nPrecision 94.74 1.10\nRecall 92.31 2.10\n"
    (tmp_path / "t.csv").write_text(text.replace(" ", ","), encoding="utf-8")
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = histobench("audit", source, cwd=tmp_path, env=ascii_only, input=text)
    assert (done.returncode, "1 possible" in done.stdout, "no results" in done.stdout) == (0, True, True)


def test_a_review_gives_place_figures_arithmetic_and_assumptions():
    text = "Table 2: Results\nModel Accuracy Precision Recall F1\n*x* 95.83 94.74 92.31 91.35\n"
    review = audit(text.replace("*x*", "a<b>"), classes=2, test_size=120).review
    assert review.startswith("**Table 2, a&lt;b&gt;.** The table gives Accuracy 95.83")
    assert "F1 is 2 x 36 / (2 x 36 + 3 + 2), or 93.51 rather than 91.35" in review
    assert "I assumed two classes and one test set of 120 images" in review
    assert "F1 97.40 cannot exceed 91.00, the harmonic mean of" in audit(PASTED).review.replace(" score", "")
    assert audit(text.replace("91.35", "93.51")).review.startswith("No inconsistency was found")
