"""Grow a tree: choose the next node, split its rows, and rate its children.

A node's rows are `order[:, start : start + rows]`. Line 0 has them in row order, and each other
line in the order of one sorted column. Splitting keeps every line in its order.
"""

from typing import Any

import numpy as np

from encina.kernels.arrays import GROW, Columns, Entries, GrowthParams, Limits, Scratch
from encina.kernels.criteria.base import KernelCriterion, clear, combine
from encina.kernels.jit.compiling import kernel_of
from encina.kernels.jit.helpers import apart, helper
from encina.kernels.jit.primitives import integer, latest, piece
from encina.kernels.jit.references import reference
from encina.kernels.search import histograms
from encina.kernels.search.limits import UNLIMITED, bounds_at, limits_at
from encina.kernels.search.merits import gains_enough
from encina.kernels.search.sorted_rows import all_equal, values_of
from encina.kernels.search.splitter import rate_columns
from encina.kernels.trees import agenda
from encina.kernels.trees.agenda import (
    HALTED,
    HOLDERS,
    LEAVES,
    MEMBERS,
    MEMBERS_END,
    NODES,
    NODES_END,
    UNDESCRIBED,
    UNRATED,
    WAITING,
    GrowthState,
)
from encina.kernels.trees.marking import mark
from encina.kernels.trees.partitioning import partition
from encina.model.arrays import ROWS, WEIGHT, Floats

DONE, PAUSED, IDLE, FULL = range(4)

# Cells visited before returning to Python, which is the only place where Ctrl-C is heard.
_STRETCH = 10_000_000
_NEARLY_ALL = 1 - 1e-9  # allows for rounding error


def _cells_to_visit(*arguments: Any) -> int:
    _criterion, columns, _order, params, _scratch, tree, _limits = arguments
    rows, depth = (int(tree.nodes[0][field]) for field in ("rows", "depth"))
    levels = min(params.max_depth - depth, 2 * rows.bit_length()) if params.task == GROW else 1
    rated = 0 if tree.splits[0]["form"] and levels == 1 else levels * (columns.end - columns.first)
    return int(rows * max(rated, 1))


@kernel_of(_cells_to_visit, by_last=True)
def grow(
    criterion: KernelCriterion,
    columns: Columns,
    order: Entries,
    params: GrowthParams,
    scratch: Scratch,
    tree: GrowthState,
    limits: Limits | None,
) -> int:
    """Grow every leaf, by the split that it holds if any. FULL asks for longer arrays.

    `limits` are those of `params`: Numba leaves out the code for None only if that is an argument.
    """
    columns, params = reference(columns), reference(params)
    scratch, tree = reference(scratch), reference(tree)
    nodes, splits, tally, signals, work = tree.nodes, tree.splits, tree.tally, tree.signals, 0
    while work < _STRETCH:
        if latest(signals, HALTED):
            return FULL
        # Best first, every leaf is rated before one is chosen.
        if tally[WAITING] and not (params.max_leaves and tally[UNRATED]):
            index = integer(tree.waiting[0])
            added = splits[index]["branches"]
            if tally[NODES] + added > tally[NODES_END]:
                return FULL
            agenda.dequeue(tree)
            if 0 < params.max_leaves < tally[LEAVES] + added - 1:
                clear_split(splits[index])
                continue
            tally[LEAVES] += added - 1
            _split(criterion, columns, order, params, scratch, tree, index)
        elif tally[UNRATED]:
            if tally[MEMBERS] + min(len(scratch.table), len(scratch.members)) > tally[MEMBERS_END]:
                return FULL
            spared = agenda.spare(tree)
            if spared:
                histograms.forget(scratch, spared)
            tally[UNRATED] -= 1
            index = integer(tree.unrated[tally[UNRATED]])
            if index == 0 and signals[UNDESCRIBED]:
                clear(criterion, tree.sums[0])
                entries = piece(order[0], nodes[0]["start"], nodes[0]["rows"])
                _describe(criterion, nodes[0], tree.sums[0], entries)
            if splits[index]["form"] or _find_split(
                criterion, columns, order, params, scratch, tree, index, limits
            ):
                agenda.enqueue(tree, index)
            elif histograms.is_large(columns.bins, scratch, nodes[index]["rows"]):
                histograms.forget(scratch, index)
        elif agenda.take(tree):
            continue
        else:
            return IDLE if latest(signals, HOLDERS) else DONE
        work += nodes[index]["rows"] * (len(order) + integer(columns.bins.mean_length))
    return PAUSED


@helper
def clear_split(split: np.void) -> None:
    split["form"] = split["branches"] = split["column"] = split["pinned"] = 0
    split["first_member"] = split["member_count"] = split["choices"] = 0
    split["blank_branch"] = split["blanks_seen"] = split["other_branch"] = 0
    split["threshold"] = split["below"] = split["above"] = split["gain"] = split["merit"] = 0.0
    split["balance"], split["given"] = 0.0, 0


