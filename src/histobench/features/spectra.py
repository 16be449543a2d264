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
    # A real image's spectrum is symmetric: most columns of its left half stand for two.
    rows = fft.rfft(channel, norm="forward")
    paired = np.arange(1, (channel.shape[1] + 1) // 2)
    single = np.array([0] if channel.shape[1] % 2 else [0, -1])
    return _largest(fft.fft, rows, [(single, 1), (paired[:FIRST_COLUMNS], 2), (paired[FIRST_COLUMNS:], 2)])


def dct_magnitudes(channel: np.ndarray, spectrum: str) -> np.ndarray:
    if spectrum == "low_frequency":
        return _corner(fft.dct, channel)
    columns = np.arange(channel.shape[1])
    groups = [(columns[:FIRST_COLUMNS], 1), (columns[FIRST_COLUMNS:], 1)]
    return _largest(fft.dct, fft.dct(channel, norm="forward"), groups)


def _corner(transform: Callable[..., np.ndarray], channel: np.ndarray) -> np.ndarray:
    corner = np.abs(transform(transform(channel, norm="forward")[:, :SIDE], axis=0, norm="forward")[:SIDE])
    return np.pad(corner, [(0, SIDE - side) for side in corner.shape])


def _largest(
    transform: Callable[..., np.ndarray], rows: np.ndarray, groups: list[tuple[np.ndarray, int]]
) -> np.ndarray:
    """Finish the transform down the columns of `rows`, and return the largest magnitudes, descending.

    A group is some columns and how often each counts. No coefficient exceeds the root mean square of its
    column, so a column is skipped if that is below all the magnitudes kept from earlier groups.
    """
    parts = rows.view(rows.real.dtype)
    power = np.einsum("ij,ij->j", parts, parts).reshape(rows.shape[1], -1).sum(axis=1)
    bound = np.sqrt(power / len(rows))
    kept = np.zeros(COUNT, parts.dtype)  # the least comes first
    for group, copies in groups:
        columns = rows.take(group[bound[group] > kept[0]], axis=1)
        found = np.abs(transform(columns, axis=0, norm="forward", overwrite_x=True))
        kept = np.partition(np.concatenate([kept, *[found[found > kept[0]]] * copies]), -COUNT)[-COUNT:]
    return np.sort(kept)[::-1].reshape(SIDE, SIDE)
