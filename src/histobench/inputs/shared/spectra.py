"""Magnitudes of each channel's DFT and DCT-II, as amplitudes, which do not grow with the image's size."""

from collections.abc import Callable

import cv2
import numpy as np
from scipy import fft

from histobench.inputs.shared.nahid_kong import SIDE

COUNT = SIDE * SIDE


def fourier_magnitudes(rgb: np.ndarray, spectrum: str) -> np.ndarray:
    return _magnitudes(fft.fft, rgb, spectrum)


def cosine_magnitudes(rgb: np.ndarray, spectrum: str) -> np.ndarray:
    return _magnitudes(fft.dct, rgb, spectrum)


def _magnitudes(function: Callable[..., np.ndarray], rgb: np.ndarray, spectrum: str) -> np.ndarray:
    choose = _corner if spectrum == "low_frequency" else _largest
    return np.dstack([choose(function, channel.astype(np.float32)) for channel in cv2.split(rgb)])


def _corner(function: Callable[..., np.ndarray], channel: np.ndarray) -> np.ndarray:
    corner = np.abs(function(function(channel, norm="forward")[:, :SIDE], axis=0, norm="forward")[:SIDE])
    return np.pad(corner, [(0, SIDE - side) for side in corner.shape])


def _largest(function: Callable[..., np.ndarray], channel: np.ndarray) -> np.ndarray:
    whole = np.abs(function(function(channel, norm="forward"), axis=0, norm="forward"))
    found = np.partition(np.append(whole, np.zeros(COUNT, np.float32)), -COUNT)[-COUNT:]
    return np.sort(found)[::-1].reshape(SIDE, SIDE)
