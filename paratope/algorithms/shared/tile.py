"""The distance from each of many rows to its nearest detector, in float32, at the speed of a matrix product.

Rows are packed into feature-major blocks, so that one SIMD vector holds one feature of several rows. A tile of
(vectors of rows) × (detectors) sums stays in registers while the features stream by, and only its minimum is kept.
Squared distances come from ‖x‖² − 2x·d + ‖d‖², so they are off by about 1e-7 × (‖x‖² + ‖d‖²).

    blocks = pack(rows)                                         # once
    squared = np.empty((len(genomes), padded(len(rows))), np.float32)
    nearest_squared_by_genome(blocks, len(rows), genomes, squared)

Kernels can call `nearest_squared`, which does one genome, and use its result while that is in the cache.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import njit
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic
from numpy.typing import NDArray

from paratope.algorithms.shared.compiled import Cube, Matrix, OutCube, OutMatrix, kernel

Floats = NDArray[Any]
"""float32 wherever a kernel sees it. NumPy's stubs lose that through arithmetic."""


def _tile_shape() -> tuple[int, int]:
    """Lanes in a vector, and vectors in a block. A tile needs 6 registers for each vector, and one more."""
    chosen = numba.config.CPU_FEATURES
    features = (get_host_cpu_features() if chosen is None else chosen).split(",")
    if "+avx512f" in features:
        return 16, 4
    if "+avx" in features:
        return 8, 2
    return 4, 4 if "+neon" in features else 2


LANES, VECTORS = _tile_shape()
BLOCK = LANES * VECTORS
"""Rows in a block."""
TILE_DETECTORS = 4


