"""Stain handling."""

import cv2
import numpy as np

from histobench.inputs.shared.settings import Stain


def restain(rgb: np.ndarray, stain: Stain | None) -> np.ndarray:
    if stain is None:
        return rgb
    if stain == "grey":
        return cv2.cvtColor(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    raise NotImplementedError(stain)
