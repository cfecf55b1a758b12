"""Find the header: under any titles, and over one row or several. Name the columns from it."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from encina.errors import EncinaError, Option
from encina.runtime.language import _, ngettext, whole
from encina.runtime.notices import note
from encina.table import capacity, spelling
from encina.table.inference import clocks, dates, numerals
from encina.table.readers.workbooks.structure import Merge

Row = Sequence[str | None]

# How many filled rows from the top are enough to find the header in.
HEAD_ROWS = 80
_YEAR = re.compile(r"(?:19|20)\d\d")


class Line(NamedTuple):
    position: int  # from zero
    cells: dict[int, str]  # the filled ones, by column


class Header(NamedTuple):
    row: int  # its last, from zero; -1 for a table that has none
    cells: dict[int, str]  # as they were written


def is_value(text: str) -> bool:
    return (
        numerals.looks_like_number(text)
        or dates.looks_like_date(text)
        or clocks.duration(text) is not None
    )


def filled(row: Row) -> dict[int, str]:
    return {column: cell.strip() for column, cell in enumerate(row) if cell and cell.strip()}


def head_of(rows: Iterable[tuple[int, Row]], chosen: int | None) -> dict[int, Row]:
    """The first rows that are not empty, by position, and those after a `chosen` header."""
    head: dict[int, Row] = {}
    count = 0
    for position, row in rows:
        if cells := filled(row):
            capacity.check_columns(len(cells))
            head[position] = row
            if (count := count + (position >= (chosen or 0))) >= HEAD_ROWS:
                break
    return head


def is_one_column_of_decimals(head: dict[int, Row]) -> bool:
    """A lone name over rows such as 7,5 heads one column, which the comma has cut in two."""
    first, *rows = list(head.values()) or [[]]
    cut = [",".join(map(str, row)) for row in rows if len(row) > 1]
    return len(first) == 1 and bool(cut) and all(map(numerals.looks_like_number, cut))


def lacks_row_names(head: dict[int, Row]) -> bool:
    """Whether every row has one cell more than the first, and opens with a name of its own."""
    names, *rows = list(head.values()) or [[]]
    if len(names) < 2 or not all(names) or {len(row) for row in rows} != {len(names) + 1}:
        return False
    # Under a title of two cells, the next row would be a header: words, over values.
    first, last = (any(is_value(str(cell)) for cell in row) for row in (rows[0], rows[-1]))
    distinct = len({row[0] for row in rows}) == len(rows) > 1
    return (
        distinct
        and first >= last
        and any(row[-1] for row in rows)
        and not _is_label(Line(0, filled(names)))
    )


def find(
    head: dict[int, Row], chosen: int | None, where: str, merges: Sequence[Merge] = ()
) -> Header:
    """`chosen` counts from one, and is zero for a table with no header."""
    lines = [Line(position, filled(row)) for position, row in head.items()]
    if not lines:
        raise EncinaError(_("{name} is empty."), name=where)
    if chosen == 0:
        columns = sorted({column for line in lines for column in line.cells})
        return Header(lines[0].position - 1, {at: f"column_{n}" for n, at in enumerate(columns, 1)})
    if chosen is not None and chosen - 1 not in head:
        message = _("Row {row} of {name} is empty or does not exist. Check {option}.")
        raise EncinaError(message, row=chosen, name=where, option=Option("header_row"))
    merges = [merge for merge in merges if merge.rows.start <= lines[-1].position]
    used, numeric = _body_columns(lines)
    if chosen is None:
        at = _first_heading(lines, used, numeric)
        last = _last_heading(lines, at, used, numeric, merges)
    else:
        at = last = list(head).index(chosen - 1)
        if len(set(lines[at].cells.values())) == len(lines[at].cells):
            return _as_written(head, chosen - 1)
    first, names = _stacked(lines, at, last, used, merges)
    row = lines[last].position
    if first and chosen is None:
        message = ngettext(
            "Skipped {count} line above the header, which is row {row}. See {option}.",
            "Skipped {count} lines above the header, which is row {row}. See {option}.",
            first,
        )
        top = lines[first].position + 1
        note(message.format(count=whole(first), row=top, option=Option("header_row")))
    if first == last:
        if chosen is None:
            _refuse_headless(lines[at], lines[at + 1 :], numeric, where)
        return _as_written(head, row)
    if _names_the_index(lines[last + 1 :], names):
        row, names = lines[last + 1].position, names | lines[last + 1].cells
    message = _("The header takes up rows {first} to {last}, which were read as one.")
    note(message.format(first=lines[first].position + 1, last=row + 1))
    return Header(row, names)


def _names_the_index(body: list[Line], names: dict[int, str]) -> bool:
    """Under a stacked header, pandas gives the first column's name a row of its own.

    A pupil with no marks would be under a name, and in order if the others are.
    """
    if len(body) < 5 or body[0].cells.keys() != {0} or any(len(b.cells) < 2 for b in body[1:]):
        return False
    label, *others = (spelling.bare(line.cells.get(0, "")) for line in body)
    return 0 not in names or (others == sorted(others) and label > others[0])


def _as_written(head: dict[int, Row], row: int) -> Header:
    return Header(row, {column: cell for column, cell in enumerate(head[row]) if cell})


def _body_columns(lines: list[Line]) -> tuple[set[int], set[int]]:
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


def _names_numbers(line: Line, numeric: set[int]) -> bool:
    """Whether the line has words, and no values, over the columns of numbers."""
    cells = [line.cells[column] for column in numeric if column in line.cells]
    return 2 * len(cells) > len(numeric) and not any(
        is_value(cell) or spelling.means_blank(cell) for cell in cells
    )


def _first_heading(lines: list[Line], used: set[int], numeric: set[int]) -> int:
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


def _is_label(line: Line) -> bool:
    return len(line.cells) <= 2 and next(iter(line.cells.values())).endswith(":")


def _last_heading(
    lines: list[Line], at: int, used: set[int], numeric: set[int], merges: Sequence[Merge]
) -> int:
    """A header goes on downwards while the next row names columns that it leaves unnamed."""
    gaps = used - lines[at].cells.keys()
    while at + 1 < len(lines) and lines[at + 1].position == lines[at].position + 1:
        upper, below = lines[at : at + 2]
        own = [merge for merge in merges if upper.position in merge.rows]
        grouped = {c for merge in own if len(merge.columns) > 1 for c in merge.columns}
        named = gaps & below.cells.keys()
        # A cell that is merged downwards shows where the header ends.
        reaches = any(below.position in merge.rows and merge.columns[0] in used for merge in own)
        wordy = _names_numbers(below, numeric) and at + 2 < len(lines)
        # With no merged cells to go by: a first column with no name, over a pupil, is no gap.
        unmerged = bool(named - {min(used)}) and (len(numeric) > 1 or min(used) not in below.cells)
        if not (reaches or (wordy and (named & grouped or unmerged))):
            break
        at, gaps = at + 1, gaps - named
    return at


def _stacked(
    lines: list[Line], at: int, last: int, used: set[int], merges: Sequence[Merge]
) -> tuple[int, dict[int, str]]:
    """The header's first line, and its names: Mates under Parcial 1 is "Parcial 1 Mates".

    A line above `at` is part of it only if it names a gap or tells repeated names apart.
    """
    first, names = last, dict(lines[last].cells)
    while first and lines[first - 1].position == lines[first].position - 1:
        line = lines[first - 1]
        own = [m for m in merges if m.rows.start == line.position and m.columns[0] in line.cells]
        labels = _spread(line, own, names)
        columns = sorted(labels.keys() | names.keys())
        joined = {c: " ".join(filter(None, (labels.get(c), names.get(c)))) for c in columns}
        title = len(line.cells) == 1 and not any(len(merge.rows) > 1 for merge in own)
        fills = bool((used - names.keys()) & line.cells.keys()) and not _is_label(line)
        parts = len({joined[column] for column in names}) > len(set(names.values()))
        if first <= at and (title or not (fills or parts)):
            break
        first, names = first - 1, joined
    return first, names


def _spread(line: Line, merges: list[Merge], below: dict[int, str]) -> dict[int, str]:
    """The label that a line puts over each column. A CSV has lost its merges, and repeats tell."""
    labels = {column: text for column, text in line.cells.items() if column not in below}
    if merges:
        spans = {c: line.cells[merge.columns[0]] for merge in merges for c in merge.columns}
        return labels | {c: text for c, text in (line.cells | spans).items() if c in below}
    counts, current = Counter(below.values()), None
    for column in sorted(below.keys() | line.cells.keys()):
        current = line.cells.get(column, current)
        if current and counts[below.get(column, "")] > 1:
            labels[column] = current
    return labels


def _refuse_headless(first: Line, body: list[Line], numeric: set[int], where: str) -> None:
    values = [first.cells[column] for column in sorted(numeric) if column in first.cells]
    values = [cell for cell in values if not spelling.means_blank(cell)]
    if not all(map(is_value, values)):
        return
    body = [line for line in body if line.cells != first.cells]
    words = {column: cell for column, cell in first.cells.items() if column not in numeric}
    recur = sum(any(line.cells.get(c) == cell for line in body) for c, cell in words.items())
    if values:
        is_data = not _can_name_columns(values, first, body, numeric) or (
            bool(recur) and len(body) > 1
        )
    else:
        is_data = not numeric and recur > 1 and 2 * recur >= len(words)
    if is_data:
        message = _(
            "Row {row} of {name} looks like data, not column names. "
            "Add {none} if the table has no header, or {this} if that row is one."
        )
        fixes = {"none": Option("header_row", 0), "this": Option("header_row", first.position + 1)}
        raise EncinaError(message, row=first.position + 1, name=where, **fixes)


def _can_name_columns(values: list[str], first: Line, body: list[Line], numeric: set[int]) -> bool:
    """Years, dates and numbers in step can, over columns that hold something else."""
    below = [
        line.cells[c] for line in body[:7] for c in numeric & first.cells.keys() if c in line.cells
    ]
    for shape in (_YEAR.fullmatch, dates.looks_like_date, clocks.duration):
        if all(shape(cell) not in (None, False) for cell in values):
            return not all(shape(cell) not in (None, False) for cell in below)
    if not all(cell.isdecimal() and len(cell) < 10 for cell in values):
        return False
    steps = {int(after) - int(before) for before, after in pairwise(values)}
    # pandas numbers the columns of an array from zero.
    return (
        len(steps) == 1
        and min(steps) > 0
        and (len(values) > 2 or values in (["0", "1"], ["1", "2"]))
    )


def names_of(headings: Sequence[str]) -> list[str]:
    tidied = [spelling.tidy(text) or f"column_{n}" for n, text in enumerate(headings, 1)]
    names = usable_names(tidied)
    if invented := [n for n, text in zip(names, headings, strict=True) if n != spelling.tidy(text)]:
        message = _("Columns with no name or a repeated one are now called {names}.")
        note(message.format(names=spelling.some(invented)))
    return names


def usable_names(names: Sequence[str]) -> list[str]:
    """Distinct, and none of the form ^…$, which Polars takes for a pattern."""
    return spelling.distinct_names([re.sub(r"^(\^.*\$)$", r"\1_1", name) for name in names])
