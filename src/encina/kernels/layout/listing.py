"""Find the columns of a dense table that have few values, and list each row's uncommon cells.

Nearly all cells are only compared with their column's common value, which a sample suggests. One
that differs is found in its column's hash table, or added to it, and listed by its *slot* there.
A table is followed by a slot for blanks. Slots then become bins.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from encina.kernels.arrays import CATEGORIES, FEW_VALUES, LANES, Cells, Words
from encina.kernels.jit.compiling import kernel
from encina.kernels.jit.helpers import helper, unrolled
from encina.kernels.jit.primitives import (
    exchanged,
    integer,
    latest,
    lowest_bit,
    piece,
    reinterpreted,
    without_lowest_bit,
)
from encina.kernels.layout.encoding import cell_at, prefetch_cell
from encina.model.arrays import Floats, Ints, Records

Counts = NDArray[np.int64]

EMPTY = -(2**63)  # the bits of -0.0, which is stored as 0.0
# A column's hash table. Once it is full it takes no more probes, and the column is to be sorted.
TABLE = np.dtype([(name, np.int64) for name in ("first", "size", "shift", "probes")])

_MIXER = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)


class Tables(NamedTuple):
    tables: Records  # of TABLE; with no size if the column is not tried
    commons: Floats  # NaN if it has none
    tried: Words


@kernel
def plan_tables(
    sample: Floats, rows: int, info: Records, most: int, plan: Tables
) -> tuple[int, int]:
    """Make room for `most` values where a column seems to have no more.

    `sample` is [column, value], sorted with blanks last. Returns the slots, and the columns tried.
    """
    slots, tried, unlisted, categories, drawn = 0, 0, 0, False, sample.shape[1]
    for position in range(len(info)):
        column, values, table = info[position], sample[position], plan.tables[position]
        common, filled, fractions, repeats, streak, longest = 0.0, 0, 0, 0, 0, 0
        while filled < drawn and values[filled] == values[filled]:
            streak = streak + 1 if filled and values[filled] == values[filled - 1] else 1
            if streak > longest:
                common, longest = values[filled] + 0.0, streak
            fractions += integer(values[filled] > np.floor(values[filled]))
            filled, repeats = filled + 1, repeats + integer(streak > 1)
        others, wanted = filled - longest, 0
        if column["way"] == CATEGORIES:
            wanted, categories = column["size"] + 1, True
        elif filled and not fractions and values[filled - 1] - values[0] < FEW_VALUES:
            # A large table can afford room for what a constant sample may have missed.
            wanted = max(most if not others and 64 * most <= rows else 0, FEW_VALUES)
        elif 3 * others < drawn and others * rows < 8 * most * drawn:
            wanted = 4 * most  # few rows will list it
        elif (repeats + 1 - longest) * most > others * others:
            wanted = most
        # Lists of one length are quicker to walk, so a value must be common indeed to be left out.
        rare = column["way"] != CATEGORIES and 3 * longest < drawn
        plan.commons[position], bits = np.nan if rare else common, integer(wanted > 0)
        unlisted += longest if wanted and not rare else 0
        while 1 << bits < 2 * wanted:
            bits += 1
        table["first"], table["shift"] = slots, 64 - bits
        table["size"] = table["probes"] = (1 << bits) * integer(wanted > 0)
        plan.tried[position >> 6] |= np.int64(wanted > 0) << (position & 63)
        slots, tried = slots + table["size"] + 1, tried + integer(wanted > 0)
    # A loop of uneven length is mispredicted, which costs more than a few cells do.
    if not categories and 4 * unlisted < drawn * tried:
        for position in range(len(info)):
            plan.commons[position] = np.nan
    return slots, tried


@helper
def mixed(state: np.uint64, word: int) -> np.uint64:
    """A hash whose leading bits depend on all of the word's."""
    bits: np.uint64 = state ^ reinterpreted(word, np.int64, np.uint64)
    return (bits ^ bits >> _HALF) * _MIXER


