"""Sum a node's rows into the bins that they list, and read one column's groups out of that.

The work follows the listed cells, so a column costs nothing where every row has its common value.
That value's sums are what the other bins leave of the node's.
"""

import numpy as np

from encina.kernels.arrays import ABOVE, LANES, Bins, Entries, Parent, Scratch
from encina.kernels.criteria.base import KernelCriterion, clear, combine
from encina.kernels.jit.helpers import helper
from encina.kernels.jit.primitives import (
    integer,
    local,
    lowest_bit,
    nth,
    prefetch,
    without_lowest_bit,
)
from encina.kernels.search import bitsets
from encina.model.arrays import ROWS

NOBODY = -1
_AHEAD = 8  # rows


@helper
def is_large(bins: Bins, scratch: Scratch, rows: int) -> bool:
    """Whether it is quicker to go through every bin than to note which ones the rows touch."""
    return 0 < len(scratch.histogram) < rows * bins.mean_length


@helper
def _tally(
    criterion: KernelCriterion,
    bins: Bins,
    scratch: Scratch,
    entries: Entries,
    centre: float,
    noting: bool,
) -> None:
    if len(bins.bitsets.rows):
        bitsets.tally(criterion.as_counts(), bins.bitsets, scratch, entries)
        return
    histogram, touched, width = scratch.histogram, scratch.touched, criterion.width()
    longest = integer(bins.mean_length) + LANES - 4
    for i in range(len(entries)):
        if i + 2 * _AHEAD < len(entries):
            prefetch(bins.spans, entries[i + 2 * _AHEAD] >> 1 << 1)
            ahead = bins.spans[entries[i + _AHEAD] >> 1, 0]
            prefetch(bins.listed, ahead)
            prefetch(bins.listed, ahead + LANES)
            for cell in range(2 * LANES, longest, LANES):
                prefetch(bins.listed, ahead + cell)
        row, number = criterion.read_row(entries[i], centre), entries[i] >> 1
        for cell in range(bins.spans[number, 0], bins.spans[number, 1]):
            place = integer(bins.listed[cell])
            if len(histogram):
                criterion.add_row(histogram, place * width, row)
            if noting:
                touched[place >> 6] |= np.int64(1) << (place & 63)


@helper
def _slot_of(scratch: Scratch, node: int) -> int:
    for slot in range(len(scratch.keepers)):
        if scratch.keepers[slot] == node:
            return slot
    return -1


@helper
def forget(scratch: Scratch, node: int) -> None:
    """Free a node's kept histogram."""
    for slot in range(len(scratch.keepers)):
        if scratch.keepers[slot] == node:
            scratch.keepers[slot] = NOBODY


@helper
def hand_down(
    criterion: KernelCriterion,
    bins: Bins,
    scratch: Scratch,
    parent: int,
    larger: int,
    smaller: int,
    entries: Entries,
) -> None:
    """Take the `smaller` child's rows from its parent's kept histogram, leaving the larger's."""
    slot, free = _slot_of(scratch, parent), _slot_of(scratch, NOBODY)
    if slot < 0:
        return
    _tally(criterion, bins, scratch, entries, 0.0, False)
    histogram, kept = scratch.histogram, scratch.kept
    keeping = free >= 0 and is_large(bins, scratch, len(entries))
    for i in range(len(histogram) if keeping else 0):
        kept[free, i] = histogram[i]
    for i in range(len(histogram)):
        kept[slot, i], histogram[i] = kept[slot, i] - histogram[i], 0.0
    scratch.keepers[slot] = larger
    if keeping:
        scratch.keepers[free] = smaller


