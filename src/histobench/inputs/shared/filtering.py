"""The contourlet's compiled loops, on C-contiguous arrays that wrap at their edges.

Each works in its input's precision, a row at a time. Indices are unsigned or plainly positive wherever
a loop should vectorise, which spares it the test for Python's negative indices.
"""

from math import sqrt

import numpy as np
from numba import uint64

from histobench.inputs.shared.ladder_steps import RING, ROWS, copy_run, filter_across, filter_down
from histobench.inputs.shared.lanes import LANES, aligned, compiled, transpose_block

Index = int | np.int64  # a bare literal argument would compile a copy of the function for itself


@compiled
def _copy_periodic(x: np.ndarray, row: Index, start: Index, line: np.ndarray) -> None:
    """line[j] = x[row, start + j]."""
    width = x.shape[1]
    j, column = 0, start % width
    while j < len(line):
        run = min(len(line) - j, width - column)
        copy_run(line, j, x, row * width + column, run)
        j, column = j + run, 0


@compiled
def shear(x: np.ndarray, slope: int, start: Index, first: Index, step: Index) -> np.ndarray:
    """out[i, j] = x[first + step i, start + slope i + j]."""
    out = np.empty((len(x) // step, x.shape[1]), x.dtype)
    for i in range(len(out)):
        _copy_periodic(x, first + step * i, start + slope * i, out[i])
    return out


@compiled
def transposed(x: np.ndarray, slope: int) -> np.ndarray:
    """out[j, i] = x[i, slope i + j]."""
    height, width = x.shape
    padded = (width + LANES - 1) & -LANES
    # Whole blocks are written, last rows first, so that what spills past a row of `out` is overwritten.
    out = np.empty((padded + 1) * height + LANES, x.dtype)
    block = aligned(LANES * padded, x.dtype).reshape(LANES, padded)
    starts, targets = np.arange(LANES) * padded, np.arange(LANES) * height
    for top in range((height - 1) & -LANES, -1, -LANES):
        for i in range(top, min(top + LANES, height)):
            _copy_periodic(x, i, slope * i, block[i - top, :width])
        for j in range(0, padded, LANES):
            transpose_block(out[j * height + top :], targets, block, starts, j)
    return out[: x.size].reshape(width, height)


@compiled
def ladder(x: np.ndarray, slope: int, taps: tuple, twist: int) -> tuple[np.ndarray, np.ndarray]:
    """Two channels from the even and the odd rows of x, sheared by a slope of ±1."""
    zero, one, two = np.int64(0), np.int64(1), np.int64(2)
    even, odd = shear(x, slope, zero, zero, two), shear(x, slope, max(slope, 0), one, two)
    number = x.dtype.type
    _lift(even, number(sqrt(0.5)), odd, taps, number(-sqrt(0.5)), np.int64(-6), twist)
    _lift(odd, number(-sqrt(2)), even, taps, number(-1), np.int64(-5), twist)
    return even, odd


@compiled
def _lift(
    target: np.ndarray, scale: float, source: np.ndarray, taps: tuple, gain: float, first: Index, twist: int
) -> None:
    """target[i, j] = scale target[i, j] + gain Σ taps[t] taps[r] source[i + first + t, j + first + r].

    There are 12 antisymmetric taps, of which the first six are given. Crossing the top or bottom edge of
    `source` also moves by `twist` columns.
    """
    height, width = source.shape
    padded = (width + LANES - 1) & -LANES
    room = aligned((RING + ROWS + 1) * padded + LANES, source.dtype)
    ring = room[: RING * padded]  # the last rows, filtered across
    sums = room[RING * padded : (RING + ROWS) * padded]
    line = room[(RING + ROWS) * padded :]
    done, row, start = 0, first % height, first + first // height * twist
    for top in range(0, height, ROWS):
        while done < top + ROWS + 11:
            _copy_periodic(source, row, start, line)
            for j in range(0, padded, LANES):
                filter_across(ring, done % RING * padded + j, line, j, taps)
            done, row = done + 1, row + 1
            if row == height:
                row, start = 0, start + twist
        for j in range(0, padded, LANES):
            filter_down(sums, ring, top, j, padded, taps)
        for i in range(top, min(top + ROWS, height)):
            for j in range(width):
                filtered = sums[uint64((i - top) * padded + j)]
                target[uint64(i), j] = scale * target[uint64(i), j] + gain * filtered


@compiled
def halve(x: np.ndarray, down: tuple, across: tuple, out: np.ndarray) -> None:
    """out[i, j] = Σ down[t] across[r] x[2i - 4 + t, 2j - 4 + r], over nine taps each way."""
    height, width = x.shape
    rows = np.empty(9, np.uint64)
    filtered = np.empty((1, width), x.dtype)
    line = np.empty(width + 9, x.dtype)
    for i in range(out.shape[0]):
        for t in range(9):
            rows[t] = (2 * i - 4 + t) % height
        r0, r1, r2, r3, r4, r5, r6, r7, r8 = rows
        for j in range(width):
            total = down[0] * x[r0, j] + down[1] * x[r1, j] + down[2] * x[r2, j]
            total += down[3] * x[r3, j] + down[4] * x[r4, j] + down[5] * x[r5, j]
            filtered[0, j] = total + (down[6] * x[r6, j] + down[7] * x[r7, j] + down[8] * x[r8, j])
        _copy_periodic(filtered, np.int64(0), np.int64(-4), line)
        for j in range(out.shape[1]):
            total = across[0] * line[uint64(2 * j)]
            for t in range(1, 9):
                total += across[t] * line[uint64(2 * j + t)]
            out[i, j] = total


@compiled
def subtract_doubled(x: np.ndarray, coarse: np.ndarray, taps: tuple, out: np.ndarray) -> None:
    """out = x less `coarse`, spread over even places and smoothed by an even filter: taps[0..3]."""
    height, width = coarse.shape
    g0, g1, g2, g3 = taps
    filtered = np.empty((2, width), x.dtype)
    line = np.empty(width + 3, x.dtype)
    for i in range(height):
        above, below, second = (i - 1) % height, (i + 1) % height, (i + 2) % height
        for j in range(width):
            filtered[0, j] = g0 * coarse[i, j] + g2 * (coarse[above, j] + coarse[below, j])
        for j in range(width):
            filtered[1, j] = g1 * (coarse[i, j] + coarse[below, j]) + g3 * (
                coarse[above, j] + coarse[second, j]
            )
        for parity in range(2):
            _copy_periodic(filtered, parity, np.int64(-1), line)
            row = 2 * i + parity
            for j in range(width):
                even, odd = uint64(2 * j), uint64(2 * j + 1)
                a, b, c, d = line[j], line[j + 1], line[j + 2], line[j + 3]
                on_even = x[row, even] - (g0 * b + g2 * (a + c))
                on_odd = x[row, odd] - (g1 * (b + c) + g3 * (a + d))
                out[row, even], out[row, odd] = on_even, on_odd
