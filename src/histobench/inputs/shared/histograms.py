"""Histograms of grey levels and of local binary patterns, per channel."""

import numpy as np
from numba import njit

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


@njit(cache=True, nogil=True)
def _count(values: np.ndarray, counts: np.ndarray) -> None:
    for pixel in range(len(values) // 3):
        for channel in range(3):
            counts[channel, values[np.uint64(3 * pixel + channel)]] += 1


# Operators widen small integers to 64 bits in compiled code. Ufuncs do not, so 16 pixels fit in a vector.


@njit(cache=True)
def _bit(place: int, neighbour: np.int16, centre: np.int16) -> np.int16:
    return np.multiply(np.greater_equal(neighbour, centre), np.int16(1 << place))


@njit(cache=True)
def _diagonal_bit(
    place: int, corner: np.uint8, beside: np.int16, other: np.int16, centre: np.int16
) -> np.int16:
    t = np.subtract(corner, centre)
    fraction = np.int16(np.right_shift(np.multiply(t, np.int32(FRACTION)), np.int32(16)))
    weighted = np.add(np.add(beside, other), np.add(np.add(t, t), fraction))
    return _bit(place, weighted, np.add(centre, centre))


@njit(cache=True, nogil=True)
def _encode(framed: np.ndarray, codes: np.ndarray) -> None:
    """The channels are interleaved, so the next pixel is three values on."""
    for i in range(codes.shape[0]):
        above, row, below = framed[i], framed[i + 1], framed[i + 2]
        for j in range(codes.shape[1]):
            left, centre, right = np.int16(row[j]), np.int16(row[j + 3]), np.int16(row[j + 6])
            up, down = np.int16(above[j + 3]), np.int16(below[j + 3])
            code = np.add(_bit(0, right, centre), _diagonal_bit(1, above[j + 6], up, right, centre))
            code = np.add(code, np.add(_bit(2, up, centre), _diagonal_bit(3, above[j], up, left, centre)))
            code = np.add(code, np.add(_bit(4, left, centre), _diagonal_bit(5, below[j], down, left, centre)))
            code = np.add(code, _bit(6, down, centre))
            codes[i, j] = np.add(code, _diagonal_bit(7, below[j + 6], down, right, centre))
