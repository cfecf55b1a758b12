"""Rate each column's best split at a node, so that columns can be compared."""

import numpy as np

from encina.kernels import histograms
from encina.kernels.arrays import (
    CATEGORIES,
    GROW,
    RATE_EVERY,
    SORTED,
    SPARSE,
    Columns,
    Entries,
    GrowthParams,
    Limits,
    NodeLimits,
    Parent,
    Scratch,
)
from encina.kernels.compiling import helper, kernel_of, part
from encina.kernels.criteria import KernelCriterion, clear, combine
from encina.kernels.groups import (
    FEW_CATEGORIES,
    best_grouping,
    best_threshold,
    every_category,
    steps_of,
)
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
from encina.kernels.primitives import integer, piece, unsigned
from encina.kernels.routing import AT_LEAST, EACH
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


@part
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
    bins, occupied, total = columns.bins, scratch.occupied, scratch.sums[3]
    combine(whole, total, sums, sums, 0.0)
    large = histograms.is_large(bins, scratch, rows)
    criterion = whole.at_node(node, piece(order[0], start, rows), total, scratch.labels, large)
    step, base, bit = _step(criterion, node), criterion.cost(total), criterion.bit_value(node)
    parent, width = Parent(total, node["mean"], params.min_leaf, step, here), criterion.width()
    for position in range(columns.first, columns.end if params.task != GROW else 0):
        scratch.candidates[position]["column"] = position
        scratch.candidates[position]["merit"] = -np.inf
    found = histograms.fill(
        criterion, bins, scratch, index, piece(order[0], start, rows), node["mean"]
    )
    # A column must cost `dearest` steps or fewer to win, before any penalty.
    last, settled, dearest = 0, False, np.inf
    turn, soonest = 0, len(columns.info)
    while last < found and not settled:
        first, position = last, integer(bins.columns[unsigned(occupied[unsigned(last)])])
        column, split = columns.info[unsigned(position)], scratch.candidates[unsigned(position)]
        last += 1
        while occupied[unsigned(last)] < column["end_bin"]:
            last += 1
        if limits is not None:
            turn = turn_of(limits, here.key, position)
        if turn > soonest or not columns.first <= position < columns.end:
            _discard(criterion, scratch, first, last)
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
            if last == first + 1 and len(scratch.histogram) and criterion.adds_up():
                # One bin and the common one can be divided in only one way.
                side = piece(scratch.histogram, occupied[unsigned(first)] * width, width)
                criterion.complete(side)
                if steps_of(criterion, side, parent) > min(dearest, _LARGEST):
                    clear(criterion, side)
                    continue
            count = histograms.take_groups(criterion, bins, scratch, column, first, last, parent)
            entries = piece(order[0], start, rows)
            least = criterion.prepare(columns, column, entries, count, scratch, integer(0))
            if least > (dearest + 1) * step:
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
            if column["way"] == SPARSE:
                filled = rows - integer(scratch.table[count - 1, ROWS]) * blanks
                split["choices"] = min(filled, column["size"]) + blanks
        if cost < np.inf:
            split["column"] = position
            _appraise(criterion, column, params, node, base - cost * step, split)
            if split["merit"] > merit or turn < soonest:
                winner, merit, soonest = position, split["merit"], turn
                if not (every or params.ratio or turn):
                    # No later column can do better than remove the whole cost.
                    settled = bool(merit >= node["cost"] - step)
                    dearest = _dearest(base - merit, step)
    _discard(criterion, scratch, last, found)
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


@helper
def _discard(criterion: KernelCriterion, scratch: Scratch, first: int, end: int) -> None:
    for i in range(first, end if len(scratch.histogram) else 0):
        place = integer(scratch.occupied[unsigned(i)])
        clear(criterion, piece(scratch.histogram, place * criterion.width(), criterion.width()))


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


@part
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
