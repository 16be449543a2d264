"""The search when class counts are unknown: branch and bound over rates, then over the counts that remain.

Metrics depend on recall, specificity and the share of positives alone. A box of those three is dropped when
a metric cannot reach its bounds inside it, and split until its integer matrices are few enough to list.
Boxes are arrays of shape (3 rates, low and high end, boxes).
"""

from collections.abc import Iterator

import numpy as np

from histobench.auditing.arithmetic.quantities import FORMULAS, Bounds, Matrix, rate_range
from histobench.auditing.arithmetic.sizes import Sizes

_BOXES = 2048  # examined together
_POINTS = 16_384  # listed together
_BOX_WORK = 10  # in listed points
_RARE = 50  # positives to a negative
_EDGE = 1e-9  # a count on the edge between two boxes is in both


class SearchLimitError(Exception):
    """The search ran out of work before it could tell."""


def search_boxes(bounds: Bounds, sizes: Sizes, work: float) -> Matrix | None:
    (fewest_p, most_p), (fewest_n, most_n) = sizes.classes
    shares = fewest_p / (fewest_p + most_n), most_p / (most_p + fewest_n)
    root = np.array([rate_range(bounds, "recall"), rate_range(bounds, "specificity"), shares], dtype=float)
    if (root[:, 0] > root[:, 1]).any():
        return None
    indirect = tuple(bound for bound in bounds if bound[0] not in ("recall", "specificity"))
    mirror = _negatives_first(bounds)
    listed_sizes = sizes.swapped if mirror else sizes
    stack = [_split(root[..., None])]
    while stack and work > 0:
        boxes = stack.pop()
        if boxes.shape[2] > _BOXES:
            stack.append(boxes[..., :-_BOXES])
            boxes = boxes[..., -_BOXES:]
        work -= _BOX_WORK * boxes.shape[2]
        boxes = _reachable(boxes, indirect)
        if not boxes.size:
            continue
        listed = np.array([boxes[1], boxes[0], 1 - boxes[2, ::-1]]) if mirror else boxes
        start, listing = _listing_work(listed, listed_sizes)
        ready = (listing <= start) | (listing.sum() + start.sum() < _POINTS)
        if not ready.all():
            stack.append(_split(boxes[..., ~ready]))
        work -= start[ready].sum()
        for counts in _matrices(listed[..., ready], listed_sizes):
            work -= counts.shape[1]
            if matrix := _smallest_fit(counts[[2, 3, 0, 1]] if mirror else counts, indirect):
                return matrix
    if stack:
        raise SearchLimitError
    return None


def _negatives_first(bounds: Bounds) -> bool:
    """Listing starts with P and TP. N and TN rule out far more if only specificity is known, or N is tiny."""
    middles = {name: (low + high) / 2 for name, low, high in bounds}
    if "specificity" not in middles or "recall" not in middles:
        return "specificity" in middles
    accuracy = middles.get("accuracy", middles["specificity"])
    return abs(accuracy - middles["recall"]) * _RARE < abs(accuracy - middles["specificity"])


def _reachable(boxes: np.ndarray, bounds: Bounds) -> np.ndarray:
    for name, low, high in bounds:
        recall, specificity, share = boxes
        lowest, highest = FORMULAS[name](recall, specificity, share, share[::-1])
        boxes = boxes.compress((lowest <= high) & (highest >= low), axis=2)
        if not boxes.size:
            break
    return boxes


