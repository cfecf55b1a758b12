"""Rate each column's best split at a node, so that columns can be compared."""

import numpy as np

from encina.kernels import histograms
from encina.kernels.arrays import (
    CATEGORIES,
    GROW,
    RANKED,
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
)
from encina.kernels.compiling import kernel_of
from encina.kernels.criteria import KernelCriterion, combine
from encina.kernels.groups import (
    FEW_CATEGORIES,
    best_grouping,
    best_threshold,
    every_category,
)
from encina.kernels.helpers import helper
from encina.kernels.limits import (
    ANY_CUT,
    UNLIMITED,
    drawn_cut,
    drawn_group_cut,
    drawn_threshold,
    for_column,
    limits_at,
    turn_of,
)
from encina.kernels.primitives import integer, local, piece, unsigned
from encina.kernels.routing import AT_LEAST, EACH
from encina.kernels.screening import screen
from encina.kernels.sorted_rows import (
    all_equal,
    best_cut,
    count_below,
    split_information,
    value_of,
    values_of,
)
from encina.kernels.thresholds import threshold_between
from encina.model.arrays import ROWS, Floats, Records
from encina.model.impurity import chance_bits

# Costs closer than this share of their size are ties: far above rounding error, and far below
# what one row can change.
_TIE = 2.0**-36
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
    bins, occupied, total = columns.bins, scratch.occupied, local(scratch.sums[3], whole.width())
    combine(whole, total, sums, sums, 0.0)
    large = histograms.is_large(bins, scratch, rows)
    criterion = whole.at_node(node, piece(order[0], start, rows), total, scratch.labels, large)
    step, base, bit = _step(criterion, node), criterion.cost(total), criterion.bit_value(node)
    parent = Parent(total, node["mean"], params.min_leaf, step, here)
    for position in range(columns.first, columns.end if params.task != GROW else 0):
        scratch.candidates[position]["column"] = position
        scratch.candidates[position]["merit"] = -np.inf
    found = histograms.fill(
        criterion, bins, scratch, index, piece(order[0], start, rows), node["mean"]
    )
    # Where the cheapest cut wins outright, no other column needs a second look.
    plain = not (every or params.ratio or params.threshold_penalty or params.grouping_penalty)
    if limits is not None:
        plain = False
    most = node["cost"]
    if not params.multiway:
        most = criterion.most_gain(node, piece(order[0], start, rows), total)
    enough = base - most + step / 4 if plain else -np.inf
    last, end = 0, found
    while bins.runs[occupied[last]] >> RUN_BITS < columns.first:
        last += 1
    while end > last and bins.runs[occupied[end - 1]] >> RUN_BITS >= columns.end:
        end -= 1
    end, cheapest = screen(criterion, bins, scratch, last, end, parent, enough)
    # A column must cost `dearest` steps or fewer to win, before any penalty.
    dearest = np.rint(cheapest / step) + 2 if plain else np.inf
    turn, soonest = 0, len(columns.info)
    while True:
        first, ceiling = last, min((dearest + 0.75) * step, _LARGEST)
        while first < end and scratch.leasts[unsigned(first)] > ceiling:
            first += 1
        if first >= end:
            break
        position = integer(bins.runs[unsigned(occupied[unsigned(first)])] >> RUN_BITS)
        column, split = columns.info[unsigned(position)], scratch.candidates[unsigned(position)]
        last, least = first, np.inf
        while occupied[unsigned(last)] < column["end_bin"]:
            least = min(least, scratch.leasts[unsigned(last)] if last < end else -np.inf)
            last += 1
        if limits is not None:
            turn = turn_of(limits, here.key, position)
            if turn > soonest:
                continue
        if column["way"] == SORTED:
            entries = piece(order[unsigned(column["slot"])], start, rows)
            values = values_of(columns, column)
            if all_equal(entries, values):
                continue
            filled = len(entries)
            if column["blanks"]:
                filled = count_below(entries, values, np.nan)
            split["choices"] = min(filled, column["size"]) + (filled < len(entries))
            limit = dearest
            if params.threshold_penalty and dearest < np.inf:
                penalty = bit * _penalty(criterion, column, params, split)
                limit = _dearest(base - (merit + penalty), step)
            if limits is not None:
                cut = ANY_CUT
                if limits.random and filled:
                    low, high = value_of(values, entries[0]), value_of(values, entries[filled - 1])
                    threshold = drawn_threshold(here.key, position, low, high)
                    below = count_below(entries, values, threshold)
                    cut = drawn_cut(here.key, position, below, filled, filled < rows)
                parent = for_column(limits, parent, position, integer(cut))
            criterion.prepare(columns, column, entries, filled, scratch, integer(0))
            cost = best_cut(
                criterion, scratch, entries, filled, values, parent, limit, split, limits
            )
        else:
            while first and occupied[unsigned(first - 1)] >= column["first_bin"]:
                first -= 1
            count = histograms.take_groups(criterion, bins, scratch, column, first, last, parent)
            entries = piece(order[0], start, rows)
            if (
                criterion.prepare(columns, column, entries, count, scratch, 0)
                > (dearest + 1) * step
            ):
                continue
            blanks = bool(np.isnan(bins.levels[scratch.present[count - 1]]))
            if limits is not None:
                cut = ANY_CUT
                if limits.random:
                    cut = drawn_group_cut(here.key, position, scratch, bins.levels, count, blanks)
                parent = for_column(limits, parent, position, integer(cut))
            cost = _best_of_groups(
                criterion, column, params, scratch, count, blanks, parent, dearest, split, limits
            )
            # Rounding may differ from the screen's, which alone decides if a column is passed over.
            cost = max(cost, np.rint(least / step))
            if column["way"] == RANKED:
                filled = rows - integer(scratch.table[count - 1, ROWS]) * blanks
                split["choices"] = min(filled, column["size"]) + blanks
        if cost < np.inf:
            split["column"] = position
            _appraise(criterion, column, params, node, base - cost * step, split)
            if split["merit"] > merit or turn < soonest:
                winner, merit, soonest = position, split["merit"], turn
                if not (every or params.ratio or turn):
                    if merit >= most - step:
                        break
                    dearest = min(dearest, _dearest(base - merit, step))
    histograms.empty(criterion, scratch, found)
    first, last = (columns.first, columns.end) if every else (max(winner, 0), winner + 1)
    for position in range(first, last):
        column, split = columns.info[position], scratch.candidates[position]
        if split["merit"] > -np.inf:
            if column["way"] == SORTED:
                values = values_of(columns, column)
                split["below"] = value_of(values, integer(split["below"]))
                split["above"] = value_of(values, integer(split["above"]))
            elif split["form"] == AT_LEAST:
                split["below"] = bins.levels[integer(split["below"])]
                split["above"] = bins.levels[integer(split["above"])]
            for i in range(split["member_count"]):
                scratch.members[split["first_member"] + i] -= column["first_bin"]
            _place_threshold(column, split)
    return winner


