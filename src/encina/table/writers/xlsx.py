"""A table and its results as an Excel workbook."""

import io
import math
import re
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

import polars as pl
import xlsxwriter

from encina.errors import EncinaError
from encina.runtime.language import _, whole
from encina.table.table import Table
from encina.table.writers.output import as_text

_MOST_ROWS, _MOST_COLUMNS, _LONGEST_TEXT = 1_048_575, 16_384, 32_767
# Excel keeps fifteen digits, and has no dates before its calendar starts.
_WIDEST_INTEGER, _FIRST_YEAR = 10**15, 1900
_FORMATS: dict[type | str, str] = {
    datetime: "yyyy-mm-dd hh:mm:ss",
    date: "yyyy-mm-dd",
    time: "hh:mm:ss",
    timedelta: "[h]:mm:ss",
    "%": "0%",
    ".%": "0.0#%",
}
_WIDEST_COLUMN = 60
# With three decimals, the mark might be for thousands.
_PERCENTAGE = re.compile(r"(-?[0-9]{1,9})(?:[.,]([0-9]{1,2}|[0-9]{4,20}))?\s?%")


def workbook(table: Table, new: list[pl.Series], headings: list[str]) -> bytes:
    if table.rows > _MOST_ROWS or len(headings) > _MOST_COLUMNS:
        message = _("Excel holds {rows} rows and {columns} columns at most. Write CSV or Parquet.")
        raise EncinaError(message.format(rows=whole(_MOST_ROWS), columns=whole(_MOST_COLUMNS)))
    columns = [_cells(table, series) for series in table.typed_frame()]
    columns += [as_text(series).to_list() for series in new]
    buffer = io.BytesIO()
    book = xlsxwriter.Workbook(buffer, {"in_memory": True, "remove_timezone": True})
    sheet = book.add_worksheet()
    bold = book.add_format({"bold": True})
    formats = {kind: book.add_format({"num_format": form}) for kind, form in _FORMATS.items()}
    for position, (heading, cells) in enumerate(zip(headings, columns, strict=True)):
        sheet.write_string(0, position, heading, bold)
        for row, cell in enumerate(cells, 1):
            if cell is not None and not _write(sheet, row, position, cell, formats):
                message = _("A cell of {column} is too long for Excel. Write CSV or Parquet.")
                raise EncinaError(message.format(column=heading))
        longest = max(len(str(cell)) for cell in [heading, *cells[:100]])
        sheet.set_column(position, position, min(longest + 3, _WIDEST_COLUMN))
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, table.rows, len(headings) - 1)
    book.close()
    return buffer.getvalue()


def _cells(table: Table, series: pl.Series) -> list[Any]:
    """A sheet, unlike a frame, can keep the numbers of a column that also holds a few words."""
    forward = series.dtype == pl.Duration and (series >= timedelta()).all()  # Excel shows no other.
    cells = (series if forward else as_text(series)).to_list()
    numbers = table.numbers_in(series.name) if series.dtype == pl.String else None
    if numbers is None:
        return cells
    return [cell if n is None else n for cell, n in zip(cells, numbers.to_list(), strict=True)]


def _excel_keeps(number: int | float | Decimal) -> bool:
    if isinstance(number, float):
        return math.isfinite(number)
    return abs(float(number)) < _WIDEST_INTEGER and Decimal(f"{float(number):.15g}") == number


def _write(sheet: Any, row: int, column: int, cell: Any, formats: dict[type | str, Any]) -> bool:
    """Each type has its own call, because the general one turns text into formulas and links."""
    if isinstance(cell, bool):
        sheet.write_boolean(row, column, cell)
    elif isinstance(cell, float) and math.isnan(cell):
        pass
    elif isinstance(cell, int | float | Decimal) and _excel_keeps(cell):
        sheet.write_number(row, column, cell)
    elif type(cell) in formats and getattr(cell, "year", _FIRST_YEAR) >= _FIRST_YEAR:
        sheet.write_datetime(row, column, cell, formats[type(cell)])
    elif isinstance(cell, str) and (found := _PERCENTAGE.fullmatch(cell)):
        share = float(f"{found[1]}.{found[2] or 0}e-2")
        sheet.write_number(row, column, share, formats[".%" if found[2] else "%"])
    else:
        sheet.write_string(row, column, str(cell))
        return len(str(cell)) <= _LONGEST_TEXT
    return True