def _split(boxes: np.ndarray) -> np.ndarray:
    """Cut each box across the rate that moves the metrics most; few boxes are cut finer."""
    count = boxes.shape[2]
    parts = min(max(1024 // count, 2), 64)
    widths = boxes[:, 1] - boxes[:, 0]
    share = boxes[2].sum(axis=0) / 2
    missed, false_alarms = 1 - boxes[:2, 0]
    # An error weighs more where the other class is rare, and the share matters as far as there are errors.
    on_positives = 1 / (share + false_alarms * (1 - share))
    on_negatives = 1 / (1 - share + missed * share)
    effects = (
        on_negatives,
        on_positives,
        0.01 + false_alarms * on_positives / share + missed * on_negatives / (1 - share),
    )
    axis, box = (widths * effects).argmax(axis=0), np.arange(count)
    edges = boxes[axis, 0, box, None] + widths[axis, box, None] * (np.arange(parts + 1) / parts)
    edges[:, -1] = boxes[axis, 1, box]
    pieces = np.repeat(boxes[..., None], parts, axis=3)
    pieces[axis, 0, box], pieces[axis, 1, box] = edges[:, :-1], edges[:, 1:]
    return pieces.reshape(3, 2, -1)


def _positives(share: np.ndarray, sizes: Sizes) -> tuple[np.ndarray, np.ndarray]:
    (fewest, most), (fewest_n, most_n) = sizes.classes
    odds = share / (1 - share)
    low = np.maximum(share[0] * sizes.total[0], odds[0] * fewest_n)
    high = np.minimum(share[1] * sizes.total[1], odds[1] * most_n)
    return np.maximum(low, fewest), np.minimum(high, most)


def _listing_work(boxes: np.ndarray, sizes: Sizes) -> tuple[np.ndarray, np.ndarray]:
    """Each box's number of values of P, which no split lessens, and about how many entries follow them."""
    recall, specificity, share = boxes
    low, high = _positives(share, sizes)
    (smallest, largest), (fewest_n, most_n) = sizes.total, sizes.classes[1]
    start = np.maximum(high - low, 0) + _BOX_WORK
    choices_of_n = np.minimum(
        high * (1 / share[0] - 1 / share[1]), min(largest - smallest, most_n - fewest_n) + 1
    )

    def choices(rate: np.ndarray, size: np.ndarray) -> np.ndarray:
        return (rate[1] - rate[0]) * size + ((rate[0] == 0) | (rate[1] == 1))

    choices_of_tn = choices(specificity, np.minimum((1 - share[0]) * largest, most_n))
    return start, start * choices(recall, high) * (1 + choices_of_n * (1 + choices_of_tn)) / 2


def _matrices(boxes: np.ndarray, sizes: Sizes) -> Iterator[np.ndarray]:
    """Batches of TP, P, TN and N: every integer matrix in the boxes."""
    recall, specificity, share = boxes
    negatives_per_positive = 1 / share[::-1] - 1
    (smallest, largest), (fewest_n, most_n) = sizes.total, sizes.classes[1]
    for box, p in _integers(*_positives(share, sizes)):
        for i, tp in _integers(*(recall.take(box, axis=1) * p)):
            low, high = negatives_per_positive.take(box[i], axis=1) * p[i]
            low = np.maximum(low * (1 - _EDGE), np.maximum(smallest - p[i], fewest_n))
            high = np.minimum(high * (1 + _EDGE), np.minimum(largest - p[i], most_n))
            for j, n in _integers(low, high):
                for k, tn in _integers(*(specificity.take(box[i[j]], axis=1) * n)):
                    yield np.array([tp[j[k]], p[i[j[k]]], tn, n[k]])


def _integers(low: np.ndarray, high: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Batches of the whole numbers in each range, with the index of their range."""
    first = np.ceil(low - _EDGE)
    lengths = np.floor(high + _EDGE) - first + 1
    filled = np.flatnonzero(lengths > 0)
    first, lengths = first[filled], lengths[filled].astype(np.int64)
    ends = lengths.cumsum()
    done = 0
    while done < len(filled):
        before = ends[done] - lengths[done]
        batch = slice(done, int(ends.searchsorted(before + _POINTS)) + 1)
        offsets = np.repeat(first[batch] - ends[batch] + lengths[batch], lengths[batch])
        yield np.repeat(filled[batch], lengths[batch]), offsets + np.arange(before, before + len(offsets))
        done = batch.stop


def _smallest_fit(counts: np.ndarray, bounds: Bounds) -> Matrix | None:
    for name, low, high in bounds:
        tp, p, tn, n = counts
        share = p / (p + n)
        values = FORMULAS[name](tp / p, tn / n, share, share)
        counts = counts.compress((values >= low) & (values <= high), axis=1)
        if not counts.size:
            return None
    _, p, _, n = counts
    tp, p, tn, n = map(int, counts[:, (p + n + abs(p - n) / (p + n)).argmin()])  # even classes break a tie
    return tp, p - tp, n - tn, tn
