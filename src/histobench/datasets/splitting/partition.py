"""Dealing images, or whole groups of them, into parts that each hold every class, as far as can be.

`needs` says what it costs each part to lack a class, and so which parts a rare class goes to first.
Random numbers come from RandomState, whose stream NumPy keeps the same in every version.
"""

import numpy as np
from numpy.random import RandomState

MOVABLE = 100  # how many of the largest groups the search may move: it bounds the search's time
MISSING_CLASS = 1e9  # the cost of a part without one of two common classes: more than any imbalance


def deal_images(
    target: np.ndarray, shares: np.ndarray, needs: np.ndarray, rng: RandomState, stratified: bool
) -> np.ndarray:
    """Each image's part."""
    parts = np.arange(len(shares))
    part = np.full(len(target), -1)
    sizes = np.zeros(len(shares), int)
    for label in np.flatnonzero(np.bincount(target)):
        members = rng.permutation(np.flatnonzero(target == label))
        if stratified and len(members) >= len(parts):
            counts = _apportion(len(members), shares, sizes, least=1)
        else:
            counts = np.bincount(np.lexsort((sizes, -needs))[: len(members)], minlength=len(parts))
        part[members[: counts.sum()]] = np.repeat(parts, counts)
        sizes += counts
    if not stratified:
        rest = rng.permutation(np.flatnonzero(part < 0))
        part[rest] = np.repeat(parts, _apportion(len(target), shares, sizes, least=sizes) - sizes)
    return part


def deal_groups(
    target: np.ndarray,
    group: np.ndarray,
    shares: np.ndarray,
    needs: np.ndarray,
    rng: RandomState,
    stratified: bool,
) -> np.ndarray:
    """Each image's part, with every group in one part.

    Groups go one by one where they upset the balance least; then the largest are moved and swapped while
    that improves it.
    """
    index = np.unique(group, return_inverse=True)[1]
    classes = target.max() + 1
    counts = np.bincount(classes * index + target, minlength=classes * (index.max() + 1)).reshape(-1, classes)
    counts = counts[:, counts.any(axis=0)].T.astype(float)  # by class, then group
    balance = _Balance(counts, shares, needs, stratified)
    order = _placing_order(counts, len(shares), rng)
    part = np.empty(counts.shape[1], int)
    loads = np.zeros((len(counts), len(shares)))
    costs = balance.cost(loads)
    for one in order:
        with_it = balance.cost(loads + counts[:, one, None])
        part[one] = best = (with_it - costs).argmin()
        loads[:, best] += counts[:, one]
        costs[best] = with_it[best]
    movable = order[:MOVABLE]
    part[movable] = _improve(part[movable], counts[:, movable], loads, balance)
    return part[index]


def fills_every_part(groups_per_class: np.ndarray, parts: int) -> bool:
    """Whether every part is sure to get every class. With more than two, groups of several may prevent it."""
    return len(groups_per_class) == 2 and bool(groups_per_class.min() >= parts)


class _Balance:
    """A cost per part. Its sum is least when each has its share of each class, or else of all images."""

    def __init__(self, counts: np.ndarray, shares: np.ndarray, needs: np.ndarray, stratified: bool) -> None:
        self.totals = counts.sum(axis=1)
        self.shares = shares
        self.stratified = stratified
        is_full = fills_every_part(np.count_nonzero(counts, axis=1), len(shares))
        self.needs = np.full(len(shares), MISSING_CLASS) if is_full else needs
        self.by_size = not (is_full and stratified)  # else rare classes could all miss the same part

    def cost(self, loads: np.ndarray, part: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Of loads by class, whose last axis follows `part`."""
        squares = (loads.sum(axis=0) / self.totals.sum()) ** 2 if self.by_size else 0
        if self.stratified:
            squares = squares + ((loads.T / self.totals).T ** 2).sum(axis=0)
        cost: np.ndarray = squares / self.shares[part] + self.needs[part] * (loads == 0).sum(axis=0)
        return cost


def _apportion(total: int, shares: np.ndarray, sizes: np.ndarray, least: int | np.ndarray) -> np.ndarray:
    """Whole numbers nearest to the shares of `total`. A tie goes to the part that is smaller so far."""
    quotas = total * shares
    counts: np.ndarray = np.maximum(quotas.astype(int), least)
    while counts.sum() < total:
        counts[np.lexsort((sizes, (counts - quotas).round(9)))[0]] += 1
    while counts.sum() > total:
        counts[np.where(counts > least, counts, 0).argmax()] -= 1
    return counts


def _placing_order(counts: np.ndarray, parts: int, rng: RandomState) -> np.ndarray:
    """The largest groups in random order, so that repeats differ; then the rest, largest first."""
    shuffled = rng.permutation(counts.shape[1])
    order = shuffled[np.argsort(-counts[:, shuffled].sum(axis=0), kind="stable")]
    rng.shuffle(order[:MOVABLE])
    # Groups of several classes open the parts: placed later, they could be needed in two parts at once.
    openers = np.flatnonzero(np.count_nonzero(counts[:, order], axis=0) > 1)[:parts]
    return np.concatenate([order[openers], np.delete(order, openers)])


def _improve(part: np.ndarray, counts: np.ndarray, loads: np.ndarray, balance: _Balance) -> np.ndarray:
    """Make the best swap of two groups until none helps. A move is a swap with a part's empty group."""
    groups, parts = len(part), np.arange(loads.shape[1])
    part = np.concatenate([part, parts])
    counts = np.concatenate([counts, np.zeros_like(loads)], axis=1)
    gained = counts[:, :, None] - counts[:, None, :]  # by the column's part, if it swaps with the row
    rises = np.empty((len(part), len(part)))
    changed = np.arange(len(part))
    for _ in range(MOVABLE):
        own = part[changed]
        load = loads[:, None, own]
        rises[:, changed] = balance.cost(load + gained[:, :, changed], own) - balance.cost(load, own)
        rise = np.where(part[:, None] == part, 0, rises + rises.T)
        first, second = np.unravel_index(rise.argmin(), rise.shape)
        if rise[first, second] > -1e-6:
            break
        loads[:, part[first]] -= gained[:, first, second]
        loads[:, part[second]] += gained[:, first, second]
        changed = np.flatnonzero((part == part[first]) | (part == part[second]))
        part[[first, second]] = part[[second, first]]
        part[groups:] = parts
    return part[:groups]
