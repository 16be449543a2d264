"""Kather et al.'s `best2`: five moments of grey, and 38 LBP histogram Fourier features."""

from typing import TYPE_CHECKING

from histobench.inputs.shared.settings import Input

if TYPE_CHECKING:
    import numpy as np


class Settings(Input):
    label = "Kather's best2"

    def compute(self, rgb: "np.ndarray") -> "np.ndarray":
        from histobench.inputs.shared.texture import texture_features

        return texture_features(rgb, highest_moment=5)
