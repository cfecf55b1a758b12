"""Which of the cells under a header are the table: other tables may lie below it or beside it."""

from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from encina.errors import EncinaError, Option
from encina.options import Reading
from encina.runtime.language import _, whole
from encina.runtime.notices import note
from encina.table import capacity, spelling
from encina.table.inference.notation import mostly
from encina.table.readers import header, sieve
from encina.table.readers.header import Header, is_value

# Only so many gaps are looked into, and so many rows after each.
_MOST_GAPS, _AFTER_A_GAP = 200, 6
_MAIN = 2  # The main table has at least this many times the rows of any other.


class Region(NamedTuple):
    names: list[str]
    headings: list[str]  # as they were written
    columns: list[int]
    rows: NDArray[np.bool_]

    def of(self, body: pl.DataFrame) -> pl.DataFrame:
        cells = body[:, self.columns] if len(self.columns) < body.width else body.clone()
        cells.columns = self.names
        return cells if self.rows.all() else cells.filter(self.rows)


def locate(body: pl.DataFrame, found: Header, name: str, reading: Reading) -> Region:
    headings = [found.cells.get(at, "") for at in range(body.width)]
    table = body.head(_end_of_table(body, found, name, reading))
    used = [at for at, text in enumerate(headings) if text.strip() or _has_cells(table[:, at])]
    columns = _main_columns(table, headings, used, name)
    capacity.check_columns(len(columns))
    headings = [headings[at] for at in columns]
    region = Region(header.names_of(headings), headings, columns, np.ones(table.height, np.bool_))
    rows = sieve.mask(region.of(table), headings, sieve.Origin(name, found.row + 2, reading))
    return region._replace(rows=np.append(rows, np.zeros(body.height - table.height, np.bool_)))


def _has_cells(series: pl.Series) -> bool:
    return series.count() > 0 and (
        series.dtype != pl.String or (series.str.strip_chars() != "").any()
    )


def _end_of_table(body: pl.DataFrame, found: Header, name: str, reading: Reading) -> int:
    others = _other_tables(body, found)
    if not others:
        return body.height
    ends = [*(start for start, _header in others), body.height]
    sizes = [
        end - start for start, end in zip([0, *(at + 1 for _s, at in others)], ends, strict=True)
    ]
    rows = [found.row + 1, *(found.row + 2 + at for _start, at in others)]
    if reading.header_row is None and sizes[0] < _MAIN * max(sizes[1:]):
        message = _(
            "{name} holds several tables, with headers in rows {rows}. "
            "Choose one, as in {first} or {second}."
        )
        fixes = {"first": Option("header_row", rows[0]), "second": Option("header_row", rows[1])}
        raise EncinaError(message, name=name, rows=spelling.some([*map(str, rows)]), **fixes)
    message = _("Skipped another table below this one. {fix} reads it.")
    note(message.format(fix=Option("header_row", rows[1])))
    return ends[0]


def _other_tables(body: pl.DataFrame, found: Header) -> list[tuple[int, int]]:
    """The row at which each starts, and that of its header. A gap or a title comes before it."""
    if body.width < 2:
        return []
    gaps = np.flatnonzero(sieve.empty_rows(body[:, 1:]))
    others: list[tuple[int, int]] = []
    for gap in gaps[(np.diff(gaps, prepend=-2) > 1) & (gaps > 1)][:_MOST_GAPS].tolist():
        if others and gap <= others[-1][1]:
            continue
        if (at := _header_after(body, gap, found)) is not None:
            others.append((gap, at))
    return others


def _header_after(body: pl.DataFrame, gap: int, found: Header) -> int | None:
    above = body.head(gap)
    numeric = {at for at, s in enumerate(above) if mostly(s.head(20).cast(pl.String), is_value)}
    own = {at: text.strip() for at, text in found.cells.items()}
    rows = enumerate(body.slice(gap, _AFTER_A_GAP + 1).cast(pl.String).rows(), gap)
    lines = [(at, cells) for at, row in rows if (cells := header.filled(row))]
    titled = False
    for (at, cells), (_next, below) in pairwise(lines):
        if len(cells) == 1:
            titled = True
            continue
        if cells == own:
            # With no title, the header comes again after a page break or between joined files.
            return at if titled else None
        if any(map(is_value, cells.values())) or any(map(spelling.means_blank, cells.values())):
            return None
        over = [column for column in cells if is_value(below.get(column, ""))]
        unseen = all(
            not (above[:, column].cast(pl.String) == text).any() for column, text in cells.items()
        )
        # Words over values, where the table above has values too or a gap has set them apart.
        if over and unseen and (numeric.intersection(over) or lines[0][0] > gap):
            return at
        titled = True  # or the upper row of a stacked header
        if not unseen:
            return None
    return None


def _main_columns(
    table: pl.DataFrame, headings: list[str], used: list[int], name: str
) -> list[int]:
    """Blocks that an empty column parts are one table if they are about as long."""
    blocks = [
        [at for _n, at in run] for _key, run in groupby(enumerate(used), lambda p: p[1] - p[0])
    ]
    wide = [block for block in blocks if len(block) > 1]
    if len(wide) < 2:
        return used
    names = [[spelling.folded(headings[at]) for at in block] for block in wide]
    filled = [np.flatnonzero(~sieve.empty_rows(table[:, block])) for block in wide]
    longest = max(map(len, filled))
    # A few remarks beside some rows are scattered down the table. Another table is compact.
    small = [
        block
        for block, rows in zip(wide, filled, strict=True)
        if len(rows) > 1 and rows[-1] - rows[0] < len(rows) + 1 and _MAIN * len(rows) <= longest
    ]
    if (
        all(names[0])
        and names[0] in names[1:]
        and not table[:, wide[0][0]].equals(table[:, wide[names.index(names[0], 1)][0]])
    ):
        message = _("{name} holds tables side by side. Put one under the other, with one header.")
        raise EncinaError(message, name=name)
    for block in small:
        message = _("Skipped a table of {rows} rows beside this one ({columns}).")
        titles = [headings[at] for at in block if headings[at].strip()] or ["…"]
        rows = whole(len(filled[wide.index(block)]))
        note(message.format(rows=rows, columns=spelling.some(titles, 3)))
    return [at for at in used if not any(at in block for block in small)]
