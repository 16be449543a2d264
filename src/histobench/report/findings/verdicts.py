"""What the study says to the papers that it answers."""

from collections import Counter

from histobench.report import naming
from histobench.report.findings.finding import Finding
from histobench.report.tables.claims import has_verdict
from histobench.report.words import counted, listed, tally
from histobench.reproduction.results import NOT_COMPARABLE, Claim, Comparison
from histobench.study.stored import StoredStudy

_PLURALS = {"drops": "drop", "survives": "survive"}
_OURS = {"lower": "came out lower", "higher": "came out higher"}


def judged(comparison: Comparison) -> list[Claim]:
    return [claim for claim in comparison["claims"] if has_verdict(claim)]


def papers(study: StoredStudy, comparison: Comparison) -> Finding:
    claims, names = comparison["claims"], "; ".join(comparison["papers"])
    impossible = [each["possible"] for each in claims if each["possible"]["verdict"] == "impossible"]
    material = sum(each["severity"] == "material" for each in impossible)
    arithmetic = (
        f"Of {counted(len(claims), 'printed row')} that name a model and a task, {len(impossible)} fit no "
        f"confusion matrix, {material} of them by a material margin."
    )
    decided = [each for each in comparison["beats"] if each["verdict"] != NOT_COMPARABLE]
    beats = [
        f"That the networks of {each['paper']} beat its baselines: {each['verdict']}." for each in decided
    ]
    remarks = [f"{each['paper']}, {each['place']}: {'; '.join(each['reasons'])}." for each in decided]
    if not (ran := judged(comparison)):
        headline = f"This study neither confirms nor refutes the printed accuracies ({names})."
        lines = ["A verdict needs the complete data set, model size and protocol."]
        return Finding("Papers", f"{headline} {arithmetic}" if impossible else headline, lines, "audit")
    units = " or ".join(dict.fromkeys(f"{naming.unit(study, claim['task'] or '')}s" for claim in ran))
    words = dict(_OURS)
    if loose := sum(map(_only_by_the_margin, ran)):
        words["reproduced"] = (
            f"reproduced ({loose} only by the margin of {100 * comparison['margin']:g} points)"
        )
    found = (claim["reproduces"]["verdict"] for claim in ran)
    reproduces = tally(Counter(words.get(verdict, verdict) for verdict in found))
    survives = Counter[str](claim["survives"]["verdict"] for claim in ran)
    plural = {_PLURALS.get(name, name) if count > 1 else name: count for name, count in survives.items()}
    headline = (
        f"We re-ran {len(ran)} printed {'accuracies' if len(ran) > 1 else 'accuracy'} of "
        f"{listed(dict.fromkeys(claim['paper'] for claim in ran))}: {reproduces}. "
        f"With {units} kept apart: {tally(plural)}."
    )
    return Finding(
        "Verdicts", " ".join([headline, *beats]), [*remarks, *[arithmetic] * bool(impossible)], "audit"
    )


def _only_by_the_margin(claim: Claim) -> bool:
    """Reproduced, though outside the range of one more run."""
    draws = claim["rerun"]
    if not draws or claim["reproduces"]["verdict"] != "reproduced":
        return False
    return not (draws["next_low"] or 0) <= claim["printed_value"] <= (draws["next_high"] or 0)
