"""From a sheet's values and structure to a grid."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from itertools import islice
from typing import Any

import polars as pl
from python_calamine import CellError

from encina.errors import EncinaError, Option
from encina.options import Reading
from encina.runtime.language import _, ngettext, whole
from encina.runtime.notices import note
from encina.table.inference import clocks
from encina.table.readers import header, region
from encina.table.readers.grid import Grid, unmistakable
from encina.table.readers.workbooks.structure import Address, Merge, Structure

_NUMBERS = (float, int)
_NATIVE: dict[type, Any] = {
    bool: pl.Boolean,
    date: pl.Date,
    datetime: pl.Datetime("us"),
    time: pl.Time,
    timedelta: pl.Duration("us"),
}


@dataclass
class Worksheet:
    name: str
    rows: list[list[Any]]
    corner: Address  # of `rows[0][0]`
    structure: Structure

    def holds_table(self) -> bool:
        filled = (sum(cell not in (None, "") for cell in row) for row in self.rows)
        return len(list(islice((count for count in filled if count > 1), 2))) > 1

    def percentages_add_up(self) -> bool:
        """Whether the columns that began as percentages account for all the later ones."""
        top, left = self.corner
        return self.structure.later_percents == sum(
            row[column - left] is not None
            for column, start in self.structure.percent_columns.items()
            for row in self.rows[start - top :]
        )

    def grid(self, reading: Reading) -> Grid:
        top, left = self.corner
        uncalculated = self._uncalculated()
        self._show_percentages()
        merges = [
            Merge(merge.rows, range(merge.columns.start - left, merge.columns.stop - left))
            for merge in self.structure.merges
            if 0 <= merge.rows[0] - top < len(self.rows) and merge.columns[0] >= left
        ]
        lines = enumerate(([_text(cell) for cell in row] for row in self.rows), top)
        head = header.head_of(lines, reading.header_row)
        found = header.find(head, reading.header_row, self.name, merges)
        for rows, columns in merges:
            covered = self.rows[rows.start - top : rows.stop - top]
            if rows.start > found.row and columns.start < len(covered[0]):
                for row in covered[1:]:
                    row[columns.start] = covered[0][columns.start]
        body = self.rows[max(0, found.row + 1 - top) :]
        first = top + len(self.rows) - len(body)
        cells = list(zip(*body, strict=True)) or [()] * len(self.rows[0])
        texts = pl.DataFrame({str(at): _texts(column) for at, column in enumerate(cells)})
        table = region.locate(texts, found._replace(row=first - 1), self.name, reading)
        kept = table.rows.tolist()
        pairs = [
            _typed([cell for cell, keep in zip(cells[at], kept, strict=True) if keep], shown)
            for at, shown in zip(table.columns, table.of(texts), strict=True)
        ]
        data, original = (pl.DataFrame([pair[side] for pair in pairs]) for side in (0, 1))

        def inside(row: int) -> bool:
            return 0 <= row - first < len(kept) and kept[row - first]

        _note_hidden([row for row in self.structure.hidden_rows if inside(row)])
        unsaved = {column - left for row, column in uncalculated if inside(row)}
        places = zip(table.names, table.columns, strict=True)
        return Grid(
            data,
            table.headings,
            mixed=frozenset(pair[0].name for pair in pairs if pair[2]),
            original=lambda: original,
            faults={name: _not_calculated(name) for name, at in places if at in unsaved},
        )

    def _at(self, address: Address) -> Any:
        row, column = address[0] - self.corner[0], address[1] - self.corner[1]
        inside = 0 <= row < len(self.rows) and 0 <= column < len(self.rows[row])
        return self.rows[row][column] if inside else None

    def _uncalculated(self) -> set[Address]:
        """Programs that write formulas leave their results empty, or all zero."""
        formulas = self.structure.formulas
        if self.structure.uncalculated and not any(map(self._at, formulas)):
            return formulas
        return {address for address in formulas if self._at(address) is None}

    def _show_percentages(self) -> None:
        """Put 75% where the sheet shows it, as its CSV would."""
        top, left = self.corner
        shown: defaultdict[int, list[int]] = defaultdict(list)
        for row, column in self.structure.percents:
            shown[column].append(row)
        for column, start in self.structure.percent_columns.items():
            shown[column] += range(start, top + len(self.rows))
        for column, rows in shown.items():
            for row in rows:
                if type(share := self._at((row, column))) in _NUMBERS:
                    text = f"{share * 100:.15g}"
                    # A fourth decimal says that this 1.234 is not thousands.
                    self.rows[row - top][column - left] = text + "0" * (text[-4:-3] == ".") + "%"


def _text(cell: Any) -> str | None:
    """Numbers in full, and dates in ISO form."""
    if cell is None or type(cell) is str:
        return cell or None
    if isinstance(cell, CellError):
        return cell.value
    if isinstance(cell, timedelta):
        return clocks.as_clock(cell)
    if isinstance(cell, bool):
        return str(cell).lower()
    return str(cell).removesuffix(".0").removesuffix(" 00:00:00")


def _texts(cells: tuple[Any, ...]) -> pl.Series:
    if set(map(type, cells)) <= {float, type(None)}:
        return pl.Series(cells, dtype=pl.Float64).cast(pl.String).str.strip_suffix(".0")
    return pl.Series(list(map(_text, cells)), dtype=pl.String)


def _typed(cells: list[Any], texts: pl.Series) -> tuple[pl.Series, pl.Series, bool]:
    """A column to learn from, the same column to echo, and whether it has number cells."""
    types = set(map(type, cells)) - {type(None)}
    if types == {str}:
        return texts, texts, False
    if str in types:  # A formula may give an empty text, which is a blank.
        cells = [None if cell == "" else cell for cell in cells]
        types = set(map(type, cells)) - {type(None)}
    if types and types <= set(_NUMBERS):
        integers = texts.cast(pl.Int64, strict=False)
        numbers = integers if integers.count() == texts.count() else texts.cast(pl.Float64)
        return numbers, numbers, True
    if types == {date, datetime}:
        cells = [datetime.combine(cell, time()) if type(cell) is date else cell for cell in cells]
        types = {datetime}
    if len(types) == 1 and (dtype := _NATIVE.get(*types)) is not None:
        native = pl.Series(texts.name, cells, dtype)
        return native, native, False
    numbers = pl.Series([type(cell) in _NUMBERS for cell in cells], dtype=pl.Boolean)
    return unmistakable(texts).zip_with(numbers, texts), texts, numbers.any()


def _note_hidden(rows: list[int]) -> None:
    if rows:
        message = ngettext(
            "{count} row is hidden in the sheet, row {row}, and was read like the others.",
            "{count} rows are hidden in the sheet, from row {row}, and were read like the others.",
            len(rows),
        )
        note(message.format(count=whole(len(rows)), row=whole(rows[0] + 1)))


def _not_calculated(column: str) -> EncinaError:
    message = _(
        "{column} holds formulas whose results were never saved. "
        "Open the file in a spreadsheet program and save it again, or add {fix}."
    )
    return EncinaError(message, column=column, fix=Option("ignore", [column]))
