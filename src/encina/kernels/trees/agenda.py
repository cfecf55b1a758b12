"""Which node a thread grows next, and how one that has run out gets some of another's.

Threads write to separate stretches of one tree's arrays. One with nothing to do marks the mailbox
as wanted, and the next that has a large node to spare leaves it there.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from encina.kernels.jit.helpers import helper
from encina.kernels.jit.primitives import exchanged, integer, latest
from encina.model.arrays import Floats, Ints, Records

# One thread's counters. Its next node and member, and where its room for them ends; the lengths of
# its two lists; the tree's leaves; and whether it counts among the `HOLDERS`.
NODES, NODES_END, MEMBERS, MEMBERS_END, UNRATED, WAITING, LEAVES, HOLDING = TALLY = range(8)
# What threads share. `HOLDERS` counts those with nodes to grow, and a node in the mailbox.
MAILBOX, HOLDERS, HALTED, UNDESCRIBED = SIGNALS = range(4)
_QUIET, _WANTED = 0, -1

_FEWEST_SPARED = 48  # rows
_POLLS = 200_000  # a fraction of a millisecond


class GrowthState(NamedTuple):
    """A tree while a thread grows it. All its state is here, so growth can pause and go on."""

    nodes: Records
    splits: Records
    members: Ints
    sums: Floats
    signals: NDArray[np.int64]
    unrated: Ints  # a stack of the leaves that may be split
    waiting: Ints  # a heap of those with a split yet to be made
    tally: NDArray[np.int64]


@helper
def push(tree: GrowthState, index: int) -> None:
    tree.unrated[tree.tally[UNRATED]] = index
    tree.tally[UNRATED] += 1


@helper
def _sooner(splits: Records, one: int, other: int) -> bool:
    gain, rival = splits[one]["gain"], splits[other]["gain"]
    return gain > rival or (gain == rival and one < other)


@helper
def enqueue(tree: GrowthState, index: int) -> None:
    waiting, place = tree.waiting, tree.tally[WAITING]
    while place and _sooner(tree.splits, index, integer(waiting[(place - 1) >> 1])):
        waiting[place] = waiting[(place - 1) >> 1]
        place = (place - 1) >> 1
    waiting[place] = index
    tree.tally[WAITING] += 1


@helper
def dequeue(tree: GrowthState) -> None:
    tree.tally[WAITING] -= 1
    splits, waiting, count, place = tree.splits, tree.waiting, tree.tally[WAITING], 0
    while place < count:
        # The last in the heap moves up to the top, and sinks to where it belongs.
        soonest = count
        for child in range(2 * place + 1, min(2 * place + 3, count)):
            if _sooner(splits, integer(waiting[child]), integer(waiting[soonest])):
                soonest = child
        waiting[place], place = waiting[soonest], soonest


@helper
def _count_holders(signals: NDArray[np.int64], change: int) -> None:
    while True:
        holders = latest(signals, HOLDERS)
        if exchanged(signals, HOLDERS, holders, holders + change):
            return


@helper
def spare(tree: GrowthState) -> int:
    """Hand the oldest unrated node to a thread that wants one. Returns it, or 0."""
    signals, unrated, count = tree.signals, tree.unrated, tree.tally[UNRATED]
    if latest(signals, MAILBOX) != _WANTED:
        return 0
    place = 0
    while place < count - 1 and tree.nodes[unrated[place]]["rows"] < _FEWEST_SPARED:
        place += 1
    if place >= count - 1:
        return 0
    index = integer(unrated[place])
    _count_holders(signals, 1)
    if not exchanged(signals, MAILBOX, _WANTED, index):
        _count_holders(signals, -1)
        return 0
    for later in range(place + 1, count):
        unrated[later - 1] = unrated[later]
    tree.tally[UNRATED] -= 1
    return index


@helper
def take(tree: GrowthState) -> bool:
    """Wait a moment for another thread's node. Returns whether one came."""
    signals = tree.signals
    _count_holders(signals, -tree.tally[HOLDING])
    tree.tally[HOLDING] = 0
    for _poll in range(_POLLS):
        if not latest(signals, HOLDERS):
            break
        found = latest(signals, MAILBOX)
        if found != _WANTED:
            taking = found != _QUIET
            if exchanged(signals, MAILBOX, found, _QUIET if taking else _WANTED) and taking:
                push(tree, found)
                tree.tally[HOLDING] = 1
                return True
    return False
