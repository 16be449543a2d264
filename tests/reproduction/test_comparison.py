import copy
import json
from pathlib import Path

import pytest

from histobench.auditing.counts import OFFICIAL
from histobench.core.files import write_json
from histobench.reproduction.comparison import compare
from histobench.reproduction.reruns import reproduction_verdict, survival_verdict
from histobench.study.params_file import load_params
from histobench.study.results import Results
from tests.helpers import ROOT, stage
from tests.scoring import simulate
from tests.scoring.studies import write_study

FULL = {"kind": "residual", "input": "ch", "learning_rate": 0.001, "filters": 16, "blocks": 5, "epochs": 100}
CNET = {"kind": "cnet", "input": "image", "learning_rate": 0.001, "width": 64, "epochs": 100}
COMPLETE = {"kind": "breakhis", "images": 7909, "patients": 70, "generated": False, "complete": True}


@pytest.fixture(scope="module")
def evaluated(tmp_path_factory):
    """The files of a study with the papers' settings under other names, from the real evaluate stage."""
    folder = tmp_path_factory.mktemp("study")
    holdout = {"kind": "holdout", "by": "image", "repeats": 5}
    results = write_study(
        folder,
        images=simulate.cohort([80] * 20, [80] * 30),
        rates={"narrow": 0.99, "adder": 0.9186, "product": 0.7, "discriminant": 0.8},
        seeds=1,
        models={
            "narrow": FULL | {"merge": "add", "filters": 8},
            "adder": FULL | {"merge": "add"},
            "product": FULL | {"merge": "multiply"},
            "big": CNET,
            "discriminant": {"kind": "lda", "input": "ch"},
        },
        datasets={"demo": {"kind": "breakhis", "path": "images", "image_size": 224}},
        split={"seed": 0, "folds": 5, "validation": 0.2},
        protocols={
            "thirty": holdout | {"test": 0.3, "stratified": False},
            "fifteen": holdout | {"test": 0.15, "validation": 0.15},
            "mixed": {"kind": "kfold", "by": "image"},
            "apart": {"kind": "kfold", "by": "patient"},
        },
        scoring={"seed": 0, "resamples": 200},
    )
    done = stage("evaluate", cwd=folder)
    assert done.returncode == 0, done.stderr
    files = {
        str(path.relative_to(results.folder)): json.loads(path.read_text())
        for path in [
            results.folder / "scores.json",
            results.folder / "study.json",
            *folder.rglob("facts.json"),
        ]
    }
    files["study.json"]["params"]["tasks"]["demo"]["magnification"] = 100
    files["study.json"]["datasets"]["demo"] |= COMPLETE | {"original_size": True} | OFFICIAL["breakhis"]
    for name, facts in files.items():
        for run in facts.get("runs", ()):
            run |= {"chosen": {}, "parameters": 34_875_394 if "big" in name else 177_826}
    return files


@pytest.fixture
def files(evaluated):
    return copy.deepcopy(evaluated)


@pytest.fixture
def compared(files, tmp_path, monkeypatch):
    """The comparison of the files as a test has changed them."""
    blank = dict.fromkeys(("verdict", "severity", "suspects"))

    def run(judged=False):
        if not judged:  # the search has its own tests, and takes a second
            monkeypatch.setattr("histobench.reproduction.comparison.judge", lambda row: blank)
        for name, content in files.items():
            write_json(tmp_path / name, content)
        return json.loads(json.dumps(compare(Results(tmp_path), 0.02), allow_nan=False))

    return run


def claim(comparison, model="Model-1 CNN-CH", task="100X"):
    (row,) = (row for row in comparison["claims"] if (row["paper_model"], row["paper_task"]) == (model, task))
    return row


@pytest.mark.parametrize(
    ("low", "high", "verdict"),
    [
        (0.88, 0.92, "reproduced"),
        (0.921, 0.95, "higher"),
        (0.85, 0.879, "lower"),
        (0.87, 0.91, "inconclusive"),
        (0.91, 0.95, "inconclusive"),
        (0.8, 1, "inconclusive"),
    ],
)
def test_reproduction(low, high, verdict):
    assert reproduction_verdict(low, high, 0.9, 0.02) == verdict


