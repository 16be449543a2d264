"""What the scores show, in sentences that claim no more than their intervals allow."""

from collections import Counter
from dataclasses import dataclass
from statistics import median
from typing import Any

from histobench.audit.reruns import NOT_COMPARABLE
from histobench.report.score_tables import is_among_best, pairs
from histobench.report.study import Study, failures
from histobench.report.words import counted, limits, listed, percent, tally


@dataclass(frozen=True)
class Finding:
    headline: str
    lines: list[str]
    section: str  # the id of the evidence on the page


def findings(study: Study, comparison: dict[str, Any], papers: list[dict[str, Any]]) -> list[Finding]:
    found = _leakage(study), _best(study), _networks(study), _audit(comparison, papers), _failures(study)
    return [finding for finding in found if finding]


def _leakage(study: Study) -> Finding:
    lines, loose, above, below, judged = [], [], 0, 0, 0
    for task in filter(study.gaps, study.tasks):
        gaps = [gap["accuracy"] for gap in study.gaps(task).values()]
        values = [gap["value"] for gap in gaps]
        middle, least, most = (percent(pick(values), signed=True) for pick in (median, min, max))
        if gaps[0]["low"] is None:
            loose.append(f"{task} ({middle})")
            continue
        up, down = sum(gap["low"] > 0 for gap in gaps), sum(gap["high"] < 0 for gap in gaps)
        above, below, judged = above + up, below + down, judged + len(gaps)
        size = f"{middle} points (95% interval {limits(gaps[0], signed=True)})."
        if len(gaps) > 1:
            size = (
                f"{middle} points for the median model, and ranges from {least} to {most}. The 95% interval is "
                f"above zero for {up} of {len(gaps)} models{f' and below it for {down}' if down else ''}."
            )
        lines.append(f"On {task}, accuracy by image minus accuracy with {study.unit(task)}s apart is {size}")
    if judged > 1:
        lines.append("These intervals are not corrected for their number.")
    if loose:
        lines.append(f"Too few groups for an interval, with the median gap in points: {listed(loose, 10)}.")
    if not lines:
        why = "That takes a model run under k-fold both by image and by patient."
        return Finding("This study does not measure leakage.", [why], "scores")
    if not judged:
        headline = "There are too few groups to judge the leakage gap."
    elif above > below:
        headline = f"A split by image raises accuracy in {above} of {counted(judged, 'comparison')}."
    else:
        headline = "The intervals do not show that a split by image raises accuracy, nor rule it out."
        if all(
            gap["accuracy"]["high"] is None or gap["accuracy"]["high"] < 0
            for task in study.tasks
            for gap in study.gaps(task).values()
        ):
            headline = "A split by image lowers accuracy here."
    return Finding(headline, lines, "leakage")


def _best(study: Study) -> Finding | None:
    lines, loose, winners, contests = [], [], [], 0
    for task in study.tasks:
        protocol, entries = study.main_protocol(task), study.entries(task)
        if not (best := study.scores["test_sets"][task][protocol]["best"]):
            continue
        score, how = entries[best]["metrics"]["balanced_accuracy"], study.split_words(task, protocol)
        others = [entry for model, entry in entries.items() if model != best and entry["against_best"]]
        if score["low"] is None:
            loose.append(f"{best} on {task} ({percent(score['value'])}%, {how})")
            continue
        line = (
            f"On {task}, {how}, {best} has {'the highest' if others else 'a'} balanced accuracy of "
            f"{percent(score['value'])}% (95% interval {limits(score)})"
        ).replace("highest balanced accuracy of", "highest balanced accuracy,")
        line += ", which does not rule out chance." if score["low"] <= 0.5 else "."
        if others:
            tied = sum(map(is_among_best, others))
            line += f" {tied or 'None'} of the other {len(others)} {'cannot' if tied else 'is as good'}"
            line += " be told from it." if tied else "."
            contests += 1
            winners += [] if tied else [f"{best} is clearly best on {task}"]
        lines.append(line)
    if loose:
        lines.append(f"Highest balanced accuracy, with too few groups for an interval: {listed(loose, 10)}.")
    if len(study.models) > 1:
        lines.append("The top score of many is picked after the fact, so it leans high.")
    if not all(study.is_grouped(study.main_protocol(task)) for task in study.tasks):
        lines.append("A score under a split by image says little about new patients.")
    undecided = "No model is clearly the best." if contests else "The scores support no ranking."
    return Finding(f"{listed(winners)}." if winners else undecided, lines, "scores")


def _networks(study: Study) -> Finding | None:
    lines, total = [], Counter[str]()
    for task in study.tasks:
        protocol = study.main_protocol(task)
        if differences := [pair["balanced_accuracy"] for pair in pairs(study, task, protocol)]:
            verdicts = Counter(difference["verdict"] for difference in differences)
            total += verdicts
            middle = percent(median(difference["value"] for difference in differences), signed=True)
            lines.append(
                f"On {task}, {study.split_words(task, protocol)}, a CNN's balanced accuracy minus that of LDA or "
                f"SVM on the same input has a median of {middle} points: {tally(verdicts)}."
            )
    if total["better"] or total["worse"]:
        headline = (
            f"A residual CNN beats LDA or SVM in {total['better']} of {counted(total.total(), 'pair')}, "
            f"and loses in {total['worse']}."
        )
    else:
        headline = "The residual CNNs cannot be told from LDA and SVM."
    return Finding(headline, lines, "scores") if lines else None


def _audit(comparison: dict[str, Any], papers: list[dict[str, Any]]) -> Finding:
    rows = [row for paper in papers for row in paper["rows"]]
    impossible = [row for row in rows if row["verdict"] == "impossible"]
    material = sum(row["severity"] == "material" for row in impossible)
    lines = [
        f"From the printed numbers alone: {len(impossible)} of the papers' {len(rows)} rows fit no confusion "
        f"matrix, {material} by enough to change a conclusion. Slips of typing are the usual cause."
    ]
    ran = [claim for claim in comparison["claims"] if claim["model"]]
    reproduces, survives = (Counter(c[key]["verdict"] for c in ran) for key in ("reproduces", "survives"))
    if set(reproduces + survives) <= {NOT_COMPARABLE}:
        why = "A verdict needs a paper's complete data set, model size and protocol."
        return Finding(
            "This study neither confirms nor refutes the papers' accuracies.", [why, *lines], "audit"
        )
    judged = len(ran) - reproduces[NOT_COMPARABLE]
    verdicts = f"Under the papers' protocols: {tally(reproduces)}. With patients apart: {tally(survives)}."
    headline = (
        f"Reproduced: {reproduces['reproduced']} of the {judged} printed accuracies that can be compared."
    )
    return Finding(headline, [verdicts, *lines], "audit")


def _failures(study: Study) -> Finding | None:
    entries = {
        model: [entry for protocols in tasks.values() for entry in protocols.values()]
        for model, tasks in study.scores["scores"].items()
    }
    runs = sum((Counter(entry["runs"]) for each in entries.values() for entry in each), Counter[str]())
    failed = [f"{model} ({text})" for model, each in entries.items() if (text := failures(*each))]
    if not failed:
        return None
    headline = f"{runs.total() - runs['ok']} of {counted(runs.total(), 'run')} diverged or gave one class."
    return Finding(headline, [f"They count in the scores, and are marked: {listed(failed)}."], "scores")
