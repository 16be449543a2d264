"""The report claims only what each kind of study can show."""

import base64
import io
import re
import shutil
from types import SimpleNamespace

import numpy as np
from PIL import Image

from histobench.core.files import write_json
from histobench.core.stored_csv import write_csv
from histobench.report.findings import _doubt, _gap_headline
from tests.helpers import stage
from tests.report.studies import add_own_predictions, report, simulate, table
from tests.scoring.simulate import cohort
from tests.scoring.studies import MODELS
from tests.studies import fails_clearly, succeed

LDA = {"lda_ch": MODELS["lda_ch"]}
BY_IMAGE = {"holdout": {"kind": "holdout", "by": "image", "test": 0.3, "stratified": False, "repeats": 5}}


def test_findings_come_first_and_follow_the_intervals(study):
    assert list(study.page.sections)[1:] == [
        "findings", "leakage", "scores", "audit", "curves", "roc", "errors", "cost", "tuning", "provenance",
    ]  # fmt: skip
    findings = study.page.sections["findings"]
    assert "No model is clearly the best." in findings
    assert "The residual CNNs cannot be told from LDA or SVM." in findings
    assert "neither confirms nor refutes" in findings
    assert "equal pixels" not in findings and "chance" not in findings
    assert "diverged" not in findings and "img" not in study.page.tags


def test_a_clear_winner_is_named(tmp_path):
    simulate(tmp_path, rates={"model1_ch": 0.97, "lda_ch": 0.5, "svm_i": 0.5})
    findings = report(tmp_path).sections["findings"]
    assert "Clearly the best: model1_ch on demo." in findings
    assert "clearly beats LDA or SVM in the only pair" in findings


def test_a_winner_by_image_and_conflicting_labels_are_named_as_such(tmp_path):
    facts = {"unit": None, "kind": "folders", "conflicting_duplicates": 2}
    simulate(tmp_path, facts, protocols=BY_IMAGE, rates={"model1_ch": 0.97, "lda_ch": 0.5, "svm_i": 0.5})
    findings = report(tmp_path).sections["findings"]
    assert "Clearly the best: model1_ch on demo under a split by image." in findings
    assert "equal pixels carry different labels, in 2 sets." in findings


def test_nothing_leads_where_no_model_beats_chance(tmp_path):
    results = simulate(tmp_path, rates={"model1_ch": 0.4, "lda_ch": 0.05, "svm_i": 0.05})
    findings = report(tmp_path).sections["findings"]
    assert "No model clearly beats chance.\n" in findings
    assert "leads" not in findings and "the best" not in findings
    assert table(results, "scores")["Against the best"][0] == "best, may be chance"


def test_the_leakage_headline_is_of_the_largest_task_and_gives_the_range():
    tasks = {"first": (50, 0.217), "large": (90, 0.118), "last": (60, -0.02)}
    sizes = {task: {"apart": {"images": images}} for task, (images, _) in tasks.items()}
    scores = {"leakage_protocols": {"by_patient": "apart"}, "majority": sizes}
    gaps = {task: [{"value": gap, "low": gap - 0.1, "high": gap + 0.1}] for task, (_, gap) in tasks.items()}
    headline = _gap_headline(SimpleNamespace(scores=scores, tasks=list(tasks)), gaps)
    assert headline.startswith("On large, the largest of 3 tasks, the model scores 11.8 points higher")
    assert headline.endswith("from \N{MINUS SIGN}2.0 to +21.7.")


def test_one_clear_gap_among_many_does_not_make_the_headline_plain():
    clear, unclear = {"value": 0.1, "low": 0.01, "high": 0.2}, {"value": 0.05, "low": -0.1, "high": 0.2}
    assert "only 1 of 3 models" in _doubt([clear, unclear, unclear], 0.05)
    assert _doubt([clear, clear, unclear], 0.1) == "."
    assert "within the noise" in _doubt([unclear], 0.05)


def test_one_lda_without_patients(tmp_path):
    results = simulate(tmp_path, {"unit": None, "kind": "folders"}, models=LDA, protocols=BY_IMAGE)
    page = report(tmp_path)
    assert not {"leakage", "audit", "curves", "tuning"} & set(page.sections)
    assert "papers" not in page.sections["head"] + page.sections["findings"]
    assert "This study does not measure leakage." in page.text
    assert "says little about new patients" in page.text
    assert "no patients are known" in table(results, "scores")["Source"][0]


