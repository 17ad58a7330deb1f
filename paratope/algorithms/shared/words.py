"""Single-instruction operations on the 64-bit words of a bitset, for kernels."""

from typing import Any

import numpy as np
from numba import njit, types
from numba.extending import intrinsic

NONE = np.uint64(0)
ONE = np.uint64(1)
ALL = ~NONE


@intrinsic
def popcount(_: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, signature, args: builder.ctpop(args[0])


@njit
def lowest_bit(word: np.uint64) -> np.uint64:
    return word & (~word + ONE)


@njit
def lowest_position(word: np.uint64) -> int:
    return popcount(~word & (word - ONE))


@njit
def bit_at(position: int) -> np.uint64:
    """The bit of `position` within its word, which is number `position >> 6`."""
    return ONE << np.uint64(position & 63)
