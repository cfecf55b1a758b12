"""Pass a large named tuple to helpers by its address.

Numba passes a tuple as every word of every array in it. For `Scratch` that is over a hundred
arguments at each call, which would be most of what it has to compile.
"""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import lower_getattr_generic, models, register_model

from encina.kernels.jit.primitives import compiled_as


class Reference(types.Type):  # type: ignore[misc]
    def __init__(self, record: Any) -> None:
        self.record = record
        super().__init__(f"&{record}")

    @property
    def mangling_args(self) -> tuple[str, tuple[()]]:
        return self.record.instance_class.__name__, ()


@register_model(Reference)
class _Address(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Reference) -> None:
        super().__init__(manager, kind, manager[kind.record].get_value_type().as_pointer())


@infer_getattr
class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = Reference

    def generic_resolve(self, kind: Reference, name: str) -> Any:
        field = kind.record[kind.record.fields.index(name)]
        return Reference(field) if isinstance(field, types.BaseNamedTuple) else field


@lower_getattr_generic(Reference)  # type: ignore[untyped-decorator]
def _read(_context: Any, builder: Any, kind: Reference, address: Any, name: str) -> Any:
    place = kind.record.fields.index(name)
    field = cgutils.gep_inbounds(builder, address, 0, place)
    return field if isinstance(kind.record[place], types.BaseNamedTuple) else builder.load(field)


def _stored(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
    return cgutils.alloca_once_value(builder, values[0])


@compiled_as(lambda record: Reference(record), _stored)
def reference[Record: tuple[Any, ...]](record: Record) -> Record:
    """The same fields, to read until the caller returns. A tuple in it is a reference too."""
    return record
