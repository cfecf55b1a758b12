"""Count and screen all the cuts of a table at once, where it has few enough to be `Bitsets`.

The histogram is then [class, bit], and holds the count on one side of each cut. Every loop over
the bits takes vector instructions. `counts` is the criterion if it is of unweighted classes. With
None, Numba leaves this code out.
"""

import numpy as np
from numpy.typing import NDArray

from encina.kernels.arrays import ABOVE, LOOSE, TIED, Bins, Bitsets, Entries, Parent, Scratch
from encina.kernels.criteria.base import KernelCriterion
from encina.kernels.criteria.classes import Classes
from encina.kernels.jit.helpers import helper, vectorized
from encina.kernels.jit.primitives import (
    add_bits,
    integer,
    local,
    lowest_bit,
    multiply_add,
    nth,
    piece,
    prefetch,
    reinterpreted,
    without_lowest_bit,
)
from encina.model.arrays import ROWS, STATS, WEIGHT, Floats, Ints
from encina.model.impurity import class_cost

_AHEAD = 16  # rows
_MOST_IN_A_BYTE = 255
# A cubic that is within 0.00083 of log2 from 1 to 2. Its constant also removes the exponent's bias.
_LOG2 = tuple(map(np.float32, (-129.13623207, 3.01116215, -1.02680491, 0.15270028)))
# For each row, twice that error; and for each row and class, what single precision may lose.
_ERROR, _ROUNDING = 0.0018, 4e-6
_ZERO, _NONE, _INFINITY = map(np.float32, (0, 1e30, np.inf))
_PAD = 16
Singles = NDArray[np.float32]


@helper
def tally(counts: Classes | None, bitsets: Bitsets, scratch: Scratch, entries: Entries) -> None:
    """Overwrite the histogram with these rows' counts."""
    if counts is None:
        return
    rows, words, histogram = bitsets.rows, bitsets.rows.shape[1], scratch.histogram
    tallies = piece(scratch.tallies, 0, 64 * words * (counts.width() - STATS))
    for start in range(0, len(entries), _MOST_IN_A_BYTE):
        for i in range(start, min(start + _MOST_IN_A_BYTE, len(entries))):
            prefetch(rows, (entries[min(i + _AHEAD, len(entries) - 1)] >> 1) * words)
            first = counts.read_row(entries[i], 0.0) * words
            for word in range(words):
                add_bits(tallies, 64 * (first + word), rows[entries[i] >> 1, word])
        _move_tallies(tallies, histogram, 1.0 if start else 0.0)


@helper
@vectorized
def _move_tallies(tallies: NDArray[np.uint8], histogram: Floats, earlier: float) -> None:
    for i in range(len(tallies)):
        histogram[i], tallies[i] = earlier * histogram[i] + tallies[i], 0


@helper
def _rough_term(count: np.float32, gini: bool) -> np.float32:
    """`impurity.term`, with no table or library call."""
    bits = reinterpreted(count, np.float32, np.int32)
    mantissa = reinterpreted(bits & 0x7FFFFF | 0x3F800000, np.int32, np.float32)
    log = multiply_add(multiply_add(_LOG2[3], mantissa, _LOG2[2]), mantissa, _LOG2[1])
    log = multiply_add(log, mantissa, _LOG2[0]) + np.float32(np.int32(bits >> 23))
    return count * (count if gini else log)


@helper
@vectorized
def _add_class(line: Floats, every: np.float32, rough: Singles, earlier: np.float32, gini: bool) -> None:
    """Add to the sums of terms on each side of each cut, and to the rows on the first."""
    size = len(line)
    for i in range(size):
        own, far, side = np.float32(line[i]), size + i, 2 * size + _PAD + i
        rough[i] = multiply_add(earlier, rough[i], _rough_term(own, gini))
        rough[far] = multiply_add(earlier, rough[far], _rough_term(every - own, gini))
        rough[side] = multiply_add(earlier, rough[side], own)


