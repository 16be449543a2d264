"""The papers' printed numbers beside the study's."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from histobench.auditing.reading.names import metric_named
from histobench.auditing.results import PaperAudit, RowAudit
from histobench.report import naming, reading
from histobench.report.tables.table import Cell, Record, Table, amount, estimate, model_cell
from histobench.report.words import counted, limits, percent
from histobench.reproduction.results import NOT_COMPARABLE, Answer, Claim, Comparison
from histobench.study.stored import StoredStudy

_STYLES = {
    **dict.fromkeys(("reproduced", "survives", "agrees", "holds"), "good"),
    **dict.fromkeys(("impossible", "lower", "drops", "differs", "fails"), "bad"),
    NOT_COMPARABLE: "muted",
}


def has_verdict(answer: Answer) -> bool:
    return {answer["reproduces"]["verdict"], answer["survives"]["verdict"]} != {NOT_COMPARABLE}


def claims(study: StoredStudy, comparison: Comparison, audit: PaperAudit) -> list[Table]:
    """The rows that the study re-runs, then all the others."""
    ran = [claim for claim in comparison["claims"] if claim["paper"] == audit.paper and claim["model"]]
    places = {(claim["table"], claim["row"]) for claim in ran}
    others = [row for row in audit.rows if (row.table, row.row) not in places]
    tables = [_rerun(study, comparison, audit, ran)] if ran else []
    return tables + ([_not_rerun(study, audit, others)] if others else [])


def rerun_cells(study: StoredStudy, claim: Claim, ours: Answer) -> Record:
    """A printed accuracy, and what one of the study's models says to it."""
    printed, draws, apart = round(100 * claim["printed_value"], 6), ours["rerun"], ours["patients_apart"]
    another = {"low": draws["next_low"], "high": draws["next_high"]} if draws else {}
    return {
        "Printed": Cell(
            _in_percent(claim),
            {"value": printed},
            f"best of {claim['best_of']} rows" if claim["best_of"] else "",
        ),
        "Our re-run": estimate(draws),
        "One more run": limits(another) if another else "",
        "Reproduces?": _verdict(ours["reproduces"]),
        f"{naming.unit(study, ours['task'] or '').title()}s apart": estimate(apart),
        "Gap": estimate(ours["gap"], signed=True),
        "Survives?": _verdict(ours["survives"]),
    }


def _in_percent(claim: Claim) -> str:
    """With as many digits as were printed."""
    if not claim["printed"].startswith(("0.", ".", "1.")) or claim["printed_value"] < 0.02:
        return claim["printed"]
    return percent(claim["printed_value"], max(len(claim["printed"].partition(".")[2]) - 2, 0))


def _rerun(study: StoredStudy, comparison: Comparison, audit: PaperAudit, ran: list[Claim]) -> Table:
    """Where every verdict is `not comparable`, the title says it once."""
    answers = [(claim, ours) for claim in ran for ours in [claim, *claim["variants"]]]
    comparable = any(has_verdict(ours) for _, ours in answers)
    tasks = list(dict.fromkeys(ours["task"] or "" for _, ours in answers))
    units = dict.fromkeys(f"{naming.unit(study, task).title()}s apart" for task in tasks)
    order = ["Claim", "Printed", "Our re-run", "One more run", "Reproduces?", *units, "Gap", "Survives?"]
    records: list[Record] = [
        {
            **dict.fromkeys(order, ""),
            "Claim": f"{claim['paper_model']}, {claim['paper_task']}",
            **rerun_cells(study, claim, ours),
            **({} if comparable else {"Reproduces?": "", "Survives?": ""}),
            **_possible(audit.row(claim["table"], claim["row"])),
            "Our model": model_cell(study, ours["model"] or ""),
        }
        for claim, ours in answers
    ]
    protocols = dict.fromkeys(
        naming.protocol_words(study, ours["task"] or "", ours["rerun"]["protocol"])
        for _, ours in answers
        if ours["rerun"]
    )
    note = f"The re-run: {'; '.join(protocols)}." if protocols else ""
    return Table(
        f"{audit.paper}: printed accuracies beside ours" + f" (all {NOT_COMPARABLE})" * (not comparable),
        records,
        naming.source(study, tasks, (ours["model"] or "" for _, ours in answers)),
        (note + _reasons([ours for _, ours in answers])).strip(),
        "Accuracy in percent, with 95% intervals where there are enough groups: over splits for the re-run, "
        "else over groups. One more run of the protocol, on these same images, falls in its range 95% of the "
        "time. The best of several rows leans high. The margin of a verdict is "
        f"{100 * comparison['margin']:g} points.",
        {"Paper": audit.paper} | ({} if comparable else {"Verdict": NOT_COMPARABLE}),
        layout="cards",
    )


