"""The best split about a column, from the sums of each of its values or categories.

The sums are the first `count` lines of `scratch.table`, for the bins in `scratch.present`, which
ascend and end with the blanks' if there are any. Where they were added up does not matter.
"""

import numpy as np

from encina.kernels.arrays import Limits, Parent, Scratch
from encina.kernels.criteria.base import KernelCriterion, clear, combine
from encina.kernels.jit.helpers import apart, helper
from encina.kernels.jit.primitives import integer, local, piece
from encina.kernels.layout.encoding import sort_by
from encina.kernels.routing import AMONG, BLANK, EACH
from encina.kernels.search.limits import UNLIMITED, allows, draw, draw_grouping, leaves_enough
from encina.kernels.search.sorted_rows import note_sides, note_threshold
from encina.model.arrays import ROWS, WEIGHT, Floats, Ints
from encina.model.impurity import term

# Up to this many categories, every grouping is tried when no ordering is known to be exact.
FEW_CATEGORIES = 10
# Beyond it, categories are ordered by their share of each of this many commonest classes.
_MOST_ORDERINGS = 8
_MOST_PASSES = 4


@helper
def steps_of(criterion: KernelCriterion, left: Floats, parent: Parent) -> float:
    """A cut's cost in steps; infinite if it leaves too few rows on a side."""
    if not leaves_enough(left, parent):
        return np.inf
    return float(np.rint(criterion.cut_cost(left, parent.total) / parent.step))


@helper
def best_threshold(
    criterion: KernelCriterion,
    scratch: Scratch,
    count: int,
    blanks: bool,
    parent: Parent,
    dearest: float,
    split: np.void,
    limits: Limits | None,
) -> float:
    """Returns the cost in steps, or infinity if that is over `dearest`.

    `split` gets the bins on each side of the threshold.
    """
    table, present = scratch.table, scratch.present
    left, side = (
        local(scratch.sums[0], criterion.width()),
        local(scratch.sums[1], criterion.width()),
    )
    values, best, winner = count - blanks, np.inf, 0
    clear(criterion, left)
    for i in range(count - 1):
        combine(criterion, left, left, table[i], 1.0)
        for blanks_left in range(1 + (blanks and i < values - 1)):
            combine(criterion, side, left, table[count - 1], 1.0 * blanks_left)
            if limits is not None:
                only_blanks = i == values - 1 and not limits.bounded
                if not allows(criterion, side, parent, 2 * i + 2 + blanks_left, only_blanks):
                    continue
            cost = steps_of(criterion, side, parent)
            winner = 2 * i + blanks_left if cost < best else winner
            best = cost if cost < best else best
    if best > dearest:
        return np.inf
    cut, blanks_left = winner >> 1, winner & 1
    clear(criterion, left)
    for i in range(cut + 1):
        combine(criterion, left, left, table[i], 1.0)
    combine(criterion, left, left, table[count - 1], float(blanks_left))
    split["below"], split["above"] = present[cut], present[cut + 1]
    note_threshold(split, left, parent.total, blanks, blanks_left == 1, cut == values - 1)
    return best


@helper
def every_category(
    criterion: KernelCriterion,
    scratch: Scratch,
    count: int,
    blanks: bool,
    pooled: bool,
    parent: Parent,
    split: np.void,
) -> float:
    """One branch per category. Returns the cost in steps."""
    cost = weight = terms = most = 0.0
    for i in range(count):
        sums = scratch.table[i]
        if sums[ROWS] < parent.min_leaf or sums[WEIGHT] < parent.limits.min_weight:
            return np.inf
        if sums[ROWS] > most:
            most, split["other_branch"] = sums[ROWS], i
        if i < count - blanks:
            scratch.members[split["first_member"] + i] = scratch.present[i]
        cost += criterion.cost(sums)
        weight += sums[WEIGHT]
        terms += term(sums[WEIGHT], False)
    split["form"], split["branches"], split["member_count"] = EACH, count, count - blanks
    split["blanks_seen"] = blanks
    split["blank_branch"] = count - 1 if blanks else split["other_branch"]
    if pooled:
        split["other_branch"] = count - blanks - 1
    split["balance"] = term(weight, False) - terms
    return float(np.rint(cost / parent.step))


@helper
@apart
def best_grouping(
    criterion: KernelCriterion,
    scratch: Scratch,
    count: int,
    blanks: bool,
    pooled: bool,
    parent: Parent,
    split: np.void,
    limits: Limits | None,
) -> float:
    """Divide the categories in two, with blanks as one more of them. Returns the cost in steps.

    If `pooled`, the last category stands for all the rare ones, and is never listed.
    """
    table, present, sides, chosen = scratch.table, scratch.present, scratch.sides, scratch.sums[0]
    # With one ordering its best prefix is the best of all groupings, but it may leave too few rows.
    ordered, best = criterion.orderings() == 1 and count > 3, np.inf
    free = Parent(parent.total, parent.centre, 1, parent.step, UNLIMITED)
    for attempt in range(1 - ordered, 2):
        if limits is not None and limits.random:
            best = _try_drawn(criterion, scratch, count, parent, integer(split["column"]))
        elif attempt and count <= FEW_CATEGORIES:
            best = _try_all(criterion, scratch, count, parent)
        else:
            best = _try_orderings(criterion, scratch, count, parent if attempt else free)
        if best == np.inf:
            return best
        clear(criterion, chosen)
        for i in range(count):
            combine(criterion, chosen, chosen, table[i], float(sides[i]))
        if leaves_enough(chosen, parent):
            break

    # The smaller side is the one listed, so that a new category takes the larger.
    excess = 2 * chosen[ROWS] - parent.total[ROWS]
    yes = sides[0] if excess == 0 else int(excess < 0)
    yes = 1 - sides[count - blanks - 1] if pooled else yes
    listed = 0
    for i in range(count - blanks):
        if sides[i] == yes:
            scratch.members[split["first_member"] + listed] = present[i]
            listed += 1
    note_sides(split, chosen)
    only_blanks = blanks and (listed == 0 or listed == count - 1)
    split["form"] = BLANK if only_blanks else AMONG
    split["member_count"] = 0 if only_blanks else listed
    split["blanks_seen"] = blanks
    split["blank_branch"] = only_blanks or (blanks and sides[count - 1] == yes)
    return best


