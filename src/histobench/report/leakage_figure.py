"""The report's first figure: each model's accuracy by image and by patient, and the gap between them."""

from histobench.report.findings import gap_summary
from histobench.report.score_tables import excludes_zero, leakage_source
from histobench.report.study import STARRED, Study, failures
from histobench.report.svg import CHARACTER, Axis, Figure, Panel, axis_over, shortened
from histobench.report.words import percent

_WIDTH, _ROW = 410, 20


def leakage(study: Study, task: str) -> Figure:
    gaps = {model: gap["accuracy"] for model, gap in study.gaps(task).items()}
    models = sorted(gaps, key=lambda model: gaps[model]["value"])
    sides, unit = study.leakage_sides(task), study.unit(task)
    accuracies = {m: [100 * side[m]["metrics"]["accuracy"]["value"] for side in sides] for m in models}
    failed = [model for model in models if failures(*(side[model] for side in sides))]
    labels = [shortened(model, 20) + "*" * (model in failed) for model in models]
    by_patient = study.scores["leakage_protocols"]["by_patient"]
    majority = 100 * study.scores["majority"][task][by_patient]["metrics"]["accuracy"]["value"]

    has_intervals = any(gap["low"] is not None for gap in gaps.values())
    shown = [majority, 100, *(value for pair in accuracies.values() for value in pair)]
    levels = _rows("Accuracy under each split", labels, axis_over(shown, "percent of test images", 6), 14)
    levels.line([(majority, levels.y.low), (majority, levels.y.high)], "guide")
    reach = [
        100 * gap[key] for gap in gaps.values() for key in ("value", "low", "high") if gap[key] is not None
    ]
    differences = _rows(
        "The gap, with its 95% interval" if has_intervals else "The gap",
        labels,
        axis_over([0, *reach], f"points, by image minus by {unit}", 6),
        50,
    )
    differences.line([(0, levels.y.low), (0, levels.y.high)], "zero")
    for row, model in enumerate(models):
        (leaky, apart), gap = accuracies[model], gaps[model]
        levels.line([(leaky, row), (apart, row)], "link")
        levels.dot(leaky, row, "c1", 5.5, f"{model}: {leaky:.1f}% by image")
        levels.dot(apart, row, "c0", 3.8, f"{model}: {apart:.1f}% by {unit}")
        clear = excludes_zero(gap)
        if gap["low"] is not None:
            differences.line([(100 * gap[key], row) for key in ("low", "high")], "ink" if clear else "faint")
        differences.dot(100 * gap["value"], row, "ink" if clear else "faint hollow", 3.5)
        value = percent(gap["value"], signed=True)
        differences.text(differences.x.high, row, value, "end head" if clear else "end tick", dx=46)

    note = f"The same images and models, in {study.params['split']['folds']} folds drawn two ways. "
    note += "Dashed: answering the larger class of each training part."
    if has_intervals:
        note += (
            " A gap is solid where its interval excludes zero, with no correction for the number of models."
        )
    summary, generated = gap_summary(study, task), study.dataset(task)["generated"]
    return Figure(
        f"What a split by image adds to accuracy: {task}{' (generated images)' * generated}",
        [levels, differences],
        {f"Split by image: a {unit} can be on both sides": "c1", f"{unit.title()}s kept apart": "c0"},
        f"{note}{STARRED * bool(failed)} {study.glossary(study.gaps(task))}",
        leakage_source(study, task),
        summary[0].upper() + summary[1:],
    )


def _rows(title: str, labels: list[str], x: Axis, right: float) -> Panel:
    """A row per label, from the bottom up."""
    left, y = 14 + CHARACTER * max(map(len, labels)), Axis(-0.5, len(labels) - 0.5, [])
    panel = Panel(title, _WIDTH, 64 + _ROW * len(labels), x, y, left, right)
    for row in range(len(labels) - 1, -1, -2):
        panel.box(x.low, row - 0.5, x.high - x.low, 1, "band")
    for row, label in enumerate(labels):
        panel.text(x.low, row, label, "end", dx=-9)
    return panel.grid()
