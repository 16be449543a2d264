"""The report claims only what each kind of study can show."""

import base64
import io
import re
import shutil
import sys
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.metrics import auc

from histobench.core.stored_csv import write_csv
from histobench.report.figures.drawing import Chart
from histobench.report.findings.models import best
from histobench.report.findings.splits import _doubt, leakage
from histobench.study.stored import read_study
from tests.helpers import ROOT, histobench, run, stage
from tests.report.studies import OWN, add_own_predictions, change_runs, report, simulate, stored, table
from tests.scoring.simulate import cohort
from tests.scoring.studies import MODELS, PROTOCOLS
from tests.studies import fails_clearly, succeed

LDA = {"lda_ch": MODELS["lda_ch"]}
BY_IMAGE = {"holdout": {"kind": "holdout", "by": "image", "test": 0.3, "stratified": False, "repeats": 5}}
MODEL_1 = "Model-1, contourlet and histogram"


def test_findings_come_first_and_follow_the_intervals(study):
    assert list(study.page.sections)[1:] == [
        "findings", "scores", "leakage", "controls", "networks", "errors", "training", "audit", "provenance",
    ]  # fmt: skip
    assert (
        "Breast tumours, in a part of BreakHis (360 images), from 30 patients: malignant against benign."
        in (study.page.sections["head"])
    )
    findings = study.page.sections["findings"]
    assert "No model is clearly best." in findings and "It is within the noise of" in findings
    assert re.search(r"Chance, 50.0%, is not ruled out for 1 of 5 models\.", findings)
    assert "Against LDA on the same input" in findings and "points of the gap" not in findings
    assert "by patient, no clear difference in 2 pairs" in findings
    assert "neither confirms nor refutes" in findings
    assert "converged in 54 of their 54 runs" in findings
    assert "copies" not in findings and "beats chance" not in findings
    assert "diverged" not in findings and "img" not in study.page.tags
    assert not re.search("model1_ch|patient_kfold", findings + study.page.sections["errors"])


def test_the_controls_in_the_findings(study, tmp_path):
    findings = study.page.sections["findings"]
    assert "87.0% by image and 49.0% by patient (chance: 50.0%): a split by image rewards" in findings
    assert "99.0% by image and 98.0% by patient, and no model scores higher by patient" in findings
    assert "Telling 30 patients apart scores 90.0%, against the 7.0% that knowing the class" in findings
    simulate(tmp_path, models=LDA)
    idle = report(tmp_path, controls={"shuffled": (0.53, 0.5), "colour": (0.6, 0.6), "group": 0.1})
    assert "not clearly above the 7.0%" in idle.sections["findings"]
    assert not re.search("rewards|no model scores", idle.sections["findings"])


def test_the_stage_ends_with_the_findings_and_the_path(study):
    assert "Leakage: The median model scores" in study.page.printed
    assert study.page.printed.endswith(f"The report: {study.results.folder / 'report.html'}\n")


def test_a_clear_winner_is_named(tmp_path):
    simulate(tmp_path, rates={"model1_ch": 0.97, "lda_ch": 0.5, "svm_i": 0.5})
    findings = report(tmp_path).sections["findings"]
    assert re.search(
        f"{MODEL_1} leads with .*, patients kept apart. Every other model is clearly worse", findings
    )
    assert "by patient, the network clearly wins 1 and loses none of 1 pair" in findings


@pytest.mark.parametrize(
    ("marks", "said"),
    [
        ([{"verdict": "better"}, {"verdict": "worse"}], "No model is clearly best."),
        ([None, {"verdict": "worse"}], "Every other model that could be compared is clearly worse."),
    ],
)
def test_a_model_that_is_not_worse_is_not_called_so(study, marks, said):
    stored = read_study(study.results.folder)
    others = [each for each in stored.entries("demo").values() if each["against_best"]["verdict"] != "best"]
    for entry, mark in zip(others, marks + marks[1:] * 2, strict=True):
        entry["against_best"] = mark
    assert said in best(stored).headline


def test_the_part_of_a_gap_that_a_class_of_few_slides_makes_is_named(eight_classes):
    stored = read_study(eight_classes.results.folder)
    for model in stored.models:
        for protocol, recall in (("image_kfold", 0.9), ("slide_out", 0.5)):
            stored.entry(model, "demo", protocol)["per_class"][7]["recall"]["value"] = recall
    said = leakage(stored).headline
    assert said.endswith("About 5 points of the gap are lost on classes of under 5 slides: class7.")


