"""The arrays that kernels work on."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from encina.model.arrays import SPLIT, STATS, Floats, Ints, Records, aligned

# An entry is `row << 1 | bit`. With two classes the bit is the row's class, so that counting
# classes reads memory in order.
Entries = NDArray[np.uint32]
Words = NDArray[np.int64]  # a set of small numbers, a bit for each

# How a column is searched: along its sorted rows, or by counting rows into bins. A bin stands for
# a whole number in a short range, a category, or else one of the values that sorting found.
SORTED, COUNTED, CATEGORIES, RANKED = range(4)
# A bin's run is `column << RUN_BITS`, with a flag if it is above the common value; in no order, as
# a category or a blank is; or may share its value with others. A sorted column's has the last two.
ABOVE, LOOSE, TIED, RUN_BITS = 1, 2, 4, 3
# What its thresholds look like.
DECIMAL, WHOLE, MIDDLE, CLOCK = 0, 1, 2, 3

# What the growing kernel is to do: grow, or only rate the root's columns. Rating alone has no
# kernel of its own, because that would compile nearly all of the same code twice.
GROW, RATE_BEST, RATE_EVERY = 0, 1, 2

# Whole numbers within this range are counted.
FEW_VALUES = 32
MOST_WALKED = 128  # rows of a sorted column that may be searched as one block
LANES = 16  # four-byte numbers in a line of the processor's cache
MOST_CATEGORIES = 65_000  # on a cluster, codes are 16 bits wide

# The histograms that a thread keeps for nodes yet to be split: how many, and their total length.
_MOST_KEPT, _MOST_KEPT_SUMS = 32, 1 << 20
_MOST_UNPACKED = 300_000  # rows

COLUMN = np.dtype(
    [
        ("offset", np.int64),  # where its first cell is
        ("blanks", np.int64),
        ("size", np.int64),  # its distinct values; on a cluster, also the code of a blank
        ("first_member", np.int64),  # its place in `Scratch.members`
        ("first_bin", np.int64),
        ("end_bin", np.int64),
        ("common_bin", np.int64),  # the one that no row lists; if none, one past its values'
        ("has_common", np.int32),
        ("first_bit", np.int32),  # in `Bitsets`
        ("slot", np.int32),  # its line of `order`, if sorted
        ("way", np.int32),
        ("style", np.int32),
        ("ties", np.int32),
        ("pooled", np.int32),  # whether its last category stands for all the rare ones
    ],
    align=True,
)


class Cells(NamedTuple):
    """A dense table, with NaN for blanks and categories as their codes.

    It is flat and read-only, in whichever of the two arrays has its type, so that every layout and
    precision shares one compiled kernel. A sparse table leaves both empty.
    """

    doubles: Floats
    singles: NDArray[np.float32]
    row_step: int


class Bitsets(NamedTuple):
    """A bit for each bin but the common ones. A row sets its bin's, and the rest of that run's.

    So a bit of an ordered column says on which side of a cut the row is.
    """

    rows: Words  # [row, word]
    places: Ints  # each bit's bin, and then the number of bins
    runs: Ints  # -1, then each bit's run, and zeros to the end of the last word


class Bins(NamedTuple):
    """The columns that are not sorted, as a list for each row of the bins that it falls in.

    Each column has a stretch of bins: its values up to the common one, those above that from the
    highest down, and the blanks. Categories simply ascend. A row lists nothing for a column where
    it has the common value. A sorted column has one unused bin.
    """

    spans: NDArray[np.int64]  # [row, 2]: where its list starts and ends in `listed`
    listed: NDArray[np.uint32]
    mean_length: float  # of a row's list
    levels: Floats  # each bin's value
    runs: Ints  # each bin's, and then one of no column
    of_sorted: Words
    # Where a histogram of every value would be too large, each listed cell is a bin of its own,
    # and this holds its row. Otherwise it is empty.
    entries: Entries
    bitsets: Bitsets  # with no rows, unless they are quicker than the lists


class Columns(NamedTuple):
    cells: Cells
    bins: Bins
    info: Records  # of COLUMN
    lines: Ints  # the column of each line of `order` but the first
    # The stretch of columns to rate.
    first: int
    end: int


class Limits(NamedTuple):
    """The rarer rules of growth. Without them, kernels are compiled without their code."""

    directions: NDArray[np.int64]  # 1 if answers may only rise with a column, -1 only fall; or 0
    # scikit-learn's rule: a split on such a column also bounds all the answers below it.
    bounded: bool
    min_weight: float  # of a leaf
    drawn: int  # how many columns each node tries
    random: bool  # whether a column offers one cut at random, instead of its best
    seed: int
    # The bounds at the node that growth starts from.
    low: float = -np.inf
    high: float = np.inf


class NodeLimits(NamedTuple):
    """`Limits` as they stand at one node, for the column being rated."""

    min_weight: float
    low: float
    high: float
    key: int  # the seed of the node's draws
    direction: int
    cut: int  # the only one that may be made, named as in `limits.drawn_cut`


class GrowthParams(NamedTuple):
    """What a split must satisfy, and how splits are compared."""

    min_leaf: int = 1
    min_split: int = 2
    max_depth: int = 2**30
    max_leaves: int = 0  # 0 is no limit; otherwise growth is best first
    min_gain: float = 0.0
    # How much of `impurity.chance_bits` is deducted from ordered columns, and to categories.
    threshold_penalty: float = 0.0
    grouping_penalty: float = 0.0
    ratio: bool = False
    multiway: bool = False
    task: int = GROW
    limits: Limits | None = None


class Parent(NamedTuple):
    """What scoring a cut needs to know about the node that it divides."""

    total: Floats  # its sums
    centre: float
    min_leaf: int
    step: float  # costs are compared in whole steps, so that rounding error cannot break a tie
    limits: NodeLimits


class Stretch(NamedTuple):
    """The part of `Scratch.occupied` that may hold a node's best split."""

    first: int
    end: int
    likeliest: int  # the place of the cheapest cut that a screen found, or -1


