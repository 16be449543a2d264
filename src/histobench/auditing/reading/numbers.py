"""A table's cell as a number."""

import re
from functools import lru_cache

from histobench.auditing.arithmetic.cells import Number
from histobench.auditing.reading.names import without_marks

_NUMBER = r"(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d{1,2})?"
_SPREAD = rf"\(?\s*(?:±|\+\s*/?\s*-|\\pm)\s*{_NUMBER}\s*%?\s*\)?|\(\s*(?:s\.?t?d[\s.:=]*)?{_NUMBER}\s*%?\s*\)"
_CELL = re.compile(
    rf"(?P<number>[+-]?{_NUMBER})\s*(?P<percent>%)?\s*(?P<spread>{_SPREAD})?\s*"
    r"(?:[(\[][^()\[\]]*[)\]])?\s*(?P<last_percent>%)?\s*(?:[a-h](?:,\s?[a-h])*)?",  # an aside, a footnote
    re.IGNORECASE,
)
_LOOKALIKES = str.maketrans({"\N{MINUS SIGN}": "-", "\N{EN DASH}": "-", "\N{MIDDLE DOT}": "."})
_SUBSCRIPT_DIGIT = re.compile("[₀-₉]")  # normalising would make it one more decimal
# `120 (95.2)` or `40 (33.3%)` is a count with its rate: no spread exceeds 50 points.
_COUNT_AND_RATE = re.compile(r"\d+\s*\(\s*(?:[\d.,]+\s*%|(?:[5-9]\d|100)(?:[.,]\d+)?)\s*\)")
_WHOLE = re.compile(r"([1-9]\d{0,2}(?:[,\s]\d{3})+|\d{1,16})(?:[.,]00?|\.0{4,})?")
_LONGEST_CELL = 100


@lru_cache(maxsize=4096)
def parse_printed(text: str) -> Number | None:
    """Read `95.93`, `0,9593`, `95.9 %`, `**95.9**¹`, `95.8 ± 3.1` or `95.9 (94.1-97.3)`."""
    if len(text) > _LONGEST_CELL or _SUBSCRIPT_DIGIT.search(text):
        return None
    match = _CELL.fullmatch(text) or _CELL.fullmatch(without_marks(text).translate(_LOOKALIKES))
    if not match or _COUNT_AND_RATE.fullmatch(match[0]):
        return None
    number = match["number"].replace(",", ".").lower()
    digits, _, exponent = number.partition("e")
    decimals, shift = digits.partition(".")[2], int(exponent or 0)
    printed, significant = max(len(decimals) - shift, 0), max(len(decimals.rstrip("0")) - shift, 0)
    percent_sign = bool(match["percent"] or match["last_percent"])
    return Number(float(number), printed, significant, percent_sign, bool(match["spread"]))


def whole_number(text: str) -> int | None:
    """Read `1200`, `1,200` or `1200.0`."""
    match = _WHOLE.fullmatch(without_marks(text))
    return int(re.sub(r"\D", "", match[1])) if match else None
