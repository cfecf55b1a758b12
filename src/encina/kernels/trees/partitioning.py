"""Mark a node's rows by the branch that they take, and move them, still in order."""

import numpy as np

from encina.kernels.arrays import ABOVE, CATEGORIES, SORTED, Columns, Entries, Marks, Scratch
from encina.kernels.jit.compiling import kernel
from encina.kernels.jit.helpers import helper, short
from encina.kernels.jit.primitives import integer, piece, prefetch, unsigned
from encina.kernels.jit.vectors import rearrange
from encina.kernels.layout.encoding import prefetch_cell
from encina.kernels.routing import AT_LEAST, branch_of
from encina.kernels.search import histograms
from encina.kernels.search.bitsets import bit_asking
from encina.kernels.search.sorted_rows import count_below, value_of, values_of
from encina.model.arrays import Ints

_AHEAD = 24  # rows
# For each pattern of eight marks, the unmarked places in order and then the others in reverse.
_PATTERNS = np.arange(256)[:, None] >> np.arange(8) & 1
_ORDERS = np.where(_PATTERNS, 16 - np.arange(8), np.arange(8)).argsort().astype(np.uint8).ravel()
_MARKED = _PATTERNS.sum(axis=1, dtype=np.uint8)


@helper
def mark(
    columns: Columns,
    order: Entries,
    scratch: Scratch,
    node: np.void,
    split: np.void,
    members: Ints,
    bit: int,
) -> None:
    """Set each row's mark to one bit of its branch, and count branches in `scratch.sequence`."""
    column, marks, sizes = columns.info[split["column"]], scratch.marks, scratch.sequence
    start, rows, values = node["start"], node["rows"], values_of(columns, column)
    if column["way"] == SORTED:
        entries = piece(order[column["slot"]], start, rows)
        below = filled = count_below(entries, values, np.nan) if column["blanks"] else rows
        if split["form"] == AT_LEAST:
            # Without weights or blanks, the search has just read the values on each side.
            below = integer(min(max(split["balance"], 1.0), rows - 1.0))
            threshold = split["threshold"]
            lower, upper = value_of(values, entries[below - 1]), value_of(values, entries[below])
            if not lower < threshold <= upper:
                below = count_below(entries, values, threshold)
        blank_branch = integer(split["blank_branch"])
        for i in range(rows):
            _set_mark(marks, entries[i], integer(i >= below) if i < filled else blank_branch)
        sizes[1] = filled - below + blank_branch * (rows - filled)
        sizes[0] = rows - sizes[1]
        return
    entries, branches, many = piece(order[0], start, rows), scratch.sides, split["branches"] > 2
    bits = columns.bins.bitsets
    if len(bits.rows) and split["form"] == AT_LEAST and not column["blanks"]:
        asking, marked = bit_asking(columns.bins, column, split["threshold"]), 0
        if asking >= 0:
            flipped = ~bits.runs[asking + 1] & ABOVE
            words, word = bits.rows.shape[1], asking >> 6
            for i in range(rows):
                entry = entries[i]
                prefetch(bits.rows, (entries[min(i + _AHEAD, rows - 1)] >> 1) * words + word)
                branch = (bits.rows[entry >> 1, asking >> 6] >> (asking & 63) ^ flipped) & 1
                _set_mark(marks, entry, branch)
                marked += branch
            sizes[0], sizes[1] = rows - marked, marked
            return
    dense = len(columns.cells.doubles) + len(columns.cells.singles) > 0
    tabled = column["way"] == CATEGORIES and column["size"] < rows
    for code in range(column["size"] if tabled else 0):
        branches[code] = branch_of(split, members, float(code))
    for branch in range(split["branches"]):
        sizes[branch] = 0
    marked, plain = 0, split["form"] == AT_LEAST
    threshold, blank_branch = split["threshold"], integer(split["blank_branch"])
    for i in range(rows):
        entry = entries[i]
        if dense:
            ahead = entries[unsigned(min(i + _AHEAD, rows - 1))]
            prefetch_cell(values.cells, values.offset, integer(ahead >> 1))
            value = value_of(values, entry)
        else:
            value = histograms.listed_value(columns.bins, column, entry)
        if plain:
            branch = integer(value >= threshold) | integer(value != value) & blank_branch
        elif tabled and value == value:
            branch = integer(branches[unsigned(integer(value))])
        else:
            branch = branch_of(split, members, value)
        _set_mark(marks, entry, branch >> bit & 1)
        marked += branch
        if many:
            sizes[branch] += 1
    if not many:
        sizes[0], sizes[1] = rows - marked, marked


@helper
def _set_mark(marks: Marks, entry: int, mark: int) -> None:
    if marks.packed:
        others = integer(marks.cells[entry >> 4]) & ~(1 << (integer(entry) >> 1 & 7))
        marks.cells[entry >> 4] = others | mark << (integer(entry) >> 1 & 7)
    else:
        marks.cells[entry >> 1] = mark


@helper
def _mark_of(marks: Marks, entry: int) -> int:
    cells = marks.cells
    return integer(cells[entry >> 4] >> (entry >> 1 & 7) & 1 if marks.packed else cells[entry >> 1])


@helper
def partition(entries: Entries, marks: Marks, spare: Entries) -> None:
    """Move the marked rows to the end, keeping their order. `spare` has eight more than these."""
    if marks.packed:  # written apart, so that the loops test nothing
        _partition(entries, Marks(marks.cells, bool(1)), spare)
    else:
        _partition(entries, Marks(marks.cells, bool(0)), spare)


@helper
@short
def _partition(entries: Entries, marks: Marks, spare: Entries) -> None:
    """The marked rows wait in `spare`, which fills backwards."""
    rows, moved = len(entries), 0
    for start in range(0, rows - 7, 8):
        eight, pattern = piece(entries, start, 8), 0
        for i in range(8):
            pattern = 2 * pattern + _mark_of(marks, eight[7 - i])
        kept, waiting = piece(entries, start - moved, 8), piece(spare, rows - moved, 8)
        rearrange(eight, piece(_ORDERS, 8 * pattern, 8), kept, waiting)
        moved += integer(_MARKED[pattern])
    for i in range(rows & ~7, rows):
        entries[i - moved] = spare[rows + 7 - moved] = entry = entries[i]
        moved += _mark_of(marks, entry)
    for i in range(0, moved - 7, 8):
        eight = piece(entries, rows - moved + i, 8)
        rearrange(piece(spare, rows - i, 8), piece(_ORDERS, 8 * 255, 8), eight, eight)
    for i in range(moved & ~7, moved):
        entries[rows - moved + i] = spare[rows + 7 - i]


@kernel
def partition_lines(lines: Entries, start: int, end: int, marks: Marks, spare: Entries) -> None:
    for line in range(len(lines)):
        partition(lines[line, start:end], marks, spare)
