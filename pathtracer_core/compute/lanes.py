"""Numbers side by side in vector registers, for kernels whose loops the compiler will not vectorise by itself.

Lanes hold 64 bytes of float32 or float64 on any processor: LLVM splits them over the registers that there are. A plain
number may stand for lanes that all hold it. Every lane is rounded alike, and no index is checked.
The type is added through numba's extension API.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.cgutils import create_struct_proxy
from numba.extending import intrinsic, lower_builtin, lower_cast, models, overload, register_model, type_callable
from numpy.typing import DTypeLike

#: A line of the processor's cache. Lanes that straddle two take longer to read.
BYTES = 64
_INDEX = ir.IntType(32)
#: Lanes, to the type checker.
Lanes = Any
#: An instruction for kernels: a function from its arguments' types to its signature and a writer of its LLVM code.
instruction: Callable[[Callable[..., Any]], Any] = intrinsic


def lane_count(dtype: DTypeLike = float) -> int:
    """As `width`, for Python."""
    return BYTES // np.dtype(dtype).itemsize


def aligned(shape: tuple[int, ...], dtype: DTypeLike = float) -> np.ndarray:
    """An empty array that starts with a line of the cache."""
    spare = np.empty(math.prod(shape) + BYTES, dtype)
    return np.ndarray(shape, dtype, spare, -spare.ctypes.data % BYTES)


class _Type(types.Type):
    def __init__(self, dtype: types.Float) -> None:
        super().__init__(f"lanes({dtype})")
        self.dtype, self.count = dtype, 8 * BYTES // dtype.bitwidth


@register_model(_Type)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Type) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.dtype).get_value_type(), kind.count))


@lower_cast(types.Number, _Type)
def _broadcast(context: Any, builder: Any, given: Any, kind: _Type, number: Any) -> Any:
    empty = context.get_value_type(kind)(ir.Undefined)
    first = builder.insert_element(empty, context.cast(builder, number, given, kind.dtype), _INDEX(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(_INDEX, kind.count)(None))


def _lanes_among(*kinds: Any) -> Any:
    return next((kind for kind in kinds if isinstance(kind, _Type)), None)


def _lowering(build: Callable[..., Any]) -> Callable[..., Any]:
    """`build` takes the builder, and every argument as lanes."""

    def lower(context: Any, builder: Any, called: Any, values: Any) -> Any:
        kind, given = _lanes_among(*called.args), zip(values, called.args, strict=True)
        return build(builder, *(context.cast(builder, value, own, kind) for value, own in given))

    return lower


def _call(builder: Any, name: str, *values: Any) -> Any:
    """One of LLVM's own functions of vectors."""
    vector = values[0].type
    name = f"llvm.{name}.v{vector.count}{vector.element.intrinsic_name}"
    kind = ir.FunctionType(vector, [vector] * len(values))
    return builder.call(builder.module.declare_intrinsic(name, fnty=kind), values)


def _where_less(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)


def _lesser(builder: Any, a: Any, b: Any) -> Any:
    return _where_less(builder, a, b, a, b)


def _greater(builder: Any, a: Any, b: Any) -> Any:
    return _where_less(builder, b, a, a, b)


def _extend(function: Callable[..., Any], build: Callable[..., Any]) -> None:
    type_callable(function)(lambda _: lambda a, b: _lanes_among(a, b))
    for kinds in (_Type, _Type), (_Type, types.Number), (types.Number, _Type):
        lower_builtin(function, *kinds)(_lowering(build))


_extend(operator.add, ir.IRBuilder.fadd)
_extend(operator.sub, ir.IRBuilder.fsub)
_extend(operator.mul, ir.IRBuilder.fmul)
_extend(operator.truediv, ir.IRBuilder.fdiv)
_extend(min, _lesser)
_extend(max, _greater)


