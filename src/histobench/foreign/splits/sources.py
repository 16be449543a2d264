"""One table or folder of a user's split, as a row per listed image."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from histobench.core.errors import InputError
from histobench.datasets.identities import id_key
from histobench.datasets.paths import part_of_folder
from histobench.foreign.folds import FOLD_COLUMNS, fold_named
from histobench.foreign.images import (
    folders_of,
    image_facts,
    naming_column,
    with_folders,
    with_own_columns,
    without_guards,
)
from histobench.foreign.splits.parts import part_titles, words
from histobench.foreign.splits.pixels import files_at_hand
from histobench.foreign.splits.shapes import SPLIT, NoSplitError, json_table, long_table
from histobench.images.files import SUFFIXES, find_files
from histobench.tables.by_image import (
    PART_COLUMNS,
    label_columns,
    looks_like_image,
    part_named,
    read_item_table,
)
from histobench.tables.cells import SAMPLE_LINES, TABLE_SUFFIXES
from histobench.tables.columns import (
    Source,
    filled,
    find_column,
    lines,
    listing,
    map_distinct,
    matching_columns,
)

_SPLIT_COLUMNS = ["task", "protocol", "repeat", "repetition", "seed"]
_TABLES = (*TABLE_SUFFIXES, ".json")


@dataclass
class SourceReader:
    """Rows have `split`, `fold`, `part`, `image` (as typed), `file` (if on disk) and images.FACTS."""

    image_column: str | None = None
    part_column: str | None = None
    patient_column: str | None = None
    pattern: str | None = None
    manifest: pd.DataFrame | None = None
    image_folders: list[Path] = field(default_factory=list)  # hold the images that tables name
    notes: list[str] = field(default_factory=list)

    def paths(self, paths: list[Path]) -> dict[Source, pd.DataFrame]:
        sources: dict[Source, pd.DataFrame] = {}
        for path in paths:
            try:
                sources |= self._folder(path) if path.is_dir() else {path: self._file(path)}
            except NoSplitError as error:
                if not sources and path == paths[-1]:
                    raise
                self.notes.append(f"Left out {error}.")
        return sources

    def _folder(self, folder: Path) -> dict[Source, pd.DataFrame]:
        files = find_files(folder, SUFFIXES + _TABLES)
        images = pd.Series([file for file in files if file.lower().endswith(SUFFIXES)], dtype=object)
        parts = _from_folders(images, _part_folder)
        parts = _titles(parts.where(filled(parts), part_named(folder.resolve().name) or ""))
        tables = [
            folder / file
            for file in files
            if file.lower().endswith(_TABLES)
            and not Path(file).name.upper().startswith(("README", "LICEN", "~$"))
            and (images.empty or ("/" not in file and _suggests_split(Path(file))))
        ]
        if tables and not filled(parts).any():
            self.image_folders += [folder] * (not images.empty)
            return self._tables_of_folder(tables)
        if images.empty:
            raise InputError(f"{folder}: holds no images and no tables")
        rows = with_folders(self._facts(images, folder), images).assign(
            image=images,
            file=[str(folder / image) for image in images],
            part=parts,
            split="",
            fold=_from_folders(images, fold_named).replace("", _fold_of_path(folder)),
        )
        return {folder: _with_class_folders(rows)}

    def _tables_of_folder(self, tables: list[Path]) -> dict[Source, pd.DataFrame]:
        """Beside tables that name parts or folds, the others are something else, such as notes."""
        read: dict[Path, pd.DataFrame] = {}
        strays = []
        for table in tables:
            try:
                read[table] = self._file(table)
            except InputError as error:
                is_stray = isinstance(error, NoSplitError) or not _suggests_split(table)
                if not is_stray or (not read and table == tables[-1]):
                    raise
                strays.append(table)
        placed = [
            table
            for table, rows in read.items()
            if filled(rows["part"]).any() or fold_named(table.name) or rows["fold"].nunique() > 1
        ]
        strays += [table for table in read if placed and table not in placed]
        if strays:
            self.notes.append(
                f"Left out, since they list no part: {listing(table.name for table in strays)}."
            )
        return {table: read[table] for table in placed or read}

    def _file(self, path: Path) -> pd.DataFrame:
        is_json = path.suffix.lower() == ".json"
        return self.table(json_table(path) if is_json else read_item_table(path, self.image_column), path)

    def table(self, table: pd.DataFrame, path: Source) -> pd.DataFrame:
        if self.part_column is None:
            table = long_table(table, path)
        column, _ = naming_column(table, self.image_column, path)
        if column is None:
            raise InputError(
                f"{path}: no column names the images, slides or patients. Call it 'image', or give "
                f"--image-column. Its columns: {listing(table.columns, 20)}"
            )
        table = without_guards(self._image_rows(table, column, path), [column])
        images = table[column]
        if images.iloc[0][0].isdecimal():  # a column with gaps has 7.0 where the others have 7
            images = map_distinct(
                images, lambda name: id_key(name) if re.fullmatch(r"\d+([.,]0+)?", name) else name
            )
        facts = self._facts(images, path)
        if self.pattern is None:
            facts = with_folders(with_own_columns(facts, table, self.patient_column, path), images)
        for label in label_columns(table)[:1]:
            facts = facts.assign(label=table[label])
        named_part = _part_of_file(path)
        part_columns = self._part_columns(
            table.drop(columns=[column, SPLIT], errors="ignore"), named_part, path
        )
        others = table.drop(columns=part_columns)
        fold_column = find_column(others, FOLD_COLUMNS, path)
        if part_columns == ["column 4"] and column == "column 1":  # mkfold's name|mag|fold|part
            fold_column = "column 3"
        keys = [name.lower() + " " + others[name] for name in _split_columns(others, images)]
        keys += [table[SPLIT]] if SPLIT in table else []
        rows = facts.assign(
            image=images,
            file=files_at_hand(images, path) if self.manifest is None and not self.image_folders else "",
            split=sum((" " + key for key in keys[1:]), keys[0]) if keys else "",
            fold=map_distinct(table[fold_column], _fold_cell) if fold_column else _fold_of_path(path),
        )
        if not part_columns:
            return rows.assign(part=named_part or _titles(_from_folders(images, _part_folder)))
        if len(part_columns) == 1:
            return rows.assign(part=_titles(table[part_columns[0]]))
        return pd.concat(
            [rows.assign(part=_titles(table[name]), split=name) for name in part_columns], ignore_index=True
        )

    def _facts(self, images: pd.Series, path: Source) -> pd.DataFrame:
        """An image that the manifest lacks may still tell its case by its name."""
        facts = image_facts(images, self.manifest, path, self.pattern)
        if (
            self.manifest is not None
            and self.pattern is None
            and (unlisted := ~filled(facts["source"])).any()
        ):
            facts.update(image_facts(images[unlisted], None, path))
        return facts

    def _image_rows(self, table: pd.DataFrame, image_column: str, path: Source) -> pd.DataFrame:
        """Without rows that name no image, such as a total below the last."""
        names = table[image_column]
        kept = filled(names)
        if 2 * sum(map(looks_like_image, names.head(SAMPLE_LINES))) > min(len(names), SAMPLE_LINES):
            below = next(row for row in range(len(names), 0, -1) if looks_like_image(names.iloc[row - 1]))
            if SPLIT not in table:
                kept[below:] &= filled(table.iloc[below:]).all(axis=1) & (table.shape[1] > 1)
        if not kept.any():
            raise InputError(f"{path}: column {image_column!r} is empty")
        if kept.all():
            return table
        self.notes.append(f"{path}: no image is named on {lines(table.index[~kept])}.")
        return table[kept]

    def _part_columns(self, table: pd.DataFrame, named_part: str, path: Source) -> list[str]:
        """Several are several splits, as in a column per fold."""
        if chosen := find_column(table, [], path, self.part_column):
            return [chosen]
        spread = table.iloc[:: max(1, len(table) // SAMPLE_LINES)]
        named = matching_columns(table, PART_COLUMNS)
        worded = [
            column
            for column, cells in spread.items()
            if any((cell.isalpha() or column in named) and part_named(cell) for cell in set(cells))
        ]
        return worded or ([] if named_part else named)


def _split_columns(table: pd.DataFrame, images: pd.Series) -> list[str]:
    """A `run` or a `trial` may be a laboratory's or a clinic's. Of splits, they list the images again."""
    vague = [
        column
        for column in matching_columns(table, ["run", "trial"])
        if table[column].nunique() == 1 or images.duplicated().mean() >= 0.25
    ]
    return matching_columns(table, [*_SPLIT_COLUMNS, *vague])


def _suggests_split(file: Path) -> bool:
    return bool(re.search("fold|split", file.name, re.IGNORECASE) or part_named(file.stem))


def _part_of_file(path: Source) -> str:
    """As in `X_train.csv`, or `train/labels.csv`."""
    if isinstance(path, str):
        return ""
    is_part_folder = len(words(path.parent.name)) == 1
    return part_named(path.stem) or (is_part_folder and part_named(path.parent.name)) or ""


def _titles(cells: pd.Series) -> pd.Series:
    return map_distinct(cells, part_titles(cells.unique()).__getitem__)


def _from_folders(images: pd.Series, read: Callable[[str], str]) -> pd.Series:
    """What the folder of each image says."""
    return map_distinct(folders_of(images), read)


def _part_folder(folder: str) -> str:
    """The part, or `holdout`. Any other word in the folder's name may be a class, as in `test_benign`."""
    part = part_of_folder(folder)
    return (
        "holdout" if part == "test" and "holdout" in words(folder) and "test" not in words(folder) else part
    )


def _with_class_folders(rows: pd.DataFrame) -> pd.DataFrame:
    """The images' own folders are classes if the parts mostly have the same ones."""
    if filled(rows["label"]).any():
        return rows
    folders = _from_folders(rows["image"], lambda folder: folder.rpartition("/")[2])
    parts = rows["part"].groupby(folders).nunique()
    return rows.assign(label=folders) if (parts > 1).mean() >= 0.5 else rows


def _fold_cell(text: str) -> str:
    return fold_named(text) or ((key := id_key(text)) and f"fold {key.lower()}")


def _fold_of_path(path: Source) -> str:
    return fold_named("/".join(path.absolute().parts[-2:])) if isinstance(path, Path) else ""
