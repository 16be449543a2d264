"""The texture features of Kather et al. (2016): moments of grey, and LBP histogram Fourier features."""

from math import sqrt

import numpy as np
from numba import njit

from histobench.inputs.shared.reuse import once

GREY = (0.298936, 0.587043, 0.114021)  # MATLAB's weights
LEVELS = np.arange(256) / 255
# For each count of ones from 1 to 7, the eight rotations of the pattern whose ones are neighbours.
ROTATIONS = np.array(
    [[(257 * (2**ones - 1) << turn >> 8) % 256 for turn in range(8)] for ones in range(1, 8)]
)
NON_UNIFORM = np.setdiff1d(np.arange(1, 255), ROTATIONS)
# Bilinear weights of a diagonal neighbour. The authors' LBP code rounds them to six places, and the
# neighbour to four, which decides every tie.
CENTRE, BESIDE, CORNER = round((1 - sqrt(0.5)) ** 2, 6), round(sqrt(0.5) - 0.5, 6), 0.5


def texture_features(rgb: np.ndarray, highest_moment: int) -> np.ndarray:
    """Five moments, 38 pattern features, and then the central moments from the sixth on."""
    levels, patterns = once(_counts, rgb)
    count = levels.sum()
    mean = levels @ LEVELS / count
    is_flat = np.count_nonzero(levels) == 1
    moments = levels @ np.vander(LEVELS - mean, highest_moment + 1, increasing=True) / count
    spread = [0.0] * 3
    if not is_flat:
        spread = [
            moments[2] * count / (count - 1),
            moments[3] / moments[2] ** 1.5,
            moments[4] / moments[2] ** 2,
        ]
    shares = patterns / max(patterns.sum(), 1)
    magnitudes = np.abs(np.fft.rfft(shares[ROTATIONS]))
    rest = shares[0], shares[255], shares[NON_UNIFORM].sum()
    return np.concatenate(
        [mean, spread, moments[5], magnitudes, rest, moments[6:]], axis=None, dtype=np.float32
    )


@njit(cache=True, nogil=True)
def _counts(rgb: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of each grey level, and of each pattern inside the border."""
    height, width, _ = rgb.shape
    levels, patterns = np.zeros(256, np.int64), np.zeros(256, np.int64)
    grey = np.empty((height, width))
    for i in range(height):
        for j in range(width):
            level = int(GREY[0] * rgb[i, j, 0] + GREY[1] * rgb[i, j, 1] + GREY[2] * rgb[i, j, 2] + 0.5)
            levels[level] += 1
            grey[i, j] = LEVELS[level]
    for i in range(height - 2):
        above, row, below = grey[i], grey[i + 1], grey[i + 2]
        for j in range(width - 2):
            left, centre, right, up, down = row[j], row[j + 1], row[j + 2], above[j + 1], below[j + 1]
            code = (right >= centre) + 2 * _diagonal(above[j + 2], up + right, centre)
            code += 4 * (up >= centre) + 8 * _diagonal(above[j], up + left, centre)
            code += 16 * (left >= centre) + 32 * _diagonal(below[j], down + left, centre)
            code += 64 * (down >= centre) + 128 * _diagonal(below[j + 2], down + right, centre)
            patterns[code] += 1
    return levels, patterns


@njit(inline="always")
def _diagonal(corner: float, beside: float, centre: float) -> bool:
    return np.rint(1e4 * (CORNER * corner + BESIDE * beside + CENTRE * centre)) / 1e4 >= centre
