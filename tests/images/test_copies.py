import itertools

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

from benchmarks.copy_rates import COPIES
from histobench.core.errors import InputError
from histobench.datasets.sources.generated import draw, made_up_names
from histobench.images.copies import copy_sets
from histobench.images.files import find_images, read_rgb
from histobench.images.inspection import described, inspect_images
from histobench.images.samples import Samples

RNG = np.random.default_rng(0)


def inspected(images):
    return [described(Samples(np.asarray(image.convert("RGB"))), None) for image in images]


@pytest.fixture(scope="module")
def demo():
    return [Image.fromarray(draw(name, 96, 128, 0)) for name in made_up_names(20, 6)]


@pytest.mark.parametrize("kind", COPIES)
def test_each_copy_joins_its_original_and_nothing_else(demo, kind):
    found = copy_sets(inspected([*demo, *map(COPIES[kind], demo[:30])]))
    assert found == [[place, len(demo) + place] for place in range(30)]


def test_real_images(shared):
    paths = find_images(shared / "data")
    images = inspect_images(paths, "test").images
    assert not any(image.blank for image in images)
    assert all(len({images[place].pixel_hash for place in members}) == 1 for members in copy_sets(images))
    sources = range(0, len(paths), 5)
    kinds = itertools.cycle(COPIES.values())
    copies = inspected(next(kinds)(Image.fromarray(read_rgb(paths[place]))) for place in sources)
    sets = copy_sets(images + copies)
    for copy, source in enumerate(sources, len(images)):
        assert any(copy in members and source in members for members in sets)


def masked(image, shape):
    mask = Image.new("L", image.size)
    getattr(ImageDraw.Draw(mask), shape[0])(shape[1], fill=255)
    return Image.composite(image, Image.new("RGB", image.size, shape[2]), mask)


@pytest.mark.parametrize(
    "frame",
    [
        lambda image: image.rotate(45),
        lambda image: ImageOps.pad(image, (128, 200)),
        lambda image: masked(image, ("ellipse", (16, 0, 112, 96), "black")),
        lambda image: masked(image, ("rectangle", (0, 0, 40, 96), "white")),
    ],
    ids=["black corners", "bars", "a round field", "mostly glass"],
)
def test_a_shared_frame_joins_nothing_and_hides_no_copy(demo, frame):
    framed = list(map(frame, demo))
    copies = [COPIES["JPEG 75"](ImageOps.mirror(image)) for image in framed[:10]]
    assert copy_sets(inspected(framed + copies)) == [[place, len(demo) + place] for place in range(10)]


def glass(grain=0, shading=0, dust=False):
    lighting = 240 - shading * np.linspace(-1, 1, 150)[:, None, None] ** 2
    pixels = (lighting + RNG.normal(0, grain, (150, 150, 3))).clip(0, 255).astype(np.uint8)
    return Image.fromarray(cv2.circle(pixels, (40, 70), 3, (90, 90, 90), cv2.FILLED) if dust else pixels)


@pytest.mark.parametrize(
    "tile", [glass(), glass(grain=5), glass(grain=2, shading=30), glass(dust=True), Image.new("RGB", (7, 5))]
)
def test_blank_glass_joins_nothing(tile):
    images = inspected([tile, tile, ImageOps.mirror(tile)])
    assert all(image.blank for image in images)
    assert copy_sets(images) == []


def test_dark_pale_fine_and_tiny_images_are_not_blank(demo):
    fine = Image.fromarray(RNG.integers(120, 200, (800, 800, 3), np.uint8))
    dark, pale = demo[0].point(lambda level: level // 16), demo[0].point(lambda level: 190 + level // 4)
    for image in [fine, dark, pale, fine.crop((0, 0, 7, 5))]:
        assert copy_sets(inspected([image, image])) == [[0, 1]]


def test_very_many_copies_of_one_image_are_one_set(demo):
    noisy = (np.asarray(demo[0]) + RNG.normal(0, 8, (96, 128, 1)) for _ in range(200))
    copies = [Image.fromarray(pixels.clip(0, 255).astype(np.uint8)) for pixels in noisy]
    assert copy_sets(inspected([demo[1], *copies])) == [list(range(1, 201))]


def test_unreadable_files(tmp_path):
    paths = [tmp_path / "a.png", tmp_path / "b.png"]
    paths[0].touch()
    with pytest.raises(InputError, match=r"a\.png: damaged"):
        inspect_images(paths, "test")
    assert copy_sets(inspect_images(paths, "test", skip_unreadable=True).images) == []
