"""Nahid and Kong's DC: 961 magnitudes of each channel's cosine transform."""

from typing import TYPE_CHECKING

from histobench.inputs.shared.nahid_kong import SpectrumInput

if TYPE_CHECKING:
    import numpy as np


class Settings(SpectrumInput):
    label = "DCT"

    def compute(self, rgb: "np.ndarray") -> "np.ndarray":
        from histobench.inputs.shared.spectra import cosine_magnitudes

        return cosine_magnitudes(rgb, self.spectrum)
