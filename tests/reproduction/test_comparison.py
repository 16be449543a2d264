import copy
import json
from pathlib import Path

import pytest

from histobench.auditing.claims import load_claims, shipped_papers
from histobench.auditing.examine import examine
from histobench.core.errors import InputError
from histobench.datasets.settings import Dataset
from histobench.reproduction.comparison import compare
from histobench.study.params import Audit
from histobench.study.params_file import load_params
from histobench.study.results import Results
from histobench.study.stored import StoredStudy
from tests.helpers import ROOT, stage
from tests.scoring import simulate
from tests.scoring.studies import write_study

FULL = {"kind": "residual", "input": "ch", "learning_rate": 0.001, "filters": 16, "blocks": 5, "epochs": 100}
CNET = {"kind": "cnet", "input": "image", "learning_rate": 0.001, "width": 64, "epochs": 100}
BANDS = {"contourlet_levels": [0, 2, 3]}
COMPLETE = {"kind": "breakhis", "images": 7909, "patients": 70, "generated": False, "complete": True}


@pytest.fixture(scope="module")
def evaluated(tmp_path_factory):
    """The files of a study with the papers' settings under other names, from the real evaluate stage."""
    folder = tmp_path_factory.mktemp("study")
    holdout = {"kind": "holdout", "by": "image", "repeats": 8}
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
            "mixed": {"kind": "kfold", "by": "image", "repeats": 1},
            "apart": {"kind": "kfold", "by": "patient", "repeats": 1},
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
    files["study.json"]["datasets"]["demo"] |= (
        COMPLETE | {"original_size": True} | Dataset.named("breakhis").official
    )
    for name, facts in files.items():
        if "runs" in facts:
            taken = {"kind": "image", "image_size": 224} if "big" in name else {"kind": "ch"} | BANDS
            facts["inputs"] = {"demo": taken}
        for run in facts.get("runs", ()):
            run |= {"chosen": {}, "parameters": 34_875_394 if "big" in name else 177_826}
    return files


@pytest.fixture(scope="module")
def audits():
    return [examine(load_claims(path)) for path in shipped_papers().values()]


@pytest.fixture
def files(evaluated):
    return copy.deepcopy(evaluated)


@pytest.fixture
def compared(files, audits):
    """The comparison of the files as a test has changed them."""

    def run(claims=None):
        study = StoredStudy(Path(), lambda path: json.dumps(files[str(path)]).encode())
        own = [examine(load_claims(Path(name))) for name in claims or [] if name.endswith(".yaml")]
        found = compare(study, Audit(margin=0.02, claims=claims), audits + own)
        return json.loads(json.dumps(found, allow_nan=False))

    return run


def facts_of(files, model):
    return files[str(Results(Path()).facts_file(model))]


def claim(comparison, model="Model-1 CNN-CH", task="100X"):
    (row,) = (row for row in comparison["claims"] if (row["paper_model"], row["paper_task"]) == (model, task))
    return row


def test_a_full_study_earns_verdicts_whatever_its_names(compared, files):
    comparison = compared()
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
    assert narrow["reproduces"] == {"verdict": "not comparable", "reasons": ["filters is 8, not 16"]}
    assert (
        first["rerun"]["next_low"]
        < first["rerun"]["low"]
        < first["rerun"]["high"]
        < first["rerun"]["next_high"]
    )
    assert (first["best_of"], second["best_of"], cnet["best_of"]) == (10, None, None)
    assert claim(comparison, task="40X")["model"] is None
    assert claim(comparison, task="40X")["survives"]["verdict"] == "not comparable"


def test_a_figure_that_was_never_reached_does_not_survive(compared, files):
    for tasks in files["scores.json"]["leakage"].values():
        tasks["demo"]["accuracy"] |= {"value": 0.0, "low": -0.01, "high": 0.01}
    comparison = compared()
    found = [claim(comparison, model) for model in ("Model-1 CNN-CH", "Model-2 CNN-CH", "cnet")]
    assert [(row["reproduces"]["verdict"], row["survives"]["verdict"]) for row in found] == [
        ("reproduced", "survives"),
        ("higher", "survives"),
        ("lower", "inconclusive"),
    ]


def test_a_verdict_rests_on_the_mean_that_is_shown(compared, files):
    """As if further seeds had scored below the first."""
    files["scores.json"]["scores"]["adder"]["demo"]["thirty"]["over_splits"]["value"] = 0.85
    row = claim(compared())
    assert row["reproduces"]["verdict"] == "lower"
    assert row["rerun"]["next_low"] < 0.85 < row["rerun"]["next_high"]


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
    for model in ("adder", "narrow"):
        facts_of(files, model)["inputs"]["demo"]["contourlet_levels"] = [0, 1]
    comparison = compared()
    refused = {"verdict": "not comparable", "reasons": ["contourlet_levels is [0, 1], not [0, 2, 3]"]}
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
    study["models"] = dict.fromkeys(params.trained_models)
    for model, settings in params.trained_models.items():
        entries = dict.fromkeys(settings.protocols or params.protocol_names, entry)
        scores["scores"][model] = dict.fromkeys(params.tasks, entries)
        scores["leakage"][model] = dict.fromkeys(params.tasks, gap)
        files[str(Results(Path()).facts_file(model))] = facts_of(files, "adder") | {
            "kind": settings.kind,
            "settings": settings.model_dump(mode="json"),
            "inputs": {"breakhis": params.input(settings.input, "breakhis").model_dump(mode="json")},
            "runs": [facts_of(files, "adder")["runs"][0] | {"task": task} for task in params.tasks],
        }
    ran = [row for row in compared()["claims"] if row["model"]]
    assert len(ran) == 44  # all but Osteosarcoma's
    assert not [row for row in ran if row["reproduces"]["reasons"] or row["survives"]["reasons"]]


