"""Finding image files, and reading them as 8-bit RGB."""

import hashlib
import os
from pathlib import Path

import numpy as np

from histobench.core.errors import InputError
from histobench.images.decoding import decode

# The last three are not decoded. They count as images so that they are refused by name, not passed over.
SUFFIXES = (".png", ".jpg", ".jpeg", ".jfif", ".tif", ".tiff", ".bmp", ".webp", ".gif", ".jp2")


def find_files(folder: Path, suffixes: tuple[str, ...]) -> list[str]:
    """Sorted paths below `folder`, through links, without hidden files and folders."""

    def walk(prefix: str, ancestors: frozenset[Path]) -> list[str]:
        real = (folder / prefix).resolve()
        if real in ancestors:
            return []
        found = []
        with os.scandir(folder / prefix) as items:
            for item in items:
                if item.name.startswith(".") or item.name == "__MACOSX":
                    continue
                if item.is_dir():
                    found += walk(f"{prefix}{item.name}/", ancestors | {real})
                elif item.name.lower().endswith(suffixes):
                    found.append(prefix + item.name)
        return found

    return sorted(walk("", frozenset()))


def image_paths(folder: Path) -> list[str]:
    """The images below `folder`, relative to it. Finding none is an error."""
    paths = find_files(folder, SUFFIXES)
    if not paths:
        raise InputError(f"{folder}: holds no PNG, JPEG, TIFF or BMP image")
    return paths


def find_images(folder: Path) -> list[Path]:
    return [folder / path for path in image_paths(folder)]


def read_rgb(path: Path, bit_depth: int | None = None) -> np.ndarray:
    """An image, upright, as read-only uint8 of shape (height, width, 3). `bit_depth` is its data set's."""
    return decode(path).rgb(bit_depth)


def pixel_hash(array: np.ndarray) -> str:
    """Equal for equal pixels, whatever the file's name, format or metadata."""
    digest = hashlib.sha256(str(array.shape).encode())
    digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()[:32]