def _not_rerun(study: StoredStudy, audit: PaperAudit, rows: list[RowAudit]) -> Table:
    records: list[Record] = [
        {
            "Claim": f"{row.table}, {row.row}",
            "Accuracy as printed": next(
                (text for column, text in row.printed.items() if metric_named(column) == "accuracy"), ""
            ),
            **_possible(row),
        }
        for row in rows
    ]
    return Table(
        f"{audit.paper}: {counted(len(rows), 'printed row')} that the study does not re-run",
        records,
        f"From the printed numbers alone. {audit.citation}.",
        keys={"Paper": audit.paper},
        layout="cards",
    )


def _possible(row: RowAudit) -> Record:
    faults = [f"{each.column} {each.printed}: {each.would_fit} would fit" for each in row.blame]
    faults += ["or other cells instead"] * (len(row.explanations) > 1)
    return {
        "Possible?": _verdict({"verdict": row.verdict, "severity": row.severity}),
        "At fault": "; ".join(faults) or ("no single cell" if row.verdict == "impossible" else ""),
    }


def counts(study: StoredStudy, comparison: Comparison) -> list[Table]:
    """Printed counts of images and parameters, where ours are comparable."""
    sizes = [
        (row, f"parameters of {row['paper_model']}" + " (a limit)" * (row["relation"] == "below"))
        for row in comparison["parameters"]
    ]
    rows: list[tuple[Mapping[str, Any], str]] = [
        *((row, row["what"]) for row in comparison["counts"]),
        *sizes,
    ]
    records: list[Record] = [
        {
            "Place": f"{row['paper']}, {row['place']}",
            "Count": what,
            "Printed": amount(row["printed"]),
            "Ours": amount(row["ours"]),
            "Verdict": _verdict(row),
        }
        for row, what in rows
        if row["verdict"] != NOT_COMPARABLE
    ]
    source = naming.source(study, reading.scored_tasks(study), study.models)
    return [Table("Printed counts beside ours", records, source, layout="cards")] if records else []


def _verdict(judgement: Mapping[str, Any]) -> Cell:
    verdict, severity = judgement["verdict"], judgement.get("severity")
    return Cell(f"{verdict} ({severity})" if severity else verdict, style=_STYLES.get(verdict, ""))


def _reasons(answers: list[Answer]) -> str:
    """Each reason once, with the number of rows that it holds for."""
    sentences = ""
    for lead, refused in (("Why not comparable", True), ("Remarks", False)):
        reasons = Counter(
            reason
            for ours in answers
            for reason in dict.fromkeys(
                reason
                for judgement in (ours["reproduces"], ours["survives"])
                if (judgement["verdict"] == NOT_COMPARABLE) == refused
                for reason in judgement["reasons"]
            )
        )
        parts = [r if n == len(answers) else f"{r} ({counted(n, 'row')})" for r, n in reasons.most_common()]
        parts[8:] = [f"{len(parts) - 8} more in comparison.json"] * (len(parts) > 8)
        sentences += f" {lead}: {'; '.join(parts)}." if parts else ""
    return sentences
