"""Scaling a network's inputs with statistics of the training part alone."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Scaling:
    mean: np.ndarray
    spread: np.ndarray


def fit_scaling(features: np.ndarray, rows: np.ndarray, input_name: str) -> Scaling:
    """Images go to 0..1, centred per channel. Any other input is standardised entry by entry."""
    if input_name == "image":
        total = sum(features[row].sum(axis=0, dtype=np.float64).mean(axis=0) for row in rows)
        mean = np.asarray(total / (len(rows) * features.shape[1]), np.float32)
        return Scaling(mean, np.full_like(mean, 255))
    part = features[rows]
    spread = np.where(part.max(axis=0) > part.min(axis=0), part.std(axis=0, dtype=np.float64), 1)
    return Scaling(part.mean(axis=0, dtype=np.float64).astype(np.float32), spread.astype(np.float32))
