"""Kather et al.'s `best3`: `best2`, and the central moments 6 to 11 of grey."""

from typing import TYPE_CHECKING

from histobench.inputs.shared.settings import Input

if TYPE_CHECKING:
    import numpy as np


class Settings(Input):
    label = "Kather's best3"

    def compute(self, rgb: "np.ndarray") -> "np.ndarray":
        from histobench.inputs.shared.texture import texture_features

        return texture_features(rgb, highest_moment=11)
