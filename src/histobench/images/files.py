"""Finding and decoding image files."""

import hashlib
import os
import re
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image, UnidentifiedImageError

from histobench.core.errors import InputError

SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp")
MAX_PIXELS = 25_000_000
GENERATED_MARK = "histobench-generated"  # keyword of a PNG text chunk

Image.MAX_IMAGE_PIXELS = None  # MAX_PIXELS is the one limit
warnings.filterwarnings("ignore", module="PIL.TiffImagePlugin")  # about tags, which we do not use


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
    """An image as read-only uint8 of shape (height, width, 3)."""
    return read_marked(path)[0]


def read_marked(path: Path) -> tuple[np.ndarray, bool]:
    """An image's pixels, and whether the file says that they are generated."""
    with path.open("rb") as file:
        try:
            image = Image.open(file, formats=("PNG", "JPEG", "BMP", "TIFF"))
            _check_header(image, path)
            return _to_rgb(image, path), GENERATED_MARK in image.info
        except UnidentifiedImageError:
            raise InputError(f"{path}: damaged, or not a PNG, JPEG, TIFF or BMP image") from None
        except (OSError, SyntaxError, ValueError) as error:  # Pillow's decoders raise all three
            raise InputError(f"{path}: the image is damaged or cut short ({error})") from None


def read_ingested(path: Path, bit_depth: int | None = None) -> np.ndarray:
    """`read_rgb` for a file known to be sound. imagecodecs is faster than Pillow on a plain PNG."""
    import imagecodecs

    with path.open("rb") as file:
        head = file.read(4096)
    # The header says 8-bit RGB, and neither a colour profile nor a transparent colour precedes the pixels.
    before, found, _ = head.partition(b"IDAT")
    if found and head[12:16] + head[24:26] == b"IHDR\x08\x02" and not re.search(b"iCCP|tRNS", before):
        with suppress(imagecodecs.PngError):  # damaged since: `read_rgb` names the cause
            pixels: np.ndarray = imagecodecs.png_decode(path.read_bytes())
            pixels.setflags(write=False)
            return pixels
    return read_rgb(path)


def pixel_hash(array: np.ndarray) -> str:
    """Equal for equal pixels, whatever the file's name, format or metadata."""
    digest = hashlib.sha256(str(array.shape).encode())
    digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()[:32]


def _check_header(image: Image.Image, path: Path) -> None:
    if image.width * image.height > MAX_PIXELS:
        raise InputError(
            f"{path}: {image.width} x {image.height} pixels is past the limit of {MAX_PIXELS:,}. "
            "Cut the image into tiles"
        )
    if image.mode in ("I", "F"):
        raise InputError(f"{path}: has signed, 32-bit or floating-point samples. Save it with 8 or 16 bits")


def _to_rgb(image: Image.Image, path: Path) -> np.ndarray:
    # Only the decoder's raw mode, as in RGB;16B, tells that a colour image has 16 bits.
    deep = image.format != "BMP" and ";16" in str(getattr(image, "tile", ""))
    image.load()
    if image.mode.startswith("I;16"):
        image = Image.fromarray(_to_8_bits(np.asarray(image)))
    elif deep and image.mode in ("RGB", "RGBA"):
        colours = Image.fromarray(_to_8_bits(_read_16_bit_colour(path)))
        if image.mode == "RGBA":
            colours.putalpha(image.getchannel("A"))
        image = colours
    if image.has_transparency_data:  # nothing there is bare glass, which is white
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def _read_16_bit_colour(path: Path) -> np.ndarray:
    import cv2  # Pillow would drop the low byte

    pixels = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise ValueError("its 16-bit samples cannot be decoded")
    return pixels[..., 2::-1]


def _to_8_bits(samples: np.ndarray) -> np.ndarray:
    """Cameras put 8 or 12 bits in 16-bit files, and a bright-field image never is that dark otherwise."""
    brightest = int(samples.max())
    bits = next(bits for bits in (8, 12, 16) if brightest < 2**bits)
    return (samples >> (bits - 8)).astype(np.uint8)
