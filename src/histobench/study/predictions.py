"""A model's stored predictions, checked: a hand edit or a bad merge must not become a score."""

import pandas as pd
from pandas.api.types import is_integer_dtype, is_numeric_dtype

from histobench.core.errors import InputError
from histobench.core.formats import PREDICTION_COLUMNS
from histobench.study.results import Results


def predictions_by_test_set(results: Results, model: str) -> dict[tuple[str, str], pd.DataFrame]:
    """By task and protocol."""
    table = results.predictions(model)
    if fault := _fault(table):
        raise InputError(f"{results.predictions_file(model)}: damaged, or not written by histobench: {fault}")
    return dict(iter(table.groupby(["task", "protocol"])))


def _fault(table: pd.DataFrame) -> str | None:
    if missing := [column for column in PREDICTION_COLUMNS if column not in table]:
        return f"it has no column '{missing[0]}'"
    if table.empty:
        return "it has no rows"
    if not table[["label", "predicted"]].isin([0, 1]).all(axis=None):
        return "a label or a prediction is neither 0 nor 1"
    if not (
        all(map(is_integer_dtype, table.dtypes[["repeat", "fold", "seed"]]))
        and is_numeric_dtype(table["score"])
    ):
        return "a repeat, fold, seed or score is no number"
    if table.duplicated(["task", "protocol", "repeat", "seed", "image"]).any():
        return "it tests an image twice in one repeat"
    return None
