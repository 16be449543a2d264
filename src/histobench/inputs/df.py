"""Nahid and Kong's DF: 961 magnitudes of each channel's Fourier transform."""

from typing import TYPE_CHECKING

from histobench.inputs.shared.nahid_kong import SpectrumInput

if TYPE_CHECKING:
    import numpy as np


class Settings(SpectrumInput):
    label = "DFT"

    def compute(self, rgb: "np.ndarray") -> "np.ndarray":
        from histobench.inputs.shared.spectra import fourier_magnitudes

        return fourier_magnitudes(rgb, self.spectrum)
