"""Sort the rows of each column that has many values, once."""

import numpy as np
from numpy.typing import NDArray

from encina.kernels.arrays import DECIMAL, Cells, Entries
from encina.kernels.jit.compiling import kernel
from encina.kernels.jit.helpers import helper
from encina.kernels.jit.primitives import integer, piece, prefetch, reinterpreted
from encina.model.arrays import Floats, Ints, Records

Keys = NDArray[np.uint64]

# Rows are visited in tiles, so that a row-major table is read from memory only once.
_TILE = 256
_UNSETTLED = -1  # a column's `ties`, if its keys lack some of its values' bits
_SIGN = np.uint64(1 << 63)
_ALL = np.uint64(2**64 - 1)


@helper
def cell_at(cells: Cells, offset: int, row: int) -> float:
    """A row's value in the column that starts at `offset`."""
    place = offset + row * cells.row_step
    return np.float64(cells.singles[place]) if len(cells.singles) else cells.doubles[place]


@helper
def prefetch_cell(cells: Cells, offset: int, row: int) -> None:
    if len(cells.singles):
        prefetch(cells.singles, offset + row * cells.row_step)
    else:
        prefetch(cells.doubles, offset + row * cells.row_step)


@helper
def sort_by(keys: Floats, items: Ints, count: int) -> None:
    """Shell sort both arrays by key, then by item. NumPy's sorts would allocate."""
    gap = 1
    while gap * 4 < count:
        gap = gap * 9 // 4 + 2
    while gap:
        for last in range(gap, count):
            key, item, i = keys[last], items[last], last
            while i >= gap and (
                keys[i - gap] > key or (keys[i - gap] == key and items[i - gap] > item)
            ):
                keys[i], items[i] = keys[i - gap], items[i - gap]
                i -= gap
            keys[i], items[i] = key, item
        gap = (gap * 4 - 5) // 9 if gap > 1 else 0


@kernel
def pack_keys(
    cells: Cells,
    info: Records,
    chosen: Ints,
    entries: Entries,
    mask: int,
    keys: Keys,
) -> None:
    """Pack each value's leading bits above its entry, as integers that sort like the values."""
    rows, leading = len(entries), ~np.uint64(mask)
    for start in range(0, rows, _TILE):
        for i in range(len(chosen)):
            column, count = info[chosen[i]], min(_TILE, rows - start)
            line, own = piece(keys[i], start, count), piece(entries, start, count)
            offset, fractions, lost = column["offset"], 0, np.uint64(0)
            # Once the cells are side by side, the rest takes vector instructions.
            for row in range(count):
                line[row] = reinterpreted(
                    cell_at(cells, offset, start + row), np.float64, np.uint64
                )
            for row in range(count):
                # Adding zero turns -0.0 into 0.0.
                value = reinterpreted(line[row], np.uint64, np.float64) + 0.0
                fractions += integer(value > np.floor(value))
                bits = reinterpreted(value, np.float64, np.uint64)
                lost |= bits & ~leading
                key = ~bits if bits & _SIGN else bits | _SIGN
                key = key if value == value else _ALL
                line[row] = key & leading | own[row]
            if fractions:
                column["style"] = DECIMAL
            if lost:
                column["ties"] = _UNSETTLED


@kernel
def unpack_keys(
    cells: Cells,
    info: Records,
    chosen: Ints,
    mask: int,
    keys: Keys,
    order: Entries,
    run_values: Floats,
    run_places: Ints,
) -> None:
    """Write sorted keys out as entries, settling the runs whose leading bits are equal."""
    rows, trailing = keys.shape[1], np.uint64(mask)
    for i in range(len(chosen)):
        column, line = info[chosen[i]], keys[i]
        entries, offset = order[column["slot"]], column["offset"]
        for place in range(rows):
            entries[place] = line[place] & trailing
        filled = rows
        while filled and line[filled - 1] | trailing == _ALL:
            filled -= 1
        alike = 0
        for place in range(1, filled):
            alike += integer(line[place] ^ line[place - 1] <= trailing)
        settled = column["ties"] != _UNSETTLED or not alike
        distinct, end = (filled - alike, filled) if settled else (filled, 1)
        while end < filled:
            if line[end] ^ line[end - 1] <= trailing:
                start = end - 1
                while end < filled and line[end] ^ line[start] <= trailing:
                    end += 1
                for place in range(end - start):
                    run_values[place] = cell_at(cells, offset, integer(entries[start + place] >> 1))
                distinct -= _settle(
                    entries[start:end], line[start:end], trailing, run_values, run_places
                )
            end += 1
        column["blanks"], column["size"], column["ties"] = (
            rows - filled,
            distinct,
            distinct < filled,
        )


@helper
def _settle(entries: Entries, keys: Keys, trailing: np.uint64, values: Floats, places: Ints) -> int:
    """Put a run in the order of its whole values. Returns how many repeat an earlier one."""
    count, unsorted, repeats = len(entries), 0, 0
    for i in range(1, count):
        unsorted += values[i] < values[i - 1]
    if unsorted:
        for i in range(count):
            places[i] = i
        sort_by(values, places, count)
        for i in range(count):
            entries[i] = keys[places[i]] & trailing
    for i in range(1, count):
        repeats += values[i] == values[i - 1]
    return repeats


@kernel
def select(order: Entries, kept: NDArray[np.bool_], out: Entries) -> None:
    """Copy the entries of the kept rows, still in order, so that every fold reuses one sort."""
    for slot in range(len(order)):
        source, line = order[slot], out[slot]
        read = written = 0
        while written < len(line):
            line[written] = source[read]
            written += integer(kept[source[read] >> 1])
            read += 1