@helper
def _slot_of(keys: Counts, table: np.void, value: float) -> int:
    """Threads share the tables, so a value's slot depends on them. Its bin does not."""
    key = integer(reinterpreted(value, np.float64, np.int64))
    start = integer(mixed(np.uint64(0), key) >> np.uint64(table["shift"]))
    if keys[table["first"] + start] == key:
        return integer(table["first"] + start)
    if value != value:
        return integer(table["first"] + table["size"])
    for probe in range(table["probes"]):
        slot = table["first"] + (start + probe & table["size"] - 1)
        if latest(keys, slot) == EMPTY:
            exchanged(keys, slot, EMPTY, key)
        if latest(keys, slot) == key:
            return integer(slot)
    if table["probes"]:
        table["probes"] = 0
    return integer(table["first"])


@helper
@unrolled
def _compare(
    cells: Floats, start: int, row_step: int, step: int, commons: Floats, tried: int, words: Words
) -> None:
    """For each of some rows, which `tried` columns differ from their `commons`.

    The inner loop follows the cells in memory, and so takes a few vector instructions.
    """
    for row in range(len(words)):
        word = np.int64(0)
        for i in range(len(commons) if step == 1 else 0):
            word |= np.int64(cells[start + row * row_step + i] != commons[i]) << i
        words[row] = word & tried
    while tried and step != 1:
        i, tried = lowest_bit(tried), without_lowest_bit(tried)
        line, common = piece(cells, start + i * step, len(words)), commons[i]
        for row in range(len(words)):
            words[row] |= np.int64(line[row] != common) << i


@kernel
def list_slots(
    cells: Cells,
    step: int,
    plan: Tables,
    keys: Counts,
    rows: tuple[int, int],
    written: int,
    spans: Counts,
    listed: NDArray[np.uint32],
    blanks: Counts,
    differing: Words,
) -> int:
    """List a stretch of `rows` from `written` on, and count `blanks`. Returns where it ended.

    `step` is from a cell to the next column's. `differing` is room for [64 columns, some rows].
    """
    for top in range(rows[0], rows[1], differing.shape[1]):
        count = min(differing.shape[1], rows[1] - top)
        for first in range(0, len(plan.commons), 64):
            commons = piece(plan.commons, first, min(64, len(plan.commons) - first))
            start, tried = top * cells.row_step + first * step, integer(plan.tried[first >> 6])
            words = piece(differing[first >> 6], 0, count)
            if len(cells.singles):
                _compare(cells.singles, start, cells.row_step, step, commons, tried, words)  # type: ignore[arg-type]
            else:
                _compare(cells.doubles, start, cells.row_step, step, commons, tried, words)
        for row in range(top, top + count):
            spans[row, 0] = written
            for position in range(0, len(plan.commons) if step == 1 else 0, LANES):
                prefetch_cell(cells, position, row + count)  # while this row keeps us busy
            for first in range(0, len(plan.commons), 64):
                word = integer(differing[first >> 6, row - top])
                while word:
                    position = first + lowest_bit(word)
                    word = without_lowest_bit(word)
                    value = cell_at(cells, position * step, row) + 0.0
                    table = plan.tables[position]
                    listed[written] = _slot_of(keys, table, value)
                    written += 1
                    if value != value:
                        blanks[position] += 1
            spans[row, 1] = written
    return written


@kernel
def gather_values(
    plan: Tables, info: Records, keys: Counts, values: Floats, positions: Ints, slots: Ints
) -> int:
    """Write out the values of the tables that are at most half full. Returns how many."""
    count = 0
    for position in range(len(info)):
        column, table, start = info[position], plan.tables[position], count
        if not table["size"]:
            continue
        _slot_of(keys, table, plan.commons[position])
        for code in range(column["size"] if column["way"] == CATEGORIES else 0):
            _slot_of(keys, table, float(code))
        for slot in range(table["first"], table["first"] + table["size"] + 1):
            values[count] = reinterpreted(keys[slot], np.int64, np.float64)
            positions[count], slots[count] = position, slot
            count += integer(keys[slot] != EMPTY)
        values[count] = np.nan
        count = start if 2 * (count - start) > table["size"] else count + (column["blanks"] > 0)
    return count


@kernel
def list_bins(spans: Counts, listed: NDArray[np.uint32], bin_of_slot: Ints) -> int:
    """Turn the rows' slots into bins, dropping those of sorted columns. Returns how many stay."""
    total = 0
    for row in range(len(spans)):
        written = spans[row, 0]
        for cell in range(written, spans[row, 1]):
            place = bin_of_slot[listed[cell]]
            listed[written] = max(place, 0)
            written += integer(place >= 0)
        spans[row, 1] = written
        total += written - spans[row, 0]
    return total
