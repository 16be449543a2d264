"""Histograms of grey levels and of local binary patterns, per channel."""

import numpy as np
from numba import int16, int32, njit, uint8

# A diagonal neighbour at radius 1 is interpolated, and is at least the centre if s + 2.41425 t ≥ 0:
# t is the corner pixel less the centre, and s the same for the two pixels beside it, summed.
# 2t + (t * FRACTION >> 16) is the floor of that product for every t of 8-bit pixels.
FRACTION = 27148


def grey_shares(rgb: np.ndarray) -> np.ndarray:
    """(3, 256): the share of each channel's pixels at each grey level."""
    counts = np.zeros((3, 256), np.int64)
    _count(rgb.ravel(), counts)
    return counts / (rgb.size // 3)


def pattern_shares(rgb: np.ndarray) -> np.ndarray:
    """(3, 256): the share of each channel's pixels with each pattern."""
    return grey_shares(local_binary_patterns(rgb))


def local_binary_patterns(rgb: np.ndarray) -> np.ndarray:
    """Eight neighbours at radius 1, anticlockwise from the right; beyond the edge lies black."""
    height, width, _ = rgb.shape
    framed = np.zeros((height + 2, 3 * width + 6), np.uint8)
    framed[1:-1, 3:-3] = rgb.reshape(height, -1)
    codes = np.empty((height, 3 * width), np.uint8)
    _encode(framed, codes)
    return codes.reshape(rgb.shape)


@njit(cache=True)
def _count(values: np.ndarray, counts: np.ndarray) -> None:
    for pixel in range(len(values) // 3):
        for channel in range(3):
            counts[channel, values[np.uint64(3 * pixel + channel)]] += 1


@njit(cache=True)
def _diagonal(corner: int, beside: int, other: int, centre: int) -> bool:
    t = int16(corner - centre)
    fraction = int16(int32(int32(t) * FRACTION) >> 16)
    return int16(beside + other - 2 * centre + 2 * t + fraction) >= 0


@njit(cache=True)
def _encode(framed: np.ndarray, codes: np.ndarray) -> None:
    """The channels are interleaved, so the next pixel is three values on."""
    for i in range(codes.shape[0]):
        for j in range(codes.shape[1]):
            left, centre, right = framed[i + 1, j], framed[i + 1, j + 3], framed[i + 1, j + 6]
            up, down = framed[i, j + 3], framed[i + 2, j + 3]
            codes[i, j] = uint8(
                (right >= centre)
                | _diagonal(framed[i, j + 6], up, right, centre) << 1
                | (up >= centre) << 2
                | _diagonal(framed[i, j], up, left, centre) << 3
                | (left >= centre) << 4
                | _diagonal(framed[i + 2, j], down, left, centre) << 5
                | (down >= centre) << 6
                | _diagonal(framed[i + 2, j + 6], down, right, centre) << 7
            )
