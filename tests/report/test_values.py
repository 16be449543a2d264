"""What the report shows, against computations from the predictions that share no code with it."""

import json
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn import metrics

from histobench.report.figures.drawing import BLUE, ORANGE
from histobench.report.words import portion
from tests.report.studies import stored, table

ORACLES = {
    "Accuracy": metrics.accuracy_score,
    "Balanced accuracy": metrics.balanced_accuracy_score,
    "Precision": metrics.precision_score,
    "NPV": lambda *both: metrics.precision_score(*both, pos_label=0),
    "Recall": metrics.recall_score,
    "Specificity": lambda *both: metrics.recall_score(*both, pos_label=0),
    "FPR": lambda *both: 1 - metrics.recall_score(*both, pos_label=0),
    "FNR": lambda *both: 1 - metrics.recall_score(*both),
    "F1": metrics.f1_score,
    "F-measure": metrics.f1_score,
    "MCC": metrics.matthews_corrcoef,
}
PAPERS = {
    "cnet_metrics": ["Accuracy", "Precision", "NPV", "Recall", "Specificity", "F1", "MCC"],
    "nahid_kong_metrics": ["Accuracy", "Specificity", "FPR", "FNR", "Recall", "Precision", "F-measure"],
}
LDA = "LDA, contourlet and histogram"
PLOTS = "demo-patient_kfold"


def predictions(study, model, protocol="patient_kfold"):
    rows = pd.read_csv(study.results.predictions_file(model)).query("protocol == @protocol")
    return rows.assign(wrong=rows["label"] != rows["predicted"])


def expected(study, model, protocol, column):
    seeds = predictions(study, model, protocol).groupby("seed")
    return 100 * np.mean([ORACLES[column](rows["label"], rows["predicted"]) for _, rows in seeds])


@pytest.mark.parametrize("name", ["scores", *PAPERS])
def test_comparison_tables_equal_scikit_learn(study, name):
    rows = table(study.results, name).set_index(["Protocol", "Model"])
    columns = [column for column in rows if column in ORACLES]
    assert columns == PAPERS.get(name, ["Balanced accuracy", "Accuracy", "Recall", "Specificity", "MCC"])
    for protocol in ("image_kfold", "patient_kfold"):
        assert rows.loc[(protocol, "majority class"), "Accuracy"] == pytest.approx(100 * 240 / 360, abs=1e-3)
        for model in ("cnet", "svm_i"):
            wanted = [expected(study, model, protocol, column) for column in columns]
            assert list(rows.loc[(protocol, model), columns]) == pytest.approx(wanted, abs=1e-3)


def test_every_format_shows_the_same_value_and_interval(study):
    value = expected(study, "lda_ch", "patient_kfold", "Balanced accuracy")
    limits = stored(study.results, "scores")["scores"]["lda_ch"]["demo"]["patient_kfold"]["metrics"]
    low, high = (100 * limits["balanced_accuracy"][key] for key in ("low", "high"))
    markdown, latex = ((study.results.folder / f"tables/scores.{end}").read_text() for end in ("md", "tex"))
    assert f"{LDA} lda_ch{value:.1f} {low:.1f} to {high:.1f}" in study.page.sections["scores"]
    assert f"| **{LDA}** | {value:.1f} ({low:.1f} to {high:.1f}) |" in markdown
    values, intervals = latex.partition(rf"\textbf{{{LDA}}}")[2].splitlines()[:2]
    assert values.startswith(f" & {value:.1f} &")
    assert intervals.startswith(rf"{{}} & {{\scriptsize ({low:.1f} to {high:.1f})}}")
    assert "| SVM, pixels |" in markdown and "**SVM, pixels**" not in markdown


def test_only_the_majority_row_has_no_intervals(study):
    rows = table(study.results, "scores").set_index("Model").filter(regex=" (low|high)$")
    assert rows.loc["majority class"].isna().all(axis=None)
    assert rows[~rows.index.str.match("majority|control")].notna().all(axis=None)


