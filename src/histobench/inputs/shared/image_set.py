"""The images that an input is computed for."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class ImageSet:
    files: Sequence[Path]
    bit_depth: int | None = None  # of 16-bit files
    # The rest is known in a study only.
    manifest: "pd.DataFrame | None" = None  # a row per file
    needed: "pd.Index | None" = None  # the rows that some task uses
    manifests: "Sequence[pd.DataFrame]" = ()  # of every data set that the input serves

    @property
    def pixel_hashes(self) -> list[str] | None:
        return None if self.manifest is None else self.manifest["pixel_hash"].tolist()