@helper
def _try_drawn(
    criterion: KernelCriterion, scratch: Scratch, count: int, parent: Parent, position: int
) -> float:
    left = scratch.sums[0]
    draw_grouping(scratch, draw(parent.limits.key, position), count)
    clear(criterion, left)
    for i in range(count):
        combine(criterion, left, left, scratch.table[i], float(scratch.sides[i]))
    return steps_of(criterion, left, parent)


@helper
def _try_all(criterion: KernelCriterion, scratch: Scratch, count: int, parent: Parent) -> float:
    """Visit every grouping in Gray-code order, where each differs from the last by one move."""
    left, best, winner = scratch.sums[0], np.inf, 0
    clear(criterion, left)
    for turn in range(1, 1 << (count - 1)):
        grouping, moved = turn ^ (turn >> 1), 0
        while not turn >> moved & 1:
            moved += 1
        sign = 1.0 if grouping >> moved & 1 else -1.0
        combine(criterion, left, left, scratch.table[moved], sign)
        cost = steps_of(criterion, left, parent)
        if cost < best:
            best, winner = cost, grouping
    for i in range(count):
        scratch.sides[i] = winner >> i & 1
    return best


@helper
def _try_orderings(
    criterion: KernelCriterion, scratch: Scratch, count: int, parent: Parent
) -> float:
    """Order the categories by their mean, or by one class's share, and take the best prefix.

    Where that is not exact, each ordering's grouping is then improved one category at a time.
    """
    table, sequence = scratch.table, scratch.sequence
    left, untried, best = scratch.sums[0], scratch.sums[2], np.inf
    combine(criterion, untried, parent.total, parent.total, 0.0)
    for turn in range(min(criterion.orderings(), _MOST_ORDERINGS)):
        stat = criterion.next_ordering(untried, turn)
        if stat < 0:
            break
        shares = piece(scratch.keys, count, count)
        for i in range(count):
            # A weight found by subtraction may have been lost in rounding.
            shares[i] = table[i, stat] / table[i, WEIGHT] if table[i, WEIGHT] > 0 else 0.0
        _line_up(shares, scratch.keys, sequence, scratch.buckets)
        clear(criterion, left)
        least, length = np.inf, 0
        for i in range(count - 1):
            combine(criterion, left, left, table[sequence[i]], 1.0)
            cost = steps_of(criterion, left, parent)
            if cost < least:
                least, length = cost, i + 1
        # The keys have served, and now hold each category's side.
        sides = piece(scratch.keys, 0, count)
        for i in range(count):
            sides[sequence[i]] = i < length
        if criterion.orderings() > 1 or parent.min_leaf > 1 or parent.limits.min_weight > 0:
            least = _move_singly(criterion, table, sides, scratch.sums, parent, least)
        if least < best:
            best = least
            for i in range(count):
                scratch.sides[i] = sides[i]
    return best


@helper
def _line_up(shares: Floats, keys: Floats, sequence: Ints, buckets: Ints) -> None:
    """Fill `sequence` with the positions of `shares`, in order. Buckets do most of the sorting."""
    count, low, high = len(shares), np.inf, -np.inf
    for i in range(count):
        low = shares[i] if shares[i] < low else low
        high = shares[i] if shares[i] > high else high
        buckets[i + 1] = 0
    scale = (count - 1) / (high - low + 1e-300)
    buckets[0] = 0
    for share in shares:
        buckets[np.uint32((share - low) * scale + 1)] += 1
    for i in range(count):
        buckets[i + 1] += buckets[i]
    for i in range(count):
        bucket = np.uint32((shares[i] - low) * scale + 1) - 1
        keys[buckets[bucket]], sequence[buckets[bucket]] = shares[i], i
        buckets[bucket] += 1
    sort_by(keys, sequence, count)


@helper
def _move_singly(
    criterion: KernelCriterion,
    table: Floats,
    sides: Floats,
    sums: Floats,
    parent: Parent,
    best: float,
) -> float:
    """Move one category at a time to the other side, for as long as that lowers the cost."""
    chosen, moved = sums[0], sums[1]
    clear(criterion, chosen)
    for i in range(len(sides)):
        combine(criterion, chosen, chosen, table[i], sides[i])
    for _pass in range(_MOST_PASSES):
        before = best
        for i in range(len(sides)):
            combine(criterion, moved, chosen, table[i], 1 - 2 * sides[i])
            cost = steps_of(criterion, moved, parent)
            if cost < best:
                best, sides[i] = cost, 1 - sides[i]
                chosen, moved = moved, chosen
        if best == before:
            break
    return best
