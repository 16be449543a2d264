"""Simulated studies with all that a report reads, and ways to read what it writes."""

import json
import shutil
from contextlib import ExitStack, chdir
from html.parser import HTMLParser
from unittest.mock import patch

import pandas as pd

from histobench.core.files import write_json
from histobench.core.formats import HISTORY_COLUMNS, RUN_KEYS
from histobench.core.stored_csv import write_csv
from histobench.foreign.predictions.study import study_facts
from histobench.report.figures.diagnostics import Diagnostics
from histobench.report.figures.drawing import Chart
from histobench.study.params_file import load_params
from histobench.study.results import Results
from tests.helpers import stage, write_params
from tests.scoring.studies import write_study
from tests.studies import succeed

SCORING = {"seed": 0, "resamples": 200}
EPOCHS = 4
DATASET = {
    "title": "BreakHis", "tissue": "breast tumours", "citation": "Spanhol et al.",
    "class_titles": {"F": "fibroadenoma", "DC": "ductal carcinoma"},
    "kind": "breakhis", "generated": False, "complete": False, "original_size": True, "patients": 30,
    "counts": {"benign": 120, "malignant": 240},
    "counts_by_magnification": {"100": {"benign": 120, "malignant": 240}},
}  # fmt: skip


OWN = {"kind": "folders", "title": None, "tissue": None, "citation": None}
AUDITED = []  # the audit stage's folder, which no study changes


def simulate(folder, dataset=(), **options):
    """Stored results up to the predictions. `dataset` overrides the data set's facts."""
    options = {"scoring": SCORING, "study": {"name": "trial"}} | options
    results = write_study(folder, **options)
    facts = results.dataset("demo") | DATASET | {"images": len(results.manifest("demo"))}
    write_json(results.dataset_file("demo"), facts | dict(dataset))
    with chdir(folder):
        params = load_params()
        for model, settings in params.models.items():
            _add_training(results, model, settings, params.input(settings.input, "demo"))
    return results


def _add_training(results, model, settings, taken):
    facts, kind, is_network = results.facts(model), settings.kind, settings.family == "networks"
    history = []
    for number, run in enumerate(facts["runs"]):
        run |= {
            "parameters": 1234 if is_network else None,
            "input_shape": [64, 64, 3] if kind == "cnet" else [31, 31, 1],
            "chosen": {"epoch": 3} if is_network else {},
            "converged": True if is_network else None,
            "timing": {
                "compile_seconds": (1e-6 if number else 2.5) if is_network else None,
                "epoch_seconds": 0.5 if is_network else None,
                "fit_seconds": (number + 1) ** 2 * (1 if is_network else 0.01),
                "inference_seconds_per_image": 0.002,
            },
        }
        history += [
            [*(run[key] for key in RUN_KEYS), epoch, part, (scale + run["fold"]) / epoch, 0.8, 0.8, None]
            for epoch in range(1, EPOCHS * is_network + 1)
            for part, scale in (("train", 1), ("validation", 2))
        ]
    facts["environment"] |= {"backend": "jax", "precision": "float32", "workers": 2, "threads": 1}
    write_json(
        results.facts_file(model),
        facts
        | {
            "size": settings.size,
            "input_title": taken.title,
            "inputs": {"demo": taken.model_dump(mode="json")},
        },
    )
    write_csv(results.history_file(model), pd.DataFrame(history, columns=HISTORY_COLUMNS))


def change_runs(results, model, **changes):
    facts = results.facts(model)
    write_json(results.facts_file(model), facts | {"runs": [run | changes for run in facts["runs"]]})


def add_controls(results, shuffled=(0.87, 0.49), colour=(0.99, 0.98), group=0.9):
    """Balanced accuracies by image and by patient, each give or take five points."""

    def control(kind, protocol, value, chance=0.5, classes=2):
        score = {"value": value, "low": value - 0.05, "high": min(value + 0.05, 1)}
        sizes = {"classes": classes, "chance": chance, "images": 360, "runs": 3, "repeats": 1}
        place = {"kind": kind, "task": "demo", "protocol": protocol, "model": None, "title": "SVM, colour"}
        return place | sizes | {"accuracy": score, "balanced_accuracy": score}

    controls = [
        control(kind, f"{by}_kfold", value)
        for kind, values in (("shuffled", shuffled), ("colour", colour))
        for by, value in zip(("image", "patient"), values, strict=True)
    ]
    controls.append(control("group", None, group, 0.07, 30))
    write_json(results.folder / "controls.json", {"format": 2, "controls": controls, "skipped": []})


def add_own_predictions(folder, results, name, predictions, **sections):
    write_params(
        folder, own_predictions={name: "theirs.csv"}, scoring=SCORING, controls={"run": False}, **sections
    )
    write_csv(results.predictions_file(name), predictions)
    write_csv(results.history_file(name), pd.DataFrame(columns=HISTORY_COLUMNS))
    write_json(results.facts_file(name), study_facts(name, predictions, probabilities=False))


def rename(results, names):
    """Replace whole cells in every stored table."""
    for path in results.folder.rglob("*.csv"):
        write_csv(path, pd.read_csv(path, dtype=str, keep_default_na=False).replace(names))


def report(folder, whole=False, controls=None):
    """Run the last three stages in this process. Unless `whole`, the only figure is the first, as SVG."""
    succeed(stage("evaluate", cwd=folder))
    if controls is not None:
        add_controls(Results(folder / "results/demo"), **controls)
    if not AUDITED:
        succeed(stage("audit", cwd=folder))
        AUDITED.append(folder / "results/audit")
    if not (folder / "results/audit").exists():
        shutil.copytree(AUDITED[0], folder / "results/audit")
    with ExitStack() as patches:
        if not whole:
            patches.enter_context(patch.object(Chart, "write_pdf_and_png"))
            for name in ("learning", "roc", "reliability", "confusion", "cost"):
                patches.enter_context(patch.object(Diagnostics, name, return_value=None))
        printed = succeed(stage("report", cwd=folder)).stdout
    page = Page((folder / "results/demo/report.html").read_text(encoding="utf-8"))
    page.printed = printed
    return page


def table(results, name):
    return pd.read_csv(results.folder / "tables" / f"{name}.csv")


def stored(results, name):
    return json.loads((results.folder / f"{name}.json").read_text(encoding="utf-8"))


class Page(HTMLParser):
    """A document's tags, its text as a reader sees it, and the text of each section."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.sections, self._section = set(), {"head": ""}, "head"
        self.feed(html)
        self.text = "".join(self.sections.values())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if tag == "section":
            self._section = dict(attributes)["id"]
            self.sections[self._section] = ""

    def handle_data(self, data):
        self.sections[self._section] += data
