"""The best threshold of a column, from its rows in sorted order with the blanks last.

Rows are summed in blocks. A block is walked row by row only if a bound shows that it could hold
a better cut than the best so far, so the result is exact.
"""

import numpy as np

from encina.kernels.arrays import MOST_WALKED, Columns, Entries, Limits, Parent, Scratch, Values
from encina.kernels.criteria.base import KernelCriterion, clear, combine
from encina.kernels.jit.helpers import helper
from encina.kernels.jit.primitives import integer, local, piece
from encina.kernels.layout.encoding import cell_at, prefetch_cell
from encina.kernels.routing import AT_LEAST, BLANK
from encina.kernels.search.limits import ANY_CUT, forbid
from encina.model.arrays import ROWS, WEIGHT, Floats
from encina.model.impurity import term

_SMALLEST_BLOCK = 32


@helper
def note_sides(split: np.void, side: Floats) -> None:
    """Record a question with two branches, one of which has the sums `side`."""
    split["branches"], split["other_branch"], split["member_count"] = 2, 0, 0
    split["balance"] = side[WEIGHT]


@helper
def split_information(weight: float, total: float) -> float:
    """The entropy cost of dividing `total` into `weight` and the rest."""
    return term(total, False) - term(weight, False) - term(total - weight, False)


@helper
def note_threshold(
    split: np.void, left: Floats, total: Floats, blanks: bool, blanks_left: bool, last: bool
) -> None:
    """Record a cut. If it comes after the `last` value, it asks whether the column is blank."""
    note_sides(split, left)
    split["form"] = BLANK if last else AT_LEAST
    split["blanks_seen"] = blanks
    split["blank_branch"] = not blanks_left if blanks else 2 * left[ROWS] <= total[ROWS]


@helper
def value_of(values: Values, entry: int) -> float:
    return cell_at(values.cells, values.offset, integer(entry >> 1))


@helper
def values_of(columns: Columns, column: np.void) -> Values:
    return Values(columns.cells, column["offset"], column["ties"] != 0)


@helper
def all_equal(entries: Entries, values: Values) -> bool:
    """Whether these sorted rows all have one value, and it is not blank."""
    first, last = entries[0], entries[len(entries) - 1]
    return values.ties and value_of(values, first) == value_of(values, last)


@helper
def count_below(entries: Entries, values: Values, limit: float) -> int:
    """How many of these sorted rows are below `limit`; with NaN, how many are not blank."""
    low, high = 0, len(entries)
    while low < high:
        middle = (low + high) >> 1
        value = value_of(values, entries[middle])
        if value == value and not value >= limit:
            low = middle + 1
        else:
            high = middle
    return low


@helper
def block_size(criterion: KernelCriterion, rows: int) -> int:
    # Other sums take nearly as long to add as to walk, and in a small node bound little.
    size = MOST_WALKED if rows <= MOST_WALKED and not criterion.counts_only() else _SMALLEST_BLOCK
    while size * size < rows or size < 4 * criterion.width():
        size *= 2
    return size


