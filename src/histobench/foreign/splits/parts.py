"""What the name of a file, a column or a key says: which part it is, and of which split."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

from histobench.tables.by_image import part_named
from histobench.tables.columns import folded

_FILLERS = {"set", "split", "splits", "data", "list", "is", "in", "x", "df"}


def words(text: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", text))
    return re.findall(r"\d+|[^\W\d_]+", spaced.lower())


def beside_part(text: str) -> str:
    """The words that do not name the part: `fold 1` of `train_set_fold1`."""
    return " ".join(word for word in words(text) if not part_named(word) and word not in _FILLERS)


def is_further_part(name: str) -> bool:
    """A name that stands for a part only beside others, such as `external`."""
    return beside_part(name) in ("external", "ext", "eval", "evaluation", "calibration")


def part_titles(names: Iterable[str]) -> dict[str, str]:
    """`train`, `validation` or `test` for each name, or more where two differ, as `test` and `holdout` do.

    All that a model trains on is one part.
    """
    kinds: dict[str | None, list[str]] = defaultdict(list)
    for name in dict.fromkeys(names):
        kinds[part_named(name)].append(name)
    titles = {name: folded(name) for name in kinds.pop(None, [])}
    for kind, alike in kinds.items():
        common = set.intersection(*(set(beside_part(name).split()) for name in alike))
        for name in alike:
            own = [word for word in beside_part(name).split() if word not in common and kind != "train"]
            are_holdouts = ["holdout" in "".join(words(each)) for each in (name, *alike)]
            titles[name] = " ".join(
                ["holdout" if are_holdouts[0] and not all(are_holdouts) else str(kind), *own]
            )
    return titles
