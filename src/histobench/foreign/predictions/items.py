"""What each row of a user's predictions is of: an image, a tile of a slide, a slide or a patient."""

from typing import NamedTuple

import pandas as pd

from histobench.foreign.images import identities
from histobench.tables.columns import filled, matching_columns

_PLACE_COLUMNS = ["loc_x", "loc_y"]  # of a tile on its slide
_REPEATS = 0.25  # where this share of the rows repeats a name, they are not mere repeats


class Items(NamedTuple):
    ids: pd.Series  # numbers, which are far quicker than names to sort and to compare
    kind: str  # image, slide or patient
    by_position: bool  # whether only its position tells a row from the others


def row_items(table: pd.DataFrame, runs: pd.DataFrame, names: pd.Series | None, kind: str) -> Items:
    """Many rows of one slide or patient in one run are its tiles."""
    if names is None:
        return Items(runs.groupby(["repeat", "seed"]).cumcount(), kind, True)
    keys, by_position = runs.assign(name=names), False
    if kind != "image":
        if columns := matching_columns(table, _PLACE_COLUMNS):
            keys["name"], kind = names + "/" + table[columns[0]] + "_" + table[columns[-1]], "image"
        if by_position := bool(keys.duplicated().mean() >= _REPEATS):  # some files have zeros for places
            keys["name"], kind = keys["name"] + "/" + keys.groupby([*keys]).cumcount().astype(str), "image"
    ids = pd.util.hash_array(keys["name"].to_numpy(object), categorize=False)
    return Items(pd.Series(ids, index=table.index), kind, by_position)


def image_names(typed: pd.Series, facts: pd.DataFrame) -> pd.Series:
    """A data set's names are unique, wherever the files lie. Other names may need their folders."""
    named = filled(facts["source"])
    if named.all() or not named.any():
        return identities(typed, by_name=bool(named.all()))
    return pd.concat([identities(typed[named], by_name=True), identities(typed[~named])])[typed.index]
