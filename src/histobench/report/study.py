"""A study's stored results, and the words that say what made them."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import pandas as pd

from histobench.methods.shared.architectures import cnet_parameters, residual_parameters
from histobench.report.words import counted, listed
from histobench.study.params import TUNED
from histobench.study.results import Results, read_versioned

Entry = dict[str, Any]  # one model's scores on one task and protocol

STARRED = " *Some runs diverged or gave one class."  # the footnote of a figure
_DATASETS = {"breakhis": "BreakHis", "osteosarcoma": "Osteosarcoma"}
_INPUTS = {
    "i": "pixels", "ch": "contourlet and histogram", "cl": "contourlet and LBP", "df": "DFT", "dc": "DCT",
}  # fmt: skip
_CAVEATS = {
    "slide": "; they may be too narrow, as slides can share a patient",
    "image": "; no patients are known, so they may be too narrow",
}
_FAILURES = {"diverged": "diverged", "one_class": "one class"}


class Study:
    def __init__(self, results: Results) -> None:
        self.results = results
        self.record = read_versioned(results.folder / "study.json")
        self.scores = read_versioned(results.folder / "scores.json")
        self.params = self.record["params"]
        self.name: str = self.params["study"]["name"]
        self.note: str = self.params["study"]["note"]
        self.models: list[str] = list(self.record["models"])
        self.tasks: list[str] = [task for task in self.params["tasks"] if self.protocols(task)]
        self._runs = {model: results.facts(model)["runs"] for model in self.models}

    def protocols(self, task: str) -> list[str]:
        """Those that were run: first the ones that keep groups apart, then the ones with most models."""
        ran = [name for name in self.scores["test_sets"].get(task, ()) if self.entries(task, name)]
        return sorted(ran, key=lambda name: (not self.is_grouped(name), -len(self.entries(task, name))))

    def main_protocol(self, task: str) -> str:
        """The one that the findings and the diagnostic figures rest on."""
        return self.protocols(task)[0]

    def is_grouped(self, protocol: str) -> bool:
        return (
            protocol in self.params["published_folds"] or self.params["protocols"][protocol]["by"] != "image"
        )

    def entries(self, task: str, protocol: str | None = None) -> dict[str, Entry]:
        """By model, under the main protocol unless one is named."""
        protocol = protocol or self.main_protocol(task)
        scores = self.scores["scores"].items()
        return {model: tasks[task][protocol] for model, tasks in scores if protocol in tasks.get(task, ())}

    def gaps(self, task: str) -> dict[str, dict[str, Any]]:
        return {model: tasks[task] for model, tasks in self.scores["leakage"].items() if task in tasks}

    def leakage_sides(self, task: str) -> list[dict[str, Entry]]:
        """The entries by image, and by patient."""
        return [self.entries(task, self.scores["leakage_protocols"][by]) for by in ("by_image", "by_patient")]

    def runs(self, model: str, task: str, protocol: str | None = None) -> list[dict[str, Any]]:
        return [r for r in self._runs[model] if r["task"] == task and protocol in (None, r["protocol"])]

    def settings(self, model: str) -> dict[str, Any]:
        """Empty for predictions made elsewhere."""
        known = self.params["models"] | self.params["own_models"]
        tuned = {name + TUNED: known[name] for name in self.params["tuning"]}
        return (known | tuned).get(model, {})

    def dataset(self, task: str) -> dict[str, Any]:
        return self.record["datasets"][self.params["tasks"][task]["dataset"]]

    @property
    def has_papers_data(self) -> bool:
        """Whether a task is on BreakHis or Osteosarcoma, or on generated images in their layout."""
        return any(self.dataset(task)["kind"] in _DATASETS for task in self.tasks)

    def classes(self, task: str) -> tuple[str, str]:
        """Positive, then negative."""
        return self.params["tasks"][task]["positive"], self.params["tasks"][task]["negative"]

    def unit(self, task: str) -> str:
        return self.dataset(task)["unit"] or "image"

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """Every model's, with the column `model`."""
        return pd.concat(self.results.predictions(model).assign(model=model) for model in self.models)

    def main_predictions(self, task: str) -> pd.DataFrame:
        rows = self.predictions
        return rows[(rows["task"] == task) & (rows["protocol"] == self.main_protocol(task))]

    def split_words(self, task: str, protocol: str) -> str:
        if protocol in self.params["published_folds"]:
            return "published folds, which share a few cases"
        return f"{self.unit(task)}s kept apart" if self.is_grouped(protocol) else "split by image"

    def protocol_words(self, task: str, protocol: str) -> str:
        settings, how = self.params["protocols"].get(protocol), self.split_words(task, protocol)
        if not settings:
            return how
        repeats = f", {settings['repeats']} repeats" if settings["repeats"] > 1 else ""
        if settings["kind"] == "kfold":
            return f"{self.params['split']['folds']}-fold, {how}{repeats}"
        return f"{settings['test']:.0%} held out, {how}{repeats}"

    def source(self, tasks: Iterable[str], models: Iterable[str]) -> str:
        """Which data and which sizes of model: it goes with every table and figure."""
        tasks, models = list(tasks), list(models)
        datasets = dict.fromkeys(self.params["tasks"][task]["dataset"] for task in tasks)
        sizes = {size for task in tasks for model in models for size in self._sizes(model, task)}
        data = f"Data: {listed(map(self.data_words, datasets))}."
        return f"{data} Models: {'; '.join(sorted(sizes))}." if sizes else data

    def data_words(self, dataset: str) -> str:
        facts = self.record["datasets"][dataset]
        images, name = f"{facts['images']:,}", _DATASETS.get(facts["kind"])
        if facts["generated"]:
            return f"{images} generated images, not real tissue"
        if not name:
            return f'{images} images of the data set "{dataset}"'
        part = "all of" if facts["complete"] else "a part of"
        return f"{part} {name} ({images} images{'' if facts['original_size'] else ', resized'})"

    def interval_words(self, task: str, protocol: str) -> str:
        unit = self.unit(task)
        if reason := self.scores["majority"][task][protocol]["no_interval"]:
            return f"No intervals over {unit}s: {reason}."
        return f"95% intervals with the {unit} as unit{_CAVEATS.get(unit, '')}."

    def glossary(self, models: Iterable[str]) -> str:
        """What the parts of the usual names stand for, where they do."""
        parts = {}
        for model in models:
            settings, words = self.settings(model), model.split("_")
            if (words[0], settings.get("merge")) in (("model1", "add"), ("model2", "multiply")):
                parts[words[0]] = f"residual CNN whose branches {settings['merge']}"
            if (name := settings.get("input", "")) in words and name in _INPUTS:
                parts[name] = _INPUTS[name]
        meanings = [
            f"{part}:\N{NO-BREAK SPACE}{parts[part]}" for part in sorted(parts, key=_INPUTS.__contains__)
        ]
        return f"In names, {'; '.join(meanings)}." if parts else ""

    def machines(self) -> dict[str, list[str]]:
        """The distinct hardware and library versions, for the page's provenance."""

        def versions(of: dict[str, Any]) -> str:
            return ", ".join(f"{name} {version}" for name, version in of["versions"].items())

        trained = [
            facts["environment"] for model, facts in self.record["models"].items() if self.settings(model)
        ]
        scored = self.record["provenance"]
        lines = {
            "Trained on": [
                "{device}, {backend}, {precision} ({processor})".format_map(each) for each in trained
            ],
            "Scored on": [
                f"{scored['hardware']['processor']}, {counted(scored['hardware']['cores'], 'core')}"
            ],
            "Versions": [versions(each) for each in [scored, *trained]],
        }
        return {label: list(dict.fromkeys(each)) for label, each in lines.items()}

    def _sizes(self, model: str, task: str) -> Iterator[str]:
        settings = self.settings(model)
        for run in self.runs(model, task):
            used = settings | run["chosen"]  # a search may have changed the size
            if settings.get("kind") == "cnet":
                side, depths = run["input_shape"][0], "-".join(map(str, used["depths"]))
                size = _size(cnet_parameters(side, used["width"], used["depths"]), cnet_parameters(side))
                shape = f"width {used['width']}, depths {depths}, {side} px"
                yield f"C-Net {size} ({shape}, {counted(used['epochs'], 'epoch')})"
            elif settings.get("kind") == "residual":
                ours = residual_parameters(filters=used["filters"], blocks=used["blocks"])
                shape = ", ".join(counted(used[f"{key}s"], key) for key in ("filter", "block", "epoch"))
                yield f"residual CNNs {_size(ours, residual_parameters())} ({shape})"


def _size(parameters: int, papers: int) -> str:
    return "at full width" if parameters == papers else "narrowed" if parameters < papers else "enlarged"


def failures(*entries: Entry) -> str:
    """Such as "2/5 one class". Empty if every run was sound."""
    total = sum(sum(entry["runs"].values()) for entry in entries)
    counts = {word: sum(entry["runs"][status] for entry in entries) for status, word in _FAILURES.items()}
    return ", ".join(f"{count}/{total} {word}" for word, count in counts.items() if count)