@helper
@vectorized
def _rough_costs(
    runs: Ints, scratch: Scratch, first: int, end: int, parent: Parent, error: np.float32, gini: bool
) -> np.float32:
    """Fill `leasts`, and start `rough` with what each real cut costs at most. Returns the least."""
    size, rough, leasts = len(runs) >> 6 << 6, scratch.rough, scratch.leasts
    rows, lowest = np.float32(parent.total[ROWS]), np.int32(2**31 - 1)
    fewest = np.float32(np.ceil(max(parent.min_leaf, parent.limits.min_weight)))
    for i in range(size):
        side, before, run = rough[2 * size + _PAD + i], rough[2 * size + _PAD + i - 1], runs[i + 1]
        near, far, rest, loose = rough[i], rough[size + i], rows - side, run & LOOSE != 0
        follows = (run == runs[i]) & ~loose
        cost = np.float32(class_cost(side, _rough_term(side, gini), near, gini))
        cost += np.float32(class_cost(rest, _rough_term(rest, gini), far, gini))
        occupied = side != (before if follows else _ZERO)
        real = occupied & ~loose & (side >= fewest) & (rest >= fewest)
        unscreened = loose & occupied | (run & TIED != 0)
        leasts[i] = cost - error if real else -_INFINITY if unscreened else _INFINITY
        rough[i] = cost = cost + error if real & (i >= first) & (i < end) else _NONE
        # Positive floats are in the order of their bits, and only whole numbers' least is quick.
        lowest = min(lowest, reinterpreted(cost, np.float32, np.int32))
    return reinterpreted(lowest, np.int32, np.float32)


@helper
@vectorized
def _at_most(costs: Singles, ceiling: np.float32) -> int:
    word = np.int64(0)
    for i in range(64):
        word |= np.int64(costs[i] <= ceiling) << i
    return word


@helper
def screen(
    counts: Classes | None,
    bitsets: Bitsets,
    scratch: Scratch,
    first: int,
    end: int,
    parent: Parent,
    enough: float,
) -> tuple[int, int]:
    """As `screening.screen`. Costs are rough lower bounds, but exact where they may be least."""
    if counts is None:
        return end, -1
    size, total, gini, runs = 64 * bitsets.rows.shape[1], parent.total, counts.gini, bitsets.runs
    rough, leasts = scratch.rough, scratch.leasts
    for label in range(counts.width() - STATS):
        line, every = nth(scratch.histogram, label, size), np.float32(total[STATS + label])
        _add_class(line, every, rough, np.float32(label > 0), gini)
    error = np.float32(total[ROWS] * (_ERROR + _ROUNDING * counts.width()))
    lowest = _rough_costs(runs, scratch, first, end, parent, error, gini)
    ceiling = np.float32(min(lowest + 2 * error, _NONE / 2))
    left, cheapest, likeliest = local(scratch.sums[0], counts.width()), np.inf, -1
    for start in range(0, size, 64):
        word = _at_most(piece(rough, start, 64), ceiling)
        while word:
            i, word = start + lowest_bit(word), without_lowest_bit(word)
            left[ROWS] = left[WEIGHT] = rough[2 * size + _PAD + i]
            for label in range(counts.width() - STATS):
                left[STATS + label] = scratch.histogram[label * size + i]
            leasts[i] = exact = counts.cut_cost(left, total)
            if exact <= enough:
                return i + 1, i
            likeliest, cheapest = i if exact < cheapest else likeliest, min(cheapest, exact)
    return end, likeliest


@helper
def read_bin(
    criterion: KernelCriterion, bitsets: Bitsets, scratch: Scratch, bit: int, sums: Floats, rest: Floats
) -> bool:
    """Move a bin's own counts from `rest` to `sums`, and return whether it has any."""
    size, run, rows = 64 * bitsets.rows.shape[1], bitsets.runs[bit + 1], 0.0
    follows = integer((run == bitsets.runs[bit]) & (run & LOOSE == 0))
    for label in range(criterion.width() - STATS):
        at = label * size + bit
        sums[STATS + label] = own = scratch.histogram[at] - follows * scratch.histogram[at - follows]
        rest[STATS + label] -= own
        rows += own
    return rows > 0


@helper
def bit_asking(bins: Bins, column: np.void, threshold: float) -> int:
    """The bit that tells whether an ordered column with no blanks reaches a threshold, or -1."""
    common, places, found = column["common_bin"], bins.bitsets.places, -1
    above = common < column["end_bin"] and bins.levels[common] < threshold
    bit = integer(column["first_bit"])
    while places[bit] < column["end_bin"]:
        place = places[bit]
        inside = (bins.runs[place] & ABOVE == above) & ((bins.levels[place] >= threshold) == above)
        found, bit = bit if inside else found, bit + 1
    return found
