"""The diagnostic figures of a task, under its main protocol. A figure without data is None."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array

from histobench.report import naming, reading
from histobench.report.figures.drawing import BLUE, GREY, ORANGE, SERIES, SOFT, Caption, Chart, widest
from histobench.report.figures.overview import STARRED
from histobench.report.plot_data import LEARNED
from histobench.report.words import capital, rounded, shortened
from histobench.study.stored import StoredStudy

_COSTS = {
    "fit_seconds": ("Training", "seconds a run", 1),
    "inference_seconds_per_image": ("Inference", "milliseconds an image", 1000),
}
_FAMILIES = {"networks": BLUE, "estimators": ORANGE}
_MOST_NUMBERED = 12  # classes whose matrix has room for its counts


class Diagnostics:
    def __init__(self, study: StoredStudy, task: str) -> None:
        self.study, self.task, self.protocol = study, task, study.main_protocol(task)
        self.entries, self.classes = study.entries(task), study.tasks[task].class_titles

    def learning(self, curves: dict[str, pd.DataFrame], metric: str) -> Chart | None:
        if not curves:
            return None
        note = "Medians of the runs that reached each epoch and in which the value is defined."
        legend = {"Training": BLUE, "Validation": ORANGE}
        chart = self._chart(f"{LEARNED[metric]} by epoch", note, legend, len(curves), 140, 120)
        for model, history in curves.items():
            axes = chart.panel(self._marked(model), left=32, right=12, bottom=16, top=30)
            for part, colour in zip(("train", "validation"), legend.values(), strict=True):
                curve = history[history["part"] == part]
                axes.plot(curve["epoch"], curve[metric], color=colour, marker="o" * (len(curve) == 1))
            last = max(history["epoch"].max(), 2)
            low, high = min(0, history[metric].min()), max(1, history[metric].max())  # a loss can explode
            axes.set(xlim=(1, last), xticks=[1, last], ylim=(low, high))
            ticks = [0, high / 2, high]
            axes.set_yticks(ticks, [f"{tick:.2g}" if tick < 100 else f"{tick:.0e}" for tick in ticks])
            axes.grid(axis="y")
        return chart

    def roc(self, curves: dict[str, pd.DataFrame]) -> Chart | None:
        if not (groups := self._by_input(curves)):
            return None
        note = "The mean of the folds' curves (folds of one group are pooled)"
        note += ", over each class against the rest" * (len(self.classes) > 2)
        chart = self._squares("ROC curves", f"{note}. Dashed: chance. AUC is in percent.", groups)
        for axes, model, colour in self._lines(
            chart, groups, "false positive rate", "recall", {"auc": "AUC"}
        ):
            axes.plot(curves[model]["fpr"], curves[model]["recall"], color=colour)
        return chart

    def reliability(self) -> Chart | None:
        bins = {model: found for model, entry in self.entries.items() if (found := entry["calibration"])}
        if not (groups := self._by_input(bins)):
            return None
        note = (
            "Models that give probabilities. On the dashed line they mean what they say. A dot grows with "
            "its share of the predictions. Lower is better for the expected calibration error (ECE) and the "
            "Brier score, both times 100."
        )
        chart = self._squares("Reliability", note, groups)
        y = "share of positives" if len(self.classes) == 2 else "share of right answers"
        figures = {"ece": "ECE", "brier": "Brier"}
        for axes, model, colour in self._lines(chart, groups, "predicted probability", y, figures):
            points, counts = (bins[model]["predicted"], bins[model]["observed"]), bins[model]["predictions"]
            axes.plot(*points, color=colour, lw=0.7, alpha=0.5)
            for *point, count in zip(*points, counts, strict=True):
                axes.plot(*point, "o", color=colour, ms=round(2.5 + 9 * math.sqrt(count / sum(counts))))
        return chart

    def confusion(self) -> Chart:
        count = len(self.classes)
        names = [f"{shortened(title, 20)} ({number})" for number, title in enumerate(self.classes, 1)]
        left, cell = 12 + widest(names), max(68 // count, 22) if count <= _MOST_NUMBERED else 14
        note = (
            "Rows are the true class and columns the answer, by its number; the shade is the share of the "
            "row. Counts are pooled over folds, and averaged over repeats and seeds."
        )
        size = max(left + cell * count + 10, 140), cell * count + 44
        chart = self._chart(
            "Confusion matrices", note, {"Right": BLUE, "Wrong": ORANGE}, len(self.entries), *size
        )
        for model, entry in self.entries.items():
            axes = chart.panel(self._marked(model), left, size[0] - left - cell * count, bottom=16, top=28)
            axes.set(xlim=(0, count), ylim=(count, 0))
            axes.set_axis_off()
            counts = np.array(entry["confusion"], float)
            shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
            colours = to_rgba_array(np.where(counts, np.where(np.eye(count), BLUE, ORANGE), GREY).ravel())
            colours[:, 3] = (0.08 + 0.5 * shares.ravel()).round(2)
            axes.pcolormesh(colours.reshape(count, count, 4))
            for k, name in enumerate(names):
                axes.text(-4 / cell, k + 0.5, name, ha="right", va="center_baseline", color=SOFT)
                axes.text(k + 0.5, count + 10 / cell, str(k + 1), ha="center", color=SOFT)
            for (row, column), images in np.ndenumerate(counts.round()):
                if count == 2 or (images and count <= _MOST_NUMBERED):
                    size_of = 8 if images < 1000 or count == 2 else 6
                    axes.text(
                        column + 0.5,
                        row + 0.5,
                        f"{images:.0f}",
                        ha="center",
                        va="center_baseline",
                        size=size_of,
                    )
        return chart

    def cost(self) -> Chart | None:
        runs = {
            model: self.study.models[model].runs_of(self.task)
            for model, entry in self.entries.items()
            if entry["metrics"]["balanced_accuracy"]["value"] is not None
        }
        costs = {
            (title, unit): {m: scale * s for m in runs if (s := reading.typical_seconds(runs[m], key))}
            for key, (title, unit, scale) in _COSTS.items()
        }
        if not (costs := {axis: each for axis, each in costs.items() if each}):
            return None
        families = {m: self.study.models[m].family for each in costs.values() for m in each}
        legend = {capital(name): colour for name, colour in _FAMILIES.items() if name in families.values()}
        note = "Numbered: models that no cheaper one outscores. "
        note += naming.interval_words(self.study, self.task, self.protocol)
        frontiers = [self._frontier(each) for each in costs.values()]
        below = 34 + 11 * max(map(len, frontiers))
        chart = self._chart("Balanced accuracy against cost", note, legend, len(costs), 350, 190 + below)
        for ((title, unit), each), frontier in zip(costs.items(), frontiers, strict=True):
            axes = chart.panel(title, left=36, right=20, bottom=below, top=22)
            at = {model: math.log10(cost) for model, cost in each.items()}
            powers = range(math.floor(min(at.values())), math.floor(max(at.values())) + 2)
            axes.set(xlabel=f"{unit}, on a log scale", ylabel="percent", xlim=(powers[0], powers[-1]))
            axes.set_xticks(powers, [rounded(10**power) for power in powers])
            axes.locator_params(axis="y", nbins=5, integer=True)
            axes.grid()
            for model, x in at.items():
                score = self.entries[model]["metrics"]["balanced_accuracy"]
                axes.plot([x, x], 100 * np.array([score["low"], score["high"]], float), color=GREY, lw=0.5)
                y = 100 * reading.balanced(self.entries[model])
                axes.plot(x, y, "o", color=_FAMILIES[families[model]], zorder=3)
                if model in frontier:
                    number = frontier.index(model) + 1
                    axes.annotate(str(number), (x, y), (-4, 3), textcoords="offset points", ha="right")
                    _key(axes, number - 1, f"{number}: {shortened(self._marked(model), 60)}", SOFT)
        return chart

    def _frontier(self, costs: dict[str, float]) -> list[str]:
        frontier: list[str] = []
        for model in sorted(costs, key=costs.__getitem__):
            if not frontier or reading.balanced(self.entries[model]) > reading.balanced(
                self.entries[frontier[-1]]
            ):
                frontier.append(model)
        return frontier

    def _by_input(self, models: Iterable[str]) -> list[list[str]]:
        """The models of each panel."""
        groups = defaultdict(list)
        for model in models:
            groups[self.study.models[model].input].append(model)
        step = len(SERIES)
        return [
            group[first : first + step] for group in groups.values() for first in range(0, len(group), step)
        ]

    def _squares(self, what: str, note: str, groups: list[list[str]]) -> Chart:
        return self._chart(what, note, {}, len(groups), 230, 206 + 11 * max(map(len, groups)))

    def _lines(
        self, chart: Chart, groups: list[list[str]], x: str, y: str, figures: dict[str, str]
    ) -> Iterator[tuple[Axes, str, str]]:
        """A unit square for each group, with the names and figures of its models below it."""
        for group in groups:
            title = self.study.models[group[0]].input_title or "predictions made elsewhere"
            axes = chart.panel(capital(title), left=36, right=16, bottom=chart.size[1] - 172)
            axes.set(xlim=(0, 1), ylim=(0, 1), xticks=[0, 0.5, 1], yticks=[0, 0.5, 1], xlabel=x, ylabel=y)
            axes.grid()
            axes.plot([0, 1], [0, 1], color=GREY, lw=0.8, ls="--")
            for place, (model, colour) in enumerate(zip(group, SERIES, strict=False)):
                values = {name: self.entries[model]["metrics"][key]["value"] for key, name in figures.items()}
                text = ", ".join(
                    f"{name} {100 * value:.1f}" for name, value in values.items() if value is not None
                )
                name = self._marked(model).replace(f", {title}", "")
                _key(axes, place, f"{shortened(name, 45 - len(text))}  {text}", colour)
                yield axes, model, colour

    def _marked(self, model: str) -> str:
        return self.study.models[model].label + "*" * bool(naming.failures(self.entries[model]))

    def _chart(
        self, what: str, note: str, legend: dict[str, str], panels: int, width: float, height: float
    ) -> Chart:
        caption = Caption(
            f"{what}: {naming.test_title(self.study, self.task, self.protocol)}",
            note + STARRED * any(map(naming.failures, self.entries.values())),
            naming.source(self.study, [self.task], self.entries),
            legend,
        )
        return Chart(caption, self.study.note, panels, round(width), round(height))


def _key(axes: Axes, line: int, text: str, colour: str) -> None:
    """A line of text below the axes."""
    axes.annotate(text, (0, 0), (-30, -36 - 11 * line), "axes fraction", "offset points", color=colour)
