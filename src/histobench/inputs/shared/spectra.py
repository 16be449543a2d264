"""Magnitudes of each channel's DFT and DCT-II, as amplitudes, which do not grow with the image's size."""

from collections.abc import Callable

import cv2
import numpy as np
from scipy import fft

from histobench.inputs.shared.nahid_kong import SIDE
from histobench.inputs.shared.reuse import once

COUNT = SIDE * SIDE


def fourier_magnitudes(rgb: np.ndarray, spectrum: str) -> np.ndarray:
    return np.dstack(
        [
            _corner(fft.fft, x) if spectrum == "low_frequency" else _largest_fourier(x)
            for x in once(_channels, rgb)
        ]
    )


def cosine_magnitudes(rgb: np.ndarray, spectrum: str) -> np.ndarray:
    return np.dstack(
        [
            _corner(fft.dct, x) if spectrum == "low_frequency" else _largest_cosine(x)
            for x in once(_channels, rgb)
        ]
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
    return _largest(np.abs(fft.dctn(channel, norm="forward")))


def _largest(*parts: np.ndarray) -> np.ndarray:
    """The greatest magnitudes of all parts, descending. Zeros stand for those that a small image lacks."""
    found = np.concatenate([np.zeros(COUNT, np.float32), *parts], axis=None)
    found.partition(-COUNT)
    return np.sort(found[-COUNT:])[::-1].reshape(SIDE, SIDE)
