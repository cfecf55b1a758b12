"""Small operations that Numba lacks, or compiles at length. Each is also plain Python."""

from collections.abc import Callable
from typing import Any, TypeVar

from numba import types
from numba.extending import lower_builtin, type_callable
from numba.np.arrayobj import populate_array
from numpy.typing import NDArray

Function = TypeVar("Function", bound=Callable[..., Any])
Array = TypeVar("Array", bound=NDArray[Any])
Record = TypeVar("Record", bound=tuple[Any, ...])


def _compiled_as(
    typer: Callable[..., Any], emit: Callable[..., Any]
) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        type_callable(function)(lambda _context: typer)
        lower_builtin(function, types.VarArg(types.Any))(emit)
        return function

    return register


def _cast(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return context.cast(builder, values[0], signature.args[0], signature.return_type)


@_compiled_as(lambda number: types.int64, _cast)
def integer(number: Any) -> int:
    """Numba compiles a function again for each literal or width passed. These share one copy."""
    return int(number)


@_compiled_as(lambda number: types.uint64, _cast)
def unsigned(number: Any) -> int:
    """As an index, this spares the test for counting from the end."""
    return int(number)


def _count_zeros(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
    return builder.cttz(values[0], context.get_constant(types.boolean, False))


@_compiled_as(lambda word: types.int64, _count_zeros)
def lowest_bit(word: int) -> int:
    """The position of the lowest bit that is set in a 64-bit word."""
    return (word & -word).bit_length() - 1


def _view(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    start, count = (context.cast(builder, values[i], signature.args[i], types.intp) for i in (1, 2))
    whole = context.make_array(signature.return_type)(context, builder, values[0])
    if context.enable_boundscheck:
        room = builder.sub(whole.nitems, start)
        count = builder.select(builder.icmp_signed("<", room, count), room, count)
    part = context.make_array(signature.return_type)(context, builder)
    data = builder.gep(whole.data, [start])
    populate_array(part, data, [count], whole.strides, whole.itemsize, whole.meminfo)
    return part._getvalue()


@_compiled_as(lambda array, start, count: array, _view)
def piece(array: Array, start: Any, count: Any) -> Array:
    """A slice of a contiguous array that is known to lie within it."""
    return array[start : start + count]  # type: ignore[return-value]


def _insert(_context: Any, builder: Any, signature: Any, values: Any) -> Any:
    place = signature.args[0].fields.index(signature.args[1].literal_value)
    return builder.insert_value(values[0], values[2], place)


def _same_type(record: Any, field: Any, value: Any) -> Any:
    named = isinstance(field, types.StringLiteral)
    return record if named and record[record.fields.index(field.literal_value)] == value else None


@_compiled_as(_same_type, _insert)
def replaced(record: Record, field: str, value: Any) -> Record:
    """A named tuple with one field changed to another value of the same type."""
    return record._replace(**{field: value})  # type: ignore[attr-defined, no-any-return]
