"""What a caption or a row's own words say of the test behind the figures."""

import re
from collections.abc import Iterable
from textwrap import shorten
from typing import NamedTuple

from histobench.auditing.reading.names import words

_NUMBERS = {
    "two": 2,
    "three": 3,
    "four": 4,
    "five": 5,
    "six": 6,
    "seven": 7,
    "eight": 8,
    "nine": 9,
    "ten": 10,
}
_SEVERAL = rf"(?:[2-9]|[1-9]\d+|{'|'.join(_NUMBERS)})"
_CLASSES = re.compile(
    rf"(?<!table )\b({_SEVERAL}) ?(?:(?:tissue |tumou?r )?(?:class(?:es)?|subtypes|categories)|way)\b"
    r"|\bbinary\b(?! cross| focal| mask)"
)
_MORE_CLASSES = re.compile(r"\bmulti ?class|\bsub ?typ|\bper class\b|\bone (?:vs|against) (?:rest|all)\b")
_MEAN = re.compile(
    r"(?<!macro )(?<!micro )(?<!weighted )\b(?:means?|average[ds]?|avg)\b(?! precision)"
    rf"|\b(?:cross ?validat\w+|(?:\d+ ?f?|loo)?cv|bootstrap\w*|(?:{_SEVERAL}|k) ?"
    r"(?:random |independent |different )?(?:folds?|runs|seeds|trials|splits|repe\w+))\b"
)
_APART = re.compile(
    r"\bmedians?\b|\bmulti ?label|\bsegmentation\b|\bbest (?:value|score)s? (?:of|over|across)\b"
    # A table of these, unlike one that mentions them further on.
    r"|^(?:\w+ ){0,6}(?:p ?values?|t tests?|significance|ranks?|improvements?|gains?|differences?)\b"
    r"|^(?:table \w+ )?(?:the )?standard (?:deviation|error)s? (?:of|for|over)\b"
)
_HELD_OUT = re.compile(r"\b(?:test set|held out|hold ?out)\b")
_AVERAGED = r"\b(?:macro|micro|weighted)(?: averaged?| avg)?"
_RATE = r"(?:precision|recall|sensitivity|f ?1(?: ?scores?)?|f (?:score|measure))"
_ALL_RATES = rf"{_RATE} {_RATE}(?: and)? {_RATE}"
_ALIKE = re.compile(rf"{_AVERAGED} (?:accuracy )?{_ALL_RATES}|{_ALL_RATES}(?: are| were)? {_AVERAGED}")
_ONE_AVERAGED = re.compile(
    rf"{_AVERAGED} {_RATE}\b|\b{_RATE}(?: is| are| was| were| denotes)?(?: the)? {_AVERAGED}\b"
)
_AVERAGED_FOOTNOTE = re.compile(r"(?<!\*)[*†‡]\s*(?:macro|micro|weighted)\b", re.IGNORECASE)


class Hints(NamedTuple):
    """Each string is the text that says so."""

    classes: int | None
    more_classes: str | None
    mean: str | None
    apart: str | None  # the cells need not come from one set of predictions, one for each image
    held_out: bool
    alike: bool  # precision, recall and F1 are averaged in one way
    unlike: str | None  # precision, recall and F1 may be averaged in different ways


def hints_of(own: Iterable[str], nearby: Iterable[str] = ()) -> Hints:
    """Text that is merely `nearby` may raise a doubt, but states no fact."""
    firm = [text for text in own if text]
    plain = {text: " ".join(words(text)) for text in (*firm, *nearby)}

    def saying(pattern: re.Pattern[str], among: Iterable[str] = plain) -> str | None:
        return next((_quoted(text) for text in among if pattern.search(plain[text])), None)

    counts = {
        text: {int(_NUMBERS.get(count, count or 2)) for count in _CLASSES.findall(plain[text])}
        for text in plain
    }
    stated, mentioned = (set().union(*(counts[text] for text in texts)) for texts in (firm, plain))
    more = saying(_MORE_CLASSES) or next((_quoted(text) for text in plain if counts[text] - {2}), None)
    agreed = len(mentioned) == 1 and stated and not (stated == {2} and more)
    mean = saying(_MEAN) or next((_quoted(text) for text in plain if "±" in text), None)
    held_out, alike = bool(saying(_HELD_OUT, firm)), bool(saying(_ALIKE, firm))
    unlike = (
        _quoted(text)
        for text in plain
        if _ONE_AVERAGED.search(_ALIKE.sub("|", plain[text])) or _AVERAGED_FOOTNOTE.search(text)
    )
    classes = stated.pop() if agreed else None
    return Hints(classes, more, mean, saying(_APART, firm), held_out, alike, next(unlike, None))


def _quoted(text: str) -> str:
    return f"the table says '{shorten(text, 80, placeholder='...')}'"
