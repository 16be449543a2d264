"""Stain handling. Each image is mapped on its own to a constant target, so no image informs another."""

import cv2
import numpy as np

from histobench.images.sketches import is_blank, sketch_of
from histobench.inputs.shared.settings import Stain

# Slideflow's default target in CIELAB, an average of tiles from TCGA.
LAB_MEANS = np.array([65.22, 28.93, -14.14])
LAB_DEVIATIONS = np.array([15.80, 9.26, 6.02])
LEAST_DEVIATION = 0.5  # below which a channel holds only rounding, which must not be stretched
# The constants of the usual Macenko code: haematoxylin's and eosin's densities, and their 99th percentiles.
STAINS = np.array([[0.5626, 0.2159], [0.7201, 0.8012], [0.4062, 0.5581]])
STRONG = np.array([1.9705, 1.0308])
LIGHT = 240
DENSITIES = -np.log(np.arange(1, 257) / LIGHT).astype(np.float32)  # of each level
PALEST = 205  # level with a density of 0.15, where tissue begins
LEAST_TISSUE = 0.01  # share of the pixels
LEAST_ANGLE = 0.02  # radians between two stains that can be told apart


def restain(rgb: np.ndarray, stain: Stain | None) -> np.ndarray:
    if stain is None:
        return rgb
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    if stain == "grey":
        return cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)
    if is_blank(grey, sketch_of(grey)) or _tissue(rgb).mean() < LEAST_TISSUE:
        return rgb
    return _reinhard(rgb) if stain == "reinhard" else _macenko(rgb)


def _tissue(rgb: np.ndarray) -> np.ndarray:
    return cv2.inRange(rgb, (PALEST + 1,) * 3, (255,) * 3) == 0


def _reinhard(rgb: np.ndarray) -> np.ndarray:
    lab = cv2.cvtColor(rgb * np.float32(1 / 255), cv2.COLOR_RGB2Lab)
    means, deviations = map(np.ravel, cv2.meanStdDev(lab))
    gains = LAB_DEVIATIONS / np.maximum(deviations, LEAST_DEVIATION)
    matched = cv2.transform(lab, np.column_stack([np.diag(gains), LAB_MEANS - gains * means]))
    return cv2.convertScaleAbs(cv2.cvtColor(matched, cv2.COLOR_Lab2RGB), alpha=255)


def _macenko(rgb: np.ndarray) -> np.ndarray:
    """An image in which two stains cannot be told apart is left as it is."""
    densities = cv2.LUT(rgb, DENSITIES)
    stained = cv2.inRange(rgb, (0,) * 3, (PALEST,) * 3) > 0
    if stained.mean() < LEAST_TISSUE:  # eosin alone hardly dims the red channel
        stained = _tissue(rgb)
    stains = _find_stains(np.compress(stained.ravel(), densities.reshape(-1, 3), axis=0))
    if stains is None:
        return rgb
    unmix = np.linalg.pinv(stains)
    strong = np.array([np.percentile(amounts, 99) for amounts in cv2.split(cv2.transform(densities, unmix))])
    if strong.min() <= 0:
        return rgb
    remixed = cv2.transform(densities, -(STAINS * STRONG / strong) @ unmix)
    return cv2.convertScaleAbs(np.exp(np.minimum(remixed, 1)), alpha=LIGHT)


def _find_stains(densities: np.ndarray) -> np.ndarray | None:
    """As columns, haematoxylin first: the extreme directions in the plane that the densities lie near."""
    if len(densities) < 3:
        return None
    plane = np.linalg.eigh(np.cov(densities.T))[1][:, 1:]
    x, y = plane.T.astype(np.float32) @ densities.T
    middle = np.arctan2(y.mean(), x.mean())  # angles count from here, so that none wraps around
    turned = (x + 1j * y) * np.complex64(np.exp(-1j * middle))
    angles = middle + np.percentile(np.angle(turned), [1, 99])
    if angles[1] - angles[0] < LEAST_ANGLE:
        return None
    stains = plane @ [np.cos(angles), np.sin(angles)]
    return stains if stains[0, 0] > stains[0, 1] else stains[:, ::-1]
