"""What `Limits` allow at a node: which columns it tries, and which of their cuts.

Callers test `limits is not None` on an argument, which Numba settles before it compiles, so a run
without limits pays nothing for this file.
"""

import numpy as np
from numpy.typing import NDArray

from encina.kernels.arrays import Entries, Limits, NodeLimits, Parent, Scratch
from encina.kernels.criteria.base import KernelCriterion
from encina.kernels.jit.compiling import kernel
from encina.kernels.jit.helpers import helper
from encina.kernels.jit.primitives import integer, piece
from encina.kernels.routing import AT_LEAST, BLANK
from encina.model.arrays import ROWS, WEIGHT, Floats, Records

ANY_CUT = -1
UNLIMITED = NodeLimits(-np.inf, -np.inf, np.inf, 0, 0, ANY_CUT)
_BITS = (1 << 31) - 1


@helper
def draw(key: int, number: int) -> int:
    """31 random bits that depend on these alone, so that threads cannot change a tree."""
    bits = integer(key)
    for part in (integer(number), integer(key), integer(number)):
        bits = (bits + part + 1 & _BITS) * 0x5BD1E995 & _BITS
        bits = (bits ^ bits >> 15) * 0x2C1B3C6D & _BITS
        bits ^= bits >> 14
    return bits


@helper
def _divides_answers(split: np.void, directions: NDArray[np.int64]) -> bool:
    """As in scikit-learn, blanks that growth sets apart count as the highest values."""
    ordered = split["form"] == AT_LEAST or (split["form"] == BLANK and not split["pinned"])
    return bool(ordered and directions[split["column"]] != 0)


@helper
def bounds_at(
    criterion: KernelCriterion,
    limits: Limits,
    nodes: Records,
    splits: Records,
    sums: Floats,
    index: int,
) -> tuple[float, float]:
    """Below a split on a limited column, each side keeps to its side of their midpoint."""
    low, high = limits.low, limits.high
    while index and limits.bounded:
        parent = integer(nodes[index]["parent"])
        split, first = splits[parent], integer(nodes[parent]["first_child"])
        if _divides_answers(split, limits.directions):
            middle = criterion.answer(nodes[first], sums[first]) / 2
            middle += criterion.answer(nodes[first + 1], sums[first + 1]) / 2
            if (index > first) == (limits.directions[split["column"]] > 0):
                low = max(low, middle)
            else:
                high = min(high, middle)
        index = parent
    return low, high


@helper
def limits_at(limits: Limits, node: np.void, bounds: tuple[float, float]) -> NodeLimits:
    key = draw(draw(limits.seed, integer(node["start"])), integer(node["rows"]))
    return NodeLimits(limits.min_weight, bounds[0], bounds[1], key, 0, ANY_CUT)


@helper
def turn_of(limits: Limits, key: int, position: int) -> int:
    """0 for the columns that a node draws. The others wait in line, in case none of those splits.

    The shuffle is a function of the position, so that a wide table's small nodes stay cheap.
    """
    count, bits = len(limits.directions), 2
    if limits.drawn >= count:
        return 0
    while 1 << bits < count:
        bits += 1
    place, mask = (position + key) % count, (1 << bits) - 1
    while True:
        # Each step permutes the numbers of this many bits; go on until one is a column's.
        for step in range(3):
            drawn = draw(key, integer(step))
            place = (place * (drawn >> 12 | 1) + drawn) & mask
            place ^= place >> (bits >> 1)
        if place < count:
            return max(place + 1 - limits.drawn, 0)


@helper
def for_column(limits: Limits, parent: Parent, position: int, cut: int) -> Parent:
    own = parent.limits
    own = NodeLimits(own.min_weight, own.low, own.high, own.key, limits.directions[position], cut)
    return Parent(parent.total, parent.centre, parent.min_leaf, parent.step, own)


