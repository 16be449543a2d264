"""What is known of the images that a user's table names: from the names, a manifest, or its own columns."""

import math
import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from histobench.core.errors import InputError
from histobench.core.formulas import unguarded
from histobench.datasets.entry import Identity
from histobench.datasets.identities import id_key, identify, may_identify
from histobench.datasets.settings import check_pattern
from histobench.tables.by_image import (
    PATIENT_COLUMNS,
    SLIDE_COLUMNS,
    find_patient_column,
    image_column,
    manifest_rows,
    path_key,
)
from histobench.tables.cells import SAMPLE_LINES
from histobench.tables.columns import (
    Source,
    filled,
    find_column,
    listing,
    map_distinct,
    parse_number,
    read_table,
)

# `source` is the data set's image that a file is, or was cut from. Unknown values are empty.
FACTS = ["source", "label", "patient", "slide", "group", "subtype"]
_IDS = ["patient", "slide", "group"]


def read_manifest(path: Path) -> pd.DataFrame:
    """With `pixels`, which copies share."""
    manifest = read_table(path)
    if not {"image", "path", "pixel_hash", "label", *_IDS} <= set(manifest.columns):
        raise InputError(f"{path}: not a study's manifest. Those are in results/<study>/manifests/")
    manifest = without_guards(manifest, manifest.columns)
    pixels = manifest["pixel_hash"]
    if "copy_of" in manifest:  # which joins near copies too, and no blank images
        pixels = manifest["copy_of"].where(filled(manifest["copy_of"]), manifest["image"])
    return manifest.assign(source=manifest["image"], pixels=pixels, subtype=manifest.get("subtype", ""))


def without_guards(table: pd.DataFrame, columns: Iterable[str]) -> pd.DataFrame:
    """Our stored tables, and so those made from them, have an apostrophe before a name such as `=1.png`."""
    guarded = [column for column in columns if "'" in "".join(table[column].tolist())]
    return table.assign(**{column: map_distinct(table[column], unguarded) for column in guarded})


def naming_column(table: pd.DataFrame, chosen: str | None, path: Source) -> tuple[str | None, str]:
    """The column that names the rows, if there is one, and whether they are images, slides or patients."""
    column = find_column(table, [], path, chosen) or image_column(table, path)
    if column:
        return column, "image"
    for item, names in (("slide", SLIDE_COLUMNS), ("patient", PATIENT_COLUMNS)):
        if column := find_column(table, names, path):
            return column, item
    top = table.head(SAMPLE_LINES)
    texts = [column for column, cells in top.items() if all(map(math.isnan, map(parse_number, cells)))]
    distinct = [column for column in texts if top[column].is_unique and (len(top) > 20 or column == "0")]
    return (distinct[0] if len(distinct) == 1 else None), "image"


def image_facts(
    cells: pd.Series, manifest: pd.DataFrame | None, path: Source, pattern: str | None = None
) -> pd.DataFrame:
    """`FACTS` of each cell's image, from the manifest if there is one, or else from its name."""
    if manifest is None:
        facts = _name_facts(cells)
    else:
        rows = manifest_rows(cells, manifest, path)
        facts = manifest[[*FACTS, "pixels"]].iloc[rows].set_axis(cells.index)
        facts = facts.mask(pd.Series(rows < 0, index=cells.index), "").astype(object)
    if pattern is not None:
        try:
            check_pattern(pattern)
        except ValueError as error:
            raise InputError(f"--pattern: {error}") from None
        facts[_IDS] = _name_facts(cells, pattern)[_IDS]
        if not filled(facts["group"]).any():
            raise InputError(f"{path}: --pattern matches no name. They start with {listing(cells.head(3))}")
    return facts


def no_facts(index: pd.Index) -> pd.DataFrame:
    return pd.DataFrame("", index=index, columns=FACTS, dtype=object)


