"""From what was typed on the command line to `Reading` and `Options`."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields
from typing import Any

from encina.options import Options, Reading

Finder = Callable[[str], str | None]


def _given(bundle: type[Options | Reading], values: Mapping[str, Any]) -> dict[str, Any]:
    names = (field.name for field in fields(bundle))
    return {name: values[name] for name in names if values.get(name) is not None}


def reading_from(values: Mapping[str, Any]) -> Reading:
    return Reading(**_given(Reading, values))


def options_from(values: Mapping[str, Any], find: Finder) -> Options:
    """`find` is the table's: it tells a comma inside a column's name from one between names."""
    given = _given(Options, values)
    for name in given.keys() & {"ignore", "use", "categorical"}:
        given[name] = tuple(column for text in given[name] for column in split_names(text, find))
    if "labels" in given:
        given["labels"] = tuple(label.strip() for label in given["labels"].split(","))
    given["order"] = dict(assignment(text, find) for text in given.get("order", ())) or None
    limits = (text.rpartition("=") for text in given.get("monotonic", ()))
    given["monotonic"] = {
        column: way for names, _equals, way in limits for column in split_names(names or way, find)
    } or None
    return Options(**given)


def assignment(text: str, find: Finder) -> tuple[str, list[str]]:
    """ "mark=IN,SU" is a column and some values. The column's name may hold an equals sign."""
    pieces = text.split("=")
    length = next((n for n in range(len(pieces) - 1, 1, -1) if find("=".join(pieces[:n]))), 1)
    return "=".join(pieces[:length]).strip(), [*split_thresholds(["=".join(pieces[length:])])]


def split_names(text: str, find: Finder) -> list[str]:
    """Split at commas, except where the pieces together name a column."""
    pieces, names = text.split(","), []
    while pieces:
        lengths = range(len(pieces), 1, -1)
        length = next((n for n in lengths if find(",".join(pieces[:n])) is not None), 1)
        name, pieces = ",".join(pieces[:length]), pieces[length:]
        if name.strip():
            names.append(name if find(name) == name else name.strip())
    return names


def split_thresholds(texts: Iterable[str]) -> tuple[str, ...]:
    """ "8,10,12" is three thresholds. With a semicolon, commas are decimal marks: "8,5;10"."""
    pieces = (piece for text in texts for piece in text.split(";" if ";" in text else ","))
    return tuple(piece.strip() for piece in pieces if piece.strip())
