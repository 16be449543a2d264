"""Simulated studies with all that a report reads, and ways to read what it writes."""

import json
import runpy
from contextlib import chdir
from html.parser import HTMLParser
from unittest.mock import patch

import pandas as pd

from histobench.core.files import write_json
from histobench.core.formats import HISTORY_COLUMNS, RUN_KEYS
from histobench.core.stored_csv import write_csv
from histobench.foreign.predictions.study import study_facts
from histobench.study.params_file import load_params
from tests.helpers import ROOT, write_params
from tests.scoring.studies import write_study

SCORING = {"seed": 0, "resamples": 200}
EPOCHS = 4
DATASET = {
    "kind": "breakhis", "generated": False, "complete": False, "original_size": True, "patients": 30,
    "counts": {"benign": 120, "malignant": 240},
    "counts_by_magnification": {"100": {"benign": 120, "malignant": 240}},
}  # fmt: skip


def simulate(folder, dataset=(), **options):
    """Stored results up to the predictions. `dataset` overrides the data set's facts."""
    options = {"scoring": SCORING, "study": {"name": "trial"}} | options
    results = write_study(folder, **options)
    facts = results.dataset("demo") | DATASET | {"images": len(results.manifest("demo"))}
    write_json(results.dataset_file("demo"), facts | dict(dataset))
    with chdir(folder):
        for model, settings in load_params().models.items():
            _add_training(results, model, settings.kind)
    return results


def _add_training(results, model, kind):
    facts, is_network = results.facts(model), kind in ("cnet", "residual")
    history = []
    for number, run in enumerate(facts["runs"]):
        run |= {
            "parameters": 1234 if is_network else None,
            "input_shape": [64, 64, 3] if kind == "cnet" else [31, 31, 1],
            "chosen": {},
            "timing": {
                "compile_seconds": 2.5 if is_network else None,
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
    write_json(results.facts_file(model), facts | {"kind": kind})
    write_csv(results.history_file(model), pd.DataFrame(history, columns=HISTORY_COLUMNS))


def add_own_predictions(folder, results, name, predictions, **sections):
    write_params(folder, own_predictions={name: "theirs.csv"}, scoring=SCORING, **sections)
    write_csv(results.predictions_file(name), predictions)
    write_csv(results.history_file(name), pd.DataFrame(columns=HISTORY_COLUMNS))
    write_json(results.facts_file(name), study_facts(name, predictions, probabilities=False))


def rename(results, names):
    """Replace whole cells in every stored table."""
    for path in results.folder.rglob("*.csv"):
        write_csv(path, pd.read_csv(path, dtype=str, keep_default_na=False).replace(names))


def report(folder):
    """Run the last three stages in this process. Returns the page."""
    with chdir(folder), patch("sys.argv", ["stage"]):
        for name in ("evaluate", "audit", "report"):
            runpy.run_path(str(ROOT / "stages" / f"{name}.py"), run_name="__main__")
    return Page((folder / "results/demo/report.html").read_text(encoding="utf-8"))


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
