"""The contourlet's compiled loops, on C-contiguous arrays that wrap at their edges.

Each works in its input's precision. Inner loops count up from 0 along one row, so that they vectorise.
They share a file because numba's cache sees no change in a function that is called from another file.
"""

from collections.abc import Callable
from math import sqrt
from typing import Any

import numpy as np
from numba import njit

compiled: Callable[..., Any] = njit(cache=True, nogil=True, fastmath={"contract"}, error_model="numpy")


@njit(inline="always")
def _copy_periodic(row: np.ndarray, start: int, line: np.ndarray) -> None:
    """line[j] = row[start + j]."""
    done, column = 0, start % len(row)
    while done < len(line):
        source, target = row[column:], line[done:]
        run = min(len(source), len(target))
        for j in range(run):
            target[j] = source[j]
        done, column = done + run, 0


@compiled
def shear(x: np.ndarray, slope: int, start: int, first: int, step: int) -> np.ndarray:
    """out[i, j] = x[first + step i, start + slope i + j]."""
    out = np.empty((len(x) // step, x.shape[1]), x.dtype)
    for i in range(len(out)):
        _copy_periodic(x[first + step * i], start + slope * i, out[i])
    return out


@compiled
def ladder(x: np.ndarray, slope: int, taps: tuple, twist: int) -> tuple[np.ndarray, np.ndarray]:
    """Two channels from the even and the odd rows of x, sheared by a slope of ±1."""
    zero, one, two = np.arange(3)  # a literal argument would compile a copy of the function for itself
    even, odd = shear(x, slope, zero, zero, two), shear(x, slope, max(slope, 0), one, two)
    number = x.dtype.type
    _lift(even, number(sqrt(0.5)), odd, taps, number(-sqrt(0.5)), -6 * one, twist)
    _lift(odd, number(-sqrt(2)), even, taps, number(-1), -5 * one, twist)
    return even, odd


@compiled
def _lift(
    target: np.ndarray, scale: float, source: np.ndarray, taps: tuple, gain: float, first: int, twist: int
) -> None:
    """target[i, j] = scale target[i, j] + gain Σ taps[t] taps[r] source[i + first + t, j + first + r].

    There are 12 antisymmetric taps, of which the first six are given. Crossing the top or bottom edge of
    `source` also moves by `twist` columns.
    """
    height, width = source.shape
    line = np.empty(width + 11, source.dtype)
    across = np.empty((height + 11, width), source.dtype)
    for i in range(height + 11):
        turns, row = divmod(first + i, height)
        _copy_periodic(source[row], first + turns * twist, line)
        for j in range(width):
            total = taps[0] * (line[j] - line[j + 11])
            for t in range(1, 6):
                total += taps[t] * (line[j + t] - line[j + 11 - t])
            across[i, j] = total
    for i in range(height):
        for j in range(width):
            total = taps[0] * (across[i, j] - across[i + 11, j])
            for t in range(1, 6):
                total += taps[t] * (across[i + t, j] - across[i + 11 - t, j])
            target[i, j] = scale * target[i, j] + gain * total


@compiled
def halve(x: np.ndarray, down: tuple, across: tuple) -> np.ndarray:
    """out[i, j] = Σ down[t] across[r] x[2i - 4 + t, 2j - 4 + r], over nine taps each way."""
    height, width = x.shape
    out = np.empty(((height + 1) // 2, (width + 1) // 2), x.dtype)
    filtered, line = np.empty(width, x.dtype), np.empty(width + 9, x.dtype)
    for i in range(out.shape[0]):
        filtered[:] = 0
        for t in range(9):
            row, tap = x[(2 * i - 4 + t) % height], down[t]
            for j in range(width):
                filtered[j] += tap * row[j]
        _copy_periodic(filtered, -4, line)
        for j in range(out.shape[1]):
            total = across[0] * line[np.uint64(2 * j)]
            for t in range(1, 9):
                total += across[t] * line[np.uint64(2 * j + t)]
            out[i, j] = total
    return out


@compiled
def subtract_doubled(x: np.ndarray, coarse: np.ndarray, taps: tuple) -> np.ndarray:
    """x less `coarse`, spread over even places and smoothed by an even filter: taps[0..3]."""
    height, width = coarse.shape
    g0, g1, g2, g3 = taps
    out = np.empty_like(x)
    filtered, line = np.empty((2, width), x.dtype), np.empty(width + 3, x.dtype)
    for i in range(height):
        above, here = coarse[(i - 1) % height], coarse[i]
        below, second = coarse[(i + 1) % height], coarse[(i + 2) % height]
        for j in range(width):
            filtered[0, j] = g0 * here[j] + g2 * (above[j] + below[j])
        for j in range(width):
            filtered[1, j] = g1 * (here[j] + below[j]) + g3 * (above[j] + second[j])
        for parity in range(2):
            _copy_periodic(filtered[parity], -1, line)
            row = 2 * i + parity
            for j in range(width):
                even, odd = np.uint64(2 * j), np.uint64(2 * j + 1)
                a, b, c, d = line[j], line[j + 1], line[j + 2], line[j + 3]
                on_even = x[row, even] - (g0 * b + g2 * (a + c))
                on_odd = x[row, odd] - (g1 * (b + c) + g3 * (a + d))
                out[row, even], out[row, odd] = on_even, on_odd
    return out
