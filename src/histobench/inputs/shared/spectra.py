"""Magnitudes of a channel's DFT and DCT-II, as amplitudes, which do not grow with the image's size.

For the largest ones, the columns are transformed first. Most rows then prove too weak to hold one, since no
magnitude exceeds its row's root mean square, and are never transformed.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit, uint64
from scipy import fft

from histobench.inputs.shared.fourier import Plan, empty, load, plan, radices, transform, turned
from histobench.inputs.shared.lanes import (
    LANES,
    SIZE,
    compiled,
    conjugate,
    exceeds,
    join,
    store,
    times_i,
    times_parts,
    transpose_block,
)

SIDE = 31
COUNT = SIDE * SIDE
# SciPy takes the sides that would cost `fourier` too much memory or time.
MAX_SIDE = 20_000
MAX_RADIX = 1_000
ZERO_ROW = 1  # of a strip: the imaginary parts at frequency 0


def spectra(channel: np.ndarray, spectrum: str) -> list[np.ndarray]:
    """The squares of a uint8 channel's DFT and DCT magnitudes that `features.spectrum` asks for."""
    if spectrum == "low_frequency":
        return [_corner(function, channel.astype(np.float32)) for function in (fft.fft, fft.dct)]
    if max(channel.shape) > MAX_SIDE or max(radices(channel.size), default=1) > MAX_RADIX:
        whole = (function(channel.astype(np.float32), norm="forward") for function in (fft.fft2, fft.dctn))
        found = [_top(np.zeros(COUNT, np.float32), np.abs(values).ravel()) for values in whole]
    else:
        found = [np.sqrt(squares) / np.float32(channel.size) for squares in _largest_squares(channel)]
    return [np.sort(magnitudes)[::-1].reshape(SIDE, SIDE) for magnitudes in found]


def _corner(function: Callable[..., np.ndarray], channel: np.ndarray) -> np.ndarray:
    corner = np.abs(function(function(channel, norm="forward")[:, :SIDE], axis=0, norm="forward")[:SIDE])
    return np.pad(corner, [(0, SIDE - side) for side in corner.shape])


def _top(kept: np.ndarray, found: np.ndarray) -> np.ndarray:
    """The least of the result comes first."""
    return np.partition(np.concatenate([kept, found]), -COUNT)[-COUNT:]


def _largest_squares(channel: np.ndarray) -> list[np.ndarray]:
    """Of the unscaled DFT and DCT. Rows are taken strongest first, in growing batches."""
    height, width = channel.shape
    padded = np.zeros((height, width + -width % LANES), np.uint8)
    padded[:, :width] = channel
    strips, power = _transform_columns(padded, plan(height))
    reach = width * power.reshape(-1, LANES).sum(axis=1)  # of each row of real numbers
    real_rows = np.arange(len(reach)).reshape(-1, 4)
    largest = []
    for rows, is_dct in ((real_rows[:, :2], False), (real_rows[:, 2:].reshape(-1, 1), True)):
        bound = reach[rows].sum(axis=1)
        waiting, batch = np.argsort(-bound), SIZE // rows.shape[1]
        kept = np.zeros(COUNT, np.float32)
        while len(waiting := waiting[bound[waiting] > kept[0]]):
            taken = rows[waiting[:batch]].ravel()
            kept = _top(kept, _transform_rows(strips, taken, height, plan(width), is_dct, kept[0]))
            waiting, batch = waiting[batch:], 2 * batch
        largest.append(kept)
    return largest


@njit(inline="always")
def _reordered(n: int, length: int) -> int:
    """Where Makhoul's DCT wants a value: the even ones first, then the odd ones backwards."""
    return length - 1 - n // 2 if n & 1 else n // 2


@njit(inline="always")
def _untangled(x: np.ndarray, plan: Plan, k: int) -> tuple[Any, Any]:
    """Frequency k of the real parts and of the imaginary parts, from the DFT of both."""
    ahead, behind = load(x, plan.entries[k]), conjugate(load(x, plan.entries[len(plan.roots) - k]))
    return (ahead + behind) * np.float32(0.5), times_i(behind - ahead) * np.float32(0.5)


