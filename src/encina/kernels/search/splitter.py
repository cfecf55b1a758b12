"""Rate each column's best split at a node, so that columns can be compared."""

import numpy as np

from encina.kernels.arrays import (
    GROW,
    RATE_EVERY,
    RUN_BITS,
    SORTED,
    Columns,
    Entries,
    GrowthParams,
    Limits,
    NodeLimits,
    Parent,
    Scratch,
    Stretch,
)
from encina.kernels.criteria.base import KernelCriterion, combine
from encina.kernels.jit.compiling import kernel_of
from encina.kernels.jit.helpers import helper
from encina.kernels.jit.primitives import integer, local, piece
from encina.kernels.routing import AT_LEAST
from encina.kernels.search import histograms
from encina.kernels.search.limits import ANY_CUT, UNLIMITED, for_column, limits_at, turn_of
from encina.kernels.search.merits import Bar, appraise, raised, step_of
from encina.kernels.search.screening import screen, screen_sorted
from encina.kernels.search.searching import best_of_groups, search_bins, search_sorted
from encina.kernels.search.sorted_rows import value_of, values_of
from encina.kernels.search.thresholds import threshold_between
from encina.model.arrays import ROWS, Floats, Ints, Records

# Threads never share the columns of a node with fewer rows than this.
FEWEST_SHARED = 32
_LARGEST = 1e308


@helper
def rate_columns(
    whole: KernelCriterion,
    columns: Columns,
    order: Entries,
    params: GrowthParams,
    scratch: Scratch,
    index: int,
    node: np.void,
    sums: Floats,
    here: NodeLimits,
    limits: Limits | None,
) -> int:
    """Fill `scratch.candidates` and return the winner, the earliest of equals, or -1.

    Unless every column is wanted, one that cannot win is abandoned. Only the winner then gets its
    threshold. When only rating, the merit of a column with no candidate is -inf.
    """
    winner, merit, every = -1, -np.inf, params.task == RATE_EVERY
    start, rows = node["start"], node["rows"]
    entries = piece(order[0], start, rows)
    bins, occupied, total = columns.bins, scratch.occupied, local(scratch.sums[3], whole.width())
    combine(whole, total, sums, sums, 0.0)
    large = histograms.is_large(bins, scratch, rows)
    criterion = whole.at_node(node, entries, total, scratch.labels, large)
    step, base, bit = step_of(criterion, node), criterion.cost(total), criterion.bit_value(node)
    parent = Parent(total, node["mean"], params.min_leaf, step, here)
    for position in range(columns.first, columns.end if params.task != GROW else 0):
        scratch.candidates[position]["column"] = position
        scratch.candidates[position]["merit"] = -np.inf
    found = histograms.fill(criterion, bins, scratch, index, entries, node["mean"])
    compared = not (every or params.ratio)  # whether a cost alone can rule a column out
    most = node["cost"] if params.multiway else criterion.most_gain(node, entries, total)
    if not (compared and (criterion.counts_only() or rows < FEWEST_SHARED)):
        most = np.inf  # rounding might let a later column gain more, and another thread find it
    plain = limits is None and not (params.threshold_penalty or params.grouping_penalty)
    enough = base - most + step / 4 if plain else -np.inf
    stretch = _within(columns, occupied, found)
    stretch = screen(criterion, bins, scratch, stretch, parent, enough, compared)
    if limits is None and compared:
        stretch = screen_sorted(criterion, columns, order, scratch, node, stretch, parent, enough)
    begin, end, likeliest = stretch
    # The column with the cheapest cut is searched ahead of its turn, to set a bar for the others.
    ahead, searched, bar = likeliest >= 0 and limits is None, -1, Bar(base, bit, -np.inf, np.inf)
    turn, soonest = 0, len(columns.info)
    while True:
        at, ceiling = likeliest if ahead else begin, min((bar.dearest + 0.75) * step, _LARGEST)
        while at < end and scratch.leasts[at] > ceiling:
            at += 1
        if at >= end:
            break
        position = integer(bins.runs[occupied[at]] >> RUN_BITS)
        column, split = columns.info[position], scratch.candidates[position]
        own = _bins_around(scratch, column, at, end)
        begin = begin if ahead else own[1]
        if limits is not None:
            turn = turn_of(limits, here.key, position)
            if turn > soonest:
                continue
        if position != searched:
            split["column"], split["merit"] = position, -np.inf
            if column["way"] == SORTED:
                line = piece(order[column["slot"]], start, rows)
                cost = search_sorted(
                    criterion, columns, params, scratch, line, own[2], parent, bar, split, limits
                )
            else:
                cost = search_bins(
                    criterion, columns, params, scratch, entries, own, parent, bar, split, limits
                )
            if cost < np.inf:
                appraise(criterion, column, params, node, base - cost * step, split)
        if ahead:
            # A little lower, since an earlier column wins a tie.
            ahead, searched, bar = False, position, raised(bar, split["merit"] - 2 * step, step)
        elif split["merit"] > merit or (split["merit"] > -np.inf and turn < soonest):
            winner, merit, soonest = position, split["merit"], turn
            if compared and not turn:
                if merit >= most - step:
                    break
                bar = raised(bar, merit, step)
    histograms.empty(criterion, bins, scratch, found)
    settled = (columns.first, columns.end) if every else (max(winner, 0), winner + 1)
    for position in range(settled[0], settled[1]):
        if scratch.candidates[position]["merit"] > -np.inf:
            _settle(columns, scratch, columns.info[position], scratch.candidates[position])
    return winner


