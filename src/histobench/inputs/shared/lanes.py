"""A type for compiled functions: LANES single-precision complex numbers, held in vector registers.

It has +, -, and * by a real number. In memory, the real parts come first, then the imaginary ones.
Places are offsets into C-contiguous arrays, and are not checked. LLVM fits the vectors to the processor's.
"""

import operator
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, njit, types
from numba.extending import models, overload, register_model

LANES = 16
SIZE = 2 * LANES  # in memory

intrinsic: Callable[..., Any] = extending.intrinsic  # callers leave out the first argument
compiled: Callable[..., Any] = njit(cache=True, fastmath={"contract"}, error_model="numpy")

_INDEX = ir.IntType(32)
_HALF, _WHOLE = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.FloatType(), SIZE)
_FIRST, _SECOND = list(range(LANES)), list(range(LANES, SIZE))


def drop_stale_code(folder: Path) -> None:
    """Numba's cache watches only a function's own file, and would miss a change in one that it calls."""
    edited = max(source.stat().st_mtime for source in folder.glob("*.py"))
    for index in folder.glob("__pycache__/*.nbi"):
        with suppress(OSError):  # another process was first, or the folder is read-only
            if index.stat().st_mtime < edited:
                index.unlink()


drop_stale_code(Path(__file__).parent)


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


@register_model(_Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Lanes) -> None:
        super().__init__(manager, kind, _WHOLE)


_lanes = _Lanes()


@compiled
def aligned(size: int, dtype: Any) -> np.ndarray:
    """An empty array that starts at a cache line."""
    room = np.empty(size + LANES, dtype)
    return room[-np.int64(room.ctypes.data) % 64 // room.itemsize :][:size]


def pick(builder: ir.IRBuilder, first: ir.Value, second: ir.Value, lanes: list[int]) -> ir.Value:
    """Emit a vector of some of the values of two."""
    return builder.shuffle_vector(first, second, ir.VectorType(_INDEX, len(lanes))(lanes))


def spread(builder: ir.IRBuilder, number: ir.Value, count: int) -> ir.Value:
    """Emit a vector of one number."""
    single = builder.insert_element(ir.VectorType(number.type, 1)(None), number, _INDEX(0))
    return pick(builder, single, single, [0] * count)


def address(context: Any, builder: ir.IRBuilder, kind: Any, array: ir.Value, place: ir.Value) -> ir.Value:
    """Emit a pointer to the LANES values of an array from `place` on."""
    data = context.make_array(kind)(context, builder, array).data
    vector = ir.VectorType(context.get_value_type(kind.dtype), LANES)
    return builder.bitcast(builder.gep(data, [place]), vector.as_pointer())


@intrinsic
def join(_: Any, array: Any, real: Any, imaginary: Any) -> Any:
    """Load the real and the imaginary parts from two places of a float32 or uint8 array."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, arguments: list) -> ir.Value:
        pointers = (address(context, builder, array, arguments[0], place) for place in arguments[1:])
        halves = [builder.load(pointer, align=1) for pointer in pointers]
        if array.dtype == types.uint8:
            halves = [builder.uitofp(half, _HALF) for half in halves]
        return pick(builder, halves[0], halves[1], _FIRST + _SECOND)

    return _lanes(array, types.intp, types.intp), emit


@intrinsic
def store(_: Any, array: Any, entry: Any, value: Any) -> Any:
    """Write the entry of that number in a float32 array."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, arguments: list) -> None:
        values, entry, value = arguments
        pointer = address(context, builder, array, values, builder.mul(entry, entry.type(SIZE)))
        builder.store(value, builder.bitcast(pointer, _WHOLE.as_pointer()), align=1)

    return types.void(array, types.intp, value), emit


@intrinsic
def transpose_block(_: Any, out: Any, targets: Any, source: Any, starts: Any, offset: Any) -> Any:
    """out[targets[j] + i] = source[offset + starts[i] + j], for i and j below LANES."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, arguments: list) -> None:
        def addresses(array: int, shift: ir.Value) -> list[ir.Value]:
            kinds, first = signature.args, shift.type(0)
            places = builder.load(
                address(context, builder, kinds[array + 1], arguments[array + 1], first), align=1
            )
            shifted = (builder.add(builder.extract_element(places, _INDEX(k)), shift) for k in _FIRST)
            return [address(context, builder, kinds[array], arguments[array], place) for place in shifted]

        rows = [builder.load(pointer, align=1) for pointer in addresses(2, arguments[4])]
        half = LANES // 2
        zips = [[k + side for k in range(start, start + half) for side in (0, LANES)] for start in (0, half)]
        for _ in range(half.bit_length()):
            rows = [pick(builder, rows[k], rows[k + half], lanes) for k in range(half) for lanes in zips]
        for row, pointer in zip(rows, addresses(0, arguments[4].type(0)), strict=True):
            builder.store(row, pointer, align=1)

    return types.void(out, targets, source, starts, types.intp), emit


def _operation(code: Callable[..., ir.Value], result: Any, *kinds: Any) -> Any:
    """A function of one or two arguments whose body `code(builder, *arguments)` emits."""
    typed = result(*kinds), lambda context, builder, signature, arguments: code(builder, *arguments)
    return intrinsic((lambda _, a: typed) if len(kinds) == 1 else (lambda _, a, b: typed))


def _times(builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
    return builder.fmul(a, b, flags=["contract"])


def _exceeds(builder: ir.IRBuilder, value: ir.Value, least: ir.Value) -> ir.Value:
    above = builder.fcmp_ordered(">", value, spread(builder, least, SIZE))
    return builder.icmp_unsigned("!=", builder.bitcast(above, ir.IntType(SIZE)), ir.IntType(SIZE)(0))


conjugate = _operation(
    lambda b, z: pick(b, z, b.fneg(z), _FIRST + [SIZE + k for k in _SECOND]), _lanes, _lanes
)
times_i = _operation(lambda b, z: pick(b, b.fneg(z), z, _SECOND + [SIZE + k for k in _FIRST]), _lanes, _lanes)
times_parts = _operation(_times, _lanes, _lanes, _lanes)  # real by real, imaginary by imaginary
exceeds = _operation(_exceeds, types.boolean, _lanes, types.float32)  # whether any part does


def _define(symbol: Callable, code: Callable[..., ir.Value], right: Any) -> None:
    operation = _operation(code, _lanes, _lanes, right)
    overload(symbol)(lambda a, b: (lambda a, b: operation(a, b)) if (a, b) == (_lanes, right) else None)


_define(operator.add, lambda b, y, z: b.fadd(y, z, flags=["contract"]), _lanes)
_define(operator.sub, lambda b, y, z: b.fsub(y, z, flags=["contract"]), _lanes)
_define(operator.mul, lambda b, z, x: _times(b, z, spread(b, x, SIZE)), types.float32)
