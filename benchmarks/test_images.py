"""Decoding and the search for copies, beside Pillow and ImageHash."""

import cv2
import imagehash
import numpy as np
import pytest
from PIL import Image

from histobench.images.copies import copy_sets
from histobench.images.files import find_images, read_rgb
from histobench.images.inspection import inspect_images


@pytest.fixture(scope="module")
def tiles(tmp_path_factory):
    """100,000 files of random texture, 48 pixels a side. Every tenth mirrors the one before it."""
    folder, rng = tmp_path_factory.mktemp("tiles"), np.random.default_rng(0)
    paths = [folder / f"{number}.bmp" for number in range(100_000)]
    tile = None
    for number, path in enumerate(paths):
        tile = (
            tile[::-1] if number % 10 == 9 else cv2.resize(rng.integers(0, 256, (20, 20), np.uint8), (48, 48))
        )
        cv2.imwrite(path, tile)
    return paths


@pytest.mark.parametrize("count", [10_000, 100_000])
def test_growth(measure, tiles, count):
    def ours():
        return copy_sets(inspect_images(tiles[:count], "tiles").images)

    assert len(measure(f"Decode {count:,} small tiles and find their copies", "ours", ours)) == count // 10


@pytest.mark.parametrize("side", ["ours", "ImageHash, eight turns"])
def test_copies(measure, shared, side):
    paths = find_images(shared / "data/BreaKHis_v1")

    def ours():
        return copy_sets(inspect_images(paths, "images").images)

    def hashes(path):
        small = Image.open(path).convert("L").resize((32, 32), Image.LANCZOS)
        return [
            imagehash.phash(turned).hash.ravel() for turned in [small, *map(small.transpose, Image.Transpose)]
        ]

    def all_pairs():
        bits = np.array(list(map(hashes, paths)))
        return np.argwhere(np.triu((bits[:, None, :1] != bits).sum(axis=3).min(axis=2) <= 10, 1))

    work = "Decode 281 BreakHis images and find their copies"
    joined = measure(work, side, ours if side == "ours" else all_pairs, target=2, rounds=2)
    assert side != "ours" or not joined


@pytest.mark.parametrize("side", ["ours", "Pillow"])
@pytest.mark.parametrize("suffix", ["png", "jpg", "tif"])
def test_decoding(measure, shared, tmp_path, side, suffix):
    paths = [tmp_path / f"{number}.{suffix}" for number in range(20)]
    for path, source in zip(paths, find_images(shared / "data/BreaKHis_v1"), strict=False):
        Image.open(source).save(path, compress_level=1)
    read = read_rgb if side == "ours" else lambda path: np.asarray(Image.open(path))
    work = f"Decode 20 BreakHis images as {suffix}"
    assert measure(work, side, lambda: [read(path).ndim for path in paths], target=1, rounds=5) == [3] * 20
