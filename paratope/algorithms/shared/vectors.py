"""Steps of LLVM vector code, for the few loops in which numba would keep its sums in memory."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils


def arrays_of(context: Any, builder: Any, signature: Any, args: Any) -> list[Any]:
    """The leading arguments of an intrinsic, which must be arrays."""
    return [context.make_array(kind)(context, builder, arg) for kind, arg in zip(signature.args, args, strict=False)]


def load(builder: Any, array: Any, kind: Any, index: Any) -> Any:
    """Read the array as one of numbers or vectors of this kind."""
    items = builder.bitcast(array.data, kind.as_pointer())
    return builder.load(builder.gep(items, [index]), align=1)


def store(builder: Any, vector: Any, array: Any) -> None:
    builder.store(vector, builder.bitcast(array.data, vector.type.as_pointer()), align=1)


def call(builder: Any, name: str, *vectors: Any) -> Any:
    """Call one of LLVM's functions whose result has the type of its arguments."""
    kind = ir.FunctionType(vectors[0].type, [vector.type for vector in vectors])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), vectors)


def broadcast(builder: Any, number: Any, length: int) -> Any:
    single = builder.insert_element(ir.VectorType(number.type, 1)(ir.Undefined), number, ir.IntType(32)(0))
    return _pick(builder, single, [0] * length)


def fold(builder: Any, vector: Any, length: int) -> Any:
    """Keep the lesser of the two halves of a vector of unsigned numbers, place by place, until it has this length."""
    while vector.type.count > length:
        places, half = list(range(vector.type.count)), vector.type.count // 2
        low, high = _pick(builder, vector, places[:half]), _pick(builder, vector, places[half:])
        vector = builder.select(builder.icmp_unsigned("<", low, high), low, high)
    return vector


def _pick(builder: Any, vector: Any, places: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(ir.IntType(32), len(places))(places))
