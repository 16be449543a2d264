"""Tables of test scores. Each holds one protocol, so that nothing is ranked across two."""

from collections.abc import Callable

from histobench.auditing.claims import Claims
from histobench.report import naming, papers, reading
from histobench.report.tables.runs import converged, costs
from histobench.report.tables.table import Cell, Record, Table, amount, estimate, model_cell, share
from histobench.report.words import counted, listed, percent
from histobench.scoring.intervals import Summary
from histobench.study.stored import StoredStudy

MAJORITY = "majority class"
TITLES = {
    "balanced_accuracy": "Balanced accuracy", "accuracy": "Accuracy", "recall": "Recall",
    "specificity": "Specificity", "precision": "Precision", "npv": "NPV", "fpr": "FPR", "fnr": "FNR",
    "f1": "F1", "macro_f1": "Macro F1", "mcc": "MCC", "auc": "AUC",
}  # fmt: skip
_OF_TWO = ("balanced_accuracy", "accuracy", "recall", "specificity", "mcc", "auc")
_OF_MORE = ("balanced_accuracy", "accuracy", "macro_f1", "mcc", "auc")
_MARKS = (
    "Bold: the best balanced accuracy, and what cannot be told from it (paired, with Holm's correction). "
    "The majority class is that of each training part."
)
_COLUMNS = (
    "The recognition rate is the mean accuracy per group, and seed SD that of balanced accuracy over "
    "training seeds. Of more than two classes, AUC is the mean of each against the rest. Times are medians "
    "over a model's runs of the task."
)


def scores(study: StoredStudy, task: str, protocol: str) -> Table:
    entries = reading.ranked(study, task, protocol)
    metrics = _OF_TWO if len(study.tasks[task].classes) == 2 else _OF_MORE
    repeats = {model: entry["repeats"]["count"] for model, entry in entries.items()}

    def cells(summary: Summary) -> Record:
        by_group = summary["metrics"].get("patient_recognition_rate") if summary["groups"] else None
        shown = {TITLES[key]: estimate(summary["metrics"][key]) for key in metrics}
        return {**shown, "Recognition rate": estimate(by_group)}

    *records, majority = _records(study, task, protocol, list(entries), cells)
    for record, (model, entry) in zip(records, entries.items(), strict=True):
        spread = entry["seeds"]["sd"]
        record |= costs(study, task, model) | {
            "Seed SD": share(spread["balanced_accuracy"]) if spread else "",
            "Repeats": amount(repeats[model] if len(set(repeats.values())) > 1 else None),
            "Converged": converged(study.models[model].runs_of(task, protocol)),
        }
    controls: list[Record] = [
        {
            "Model": Cell(f"control: {name.lower()}", style="muted"),
            **{TITLES[key]: estimate(getattr(control, key).model_dump()) for key in metrics[:2]},
            "Against the best": Cell(f"chance is {percent(control.chance)}", style="muted"),
        }
        for name, control in reading.controls(study, task, protocol).items()
    ]
    return Table(
        naming.test_title(study, task, protocol),
        [*records, *controls, majority],
        naming.source(study, [task], entries),
        f"{_tested(study, task, protocol)} {naming.interval_words(study, task, protocol)}",
        f"{_MARKS} {_COLUMNS}",
        {"Task": task, "Protocol": protocol},
    )


def in_papers_columns(study: StoredStudy, task: str, protocol: str, claims: Claims) -> Table:
    def cells(summary: Summary) -> Record:
        metrics = (key for key in papers.printed_metrics(claims) if key in TITLES)
        return {_as_printed(claims, key): share(summary["metrics"][key]["value"], 2) for key in metrics}

    entries = study.entries(task, protocol)
    return Table(
        f"{naming.test_title(study, task, protocol)}, in the columns of {claims.paper}",
        _records(study, task, protocol, list(entries), cells),
        naming.source(study, [task], entries),
        _tested(study, task, protocol),
        f"{_MARKS} n/a: no denominator.",
        {"Task": task, "Protocol": protocol},
    )


def _as_printed(claims: Claims, metric: str) -> str:
    """F1 goes by two names."""
    columns = " ".join(column for table in claims.tables for column in table.columns).lower()
    return "F-measure" if metric == "f1" and "f-measure" in columns else TITLES[metric]


def _records(
    study: StoredStudy, task: str, protocol: str, models: list[str], cells: Callable[[Summary], Record]
) -> list[Record]:
    """The models' rows, then the majority's."""
    entries, records = study.entries(task, protocol), list[Record]()
    for model in models:
        mark, is_good = reading.standing(entries[model]), reading.is_among_best(entries[model])
        if mark == "best" and reading.may_be_chance(study, task, protocol, model):
            mark += ", may be chance"
        records.append(
            {
                "Model": model_cell(study, model, "strong" * is_good),
                **cells(entries[model]),
                "Against the best": Cell(mark, style="" if is_good else "muted"),
                "Failed runs": Cell(naming.failures(entries[model]), style="bad"),
            }
        )
    majority = study.scores["majority"][task][protocol].copy()
    majority["metrics"] = {
        name: {"value": metric["value"], "low": None, "high": None}
        for name, metric in majority["metrics"].items()
    }
    return [*records, {"Model": Cell(MAJORITY, style="muted"), **cells(majority)}]


def _tested(study: StoredStudy, task: str, protocol: str) -> str:
    majority, titles = study.scores["majority"][task][protocol], study.tasks[task].class_titles
    text = f"In percent, on {counted(majority['images'], 'test image')}"
    if majority["groups"]:
        text += f" of {counted(majority['groups'], naming.unit(study, task, protocol))}"
    repeats = {entry["repeats"]["count"] for entry in study.entries(task, protocol).values()}
    if len(repeats) > 1:
        text += "; any two models are compared on the repeats that both have"
    elif repeats != {1}:
        text += f", as means of {max(repeats)} repeats"
    if len(titles) == 2:
        text += f"; {titles[1]} is positive"
    missing = unlearned(study, task, protocol)
    return f"{text}." + f" Some splits had no training image of {missing}." * bool(missing)


def unlearned(study: StoredStudy, task: str, protocol: str) -> str:
    """The classes that a split tests, and could not train on."""
    facts = study.tasks[task]
    names = {name for entry in study.entries(task, protocol).values() for name in entry["unlearned"]}
    titles = zip(facts.classes, facts.class_titles, strict=True)
    return listed((title for name, title in titles if name in names), 10)


def per_class(study: StoredStudy, task: str, protocol: str) -> list[Table]:
    """Recall, then precision."""
    entries, facts = reading.ranked(study, task, protocol), study.tasks[task]
    tested = study.scores["majority"][task][protocol]["per_class"]
    headings = [
        f"{title} ({each['images']:,})" for title, each in zip(facts.class_titles, tested, strict=True)
    ]

    def records(of: Callable[[Summary], list[Cell]]) -> list[Record]:
        return [
            {"Model": model_cell(study, model), **dict(zip(headings, of(entry), strict=True))}
            for model, entry in entries.items()
        ]

    metrics = {
        "recall": records(lambda entry: [estimate(each["recall"]) for each in entry["per_class"]]),
        "precision": records(lambda entry: [estimate(each["precision"]) for each in entry["per_class"]]),
    }
    return [
        Table(
            f"{naming.test_title(study, task, protocol)}: {metric} by class",
            rows,
            naming.source(study, [task], entries),
            naming.interval_words(study, task, protocol),
            "In percent, with a class's test images in brackets. A class of too few groups has no interval.",
            {"Task": task, "Protocol": protocol, "Metric": metric},
        )
        for metric, rows in metrics.items()
    ]
