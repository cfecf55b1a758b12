"""Read a matrix of features, whether it is float64, float32 or a SciPy CSR matrix."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from encina.kernels.arrays import flatten
from encina.kernels.jit.compiling import kernel_of
from encina.kernels.routing import find_leaves
from encina.model.arrays import Floats, Ints, TreeArrays
from encina.runtime.threads import ALONE, ThreadPool

Matrix = Any  # [row, feature]; SciPy is optional, so its type cannot be named

# No more of a matrix than this is converted at once.
_CELLS_AT_ONCE = 1 << 18
_SAMPLE_ROWS = 200
_MOST_LINES = 64


def dense(part: Matrix) -> NDArray[Any]:
    return part if isinstance(part, np.ndarray) else part.toarray()


def column(matrix: Matrix, position: int, rows: NDArray[np.integer]) -> Floats:
    return np.asarray(dense(matrix[:, position : position + 1])[:, 0][rows], np.float64)


def lines(matrix: Matrix) -> Floats:
    """[line, row], to tell rows apart. A wide sparse matrix has several columns mixed in each."""
    if not isinstance(matrix, np.ndarray) and (count := matrix.shape[1]) > _MOST_LINES:
        positions = np.arange(count)
        mixing = (np.log(positions + 2.5), positions % _MOST_LINES, np.arange(count + 1))
        matrix = matrix @ type(matrix)(mixing, shape=(count, _MOST_LINES))
    return np.asarray(dense(matrix), np.float64).T


def order_statistics(matrix: Matrix, columns: list[int], trim: int) -> Floats:
    """[column, 3]: of the finite cells, the least and greatest but `trim`, and the upper quartile.

    An even spread of a few hundred rows places them well enough. NaN where there are too few.
    """
    some = matrix[:: matrix.shape[0] // _SAMPLE_ROWS + 1]
    lines = np.ascontiguousarray(dense(some[:, columns]).T, np.float64)
    lines.sort()
    found = np.empty((len(columns), 3))
    _pick_ends(lines, trim, found)
    return found


@kernel_of(lambda lines, _trim, _found: 10 * len(lines))
def _pick_ends(lines: Floats, trim: int, found: Floats) -> None:
    for i in range(len(lines)):
        line, first, end = lines[i], 0, lines.shape[1]
        while end and not line[end - 1] < np.inf:
            end -= 1
        while first < end and line[first] == -np.inf:
            first += 1
        found[i, 0] = found[i, 1] = found[i, 2] = np.nan
        if end - first > 2 * trim:
            found[i, 0], found[i, 1] = line[first + trim], line[end - 1 - trim]
            found[i, 2] = line[min(first + (end - first) * 3 // 4, end - 1 - trim)]


def leaves_of(
    tree: TreeArrays, matrix: Matrix, rows: NDArray[np.integer], pool: ThreadPool = ALONE
) -> Ints:
    """Where each of these rows ends up."""
    leaves, places = np.empty(len(rows), np.int32), np.arange(matrix.shape[1])
    steps = tree.steps()
    if not isinstance(matrix, np.ndarray):
        used = np.unique(steps["column"])
        matrix, places[used] = matrix[:, used], np.arange(len(used))
    ready = isinstance(matrix, np.ndarray) and matrix.dtype == np.float64 and matrix.flags.forc
    at_once = len(rows) + 1 if ready else _CELLS_AT_ONCE // matrix.shape[1] + 1

    def route_share(share: range) -> None:
        for start in share[::at_once]:
            own = slice(start, min(start + at_once, share.stop))
            part = matrix if ready else np.asarray(dense(matrix[rows[own]]), np.float64)
            cells, row_step, column_step = flatten(part)
            starts = (rows[own] if ready else np.arange(len(part))) * np.int64(row_step)
            find_leaves(tree, cells, places * column_step, starts, leaves[own], steps)

    pool.for_step(2 * len(rows)).share(route_share, len(rows))
    return leaves
