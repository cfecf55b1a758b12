"""Rate each column's best question at a node, so that columns can be compared."""

import numpy as np

from encina.kernels.arrays import (
    CATEGORIES,
    RATE_EVERY,
    ROWS,
    SORTED,
    Codes,
    Columns,
    Entries,
    Parent,
    Rules,
    Scratch,
)
from encina.kernels.compiling import helper, integer, kernel, part
from encina.kernels.criteria import Outcome, clear
from encina.kernels.encoding import sort_by
from encina.kernels.groups import FEW_CATEGORIES, best_grouping, best_threshold, every_category
from encina.kernels.routing import AT_LEAST, EACH
from encina.kernels.sorted_rows import best_cut, count_below, split_information, value_of, values_of
from encina.kernels.thresholds import threshold_between
from encina.model.arrays import Floats, Records
from encina.model.impurity import chance_bits

# Costs closer than this share of their size are ties: far above rounding error, and far below
# what one row can change.
_TIE = 2.0**-36


@part
def rate_columns(
    target: Outcome,
    columns: Columns,
    order: Entries,
    rules: Rules,
    scratch: Scratch,
    node: np.void,
    total: Floats,
) -> int:
    """Fill `scratch.trials` and return the winner, the earliest of equals, or -1.

    Unless every column is wanted, one that cannot win is abandoned and its merit is -inf.
    Only the winner then gets its threshold.
    """
    winner, merit, settled, every = -1, -np.inf, False, rules.task == RATE_EVERY
    start, end = node["start"], node["start"] + node["rows"]
    step, base, bit = _step(target, node), target.cost(total), target.bit_value(node)
    parent = Parent(total, node["mean"], rules.min_leaf, step)
    for position in range(len(columns.info)):
        column, trial = columns.info[position], scratch.trials[position]
        trial["column"], trial["merit"] = position, -np.inf
        if settled:
            continue
        if column["way"] == SORTED:
            entries, values = order[column["slot"], start:end], values_of(columns, column)
            filled = len(entries)
            if column["blanks"]:
                filled = count_below(entries, values, np.nan)
            trial["choices"] = min(filled, column["size"]) + (filled < len(entries))
            dearest = np.inf
            if not (every or rules.ratio):
                needed = merit + bit * _allowance(target, column, rules, trial)
                dearest = np.ceil((base - needed) / step - 0.01) - 1
            cost = best_cut(target, scratch, entries, filled, values, parent, dearest, trial)
        else:
            codes = columns.codes[column["slot"]]
            count = _tally(
                target, scratch, order[0, start:end], codes, column["size"], node["mean"]
            )
            cost = _best_of_groups(target, column, rules, scratch, count, parent, trial)
        if cost < np.inf:
            _appraise(target, column, rules, node, base - cost * step, trial)
            if trial["merit"] > merit:
                winner, merit = position, trial["merit"]
                # No later column can do better than remove the whole cost.
                settled = not (every or rules.ratio) and merit >= node["cost"] - step
    for position in range(len(columns.info)):
        column, trial = columns.info[position], scratch.trials[position]
        if (every and trial["merit"] > -np.inf) or position == winner:
            if column["way"] == SORTED:
                values = values_of(columns, column)
                trial["below"] = value_of(values, integer(trial["below"]))
                trial["above"] = value_of(values, integer(trial["above"]))
            _place_threshold(column, trial)
    return winner


@kernel
def rate_sums(
    target: Outcome,
    info: Records,
    rules: Rules,
    scratch: Scratch,
    nodes: Records,
    index: int,
    total: Floats,
    tables: Floats,
) -> None:
    """Fill `scratch.trials` from sums made elsewhere: `size + 1` lines of `tables` per column."""
    node, line = nodes[index], 0
    parent = Parent(total, node["mean"], rules.min_leaf, _step(target, node))
    for position in range(len(info)):
        column, trial, count = info[position], scratch.trials[position], 0
        trial["column"], trial["merit"] = position, -np.inf
        for code in range(column["size"] + 1):
            if tables[line + code, ROWS]:
                for i in range(target.width()):
                    scratch.table[code, i] = tables[line + code, i]
                scratch.present[count] = code
                count += 1
        line += column["size"] + 1
        cost = _best_of_groups(target, column, rules, scratch, count, parent, trial)
        if cost < np.inf:
            _appraise(target, column, rules, node, target.cost(total) - cost * parent.step, trial)
            _place_threshold(column, trial)


@helper
def _step(target: Outcome, node: np.void) -> float:
    return max(_TIE * target.magnitude(node), 1e-300)


@helper
def _tally(
    target: Outcome, scratch: Scratch, entries: Entries, codes: Codes, size: int, centre: float
) -> int:
    """Sum the rows of each code into `scratch.table`. Returns how many codes are present."""
    table, present, count = scratch.table, scratch.present, 0
    for i in range(len(entries)):
        target.add_row(table[codes[entries[i] >> 1]], entries[i], centre)
    if size <= 12 * len(entries):
        for code in range(size + 1):
            target.complete(table[code])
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
            target.complete(table[code])
            present[count] = scratch.keys[count] = code
            count += 1
    sort_by(scratch.keys, present, count)
    return count


@part
def _best_of_groups(
    target: Outcome,
    column: np.void,
    rules: Rules,
    scratch: Scratch,
    count: int,
    parent: Parent,
    trial: np.void,
) -> float:
    """Returns the best question's cost in steps, and leaves `scratch.table` clear."""
    blanks, cost = scratch.present[count - 1] == column["size"], np.inf
    trial["choices"], trial["first_member"] = count, column["first_member"]
    if count < 2:
        pass
    elif column["way"] != CATEGORIES:
        cost = best_threshold(target, scratch, count, blanks, parent, trial)
        trial["below"] += column["low"]
        trial["above"] += column["low"]
    elif rules.multiway and count - blanks > 1:
        cost = every_category(target, scratch, count, blanks, parent, trial)
    else:
        cost = best_grouping(target, scratch, count, blanks, parent, trial)
    for i in range(count):
        clear(target, scratch.table[scratch.present[i]])
    return cost


@helper
def _allowance(target: Outcome, column: np.void, rules: Rules, trial: np.void) -> float:
    ordered = column["way"] != CATEGORIES
    charge = rules.threshold_charge if ordered else rules.grouping_charge
    if charge == 0:
        return 0.0
    return charge * chance_bits(trial["choices"], ordered, rules.multiway, target.classes)


@helper
def _appraise(
    target: Outcome, column: np.void, rules: Rules, node: np.void, gain: float, trial: np.void
) -> None:
    trial["gain"] = gain = gain if gain > _step(target, node) else 0.0
    merit = gain - target.bit_value(node) * _allowance(target, column, rules, trial)
    many = column["way"] == CATEGORIES and trial["choices"] > FEW_CATEGORIES
    if many and rules.grouping_charge and 2 * trial["choices"] > node["rows"]:
        # At under two rows each, categories name these rows and say nothing about new ones.
        merit = -node["cost"] - target.bit_value(node) * node["rows"]
    if rules.ratio:
        if trial["form"] != EACH:
            trial["cost"] = split_information(trial["weight"], node["weight"])
        merit = np.rint(merit / trial["cost"] * 2.0**26) / 2.0**26 if trial["cost"] > 0 else 0.0
    trial["merit"] = merit


@helper
def _place_threshold(column: np.void, trial: np.void) -> None:
    if trial["form"] == AT_LEAST:
        trial["threshold"] = threshold_between(trial["below"], trial["above"], column["style"])
