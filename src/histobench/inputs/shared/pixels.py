"""Resizing by area, one axis at a time, which is several times faster than OpenCV's INTER_AREA."""

import cv2
import numpy as np
from numba import njit


def resize(rgb: np.ndarray, side: int) -> np.ndarray:
    """A square uint8 image, each of whose pixels is the rounded mean of the area that it covers."""
    for _ in range(2):
        height, width, _ = rgb.shape
        rows = _average_rows(rgb.reshape(height, -1), side)
        rgb = cv2.transpose(rows.reshape(side, width, 3))
    return cv2.convertScaleAbs(rgb)


@njit(cache=True, nogil=True, fastmath={"contract"}, error_model="numpy")
def _average_rows(x: np.ndarray, count: int) -> np.ndarray:
    height, width = x.shape
    out = np.zeros((count, width), np.float32)
    for i in range(count):
        top, bottom = i * height, (i + 1) * height  # in units of 1 / count rows
        for row in range(top // count, (bottom - 1) // count + 1):
            weight = np.float32((min(bottom, (row + 1) * count) - max(top, row * count)) / height)
            for j in range(width):
                out[i, j] += weight * np.float32(x[row, j])
    return out
