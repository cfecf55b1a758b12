"""Columns kept as small codes, and their sums per node and code.

`codes` is [column, row]. A table of sums has a stretch of lines for each column, starting at
`first_lines[column]`, with one line per code. `rows[i]` adds to the cell `places[i]` of line 0.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from encina.kernels.jit.compiling import kernel
from encina.kernels.jit.primitives import integer
from encina.model.arrays import Floats

Positions = NDArray[np.int64]


@kernel
def find_bins(
    values: NDArray[Any], starts: NDArray[Any], lanes: Positions, codes: NDArray[Any]
) -> None:
    """Write the position of the last of the ascending `starts` that each value reaches, or 0.

    The search finds one bit at a time, with no branch to mispredict. As many searches as there
    are `lanes` advance together, so that each one's wait for memory overlaps the others'.
    """
    last, top = len(starts) - 1, 1
    while 2 * top <= last:
        top *= 2
    for first in range(0, len(values), len(lanes)):
        own, found, half = values[first : first + len(lanes)], codes[first:], top
        for lane in range(len(own)):
            lanes[lane] = 0
        while half:
            for lane in range(len(own)):
                probe = min((2 * lanes[lane] + 1) * half, last)
                lanes[lane] = 2 * lanes[lane] + (own[lane] >= starts[probe])
            half >>= 1
        for lane in range(len(own)):
            found[lane] = min(lanes[lane], last)


@kernel
def decode(
    codes: NDArray[Any], start: int, columns: Positions, blanks: Positions, out: Floats
) -> None:
    """Write some columns' codes from row `start` on as the numbers that a tree compares."""
    for i in range(len(columns)):
        line, blank, numbers = codes[columns[i], start:], blanks[columns[i]], out[i]
        for row in range(len(numbers)):
            numbers[row] = np.nan if line[row] == blank else float(line[row])


@kernel
def count_rows(
    codes: NDArray[Any],
    rows: Positions,
    places: Positions,
    first_lines: Positions,
    width: int,
    table: NDArray[np.uint32],
) -> None:
    for column in range(len(codes)):
        line, cells = codes[column], table[first_lines[column] * width :]
        for i in range(len(rows)):
            cells[places[i] + integer(line[rows[i]]) * width] += 1


@kernel
def add_amounts(
    codes: NDArray[Any],
    rows: Positions,
    places: Positions,
    first_lines: Positions,
    width: int,
    table: Floats,
    amounts: Floats,
    summed: int,
) -> None:
    """Add each row's first `summed` amounts to consecutive cells; of the rest, keep the largest."""
    for column in range(len(codes)):
        line, cells = codes[column], table[first_lines[column] * width :]
        for i in range(len(rows)):
            own = cells[places[i] + integer(line[rows[i]]) * width :]
            for k in range(summed):
                own[k] += amounts[i, k]
            for k in range(summed, amounts.shape[1]):
                own[k] = max(own[k], amounts[i, k])
