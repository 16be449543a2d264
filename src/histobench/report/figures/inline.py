"""A chart's panels as SVG elements of the page, where they reflow and take its colours."""

import re
from typing import NamedTuple
from xml.etree import ElementTree

from markupsafe import Markup

from histobench.report.figures.drawing import PALETTE, Caption, Chart

_LINK = "{http://www.w3.org/1999/xlink}href"
_NAMES = {colour: name for name, colour in PALETTE.items()}


class Shown(NamedTuple):
    caption: Caption
    width: int  # of a panel
    panels: list[Markup]

    @property
    def legend(self) -> dict[str, str]:
        return {label: _NAMES[colour] for label, colour in self.caption.legend.items()}


class Gallery:
    """What the page's charts share: their markers, and a class for each distinct style."""

    def __init__(self) -> None:
        self._markers: dict[str, str] = {}
        self._classes: dict[str, str] = {}

    def show(self, chart: Chart, svg: str) -> Shown:
        root, (width, height) = ElementTree.fromstring(svg), chart.size
        groups = {group.get("id"): group for group in root.iterfind(".//{*}g")}
        panels = []
        for number, (x, y) in enumerate(chart.corners):
            box = {"viewBox": f"{x:g} {y:g} {width:g} {height:g}", "role": "img"}
            panel = ElementTree.Element(
                "svg", box | {"aria-label": f"{chart.caption.title}, panel {number + 1}"}
            )
            panel.extend(self._flattened(groups[f"panel{number}"]))
            panels.append(Markup(ElementTree.tostring(panel, encoding="unicode")))
        return Shown(chart.caption, round(width), panels)

    @property
    def markers(self) -> Markup:
        return Markup("".join(self._markers.values()))

    @property
    def css(self) -> Markup:
        return Markup("\n".join(f".{name} {{ {style} }}" for style, name in self._classes.items()))

    def _flattened(self, group: ElementTree.Element) -> list[ElementTree.Element]:
        """Its shapes and texts. matplotlib's groups only name them."""
        shapes = []
        for found in group.iter():
            tag = found.tag.rpartition("}")[2]
            if tag in ("g", "defs"):
                continue
            shape = ElementTree.Element(tag, self._attributes(found.attrib))
            shape.text = found.text if tag == "text" else None
            if marker := shape.get("id"):
                self._markers[marker] = ElementTree.tostring(shape, encoding="unicode")
            else:
                shapes.append(shape)
        return shapes

    def _attributes(self, found: dict[str, str]) -> dict[str, str]:
        kept = {
            key: re.sub(r"(\.\d)\d+|(\s)\s+", r"\1\2", value)
            for key, value in found.items()
            if key in ("d", "x", "y", "transform") and not value.startswith("rotate(-0 ")
        }
        if style := found.get("style"):
            style = re.sub(r"font-family:[^;]*;?", "", style)
            style = re.sub("#[0-9a-f]{6}", lambda colour: f"var(--{_NAMES[colour[0]]})", style)
            kept["class"] = self._classes.setdefault(style, f"s{len(self._classes)}")
        return kept | {name: found[key] for key, name in (("id", "id"), (_LINK, "href")) if key in found}