def test_too_few_groups_give_no_interval_and_no_winner(tmp_path):
    images, rates = cohort([30] * 3, [30] * 3), {"lda_ch": 0.99}
    results = simulate(tmp_path, {"unit": "slide", "generated": True}, images=images, rates=rates)
    page = report(tmp_path)
    assert "There are too few groups to judge leakage." in page.text
    assert "The scores support no ranking." in page.text
    assert "95% interval" not in page.sections["findings"] + page.sections["leakage"]
    assert "No intervals over slides: the positive class has 3" in page.sections["scores"]
    assert table(results, "scores")["Accuracy low"].isna().all()
    for path in [*results.folder.glob("tables/*"), *results.folder.glob("figures/*")]:
        assert "generated" in path.read_text(), path
    assert {path.name for path in results.folder.glob("plots/*/*")} == {"demo-patient_kfold-generated"}


def test_failed_runs_are_marked(tmp_path):
    results = simulate(tmp_path, seeds=1)
    for model, status in (("model1_ch", "diverged"), ("svm_i", "one_class")):
        facts = results.facts(model)
        write_json(
            results.facts_file(model), facts | {"runs": [r | {"status": status} for r in facts["runs"]]}
        )
        write_csv(results.predictions_file(model), results.predictions(model).assign(predicted=0, score=0.5))
    history = results.history("model1_ch")
    write_csv(
        results.history_file("model1_ch"), history.assign(loss=np.resize([np.inf, np.nan], len(history)))
    )
    page = report(tmp_path)
    assert "Of 18 runs, 6 diverged and 6 answered one class" in page.text
    rows = table(results, "cnet_metrics").set_index("Model")
    assert set(rows.loc["model1_ch", "Failed runs"]) == {"3/3 diverged"}
    assert set(rows.loc["svm_i", "Failed runs"]) == {"3/3 one class"}
    assert rows.loc["svm_i", "MCC"].isna().all()
    assert "model1_ch*" in page.sections["leakage"] and "lda_ch*" not in page.text
    assert not re.search(r"\b(nan|inf|None)\b", page.text.replace("None: scored", ""))


def test_own_predictions_alone_and_for_part_of_a_protocol(tmp_path):
    results = simulate(tmp_path, models=LDA)
    report(tmp_path)
    part = results.predictions("lda_ch").query("protocol == 'patient_kfold' and fold < 2")
    add_own_predictions(tmp_path, results, "theirs", part, models={})
    page = report(tmp_path)
    assert not {"leakage", "curves", "cost"} & set(page.sections)
    assert table(results, "scores").loc[0, ["Model", "Against the best"]].tolist() == [
        "theirs",
        "not compared",
    ]
    written = [
        path for name in ("tables", "figures", "plots") for path in (results.folder / name).rglob("*.*")
    ]
    assert not [path for path in written if "lda_ch" in path.name + path.read_text()]


def test_a_full_study_gets_verdicts(tmp_path):
    full = MODELS["model1_ch"] | {"filters": 16, "blocks": 5, "epochs": 100}
    kfolds = {f"{by}_kfold": {"kind": "kfold", "by": by} for by in ("image", "patient")}
    results = simulate(
        tmp_path,
        {"complete": True},
        models={"model1_ch": full},
        rates={"model1_ch": 0.4},
        protocols=BY_IMAGE | kfolds,
        split={"seed": 0, "folds": 5, "validation": 0.2},
    )
    page = report(tmp_path)
    assert table(results, "claims").loc[0, ["Reproduces?", "Survives?"]].tolist() == ["lower", "drops"]
    assert "protocols: 1 lower.\nWith patients apart: 1 drops." in page.sections["findings"]
    assert "residual CNNs at full width" in page.text and "narrowed" not in page.text
    assert "differs" in set(table(results, "counts")["Verdict"])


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
        study.folder, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.svg", "*.html")
    )
    succeed(stage("report", cwd=tmp_path))
    assert files(tmp_path / "results") == files(study.folder / "results")
