"""What is known of the images that a user's table names: from the names, a manifest, or its own columns."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from histobench.core.errors import InputError
from histobench.core.formulas import unguarded
from histobench.datasets.entry import Identity
from histobench.datasets.identities import id_key, identify, joined_groups, may_identify, refuse_rounded
from histobench.datasets.layouts.folders import Settings as FolderLayout
from histobench.datasets.settings import check_pattern
from histobench.tables.by_image import (
    PATIENT_COLUMNS,
    SLIDE_COLUMNS,
    find_patient_column,
    image_column,
    looks_like_image,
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
    cells: pd.Series,
    manifest: pd.DataFrame | None,
    path: Source,
    pattern: str | None = None,
    sources: bool = True,
) -> pd.DataFrame:
    """`FACTS` of each cell's image, from the manifest if there is one, or else from its name.

    Without `sources`, a name's source only says that it has one, which is quicker.
    """
    if manifest is None:
        facts = _name_facts(cells, sources=sources)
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


def _name_facts(cells: pd.Series, pattern: str | None = None, sources: bool = False) -> pd.DataFrame:
    if pattern is not None:
        codes, distinct = pd.factorize(cells)
        return _facts_table([identify(cell, pattern) for cell in distinct.tolist()], codes, cells.index)
    names = cells.tolist()
    if not (may_identify("\0".join(names[:SAMPLE_LINES])) or may_identify("\0".join(names))):
        return no_facts(cells.index)
    # Tiles whose names differ only in a final number are identified once, if that number tells nothing.
    ending = Path(names[0]).suffix
    ending = ending if looks_like_image(ending) else ""
    stem_of_row = (name.removesuffix(ending).rstrip("0123456789") for name in names)
    codes, stems = pd.factorize(np.fromiter(stem_of_row, object, len(names)))
    a_row, sizes = np.empty(len(stems), int), np.bincount(codes)
    a_row[codes] = np.arange(len(codes))
    found = [identify(path_key(names[row])) for row in a_row]
    is_shared, source_stems = sizes == 1, np.full(len(found), "", object)
    for code in np.flatnonzero(sizes > 1):
        stem, known = stems[code], found[code]
        number = names[a_row[code]].removesuffix(ending)[len(stem) :]
        other_number = ("2" if number.startswith("1") else "1") + number
        other, source_stem = identify(path_key(stem + other_number)), known.source.removesuffix(number)
        if known.group and other == known._replace(source=source_stem + other_number):
            is_shared[code], source_stems[code] = True, source_stem
        else:
            is_shared[code] = bool(known.group) and other == known
    numbered = np.flatnonzero((filled(source_stems) & sources)[codes])
    own_sources = [
        source_stems[code] + names[row].removesuffix(ending)[len(stems[code]) :]
        for row, code in zip(numbered, codes[numbered].tolist(), strict=True)
    ]
    for row in np.flatnonzero(~is_shared[codes]):
        codes[row] = len(found)
        found.append(identify(path_key(names[row])))
    facts = _facts_table(found, codes, cells.index)
    facts.iloc[numbered, FACTS.index("source")] = np.array(own_sources, object)
    return facts


def _facts_table(found: list[Identity], codes: np.ndarray, index: pd.Index) -> pd.DataFrame:
    known = pd.DataFrame(found, columns=Identity._fields, dtype=object)[FACTS]
    return (
        known.assign(**{fact: map_distinct(known[fact], id_key) for fact in _IDS}).iloc[codes].set_axis(index)
    )


def with_own_columns(
    facts: pd.DataFrame, table: pd.DataFrame, patient_column: str | None, path: Source
) -> pd.DataFrame:
    """Fill unknown patients and slides from the table's columns. A column that the user chose overrules.

    Beside patients that are known already, a column's are kept as `listed`, for `joined_by_listing`.
    """
    if patient_column is None and filled(facts["group"]).all():
        with suppress(InputError):  # two columns differ
            if patient := find_patient_column(table, path):
                return facts.assign(listed=_ids(table[patient], "patient")["patient"])
        return facts
    patient = find_patient_column(table, path, patient_column)
    slide = find_column(table, SLIDE_COLUMNS, path)
    if column := patient or slide:
        refuse_rounded(table[column], path)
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
    elif patient:
        merged["listed"] = own["patient"]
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


def with_folders(facts: pd.DataFrame, paths: pd.Series) -> pd.DataFrame:
    """Where nothing else names a patient or a slide, folders may, as in `tumour/P01/1.png`."""
    if filled(facts["group"]).any():
        return facts
    codes, folders = pd.factorize(folders_of(paths))
    probes = [f"{folder}/x" for folder in folders]
    try:
        entries = {entry.path: entry for entry in FolderLayout.model_construct().entries(Path(), probes)}
    except InputError:  # the folders do not tell
        return facts
    if not all(re.search(r"\d", entry.group) for entry in entries.values() if entry.group):  # data sets
        return facts
    found = [
        Identity(patient=each.patient, slide=each.slide, group=each.group) if each else Identity()
        for each in map(entries.get, probes)
    ]
    return facts.assign(**_facts_table(found, codes, paths.index)[_IDS])


def folders_of(paths: pd.Series) -> pd.Series:
    folders = [path.replace("\\", "/").rpartition("/")[0] for path in paths.tolist()]
    return pd.Series(folders, index=paths.index, dtype=object)


def joined_by_listing(facts: pd.DataFrame, fact: str) -> pd.Series:
    """Patients or groups that the names tell apart are one where the table lists one patient."""
    if "listed" not in facts:
        return facts[fact]
    pairs = facts.loc[filled(facts["listed"].fillna("")), [fact, "listed"]].drop_duplicates()
    own = pairs[fact].tolist()
    links = [rows.tolist() for rows in pairs.groupby("listed").indices.values()]
    joined = dict(zip(own, joined_groups(own, links), strict=True))
    return map_distinct(facts[fact], lambda name: joined.get(name, name))


def identities(cells: pd.Series, within: pd.Series | int = 0, by_name: bool = False) -> pd.Series:
    """One spelling of each image: its name, or its path if two folders (`within` a part) hold one name."""
    paths = cells.tolist()
    bare = [path.rpartition("/")[2].rpartition("\\")[2] for path in paths]
    names = _path_keys(bare, cells.index)
    if by_name or bare == paths or len(set(names.tolist())) == len(names):
        return names
    keys = pd.DataFrame({"name": names, "path": _path_keys(paths, cells.index), "within": within})
    foldered = keys[keys["path"] != names].drop_duplicates(["within", "path"])
    return keys["path"] if foldered.duplicated(["within", "name"]).any() else names


def _path_keys(paths: list[str], index: pd.Index) -> pd.Series:
    keys = path_key("\0".join(paths)).split("\0")
    if len(keys) != len(paths):  # a cell holds a NUL
        keys = list(map(path_key, paths))
    return pd.Series(np.fromiter(keys, object, len(keys)), index, dtype=object, copy=False)
