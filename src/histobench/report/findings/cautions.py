"""What a reader must know of the training and the data before trusting a score."""

from collections import Counter
from collections.abc import Iterator

from histobench.report import naming, reading
from histobench.report.findings.finding import Finding
from histobench.report.tables.scores import unlearned
from histobench.report.words import counted, listed
from histobench.study.stored import StoredStudy

_FAILURES = {"diverged": "diverged", "one_class": "answered one class for every test image"}


def training(study: StoredStudy) -> Finding | None:
    models = study.models.values()
    runs = [run for model in models for run in model.runs]
    sentences, lines = [], []
    done, total = reading.convergence(runs)
    if total:
        sentences.append(f"The networks converged in {done or 'none'} of their {counted(total, 'run')}.")
    if done < total:
        lines.append(
            "A run that did not converge reached its last epoch before its validation score had levelled "
            "off, or never learnt. Longer training might score higher. The tables count them by model."
        )
    statuses = Counter[str](run.status for run in runs)
    if failed := listed(f"{statuses[key]} {words}" for key, words in _FAILURES.items() if statuses[key]):
        sentences.append(f"Of all models' {counted(len(runs), 'run')}, {failed}.")
        lines.append("Failed runs count in the scores. Tables name them, and figures star their models.")
    if idle := [name for name, facts in study.protocols.items() if not facts.repeats]:
        sentences.append(f"No model has run {listed(idle)} yet.")
    return Finding("Training", " ".join(sentences), lines, "training") if sentences else None


def data(study: StoredStudy) -> Iterator[Finding]:
    tasks = reading.leading_tasks(study)
    leaks = dict.fromkeys(
        f'In "{study.tasks[task].dataset}", the given test part shares {shared} with the other parts.'
        for task in tasks
        if any(study.protocols[name].kind == "given" for name in study.protocols_of(task))
        and (shared := naming.given_leaks(study, task))
    )
    if leaks:
        lines = ["The given split ran as given, so its scores lean high. manifests/ names what is shared."]
        yield Finding("Given split", " ".join(leaks), lines, "scores")
    missing = {
        (task, protocol): classes
        for task in tasks
        for protocol in study.protocols_of(task)
        if (classes := unlearned(study, task, protocol))
    }
    if missing:
        lines = [
            f"{naming.test_title(study, *key)}: not learnt were {names}." for key, names in missing.items()
        ]
        (task, _), classes = next(iter(missing.items()))
        headline = f"Some splits of {naming.task_words(study, task)} could not train on: {classes}."
        yield Finding("Rare classes", headline, lines, "scores")
    yield from _copies(study)


def _copies(study: StoredStudy) -> Iterator[Finding]:
    sets = study.datasets.values()
    exact, near = sum(each.duplicates for each in sets), sum(each.near_duplicates or 0 for each in sets)
    conflicts = sum(each.conflicting_duplicates for each in sets)
    kinds = {"exact": exact, "mirrored, turned, resized or recompressed": near}
    if not (copies := listed(f"{count:,} {kind}" for kind, count in kinds.items() if count)):
        return
    headline = f"Some images are copies of others: {copies}."
    lines = ["Drawn splits keep an image and its copies on one side. manifests/ lists them."]
    if conflicts:
        headline += f" Copies carry different labels, in {counted(conflicts, 'set')}."
        lines.append("No model can be right on every image of such a set, so check their labels.")
    yield Finding("Copies", headline, lines, "provenance")