@pytest.mark.parametrize(
    ("low", "high", "verdict"),
    [(-0.1, 0.019, "survives"), (0.021, 0.3, "drops"), (0.01, 0.03, "inconclusive")],
)
def test_survival(low, high, verdict):
    assert survival_verdict(low, high, 0.02) == verdict


def test_a_full_study_earns_verdicts_whatever_its_names(compared, files):
    comparison = compared(judged=True)
    assert len(comparison["claims"]) == 47
    first, second, cnet = claim(comparison), claim(comparison, "Model-2 CNN-CH"), claim(comparison, "cnet")
    assert (first["printed"], first["possible"]["verdict"]) == ("95.93", "possible")
    assert (first["model"], first["rerun"]["protocol"], cnet["rerun"]["protocol"]) == (
        "adder",
        "thirty",
        "fifteen",
    )
    scores = files["scores.json"]["scores"]["adder"]["demo"]
    assert first["rerun"]["value"] == scores["thirty"]["over_splits"]["value"]
    assert first["patients_apart"]["value"] == scores["apart"]["metrics"]["accuracy"]["value"]
    assert [row["reproduces"]["verdict"] for row in (first, second, cnet)] == [
        "reproduced",
        "higher",
        "lower",
    ]
    assert second["survives"] == {"verdict": "drops", "reasons": []}
    (narrow,) = first["variants"]  # scores better, and comes first in the params
    assert narrow["reproduces"] == {"verdict": "not comparable", "reasons": ["filters is 8, below 16"]}
    assert claim(comparison, task="40X")["model"] is None
    assert claim(comparison, task="40X")["survives"]["verdict"] == "not comparable"


def test_cnn_against_lda(compared):
    (beats,) = compared()["beats"]
    assert {pair["network"]: pair["verdict"] for pair in beats["pairs"]} == {
        "adder": "holds",
        "product": "fails",
    }
    assert beats["verdict"] == "mixed"
    assert all(pair["patients_apart"] for pair in beats["pairs"])


def test_a_few_won_pairs_do_not_prove_the_whole_claim(compared, files):
    scores = files["scores.json"]
    scores["comparisons"] = [pair for pair in scores["comparisons"] if pair["network"] == "adder"]
    (beats,) = compared()["beats"]
    assert [pair["verdict"] for pair in beats["pairs"]] == ["holds"]
    assert beats["verdict"] == "inconclusive"
    assert "1 of the 80 pairs" in beats["reasons"][-1]


def test_a_reduced_contourlet_gets_no_verdict(compared, files):
    files["study.json"]["params"]["features"]["contourlet_levels"] = [0, 1]
    comparison = compared()
    refused = {"verdict": "not comparable", "reasons": ["the contourlet has 6 bands, not 16"]}
    assert claim(comparison)["reproduces"] == claim(comparison)["survives"] == refused
    assert claim(comparison, "cnet")["reproduces"]["verdict"] == "lower"


def test_the_paper_studys_own_settings_earn_verdicts(compared, files, monkeypatch):
    """Its params, on the complete data, with one simulated model's scores standing in for every run."""
    monkeypatch.chdir(ROOT / "studies" / "paper")
    params = load_params()
    study, scores = files["study.json"], files["scores.json"]
    study["params"] = params.model_dump(mode="json")
    study["datasets"] = {"breakhis": study["datasets"]["demo"]}
    entry, gap = scores["scores"]["adder"]["demo"]["thirty"], scores["leakage"]["adder"]["demo"]
    scores["leakage_protocols"] = {"by_image": "image_kfold", "by_patient": "patient_kfold"}
    for model, settings in params.trained_models.items():
        entries = dict.fromkeys(settings.protocols or params.protocol_names, entry)
        scores["scores"][model] = dict.fromkeys(params.tasks, entries)
        scores["leakage"][model] = dict.fromkeys(params.tasks, gap)
        runs = [{"task": task, "chosen": {}, "parameters": 1} for task in params.tasks]
        files[str(Results(Path()).facts_file(model))] = {"format": 1, "runs": runs}
    ran = [row for row in compared()["claims"] if row["model"]]
    assert len(ran) == 44  # all but Osteosarcoma's
    assert not [row for row in ran if row["reproduces"]["reasons"] or row["survives"]["reasons"]]


