"""Bit depth, TIFF's layouts and orientation."""

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps
from tifffile import TiffWriter, imwrite

from histobench.core.errors import InputError
from histobench.images.files import pixel_hash, read_rgb
from histobench.images.inspection import bit_depth_of, inspect_images

RGB = np.random.default_rng(0).integers(0, 256, (33, 47, 3), np.uint8)
DARK = RGB // 20
PLANES = RGB.transpose(2, 0, 1)
GREY = np.repeat(RGB[..., :1], 3, axis=2)


def deep(pixels, bits=16):
    return pixels.astype(np.uint16) << (bits - 8)


@pytest.fixture
def tif(tmp_path):
    return tmp_path / "a.tif"


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
def test_a_data_set_has_one_bit_depth(tmp_path, suffix, bits):
    paths = [tmp_path / f"{name}{suffix}" for name in ("dark", "bright", "plain")]
    for path, stored in zip(paths, [deep(DARK, bits), deep(RGB, bits), RGB], strict=True):
        cv2.imwrite(path, stored[..., ::-1])
    images, depth = inspect_images(paths, "test")
    assert depth == bit_depth_of(paths) == bits
    for path, image, expected in zip(paths, images, [DARK, RGB, RGB], strict=True):
        assert_array_equal(read_rgb(path, depth), expected, strict=True)
        assert image.pixel_hash == pixel_hash(expected)


def test_a_dark_tile_alone_stays_dark(tif):
    imwrite(tif, deep(DARK))
    assert_array_equal(read_rgb(tif), DARK)
    assert_array_equal(read_rgb(tif, bit_depth_of([tif], at_least=16)), DARK)


def test_8_bit_files_need_no_depth(tif):
    imwrite(tif, RGB)
    assert bit_depth_of([tif]) is inspect_images([tif], "test").bit_depth is None
    assert bit_depth_of([tif], at_least=12) == 12


@pytest.mark.parametrize("bits", [10, 12, 14])
@pytest.mark.parametrize("tag", ["BitsPerSample", "MaxSampleValue", "SignificantBits"])
def test_a_tag_gives_the_depth(tif, bits, tag):
    options = {
        "BitsPerSample": {"bitspersample": bits},
        "MaxSampleValue": {"extratags": [(281, "H", 3, [2**bits - 1] * 3)]},
        "SignificantBits": {"ome": True, "metadata": {"SignificantBits": bits}},
    }
    imwrite(tif, deep(DARK, bits), photometric="rgb", **options[tag])
    assert bit_depth_of([tif]) is None
    assert_array_equal(read_rgb(tif, 16), DARK)


@pytest.mark.parametrize(("top", "bits"), [(65535, 12), (4095, 16), (3000, 16)])
def test_a_tag_that_tells_nothing_is_passed_over(tif, top, bits):
    imwrite(tif, deep(RGB, bits), extratags=[(281, "H", 3, [top] * 3)])
    assert_array_equal(read_rgb(tif, bit_depth_of([tif])), RGB)


LAYOUTS = {
    "planar": (PLANES, {"photometric": "rgb", "planarconfig": "separate"}, RGB),
    "pages": (PLANES, {"photometric": "minisblack", "metadata": None}, RGB),
    "ImageJ channels": (PLANES, {"imagej": True, "metadata": {"axes": "CYX"}}, RGB),
    "OME channels": (PLANES, {"ome": True, "photometric": "minisblack", "metadata": {"axes": "CYX"}}, RGB),
    "grey samples": (RGB, {"photometric": "minisblack", "planarconfig": "contig"}, RGB),
    "depths": (PLANES, {"imagej": True, "metadata": {"axes": "ZYX"}}, GREY),
    "colour pages": (np.stack([RGB, DARK, DARK]), {"photometric": "rgb"}, RGB),
    "tiles": (RGB, {"tile": (16, 16), "compression": "lzw", "predictor": True}, RGB),
    "big-endian BigTIFF": (RGB, {"byteorder": ">", "bigtiff": True}, RGB),
    "white is zero": (255 - RGB[..., 0], {"photometric": "miniswhite"}, GREY),
    "a fourth sample": (np.dstack([RGB, DARK[..., 0]]), {"photometric": "rgb", "extrasamples": [0]}, RGB),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("bits", [8, 12, 16])
def test_tiff_layouts(tif, layout, bits):
    stored, options, expected = LAYOUTS[layout]
    imwrite(tif, stored if bits == 8 else deep(stored, bits), **options)
    assert_array_equal(read_rgb(tif, bit_depth_of([tif])), expected, strict=True)


def test_channels_written_one_by_one_and_a_preview(tif):
    with TiffWriter(tif) as writer:
        for plane in [*PLANES, PLANES[0, ::2, ::2]]:
            writer.write(plane)
    assert_array_equal(read_rgb(tif), RGB)


@pytest.mark.parametrize("options", [{}, {"planarconfig": "separate"}])
def test_other_numbers_of_channels_are_refused(tif, options):
    imwrite(tif, np.zeros((5, 8, 8), np.uint8), photometric="minisblack", **options)
    with pytest.raises(InputError, match=r"a\.tif: has 5 .* not red, green and blue"):
        read_rgb(tif)


@pytest.mark.parametrize(
    ("mode", "compression"),
    [
        ("1", "group4"),
        ("1", None),
        ("P", None),
        ("CMYK", None),
        ("LA", None),
        ("RGB", "jpeg"),
        ("YCbCr", "jpeg"),
    ],
)
def test_other_tiffs_agree_with_pillow(tif, mode, compression):
    Image.fromarray(RGB).convert(mode).save(tif, compression=compression)
    assert_allclose(read_rgb(tif).astype(int), np.asarray(Image.open(tif).convert("RGB")), atol=2)


@pytest.mark.parametrize(
    ("stored", "options"), [(PLANES, {"photometric": "minisblack"}), (RGB, {"compression": "jpeg"})]
)
def test_a_tiff_is_never_read_in_part(tif, stored, options):
    imwrite(tif, stored, **options)
    tif.write_bytes(tif.read_bytes()[: tif.stat().st_size * 2 // 3])
    with pytest.raises(InputError, match="cut short"):
        read_rgb(tif)


def test_premultiplied_alpha(tif):
    imwrite(tif, np.array([[[50, 0, 100, 128]]], np.uint8), photometric="rgb", extrasamples=["assocalpha"])
    assert read_rgb(tif).tolist() == [[[177, 127, 227]]]


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(
    ("suffix", "mode"), [(".jpg", "RGB"), (".png", "RGB"), (".tif", "RGB"), (".tif", "P")]
)
def test_orientation_is_applied_in_every_format(tmp_path, suffix, mode, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    path = tmp_path / f"a{suffix}"
    Image.fromarray(RGB).convert(mode).save(path, exif=exif)
    with path.open("rb") as file:
        expected = ImageOps.exif_transpose(Image.open(file)).convert("RGB")
    assert expected.size == ((47, 33) if orientation < 5 else (33, 47))
    assert_array_equal(read_rgb(path), np.asarray(expected))


def test_damaged_exif_does_no_harm(tmp_path):
    Image.fromarray(RGB).save(tmp_path / "a.png", exif=b"Exif\0\0nonsense")
    assert_array_equal(read_rgb(tmp_path / "a.png"), RGB)
