"""Whether a model's probabilities mean what they say."""

import numpy as np
import pandas as pd

BINS = 10


def calibration(predictions: pd.DataFrame) -> tuple[float, float, pd.DataFrame]:
    """The Brier score, the expected calibration error and the reliability bins of `score`.

    The first two are means over passes. The bins pool all passes; empty ones are left out.
    """
    rows = predictions.loc[predictions["score"].between(0, 1), ["repeat", "seed", "label", "score"]]
    error = rows["score"] - rows["label"]
    rows = rows.assign(
        bin=np.minimum(rows["score"] * BINS, BINS - 1).astype(int), error=error, square=error**2
    )
    sums = rows.assign(predictions=1).groupby(["repeat", "seed", "bin"]).sum()
    passes = sums.abs().groupby(level=["repeat", "seed"]).sum()
    pooled = sums.groupby(level="bin").sum()
    bins = pd.DataFrame(
        {
            "predicted": pooled["score"] / pooled["predictions"],
            "observed": pooled["label"] / pooled["predictions"],
            "predictions": pooled["predictions"],
        }
    )
    brier, ece = ((passes[total] / passes["predictions"]).mean() for total in ("square", "error"))
    return brier, ece, bins
