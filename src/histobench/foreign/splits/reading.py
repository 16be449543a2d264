"""How the user's tables and folders fit together: as the parts of one split, or as separate splits."""

from collections import defaultdict
from pathlib import Path

import pandas as pd

from histobench.core.errors import InputError
from histobench.foreign.images import identities
from histobench.foreign.predictions.truth import USUAL_NEGATIVE, USUAL_POSITIVE
from histobench.foreign.splits.parts import beside_part, part_titles
from histobench.foreign.splits.sources import SourceReader
from histobench.tables.by_image import part_named
from histobench.tables.columns import Source, filled, listing, map_distinct

Sources = dict[Source, pd.DataFrame]


def joined(sources: Sources, reader: SourceReader) -> pd.DataFrame:
    """All rows, each with its `split` and `part`."""
    given = list(sources)
    sources = _name_parts(sources, reader)
    whole = {path: rows for path, rows in sources.items() if rows["part"].nunique() > 1}
    parts = _files_as_parts({path: rows for path, rows in sources.items() if path not in whole}, reader.notes)
    rows = pd.concat([*_as_separate_splits(whole), *parts], ignore_index=True)
    rows["split"] = map_distinct(rows["split"] + " " + rows.pop("fold"), lambda name: " ".join(name.split()))
    parts_of = rows.groupby("split", sort=False)["part"].unique()
    if "" in parts_of and len(parts_of) > 1 and len(parts_of[""]) == 1:
        # One test set for all folds.
        common, others = rows[rows["split"] == ""], parts_of.drop("")
        if lacking := [split for split, found in others.items() if parts_of[""][0] not in found]:
            copies = [common.assign(split=split) for split in lacking]
            rows, parts_of = pd.concat([rows[rows["split"] != ""], *copies], ignore_index=True), others
            parts_of = rows.groupby("split", sort=False)["part"].unique()
    for split, found in parts_of.items():
        if len(found) < 2:
            where = f" in {split!r}" if split else ""
            raise InputError(
                f"{listing(given)}: all images{where} are in one part. Give the other parts' files or "
                "folders too, or name the column of parts with --part-column"
            )
    return rows


def _name_parts(sources: Sources, reader: SourceReader) -> Sources:
    """Where no name says train or test, each file or folder is a part."""
    unparted = not any(filled(rows["part"]).any() for rows in sources.values())
    if unparted and all(rows["fold"].nunique() > 1 for rows in sources.values()):
        reader.notes.append("No part is named, so each fold is a part.")
        sources = {path: rows.assign(part=rows["fold"], fold="") for path, rows in sources.items()}
    if len({part for rows in sources.values() for part in rows["part"].unique()} - {""}) < 2:
        if len(sources) > 1:
            return {path: rows.assign(part=str(path), fold="") for path, rows in sources.items()}
        return {
            path: rows.assign(part=rows["part"].replace("", Path(path).name))
            for path, rows in sources.items()
        }
    named = {}
    folders = [path for path in sources if isinstance(path, Path) and path.is_dir()]
    for path, rows in sources.items():
        placed = filled(rows["part"])
        if not placed.any() and path in folders and len(folders) < len(sources):
            reader.image_folders.append(Path(path))
        elif not placed.any():
            named[path] = rows.assign(part=str(path))
        else:
            named[path] = _one_split_unless_repeated(rows[placed], path, reader.notes)
            if len(left := rows["image"][~placed]):
                reader.notes.append(f"{path}: {len(left):,} in no part, and left out: {listing(left)}.")
    return named


def _one_split_unless_repeated(rows: pd.DataFrame, path: Source, notes: list[str]) -> pd.DataFrame:
    """Folds that deal out the images beside a fixed test part are parts of one more split."""
    if rows["fold"].nunique() < 2:
        return rows
    folds = rows["fold"].groupby([rows["split"], identities(rows["image"], by_name=True)]).nunique()
    if (folds > 1).mean() >= 0.5:
        return rows
    notes.append(f"{path}: most images are in one fold only, so parts and folds are checked apart.")
    dealt = rows[(rows["part"] == "train") & (rows["fold"] != "")]
    dealt = dealt[dealt.groupby("split")["fold"].transform("nunique") > 1]
    return pd.concat([rows.assign(fold=""), dealt.assign(part=dealt["fold"], fold="folds of train")])


def _files_as_parts(sources: Sources, notes: list[str]) -> list[pd.DataFrame]:
    """`train_40x` and `test_40x` are one split, and `train_100x` and `test_100x` another."""
    families: dict[tuple[Path, str], list[Source]] = defaultdict(list)
    stems = {}
    for path, rows in sources.items():
        file, part = Path(path), rows["part"].iloc[0]
        words = [word for word in Path(file.name.replace("_", " ")).stem.split() if not _is_class(word)]
        stems[path] = " ".join(words) if part_named(" ".join(words)) == part else part
        if part_named(file.stem) == part:
            families[file.parent, beside_part(stems[path])].append(path)
    whole = {
        key: each
        for key, each in families.items()
        if len({sources[path]["part"].iloc[0] for path in each}) > 1
    }
    has_folds = any(filled(rows["fold"]).any() for rows in sources.values())
    if len(whole) < 2:
        whole = {}
    names: dict[Source, str] = {}
    for (folder, rest), each in whole.items():
        apart = str(folder) if len({key[0] for key in whole}) > 1 else ""
        names |= dict.fromkeys(each, f"{apart} {rest}".strip() or str(folder.resolve().name))
    if whole and not has_folds:
        notes.append(
            f"By their names, the files are {len(whole)} separate splits, and each is checked on its own."
        )
    by_split: dict[str, list[Source]] = defaultdict(list)
    for path, rows in sources.items():
        by_split[names.get(path) or rows["fold"].iloc[0]].append(path)
    tables = []
    for each in by_split.values():
        titles = part_titles(stems[path] for path in each)
        for path in each:
            rows = sources[path]
            if part_named(rows["part"].iloc[0]) and rows["part"].iloc[0] != str(path):
                rows = rows.assign(part=titles[stems[path]])
            if path in names and rows["fold"].nunique() == 1:
                rows = rows.assign(fold=names[path])
            tables.append(rows)
    return tables


def _is_class(word: str) -> bool:
    return word.isalpha() and word.lower() in USUAL_POSITIVE | USUAL_NEGATIVE | {"tumour"}


def _as_separate_splits(sources: Sources) -> list[pd.DataFrame]:
    """Each source is a whole split. Its path joins the name unless the names differ already."""
    names = [rows[["split", "fold"]].drop_duplicates() for rows in sources.values()]
    if len(names) < 2 or not pd.concat(names).duplicated().any():
        return list(sources.values())
    return [
        rows.assign(split=f"{path} " + rows["split"], fold=rows["fold"] if rows["fold"].nunique() > 1 else "")
        for path, rows in sources.items()
    ]
