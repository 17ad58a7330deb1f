"""Γ(p, q): the weight of the features in which two objects differ by at most a threshold."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from paratope.algorithms.shared.compiled import Cube, Matrix, Vector, kernel
from paratope.algorithms.shared.simd import BLOCK
from paratope.algorithms.shared.vectors import arrays_of, broadcast, call, load, store

_FEATURES_AT_ONCE = 96  # whose part of a block stays in the fastest cache while the rows pass
_FLOATS = ir.VectorType(ir.FloatType(), BLOCK)


@kernel()
def estimates(
    rows: Matrix[np.float32], blocks: Cube[np.float32], weights: Vector[np.float32], threshold: np.float32
) -> NDArray[np.float32]:
    """Γ of all pairs of `rows`, which `blocks` holds packed."""
    sums = np.zeros((len(rows), len(blocks), BLOCK), np.float32)
    for b in range(len(blocks)):
        for first in range(0, len(weights), _FEATURES_AT_ONCE):
            part, shares = blocks[b, first:], weights[first : first + _FEATURES_AT_ONCE]
            for p in range(b * BLOCK, len(rows)):  # Γ is symmetric.
                _add_agreements(rows[p, first:], part, shares, sums[p, b], threshold)
    gamma = np.empty((len(rows), len(rows)), np.float32)
    for p in range(len(rows)):
        for q in range(p + 1):
            gamma[p, q] = gamma[q, p] = sums[p, q // BLOCK, q % BLOCK]
    return gamma


@intrinsic
def _add_agreements(_: Any, row: Any, block: Any, weights: Any, sums: Any, threshold: Any) -> Any:
    """Add each weight to the sums of those rows of a block that agree with `row` in its feature."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        row, block, weights, sums = arrays_of(context, builder, signature, args[:4])
        thresholds = broadcast(builder, args[4], BLOCK)
        totals = cgutils.alloca_once_value(builder, load(builder, sums, _FLOATS, ir.IntType(64)(0)))
        with cgutils.for_range(builder, weights.nitems) as loop:
            value = broadcast(builder, load(builder, row, ir.FloatType(), loop.index), BLOCK)
            weight = broadcast(builder, load(builder, weights, ir.FloatType(), loop.index), BLOCK)
            differences = builder.fsub(load(builder, block, _FLOATS, loop.index), value)
            gaps = call(builder, f"llvm.fabs.v{BLOCK}f32", differences)
            agree = builder.fcmp_ordered("<=", gaps, thresholds)
            before = builder.load(totals)
            builder.store(builder.select(agree, builder.fadd(before, weight), before), totals)
        store(builder, builder.load(totals), sums)

    return types.void(row, block, weights, sums, types.float32), emit
