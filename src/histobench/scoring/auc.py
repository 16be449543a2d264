"""The area under the ROC curve, for many weightings of the same groups at once."""

import numpy as np


def weighted_auc(label: np.ndarray, score: np.ndarray, unit: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The AUC for each row of `weights`, in which an image counts `weights[row, unit]` times.

    NaN where a class is absent, or if a score is missing.
    """
    positive = label == 1
    if positive.all() or not positive.any() or np.isnan(score).any():
        return np.full(len(weights), np.nan)
    winners, winner = np.unique(unit[positive], return_inverse=True)
    losers, loser = np.unique(unit[~positive], return_inverse=True)
    wins = _wins(score[positive], winner, score[~positive], loser)
    of_winners, of_losers = weights[:, winners], weights[:, losers]
    pairs = (of_winners @ np.bincount(winner)) * (of_losers @ np.bincount(loser))
    with np.errstate(invalid="ignore"):
        return np.einsum("ij,ij->i", of_winners @ wins, of_losers) / pairs


def _wins(positives: np.ndarray, winner: np.ndarray, negatives: np.ndarray, loser: np.ndarray) -> np.ndarray:
    """How often a positive of unit i outscores a negative of unit j. A tie counts half."""
    order = np.argsort(positives)
    positives, winner = positives[order], winner[order]
    # Where in the sorted positives each negative starts to tie, and to lose: half a win at each.
    steps = np.stack([np.searchsorted(positives, negatives, side) for side in ("left", "right")], axis=1)
    columns = []
    for unit in range(loser.max() + 1):
        halves = np.bincount(steps[loser == unit].ravel(), minlength=len(positives) + 1).cumsum()
        columns.append(np.bincount(winner, halves[:-1]))
    return np.stack(columns, axis=1) / 2
