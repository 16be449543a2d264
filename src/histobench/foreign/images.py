"""What is known of the images that a user's table names: from the names, a manifest, or its own columns."""

import re
from pathlib import Path
from sys import intern

import numpy as np
import pandas as pd

from histobench.core.errors import InputError
from histobench.datasets.layouts.breakhis import parse_name
from histobench.datasets.layouts.osteosarcoma import tile_name
from histobench.tables.by_image import (
    PATIENT_COLUMNS,
    SLIDE_COLUMNS,
    image_key,
    manifest_rows,
    path_key,
)
from histobench.tables.columns import find_column, folded, map_distinct, read_table

# `source` is the data set's image that a file is, or was cut from. Unknown values are empty.
FACTS = ["source", "label", "patient", "slide", "group"]

_BREAKHIS = re.compile(r"sob_[bm]_[a-z]+-\d+-\d+[a-z]*-\d+-\d+")  # also inside `aug_<name>_crop3`


def read_manifest(path: Path) -> pd.DataFrame:
    manifest = read_table(path)
    if not {"image", "path", "pixel_hash", *FACTS[1:]} <= set(manifest.columns):
        raise InputError(f"{path}: not a study's manifest. Those are in results/<study>/manifests/")
    return manifest


def image_facts(cells: pd.Series, manifest: pd.DataFrame | None, path: Path) -> pd.DataFrame:
    """`FACTS` of each cell's image, from the manifest if there is one, or else from its name."""
    if manifest is not None:
        rows = manifest_rows(cells, manifest, path)
        facts = manifest.assign(source=manifest["image"])[[*FACTS, "pixel_hash"]].iloc[rows]
        return facts.set_axis(cells.index).mask(pd.Series(rows < 0, index=cells.index), "").astype(object)
    codes, distinct = pd.factorize(cells)
    known = np.array([_name_facts(image_key(cell)) for cell in distinct.tolist()], dtype=object)
    return pd.DataFrame(known[codes], index=cells.index, columns=FACTS, dtype=object)


def _name_facts(key: str) -> tuple[str, ...]:
    if (found := _BREAKHIS.search(key)) and (name := parse_name(found[0])):
        return name.stem, intern(name.label), intern(name.case), intern(name.slide), intern(name.case)
    if tile := tile_name(key):
        slide = intern(tile.rsplit("-", 2)[0])
        return tile, "", intern(slide.rpartition("-")[0]), slide, slide
    return ("",) * len(FACTS)


def with_own_columns(
    facts: pd.DataFrame, table: pd.DataFrame, patient_column: str | None, path: Path
) -> pd.DataFrame:
    """Fill unknown patients and slides from the table's columns. A column that the user chose overrules."""
    if patient_column is None and (facts["group"] != "").all():
        return facts
    patient = find_column(table, PATIENT_COLUMNS, path, patient_column)
    slide = find_column(table, SLIDE_COLUMNS, path)
    # Many tables call something else `group`.
    is_ours = {"task", "protocol", "group"} <= set(table.columns)
    filled = {}
    for fact, column in (("patient", patient), ("slide", slide), ("group", patient or slide)):
        if column := column or ("group" if is_ours and fact == "group" else None):
            own = map_distinct(table[column], _id_key)
            overrules = patient_column is not None and column == patient
            filled[fact] = own if overrules else facts[fact].where(facts[fact] != "", own)
    if patient and slide:  # slides are often numbered within a patient, as 1, 2, 3 or A, B, C
        is_local = (facts["slide"] == "") & filled["slide"].str.len().between(1, 2)
        filled["slide"] = filled["slide"].mask(is_local, filled["patient"] + "/" + filled["slide"])
    return facts.assign(**filled).astype(object)


def _id_key(text: str) -> str:
    """The same however a spreadsheet rewrote it: `007`, `7` and `7.0` are one patient."""
    key = folded(text).upper()
    number = re.fullmatch(r"0*(\d+)(?:[.,]0+)?", key)
    return number[1] if number else "" if key in ("NAN", "N/A", "#N/A") else key


def identities(cells: pd.Series, within: pd.Series | int = 0) -> pd.Series:
    """One spelling of each image: its name, or its path if two folders (`within` a part) hold one name."""
    names = map_distinct(cells, image_key)
    keys = pd.DataFrame({"name": names, "path": map_distinct(cells, path_key), "within": within}, cells.index)
    foldered = keys[keys["path"] != keys["name"]].drop_duplicates(["within", "path"])
    return keys["path"] if foldered.duplicated(["within", "name"]).any() else names