@pytest.mark.parametrize(
    ("path", "value", "reason"),
    [
        ("study.json datasets demo generated", True, "generated"),
        ("study.json datasets demo complete", False, "incomplete"),
        ("study.json datasets demo original_size", False, "original size"),
        ("runs/big/facts.json settings depths", [2, 2, 2, 2], "depths"),
        ("runs/big/facts.json settings augmentation", None, "augmentation"),
        ("runs/big/facts.json inputs demo image_size", 96, "image_size is 96"),
        ("study.json params protocols fifteen test", 0.2, "protocol was not run"),
        ("study.json params protocols fifteen stratified", False, "protocol was not run"),
        ("study.json params protocols fifteen by", "patient", "protocol was not run"),
        ("scores.json scores big demo fifteen passes", [], "repeats is 0"),
    ],
)
def test_a_shortfall_gives_figures_but_no_verdict(compared, files, path, value, reason):
    *parents, key = path.split()
    section = files
    for parent in parents:
        section = section[parent]
    section[key] = value
    comparison = compared()
    row = claim(comparison, "cnet")
    for question in ("reproduces", "survives"):
        assert row[question]["verdict"] == "not comparable"
        assert [reason in text for text in row[question]["reasons"]] == [True]
    assert 0.8 < row["rerun"]["value"] < 1
    if parents[1] == "datasets":
        assert comparison["beats"][0]["verdict"] == "not comparable"


def test_failed_runs_are_never_silent(compared, files):
    def mark(model, protocol, count, **facts):
        for run in [run for run in facts_of(files, model)["runs"] if run["protocol"] == protocol][:count]:
            run |= facts

    mark("adder", "thirty", 1, status="diverged")
    mark("product", "apart", 2, status="one_class")
    mark("big", "apart", 1, status="diverged")
    mark("big", "fifteen", 3, converged=False)
    comparison = compared()
    assert claim(comparison, "cnet")["reproduces"]["reasons"] == ["3 of 8 runs by image did not converge"]
    reasons = ["1 of 8 runs by image diverged"]
    assert claim(comparison)["reproduces"] == {"verdict": "not comparable", "reasons": reasons}
    assert comparison["beats"][0]["pairs"][0]["reasons"] == reasons
    assert claim(comparison, "cnet")["survives"]["verdict"] == "not comparable"
    remark = "2 of 5 runs by patient predicted one class"
    assert claim(comparison, "Model-2 CNN-CH")["survives"] == {"verdict": "drops", "reasons": [remark]}


def test_osteosarcoma_can_reproduce_but_not_survive(compared, files):
    study = files["study.json"]
    study["params"]["tasks"]["demo"] |= {"classes": ["viable", "non_tumor"], "magnification": None}
    facts_of(files, "big")["inputs"]["demo"]["image_size"] = 375
    del study["datasets"]["demo"]["counts_by_magnification"]
    study["datasets"]["demo"] |= {"kind": "osteosarcoma", "unit": "slide"} | Dataset.named(
        "osteosarcoma"
    ).official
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
    facts_of(files, "big")["settings"]["width"] = 4
    comparison = compared()
    assert {row["verdict"] for row in [*comparison["counts"], comparison["parameters"][0]]} == {
        "not comparable"
    }


OWN_CLAIMS = """
paper: Mine
models: {mine: {kind: residual, input: ch, merge: add, filters: 16, epochs: EPOCHS}}
tasks: {all: {dataset: demo, magnification: 100, classes: [benign, malignant]}}
protocol: {test: 0.3, stratified: false}
tables:
  - {place: Table 1, task: all, columns: [Accuracy], rows: [{name: Ours, model: mine, cells: [95.5]}]}
"""


@pytest.mark.parametrize(("epochs", "verdict"), [(100, "reproduced"), (101, "not comparable")])
def test_a_users_claims_file_is_answered_like_a_papers(compared, files, tmp_path, epochs, verdict):
    files["study.json"]["datasets"]["demo"] |= {"kind": "folders", "complete": None, "original_size": None}
    assert compared()["claims"] == []
    (tmp_path / "mine.yaml").write_text(OWN_CLAIMS.replace("EPOCHS", str(epochs)))
    (row,) = compared([str(tmp_path / "mine.yaml")])["claims"]
    assert (row["paper"], row["model"], row["reproduces"]["verdict"]) == ("Mine", "adder", verdict)


def test_a_setting_that_the_method_lacks_is_refused(tmp_path):
    (tmp_path / "mine.yaml").write_text(OWN_CLAIMS.replace("epochs: EPOCHS", "filter: 3"))
    with pytest.raises(InputError, match=r"mine\.yaml: models\.mine: unknown key 'filter'"):
        load_claims(tmp_path / "mine.yaml")


def test_groups_that_are_slides_give_a_verdict_on_slides(compared, files):
    files["study.json"]["datasets"]["demo"] |= {"unit": "slide", "patients": 0}
    row = claim(compared(), "Model-2 CNN-CH")
    assert (row["survives"]["verdict"], row["patients_apart"]["unit"]) == ("drops", "slide")
