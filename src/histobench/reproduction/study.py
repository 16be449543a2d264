"""Which of a study's models, tasks and protocols are a paper's, by meaning, and how they fall short."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import isclose
from typing import Any

from histobench.auditing.claims import Network, Protocol, Task
from histobench.study.params import TUNED
from histobench.study.results import Results, read_versioned

_AT_LEAST = ("epochs", "width", "filters", "blocks")
_IDENTITY = {"kind", "input", "merge"}
_CONTOURLET_INPUTS, _BANDS = ("ch", "cl"), 16  # as Nahid and Kong define these inputs


@dataclass(frozen=True)
class Study:
    params: dict[str, Any]
    datasets: dict[str, Any]
    scores: dict[str, Any]
    runs: dict[str, list[dict[str, Any]]]  # of each built-in model

    @classmethod
    def read(cls, results: Results) -> "Study":
        study = read_versioned(results.folder / "study.json")
        params = study["params"]
        names = [*params["models"], *(name + TUNED for name in params["tuning"])]
        runs = {name: results.facts(name)["runs"] for name in names}
        return cls(params, study["datasets"], read_versioned(results.folder / "scores.json"), runs)

    def settings(self, model: str) -> dict[str, Any]:
        models = self.params["models"]
        return models[model if model in models else model.removesuffix(TUNED)]

    def dataset(self, task: str) -> dict[str, Any]:
        return self.datasets[self.params["tasks"][task]["dataset"]]

    def entry(self, model: str, task: str, protocol: str | None) -> dict[str, Any] | None:
        return self.scores["scores"].get(model, {}).get(task, {}).get(protocol)

    def kfold(self, by: str) -> str | None:
        """The protocol on one side of the leakage gap."""
        return self.scores["leakage_protocols"][f"by_{by}"]

    def tasks_like(self, claimed: Task) -> list[str]:
        """Accuracy does not depend on which class is positive."""
        return [
            name
            for name, task in self.params["tasks"].items()
            if self.dataset(name)["kind"] == claimed.dataset
            and {task["positive"], task["negative"]} == set(claimed.classes)
            and self._magnification(name) == claimed.magnification
        ]

    def _magnification(self, task: str) -> int | None:
        present = list(self.dataset(task).get("counts_by_magnification", ()))
        return self.params["tasks"][task].get("magnification") or (
            int(present[0]) if len(present) == 1 else None
        )

    def models_like(self, claimed: Network) -> list[str]:
        wanted = claimed.model_dump(include=_IDENTITY, exclude_none=True).items()
        return [
            name for name in self.runs if all(self.settings(name).get(key) == value for key, value in wanted)
        ]

    def protocols_like(self, claimed: Protocol | None) -> list[str]:
        return [
            name
            for name, protocol in self.params["protocols"].items()
            if claimed
            and (protocol["kind"], protocol["by"]) == ("holdout", "image")
            and protocol["stratified"] == claimed.stratified
            and isclose(protocol["test"], claimed.test)
            and (not claimed.validation or isclose(protocol.get("validation") or 0, claimed.validation))
        ]

    def data_shortfalls(self, task: str) -> Iterator[str]:
        facts = self.dataset(task)
        if facts["generated"]:
            yield "the images are generated"
        if not facts["complete"]:
            yield f"the data set is incomplete ({facts['images']:,} images)"
        if not facts["original_size"]:
            yield "the images are not at their original size"

    def model_shortfalls(self, model: str, task: str, network: Network, claimed: Task) -> Iterator[str]:
        """A search may have chosen other settings for some runs."""
        runs = [run for run in self.runs[model] if run["task"] == task]
        used = [self.settings(model) | (run["chosen"] or {}) for run in runs] or [self.settings(model)]
        for key, wanted in network.model_dump(mode="json", exclude=_IDENTITY, exclude_none=True).items():
            for value in (settings.get(key) for settings in used):
                if key in _AT_LEAST and (value or 0) < wanted:
                    yield f"{key} is {value}, below {wanted}"
                elif key == "augmentation" and value != wanted:
                    yield "the augmentation is not the paper's"
                elif key not in _AT_LEAST and value != wanted:
                    yield f"{key} is {value}, not {wanted}"
                else:
                    continue
                break
        sources = self.params["datasets"] | self.params["listed_datasets"]
        size = sources[self.params["tasks"][task]["dataset"]]["image_size"]
        if network.input == "image" and size < (claimed.image_size or 0):
            yield f"image_size is {size}, below {claimed.image_size}"
        bands = 1 + sum(2**level if level else 3 for level in self.params["features"]["contourlet_levels"])
        if network.input in _CONTOURLET_INPUTS and bands != _BANDS:
            yield f"the contourlet has {bands} bands, not {_BANDS}"

    def failed_runs(self, model: str, task: str, protocols: list[str | None], status: str) -> list[str]:
        outcome = {"diverged": "diverged", "one_class": "predicted one class"}[status]
        entries = ((protocol, self.entry(model, task, protocol)) for protocol in protocols)
        return [
            f"{model}, {protocol}: {entry['runs'][status]} of {sum(entry['runs'].values())} runs {outcome}"
            for protocol, entry in entries
            if entry and entry["runs"][status]
        ]
