"""The papers' claims beside a study's results. docs/reference/verdicts.md gives the rules and the keys."""

from collections.abc import Iterator

from histobench.auditing.checks.counts import counted, counted_thing, size_holds, whole_number
from histobench.auditing.claims import Claims, claims_file, load_claims, shipped_papers
from histobench.auditing.examine import result_rows
from histobench.auditing.results import PaperAudit
from histobench.auditing.setup import Network
from histobench.core.formats import FORMAT
from histobench.reproduction.beats import judge_beats
from histobench.reproduction.matching import models_like, tasks_like
from histobench.reproduction.reruns import Rerun
from histobench.reproduction.results import (
    NOT_COMPARABLE,
    Answer,
    Claim,
    Comparison,
    Counted,
    Judgement,
    Parameters,
    judged,
)
from histobench.reproduction.rules import Tolerance
from histobench.study.params import Audit
from histobench.study.stored import StoredStudy

MANY_ROWS = 3  # from here on, the highest of a task's rows owes something to luck

_ABSENT = judged(NOT_COMPARABLE, "the study does not run this model on this task")
_NOT_RUN = Answer(
    model=None, task=None, rerun=None, patients_apart=None, gap=None, reproduces=_ABSENT, survives=_ABSENT
)


def compare(study: StoredStudy, settings: Audit, audits: list[PaperAudit]) -> Comparison:
    """`audits` are the audit stage's, of at least the papers that the study answers."""
    papers, tolerance = _papers(study, settings), Tolerance(settings.margin, settings.widest)
    audit_of = {audit.paper: audit for audit in audits}
    return {
        "format": FORMAT,
        "margin": settings.margin,
        "widest": settings.widest,
        "papers": [claims.paper for claims in papers],
        "claims": [
            row for claims in papers for row in _accuracies(claims, audit_of[claims.paper], study, tolerance)
        ],
        "beats": [judge_beats(claims, study, _closest(claims, study)) for claims in papers if claims.beats],
        "counts": [row for claims in papers for row in _counts(claims, study)],
        "parameters": [row for claims in papers for row in _parameters(claims, study)],
    }


def _papers(study: StoredStudy, settings: Audit) -> list[Claims]:
    if settings.claims is not None:
        return [load_claims(claims_file(name)) for name in settings.claims]
    kinds = {dataset.kind for dataset in study.datasets.values()}
    shipped = map(load_claims, shipped_papers().values())
    return [claims for claims in shipped if any(task.dataset in kinds for task in claims.tasks.values())]


def _reruns(claims: Claims, study: StoredStudy, model: str, task: str) -> list[Rerun]:
    """The closest to the paper first, then in the order of the params: never by score."""
    reruns = [
        Rerun(study, our_model, our_task, claims.models[model], claims.tasks[task], claims.protocol)
        for our_model in models_like(study, claims, model)
        for our_task in tasks_like(study, claims.tasks[task])
        if our_task in study.scores["scores"].get(our_model, {})
    ]
    return sorted(reruns, key=lambda rerun: len(rerun.shortfalls))


def _closest(claims: Claims, study: StoredStudy) -> list[Rerun]:
    pairs = ((model, task) for task in claims.tasks for model in claims.models)
    return [rerun for pair in pairs for rerun in _reruns(claims, study, *pair)[:1]]


def _accuracies(
    claims: Claims, audit: PaperAudit, study: StoredStudy, tolerance: Tolerance
) -> Iterator[Claim]:
    rows = [
        (table, printed, table.context(printed), cell)
        for table, printed, row in result_rows(claims)
        for cell in [cell for cell in row.cells if cell.metric == "accuracy"][:1]
    ]
    for table, printed, context, accuracy in rows:
        if not (context.model and context.task):
            continue
        rivals = [cell.value for *_, other, cell in rows if other.task == context.task]
        reruns = _reruns(claims, study, context.model, context.task)
        ours = [rerun.against(accuracy.value, tolerance) for rerun in reruns] or [_NOT_RUN]
        audited = audit.row(table.place, printed.name)
        yield {
            "paper": claims.paper,
            "table": table.place,
            "row": printed.name,
            "paper_model": context.model,
            "paper_task": context.task,
            "printed": accuracy.text,
            "printed_value": round(accuracy.value, 9),
            "best_of": len(rivals) if len(rivals) >= MANY_ROWS and accuracy.value == max(rivals) else None,
            "possible": {
                "verdict": audited.verdict,
                "severity": audited.severity,
                "suspects": audited.suspects,
            },
            **ours[0],
            "variants": ours[1:],
        }


def _counts(claims: Claims, study: StoredStudy) -> Iterator[Counted]:
    for count in claims.counts:
        for name, dataset in study.datasets.items():
            facts = dataset.model_dump()
            if dataset.kind != count.dataset or (ours := counted(count, facts)) is None:
                continue
            # Label files describe the whole set, even in a copy with few images.
            is_whole = (dataset.complete or "label_file_counts" in facts) and not dataset.generated
            printed = whole_number(count.printed)
            reasons = [] if is_whole else ["the study has part of the set, or generated images"]
            yield {
                "paper": claims.paper,
                "place": count.place,
                "what": counted_thing(count),
                "dataset": name,
                "printed": printed,
                "ours": ours,
                **_agreement(ours == printed, reasons),
            }


def _parameters(claims: Claims, study: StoredStudy) -> Iterator[Parameters]:
    for size in (size for size in claims.model_sizes if size.of == "parameters"):
        # How it trained does not change its size.
        architecture = Network(**claims.models[size.model].model_dump(exclude={"epochs", "augmentation"}))
        tasks = [name for name, task in claims.tasks.items() if task.image_size in (None, size.image_size)]
        reruns = [rerun for task in tasks for rerun in _reruns(claims, study, size.model, task)]
        for rerun in reruns[:1]:
            ours = study.models[rerun.model].runs_of(rerun.task)[0].parameters
            yield {
                "paper": claims.paper,
                "place": size.place,
                "paper_model": size.model,
                "model": rerun.model,
                "relation": size.relation,
                "printed": whole_number(size.printed),
                "ours": ours,
                **_agreement(size_holds(size, ours), rerun.model_shortfalls(architecture)),
            }


def _agreement(agrees: bool, reasons: list[str]) -> Judgement:
    return judged(NOT_COMPARABLE, *reasons) if reasons else judged("agrees" if agrees else "differs")
