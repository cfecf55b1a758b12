"""The smallest change to a row that leads to a leaf with another answer, by branch and bound."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from encina.kernels.jit.compiling import kernel
from encina.kernels.jit.helpers import helper
from encina.kernels.jit.primitives import integer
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


# How a row is turned into a node that it would not take by itself: the cost so far, the questions
# answered otherwise, what this one's column costs, and the node of the turn before.
TURN = np.dtype(
    [("total", "f8"), ("bits", "i8"), ("cost", "f8"), ("column", "i4"), ("before", "i4")]
)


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
def _spent(turns: Records, last: int, column: int) -> float:
    """What a path has already paid to change a column."""
    while last and turns[last]["column"] != column:
        last = integer(turns[last]["before"])
    return turns[last]["cost"]  # type: ignore[no-any-return]


@kernel
def find_changes(
    search: Search,
    turns: Records,
    waiting: Ints,
    values: Floats,
    ends: Ints,
    found: NDArray[np.int64],
) -> None:
    """Write `leaf << DEPTH_BITS | bits` for each row, or -1. `values` is [line, row].

    `turns`, which starts as zeros, and `waiting` are working space with a place for each node.
    """
    for row in range(len(ends)):
        answer, least, count = search.answers[ends[row]], np.inf, 1
        found[row], waiting[0] = -1, 0
        while count:
            count -= 1
            last = at = integer(waiting[count])
            total, bits = turns[last]["total"], turns[last]["bits"]
            # The row's own branches come first, so that a cheap leaf soon bounds the rest.
            while total < least and search.only[at] != answer:
                node, split = search.nodes[at], search.splits[at]
                if not node["branches"]:
                    least, found[row] = total, np.int64(at) << DEPTH_BITS | bits
                    break
                value = values[search.places[split["column"]], row]
                own, spent = (
                    branch_of(split, search.members, value),
                    _spent(turns, last, split["column"]),
                )
                for other in range(node["branches"] - integer(own >= 0)):
                    branch = other + integer(0 <= own <= other)
                    child, cost = node["first_child"] + branch, _cost(search, split, branch, value)
                    turn, waiting[count] = turns[child], child
                    turn["cost"], turn["column"], turn["before"] = (
                        max(spent, cost),
                        split["column"],
                        last,
                    )
                    turn["total"] = total + (turn["cost"] - spent)
                    turn["bits"] = bits | np.int64(1) << min(node["depth"], DEPTH_BITS - 1)
                    count += integer((turn["total"] < least) & (search.only[child] != answer))
                if own < 0:
                    break
                at = integer(node["first_child"] + own)