@helper
def _bins_around(
    scratch: Scratch, column: np.void, at: int, screened: int
) -> tuple[int, int, float]:
    """A column's stretch of the occupied bins, given its place `at` one, and their least cost."""
    first = at
    while first and scratch.occupied[first - 1] >= column["first_bin"]:
        first -= 1
    end, least = first, np.inf
    while scratch.occupied[end] < column["end_bin"]:
        least = min(least, scratch.leasts[end] if end < screened else -np.inf)
        end += 1
    return first, end, least


@helper
def _within(columns: Columns, occupied: Ints, found: int) -> Stretch:
    """The stretch of the occupied bins that are those of the columns to rate."""
    first, runs = 0, columns.bins.runs
    while runs[occupied[first]] >> RUN_BITS < columns.first:
        first += 1
    while found > first and runs[occupied[found - 1]] >> RUN_BITS >= columns.end:
        found -= 1
    return Stretch(integer(first), found, integer(-1))


@helper
def _settle(columns: Columns, scratch: Scratch, column: np.void, split: np.void) -> None:
    """Turn the entries or bins that a search recorded into values, codes and a threshold."""
    if column["way"] == SORTED:
        values = values_of(columns, column)
        split["below"] = value_of(values, integer(split["below"]))
        split["above"] = value_of(values, integer(split["above"]))
    elif split["form"] == AT_LEAST:
        split["below"] = columns.bins.levels[integer(split["below"])]
        split["above"] = columns.bins.levels[integer(split["above"])]
    for i in range(split["member_count"]):
        scratch.members[split["first_member"] + i] -= column["first_bin"]
    _place_threshold(column, split)


@kernel_of(by_last=True)
def rate_sums(
    criterion: KernelCriterion,
    info: Records,
    params: GrowthParams,
    scratch: Scratch,
    nodes: Records,
    index: int,
    total: Floats,
    tables: Floats,
    limits: Limits | None,
) -> None:
    """Fill `scratch.candidates` from histograms: `size + 1` lines of `tables` per column."""
    node, line, here = nodes[index], 0, UNLIMITED
    if limits is not None:
        here = limits_at(limits, node, (limits.low, limits.high))
    parent = Parent(total, node["mean"], params.min_leaf, step_of(criterion, node), here)
    for position in range(len(info)):
        column, split, count = info[position], scratch.candidates[position], 0
        split["column"], split["merit"] = position, -np.inf
        for code in range(column["size"] + 1):
            if tables[line + code, ROWS]:
                for i in range(criterion.width()):
                    scratch.table[count, i] = tables[line + code, i]
                scratch.present[count] = code
                count += 1
        line += column["size"] + 1
        blanks = bool(scratch.present[count - 1] == column["size"])
        if limits is not None:
            parent = for_column(limits, parent, integer(position), integer(ANY_CUT))
        cost = best_of_groups(
            criterion, column, params, scratch, count, blanks, parent, np.inf, split, limits
        )
        if cost < np.inf:
            appraise(
                criterion, column, params, node, criterion.cost(total) - cost * parent.step, split
            )
            _place_threshold(column, split)


@helper
def _place_threshold(column: np.void, split: np.void) -> None:
    if split["form"] == AT_LEAST:
        split["threshold"] = threshold_between(split["below"], split["above"], column["style"])
    else:
        split["threshold"] = split["below"] = split["above"] = 0.0
