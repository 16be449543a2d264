"""Finding the images that are copies of each other: exact, mirrored, turned, resized or recompressed.

Locality-sensitive hashing proposes a bounded number of pairs per image, and their sketches decide.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

import cv2
import numpy as np

from histobench.core.linked import first_linked
from histobench.images.inspection import Inspected
from histobench.images.sketches import SIDE, detail

# Of two sketches' detail. The fewer cells show any, the closer they must agree: see `_agree`.
MIN_CORRELATION = 0.7
MIN_EVIDENCE = 10

WAVES = 8  # a code holds the signs of the lowest WAVES x WAVES cosine coefficients
MAX_FLIPS = 12  # of a code's 64 bits
TABLES = 40
KEY_PAIRS = 11  # a table's key is this many coefficients and their transposes
NEIGHBOURS = 8  # an image meets this many of those with its key
BATCH = 256


def copy_sets(images: Sequence[Inspected]) -> list[list[int]]:
    """The positions of each set of exact or near copies, in order. No blank or unreadable image is in one."""
    first_equal: dict[str, int] = {}
    firsts = {
        position: first_equal.setdefault(image.pixel_hash, position)
        for position, image in enumerate(images)
        if image.pixel_hash and not image.blank
    }
    sketched = [position for position in first_equal.values() if images[position].sketch]
    sketches = np.frombuffer(b"".join([images[position].sketch for position in sketched]), np.uint8)
    near = _first_copies(sketches.reshape(-1, SIDE, SIDE))
    first_near = {sketched[place]: sketched[first] for place, first in enumerate(near) if first != place}
    later = defaultdict(list)
    for position, equal in firsts.items():
        if (first := first_near.get(equal, equal)) != position:
            later[first].append(position)
    return sorted([first, *others] for first, others in later.items())


def _first_copies(sketches: np.ndarray) -> list[int]:
    """For each sketch, the first of its set."""
    pairs: list[tuple[int, int]] = []
    for ones, others, turn in _candidates(sketches):
        agreed = _agree(sketches[ones], _turned(sketches[others], turn))
        pairs += zip(ones[agreed].tolist(), others[agreed].tolist(), strict=True)
    return first_linked(len(sketches), pairs)


def _agree(ones: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Evidence is Fisher's z of the correlation, in standard errors for the cells that show detail."""
    details = detail(np.stack([ones, others])).reshape(2, len(ones), -1)
    squares = details**2
    energy = squares.sum(axis=2)
    with np.errstate(invalid="ignore"):  # without any detail it is NaN, which agrees with nothing
        cells = (energy**2 / np.vecdot(squares, squares)).min(axis=0)
        correlation = np.vecdot(*details) / np.sqrt(energy.prod(axis=0))
    return correlation >= np.maximum(MIN_CORRELATION, np.tanh(MIN_EVIDENCE / np.sqrt(cells)))


def _candidates(sketches: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, int]]:
    """Batches of pairs with nearly one code, and the turn that lays each second on its first."""
    if len(sketches) < 2:
        return
    codes = np.hstack([_codes(sketches[start : start + BATCH]) for start in range(0, len(sketches), BATCH)])
    by_code = np.argsort(codes.min(axis=0), kind="stable")  # among many of one key, equal codes then meet
    codes = np.ascontiguousarray(codes[:, by_code])
    places = np.arange(len(sketches), dtype=np.uint64)
    found = []
    for mask in _masks():
        # A key is the same in every turn. Its 32-bit hash sorts with the image's place in one integer.
        hashes = (codes & mask).min(axis=0) * np.uint64(0x9E3779B97F4A7C15) >> 32
        keys, order = np.divmod(np.sort(hashes << 32 | places), 2**32)
        starts = np.arange(len(keys))
        for gap in range(1, NEIGHBOURS + 1):
            starts = starts[starts + gap < len(keys)]
            starts = starts[keys[starts] == keys[starts + gap]]
            one, other = order[starts], order[starts + gap]
            near = np.bitwise_count(codes[0, one] ^ codes[:, other]).min(axis=0) <= MAX_FLIPS
            found.append(one[near] << 32 | other[near])
    one, other = np.divmod(np.unique(np.concatenate(found)), 2**32)
    turns = np.bitwise_count(codes[0, one] ^ codes[:, other]).argmin(axis=0)
    for turn in range(8):
        pairs = np.flatnonzero(turns == turn)
        for start in range(0, len(pairs), BATCH):
            batch = pairs[start : start + BATCH]
            yield by_code[one[batch]], by_code[other[batch]], turn


def _codes(sketches: np.ndarray) -> np.ndarray:
    """A row for each of the eight turns, and a column for each sketch."""
    waves = cv2.dct(np.eye(SIDE, dtype=np.float32), flags=cv2.DCT_ROWS)[:, 1 : WAVES + 1]
    signs = waves.T @ (sketches.astype(np.float32) - 128) @ waves > 0
    odd = np.arange(1, WAVES + 1) % 2 == 1  # mirroring changes the sign of these
    codes = []
    for turn in range(8):
        flips = (odd[:, None] & bool(turn & 2)) ^ (odd & bool(turn & 1))
        codes.append(_packed(_turned(signs, turn & 4)) ^ _packed(flips[None]))
    return np.stack(codes)


def _turned(squares: np.ndarray, turn: int) -> np.ndarray:
    """One of the eight ways to turn and mirror a square."""
    squares = squares.swapaxes(-1, -2) if turn & 4 else squares
    return squares[..., :: -1 if turn & 2 else 1, :: -1 if turn & 1 else 1]


@cache
def _masks() -> np.ndarray:
    rng = np.random.default_rng(0)
    masks = np.zeros((TABLES, WAVES, WAVES), bool)
    for mask in masks:
        rows, columns = rng.choice(np.triu_indices(WAVES, 1), KEY_PAIRS, replace=False, axis=1)
        mask[rows, columns] = mask[columns, rows] = True
    return _packed(masks)


def _packed(bits: np.ndarray) -> np.ndarray:
    return np.packbits(bits.reshape(len(bits), -1)).view("<u8")
