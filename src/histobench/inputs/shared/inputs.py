"""Every model input of one image. docs/reference/inputs.md defines them."""

from math import ceil, sqrt

import cv2
import numpy as np

from histobench.core.errors import InputError
from histobench.inputs.shared.band_statistics import contourlet_statistics
from histobench.inputs.shared.histograms import grey_shares, pattern_shares
from histobench.inputs.shared.pixels import resize
from histobench.inputs.shared.spectra import SIDE, spectra
from histobench.study.params import Features

# Beyond these, even a small image would be mirrored to a huge one.
MAX_LEVELS = 6
MAX_LEVEL = 6


def compute_inputs(rgb: np.ndarray, features: Features, image_size: int) -> dict[str, np.ndarray]:
    """The inputs of a uint8 (height, width, 3) image by name. Their shapes do not depend on its size."""
    levels = features.contourlet_levels
    if len(levels) > MAX_LEVELS or max(levels, default=0) > MAX_LEVEL:
        raise InputError(
            f"params.yaml: features.contourlet_levels takes up to {MAX_LEVELS} levels of 0 to {MAX_LEVEL}, "
            f"not {levels}"
        )
    channels = cv2.split(rgb)
    statistics = [contourlet_statistics(channel.astype(np.float32), levels) for channel in channels]
    dft, dct = zip(*(spectra(channel, features.spectrum) for channel in channels), strict=True)
    return {
        "i": resize(rgb, SIDE),
        "ch": _as_square(np.concatenate([*statistics, grey_shares(rgb)], axis=None)),
        "cl": _as_square(np.concatenate([*statistics, pattern_shares(rgb)], axis=None)),
        "df": np.stack(dft, axis=-1),
        "dc": np.stack(dct, axis=-1),
        "image": resize(rgb, image_size),
    }


def _as_square(vector: np.ndarray) -> np.ndarray:
    """The smallest one-channel square that holds the vector, filled up with zeros."""
    side = ceil(sqrt(len(vector)))
    square = np.zeros((side, side, 1), np.float32)
    square.flat[: len(vector)] = vector
    return square
