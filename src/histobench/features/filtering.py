"""The contourlet's compiled loops, on C-contiguous arrays that wrap at their edges.

Each works in its input's precision, a row at a time. Indices are unsigned or plainly positive wherever
a loop should vectorise, which spares it the test for Python's negative indices.
"""

import numpy as np
from numba import njit, uint64

compiled = njit(cache=True, fastmath={"contract"}, error_model="numpy")
Index = int | np.int64  # a bare literal argument would compile a copy of the function for itself


@compiled
def resample(x: np.ndarray, out: np.ndarray, rows: tuple[int, ...], columns: tuple[int, ...]) -> None:
    """out[i, j] = x[rows · (i, j, 1), columns · (i, j, 1)]. The column must advance with j."""
    height, width = x.shape
    flat = x.reshape(x.size)
    down, across = rows[1], columns[1]
    stride = down * width + across
    # A slanting run touches a cache line per value, so it goes in strips whose lines stay in the cache.
    strip = 192 if down else out.shape[1]
    for left in range(0, out.shape[1], strip):
        right = min(left + strip, out.shape[1])
        for i in range(out.shape[0]):
            j = left
            while j < right:
                row = (rows[0] * i + down * j + rows[2]) % height
                column = (columns[0] * i + across * j + columns[2]) % width
                # A straight run, up to the next edge.
                run = min(right - j, (width - 1 - column) // across + 1)
                if down:
                    run = min(run, (height - 1 - row if down > 0 else row) // abs(down) + 1)
                start = row * width + column
                if stride == 1:
                    for k in range(run):
                        out[i, uint64(j + k)] = flat[uint64(start + k)]
                else:
                    for k in range(run):
                        out[i, uint64(j + k)] = flat[uint64(start + k * stride)]
                j += run


@compiled
def _copy_periodic(x: np.ndarray, row: Index, start: Index, line: np.ndarray) -> None:
    """line[j] = x[row, start + j]."""
    width = x.shape[1]
    j, column = 0, start % width
    while j < len(line):
        run = min(len(line) - j, width - column)
        for k in range(run):
            line[uint64(j + k)] = x[row, uint64(column + k)]
        j, column = j + run, 0


@compiled
def lift(
    target: np.ndarray, scale: float, source: np.ndarray, taps: tuple, gain: float, first: int, twist: int
) -> None:
    """target[i, j] = scale target[i, j] + gain Σ taps[t] taps[r] source[i + first + t, j + first + r].

    There are 12 antisymmetric taps, of which the first six are given. Crossing the top or bottom edge of
    `source` also moves by `twist` columns.
    """
    height, width = source.shape
    padded = (width + 15) & -16  # whole, aligned vectors
    line = np.empty(padded + 11, source.dtype)
    recent = np.empty((16, padded), source.dtype)  # the last rows, filtered across
    for n in range(height + 11):
        turns, row = divmod(n + first, height)
        _copy_periodic(source, row, first + turns * twist, line)
        for j in range(padded):
            total = taps[0] * (line[j] - line[j + 11])
            for t in range(1, 6):
                total += taps[t] * (line[j + t] - line[j + 11 - t])
            recent[n & 15, j] = total
        if n >= 11:
            i = uint64(n - 11)
            for j in range(width):
                total = taps[0] * (recent[(n - 11) & 15, j] - recent[n & 15, j])
                for t in range(1, 6):
                    total += taps[t] * (recent[(n - 11 + t) & 15, j] - recent[(n - t) & 15, j])
                target[i, j] = scale * target[i, j] + gain * total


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
