"""Give each column its stretch of `Bins`, from the values that it has."""

import numpy as np
from numpy.typing import NDArray

from encina.kernels.arrays import (
    ABOVE,
    CATEGORIES,
    COUNTED,
    DECIMAL,
    FEW_VALUES,
    LOOSE,
    RANKED,
    RUN_BITS,
    SORTED,
    TIED,
    Bins,
)
from encina.kernels.jit.compiling import kernel
from encina.kernels.jit.primitives import integer, piece
from encina.model.arrays import Floats, Ints, Records


@kernel
def group_by_column(by_value: NDArray[np.intp], positions: Ints, ends: Ints, order: Ints) -> None:
    """A stable counting sort. `ends` starts as zeros, one more than the columns."""
    for position in positions:
        ends[position + 1] += 1
    for position in range(1, len(ends)):
        ends[position] += ends[position - 1]
    for item in by_value:
        order[ends[positions[item]]] = item
        ends[positions[item]] += 1


@kernel
def place_bins(
    values: Floats,
    order: Ints,
    ends: Ints,
    commons: Floats,
    info: Records,
    merged: bool,
    bins: Bins,
    places: Ints,
) -> tuple[int, int, int, int]:
    """Write each value's bin in `places`. Equal values share one if they are `merged`.

    A column with no values is to be sorted. The others' values include their common one, unless
    that is NaN for none. Returns the bins in all, those but the common ones, the most in a column,
    and those of categories.
    """
    placed = unlisted = start = widest = members = 0
    for position in range(len(info)):
        column, items = info[position], piece(order, start, ends[position] - start)
        column["first_bin"], start, run = placed, integer(ends[position]), position << RUN_BITS
        column["first_bit"], column["has_common"] = placed - unlisted, 0
        if not len(items):
            column["way"], column["end_bin"] = SORTED, placed + 1
            bins.runs[placed] = run | LOOSE | TIED
            bins.of_sorted[placed >> 6] |= np.int64(1) << (placed & 63)
            placed += 1
            continue
        last, low, high, plain = np.nan, np.inf, -np.inf, True
        distinct, common, top = 0, 0, placed - 1  # `top` is the last bin that is not the blanks'
        for item in items:
            value = values[item]
            new = placed == column["first_bin"] or (value != last and last == last)
            placed += integer(new or not merged)
            places[item], last = placed - 1, value
            if value == value:
                distinct, top = distinct + integer(new), placed - 1
                common = top if value == commons[position] else common
                if abs(value) < np.inf:
                    low, high = min(low, value), max(high, value)
                if value > np.floor(value):
                    column["style"] = DECIMAL
                plain = plain and abs(value) < np.inf and value == np.floor(value)
        ordered = column["way"] != CATEGORIES
        column["has_common"] = commons[position] == commons[position]
        common, unlisted = (
            common if column["has_common"] else top + 1,
            unlisted + column["has_common"],
        )
        # Where each cell has a bin, those of one value cannot be parted.
        tied = TIED * integer(distinct + column["blanks"] < placed - column["first_bin"])
        loose = LOOSE * integer(ordered or placed - column["first_bin"] > 2)
        for item in items:
            place, kind = integer(places[item]), loose
            if ordered and place <= top:
                kind = ABOVE * integer(place > common)
                place = common + 1 + top - place if kind else place
            places[item], bins.levels[place], bins.runs[place] = (
                place,
                values[item],
                run | kind | tied,
            )
        if ordered:
            column["way"] = COUNTED if plain and high - low < FEW_VALUES else RANKED
        column["size"], column["common_bin"], column["end_bin"] = distinct, common, placed
        column["first_member"], widest = members, max(widest, placed - column["first_bin"])
        members += 0 if ordered else distinct
    bins.runs[placed] = len(info) << RUN_BITS
    return placed, placed - unlisted, widest, members
