"""A fast Fourier transform of any length, of LANES sequences at once.

Libraries transform one sequence at a time, or four, and are slower on an image's columns.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from histobench.inputs.shared.lanes import LANES, SIZE, aligned, compiled, join, store, times_i


class Plan(NamedTuple):
    radices: np.ndarray  # fours, then primes; their product is the length n
    roots: np.ndarray  # rows of cosine and sine of -2πk / n
    shifts: np.ndarray  # the same of -πk / 2n, which turn a DFT into a DCT
    entries: np.ndarray  # where `transform` leaves each frequency, 0 to n


@lru_cache(16)
def plan(length: int) -> Plan:
    factors = radices(length)
    entries = np.arange(length).reshape(factors).T.ravel()
    turns = np.arange(length) / length
    roots, shifts = (np.exp(-1j * np.pi * k * turns).astype(np.complex64)[:, None] for k in (2, 0.5))
    return Plan(
        np.array(factors, int), roots.view(np.float32), shifts.view(np.float32), np.append(entries, 0)
    )


@lru_cache(16)
def radices(length: int) -> list[int]:
    factors = []
    for factor in (4, *range(2, int(length**0.5) + 1)):
        while length % factor == 0:
            factors.append(factor)
            length //= factor
    return [*factors, length] if length > 1 else factors


@njit(inline="always")
def empty(entries: int) -> np.ndarray:
    return aligned(entries * SIZE, np.float32)


@njit(inline="always")
def load(array: np.ndarray, entry: int) -> Any:
    return join(array, entry * SIZE, entry * SIZE + LANES)


@njit(inline="always")
def turned(value: Any, angles: np.ndarray, k: int) -> Any:
    return value * angles[np.uint64(k), 0] + times_i(value) * angles[np.uint64(k), 1]


@compiled
def transform(x: np.ndarray, spare: np.ndarray, plan: Plan) -> None:
    """The unscaled DFT in place, by decimation in frequency. `spare` is as large as x."""
    roots = plan.roots
    length = span = len(roots)
    for radix in plan.radices:
        step, turn, unit = span // radix, length // span, length // radix
        for block in range(0, length, span):
            for j in range(step):
                first, angle = block + j, j * turn
                a = load(x, first)
                if radix == 2:
                    b = load(x, first + step)
                    store(x, first, a + b)
                    store(x, first + step, turned(a - b, roots, angle))
                elif radix == 4:
                    b, c, d = load(x, first + step), load(x, first + 2 * step), load(x, first + 3 * step)
                    store(x, first, (a + c) + (b + d))
                    store(x, first + step, turned((a - c) - times_i(b - d), roots, angle))
                    store(x, first + 2 * step, turned((a + c) - (b + d), roots, 2 * angle))
                    store(x, first + 3 * step, turned((a - c) + times_i(b - d), roots, 3 * angle))
                else:
                    # An odd radix: opposite terms share their cosine, and opposite results their sums.
                    total = a
                    for t in range(1, radix // 2 + 1):
                        b, c = load(x, first + t * step), load(x, first + (radix - t) * step)
                        store(spare, 2 * t - 1, b + c)
                        store(spare, 2 * t, times_i(b - c))
                        total = total + (b + c)
                    store(x, first, total)
                    for k in range(1, radix // 2 + 1):
                        even, odd, root = a, a - a, 0
                        for t in range(1, radix // 2 + 1):
                            root += k * unit
                            root -= length if root >= length else 0
                            even = even + load(spare, 2 * t - 1) * roots[np.uint64(root), 0]
                            odd = odd + load(spare, 2 * t) * roots[np.uint64(root), 1]
                        store(x, first + k * step, turned(even + odd, roots, k * angle))
                        store(x, first + (radix - k) * step, turned(even - odd, roots, (radix - k) * angle))
        span = step
