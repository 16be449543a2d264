"""The papers' claims beside a study's results. docs/reference/audit.md gives the keys."""

from collections.abc import Iterator
from typing import Any

from histobench.auditing.claims import PAPERS, Claims, load_claims
from histobench.auditing.counts import counted, counted_thing, size_holds, whole_number
from histobench.auditing.examine import result_rows
from histobench.auditing.verdicts import judge
from histobench.core.formats import FORMAT
from histobench.reproduction.reruns import NOT_COMPARABLE, Rerun, judged
from histobench.reproduction.study import Study
from histobench.study.results import Results

_BEATS = {"better": "holds", "worse": "fails"}


def compare(results: Results, margin: float) -> dict[str, Any]:
    study, papers = Study.read(results), [load_claims(path) for path in PAPERS]
    return {
        "format": FORMAT,
        "margin": margin,
        "claims": [row for claims in papers for row in _accuracies(claims, study, margin)],
        "beats": [_beats(claims, study) for claims in papers if claims.beats],
        "counts": [row for claims in papers for row in _counts(claims, study)],
        "parameters": [row for claims in papers for row in _parameters(claims, study)],
    }


def _reruns(claims: Claims, study: Study, model: str, task: str) -> list[Rerun]:
    """The closest to the paper first, then in the order of the params: never by score."""
    network, claimed = claims.models[model], claims.tasks[task]
    reruns = [
        Rerun(study, our_model, our_task, network, claimed, claims.protocol)
        for our_model in study.models_like(network)
        for our_task in study.tasks_like(claimed)
        if our_task in study.scores["scores"].get(our_model, {})
    ]
    return sorted(reruns, key=lambda rerun: len(rerun.shortfalls))


def _accuracies(claims: Claims, study: Study, margin: float) -> Iterator[dict[str, Any]]:
    absent = judged(NOT_COMPARABLE, "the study does not run this model on this task")
    not_run = dict.fromkeys(("model", "task", "rerun", "patients_apart", "gap"))
    for table, printed, row in result_rows(claims):
        context = table.context(printed)
        accuracy = next((cell for cell in row.cells if cell.metric == "accuracy"), None)
        if accuracy and context.model and context.task:
            reruns = _reruns(claims, study, context.model, context.task)
            ours = [rerun.against(accuracy.value, margin) for rerun in reruns]
            verdict = judge(row)
            yield {
                "paper": claims.paper,
                "table": table.place,
                "row": printed.name,
                "paper_model": context.model,
                "paper_task": context.task,
                "printed": accuracy.text,
                "printed_value": round(accuracy.value, 9),
                "possible": {key: verdict[key] for key in ("verdict", "severity", "suspects")},
                **(ours[0] if ours else not_run | {"reproduces": absent, "survives": absent}),
                "variants": ours[1:],
            }


def _beats(claims: Claims, study: Study) -> dict[str, Any]:
    assert claims.beats
    pairs = [
        _pair(rerun, comparison)
        for task in claims.tasks
        for model in claims.models
        for rerun in _reruns(claims, study, model, task)[:1]
        for comparison in study.scores["comparisons"]
        if (comparison["network"], comparison["task"]) == (rerun.model, rerun.task)
        and comparison["protocol"] == rerun.protocol
        and study.settings(comparison["classical"])["kind"] in claims.beats.baselines
    ]
    verdicts = {pair["verdict"] for pair in pairs}
    if verdicts <= {NOT_COMPARABLE}:
        reasons = dict.fromkeys(reason for pair in pairs for reason in pair["reasons"])
        overall = judged(
            NOT_COMPARABLE, *reasons or ["the study has no CNN beside LDA or SVM on these tasks"]
        )
    else:
        tally = (f"{name}: {sum(pair['verdict'] == name for pair in pairs)}" for name in sorted(verdicts))
        remarks = [f"of {len(pairs)} pairs, {', '.join(tally)}"]
        run = {(pair["task"], pair["network"], study.settings(pair["classical"])["kind"]) for pair in pairs}
        claimed = len(claims.tasks) * len(claims.models) * len(claims.beats.baselines)
        if partial := len(run) < claimed:
            remarks.append(f"the study has {len(run)} of the {claimed} pairs that the claim covers")
        if "fails" in verdicts:
            verdict = "mixed" if "holds" in verdicts else "fails"
        else:
            verdict = "holds" if verdicts == {"holds"} and not partial else "inconclusive"
        overall = judged(verdict, *remarks)
    return {"paper": claims.paper, "place": claims.beats.place, **overall, "pairs": pairs}


def _pair(rerun: Rerun, comparison: dict[str, Any]) -> dict[str, Any]:
    study, keys = rerun.study, ("task", "input", "network", "classical")
    same_pair = (
        other for other in study.scores["comparisons"] if all(other[k] == comparison[k] for k in keys)
    )
    apart = next(
        (other["accuracy"] for other in same_pair if other["protocol"] == study.kfold("patient")), None
    )

    def failed(status: str) -> list[str]:
        models = rerun.model, comparison["classical"]
        return [
            text
            for model in models
            for text in study.failed_runs(model, rerun.task, [rerun.protocol], status)
        ]

    if reasons := rerun.shortfalls + failed("diverged"):
        verdict = judged(NOT_COMPARABLE, *reasons)
    else:
        verdict = judged(_BEATS.get(comparison["accuracy"]["verdict"], "inconclusive"), *failed("one_class"))
    figures = {"protocol": rerun.protocol, "difference": comparison["accuracy"], "patients_apart": apart}
    return {key: comparison[key] for key in keys} | figures | verdict


def _counts(claims: Claims, study: Study) -> Iterator[dict[str, Any]]:
    for count in claims.counts:
        for name, facts in study.datasets.items():
            ours = counted(count, facts) if facts["kind"] == count.dataset else None
            if ours is not None:
                # Label files describe the whole set, even in a copy with few images.
                whole = (facts["complete"] or "label_file_counts" in facts) and not facts["generated"]
                printed = whole_number(count.printed)
                yield {
                    "paper": claims.paper,
                    "place": count.place,
                    "what": counted_thing(count),
                    "dataset": name,
                    "printed": printed,
                    "ours": ours,
                    **_agreement(
                        ours == printed,
                        [] if whole else ["the study has part of the set, or generated images"],
                    ),
                }


def _parameters(claims: Claims, study: Study) -> Iterator[dict[str, Any]]:
    for size in (size for size in claims.model_sizes if size.of == "parameters"):
        network = claims.models[size.model].model_copy(update={"epochs": 1, "augmentation": None})
        tasks = [
            task for task, claimed in claims.tasks.items() if claimed.image_size in (None, size.image_size)
        ]
        reruns = [rerun for task in tasks for rerun in _reruns(claims, study, size.model, task)]
        for rerun in reruns[:1]:
            ours = next(run["parameters"] for run in study.runs[rerun.model] if run["task"] == rerun.task)
            reasons = list(study.model_shortfalls(rerun.model, rerun.task, network, rerun.claimed_task))
            yield {
                "paper": claims.paper,
                "place": size.place,
                "paper_model": size.model,
                "model": rerun.model,
                "relation": size.relation,
                "printed": whole_number(size.printed),
                "ours": ours,
                **_agreement(size_holds(size, ours), reasons),
            }


def _agreement(agrees: bool, reasons: list[str]) -> dict[str, Any]:
    return judged(NOT_COMPARABLE, *reasons) if reasons else judged("agrees" if agrees else "differs")
