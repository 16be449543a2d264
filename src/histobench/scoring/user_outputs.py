"""A model's outputs in a user's table: hard labels, a score, a column per class, or votes."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from histobench.core.errors import InputError
from histobench.scoring.user_classes import Classes, class_key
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
    for detail in ("", "label", "class", "name")
]
SCORE_COLUMNS = [
    prefix + word
    for prefix in ("", "y", "pred", "ypred", "predicted", "prediction")
    for word in ("score", "scores", "p", "prob", "probs", "proba", "probability", "logit", "logits")
]
_AFFIX = (
    r"(?:y?(?:pred)?(?:probability|proba|probs?|p|score|logit|votes?|count|n|pred))?(?:of|for)?(?:class)?"
)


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
    columns: list[str]


def read_outputs(
    table: pd.DataFrame,
    classes: Classes,
    prediction_column: str | None = None,
    score_column: str | None = None,
    threshold: float | None = None,
) -> Outputs:
    """`table` is without its columns of true labels. Notes go to `classes.notes`."""
    path, notes = classes.path, classes.notes
    chosen = find_column(table, [], path, prediction_column)
    chosen_score = find_column(table, [], path, score_column)
    named = [chosen] if chosen else matching_columns(table, PREDICTION_COLUMNS)
    hard = [column for column in named if column != chosen_score and not _is_fractional(table[column])]
    soft = [column for column in named if column not in hard]
    if chosen_score or (chosen and soft):
        score: _Score | None = _single_score(table, chosen_score or soft[0], classes)
    else:
        score = _find_score(table.drop(columns=hard), soft, classes)
    if hard and (threshold is None or score is None):
        if threshold is not None:
            raise InputError(f"{path}: has no column of scores for --threshold to cut")
        predicted = classes.encode(table[hard[0]])
        if any(not classes.encode(table[column]).equals(predicted) for column in hard[1:]):
            raise InputError(f"{path}: the columns {listing(hard)} differ. Choose with --prediction-column")
        if score and _contradicts(score, predicted):
            notes.append(f"Not used: {listing(score.columns)} does not rise with the predicted class.")
            score = None
        return Outputs(predicted, score.values if score else None, bool(score and score.probabilities))
    if score is None:
        raise InputError(
            f"{path}: no column holds predictions. Call it 'predicted' or 'probability', or name it with "
            f"--prediction-column or --score-column. Unused columns: {listing(table.columns, 20)}"
        )
    cut = score.threshold if threshold is None else threshold
    if cut is None:
        raise InputError(
            f"{path}: column {score.columns[0]!r} runs from {score.values.min():g} to "
            f"{score.values.max():g}, so it holds no probabilities. Add a column 'predicted', or give --threshold"
        )
    notes.append(
        f"Predicted {classes.positive!r} where the score from {listing(score.columns)} exceeds {cut:g}."
    )
    ties = table.index[score.values == cut]
    if len(ties):
        notes.append(f"Ties: {len(ties):,} ({lines(ties)}). A tie counts as {classes.negative!r}.")
    return Outputs((score.values > cut).astype(int), score.values, score.probabilities)


def _is_fractional(cells: pd.Series) -> bool:
    return any(parse_number(text) % 1 > 0 for text in cells.unique())


def _find_score(table: pd.DataFrame, soft: list[str], classes: Classes) -> _Score | None:
    single = soft + matching_columns(table, SCORE_COLUMNS)
    sides = {column: _side_named(column, classes) for column in table.columns if column not in single}
    positive = [column for column, side in sides.items() if side == 1]
    negative = [column for column, side in sides.items() if side == 0]
    if len(positive) == len(negative) == 1 and not (single and _is_one_hot(table, positive + negative)):
        return _paired_score(table, positive[0], negative[0], classes)
    found = single + positive + negative
    if any(not table[column].equals(table[found[0]]) for column in found[1:]):
        raise InputError(f"{classes.path}: any of {listing(found)} may be the score. Give --score-column")
    return _single_score(table, found[0], classes) if found else None


def _is_one_hot(table: pd.DataFrame, columns: list[str]) -> bool:
    return all(class_key(text) in ("0", "1") for column in columns for text in table[column].unique())


def _side_named(column: str, classes: Classes) -> int | None:
    """The class of a column such as `Benign`, `p_malignant` or `y_proba1`."""
    for key in (*classes.sides, "0", "1"):
        if re.fullmatch(_AFFIX + re.escape(key) + _AFFIX, column_key(column)):
            return classes.side(key)
    return None


def _single_score(table: pd.DataFrame, column: str, classes: Classes) -> _Score:
    values = pd.Series(numbers(table, column, classes.path), index=table.index)
    is_logit = "logit" in column_key(column)
    probabilities = not is_logit and bool(values.between(0, 1).all())
    side = _side_named(column, classes)
    if (classes.plain_score_side() if side is None else side) == 0:
        values = 1 - values if probabilities else -values
        classes.notes.append(f"Column {column!r} is read as the score of {classes.negative!r}, and reversed.")
    return _Score(values, 0.5 if probabilities else 0 if is_logit else None, probabilities, [column])


def _paired_score(table: pd.DataFrame, positive: str, negative: str, classes: Classes) -> _Score:
    up, down = (pd.Series(numbers(table, c, classes.path), index=table.index) for c in (positive, negative))
    columns, total = [positive, negative], up + down
    if min(up.min(), down.min()) < 0:
        return _Score(up - down, 0, False, columns)
    # A share of votes ranks the images, but is no probability.
    return _Score((up / total).fillna(0.5), 0.5, bool(np.allclose(total, 1, atol=0.011)), columns)


def _contradicts(score: _Score, predicted: pd.Series) -> bool:
    """Whether this is the score of the other class, or the confidence in whichever class was predicted."""
    up, down = score.values[predicted == 1], score.values[predicted == 0]
    is_confidence = score.probabilities and score.values.min() >= 0.5 and down.max() > up.min()
    return bool(is_confidence or up.mean() < down.mean())
