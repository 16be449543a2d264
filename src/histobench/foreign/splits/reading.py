"""Anybody's split, from tables or folders, as one row per listed image."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from histobench.core.errors import InputError
from histobench.foreign.images import image_facts, with_own_columns
from histobench.images.files import SUFFIXES, find_files
from histobench.tables.by_image import (
    PART_COLUMNS,
    image_key,
    looks_like_image,
    part_named,
    read_image_table,
)
from histobench.tables.cells import SAMPLE_LINES
from histobench.tables.columns import find_column, folded, lines, listing, map_distinct, matching_columns

_TABLES = (".csv", ".tsv", ".txt", ".xlsx")
_SPLIT_COLUMNS = ["task", "protocol", "repeat", "repetition", "seed", "run", "trial"]
_FOLD_COLUMNS = ["fold", "kfold", "foldid", "foldnumber", "cvfold"]
_FOLD = re.compile(r"(?:fold|split)[ _-]?(\d+)", re.IGNORECASE)


@dataclass
class SplitReader:
    """Rows have `split`, `fold`, `part`, `image` (as typed), `file` (if on disk) and user_images.FACTS."""

    image_column: str | None = None
    part_column: str | None = None
    patient_column: str | None = None
    manifest: pd.DataFrame | None = None
    image_folders: list[Path] = field(default_factory=list)  # hold the images that tables name
    notes: list[str] = field(default_factory=list)

    def read(self, paths: list[Path]) -> pd.DataFrame:
        sources: dict[Path, pd.DataFrame] = {}
        for path in paths:
            sources |= self._folder(path) if path.is_dir() else {path: self._table(path)}
        sources = self._name_parts(sources)
        if len(sources) > 1 and all(rows["part"].nunique() > 1 for rows in sources.values()):
            sources = _as_separate_splits(sources)
        rows = pd.concat(sources.values(), ignore_index=True)
        rows["split"] = (rows["split"] + " " + rows.pop("fold")).str.strip()
        for split, parts in rows.groupby("split", sort=False)["part"].unique().items():
            if len(parts) < 2:
                where = f" in {split!r}" if split else ""
                raise InputError(
                    f"{listing(paths)}: all images{where} are in one part. Give the other parts' files or "
                    "folders too, or name the column of parts with --part-column"
                )
        return rows

    def _name_parts(self, sources: dict[Path, pd.DataFrame]) -> dict[Path, pd.DataFrame]:
        """Where no name says train or test, each file or folder is a part."""
        if len({part for rows in sources.values() for part in rows["part"].unique()} - {""}) < 2:
            if len(sources) > 1:
                return {path: rows.assign(part=str(path), fold="") for path, rows in sources.items()}
            ((path, rows),) = sources.items()
            if rows["fold"].nunique() > 1 and (rows["part"] == "").all():
                self.notes.append("No part is named, so each fold is a part.")
                return {path: rows.assign(part=rows["fold"], fold="")}
            return {path: rows.assign(part=rows["part"].replace("", path.name))}
        named = {}
        for path, rows in sources.items():
            unplaced = rows["part"] == ""
            if unplaced.all() and path.is_dir() and not all(map(Path.is_dir, sources)):
                self.image_folders.append(path)
            elif unplaced.all():
                named[path] = rows.assign(part=str(path))
            else:
                named[path] = self._one_split_unless_repeated(rows[~unplaced], path)
                if unplaced.any():
                    left = rows["image"][unplaced]
                    self.notes.append(f"{path}: {len(left):,} in no part, and left out: {listing(left)}.")
        return named

    def _one_split_unless_repeated(self, rows: pd.DataFrame, path: Path) -> pd.DataFrame:
        """Folds that deal out the images beside a fixed test part are parts of one more split."""
        if rows["fold"].nunique() < 2:
            return rows
        names = map_distinct(rows["image"], image_key)
        folds = rows["fold"].groupby([rows["split"], names]).nunique()
        if (folds > 1).mean() >= 0.5:
            return rows
        self.notes.append(f"{path}: most images are in one fold only, so parts and folds are checked apart.")
        dealt = rows[(rows["part"] == "train") & (rows["fold"] != "")]
        dealt = dealt[dealt.groupby("split")["fold"].transform("nunique") > 1]
        return pd.concat([rows.assign(fold=""), dealt.assign(part=dealt["fold"], fold="folds of train")])

    def _facts(self, images: pd.Series, path: Path) -> pd.DataFrame:
        """An image that the manifest lacks may still tell its case by its name."""
        facts = image_facts(images, self.manifest, path)
        if self.manifest is not None and (unlisted := facts["source"] == "").any():
            facts.update(image_facts(images[unlisted], None, path))
        return facts

    def _folder(self, folder: Path) -> dict[Path, pd.DataFrame]:
        files = find_files(folder, SUFFIXES + _TABLES)
        images = pd.Series([file for file in files if file.lower().endswith(SUFFIXES)], dtype=object)
        parts = _from_folders(images, _part_of_folder).replace("", part_named(folder.resolve().name) or "")
        tables = [
            folder / file
            for file in files
            if file.lower().endswith(_TABLES)
            and not Path(file).name.upper().startswith(("README", "LICEN", "~$"))
            and (images.empty or re.search("fold|split", file, re.IGNORECASE) or part_named(Path(file).stem))
            and (images.empty or "/" not in file)
        ]
        if tables and (parts == "").all():
            self.image_folders += [folder] * (not images.empty)
            return {table: self._table(table) for table in tables}
        if images.empty:
            raise InputError(f"{folder}: holds no images and no tables")
        rows = self._facts(images, folder).assign(
            image=images,
            file=[str(folder / image) for image in images],
            part=parts,
            split="",
            fold=_from_folders(images, _fold_named).replace("", _fold_of_path(folder)),
        )
        return {folder: rows}

    def _table(self, path: Path) -> pd.DataFrame:
        table, image_column = read_image_table(path, self.image_column)
        table = self._image_rows(table, image_column, path)
        images = table[image_column]
        facts = with_own_columns(self._facts(images, path), table, self.patient_column, path)
        part_columns = self._part_columns(table.drop(columns=image_column), path)
        others = table.drop(columns=part_columns)
        fold_column = find_column(others, _FOLD_COLUMNS, path)
        if part_columns == ["column 4"] and image_column == "column 1":  # mkfold's name|mag|fold|part
            fold_column = "column 3"
        keys = [column.lower() + " " + others[column] for column in matching_columns(others, _SPLIT_COLUMNS)]
        rows = facts.assign(
            image=images,
            file="",
            split=sum((" " + key for key in keys[1:]), keys[0]) if keys else "",
            fold=map_distinct(table[fold_column], _fold_cell) if fold_column else _fold_of_path(path),
        )
        if not part_columns:
            part = part_named(path.stem)
            return rows.assign(part=part or _from_folders(images, _part_of_folder))
        if len(part_columns) == 1:
            return rows.assign(part=_parts(table[part_columns[0]]))
        return pd.concat(
            [rows.assign(part=_parts(table[column]), split=column) for column in part_columns],
            ignore_index=True,
        )

    def _image_rows(self, table: pd.DataFrame, image_column: str, path: Path) -> pd.DataFrame:
        """Without rows that name no image, such as a total below the last."""
        names = table[image_column]
        kept = names != ""
        if 2 * sum(map(looks_like_image, names.head(SAMPLE_LINES))) > min(len(names), SAMPLE_LINES):
            last = next(line for line in names.index[::-1] if looks_like_image(names[line]))
            kept &= (names.index <= last) | (table != "").all(axis=1) & (table.shape[1] > 1)
        if not kept.any():
            raise InputError(f"{path}: column {image_column!r} is empty")
        if not kept.all():
            self.notes.append(f"{path}: no image is named on {lines(table.index[~kept])}.")
        return table[kept]

    def _part_columns(self, table: pd.DataFrame, path: Path) -> list[str]:
        """Several are several splits, as in a column per fold."""
        if chosen := find_column(table, [], path, self.part_column):
            return [chosen]
        spread = table.iloc[:: max(1, len(table) // SAMPLE_LINES)]
        named = matching_columns(table, PART_COLUMNS)
        worded = [
            column
            for column, cells in spread.items()
            if any(cell.isalpha() and part_named(cell) for cell in cells)
            or (column in named and any(map(part_named, cells)))
        ]
        return worded or ([] if part_named(path.stem) else named)


def _parts(cells: pd.Series) -> pd.Series:
    return map_distinct(cells, lambda text: part_named(text) or folded(text))


def _from_folders(images: pd.Series, read: Callable[[str], str]) -> pd.Series:
    """What the folder of each image says."""
    folders = images.map(lambda image: image.replace("\\", "/").rpartition("/")[0])
    return map_distinct(folders, read)


def _part_of_folder(folder: str) -> str:
    return next(filter(None, map(part_named, reversed(folder.split("/")))), "")


def _fold_cell(text: str) -> str:
    return _fold_named(text) or (text and f"fold {text.removesuffix('.0')}")


def _fold_named(text: str) -> str:
    found = _FOLD.findall(text)
    return f"fold {int(found[-1])}" if found else ""


def _fold_of_path(path: Path) -> str:
    return _fold_named("/".join(path.absolute().parts[-2:]))


def _as_separate_splits(sources: dict[Path, pd.DataFrame]) -> dict[Path, pd.DataFrame]:
    """Each source is a whole split. Its path joins the name unless the names differ already."""
    names = pd.concat([rows[["split", "fold"]].drop_duplicates() for rows in sources.values()])
    if not names.duplicated().any():
        return sources
    return {path: rows.assign(split=f"{path} " + rows["split"]) for path, rows in sources.items()}
