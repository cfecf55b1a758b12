"""Small operations that Numba lacks, or compiles at length. Each is also plain Python."""

import operator
import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import lower_builtin, type_callable
from numpy.typing import NDArray

_SIZE, DATA, SHAPE = 2, 4, 5  # fields of an array, as Numba lays it out
_FEW_ITEMS = 4


def compiled_as[Function: Callable[..., Any]](
    typer: Callable[..., Any], emit: Callable[..., Any]
) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        type_callable(function)(lambda _context: typer)
        lower_builtin(function, types.VarArg(types.Any))(emit)
        return function

    return register


def _cast(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return context.cast(builder, values[0], signature.args[0], signature.return_type)


@compiled_as(lambda number: types.int64, _cast)
def integer(number: Any) -> int:
    """Numba compiles a function again for each literal or width passed. These share one copy."""
    return int(number)


def _same_bits(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    own = context.cast(builder, values[0], signature.args[0], signature.args[1].instance_type)
    return builder.bitcast(own, context.get_value_type(signature.return_type))


@compiled_as(lambda number, own, other: other.instance_type, _same_bits)
def reinterpreted(number: Any, own: type[np.number], other: type[np.number]) -> Any:
    """The bits that a number has as one type, read as another."""
    return own(number).view(other)


def _extreme(builtin: Callable[..., Any], relation: Callable[..., Any]) -> Callable[..., Any]:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = signature.return_type
        first, second = (context.cast(builder, values[i], signature.args[i], kind) for i in (0, 1))
        beats = context.get_function(relation, types.boolean(kind, kind))
        return builder.select(beats(builder, (second, first)), second, first)

    def typer(first: Any, second: Any) -> Any:
        return cpu_target.typing_context.unify_types(*map(types.unliteral, (first, second)))

    return compiled_as(typer, emit)(lambda first, second: builtin(first, second))


# Kernels call these in place of Numba's own, which are far longer to compile.
BUILTINS = {"int": integer, "min": _extreme(min, operator.lt), "max": _extreme(max, operator.gt)}


def _count_zeros(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
    return builder.cttz(values[0], context.get_constant(types.boolean, False))


@compiled_as(lambda word: types.int64, _count_zeros)
def lowest_bit(word: int) -> int:
    """The position of the lowest bit that is set in a 64-bit word."""
    return (word & -word).bit_length() - 1


def _clear_lowest(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
    return builder.and_(values[0], builder.sub(values[0], values[0].type(1)))


@compiled_as(lambda word: types.int64, _clear_lowest)
def without_lowest_bit(word: int) -> int:
    return word & (word - 1) & (2**64 - 1)


def _view(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    start, count = (context.cast(builder, values[i], signature.args[i], types.intp) for i in (1, 2))
    array = values[0]
    if context.enable_boundscheck:
        room = builder.sub(builder.extract_value(array, _SIZE), start)
        count = builder.select(builder.icmp_signed("<", room, count), room, count)
    array = builder.insert_value(
        array, builder.gep(builder.extract_value(array, DATA), [start]), DATA
    )
    return builder.insert_value(builder.insert_value(array, count, _SIZE), count, [SHAPE, 0])


@compiled_as(lambda array, start, count: array, _view)
def piece[Array: NDArray[Any]](array: Array, start: Any, count: Any) -> Array:
    """A slice of a contiguous array that is known to lie within it."""
    return array[start : start + count]  # type: ignore[return-value]


def _nth_view(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return _view(context, builder, signature, (values[0], builder.mul(*values[1:]), values[2]))


@compiled_as(lambda array, place, count: array, _nth_view)
def nth[Array: NDArray[Any]](array: Array, place: int, count: int) -> Array:
    """One of an array's pieces of equal length. A helper could not return it."""
    return piece(array, place * count, count)


def _on_stack(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = builder.extract_value(values[0], DATA)
    stack = cgutils.alloca_once(builder, data.type.pointee, size=_FEW_ITEMS)
    few = builder.icmp_signed("<=", values[1], values[1].type(_FEW_ITEMS))
    return builder.insert_value(values[0], builder.select(few, stack, data), DATA)


@compiled_as(lambda spare, count: spare, _on_stack)
def local[Array: NDArray[Any]](spare: Array, count: int) -> Array:
    """Room for `count` items until the caller returns: `spare`, or registers if they are few."""
    return spare


def _insert(_context: Any, builder: Any, signature: Any, values: Any) -> Any:
    place = signature.args[0].fields.index(signature.args[1].literal_value)
    return builder.insert_value(values[0], values[2], place)


def _same_type(record: Any, field: Any, value: Any) -> Any:
    named = isinstance(field, types.StringLiteral)
    return record if named and record[record.fields.index(field.literal_value)] == value else None


@compiled_as(_same_type, _insert)
def replaced[Record: tuple[Any, ...]](record: Record, field: str, value: Any) -> Record:
    """A named tuple with one field changed to another value of the same type."""
    return record._replace(**{field: value})  # type: ignore[attr-defined, no-any-return]


def address_of(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Of the first argument's item that the second names."""
    data = builder.extract_value(values[0], DATA)
    return builder.gep(data, [context.cast(builder, values[1], signature.args[1], types.intp)])


def intrinsic(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [one.type for one in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _prefetch(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    address = builder.bitcast(address_of(context, builder, signature, values), cgutils.voidptr_t)
    hints = map(cgutils.int32_t, (0, 3, 1))  # to read, and keep, as data
    intrinsic(builder, "llvm.prefetch.p0", ir.VoidType(), address, *hints)
    return context.get_dummy_value()


@compiled_as(lambda array, place: types.none, _prefetch)
def prefetch(array: NDArray[Any], place: Any) -> None:
    """Start to bring an item into the processor's cache. It need not exist."""


def _load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.load_atomic(address_of(context, builder, signature, values), "acquire", 8)


@compiled_as(lambda array, place: types.int64, _load)
def latest(array: NDArray[Any], place: int) -> int:
    """A 64-bit item that other threads may write."""
    return int(array[place])


def _swap(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    address = address_of(context, builder, signature, values)
    return builder.extract_value(builder.cmpxchg(address, *values[2:], "seq_cst"), 1)


_EXCHANGING = threading.Lock()


@compiled_as(lambda array, place, old, new: types.boolean, _swap)
def exchanged(array: NDArray[Any], place: int, old: int, new: int) -> bool:
    """Compare and swap: write `new` only if the item is still `old`, and say whether it was."""
    with _EXCHANGING:
        if unchanged := bool(array[place] == old):
            array[place] = new
    return unchanged


def _load_word(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    address = address_of(context, builder, signature, values)
    return builder.load(builder.bitcast(address, ir.IntType(64).as_pointer()), align=1)


@compiled_as(lambda array, place: types.int64, _load_word)
def word_at(array: NDArray[Any], place: int) -> int:
    """Eight bytes from any place in an array of bytes. The first is the lowest."""
    return int(array[place : place + 8].view("<i8")[0])
