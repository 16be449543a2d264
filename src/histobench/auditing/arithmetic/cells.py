"""A printed number, and the values that it may stand for."""

from enum import IntEnum
from typing import NamedTuple

from histobench.auditing.results import SEVERITIES, Severity

MATERIAL = 0.02  # a miss this large can change a conclusion
ERROR_RATES = {"fpr": "specificity", "fnr": "recall"}  # each is one minus its partner

_FINEST_STEP = 1e-6  # further digits are noise of 32-bit arithmetic
_WHOLE_PERCENT = 0.01
_TIE = 1e-9  # floating point sends a value on a boundary either way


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


class Cell(NamedTuple):
    column: str  # as typed
    metric: str  # its quantity if there are two classes
    text: str
    number: Number
    scale: int  # 100 for a percentage, 1 for a fraction
    unit_in_doubt: bool = False
    rate: str = ""  # the metric without its averaging over classes
    average: str | None = None  # micro, macro or weighted, if the column says so

    def __str__(self) -> str:
        return f"{self.column} {self.text}"

    @property
    def least(self) -> int:
        return -1 if self.metric == "mcc" else 0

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
