"""The report's first figure: the controls and the models by image and by group, and the gap between."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from histobench.report import naming, reading
from histobench.report.figures.drawing import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    SOFT,
    WASH,
    Caption,
    Chart,
    two_lines,
    widest,
)
from histobench.report.words import capital, percent
from histobench.study.stored import StoredStudy

STARRED = " *Some runs diverged or gave one class."
_WIDTH, _LINE, _PADDING, _LABEL = 350, 10, 2, 35  # the last in characters

Score = Mapping[str, Any]


class Row(NamedTuple):
    label: str
    scores: list[Score | None]  # by protocol
    chance: float
    gap: Score | None = None
    is_control: bool = False


def overview(study: StoredStudy, task: str) -> Chart:
    protocols, has_gaps = reading.shown_protocols(study, task), bool(reading.gaps(study, task))
    rows = _controls(study, task, protocols) + _models(study, task, protocols)
    colours = [ORANGE, BLUE][-len(protocols) :]
    note = "Dashed: chance. A pale bar is the interval of the blue score."
    if has_gaps:
        note += " A gap is bold where its interval excludes zero, uncorrected for the number of models."
    note += f" {naming.interval_words(study, task, protocols[-1])}"
    caption = Caption(
        naming.task_title(study, task) + ": what a split by image adds" * has_gaps,
        note + STARRED * any(row.label.endswith("*") for row in rows),
        naming.source(study, [task], study.entries(task, protocols[-1])),
        {
            capital(naming.split_words(study, task, protocol)): colour
            for protocol, colour in zip(protocols, colours, strict=True)
        },
    )
    labels = [two_lines(row.label, _LABEL) for row in rows]
    heights = np.array([_LINE * len(lines) + _PADDING + 6 * (len(rows) < 12) for lines in labels])
    middles, total = heights.cumsum() - heights / 2, heights.sum()
    left = 14 + widest(line for lines in labels for line in lines)
    chart = Chart(caption, study.note, 1 + has_gaps, _WIDTH, total + 46)

    def panel(title: str, axis: str, right: float) -> Axes:
        axes = chart.panel(title, left, right, bottom=28, top=18)
        axes.set(ylim=(total, 0), yticks=[], xlabel=axis)
        axes.grid(axis="x")
        axes.locator_params(axis="x", nbins=5, steps=[1, 2, 2.5, 5, 10])
        beside = axes.get_yaxis_transform()
        for lines, y in zip(labels, middles, strict=True):
            for place, line in enumerate(lines):
                at = y + _LINE * (place - (len(lines) - 1) / 2)
                axes.text(-0.04, at, line, transform=beside, ha="right", va="center_baseline")
        if depth := heights[[row.is_control for row in rows]].sum():
            axes.axhspan(0, depth, color=WASH, lw=0, zorder=0)
        return axes

    _levels(panel("Balanced accuracy", "percent", 46 if has_gaps else 14), rows, middles, heights, colours)
    if has_gaps:
        _gaps(panel("The gap, with its interval", "points", 14), rows, middles)
    return chart


def _controls(study: StoredStudy, task: str, protocols: list[str]) -> list[Row]:
    sides = [reading.controls(study, task, protocol) for protocol in protocols]
    return [
        Row(
            f"Control: {name.lower()}",
            [side[name].balanced_accuracy.model_dump() if name in side else None for side in sides],
            next(side[name].chance for side in sides if name in side),
            is_control=True,
        )
        for name in dict.fromkeys(name for side in sides for name in side)
    ]


def _models(study: StoredStudy, task: str, protocols: list[str]) -> list[Row]:
    gaps, rows = reading.gaps(study, task), []
    ranked = dict.fromkeys(
        model for each in reversed(protocols) for model in reading.ranked(study, task, each)
    )
    for model in ranked:
        entries = [study.entry(model, task, protocol) for protocol in protocols]
        label = study.models[model].label + "*" * bool(naming.failures(*filter(None, entries)))
        scores = [entry["metrics"]["balanced_accuracy"] if entry else None for entry in entries]
        rows.append(Row(label, list(scores), reading.chance(study, task, protocols[-1]), gaps.get(model)))
    return rows


def _percents(scores: list[Score | None], key: str) -> np.ndarray:
    return 100 * np.array([score and score[key] for score in scores], float)


def _segments(axes: Axes, x: tuple[np.ndarray, ...], y: tuple[np.ndarray, ...], **style: Any) -> None:
    """Many of them as one line with breaks."""
    breaks = np.full(len(x[0]), np.nan)
    axes.plot(np.column_stack([*x, breaks]).ravel(), np.column_stack([*y, breaks]).ravel(), **style)


def _levels(axes: Axes, rows: list[Row], y: np.ndarray, heights: np.ndarray, colours: list[str]) -> None:
    sides = [[row.scores[side] for row in rows] for side in range(len(colours))]
    values = [_percents(side, "value") for side in sides]
    low, high = (_percents(sides[-1], key) for key in ("low", "high"))
    chance = 100 * np.array([row.chance for row in rows])
    axes.set_xlim(max(np.nanmin([*values, low, chance]) // 10 * 10 - 2, 0), 100)
    _segments(axes, (chance, chance), (y - heights / 2, y + heights / 2), color=SOFT, lw=0.8, ls=(0, (3, 3)))
    _segments(axes, (low, high), (y, y), color=BLUE, alpha=0.22, lw=6, solid_capstyle="butt")
    _segments(axes, (values[0], values[-1]), (y, y), color=GREY, lw=1)
    for value, colour in zip(values, colours, strict=True):
        axes.plot(value, y, "o", color=colour, ms=7 if colour == ORANGE else 5.5)
    beside = axes.get_yaxis_transform()
    if any(row.gap for row in rows):
        axes.text(1.04, -6, "gap", transform=beside, color=SOFT)
    for row, at in zip(rows, y, strict=True):
        if row.gap:
            style: dict[str, Any] = {"weight": "bold"} if reading.excludes_zero(row.gap) else {"color": SOFT}
            text = percent(row.gap["value"], signed=True)
            axes.text(1.04, at, text, transform=beside, va="center_baseline", **style)


def _gaps(axes: Axes, rows: list[Row], y: np.ndarray) -> None:
    axes.axvline(0, color=SOFT, lw=0.8)
    for colour, is_clear in ((INK, True), (GREY, False)):
        gaps = [row.gap if row.gap and reading.excludes_zero(row.gap) == is_clear else None for row in rows]
        _segments(axes, (_percents(gaps, "low"), _percents(gaps, "high")), (y, y), color=colour)
        axes.plot(_percents(gaps, "value"), y, "o", color=colour, ms=5)
