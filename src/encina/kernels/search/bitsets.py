"""Count and screen all the cuts of a table at once, where it has few enough to be `Bitsets`.

The histogram is then [class, bit], and holds the counts on one side of each cut. `counts` is the
criterion if it is of unweighted classes. With None, Numba leaves this code out.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from encina.kernels.arrays import (
    ABOVE,
    LANES,
    LOOSE,
    TIED,
    Bins,
    Bitsets,
    Entries,
    Parent,
    Scratch,
    Stretch,
)
from encina.kernels.criteria.base import KernelCriterion
from encina.kernels.criteria.classes import Classes
from encina.kernels.jit.helpers import helper, vectorized
from encina.kernels.jit.primitives import (
    integer,
    local,
    lowest_bit,
    piece,
    prefetch,
    reinterpreted,
    without_lowest_bit,
)
from encina.kernels.jit.vectors import add_bits, multiply_add
from encina.kernels.layout.bitsets import continues
from encina.kernels.routing import AT_LEAST
from encina.model.arrays import ROWS, STATS, WEIGHT, Floats
from encina.model.impurity import class_cost

Singles = NDArray[np.float32]

_AHEAD = 16  # rows
_MOST_IN_A_BYTE = 255
# A cubic within 0.00083 of log2 from 1 to 2. Its constant also takes away the exponent's bias.
_LOG2 = tuple(map(np.float32, (-129.13623207, 3.01116215, -1.02680491, 0.15270028)))
# A rough cost is within twice that for each row, and this much more for each row and class.
_ERROR, _ROUNDING = 0.0018, 4e-6
_ZERO, _INFINITY, _LARGE = map(np.float32, (0, np.inf, 1e30))


@helper
def tally(counts: Classes | None, bitsets: Bitsets, scratch: Scratch, entries: Entries) -> None:
    """Overwrite the histogram with the counts of one row or more."""
    if counts is None:
        return
    rows, words = bitsets.rows, bitsets.rows.shape[1]
    tallies = piece(scratch.tallies, 0, 64 * words * (counts.width() - STATS))
    for start in range(0, len(entries), _MOST_IN_A_BYTE):
        for i in range(start, min(start + _MOST_IN_A_BYTE, len(entries))):
            prefetch(rows, (entries[min(i + _AHEAD, len(entries) - 1)] >> 1) * words)
            own, first = rows[entries[i] >> 1], counts.read_row(entries[i], 0.0) * words
            for word in range(words):
                add_bits(tallies, 64 * (first + word), own[word])
        _move_tallies(tallies, scratch.histogram, start > 0)


@helper
@vectorized
def _move_tallies(tallies: NDArray[np.uint8], histogram: Floats, adding: bool) -> None:
    for i in range(len(tallies)):
        histogram[i], tallies[i] = (histogram[i] if adding else 0.0) + tallies[i], 0


@helper
def screen(
    counts: Classes | None,
    bitsets: Bitsets,
    scratch: Scratch,
    stretch: Stretch,
    parent: Parent,
    enough: float,
) -> Stretch:
    """As `screening.screen`. Costs are rough lower bounds, but exact where they may be least."""
    if counts is None:
        return stretch
    first, end, likeliest = stretch
    size, histogram, leasts = 64 * bitsets.rows.shape[1], scratch.histogram, scratch.leasts
    used = _lanes_in_use(bitsets)
    total, left = parent.total, local(scratch.sums[0], counts.width())
    for label in range(counts.width() - STATS):
        line, every = piece(histogram, label * size, used), np.float32(total[STATS + label])
        _add_class(line, every, scratch.rough, np.float32(label > 0), counts.gini)
    error = np.float32(total[ROWS] * (_ERROR + _ROUNDING * counts.width()))
    ceiling = _rough_costs(bitsets, scratch, stretch, parent, error, counts.gini)
    # With no limits or penalties the cheapest cut wins, so the stretch can shrink to its rivals.
    low, high, cheapest = (end, first, np.inf) if enough > -np.inf else (first, end, np.inf)
    for start in range(0, end, 64):
        word = _at_most(piece(leasts, start, 64), ceiling)
        while word:
            i, word = start + lowest_bit(word), without_lowest_bit(word)
            if not first <= i < end:
                continue
            low, high = min(low, i), max(high, i + 1)
            if leasts[i] == -np.inf:
                continue
            left[ROWS] = left[WEIGHT] = scratch.rough[2 * used + LANES + i]
            for label in range(counts.width() - STATS):
                left[STATS + label] = histogram[label * size + i]
            leasts[i] = cost = counts.cut_cost(left, total)
            likeliest, cheapest = i if cost < cheapest else likeliest, min(cheapest, cost)
            if cost <= enough:
                return Stretch(low, high, likeliest)
    return Stretch(low, high, likeliest)


@helper
def _lanes_in_use(bitsets: Bitsets) -> int:
    """The number of bits, rounded up to whole vectors."""
    return (len(bitsets.places) + LANES - 2) // LANES * LANES


@helper
def _rough_term(count: np.float32, gini: bool) -> Any:
    """`impurity.term` in single precision, with no table or library call."""
    bits = reinterpreted(count, np.float32, np.int32)
    mantissa = reinterpreted(bits & 0x7FFFFF | 0x3F800000, np.int32, np.float32)
    log = multiply_add(multiply_add(_LOG2[3], mantissa, _LOG2[2]), mantissa, _LOG2[1])
    log = multiply_add(log, mantissa, _LOG2[0]) + np.float32(np.int32(bits >> 23))
    return count * (count if gini else log)


@helper
@vectorized
def _add_class(
    line: Floats, every: np.float32, rough: Singles, carried: np.float32, gini: bool
) -> None:
    """Add to the terms on each side of each cut, and to the rows on the first.

    `rough` has those three in turn. Before the last are `LANES` zeros: the rows before any cut.
    """
    for i in range(len(line)):
        own, far, side = np.float32(line[i]), len(line) + i, 2 * len(line) + LANES + i
        rough[i] = multiply_add(carried, rough[i], _rough_term(own, gini))
        rough[far] = multiply_add(carried, rough[far], _rough_term(every - own, gini))
        rough[side] = multiply_add(carried, rough[side], own)


@helper
@vectorized
def _rough_costs(
    bitsets: Bitsets,
    scratch: Scratch,
    stretch: Stretch,
    parent: Parent,
    error: np.float32,
    gini: bool,
) -> float:
    """Fill `scratch.leasts`, and return what the cheapest cut of the stretch costs at most."""
    size, runs, rough = _lanes_in_use(bitsets), bitsets.runs, scratch.rough
    sides, leasts = piece(rough, 2 * size + LANES - 1, size + 1), scratch.leasts
    rows, lowest = np.float32(parent.total[ROWS]), reinterpreted(_LARGE, np.float32, np.int32)
    fewest = np.float32(np.ceil(max(parent.min_leaf, parent.limits.min_weight)))
    first, end = np.int32(stretch.first), np.int32(stretch.end)
    for i in range(size):
        side, before, near, far, run = (
            sides[i + 1],
            sides[i],
            rough[i],
            rough[size + i],
            runs[i + 1],
        )
        rest, loose, follows = rows - side, run & LOOSE != 0, continues(run, runs[i])
        cost = np.float32(class_cost(side, _rough_term(side, gini), near, gini))
        cost += np.float32(class_cost(rest, _rough_term(rest, gini), far, gini))
        occupied = side != (before if follows else _ZERO)
        real = occupied & (not loose) & (side >= fewest) & (rest >= fewest)
        unscreened = loose & occupied | (run & TIED != 0)
        leasts[i] = cost - error if real else -_INFINITY if unscreened else _INFINITY
        most = cost + error if real & (np.int32(i) >= first) & (np.int32(i) < end) else _LARGE
        # Positive floats are in the order of their bits, and only whole numbers' least is quick.
        lowest = min(lowest, reinterpreted(most, np.float32, np.int32))
    return float(reinterpreted(lowest, np.int32, np.float32))


@helper
@vectorized
def _at_most(costs: Floats, ceiling: float) -> int:
    word = np.int64(0)
    for i in range(64):
        word |= np.int64(costs[i] <= ceiling) << i
    return integer(word)


@helper
def take_bin(
    criterion: KernelCriterion,
    bitsets: Bitsets,
    histogram: Floats,
    bit: int,
    sums: Floats,
    rest: Floats,
) -> bool:
    """Move a bin's own counts from `rest` to `sums`, and return whether it has any."""
    size, rows = 64 * bitsets.rows.shape[1], 0.0
    follows = integer(continues(bitsets.runs[bit + 1], bitsets.runs[bit]))
    for label in range(criterion.width() - STATS):
        at = label * size + bit
        sums[STATS + label] = own = histogram[at] - follows * histogram[at - follows]
        rest[STATS + label] -= own
        rows += own
    sums[ROWS] = sums[WEIGHT] = rows
    return rows > 0


@helper
def bit_asking(bins: Bins, column: np.void, split: np.void) -> int:
    """The bit that tells a row's branch, or -1. A cell of the table would be slower to reach."""
    if not len(bins.bitsets.rows) or split["form"] != AT_LEAST or column["blanks"]:
        return -1
    common, places, threshold, found = (
        column["common_bin"],
        bins.bitsets.places,
        split["threshold"],
        -1,
    )
    above = column["has_common"] != 0 and bins.levels[common] < threshold
    bit = integer(column["first_bit"])
    while places[bit] < column["end_bin"]:
        place = places[bit]
        inside = ((bins.runs[place] & ABOVE != 0) == above) & (
            (bins.levels[place] >= threshold) == above
        )
        found, bit = bit if inside else found, bit + 1
    return found