class Values(NamedTuple):
    """One column of the table."""

    cells: Cells
    offset: int
    ties: bool  # whether any two rows have the same value


class Marks(NamedTuple):
    """0 or 1 for each row. A byte each is the quickest, while they stay in the cache."""

    cells: NDArray[np.uint8]
    packed: bool  # whether each has only a bit


class Scratch(NamedTuple):
    """One thread's working space."""

    candidates: Records  # of SPLIT: each column's best at the node being rated
    members: Ints
    histogram: Floats  # each bin's sums in turn, zero between uses; see also `search.bitsets`
    touched: Words  # the bins that a node's rows list, empty between uses
    occupied: Ints  # the same, in order; or the shared `Bitsets.places`, never written
    leasts: Floats  # for each of those; see `screen`
    kept: Floats  # [slot, histogram]
    keepers: Ints  # the node whose histogram is in each slot, or -1
    table: Floats  # [group, sums], for one column
    present: Ints  # each group's bin
    sequence: Ints
    keys: Floats
    buckets: Ints
    sides: Ints
    prefixes: Floats  # [block, sums]
    bounds: Floats
    costs: Floats
    sums: Floats  # [4, sums]
    labels: Ints  # see `Classes.at_node`
    tallies: NDArray[np.uint8]  # like a histogram of `Bitsets`, and zero between uses
    rough: NDArray[np.float32]  # see `bitsets._add_class`
    spare: Entries
    marks: Marks

    @classmethod
    def fitting(
        cls,
        rows: int,
        width: int,
        columns: int,
        groups: int,
        members: int,
        bins: Bins | None = None,
    ) -> "Scratch":
        blocks = 2 * math.isqrt(rows) + 64
        groups, packed = groups + 1, rows > _MOST_UNPACKED
        count = len(bins.levels) if bins else 0
        sums = count * width if bins and bins.mean_length and not len(bins.entries) else 0
        bits = 64 * bins.bitsets.rows.shape[1] if bins else 0
        sums = bits * (width - STATS) or sums
        slots = min(_MOST_KEPT, _MOST_KEPT_SUMS // sums) if sums else 0
        return cls(
            np.zeros(columns, SPLIT),
            np.empty(members, np.int32),
            aligned(sums, np.float64, rows, np.zeros),
            np.zeros(count // 64 + 1, np.int64),
            bins.bitsets.places if bins and bits else np.empty(count + 1, np.int32),
            aligned(max(count, bits), np.float64, rows * bool(bits)),
            np.empty((slots, sums)),
            np.empty(slots, np.int32),
            np.empty((groups, width)),
            np.empty(groups, np.int32),
            np.empty(groups, np.int32),
            np.empty(2 * groups),
            np.empty(groups + 1, np.int32),
            np.empty(groups, np.int32),
            np.empty((blocks, width)),
            np.empty(blocks),
            np.empty(max(blocks, MOST_WALKED) + 10 * width),
            np.empty((4, width)),
            np.empty(max(rows, width) + width, np.int32),
            aligned(sums * bool(bits), np.uint8, rows, np.zeros),
            aligned(3 * bits + LANES, np.float32, rows * bool(bits), np.zeros),
            np.empty(rows + 8, np.uint32),
            Marks(np.empty(rows // 8 + 1 if packed else rows, np.uint8), packed),
        )


def flatten(matrix: NDArray[Any]) -> tuple[NDArray[Any], int, int]:
    """A matrix's cells, and the steps between its rows and between its columns."""
    if not matrix.flags.forc or not matrix.flags.aligned:
        matrix = matrix.copy()
    cells = matrix.ravel("K")
    cells.flags.writeable = False
    rows, columns = matrix.shape
    return (cells, columns, 1) if matrix.flags.c_contiguous else (cells, 1, rows)