def _name_facts(cells: pd.Series, pattern: str | None = None) -> pd.DataFrame:
    text = _joined(cells)
    if pattern is not None:
        codes, distinct = pd.factorize(cells)
        return _facts_table([identify(cell, pattern) for cell in distinct.tolist()], codes, cells.index)
    if not (may_identify(text[:1000]) or may_identify(text)):
        return no_facts(cells.index)
    paths = path_key(text).split("\0")
    # Tiles whose names differ only in a final number are identified once, if that number tells nothing.
    stems = [path.rstrip("0123456789") for path in paths]
    codes = pd.factorize(np.array(stems, dtype=object))[0]
    _, firsts, sizes = np.unique(codes, return_index=True, return_counts=True)
    found = [identify(paths[row]) for row in firsts]
    is_shared, source_stems = sizes == 1, [""] * len(found)
    for code in np.flatnonzero(sizes > 1):
        stem, known = stems[firsts[code]], found[code]
        number = paths[firsts[code]][len(stem) :]
        other_number = ("2" if number.startswith("1") else "1") + number
        other, source_stem = identify(stem + other_number), known.source.removesuffix(number)
        if known.group and other == known._replace(source=source_stem + other_number):
            is_shared[code], source_stems[code] = True, source_stem
        else:
            is_shared[code] = bool(known.group) and other == known
    sources = [
        source_stems[code] + path[len(stem) :] if source_stems[code] else found[code].source
        for code, path, stem in zip(codes.tolist(), paths, stems, strict=True)
    ]
    for row in np.flatnonzero(~is_shared[codes]):
        codes[row] = len(found)
        found.append(identify(paths[row]))
        sources[row] = found[-1].source
    return _facts_table(found, codes, cells.index).assign(
        source=pd.Series(sources, cells.index, dtype=object)
    )


def _facts_table(found: list[Identity], codes: np.ndarray, index: pd.Index) -> pd.DataFrame:
    known = pd.DataFrame(found, columns=Identity._fields, dtype=object)[FACTS]
    return (
        known.assign(**{fact: map_distinct(known[fact], id_key) for fact in _IDS}).iloc[codes].set_axis(index)
    )


def with_own_columns(
    facts: pd.DataFrame, table: pd.DataFrame, patient_column: str | None, path: Source
) -> pd.DataFrame:
    """Fill unknown patients and slides from the table's columns. A column that the user chose overrules."""
    if patient_column is None and filled(facts["group"]).all():
        return facts
    patient = find_patient_column(table, path, patient_column)
    slide = find_column(table, SLIDE_COLUMNS, path)
    own = no_facts(table.index) if slide is None else _ids(table[slide], "slide")
    if patient:
        chosen = _ids(table[patient], "patient", as_typed=patient_column is not None)["patient"]
        own["patient"] = own["group"] = _or(chosen, own["patient"])
        if slide:  # slides are often numbered within a patient, as 1, 2, 3 or A, B, C
            is_local = map_distinct(own["slide"], lambda name: 0 < len(name) < 3).astype(bool)
            own.loc[is_local, "slide"] = own["patient"][is_local] + "/" + own["slide"][is_local]
    elif not slide and {"task", "protocol", "group"} <= set(table.columns):  # elsewhere it means other things
        own["group"] = map_distinct(table["group"], id_key)
    merged = {fact: _or(facts[fact], own[fact]) for fact in _IDS}
    if patient_column is not None:
        merged |= {"patient": own["patient"], "group": own["group"]}
    return facts.assign(**merged)


def _ids(cells: pd.Series, kind: str, as_typed: bool = False) -> pd.DataFrame:
    """Of a column of slides or patients. An id may tell more: a TCGA slide's holds its patient's."""
    codes, distinct = pd.factorize(cells)
    typed = pd.Series(distinct, dtype=object)
    ids = no_facts(typed.index) if as_typed else _name_facts(typed)
    plain = map_distinct(typed, lambda text: id_key(path_key(text)))
    ids = ids.assign(**{fact: _or(ids[fact], plain) for fact in (kind, "group")})
    return ids[_IDS].iloc[codes].set_axis(cells.index)


def _or(first: pd.Series, second: pd.Series) -> pd.Series:
    known = filled(first)
    if known.all() or not known.any():
        return first if known.all() else second
    return first.where(known, second)


def identities(cells: pd.Series, within: pd.Series | int = 0, by_name: bool = False) -> pd.Series:
    """One spelling of each image: its name, or its path if two folders (`within` a part) hold one name."""
    text = "\0" + _joined(cells)
    bare = re.sub(r"\0[^\0]*[/\\]", "\0", text)
    names = _split(path_key(bare), cells.index)
    if by_name or len(bare) == len(text) or len(set(names.tolist())) == len(names):
        return names
    keys = pd.DataFrame({"name": names, "path": _split(path_key(text), cells.index), "within": within})
    foldered = keys[keys["path"] != names].drop_duplicates(["within", "path"])
    return keys["path"] if foldered.duplicated(["within", "name"]).any() else names


def _joined(cells: pd.Series) -> str:
    """One text, with a NUL between the cells and none within them."""
    text = "\0".join(cells.tolist())
    return text if text.count("\0") < len(cells) else "\0".join(cell.replace("\0", "") for cell in cells)


def _split(text: str, index: pd.Index) -> pd.Series:
    return pd.Series(
        np.fromiter(text.split("\0"), object, len(index) + 1)[1:], index, dtype=object, copy=False
    )