def test_one_patient_left_out_has_a_curve_and_the_findings_keep_to_the_gap(tmp_path):
    left_out = {"out": {"kind": "leave_one_group_out"}}
    results = simulate(tmp_path, models=LDA, protocols=left_out)
    report(tmp_path)
    roc = pd.read_csv(results.folder / "plots/roc/demo-out/lda_ch.csv")
    assert 100 * auc(roc["fpr"], roc["recall"]) == pytest.approx(table(results, "scores")["AUC"][0], abs=0.5)
    assert "Ties are ordered by name" in table(results, "worst_images")["Note"][0]
    simulate(tmp_path, models=LDA, protocols=left_out | PROTOCOLS)
    succeed(stage("evaluate", cwd=tmp_path))
    assert read_study(results.folder).main_protocol("demo") == "patient_kfold"


def test_an_external_set_of_one_class(tmp_path):
    results = simulate(
        tmp_path,
        OWN,
        images=cohort([30] * 10, [12] * 10),
        datasets={name: {"kind": "folders", "path": name, "image_size": 64} for name in ("demo", "other")},
        protocols={"abroad": {"kind": "external", "dataset": "other"}},
        models=LDA,
    )
    with patch.object(Chart, "write_pdf_and_png"):
        page = report(tmp_path, whole=True)
    assert table(results, "scores")["Balanced accuracy"].isna().all()
    assert "against cost" not in page.text and not re.search(r"\b(nan|inf|None)\b", page.text)
    assert "n/a" in succeed(histobench("show", cwd=tmp_path)).stdout


def test_a_winner_by_image_and_copies_are_named_as_such(tmp_path):
    copies = {"duplicates": [["a", "b"]], "near_duplicates": [["c", "d", "e"]], "conflicting_duplicates": 2}
    rates = {"model1_ch": 0.97, "lda_ch": 0.5, "svm_i": 0.5}
    simulate(tmp_path, OWN | copies, unit=None, protocols=BY_IMAGE, rates=rates)
    findings = report(tmp_path).sections["findings"]
    assert "split by image. Every other model is clearly worse." in findings
    assert "1 exact and 2 mirrored, turned, resized or recompressed" in findings
    assert "Copies carry different labels, in 2 sets." in findings


def test_nothing_leads_where_no_model_beats_chance(tmp_path):
    results = simulate(tmp_path, rates={"model1_ch": 0.4, "lda_ch": 0.05, "svm_i": 0.05})
    findings = report(tmp_path).sections["findings"]
    assert "No model clearly beats chance, which is 50.0%." in findings
    assert "leads" not in findings and "the best" not in findings
    assert table(results, "scores")["Against the best"][0] == "best, may be chance"


def test_the_findings_are_of_the_largest_task(tmp_path):
    images = cohort([12] * 10, [12] * 20)
    images["magnification"] = np.where(images["image"] % 3, 100, 40)
    tasks = {
        f"at{power}": {"dataset": "demo", "classes": ["benign", "malignant"], "magnification": power}
        for power in (40, 100)
    }
    results = simulate(tmp_path, images=images, tasks=tasks, models=LDA)
    page, gaps = report(tmp_path), table(results, "leakage").set_index("Task")["Gap in balanced accuracy"]
    assert "at 100X" in page.sections["findings"] and "at 40X" not in page.sections["findings"]
    assert f"The model scores {gaps['at100']:.1f} points higher" in page.sections["findings"]
    assert f"at 40X: the gap is {gaps['at40']:+.1f} points" in page.sections["leakage"]
    assert "at 40X" in (results.folder / "figures/leakage.svg").read_text()


def test_one_clear_gap_among_many_does_not_make_the_headline_plain():
    clear, unclear = {"value": 0.1, "low": 0.01, "high": 0.2}, {"value": 0.05, "low": -0.1, "high": 0.2}
    assert "only 1 of 3 models" in _doubt([clear, unclear, unclear], 0.05, "patient")
    assert _doubt([clear, clear, unclear], 0.1, "patient") == "."
    assert "within the noise" in _doubt([unclear], 0.05, "patient")


def test_what_a_stain_treatment_does_to_the_gap(tmp_path):
    models = LDA | {"grey": {"kind": "lda", "input": "grey"}, "svm": {"kind": "svm", "input": "grey"}}
    results = simulate(tmp_path, models=models, inputs={"grey": {"kind": "ch", "stain": "grey"}})
    text = report(tmp_path).sections["leakage"]
    gaps = table(results, "leakage").set_index("Model")["Gap in balanced accuracy"]
    assert (
        f"in grey has a gap of {gaps['grey']:+.1f}; with the stain as it is, {gaps['lda_ch']:+.1f}." in text
    )
    assert text.count("has a gap of") == 1


