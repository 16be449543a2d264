"""An image's samples as its file stores them, and the one way from there to 8-bit RGB."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from histobench.core.errors import InputError

MAX_PIXELS = 25_000_000
CAMERA_DEPTHS = (8, 10, 12, 14, 16)


class Samples(NamedTuple):
    colours: np.ndarray  # (height, width, 1 or 3)
    bits: int | None = 8  # None: 16-bit samples, and the file does not say how many bits are in use
    alpha: np.ndarray | None = None  # (height, width, 1)
    premultiplied: bool = False
    white_is_zero: bool = False
    orientation: int = 1  # as in TIFF and Exif
    generated: bool = False

    def bits_needed(self) -> int:
        """The least depth of a camera that can have taken it."""
        brightest = int(self.colours.max())
        return next(bits for bits in CAMERA_DEPTHS if brightest < 2**bits)

    def rgb(self, bit_depth: int | None) -> np.ndarray:
        bits = self.bits or bit_depth or 16
        pixels = _to_8_bits(self.colours, bits)
        if self.white_is_zero:
            pixels = 255 - pixels
        # What is transparent is bare glass, which is white. Zeros over a whole picture are only padding.
        if self.alpha is not None and (self.alpha.any() or not np.ptp(pixels, axis=(0, 1)).any()):
            alpha = _to_8_bits(self.alpha, bits if int(self.alpha.max()) < 2**bits else 16).astype(np.uint16)
            tissue = pixels if self.premultiplied else (pixels * alpha + 127) // 255
            pixels = np.minimum(tissue + (255 - alpha), 255).astype(np.uint8)
        pixels = _upright(pixels, self.orientation)
        pixels = np.ascontiguousarray(pixels) if pixels.shape[2] == 3 else np.dstack([pixels] * 3)
        pixels.setflags(write=False)
        return pixels


def check_size(path: Path, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise InputError(
            f"{path}: {width} x {height} pixels is past the limit of {MAX_PIXELS:,}. Cut the image into tiles"
        )


def _to_8_bits(samples: np.ndarray, bits: int) -> np.ndarray:
    if bits < 8:
        return (samples.astype(np.uint16) * 255 // (2**bits - 1)).astype(np.uint8)
    if samples.dtype == np.uint8:
        return samples
    return np.minimum(samples >> (bits - 8), 255).astype(np.uint8)


def _upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    return pixels[::-1] if orientation in (3, 4, 7, 8) else pixels
