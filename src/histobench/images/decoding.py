"""Decoding a file, by its content and not its name."""

import logging
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import imagecodecs
import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from histobench.core.errors import InputError
from histobench.images.samples import Samples, check_size

GENERATED_MARK = "histobench-generated"  # keyword of a PNG text chunk
_TIFF = (b"II", b"MM")
_END_OF_JPEG = b"\xff\xd9"

Image.MAX_IMAGE_PIXELS = None  # `check_size` is the one limit
# These speak of tags and colour profiles that we do not use.
warnings.filterwarnings("ignore", module="PIL.TiffImagePlugin")
logging.getLogger("imagecodecs").setLevel(logging.ERROR)


def decode(path: Path) -> Samples:
    with _opened(path) as (file, head):
        if head.startswith(_TIFF):
            from histobench.images.tiff import decode_tiff

            return decode_tiff(file, path) or _with_pillow(head, file, path)
        return _plain_png(head, file, path) or _with_pillow(head, file, path)


def has_16_bits(path: Path) -> bool:
    """From the header alone."""
    with _opened(path) as (file, head):
        if head.startswith(_TIFF):
            from histobench.images.tiff import bits_per_sample

            return bits_per_sample(file) == 16
        return _png_bits(head) == 16


def is_generated(path: Path) -> bool:
    """From the header alone."""
    with _opened(path) as (_, head):
        return _has_mark(head)


@contextmanager
def _opened(path: Path) -> Iterator[tuple[BinaryIO, bytes]]:
    """The file and its first bytes."""
    with path.open("rb") as file:
        head = file.read(4096)
        file.seek(0)
        try:
            yield file, head
        except UnidentifiedImageError:
            raise InputError(f"{path}: damaged, or not a PNG, JPEG, TIFF or BMP image") from None
        except (InputError, MemoryError):
            raise
        except Exception as error:  # on damaged bytes, decoders raise errors of any type
            raise InputError(f"{path}: the image is damaged or cut short ({error})") from None


def _plain_png(head: bytes, file: BinaryIO, path: Path) -> Samples | None:
    """8-bit RGB with neither a transparent colour nor Exif, for which imagecodecs is faster than Pillow."""
    before, found, _ = head.partition(b"IDAT")
    if not found or _png_bits(head) != 8 or head[25] != 2 or b"tRNS" in before or b"eXIf" in before:
        return None
    check_size(path, *struct.unpack(">II", head[16:24]))
    try:
        return Samples(imagecodecs.png_decode(file.read()), generated=_has_mark(head))
    except imagecodecs.PngError:  # Pillow is more lenient, and else names the cause
        return None


def _has_mark(head: bytes) -> bool:
    return f"tEXt{GENERATED_MARK}".encode() in head


def _png_bits(head: bytes) -> int | None:
    return head[24] if head[12:16] == b"IHDR" else None


def _with_pillow(head: bytes, file: BinaryIO, path: Path) -> Samples:
    image = Image.open(file, formats=("PNG", "JPEG", "BMP", "TIFF"))
    check_size(path, *image.size)
    orientation = _orientation(image)
    bits: int | None = 8
    if _png_bits(head) == 16:  # Pillow would drop the low byte
        file.seek(0)
        pixels, bits = imagecodecs.png_decode(file.read()), None
    elif (plain := _plain_jpeg(image, file)) is not None:
        pixels = plain
    else:
        image.load()
        mode = "RGBA" if image.has_transparency_data else "L" if image.mode == "L" else "RGB"
        pixels = np.asarray(image if image.mode == mode else image.convert(mode))
    pixels, alpha = np.atleast_3d(pixels), None
    if pixels.shape[2] in (2, 4):
        pixels, alpha = pixels[..., :-1], pixels[..., -1:]
    return Samples(pixels, bits, alpha, orientation=orientation, generated=GENERATED_MARK in image.info)


def _plain_jpeg(image: Image.Image, file: BinaryIO) -> np.ndarray | None:
    """imagecodecs is faster here too, but would fill a file that is cut short with grey."""
    if image.format == "JPEG" and image.mode == "RGB":
        file.seek(0)
        if (content := file.read()).endswith(_END_OF_JPEG):
            with suppress(imagecodecs.Jpeg8Error):
                return imagecodecs.jpeg8_decode(content)
    return None


def _orientation(image: Image.Image) -> int:
    """Pillow turns a TIFF by itself."""
    if "exif" in image.info and image.format != "TIFF":
        with suppress(SyntaxError, struct.error):  # damaged Exif data
            return image.getexif().get(ExifTags.Base.Orientation, 1)
    return 1
