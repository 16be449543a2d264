import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image

from histobench.core.errors import InputError
from histobench.images.files import find_images, pixel_hash, read_rgb
from histobench.images.inspection import bit_depth_of

RGB = np.random.default_rng(0).integers(0, 256, (33, 47, 3), np.uint8)
GREY = np.repeat(RGB[..., :1], 3, axis=2)


@pytest.mark.parametrize("suffix", [".png", ".tif", ".bmp"])
@pytest.mark.parametrize(("stored", "expected"), [(RGB[..., ::-1], RGB), (RGB[..., 0], GREY)])
def test_lossless_formats(tmp_path, suffix, stored, expected):
    cv2.imwrite(tmp_path / f"a{suffix}", stored)
    np.testing.assert_array_equal(read_rgb(tmp_path / f"a{suffix}"), expected, strict=True)


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("scale", [1, 16, 257], ids=["8 bits", "12 bits", "16 bits"])
@pytest.mark.parametrize(("stored", "expected"), [(RGB[..., ::-1], RGB), (RGB[..., 0], GREY)])
def test_16_bit_files_keep_their_contrast(tmp_path, suffix, scale, stored, expected):
    cv2.imwrite(tmp_path / f"a{suffix}", stored.astype(np.uint16) * scale)
    depth = bit_depth_of([tmp_path / f"a{suffix}"])
    np.testing.assert_array_equal(read_rgb(tmp_path / f"a{suffix}", depth), expected, strict=True)


def test_jpeg_agrees_with_opencv(tmp_path):
    Image.fromarray(RGB).save(tmp_path / "a.jpg", subsampling=0)
    reference = cv2.imread(tmp_path / "a.jpg")[..., ::-1]
    np.testing.assert_allclose(read_rgb(tmp_path / "a.jpg").astype(int), reference, atol=2)


@pytest.mark.parametrize(
    "options", [{}, {"transparency": tuple(RGB[0, 0].tolist())}, {"icc_profile": b"not a profile"}]
)
def test_the_chunks_of_a_png_are_read_quietly(tmp_path, capfd, options):
    path = tmp_path / "a.png"
    Image.fromarray(RGB).save(path, **options)
    expected = RGB.copy()
    if "transparency" in options:
        expected[0, 0] = 255
    np.testing.assert_array_equal(read_rgb(path), expected, strict=True)
    assert not capfd.readouterr().err


def test_palette(tmp_path):
    image = Image.fromarray(np.array([[0, 1]], np.uint8))
    image.putpalette([10, 20, 30, 40, 50, 60])
    image.save(tmp_path / "a.png")
    assert read_rgb(tmp_path / "a.png").tolist() == [[[10, 20, 30], [40, 50, 60]]]


@pytest.mark.parametrize(("dtype", "scale"), [(np.uint8, 1), (np.uint16, 257)])
def test_transparent_pixels_are_white(tmp_path, dtype, scale):
    cv2.imwrite(tmp_path / "a.png", np.array([[[30, 20, 100, 255], [0, 0, 0, 0]]], dtype) * scale)
    assert read_rgb(tmp_path / "a.png").tolist() == [[[100, 20, 30], [255, 255, 255]]]


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif", ".bmp"])
@pytest.mark.filterwarnings("ignore:Truncated File Read")
@pytest.mark.parametrize("kept", [0, 0.01, 0.6])
def test_truncated_file(tmp_path, suffix, kept):
    path = tmp_path / f"cut{suffix}"
    Image.fromarray(RGB).save(path)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    with pytest.raises(InputError, match=rf"cut\{suffix}: .*damaged"):
        read_rgb(path)


def test_floating_point_samples_are_refused(tmp_path):
    Image.fromarray(np.ones((4, 4), np.float32)).save(tmp_path / "a.tif")
    with pytest.raises(InputError, match="floating-point"):
        read_rgb(tmp_path / "a.tif")


def test_pixel_limit_is_read_from_the_header(tmp_path):
    path = tmp_path / "slide.png"
    Image.fromarray(RGB).save(path)
    content = bytearray(path.read_bytes())
    content[16:24] = struct.pack(">II", 90_000, 80_000)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    path.write_bytes(content)
    with pytest.raises(InputError, match="90000 x 80000 pixels is past the limit"):
        read_rgb(path)


def test_hash_follows_pixels_and_shape():
    changed = RGB.copy()
    changed[5, 5, 1] ^= 1
    assert pixel_hash(RGB) == pixel_hash(np.asfortranarray(RGB))
    assert len({pixel_hash(RGB), pixel_hash(changed), pixel_hash(RGB.reshape(47, 33, 3))}) == 3


def test_finding_skips_clutter_and_survives_a_loop(tmp_path):
    wanted = ["a b/Épithélium.TIFF", "c.JPG"]
    for path in [*wanted, "._c.JPG", "__MACOSX/d.png", ".ipynb_checkpoints/e.png"]:
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).touch()
    (tmp_path / "Thumbs.db").touch()
    (tmp_path / ".DS_Store").touch()
    (tmp_path / "a b/up").symlink_to(tmp_path)
    assert find_images(tmp_path) == [tmp_path / path for path in wanted]


def test_empty_folder(tmp_path):
    with pytest.raises(InputError, match="holds no PNG"):
        find_images(tmp_path)


@pytest.mark.parametrize("name", ["padded.png", "padded.tif"])
def test_a_fourth_channel_of_zeros_hides_no_picture(tmp_path, name):
    pixels = np.zeros((4, 5, 4), np.uint8)
    Image.fromarray(pixels).save(tmp_path / name)
    assert (read_rgb(tmp_path / name) == 255).all()
    pixels[..., :3] = np.arange(60).reshape(4, 5, 3)
    Image.fromarray(pixels).save(tmp_path / name)
    assert np.array_equal(read_rgb(tmp_path / name), pixels[..., :3])
