"""CPU loops over a graph's edges. `operators` says what each computes.

A row holds only 2 to 100 numbers, too few for a compiler's own vectoriser, which spends its time
on checks and remainders. So each fit's rows are padded to whole vectors of `LANES` numbers, and
the loops work on these. LLVM maps them to whatever vector instructions the processor has.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from adgraph.methods.interface import Floats, Ints
from adgraph.methods.jit import jit

LANES = 32
_FLAGS = ("contract", "reassoc", "nsz")
_kernel = jit(error_model="numpy", fastmath=set(_FLAGS))


class _Vector(types.Type):
    """The numba type of `LANES` floats that are held in registers. It has +, - and *."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Vector({dtype})")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, LANES))


def _define(operation: Callable[[Any, Any], Any], instruction: str) -> None:
    type_callable(operation)(
        lambda _: lambda a, b: a if isinstance(a, _Vector) and a == b else None
    )
    lower_builtin(operation, _Vector, _Vector)(
        lambda _, builder, __, args: getattr(builder, instruction)(*args, flags=_FLAGS)
    )


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """Of the vector `rows[row, part]`, given as the first three arguments."""
    kind = signature.args[0]
    rows = context.make_array(kind)(context, builder, args[0])
    at = [context.cast(builder, args[k], signature.args[k], types.intp) for k in (1, 2)]
    first = cgutils.get_item_pointer(context, builder, kind, rows, [*at, cgutils.intp_t(0)])
    return builder.bitcast(first, context.get_value_type(_Vector(kind.dtype)).as_pointer())


def _call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    """Call the LLVM function of this name for the vector that is the last argument."""
    name = f"llvm.{name}.v{LANES}{args[-1].type.element.intrinsic_name}"
    kind = ir.FunctionType(result, [argument.type for argument in args])
    function = cgutils.get_or_insert_function(builder.module, kind, name)
    return builder.call(function, args, fastmath=_FLAGS)


@intrinsic
def _load(_: Any, rows: Any, row: Any, part: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=4)

    return _Vector(rows.dtype)(rows, row, part), build


@intrinsic
def _store(_: Any, rows: Any, row: Any, part: Any, vector: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[3], _address(context, builder, signature, args), align=4)

    return types.none(rows, row, part, vector), build


@intrinsic
def _repeat(_: Any, number: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        empty = context.get_value_type(signature.return_type)(None)
        first = builder.insert_element(empty, args[0], cgutils.int32_t(0))
        return builder.shuffle_vector(first, empty, ir.VectorType(cgutils.int32_t, LANES)(None))

    return _Vector(number)(number), build


@intrinsic
def _sum(_: Any, vector: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        element = args[0].type.element
        return _call(builder, "vector.reduce.fadd", element, element(0), args[0])

    return vector.dtype(vector), build


@intrinsic
def _abs(_: Any, vector: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _call(builder, "fabs", args[0].type, args[0])

    return vector(vector), build


@intrinsic
def _times_sign(_: Any, vector: Any, of: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value, sign = args
        zero = value.type(None)
        below = builder.select(builder.fcmp_ordered("<", sign, zero), builder.fneg(value), zero)
        return builder.select(builder.fcmp_ordered(">", sign, zero), value, below)

    return vector(vector, of), build


@_kernel
def _padded_like(values: Floats) -> Floats:
    """Zeros of shape (rows, vectors, LANES) for one fit's rows, aligned to a cache line."""
    rows, parts = values.shape[1], (values.shape[2] + LANES - 1) // LANES
    size = rows * parts * LANES
    space = np.zeros(size + LANES, values.dtype)
    start = -np.int64(space.ctypes.data) % 64 // space.itemsize
    return space[start : start + size].reshape(rows, parts, LANES)


@_kernel
def _copy(source: Floats, target: Floats) -> None:
    """Copy rows into their padding or out of it."""
    n = len(source)
    rows, into = source.reshape(n, -1), target.reshape(n, -1)
    for i in range(n):
        for k in range(min(rows.shape[1], into.shape[1])):
            into[i, k] = rows[i, k]


@_kernel
def propagate(indptr: Ints, columns: Ints, weights: Floats, values: Floats, out: Floats) -> None:
    rows, sums = _padded_like(values), _padded_like(values)
    zero = _repeat(values.dtype.type(0))
    for fit in range(len(values)):
        _copy(values[fit], rows)
        weight = weights[fit % len(weights)]
        for part in range(rows.shape[1]):
            for i in range(len(rows)):
                total = zero
                for edge in range(indptr[i], indptr[i + 1]):
                    total = total + _repeat(weight[edge]) * _load(rows, columns[edge], part)
                _store(sums, i, part, total)
        _copy(sums, out[fit])


@_kernel
def dot(indptr: Ints, columns: Ints, left: Floats, right: Floats, out: Floats) -> None:
    """Adds to `out`."""
    rows, others = _padded_like(left), _padded_like(right)
    for fit in range(len(left)):
        _copy(left[fit], rows)
        _copy(right[fit], others)
        for part in range(rows.shape[1]):
            for i in range(len(rows)):
                own = _load(rows, i, part)
                for edge in range(indptr[i], indptr[i + 1]):
                    out[fit, edge] += _sum(own * _load(others, columns[edge], part))


@_kernel
def distance(
    indptr: Ints, columns: Ints, reverse: Ints, values: Floats, alpha: Floats, out: Floats
) -> None:
    """Adds to `out`. Each pair is visited once, from its later subject."""
    rows, scales = _padded_like(values), _padded_like(alpha)
    for fit in range(len(values)):
        _copy(values[fit], rows)
        _copy(alpha[fit], scales)
        for part in range(rows.shape[1]):
            scale = _load(scales, 0, part)
            for i in range(len(rows)):
                own = _load(rows, i, part)
                for edge in range(indptr[i], indptr[i + 1]):
                    if columns[edge] >= i:
                        break
                    gap = _abs(own - _load(rows, columns[edge], part))
                    out[fit, edge] = out[fit, reverse[edge]] = out[fit, edge] + _sum(gap * scale)


@_kernel
def distance_gradient(
    indptr: Ints,
    columns: Ints,
    reverse: Ints,
    values: Floats,
    alpha: Floats,
    gradient: Floats,
    of_values: Floats,
    of_alpha: Floats,
) -> None:
    """With t_i = sum_j (g_ij + g_ji) sign(v_i - v_j), they are alpha t_i and sum_i t_i v_i."""
    rows, sums = _padded_like(values), _padded_like(values)
    scales, of_scales = _padded_like(alpha), _padded_like(alpha)
    zero = _repeat(values.dtype.type(0))
    for fit in range(len(values)):
        _copy(values[fit], rows)
        _copy(alpha[fit], scales)
        for part in range(rows.shape[1]):
            for i in range(len(rows)):
                own, total = _load(rows, i, part), zero
                for edge in range(indptr[i], indptr[i + 1]):
                    j = columns[edge]
                    if j >= i:
                        break
                    pull = _repeat(gradient[fit, edge] + gradient[fit, reverse[edge]])
                    term = _times_sign(pull, own - _load(rows, j, part))
                    total = total + term
                    _store(sums, j, part, _load(sums, j, part) - term)
                _store(sums, i, part, total)
            of_scale = zero
            for i in range(len(rows)):
                total = _load(sums, i, part)
                of_scale = of_scale + total * _load(rows, i, part)
                _store(sums, i, part, total * _load(scales, 0, part))
            _store(of_scales, 0, part, of_scale)
        _copy(sums, of_values[fit])
        _copy(of_scales, of_alpha[fit])
