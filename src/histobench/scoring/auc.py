"""The area under the ROC curve, for many weightings of the same groups at once."""

import numpy as np

_CELLS_AT_ONCE = 2**16  # fits the processor's cache


@np.errstate(invalid="ignore")
def weighted_aucs(
    label: np.ndarray, margins: np.ndarray, unit: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Each class against the rest, as [class, weighting]. An image counts `weights[unit, weighting]` times.

    NaN where the class or the rest is absent, or if a margin is missing.
    """
    classes = margins.shape[1]
    aucs = np.full((classes, weights.shape[1]), np.nan)
    if np.isnan(margins).any():
        return aucs
    units, unit = np.unique(unit, return_inverse=True)
    weights = weights[units]
    sizes = np.bincount(label * len(units) + unit, minlength=classes * len(units)).reshape(classes, -1)
    totals = sizes.astype(float) @ weights
    pairs = totals * (totals.sum(axis=0) - totals)
    for k in range(classes == 2, classes):
        positive = label == k
        if positive.any() and not positive.all():
            winners, losers = sizes[k] > 0, sizes.sum(axis=0) > sizes[k]
            winner, loser = (winners.cumsum() - 1)[unit[positive]], (losers.cumsum() - 1)[unit[~positive]]
            wins = _wins(margins[positive, k], winner, margins[~positive, k], loser)
            aucs[k] = np.einsum("ij,ij->j", wins @ weights[losers], weights[winners]) / pairs[k]
    if classes == 2:  # their margins mirror each other
        aucs[0] = aucs[1]
    return aucs


def _wins(positives: np.ndarray, winner: np.ndarray, negatives: np.ndarray, loser: np.ndarray) -> np.ndarray:
    """How often a positive of unit i outscores a negative of unit j. A tie counts half."""
    order, by_loser = np.argsort(positives), np.argsort(loser)
    positives, winner, negatives, loser = (
        positives[order],
        winner[order],
        negatives[by_loser],
        loser[by_loser],
    )
    # Where in the sorted positives each negative starts to tie, and to lose: half a win at each.
    steps = np.stack([np.searchsorted(positives, negatives, side) for side in ("left", "right")])
    by_winner = np.argsort(winner)
    starts = np.searchsorted(winner[by_winner], np.arange(winner.max() + 1))
    width, losers = len(positives) + 1, loser[-1] + 1
    at_once, blocks = max(_CELLS_AT_ONCE // width, 1), []
    for first in range(0, losers, at_once):
        count, inside = min(at_once, losers - first), slice(*np.searchsorted(loser, [first, first + at_once]))
        cells = (loser[inside] - first) * width + steps[:, inside]
        halves = np.bincount(cells.ravel(), minlength=count * width).reshape(count, width).cumsum(axis=1)
        blocks.append(np.add.reduceat(halves.take(by_winner, axis=1), starts, axis=1))
    return np.concatenate(blocks).T / 2
