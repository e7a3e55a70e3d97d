"""Sets of cards as 64-bit integers: bit `suit * ranks + rank` stands for that card."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from durak_env.compiler import compiled, compiled_apart

Cards = int
NO_CARD = -1


@intrinsic
def count(typing: Any, cards: Any) -> Any:
    """How many cards the set holds."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctpop(args[0])

    return types.int64(types.int64), generate


@intrinsic
def lowest(typing: Any, cards: Any) -> Any:
    """The card with the lowest index, or 64 for the empty set."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.IntType(1)(0))

    return types.int64(types.int64), generate


def _spreader(lanes: int) -> Any:
    """A function that writes the low bits of `cards` to `row[at : at + lanes]`, in one store."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        bits = builder.trunc(args[2], ir.IntType(lanes))
        flags = builder.bitcast(bits, ir.VectorType(ir.IntType(1), lanes))
        spread = builder.zext(flags, ir.VectorType(ir.IntType(8), lanes))
        target = builder.bitcast(builder.gep(data, [args[1]]), spread.type.as_pointer())
        builder.store(spread, target, align=1)

    @intrinsic
    def spread(typing: Any, row: Any, at: Any, cards: Any) -> Any:
        return types.void(row, types.int64, types.int64), generate

    return spread


_spread16, _spread32 = _spreader(16), _spreader(32)

# For each 8 bits, the 8 bytes that hold one each. For so few, looking up is quicker than spreading.
_BYTES = np.unpackbits(np.arange(256, dtype=np.uint8), bitorder="little").view(np.int64)


@intrinsic
def _store8(typing: Any, row: Any, at: Any, eight: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        target = builder.bitcast(builder.gep(data, [args[1]]), args[2].type.as_pointer())
        builder.store(args[2], target, align=1)

    return types.void(row, types.int64, types.int64), generate


@compiled
def nth(cards: Cards, n: int) -> int:
    """The card with `n` lower ones in the set."""
    for _ in range(n):
        cards &= cards - 1
    return lowest(cards)


@compiled
def write_eight_bits(row: Any, at: int, bits: int) -> None:
    _store8(row, at, _BYTES[bits & 255])


@compiled_apart
def write_any_bits(row: Any, at: int, bits: int, width: int) -> None:
    if width >= 32:
        _spread32(row, at, bits)
        _spread32(row, at + width - 32, bits >> width - 32)
    elif width >= 16:
        _spread16(row, at, bits)
        _spread16(row, at + width - 16, bits >> width - 16)
    else:
        while width:
            row[at] = bits & 1
            at, bits, width = at + 1, bits // 2, width - 1


@compiled
def write_bits(row: Any, at: int, bits: int, width: int) -> int:
    """Write `width` bits to a contiguous byte array, one each; return where they end."""
    # The second store overlaps the first, so nothing is written past the end.
    if 32 <= width <= 40:  # the usual deck
        _spread32(row, at, bits)
        write_eight_bits(row, at + width - 8, bits >> width - 8)
    else:
        write_any_bits(row, at, bits, width)
    return at + width
