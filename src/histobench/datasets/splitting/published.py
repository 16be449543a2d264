"""BreakHis's official folds, from mkfold's files or Folds.csv."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from histobench.core.errors import InputError
from histobench.datasets.layouts.breakhis import parse_name
from histobench.datasets.sources.archives import is_archive
from histobench.datasets.sources.places import as_folder
from histobench.datasets.splitting.splits import TEST, Drawn, Splitter
from histobench.images.files import find_files
from histobench.tables.by_image import PART_COLUMNS, read_image_table
from histobench.tables.columns import find_column, image_name, read_rows

Folds = dict[int, dict[str, bool]]  # by fold, from 1, and by an image's stem: whether it is tested
LAYOUT = "breakhis"  # the kind of data set that the folds belong to


def read_folds(path: Path) -> Folds:
    folds: Folds = defaultdict(dict)
    for file in _fold_files(path):
        for line, name, fold, part in _rows(file):
            parsed, part = parse_name(image_name(name)), part.lower()
            if parsed is None or not fold.isdecimal() or int(fold) < 1 or part not in ("train", "test"):
                raise InputError(
                    f"{file}: line {line} needs a BreakHis name, a fold from 1, and train or test"
                )
            if folds[int(fold)].setdefault(parsed.source, part == "test") != (part == "test"):
                raise InputError(f"{file}: line {line}: fold {fold} has {name!r} in both train and test")
    return dict(sorted(folds.items()))


def published_splits(splitter: Splitter, folds: Folds, path: Path) -> list[Drawn]:
    """Test parts as published. Validation is carved from the rest, by case."""
    images = splitter.images
    stems = [parsed.source for name in images["image"] if (parsed := parse_name(name))]
    splits = []
    for number, tested in folds.items():
        if unlisted := [stem for stem in stems if stem not in tested]:
            raise InputError(
                f"{path}: fold {number} lacks {len(unlisted):,} images of task '{splitter.task}', "
                f"such as {unlisted[0]}"
            )
        is_test = np.array([tested[stem] for stem in stems])
        for part, members in (("training", ~is_test), ("test", is_test)):
            if len(absent := splitter.absent(members)) > len(splitter.classes) - 2:
                raise InputError(
                    f"{path}: {splitter.title}: this copy of BreakHis has no '{min(absent)}' image of "
                    f"fold {number}'s {part} part"
                )
        splits.append(Drawn(number - 1, 0, splitter.with_validation(is_test, True, splitter.rng(number - 1))))
        splitter.require_usable(splits[-1])
    return splits


def overlap(splitter: Splitter, split: Drawn) -> str:
    """What a published fold has on both sides, among the task's images."""
    images, is_test = splitter.images, split.part == TEST
    found = {
        what: sorted(set(images[column][is_test]) & set(images[column][~is_test]))
        for what, column in (("slide ids", "slide"), ("cases", "patient"))
    }
    shared = "; ".join(f"{what}: {', '.join(values) or 'none'}" for what, values in found.items())
    return f"official fold {split.repeat + 1}, run as published, has on both sides {shared}"


def _fold_files(path: Path) -> list[Path]:
    if path.is_file() and not is_archive(path):
        return [path]
    folder = as_folder(path)
    files = [folder / name for name in find_files(folder, (".txt", ".csv"))]
    for pattern in ("dsfold*.txt", "folds.csv"):
        if found := [file for file in files if Path(file.name.lower()).match(pattern)]:
            return found
    raise InputError(f"{path}: holds neither mkfold's dsfold1.txt to dsfold5.txt nor a Folds.csv")


def _rows(file: Path) -> list[tuple[int, str, str, str]]:
    """Each line's number, image, fold and part."""
    columns: list[int | str | None]
    if file.suffix.lower() == ".txt":
        table = read_rows(file)
        columns = [0, 2, 3] if table.shape[1] == 4 else [None]
    else:
        table, image_column = read_image_table(file)
        columns = [image_column, find_column(table, ["fold"], file), find_column(table, PART_COLUMNS, file)]
    if None in columns:
        raise InputError(
            f"{file}: needs mkfold's name|magnification|fold|part, or the columns fold, grp and filename"
        )
    return list(table[columns].itertuples(name=None))
