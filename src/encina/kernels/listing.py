"""Find the columns of a dense table that have few values, and list each row's uncommon cells.

Nearly all cells are only compared with their column's common value, which a sample suggests. A
cell that differs is counted in a *slot*: each column has one for every value near its common one
or for every category, then one for blanks, and one for any other value. Slots then become bins.
"""

import numpy as np
from numpy.typing import NDArray

from encina.kernels.arrays import CATEGORIES, COUNTED, SORTED, Bins, Cells
from encina.kernels.compiling import kernel
from encina.kernels.encoding import cell_at
from encina.kernels.primitives import integer, unsigned
from encina.model.arrays import Floats, Ints, Records

Counts = NDArray[np.int64]

# Whole numbers within this range are counted instead of sorted.
FEW_VALUES = 32

# A column that may be counted.
WINDOW = np.dtype(
    [
        ("offset", np.int64),
        ("common", np.float64),
        ("origin", np.float64),  # the value of its first slot
        ("size", np.int64),  # its slots for values
        ("first_slot", np.int64),
        ("position", np.int64),
    ]
)


@kernel
def open_windows(sample: Floats, info: Records, windows: Records) -> tuple[int, int]:
    """Returns how many windows and slots. `sample` is [column, value], sorted with blanks last."""
    count = slots = 0
    for position in range(len(info)):
        column, values, window = info[position], sample[position], windows[count]
        filled, fractions = 0, 0
        for value in values:
            filled += integer(value == value)
            fractions += integer(value > np.floor(value))
        common = values[filled >> 1] + 0.0
        if column["way"] == CATEGORIES:
            common = common if filled else 0.0
            window["origin"], window["size"] = 0.0, max(column["size"], 1)
        elif (
            not fractions and values[filled - 1] - values[0] < FEW_VALUES and abs(common) < 2.0**52
        ):
            window["origin"], window["size"] = common - (FEW_VALUES - 1), 2 * FEW_VALUES - 1
        else:
            continue
        window["offset"], window["common"] = column["offset"], common
        window["first_slot"], window["position"] = slots, position
        count, slots = count + 1, slots + window["size"] + 2
    return count, slots


@kernel
def list_slots(
    cells: Cells,
    windows: Records,
    first: int,
    end: int,
    spans: Counts,
    listed: NDArray[np.uint32],
    counts: Counts,
) -> None:
    """List and count the slots of some rows, from where their lists would start if full."""
    written = first * len(windows)
    for row in range(first, end):
        start = written
        for i in range(len(windows)):
            listed[unsigned(written)] = i
            written += integer(cell_at(cells, windows[i]["offset"], row) != windows[i]["common"])
        spans[row, 0], spans[row, 1] = start, written
        for cell in range(start, written):
            window = windows[listed[unsigned(cell)]]
            value, size = cell_at(cells, window["offset"], row), window["size"]
            step = value - window["origin"]
            slot = integer(step) if 0 <= step < size else 0
            if window["origin"] + slot != value:
                slot = size + integer(value == value)
            listed[unsigned(cell)] = slot = window["first_slot"] + slot
            counts[unsigned(slot)] += 1


@kernel
def place_bins(
    info: Records, windows: Records, counts: Counts, bins: Bins, bin_of_slot: Ints
) -> tuple[int, int]:
    """Settle which columns are counted, and give each its bins. Returns the bins and the cells."""
    placed = at = cells = 0
    for position in range(len(info)):
        column = info[position]
        column["first_bin"] = placed
        if at < len(windows) and windows[at]["position"] == position:
            window, at = windows[at], at + 1
            first, size, origin = window["first_slot"], window["size"], window["origin"]
            low = high = common = integer(window["common"] - origin)
            uncommon = counts[first + size]
            for slot in range(size):
                if counts[first + slot]:
                    low, high = min(low, slot), max(high, slot)
                    uncommon += counts[first + slot]
            if column["way"] == CATEGORIES:
                low, high = 0, size - 1
            elif high - low < FEW_VALUES and not counts[first + size + 1]:
                column["way"] = COUNTED
            if column["way"] != SORTED:
                column["low"], column["high"] = origin + low, origin + high
                column["size"], column["blanks"] = high - low + 1, counts[first + size]
                column["common_bin"] = placed + common - low
                cells += uncommon
                for slot in range(low, high + 1):
                    bin_of_slot[first + slot], bins.levels[placed] = placed, origin + slot
                    placed += 1
                if column["blanks"]:
                    bin_of_slot[first + size], bins.levels[placed] = placed, np.nan
                    placed += 1
        if column["way"] == SORTED:
            bins.of_sorted[placed >> 6] |= np.int64(1) << (placed & 63)
            placed += 1
        column["end_bin"] = placed
        for place in range(column["first_bin"], placed):
            bins.columns[place] = position
    return placed, cells


@kernel
def list_bins(spans: Counts, listed: NDArray[np.uint32], bin_of_slot: Ints) -> None:
    """Turn the rows' slots into bins. A negative one is dropped: its column is to be sorted."""
    for row in range(len(spans)):
        written = spans[row, 0]
        for cell in range(written, spans[row, 1]):
            place = bin_of_slot[listed[unsigned(cell)]]
            listed[unsigned(written)] = max(place, 0)
            written += integer(place >= 0)
        spans[row, 1] = written