@helper
def fill(
    criterion: KernelCriterion,
    bins: Bins,
    scratch: Scratch,
    node: int,
    entries: Entries,
    centre: float,
) -> int:
    """Fill the histogram, and list the occupied bins with the sorted columns'. Returns how many."""
    histogram, touched = scratch.histogram, scratch.touched
    large = is_large(bins, scratch, len(entries))
    keeping = large and criterion.counts_only()
    slot = _slot_of(scratch, node) if keeping else -1
    if slot >= 0:
        for i in range(len(histogram)):
            histogram[i] = scratch.kept[slot, i]
    elif bins.mean_length:
        _tally(criterion, bins, scratch, entries, centre, not large)
        slot = _slot_of(scratch, NOBODY) if keeping else -1
        if slot >= 0:
            scratch.keepers[slot] = node
            for i in range(len(histogram)):
                scratch.kept[slot, i] = histogram[i]
    if len(bins.bitsets.rows):
        return len(bins.bitsets.places) - 1
    for first in range(0, len(bins.levels) if large else 0, 64):
        occupied = np.int64(0)
        for i in range(min(64, len(bins.levels) - first)):
            sums = nth(histogram, first + i, criterion.width())
            criterion.complete(sums)
            occupied |= np.int64(sums[ROWS] > 0) << i
        touched[first >> 6] = occupied
    count = 0
    for i in range(len(touched)):
        word, touched[i] = integer(touched[i] | bins.of_sorted[i]), 0
        while word:
            scratch.occupied[count] = 64 * i + lowest_bit(word)
            word = without_lowest_bit(word)
            count += 1
    scratch.occupied[count] = len(bins.levels)
    return count


@helper
def empty(criterion: KernelCriterion, bins: Bins, scratch: Scratch, found: int) -> None:
    """Undo `fill`. Bitsets need no clearing, since they overwrite the histogram."""
    for i in range(found if len(scratch.histogram) and not len(bins.bitsets.rows) else 0):
        place = integer(scratch.occupied[i])
        clear(criterion, nth(scratch.histogram, place, criterion.width()))


@helper
def take_groups(
    criterion: KernelCriterion,
    bins: Bins,
    scratch: Scratch,
    column: np.void,
    first: int,
    end: int,
    parent: Parent,
) -> int:
    """Copy a column's `occupied[first:end]` to `scratch.table`, by value. Returns how many."""
    table, present, rest = scratch.table, scratch.present, local(scratch.sums[0], criterion.width())
    common, gap, count, last = column["common_bin"], -1, 0, -np.inf
    combine(criterion, rest, parent.total, parent.total, 0.0)
    # Those above the common value are read backwards.
    low = high = first
    for i in range(first, end):
        low += integer(scratch.occupied[i] < common)
        high += integer(bins.runs[scratch.occupied[i]] & ABOVE)
    high += low - first
    for i in range(first, end):
        at = low + high - 1 - i if low <= i < high else i
        place = integer(scratch.occupied[at])
        if i == low:
            gap, count = count, count + 1
        if len(bins.entries):
            level = bins.levels[place]
            if i == first or not (level == last or last != last):
                clear(criterion, table[count])
                present[count], last, count = place, level, count + 1
            row = criterion.read_row(bins.entries[place], parent.centre)
            criterion.add_row(table[count - 1], 0, row)
        elif len(bins.bitsets.rows):
            present[count] = place
            count += bitsets.take_bin(
                criterion, bins.bitsets, scratch.histogram, at, table[count], rest
            )
        else:
            sums = nth(scratch.histogram, place, criterion.width())
            for k in range(criterion.width()):
                rest[k] -= sums[k]
                table[count, k] = sums[k]
            present[count], count = place, count + 1
    if gap < 0:
        gap, count = count, count + 1
    for i in range(0 if len(bins.bitsets.rows) else count):
        if i != gap:
            criterion.complete(table[i])
            if len(bins.entries):
                combine(criterion, rest, rest, table[i], -1.0)
    criterion.complete(rest)
    if rest[ROWS]:
        combine(criterion, table[gap], rest, rest, 0.0)
        present[gap] = common
        return count
    for i in range(gap, count - 1):
        combine(criterion, table[i], table[i + 1], rest, 0.0)
        present[i] = present[i + 1]
    return count - 1


@helper
def listed_value(bins: Bins, column: np.void, entry: int) -> float:
    """A row's value, for a table that has no dense cells."""
    found, first, end = column["common_bin"], column["first_bin"], column["end_bin"]
    for cell in range(bins.spans[entry >> 1, 0], bins.spans[entry >> 1, 1]):
        place = integer(bins.listed[cell])
        found = place if first <= place < end else found
    return bins.levels[found]  # type: ignore[no-any-return]
