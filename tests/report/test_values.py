"""What the report shows, against computations from the predictions that share no code with it."""

import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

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
    assert f"lda_ch{value:.1f} {low:.1f} to {high:.1f}" in study.page.sections["scores"]
    assert f"| **lda_ch** | {value:.1f} ({low:.1f} to {high:.1f}) |" in markdown
    values, intervals = latex.partition(r"\textbf{lda\_ch}")[2].splitlines()[:2]
    assert values.startswith(f" & {value:.1f} &")
    assert intervals.startswith(rf"{{}} & {{\scriptsize ({low:.1f} to {high:.1f})}}")
    assert "| svm_i |" in markdown and "**svm_i**" not in markdown


def test_only_the_majority_row_has_no_intervals(study):
    rows = table(study.results, "scores").set_index("Model").filter(regex=" (low|high)$")
    assert rows.loc["majority class"].isna().all(axis=None)
    assert rows.drop("majority class").notna().all(axis=None)


def test_portions_read_as_english():
    shown = [portion(*pair, "model") for pair in ((0, 2), (1, 1), (2, 2), (2, 3), (14, 14))]
    assert shown == ["no model", "the only model", "both models", "2 of 3 models", "all 14 models"]


def test_each_protocol_is_ranked_alone(study):
    for _, rows in table(study.results, "scores").groupby("Protocol"):
        models = rows[rows["Model"] != "majority class"]
        assert models["Balanced accuracy"].is_monotonic_decreasing
        marks = list(models["Against the best"])
        assert (marks[0], marks.count("best"), marks[-1]) == ("best", 1, "worse")


def test_the_leakage_gap_in_table_figure_and_finding(study):
    rows = table(study.results, "leakage").set_index("Model")
    gaps = {
        model: np.subtract(
            *(expected(study, model, f"{by}_kfold", "Accuracy") for by in ("image", "patient"))
        )
        for model in rows.index
    }
    assert rows["Gap"].to_dict() == pytest.approx(gaps, abs=1e-3)
    assert f"median gap is {np.median(list(gaps.values())):+.1f} points" in study.page.sections["findings"]
    assert (
        f"scores {np.median(list(gaps.values())):.1f} points higher under a split by image."
        in study.page.text
    )
    above = portion((rows["Gap low"] > 0).sum(), 5, "model")
    assert f"above zero for {above}" in study.page.sections["findings"]

    # Read the dots back through the axis's labels, as a reader does.
    panel = ElementTree.parse(study.results.folder / "figures/leakage.svg").find("{*}svg")
    texts = panel.findall("{*}text")
    ticks = np.array([(float(t.get("x")), float(t.text)) for t in texts if t.text.isdigit()])
    for model in gaps:
        level = next(float(text.get("y")) for text in texts if text.text == model)
        dots = [dot for dot in panel.findall("{*}circle") if abs(float(dot.get("cy")) - level) < 8]
        read = {dot.get("class"): np.interp(float(dot.get("cx")), *ticks.T) for dot in dots}
        wanted = {"c1": rows.loc[model, "Accuracy by image"], "c0": rows.loc[model, "Accuracy by patient"]}
        assert read == pytest.approx(wanted, abs=0.05)


def test_errors_weigh_every_model_alike(study):
    models = stored(study.results, "study")["models"]
    rows = {model: predictions(study, model) for model in models}
    for name, key, column in (("errors_by_patient", "group", "Patient"), ("worst_images", "image", "Image")):
        wrong = 100 * sum(each.groupby(key)["wrong"].mean() for each in rows.values()) / len(models)
        shown = table(study.results, name).set_index(column)["Wrong (%)"]
        assert list(shown) == pytest.approx(list(wrong.nlargest(12)), abs=1e-3)
        assert list(shown) == pytest.approx(list(wrong[shown.index]), abs=1e-3)
    subtypes = table(study.results, "errors_by_subtype").set_index("Model")
    assert subtypes.loc["cnet", "F (benign, 120)"] == pytest.approx(
        100 * rows["cnet"].query("label == 0")["wrong"].mean(), abs=1e-3
    )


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
    counts = table(study.results, "parameters").set_index("Model")
    assert list(counts.loc["cnet", ["Parameters", "At full size"]]) == [1234, 34_875_394]
    assert "lda_ch" not in counts.index
    trials = table(study.results, "tuning")[["dropout", "Trials", "Chosen", "Validation balanced accuracy"]]
    assert trials.to_numpy() == pytest.approx(np.array([[0.5, 3, 2, 70], [0.2, 3, 1, 61.6667]]))


def test_the_audit_says_not_comparable_once_with_its_reasons(study):
    claims = table(study.results, "claims").set_index("Our model")
    assert set(claims.index) == {"cnet", "model1_ch", "model1_ch_tuned"}
    assert claims.loc["model1_ch", "Printed"] == 95.93
    assert claims.loc["cnet", "Patients apart"] == pytest.approx(
        expected(study, "cnet", "patient_kfold", "Accuracy"), abs=1e-3
    )
    assert set(claims["Verdict"]) == {"not comparable"}
    assert "Reproduces?" not in study.page.sections["audit"]
    assert "the data set is incomplete (360 images)" in study.page.sections["audit"]
    assert len(stored(study.results, "comparison")["claims"]) == 47


def test_every_table_and_figure_names_its_data_and_model_size(study):
    files = [*study.results.folder.glob("tables/*"), *study.results.folder.glob("figures/*")]
    assert len(files) == 3 * 12 + 8
    for path in files:
        text = " ".join(re.sub(r"<[^>]*>", " ", path.read_text()).split())
        assert "a part of BreakHis (360 images)" in text, path
        assert "residual CNNs narrowed (8 filters" in text, path
        if path.stem in ("scores", "leakage", "cost"):
            assert "C-Net narrowed (width 4" in text
            assert "% intervals with the patient as unit" in text
