"""An image's sketch: a small grey picture that resizing and recompression hardly change."""

import cv2
import numpy as np

SIDE = 24
# How far a cell differs from its surroundings, as a share of the image's brightness.
FAINT, STRONG = 0.015, 0.03
DUST = 0.04  # on bare glass, the share of cells that differ more than faintly
GRAIN = 0.025  # on bare glass, how far a pixel differs from its cell on average


def sketch_of(grey: np.ndarray) -> np.ndarray:
    return cv2.resize(grey, (SIDE, SIDE), interpolation=cv2.INTER_AREA)


def detail(sketch: np.ndarray) -> np.ndarray:
    """Each cell against the nine around it. It ends at -1 and 1, so that no edge outweighs the tissue."""
    cells = sketch.astype(np.float32)
    cells -= cv2.blur(cells, (3, 3), borderType=cv2.BORDER_REPLICATE)
    cells /= STRONG * (cv2.mean(sketch)[0] + 1)
    return cells.clip(-1, 1)


def is_blank(grey: np.ndarray, sketch: np.ndarray) -> bool:
    if np.count_nonzero(np.abs(detail(sketch)) > FAINT / STRONG) > DUST * sketch.size:
        return False
    # Texture finer than a cell shows only in the pixels. The sketch holds the uneven lighting.
    lighting = cv2.resize(sketch, grey.shape[::-1])
    return cv2.mean(cv2.absdiff(grey, lighting))[0] <= GRAIN * (cv2.mean(sketch)[0] + 1)
