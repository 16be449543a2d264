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


def part_titles(names: Iterable[str]) -> dict[str, str]:
    """`train`, `validation` or `test` for each name, or more where two differ, as `test` and `holdout` do.

    All that a model trains on is one part.
    """
    titles, kinds = {}, defaultdict(set)
    for name in names:
        if (kind := part_named(name)) not in (None, "train"):
            is_holdout = any(word.startswith("holdout") for word in words(name))
            titles[name] = f"{'holdout' if is_holdout else kind} {beside_part(name)}".strip()
            kinds[kind].add(titles[name])
        else:
            titles[name] = kind or folded(name)
    only = {title: kind for kind, found in kinds.items() if len(found) == 1 for title in found}
    return {name: only.get(title) or title for name, title in titles.items()}
