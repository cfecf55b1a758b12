"""Find the table on a sheet: its header under any titles, and the names of its columns."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from encina.errors import EncinaError, Option
from encina.runtime.language import _, ngettext, whole
from encina.runtime.notices import note
from encina.table import limits, spelling
from encina.table.inference import dates, numerals

Row = Sequence[str | None]

# How many rows from the top are enough to find the header in.
HEAD_ROWS = 80


class _Line(NamedTuple):
    position: int
    cells: dict[int, str]  # the filled ones, by column


def is_value(text: str) -> bool:
    return numerals.looks_like_number(text) or dates.looks_like_date(text)


def _filled(row: Row) -> dict[int, str]:
    return {column: cell.strip() for column, cell in enumerate(row) if cell and cell.strip()}


def is_one_column_of_decimals(head: Sequence[Sequence[str]]) -> bool:
    """A lone name over rows such as 7,5 heads one column, which the comma has cut in two."""
    first, *rows = [row for row in head if row] or [[]]
    cut = [",".join(row) for row in rows if len(row) > 1]
    return len(first) == 1 and bool(cut) and all(map(numerals.looks_like_number, cut))


def position(head: Sequence[Row], chosen: int | None, where: str) -> int:
    """Which of a sheet's first rows holds the column names, counting from zero."""
    lines = [_Line(i, cells) for i, row in enumerate(head) if (cells := _filled(row))]
    if not lines:
        raise EncinaError(_("{name} is empty.").format(name=where))
    if chosen is not None:
        if not any(line.position == chosen - 1 for line in lines):
            message = _("Row {row} of {name} is empty or does not exist. Check {option}.")
            raise EncinaError(message, row=chosen, name=where, option=Option("header_row"))
        return chosen - 1
    used, numeric = _body_columns(lines)
    at = _first_heading(lines, used, numeric)
    _refuse_stacked(lines, at, used, numeric, where)
    _refuse_headless(lines[at], lines[at + 1 :], numeric, where)
    if at:
        message = ngettext(
            "Skipped {count} line above the header, which is row {row}. See {option}.",
            "Skipped {count} lines above the header, which is row {row}. See {option}.",
            at,
        )
        note(
            message.format(count=whole(at), row=lines[at].position + 1, option=Option("header_row"))
        )
    return lines[at].position


def _body_columns(lines: list[_Line]) -> tuple[set[int], set[int]]:
    """The columns in use lower down, and those of them that hold numbers or dates."""
    wide = [line for line in lines if len(line.cells) > 1] or lines
    body = wide[len(wide) // 2 :]
    used = {column for line in body for column in line.cells}
    numeric = set()
    for column in used:
        cells = [line.cells[column] for line in body[:7] if column in line.cells]
        if 2 * sum(map(is_value, cells)) > len(cells):
            numeric.add(column)
    return used, numeric


def _names_numbers(line: _Line, numeric: set[int]) -> bool:
    """Whether the line has words, and no values, over the columns of numbers."""
    cells = [line.cells[column] for column in numeric if column in line.cells]
    return 2 * len(cells) > len(numeric) and not any(
        is_value(cell) or spelling.means_blank(cell) for cell in cells
    )


def _first_heading(lines: list[_Line], used: set[int], numeric: set[int]) -> int:
    at = next((i for i, line in enumerate(lines) if 2 * len(line.cells) > len(used)), 0)
    # Lines such as "Course: | 2026" above a narrow table are wide enough to pass for a header.
    for later in range(at + 1, len(lines) - 1):
        line, above = lines[later], lines[at:later]
        if not line.cells.keys() >= used or _is_label(line):
            continue
        apart = line.position > above[-1].position + 1
        wider = all(len(line.cells) > len(other.cells) for other in above)
        labelled = all(map(_is_label, above))
        if not numeric:
            return later if labelled or (apart and wider) else at
        if _names_numbers(line, numeric):
            unlike_header = len(above) == 1 or not _names_numbers(above[0], numeric)
            return later if labelled or wider or (apart and unlike_header) else at
        if len(used) > 2:
            break
    return at


def _is_label(line: _Line) -> bool:
    return len(line.cells) <= 2 and next(iter(line.cells.values())).endswith(":")


def _refuse_stacked(
    lines: list[_Line], at: int, used: set[int], numeric: set[int], where: str
) -> None:
    header = lines[at]
    gaps = used - header.cells.keys()
    above = lines[at - 1] if at and lines[at - 1].position == header.position - 1 else None
    below = lines[at + 1] if at + 2 < len(lines) else None
    if above and len(above.cells) > 1 and gaps & above.cells.keys():
        first, last = above, header
    elif (
        below
        and len(numeric) > 1
        and _names_numbers(below, numeric)
        and (gaps or below.cells.keys() - numeric)  # or else it is a row of units
        and len({below.cells.get(column) for column in numeric} - {None}) > 1
    ):
        first, last = header, below
    else:
        return
    message = _(
        "The header of {name} is stacked over rows {first} and {last}. "
        "Put one name above each column, or choose one row with {fix}."
    )
    raise EncinaError(
        message,
        name=where,
        first=first.position + 1,
        last=last.position + 1,
        fix=Option("header_row", last.position + 1),
    )


def _refuse_headless(header: _Line, body: list[_Line], numeric: set[int], where: str) -> None:
    """Years can name columns, but a first row whose cells come again below it is data."""
    if not numeric or not all(is_value(header.cells.get(column, "")) for column in numeric):
        return
    cells = list(header.cells.values())
    if cells[: len(numeric)] == [str(number) for number in range(len(numeric))] and cells[1:]:
        return  # the names that pandas gives to the columns of an array
    words = {column: cell for column, cell in header.cells.items() if column not in numeric}
    recurs = any(line.cells.get(column) == cell for line in body for column, cell in words.items())
    measured = any(re.fullmatch(r"-?\d+[.,]\d+", cell) for cell in cells)
    if recurs or measured or not words:
        message = _(
            "Row {row} of {name} looks like data, not column names. "
            "Add a row of names above it, or use it anyway with {fix}."
        )
        raise EncinaError(
            message,
            row=header.position + 1,
            name=where,
            fix=Option("header_row", header.position + 1),
        )


def named(body: pl.DataFrame, header: Row) -> tuple[pl.DataFrame, list[str], list[int]]:
    """Name the columns, dropping those with neither name nor cells.

    Also gives the header's cells and the positions of the columns that were kept.
    """
    headings = [cell or "" for cell in header] + [""] * (body.width - len(header))
    kept = [i for i, text in enumerate(headings) if text.strip() or _has_cells(body.to_series(i))]
    limits.check_columns(len(kept))
    tidied = [spelling.tidy(headings[i]) or f"column_{n}" for n, i in enumerate(kept, 1)]
    names = usable_names(tidied)
    if invented := [
        name
        for name, tidy, i in zip(names, tidied, kept, strict=True)
        if name != tidy or not headings[i].strip()
    ]:
        message = _("Columns with no name or a repeated one are now called {names}.")
        note(message.format(names=spelling.some(invented)))
    body = body[:, kept] if len(kept) < body.width else body.clone()
    body.columns = names
    return body, [headings[i] for i in kept], kept


def usable_names(names: Sequence[str]) -> list[str]:
    """Distinct, and none of the form ^…$, which Polars takes for a pattern."""
    return spelling.distinct_names([re.sub(r"^(\^.*\$)$", r"\1_1", name) for name in names])


def _has_cells(series: pl.Series) -> bool:
    return series.count() > 0 and (
        series.dtype != pl.String or (series.str.strip_chars() != "").any()
    )
