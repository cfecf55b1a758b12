"""Frozen records to JSON values and back, driven by their type hints."""

import dataclasses
import math
from collections.abc import Callable, Mapping
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

import numpy as np

T = TypeVar("T")
Reader = Callable[[Any], Any]

_REQUIRED = dataclasses.MISSING
# JSON has no infinity, and the bare text "inf" could be a class's name.
_NON_FINITE = [{"float": text} for text in ("inf", "-inf", "nan")]


class Damage(Exception):
    """Something that no saved tree holds. Its arguments are the keys that lead to it."""


def require(sound: object, *where: str | int) -> None:
    if not sound:
        raise Damage(*where)


@cache
def _defaults(record: Any) -> dict[str, Any]:
    """Each field of a dataclass or named tuple, with its default."""
    if not dataclasses.is_dataclass(record):
        from msgspec import NODEFAULT, structs

        return {
            f.name: f.default_factory()
            if f.default_factory is not NODEFAULT
            else _REQUIRED
            if f.required
            else f.default
            for f in structs.fields(record)
        }
    return {
        field.name: field.default if field.default_factory is _REQUIRED else field.default_factory()
        for field in dataclasses.fields(record)
    }


def encode(value: Any) -> Any:
    """`value` as JSON's own types. A field is left out if it is empty, as its default is."""
    kind: Any = type(value)
    if kind is float:
        return value if math.isfinite(value) else {"float": str(value)}
    if kind in (int, str, bool, NoneType):
        return value
    if kind in (tuple, list):
        return [encode(item) for item in value]
    if isinstance(value, Enum):
        return value.name.lower()
    if isinstance(value, np.generic):
        return encode(value.item())
    if isinstance(value, Mapping):
        return {str(key): encode(item) for key, item in value.items()}
    return {
        name: encode(item)
        for name, default in _defaults(kind).items()
        if (item := getattr(value, name)) or default or item != default
    }


def decode(record: type[T], data: object) -> T:
    """Build a `record` from what `encode` made of one. Anything else raises `Damage`."""
    hint: Any = record
    built: T = _reader(hint)(data)
    return built


@cache
def _reader(hint: Any) -> Reader:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is UnionType:
        return _union_reader(arguments)
    if origin is tuple:
        return _tuple_reader(_reader(arguments[0]))
    if origin is Mapping:
        return _mapping_reader(arguments[0], _reader(arguments[1]))
    if hint in _SCALARS:
        return _SCALARS[hint]
    if issubclass(hint, Enum):
        return _enum_reader(hint)
    return _record_reader(hint)


def _read_bool(data: Any) -> Any:
    require(type(data) is bool)
    return data


def _read_int(data: Any) -> Any:
    require(type(data) is int and data.bit_length() <= 128)
    return data


def _read_float(data: Any) -> float:
    if type(data) is float:
        return data
    return float(data["float"] if data in _NON_FINITE else _read_int(data))


def _read_str(data: Any) -> Any:
    # JSON can spell half of a surrogate pair, which no terminal or file will take.
    require(type(data) is str and data == data.encode(errors="replace").decode())
    return data


_SCALARS: dict[type, Reader] = {
    bool: _read_bool,
    int: _read_int,
    float: _read_float,
    str: _read_str,
}


def _within(key: str | int, read: Reader, data: Any) -> Any:
    try:
        return read(data)
    except Damage as damage:
        raise Damage(key, *damage.args) from None


def _union_reader(options: tuple[Any, ...]) -> Reader:
    readers = {option: _reader(option) for option in options if option is not NoneType}
    otherwise = readers.get(float) or next(iter(readers.values()))
    if NoneType in options:
        readers[NoneType] = lambda data: None
    # The value's own type chooses, so that the classes 1, 1.0 and true come back as they were.
    return lambda data: readers.get(type(data), otherwise)(data)


def _tuple_reader(read_item: Reader) -> Reader:
    def read(data: Any) -> tuple[Any, ...]:
        require(type(data) is list)
        return tuple(map(_within, range(len(data)), [read_item] * len(data), data))

    return read


def _mapping_reader(key_type: type, read_item: Reader) -> Reader:
    def read_key(key: str) -> Any:
        if key_type is str:
            return _read_str(key)
        require(key.isdecimal() and len(key) < 19)
        return int(key)

    def read(data: Any) -> dict[Any, Any]:
        require(type(data) is dict)
        return {read_key(key): _within(key, read_item, item) for key, item in data.items()}

    return read


def _enum_reader(enum: type[Enum]) -> Reader:
    members = {member.name.lower(): member for member in enum}

    def read(data: Any) -> Enum:
        require(type(data) is str and data in members)
        return members[data]

    return read


def _record_reader(record: Any) -> Reader:
    readers = {name: _reader(hint) for name, hint in get_type_hints(record).items()}
    needed = {name for name, default in _defaults(record).items() if default is _REQUIRED}

    def read(data: Any) -> Any:
        require(type(data) is dict)
        # A misspelt key would otherwise fall back to its default and change answers silently.
        if wrong := (data.keys() - readers.keys()) or (needed - data.keys()):
            raise Damage(min(wrong))
        return record(**{name: _within(name, readers[name], item) for name, item in data.items()})

    return read
