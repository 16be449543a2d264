"""What the tables, the figures and the findings all ask of a study."""

from collections.abc import Mapping
from statistics import median
from typing import Any

from histobench.report import naming
from histobench.scoring.paired import Tested
from histobench.study.controls import Control
from histobench.study.facts import RunFacts
from histobench.study.scores import Comparison, Entry
from histobench.study.stored import StoredStudy


def scored_tasks(study: StoredStudy) -> list[str]:
    return [task for task in study.tasks if study.protocols_of(task)]


def leading_tasks(study: StoredStudy) -> list[str]:
    """The same, but led by the largest that has a leakage gap: a choice that no score can sway."""
    tasks = scored_tasks(study)

    def weight(task: str) -> tuple[bool, int]:
        return bool(gaps(study, task)), study.scores["majority"][task][study.main_protocol(task)]["images"]

    return list(dict.fromkeys([max(tasks, key=weight), *tasks]))


def gaps(study: StoredStudy, task: str) -> dict[str, Tested]:
    """In balanced accuracy, by model."""
    balanced = {model: gap["balanced_accuracy"] for model, gap in study.gaps(task).items()}
    return {model: gap for model, gap in balanced.items() if gap["value"] is not None}


def gap_protocols(study: StoredStudy) -> tuple[str, str]:
    """By image, then by group. Only a study that has a gap has both."""
    names = study.scores["leakage_protocols"]
    return names["by_image"] or "", names["by_patient"] or ""


def shown_protocols(study: StoredStudy, task: str) -> list[str]:
    """Those of a task's overview: the two sides of its gap, or else its main one."""
    return list(gap_protocols(study)) if gaps(study, task) else [study.main_protocol(task)]


def ranked(study: StoredStudy, task: str, protocol: str) -> dict[str, Entry]:
    """The best first, and last a model that covers only part of the protocol."""
    entries = study.entries(task, protocol)
    order = sorted(entries, key=lambda name: (not entries[name]["against_best"], -balanced(entries[name])))
    return {model: entries[model] for model in order}


def balanced(entry: Entry) -> float:
    return entry["metrics"]["balanced_accuracy"]["value"] or 0


def chance(study: StoredStudy, task: str, protocol: str) -> float:
    """The balanced accuracy of guessing. A test set may lack some of the task's classes."""
    return 1 / sum(map(any, study.scores["majority"][task][protocol]["confusion"]))


def may_be_chance(study: StoredStudy, task: str, protocol: str, model: str) -> bool:
    """Whether its balanced accuracy has an interval, and one that is not wholly above chance."""
    low = study.entries(task, protocol)[model]["metrics"]["balanced_accuracy"]["low"]
    return low is not None and low <= chance(study, task, protocol)


def standing(entry: Entry) -> str:
    return entry["against_best"]["verdict"] if entry["against_best"] else "not compared"


def is_among_best(entry: Entry) -> bool:
    """Without intervals nothing can be told from the best. On shared repeats, another may even be better."""
    return standing(entry) not in ("worse", "not compared")


def excludes_zero(difference: Mapping[str, Any]) -> bool:
    return difference["low"] is not None and (difference["low"] > 0 or difference["high"] < 0)


def pairs(study: StoredStudy, task: str, protocol: str) -> list[Comparison]:
    """Each network against each estimator on its input."""
    return [p for p in study.scores["comparisons"] if (p["task"], p["protocol"]) == (task, protocol)]


def controls(study: StoredStudy, task: str, protocol: str) -> dict[str, Control]:
    """By their names. The one that names the group draws folds by image, and so stands with such splits."""
    group = study.controls.find("group", task) if study.protocols[protocol].by == "image" else None
    found = {
        "Labels shuffled": study.controls.find("shuffled", task, protocol),
        "Colour alone": study.controls.find("colour", task, protocol),
        f"Naming the {naming.unit(study, task)}": group,
    }
    return {name: control for name, control in found.items() if control}


def typical_seconds(runs: list[RunFacts], key: str) -> float | None:
    seconds = [each for run in runs if (each := run.timing.get(key)) is not None]
    return median(seconds) if seconds else None


def convergence(runs: list[RunFacts]) -> tuple[int, int]:
    """How many converged, of those that have epochs."""
    known = [run.converged for run in runs if run.converged is not None]
    return sum(known), len(known)
