"""Saved trees: versioned JSON that holds no training rows and runs no code."""

import json
import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from encina.errors import EncinaError, Option
from encina.model.diagnostics import Diagnostics
from encina.model.model import Model
from encina.model.saved import migration
from encina.model.saved.checks import check
from encina.model.saved.damage import Damage, require
from encina.model.saved.document import Document, document_of, model_of
from encina.model.saved.plain import from_plain, to_plain
from encina.runtime.files import PathLike, write_text
from encina.runtime.language import _

FORMAT = 2
MOST_BYTES = 256_000_000
MOST_DIAGNOSTICS_BYTES = 2_000_000

_compact = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


def dumps(model: Model) -> str:
    """The text of a saved tree, with one column or node on each line."""
    # Each number takes three bytes at least; this refuses before the text is built.
    _refuse_to_write(3 * (model.counts.size + model.estimates.size))
    document = document_of(replace(model, diagnostics=_within_limit(model.diagnostics)))
    parts = {"encina": "tree", "format": FORMAT, **to_plain(document)}
    entries = (f' "{name}": {_laid_out(part)}' for name, part in parts.items())
    text = "{\n" + ",\n".join(entries) + "\n}\n"
    _refuse_to_write(len(text.encode()))
    return text


def save(model: Model, path: PathLike, inputs: Iterable[PathLike | None] = ()) -> None:
    write_text(path, dumps(model), inputs)


def loads(text: str | bytes, name: str | None = None) -> Model:
    """The tree in `text`. `name` is what errors call it."""
    name = name or _("This text")
    _refuse_to_read(len(text), name)
    data = _parse(text, name)
    try:
        version = data.pop("format", None)
        require(type(version) is int and version >= 1, "format")
        if version > FORMAT:
            message = _("{name} was saved by a newer Encina. Upgrade Encina to open it.")
            raise EncinaError(message.format(name=name))
        return of_format_1(data) if version == 1 else model_of(_checked(data))
    except Damage as damage:
        raise _damaged(name, "/".join(map(str, damage.args))[:80]) from None
    except RecursionError:
        raise _damaged(name, "JSON") from None


def of_format_1(data: dict[str, Any]) -> Model:
    document = _checked(migration.renamed(data))
    migration.complete(document)
    return model_of(document)


def _checked(data: dict[str, Any]) -> Document:
    document = from_plain(data)
    check(document)
    return document


def load(path: PathLike) -> Model:
    try:
        with Path(path).open("rb") as file:
            _refuse_to_read(os.fstat(file.fileno()).st_size, str(path))
            # A pipe has no size to ask for.
            content = file.read(MOST_BYTES + 1)
    except FileNotFoundError:
        message = _("There is no file {name}. Save a tree first with: encina grow TABLE -o {name}")
        raise EncinaError(message.format(name=path)) from None
    except OSError as error:
        message = _("Cannot read the tree {name}: {reason}.")
        raise EncinaError(message.format(name=path, reason=error.strerror)) from None
    return loads(content, str(path))


def _laid_out(part: Any) -> str:
    if isinstance(part, list) and part:
        return "[\n  " + ",\n  ".join(map(_compact, part)) + "\n ]"
    if isinstance(part, dict) and part:
        entries = (f'"{name}": {_compact(item)}' for name, item in part.items())
        return "{\n  " + ",\n  ".join(entries) + "\n }"
    return _compact(part)


def _within_limit(diagnostics: Diagnostics) -> Diagnostics:
    """Keep the runner-up questions of as many nodes as fit, nearest the root first."""

    def size(part: object) -> int:
        return len(_compact(to_plain(part)).encode())

    room = MOST_DIAGNOSTICS_BYTES - size(replace(diagnostics, competitors={}))
    competitors = {}
    for node in sorted(diagnostics.competitors):
        room -= size({node: diagnostics.competitors[node]})
        if room < 0:
            break
        competitors[node] = diagnostics.competitors[node]
    return replace(diagnostics, competitors=competitors)


def _parse(text: str | bytes, name: str) -> dict[str, Any]:
    try:
        data = json.loads(text)
    except (ValueError, RecursionError) as error:
        if '"encina"' in str(text[:40]):
            line = getattr(error, "lineno", None)
            raise _damaged(name, _("line {line}").format(line=line) if line else "JSON") from None
        data = None
    if not isinstance(data, dict) or data.pop("encina", None) != "tree":
        message = _(
            "{name} is not a saved Encina tree. Give the file written by: "
            "encina grow TABLE -o tree.json"
        )
        raise EncinaError(message.format(name=name))
    return data


def _damaged(name: str, where: str) -> EncinaError:
    message = _("{name} is damaged ({where}). Restore a copy, or grow and save the tree again.")
    return EncinaError(message.format(name=name, where=where))


def _refuse_to_read(size: int, name: str) -> None:
    if size > MOST_BYTES:
        message = _("{name} is larger than {limit} MB, the limit for a saved tree. Is it a table?")
        raise EncinaError(message.format(name=name, limit=MOST_BYTES // 10**6))


def _refuse_to_write(size: int) -> None:
    if size > MOST_BYTES:
        message = _(
            "This tree would take more than {limit} MB, the limit for a saved tree. "
            "Grow a smaller one, for example with {fix}."
        )
        raise EncinaError(message, limit=MOST_BYTES // 10**6, fix=Option("max_leaf_nodes"))
