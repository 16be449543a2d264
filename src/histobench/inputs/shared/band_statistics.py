"""Four statistics of each contourlet band of a channel."""

from collections.abc import Sequence
from math import ceil, sqrt

import cv2
import numpy as np
from numba import njit

from histobench.inputs.shared.contourlet import scales, side_rule
from histobench.inputs.shared.reuse import once

FLAT = 1e-3  # grey levels of standard deviation, below which a band holds only rounding error


def beside_statistics(rgb: np.ndarray, levels: Sequence[int], shares: np.ndarray) -> np.ndarray:
    """The smallest one-channel square that holds the image's statistics and then `shares`."""
    vector = np.concatenate([*once(_of_channels, rgb, tuple(levels)), shares], axis=None)
    side = ceil(sqrt(len(vector)))
    square = np.zeros(side * side, np.float32)
    square[: len(vector)] = vector
    return square.reshape(side, side, 1)


def _of_channels(rgb: np.ndarray, levels: Sequence[int]) -> list[np.ndarray]:
    return [contourlet_statistics(channel.astype(np.float32), levels) for channel in cv2.split(rgb)]


def contourlet_statistics(channel: np.ndarray, levels: Sequence[int]) -> np.ndarray:
    """Rows of maxima, minima, kurtoses and standard deviations; a column per band, low-pass first."""
    columns: list[tuple[float, ...]] = []
    for _, bands in scales(suit_levels(channel, levels), levels):
        columns[:0] = [_describe(band) for band in bands]
    return np.array(columns).T


def suit_levels(channel: np.ndarray, levels: Sequence[int]) -> np.ndarray:
    """Crop the bottom and right to sides that the levels divide; mirror a side that is too short."""
    multiple, least = side_rule(levels)
    missing = [(0, max(0, least - side)) for side in channel.shape]
    if min(channel.shape) < least:
        channel = np.pad(channel, missing, mode="symmetric")
    height, width = (side - side % multiple for side in channel.shape)
    return np.ascontiguousarray(channel[:height, :width])


def _describe(band: np.ndarray) -> tuple[float, ...]:
    least, greatest, _, _ = cv2.minMaxLoc(band)
    return greatest, least, *_kurtosis_and_deviation(band.ravel())


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _kurtosis_and_deviation(values: np.ndarray) -> tuple[float, float]:
    count = len(values)
    total = 0.0
    for k in range(count):
        total += values[k]
    mean = total / count
    second = fourth = 0.0
    for k in range(count):
        square = (values[k] - mean) * (values[k] - mean)
        second += square
        fourth += square * square
    deviation = np.sqrt(second / max(count - 1, 1))
    if deviation < FLAT:
        return 0.0, 0.0
    return count * fourth / (second * second), deviation
