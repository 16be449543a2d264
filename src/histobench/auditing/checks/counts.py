"""Printed counts of parameters, features, images and patients, against the models and the data sets."""

from math import prod
from typing import Any

from histobench.auditing.checks.figures import finding
from histobench.auditing.claims import Claims, Count, Size
from histobench.auditing.results import NOT_CHECKED, Check
from histobench.auditing.setup import Network
from histobench.datasets.settings import Dataset
from histobench.methods.shared.network import Network as NetworkMethod
from histobench.methods.shared.settings import Method

INPUT_SHAPES = {"i": (31, 31, 3), "ch": (31, 31, 1), "cl": (31, 31, 1), "df": (31, 31, 3), "dc": (31, 31, 3)}


def whole_number(printed: str) -> int:
    return int(printed.replace(",", ""))


def counted(count: Count, facts: dict[str, Any]) -> int | None:
    """The same count in a data set's facts; None if they do not tell."""
    if count.of == "patients":
        return facts.get("label_file_patients")
    by_magnification = facts.get("counts_by_magnification")
    if count.magnification:
        groups = [by_magnification.get(str(count.magnification), {})] if by_magnification else []
    else:
        groups = (
            by_magnification.values()
            if by_magnification
            else [facts.get("label_file_counts") or facts.get("counts")]
        )
    if not groups or None in groups:
        return None
    return sum(n for group in groups for label, n in group.items() if label in (count.labels or [label]))


def counted_thing(count: Count) -> str:
    at = f" at {count.magnification}X" if count.magnification else ""
    return f"{' or '.join(count.labels)} {count.of}{at} of {count.dataset}".strip()


def check_count(count: Count) -> Check:
    actual = counted(count, Dataset.named(count.dataset).official if count.dataset in Dataset.kinds() else {})
    said = f"gives {count.printed} {counted_thing(count)}"
    if not actual:  # perhaps a misspelt label
        return finding(NOT_CHECKED, count.place, f"{said}, which the label files do not count")
    text = f"{said}; the data set's label files have {actual:,}"
    return finding("data-set count", count.place, text, actual == whole_number(count.printed))


def size_holds(size: Size, actual: int | None) -> bool:
    printed = whole_number(size.printed)
    return actual is not None and actual < printed if size.relation == "below" else actual == printed


def _size_of(model: Network, size: Size) -> int | None:
    shape = INPUT_SHAPES.get(model.input, (size.image_size, size.image_size, 3))
    if size.of == "features":
        return prod(shape)
    # Only the architecture matters here, so settings of training may be absent.
    settings = Method.named(model.kind).model_construct(**model.model_dump(exclude_none=True))
    return settings.parameters(shape, size.classes) if isinstance(settings, NetworkMethod) else None


def check_size(claims: Claims, size: Size) -> Check:
    model = claims.models[size.model]
    actual = _size_of(model, size)
    limit = "fewer than " if size.relation == "below" else ""
    said = f"gives {limit}{size.printed} {size.of} for {size.model}"
    if actual is None:
        return finding(NOT_CHECKED, size.place, f"{said}, which only a study can count")
    text = f"{said}; the model as described has {actual:,}"
    if not size_holds(size, actual):
        text += _reading_that_fits(claims, size)
    return finding(f"{size.of.removesuffix('s')} count", size.place, text, size_holds(size, actual))


def _reading_that_fits(claims: Claims, size: Size) -> str:
    """Try the file's other readings of the architecture, then the inputs of the paper's other models."""
    stated = claims.models[size.model]
    readings = {"the text's architecture": stated} | claims.other_readings(size)
    for name, model in readings.items():
        if size_holds(size, actual := _size_of(model, size)):
            return f". The figure fits {name}: {actual:,}"
    for name, model in readings.items():
        for other in claims.models.values():
            if other.input in INPUT_SHAPES and size_holds(
                size, _size_of(model.model_copy(update={"input": other.input}), size)
            ):
                shape = "x".join(map(str, INPUT_SHAPES[other.input]))
                own = _size_of(model, size)
                return (
                    f". The figure fits {name}, but on another model's input ({shape}); its own gives {own:,}"
                )
    return ""