def test_one_lda_without_patients(tmp_path):
    results = simulate(tmp_path, OWN, unit=None, models=LDA, protocols=BY_IMAGE)
    page = report(tmp_path)
    assert not {"leakage", "audit", "networks", "controls"} & set(page.sections)
    assert "papers" not in (page.sections["head"] + page.sections["findings"]).lower()
    assert "This study does not measure leakage." in page.text
    assert "says little about new patients" in page.text
    assert "no patients are known" in table(results, "scores")["Note"][0]
    assert [path.name for path in results.folder.glob("figures/*.svg")] == ["scores.svg"]


def test_eight_classes_on_slides(eight_classes):
    page = eight_classes.page
    assert "could not train on: class7." in page.sections["findings"]
    assert "Some splits had no training image of class7." in page.sections["scores"]
    assert "8 classes (class0, class1, class2 and 5 more)" in page.sections["head"]
    assert "8 classes (each slide left out in turn)" in page.sections["scores"]
    assert "Patients" not in page.text and "by patient" not in page.text and "positive;" not in page.text
    by_image = table(eight_classes.results, "scores").query("Protocol == 'image_kfold'").set_index("Model")
    assert by_image["Repeats"].dropna().to_dict() == {"model1_ch": 1, "lda_ch": 5}
    assert "compared on the repeats that both have" in page.sections["scores"]


def test_a_given_split_an_external_set_and_a_pass_not_yet_run(tmp_path):
    protocols = {"theirs": {"kind": "given"}, "abroad": {"kind": "external", "dataset": "other"}} | PROTOCOLS
    results = simulate(
        tmp_path,
        OWN | {"given_split": {"parts": {}, "shared_groups": ["p1", "p2"], "shared_copies": ["a.png"]}},
        datasets={name: {"kind": "folders", "path": name, "image_size": 64} for name in ("demo", "other")},
        protocols=protocols,
        models={"lda_ch": MODELS["lda_ch"] | {"protocols": ["abroad", "theirs"]}},
    )
    page = report(tmp_path)
    assert "the given test part shares 2 patients and 1 copied image" in page.sections["findings"]
    assert "No model has run image_kfold and patient_kfold yet." in page.sections["findings"]
    assert "(the given split, which leaks)" in page.sections["scores"]
    assert '(tested on the data set "other")' in page.sections["scores"]
    assert "300 generated images" in table(results, "scores")["Source"][0]


def test_too_few_groups_give_no_interval_and_no_winner(tmp_path):
    images, rates = cohort([30] * 3, [30] * 3), {"lda_ch": 0.99}
    results = simulate(tmp_path, {"generated": True}, unit="slide", images=images, rates=rates)
    page = report(tmp_path)
    assert "there are too few slides to judge that." in page.text
    assert "Too few groups for an interval or a ranking." in page.text
    assert "95% interval" not in page.sections["findings"] + page.sections["leakage"]
    assert "No intervals over slides: the positive class has 3" in page.sections["scores"]
    assert "breast" not in page.text.lower()
    assert table(results, "scores")["Accuracy low"].isna().all()
    for path in [*results.folder.glob("tables/[!.]*"), *results.folder.glob("figures/*.svg")]:
        assert "generated" in path.read_text(), path
    assert {path.name for path in results.folder.glob("plots/*/*")} == {"demo-patient_kfold-generated"}


def test_failed_runs_are_marked(tmp_path):
    results = simulate(tmp_path, seeds=1)
    change_runs(results, "model1_ch", status="diverged", converged=False)
    change_runs(results, "svm_i", status="one_class")
    for model in ("model1_ch", "svm_i"):
        answers = {"predicted": 0, "score": 0.5, "margin": 0.0}
        write_csv(results.predictions_file(model), results.predictions(model).assign(**answers))
    history = results.history("model1_ch")
    write_csv(
        results.history_file("model1_ch"), history.assign(loss=np.resize([np.inf, np.nan], len(history)))
    )
    with patch.object(Chart, "write_pdf_and_png"):
        page = report(tmp_path, whole=True)
    assert (
        "converged in none of their 6 runs. Of all models' 18 runs, 6 diverged and 6 answered one class"
        in page.text
    )
    rows = table(results, "cnet_metrics").set_index("Model")
    assert set(rows.loc["model1_ch", "Failed runs"]) == {"3/3 diverged"}
    assert set(rows.loc["svm_i", "Failed runs"]) == {"3/3 one class"}
    assert rows.loc["svm_i", "MCC"].isna().all()
    assert set(table(results, "scores")["Converged"].dropna()) == {"0 of 3"}
    patients = table(results, "errors_by_patient")
    assert list(patients["Wrong (%)"]) == pytest.approx(list(patients["lda_ch"]), abs=1e-3)
    assert f"{MODEL_1}*" in page.sections["findings"] and "LDA, contourlet and histogram*" not in page.text
    assert not re.search(r"\b(nan|inf|None)\b", page.text)


