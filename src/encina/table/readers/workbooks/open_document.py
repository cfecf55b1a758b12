"""The structure of an ods file's sheets, which the format states on each row and cell."""

from itertools import product
from typing import IO
from xml.etree.ElementTree import Element, iterparse

from encina.table.readers.workbooks.structure import Merge, Structure

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"
_MOST_REPEATS = 1_000_000


def read(content: IO[bytes]) -> dict[str, Structure]:
    sheets, found, top = {}, Structure(), 0
    for _event, element in iterparse(content):
        if element.tag == f"{_TABLE}table-row":
            rows = _span(element, "rows-repeated", top)
            _read_row(element, rows, found)
            top = rows.stop
            element.clear()
        elif element.tag == f"{_TABLE}table":
            sheets[element.get(f"{_TABLE}name", "")], found, top = found, Structure(), 0
    return sheets


def _span(element: Element, count: str, start: int) -> range:
    return range(start, start + int(element.get(f"{_TABLE}number-{count}", 1)))


def _read_row(row: Element, rows: range, found: Structure) -> None:
    left, before = 0, found.filled
    for cell in row:
        columns = _span(cell, "columns-repeated", left)
        if value_type := cell.get(_VALUE_TYPE):
            # A run of equal cells counts once: it takes no room in the file.
            found.fill(rows[-1], columns[-1])
            merge = Merge(
                _span(cell, "rows-spanned", rows[0]), _span(cell, "columns-spanned", left)
            )
            if len(merge.rows) * len(merge.columns) > 1:
                found.merges.append(merge)
        if value_type == "percentage" and len(rows) * len(columns) <= _MOST_REPEATS:
            found.percents.update(product(rows, columns))
        if f"{_TABLE}formula" in cell.attrib:
            found.formulas.add((rows[0], left))
        left = columns.stop
    if found.filled > before and row.get(f"{_TABLE}visibility") in ("collapse", "filter"):
        found.hidden_rows += rows