@helper
def _dearest(cost: float, step: float) -> float:
    """The most whole steps that are less than `cost`."""
    return float(np.ceil(cost / step - 0.01) - 1)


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
    parent = Parent(total, node["mean"], params.min_leaf, _step(criterion, node), here)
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
        cost = _best_of_groups(
            criterion, column, params, scratch, count, blanks, parent, np.inf, split, limits
        )
        if cost < np.inf:
            _appraise(
                criterion, column, params, node, criterion.cost(total) - cost * parent.step, split
            )
            _place_threshold(column, split)


@helper
def gains_enough(
    criterion: KernelCriterion, node: np.void, split: np.void, params: GrowthParams
) -> bool:
    """A gain that equals the least allowed is enough, though it was rounded to whole steps."""
    return bool(split["gain"] + _step(criterion, node) * (split["gain"] > 0) >= params.min_gain)


@helper
def _step(criterion: KernelCriterion, node: np.void) -> float:
    return max(_TIE * criterion.magnitude(node), 1e-300)


@helper
def _best_of_groups(
    criterion: KernelCriterion,
    column: np.void,
    params: GrowthParams,
    scratch: Scratch,
    count: int,
    blanks: bool,
    parent: Parent,
    dearest: float,
    split: np.void,
    limits: Limits | None,
) -> float:
    """Returns the best split's cost in steps. One that is over `dearest` may be abandoned."""
    cost = np.inf
    split["choices"], split["first_member"] = count, column["first_member"]
    if count < 2:
        pass
    elif column["way"] != CATEGORIES:
        cost = best_threshold(criterion, scratch, count, blanks, parent, dearest, split, limits)
    else:
        last = scratch.present[count - blanks - 1] - column["first_bin"]
        pooled = bool(column["pooled"] and last == column["size"] - 1)
        if params.multiway and count - blanks > 1:
            cost = every_category(criterion, scratch, count, blanks, pooled, parent, split)
        else:
            cost = best_grouping(criterion, scratch, count, blanks, pooled, parent, split, limits)
    return cost


@helper
def _penalty(
    criterion: KernelCriterion, column: np.void, params: GrowthParams, split: np.void
) -> float:
    ordered = column["way"] != CATEGORIES
    penalty = params.threshold_penalty if ordered else params.grouping_penalty
    if penalty == 0:
        return 0.0
    return penalty * chance_bits(split["choices"], ordered, params.multiway, criterion.classes)


@helper
def _appraise(
    criterion: KernelCriterion,
    column: np.void,
    params: GrowthParams,
    node: np.void,
    gain: float,
    split: np.void,
) -> None:
    split["gain"] = gain = gain if gain > _step(criterion, node) else 0.0
    merit = gain - criterion.bit_value(node) * _penalty(criterion, column, params, split)
    many = column["way"] == CATEGORIES and split["choices"] > FEW_CATEGORIES
    if many and params.grouping_penalty and 2 * split["choices"] > node["rows"]:
        # At under two rows each, categories name these rows and say nothing about new ones.
        merit = -node["cost"] - criterion.bit_value(node) * node["rows"]
    if params.ratio:
        bits = split["balance"]
        if split["form"] != EACH:
            bits = split_information(bits, node["weight"])
        merit = np.rint(merit / bits * 2.0**26) / 2.0**26 if bits > 0 else 0.0
    split["merit"] = merit


@helper
def _place_threshold(column: np.void, split: np.void) -> None:
    if split["form"] == AT_LEAST:
        split["threshold"] = threshold_between(split["below"], split["above"], column["style"])
    else:
        split["threshold"] = split["below"] = split["above"] = 0.0
