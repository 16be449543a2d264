"""Magnitudes of each channel's DFT and DCT-II, as amplitudes, which do not grow with the image's size."""

from collections.abc import Callable

import cv2
import numpy as np
from scipy import fft

from histobench.inputs.shared.nahid_kong import SIDE

COUNT = SIDE * SIDE


def fourier_magnitudes(rgb: np.ndarray, spectrum: str) -> np.ndarray:
    return np.dstack(
        [_corner(fft.fft, x) if spectrum == "low_frequency" else _largest_fourier(x) for x in _channels(rgb)]
    )


def cosine_magnitudes(rgb: np.ndarray, spectrum: str) -> np.ndarray:
    return np.dstack(
        [_corner(fft.dct, x) if spectrum == "low_frequency" else _largest_cosine(x) for x in _channels(rgb)]
    )


def _channels(rgb: np.ndarray) -> list[np.ndarray]:
    return [channel.astype(np.float32) for channel in cv2.split(rgb)]


def _corner(function: Callable[..., np.ndarray], channel: np.ndarray) -> np.ndarray:
    corner = np.abs(function(function(channel, norm="forward")[:, :SIDE], axis=0, norm="forward")[:SIDE])
    return np.pad(corner, [(0, SIDE - side) for side in corner.shape])


def _largest_fourier(channel: np.ndarray) -> np.ndarray:
    half = np.abs(fft.rfft2(channel, norm="forward"))
    twinned = half[:, 1 : (channel.shape[1] + 1) // 2]  # the other half holds their conjugates
    return _largest(half, twinned)


def _largest_cosine(channel: np.ndarray) -> np.ndarray:
    return _largest(np.abs(fft.dctn(channel, norm="forward", overwrite_x=True)))


def _largest(*parts: np.ndarray) -> np.ndarray:
    """The greatest magnitudes of all parts, descending. Zeros stand for those that a small image lacks."""
    # The low frequencies are strong, so the COUNT-th of them rules out nearly all the rest.
    low = parts[0][: 2 * SIDE, : 2 * SIDE].ravel()
    least = np.partition(low, -COUNT)[-COUNT] if len(low) >= COUNT else 0
    found = np.concatenate([np.zeros(COUNT, np.float32), *(part[part >= least] for part in parts)])
    return np.sort(found)[: -COUNT - 1 : -1].reshape(SIDE, SIDE)
