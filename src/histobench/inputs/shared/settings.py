"""What every input's `Settings` offers. Params load these classes, so they import lightly."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Literal, Self

from histobench.core.sections import Kind

if TYPE_CHECKING:
    import numpy as np

    from histobench.inputs.shared.image_set import ImageSet

Stain = Literal["grey", "reinhard", "macenko"]
STAIN_TITLES = {"grey": "in grey", "reinhard": "after Reinhard", "macenko": "after Macenko"}


class Input(Kind):
    package = "histobench.inputs"
    label: ClassVar[str] = ""  # the kind as people name it
    is_picture: ClassVar[bool] = False  # a network scales it to 0..1, instead of standardising each entry
    from_images: ClassVar[bool] = True  # so it can be computed for new ones

    stain: Stain | None = None  # applied before `compute` sees the image

    @property
    def title(self) -> str:
        """The input as people name it, such as "contourlet and histogram"."""
        return self.with_stain(self.label or self.kind)

    def with_stain(self, title: str) -> str:
        return f"{title} {STAIN_TITLES[self.stain]}" if self.stain else title

    @property
    def files(self) -> list[Path]:
        """The user's files or folders that it reads, besides the images."""
        return []

    def pinned(self) -> Self:
        """These settings, with whatever they leave open filled in."""
        return self

    def origin(self, images: "ImageSet") -> object:
        """A JSON-like value that changes with the data that the entries come from."""
        return images.pixel_hashes

    def compute(self, rgb: "np.ndarray") -> "np.ndarray":
        """The input of a uint8 (height, width, 3) image. Its shape does not depend on the image's."""
        raise NotImplementedError


class SetInput(Input):
    """An input that takes all images at once, instead of having `compute` called on each."""

    def entries(self, images: "ImageSet") -> "Iterator[np.ndarray]":
        """An entry per image, in order."""
        raise NotImplementedError
