"""The absolute error about the median, which no sums of rows can give.

Before a column is searched, `prepare` works out its cuts' costs, and the sums only say which cut
is meant. For an ordered column, rows leave a list in order of their target one at a time, while
a pointer follows the median: that is linear in the rows. A group of categories takes one pass.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from encina.kernels.arrays import CATEGORIES, SORTED, Columns, Entries, Parent, Scratch
from encina.kernels.criteria.base import Numeric
from encina.kernels.jit.helpers import compile_methods, helper
from encina.kernels.jit.primitives import integer, piece, replaced
from encina.kernels.layout.encoding import cell_at, sort_by
from encina.kernels.search.histograms import listed_value
from encina.model.arrays import ROWS, STATS, WEIGHT, Floats, Ints, Records

# Its sums after the weight: a key that orders categories, what names a set of rows, and a cost.
# A name is the sum of the rows' places in the column's order, or else has a bit for each category.
_ORDER, _NAME, _COST = range(STATS, STATS + 3)
_MOST_BITS = 52
HALF = 0.5 - 1e-12  # of the weight, allowing for rounding

# A node's rows by their target, from 1, as a linked list.
_RANKED = np.dtype(
    [("value", "f8"), ("weight", "f8"), ("before", "i4"), ("after", "i4"), ("group", "i4")],
    align=True,
)
_ROW = np.dtype([("rank", "i4"), ("place", "i4")])
_CUT = np.dtype([("cost", "f8"), ("left", "f8"), ("right", "f8")])  # and each side's median
_STATE = np.dtype(
    [
        *[("middle", "i8"), ("below", "f8")],  # the lower median's rank, and the weight below it
        *[("weight", "f8"), ("cost", "f8"), ("rows", "i8")],
        *[("blanks", "i8"), ("by_bits", "i8")],  # of the column
    ]
)


class Workspace(NamedTuple):
    """One thread's. The first four have a stretch for each output."""

    state: Records
    ranked: Records
    rows: Records
    cuts: Records  # by the rows on the left; then again, with the blanks among those
    keys: Floats
    lineup: Ints  # ranks, in the column's order

    @classmethod
    def fitting(cls, rows: int, outputs: int) -> "Workspace":
        room = outputs * (rows + 2)
        return cls(
            np.zeros(outputs, _STATE),
            np.empty(room, _RANKED),
            np.zeros(room, _ROW),
            np.empty(2 * room, _CUT),
            np.empty(rows),
            np.empty(rows, np.int32),
        )


class _MedianFields(NamedTuple):
    values: Floats
    weights: Floats  # empty if rows weigh the same
    inflation: float
    space: Workspace = Workspace.fitting(0, 0)
    classes: int = 2


