"""The colour control's input: the means of red, green and blue, then their standard deviations."""

from typing import TYPE_CHECKING

from histobench.inputs.shared.settings import Input

if TYPE_CHECKING:
    import numpy as np


class Settings(Input):
    label = "colour statistics"

    def compute(self, rgb: "np.ndarray") -> "np.ndarray":
        import cv2
        import numpy as np

        return np.concatenate(cv2.meanStdDev(rgb), axis=None, dtype=np.float32)