def test_own_predictions_alone_and_a_users_files(tmp_path):
    results = simulate(tmp_path, models=LDA)
    report(tmp_path)
    mine = [results.folder / name / "mine.txt" for name in ("tables", "figures", "plots")]
    for path in mine:
        path.write_text("mine")
    part = results.predictions("lda_ch").query("protocol == 'patient_kfold' and fold < 2")
    add_own_predictions(tmp_path, results, "theirs", part, models={})
    with patch.object(Chart, "write_pdf_and_png"):
        page = report(tmp_path, whole=True)
    assert "leakage" not in page.sections and "against cost" not in page.text
    assert table(results, "scores").loc[0, ["Model", "Against the best"]].tolist() == [
        "theirs",
        "not compared",
    ]
    written = [path for each in mine for path in each.parent.rglob("*.*")]
    assert not [path for path in written if "lda_ch" in path.name + path.read_text()]
    assert [path.read_text() for path in mine] == ["mine"] * 3


def test_a_full_study_gets_verdicts(tmp_path):
    full = MODELS["model1_ch"] | {"filters": 16, "blocks": 5, "epochs": 100}
    results = simulate(
        tmp_path,
        {"complete": True},
        models={"model1_ch": full},
        rates={"model1_ch": 0.4},
        protocols={"holdout": BY_IMAGE["holdout"] | {"repeats": 8}} | PROTOCOLS,
        split={"seed": 0, "folds": 5, "validation": 0.2},
    )
    page = report(tmp_path)
    claim = table(results, "claims").dropna(subset="Our model").iloc[0]
    assert claim[["Reproduces?", "Survives?"]].tolist() == ["lower", "drops"]
    draws = next(each for each in stored(results, "comparison")["claims"] if each["model"])["rerun"]
    assert claim["One more run"] == f"{100 * draws['next_low']:.1f} to {100 * draws['next_high']:.1f}"
    assert (
        "of Nahid and Kong: 1 came out lower. With patients kept apart: 1 drops." in page.sections["findings"]
    )
    assert list(page.sections)[1:3] == ["findings", "audit"]
    assert "best of 10 rows" in page.sections["audit"]
    assert "Model-1 (full width" in page.text
    assert "differs" in set(table(results, "counts")["Verdict"])
    assert re.search("95.93 .* lower .* drops", succeed(histobench("show", cwd=tmp_path)).stdout)


def test_pictures_only_on_request(tmp_path):
    results = simulate(tmp_path, models=LDA, report={"embed_images": True})
    manifest = results.manifest("demo")
    write_csv(results.manifest_file("demo"), manifest.assign(path=manifest["image"]))
    (folder := tmp_path / "data/raw/demo").mkdir(parents=True)
    for image, label in zip(manifest["image"], manifest["label"], strict=True):
        Image.new("RGB", (8, 8), "red" if label == "malignant" else "blue").save(folder / image)
    report(tmp_path)
    html = (results.folder / "report.html").read_text()
    pictures = [
        Image.open(io.BytesIO(base64.b64decode(data))) for data in re.findall(r'base64,([^"]+)', html)
    ]
    shown = ["malignant" if picture.getpixel((0, 0))[0] > 200 else "benign" for picture in pictures]
    assert shown == list(table(results, "worst_images")["Class"])
    shutil.rmtree(folder)
    fails_clearly(stage("report", cwd=tmp_path), "data/raw/demo")
    assert (results.folder / "report.html").read_text() == html


def test_another_process_writes_the_same_bytes(study, tmp_path):
    def files(folder):
        return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    shutil.copytree(
        study.folder,
        tmp_path,
        dirs_exist_ok=True,
        ignore=shutil.ignore_patterns("*.svg", "*.p[dn][fg]", "*.html"),
    )
    (tmp_path / "matplotlibrc").write_text("font.size: 30\nlines.linewidth: 9\n")
    succeed(run(sys.executable, ROOT / "stages/report.py", cwd=tmp_path))
    assert files(tmp_path / "results") == files(study.folder / "results")
