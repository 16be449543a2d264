"""Charts as SVG. A figure is a set of panels, so that the page can reflow them on a narrow screen."""

import math
import textwrap
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Any

from markupsafe import Markup, escape

from histobench.report.words import MINUS
from histobench.tables.markup import terminal_text

STYLE = (files("histobench.report") / "templates" / "figure.css").read_text(encoding="utf-8")
CHARACTER = 6.8  # a generous mean width of a label's letters
_MARGIN, _GUTTER = 20, 16


def element(name: str, content: str = "", /, **attributes: Any) -> Markup:
    """Text is escaped unless it is Markup. `kind` is the CSS class."""
    written = "".join(
        _attribute("class" if key == "kind" else key, v) for key, v in attributes.items() if v != ""
    )
    inner = content if isinstance(content, Markup) else escape(terminal_text(content))
    return Markup(f"<{name}{written}>{inner}</{name}>" if content else f"<{name}{written}/>")


def _attribute(name: str, value: str | float) -> str:
    text = escape(terminal_text(value)) if isinstance(value, str) else f"{round(value, 1):g}"
    return f' {name}="{text}"'


def shortened(text: str, most: int) -> str:
    """Cut in the middle, since names often differ at their ends."""
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-((most - 1) // 2) :]}"


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: Sequence[float]
    title: str = ""
    label: Callable[[float], str] = lambda tick: f"{tick:zg}".replace("-", MINUS)


def axis_over(values: Iterable[float], title: str = "", steps: int = 5) -> Axis:
    """From one round number to another."""
    numbers = list(values)
    low, high = min(numbers), max(numbers)
    rough = (high - low or 1) / steps
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10, 20) if power * factor >= rough)
    first = math.floor(low / step + 1e-9)
    last = max(math.ceil(high / step - 1e-9), first + 1)
    return Axis(first * step, last * step, [step * count for count in range(first, last + 1)], title)


@dataclass
class Panel:
    """One chart. Its methods take the data's coordinates; `dx` and `dy` are in pixels."""

    title: str
    width: float
    height: float
    x: Axis
    y: Axis
    left: float = 42
    right: float = 14
    top: float = 26
    below: float = 0  # room under the x axis's title
    marks: list[Markup] = field(default_factory=list)

    def at(self, x: float, y: float) -> tuple[float, float]:
        across, up = ((v - axis.low) / (axis.high - axis.low) for v, axis in ((x, self.x), (y, self.y)))
        bottom = self.height - self.below - (38 if self.x.title else 22)
        return self.left + across * (self.width - self.right - self.left), bottom - up * (bottom - self.top)

    def line(self, points: Iterable[tuple[float, float]], kind: str) -> None:
        """An undefined point breaks the line."""
        path, pen = "", "M"
        for point in points:
            if math.isnan(point[1]):
                pen = "M"
                continue
            x, y = self.at(*point)
            path += f"{pen}{round(x, 1):g} {round(y, 1):g}" + ("h0" if pen == "M" else "")
            pen = "L"
        self.marks.append(element("path", d=path, kind=kind))

    def dot(self, x: float, y: float, kind: str, radius: float = 4, tip: str = "") -> None:
        cx, cy = self.at(x, y)
        self.marks.append(element("circle", tip and element("title", tip), cx=cx, cy=cy, r=radius, kind=kind))

    def text(self, x: float, y: float, text: str, kind: str = "", dx: float = 0, dy: float = 0) -> None:
        px, py = self.at(x, y)
        self.marks.append(element("text", text, x=px + dx, y=py + dy + 4, kind=kind))

    def box(self, x: float, y: float, width: float, height: float, kind: str, opacity: float = 1) -> None:
        (x0, y0), (x1, y1) = self.at(x, y + height), self.at(x + width, y)
        shape = {"x": x0, "y": y0, "width": x1 - x0, "height": y1 - y0}
        self.marks.append(element("rect", kind=kind, opacity=f"{opacity:.2f}", **shape))

    def grid(self) -> "Panel":
        x, y = self.x, self.y
        for tick in x.ticks:
            self.line([(tick, y.low), (tick, y.high)], "grid")
            self.text(tick, y.low, x.label(tick), "tick middle", dy=11)
        for tick in y.ticks:
            self.line([(x.low, tick), (x.high, tick)], "grid")
            self.text(x.low, tick, y.label(tick), "tick end", dx=-5)
        if x.title:
            self.text((x.low + x.high) / 2, y.low, x.title, "tick middle", dy=27)
        if y.title:
            turn = f"translate(10 {self.at(x.low, (y.low + y.high) / 2)[1]:.0f}) rotate(-90)"
            self.marks.append(element("text", y.title, transform=turn, kind="tick middle"))
        return self

    def svg(self, **place: float) -> Markup:
        start = max(min(self.left, self.width - 1.25 * CHARACTER * len(self.title)), 0)
        content = Markup("").join([element("text", self.title, x=start, y=15, kind="head"), *self.marks])
        size = {"width": self.width, "height": self.height, "viewBox": f"0 0 {self.width:g} {self.height:g}"}
        labels = {"role": "img", "aria-label": self.title}
        return element("svg", content, kind="chart", **size, **labels, **place)


@dataclass(frozen=True)
class Figure:
    title: str
    panels: list[Panel]  # all of one size
    legend: dict[str, str]  # each label's CSS class
    note: str  # how to read it
    source: str  # data, model sizes and the unit of intervals
    lead: str = ""  # what it shows, for a reader who has only the file

    def svg(self, study_note: str) -> str:
        """A file that stands alone, with its title, legend and small print."""
        across, down = self.panels[0].width + _GUTTER, self.panels[0].height + _GUTTER / 2
        columns = min(len(self.panels), int(960 // across))
        width = max(columns * across - _GUTTER, 720)
        parts, y = [], 8.0

        def write(text: str, kind: str, letter: float, leading: float) -> None:
            nonlocal y
            for line in textwrap.wrap(text, int(width / letter)):
                y += leading
                parts.append(element("text", line, x=_MARGIN, y=y, kind=kind))

        write(self.title, "title", 10.5, 24)
        y += 3
        write(self.lead, "lead", 7.0, 18)
        x, y = float(_MARGIN), y + 26 * bool(self.legend)
        for label, kind in self.legend.items():
            parts += [
                element("circle", cx=x + 5, cy=y - 4, r=4.5, kind=kind),
                element("text", label, x=x + 15, y=y),
            ]
            x += 32 + CHARACTER * len(label)
        for place, panel in enumerate(self.panels):
            parts.append(panel.svg(x=_MARGIN + place % columns * across, y=y + 14 + place // columns * down))
        y += 10 + math.ceil(len(self.panels) / columns) * down
        for paragraph in (self.note, f"{self.source} {study_note}"):
            write(paragraph, "tick", 5.9, 15)
            y += 4
        size = {"width": width + 2 * _MARGIN, "height": y + _MARGIN}
        head = [
            element("title", self.title),
            element("style", Markup(STYLE)),
            element("rect", fill="#fff", **size),
        ]
        box = f"0 0 {size['width']:g} {size['height']:g}"
        content = Markup("\n").join([*head, *parts])
        root = element("svg", content, xmlns="http://www.w3.org/2000/svg", kind="chart", viewBox=box, **size)
        return f"{root}\n"
