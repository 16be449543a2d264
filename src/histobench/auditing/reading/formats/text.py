"""Tables without rules: lines with tabs, or figures after a label, as printed or pasted from a PDF."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from histobench.auditing.reading.formats.grids import CAPTION, Grid
from histobench.auditing.reading.names import any_metric, metric_named, plain_metric, words
from histobench.auditing.reading.numbers import parse_printed

_TOKEN = re.compile(r"\S+(?: %)?(?: ?(?:±|\+/-) ?\S+)?(?: [(\[][^()\[\]]*[)\]]%?)?")
_SPACED_SPREAD = re.compile(r"\s*(±|\+/-)\s*")
_EMPTY = {"-", "--", "\N{EN DASH}", "\N{EM DASH}", "n/a", "na", "nan"}
_BEFORE = {
    "macro",
    "micro",
    "weighted",
    "balanced",
    "average",
    "avg",
    "mean",
    "train",
    "val",
    "validation",
    "test",
}
_AFTER = {"score", "measure", "rate"}
_LONGEST_LINE = 1000
_LONGEST_NAME = 4  # words

Found = tuple[int, int, Grid]  # the first line, the one after the last, and the table


def tokens(line: str) -> list[str]:
    """Words and figures; a spread or an aside in brackets stays with what it follows."""
    return _TOKEN.findall(_SPACED_SPREAD.sub(r" \1 ", " ".join(line.split())))


def is_figure(token: str) -> bool:
    return token.casefold() in _EMPTY or parse_printed(token) is not None


def is_decimal(token: str) -> bool:
    number = parse_printed(token)
    return bool(number and (number.decimals or number.percent_sign))


def text_tables(lines: Sequence[str]) -> Iterator[Found]:
    rest = list(lines)
    for has_tabs, group in groupby(enumerate(lines), key=lambda entry: "\t" in entry[1].strip()):
        rows = {number + 1: line.split("\t") for number, line in group}
        if has_tabs and len(rows) > 1:
            start, stop = min(rows) - 1, max(rows)
            rest[start:stop] = [""] * len(rows)
            yield start, stop, Grid(f"line {start + 1}", rows)
    for body in _bodies(rest):
        above = next((n for n in (min(body) - 1, min(body) - 2) if n >= 0 and rest[n].strip()), None)
        header = "" if above is None or CAPTION.match(rest[above]) else rest[above]
        labels = [label for label, _ in body.values()]
        if len({metric for label in labels if len(label) < 40 and (metric := any_metric(label))}) > 1:
            grid = _results_in_columns(header, body)
        elif len(header) < _LONGEST_LINE and _is_header(names := _names(header)):
            grid = _results_in_rows(names, body)
        else:
            if len(body) > 1 and all(len(figures) > 1 for _, figures in body.values()):
                yield (
                    min(body),
                    max(body) + 1,
                    Grid(f"line {min(body) + 1}", skipped="no line names its metrics"),
                )
            continue
        first = above if above is not None and 0 in grid.rows else min(body)
        grid.where = f"line {first + 1}"
        yield first, max(body) + 1, grid


Body = dict[int, tuple[str, list[str]]]  # each line's label and figures


def _bodies(lines: Sequence[str]) -> Iterator[Body]:
    """Runs of lines that end in figures. A blank line may part rows of several."""
    body: Body = {}
    for number, line in enumerate(lines):
        found = tokens(line) if len(line) < _LONGEST_LINE and not CAPTION.match(line) else []
        figures: list[str] = []
        while found and is_figure(found[-1]):
            figures.insert(0, found.pop())
        if any(map(is_decimal, figures)) or (body and len(figures) > 1):
            body[number] = " ".join(found).lstrip("-*• ").rstrip(":= "), figures
        elif body and (line.strip() or number - 1 not in body or len(body[number - 1][1]) < 2):
            yield body
            body = {}
    if body:
        yield body


def _names(header: str) -> list[str]:
    """A header's columns. Where only single spaces part them, the words that belong together are joined."""
    spaced = re.split(r"\s{2,}", header.strip())
    names: list[str] = []
    parts = tokens(header)
    while parts:
        length = next((n for n in range(_LONGEST_NAME, 1, -1) if _is_one_name(parts[:n])), 1)
        name, parts = " ".join(parts[:length]), parts[length:]
        if names and (not words(name) or words(names[-1])[-1:] in ([word] for word in _BEFORE)):
            names[-1] += f" {name}"
        else:
            names.append(name)
    return max(spaced, names, key=lambda names: sum(bool(any_metric(name)) for name in names))