@pytest.mark.parametrize(
    ("path", "value", "reason"),
    [
        ("datasets demo generated", True, "generated"),
        ("datasets demo complete", False, "incomplete"),
        ("datasets demo original_size", False, "original size"),
        ("params models big epochs", 99, "epochs is 99"),
        ("params models big depths", [2, 2, 2, 2], "depths"),
        ("params models big augmentation", None, "augmentation"),
        ("params datasets demo image_size", 96, "image_size is 96"),
        ("params protocols fifteen test", 0.2, "protocol was not run"),
        ("params protocols fifteen stratified", False, "protocol was not run"),
        ("params protocols fifteen by", "patient", "protocol was not run"),
        ("params protocols fifteen repeats", 2, "repeats is 2"),
    ],
)
def test_a_shortfall_gives_figures_but_no_verdict(compared, files, path, value, reason):
    *parents, key = path.split()
    section = files["study.json"]
    for parent in parents:
        section = section[parent]
    section[key] = value
    comparison = compared()
    row = claim(comparison, "cnet")
    for question in ("reproduces", "survives"):
        assert row[question]["verdict"] == "not comparable"
        assert [reason in text for text in row[question]["reasons"]] == [True]
    assert 0.8 < row["rerun"]["value"] < 1
    if parents[0] == "datasets":
        assert comparison["beats"][0]["verdict"] == "not comparable"


def test_failed_runs_are_never_silent(compared, files):
    scores = files["scores.json"]["scores"]
    scores["adder"]["demo"]["thirty"]["runs"] |= {"ok": 4, "diverged": 1}
    scores["product"]["demo"]["apart"]["runs"] |= {"ok": 3, "one_class": 2}
    scores["big"]["demo"]["apart"]["runs"] |= {"ok": 4, "diverged": 1}
    comparison = compared()
    reasons = ["adder, thirty: 1 of 5 runs diverged"]
    assert claim(comparison)["reproduces"] == {"verdict": "not comparable", "reasons": reasons}
    assert comparison["beats"][0]["pairs"][0]["reasons"] == reasons
    assert claim(comparison, "cnet")["survives"]["verdict"] == "not comparable"
    remark = "product, apart: 2 of 5 runs predicted one class"
    assert claim(comparison, "Model-2 CNN-CH")["survives"] == {"verdict": "drops", "reasons": [remark]}


def test_osteosarcoma_can_reproduce_but_not_survive(compared, files):
    study = files["study.json"]
    study["params"]["tasks"]["demo"] |= {"positive": "non_tumor", "negative": "viable", "magnification": None}
    study["params"]["datasets"]["demo"]["image_size"] = 375
    del study["datasets"]["demo"]["counts_by_magnification"]
    study["datasets"]["demo"] |= {"kind": "osteosarcoma", "unit": "slide"} | OFFICIAL["osteosarcoma"]
    comparison = compared()
    row = claim(comparison, "cnet", "VT vs NT")
    assert row["reproduces"]["verdict"] == "lower"
    assert row["survives"] == {
        "verdict": "not comparable",
        "reasons": ["4 patients are too few to keep apart"],
    }
    differing = [(row["printed"], row["ours"]) for row in comparison["counts"] if row["verdict"] != "agrees"]
    assert differing == [(50, 4)]


def test_counts_and_parameters(compared, files):
    comparison = compared()
    assert {row["verdict"] for row in comparison["counts"]} == {"agrees"}
    assert [
        (row["model"], row["printed"], row["ours"], row["verdict"]) for row in comparison["parameters"]
    ] == [
        ("big", 30_000_000, 34_875_394, "differs"),
        ("adder", 120_466, 177_826, "differs"),
        ("product", 119_666, 177_826, "differs"),
    ]
    files["study.json"]["datasets"]["demo"]["complete"] = False
    files["study.json"]["params"]["models"]["big"]["width"] = 4
    comparison = compared()
    assert {row["verdict"] for row in [*comparison["counts"], comparison["parameters"][0]]} == {
        "not comparable"
    }
