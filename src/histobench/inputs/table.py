"""The user's own table of features, with a row per image."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from histobench.inputs.shared.settings import SetInput

if TYPE_CHECKING:
    import numpy as np

    from histobench.inputs.shared.image_set import ImageSet


class Settings(SetInput):
    from_images = False
    stain: ClassVar[None] = None  # type: ignore[misc]

    file: Path

    @property
    def title(self) -> str:
        return f"features of {self.file.name}"

    @property
    def files(self) -> list[Path]:
        return [self.file]

    def origin(self, images: "ImageSet") -> object:
        from histobench.images.files import pixel_hash

        return pixel_hash(_features(self.file, images))

    def entries(self, images: "ImageSet") -> "Iterator[np.ndarray]":
        return iter(_features(self.file, images))


@lru_cache(1)
def _features(file: Path, images: "ImageSet") -> "np.ndarray":
    from histobench.inputs.shared.embeddings import in_manifest_order, read_embeddings
    from histobench.tables.columns import listing

    embeddings = read_embeddings(file, list(images.manifests))
    print(f"{file}: {embeddings.values.shape[1]:,} features")
    if embeddings.left_out:
        print(f"Not taken as features: {listing(embeddings.left_out, 20)}")
    return in_manifest_order(embeddings, images.manifest, images.needed)
