"""Which images of a user's split are copies of each other."""

from contextlib import suppress
from functools import cache
from pathlib import Path

import pandas as pd

from histobench.core.files import file_digest
from histobench.images.files import SUFFIXES, find_images
from histobench.images.parallel import map_images
from histobench.tables.by_image import manifest_rows
from histobench.tables.columns import Source, filled, map_distinct


def files_at_hand(names: pd.Series, table: Source) -> pd.Series | str:
    """Each name's file, or "": as a path from the table's folder, its `images/`, or the current folder."""
    near = (
        [table.parent / table.stem, table.parent, table.parent / "images"] if isinstance(table, Path) else []
    )

    @cache
    def files_in(base: Path, folder: str) -> dict[str, str]:
        if not folder.startswith("//"):  # no network share
            with suppress(OSError, ValueError):
                return {file.name: str(file) for file in (base / folder).resolve().iterdir()}
        return {}

    def locate(name: str, base: Path) -> str:
        folder, _, file = name.replace("\\", "/").rpartition("/")
        return files_in(base, folder).get(file, "") if file.lower().endswith(SUFFIXES) else ""

    sample = names.iloc[:: max(1, len(names) // 200)].tolist()
    found = {base: sum(bool(locate(name, base)) for name in sample) for base in [*near, Path()]}
    best = max(found, key=found.__getitem__)
    return map_distinct(names, lambda name: locate(name, best)) if found[best] else ""


def pixel_keys(rows: pd.DataFrame, folders: list[Path]) -> pd.Series:
    """Equal for exact and near copies, but not for blank images. Empty where the image cannot be read."""
    files = rows["file"].astype(object)
    for folder in folders:
        files = files.where(filled(files), _located(rows["image"], folder))
    distinct = [file for file in files.unique() if file]
    if not distinct:
        return rows.get("pixels", files)
    from histobench.images.copies import copy_sets
    from histobench.images.inspection import inspect_images

    # mkfold's trees hold every file five times.
    contents = dict(zip(distinct, map_images(_content, distinct, "files"), strict=True))
    unlike = {content: Path(file) for file, content in contents.items() if content}
    images = dict(
        zip(unlike, inspect_images(list(unlike.values()), "pixels", skip_unreadable=True).images, strict=True)
    )
    order = list(images)
    first = {
        order[each]: order[members[0]] for members in copy_sets(list(images.values())) for each in members
    }

    def key(file: str) -> str:
        content = contents.get(file, "")
        if not content or not images[content].pixel_hash:
            return ""
        return file if images[content].blank else first.get(content, content)

    return map_distinct(files, key)


def _content(file: str) -> str:
    try:
        return file_digest(Path(file))
    except OSError:
        return ""


def _located(names: pd.Series, folder: Path) -> pd.Series:
    files = find_images(folder)
    paths = [file.relative_to(folder).as_posix() for file in files]
    rows = manifest_rows(names, pd.DataFrame({"image": paths, "path": paths}), folder)
    return pd.Series([*map(str, files), ""], dtype=object).iloc[rows].set_axis(names.index)
