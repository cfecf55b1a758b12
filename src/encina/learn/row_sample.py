"""A bounded sample of a backend's rows, the same on every run."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from encina.kernels.arrays import flatten
from encina.kernels.routing import find_leaves
from encina.model.arrays import STATS, WEIGHT, Floats, Ints, TreeArrays
from encina.model.schema import Target
from encina.model.splits import YES
from encina.table import Table

if TYPE_CHECKING:
    from encina.learn.backend import Backend

_MOST_CELLS, _FEWEST_ROWS = 2_000_000, 1_000
_GOLDEN = np.uint32(2_654_435_769)  # its multiples are evenly spread, with no period to alias


class RowSample(NamedTuple):
    cells: Floats  # [column, row], as the tree's splits compare them
    answers: NDArray[Any]
    weights: Floats  # each row's own, and not its class's
    # For a target such as `mark < 5`: the number itself, signed so that yes is higher. Else empty.
    margins: Floats = np.empty(0)

    def joined(self, other: RowSample) -> RowSample:
        return RowSample(*(np.concatenate(pair, axis=-1) for pair in zip(self, other, strict=True)))

    def ends(self, tree: TreeArrays) -> Ints:
        """The node where each row ends."""
        (columns, rows), ends = self.cells.shape, np.empty(len(self.answers), np.int32)
        cells = flatten(np.ascontiguousarray(self.cells))[0]
        find_leaves(tree, cells, np.arange(columns) * rows, np.arange(rows), ends)
        return ends


def margins_of(table: Table, target: Target, answers: NDArray[Any]) -> Floats | None:
    """How far a pupil failed by says much more than that they failed, when pupils are few."""
    condition = target.condition
    if condition is None or condition.operator in ("=", "!=") or not target.feature.dtype.numeric:
        return None
    column = table.column(target.feature.name)
    margins = column.values * (-1.0 if "<" in condition.operator else 1.0)
    # A word that counts as yes or as no lies beyond every number.
    return np.where(column.is_blank(), np.where(answers == YES, np.inf, -np.inf), margins)


def picked(answers: NDArray[Any], rates: Floats) -> NDArray[np.intp]:
    """About `rates[class]` of each class's rows. A numeric target has one rate."""
    if rates.min() >= 1:
        return np.arange(len(answers))
    draws = np.arange(len(answers), dtype=np.uint32) * _GOLDEN
    return np.flatnonzero(draws < (rates * 2.0**32)[answers if len(rates) > 1 else 0])


def rates_for(data: "Backend", tree: TreeArrays, most: int) -> Floats:
    """Half of the sample is for the rarer side of the watched class, whose shares are `tree`'s."""
    criterion = data.dataset.criterion
    most = min(most, max(_MOST_CELLS // max(len(data.dataset.encoding.features), 1), _FEWEST_ROWS))
    if (watched := criterion.target.watched) is None or data.rows <= most:
        return np.full(max(criterion.classes, 1), min(most / data.rows, 1.0))
    cases = float(tree.sums[0, STATS + watched] / tree.sums[0, WEIGHT]) * data.rows
    sides = np.maximum([data.rows - cases, cases], 1)
    rates = np.minimum(np.maximum(most / 2, most - sides[::-1]) / sides, 1)
    return np.asarray(rates[(np.arange(criterion.classes) == watched).astype(int)])


def draw(data: "Backend", tree: TreeArrays, most: int) -> RowSample:
    return data.sample(rates_for(data, tree, most))
