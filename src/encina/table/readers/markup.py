"""What a workbook's reader does not tell: which cells are errors, and which show percentages."""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree import ElementTree

Place = tuple[int, int]  # row and column, from zero

_ERROR_CELL = re.compile(
    rb'<c r="([A-Z]+)([0-9]+)"[^>]* t="e"[^>]*>(?:<f[^>]*/>|<f[^>]*>[^<]*</f>)?<v>(#[^<]*)</v>'
)
_BUILT_IN_PERCENTS = {"9", "10"}
# A sign in quotes or after a backslash is only a label: it does not scale the number.
_LITERAL = re.compile(r'"[^"]*"|[\\_*].')
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"


class Markup(NamedTuple):
    errors: dict[Place, str]
    percents: list[Place]


def markup_of(data: bytes, sheet: str) -> Markup:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if "content.xml" in archive.namelist():
                return Markup({}, list(_ods_percents(archive.read("content.xml"), sheet)))
            cells = _xlsx_cells(archive, sheet)
            return Markup(_errors(cells), _xlsx_percents(archive, cells))
    except (zipfile.BadZipFile, KeyError, StopIteration, ValueError, ElementTree.ParseError):
        return Markup({}, [])  # xls


def _xlsx_cells(archive: zipfile.ZipFile, sheet: str) -> bytes:
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    entry = next(e for e in book.iterfind(".//{*}sheet") if e.get("name") == sheet)
    key = next(value for name, value in entry.items() if name.endswith("}id"))
    target = next(link.attrib["Target"] for link in links if link.get("Id") == key)
    return archive.read(target[1:] if target.startswith("/") else f"xl/{target}")


def _place(letters: bytes, row: bytes) -> Place:
    column = sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))
    return int(row) - 1, column - 1


def _errors(cells: bytes) -> dict[Place, str]:
    found = _ERROR_CELL.findall(cells) if b't="e"' in cells else []
    return {_place(letters, row): text.decode() for letters, row, text in found}


def _xlsx_percents(archive: zipfile.ZipFile, cells: bytes) -> list[Place]:
    if "xl/styles.xml" not in archive.namelist():
        return []
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    formats = _BUILT_IN_PERCENTS | {
        entry.attrib["numFmtId"]
        for entry in styles.iterfind("{*}numFmts/{*}numFmt")
        if "%" in _LITERAL.sub("", entry.get("formatCode", ""))
    }
    used = enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
    wanted = b"|".join(b"%d" % at for at, style in used if style.get("numFmtId") in formats)
    pattern = rb'<c r="([A-Z]+)([0-9]+)"[^>]* s="(?:%b)"' % wanted
    return [_place(*found) for found in re.findall(pattern, cells)] if wanted else []


def _ods_percents(content: bytes, sheet: str) -> Iterator[Place]:
    if b'"percentage"' not in content:
        return
    tables = ElementTree.fromstring(content).iter(f"{_TABLE}table")
    top = 0
    for row in (r for t in tables if t.get(f"{_TABLE}name") == sheet for r in _rows(t)):
        rows, left = range(top, top + int(row.get(f"{_TABLE}number-rows-repeated", 1))), 0
        for cell in row:
            right = left + int(cell.get(f"{_TABLE}number-columns-repeated", 1))
            if cell.get(_VALUE_TYPE) == "percentage":
                yield from ((at, column) for at in rows for column in range(left, right))
            left = right
        top = rows.stop


def _rows(table: ElementTree.Element) -> Iterator[ElementTree.Element]:
    return table.iter(f"{_TABLE}table-row")