@helper
def _describe(criterion: KernelCriterion, node: np.void, sums: Floats, entries: Entries) -> None:
    criterion.describe(node, sums, entries)
    node["rows"], node["weight"] = sums[ROWS], sums[WEIGHT]


@helper
def may_split(node: np.void, params: GrowthParams) -> bool:
    enough = node["rows"] >= max(params.min_split, 2 * params.min_leaf)
    impure = node["cost"] > params.min_gain * _NEARLY_ALL
    return bool(enough and impure and node["depth"] < params.max_depth)


@helper
def _find_split(
    criterion: KernelCriterion,
    columns: Columns,
    order: Entries,
    params: GrowthParams,
    scratch: Scratch,
    tree: GrowthState,
    index: int,
    limits: Limits | None,
) -> bool:
    node, sums, here = tree.nodes[index], tree.sums[index], UNLIMITED
    full = 0 < params.max_leaves <= tree.tally[LEAVES]
    if params.task == GROW and (full or not may_split(node, params)):
        return False
    if limits is not None:
        bounds = bounds_at(criterion, limits, tree.nodes, tree.splits, tree.sums, index)
        here = limits_at(limits, node, bounds)
    winner = rate_columns(
        criterion, columns, order, params, scratch, index, node, sums, here, limits
    )
    if params.task != GROW or winner < 0:
        return False
    if not gains_enough(criterion, node, scratch.candidates[winner], params):
        return False
    tree.splits[index] = scratch.candidates[winner]
    split, first = tree.splits[index], tree.tally[MEMBERS]
    for i in range(split["member_count"]):
        tree.members[first + i] = scratch.members[split["first_member"] + i]
    split["first_member"] = first
    tree.tally[MEMBERS] += split["member_count"]
    return True


@helper
@apart
def _split(
    criterion: KernelCriterion,
    columns: Columns,
    order: Entries,
    params: GrowthParams,
    scratch: Scratch,
    tree: GrowthState,
    index: int,
) -> None:
    node, split = tree.nodes[index], tree.splits[index]
    start, rows = integer(node["start"]), node["rows"]
    branches, sizes = split["branches"], scratch.sequence
    # A stable partition on each bit of the branch, lowest first, sorts the rows by branch.
    bit = 0
    while True:
        mark(columns, order, scratch, node, split, tree.members, bit)
        bit += 1
        if branches <= 1 << bit:
            break
        for line in range(len(order)):
            partition(piece(order[line], start, rows), scratch.marks, scratch.spare)
    partition(piece(order[0], start, rows), scratch.marks, scratch.spare)

    first = tree.tally[NODES]
    node["first_child"], node["branches"] = first, branches
    place = start
    for branch in range(branches):
        child = tree.nodes[first + branch]
        child["start"], child["rows"] = place, sizes[branch]
        child["parent"], child["depth"] = index, node["depth"] + 1
        child["first_child"] = child["branches"] = 0
        child["mean"] = child["spread"] = 0.0
        clear_split(tree.splits[first + branch])
        place += sizes[branch]
    tree.tally[NODES] += branches
    # The larger of two children comes last: its counts are what its sibling leaves, and it is the
    # next to grow, so its histogram never goes to another thread.
    side, growing = integer(branches == 2 and sizes[1] < sizes[0]), False
    for turn in range(branches):
        child, sums = tree.nodes[first + (turn ^ side)], tree.sums[first + (turn ^ side)]
        entries = piece(order[0], child["start"], child["rows"])
        if criterion.counts_only() and branches == 2 and turn:
            combine(criterion, sums, tree.sums[index], tree.sums[first + side], -1.0)
            entries = piece(entries, 0, 0)
        else:
            clear(criterion, sums)
        _describe(criterion, child, sums, entries)
        if may_split(child, params):
            agenda.push(tree, first + (turn ^ side))
            growing = True
    if criterion.counts_only() and histograms.is_large(columns.bins, scratch, node["rows"]):
        smaller, larger = tree.nodes[first + side], tree.nodes[first + 1 - side]
        large = histograms.is_large(columns.bins, scratch, larger["rows"])
        if branches == 2 and large and may_split(larger, params):
            entries = piece(order[0], smaller["start"], smaller["rows"])
            histograms.hand_down(
                criterion, columns.bins, scratch, index, first + 1 - side, first + side, entries
            )
        else:
            histograms.forget(scratch, index)
    for line in range(1, len(order) if growing else 0):
        entries, position = piece(order[line], start, rows), columns.lines[line - 1]
        column = columns.info[position]
        if position == split["column"] and not column["blanks"]:
            continue
        # A column with one value here is never read below, except to see that again.
        if branches > 2 or not all_equal(entries, values_of(columns, column)):
            partition(entries, scratch.marks, scratch.spare)
