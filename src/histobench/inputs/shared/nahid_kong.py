"""The settings that Nahid and Kong's inputs share."""

from typing import Annotated, Literal

from pydantic import Field

from histobench.inputs.shared.settings import Input

SIDE = 31  # of the squares that their networks take


class ContourletInput(Input):
    # Beyond these limits, even a small image would be mirrored to a huge one.
    contourlet_levels: list[Annotated[int, Field(ge=0, le=6)]] = Field([0, 2, 3], max_length=6)


class SpectrumInput(Input):
    spectrum: Literal["largest", "low_frequency"] = "largest"