@helper
def drawn_threshold(key: int, position: int, low: float, high: float) -> float:
    """Evenly spread, with `low < threshold <= high` unless those are equal."""
    share = (draw(key, integer(2 * position + 3)) + 0.5) / (_BITS + 1)
    threshold = max(low, -1e308) * (1 - share) + min(high, 1e308) * share
    return threshold if low < threshold <= high else high


@helper
def drawn_cut(key: int, position: int, below: int, filled: int, blanks: bool) -> int:
    """Its name: twice what is on its left, plus one if the blanks join that."""
    if below == 0:
        return 2 * filled
    return 2 * below + (draw(key, integer(2 * position + 4)) & integer(blanks))


@helper
def drawn_group_cut(
    key: int, position: int, scratch: Scratch, levels: Floats, count: int, blanks: bool
) -> int:
    present, filled, below = scratch.present, count - blanks, 0
    low, high = levels[present[0]], levels[present[max(filled - 1, 0)]]
    threshold = drawn_threshold(key, position, low, high)
    while levels[present[below]] < threshold:
        below += 1
    return drawn_cut(key, position, integer(below), filled, blanks)


@helper
def draw_grouping(scratch: Scratch, key: int, count: int) -> None:
    """Toss for each category's side, and leave neither side empty."""
    ones = 0
    for i in range(count):
        scratch.sides[i] = draw(key + 1, i) & 1
        ones += scratch.sides[i]
    if ones in (0, count):
        scratch.sides[draw(key + 2, 0) % count] ^= 1


@helper
def leaves_enough(left: Floats, parent: Parent) -> bool:
    rows, weight, least = left[ROWS], left[WEIGHT], parent.limits.min_weight
    few = (rows < parent.min_leaf) | (parent.total[ROWS] - rows < parent.min_leaf)
    return not (few | (weight < least) | (parent.total[WEIGHT] - weight < least))


@helper
def allows(
    criterion: KernelCriterion, left: Floats, parent: Parent, cut: int, only_blanks: bool
) -> bool:
    """Whether a cut of an ordered column may be made. With `only_blanks` it sets those apart."""
    own = parent.limits
    if own.cut not in (ANY_CUT, cut) or not leaves_enough(left, parent):
        return False
    if own.direction == 0 or only_blanks:
        return True
    lower, upper = criterion.side_values(left, parent.total, parent.centre)
    if own.direction < 0:
        lower, upper = upper, lower
    return own.low <= lower <= upper <= own.high


@helper
def forbid(
    criterion: KernelCriterion,
    entries: Entries,
    left: Floats,
    parent: Parent,
    first_cut: int,
    blank_cut: int,
    dearest: float,
    costs: Floats,
) -> None:
    """Make infinite the costs from `walk` that could win but are not allowed. Uses up `left`."""
    added = 0
    for i in range(len(entries)):
        if costs[i] <= dearest:
            criterion.add_rows(left, piece(entries, added, i + 1 - added), parent.centre)
            added, cut = i + 1, first_cut + 2 * i
            if not allows(criterion, left, parent, cut, cut == blank_cut):
                costs[i] = np.inf


@kernel
def clip_answers(
    nodes: Records, splits: Records, directions: NDArray[np.int64], answers: Floats, bounds: Floats
) -> None:
    """Bring each node's answer within its `bounds_at`. `bounds` is working space, [node, 2]."""
    bounds[0, 0], bounds[0, 1] = -np.inf, np.inf
    for index in range(len(nodes)):
        node, split, low, high = nodes[index], splits[index], bounds[index, 0], bounds[index, 1]
        first = integer(node["first_child"])
        for child in range(first, first + node["branches"]):
            answers[child] = min(max(answers[child], low), high)
            bounds[child, 0], bounds[child, 1] = low, high
        if node["branches"] and _divides_answers(split, directions):
            lower, upper = first, first + 1
            if directions[split["column"]] < 0:
                lower, upper = upper, lower
            if answers[lower] > answers[upper]:  # it was asked by hand
                answers[lower] = answers[upper] = answers[index]
            bounds[lower, 1] = bounds[upper, 0] = answers[lower] / 2 + answers[upper] / 2