def test_portions_read_as_english():
    shown = [portion(*pair, "model") for pair in ((0, 2), (1, 1), (2, 2), (2, 3), (14, 14))]
    assert shown == ["no model", "the only model", "both models", "2 of 3 models", "all 14 models"]


def test_each_protocol_is_ranked_alone(study):
    for _, rows in table(study.results, "scores").groupby("Protocol"):
        models = rows.dropna(subset="Model name")
        assert models["Balanced accuracy"].is_monotonic_decreasing
        marks = list(models["Against the best"])
        assert (marks[0], marks.count("best"), marks[-1]) == ("best", 1, "worse")


def test_the_leakage_gap_in_table_figure_and_finding(study):
    rows = table(study.results, "leakage").set_index("Model")
    for column, metric in (("Gap", "Accuracy"), ("Gap in balanced accuracy", "Balanced accuracy")):
        sides = {
            model: [expected(study, model, f"{by}_kfold", metric) for by in ("image", "patient")]
            for model in rows.index
        }
        gaps = {model: np.subtract(*both) for model, both in sides.items()}
        assert rows[column].to_dict() == pytest.approx(gaps, abs=1e-3)
    middle, above = np.median(list(gaps.values())), (rows["Gap in balanced accuracy low"] > 0).sum()
    assert f"scores {middle:.1f} points higher under a split by image" in study.page.sections["findings"]
    assert f"median gap is {middle:+.1f} points" in study.page.sections["leakage"]
    assert f"above zero for {portion(above, 5, 'model')}" in study.page.sections["leakage"]

    # Read the dots back through the axis's labels, as a reader does.
    panel = ElementTree.parse(study.results.folder / "figures/leakage.svg").find(".//*[@id='panel0']")
    texts = panel.findall(".//{*}text")
    ticks = np.array([(float(t.get("x")), float(t.text)) for t in texts if t.text.isdigit()])
    wanted = {"C-Net": sides["cnet"], LDA: sides["lda_ch"], "Control: labels shuffled": [87, 49]}
    for label, values in wanted.items():
        level = next(float(text.get("y")) for text in texts if text.text == label)
        dots = [dot for dot in panel.findall(".//{*}use") if abs(float(dot.get("y")) - level) < 5]
        read = {dot.get("style"): np.polyval(np.polyfit(*ticks.T, 1), float(dot.get("x"))) for dot in dots}
        assert [read[f"fill: {colour}"] for colour in (ORANGE, BLUE)] == pytest.approx(values, abs=0.05)


def test_every_model_s_errors_on_every_patient(study):
    models = stored(study.results, "study")["models"]
    rows = {model: predictions(study, model) for model in models}
    for name, key, column, count in (
        ("errors_by_patient", "group", "Patient", 30),
        ("worst_images", "image", "Image", 12),
    ):
        wrong = 100 * sum(each.groupby(key)["wrong"].mean() for each in rows.values()) / len(models)
        shown = table(study.results, name).set_index(column)["Wrong (%)"]
        assert list(shown) == pytest.approx(list(wrong.nlargest(count)), abs=1e-3)
        assert list(shown) == pytest.approx(list(wrong[shown.index]), abs=1e-3)
    patients = table(study.results, "errors_by_patient").set_index("Patient")
    for model in models:
        wanted = 100 * rows[model].groupby("group")["wrong"].mean()
        assert patients[model].to_dict() == pytest.approx(wanted.to_dict(), abs=1e-3)
    subtypes = table(study.results, "errors_by_subtype").set_index("Model")
    assert subtypes.loc["cnet", "fibroadenoma (benign, 120)"] == pytest.approx(
        100 * rows["cnet"].query("label == 0")["wrong"].mean(), abs=1e-3
    )


