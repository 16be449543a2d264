"""A paper's claim that its networks beat some baselines."""

from histobench.auditing.claims import Claims
from histobench.reproduction.reruns import Rerun
from histobench.reproduction.results import NOT_COMPARABLE, Beats, Judgement, Pair, judged
from histobench.study.scores import Comparison
from histobench.study.stored import StoredStudy

_VERDICTS = {"better": "holds", "worse": "fails"}


def judge_beats(claims: Claims, study: StoredStudy, reruns: list[Rerun]) -> Beats:
    """`reruns` has the study's closest model for each of the paper's models and tasks."""
    assert claims.beats
    pairs = [
        _pair(rerun, comparison)
        for rerun in reruns
        for comparison in study.scores["comparisons"]
        if (comparison["network"], comparison["task"]) == (rerun.model, rerun.task)
        and comparison["protocol"] == rerun.protocol
        and study.models[comparison["classical"]].kind in claims.beats.baselines
    ]
    run = {(pair["task"], pair["network"], study.models[pair["classical"]].kind) for pair in pairs}
    claimed = len(claims.tasks) * len(claims.models) * len(claims.beats.baselines)
    overall = _overall(pairs, len(run), claimed)
    return {"paper": claims.paper, "place": claims.beats.place, **overall, "pairs": pairs}


def _overall(pairs: list[Pair], run: int, claimed: int) -> Judgement:
    verdicts = {pair["verdict"] for pair in pairs}
    if verdicts <= {NOT_COMPARABLE}:
        reasons = dict.fromkeys(reason for pair in pairs for reason in pair["reasons"])
        return judged(
            NOT_COMPARABLE, *reasons or ["the study has no network beside a baseline on these tasks"]
        )
    tally = (f"{name}: {sum(pair['verdict'] == name for pair in pairs)}" for name in sorted(verdicts))
    remarks = [f"of {len(pairs)} pairs, {', '.join(tally)}"]
    if run < claimed:
        remarks.append(f"the study has {run} of the {claimed} pairs that the claim covers")
    if "fails" in verdicts:
        return judged("mixed" if "holds" in verdicts else "fails", *remarks)
    return judged("holds" if verdicts == {"holds"} and run >= claimed else "inconclusive", *remarks)


def _pair(rerun: Rerun, found: Comparison) -> Pair:
    wanted = (found["task"], found["network"], found["classical"], rerun.sides[1])
    apart = (
        other["accuracy"]
        for other in rerun.study.scores["comparisons"]
        if (other["task"], other["network"], other["classical"], other["protocol"]) == wanted
    )
    fatal, remarks = rerun.failures(rerun.protocol)
    baselines_fatal, baselines_remarks = rerun.failures(rerun.protocol, model=found["classical"])
    if reasons := rerun.shortfalls + fatal + baselines_fatal:
        verdict = judged(NOT_COMPARABLE, *reasons)
    else:
        verdict = judged(
            _VERDICTS.get(found["accuracy"]["verdict"], "inconclusive"), *remarks, *baselines_remarks
        )
    return {
        "task": found["task"],
        "input": found["input"],
        "network": found["network"],
        "classical": found["classical"],
        "protocol": found["protocol"],
        "difference": found["accuracy"],
        "patients_apart": next(apart, None),
        **verdict,
    }
