"""Send rows down a tree."""

import numpy as np
from numpy.typing import NDArray

from encina.kernels.compiling import helper, kernel
from encina.nodes import Floats, Form, Ints, Records

AT_LEAST, AMONG, BLANK, EACH = (int(form) for form in list(Form)[1:])

# Rows advance together, so that each one's wait for memory overlaps the others'.
_LANES = 32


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


@kernel
def find_leaves(
    nodes: Records,
    members: Ints,
    cells: Floats,
    offsets: NDArray[np.int64],
    row_starts: NDArray[np.int64],
    leaves: Ints,
) -> None:
    """Write the leaf of each row. A row's value is `cells[row_start + offsets[column]]`."""
    for start in range(0, len(leaves), _LANES):
        places, starts = leaves[start : start + _LANES], row_starts[start : start + _LANES]
        for lane in range(len(places)):
            places[lane] = 0
        moved = int(nodes[0]["branches"])
        while moved:
            moved = 0
            for lane in range(len(places)):
                place = np.uint32(places[lane])
                node = nodes[place]
                asks = node["branches"]
                column = np.uint32(node["column"] if asks else nodes[0]["column"])
                value = cells[np.uint64(starts[lane] + offsets[column])]
                branch = int(value >= node["threshold"])
                if (node["form"] > AT_LEAST) | (value != value):
                    branch = branch_of(node, members, value)
                places[lane] = node["first_child"] + branch if asks else int(place)
                moved |= asks
