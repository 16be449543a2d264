"""The contourlet transform: a 9-7 Laplacian pyramid, then a directional bank of 12-tap ladder filters.

Levels run from coarse to fine. An entry l ≥ 1 gives 2^l directional bands, and 0 three wavelet bands.
"""

from collections.abc import Iterator, Sequence
from functools import cache

import cv2
import numpy as np

from histobench.inputs.shared.filtering import halve, ladder, shear, subtract_doubled

# Even filters, from the centre outwards.
ANALYSIS = (0.85269867900940, 0.37740285561265, -0.11062440441842, -0.023849465019380, 0.037828455506995)
SYNTHESIS = (0.78848561640566, 0.41809227322221, -0.040689417609558, -0.064538882628938)
LOW_PASS = ANALYSIS[:0:-1] + ANALYSIS
HIGH_PASS = (*(-((-1) ** n) * SYNTHESIS[abs(n)] for n in range(-3, 4)), 0.0, 0.0)
# The first half of Phoong, Kim, Vaidyanathan and Ansari's filter, moved by π, which makes it antisymmetric.
LADDER = (-0.0144, -0.0272, -0.0526, -0.0972, -0.1930, -0.6300)
MIN_ROWS = 12  # of a directional bank's input


def decompose(array: np.ndarray, levels: Sequence[int]) -> list[np.ndarray]:
    """The bands of a 2-D array in double precision: the low-pass band, then each scale's, coarse to fine."""
    x = np.array(array, dtype=np.float64, order="C")
    if x.ndim != 2 or not x.size:
        raise ValueError(f"the contourlet takes a 2-D array, not one of shape {x.shape}")
    bands: list[np.ndarray] = []
    for level, members in scales(x, levels):
        bands[:0] = _back_sample(members, level) if level else members
    return bands


def scales(x: np.ndarray, levels: Sequence[int]) -> Iterator[tuple[int, list[np.ndarray]]]:
    """Each level with its bands, fine to coarse, and last the low-pass band as a level 0; in x's precision.

    The bands are in their final order but not yet back-sampled or upright, which only moves their values.
    """
    low, high, synthesis = (_cast(taps, x.dtype) for taps in (LOW_PASS, HIGH_PASS, SYNTHESIS))
    for level in reversed(levels):
        _check(x.shape, level)
        coarse = halve(x, low, low)
        if level == 0:
            yield level, [halve(x, high, low), halve(x, low, high), halve(x, high, high)]
        else:
            yield level, _directions(subtract_doubled(x, coarse, synthesis), level)
        x = coarse
    yield 0, [x]


def side_rule(levels: Sequence[int]) -> tuple[int, int]:
    """A number whose multiples suit `levels` as image sides, and the least such side."""
    banks = [(2**depth, level) for depth, level in enumerate(reversed(levels)) if level]
    multiple = max((shrink * _divisor(level) for shrink, level in banks), default=1)
    least = max((shrink * MIN_ROWS for shrink, _ in banks), default=1)
    return multiple, least + -least % multiple


def _divisor(level: int) -> int:
    return 2 ** max(1, level - 1)


def _check(shape: tuple[int, ...], level: int) -> None:
    if level < 0:
        raise ValueError(f"a contourlet level cannot be {level}")
    if level and (shape[0] < MIN_ROWS or any(side % _divisor(level) for side in shape)):
        raise ValueError(
            f"contourlet level {level} needs sides divisible by {_divisor(level)} and {MIN_ROWS} rows, "
            f"but meets {shape[0]}x{shape[1]} values"
        )


@cache
def _cast(numbers: tuple[float, ...], dtype: np.dtype) -> tuple[np.floating, ...]:
    return tuple(np.array(numbers, dtype))


def _directions(residual: np.ndarray, level: int) -> list[np.ndarray]:
    """A binary tree of two-channel banks: two quincunx stages, then parallelogram ones.

    Work along columns is done along the rows of the transpose, which is faster, and bands stay transposed:
    all at level 2, and the second half at higher levels.
    """
    taps = _cast(LADDER, residual.dtype)
    sheared = _transposed(_transposed(residual, 0), -1)
    members: list[np.ndarray] = list(ladder(sheared, 1, taps, residual.shape[1] // 2))
    if level >= 2:
        members = [y for x in members for y in ladder(_transposed(x, -1), 1, taps, 0)[::-1]]
    if level >= 3:
        members = [_transposed(x, 0) for x in members[:2]] + members[2:]
    for _ in range(2, level):
        members = [y for k, x in enumerate(members) for y in ladder(x, (-1) ** k, taps, 0)[::-1]]
    half = len(members) // 2
    return members[:half] + members[: half - 1 : -1]


def _back_sample(bands: list[np.ndarray], level: int) -> list[np.ndarray]:
    """Undo the shears and transposes that the tree has left in its bands."""
    if level == 1:
        rows, columns = np.ogrid[: len(bands[0]), : bands[0].shape[1]]
        return [_shear(band, -1)[(rows + columns // 2) % len(band), columns] for band in bands]
    if level == 2:
        return [_transposed(band, 0) for band in bands]
    half = len(bands) // 2
    slopes = [2 * (k // 2) + 1 - half // 2 for k in range(half)]
    return [*map(_shear, bands[:half], slopes), *map(_transposed, bands[half:], slopes[::-1])]


def _shear(x: np.ndarray, slope: int) -> np.ndarray:
    return shear(x, slope, 0, 0, 1)


def _transposed(x: np.ndarray, slope: int) -> np.ndarray:
    """out[j, i] = x[i, slope i + j]."""
    return cv2.transpose(_shear(x, slope) if slope else x)