@helper
def best_cut(
    criterion: KernelCriterion,
    scratch: Scratch,
    entries: Entries,
    filled: int,
    values: Values,
    parent: Parent,
    best: float,
    split: np.void,
    limits: Limits | None,
) -> float:
    """Returns the cost in steps, or infinity if no cut costs `best` or less.

    `split` gets the entries on each side of the threshold, whose values are slow to look up.
    """
    rows, prefixes, bounds, costs = len(entries), scratch.prefixes, scratch.bounds, scratch.costs
    blanks, left = (
        local(scratch.sums[0], criterion.width()),
        local(scratch.sums[1], criterion.width()),
    )
    after = local(scratch.sums[2], criterion.width())
    total, centre, min_leaf, step = parent.total, parent.centre, parent.min_leaf, parent.step
    size = block_size(criterion, filled)
    blocks = (filled + size - 1) // size if filled > size else 1
    clear(criterion, prefixes[0])
    for block in range(blocks if blocks > 1 else 0):
        combine(criterion, prefixes[block + 1], prefixes[block], total, 0.0)
        stretch = piece(entries, block * size, min(size, filled - block * size))
        criterion.add_rows(prefixes[block + 1], stretch, centre)
    clear(criterion, blanks)
    if filled < rows:
        criterion.add_rows(blanks, piece(entries, filled, rows - filled), centre)

    # A cut is named by twice the values on its left, plus one if the blanks join them.
    winner = 2 * rows
    for blanks_left in range(1 + (filled < rows)):
        joined = blanks_left * (rows - filled)
        fewest, most = min_leaf - joined, min(rows - joined - min_leaf, filled - blanks_left)
        if limits is not None and parent.limits.cut != ANY_CUT:
            fewest, most = max(fewest, parent.limits.cut >> 1), min(most, parent.limits.cut >> 1)
        bounds[0], likeliest = -np.inf, 0
        for block in range(blocks if blocks > 1 else 0):
            combine(criterion, left, prefixes[block], blanks, float(blanks_left))
            combine(criterion, after, prefixes[block + 1], blanks, float(blanks_left))
            bounds[block] = criterion.least_cost(left, after, total)
            if bounds[block] < bounds[likeliest] or bounds[likeliest] == -np.inf:
                likeliest = block
        for turn in range(blocks):
            block = likeliest if turn == 0 else turn - (turn <= likeliest)
            start = block * size
            first, last = max(fewest - start - 1, 0), min(size, most - start)
            if bounds[block] > (best + 1) * step or first >= last:
                continue
            stretch = piece(entries, start, last + 1)
            if blocks > 1 and all_equal(stretch, values):
                continue
            combine(criterion, left, prefixes[block], blanks, float(blanks_left))
            walked, dearest = piece(stretch, 0, last), (best + 1) * step
            if criterion.walk(walked, left, parent, dearest, costs) > (best + 0.75) * step:
                continue
            if limits is not None:
                combine(criterion, left, prefixes[block], blanks, float(blanks_left))
                name = 2 * (start + 1) + blanks_left
                blank_cut = ANY_CUT if limits.bounded else 2 * filled
                forbid(criterion, walked, left, parent, name, blank_cut, dearest, costs)
            allowed, stretch = (
                piece(costs, first, last - first),
                piece(stretch, first, last + 1 - first),
            )
            cost, place = _cheapest(allowed, stretch, values, step, best)
            name = 2 * (start + first + place + 1) + blanks_left
            if cost < best or (cost == best and cost < np.inf and name < winner):
                best, winner = cost, name
    if winner == 2 * rows:
        return np.inf

    cut, blanks_left = winner >> 1, winner & 1
    block = (cut - 1) // size
    combine(criterion, left, prefixes[block], blanks, float(blanks_left))
    criterion.add_rows(left, piece(entries, block * size, cut - block * size), centre)
    note_threshold(split, left, total, filled < rows, blanks_left == 1, cut == filled)
    split["below"], split["above"] = entries[cut - 1], entries[cut]
    for entry in (entries[cut - 1], entries[cut]):
        prefetch_cell(values.cells, values.offset, integer(entry >> 1))
    return best


@helper
def _cheapest(
    costs: Floats,
    entries: Entries,
    values: Values,
    step: float,
    best: float,
) -> tuple[float, int]:
    """The first of the cheapest cuts that fall between different values, and its cost in steps."""
    least = np.inf
    for i in range(len(costs)):
        least = costs[i] if costs[i] < least else least
    found, place = np.inf, 0
    limit = (best + 0.5) * step
    if least > limit:
        return found, place
    # Values are looked up only for cuts that would win, and the cheapest is usually a real one.
    for ceiling in ((np.rint(least / step) + 0.75) * step, limit):
        for i in range(len(costs)):
            if costs[i] <= ceiling:
                cost = np.rint(costs[i] / step)
                if cost < found and not (
                    values.ties and value_of(values, entries[i]) == value_of(values, entries[i + 1])
                ):
                    found, place = cost, i
        if found < np.inf:
            break
    return found, place
