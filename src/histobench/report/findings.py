"""What the scores show, in sentences that claim no more than their intervals allow."""

from collections import Counter
from dataclasses import dataclass
from statistics import median
from typing import Any

from histobench.report.score_tables import excludes_zero, is_among_best, may_be_chance, pairs
from histobench.report.study import Study, failures
from histobench.report.words import counted, limits, listed, percent, portion, tally
from histobench.reproduction.reruns import NOT_COMPARABLE


@dataclass(frozen=True)
class Finding:
    headline: str
    lines: list[str]
    section: str  # the id of the evidence on the page


def findings(study: Study, comparison: dict[str, Any], papers: list[dict[str, Any]]) -> list[Finding]:
    audit = _audit(comparison, papers) if papers else None
    found = _leakage(study), _best(study), _networks(study), _conflicts(study), audit, _failures(study)
    return [finding for finding in found if finding]


def _leakage(study: Study) -> Finding:
    gaps = {task: [gap["accuracy"] for gap in study.gaps(task).values()] for task in study.tasks}
    judged = {task: each for task, each in gaps.items() if each and each[0]["low"] is not None}
    loose = [f"{task} ({_median(each)})" for task, each in gaps.items() if each and task not in judged]
    if not judged and not loose:
        why = "That takes a model run under k-fold both by image and by patient."
        return Finding("This study does not measure leakage.", [why], "scores")
    lines = [f"On {task}: {gap_summary(study, task)}" for task in judged]
    if loose:
        lines.append(f"Too few groups for an interval; the median gap in points: {listed(loose, 10)}.")
    lines.append(
        "The gap is accuracy under a split by image minus accuracy with patients or slides apart."
        + " Its intervals are not corrected for their number." * (sum(map(len, judged.values())) > 1)
    )
    if any(study.unit(task) == "slide" for task in gaps if gaps[task]):
        lines.append("Where only slides are kept apart, a patient can still be on both sides.")
    if not judged:
        return Finding("There are too few groups to judge leakage.", lines, "leakage")
    return Finding(_gap_headline(study, judged), lines, "leakage")


def _gap_headline(study: Study, gaps: dict[str, list[dict[str, Any]]]) -> str:
    """Of the task with most images, so not chosen by its result."""
    by_patient = study.scores["leakage_protocols"]["by_patient"]
    task = max(gaps, key=lambda task: study.scores["majority"][task][by_patient]["images"])
    medians = {task: median(gap["value"] for gap in each) for task, each in gaps.items()}
    middle, several = medians[task], len(gaps[task]) > 1
    text = (
        f"the {'median ' * several}model scores {percent(abs(middle))} points "
        f"{'lower' if middle < 0 else 'higher'} under a split by image{_doubt(gaps[task], middle)}"
    )
    if len(gaps) == 1:
        return f"On {task}, {text}"
    least, most = (percent(pick(medians.values()), signed=True) for pick in (min, max))
    return (
        f"On {task}, the largest of {len(gaps)} tasks{' with intervals' * (len(gaps) < len(study.tasks))}, "
        f"{text} Across these tasks, the {'median ' * several}gap runs from {least} to {most}."
    )


def _doubt(gaps: list[dict[str, Any]], middle: float) -> str:
    """Of many uncorrected intervals one may exclude zero by chance, so a plain statement needs most."""
    clear = sum(excludes_zero(gap) and gap["value"] * middle > 0 for gap in gaps)
    if 2 * clear > len(gaps):
        return "."
    if clear:
        return f", but the gap is beyond the noise for only {clear} of {len(gaps)} models."
    return ", which is within the noise."


def gap_summary(study: Study, task: str) -> str:
    """A sentence, but for its capital."""
    gaps = [gap["accuracy"] for gap in study.gaps(task).values()]
    text = f"the {'median ' * (len(gaps) > 1)}gap is {_median(gaps)} points"
    if len(gaps) > 1:
        least, most = (percent(pick(gap["value"] for gap in gaps), signed=True) for pick in (min, max))
        text += f"; the models range from {least} to {most}"
    if gaps[0]["low"] is None:
        return f"{text}. There are too few {study.unit(task)}s for an interval."
    if len(gaps) == 1:
        return f"{text} (95% interval {limits(gaps[0], signed=True)})."
    above, below = sum(gap["low"] > 0 for gap in gaps), sum(gap["high"] < 0 for gap in gaps)
    text += f". The 95% interval is above zero for {portion(above, len(gaps), 'model')}"
    return f"{text}, and below it for {portion(below, len(gaps), 'model')}." if below else f"{text}."


def _median(differences: list[dict[str, Any]]) -> str:
    return percent(median(difference["value"] for difference in differences), signed=True)


