"""Nahid and Kong's CL: contourlet statistics, then each channel's shares of local binary patterns."""

from typing import TYPE_CHECKING

from histobench.inputs.shared.nahid_kong import ContourletInput

if TYPE_CHECKING:
    import numpy as np


class Settings(ContourletInput):
    label = "contourlet and LBP"

    def compute(self, rgb: "np.ndarray") -> "np.ndarray":
        from histobench.inputs.shared.band_statistics import beside_statistics
        from histobench.inputs.shared.histograms import pattern_shares

        return beside_statistics(rgb, self.contourlet_levels, pattern_shares(rgb))
