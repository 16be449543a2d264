"""Where the true labels of a user's predictions come from, and which classes there are."""

import math
from collections.abc import Collection, Iterable
from difflib import get_close_matches

import pandas as pd

from histobench.core.errors import InputError
from histobench.datasets.identities import cards, id_key
from histobench.foreign.predictions.class_scores import classes_of_columns
from histobench.foreign.predictions.classes import BINARY_CODES, Classes, class_key
from histobench.foreign.predictions.options import Options
from histobench.foreign.predictions.outputs import hard_columns
from histobench.tables.columns import Source, listing, parse_number

MAX_CLASSES = 100
USUAL_POSITIVE = {"1", "malignant", "positive", "pos", "tumor", "cancer", "abnormal"}
USUAL_NEGATIVE = {"0", "-1", "benign", "negative", "neg", "nontumor", "normal", "healthy", "control"}


class PositiveClassError(InputError):
    """It is not known which of two classes is positive."""


def answered_classes(table: pd.DataFrame, options: Options, path: Source) -> list[str]:
    """What the columns of predicted classes hold."""
    columns = hard_columns(table, path, options.prediction_column, options.score_column)
    return [text for column in columns[:1] for text in table[column].unique() if text]


def class_titles() -> dict[str, str]:
    """People's names for the classes of the public data sets."""
    return {name: title for card in cards() for name, title in card.class_titles.items()}


def own_labels(table: pd.DataFrame, label_columns: list[str]) -> pd.Series:
    """In words, if a column has them."""
    return table[min(label_columns, key=lambda column: class_key(table[column].iloc[0]).isdigit())]


def known_labels(
    table: pd.DataFrame, named: pd.DataFrame, label_columns: list[str], answered: list[str]
) -> pd.Series:
    """Those of the names or the manifest, unless the model tells more classes apart, such as subtypes."""
    keys = set(map(class_key, answered))
    told_apart = max(len(keys), len(classes_of_columns(table)))
    if told_apart <= max(2, len(set(named["label"].unique()) - {""})):
        return named["label"]
    if finer := [column for column in label_columns if table[column].nunique() > 2]:
        return own_labels(table, finer)
    subtypes = set(named["subtype"].unique()) - {""}
    if len(subtypes) > 2 and (told_apart >= len(subtypes) or not any(map(str.isdecimal, keys))):
        return named["subtype"]
    return named["label"]


def class_names(
    labels: list[str],
    answered: list[str],
    outputs: pd.DataFrame,
    possible: Collection[str] | None,
    path: Source,
) -> list[str]:
    """The labels, and classes that only the outputs show. `possible` are a data set's classes, if known."""
    keys = set(map(class_key, labels))
    of_columns = classes_of_columns(outputs, keys)
    if possible is not None:
        shown = set(map(class_key, answered + of_columns))
        names = {*labels, *(name for name in possible if class_key(name) in shown)}
        return list(names if len(names) > 1 else possible)
    others = [name for name in answered if class_key(name) not in keys]
    if all(map(str.isdecimal, keys)):
        others = [name for name in others if class_key(name).isdecimal()]
        codes, given = set(map(int, keys)), {int(key) for key in map(class_key, answered) if key.isdecimal()}
        if len(codes) > 1 and not of_columns and codes in ({c + 1 for c in given}, {c - 1 for c in given}):
            raise InputError(
                f"{path}: the labels count from {min(codes)}, and the predictions from {min(given)}. Use the "
                "same codes for both, or list every class with --classes"
            )
    elif len(others) < len(answered) or len(keys) == 1:
        others = [name for name in others if _is_new_word(name, keys)]
    else:
        others = []
    return labels + others + of_columns


def _is_new_word(name: str, keys: set[str]) -> bool:
    """Not a code, a missing value or a misspelt label."""
    key = class_key(name)
    is_misspelt = key.isalpha() and get_close_matches(key, keys, cutoff=0.85)
    return math.isnan(parse_number(key)) and bool(id_key(name)) and not is_misspelt


def choose_classes(names: Iterable[str], options: Options, path: Source, notes: list[str]) -> Classes:
    """In the user's order, or else sorted as scikit-learn, Keras and PyTorch sort them."""
    ordered = options.classes or sorted(names, key=class_order)
    spelled = {class_key(name): class_key(name) if _is_number(name) else name for name in ordered}
    if len(spelled) == 1 and set(spelled) <= set(BINARY_CODES):
        absent = "0" if "1" in spelled else "1"
        spelled[absent] = absent
    if not 2 <= len(spelled) <= MAX_CLASSES:
        remedy = ". List the others too with --classes" if len(spelled) < 2 else ""
        raise InputError(
            f"{path}: scoring needs 2 to {MAX_CLASSES} classes, and the labels are "
            f"{listing(spelled.values())}{remedy}"
        )
    if len(spelled) == 2:
        classes = _two_classes(spelled, options, path, notes)
    elif options.positive is not None:
        raise InputError(
            f"{path}: has {len(spelled)} classes, so none is positive. Without --positive, each class is "
            "scored against the rest"
        )
    else:
        classes = Classes(path, list(spelled.values()), notes)
    if options.classes and not any(map(str.isdecimal, spelled)):
        for code, key in enumerate(spelled):
            classes.set_code(str(code), classes.numbers[key])
    return classes


def class_order(name: str) -> tuple[float, str]:
    return (parse_number(name), "") if _is_number(name) else (math.inf, name)


def _is_number(name: str) -> bool:
    return math.isfinite(parse_number(name))


def _two_classes(spelled: dict[str, str], options: Options, path: Source, notes: list[str]) -> Classes:
    name, code = _name_and_code(options.positive, spelled)
    name = name or _usual_positive(set(spelled))
    if name is None and (options.classes or options.arrays):
        name = list(spelled)[1]
    if name not in spelled:
        fault = "the positive class is ambiguous" if name is None else f"no label is {options.positive!r}"
        raise PositiveClassError(f"{path}: {fault}. Give --positive with one of {listing(spelled.values())}")
    (other,) = spelled.keys() - {name}
    classes = Classes(path, [spelled[other], spelled[name]], notes, in_order=options.arrays)
    if code:
        classes.set_code(code, 1)
    return classes


def _usual_positive(keys: set[str]) -> str | None:
    """The class beside `normal` or `non-<class>`, whatever the disease."""
    negated = {prefix + key for key in keys for prefix in ("non", "no", "not")}
    others = keys - USUAL_NEGATIVE - negated
    return others.pop() if len(others) == 1 else None


def _name_and_code(chosen: str | None, spelled: dict[str, str]) -> tuple[str | None, str | None]:
    """`chosen` is the positive class's name, its code in the file, or `name=code`."""
    if chosen is None:
        return None, None
    if class_key(chosen) in spelled and not ("=" in chosen and chosen not in spelled.values()):
        return class_key(chosen), None
    name, _, code = chosen.rpartition("=")
    if name:
        return class_key(name), class_key(code)
    return (None, class_key(code)) if class_key(code) in BINARY_CODES else (class_key(code), None)
