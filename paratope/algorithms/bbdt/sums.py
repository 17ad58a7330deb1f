"""A test's distances to many voters at once, as LLVM vector code."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from paratope.algorithms.shared.vectors import arrays_of, broadcast, call, fold, load, store

GROUP_SIZE = 16
GROUPS = 32
BLOCK = GROUPS * GROUP_SIZE
"""Voters in a block of `GROUPS` groups."""
UNKNOWN_GAP = 0.5

_BYTES = ir.VectorType(ir.IntType(8), BLOCK)
_FLOATS = ir.VectorType(ir.FloatType(), GROUP_SIZE)


@intrinsic
def bound_groups(_: Any, gaps: Any, test: Any, bounds: Any) -> Any:
    """Sum the test's lines of `gaps`, up to 255. Set `bounds` to the least sum in each group, and return their least.

    `gaps` has `BLOCK` bytes for each feature: the first voter of each group, then the second, and so on.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        gaps, test, bounds = arrays_of(context, builder, signature, args)
        sums = cgutils.alloca_once_value(builder, _BYTES(None))
        with cgutils.for_range(builder, test.nitems) as loop:
            feature = load(builder, test, ir.IntType(64), loop.index)
            line = load(builder, gaps, _BYTES, feature)
            builder.store(call(builder, f"llvm.uadd.sat.v{BLOCK}i8", builder.load(sums), line), sums)
        least = fold(builder, builder.load(sums), GROUPS)
        store(builder, least, bounds)
        return builder.extract_element(fold(builder, least, 1), ir.IntType(32)(0))

    return types.uint8(gaps, test, bounds), emit


@intrinsic
def measure_group(_: Any, query: Any, group: Any, test: Any, distances: Any) -> Any:
    """Set `distances` to the test's sum of gaps from `query` to each voter of a group, and return the least."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        query, group, test, distances = arrays_of(context, builder, signature, args)
        ones, unknown = _FLOATS([1.0] * GROUP_SIZE), _FLOATS([UNKNOWN_GAP] * GROUP_SIZE)
        sums = cgutils.alloca_once_value(builder, _FLOATS(None))
        with cgutils.for_range(builder, test.nitems) as loop:
            feature = load(builder, test, ir.IntType(64), loop.index)
            values = broadcast(builder, load(builder, query, ir.FloatType(), feature), GROUP_SIZE)
            differences = builder.fsub(load(builder, group, _FLOATS, feature), values)
            gaps = call(builder, f"llvm.fabs.v{GROUP_SIZE}f32", differences)
            gaps = builder.select(builder.fcmp_ordered(">", gaps, ones), ones, gaps)
            gaps = builder.select(builder.fcmp_ordered("==", gaps, gaps), gaps, unknown)
            builder.store(builder.fadd(builder.load(sums), gaps), sums)
        store(builder, builder.load(sums), distances)
        bits = builder.bitcast(builder.load(sums), ir.VectorType(ir.IntType(32), GROUP_SIZE))  # These sort alike.
        return builder.bitcast(fold(builder, bits, 1), ir.FloatType())

    return types.float32(query, group, test, distances), emit
