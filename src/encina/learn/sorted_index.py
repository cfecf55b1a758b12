"""Training rows in the form that the kernels search."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from encina.kernels import encoding
from encina.kernels.arrays import (
    CATEGORIES,
    SORTED,
    Columns,
    Entries,
    Scratch,
    flatten,
)
from encina.kernels.criteria import (
    KernelCriterion,
    SquaredError,
)
from encina.model.arrays import STATS, Floats, Ints, Records
from encina.runtime.threads import ThreadPool

# Columns are sorted a few at a time: enough to share each read of a row, and few enough to keep
# the keys small beside the table.
_FEWEST_AT_ONCE, _KEYS_AT_ONCE = 5, 100_000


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
        return STATS + self.criterion.classes

    def row_numbers(self, start: int = 0, rows: int | None = None) -> NDArray[np.uint32]:
        return self.order[0, start:][:rows] >> np.uint32(1)

    def only(self, first: int, count: int = 1) -> "SortedIndex":
        """The same rows, with just these columns to rate."""
        info = self.columns.info[first : first + count]
        return replace(self, columns=self.columns._replace(info=info))

    def scratch(self) -> Scratch:
        columns = len(self.columns.info)
        return Scratch.fitting(
            self.table_rows, self.width, columns, self.most_groups, self.all_members
        )

    def stretch(self, start: int = 0, rows: int | None = None) -> "SortedIndex":
        """A copy of one node's rows; by default, of them all."""
        return replace(self, order=self.order[:, start:][:, :rows].copy())

    def subset(self, kept: NDArray[np.bool_]) -> "SortedIndex":
        """A copy of the rows marked in `kept`, still in order."""
        order = np.empty((len(self.order), np.count_nonzero(kept)), np.uint32)
        encoding.select(self.order, kept, order)
        return replace(self, order=order)


def presort(
    matrix: Floats, info: Records, criterion: KernelCriterion, pool: ThreadPool
) -> SortedIndex:
    """Count or sort every column. `info` comes with each one's style, and categories' sizes."""
    rows = len(matrix)
    cells, row_step, column_step = flatten(matrix)
    info["offset"] = np.arange(0, len(info) * column_step, column_step)
    pool.share(
        lambda share: encoding.survey(cells, row_step, rows, info[share.start : share.stop]),
        len(info),
    )
    is_sorted = info["way"] == SORTED
    to_sort = is_sorted.nonzero()[0].astype(np.int32)
    to_count = (~is_sorted).nonzero()[0].astype(np.int32)

    order = np.empty((1 + len(to_sort), rows), np.uint32)
    order[0] = np.arange(0, 2 * rows, 2, dtype=np.uint32)
    if not isinstance(criterion, SquaredError):
        order[0] |= criterion.labels.view(np.uint32) & np.uint32(1)
    columns = Columns(cells, row_step, info, np.empty((len(to_count), rows), np.uint16))
    most_groups, all_members = 2, 0
    if len(to_sort):
        info["slot"][to_sort] = np.arange(1, len(order))
        pool.share(
            lambda share: _sort(columns, to_sort[share.start : share.stop], order, pool),
            len(to_sort),
        )
    if len(to_count):
        info["slot"][to_count] = np.arange(len(to_count))
        pool.share(
            lambda share: encoding.fill_codes(
                cells, row_step, info, to_count[share.start : share.stop], columns.codes
            ),
            len(to_count),
        )
        most_groups = int(info["size"][to_count].max()) + 1
        all_members = place_members(info)
    return SortedIndex(criterion, columns, order, rows, most_groups, all_members)


def place_members(info: Records) -> int:
    """Give each column of categories its own stretch of `Scratch.members`; return their length."""
    sizes = info["size"] * (info["way"] == CATEGORIES)
    ends = sizes.cumsum()
    info["first_member"] = ends - sizes
    return int(ends[-1])


def _sort(columns: Columns, chosen: Ints, order: Entries, pool: ThreadPool) -> None:
    rows = order.shape[1]
    mask = (1 << (2 * rows).bit_length()) - 1
    at_once = min(len(chosen), max(_FEWEST_AT_ONCE, _KEYS_AT_ONCE // rows))
    space = np.empty((at_once, rows), np.uint64)
    run_values, run_places = np.empty(rows), np.empty(rows, np.int32)
    for start in range(0, len(chosen), at_once):
        batch = chosen[start : start + at_once]
        keys = space[: len(batch)]
        table = (columns.cells, columns.row_step, columns.info, batch)
        encoding.pack_keys(*table, order[0], mask, keys)
        pool.check()
        keys.sort()
        pool.check()
        encoding.unpack_keys(*table, mask, keys, order, run_values, run_places)
