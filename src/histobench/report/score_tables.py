"""Tables of test scores. Each holds one protocol, so that nothing is ranked across two."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from histobench.report.study import Entry, Study, failures
from histobench.report.table import Cell, Table, amount, estimate, share
from histobench.report.words import counted

MAJORITY = "majority class"
HEADLINE = {
    "balanced_accuracy": "Balanced accuracy", "accuracy": "Accuracy", "recall": "Recall",
    "specificity": "Specificity", "mcc": "MCC", "auc": "AUC",
}  # fmt: skip
CNET = {
    "accuracy": "Accuracy", "precision": "Precision", "npv": "NPV", "recall": "Recall",
    "specificity": "Specificity", "f1": "F1", "mcc": "MCC",
}  # fmt: skip
NAHID_KONG = {
    "accuracy": "Accuracy", "specificity": "Specificity", "fpr": "FPR", "fnr": "FNR", "recall": "Recall",
    "precision": "Precision", "f1": "F-measure",
}  # fmt: skip
_MARKS = (
    "Bold: the best balanced accuracy, and what cannot be told from it (paired, with Holm's correction). "
    "The majority class is that of each training part."
)

Cells = dict[str, Cell | str]


def scores(study: Study, task: str, protocol: str) -> Table:
    def cells(entry: Entry) -> Cells:
        metrics, spread = entry["metrics"], entry.get("seeds", {}).get("sd")
        by_group = metrics.get("patient_recognition_rate") if entry["groups"] else None
        return {name: estimate(metrics[key]) for key, name in HEADLINE.items()} | {
            "Recognition rate": estimate(by_group),
            "Seed SD": share(spread["balanced_accuracy"]) if spread else "",
        }

    reading = (
        f"Recognition rate: the mean accuracy per {study.unit(task)}." if study.dataset(task)["unit"] else ""
    )
    entries = study.entries(task, protocol)
    if any(entry["seeds"]["sd"] for entry in entries.values()):
        reading += " Seed SD is that of balanced accuracy over training seeds."
    ranked = sorted(entries, key=lambda model: _rank(entries[model]))
    return _comparison(study, task, protocol, {model: entries[model] for model in ranked}, cells, reading)


def _rank(entry: Entry) -> float:
    """The best first, and last a model that covers only part of the protocol."""
    return -entry["against_best"]["value"] if entry["against_best"] else math.inf


def cnet_metrics(study: Study, task: str, protocol: str) -> Table:
    return _in_papers_columns(study, task, protocol, "C-Net's", CNET)


def nahid_kong_metrics(study: Study, task: str, protocol: str) -> Table:
    return _in_papers_columns(study, task, protocol, "Nahid and Kong's", NAHID_KONG)


def _in_papers_columns(study: Study, task: str, protocol: str, whose: str, columns: dict[str, str]) -> Table:
    def cells(entry: Entry) -> Cells:
        return {name: share(entry["metrics"][key]["value"], digits=2) for key, name in columns.items()}

    table = _comparison(study, task, protocol, study.entries(task, protocol), cells, "n/a: no denominator.")
    return replace(table, title=f"{table.title}, in {whose} columns")


def _comparison(
    study: Study,
    task: str,
    protocol: str,
    entries: dict[str, Entry],
    cells: Callable[[Entry], Cells],
    reading: str,
) -> Table:
    majority = study.scores["majority"][task][protocol]
    records: list[Cells] = [
        {
            "Model": Cell(model, style="strong" if is_among_best(entry) else ""),
            **cells(entry),
            "Against the best": Cell(_mark(entry), style="" if is_among_best(entry) else "muted"),
            "Failed runs": Cell(failures(entry), style="bad"),
        }
        for model, entry in entries.items()
    ]
    values = {name: metric | {"low": None, "high": None} for name, metric in majority["metrics"].items()}
    baseline = {"Model": Cell(MAJORITY, style="muted"), **cells(majority | {"metrics": values})}
    groups = f" of {counted(majority['groups'], study.unit(task))}" if majority["groups"] else ""
    tested = f"In percent, on {counted(majority['images'], 'test image')}{groups}"
    return Table(
        f"{task}, {protocol} ({study.protocol_words(task, protocol)})",
        [*records, {**dict.fromkeys(records[0], ""), **baseline}],
        f"{study.source([task], entries)} {study.interval_words(task, protocol)}",
        f"{tested}; {study.classes(task)[0]} is positive. {_MARKS} {reading}",
        {"Task": task, "Protocol": protocol},
    )


def _standing(entry: Entry) -> str:
    return entry["against_best"]["verdict"] if entry["against_best"] else "not compared"


def _mark(entry: Entry) -> str:
    standing = _standing(entry)
    return "best, may be chance" if standing == "best" and may_be_chance(entry) else standing


def may_be_chance(entry: Entry) -> bool:
    """Whether balanced accuracy has an interval, and one that is not wholly above 50%."""
    low = entry["metrics"]["balanced_accuracy"]["low"]
    return low is not None and low <= 0.5


def is_among_best(entry: Entry) -> bool:
    """Without intervals nothing can be told from the best."""
    return _standing(entry) in ("best", "within noise", "undetermined")


def leakage(study: Study, task: str) -> Table:
    gaps, (by_image, apart) = study.gaps(task), study.leakage_sides(task)
    records: list[Cells] = [
        {
            "Model": model,
            "Accuracy by image": estimate(by_image[model]["metrics"]["accuracy"]),
            f"Accuracy by {study.unit(task)}": estimate(apart[model]["metrics"]["accuracy"]),
            "Gap": _gap(gap["accuracy"]),
            "Gap in balanced accuracy": _gap(gap["balanced_accuracy"]),
            "Failed runs": Cell(failures(by_image[model], apart[model]), style="bad"),
        }
        for model, gap in gaps.items()
    ]
    return Table(
        f"{task}: the leakage gap",
        records,
        leakage_source(study, task),
        "In percent and points. The gap pairs each image's two out-of-fold predictions. "
        "Bold: its interval excludes zero, with no correction for the number of models.",
        {"Task": task},
    )


def leakage_source(study: Study, task: str) -> str:
    by_patient = study.scores["leakage_protocols"]["by_patient"]
    return f"{study.source([task], study.gaps(task))} {study.interval_words(task, by_patient)}"


def excludes_zero(difference: dict[str, Any]) -> bool:
    return difference["low"] is not None and (difference["low"] > 0 or difference["high"] < 0)


def _gap(difference: dict[str, Any]) -> Cell:
    return estimate(difference, signed=True, style="strong" if excludes_zero(difference) else "")


def pairs(study: Study, task: str, protocol: str) -> list[dict[str, Any]]:
    """Each residual CNN against LDA and SVM on its input."""
    return [p for p in study.scores["comparisons"] if (p["task"], p["protocol"]) == (task, protocol)]


def networks_against_classical(study: Study, task: str, protocol: str) -> Table:
    compared, entries = pairs(study, task, protocol), study.entries(task, protocol)
    records: list[Cells] = [
        {
            "Network": pair["network"],
            "Against": pair["classical"],
            "Accuracy": estimate(pair["accuracy"], signed=True),
            "Balanced accuracy": estimate(pair["balanced_accuracy"], signed=True),
            "Holm p": amount(pair["balanced_accuracy"]["p_holm"]),
            "Verdict": pair["balanced_accuracy"]["verdict"],
            "Failed runs": Cell(failures(entries[pair["network"]], entries[pair["classical"]]), style="bad"),
        }
        for pair in compared
    ]
    networks = [pair["network"] for pair in compared]
    return Table(
        f"{task}, {protocol}: residual CNNs minus LDA and SVM on the same input",
        records,
        f"{study.source([task], networks)} {study.interval_words(task, protocol)}",
        "In points. The p-value and the verdict are of balanced accuracy, corrected for the number of pairs.",
        {"Task": task, "Protocol": protocol},
    )
