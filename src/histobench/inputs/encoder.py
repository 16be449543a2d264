"""The embedding of a frozen, pretrained encoder: a transformers or timm model, on the hub or in a folder."""

from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import Field, JsonValue

from histobench.core.errors import InputError
from histobench.core.sections import Text
from histobench.inputs.shared.settings import SetInput

if TYPE_CHECKING:
    import numpy as np

    from histobench.inputs.shared.image_set import ImageSet

EXTRA = ("torch", "torchvision", "timm", "transformers")


class Settings(SetInput):
    model: Annotated[Text, Field(min_length=1)] = "facebook/dinov2-small"
    revision: Text | None = None  # on the hub, a branch, tag or commit; of a folder, its files' hash
    pooling: Literal["own", "class", "mean", "both"] = "own"
    framing: Literal["whole", "crop"] = "whole"
    arguments: dict[str, JsonValue] = Field(default_factory=dict)  # of the library's call that builds it

    @property
    def title(self) -> str:
        name = self.model.rstrip("/").rpartition("/")[2]
        return self.with_stain(f"{name} embedding" + (" of the centre" if self.framing == "crop" else ""))

    @property
    def folder(self) -> Path | None:
        """None for a name on the hub."""
        path = Path(self.model).expanduser()
        is_path = self.model.startswith((".", "~")) or path.is_absolute() or self.model.count("/") > 1
        return path if is_path or path.exists() else None

    @property
    def files(self) -> list[Path]:
        return [self.folder] if self.folder else []

    def pinned(self) -> Self:
        if not all(map(find_spec, EXTRA)):
            raise InputError(f"the encoder {self.model} needs PyTorch: pip install 'histobench[encoders]'")
        from histobench.inputs.shared.encoders.weights import locate

        return self.model_copy(update={"revision": locate(self).revision})

    def entries(self, images: "ImageSet") -> "Iterator[np.ndarray]":
        from histobench.inputs.shared.encoders.encoding import embeddings

        return embeddings(self.pinned(), images)
