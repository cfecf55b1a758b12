"""A document as JSON's own types, and back. msgspec converts; this covers what it leaves out."""

import math
import re
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import msgspec

from encina.model.saved.damage import Damage, require
from encina.model.saved.document import Document
from encina.model.splits import Form, Split

# JSON has no infinity, msgspec would write null, and the bare text "inf" could be a class's name.
_NON_FINITE = [{"float": text} for text in ("inf", "-inf", "nan")]
_FORMS = {form.name.lower(): int(form) for form in Form}
_USUAL = {field.name: field.default for field in fields(Split)}  # left out, to save room
_SURROGATE = re.compile("[\ud800-\udfff]")  # JSON can spell one, and no terminal or file takes it


def to_plain(part: object) -> Any:
    return _spelt(msgspec.to_builtins(part, str_keys=True, enc_hook=lambda numpy: numpy.tolist()))


def _spelt(value: Any) -> Any:
    if isinstance(value, float):
        return value if math.isfinite(value) else {"float": str(value)}
    if isinstance(value, list | tuple):
        return [*map(_spelt, value)]
    if not isinstance(value, dict):
        return value
    if isinstance(split := value.get("split"), dict):
        value["split"] = {key: item for key, item in split.items() if item != _USUAL.get(key, ...)}
        value["split"]["form"] = Form(split["form"]).name.lower()
    return {key: _spelt(item) for key, item in value.items()}


def from_plain(data: Any) -> Document:
    """Anything that `to_plain` could not have made of a document raises `Damage`."""
    data = _unspelt(data)
    try:
        document = msgspec.convert(data, Document, str_keys=True)
    except msgspec.ValidationError as error:
        # "Expected `int`, got `str` - at `$.nodes[3].rows`"
        place = str(error).partition("`$")[2]
        raise Damage(
            *re.findall(r"\w+", place), *re.findall(r"field `(\w+)`", str(error))
        ) from None
    _check_all_read(data, document)
    return document


def _unspelt(value: Any) -> Any:
    if isinstance(value, list):
        return [*map(_unspelt, value)]
    if not isinstance(value, dict):
        return value
    if value in _NON_FINITE:
        return float(value["float"])
    if isinstance(split := value.get("split"), dict):
        split["form"] = _FORMS.get(str(split.get("form")))
    return {key: _unspelt(item) for key, item in value.items()}


def _check_all_read(data: Any, built: Any, *where: str | int) -> None:
    """msgspec skips a dataclass's unknown keys, so a misspelt one would change answers silently."""
    if isinstance(data, str):
        require(not _SURROGATE.search(data), *where)
    elif isinstance(data, int):
        require(data.bit_length() <= 128, *where)
    elif isinstance(data, list):
        for position, (item, part) in enumerate(zip(data, built, strict=True)):
            _check_all_read(item, part, *where, position)
    elif isinstance(built, Mapping):
        for (key, item), part in zip(data.items(), built.values(), strict=False):
            _check_all_read([key, item], [key, part], *where)
    elif isinstance(data, dict):
        known = getattr(built, "__struct_fields__", None) or built.__dataclass_fields__
        for key, item in data.items():
            require(key in known, *where, key)
            _check_all_read(item, getattr(built, key), *where, key)
