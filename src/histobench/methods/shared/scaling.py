"""Scaling a network's inputs with statistics of the training part alone."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Scaling:
    mean: np.ndarray
    spread: np.ndarray
    limit: np.float32  # scaled inputs are clipped to the largest magnitude that training sees


def fit_scaling(features: np.ndarray, rows: np.ndarray, is_picture: bool) -> Scaling:
    """Images go to 0..1, centred per channel. Any other input is standardised entry by entry.

    A histogram bin that is almost empty in training can lie thousands of deviations out for a new patient,
    which overflows Model-2's products: hence the limit.
    """
    if is_picture:
        total = sum(features[row].sum(axis=0, dtype=np.float64).mean(axis=0) for row in rows)
        mean = np.asarray(total / (len(rows) * features.shape[1]), np.float32)
        return Scaling(mean, np.full_like(mean, 255), np.float32(1))
    part = features[rows]
    spread = np.where(part.max(axis=0) > part.min(axis=0), part.std(axis=0, dtype=np.float64), 1)
    mean, spread = part.mean(axis=0, dtype=np.float64).astype(np.float32), spread.astype(np.float32)
    farthest = np.maximum(part.max(axis=0) - mean, mean - part.min(axis=0))
    return Scaling(mean, spread, np.float32((farthest / spread).max()))