def _best(study: Study) -> Finding | None:
    lines, loose, winners, at_chance, contested = [], [], [], [], False
    for task in study.tasks:
        protocol, entries = study.main_protocol(task), study.entries(task)
        if not (best := study.scores["test_sets"][task][protocol]["best"]):
            continue
        score, how = entries[best]["metrics"]["balanced_accuracy"], study.split_words(task, protocol)
        others = [entry for model, entry in entries.items() if model != best and entry["against_best"]]
        if score["low"] is None:
            loose.append(f"{best} on {task} ({percent(score['value'])}%, {how})")
            continue
        figure = f"{percent(score['value'])}% (95% interval {limits(score)})"
        if all(map(may_be_chance, [entries[best], *others])):
            at_chance.append(task)
            lines.append(
                f"On {task}, {how}: no model clearly beats chance, which is a balanced accuracy of 50%. "
                f"The highest is that of {best}, {figure}."
            )
            continue
        line = f"On {task}, {how}: {best} {'leads with' if others else 'has'} a balanced accuracy of {figure}"
        line += ", which does not rule out chance." if may_be_chance(entries[best]) else "."
        if tied := sum(map(is_among_best, others)):
            line += f" It is within the noise of {portion(tied, len(others), 'other model')}."
        elif others:
            line += " Every other model is worse beyond the noise."
            winners.append(f"{best} on {task}" + " under a split by image" * (not study.is_grouped(protocol)))
        contested |= bool(others)
        lines.append(line)
    if loose:
        lines.append(f"Too few groups for an interval; the highest balanced accuracy: {listed(loose, 10)}.")
    if not lines:
        return None
    if len(study.models) > 1:
        lines.append("A top score is picked after the fact, so it leans high.")
        if study.params["training"]["seeds"] == 1 and any(
            m["seeded"] for m in study.record["models"].values()
        ):
            lines.append("With one seed, comparisons are of these trained networks, not of their recipes.")
    if not all(study.is_grouped(study.main_protocol(task)) for task in study.tasks):
        lines.append("A score under a split by image says little about new patients.")
    undecided = "No model is clearly the best." if contested else "The scores support no ranking."
    headline = f"Clearly the best: {listed(winners)}." if winners else undecided
    if at_chance == study.tasks:
        headline = "No model clearly beats chance."
    elif at_chance:
        rest = f"Elsewhere, {headline[0].lower()}{headline[1:]}"
        headline = f"No model clearly beats chance on {listed(at_chance)}. {rest}"
    return Finding(headline, lines, "scores")


def _networks(study: Study) -> Finding | None:
    lines, total = [], Counter[str]()
    for task in study.tasks:
        protocol = study.main_protocol(task)
        if differences := [pair["balanced_accuracy"] for pair in pairs(study, task, protocol)]:
            verdicts = Counter(difference["verdict"] for difference in differences)
            total += verdicts
            lines.append(
                f"On {task}, {study.split_words(task, protocol)}: {tally(verdicts)}. "
                f"The median difference is {_median(differences)} points."
            )
    headline = "The residual CNNs cannot be told from LDA or SVM."
    if set(total) == {"undetermined"}:
        headline = "There are too few groups to compare the residual CNNs with LDA or SVM."
    if total["better"] or total["worse"]:
        wins, losses = (portion(total[verdict], total.total(), "pair") for verdict in ("better", "worse"))
        headline = f"A residual CNN clearly beats LDA or SVM in {wins}, and clearly loses in {losses}."
    method = "A pair shares its input. The difference is in balanced accuracy, the CNN's minus its rival's."
    return Finding(headline, [*lines, method], "scores") if lines else None


def _conflicts(study: Study) -> Finding | None:
    counts = {name: facts["conflicting_duplicates"] for name, facts in study.record["datasets"].items()}
    if not (total := sum(counts.values())):
        return None
    where = listed(f"{count:,} in manifests/{name}.json" for name, count in counts.items() if count)
    lines = [
        "No model can be right on every image of such a set, so check their labels.",
        f"They are among the listed duplicates: {where}.",
    ]
    headline = f"Images with equal pixels carry different labels, in {counted(total, 'set')}."
    return Finding(headline, lines, "provenance")


def _audit(comparison: dict[str, Any], papers: list[dict[str, Any]]) -> Finding:
    rows = [row for paper in papers for row in paper["rows"]]
    impossible = [row for row in rows if row["verdict"] == "impossible"]
    material = sum(row["severity"] == "material" for row in impossible)
    lines = [
        f"From the printed numbers alone: {len(impossible)} of the papers' {len(rows)} rows fit no confusion "
        f"matrix under any reading that the audit allows, {material} of them by a material margin."
    ]
    ran = [claim for claim in comparison["claims"] if claim["model"]]
    reproduces, survives = (Counter(c[key]["verdict"] for c in ran) for key in ("reproduces", "survives"))
    if set(reproduces + survives) <= {NOT_COMPARABLE}:
        why = "A verdict needs a paper's complete data set, model size and protocol."
        return Finding(
            "This study neither confirms nor refutes the papers' accuracies.", [why, *lines], "audit"
        )
    lines.insert(0, f"With patients apart: {tally(survives)}.")
    headline = f"The printed accuracies under the papers' protocols: {tally(reproduces)}."
    return Finding(headline, lines, "audit")


def _failures(study: Study) -> Finding | None:
    entries = {
        model: [entry for protocols in tasks.values() for entry in protocols.values()]
        for model, tasks in study.scores["scores"].items()
    }
    runs = sum((Counter(entry["runs"]) for each in entries.values() for entry in each), Counter[str]())
    failed = [f"{model} ({text})" for model, each in entries.items() if (text := failures(*each))]
    if not failed:
        return None
    kinds = {"diverged": "diverged", "one_class": "answered one class for every test image"}
    counts = listed(f"{runs[status]} {words}" for status, words in kinds.items() if runs[status])
    lines = [f"They count in the scores, and are marked: {listed(failed)}."]
    return Finding(f"Of {counted(runs.total(), 'run')}, {counts}.", lines, "scores")
