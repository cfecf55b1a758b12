"""Move a node's marked rows after the others, still in order."""

import numpy as np

from encina.kernels.arrays import Entries, Marks
from encina.kernels.jit.compiling import kernel
from encina.kernels.jit.helpers import brief, helper
from encina.kernels.jit.primitives import integer, piece
from encina.kernels.jit.vectors import rearrange

# For each pattern of eight marks, the unmarked places in order and then the others in reverse.
_PATTERNS = np.arange(256)[:, None] >> np.arange(8) & 1
_ORDERS = np.where(_PATTERNS, 16 - np.arange(8), np.arange(8)).argsort().astype(np.uint8).ravel()
_MARKED = _PATTERNS.sum(axis=1, dtype=np.uint8)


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
@brief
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
