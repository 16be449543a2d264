"""What the study says to the papers that it answers."""

from collections import Counter

from histobench.report import naming
from histobench.report.findings.finding import Finding
from histobench.report.tables.claims import has_verdict
from histobench.report.words import counted, listed, tally
from histobench.reproduction.results import NOT_COMPARABLE, Claim, Comparison
from histobench.study.stored import StoredStudy


def judged(comparison: Comparison) -> list[Claim]:
    return [claim for claim in comparison["claims"] if has_verdict(claim)]


def papers(study: StoredStudy, comparison: Comparison) -> Finding:
    claims, names = comparison["claims"], listed(comparison["papers"])
    impossible = [each["possible"] for each in claims if each["possible"]["verdict"] == "impossible"]
    material = sum(each["severity"] == "material" for each in impossible)
    arithmetic = (
        f"Of {counted(len(claims), 'printed row')} that name a model and a task, {len(impossible)} fit no "
        f"confusion matrix, {material} of them by a material margin."
    )
    beats = [
        f"That the networks of {each['paper']} beat its baselines: {each['verdict']} "
        f"({'; '.join(each['reasons'])})."
        for each in comparison["beats"]
        if each["verdict"] != NOT_COMPARABLE
    ]
    if not (ran := judged(comparison)):
        headline = "This study neither confirms nor refutes the printed accuracies."
        lines = [f"A verdict on {names} needs the complete data set, model size and protocol.", *beats]
        return Finding("Papers", f"{headline} {arithmetic}" if impossible else headline, lines, "audit")
    units = " or ".join(dict.fromkeys(f"{naming.unit(study, claim['task'] or '')}s" for claim in ran))
    headline = (
        f"{counted(len(ran), 'printed accuracy').replace('accuracys', 'accuracies')} of "
        f"{listed(dict.fromkeys(claim['paper'] for claim in ran))}, re-run: "
        f"{tally(Counter(claim['reproduces']['verdict'] for claim in ran))}. With {units} kept apart: "
        f"{tally(Counter(claim['survives']['verdict'] for claim in ran))}."
    )
    return Finding("Verdicts", headline, [*beats, *[arithmetic] * bool(impossible)], "audit")
