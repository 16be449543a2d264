"""Where the true labels of a user's predictions come from, and which classes there are."""

import math
import re
from collections.abc import Iterable
from difflib import get_close_matches
from typing import NamedTuple

import pandas as pd

from histobench.core.errors import InputError
from histobench.datasets.identities import cards
from histobench.foreign.predictions.class_scores import classes_of_columns
from histobench.foreign.predictions.classes import BINARY_CODES, Classes, class_key
from histobench.foreign.predictions.options import Options
from histobench.foreign.predictions.outputs import hard_columns
from histobench.tables.columns import Source, filled, listing, parse_number

MAX_CLASSES = 100
USUAL_POSITIVE = {"1", "malignant", "positive", "pos", "tumor", "cancer", "abnormal"}
USUAL_NEGATIVE = {"0", "-1", "benign", "negative", "neg", "nontumor", "normal", "healthy", "control"}
_MISSING = re.compile(r"nan|n/a|<na>|null|#n/a|#\S+[!?]", re.IGNORECASE)
_UNLABELLED = {"na", "unknown", "unlabeled", "unlabelled", "-1"}  # unless the model knows such a class


class PositiveClassError(InputError):
    """It is not known which of two classes is positive."""


class Truth(NamedTuple):
    labels: pd.Series  # as text, empty where unknown
    possible: set[str] | None  # the data set's classes, where the labels are its own


def find_truth(
    labels: pd.DataFrame,
    answers: pd.DataFrame,
    named: pd.DataFrame,
    overruled: bool,
    options: Options,
    path: Source,
) -> Truth:
    """From the manifest or the names, unless the table's `labels` overrule them or fit the model better."""
    is_known = options.manifest is not None or filled(named["label"]).any()
    if labels.shape[1] == 1 and (overruled or not is_known):
        return _own_truth(labels.iloc[:, 0], answers, options, path)
    answered = _answered(answers, options, path)
    told_apart = max(len(set(map(class_key, answered))), len(classes_of_columns(answers)))
    is_finer = told_apart > max(2, len(set(named["label"].unique()) - {""}))
    fitting = [name for name, cells in labels.items() if (cells.nunique() > 2) == (told_apart > 2)]
    if labels.shape[1] and (overruled or not is_known or (is_finer and fitting)):
        in_words = min(fitting or labels.columns, key=lambda name: _is_number(labels[name].iloc[0]))
        return _own_truth(labels[in_words], answers, options, path)
    subtypes = len(set(named["subtype"].unique()) - {""})
    of_subtypes = is_finer and subtypes > 2 and (told_apart >= subtypes or not any(map(_is_number, answered)))
    fact = "subtype" if of_subtypes else "label"
    if options.manifest is not None:
        return Truth(named[fact], set(options.manifest[fact]) - {""})
    return Truth(named[fact], set(_class_titles()) if of_subtypes else {"benign", "malignant"})


def _own_truth(labels: pd.Series, answers: pd.DataFrame, options: Options, path: Source) -> Truth:
    """R's `NA` beside two or more classes is no further class. A -1 may be either."""
    labels = _without_missing(labels)
    keys = {text: class_key(text) for text in labels.unique() if text}
    found = set(keys.values())
    if options.arrays or found.isdisjoint(_UNLABELLED) or len(found - _UNLABELLED) < 2:
        return Truth(labels, None)
    scored = classes_of_columns(answers)
    known = set(map(class_key, [*options.classes, *_answered(answers, options, path), *scored]))
    unlabelled = found & _UNLABELLED - known if len(scored) < len(found) else set()
    if "-1" in unlabelled and not options.classes:
        raise InputError(
            f"{path}: the label -1 is never predicted, and may be a class or mark rows without a label. "
            "List the classes, with or without it, with --classes"
        )
    return Truth(labels.mask(labels.isin([text for text in keys if keys[text] in unlabelled]), ""), None)


