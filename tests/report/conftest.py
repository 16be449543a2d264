import json
from types import SimpleNamespace
from unittest.mock import patch

import pandas as pd
import pytest

from histobench.core.formats import SPLIT_KEYS
from histobench.core.stored_csv import write_csv
from histobench.report.figures.drawing import Chart
from tests.helpers import write_params
from tests.report.studies import OWN, SCORING, change_runs, rename, report, simulate
from tests.scoring.simulate import KATHER, slides
from tests.scoring.studies import MODELS

MARKUP, FORMULA = "<b>&_%", "=1+1"


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    """A study with every section. Tests only read it."""
    folder = tmp_path_factory.mktemp("report")
    tuning = {"model1_ch": {"trials": 2, "epochs": 1, "space": {"dropout": [0.2, 0.5]}}}
    models = MODELS | {"cnet": {"kind": "cnet", "input": "image", "learning_rate": 0.001}}
    rates = {"model1_ch": 0.9, "lda_ch": 0.88, "svm_i": 0.55, "cnet": 0.8, "model1_ch_tuned": 0.85}
    results = simulate(folder, models=models | {"model1_ch_tuned": MODELS["model1_ch"]}, rates=rates)
    write_params(
        folder,
        models=models,
        tuning=tuning,
        scoring=SCORING,
        controls={"run": False},
        study={"name": "trial"},
    )
    trials = [
        ["demo", "patient_kfold", 0, fold, trial, json.dumps({"dropout": dropout}), "ok", score, score > 0.7]
        for fold, scores in enumerate([(0.6, 0.8), (0.5, 0.9), (0.75, 0.4)])
        for trial, (dropout, score) in enumerate(zip((0.2, 0.5), scores, strict=True))
    ]
    columns = [*SPLIT_KEYS, "trial", "settings", "status", "validation_balanced_accuracy", "best"]
    write_csv(results.trials_file("model1_ch"), pd.DataFrame(trials, columns=columns))
    return SimpleNamespace(folder=folder, results=results, page=report(folder, whole=True, controls={}))


@pytest.fixture(scope="session")
def odd_names(tmp_path_factory):
    """A study whose classes, subtypes, patients, images and note look like markup or formulas.

    One name is very long, and one loss has exploded.
    """
    folder = tmp_path_factory.mktemp("odd")
    results = simulate(
        folder,
        study={
            "name": "odd",
            "note": f"{FORMULA} {MARKUP} </style><script>alert(1)</script> \\input{{x}} | $a$ \x1b",
        },
        tasks={"demo": {"dataset": "demo", "positive": MARKUP, "negative": FORMULA}},
        models={
            "model1_ch": MODELS["model1_ch"],
            "lda_ch": MODELS["lda_ch"],
            "a_model_with_a_very_long_name_that_nobody_should_type": MODELS["lda_ch"],
        },
    )
    manifest = results.manifest("demo")
    names = {"malignant": MARKUP, "benign": FORMULA, "DC": f"{MARKUP}[s]", "F": f"{FORMULA}|s"}
    names |= {group: f"{FORMULA}{MARKUP}{group}" for group in manifest["group"]}
    names |= {image: f"{FORMULA}{MARKUP}{'long' * 15}{image}" for image in manifest["image"]}
    rename(results, names)
    write_csv(results.history_file("model1_ch"), results.history("model1_ch").eval("loss = loss * 5e11"))
    with patch.object(Chart, "write_pdf_and_png"):
        page = report(folder, whole=True)
    return SimpleNamespace(folder=folder, results=results, page=page, names=(MARKUP, FORMULA))


@pytest.fixture(scope="session")
def eight_classes(tmp_path_factory):
    """Kather's slides at a fifth of their size. No model could learn the last class."""
    folder = tmp_path_factory.mktemp("eight")
    protocols = {
        "image_kfold": {"kind": "kfold", "by": "image"},
        "slide_out": {"kind": "leave_one_group_out"},
    }
    models = {name: MODELS[name] for name in ("model1_ch", "lda_ch")}
    results = simulate(
        folder,
        OWN | {"groups": 10},
        images=slides(KATHER // 5),
        unit="slide",
        seeds=1,
        protocols=protocols,
        models=models,
    )
    change_runs(results, "lda_ch", absent_classes=[7])
    with patch.object(Chart, "write_pdf_and_png"):
        page = report(folder, whole=True)
    return SimpleNamespace(folder=folder, results=results, page=page)
