"""Which model is best, and whether the networks beat the estimators."""

from collections import Counter, defaultdict
from statistics import median

from histobench.report import naming, reading
from histobench.report.findings.finding import Finding
from histobench.report.words import capital, counted, listed, percent, portion, tally, with_interval
from histobench.study.stored import StoredStudy


def best(study: StoredStudy) -> Finding | None:
    said = {task: text for task in reading.leading_tasks(study) if (text := _best(study, task))}
    if not said:
        return None
    lead, *others = said
    lines = [f"{naming.task_title(study, task)}: {said[task]}" for task in others]
    if len(study.models) > 1:
        lines.append("A top score is picked after the fact, so it leans high.")
        if study.params["training"]["seeds"] == 1 and any(model.seeded for model in study.models.values()):
            lines.append("With one seed, comparisons are of these trained networks, not of their recipes.")
    if any(study.protocols[study.main_protocol(task)].by == "image" for task in said):
        lines.append("A score under a split by image says little about new patients.")
    where = f"{naming.task_title(study, lead)}: " * (lead != reading.leading_tasks(study)[0])
    return Finding("Models", capital(where + said[lead]), lines, "scores")


def _best(study: StoredStudy, task: str) -> str:
    protocol, entries = study.main_protocol(task), study.entries(task)
    if not (top := study.scores["test_sets"][task][protocol]["best"]):
        return ""
    name, score = study.models[top].label, entries[top]["metrics"]["balanced_accuracy"]
    figure = f"{with_interval(score)}, {naming.split_words(study, task, protocol)}"
    others = [model for model, entry in entries.items() if model != top and entry["against_best"]]
    highest, chance = f"The highest is {name}, with {figure}.", percent(reading.chance(study, task, protocol))
    if score["low"] is None:
        return f"too few groups for an interval or a ranking. {highest}"
    doubtful = [model for model in [top, *others] if reading.may_be_chance(study, task, protocol, model)]
    if len(doubtful) > len(others):
        return f"no model clearly beats chance, which is {chance}%. {highest}"
    if tied := sum(reading.is_among_best(entries[model]) for model in others):
        text = f"no model is clearly best. {highest} "
        text += f"It is within the noise of {portion(tied, len(others), 'other model')}."
    elif others:
        compared = " that could be compared" * (len(others) + 1 < len(entries))
        text = f"{name} leads with {figure}. Every other model{compared} is clearly worse."
    else:
        text = f"{name} scores {figure}."
    if doubtful:
        which = portion(len(doubtful), len(others) + 1, "model") + ", this one included" * (top in doubtful)
        text += f" Chance, {chance}%, is not ruled out for {which}."
    return text


def networks(study: StoredStudy) -> Finding | None:
    """Under each protocol of the overview. The headline is of the first task that has a pair."""
    lines, headlines = [], defaultdict(list)
    for task in reading.leading_tasks(study):
        for protocol in reversed(reading.shown_protocols(study, task)):
            if not (differences := [p["balanced_accuracy"] for p in reading.pairs(study, task, protocol)]):
                continue
            verdicts, how = (
                Counter(d["verdict"] for d in differences),
                naming.split_words(study, task, protocol),
            )
            middle = percent(median(d["value"] or 0 for d in differences), signed=True)
            lines.append(
                f"{naming.task_title(study, task)}, {how}: {tally(verdicts)}. The median difference, a "
                f"network's minus its rival's, is {middle} points."
            )
            headlines[task].append(f"{naming.by_words(study, task, protocol)}, {_outcome(verdicts)}")
    if not headlines:
        return None
    task = next(iter(headlines))
    where = f" That is on {naming.task_words(study, task)}." * (task != reading.leading_tasks(study)[0])
    rivals = (pair["classical"] for pair in study.scores["comparisons"] if pair["task"] == task)
    names = listed(dict.fromkeys(study.models[model].title.partition(",")[0] for model in rivals))
    headline = f"Against {names} on the same input: {'; '.join(headlines[task])}.{where}"
    return Finding("Networks", headline, lines, "networks")


def _outcome(verdicts: Counter[str]) -> str:
    total = verdicts.total()
    if set(verdicts) == {"undetermined"}:
        return "too few groups to compare"
    if not (verdicts["better"] or verdicts["worse"]):
        return f"no clear difference in {counted(total, 'pair')}"
    wins, losses = (verdicts[verdict] or "none" for verdict in ("better", "worse"))
    return f"the network clearly wins {wins} and loses {losses} of {counted(total, 'pair')}"
