"""Cut a grown tree back. Every child comes after its parent, so one pass works bottom up."""

import numpy as np

from encina.kernels.compiling import kernel
from encina.kernels.growing import make_leaf
from encina.nodes import Floats, Ints, Records


@kernel
def closing_levels(
    nodes: Records, losses: Floats, prices: Floats, levels: Ints, live: Ints, below: Floats
) -> None:
    """For each node, the first of the rising `prices` per leaf at which it asks nothing.

    That is cost-complexity pruning: a question stays while it saves more than its leaves cost.
    `below` is working space for each node's subtree: its loss, and its leaves.
    """
    count = 0
    for index in range(len(nodes)):
        below[index, 0], below[index, 1] = losses[index], 1.0
        levels[index] = len(prices) if nodes[index]["branches"] else 0
        live[count] = index
        count += nodes[index]["branches"] > 0
    weakest = -np.inf
    for level in range(len(prices)):
        if prices[level] < weakest:
            continue
        weakest = np.inf
        for place in range(count - 1, -1, -1):
            index, loss, leaves = live[place], 0.0, 0.0
            first = nodes[index]["first_child"]
            for child in range(first, first + nodes[index]["branches"]):
                loss += below[child, 0]
                leaves += below[child, 1]
            saving = (losses[index] - loss) / (leaves - 1)
            if saving <= prices[level]:
                levels[index], loss, leaves = level, losses[index], 1.0
            else:
                weakest = min(weakest, saving)
            below[index, 0], below[index, 1] = loss, leaves
        kept = 0
        for place in range(count):
            index = live[place]
            levels[index] = min(levels[index], levels[nodes[index]["parent"]])
            live[kept] = index
            kept += levels[index] > level
        count = kept


@kernel
def arrange(
    nodes: Records, members: Ints, asks: Ints, out: Records, out_members: Ints, sources: Ints
) -> tuple[int, int]:
    """Copy the nodes that `asks` leaves reachable, level by level. Returns the lengths used.

    The numbering then depends on the tree alone, and not on which thread grew which part.
    """
    count, listed, index = 1, 0, 0
    sources[0] = 0
    out[0] = nodes[0]
    while index < count:
        node = out[index]
        if not (node["branches"] and asks[sources[index]]):
            make_leaf(node)
        else:
            for i in range(node["member_count"]):
                out_members[listed + i] = members[node["first_member"] + i]
            for branch in range(node["branches"]):
                sources[count + branch] = node["first_child"] + branch
                out[count + branch] = nodes[node["first_child"] + branch]
                out[count + branch]["parent"] = index
            node["first_member"], node["first_child"] = listed, count
            listed += node["member_count"]
            count += node["branches"]
        index += 1
    return count, listed


@kernel
def add_upward(nodes: Records, values: Floats) -> None:
    """Turn values at the leaves into totals at every node."""
    for index in range(len(nodes) - 1, 0, -1):
        parent = nodes[index]["parent"]
        for i in range(values.shape[1]):
            values[parent, i] += values[index, i]


@kernel
def shrink(nodes: Records, estimates: Floats, strength: float) -> None:
    """Pull each node's estimates toward its parent's, as if it had `strength` more rows of them."""
    for index in range(1, len(nodes)):
        node = nodes[index]
        pull = strength / (strength + node["rows"])
        for i in range(estimates.shape[1]):
            estimates[index, i] += pull * (estimates[node["parent"], i] - estimates[index, i])
