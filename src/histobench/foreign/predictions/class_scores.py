"""A column of scores for each class: probabilities, logits or votes."""

import re
from collections import defaultdict

import numpy as np
import pandas as pd

from histobench.core.errors import InputError
from histobench.core.outputs import Outputs
from histobench.foreign.predictions.classes import Classes, class_key
from histobench.tables.cells import SAMPLE_LINES
from histobench.tables.columns import column_key, listing, numbers, parse_number

# What may stand around the class in a column's key, as in `y_proba1` or `malignant_votes`.
_AFFIX = (
    r"((?:y?(?:pred|predicted|log)?(?:probability|proba|probs?|p|scores?|logits?|margin|outputs?|softmax|votes?"
    r"|count|n|pred))?(?:of|for)?(?:class)?)"
)
_CODED = re.compile(rf"{_AFFIX}(\d+){_AFFIX}")
_WORDED = re.compile(r"((?:y_)?(?:probability|proba|probs?|p|score|softmax)[ _:-]+)(.+)", re.IGNORECASE)
_SIDE_WORDS = {"positive": 1, "pos": 1, "negative": 0, "neg": 0}
_TINY = np.finfo(float).tiny


def log_odds(probabilities: np.ndarray) -> np.ndarray:
    """Finite at 0 and 1."""
    return np.log(np.maximum(probabilities, _TINY)) - np.log(np.maximum(1 - probabilities, _TINY))


def classes_of_columns(table: pd.DataFrame) -> list[str]:
    """The classes of the largest set of columns such as `p_0, p_1, p_2`."""
    found = [list(map(str, range(len(columns)))) for columns in _coded_sets(table)]
    for names in worded_sets(table):  # `prob_max` is no class, and shows in the sum
        if np.allclose(_top(table, list(names)).sum(axis=1), 1, atol=0.03):
            found.append(list(names.values()))
    return max(found, key=len, default=[])


def worded_sets(table: pd.DataFrame) -> list[dict[str, str]]:
    """Columns such as `prob_oak` and `prob_elm` that hold probabilities, each with its word."""
    sets: dict[str, dict[str, str]] = defaultdict(dict)
    for match in filter(None, map(_WORDED.fullmatch, table.columns)):
        if (abs(_top(table, [match[0]]) - 0.5) <= 0.5).all():
            sets[match[1]][match[0]] = match[2]
    return list(sets.values())


def _top(table: pd.DataFrame, columns: list[str]) -> np.ndarray:
    return np.vectorize(lambda cell: parse_number(str(cell)))(table.head(SAMPLE_LINES)[columns].to_numpy())


def _coded_sets(table: pd.DataFrame) -> list[list[str]]:
    """Columns that differ in a code alone, counting from 0."""
    sets: dict[tuple[str, str], dict[int, str]] = defaultdict(dict)
    for column in table.columns:
        if match := _CODED.fullmatch(column_key(column)):
            sets[match[1], match[3]][int(match[2])] = column
    whole = [each for each in sets.values() if len(each) > 1 and set(each) == set(range(len(each)))]
    return [[each[code] for code in sorted(each)] for each in whole]


def class_of_column(table: pd.DataFrame, column: str, classes: Classes) -> tuple[int, str] | None:
    """The class of a column such as `Benign`, `p_malignant` or `y_proba1`, and the rest of its name."""
    if column == "0" and "1" not in table:  # pandas' name for a model's one output
        return None
    name = class_key(column)
    words = {column_key(text): number for number, text in enumerate(classes.names)} | classes.numbers
    words = (_SIDE_WORDS if len(classes) == 2 else {}) | words
    for word in sorted((word for word in words if word in name and not word.isdecimal()), key=len)[::-1]:
        if match := re.fullmatch(_AFFIX + re.escape(word) + _AFFIX, name):
            return words[word], "_".join(match.groups())
    match = _CODED.fullmatch(name)
    number = classes.number(str(int(match[2]))) if match else None
    return None if match is None or number is None else (number, f"{match[1]}_{match[3]}")


