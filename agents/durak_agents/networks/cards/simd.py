"""A SIMD vector of sixteen float32 lanes for compiled code, and a product of matrices in them.

LLVM fits them to the processor's registers. Every sum has a fixed order and every `fused` rounds
once, so a result depends neither on the processor nor on the size of the batch.
"""

from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from durak_env.compiler import compiled, compiled_apart

LANES = 16
# Vectors of a row that `multiply` sums at once. Only AVX-512 has the registers for two.
_ABREAST = 2 if binding.get_host_cpu_features().get("avx512f") else 1
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_INDEX = ir.IntType(32)


class _Simd(types.Type):
    def __init__(self) -> None:
        super().__init__("Simd")


@register_model(_Simd)
class _SimdModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


_SIMD = _Simd()


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """Of the lanes that begin at `array[row, column]`, the first three arguments."""
    kind, *index_kinds = signature.args[:3]
    array = context.make_array(kind)(context, builder, args[0])
    index = [context.cast(builder, args[1 + k], index_kinds[k], types.intp) for k in range(2)]
    first = cgutils.get_item_pointer(context, builder, kind, array, index)
    return builder.bitcast(first, _VECTOR.as_pointer())


@intrinsic
def load(typing: Any, array: Any, row: Any, column: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=4)

    return _SIMD(array, row, column), generate


@intrinsic
def store(typing: Any, array: Any, row: Any, column: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[3], _address(context, builder, signature, args), align=4)

    return types.void(array, row, column, value), generate


@intrinsic
def each(typing: Any, number: Any) -> Any:
    """`number` in every lane."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        single = context.cast(builder, args[0], number, types.float32)
        first = builder.insert_element(_VECTOR(None), single, _INDEX(0))
        return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, LANES)(None))

    return _SIMD(number), generate


@intrinsic
def fused(typing: Any, a: Any, b: Any, c: Any) -> Any:
    """`a * b + c`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind, name = ir.FunctionType(_VECTOR, [_VECTOR] * 3), f"llvm.fma.v{LANES}f32"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)

    return _SIMD(a, b, c), generate


@intrinsic
def gated(typing: Any, gate: Any, value: Any) -> Any:
    """`value` where `gate` is above zero, and zero elsewhere. `gated(x, x)` is ReLU."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        is_shut = builder.fcmp_ordered("<=", args[0], _VECTOR(None))
        return builder.select(is_shut, _VECTOR(None), args[1])

    return _SIMD(gate, value), generate


@compiled
def _six_rows(first: int, count: int) -> tuple[int, int, int, int, int, int]:
    """Past the end, the last row is worked out again, to the same result."""
    last = count - 1
    a, b, c = min(first + 1, last), min(first + 2, last), min(first + 3, last)
    return first, a, b, c, min(first + 4, last), min(first + 5, last)


@compiled_apart
def multiply(left: Any, right: Any, base: Any, out: Any) -> None:
    """`out = base + left @ right`. `base` is one row for all, or has as many as `out`, or is it.

    Only `left` may be transposed. The columns of `right` are a multiple of LANES.
    """
    step, end = len(base) > 1, right.shape[1]
    for first in range(0, len(left), 6):
        rows = a, b, c, d, e, f = _six_rows(first, len(left))
        xa, xb, xc, xd, xe, xf = left[a], left[b], left[c], left[d], left[e], left[f]
        for j in range(0, end, LANES * _ABREAST):
            beside = min(j + LANES, end - LANES)
            sums, more = _loaded(base, rows, step, j), _loaded(base, rows, step, beside)
            for k in range(len(right)):
                xs = xa[k], xb[k], xc[k], xd[k], xe[k], xf[k]
                sums = _added(sums, xs, load(right, k, j))
                more = _added(more, xs, load(right, k, beside))
            _stored(out, rows, j, sums)
            if _ABREAST > 1:  # Otherwise the compiler drops `more`.
                _stored(out, rows, beside, more)


@compiled
def _loaded(base: Any, rows: Any, step: bool, j: int) -> Any:
    a, b, c, d, e, f = rows
    half = load(base, a * step, j), load(base, b * step, j), load(base, c * step, j)
    return (*half, load(base, d * step, j), load(base, e * step, j), load(base, f * step, j))


@compiled
def _added(sums: Any, xs: Any, w: Any) -> Any:
    a, b, c, d, e, f = sums
    half = fused(each(xs[0]), w, a), fused(each(xs[1]), w, b), fused(each(xs[2]), w, c)
    return (*half, fused(each(xs[3]), w, d), fused(each(xs[4]), w, e), fused(each(xs[5]), w, f))


@compiled
def _stored(out: Any, rows: Any, j: int, sums: Any) -> None:
    for i in range(6):
        store(out, rows[i], j, sums[i])
