"""Nahid and Kong's raw input: the pixels, resized to 31x31."""

from typing import TYPE_CHECKING

from histobench.inputs.shared.nahid_kong import SIDE
from histobench.inputs.shared.settings import Input

if TYPE_CHECKING:
    import numpy as np


class Settings(Input):
    label = "pixels"

    def compute(self, rgb: "np.ndarray") -> "np.ndarray":
        from histobench.inputs.shared.pixels import resize

        return resize(rgb, SIDE)
