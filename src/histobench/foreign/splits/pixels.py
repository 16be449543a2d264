"""Pixel hashes of the images in a user's split."""

from pathlib import Path

import pandas as pd

from histobench.core.errors import InputError
from histobench.core.files import file_digest
from histobench.images.files import find_images, pixel_hash, read_rgb
from histobench.images.parallel import map_images
from histobench.tables.by_image import manifest_rows


def pixel_hashes(rows: pd.DataFrame, folders: list[Path]) -> pd.Series:
    """For each row; empty where the image is not at hand or cannot be read."""
    files = rows["file"].astype(object)
    for folder in folders:
        files = files.where(files != "", _located(rows["image"], folder))
    distinct = [file for file in files.unique() if file]
    if not distinct:
        return rows.get("pixel_hash", files)
    by_content: dict[str, str] = {}  # mkfold's trees hold every file five times

    def hash_file(file: str) -> str:
        try:
            content = file_digest(Path(file))
            if content not in by_content:
                by_content[content] = pixel_hash(read_rgb(Path(file)))
        except (InputError, OSError):
            return ""
        return by_content[content]

    return files.map({"": ""} | dict(zip(distinct, map_images(hash_file, distinct, "pixels"), strict=True)))


def _located(names: pd.Series, folder: Path) -> pd.Series:
    files = [str(path) for path in find_images(folder)]
    rows = manifest_rows(names, pd.DataFrame({"image": files, "path": files}), folder)
    return pd.Series([*files, ""], dtype=object).iloc[rows].set_axis(names.index)
