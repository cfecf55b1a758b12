"""Rate each column's best split at a node, so that columns can be compared."""

import numpy as np

from encina.kernels.arrays import (
    CATEGORIES,
    RATE_EVERY,
    SORTED,
    Codes,
    Columns,
    Entries,
    GrowthParams,
    Parent,
    Scratch,
)
from encina.kernels.compiling import helper, integer, kernel, part
from encina.kernels.criteria import KernelCriterion, clear
from encina.kernels.encoding import sort_by
from encina.kernels.groups import FEW_CATEGORIES, best_grouping, best_threshold, every_category
from encina.kernels.routing import AT_LEAST, EACH
from encina.kernels.sorted_rows import best_cut, count_below, split_information, value_of, values_of
from encina.kernels.thresholds import threshold_between
from encina.model.arrays import ROWS, Floats, Records
from encina.model.impurity import chance_bits

# Costs closer than this share of their size are ties: far above rounding error, and far below
# what one row can change.
_TIE = 2.0**-36


@part
def rate_columns(
    criterion: KernelCriterion,
    columns: Columns,
    order: Entries,
    params: GrowthParams,
    scratch: Scratch,
    node: np.void,
    total: Floats,
) -> int:
    """Fill `scratch.candidates` and return the winner, the earliest of equals, or -1.

    Unless every column is wanted, one that cannot win is abandoned and its merit is -inf.
    Only the winner then gets its threshold.
    """
    winner, merit, settled, every = -1, -np.inf, False, params.task == RATE_EVERY
    start, end = node["start"], node["start"] + node["rows"]
    step, base, bit = _step(criterion, node), criterion.cost(total), criterion.bit_value(node)
    parent = Parent(total, node["mean"], params.min_leaf, step)
    for position in range(len(columns.info)):
        column, split = columns.info[position], scratch.candidates[position]
        split["column"], split["merit"] = position, -np.inf
        if settled:
            continue
        if column["way"] == SORTED:
            entries, values = order[column["slot"], start:end], values_of(columns, column)
            filled = len(entries)
            if column["blanks"]:
                filled = count_below(entries, values, np.nan)
            split["choices"] = min(filled, column["size"]) + (filled < len(entries))
            dearest = np.inf
            if not (every or params.ratio):
                needed = merit + bit * _penalty(criterion, column, params, split)
                dearest = np.ceil((base - needed) / step - 0.01) - 1
            cost = best_cut(criterion, scratch, entries, filled, values, parent, dearest, split)
        else:
            codes = columns.codes[column["slot"]]
            count = _tally(
                criterion, scratch, order[0, start:end], codes, column["size"], node["mean"]
            )
            cost = _best_of_groups(criterion, column, params, scratch, count, parent, split)
        if cost < np.inf:
            _appraise(criterion, column, params, node, base - cost * step, split)
            if split["merit"] > merit:
                winner, merit = position, split["merit"]
                # No later column can do better than remove the whole cost.
                settled = not (every or params.ratio) and merit >= node["cost"] - step
    for position in range(len(columns.info)):
        column, split = columns.info[position], scratch.candidates[position]
        if (every and split["merit"] > -np.inf) or position == winner:
            if column["way"] == SORTED:
                values = values_of(columns, column)
                split["below"] = value_of(values, integer(split["below"]))
                split["above"] = value_of(values, integer(split["above"]))
            _place_threshold(column, split)
    return winner


@kernel
def rate_sums(
    criterion: KernelCriterion,
    info: Records,
    params: GrowthParams,
    scratch: Scratch,
    nodes: Records,
    index: int,
    total: Floats,
    tables: Floats,
) -> None:
    """Fill `scratch.candidates` from histograms: `size + 1` lines of `tables` per column."""
    node, line = nodes[index], 0
    parent = Parent(total, node["mean"], params.min_leaf, _step(criterion, node))
    for position in range(len(info)):
        column, split, count = info[position], scratch.candidates[position], 0
        split["column"], split["merit"] = position, -np.inf
        for code in range(column["size"] + 1):
            if tables[line + code, ROWS]:
                for i in range(criterion.width()):
                    scratch.table[code, i] = tables[line + code, i]
                scratch.present[count] = code
                count += 1
        line += column["size"] + 1
        cost = _best_of_groups(criterion, column, params, scratch, count, parent, split)
        if cost < np.inf:
            _appraise(
                criterion, column, params, node, criterion.cost(total) - cost * parent.step, split
            )
            _place_threshold(column, split)


@helper
def _step(criterion: KernelCriterion, node: np.void) -> float:
    return max(_TIE * criterion.magnitude(node), 1e-300)


@helper
def _tally(
    criterion: KernelCriterion,
    scratch: Scratch,
    entries: Entries,
    codes: Codes,
    size: int,
    centre: float,
) -> int:
    """Sum the rows of each code into `scratch.table`. Returns how many codes are present."""
    table, present, count = scratch.table, scratch.present, 0
    for i in range(len(entries)):
        criterion.add_row(table[codes[entries[i] >> 1]], entries[i], centre)
    if size <= 12 * len(entries):
        for code in range(size + 1):
            criterion.complete(table[code])
            present[count] = code
            count += table[code, ROWS] > 0
        return count
    # With far more codes than rows, it is the rows that say which are present.
    for entry in entries:
        scratch.sides[codes[entry >> 1]] = 0
    for entry in entries:
        code = codes[entry >> 1]
        if not scratch.sides[code]:
            scratch.sides[code] = 1
            criterion.complete(table[code])
            present[count] = scratch.keys[count] = code
            count += 1
    sort_by(scratch.keys, present, count)
    return count


@part
def _best_of_groups(
    criterion: KernelCriterion,
    column: np.void,
    params: GrowthParams,
    scratch: Scratch,
    count: int,
    parent: Parent,
    split: np.void,
) -> float:
    """Returns the best split's cost in steps, and leaves `scratch.table` clear."""
    blanks, cost = scratch.present[count - 1] == column["size"], np.inf
    split["choices"], split["first_member"] = count, column["first_member"]
    if count < 2:
        pass
    elif column["way"] != CATEGORIES:
        cost = best_threshold(criterion, scratch, count, blanks, parent, split)
        split["below"] += column["low"]
        split["above"] += column["low"]
    elif params.multiway and count - blanks > 1:
        cost = every_category(criterion, scratch, count, blanks, parent, split)
    else:
        cost = best_grouping(criterion, scratch, count, blanks, parent, split)
    for i in range(count):
        clear(criterion, scratch.table[scratch.present[i]])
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
