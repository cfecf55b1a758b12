"""Send rows down a tree."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from encina.kernels.jit.compiling import kernel
from encina.kernels.jit.helpers import helper, vectorized
from encina.kernels.jit.primitives import integer, prefetch
from encina.model.arrays import Floats, Ints, Records, TreeArrays
from encina.model.splits import Form
from encina.model.stops import SIDES, STOP

AT_LEAST, AMONG, BLANK, EACH = (int(form) for form in list(Form)[1:])
_COPIED = 32  # nodes of a path at a time


@helper
def branch_of(split: np.void, members: Ints, value: float) -> int:
    """The branch that a value takes; in a `stopping` tree, perhaps `STOP`."""
    if value != value:
        return int(split["blank_branch"])
    if split["form"] == AT_LEAST:
        return int(value >= split["threshold"])
    first, low, high = split["first_member"], 0, int(split["member_count"])
    while low < high:
        middle = (low + high) >> 1
        if members[first + middle] == value:
            if split["form"] == SIDES:
                return int(members[first + split["member_count"] + middle])
            return middle if split["form"] == EACH else 1
        if members[first + middle] < value:
            low = middle + 1
        else:
            high = middle
    return int(split["other_branch"])


@kernel
def find_branches(splits: Records, node: int, members: Ints, values: Floats, out: Ints) -> None:
    for i in range(len(values)):
        out[i] = branch_of(splits[node], members, values[i])


def find_leaves(
    tree: TreeArrays,
    cells: Floats,
    offsets: NDArray[np.int64],
    row_starts: NDArray[np.int64],
    leaves: Ints,
    steps: Records | None = None,
) -> None:
    """Write the leaf of each row. A row's value is `cells[row_start + offsets[column]]`."""
    if len(tree.nodes) == 1:
        leaves[:] = 0
        return
    steps = tree.steps() if steps is None else steps
    _descend(_Route(steps, tree.splits, tree.members, cells, offsets), row_starts, leaves)


@kernel
def trace_paths(
    parents: Ints, ends: Ints, bounds: NDArray[np.int64], traced: NDArray[np.int64], visited: Ints
) -> None:
    """Write each row's nodes, from the root to where it ends, between its `bounds` and the next.

    `traced` starts as zeros, and notes where the path to each node was first finished.
    """
    for row in range(len(ends)):
        node, start, end = ends[row], bounds[row], bounds[row + 1]
        if traced[node] and end + _COPIED <= bounds[len(ends)]:
            # What this writes past the end belongs to later rows, which write it again.
            for place in range(start, end, _COPIED):
                _copy_some(visited, traced[node] - end + place, place)
            continue
        traced[node] = end
        for place in range(end - 1, start - 1, -1):
            visited[place], node = node, parents[node]


@helper
@vectorized
def _copy_some(items: Ints, source: int, target: int) -> None:
    """Where the two overlap, it may write anything."""
    for i in range(_COPIED):
        items[target + i] = items[source + i]


class _Route(NamedTuple):
    steps: Records
    splits: Records
    members: Ints
    cells: Floats
    offsets: NDArray[np.int64]


@helper
def _down(route: _Route, start: int, place: int) -> int:
    """The next node of the row that begins at `start`. From a leaf, that is the leaf."""
    step = route.steps[place]
    value = route.cells[start + route.offsets[step["column"]]]
    if value == value and step["threshold"] == step["threshold"]:
        return integer(step["next"]) + integer(value >= step["threshold"])
    if step["threshold"] == -np.inf:
        return place
    branch = branch_of(route.splits[place], route.members, value)
    return place if branch == STOP else integer(step["next"] + branch)


@kernel
def _descend(route: _Route, starts: NDArray[np.int64], leaves: Ints) -> None:
    """Eight rows advance together in registers, so that their waits for memory overlap."""
    last = len(leaves) - 1
    for row in range(0, len(leaves), 8):
        s0, s1 = starts[row], starts[min(row + 1, last)]
        s2, s3 = starts[min(row + 2, last)], starts[min(row + 3, last)]
        s4, s5 = starts[min(row + 4, last)], starts[min(row + 5, last)]
        s6, s7 = starts[min(row + 6, last)], starts[min(row + 7, last)]
        # Where a row's cells are side by side, these are the first three lines of the cache.
        for later in range(row + 16, min(row + 24, last)):
            for cell in range(0, 24, 8):
                prefetch(route.cells, starts[later] + cell)
        a = b = c = d = e = f = g = h = integer(0)
        # Children come after their parents, so the sum rises until every row is at a leaf.
        before = -1
        while a + b + c + d + e + f + g + h > before:
            before = a + b + c + d + e + f + g + h
            a, b, c = _down(route, s0, a), _down(route, s1, b), _down(route, s2, c)
            d, e, f = _down(route, s3, d), _down(route, s4, e), _down(route, s5, f)
            g, h = _down(route, s6, g), _down(route, s7, h)
        for lane, leaf in enumerate((a, b, c, d, e, f, g, h)):
            leaves[min(row + lane, last)] = leaf
