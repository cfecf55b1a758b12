"""Cut a grown tree back. Every child comes after its parent, so one pass works bottom up."""

import numpy as np

from encina.kernels.jit.compiling import kernel
from encina.model.arrays import Floats, Ints, Records

_NEARLY = 0.9


@kernel
def closing_levels(
    nodes: Records, losses: Floats, alphas: Floats, levels: Ints, live: Ints, below: Floats
) -> None:
    """For each node, the first of the rising `alphas` per leaf at which it asks nothing.

    That is cost-complexity pruning: a question stays while it saves more than its leaves cost.
    `below` is working space for each node's subtree: its loss, and its leaves.
    """
    count = 0
    for index in range(len(nodes)):
        below[index, 0], below[index, 1] = losses[index], 1.0
        levels[index] = len(alphas) if nodes[index]["branches"] else 0
        live[count] = index
        count += nodes[index]["branches"] > 0
    weakest = -np.inf
    for level in range(len(alphas)):
        if alphas[level] < weakest:
            continue
        weakest = np.inf
        for place in range(count - 1, -1, -1):
            index, loss, leaves = live[place], 0.0, 0.0
            first = nodes[index]["first_child"]
            for child in range(first, first + nodes[index]["branches"]):
                loss += below[child, 0]
                leaves += below[child, 1]
            saving = (losses[index] - loss) / (leaves - 1)
            if saving <= alphas[level]:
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
def best_subtree(
    nodes: Records, losses: Floats, firsts: Ints, least: Floats, given: Ints, asks: Ints
) -> None:
    """Mark the questions of the subtree with the least total of its leaves' `losses`.

    A node's stretch of `least` and `given` runs from `firsts[node]` to the next node's, and has a
    place for each number of leaves that it may have, from none. A child's stretch of `given`
    says how many of them are its own when it shares that number with its elder siblings.
    """
    for index in range(len(nodes) - 1, -1, -1):
        own, first = least[firsts[index] : firsts[index + 1]], nodes[index]["first_child"]
        for leaves in range(len(own)):
            own[leaves] = np.inf if leaves else 0.0
        if nodes[index]["branches"]:
            own = own[: firsts[first + 1] - firsts[first]]
        for child in range(first, first + nodes[index]["branches"]):
            theirs = least[firsts[child] : firsts[child + 1]]
            for leaves in range(len(own) - 1, -1, -1):
                own[leaves] = np.inf
                for share in range(1, min(len(theirs), leaves + 1)):
                    if own[leaves - share] + theirs[share] < own[leaves]:
                        own[leaves] = own[leaves - share] + theirs[share]
                        given[firsts[child] + leaves] = share
        own[1] = losses[index]
    # From here on, `asks` holds each node's leaves less one.
    for leaves in range(2, firsts[1]):
        asks[0] = leaves - 1 if least[leaves] < least[asks[0] + 1] else asks[0]
    for index in range(len(nodes)):
        leaves, first = asks[index] + 1, nodes[index]["first_child"]
        for child in range(first + nodes[index]["branches"] * (leaves > 1) - 1, first - 1, -1):
            asks[child] = given[firsts[child] + leaves] - 1
            leaves -= asks[child] + 1


@kernel
def add_upward(nodes: Records, values: Floats) -> None:
    """Turn values at the leaves into totals at every node."""
    for index in range(len(nodes) - 1, 0, -1):
        parent = nodes[index]["parent"]
        for i in range(values.shape[1]):
            values[parent, i] += values[index, i]


@kernel
def shrink(nodes: Records, estimates: Floats, strength: float) -> None:
    """Pull each node's estimates toward its parent's, as if it had `strength` more rows of them.

    The pull stops short of overturning a node's own majority, which its counts would belie.
    """
    for index in range(1, len(nodes)):
        own, parents = estimates[index], estimates[nodes[index]["parent"]]
        pull, top = strength / (strength + nodes[index]["rows"]), 0
        for i in range(len(own)):
            top = i if own[i] > own[top] else top
        for i in range(len(own)):
            lead, lag = own[top] - own[i], parents[i] - parents[top]
            if lead > 0 and lag > 0:
                pull = min(pull, _NEARLY * lead / (lead + lag))
        for i in range(len(own)):
            own[i] += pull * (parents[i] - own[i])
