"""Send rows down a tree."""

import numpy as np
from numpy.typing import NDArray

from encina.kernels.compiling import helper, kernel
from encina.nodes import Floats, Form, Ints, Records, steps_of

AT_LEAST, AMONG, BLANK, EACH = (int(form) for form in list(Form)[1:])

# Rows advance together, so that each one's wait for memory overlaps the others'.
_LANES = 24
# Steps taken before the rows that have reached a leaf drop out.
_STRIDE = 4


@helper
def branch_of(node: np.void, members: Ints, value: float) -> int:
    """The branch that a value takes."""
    if value != value:
        return int(node["blank_branch"])
    if node["form"] == AT_LEAST:
        return int(value >= node["threshold"])
    first, low, high = node["first_member"], 0, int(node["member_count"])
    while low < high:
        middle = (low + high) >> 1
        if members[first + middle] == value:
            return middle if node["form"] == EACH else 1
        if members[first + middle] < value:
            low = middle + 1
        else:
            high = middle
    return int(node["other_branch"])


def find_leaves(
    nodes: Records,
    members: Ints,
    cells: Floats,
    offsets: NDArray[np.int64],
    row_starts: NDArray[np.int64],
    leaves: Ints,
    steps: Records | None = None,
) -> None:
    """Write the leaf of each row. A row's value is `cells[row_start + offsets[column]]`."""
    if len(nodes) == 1:
        leaves[:] = 0
        return
    steps = steps_of(nodes) if steps is None else steps
    lanes = np.empty((2, _LANES), np.uint32)
    _descend(steps, nodes, members, cells, offsets, row_starts, leaves, lanes)


@kernel
def _descend(
    steps: Records,
    nodes: Records,
    members: Ints,
    cells: Floats,
    offsets: NDArray[np.int64],
    row_starts: NDArray[np.int64],
    leaves: Ints,
    lanes: NDArray[np.uint32],
) -> None:
    places, rows = lanes[0], lanes[1]
    for first in range(0, len(leaves), _LANES):
        found, starts = leaves[first : first + _LANES], row_starts[first:]
        moving = len(found)
        for lane in range(moving):
            places[lane], rows[lane] = 0, lane
        while moving:
            for _stride in range(_STRIDE):
                for lane in range(moving):
                    step = steps[places[lane]]
                    value = cells[np.uint64(starts[rows[lane]] + offsets[step["column"]])]
                    if value == value and step["threshold"] == step["threshold"]:
                        places[lane] = step["next"] + np.uint32(value >= step["threshold"])
                    elif step["threshold"] != -np.inf:
                        node = nodes[places[lane]]
                        places[lane] = node["first_child"] + branch_of(node, members, value)
            kept = np.uint32(0)
            for lane in range(moving):
                place, row = places[lane], rows[lane]
                found[row] = places[kept] = place
                rows[kept] = row
                kept = np.uint32(kept + (steps[place]["threshold"] != -np.inf))
            moving = int(kept)