def test_eight_classes_equal_scikit_learn(eight_classes):
    rows = predictions(eight_classes, "model1_ch", "slide_out")
    both, place = (rows["label"], rows["predicted"]), ("slide_out", "model1_ch")
    scores = table(eight_classes.results, "scores").set_index(["Protocol", "Model"]).loc[place]
    wanted = [metrics.f1_score(*both, average="macro"), metrics.matthews_corrcoef(*both)]
    assert list(scores[["Macro F1", "MCC"]] / 100) == pytest.approx(wanted, abs=1e-5)
    assert "Specificity" not in scores
    per_class = table(eight_classes.results, "per_class").set_index(["Metric", "Protocol", "Model"])
    for name, oracle in (("recall", metrics.recall_score), ("precision", metrics.precision_score)):
        shown = per_class.loc[(name, *place)].filter(regex=r"\)$")
        assert list(shown / 100) == pytest.approx(list(oracle(*both, average=None)), abs=1e-5)

    folder, matrix = eight_classes.results.folder, metrics.confusion_matrix(*both)
    cells = pd.read_csv(folder / "plots/confusion/demo-slide_out/model1_ch.csv")
    assert (metrics.confusion_matrix(cells["actual"], cells["predicted"]) == matrix).all()
    panel = ElementTree.parse(folder / "figures/confusion.svg").find(".//*[@id='panel0']")
    numbers = [int(text.text) for text in panel.findall(".//{*}text") if text.text.isdigit()]
    assert numbers == [*range(1, 9), *matrix[matrix > 0]]
    roc = pd.read_csv(folder / "plots/roc/demo-slide_out/model1_ch.csv")
    assert 100 * metrics.auc(roc["fpr"], roc["recall"]) == pytest.approx(scores["AUC"], abs=1)
    assert not (folder / "tables/cnet_metrics.csv").exists()


def test_the_controls_stand_beside_the_scores(study):
    rows = table(study.results, "scores").set_index(["Protocol", "Model"])["Balanced accuracy"]
    assert rows[rows.index.get_level_values("Model").str.startswith("control")].to_dict() == {
        ("patient_kfold", "control: labels shuffled"): 49,
        ("patient_kfold", "control: colour alone"): 98,
        ("image_kfold", "control: labels shuffled"): 87,
        ("image_kfold", "control: colour alone"): 99,
        ("image_kfold", "control: naming the patient"): 90,
    }
    assert list(table(study.results, "controls")["Chance"]) == [50, 50, 50, 50, 7]


def test_plot_data(study):
    def plot(kind, model):
        return pd.read_csv(study.results.folder / "plots" / kind / PLOTS / f"{model}.csv")

    rows = predictions(study, "svm_i")
    roc, cells = plot("roc", "svm_i"), plot("confusion", "svm_i")
    auc = np.mean([metrics.roc_auc_score(run["label"], run["score"]) for _, run in rows.groupby("fold")])
    assert metrics.auc(roc["fpr"], roc["recall"]) == pytest.approx(auc, abs=0.005)
    drawn = metrics.confusion_matrix(cells["actual"], cells["predicted"], labels=["benign", "malignant"])
    assert (drawn == metrics.confusion_matrix(rows["label"], rows["predicted"])).all()
    loss = plot("loss", "cnet")  # (1 or 2, plus the fold) / epoch, over folds 0 to 2
    assert list(loss["train"]) == pytest.approx(list(2 / loss["epoch"]), abs=1e-4)
    assert list(loss["validation"]) == pytest.approx(list(3 / loss["epoch"]), abs=1e-4)