def may_be_truth(cells: pd.Series, classes: Classes) -> bool:
    """A column `malignant` of zeros and ones, which as a score would be perfect."""
    name = class_key(cells.name).removeprefix("class")
    is_class = name in classes.numbers or name in _SIDE_WORDS or name.isdecimal()
    return is_class and all(class_key(text) in ("0", "1") for text in cells.unique())


def class_columns(table: pd.DataFrame, classes: Classes) -> list[list[str]]:
    """Each whole set of columns, by class number."""
    table = table[[column for column in table if not may_be_truth(table[column], classes)]]
    coded = _coded_sets(table)
    for columns in coded:
        if len(columns) != len(classes):
            raise InputError(
                f"{classes.path}: {listing(columns)} are scores of {len(columns)} classes, and the labels "
                f"have {len(classes)}: {listing(classes.names)}. List the classes in the order of their "
                "codes with --classes, or add up the positive classes' scores and give --score-column"
            )
    if coded and "0" not in classes.numbers and str(len(classes)) in classes.numbers:  # labels count from 1
        order = np.argsort([classes.numbers.get(str(code + 1), 0) for code in range(len(classes))])
        return [[columns[code] for code in order] for columns in coded]
    sets: dict[str, dict[int, str]] = defaultdict(dict)
    for column in table.columns:
        if found := class_of_column(table, column, classes):
            sets[found[1]][found[0]] = column
    whole = [each for each in sets.values() if len(each) == len(classes)]
    return [[each[number] for number in sorted(each)] for each in whole]


def is_logit(column: str) -> bool:
    return re.search("logit|margin", column_key(column)) is not None


def class_outputs(table: pd.DataFrame, sets: list[list[str]], classes: Classes) -> tuple[Outputs, list[str]]:
    """The outputs, and the columns that they stand on. Of several sets, one must hold probabilities."""
    read = [(_outputs(table, columns, classes), columns) for columns in sets]
    (first, columns), *others = sorted(read, key=lambda each: each[0].probabilities is None)
    if not others:
        return first, columns
    second, second_columns = others[0]
    if len(others) > 1 or first.probabilities is None or not is_logit(second_columns[0]):
        raise InputError(
            f"{classes.path}: any of {listing(each[-1] for each in sets)} may be the score. Keep one set of "
            "columns, or give --score-column"
        )
    return Outputs(first.predicted, finer_margins(first, second.margins), first.probabilities), columns


def finer_margins(outputs: Outputs, margins: np.ndarray) -> np.ndarray:
    """Logits still rank the images whose probabilities round to 0 or 1. They serve if they rank alike."""
    for coarse, fine in zip(outputs.margins.T, margins.T, strict=True):
        ranked = np.exp(-np.logaddexp(0, -coarse[np.argsort(fine)]))
        if (np.maximum.accumulate(ranked) - ranked).max() > 0.02:
            return outputs.margins
    return margins


def _outputs(table: pd.DataFrame, columns: list[str], classes: Classes) -> Outputs:
    values = np.stack([numbers(table, column, classes.path) for column in columns], axis=1)
    total = values.sum(axis=1, keepdims=True)
    predicted, two = values.argmax(axis=1), len(classes) == 2
    probabilities = values.min() >= 0 and np.allclose(total, 1, atol=0.001 + 0.005 * len(classes))
    name = column_key(columns[-1])
    if "margin" in name:
        return Outputs(predicted, values)
    if "logit" in name or values.min() < 0 or ("output" in name and not probabilities):
        return Outputs(predicted, Outputs.of_logits(values).margins)
    # A share of votes ranks the images, but is no probability.
    if (two or values.max() > 1) and not np.allclose(total, 1, atol=1e-5):
        values = np.divide(values, total, out=np.full_like(values, 1 / len(classes)), where=total > 0)
    return Outputs(predicted, log_odds(values), values if probabilities else None)
