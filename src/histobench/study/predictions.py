"""A model's stored predictions, checked: a hand edit or a bad merge must not become a score."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from pandas.api.types import is_integer_dtype, is_numeric_dtype

from histobench.core.errors import InputError
from histobench.core.formats import PREDICTION_COLUMNS
from histobench.core.outputs import Outputs

_NUMBERS = ["repeat", "fold", "seed", "label", "predicted"]


def by_test_set(
    table: pd.DataFrame, where: object, classes: Mapping[str, int], probabilities: bool
) -> dict[tuple[str, str], pd.DataFrame]:
    """By task and protocol. `classes` has the number of each task's."""
    if fault := _fault(table, classes, probabilities):
        raise InputError(f"{where}: damaged, or not written by histobench: {fault}")
    return dict(iter(table.groupby(["task", "protocol"])))


def _fault(table: pd.DataFrame, classes: Mapping[str, int], probabilities: bool) -> str | None:
    if missing := [column for column in PREDICTION_COLUMNS if column not in table]:
        return f"it has no column '{missing[0]}'"
    if table.empty:
        return "it has no rows"
    count = table["task"].map(classes)
    if count.isna().any():
        return f"the study has no task '{table['task'][count.isna()].iloc[0]}'"
    outputs = [column for each in count.unique() for column in _output_columns(each, probabilities)]
    if missing := [column for column in outputs if column not in table]:
        return f"it has no column '{missing[0]}'"
    if not (
        all(map(is_integer_dtype, table.dtypes[_NUMBERS]))
        and all(map(is_numeric_dtype, table.dtypes[outputs]))
    ):
        return "a repeat, fold, seed, class or score is no number"
    if not all(table[column].between(0, count - 1).all() for column in ("label", "predicted")):
        return "a label or a prediction is none of its task's classes"
    if table.duplicated(["task", "protocol", "repeat", "seed", "image"]).any():
        return "it tests an image twice in one repeat"
    return None


def _output_columns(classes: int, probabilities: bool) -> list[str]:
    nothing = np.empty((0, classes))
    return list(Outputs(np.empty(0), nothing, nothing if probabilities else None).columns())
