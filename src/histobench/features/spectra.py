"""Magnitudes of a channel's DFT and DCT-II, as amplitudes, which do not grow with the image's size."""

from collections.abc import Callable

import numpy as np
from scipy import fft

SIDE = 31
COUNT = SIDE * SIDE
FIRST_COLUMNS = 48  # of low frequency, which hold most of the largest coefficients


def dft_magnitudes(channel: np.ndarray, spectrum: str) -> np.ndarray:
    if spectrum == "low_frequency":
        return _corner(fft.fft, channel)
    # A real image's spectrum is symmetric, so most columns of its left half stand for two.
    rows = fft.rfft(channel, norm="forward")
    copies = np.ones(rows.shape[1], int)
    copies[1 : (channel.shape[1] + 1) // 2] = 2
    return _largest(fft.fft, rows, copies)


def dct_magnitudes(channel: np.ndarray, spectrum: str) -> np.ndarray:
    if spectrum == "low_frequency":
        return _corner(fft.dct, channel)
    return _largest(fft.dct, fft.dct(channel, norm="forward"), np.ones(channel.shape[1], int))


def _corner(transform: Callable[..., np.ndarray], channel: np.ndarray) -> np.ndarray:
    corner = np.abs(transform(transform(channel, norm="forward")[:, :SIDE], axis=0, norm="forward")[:SIDE])
    return np.pad(corner, [(0, SIDE - side) for side in corner.shape])


def _largest(transform: Callable[..., np.ndarray], rows: np.ndarray, copies: np.ndarray) -> np.ndarray:
    """Transform the columns of `rows` that can matter, and return the largest magnitudes, descending.

    No coefficient exceeds the root mean square of its column, so a column with less than the least
    magnitude kept so far is skipped.
    """
    parts = rows.view(rows.real.dtype)
    power = np.einsum("ij,ij->j", parts, parts).reshape(len(copies), -1).sum(axis=1)
    bound = np.sqrt(power / len(rows))
    kept = np.zeros(COUNT, parts.dtype)  # ascending
    for group in np.split(np.arange(len(copies)), [FIRST_COLUMNS]):
        columns = group[bound[group] > kept[0]]
        found = np.abs(transform(rows.take(columns, axis=1), axis=0, norm="forward", overwrite_x=True))
        places = np.flatnonzero(found > kept[0])
        larger = np.repeat(found.take(places), copies[columns][places % max(len(columns), 1)])
        kept = np.sort(np.partition(np.concatenate([kept, larger]), -COUNT)[-COUNT:])
    return kept[::-1].reshape(SIDE, SIDE)