def numbered_labels(
    truth: Truth,
    labels: pd.DataFrame,
    answers: pd.DataFrame,
    options: Options,
    path: Source,
    notes: list[str],
) -> tuple[Classes, pd.Series]:
    """The classes, which learn the codes of the table's `labels`, and each row's class."""
    names = [*options.class_columns] or _class_names(truth, _answered(answers, options, path), answers, path)
    classes = _choose_classes(names, options, path, notes)
    if truth.possible is not None:
        classes.add_titles(_class_titles())
    label = classes.encode(truth.labels)
    for name, cells in labels.items():
        if truth.possible is not None or name != truth.labels.name:
            classes.learn(_without_missing(cells), label)
    return classes, label


def _answered(answers: pd.DataFrame, options: Options, path: Source) -> list[str]:
    """What the columns of predicted classes hold."""
    columns = hard_columns(answers, path, options.prediction_column, options.score_column)
    return [text for column in columns[:1] for text in answers[column].unique() if text]


def _class_titles() -> dict[str, str]:
    """People's names for the classes of the public data sets."""
    return {name: title for card in cards() for name, title in card.class_titles.items()}


def _without_missing(labels: pd.Series) -> pd.Series:
    """`NaN`, `n/a` or `#REF!` is no class."""
    missing = [text for text in labels.unique() if _MISSING.fullmatch(text)]
    return labels.mask(labels.isin(missing), "") if missing else labels


def _class_names(truth: Truth, answered: list[str], outputs: pd.DataFrame, path: Source) -> list[str]:
    """The labels, and classes that only the outputs show.

    A slip among the labels or the predictions is left out, so that its line is refused.
    """
    shares, possible = truth.labels.value_counts(normalize=True), truth.possible
    names, of_columns = list(shares.index), classes_of_columns(outputs)
    if possible is not None:
        shown = set(map(class_key, answered + of_columns))
        found = {*names, *(name for name in possible if class_key(name) in shown)}
        return list(found if len(found) > 1 else possible)
    keys, scored = set(map(class_key, names)), set(map(class_key, of_columns))
    counts_from_one = "0" in scored and keys == {str(code + 1) for code in range(len(scored))}
    if len(keys & scored) >= min(len(keys), 2) and not counts_from_one:
        return [name for name in names if class_key(name) in scored] + of_columns
    if (
        _is_number(names[0])
        and all(map(_is_number, answered))
        and sum(map(_is_number, names)) >= len(names) - 1
    ):
        _check_codes(keys, set(map(class_key, answered)), path)
        return [*filter(_is_number, names), *(name for name in answered if class_key(name).isdecimal())]
    if len(keys) == 3:
        names = [name for name in names if shares[name] > 0.05 or not _is_misspelt(name, names[:2])]
    if len(keys) > 1 and keys.isdisjoint(map(class_key, answered)):  # other words for the same classes
        return names
    others = [name for name in answered if class_key(name) not in keys and not _MISSING.fullmatch(name)]
    return names + [
        name for name in others if not (_is_number(name) or name == "NA" or _is_misspelt(name, names))
    ]


def _check_codes(labels: set[str], answered: set[str], path: Source) -> None:
    codes, given = ({int(key) for key in keys if key.isdecimal()} for keys in (labels, answered))
    if len(codes) > 1 and codes in ({code + 1 for code in given}, {code - 1 for code in given}):
        raise InputError(
            f"{path}: the labels count from {min(codes)}, and the predictions from {min(given)}. Use the "
            "same codes for both, or list every class with --classes"
        )


def _is_misspelt(name: str, classes: list[str]) -> bool:
    """Whether it would be a third class that is nearly spelled as one of two."""
    key, keys = class_key(name), set(map(class_key, classes))
    return (
        len(keys) == 2
        and key.isalpha()
        and key not in keys
        and bool(get_close_matches(key, keys, cutoff=0.85))
    )


def _choose_classes(names: Iterable[str], options: Options, path: Source, notes: list[str]) -> Classes:
    """In the user's order, or else sorted as scikit-learn, Keras and PyTorch sort them."""
    ordered = options.classes or sorted(names, key=class_order)
    spelled = {
        class_key(name): class_key(name) if math.isfinite(parse_number(name)) else name
        for name in ordered[::-1]
    }
    spelled = {key: spelled[key] for key in map(class_key, ordered)}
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
    return (parse_number(class_key(name)), "") if _is_number(name) else (math.inf, name)


def _is_number(name: str) -> bool:
    return math.isfinite(parse_number(class_key(name)))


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