@njit(inline="always")
def _cosines(value: Any, plan: Plan, k: int) -> Any:
    """The DCT at k as real part, and at n - k, if that is another, as imaginary part; but for their signs."""
    value = turned(value, plan.shifts, k)
    return (value + conjugate(value)) * np.float32(0.5) if 2 * k == len(plan.roots) else value


@compiled
def _transform_columns(channel: np.ndarray, plan: Plan) -> tuple[np.ndarray, np.ndarray]:
    """Strips of LANES columns, and the sum of their squares.

    A strip has two entries for each frequency up to half the height: the DFT, and a pair of DCT values.
    """
    height, width = channel.shape
    entries = 2 * (height // 2 + 1)
    strips, power = empty(entries * width // LANES), empty(entries)
    power[:] = 0
    x, spare = empty(height), empty(height)
    for strip in range(width // LANES):
        for n in range(height):
            place = _reordered(n, height)
            store(x, place, join(channel, place * width + strip * LANES, n * width + strip * LANES))
        transform(x, spare, plan)
        for k in range(entries // 2):
            plain, reordered = _untangled(x, plan, k)
            for entry, value in ((2 * k, plain), (2 * k + 1, _cosines(reordered, plan, k))):
                store(strips, strip * entries + entry, value)
                store(power, entry, load(power, entry) + times_parts(value, value))
    return strips.reshape(width // LANES, 2 * entries, LANES), power


@compiled
def _transform_rows(
    strips: np.ndarray, rows: np.ndarray, height: int, plan: Plan, is_dct: bool, least: float
) -> np.ndarray:
    """The squared magnitudes above `least`. Each two `rows` go through the DFT as real and imaginary part."""
    width = len(plan.roots)
    x, squares = empty(width + 1), empty(width + 2)
    found, count = np.empty((len(rows) + 1) * (width + 2), np.float32), 0
    places = np.full(len(strips) * LANES, SIZE * width)  # the padding goes to a spare entry
    for n in range(width):
        places[n] = SIZE * (_reordered(n, width) if is_dct else n)
    starts, counted = np.empty(SIZE, np.int64), np.empty(SIZE, np.float32)
    for first in range(0, len(rows), SIZE):
        for m in range(SIZE):
            row = rows[first + m] if first + m < len(rows) else ZERO_ROW
            lane = m // 2 + m % 2 * LANES
            starts[lane] = row * LANES
            counted[lane] = row != ZERO_ROW and row != ZERO_ROW + 2 * height  # those have no conjugate twin
        for strip in range(len(strips)):
            for half in (0, LANES):
                transpose_block(
                    x[half:], places[strip * LANES :], strips, starts[half:], strip * strips[0].size
                )
        transform(x, squares, plan)
        for entry in range(
            _square_dct(x, plan, squares) if is_dct else _square_dft(x, plan, counted, squares)
        ):
            if exceeds(load(squares, entry), least):
                for m in range(SIZE):
                    found[uint64(count)] = square = squares[uint64(entry * SIZE + m)]
                    count += square > least
    return found[:count]


@njit(inline="always")
def _square_dft(x: np.ndarray, plan: Plan, counted: np.ndarray, squares: np.ndarray) -> int:
    """Both parts of an entry get the squared magnitude: one stands for the conjugate row's."""
    for k in range(len(plan.roots)):
        value = load(x, k)
        both = times_parts(value, value) + times_parts(times_i(value), times_i(value))
        store(squares, k, times_parts(both, load(counted, 0)))
    return len(plan.roots)


@njit(inline="always")
def _square_dct(x: np.ndarray, plan: Plan, squares: np.ndarray) -> int:
    frequencies = len(plan.roots) // 2 + 1
    for k in range(frequencies):
        real, imaginary = _untangled(x, plan, k)
        real, imaginary = _cosines(real, plan, k), _cosines(imaginary, plan, k)
        store(squares, 2 * k, times_parts(real, real))
        store(squares, 2 * k + 1, times_parts(imaginary, imaginary))
    return 2 * frequencies
