"""Steps of the contourlet's loops as explicit vector code, for use inside compiled functions.

The compiler's own vectorisation loads every value twelve times, which makes the ladder filter twice as slow.
Places are offsets into C-contiguous arrays, and are not checked.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from histobench.inputs.shared.lanes import LANES, address, intrinsic, pick, spread

ROWS = 4  # that `filter_down` makes at once
RING = 16  # rows that it reads from: a power of two, and at least ROWS + 11


def _filtered(builder: ir.IRBuilder, vectors: list[ir.Value], taps: ir.Value) -> ir.Value:
    """Emit Σ taps[t] (vectors[t] - vectors[11 - t]), over six taps."""
    total = None
    for t in range(6):
        tap = spread(builder, builder.extract_value(taps, t), LANES)
        term = builder.fmul(tap, builder.fsub(vectors[t], vectors[11 - t]), flags=["contract"])
        total = term if total is None else builder.fadd(total, term, flags=["contract"])
    return total


@intrinsic
def filter_across(_: Any, out: Any, place: Any, line: Any, column: Any, taps: Any) -> Any:
    """Filter LANES values of `line` from `column` on, into `out` at `place`. It reads twice as many."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, arguments: list) -> None:
        source = address(context, builder, line, *arguments[2:4])
        first, second = (builder.load(builder.gep(source, [ir.IntType(32)(k)]), align=1) for k in range(2))
        windows = [pick(builder, first, second, list(range(t, t + LANES))) for t in range(12)]
        target = address(context, builder, out, *arguments[:2])
        builder.store(_filtered(builder, windows, arguments[4]), target, align=1)

    return types.void(out, types.intp, line, types.intp, taps), emit


@intrinsic
def filter_down(_: Any, out: Any, ring: Any, top: Any, column: Any, width: Any, taps: Any) -> Any:
    """Filter LANES columns of `ring`, from row `top` on and around, into the rows of `out`."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, arguments: list) -> None:
        target, source, top, column, width, taps = arguments

        def at(array: ir.Value, row: ir.Value) -> ir.Value:
            start = builder.mul(builder.and_(row, row.type(RING - 1)), width)
            return address(context, builder, ring, array, builder.add(start, column))

        rows = [builder.load(at(source, builder.add(top, top.type(k))), align=1) for k in range(ROWS + 11)]
        for k in range(ROWS):
            builder.store(_filtered(builder, rows[k : k + 12], taps), at(target, top.type(k)), align=1)

    return types.void(ring, ring, types.intp, types.intp, types.intp, taps), emit


@intrinsic
def copy_run(_: Any, out: Any, place: Any, source: Any, start: Any, count: Any) -> Any:
    """C's memcpy, which unlike a loop loses no time over the end of a short run."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, arguments: list) -> None:
        target = address(context, builder, out, *arguments[:2])
        origin = address(context, builder, source, *arguments[2:4])
        cgutils.raw_memcpy(builder, target, origin, arguments[4], out.dtype.bitwidth // 8)

    return types.void(out, types.intp, source, types.intp, types.intp), emit
