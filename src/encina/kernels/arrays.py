"""The arrays that kernels work on."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from encina.model.arrays import SPLIT, Floats, Ints, Records

# An entry is `row << 1 | bit`. With two classes the bit is the row's class, so that counting
# classes reads memory in order.
Entries = NDArray[np.uint32]
Codes = NDArray[np.uint16]

# How a column is searched: along its sorted rows, or by counting rows into few groups.
SORTED, COUNTED, CATEGORIES = 0, 1, 2
# What its thresholds look like.
DECIMAL, WHOLE, MIDDLE, CLOCK = 0, 1, 2, 3

# What the growing kernel is to do: grow, or only rate the root's columns. Rating alone has no
# kernel of its own, because that would compile nearly all of the same code twice.
GROW, RATE_BEST, RATE_EVERY = 0, 1, 2

MOST_CATEGORIES = 65_000  # codes are 16 bits wide

COLUMN = np.dtype(
    [
        ("low", np.float64),  # the finite range; a counted value is `low + code`
        ("high", np.float64),
        ("offset", np.int64),  # where its first cell is
        ("blanks", np.int64),
        ("size", np.int64),  # distinct values if sorted; else codes, and the code of a blank
        ("first_member", np.int64),  # its place in `Scratch.members`
        ("slot", np.int32),  # its line of `order` if sorted, else of `codes`
        ("way", np.int32),
        ("style", np.int32),
        ("ties", np.int32),
    ],
    align=True,
)


class Columns(NamedTuple):
    """A table of float64, with NaN for blanks and categories as their codes."""

    # Flat and read-only, so that row-major and column-major tables share one compiled kernel.
    cells: Floats
    row_step: int
    info: Records  # of COLUMN
    codes: Codes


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


class Parent(NamedTuple):
    """What scoring a cut needs to know about the node that it divides."""

    total: Floats  # its sums
    centre: float
    min_leaf: int
    step: float  # costs are compared in whole steps, so that rounding error cannot break a tie


class Values(NamedTuple):
    """One column of the table: a row's value is `cells[row * step]`."""

    cells: Floats
    step: int
    ties: bool  # whether any two rows have the same value


class Scratch(NamedTuple):
    """One thread's working space."""

    candidates: Records  # of SPLIT: each column's best at the node being rated
    members: Ints
    table: Floats  # [code, sums], all zero between uses
    present: Ints
    sequence: Ints
    keys: Floats
    buckets: Ints
    sides: Ints
    prefixes: Floats  # [block, sums]
    bounds: Floats
    costs: Floats
    sums: Floats  # [3, sums]
    spare: Entries
    marks: Entries  # a bit per row

    @classmethod
    def fitting(cls, rows: int, width: int, columns: int, groups: int, members: int) -> "Scratch":
        blocks = 2 * math.isqrt(rows) + 64
        groups += 1
        return cls(
            np.zeros(columns, SPLIT),
            np.empty(members, np.int32),
            np.zeros((groups, width)),
            np.empty(groups, np.int32),
            np.empty(groups, np.int32),
            np.empty(2 * groups),
            np.empty(groups + 1, np.int32),
            np.empty(groups, np.int32),
            np.empty((blocks, width)),
            np.empty(blocks),
            np.empty(blocks + 8 * width),
            np.empty((3, width)),
            np.empty(rows + 1, np.uint32),
            np.empty(rows // 32 + 1, np.uint32),
        )


def flatten(matrix: Floats) -> tuple[Floats, int, int]:
    """A matrix's cells, and the steps between its rows and between its columns."""
    if not matrix.flags.forc or not matrix.flags.aligned:
        matrix = matrix.copy()
    cells = matrix.ravel("K")
    cells.flags.writeable = False
    rows, columns = matrix.shape
    return (cells, columns, 1) if matrix.flags.c_contiguous else (cells, 1, rows)
