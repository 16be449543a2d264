"""A study's data, tasks, protocols and models as people name them."""

from collections import defaultdict
from collections.abc import Iterable

from histobench.report.words import capital, counted, listed
from histobench.study.facts import DatasetFacts, ModelFacts, TaskFacts
from histobench.study.scores import Entry
from histobench.study.stored import StoredStudy

_CAVEATS = {
    "slide": "; they may be too narrow, as slides can share a patient",
    "image": "; no patients are known, so they may be too narrow",
}
_FAILURES = {"diverged": "diverged", "one_class": "one class"}


def unit(study: StoredStudy, task: str, protocol: str | None = None) -> str:
    """Patient, slide or image. With a protocol, of the data set that it tests on."""
    return study.dataset(task, protocol).unit or "image"


def dataset_title(facts: DatasetFacts) -> str:
    if facts.generated:
        return "generated images"
    return facts.title or facts.name


def data_words(facts: DatasetFacts) -> str:
    images = counted(facts.images, "image")
    if facts.generated:
        return f"{facts.images:,} generated images, not real tissue"
    if not facts.title:
        return f'{images} of the data set "{facts.name}"'
    part = {True: "all of ", False: "a part of ", None: ""}[facts.complete]
    return f"{part}{facts.title} ({images}{', resized' * (facts.original_size is False)})"


def task_title(study: StoredStudy, task: str) -> str:
    """Such as "BreakHis, malignant against benign at 100X". Tasks that are named alike get their keys."""
    titles = {
        name: f"{capital(dataset_title(study.dataset(name)))}, {facts.title}"
        for name, facts in study.tasks.items()
    }
    return _distinct(titles, task)


def with_classes(task: TaskFacts, most: int) -> str:
    """Its title, and the names of its classes where the title lacks them."""
    return task.title + f" ({listed(task.class_titles, most)})" * (len(task.classes) > 2)


def task_words(study: StoredStudy, task: str) -> str:
    """The same, within a sentence."""
    return f"\N{LEFT DOUBLE QUOTATION MARK}{task_title(study, task)}\N{RIGHT DOUBLE QUOTATION MARK}"


def split_words(study: StoredStudy, task: str, protocol: str) -> str:
    """What a protocol keeps apart."""
    facts = study.protocols[protocol]
    if facts.kind == "published":
        return "published folds, which share a few cases"
    if facts.kind == "given":
        return "the given split" + ", which leaks" * bool(given_leaks(study, task))
    if facts.kind == "external":
        return f'tested on the data set "{facts.dataset}"'
    return f"{unit(study, task)}s kept apart" if facts.grouped else "split by image"


def by_words(study: StoredStudy, task: str, protocol: str) -> str:
    """The same, short where it can be: "by image" or "by patient"."""
    facts = study.protocols[protocol]
    if facts.by or facts.kind == "leave_one_group_out":
        return f"by {unit(study, task) if facts.grouped else 'image'}"
    return "under " * (facts.kind != "external") + split_words(study, task, protocol)


def protocol_words(study: StoredStudy, task: str, protocol: str) -> str:
    def words(name: str) -> str:
        facts, how = study.protocols[name], split_words(study, task, name)
        if facts.kind == "leave_one_group_out":
            return f"each {unit(study, task)} left out in turn"
        if facts.kind == "kfold":
            return f"{facts.folds} folds, {how}"
        return f"{100 * facts.test:g}% held out, {how}" if facts.test else how

    return _distinct({name: words(name) for name in study.protocols}, protocol)


def test_title(study: StoredStudy, task: str, protocol: str) -> str:
    return f"{task_title(study, task)} ({protocol_words(study, task, protocol)})"


def given_leaks(study: StoredStudy, task: str) -> str:
    """What the user's own test part shares with the others, such as "3 patients". Empty if nothing."""
    split = getattr(study.dataset(task), "given_split", None) or {}
    shared = {unit(study, task): split.get("shared_groups"), "copied image": split.get("shared_copies")}
    return listed(counted(len(names), noun) for noun, names in shared.items() if names)


def interval_words(study: StoredStudy, task: str, protocol: str) -> str:
    groups = unit(study, task, protocol)
    if reason := study.scores["majority"][task][protocol]["no_interval"]:
        return f"No intervals over {groups}s: {reason}."
    return f"95% intervals with the {groups} as unit{_CAVEATS.get(groups, '')}."


def source(study: StoredStudy, tasks: Iterable[str], models: Iterable[str]) -> str:
    """Which data and which sizes of network: it goes on every file that travels alone."""
    tasks = list(tasks)
    datasets = [study.dataset(task, each) for task in tasks for each in (None, *study.protocols_of(task))]
    data = f"Data: {listed(dict.fromkeys(map(data_words, datasets)))}."
    return f"{data} Networks: {sizes}." if (sizes := network_sizes(study, tasks, models)) else data


def network_sizes(study: StoredStudy, tasks: list[str], models: Iterable[str]) -> str:
    titles = defaultdict(list)
    for model in (study.models[name] for name in models):
        for task in tasks:
            if model.family == "networks" and model.runs_of(task):
                titles[_size(model, task, study.tasks[task].dataset)].append(model.title.partition(",")[0])
    return "; ".join(f"{listed(dict.fromkeys(names))} ({size})" for size, names in titles.items())


def _size(model: ModelFacts, task: str, dataset: str) -> str:
    searched = sorted({key for run in model.runs_of(task) for key in run.chosen} - {"epoch"})
    side, epochs = model.inputs.get(dataset, {}).get("image_size"), model.settings.get("epochs")
    parts: list[str | None] = [
        model.size or ("the user's own" if "file" in model.settings else "full width"),
        side and f"{side} px",
        epochs and f"up to {counted(epochs, 'epoch')}",
        f"{listed(searched)} as tuned" if searched else None,
    ]
    return ", ".join(filter(None, parts))


def failures(*entries: Entry) -> str:
    """Such as "2/5 one class". Empty if every run was sound."""
    total = sum(sum(entry["runs"].values()) for entry in entries)
    counts = {word: sum(entry["runs"][status] for entry in entries) for status, word in _FAILURES.items()}
    return ", ".join(f"{count}/{total} {word}" for word, count in counts.items() if count)


def _distinct(titles: dict[str, str], key: str) -> str:
    return titles[key] + f" ({key})" * (list(titles.values()).count(titles[key]) > 1)