def test_timing_parameters_and_tuning(study):
    timing = table(study.results, "timing").set_index("Model").loc["cnet"]
    wanted = {"Runs": 18, "Compilation (s)": 2.5, "Epoch (s)": 0.5, "Training (s)": (81 + 100) / 2}
    wanted |= {"Inference (ms per image)": 2, "Backend": "jax", "Precision": "float32"}
    assert timing[list(wanted)].to_dict() == wanted
    assert "Test CPU" in timing["Source"]
    beside = table(study.results, "scores").query("Model == 'cnet'")
    assert beside[["Parameters", "Training (s)"]].to_numpy().tolist() == 2 * [[1234, timing["Training (s)"]]]
    counts = table(study.results, "parameters").set_index("Model")
    assert list(counts.loc["cnet", ["Parameters", "At full size"]]) == [1234, 34_875_394]
    assert "lda_ch" not in counts.index
    trials = table(study.results, "tuning")[["dropout", "Trials", "Chosen", "Validation balanced accuracy"]]
    assert trials.to_numpy() == pytest.approx(np.array([[0.5, 3, 2, 70], [0.2, 3, 1, 61.6667]]))


def test_the_audit_says_not_comparable_once_with_its_reasons(study):
    claims = table(study.results, "claims").dropna(subset="Our model").set_index("Our model")
    assert set(claims.index) == {"cnet", "model1_ch", "model1_ch_tuned"}
    assert claims.loc["model1_ch", "Printed"] == 95.93
    assert claims.loc["cnet", "Patients apart"] == pytest.approx(
        expected(study, "cnet", "patient_kfold", "Accuracy"), abs=1e-3
    )
    assert set(claims["Verdict"]) == {"not comparable"}
    assert "Reproduces?" not in study.page.sections["audit"]
    assert "the data set is incomplete (360 images)" in study.page.sections["audit"]
    assert len(stored(study.results, "comparison")["claims"]) == 47


def test_every_printed_row_is_shown_with_its_cell_at_fault(study):
    claims = table(study.results, "claims").drop_duplicates("Claim")
    audits = json.loads((study.folder / "results/audit/audit.json").read_text())["papers"]
    assert len(claims) == sum(
        len(audit["rows"]) for audit in audits if audit["paper"] in set(claims["Paper"])
    )
    either = claims.set_index("Claim").loc["Table 3, Model-1 CNN-CL", "At fault"]  # FPR, or specificity
    assert either.endswith("would fit; or other cells instead")
    row = claims[claims["Accuracy as printed"] == 87.15].iloc[0]
    assert row["Possible?"] == "impossible (material)"
    assert re.fullmatch(r"F-Measure \(%\) 95.00: 91.\d\d would fit", row["At fault"])


def test_files_name_their_data_and_model_size_and_the_page_says_it_once(study):
    folder = study.results.folder
    files = [*folder.glob("tables/[!.]*"), *folder.glob("figures/*.svg")]
    assert len(files) == 3 * 14 + 8
    for path in files:
        text = " ".join(re.sub(r"<[^>]*>", " ", path.read_text()).split())
        assert "a part of BreakHis (360 images)" in text, path
        assert "Model-1 (8 filters of 16" in text or path.stem == "controls", path
        if path.stem in ("scores", "leakage", "cost"):
            assert "C-Net (width 4 of 64" in text
            assert "% intervals with the patient as unit" in text
    sizes = {name: text.count("width 4 of 64") for name, text in study.page.sections.items()}
    assert {name: count for name, count in sizes.items() if count} == {"findings": 1, "provenance": 1}


def test_every_figure_is_also_a_pdf_and_a_png(study):
    for svg in study.results.folder.glob("figures/*.svg"):
        assert b"/CIDFontType2" in svg.with_suffix(".pdf").read_bytes()
        picture = Image.open(svg.with_suffix(".png")).convert("L")
        assert picture.width > 1000 and picture.getextrema()[0] < 60 and picture.getpixel((0, 0)) == 255


def test_the_methods_paragraph(study):
    text = (study.results.folder / "methods.md").read_text()
    for words in (
        "a part of BreakHis (360 images) [1], showing breast tumours, from 30 patients",
        "3 folds, patients kept apart; 3 folds, split by image",
        "Of their 54 runs, 54 converged",
        "200 resamples of whole patients",
        "labels shuffled between groups",
        "numpy 2.0",
        "1. Spanhol et al.",
        "Nahid and Kong, Information",
    ):
        assert words in text
    assert "Kather" not in text
