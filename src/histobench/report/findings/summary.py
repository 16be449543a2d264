"""What a study asked, and all that it found."""

from collections import defaultdict

from histobench.report import naming, reading
from histobench.report.findings import cautions, models, splits, verdicts
from histobench.report.findings.finding import Finding
from histobench.report.words import capital, counted
from histobench.reproduction.results import Comparison
from histobench.study.stored import StoredStudy


def question(study: StoredStudy) -> str:
    """What the models decide, and of which tissue."""
    by_dataset = defaultdict(list)
    for task in reading.leading_tasks(study):
        by_dataset[study.tasks[task].dataset].append(naming.with_classes(study.tasks[task], 4))
    sentences = []
    for name, titles in by_dataset.items():
        facts = study.datasets[name]
        tissue = f"{facts.tissue}, in " if facts.tissue and not facts.generated else ""
        groups = f", from {counted(facts.groups, facts.unit)}" if facts.unit else ""
        sentences.append(f"{capital(tissue + naming.data_words(facts))}{groups}: {_tasks(titles)}.")
    split = ""
    if reading.gaps(study, lead := reading.leading_tasks(study)[0]):
        split = f", and how much of that holds for {naming.unit(study, lead)}s that were not trained on"
    count = len(study.models)
    who = "does one model" if count == 1 else f"do {count} models"
    return " ".join([f"How well {who} classify these images{split}?", *sentences])


def _tasks(titles: list[str]) -> str:
    return "; ".join(titles) if len(titles) < 3 else f"{titles[0]}, and {len(titles) - 1} more tasks"


def findings(study: StoredStudy, comparison: Comparison | None) -> list[Finding]:
    """Verdicts lead, where there are any."""
    papers = verdicts.papers(study, comparison) if comparison and comparison["papers"] else None
    is_judged = bool(comparison and verdicts.judged(comparison))
    found = [
        papers if is_judged else None,
        splits.leakage(study),
        splits.controls(study),
        models.best(study),
        models.networks(study),
        cautions.training(study),
        *cautions.data(study),
        None if is_judged else papers,
    ]
    return [finding for finding in found if finding]
