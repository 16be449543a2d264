"""The area under the ROC curve, for many weightings of the same groups at once."""

import numpy as np

_CELLS_AT_ONCE = 2**20
_BLOCK = 16  # of sorted positives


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
    """How often a positive of unit i outscores a negative of unit j. A tie counts half.

    A negative loses to the rest of its block of sorted positives pair by pair, and to the later blocks in
    one matrix product.
    """
    winners, losers = winner.max() + 1, loser.max() + 1
    order, lowest_first = np.argsort(positives), np.argsort(negatives)
    positives, negatives, loser = positives[order], negatives[lowest_first], loser[lowest_first]
    # A spare unit fills the last block.
    blocks = np.append(winner[order], np.full(_BLOCK - len(order) % _BLOCK, winners)).reshape(-1, _BLOCK)
    halves, below = np.zeros((winners + 1, losers)), np.zeros(losers)
    # Where in the sorted positives each negative starts to tie, and to lose: half a win at each.
    steps = np.stack([np.searchsorted(positives, negatives, side) for side in ("left", "right")], axis=1)
    block, place = np.divmod(steps.ravel(), _BLOCK)
    loser = loser.repeat(2)
    for first in range(0, len(block), _CELLS_AT_ONCE // _BLOCK):
        some = slice(first, first + _CELLS_AT_ONCE // _BLOCK)
        pairs = (blocks[block[some]] * losers + loser[some, None])[place[some, None] <= np.arange(_BLOCK)]
        halves += np.bincount(pairs, minlength=halves.size).reshape(halves.shape)
    at_once = max(_CELLS_AT_ONCE // (winners + losers), 1)
    for first in range(0, len(blocks), at_once):
        members = blocks[first : first + at_once]
        count = len(members)
        inside = np.flatnonzero((first <= block) & (block < first + count))
        cells = (block[inside] - first) * losers + loser[inside]
        within = np.bincount(cells, minlength=count * losers).reshape(count, losers)
        upto = below + within.cumsum(axis=0)
        cells = members + np.arange(count)[:, None] * len(halves)
        sizes = np.bincount(cells.ravel(), minlength=count * len(halves)).reshape(count, -1)
        halves += sizes.T.astype(float) @ (upto - within)
        below = upto[-1]
    return halves[:winners] / 2
