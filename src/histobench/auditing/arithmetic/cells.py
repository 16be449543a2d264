"""A printed number, and the values that it may stand for."""

import re
from enum import IntEnum
from typing import NamedTuple

from histobench.auditing.reading.names import without_marks
from histobench.auditing.results import SEVERITIES, Severity

MATERIAL = 0.02  # a miss this large can change a conclusion
ERROR_RATES = {"fpr": "specificity", "fnr": "recall"}  # each is one minus its partner

_FINEST_STEP = 1e-6  # further digits are noise of 32-bit arithmetic
_WHOLE_PERCENT = 0.01
_TIE = 1e-9  # floating point sends a value on a boundary either way
_NUMBER = r"(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d{1,2})?"
_SPREAD = rf"\(?\s*(?:±|\+\s*/?\s*-|\\pm)\s*{_NUMBER}\s*%?\s*\)?|\(\s*(?:s\.?t?d[\s.:=]*)?{_NUMBER}\s*%?\s*\)"
_CELL = re.compile(
    rf"(?P<number>[+-]?{_NUMBER})\s*(?P<percent>%)?\s*(?P<spread>{_SPREAD})?\s*"
    r"(?:[(\[][^()\[\]]*[)\]])?\s*(?P<last_percent>%)?\s*(?:[a-h](?:,\s?[a-h])*)?",  # an aside, a footnote
    re.IGNORECASE,
)
_LOOKALIKES = str.maketrans({"\N{MINUS SIGN}": "-", "\N{EN DASH}": "-", "\N{MIDDLE DOT}": "."})
_SUBSCRIPT_DIGIT = re.compile("[₀-₉]")  # normalising would make it one more decimal
_LONGEST_CELL = 100


class Leniency(IntEnum):
    """What a reading allows. Each level includes the ones before it."""

    ROUNDED = 0
    TRUNCATED = 1  # also FPR and FNR as 100 minus a truncated cell
    PADDED = 2


class Number(NamedTuple):
    value: float
    decimals: int
    significant: int  # decimals without trailing zeros
    percent_sign: bool
    spread: bool  # printed with a standard deviation, so it is a mean


def parse_printed(text: str) -> Number | None:
    """Read `95.93`, `0,9593`, `95.9 %`, `**95.9**¹`, `95.8 ± 3.1` or `95.9 (94.1-97.3)`."""
    if len(text) > _LONGEST_CELL or _SUBSCRIPT_DIGIT.search(text):
        return None
    match = _CELL.fullmatch(text) or _CELL.fullmatch(without_marks(text).translate(_LOOKALIKES))
    if not match:
        return None
    number = match["number"].replace(",", ".").lower()
    digits, _, exponent = number.partition("e")
    decimals, shift = digits.partition(".")[2], int(exponent or 0)
    printed, significant = max(len(decimals) - shift, 0), max(len(decimals.rstrip("0")) - shift, 0)
    percent_sign = bool(match["percent"] or match["last_percent"])
    return Number(float(number), printed, significant, percent_sign, bool(match["spread"]))


class Cell(NamedTuple):
    column: str  # as typed
    metric: str
    text: str
    number: Number
    scale: int  # 100 for a percentage, 1 for a fraction
    unit_in_doubt: bool = False

    @property
    def value(self) -> float:
        return self.number.value / self.scale

    @property
    def step(self) -> float:
        """One unit of the last printed digit."""
        if self.scale == 1 and self.number.significant == 0:  # software saves 1.0000 as 1 or 1.0
            return min(max(10.0**-self.number.decimals, _FINEST_STEP), _WHOLE_PERCENT)
        return max(10.0**-self.number.decimals / self.scale, _FINEST_STEP)

    @property
    def padded_step(self) -> float:
        """The same if trailing zeros are padding, which starts from whole percent at the coarsest."""
        return max(self.step, min(10.0**-self.number.significant / self.scale, _WHOLE_PERCENT))

    def interval(self, leniency: Leniency) -> tuple[float, float]:
        value = self.value
        step = self.padded_step if leniency is Leniency.PADDED else self.step
        below = above = step / 2
        if leniency:
            above = step
            if self.metric in ERROR_RATES or (self.metric == "mcc" and value <= 0):
                below = step
        low, high = value - below - _TIE, value + above + _TIE
        if step > _FINEST_STEP:  # exactly 0 and exactly 1 are never misprinted by a tie
            if low < _TIE and value > 0:
                low = _TIE
            if high > 1 - _TIE and value < 1:
                high = 1 - _TIE
        return low, high

    def covers(self, exact: float, leniency: Leniency) -> bool:
        low, high = self.interval(leniency)
        return low <= exact <= high

    def habit(self, exact: float) -> str | None:
        """How an exact value that fits became this cell, unless by plain rounding."""
        if self.covers(exact, Leniency.ROUNDED):
            return None
        if not self.covers(exact, Leniency.TRUNCATED):
            return "padded with zeros"
        return (
            "100 minus a printed cell" if self.metric in ERROR_RATES and exact < self.value else "truncated"
        )

    def show(self, exact: float) -> str:
        """A value in this cell's unit, with its digits or else those of a tenth of a percent."""
        least = 1 if self.scale == 100 else 3
        return f"{exact * self.scale:.{min(max(self.number.decimals, least), 6)}f}"

    def in_other_unit(self) -> "Cell":
        return self._replace(scale=100 // self.scale)

    def slack(self, severity: str) -> float:
        """The largest miss that is no worse than `severity`."""
        return min(9.5 * self.step, MATERIAL) if severity == "last digit" else MATERIAL

    def severity(self, exact: float) -> Severity:
        miss = abs(exact - self.value)
        return next((name for name in SEVERITIES[:2] if miss <= self.slack(name) + _TIE), "material")
