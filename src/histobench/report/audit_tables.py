"""The papers' printed numbers beside the study's."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from histobench.report.study import Study
from histobench.report.table import Cell, Table, amount, estimate
from histobench.report.words import counted, listed
from histobench.reproduction.reruns import NOT_COMPARABLE

_STYLES = {
    **dict.fromkeys(("reproduced", "survives", "agrees"), "good"),
    **dict.fromkeys(("impossible", "lower", "drops", "differs"), "bad"),
    NOT_COMPARABLE: "muted",
}


def claims(study: Study, comparison: dict[str, Any], paper: str) -> list[Table]:
    """The claims that the study has a model and a task for. Verdicts that all are alike are said once."""
    rows = [
        claim | ours
        for claim in comparison["claims"]
        if claim["paper"] == paper and claim["model"]
        for ours in [claim, *claim["variants"]]
    ]
    if not rows:
        return []
    judgements = [row[question] for row in rows for question in ("reproduces", "survives")]
    comparable = any(each["verdict"] != NOT_COMPARABLE for each in judgements)
    records: list[dict[str, Cell | str]] = [
        {
            "Claim": f"{row['paper_model']}, {row['paper_task']}",
            "Printed": Cell(row["printed"], {"value": round(100 * row["printed_value"], 6)}),
            "Possible?": _verdict(row["possible"]),
            "Our model": row["model"],
            "Our re-run": estimate(row["rerun"]),
            "Patients apart": estimate(row["patients_apart"]),
            "Gap": estimate(row["gap"], signed=True),
            "Reproduces?": _verdict(row["reproduces"]) if comparable else "",
            "Survives?": _verdict(row["survives"]) if comparable else "",
        }
        for row in rows
    ]
    tasks = list(dict.fromkeys(row["task"] for row in rows))
    protocols = listed(dict.fromkeys(row["rerun"]["protocol"] for row in rows if row["rerun"]))
    units = " or ".join(dict.fromkeys(map(study.unit, tasks)))
    note = f"Accuracy in percent; the margin of a verdict is {100 * comparison['margin']:g} points."
    note += f" The re-run is the mean over the splits of {protocols}." if protocols else ""
    note += " On Osteosarcoma it is slides that are kept apart." * ("slide" in units)
    return [
        Table(
            f"{paper}: printed accuracies beside ours" + ("" if comparable else f" (all {NOT_COMPARABLE})"),
            records,
            f"{study.source(tasks, (row['model'] for row in rows))} 95% intervals, where there are enough "
            f"groups: over splits for the re-run, else with the {units} as unit.",
            note + _reasons(rows, ("reproduces", "survives")),
            {"Paper": paper} | ({} if comparable else {"Verdict": NOT_COMPARABLE}),
        )
    ]


def counts(study: Study, comparison: dict[str, Any]) -> list[Table]:
    """Printed counts of images and parameters, where ours are comparable."""
    sizes = [
        row | {"what": f"parameters of {row['paper_model']}" + " (a limit)" * (row["relation"] == "below")}
        for row in comparison["parameters"]
    ]
    records: list[dict[str, Cell | str]] = [
        {
            "Place": f"{row['paper']}, {row['place']}",
            "Count": row["what"],
            "Printed": amount(row["printed"]),
            "Ours": amount(row["ours"]),
            "Verdict": _verdict(row),
        }
        for row in [*comparison["counts"], *sizes]
        if row["verdict"] != NOT_COMPARABLE
    ]
    source = study.source(study.tasks, study.models)
    return [Table("Printed counts beside ours", records, source)] if records else []


def _verdict(judgement: dict[str, Any]) -> Cell:
    verdict, severity = judgement["verdict"], judgement.get("severity")
    return Cell(f"{verdict} ({severity})" if severity else verdict, style=_STYLES.get(verdict, ""))


def _reasons(rows: list[dict[str, Any]], questions: Iterable[str]) -> str:
    """Each reason once, with the number of rows that it holds for."""
    sentences = ""
    for lead, refused in (("Why not comparable", True), ("Remarks", False)):
        reasons = Counter(
            reason
            for row in rows
            for reason in dict.fromkeys(
                reason
                for question in questions
                if (row[question]["verdict"] == NOT_COMPARABLE) == refused
                for reason in row[question]["reasons"]
            )
        )
        parts = [r if n == len(rows) else f"{r} ({counted(n, 'row')})" for r, n in reasons.most_common()]
        sentences += f" {lead}: {'; '.join(parts)}." if parts else ""
    return sentences
