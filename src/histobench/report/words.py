"""Numbers and lists as a reader sees them."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

MINUS = "\N{MINUS SIGN}"
UNDEFINED = "n/a"


def percent(fraction: float | None, digits: int = 1, signed: bool = False) -> str:
    """Without the percent sign."""
    if fraction is None:
        return UNDEFINED
    number = round(100 * fraction, digits)
    return f"{number:{'+' if signed and number else ''}z.{digits}f}".replace("-", MINUS)


def limits(estimate: Mapping[str, Any], signed: bool = False) -> str:
    """Empty where there is no interval."""
    if estimate["low"] is None:
        return ""
    return f"{percent(estimate['low'], signed=signed)} to {percent(estimate['high'], signed=signed)}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def portion(count: int, total: int, noun: str) -> str:
    """Such as "no model", "2 of 3 models" or "both models"."""
    if count == total:
        return {1: f"the only {noun}", 2: f"both {noun}s"}.get(total, f"all {counted(total, noun)}")
    return f"{count:,} of {counted(total, noun)}" if count else f"no {noun}"


def listed(items: Iterable[str], most: int = 6) -> str:
    names = list(items)
    if len(names) > most:
        names[most - 1 :] = [f"{len(names) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def tally(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count} {name}" for name, count in Counter(counts).most_common() if count)


def rounded(number: float) -> str:
    """Three significant digits, without an exponent for a large number."""
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def with_interval(estimate: Mapping[str, Any]) -> str:
    """Such as "82.6% (95% interval 71.0 to 90.1)"."""
    reach = limits(estimate)
    return f"{percent(estimate['value'])}%" + f" (95% interval {reach})" * bool(reach)


def shortened(text: str, most: int) -> str:
    """Names differ at their ends, so the middle goes."""
    return text if len(text) <= most else f"{text[: most // 2]}…{text[most // 2 + 1 - most :]}"
