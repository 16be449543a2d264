"""Magnitudes of a channel's DFT and DCT-II, as amplitudes, which do not grow with the image's size."""

from collections.abc import Callable

import cv2
import numpy as np
from scipy import fft

SIDE = 31
COUNT = SIDE * SIDE
FIRST_COLUMNS = 48  # of low frequency, which hold most of the largest coefficients


def dft_magnitudes(channel: np.ndarray, spectrum: str) -> np.ndarray:
    if spectrum == "low_frequency":
        return _corner(fft.fft, channel)
    # A real row's spectrum is symmetric. OpenCV packs it as the real first value, the complex values
    # that stand for two, and, if the width is even, the real middle value.
    packed = cv2.dft(channel, flags=cv2.DFT_ROWS | cv2.DFT_SCALE)
    end = 1 + (channel.shape[1] - 1) // 2 * 2
    single = np.hstack([packed[:, :1], packed[:, end:]])
    paired = packed[:, 1:end].view(np.complex64)
    return _largest(fft.fft, [(single, 1), (paired[:, :FIRST_COLUMNS], 2), (paired[:, FIRST_COLUMNS:], 2)])


def dct_magnitudes(channel: np.ndarray, spectrum: str) -> np.ndarray:
    if spectrum == "low_frequency":
        return _corner(fft.dct, channel)
    rows = fft.dct(channel, norm="forward")
    return _largest(fft.dct, [(rows[:, :FIRST_COLUMNS], 1), (rows[:, FIRST_COLUMNS:], 1)])


def _corner(transform: Callable[..., np.ndarray], channel: np.ndarray) -> np.ndarray:
    corner = np.abs(transform(transform(channel, norm="forward")[:, :SIDE], axis=0, norm="forward")[:SIDE])
    return np.pad(corner, [(0, SIDE - side) for side in corner.shape])


def _largest(transform: Callable[..., np.ndarray], groups: list[tuple[np.ndarray, int]]) -> np.ndarray:
    """Finish a transform down the columns, and return the largest magnitudes, descending.

    A group is some columns of the transformed rows, and how often each counts.
    """
    kept = np.zeros(COUNT, np.float32)  # the least comes first
    for columns, copies in groups:
        found = np.abs(transform(_within_reach(columns, kept[0]), axis=0, norm="forward", overwrite_x=True))
        kept = np.partition(np.concatenate([kept, *[found[found > kept[0]]] * copies]), -COUNT)[-COUNT:]
    return np.sort(kept)[::-1].reshape(SIDE, SIDE)


def _within_reach(columns: np.ndarray, least: float) -> np.ndarray:
    """The columns up to the last that can give more than `least`: none exceeds its root mean square."""
    parts = columns.view(np.float32)
    power = np.einsum("ij,ij->j", parts, parts).reshape(-1, columns.itemsize // 4).sum(axis=1)
    reaching = np.flatnonzero(power > len(columns) * least**2)
    return columns[:, : reaching.max(initial=-1) + 1]
