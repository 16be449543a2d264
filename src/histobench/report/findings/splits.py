"""What a split by image adds, and what the controls say of why."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import median

from histobench.core.files import digest
from histobench.report import naming, reading
from histobench.report.findings.finding import Finding
from histobench.report.words import capital, limits, listed, percent, portion
from histobench.scoring.design import MIN_GROUPS
from histobench.scoring.paired import Tested
from histobench.study.controls import Control
from histobench.study.scores import Entry
from histobench.study.stored import StoredStudy


def leakage(study: StoredStudy) -> Finding:
    gaps = {task: each for task in reading.leading_tasks(study) if (each := reading.gaps(study, task))}
    if not gaps:
        why = "That takes a model run under k-fold by image, and also with patients or slides kept apart."
        return Finding("Leakage", "This study does not measure leakage.", [why], "scores")
    lines = [
        f"{naming.task_title(study, task)}: {_summary(study, task)}{_rare(study, task)}" for task in gaps
    ]
    lead = next(iter(gaps))
    lines[0] += _range(study, gaps[lead])
    lines[1:1] = _stains(study, lead)
    if any(naming.unit(study, task) == "slide" for task in gaps):
        lines.append("Where only slides are kept apart, a patient can still be on both sides.")
    values, unit = list(gaps[lead].values()), naming.unit(study, lead)
    middle = _median(values)
    headline = (
        f"The {'median ' * (len(values) > 1)}model scores {percent(abs(middle))} points "
        f"{'lower' if middle < 0 else 'higher'} under a split by image (the same {unit}s in training and "
        f"test) than with {unit}s kept apart{_doubt(values, middle, unit)}{_rare(study, lead)}"
    )
    return Finding("Leakage", headline, lines, "leakage")


def _doubt(gaps: list[Tested], middle: float, unit: str) -> str:
    """Of many uncorrected intervals one may exclude zero by chance, so a plain statement needs most."""
    if all(gap["low"] is None for gap in gaps):
        return f", but there are too few {unit}s to judge that."
    clear = sum(reading.excludes_zero(gap) and (gap["value"] or 0) * middle > 0 for gap in gaps)
    if 2 * clear > len(gaps):
        return "."
    if clear:
        return f", but the gap is beyond the noise for only {clear} of {len(gaps)} models."
    return ", which is within the noise."


def _summary(study: StoredStudy, task: str) -> str:
    """A sentence, but for its capital."""
    gaps = list(reading.gaps(study, task).values())
    text = f"the {'median ' * (len(gaps) > 1)}gap is {percent(_median(gaps), signed=True)} points"
    if all(gap["low"] is None for gap in gaps):
        return f"{text}. There are too few {naming.unit(study, task)}s for an interval."
    if len(gaps) == 1:
        return f"{text} (95% interval {limits(gaps[0], signed=True)})."
    above, below = sum((gap["low"] or 0) > 0 for gap in gaps), sum((gap["high"] or 0) < 0 for gap in gaps)
    text += f". The 95% interval is above zero for {portion(above, len(gaps), 'model')}"
    return f"{text}, and below it for {portion(below, len(gaps), 'model')}." if below else f"{text}."


def _rare(study: StoredStudy, task: str) -> str:
    """The part of the gap in classes of few groups: kept apart, those leave little to learn from."""
    by_image, apart = (study.entries(task, protocol) for protocol in reading.gap_protocols(study))
    tested = study.scores["majority"][task][reading.gap_protocols(study)[1]]
    rare = [k for k, each in enumerate(tested["per_class"]) if 0 < (each["groups"] or 0) < MIN_GROUPS]

    def share(entry: Entry) -> float:
        return sum(entry["per_class"][k]["recall"]["value"] or 0 for k in rare) / len(tested["per_class"])

    gaps, titles = reading.gaps(study, task), study.tasks[task].class_titles
    part = median(share(by_image[model]) - share(apart[model]) for model in gaps)
    if tested["no_interval"] or not 0.01 <= part <= _median(list(gaps.values())) + 1e-5:
        return ""
    return (
        f" About {percent(part, 0)} points of the gap are lost on classes of under {MIN_GROUPS} "
        f"{naming.unit(study, task)}s: {listed((titles[k] for k in rare), 3)}."
    )


def _median(gaps: list[Tested]) -> float:
    return median(gap["value"] or 0 for gap in gaps)


def _range(study: StoredStudy, gaps: dict[str, Tested]) -> str:
    order = sorted(gaps, key=lambda model: gaps[model]["value"] or 0)
    least, most = (
        f"{percent(gaps[model]['value'], signed=True)} ({study.models[model].label})"
        for model in (order[0], order[-1])
    )
    return f" The gaps run from {least} to {most}." * (len(gaps) > 2)


def _stains(study: StoredStudy, task: str) -> Iterator[str]:
    """Each model that treats the stain, against the one that differs in nothing else."""
    gaps, twins = reading.gaps(study, task), defaultdict[str, dict[str, str]](dict)
    for model in (study.models[name] for name in gaps):
        taken = model.inputs.get(study.tasks[task].dataset, {})
        recipe = digest(model.settings | {"input": taken | {"stain": None}})
        twins[recipe][taken.get("stain") or ""] = model.name
    for by_stain in twins.values():
        if plain := by_stain.pop("", None):
            for treated in by_stain.values():
                ours, theirs = (percent(gaps[name]["value"], signed=True) for name in (treated, plain))
                yield f"{study.models[treated].label} has a gap of {ours}; with the stain as it is, {theirs}."


def controls(study: StoredStudy) -> Finding | None:
    said = {task: list(_controls(study, task)) for task in reading.leading_tasks(study)}
    if not any(said.values()):
        return None
    lead, *others = (task for task in said if said[task])
    lines = [f"{naming.task_title(study, task)}: {'; '.join(said[task])}." for task in others]
    where = f" That is on {naming.task_words(study, lead)}." * (lead != next(iter(said)))
    headline = " ".join(f"{capital(sentence)}." for sentence in said[lead])
    return Finding("Controls", headline + where, lines, "controls")


def _controls(study: StoredStudy, task: str) -> Iterator[str]:
    protocols, unit = reading.shown_protocols(study, task), naming.unit(study, task)
    shuffled, colour = (
        {each: control for each in protocols if (control := study.controls.find(kind, task, each))}
        for kind in ("shuffled", "colour")
    )

    def scores(found: dict[str, Control]) -> str:
        return " and ".join(
            f"{percent(control.balanced_accuracy.value)}% {naming.by_words(study, task, protocol)}"
            for protocol, control in found.items()
        )

    if shuffled:
        protocol, first = next(iter(shuffled.items()))
        leaks = first.above_chance and study.protocols[protocol].by == "image"
        yield (
            f"with labels shuffled between {unit}s, a model scores {scores(shuffled)} "
            f"(chance: {' and '.join(dict.fromkeys(f'{percent(c.chance)}%' for c in shuffled.values()))})"
            + f": a split by image rewards recognising the {unit}"
            * leaks
        )
    if colour:
        protocol, last = list(colour.items())[-1]
        highest = max(map(reading.balanced, study.entries(task, protocol).values()))
        lead = f", and no model scores higher {naming.by_words(study, task, protocol)}"
        yield f"colour alone gives {scores(colour)}" + lead * (last.balanced_accuracy.value > highest)
    if group := study.controls.find("group", task):
        against = "against" if group.above_chance else "not clearly above"
        yield (
            f"telling {group.classes} {unit}s apart scores {percent(group.balanced_accuracy.value)}%, "
            f"{against} the {percent(group.chance)}% that knowing the class would give"
        )
