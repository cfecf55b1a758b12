"""Weka's ARFF, rewritten as the CSV that it stands for.

The libraries for it are unmaintained, or take no text, dates or accents.
"""

import csv
import io
import re
from typing import NamedTuple

from encina.errors import EncinaError
from encina.runtime.language import _, whole

START = re.compile(rb"(?i)(?:\xef\xbb\xbf)?(?:\s|%[^\n]*\n)*@relation\s")

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"(?i)@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)")
_VALUE = re.compile(rf"\s*({_QUOTED}|[^,%]*?)\s*(,|%.*|$)")
_ENTRY = re.compile(rf"(\d+)\s+({_QUOTED}|[^,}}]+)")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


class Converted(NamedTuple):
    csv: bytes
    nominal: frozenset[str]  # the attributes that list their values


def convert(text: str, name: str) -> Converted:
    lines = enumerate(map(str.strip, io.StringIO(text, newline=None)), 1)
    declared: list[tuple[str, str]] = []
    for _number, line in lines:
        if line.lower().startswith("@data"):
            break
        if found := _ATTRIBUTE.match(line):
            declared.append((_plain(found[1]), found[2]))
    # What a sparse row leaves out is zero, or the first of the values listed.
    zeros = [
        _values(form[1:].rpartition("}")[0])[0] if form[:1] == "{" else "0" for _n, form in declared
    ]
    writer = csv.writer(rewritten := io.StringIO())
    writer.writerow(attribute for attribute, _form in declared)
    for number, line in lines:
        if line.startswith("{"):
            given = {int(at): _plain(value.strip()) for at, value in _ENTRY.findall(line)}
            row = list((dict(enumerate(zeros)) | given).values())
        elif line and not line.startswith("%"):
            row = _values(line)
        else:
            continue
        if len(row) != len(declared):
            message = _("Line {line} of {name} has {found} values for {expected} attributes.")
            counts = {"found": whole(len(row)), "expected": whole(len(declared))}
            raise EncinaError(message, line=whole(number), name=name, **counts)
        writer.writerow(row)
    nominal = frozenset(attribute for attribute, form in declared if form.startswith("{"))
    return Converted(rewritten.getvalue().encode(), nominal)


def _values(line: str) -> list[str]:
    values = []
    for value, end in _VALUE.findall(line):
        values.append(_plain(value))
        if end != ",":
            break
    return values


def _plain(value: str) -> str:
    if not re.fullmatch(_QUOTED, value):
        return "" if value == "?" else value
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), value[1:-1])