def _is_one_name(parts: list[str]) -> bool:
    """As `F1 score` or `true positive rate`. A word such as `Macro` goes with what follows it."""
    edges = {"".join(words(parts[0])), "".join(words(parts[-1]))}
    name = " ".join(parts)
    is_longer = not metric_named(" ".join(parts[1:])) and (
        edges & _AFTER or not metric_named(" ".join(parts[:-1]))
    )
    return bool(metric_named(name) and is_longer and not edges & _BEFORE)


def _is_header(names: list[str]) -> bool:
    """A sentence that mentions a metric is none."""
    metrics = sum(bool(any_metric(name)) for name in names)
    return metrics > 0 and len(names) <= 2 * metrics + 3 and not names[-1].endswith(":")


def _results_in_rows(names: list[str], body: Body) -> Grid:
    first = next(number for number, name in enumerate(names) if any_metric(name))
    # Figures may stand before the first metric too, but a whole number there may be part of a label.
    before = max(sum(map(is_decimal, figures[: first - len(names)])) for _, figures in body.values())
    is_named = before < max(first, 1)
    left, names = names[: first - before * is_named], names[first - before * is_named :]
    rows, misaligned = {0: [" ".join(left), *names]}, {}
    has_decimals = any(is_decimal(f[-len(names)]) for _, f in body.values() if len(f) >= len(names))
    for number, (label, figures) in body.items():
        extra, own = figures[: -len(names)], figures[-len(names) :]
        is_short = len(own) < len(names) and metric_named(label) != "accuracy"  # a report's has one figure
        if is_short or not is_named:
            misaligned[number + 1] = f"it has {len(figures)} figures for {len(names)} columns"
        elif not extra and own[0].isdecimal() and own[0] != "100" and has_decimals:
            misaligned[number + 1] = f"{own[0]} may be part of its name"
        own = [] if is_short else own
        rows[number + 1] = [" ".join([label, *extra]), *[""] * (len(names) - len(own)), *own]
    unclear = any(map(_may_follow, names, names[1:]))
    unsure = "a word such as 'macro' may go with the name before it or after it" if unclear else None
    return Grid("", rows, unsure=unsure, misaligned=misaligned)


def _may_follow(first: str, second: str) -> bool:
    """As `macro` in `F1 macro Recall`."""
    before, after = plain_metric(first), plain_metric(second)
    if not (before and after and after.average and " " in second):
        return False
    return not before.average and before.rate in ("precision", "recall", "f1")


def _results_in_columns(header: str, body: Body) -> Grid:
    widths = Counter(len(figures) for _, figures in body.values())
    width = widths.most_common(1)[0][0]
    rows = {
        number + 1: [label, *figures] for number, (label, figures) in body.items() if len(figures) == width
    }
    choices = (re.split(r"\s{2,}", header.strip()), tokens(header))
    names = next((names for names in choices if width <= len(names) <= width + 1), None)
    unsure = None
    if width > 1 and names:
        rows = {0: ["", *names[-width:]], **rows}
    elif width > 1:
        unsure = "its columns' names cannot be told apart, and some may be no results"
    if len(widths) > 1:
        unsure = "its lines have different numbers of figures"
    return Grid("", rows, unsure=unsure)