class AbsoluteError(_MedianFields, Numeric):
    def weight_of(self, row: int) -> float:
        return self.weights[row] if len(self.weights) else 1.0

    def width(self) -> int:
        return _COST + 1

    def adds_up(self) -> bool:
        return False

    def equipped(self, outputs: int = 1) -> Self:
        return self._replace(space=Workspace.fitting(len(self.values) // outputs, outputs))

    def for_output(self, output: int, rows: int, centre: float) -> Self:
        all_of, room = self.space, rows + 2
        space = Workspace(
            piece(all_of.state, output, 1),
            piece(all_of.ranked, output * room, room),
            piece(all_of.rows, output * room, room),
            piece(all_of.cuts, 2 * output * room, 2 * room),
            all_of.keys,
            all_of.lineup,
        )
        own = replaced(self, "values", piece(self.values, output * rows, rows))
        return replaced(own, "space", space)

    def at_node(
        self, node: np.void, entries: Entries, total: Floats, space: Ints, large: bool
    ) -> Self:
        _rank(self, entries)
        return self

    def describe(self, node: np.void, sums: Floats, entries: Entries) -> None:
        _rank(self, entries)
        state = self.space.state[0]
        sums[ROWS], sums[WEIGHT], sums[_COST] = len(entries), state["weight"], state["cost"]
        middle = self.space.ranked[state["middle"]]
        share = (state["below"] + middle["weight"]) / state["weight"]
        upper = self.space.ranked[min(state["middle"] + (share <= 1 - HALF), len(entries))]
        node["mean"], node["cost"] = (middle["value"] + upper["value"]) / 2, state["cost"]
        node["spread"] = state["cost"] / state["weight"]

    def read_row(self, entry: int, centre: float) -> Any:
        return self.weight_of(entry >> 1), self.space.rows[entry >> 1]["place"]

    def add_row(self, sums: Floats, start: int, row: Any) -> None:
        sums[start + ROWS] += 1.0
        sums[start + WEIGHT] += row[0]
        sums[start + _NAME] += row[1]

    def add_rows(self, sums: Floats, entries: Entries, centre: float) -> None:
        weights, places = 0.0, 0
        for i in range(len(entries)):
            weight, place = self.read_row(entries[i], centre)
            weights, places = weights + weight, places + integer(place)
        sums[ROWS] += len(entries)
        sums[WEIGHT] += weights
        sums[_NAME] += places

    def prepare(
        self,
        columns: Columns,
        column: np.void,
        entries: Entries,
        count: int,
        scratch: Scratch,
        start: int,
    ) -> float:
        space, state, rows = self.space, self.space.state[0], len(entries)
        state["blanks"], state["by_bits"], least = rows - count, 0, -np.inf
        if column["way"] == SORTED:
            for i in range(rows):
                row = space.rows[entries[i] >> 1]
                space.lineup[i], row["place"] = row["rank"], i
        else:
            least = _group(space, columns, column, entries, count, scratch, start)
        for turn in range(0 if state["by_bits"] else 4 if state["blanks"] else 2):
            _peel(space, turn >> 1, turn & 1)
        return least

    def cost(self, sums: Floats) -> float:
        return sums[_COST]  # type: ignore[no-any-return]

    def cut_cost(self, left: Floats, total: Floats) -> float:
        if self.space.state[0]["by_bits"]:
            return _grouping_cost(self.space, integer(left[_NAME]), left[WEIGHT])
        cut = _cut_of(self.space, left)
        return self.space.cuts[cut]["cost"] if cut >= 0 else np.inf

    def side_values(self, left: Floats, total: Floats, centre: float) -> tuple[float, float]:
        cut = self.space.cuts[max(_cut_of(self.space, left), 0)]  # at -1, `cut_cost` rules it out
        return cut["left"], cut["right"]

    def least_cost(self, before: Floats, after: Floats, total: Floats) -> float:
        return -np.inf

    def walk(
        self, entries: Entries, left: Floats, parent: Parent, dearest: float, costs: Floats
    ) -> float:
        first = _cut_of(self.space, left) + 1
        for i in range(len(entries)):
            costs[i] = self.space.cuts[first + i]["cost"]
        return -np.inf

    def orderings(self) -> int:
        return 2  # the order of the medians need not hold the best grouping

    def bit_value(self, node: np.void) -> float:
        # With normal errors, a chi-squared statistic is about 1.3 gains per mean error.
        return self.inflation * node["cost"] / node["rows"]  # type: ignore[no-any-return]


@helper
def _rank(criterion: AbsoluteError, entries: Entries) -> None:
    """Put a node's rows in order of their target, and find their median and cost."""
    space, rows, weight = criterion.space, len(entries), 0.0
    state, ranked = space.state[0], space.ranked
    for i in range(rows):
        space.keys[i], space.lineup[i] = criterion.values[entries[i] >> 1], entries[i] >> 1
    sort_by(space.keys, space.lineup, rows)
    for i in range(rows):
        ranked[i + 1]["value"] = space.keys[i]
        ranked[i + 1]["weight"] = criterion.weight_of(space.lineup[i])
        space.rows[space.lineup[i]]["rank"] = i + 1
        weight += ranked[i + 1]["weight"]
    middle, below, cost = 1, 0.0, 0.0
    while middle < rows and below + ranked[middle]["weight"] < HALF * weight:
        below += ranked[middle]["weight"]
        middle += 1
    for rank in range(1, rows + 1):
        cost += ranked[rank]["weight"] * abs(ranked[rank]["value"] - ranked[middle]["value"])
    state["middle"], state["below"], state["rows"] = middle, below, rows
    state["weight"], state["cost"] = weight, cost


@helper
def _peel(space: Workspace, blanks_left: int, right: int) -> None:
    """Cost every cut's left side, by taking rows off the end; or add its `right` side's cost."""
    state, ranked = space.state[0], space.ranked
    rows, middle = integer(state["rows"]), integer(state["middle"])
    below, weight, cost = state["below"], state["weight"], state["cost"]
    for rank in range(1, rows + 1):
        ranked[rank]["before"], ranked[rank]["after"] = rank - 1, rank + 1
    value, own = ranked[middle]["value"], ranked[middle]["weight"]
    shift = blanks_left * state["blanks"]
    for step in range(1, rows):
        on_left = step if right else rows - step
        rank = integer(space.lineup[on_left - right - shift + rows * (on_left - right < shift)])
        gone = ranked[rank]
        ranked[gone["before"]]["after"] = gone["after"]
        ranked[gone["after"]]["before"] = gone["before"]
        cost -= gone["weight"] * abs(gone["value"] - value)
        weight -= gone["weight"]
        below -= gone["weight"] * (rank < middle)
        own *= rank != middle
        # The median's own row may have gone, but its links still lead to its neighbours.
        while (below + own < HALF * weight or not own) and ranked[middle]["after"] <= rows:
            below, middle = below + own, integer(ranked[middle]["after"])
            cost += (ranked[middle]["value"] - value) * (2 * below - weight)
            value, own = ranked[middle]["value"], ranked[middle]["weight"]
        while (below >= HALF * weight or not own) and ranked[middle]["before"]:
            middle = integer(ranked[middle]["before"])
            cost += (ranked[middle]["value"] - value) * (2 * below - weight)
            value, own = ranked[middle]["value"], ranked[middle]["weight"]
            below -= own
        after = integer(ranked[middle]["after"])
        even = (below + own <= (1 - HALF) * weight) & (after <= rows)
        median = (value + ranked[after if even else middle]["value"]) / 2
        cut = space.cuts[blanks_left * rows + on_left]
        if right:
            cut["cost"], cut["right"] = cut["cost"] + cost, median
        else:
            cut["cost"], cut["left"] = cost, median


@helper
def _cut_of(space: Workspace, left: Floats) -> int:
    """Where in `cuts` the cut with these rows on one side is; -1 if it is not there."""
    state, count = space.state[0], integer(left[ROWS])
    rows, lowest = integer(state["rows"]), count * (count - 1) // 2
    if left[_NAME] == lowest:
        return count
    if state["blanks"]:
        return rows + count
    return rows - count if left[_NAME] == lowest + count * (rows - count) else -1


@helper
def _group(
    space: Workspace,
    columns: Columns,
    column: np.void,
    entries: Entries,
    count: int,
    scratch: Scratch,
    start: int,
) -> float:
    """Line the rows up by their line of `scratch.table`, whose sums begin at `start`.

    Returns the cost with each line apart, which no split can better.
    """
    state, table, levels = space.state[0], scratch.table, columns.bins.levels
    dense = len(columns.cells.doubles) + len(columns.cells.singles) > 0
    for entry in entries:
        if dense:
            value = cell_at(columns.cells, column["offset"], integer(entry >> 1))
        else:
            value = listed_value(columns.bins, column, entry)
        low, high = 0, count - 1
        while low < high:
            middle = (low + high) >> 1
            found = value <= levels[scratch.present[middle]]
            low, high = (low, middle) if found else (middle + 1, high)
        space.ranked[space.rows[entry >> 1]["rank"]]["group"] = low

    medians, room = piece(scratch.keys, 0, count), piece(scratch.keys, count, count)
    for i in range(count):
        room[i], table[i, start + _COST], scratch.sequence[i] = table[i, WEIGHT] / 2, 0.0, i
        medians[i] = 0.0
    centre, least = space.ranked[state["middle"]]["value"], 0.0
    for rank in range(1, len(entries) + 1):
        row = space.ranked[rank]
        lower = min(room[row["group"]], row["weight"])
        room[row["group"]] -= lower
        cost = (row["value"] - centre) * (row["weight"] - 2 * lower)
        table[row["group"], start + _COST] += cost
        least += cost
        if lower > 0:
            medians[row["group"]] = row["value"]

    blanks = np.isnan(levels[scratch.present[count - 1]]) and column["way"] != CATEGORIES
    state["blanks"] = table[count - 1, ROWS] if blanks else 0
    if column["way"] == CATEGORIES:
        state["by_bits"] = count <= _MOST_BITS
        for i in range(count if start and count > _MOST_BITS else 0):
            medians[i] = table[i, _ORDER] / table[i, WEIGHT]  # all follow the first output
        sort_by(medians, scratch.sequence, count)
    place = 0
    for turn in range(count):
        i = scratch.sequence[turn]
        rows, scratch.buckets[i] = integer(table[i, ROWS]), place
        name = np.int64(1) << turn if state["by_bits"] else rows * (2 * place + rows - 1) // 2
        table[i, start + _ORDER], table[i, start + _NAME] = turn * table[i, WEIGHT], name
        scratch.sides[i], place = turn, place + rows
    for rank in range(1, len(entries) + 1):
        i = space.ranked[rank]["group"]
        space.lineup[scratch.buckets[i]], space.ranked[rank]["group"] = rank, scratch.sides[i]
        scratch.buckets[i] += 1
    return least


@helper
def _grouping_cost(space: Workspace, bits: int, weight: float) -> float:
    """Each side's cost is what the upper half of its weight adds up to, less the lower half."""
    state, cost = space.state[0], 0.0
    centre = space.ranked[state["middle"]]["value"]
    near, far = weight / 2, (state["weight"] - weight) / 2
    for rank in range(1, state["rows"] + 1):
        row = space.ranked[rank]
        own = row["weight"] * (bits >> integer(row["group"]) & 1)
        lower, other = min(near, own), min(far, row["weight"] - own)
        near, far = near - lower, far - other
        cost += (row["value"] - centre) * (row["weight"] - 2 * (lower + other))
    return cost


compile_methods(AbsoluteError)
