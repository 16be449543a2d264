"""Printed counts of parameters, features, images and patients, against the models and the data sets."""

from math import prod
from typing import Any

from histobench.auditing.claims import Claims, Count, Network, Size
from histobench.auditing.findings import Finding, finding
from histobench.methods.shared.architectures import cnet_parameters, residual_parameters

INPUT_SHAPES = {"i": (31, 31, 3), "ch": (31, 31, 1), "cl": (31, 31, 1), "df": (31, 31, 3), "dc": (31, 31, 3)}

# What the data sets' own label files say, in the form of a manifest's facts. Tests recount them: BreakHis
# from the names in mkfold's dsfold1.txt, Osteosarcoma from ML_Features_1144.csv.
OFFICIAL: dict[str, dict[str, Any]] = {
    "breakhis": {
        "counts_by_magnification": {
            "40": {"benign": 625, "malignant": 1370},
            "100": {"benign": 644, "malignant": 1437},
            "200": {"benign": 623, "malignant": 1390},
            "400": {"benign": 588, "malignant": 1232},
        },
    },
    "osteosarcoma": {
        "label_file_counts": {"mixed": 53, "necrotic": 263, "non_tumor": 536, "viable": 292},
        "label_file_patients": 4,
    },
}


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
        groups = by_magnification.values() if by_magnification else [facts.get("label_file_counts")]
    if not groups or None in groups:
        return None
    return sum(n for group in groups for label, n in group.items() if label in (count.labels or [label]))


def counted_thing(count: Count) -> str:
    at = f" at {count.magnification}X" if count.magnification else ""
    return f"{' or '.join(count.labels)} {count.of}{at} of {count.dataset}".strip()


def check_count(count: Count) -> Finding:
    actual = counted(count, OFFICIAL[count.dataset])
    said = f"gives {count.printed} {counted_thing(count)}"
    if not actual:  # perhaps a misspelt label
        return finding("not checked", count.place, f"{said}, which the label files do not count")
    text = f"{said}; the data set's label files have {actual:,}"
    return finding("data-set count", count.place, text, actual == whole_number(count.printed))


def size_holds(size: Size, actual: int) -> bool:
    printed = whole_number(size.printed)
    return actual < printed if size.relation == "below" else actual == printed


def _size_of(model: Network, size: Size) -> int:
    shape = INPUT_SHAPES.get(model.input, (size.image_size, size.image_size, 3))
    if size.of == "features":
        return prod(shape)
    if model.kind == "cnet":
        return cnet_parameters(shape[0], **model.model_dump(include={"width", "depths"}, exclude_none=True))
    settings = model.model_dump(include={"filters", "blocks", "shared_branches"}, exclude_none=True)
    return residual_parameters(shape, **settings)


def check_size(claims: Claims, size: Size) -> Finding:
    model = claims.models[size.model]
    actual = _size_of(model, size)
    limit = "fewer than " if size.relation == "below" else ""
    text = f"gives {limit}{size.printed} {size.of} for {size.model}; the model as described has {actual:,}"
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
