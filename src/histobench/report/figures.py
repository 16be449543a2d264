"""The diagnostic figures of a task, under its main protocol. A figure without data is None."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator

import pandas as pd

from histobench.report.plot_data import LEARNED
from histobench.report.run_tables import typical_seconds
from histobench.report.study import STARRED, Study, failures
from histobench.report.svg import CHARACTER, Axis, Figure, Panel, axis_over, shortened
from histobench.report.words import percent, rounded

_COLOURS = 5  # in figure.css
_FAMILIES = {"cnet": "C-Net", "residual": "Residual CNN", "lda": "LDA", "svm": "SVM"}
_ALWAYS_SHOWN = {"loss": [0.0], "accuracy": [0.5, 1.0], "mcc": [0.0, 1.0]}  # on the y axis
_COSTS = {
    "fit_seconds": ("Training", "seconds a run", 1),
    "inference_seconds_per_image": ("Inference", "milliseconds an image", 1000),
}


def learning(study: Study, task: str, curves: pd.DataFrame, metric: str) -> Figure | None:
    panels, rows = [], curves[curves["task"] == task]
    for model, history in rows.groupby("model", sort=False):
        last = max(int(history["epoch"].max()), 2)
        y = axis_over(
            [*_ALWAYS_SHOWN[metric], *(history if metric == "loss" else rows)[metric].dropna()], steps=4
        )
        x = Axis(1, last, sorted({1, last // 2, last}), "epoch")
        left = 8 + CHARACTER * max(4, *(len(y.label(tick)) for tick in y.ticks))  # a loss can explode
        panel = Panel(_marked(study, task, model), 176, 150, x, y, left=left, right=12).grid()
        for part, kind in (("train", "c0"), ("validation", "c1")):
            curve = history[history["part"] == part]
            panel.line(zip(curve["epoch"], curve[metric], strict=True), kind)
        panels.append(panel)
    note = "Medians of the runs that reached each epoch and in which the value is defined."
    return _figure(
        study, task, f"{LEARNED[metric]} by epoch", panels, {"Training": "c0", "Validation": "c1"}, note
    )


def roc(study: Study, task: str, curves: pd.DataFrame) -> Figure | None:
    by_model, panels = dict(iter(curves[curves["task"] == task].groupby("model", sort=False))), []
    for panel, models in _by_input(study, by_model, "false positive rate", "recall"):
        for colour, model in enumerate(models):
            panel.line(zip(by_model[model]["fpr"], by_model[model]["recall"], strict=True), f"c{colour}")
        panels.append(_keyed(study, task, panel, models, ("auc", "AUC")))
    note = "The mean of the runs' curves on their test images. Dashed: chance. The tables give the intervals."
    return _figure(study, task, "ROC curves", panels, {}, note)


def reliability(study: Study, task: str) -> Figure | None:
    bins = {
        model: entry["calibration"] for model, entry in study.entries(task).items() if entry["calibration"]
    }
    panels = []
    for panel, models in _by_input(study, bins, "predicted probability", "share of positives"):
        for colour, model in enumerate(models):
            points = list(zip(bins[model]["predicted"], bins[model]["observed"], strict=True))
            panel.line(points, f"c{colour} hair")
            for point, count in zip(points, bins[model]["predictions"], strict=True):
                panel.dot(
                    *point, f"c{colour}", 1.5 + (6 * math.sqrt(count / sum(bins[model]["predictions"])))
                )
        panels.append(_keyed(study, task, panel, models, ("ece", "ECE"), ("brier", "Brier")))
    note = (
        "Models that give probabilities. On the dashed line they mean what they say. A dot grows with its "
        "share of the predictions. Lower is better for ECE (expected calibration error) and Brier score."
    )
    return _figure(study, task, "Reliability", panels, {}, note)


def confusion(study: Study, task: str) -> Figure | None:
    panels, side = [], Axis(0, 2, [])
    names = positive, negative = study.classes(task)
    if max(map(len, names)) > 9:  # no room beside a panel; the note gives them
        names = "positive", "negative"
    for model, entry in study.entries(task).items():
        panel = Panel(_marked(study, task, model), 176, 112, side, side, left=58, right=4, top=22)
        for row, cells in enumerate((("tp", "fn"), ("fp", "tn"))):
            counts = [entry["counts"][cell] for cell in cells]
            panel.text(0, 1.5 - row, names[row], "small end", dx=-4)
            panel.text(row + 0.5, 0, names[row], "small middle", dy=9)
            for column, count in enumerate(counts):
                share = count / (sum(counts) or 1)
                panel.box(column, 1 - row, 1, 1, "c0" if row == column else "c1", 0.04 + 0.56 * share)
                panel.text(column + 0.5, 1.5 - row, rounded(count), "middle")
        panels.append(panel)
    note = (
        f"Positive is {positive}, and negative is {negative}. "
        "Rows are the true class and columns the answer; the shade is the share of the row. "
        "Counts are pooled over folds, and averaged over repeats and seeds."
    )
    return _figure(study, task, "Confusion matrices", panels, {"Right": "c0", "Wrong": "c1"}, note)


def cost(study: Study, task: str) -> Figure | None:
    scores = {model: entry["metrics"]["balanced_accuracy"] for model, entry in study.entries(task).items()}
    colours = {kind: f"c{place}" for place, kind in enumerate([*_FAMILIES.values(), "Own model"])}
    panels, legend = [], {}
    for key, (title, unit, scale) in _COSTS.items():
        seconds = {m: typical_seconds(study.runs(m, task, study.main_protocol(task)), key) for m in scores}
        costs = {m: math.log10(scale * s) for m, s in seconds.items() if s and scores[m]["value"] is not None}
        if not costs:
            continue
        powers = range(math.floor(min(costs.values())), math.floor(max(costs.values())) + 2)
        x = Axis(powers[0], powers[-1], powers, f"{unit}, on a log scale", lambda power: rounded(10**power))
        reach = [100 * value for model in costs for value in scores[model].values() if value is not None]
        panel = Panel(title, 410, 290, x, axis_over([50, *reach], "balanced accuracy (%)"), right=22).grid()
        for model, at in costs.items():
            if scores[model]["low"] is not None:
                panel.line([(at, 100 * scores[model][limit]) for limit in ("low", "high")], "faint hair")
        for model, at in costs.items():
            family = _FAMILIES.get(study.settings(model)["kind"], "Own model")
            legend[family] = colours[family]
            value = scores[model]["value"]
            panel.dot(at, 100 * value, colours[family], 4.5, f"{model}: {percent(value)}%")
        _name_frontier(
            panel,
            {_marked(study, task, model): (at, 100 * scores[model]["value"]) for model, at in costs.items()},
        )
        panels.append(panel)
    intervals = study.interval_words(task, study.main_protocol(task))
    note = f"Named: models that no cheaper one outscores. {intervals}"
    return _figure(study, task, "Accuracy against cost", panels, legend, note)


def _name_frontier(panel: Panel, points: dict[str, tuple[float, float]]) -> None:
    best, ceiling = -math.inf, math.inf
    for label, (x, y) in sorted(points.items(), key=lambda item: item[1]):
        if y > best:
            px, py = panel.at(x, y)
            best, ceiling = y, min(py - 8, ceiling - 12)  # each name above the one before
            fits = px - panel.left > CHARACTER * len(label)
            panel.text(x, y, label, "halo end" if fits else "halo", -5 if fits else 5, ceiling - py)


def _by_input(study: Study, models: Iterable[str], x: str, y: str) -> Iterator[tuple[Panel, list[str]]]:
    """A unit square for the models of each input, with room below it for their names."""
    groups = defaultdict(list)
    for model in models:
        groups[study.settings(model).get("input")].append(model)
    lines = min(max(map(len, groups.values()), default=0), _COLOURS)
    for name, group in groups.items():
        for first in range(0, len(group), _COLOURS):
            axes = Axis(0, 1, [0, 0.5, 1], x), Axis(0, 1, [0, 0.5, 1], y)
            title = f"Input: {name}" if name else "Predictions made elsewhere"
            panel = Panel(title, 300, 260 + 15 * lines, *axes, below=15 * lines + 8).grid()
            panel.line([(0, 0), (1, 1)], "guide")
            yield panel, group[first : first + _COLOURS]


def _keyed(study: Study, task: str, panel: Panel, models: list[str], *figures: tuple[str, str]) -> Panel:
    """Name each line below the panel, with its figures."""
    entries = study.entries(task)
    for colour, model in enumerate(models):
        values = {name: entries[model]["metrics"][key]["value"] for key, name in figures}
        text = ", ".join(f"{name} {value:.2f}" for name, value in values.items() if value is not None)
        panel.text(0, 0, _marked(study, task, model, 17), f"c{colour} head", dy=45 + 15 * colour)
        panel.text(1, 0, text, "tick end", dy=45 + 15 * colour)
    return panel


def _marked(study: Study, task: str, model: str, most: int = 18) -> str:
    return shortened(model, most) + "*" * bool(failures(study.entries(task)[model]))


def _figure(
    study: Study, task: str, what: str, panels: list[Panel], legend: dict[str, str], note: str
) -> Figure | None:
    protocol, entries = study.main_protocol(task), study.entries(task)
    note += STARRED * any("*" in panel.svg() for panel in panels)
    title = f"{what}: {task}, {study.split_words(task, protocol)} ({protocol})"
    return Figure(title, panels, legend, note, study.source([task], entries)) if panels else None
