"""Mark a node's rows by the branch that they take."""

import numpy as np

from encina.kernels.arrays import (
    ABOVE,
    CATEGORIES,
    SORTED,
    Bitsets,
    Columns,
    Entries,
    Marks,
    Scratch,
)
from encina.kernels.jit.helpers import helper
from encina.kernels.jit.primitives import integer, piece, prefetch
from encina.kernels.layout.encoding import prefetch_cell
from encina.kernels.routing import AT_LEAST, branch_of
from encina.kernels.search import histograms
from encina.kernels.search.bitsets import bit_asking
from encina.kernels.search.sorted_rows import count_below, value_of, values_of
from encina.model.arrays import Ints

_AHEAD = 24  # rows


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
    column, start, rows = columns.info[split["column"]], node["start"], node["rows"]
    if column["way"] == SORTED:
        entries = piece(order[column["slot"]], start, rows)
        marked = _mark_sorted(columns, column, entries, scratch.marks, split)
    else:
        entries, asking = piece(order[0], start, rows), bit_asking(columns.bins, column, split)
        if asking >= 0:
            marked = _mark_by_bit(columns.bins.bitsets, asking, entries, scratch.marks)
        else:
            marked = _mark_by_value(columns, column, entries, scratch, split, members, bit)
    if split["branches"] == 2:
        scratch.sequence[0], scratch.sequence[1] = rows - marked, marked


@helper
def _mark_sorted(
    columns: Columns, column: np.void, entries: Entries, marks: Marks, split: np.void
) -> int:
    """Like the others, it returns how many rows take the second of two branches."""
    rows, values = len(entries), values_of(columns, column)
    below = filled = count_below(entries, values, np.nan) if column["blanks"] else rows
    if split["form"] == AT_LEAST:
        # Without weights or blanks, the search has just read the values on each side.
        below = integer(min(max(split["balance"], 1.0), rows - 1.0))
        threshold = split["threshold"]
        lower, upper = (
            value_of(values, entries[max(below - 1, 0)]),
            value_of(values, entries[below]),
        )
        if not lower < threshold <= upper:
            below = count_below(entries, values, threshold)
    blank_branch = integer(split["blank_branch"])
    for i in range(rows):
        _set_mark(marks, entries[i], integer(i >= below) if i < filled else blank_branch)
    return filled - below + blank_branch * (rows - filled)


@helper
def _mark_by_bit(bitsets: Bitsets, bit: int, entries: Entries, marks: Marks) -> int:
    rows, word, flipped, marked = bitsets.rows, bit >> 6, bitsets.runs[bit + 1] & ABOVE == 0, 0
    for i in range(len(entries)):
        prefetch(rows, (entries[min(i + _AHEAD, len(entries) - 1)] >> 1) * rows.shape[1] + word)
        branch = integer(rows[entries[i] >> 1, word] >> (bit & 63) & 1) ^ integer(flipped)
        _set_mark(marks, entries[i], branch)
        marked += branch
    return marked


@helper
def _mark_by_value(
    columns: Columns,
    column: np.void,
    entries: Entries,
    scratch: Scratch,
    split: np.void,
    members: Ints,
    bit: int,
) -> int:
    rows, values, many = len(entries), values_of(columns, column), split["branches"] > 2
    marks, sizes, branches = scratch.marks, scratch.sequence, scratch.sides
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
            ahead = entries[min(i + _AHEAD, rows - 1)]
            prefetch_cell(values.cells, values.offset, integer(ahead >> 1))
            value = value_of(values, entry)
        else:
            value = histograms.listed_value(columns.bins, column, entry)
        if plain:
            branch = integer(value >= threshold) | integer(value != value) & blank_branch
        elif tabled and value == value:
            branch = integer(branches[integer(value)])
        else:
            branch = branch_of(split, members, value)
        _set_mark(marks, entry, branch >> bit & 1)
        marked += branch
        if many:
            sizes[branch] += 1
    return marked


@helper
def _set_mark(marks: Marks, entry: int, mark: int) -> None:
    if marks.packed:
        others = integer(marks.cells[entry >> 4]) & ~(1 << (integer(entry) >> 1 & 7))
        marks.cells[entry >> 4] = others | mark << (integer(entry) >> 1 & 7)
    else:
        marks.cells[entry >> 1] = mark
