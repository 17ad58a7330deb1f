"""The register tile of `tile`, written as LLVM vector code for the CPU that numba targets."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numba
import numpy as np
from llvmlite import binding, ir
from numba.core import cgutils
from numba.extending import intrinsic


def _tile_shape() -> tuple[int, int]:
    """Lanes in a vector, and vectors in a block. A tile needs 6 registers for each vector, and one more."""
    target = numba.config.CPU_FEATURES
    if target is None:
        target = binding.get_host_cpu_features().flatten()
    features = target.split(",")
    if "+avx512f" in features:
        return 16, 4
    if "+avx" in features:
        return 8, 2
    return 4, 4 if "+neon" in features else 2


LANES, VECTORS = _tile_shape()
BLOCK = LANES * VECTORS
"""Rows in a block."""
TILE_DETECTORS = 4
NO_KEY = 2**31 - 1
KEYED_DETECTORS = 1024
"""A key is a distance as a float32, whose lowest bits give way to the number of one of this many detectors."""


class _Emitter:
    """Writes one loop over all detectors. Its arguments are those of `least_tile`."""

    def __init__(self, euclidean: bool, context: Any, builder: Any, signature: Any, args: Any) -> None:
        self.euclidean, self.builder, self.n_rows = euclidean, builder, args[1]
        self.vector, self.keys = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.IntType(32), LANES)
        self.block, self.detectors, self.halves, self.out = (
            context.make_array(signature.args[i])(context, builder, args[i]) for i in (0, 2, 3, 4)
        )
        self.n_detectors, self.n_features = cgutils.unpack_tuple(builder, self.detectors.shape)
        self.index = self.n_features.type

    def emit(self, loop: Callable[["_Emitter", range], None]) -> None:
        """A loop for each number of vectors, so that the last block of rows costs no more than it holds."""
        b = self.builder
        n_rows = self.least(self.n_rows, self.index(BLOCK))
        needed = b.sdiv(b.add(n_rows, self.index(LANES - 1)), self.index(LANES))
        for vectors in range(1, VECTORS + 1):
            with b.if_then(b.icmp_signed("==", needed, self.index(vectors))):
                loop(self, range(vectors))

    def keep_least(self, vectors: range) -> None:
        b = self.builder
        minima = [cgutils.alloca_once_value(b, self.constant(np.inf)) for _ in vectors]
        with self.tiles(vectors) as (_, sums):
            for totals in sums:
                for total, minimum in zip(totals, minima, strict=True):
                    b.store(self.pick("<", total, b.load(minimum)), minimum)
        for v, minimum in zip(vectors, minima, strict=True):
            b.store(self.distance(b.load(minimum), v), self.pointer(self.out, self.index(0), v), align=4)

    def keep_ranked(self, vectors: range) -> None:
        """Each tile's keys sink through the sorted ones by minimum and maximum, without a branch."""
        b = self.builder
        with self.tiles(vectors) as (start, sums):
            carried = [
                [
                    cgutils.alloca_once_value(b, self.key(total, v, b.add(start, self.index(i))))
                    for v, total in enumerate(totals)
                ]
                for i, totals in enumerate(sums)
            ]
            with cgutils.for_range(b, b.extract_value(self.out.shape, 0)) as place:
                for v in vectors:
                    pointer = b.bitcast(self.pointer(self.out, place.index, v), self.keys.as_pointer())
                    kept = b.load(pointer, typ=self.keys, align=4)
                    for keys in carried:
                        key = b.load(keys[v])
                        b.store(b.select(b.icmp_signed(">", key, kept), key, kept), keys[v])
                        kept = self.least(key, kept)
                    b.store(kept, pointer, align=4)

    @contextmanager
    def tiles(self, vectors: range) -> Iterator[tuple[Any, list[list[Any]]]]:
        """Within this, each tile's first detector, and its sums by detector and vector."""
        b = self.builder
        with cgutils.for_range_slice(b, self.index(0), self.n_detectors, self.index(TILE_DETECTORS)) as (start, _):
            last = b.sub(self.n_detectors, self.index(1))  # A short last tile repeats its last detector.
            members = [self.least(b.add(start, self.index(i)), last) for i in range(TILE_DETECTORS)]
            initial = [self.element(self.halves, i) if self.euclidean else self.constant(0.0) for i in members]
            sums = [[cgutils.alloca_once_value(b, value) for _ in vectors] for value in initial]
            with cgutils.for_range(b, self.n_features) as feature:
                rows = [self.rows(feature.index, v) for v in vectors]
                for member, totals in zip(members, sums, strict=True):
                    value = self.element(self.detectors, b.add(b.mul(member, self.n_features), feature.index))
                    for row, total in zip(rows, totals, strict=True):
                        b.store(self.step(b.load(total), row, value), total)
            yield start, [[b.load(total) for total in totals] for totals in sums]

    def distance(self, total: Any, vector: int) -> Any:
        if not self.euclidean:
            return total
        b = self.builder
        norms = self.rows(self.n_features, vector)
        squared = b.fadd(b.fadd(total, total), norms)
        return self.pick(">", squared, self.constant(0.0))

    def key(self, total: Any, vector: int, detector: Any) -> Any:
        b = self.builder
        number = b.select(b.icmp_signed("<", detector, self.n_detectors), detector, self.index(NO_KEY))
        bits = b.bitcast(self.distance(total, vector), self.keys)
        high_bits = b.and_(bits, self.keys([NO_KEY & -KEYED_DETECTORS] * LANES))
        return b.or_(high_bits, self.broadcast(b.trunc(number, self.keys.element)))

    def step(self, total: Any, row: Any, value: Any) -> Any:
        b = self.builder
        if self.euclidean:
            return b.fsub(total, b.fmul(row, value, flags=["contract"]), flags=["contract"])
        unary = ir.FunctionType(self.vector, [self.vector])
        absolute = cgutils.get_or_insert_function(b.module, unary, f"llvm.fabs.v{LANES}f32")
        return b.fadd(total, b.call(absolute, [b.fsub(row, value)]))

    def rows(self, feature: Any, vector: int) -> Any:
        return self.builder.load(self.pointer(self.block, feature, vector), typ=self.vector, align=4)

    def element(self, array: Any, offset: Any) -> Any:
        return self.broadcast(self.builder.load(self.builder.gep(array.data, [offset])))

    def broadcast(self, value: Any) -> Any:
        empty = ir.VectorType(value.type, LANES)(ir.Undefined)
        single = self.builder.insert_element(empty, value, self.keys.element(0))
        return self.builder.shuffle_vector(single, single, self.keys(None))

    def pointer(self, array: Any, line: Any, vector: int) -> Any:
        """To one vector of a line of `BLOCK` numbers."""
        b = self.builder
        offset = b.add(b.mul(line, self.index(BLOCK)), self.index(vector * LANES))
        return b.bitcast(b.gep(array.data, [offset]), self.vector.as_pointer())

    def constant(self, value: float) -> Any:
        return self.vector([value] * LANES)

    def pick(self, comparison: str, a: Any, b: Any) -> Any:
        return self.builder.select(self.builder.fcmp_ordered(comparison, a, b), a, b)

    def least(self, a: Any, b: Any) -> Any:
        return self.builder.select(self.builder.icmp_signed("<", a, b), a, b)


def _tile(euclidean: bool, loop: Callable[[_Emitter, range], None]) -> Callable[..., None]:
    def tile(typing: Any, block: Any, n_rows: Any, detectors: Any, halves: Any, out: Any) -> Any:
        if any(array.dtype != numba.float32 or array.layout != "C" for array in (block, detectors, halves)):
            return None
        signature = numba.void(block, numba.intp, detectors, halves, out)
        return signature, lambda *arguments: _Emitter(euclidean, *arguments).emit(loop)

    return intrinsic(tile)


least_tile = _tile(True, _Emitter.keep_least)
"""(block, n_rows, detectors, halves, out): set `out` to each row's squared distance from its nearest detector."""
euclidean_ranks = _tile(True, _Emitter.keep_ranked)
"""The same, but `out` is an int32 matrix of `BLOCK` columns, each of which keeps its row's least keys in order."""
manhattan_ranks = _tile(False, _Emitter.keep_ranked)
