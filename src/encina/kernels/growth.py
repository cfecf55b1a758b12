"""Grow a tree: choose the next node, split its rows, and rate its children.

A node's rows are `order[:, start : start + rows]`. Line 0 has them in row order, and each other
line in the order of one sorted column. Splitting keeps every line in its order.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from encina.kernels import histograms
from encina.kernels.arrays import (
    CATEGORIES,
    GROW,
    SORTED,
    Columns,
    Entries,
    GrowthParams,
    Limits,
    Scratch,
)
from encina.kernels.compiling import helper, kernel, kernel_of, part
from encina.kernels.criteria import KernelCriterion
from encina.kernels.limits import UNLIMITED, bounds_at, limits_at
from encina.kernels.primitives import integer, piece, unsigned
from encina.kernels.routing import AT_LEAST, branch_of
from encina.kernels.sorted_rows import all_equal, count_below, value_of, values_of
from encina.kernels.splitter import gains_enough, rate_columns
from encina.model.arrays import ROWS, WEIGHT, Floats, Ints, Records

# The counters of `GrowthState.tally`.
NODES, MEMBERS, RATED, WAITING, LEAVES = range(5)
DONE, PAUSED, FULL = range(3)

# Cells visited before returning to Python, which is the only place where Ctrl-C is heard.
_STRETCH = 10_000_000
# A node this many times smaller than `GrowthParams.handover` is not worth handing over.
FAR_FEWER = 8
_NEARLY_ALL = 1 - 1e-9  # allows for rounding error


class GrowthState(NamedTuple):
    """A tree while it grows. All its state is here, so growth can pause and go on."""

    nodes: Records
    splits: Records
    members: Ints
    sums: Floats
    waiting: Ints  # leaves with a split yet to be made: a stack, or a heap if best first
    tally: NDArray[np.int64]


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
    nodes, splits, tally, work = tree.nodes, tree.splits, tree.tally, 0
    while work < _STRETCH:
        if tally[RATED] < tally[NODES]:
            if tally[MEMBERS] + len(scratch.table) > len(tree.members):
                return FULL
            index = tally[RATED]
            if index == 0:
                _describe(criterion, order, tree, integer(index))
                histograms.forget(scratch, index)
            if not nodes[index]["branches"] and (
                splits[index]["form"]
                or _find_split(criterion, columns, order, params, scratch, tree, index, limits)
            ):
                _enqueue(tree, index, params.max_leaves > 0)
            elif histograms.is_large(columns.bins, scratch, nodes[index]["rows"]):
                histograms.forget(scratch, index)
            tally[RATED] += 1
        elif tally[WAITING]:
            index = integer(tree.waiting[0 if params.max_leaves else tally[WAITING] - 1])
            added = splits[index]["branches"]
            if tally[NODES] + added > len(nodes):
                return FULL
            _dequeue(tree, params.max_leaves > 0)
            if 0 < params.max_leaves < tally[LEAVES] + added - 1:
                clear_split(splits[index])
                continue
            tally[LEAVES] += added - 1
            _split(criterion, columns, order, params, scratch, tree, index)
        else:
            return DONE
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
def _describe(criterion: KernelCriterion, order: Entries, tree: GrowthState, index: int) -> None:
    node, sums = tree.nodes[index], tree.sums[index]
    criterion.describe(node, sums, piece(order[0], node["start"], node["rows"]))
    node["rows"], node["weight"] = sums[ROWS], sums[WEIGHT]


@helper
def may_split(node: np.void, params: GrowthParams) -> bool:
    enough = node["rows"] >= max(params.min_split, 2 * params.min_leaf)
    impure = node["cost"] > params.min_gain * _NEARLY_ALL
    return bool(enough and impure and node["depth"] < params.max_depth)


@helper
def _grows_here(node: np.void, params: GrowthParams) -> bool:
    handed_over = params.handover // FAR_FEWER <= node["rows"] < params.handover
    return not handed_over and may_split(node, params)


@part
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
    full = tree.tally[LEAVES] == params.max_leaves
    if params.task == GROW and (full or not _grows_here(node, params)):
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
def _sooner(splits: Records, one: int, other: int) -> bool:
    gain, rival = splits[one]["gain"], splits[other]["gain"]
    return bool(gain > rival or (gain == rival and one < other))


@helper
def _enqueue(tree: GrowthState, index: int, best_first: bool) -> None:
    waiting, place = tree.waiting, tree.tally[WAITING]
    while best_first and place and _sooner(tree.splits, index, integer(waiting[(place - 1) >> 1])):
        waiting[place] = waiting[(place - 1) >> 1]
        place = (place - 1) >> 1
    waiting[place] = index
    tree.tally[WAITING] += 1


@helper
def _dequeue(tree: GrowthState, best_first: bool) -> None:
    tree.tally[WAITING] -= 1
    splits, waiting, count, place = tree.splits, tree.waiting, tree.tally[WAITING], 0
    while best_first:
        # The last in the heap moves up to the top, and sinks to where it belongs.
        soonest = count
        for child in range(2 * place + 1, min(2 * place + 3, count)):
            if _sooner(splits, integer(waiting[child]), integer(waiting[soonest])):
                soonest = child
        waiting[place], place = waiting[soonest], soonest
        if place == count:
            break


@part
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
    bit = integer(0)
    while True:
        _mark(columns, order, scratch, node, split, tree.members, bit)
        bit += 1
        if branches <= 1 << bit:
            break
        for line in range(len(order)):
            _partition(piece(order[line], start, rows), scratch.marks, scratch.spare)
    _partition(piece(order[0], start, rows), scratch.marks, scratch.spare)

    first = tree.tally[NODES]
    node["first_child"], node["branches"] = first, branches
    place, growing = start, False
    for branch in range(branches):
        child = tree.nodes[first + branch]
        child["start"], child["rows"] = place, sizes[branch]
        child["parent"], child["depth"] = index, node["depth"] + 1
        child["first_child"] = child["branches"] = 0
        child["mean"] = child["spread"] = 0.0
        clear_split(tree.splits[first + branch])
        _describe(criterion, order, tree, first + branch)
        growing |= may_split(child, params)
        place += sizes[branch]
    tree.tally[NODES] += branches
    if criterion.counts_only() and histograms.is_large(columns.bins, scratch, node["rows"]):
        side = integer(sizes[1] < sizes[0])
        smaller, larger = tree.nodes[first + side], tree.nodes[first + 1 - side]
        large = histograms.is_large(columns.bins, scratch, larger["rows"])
        if branches == 2 and large and _grows_here(larger, params):
            entries = piece(order[0], smaller["start"], smaller["rows"])
            histograms.hand_down(
                criterion, columns.bins, scratch, index, first + 1 - side, first + side, entries
            )
        else:
            histograms.forget(scratch, index)
    for line in range(1, len(order) if growing else 0):
        entries = piece(order[line], start, rows)
        # A column with one value here is never read below, except to see that again.
        values = values_of(columns, columns.info[columns.lines[line - 1]])
        if branches > 2 or not all_equal(entries, values):
            _partition(entries, scratch.marks, scratch.spare)


@part
def _mark(
    columns: Columns,
    order: Entries,
    scratch: Scratch,
    node: np.void,
    split: np.void,
    members: Ints,
    bit: int,
) -> None:
    """Set each row's mark to one bit of its branch, and count branches in `scratch.sequence`."""
    column, marks, sizes = columns.info[split["column"]], scratch.marks, scratch.sequence
    start, rows, values = node["start"], node["rows"], values_of(columns, column)
    if column["way"] == SORTED:
        entries = piece(order[column["slot"]], start, rows)
        below = filled = count_below(entries, values, np.nan) if column["blanks"] else rows
        if split["form"] == AT_LEAST:
            below = count_below(entries, values, split["threshold"])
        blank_branch = integer(split["blank_branch"])
        for i in range(rows):
            _set_mark(marks, entries[i], integer(i >= below) if i < filled else blank_branch)
        sizes[1] = filled - below + blank_branch * (rows - filled)
        sizes[0] = rows - sizes[1]
        return
    entries, branches, many = piece(order[0], start, rows), scratch.sides, split["branches"] > 2
    dense = len(columns.cells.doubles) + len(columns.cells.singles) > 0
    tabled = column["way"] == CATEGORIES and column["size"] < rows
    for code in range(column["size"] if tabled else 0):
        branches[code] = branch_of(split, members, float(code))
    for branch in range(split["branches"]):
        sizes[branch] = 0
    marked = 0
    for i in range(rows):
        entry = entries[i]
        value = (
            value_of(values, entry)
            if dense
            else histograms.listed_value(columns.bins, column, entry)
        )
        if tabled and value == value:
            branch = integer(branches[unsigned(integer(value))])
        else:
            branch = branch_of(split, members, value)
        _set_mark(marks, entry, branch >> bit & 1)
        marked += branch
        if many:
            sizes[branch] += 1
    if not many:
        sizes[0], sizes[1] = rows - marked, marked


@helper
def _set_mark(marks: Entries, entry: int, mark: int) -> None:
    word, place = unsigned(entry >> 6), integer(entry >> 1 & 31)
    marks[word] = integer(marks[word]) & ~(1 << place) | mark << place


@helper
def _partition(entries: Entries, marks: Entries, spare: Entries) -> None:
    """Move the marked rows to the end, keeping their order, without branching."""
    moved = unsigned(0)
    for i in range(len(entries)):
        entry = entries[i]
        entries[unsigned(i) - moved] = spare[moved] = entry
        moved += unsigned(marks[unsigned(entry >> 6)] >> (entry >> 1 & 31) & 1)
    kept = unsigned(len(entries)) - moved
    for i in range(moved):
        entries[kept + i] = spare[i]


@kernel
def partition(lines: Entries, start: int, end: int, marks: Entries, spare: Entries) -> None:
    for line in range(len(lines)):
        _partition(lines[line, start:end], marks, spare)
