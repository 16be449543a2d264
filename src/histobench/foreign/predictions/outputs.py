"""A model's outputs in a user's table: hard labels, one score, or a column per class."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from histobench.core.errors import InputError
from histobench.core.outputs import Outputs
from histobench.foreign.predictions.class_scores import (
    class_columns,
    class_of_column,
    class_outputs,
    finer_margins,
    is_logit,
    log_odds,
    may_be_truth,
    worded_sets,
)
from histobench.foreign.predictions.classes import Classes, class_key
from histobench.foreign.predictions.options import Options
from histobench.tables.cells import SAMPLE_LINES
from histobench.tables.columns import (
    Source,
    find_column,
    lines,
    listing,
    matching_columns,
    numbers,
    parse_number,
)

PREDICTED_COLUMNS = [
    guess + what + form
    for guess in ("pred", "preds", "predict", "predicted", "prediction", "predictions", "ypred", "yhat")
    for what in ("", "label", "labels", "class", "classes")
    for form in ("", "name", "idx", "index", "id")
]
SCORE_COLUMNS = [
    prefix + word
    for prefix in ("", "y", "pred", "ypred", "predicted", "prediction")
    for word in ("score", "scores", "p", "prob", "probs", "proba", "probability", "logit", "logits", "margin")
]
# A class's score ranks nearly all of its predictions above the others, as a confidence does not.
_AGREEMENT = 0.8


@dataclass(frozen=True)
class _Score:
    """Of the positive class."""

    values: np.ndarray  # on the scale that --threshold cuts
    threshold: float | None  # None where the scale is unknown
    probabilities: bool
    title: str  # for messages
    margin: np.ndarray

    def outputs(self, predicted: np.ndarray) -> Outputs:
        return Outputs.of_positive(predicted, self.margin, self.values if self.probabilities else None)


def hard_columns(table: pd.DataFrame, path: Source, chosen: str | None, score: str | None) -> list[str]:
    """Those of predicted classes. A `y_pred` that holds fractions is a score."""
    chosen, score = (find_column(table, [], path, name) for name in (chosen, score))
    named = [chosen] if chosen else matching_columns(table, PREDICTED_COLUMNS)
    return [column for column in named if column != score and not _is_fractional(table[column])]


def _is_fractional(cells: pd.Series) -> bool:
    values = [parse_number(text) for text in cells.unique()[:SAMPLE_LINES] if text]
    return any(value % 1 > 0 for value in values) and 2 * np.isfinite(values).sum() > len(values)


def read_outputs(table: pd.DataFrame, label: pd.Series, classes: Classes, options: Options) -> Outputs:
    """`table` is without its columns of true labels. Margins are NaN if it has no scores."""
    hard = hard_columns(table, classes.path, options.prediction_column, options.score_column)
    predicted = _hard_labels(table, hard, classes) if hard else None
    read = _of_two if len(classes) == 2 else _of_many
    scores = table.drop(columns=hard)
    outputs = read(scores if options.score_column else _with_margins(scores), predicted, classes, options)
    if outputs is None:
        if predicted is None:
            which = f" of the {len(classes)} classes {listing(classes.names)}" * (len(classes) > 2)
            raise InputError(
                f"{classes.path}: no column holds predictions{which}. Call it 'predicted' or 'probability', "
                "or name it with --prediction-column or --score-column. "
                f"Unused columns: {listing(table, 20) or 'none'}"
            )
        outputs = Outputs(predicted.to_numpy(), np.full((len(table), len(classes)), np.nan))
    classes.check_direction(label.to_numpy(), outputs.predicted)
    return outputs


def _with_margins(table: pd.DataFrame) -> pd.DataFrame:
    """`histobench predict` writes each margin as `score`, beside its `probability`."""
    endings = [column.removeprefix("probability") for column in table if column.startswith("probability")]
    return table.rename(
        columns={f"score{end}": f"margin{end}" for end in endings if f"margin{end}" not in table}
    )


def _hard_labels(table: pd.DataFrame, columns: list[str], classes: Classes) -> pd.Series:
    first, *others = (classes.encode(table[column]) for column in columns)
    if not all(map(first.equals, others)):
        raise InputError(
            f"{classes.path}: the columns {listing(columns)} differ. Keep one, or give --prediction-column"
        )
    return first.rename(columns[0])


def _column_sets(table: pd.DataFrame, classes: Classes, options: Options) -> list[list[str]]:
    given = {classes.numbers[class_key(name)]: column for name, column in options.class_columns.items()}
    return [[given[number] for number in sorted(given)]] if given else class_columns(table, classes)


def _of_many(
    table: pd.DataFrame, predicted: pd.Series | None, classes: Classes, options: Options
) -> Outputs | None:
    if options.threshold is not None or options.score_column:
        raise InputError(
            f"{classes.path}: has {len(classes)} classes, which need a score each. One score, or a "
            "threshold, serves only two"
        )
    sets = _column_sets(table, classes, options)
    if not sets and predicted is not None and "0" in classes.numbers:  # words, where the labels are codes
        order = np.argsort([classes.numbers.get(str(code), 0) for code in range(len(classes))])
        whole = [list(each) for each in worded_sets(table) if len(each) == len(classes)]
        sets = [
            each
            for each in ([columns[code] for code in order] for columns in whole)
            if _are_highest(table, each, predicted, classes.path)
        ]
    if not sets:
        return None
    outputs, columns = class_outputs(table, sets, classes)
    if predicted is None:
        classes.notes.append(f"Predicted the first class with the highest of {listing(columns)}.")
        return outputs
    if (outputs.predicted == predicted).mean() < 0.5:
        fault = f"{listing(columns)} are seldom highest for the predicted class."
        classes.notes.append(fault if options.arrays else f"Not used: {fault}")
        if not options.arrays:
            return None
    return replace(outputs, predicted=predicted.to_numpy())


def _are_highest(table: pd.DataFrame, columns: list[str], predicted: pd.Series, path: Source) -> bool:
    values = np.stack([numbers(table, column, path) for column in columns], axis=1)
    return bool((values[np.arange(len(values)), predicted] == values.max(axis=1)).all())


def _of_two(
    table: pd.DataFrame, predicted: pd.Series | None, classes: Classes, options: Options
) -> Outputs | None:
    chosen = options.score_column or (options.prediction_column if predicted is None else None)
    if column := find_column(table, [], classes.path, chosen):
        is_plain = options.arrays and [*map(class_key, classes.names)] == ["0", "1"]  # as in scikit-learn
        score = _single_score(table, column, classes, None if is_plain else predicted)
    else:
        score = _find_score(table, classes, predicted, options)
    if predicted is not None and options.threshold is None:
        return (
            score.outputs(predicted.to_numpy())
            if score and _rises(score, predicted, classes, options)
            else None
        )
    if score is None and predicted is not None:
        raise InputError(f"{classes.path}: has no column of scores for --threshold to cut")
    return score.outputs(_cut(score, options.threshold, table.index, classes)) if score else None


def _cut(score: _Score, threshold: float | None, index: pd.Index, classes: Classes) -> np.ndarray:
    cut = score.threshold if threshold is None else threshold
    if cut is None:
        raise InputError(
            f"{classes.path}: {score.title} runs from {score.values.min():g} to {score.values.max():g}, so "
            "it holds no probabilities. Add a column 'predicted', or give --threshold"
        )
    if not (0 <= cut <= 1 if score.probabilities else np.isfinite(cut)):
        raise InputError(f"{classes.path}: --threshold {cut:g} is off the scale of {score.title}")
    negative, positive = classes.names
    classes.notes.append(f"Predicted {positive!r} where {score.title} exceeds {cut:g}.")
    if len(ties := index[score.values == cut]):
        classes.notes.append(f"Ties: {len(ties):,} ({lines(ties)}). A tie counts as {negative!r}.")
    return (score.values > cut).astype(int)


def _find_score(
    table: pd.DataFrame, classes: Classes, predicted: pd.Series | None, options: Options
) -> _Score | None:
    if sets := _column_sets(table, classes, options):
        return _paired_score(table, sets, classes)
    soft = [] if options.prediction_column else PREDICTED_COLUMNS
    single = matching_columns(table, soft + SCORE_COLUMNS)
    sides = {
        column: found[0]
        for column in table.columns
        if not may_be_truth(table[column], classes) and (found := class_of_column(table, column, classes))
    }
    if sorted(sides.values()) == [0, 1]:
        return _paired_score(table, [sorted(sides, key=sides.__getitem__)], classes)
    found_columns = [*single, *sides] or [column for column in table if column == "0"]
    found_columns = [c for c in found_columns if not may_be_truth(table[c], classes)]
    if not found_columns and predicted is not None:  # `prob_malignant`, where the labels are codes
        worded = [column for each in worded_sets(table) if len(each) <= 2 for column in each]
        values = {column: numbers(table, column, classes.path) for column in worded}
        found_columns = [each for each in worded if _separated_side(values[each], predicted) is not None][-1:]
    kinds = [[column for column in found_columns if is_logit(column) == logit] for logit in (False, True)]
    if any(not table[column].equals(table[kind[0]]) for kind in kinds for column in kind[1:]):
        raise InputError(
            f"{classes.path}: any of {listing(found_columns)} may be the score. Keep one, or give "
            "--score-column"
        )
    scores = [score for kind in kinds if kind if (score := _single_score(table, kind[0], classes, predicted))]
    if len(scores) < 2:
        return scores[0] if scores else None
    plain, logit = (score.outputs(score.values) for score in scores)
    return replace(scores[0], margin=finer_margins(plain, logit.margins)[:, 1])


def _single_score(
    table: pd.DataFrame, column: str, classes: Classes, predicted: pd.Series | None
) -> _Score | None:
    values = numbers(table, column, classes.path)
    probabilities = not is_logit(column) and bool(values.min() >= 0 and values.max() <= 1)
    side, _ = class_of_column(table, column, classes) or (None, "")
    if side is None and predicted is not None:
        side = _separated_side(values, predicted)
        whole = 1 if probabilities else 100
        if side is None and whole / 2 <= values.min() <= values.max() <= whole and predicted.nunique() > 1:
            classes.notes.append(f"Not used: column {column!r} is the confidence in the predicted class.")
            return None
    title, margin = f"column {column!r}", log_odds(values) if probabilities else values
    if (classes.plain_score_side() if side is None else side) == 0:
        values, title = (1 - values, f"1 minus {title}") if probabilities else (-values, f"minus {title}")
        margin = -margin
        classes.notes.append(f"Column {column!r} is read as the score of {classes.names[0]!r}, and reversed.")
    return _Score(
        values, 0.5 if probabilities else 0 if is_logit(column) else None, probabilities, title, margin
    )


def _paired_score(table: pd.DataFrame, sets: list[list[str]], classes: Classes) -> _Score:
    outputs, (negative, positive) = class_outputs(table, sets, classes)
    margin = outputs.margins[:, 1]
    share = f"the share of {positive!r} beside {negative!r}"
    if outputs.probabilities is not None:
        return _Score(outputs.probabilities[:, 1], 0.5, True, share, margin)
    down, up = (numbers(table, column, classes.path) for column in (negative, positive))
    if np.array_equal(margin, up - down) or np.array_equal(margin, up):
        return _Score(margin, 0, False, f"{positive!r} minus {negative!r}", margin)
    return _Score(
        np.divide(up, up + down, out=np.full_like(up, 0.5), where=up > -down), 0.5, False, share, margin
    )


def _separated_side(values: np.ndarray, predicted: pd.Series) -> int | None:
    """The class that was predicted wherever the values pass some threshold, if there is one."""
    up, down = values[predicted == 1], values[predicted == 0]
    if not (len(up) and len(down)):
        return None
    return 1 if up.min() >= down.max() else 0 if down.min() >= up.max() else None


def _rises(score: _Score, predicted: pd.Series, classes: Classes, options: Options) -> bool:
    """Whether the score may be used. One that is given in Python always is."""
    if not options.arrays and _separated_side(score.values, predicted) == 0:
        raise InputError(
            f"{classes.path}: column {predicted.name!r} is read as {classes.names[1]!r} just where "
            f"{score.title} is low, so the positive class is ambiguous. Write the classes' names, or give "
            "--positive NAME=CODE"
        )
    up, down = score.values[predicted == 1], score.values[predicted == 0]
    least = 0.5 if options.arrays or options.score_column else _AGREEMENT
    if len(up) and len(down) and _share_above(up, down) < least:
        fault = f"{score.title} does not rise with the predicted class."
        classes.notes.append(fault if options.arrays else f"Not used: {fault}")
        return options.arrays
    return True


def _share_above(up: np.ndarray, down: np.ndarray) -> float:
    """Of all pairs. A tie counts half."""
    up, down = np.sort(up), np.sort(down)
    return float(np.mean([np.searchsorted(down, up, side).mean() for side in ("left", "right")])) / len(down)
