"""Tables of what a split adds, of the controls that show why, and of networks against estimators."""

from collections.abc import Mapping
from typing import Any

from histobench.report import naming, reading
from histobench.report.tables.runs import converged
from histobench.report.tables.table import Cell, Record, Table, amount, estimate, model_cell, share
from histobench.study.stored import StoredStudy

_CONTROLS = (
    "With labels shuffled between groups, only recognising a group can score. Colour alone is each channel's "
    "mean and deviation. Naming the group takes it for the label, in folds by image; its chance is what "
    "knowing each image's class would give."
)


def leakage(study: StoredStudy, task: str) -> Table:
    protocols, unit = reading.gap_protocols(study), naming.unit(study, task)
    by_image, apart = (study.entries(task, protocol) for protocol in protocols)
    gaps = study.gaps(task)
    records: list[Record] = [
        {
            "Model": model_cell(study, model),
            "Balanced accuracy by image": estimate(by_image[model]["metrics"]["balanced_accuracy"]),
            f"Balanced accuracy by {unit}": estimate(apart[model]["metrics"]["balanced_accuracy"]),
            "Gap in balanced accuracy": gap_cell(gaps[model]["balanced_accuracy"]),
            "Accuracy by image": estimate(by_image[model]["metrics"]["accuracy"]),
            f"Accuracy by {unit}": estimate(apart[model]["metrics"]["accuracy"]),
            "Gap in accuracy": gap_cell(gaps[model]["accuracy"]),
            "Failed runs": Cell(naming.failures(by_image[model], apart[model]), style="bad"),
        }
        for model in reading.ranked(study, task, protocols[1])
        if model in gaps
    ]
    return Table(
        f"{naming.task_title(study, task)}: the leakage gap",
        records,
        naming.source(study, [task], gaps),
        naming.interval_words(study, task, protocols[1]),
        "In percent and points. The gap pairs each image's out-of-fold predictions. "
        "Bold: its interval excludes zero, with no correction for the number of models.",
        {"Task": task},
        {"Gap in accuracy": "Gap"},
    )


def gap_cell(difference: Mapping[str, Any]) -> Cell:
    return estimate(difference, signed=True, style="strong" * reading.excludes_zero(difference))


def controls(study: StoredStudy, task: str) -> list[Table]:
    names = {"shuffled": "Labels shuffled", "colour": "Colour alone"}
    records: list[Record] = [
        {
            "Control": names.get(each.kind, f"Naming the {naming.unit(study, task)}, of {each.classes}"),
            "Split": naming.protocol_words(study, task, each.protocol) if each.protocol else "split by image",
            "Balanced accuracy": estimate(
                each.balanced_accuracy.model_dump(), style="strong" * each.above_chance
            ),
            "Chance": share(each.chance),
            "Accuracy": estimate(each.accuracy.model_dump()),
            "Method": each.title,
            "Images": amount(each.images),
        }
        for each in study.controls.controls
        if each.task == task
    ]
    skipped = [
        f"No {each.kind} control: {each.reason}." for each in study.controls.skipped if each.task == task
    ]
    legend = f"In percent, with 95% intervals. Bold: wholly above chance. {_CONTROLS}"
    title, source = f"{naming.task_title(study, task)}: the controls", naming.source(study, [task], [])
    return [Table(title, records, source, " ".join(skipped), legend, {"Task": task})] if records else []


def _p_cell(p: float | None) -> Cell:
    return Cell("") if p is None else Cell(f"{p:.3f}" if p >= 0.001 else "<0.001", {"value": p})


def networks_against_estimators(study: StoredStudy, task: str, protocol: str) -> list[Table]:
    pairs, entries = reading.pairs(study, task, protocol), study.entries(task, protocol)
    records: list[Record] = [
        {
            "Network": model_cell(study, pair["network"]),
            "Against": model_cell(study, pair["classical"]),
            "Balanced accuracy": estimate(pair["balanced_accuracy"], signed=True),
            "Accuracy": estimate(pair["accuracy"], signed=True),
            "Holm p": _p_cell(pair["balanced_accuracy"]["p_holm"]),
            "Verdict": pair["balanced_accuracy"]["verdict"],
            "Converged": converged(study.models[pair["network"]].runs_of(task, protocol)),
            "Failed runs": Cell(
                naming.failures(entries[pair["network"]], entries[pair["classical"]]), style="bad"
            ),
        }
        for pair in pairs
    ]
    table = Table(
        f"{naming.test_title(study, task, protocol)}: networks minus estimators on the same input",
        records,
        naming.source(study, [task], (pair["network"] for pair in pairs)),
        naming.interval_words(study, task, protocol),
        "In points, on the repeats that both have. The p-value and the verdict are of balanced accuracy, "
        "corrected for the number of pairs.",
        {"Task": task, "Protocol": protocol},
    )
    return [table] if pairs else []
