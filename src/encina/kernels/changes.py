"""The smallest change to a row that leads to a leaf with another answer, by branch and bound."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from encina.kernels.compiling import kernel
from encina.kernels.helpers import helper
from encina.kernels.routing import AT_LEAST, BLANK, branch_of
from encina.model.arrays import Floats, Ints, Records

# The questions that a row must answer otherwise are a bit each, by depth. The deepest share one.
DEPTH_BITS = 32
# Changing a column costs its price, and up to this much more the further its value must move.
_FURTHEST = 1 / 64
_BLANKING = 50.0  # what it costs besides to take a value away


class Search(NamedTuple):
    nodes: Records
    splits: Records
    members: Ints
    answers: Ints  # by node
    only: Ints  # by node: the answer of every leaf below it, or -1 if they differ
    places: Ints  # by feature: its line of the values
    prices: Floats  # by feature
    spans: Floats  # by feature: the range of its values


class Trail(NamedTuple):
    """Working space: the nodes still to visit, and the path to the one being visited."""

    waiting: Ints
    costs: Floats  # by feature: what the path has spent on it
    owns: Ints  # by depth: the branch that the row takes by itself
    columns: Ints  # by depth
    before: Floats  # by depth: its column's cost before that step
    totals: Floats  # by depth
    bits: NDArray[np.int64]  # by depth


@helper
def _cost(search: Search, split: np.void, branch: int, value: float) -> float:
    """Of sending a value down a branch that is not its own."""
    price = float(search.prices[split["column"]])
    if split["form"] == BLANK and branch == 1:
        return price + _BLANKING
    if split["form"] != AT_LEAST or value != value:
        return price + _FURTHEST
    distance = abs(value - split["threshold"]) / search.spans[split["column"]]
    return float(price + _FURTHEST * (distance if distance < 1 else 1.0))


@helper
def _step(search: Search, trail: Trail, parent: int, at: int, values: Floats, row: int) -> None:
    """Extend the path from `parent` to its child."""
    split, above = search.splits[parent], search.nodes[parent]["depth"]
    column, branch, depth = split["column"], at - search.nodes[parent]["first_child"], above + 1
    before = trail.costs[column]
    trail.columns[depth], trail.before[depth], trail.bits[depth] = column, before, trail.bits[above]
    if branch != trail.owns[above]:
        cost = _cost(search, split, branch, values[search.places[column], row])
        trail.costs[column] = max(before, cost)
        trail.bits[depth] |= 1 << min(above, DEPTH_BITS - 1)
    trail.totals[depth] = trail.totals[above] + (trail.costs[column] - before)


@helper
def _back_to(trail: Trail, depth: int, above: int) -> None:
    for step in range(depth, above, -1):
        trail.costs[trail.columns[step]] = trail.before[step]


@kernel
def find_changes(
    search: Search, trail: Trail, values: Floats, ends: Ints, found: NDArray[np.int64]
) -> None:
    """Write `leaf << DEPTH_BITS | bits` for each row, or -1. `values` is [line, row]."""
    for row in range(len(ends)):
        answer, least, waiting, depth = search.answers[ends[row]], np.inf, 1, 0
        found[row], trail.waiting[0] = -1, 0
        while waiting:
            waiting -= 1
            at = trail.waiting[waiting]
            if search.only[at] == answer:
                continue
            node = search.nodes[at]
            if at:
                _back_to(trail, depth, node["depth"] - 1)
                depth = int(node["depth"])
                _step(search, trail, node["parent"], at, values, row)
            if trail.totals[depth] >= least:
                continue
            if not node["branches"]:
                least, found[row] = (
                    trail.totals[depth],
                    np.int64(at) << DEPTH_BITS | trail.bits[depth],
                )
                continue
            split = search.splits[at]
            own = branch_of(split, search.members, values[search.places[split["column"]], row])
            trail.owns[depth] = own
            # The row's own branch is on top, so that a cheap leaf soon bounds the rest.
            for branch in range(node["branches"]):
                trail.waiting[waiting] = node["first_child"] + branch
                waiting += branch != own
            if own >= 0:
                trail.waiting[waiting] = node["first_child"] + own
                waiting += 1
        _back_to(trail, depth, 0)
