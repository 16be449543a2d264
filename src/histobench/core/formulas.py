"""CSV cells that no spreadsheet takes for a formula. Signed numbers stay numbers."""

import re

_FORMULA = re.compile(r"'*\s*(?![+-]\d*\.?\d+(e[+-]?\d+)?%?$)[=+\-@]", re.IGNORECASE)


def guarded(text: str) -> str:
    return "'" + text if _FORMULA.match(text) else text


def unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
