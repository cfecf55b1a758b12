"""Steps that take several numbers at once. Each is also plain Python."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numpy.typing import NDArray

from encina.kernels.jit.primitives import DATA, address_of, compiled_as, intrinsic

Bytes = NDArray[np.uint8]

_BYTE, _INT32 = ir.IntType(8), cgutils.int32_t


def _fused(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
    product = builder.fmul(*values[:2], flags=["contract"])
    return builder.fadd(product, values[2], flags=["contract"])


@compiled_as(lambda first, second, added: first, _fused)
def multiply_add(first: np.float32, second: np.float32, added: np.float32) -> np.float32:
    """In one step if the processor can, so its rounding may differ between computers."""
    return first * second + added


def _add_to(context: Any, builder: Any, signature: Any, values: Any, vector: Any) -> Any:
    address = address_of(context, builder, signature, values)
    address = builder.bitcast(address, vector.type.as_pointer())
    add = builder.fadd if isinstance(signature.args[0].dtype, types.Float) else builder.add
    builder.store(add(builder.load(address, align=1), vector), address, align=1)
    return context.get_dummy_value()


def _add_tuple(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    amounts = cgutils.unpack_tuple(builder, values[2])
    vector = ir.VectorType(amounts[0].type, len(amounts))(None)
    for lane, amount in enumerate(amounts):
        vector = builder.insert_element(vector, amount, _INT32(lane))
    return _add_to(context, builder, signature, values, vector)


@compiled_as(lambda array, start, amounts: types.none, _add_tuple)
def add_at(array: NDArray[Any], start: Any, amounts: tuple[Any, ...]) -> None:
    """Add to some consecutive items."""
    array[start : start + len(amounts)] += amounts


def _add_bits(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    # Each byte of the word is copied to eight, which keep a bit each. Any processor can do that.
    kind, word = ir.VectorType(_BYTE, 64), ir.VectorType(_BYTE, 8)
    lanes = ir.VectorType(_INT32, 64)([lane >> 3 for lane in range(64)])
    spread = builder.shuffle_vector(builder.bitcast(values[2], word), word(None), lanes)
    kept = builder.and_(spread, kind([1 << (lane & 7) for lane in range(64)]))
    bits = builder.zext(builder.icmp_unsigned("!=", kept, kind(None)), kind)
    return _add_to(context, builder, signature, values, bits)


@compiled_as(lambda array, start, word: types.none, _add_bits)
def add_bits(array: Bytes, start: int, word: int) -> None:
    """Add each bit of a 64-bit word to one of 64 consecutive bytes."""
    own = np.array([word], "<i8").view(np.uint8)
    array[start : start + 64] += np.unpackbits(own, bitorder="little")


def _rearrange(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
    def eight(argument: int) -> Any:
        data = builder.extract_value(values[argument], DATA)
        return builder.bitcast(data, ir.VectorType(data.type.pointee, 8).as_pointer())

    items = builder.load(eight(0), align=4)
    order, result = builder.zext(builder.load(eight(1), align=1), items.type), items
    if "+avx2" in context.codegen().magic_tuple()[2]:  # LLVM does not find this step by itself
        result = intrinsic(builder, "llvm.x86.avx2.permd", items.type, items, order)
    else:
        for lane in map(_INT32, range(8)):
            item = builder.extract_element(items, builder.extract_element(order, lane))
            result = builder.insert_element(result, item, lane)
    for target in (2, 3):
        builder.store(result, eight(target), align=4)
    return context.get_dummy_value()


@compiled_as(lambda items, order, first, second: types.none, _rearrange)
def rearrange[Eight: NDArray[np.uint32]](
    items: Eight, order: Bytes, first: Eight, second: Eight
) -> None:
    """Write eight items to two places, in this order."""
    first[:] = second[:] = items[order]
