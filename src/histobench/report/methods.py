"""A methods paragraph and the provenance, from the study's facts."""

import re
from collections import defaultdict
from collections.abc import Iterator

from histobench import __version__
from histobench.auditing.results import PaperAudit
from histobench.report import naming, papers, reading
from histobench.report.words import counted, listed
from histobench.study.stored import StoredStudy
from histobench.tables.markup import markdown_text

_STATISTICS = [
    "Rao and Wu, Journal of the American Statistical Association 83(401), 1988",
    "Korn and Graubard, Survey Methodology 24(2), 1998",
    "Holm, Scandinavian Journal of Statistics 6(2), 1979",
]
_DOI = re.compile(r"doi:\S*\w")
_ESCAPED_CITATION = re.compile(r"\\\[([\d, ]+)\\\](?![(:])")  # and not a link


class Methods:
    def __init__(self, study: StoredStudy, audits: list[PaperAudit]) -> None:
        """`audits` are of the papers that the study answers."""
        self.study, self.tasks = study, reading.scored_tasks(study)
        self.references: dict[str, str] = {}
        parts = [*self._data(), *self._splits(), *self._models(), *self._selection(), *self._statistics()]
        if audits:
            names = listed(f"{audit.paper} {self._cite(audit.citation)}" for audit in audits)
            parts.append(f"Accuracies were set beside those printed by {names}.")
        self.paragraph = " ".join([*parts, self._software()])

    def markdown(self) -> str:
        works = "\n".join(
            f"{number}. {markdown_text(work)}." for number, work in enumerate(self.references.values(), 1)
        )
        paragraph = _ESCAPED_CITATION.sub(r"[\1]", markdown_text(self.paragraph))
        return f"{paragraph}\n\n{works}\n"

    def _cite(self, *works: str) -> str:
        """A data set and its paper may be one work."""
        keys = [doi[0] if (doi := _DOI.search(work)) else work for work in works]
        for key, work in zip(keys, works, strict=True):
            self.references.setdefault(key, work)
        return f"[{', '.join(str(list(self.references).index(key) + 1) for key in keys)}]"

    def _data(self) -> Iterator[str]:
        for name, facts in self.study.datasets.items():
            is_real = not facts.generated
            cited = f" {self._cite(facts.citation)}" if facts.citation and is_real else ""
            tissue = f", showing {facts.tissue}" if facts.tissue and is_real else ""
            groups = f", from {counted(facts.groups, facts.unit)}" if facts.unit else ", of unknown patients"
            tasks = [self.study.tasks[task] for task in self.tasks if self.study.tasks[task].dataset == name]
            titles = [naming.with_classes(task, 12) for task in tasks]
            use = f"to classify {'; '.join(titles)}" if titles else "as an external test set"
            yield f"We used {naming.data_words(facts)}{cited}{tissue}{groups}, {use}."

    def _splits(self) -> Iterator[str]:
        study = self.study
        repeats = defaultdict[str, set[int]](set)
        for task in self.tasks:
            for protocol in study.protocols_of(task):
                counts = (entry["repeats"]["count"] for entry in study.entries(task, protocol).values())
                repeats[naming.protocol_words(study, task, protocol)].update(counts)
        ways = [
            words + f" ({' or '.join(map(str, sorted(counts)))} repeats)" * (counts != {1})
            for words, counts in repeats.items()
        ]
        yield f"Models were tested on these splits: {'; '.join(ways)}."
        if any(facts.near_duplicates is not None for facts in study.datasets.values()):
            yield "Exact and near copies of an image stayed on one side of every drawn split."

    def _models(self) -> Iterator[str]:
        cited = {model: claims.citation for model, claims, _ in papers.origins(self.study)}
        inputs, works = defaultdict(list), {}
        for model in self.study.models.values():
            inputs[model.title].append(model.input_title or "predictions made elsewhere")
            if model.name in cited:
                works[model.title] = " " + self._cite(cited[model.name])
        alike = defaultdict(list)
        for title, taken in inputs.items():
            alike[", ".join(dict.fromkeys(taken))].append(title + works.get(title, ""))
        described = (f"{listed(titles, 20)} (input: {taken})" for taken, titles in alike.items())
        yield f"The models were {'; '.join(described)}."
        recipes = (each for model in self.study.models.values() for each in model.inputs.values())
        if pinned := {f"{each['model']} at {each['revision']}" for each in recipes if each.get("revision")}:
            yield f"Pretrained weights were frozen, and were those of {listed(sorted(pinned), 20)}."
        if sizes := naming.network_sizes(self.study, self.tasks, self.study.models):
            yield f"The networks' sizes were: {sizes}."

    def _selection(self) -> Iterator[str]:
        study = self.study
        runs = {
            family: [run for model in study.models.values() if model.family == family for run in model.runs]
            for family in ("networks", "estimators")
        }
        if runs["networks"]:
            yield (
                f"Each network was trained with {counted(study.params['training']['seeds'], 'seed')} a "
                "split, and kept the weights of its epoch with the best validation balanced accuracy."
            )
            done, total = reading.convergence(runs["networks"])
            yield from [f"Of their {total:,} runs, {done:,} converged."] * bool(total)
        if study.params["tuning"]:
            yield "Tuned networks had their settings searched within each split."
        if any(run.chosen and run.validation for run in runs["estimators"]):
            yield "An estimator with a grid of settings chose from it by inner folds, and was then refitted."
        if any(runs.values()):
            yield "No test image was used to fit, scale or select a model that histobench trained."

    def _statistics(self) -> Iterator[str]:
        study = self.study
        units = " or ".join(dict.fromkeys(f"{facts.unit or 'image'}s" for facts in study.datasets.values()))
        yield (
            "The primary metric was balanced accuracy, pooled over folds and averaged over repeats and "
            f"seeds. The 95% intervals came from {study.params['scoring']['resamples']:,} resamples of whole "
            f"{units}, where there were enough {self._cite(*_STATISTICS[:2])}."
        )
        if len(study.models) > 1:
            cited = self._cite(_STATISTICS[2])
            yield f"Models were compared on the same resamples, with Holm's correction {cited}."
        names = {
            "shuffled": "labels shuffled between groups",
            "colour": "a classifier of colour statistics alone",
            "group": "a classifier of the group itself",
        }
        if kinds := dict.fromkeys(names[control.kind] for control in study.controls.controls):
            yield f"The controls were {listed(kinds)}."

    def _software(self) -> str:
        trained = (model.environment.get("versions", {}) for model in self.study.models.values())
        versions = [self.study.provenance.versions, *trained]
        names = dict.fromkeys(f"{name} {version}" for each in versions for name, version in each.items())
        ours = [name for name in names if name.startswith("histobench ")] or [f"histobench {__version__}"]
        others = listed((name for name in names if name not in ours), 30)
        return f"The study ran in {listed(ours)}, with {others} installed."


def machines(study: StoredStudy) -> dict[str, list[str]]:
    """The distinct hardware, by what it did."""
    trained = [model.environment for model in study.models.values() if model.family != "predictions"]
    keys, scored = ("device", "backend", "precision", "processor"), study.provenance.hardware
    return {
        "Trained on": list(dict.fromkeys(", ".join(filter(None, map(each.get, keys))) for each in trained)),
        "Scored on": [f"{scored['processor']}, cores: {scored['cores']}"],
    }