@instruction
def fused(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a x b + c, in one instruction where the processor has it."""
    return _lanes_among(a, b, c)(a, b, c), _lowering(lambda builder, *values: _call(builder, "fmuladd", *values))


@instruction
def sqrt(_: Any, a: Any) -> Any:
    return a(a), _lowering(lambda builder, value: _call(builder, "sqrt", value))


@instruction
def where_less(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return _lanes_among(a, b)(a, b, then, otherwise), _lowering(_where_less)


@instruction
def count_less(_: Any, a: Any, b: Any) -> Any:
    def build(builder: Any, a: Any, b: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered("<", a, b), ir.IntType(a.type.count))
        return builder.ctpop(builder.zext(bits, ir.IntType(64)))

    return types.int64(a, b), _lowering(build)


def _reduction(combine: Callable[..., Any]) -> Any:
    """Combines one half of the lanes with the other, until one is left."""

    def build(builder: Any, lanes: Any) -> Any:
        while half := lanes.type.count // 2:
            places = ir.VectorType(_INDEX, half)
            parts = [builder.shuffle_vector(lanes, lanes, places(list(range(at, at + half)))) for at in (0, half)]
            lanes = combine(builder, *parts)
        return builder.extract_element(lanes, _INDEX(0))

    return instruction(lambda _, lanes: (lanes.dtype(lanes), _lowering(build)))


least, greatest, total = _reduction(_lesser), _reduction(_greater), _reduction(ir.IRBuilder.fadd)


@instruction
def filled(_: Any, like: Any, number: Any) -> Any:
    """Lanes of this array's type that all hold the number."""
    kind = _Type(like.dtype)
    return kind(like, number), lambda context, builder, _, values: _broadcast(context, builder, number, kind, values[1])


@instruction
def width(_: Any, like: Any) -> Any:
    """How many lanes this array's type has. The compiler knows it as a constant."""
    return types.intp(like), lambda context, *_: context.get_constant(types.intp, _Type(like.dtype).count)


def _address(context: Any, builder: Any, array: Any, value: Any, index: Any) -> Any:
    start = builder.gep(create_struct_proxy(array)(context, builder, value).data, [index])
    return builder.bitcast(start, context.get_value_type(_Type(array.dtype)).as_pointer())


@instruction
def load(_: Any, array: Any, index: Any) -> Any:
    """The lanes that start at this flat index of a C-ordered array."""

    def lower(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, *values), align=1)

    return (_Type(array.dtype)(array, types.intp), lower) if array.layout == "C" else None


@instruction
def load_as(_: Any, like: Any, array: Any, index: Any) -> Any:
    """As `load`, but rounded to the type of `like`, and as many as its lanes hold."""
    kind = _Type(like.dtype)

    def lower(context: Any, builder: Any, _: Any, values: Any) -> Any:
        stored = ir.VectorType(context.get_value_type(array.dtype), kind.count)
        lanes = builder.load(
            builder.bitcast(_address(context, builder, array, *values[1:]), stored.as_pointer()), align=1
        )
        return lanes if array.dtype == like.dtype else builder.fptrunc(lanes, context.get_value_type(kind))

    return (kind(like, array, types.intp), lower) if array.layout == "C" else None


@instruction
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    def lower(context: Any, builder: Any, _: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, array, *values[:2]), align=1)

    return (types.void(array, types.intp, _Type(array.dtype)), lower) if array.layout == "C" else None


def item(array: Any, index: int) -> Any:
    """In a kernel: a number from a vector, or a row of a matrix that is as wide as the lanes. A plain number stands
    for all of its items. With `put`, this lets one loop serve numbers and lanes alike."""


def put(array: np.ndarray, index: int, value: Any) -> None:
    """In a kernel: writes what `item` reads."""


@overload(item, jit_options={"forceinline": True}, strict=False)
def _item(array: Any, index: Any) -> Any:
    if isinstance(array, types.Number):
        return lambda array, index: array
    if array.ndim == 1:
        return lambda array, index: array[np.uintp(index)]
    return lambda array, index: load(array, index * width(array))


@overload(put, jit_options={"forceinline": True}, strict=False)
def _put(array: Any, index: Any, value: Any) -> Any:
    if array.ndim == 1:
        return lambda array, index, value: operator.setitem(array, np.uintp(index), value)
    return lambda array, index, value: store(array, index * width(array), value)
