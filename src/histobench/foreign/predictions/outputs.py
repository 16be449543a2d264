"""A model's outputs in a user's table: hard labels, a score, a column per class, or votes."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from histobench.core.errors import InputError
from histobench.foreign.predictions.classes import Classes, class_key
from histobench.tables.columns import (
    column_key,
    find_column,
    lines,
    listing,
    matching_columns,
    numbers,
    parse_number,
)

PREDICTION_COLUMNS = [
    guess + detail
    for guess in ("pred", "preds", "predict", "predicted", "prediction", "predictions", "ypred", "yhat")
    for detail in ("", "label", "labels", "class", "classes", "name", "idx", "index")
]
SCORE_COLUMNS = [
    prefix + word
    for prefix in ("", "y", "pred", "ypred", "predicted", "prediction")
    for word in ("score", "scores", "p", "prob", "probs", "proba", "probability", "logit", "logits")
]
# What may stand around the class in a column's name, as in `y_proba1` or `malignant_votes`.
_AFFIX = (
    r"(?:y?(?:pred|predicted|log)?(?:probability|proba|probs?|p|scores?|logits?|outputs?|softmax|votes?|count|n"
    r"|pred))?(?:of|for)?(?:class)?"
)
_SIDE_WORDS = {"positive": 1, "pos": 1, "negative": 0, "neg": 0}


@dataclass(frozen=True)
class Outputs:
    predicted: pd.Series
    score: pd.Series | None  # higher means positive
    probabilities: bool


@dataclass(frozen=True)
class _Score:
    values: pd.Series
    threshold: float | None  # None where the scale is unknown
    probabilities: bool
    title: str  # for messages


def read_outputs(
    table: pd.DataFrame,
    label: pd.Series,
    classes: Classes,
    prediction_column: str | None = None,
    score_column: str | None = None,
    threshold: float | None = None,
) -> Outputs:
    """`table` is without its columns of true labels. Notes go to `classes.notes`."""
    path = classes.path
    chosen = find_column(table, [], path, prediction_column)
    chosen_score = find_column(table, [], path, score_column)
    named = [chosen] if chosen else matching_columns(table, PREDICTION_COLUMNS)
    hard = [column for column in named if column != chosen_score and not _is_fractional(table[column])]
    soft = [column for column in named if column not in hard]
    predicted = _hard_labels(table, hard, classes) if hard else None
    if chosen_score or (chosen and soft):
        score = _single_score(table, chosen_score or soft[0], classes, predicted)
    else:
        score = _find_score(table.drop(columns=hard), soft, classes, predicted)
    if predicted is not None and threshold is None:
        score = score and _if_consistent(score, predicted, hard[0], classes)
    elif score:
        predicted = _cut(score, threshold, classes)
    elif predicted is not None:
        raise InputError(f"{path}: has no column of scores for --threshold to cut")
    else:
        raise InputError(
            f"{path}: no column holds predictions. Call it 'predicted' or 'probability', or name it with "
            f"--prediction-column or --score-column. Unused columns: {listing(table.columns, 20) or 'none'}"
        )
    classes.check_direction(label, predicted)
    return Outputs(predicted, score.values if score else None, bool(score and score.probabilities))


def _is_fractional(cells: pd.Series) -> bool:
    return any(parse_number(text) % 1 > 0 for text in cells.unique())


def _hard_labels(table: pd.DataFrame, columns: list[str], classes: Classes) -> pd.Series:
    first, *others = (classes.encode(table[column]) for column in columns)
    if not all(map(first.equals, others)):
        raise InputError(
            f"{classes.path}: the columns {listing(columns)} differ. Keep one, or give --prediction-column"
        )
    return first


def _cut(score: _Score, threshold: float | None, classes: Classes) -> pd.Series:
    cut = score.threshold if threshold is None else threshold
    if cut is None:
        raise InputError(
            f"{classes.path}: {score.title} runs from {score.values.min():g} to {score.values.max():g}, so "
            "it holds no probabilities. Add a column 'predicted', or give --threshold"
        )
    if not (0 <= cut <= 1 if score.probabilities else np.isfinite(cut)):
        raise InputError(f"{classes.path}: --threshold {cut:g} is off the scale of {score.title}")
    classes.notes.append(f"Predicted {classes.positive!r} where {score.title} exceeds {cut:g}.")
    ties = score.values.index[score.values == cut]
    if len(ties):
        classes.notes.append(f"Ties: {len(ties):,} ({lines(ties)}). A tie counts as {classes.negative!r}.")
    return (score.values > cut).astype(int)


def _find_score(
    table: pd.DataFrame, soft: list[str], classes: Classes, predicted: pd.Series | None
) -> _Score | None:
    single = soft + matching_columns(table, SCORE_COLUMNS)
    sides = {
        column: _side_named(table, column, classes)
        for column in table.columns
        if column not in single and not _may_be_truth(table[column], classes)
    }
    positive, negative = ([column for column in sides if sides[column] == side] for side in (1, 0))
    if len(positive) == len(negative) == 1:
        return _paired_score(table, positive[0], negative[0], classes)
    found = single + positive + negative or [column for column in sides if column == "0"]
    if any(not table[column].equals(table[found[0]]) for column in found[1:]):
        raise InputError(
            f"{classes.path}: any of {listing(found)} may be the score. Keep one, or give --score-column"
        )
    return _single_score(table, found[0], classes, predicted) if found else None


def _may_be_truth(cells: pd.Series, classes: Classes) -> bool:
    """A column `malignant` of zeros and ones, which as a score would be perfect."""
    is_class = column_key(cells.name).removeprefix("class") in (*classes.sides, *_SIDE_WORDS, "0", "1")
    return is_class and all(class_key(text) in ("0", "1") for text in cells.unique())


def _side_named(table: pd.DataFrame, column: str, classes: Classes) -> int | None:
    """The class of a column such as `Benign`, `p_malignant` or `y_proba1`."""
    if column == "0" and "1" not in table:  # pandas' name for a model's one output
        return None
    for key in (*classes.sides, *_SIDE_WORDS, "0", "1"):
        if re.fullmatch(_AFFIX + re.escape(key) + _AFFIX, column_key(column)):
            if key == "0" and (third := column.replace("0", "2")) in table:
                raise InputError(
                    f"{classes.path}: column {third!r} is of a third class, and scoring needs two. "
                    "Add up the positive classes' scores, and give --score-column"
                )
            return classes.side(key) if key in (*classes.sides, "0", "1") else _SIDE_WORDS[key]
    return None


def _single_score(
    table: pd.DataFrame, column: str, classes: Classes, predicted: pd.Series | None
) -> _Score | None:
    values = pd.Series(numbers(table, column, classes.path), index=table.index)
    is_logit = "logit" in column_key(column)
    probabilities = not is_logit and bool(values.between(0, 1).all())
    side = _side_named(table, column, classes)
    if side is None and predicted is not None:
        side = _separated_side(values, predicted)
        if side is None and probabilities and values.min() >= 0.5:
            classes.notes.append(f"Not used: column {column!r} is the confidence in the predicted class.")
            return None
    title = f"column {column!r}"
    if (classes.plain_score_side() if side is None else side) == 0:
        values, title = (1 - values, f"1 minus {title}") if probabilities else (-values, f"minus {title}")
        classes.notes.append(f"Column {column!r} is read as the score of {classes.negative!r}, and reversed.")
    return _Score(values, 0.5 if probabilities else 0 if is_logit else None, probabilities, title)


def _paired_score(table: pd.DataFrame, positive: str, negative: str, classes: Classes) -> _Score:
    up, down = (pd.Series(numbers(table, c, classes.path), index=table.index) for c in (positive, negative))
    if min(up.min(), down.min()) < 0 or re.search("logit|output", column_key(positive)):
        return _Score(up - down, 0, False, f"{positive!r} minus {negative!r}")
    # A share of votes ranks the images, but is no probability.
    probabilities = bool(np.allclose(up + down, 1, atol=0.011))
    title = f"the share of {positive!r} beside {negative!r}"
    return _Score((up / (up + down)).fillna(0.5), 0.5, probabilities, title)


def _separated_side(values: pd.Series, predicted: pd.Series) -> int | None:
    """The class that was predicted wherever the values pass some threshold, if there is one."""
    up, down = values[predicted == 1], values[predicted == 0]
    return 1 if up.min() >= down.max() else 0 if down.min() >= up.max() else None


def _if_consistent(score: _Score, predicted: pd.Series, column: str, classes: Classes) -> _Score | None:
    if _separated_side(score.values, predicted) == 0:
        raise InputError(
            f"{classes.path}: column {column!r} is read as {classes.positive!r} just where {score.title} is "
            "low, so the positive class is ambiguous. Write the classes' names, or give --positive NAME=CODE"
        )
    if score.values[predicted == 1].mean() < score.values[predicted == 0].mean():
        classes.notes.append(f"Not used: {score.title} does not rise with the predicted class.")
        return None
    return score
