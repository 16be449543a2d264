"""Nahid and Kong's CH: contourlet statistics, then each channel's shares of grey levels."""

from typing import TYPE_CHECKING

from histobench.inputs.shared.nahid_kong import ContourletInput

if TYPE_CHECKING:
    import numpy as np


class Settings(ContourletInput):
    label = "contourlet and histogram"

    def compute(self, rgb: "np.ndarray") -> "np.ndarray":
        from histobench.inputs.shared.band_statistics import beside_statistics
        from histobench.inputs.shared.histograms import grey_shares

        return beside_statistics(rgb, self.contourlet_levels, grey_shares(rgb))
