"""The pixels, resized to a square of the data set's `image_size`."""

from typing import TYPE_CHECKING

from pydantic import PositiveInt

from histobench.inputs.shared.settings import Input

if TYPE_CHECKING:
    import numpy as np


class Settings(Input):
    label = "image"
    is_picture = True

    image_size: PositiveInt

    def compute(self, rgb: "np.ndarray") -> "np.ndarray":
        from histobench.inputs.shared.pixels import resize

        return resize(rgb, self.image_size)
