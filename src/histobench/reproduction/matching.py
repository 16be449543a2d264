"""Which of a study's models, tasks and protocols are a paper's, by meaning, and how they fall short."""

from collections.abc import Iterator
from math import isclose

from histobench.auditing.setup import Network, Protocol, Setup, Task
from histobench.study.facts import ModelFacts, ProtocolFacts
from histobench.study.stored import StoredStudy


def tasks_like(study: StoredStudy, claimed: Task) -> list[str]:
    """Accuracy does not depend on the order of the classes."""
    return [
        name
        for name, task in study.tasks.items()
        if claimed.dataset in (study.dataset(name).kind, task.dataset)
        and set(task.classes) == set(claimed.classes)
        and _magnification(study, name) == claimed.magnification
    ]


def models_like(study: StoredStudy, setup: Setup, name: str) -> list[str]:
    """Of its kind and input, and alike in whatever tells it from the paper's other models of those."""
    claimed = setup.models[name]
    siblings = [
        each for each in setup.models.values() if (each.kind, each.input) == (claimed.kind, claimed.input)
    ]
    telling = {
        key: value
        for key, value in claimed.settings.items()
        if any(each.settings.get(key) != value for each in siblings)
    }
    return [
        model.name
        for model in study.models.values()
        if model.kind == claimed.kind
        and _takes(model, claimed.input)
        and all(model.settings.get(key) == value for key, value in telling.items())
    ]


def is_protocol(ours: ProtocolFacts, claimed: Protocol) -> bool:
    if (ours.kind, ours.by, ours.stratified) != (claimed.kind, "image", claimed.stratified):
        return False
    if claimed.kind == "kfold":
        return ours.folds == claimed.folds
    shares = [(ours.test, claimed.test), (ours.validation, claimed.validation)]
    return all(isclose(found or 0, wanted) for found, wanted in shares if wanted)


def data_shortfalls(study: StoredStudy, task: str) -> Iterator[str]:
    """A user's own data set has no official size to fall short of."""
    facts = study.dataset(task)
    if facts.generated:
        yield "the images are generated"
    if facts.complete is False:
        yield f"the data set is incomplete ({facts.images:,} images)"
    if facts.original_size is False:
        yield "the images are not at their original size"


def model_shortfalls(model: ModelFacts, task: str, dataset: str, claimed: Network, of: Task) -> Iterator[str]:
    """A search may have chosen other settings for some runs."""
    used = [model.settings | run.chosen for run in model.runs_of(task)] or [model.settings]
    for key, wanted in claimed.settings.items():
        if key == "epochs":
            if model.settings[key] < wanted:
                yield f"epochs is {model.settings[key]}, below {wanted}"
        elif found := [each.get(key) for each in used if wanted not in (each.get(key), [each.get(key)])]:
            is_long = isinstance(wanted, dict)
            yield f"the {key} is not the paper's" if is_long else f"{key} is {found[0]}, not {wanted}"
    taken = model.inputs.get(dataset, {})
    for key, wanted in claimed.input_settings.items():
        if taken.get(key) != wanted:
            yield f"{key} is {taken.get(key)}, not {wanted}"
    if of.image_size and taken.get("image_size", of.image_size) < of.image_size:
        yield f"image_size is {taken['image_size']}, below {of.image_size}"


def _takes(model: ModelFacts, claimed: str) -> bool:
    """An input with its stain changed is another input."""
    return any(
        claimed in (taken["kind"], model.input) and (claimed == model.input or not taken.get("stain"))
        for taken in model.inputs.values()
    )


def _magnification(study: StoredStudy, task: str) -> int | None:
    present = list(study.dataset(task).counts_by_magnification)
    return study.tasks[task].magnification or (int(present[0]) if len(present) == 1 else None)
