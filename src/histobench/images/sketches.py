"""An image's sketch: a small grey picture that resizing and recompression hardly change."""

import cv2
import numpy as np

SIDE = 24
# How far a cell differs from its surroundings, as a share of the image's brightness.
FAINT, STRONG = 0.015, 0.03
DUST = 0.04  # on bare glass, the share of cells that differ more than faintly
GRAIN = 0.025  # on bare glass, how far a pixel differs from its cell on average

_SUM_OF_THREE = cv2.boxFilter(
    np.eye(SIDE, dtype=np.float32), -1, (1, 3), normalize=False, borderType=cv2.BORDER_REPLICATE
)


def sketch_of(grey: np.ndarray) -> np.ndarray:
    while min(grey.shape) >= 6 * SIDE:  # halving is several times faster than averaging over any area
        grey = cv2.resize(grey, (grey.shape[1] // 2, grey.shape[0] // 2))
    return cv2.resize(grey, (SIDE, SIDE), interpolation=cv2.INTER_AREA)


def detail(sketches: np.ndarray) -> np.ndarray:
    """Each cell against the nine around it. It ends at -1 and 1, so that no edge outweighs the tissue."""
    cells = sketches.astype(np.float32)
    brightness = cells.sum(axis=(-2, -1), keepdims=True) / SIDE**2 + 1
    cells -= _SUM_OF_THREE @ cells @ _SUM_OF_THREE / 9  # sums of whole numbers: exact on every machine
    return (cells / (STRONG * brightness)).clip(-1, 1)


def is_blank(grey: np.ndarray, sketch: np.ndarray) -> bool:
    if np.count_nonzero(np.abs(detail(sketch)) > FAINT / STRONG) > DUST * sketch.size:
        return False
    # Texture finer than a cell shows only in the pixels. Uneven lighting shows in the sketch too.
    brightness = cv2.mean(sketch)[0]
    lighting = (
        cv2.resize(sketch, grey.shape[::-1]) if min(grey.shape) > SIDE else np.full_like(grey, brightness)
    )
    return cv2.mean(cv2.absdiff(grey, lighting))[0] <= GRAIN * (brightness + 1)
