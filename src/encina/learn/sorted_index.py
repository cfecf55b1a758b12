"""Training rows in the form that the kernels search."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from encina.kernels.arrays import (
    SORTED,
    Cells,
    Columns,
    Entries,
    Scratch,
    flatten,
)
from encina.kernels.criteria.base import KernelCriterion
from encina.kernels.criteria.classes import Classes
from encina.kernels.layout import encoding
from encina.kernels.matrices import Matrix
from encina.learn.bins import dense_bins, sparse_bins
from encina.model.arrays import Ints, Records
from encina.runtime.threads import ThreadPool

# Columns are sorted a few at a time: enough to share each read of a row, and few enough to keep
# the keys small beside the table.
_FEWEST_AT_ONCE, _KEYS_AT_ONCE = 5, 100_000
_NO_DOUBLES, _NO_SINGLES = (flatten(np.empty((0, 0), dtype))[0] for dtype in "df")


@dataclass(frozen=True, eq=False)
class SortedIndex:
    """Some rows of a table. Growing a tree on them partitions `order` in place."""

    criterion: KernelCriterion
    columns: Columns
    order: Entries
    table_rows: int
    most_groups: int
    all_members: int

    @property
    def rows(self) -> int:
        return int(self.order.shape[1])

    @property
    def cells(self) -> int:
        return self.rows * len(self.columns.info)

    @property
    def width(self) -> int:
        return self.criterion.width()

    def row_numbers(self, start: int = 0, rows: int | None = None) -> NDArray[np.uint32]:
        return self.order[0, start:][:rows] >> np.uint32(1)

    def only(self, first: int, count: int = 1) -> SortedIndex:
        """The same rows, with just these columns to rate."""
        return replace(self, columns=self.columns._replace(first=first, end=first + count))

    def scratch(self) -> Scratch:
        columns = len(self.columns.info)
        return Scratch.fitting(
            self.table_rows,
            self.width,
            columns,
            self.most_groups,
            self.all_members,
            self.columns.bins,
        )

    def stretch(self, start: int = 0, rows: int | None = None) -> SortedIndex:
        """A copy of one node's rows; by default, of them all."""
        return replace(self, order=self.order[:, start:][:, :rows].copy())

    def subset(self, kept: NDArray[np.bool_]) -> SortedIndex:
        """A copy of the rows marked in `kept`, still in order."""
        order = np.empty((len(self.order), np.count_nonzero(kept)), np.uint32)
        encoding.select(self.order, kept, order)
        return replace(self, order=order)


def presort(
    matrix: Matrix, info: Records, criterion: KernelCriterion, pool: ThreadPool
) -> SortedIndex:
    """Count or sort every column. `info` comes with each one's style, and categories' sizes.

    `matrix` is an array of float64 or float32, or sparse as `sparse_bins` takes it.
    """
    rows = matrix.shape[0]
    entries = np.arange(0, 2 * rows, 2, dtype=np.uint32)
    if isinstance(criterion, Classes):
        entries |= criterion.labels.view(np.uint32) & np.uint32(1)
    if isinstance(matrix, np.ndarray):
        flat, row_step, column_step = flatten(matrix)
        both = (_NO_DOUBLES, flat) if flat.dtype == np.float32 else (flat, _NO_SINGLES)
        cells = Cells(*both, row_step)
        info["offset"] = np.arange(0, len(info) * column_step, column_step)
        bins, widths = dense_bins(matrix, cells, column_step, info, criterion, pool)
    else:
        cells = Cells(_NO_DOUBLES, _NO_SINGLES, 0)
        bins, widths = sparse_bins(matrix, info, entries, criterion.width())
    to_sort = (info["way"] == SORTED).nonzero()[0].astype(np.int32)
    order = np.empty((1 + len(to_sort), rows), np.uint32)
    order[0] = entries
    columns = Columns(cells, bins, info, to_sort, 0, len(info))
    if len(to_sort):
        info["slot"][to_sort] = np.arange(1, len(order))
        pool.for_step(order.size).share(
            lambda share: _sort(columns, to_sort[share.start : share.stop], order, pool),
            len(to_sort),
        )
    return SortedIndex(criterion, columns, order, rows, widths.most, widths.members)


def _sort(columns: Columns, chosen: Ints, order: Entries, pool: ThreadPool) -> None:
    rows = order.shape[1]
    mask = (1 << (2 * rows).bit_length()) - 1
    at_once = min(len(chosen), max(_FEWEST_AT_ONCE, _KEYS_AT_ONCE // rows))
    space = np.empty((at_once, rows), np.uint64)
    run_values, run_places = np.empty(rows), np.empty(rows, np.int32)
    for start in range(0, len(chosen), at_once):
        batch = chosen[start : start + at_once]
        keys = space[: len(batch)]
        table = (columns.cells, columns.info, batch)
        encoding.pack_keys(*table, order[0], mask, keys)
        pool.check()
        keys.sort()
        pool.check()
        encoding.unpack_keys(*table, mask, keys, order, run_values, run_places)
