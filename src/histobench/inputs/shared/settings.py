"""What every input's `Settings` offers. Params load these classes, so they import lightly."""

from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from histobench.core.sections import Kind

if TYPE_CHECKING:
    import numpy as np


class Input(Kind):
    package = "histobench.inputs"
    is_picture: ClassVar[bool] = False  # a network scales it to 0..1, instead of standardising each entry

    @property
    def title(self) -> str:
        """The input as people name it, such as "contourlet and histogram"."""
        return self.kind

    @property
    def files(self) -> list[Path]:
        """The user's files or folders that it reads, besides the images."""
        return []

    def compute(self, rgb: "np.ndarray") -> "np.ndarray":
        """The input of a uint8 (height, width, 3) image. Its shape does not depend on the image's."""
        raise NotImplementedError
