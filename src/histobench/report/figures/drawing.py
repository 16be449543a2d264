"""A figure as a grid of panels. Its files stand alone; the page takes the panels, and lays them out anew.

Lengths are in points.
"""

import io
import re
import textwrap
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from warnings import catch_warnings, filterwarnings

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path
from PIL import Image

from histobench.report.words import shortened

# page.css has a variable of each name, with another value in the dark.
PALETTE = {
    "ink": "#1d2430", "soft": "#566070", "rule": "#dde2e8", "wash": "#f1f4f7", "paper": "#ffffff",
    "blue": "#1768ac", "orange": "#c85a08", "green": "#087a5c", "purple": "#a4499b", "grey": "#8d97a5",
}  # fmt: skip
INK, SOFT, RULE, WASH, PAPER, BLUE, ORANGE, GREEN, PURPLE, GREY = PALETTE.values()
SERIES = (BLUE, ORANGE, GREEN, PURPLE, SOFT)
FONT = 8.5
_CHARACTER = 0.54 * FONT  # the usual width of one
WIDTH = 700  # of a file, unless one panel is wider

_MARGIN, _DPI = 12, 180
_STYLE = {
    "font.size": FONT, "font.sans-serif": ["DejaVu Sans"], "text.color": INK, "text.parse_math": False,
    "axes.facecolor": "none", "axes.labelcolor": SOFT, "axes.labelpad": 2, "axes.axisbelow": True,
    **{f"axes.spines.{side}": False for side in ("left", "right", "top", "bottom")},
    "xtick.color": SOFT, "ytick.color": SOFT, "xtick.bottom": False, "ytick.left": False,
    "xtick.major.pad": 0, "ytick.major.pad": 0, "grid.color": RULE, "grid.linewidth": 0.6,
    "lines.linewidth": 1.3, "lines.markeredgewidth": 0, "legend.frameon": False,
    "svg.fonttype": "none", "svg.hashsalt": "histobench",
    "pdf.fonttype": 42,  # slower to embed than Type 3, which publishers refuse
}  # fmt: skip


@contextmanager
def styled() -> Iterator[None]:
    """Whatever the user's matplotlibrc says."""
    with matplotlib.style.context(["default", _STYLE]), catch_warnings():
        filterwarnings("ignore", "Glyph .* missing")  # SVG has the text, for the reader's own fonts
        yield


class Caption(NamedTuple):
    title: str
    note: str  # how to read it
    source: str  # data and model sizes
    legend: dict[str, str]  # colours, by what they mean


class Chart:
    def __init__(self, caption: Caption, study_note: str, panels: int, width: float, height: float) -> None:
        """Room for so many panels of one size, between the title and the small print."""
        self.caption, self.size = caption, (width, height)
        self.corners: list[tuple[float, float]] = []  # each panel's top left
        self._columns = max(min(panels, int(WIDTH // width)), 1)
        self._width = max(self._columns * width, 440) + 2 * _MARGIN
        title = self._wrapped(caption.title, 13)
        small_print = self._wrapped(f"{caption.note} {caption.source} {study_note}".strip(), 7.2)
        self._top = _MARGIN + 14 * len(title) + 16 * bool(caption.legend) + 4
        bottom = self._top + height * -(-panels // self._columns) + 4
        self._height = bottom + 9 * len(small_print) + _MARGIN
        self.figure = Figure((self._width / 72, self._height / 72), _DPI, facecolor=PAPER)
        self.figure.text(*self._at(_MARGIN, _MARGIN), "\n".join(title), size=11, weight="bold", va="top")
        self.figure.text(*self._at(_MARGIN, bottom), "\n".join(small_print), size=7, color=SOFT, va="top")
        if caption.legend:
            dots = [Line2D([], [], ls="", marker="o", color=colour) for colour in caption.legend.values()]
            corner = self._at(_MARGIN - 8, self._top - 22)
            self.figure.legend(
                dots,
                caption.legend,
                loc="upper left",
                bbox_to_anchor=corner,
                ncols=len(dots),
                handletextpad=0,
            )

    def panel(self, title: str, left: float, right: float, bottom: float, top: float = 26) -> Axes:
        """The next one, with these margins around its axes. The title stands in the top one."""
        width, height = self.size
        row, column = divmod(len(self.corners), self._columns)
        x, y = _MARGIN + column * width, self._top + row * height
        inner = (width - left - right) / self._width, (height - top - bottom) / self._height
        axes = self.figure.add_axes((*self._at(x + left, y + height - bottom), *inner))
        axes.set_gid(f"panel{len(self.corners)}")
        axes.set_title("", y=1)  # a given place spares the search for one
        self.corners.append((x, y))
        text = "\n".join(two_lines(title, int((width - 8) / (1.16 * _CHARACTER))))
        axes.text(*self._at(x + 2, y + 3), text, transform=self.figure.transFigure, weight="bold", va="top")
        return axes

    def svg(self) -> str:
        for axes in self.figure.axes:  # a panel on the page has no clip paths
            for artist in (*axes.lines, *axes.collections, *axes.patches):
                artist.set_clip_on(False)
        text = io.StringIO()
        self.figure.savefig(text, format="svg", metadata={"Date": None, "Title": self.caption.title})
        return re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f]", " ", text.getvalue())  # which XML cannot hold

    def write_pdf_and_png(self, stem: Path) -> None:
        """Without a date, so that equal results give equal bytes."""
        self.figure.savefig(f"{stem}.pdf", metadata={"CreationDate": None, "Title": self.caption.title})
        canvas = FigureCanvasAgg(self.figure)
        picture = Image.frombuffer("RGBA", canvas.get_width_height(), canvas.print_to_buffer()[0])
        picture = picture.convert("RGB").quantize(palette=_tints(), dither=Image.Dither.NONE)
        picture.save(f"{stem}.png", dpi=(_DPI, _DPI))

    def _at(self, x: float, y: float) -> tuple[float, float]:
        """From the top left."""
        return x / self._width, 1 - y / self._height

    def _wrapped(self, text: str, size: float) -> list[str]:
        return textwrap.wrap(text, int((self._width - 2 * _MARGIN) / (_CHARACTER * size / FONT)))


def _tints() -> Image.Image:
    """Our colours, fading into the paper. As a palette, they make a PNG much smaller."""
    strong = to_rgba_array([INK, GREY, *SERIES])[:, :3]
    tints = [1 - share * (1 - strong) for share in np.linspace(0.08, 1, 24)]
    levels = np.concatenate([*tints, to_rgba_array([PAPER, WASH, RULE])[:, :3]])
    palette = Image.new("P", (1, 1))
    palette.putpalette((255 * levels).round().astype(np.uint8).tobytes())
    return palette


def widest(texts: Iterable[str]) -> float:
    return max(text_to_path.get_text_width_height_descent(text, FontProperties(), False)[0] for text in texts)


def two_lines(text: str, width: int) -> list[str]:
    first, *rest = textwrap.wrap(text, width) or [""]
    return [first, shortened(" ".join(rest), width)] if rest else [first]