def padded(n_rows: int) -> int:
    """The length of an array that takes a result for each of `n_rows` packed rows."""
    return -(-n_rows // BLOCK) * BLOCK


def pack(rows: NDArray[np.floating]) -> Floats:
    """Blocks of shape (features + 1, BLOCK): the rows' features, then their squared norms."""
    blocks = np.zeros((padded(len(rows)) // BLOCK, rows.shape[1] + 1, BLOCK), np.float32)
    _pack(np.ascontiguousarray(rows, np.float64), blocks)
    return blocks


@njit
def pack_block(rows: NDArray[np.floating], first: int, block: Floats) -> None:
    """Pack as many rows from `first` on as the block takes."""
    n_features = rows.shape[1]
    for lane in range(min(BLOCK, len(rows) - first)):
        for feature in range(n_features):
            block[feature, lane] = rows[first + lane, feature]
    for lane in range(BLOCK):
        block[n_features, lane] = 0
    for feature in range(n_features):
        for lane in range(BLOCK):
            block[n_features, lane] += block[feature, lane] * block[feature, lane]


@kernel()
def _pack(rows: Matrix[np.float64], blocks: OutCube[np.float32]) -> None:
    for i in range(len(blocks)):
        pack_block(rows, i * BLOCK, blocks[i])


@kernel()
def nearest_squared_by_genome(
    blocks: Cube[np.float32], n_rows: int, genomes: Cube[np.float32], squared: OutMatrix[np.float32]
) -> None:
    """`nearest_squared` for each genome of shape (detectors, features), into the matching row of `squared`."""
    halves = np.empty(genomes.shape[1], np.float32)
    for i in range(len(genomes)):
        nearest_squared(blocks, n_rows, genomes[i], halves, squared[i])


@njit
def nearest_squared(blocks: Floats, n_rows: int, detectors: Floats, halves: Floats, squared: Floats) -> None:
    """Set `squared[:n_rows]` to each row's squared distance from its nearest detector.

    `squared` is `padded(n_rows)` long, and `halves` is scratch with an element for each detector.
    """
    half_norms(detectors, halves)
    for i in range(len(blocks)):
        first = i * BLOCK
        euclidean_tile(blocks[i], n_rows - first, detectors, halves, 0, len(detectors), squared[first:])


@njit(fastmath=True)
def half_norms(detectors: Floats, halves: Floats) -> None:
    for i in range(len(detectors)):
        total = np.float32(0)
        for feature in range(detectors.shape[1]):
            total += detectors[i, feature] * detectors[i, feature]
        halves[i] = total * np.float32(0.5)


class _Emitter:
    """Writes the LLVM vector code of one tile loop. The arguments are those of `euclidean_tile`."""

    def __init__(self, context: Any, builder: Any, signature: Any, args: Any) -> None:
        self.builder = builder
        self.vector = ir.VectorType(ir.FloatType(), LANES)
        self.block, detectors, self.halves, self.out = (
            context.make_array(signature.args[i])(context, builder, args[i]) for i in (0, 2, 3, 6)
        )
        self.detectors, self.n_features = detectors, builder.extract_value(detectors.shape, 1)
        self.n_rows, self.first, self.end = args[1], args[4], args[5]
        self.index = self.n_features.type

    def emit(self, euclidean: bool) -> None:
        """A loop for each number of vectors, so that the last block of rows costs no more than it holds."""
        b = self.builder
        needed = b.sdiv(b.add(self.least(self.n_rows, self.index(BLOCK)), self.index(LANES - 1)), self.index(LANES))
        for vectors in range(1, VECTORS + 1):
            with b.if_then(b.icmp_signed("==", needed, self.index(vectors))):
                self.loop(range(vectors), euclidean)

    def loop(self, vectors: range, euclidean: bool) -> None:
        b, zero = self.builder, self.constant(0.0)
        minima = [cgutils.alloca_once_value(b, self.constant(np.inf)) for _ in vectors]
        with cgutils.for_range_slice(b, self.first, self.end, self.index(TILE_DETECTORS)) as (start, _):
            last = b.sub(self.end, self.index(1))  # A short last tile repeats its last detector.
            members = [self.least(b.add(start, self.index(i)), last) for i in range(TILE_DETECTORS)]
            initial = [self.broadcast(self.halves, member) if euclidean else zero for member in members]
            sums = [[cgutils.alloca_once_value(b, value) for _ in vectors] for value in initial]
            with cgutils.for_range(b, self.n_features) as feature:
                rows = [self.rows(feature.index, v) for v in vectors]
                for member, totals in zip(members, sums, strict=True):
                    value = self.broadcast(self.detectors, b.add(b.mul(member, self.n_features), feature.index))
                    for row, total in zip(rows, totals, strict=True):
                        b.store(self.step(b.load(total), row, value, euclidean), total)
            for totals in sums:
                for total, minimum in zip(totals, minima, strict=True):
                    b.store(self.pick("<", b.load(total), b.load(minimum)), minimum)
        for v, minimum in zip(vectors, minima, strict=True):
            result = b.load(minimum)
            if euclidean:
                result = self.pick(">", b.fadd(b.fadd(result, result), self.rows(self.n_features, v)), zero)
            b.store(result, self.pointer(self.out, self.index(v * LANES)), align=4)

    def step(self, total: Any, row: Any, value: Any, euclidean: bool) -> Any:
        b = self.builder
        if euclidean:
            return b.fsub(total, b.fmul(row, value, flags=["contract"]), flags=["contract"])
        unary = ir.FunctionType(self.vector, [self.vector])
        absolute = cgutils.get_or_insert_function(b.module, unary, f"llvm.fabs.v{LANES}f32")
        return b.fadd(total, b.call(absolute, [b.fsub(row, value)]))

    def rows(self, feature: Any, vector: int) -> Any:
        offset = self.builder.add(self.builder.mul(feature, self.index(BLOCK)), self.index(vector * LANES))
        return self.builder.load(self.pointer(self.block, offset), typ=self.vector, align=4)

    def broadcast(self, array: Any, offset: Any) -> Any:
        b, lane = self.builder, ir.IntType(32)
        single = b.insert_element(self.vector(ir.Undefined), b.load(b.gep(array.data, [offset])), lane(0))
        return b.shuffle_vector(single, single, ir.VectorType(lane, LANES)(None))

    def pointer(self, array: Any, offset: Any) -> Any:
        return self.builder.bitcast(self.builder.gep(array.data, [offset]), self.vector.as_pointer())

    def constant(self, value: float) -> Any:
        return self.vector([value] * LANES)

    def pick(self, comparison: str, a: Any, b: Any) -> Any:
        return self.builder.select(self.builder.fcmp_ordered(comparison, a, b), a, b)

    def least(self, a: Any, b: Any) -> Any:
        return self.builder.select(self.builder.icmp_signed("<", a, b), a, b)


def _tile(euclidean: bool) -> Callable[..., None]:
    def tile(typing: Any, block: Any, n_rows: Any, detectors: Any, halves: Any, first: Any, end: Any, out: Any) -> Any:
        """Set `out` to the distance from each of a block's first `n_rows` to the nearest of `detectors[first:end]`."""
        if any(array.dtype != numba.float32 or array.layout != "C" for array in (block, detectors, halves, out)):
            return None
        signature = numba.void(block, numba.intp, detectors, halves, numba.intp, numba.intp, out)
        return signature, lambda *arguments: _Emitter(*arguments).emit(euclidean)

    return intrinsic(tile)


euclidean_tile = _tile(euclidean=True)
"""Gives squared distances."""
manhattan_tile = _tile(euclidean=False)
