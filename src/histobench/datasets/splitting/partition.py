"""Dealing images, or whole groups of them, into parts that each hold both classes.

Random numbers come from RandomState, whose stream NumPy keeps the same in every version.
"""

import numpy as np
from numpy.random import RandomState

MOVABLE = 100  # how many of the largest groups the search may move: it bounds the search's time
MISSING_CLASS = 1e9  # the cost of a part without a class: more than any imbalance


def deal_images(target: np.ndarray, shares: np.ndarray, rng: RandomState, stratified: bool) -> np.ndarray:
    """Each image's part. Each class needs as many images as there are parts."""
    parts = np.arange(len(shares))
    part = np.full(len(target), -1)
    sizes = np.zeros(len(shares), int)
    for label in (0, 1):
        members = rng.permutation(np.flatnonzero(target == label))
        counts = _apportion(len(members), shares, sizes, least=1) if stratified else np.ones_like(sizes)
        part[members[: counts.sum()]] = np.repeat(parts, counts)
        sizes += counts
    if not stratified:
        rest = rng.permutation(np.flatnonzero(part < 0))
        part[rest] = np.repeat(parts, _apportion(len(target), shares, sizes, least=2) - sizes)
    return part


def deal_groups(
    target: np.ndarray, group: np.ndarray, shares: np.ndarray, rng: RandomState, stratified: bool
) -> np.ndarray:
    """Each image's part, with every group in one part. Each class needs as many groups as there are parts.

    Groups go one by one where they upset the balance least; then the largest are moved and swapped while
    that improves it.
    """
    index = np.unique(group, return_inverse=True)[1]
    counts = np.bincount(2 * index + target, minlength=2 * index.max() + 2).reshape(-1, 2)
    balance = _Balance(counts.sum(axis=0), stratified)
    order = _placing_order(counts, len(shares), rng)
    part = np.empty(len(counts), int)
    loads = np.zeros((len(shares), 2), int)
    for one in order:
        rise = balance.cost(loads + counts[one], shares) - balance.cost(loads, shares)
        part[one] = rise.argmin()
        loads[part[one]] += counts[one]
    movable = order[:MOVABLE]
    part[movable] = _improve(part[movable], counts[movable], loads, shares, balance)
    return part[index]


class _Balance:
    """A cost per part. Its sum is least when each has its share of each class, or else of all images."""

    def __init__(self, totals: np.ndarray, stratified: bool) -> None:
        self.totals = totals.tolist()
        self.stratified = stratified

    def cost(self, loads: np.ndarray, shares: np.ndarray) -> np.ndarray:
        negative, positive = loads[..., 0], loads[..., 1]
        if self.stratified:
            squares = (negative / self.totals[0]) ** 2 + (positive / self.totals[1]) ** 2
        else:
            squares = ((negative + positive) / sum(self.totals)) ** 2
        return squares / shares + MISSING_CLASS * (negative == 0) + MISSING_CLASS * (positive == 0)


def _apportion(total: int, shares: np.ndarray, sizes: np.ndarray, least: int) -> np.ndarray:
    """Whole numbers nearest to the shares of `total`. A tie goes to the part that is smaller so far."""
    quotas = total * shares
    counts = np.maximum(quotas.astype(int), least)
    while counts.sum() < total:
        counts[np.lexsort((sizes, (counts - quotas).round(9)))[0]] += 1
    while counts.sum() > total:
        counts[counts.argmax()] -= 1
    return counts


def _placing_order(counts: np.ndarray, parts: int, rng: RandomState) -> np.ndarray:
    """The largest groups in random order, so that repeats differ; then the rest, largest first."""
    shuffled = rng.permutation(len(counts))
    order = shuffled[np.argsort(-counts[shuffled].sum(axis=1), kind="stable")]
    rng.shuffle(order[:MOVABLE])
    # Groups with both classes open the parts: placed later, they could be needed in two parts at once.
    openers = np.flatnonzero(counts[order].all(axis=1))[:parts]
    return np.concatenate([order[openers], np.delete(order, openers)])


def _improve(
    part: np.ndarray, counts: np.ndarray, loads: np.ndarray, shares: np.ndarray, balance: _Balance
) -> np.ndarray:
    """Make the best swap of two groups until none helps. A move is a swap with a part's empty group."""
    groups = len(part)
    part = np.concatenate([part, np.arange(len(shares))])
    counts = np.concatenate([counts, np.zeros_like(loads)])
    gained = counts[None, :] - counts[:, None]  # by the row's part, if it swaps with the column
    for _ in range(MOVABLE):
        load, share = loads[part, None], shares[part, None]
        rise = balance.cost(load + gained, share) - balance.cost(load, share)
        rise = np.where(part[:, None] == part, 0, rise + rise.T)
        first, second = np.unravel_index(rise.argmin(), rise.shape)
        if rise[first, second] > -1e-6:
            break
        loads[part[first]] += gained[first, second]
        loads[part[second]] -= gained[first, second]
        part[[first, second]] = part[[second, first]]
        part[groups:] = np.arange(len(shares))
    return part[:groups]
