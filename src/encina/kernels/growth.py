"""Grow a tree: choose the next node, split its rows, and rate its children.

A node's rows are `order[:, start : start + rows]`. Line 0 has them in row order, and each other
line in the order of one sorted column. Splitting keeps every line in its order.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from encina.kernels.arrays import GROW, SORTED, Columns, Entries, GrowthParams, Scratch
from encina.kernels.compiling import helper, integer, kernel, part
from encina.kernels.criteria import KernelCriterion
from encina.kernels.routing import AT_LEAST, branch_of
from encina.kernels.sorted_rows import count_below, values_of
from encina.kernels.splitter import rate_columns
from encina.model.arrays import ROWS, WEIGHT, Floats, Ints, Records

# The counters of `GrowthState.tally`.
NODES, MEMBERS, RATED, WAITING, LEAVES = range(5)
DONE, PAUSED, FULL = range(3)

# Cells visited before returning to Python, which is the only place where Ctrl-C is heard.
_STRETCH = 10_000_000


class GrowthState(NamedTuple):
    """A tree while it grows. All its state is here, so growth can pause and go on."""

    nodes: Records
    splits: Records
    members: Ints
    sums: Floats
    waiting: Ints  # leaves with a split yet to be made: a stack, or a heap if best first
    tally: NDArray[np.int64]


@kernel
def grow(
    criterion: KernelCriterion,
    columns: Columns,
    order: Entries,
    params: GrowthParams,
    scratch: Scratch,
    tree: GrowthState,
) -> int:
    """Grow every leaf, by the split that it holds if any. FULL asks for longer arrays."""
    nodes, splits, tally, work = tree.nodes, tree.splits, tree.tally, 0
    while work < _STRETCH:
        if tally[RATED] < tally[NODES]:
            if tally[MEMBERS] + len(scratch.table) > len(tree.members):
                return FULL
            index = tally[RATED]
            if index == 0:
                _describe(criterion, order, tree, integer(index))
            if not nodes[index]["branches"] and (
                splits[index]["form"]
                or _find_split(criterion, columns, order, params, scratch, tree, index)
            ):
                _enqueue(tree, index, params.max_leaves > 0)
            tally[RATED] += 1
        elif tally[WAITING]:
            index = tree.waiting[0 if params.max_leaves else tally[WAITING] - 1]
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
        work += nodes[index]["rows"] * len(columns.info)
    return PAUSED


@helper
def clear_split(split: np.void) -> None:
    split["form"] = split["branches"] = split["column"] = split["pinned"] = 0
    split["first_member"] = split["member_count"] = split["choices"] = 0
    split["blank_branch"] = split["blanks_seen"] = split["other_branch"] = 0
    split["threshold"] = split["below"] = split["above"] = split["gain"] = split["merit"] = 0.0


@helper
def _describe(criterion: KernelCriterion, order: Entries, tree: GrowthState, index: int) -> None:
    node, sums = tree.nodes[index], tree.sums[index]
    criterion.describe(node, sums, order[0, node["start"] : node["start"] + node["rows"]])
    node["rows"], node["weight"] = sums[ROWS], sums[WEIGHT]


@helper
def may_split(node: np.void, params: GrowthParams) -> bool:
    enough = node["rows"] >= max(params.min_split, 2 * params.min_leaf)
    return bool(enough and node["cost"] > params.min_gain and node["depth"] < params.max_depth)


@part
def _find_split(
    criterion: KernelCriterion,
    columns: Columns,
    order: Entries,
    params: GrowthParams,
    scratch: Scratch,
    tree: GrowthState,
    index: int,
) -> bool:
    node = tree.nodes[index]
    full = tree.tally[LEAVES] == params.max_leaves
    if params.task == GROW and (full or not may_split(node, params)):
        return False
    winner = rate_columns(criterion, columns, order, params, scratch, node, tree.sums[index])
    if params.task != GROW or winner < 0 or scratch.candidates[winner]["gain"] < params.min_gain:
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


@helper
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
    start, end = integer(node["start"]), node["start"] + node["rows"]
    branches, zero, one = split["branches"], integer(0), integer(1)
    sizes = scratch.sequence[:branches]
    # A stable partition on each bit of the branch, lowest first, sorts the rows by branch.
    bit = zero
    while True:
        _mark(columns, order, scratch, node, split, tree.members, bit)
        partition(order, zero, one, start, end, scratch.marks, scratch.spare)
        bit += 1
        if branches <= 1 << bit:
            break
        partition(order, one, len(order), start, end, scratch.marks, scratch.spare)

    node["first_child"], node["branches"] = tree.tally[NODES], branches
    place, growing = start, False
    for branch in range(branches):
        child = tree.nodes[node["first_child"] + branch]
        child["start"], child["rows"] = place, sizes[branch]
        child["parent"], child["depth"] = index, node["depth"] + 1
        _describe(criterion, order, tree, node["first_child"] + branch)
        growing |= may_split(child, params)
        place += sizes[branch]
    tree.tally[NODES] += branches
    if growing:
        partition(order, one, len(order), start, end, scratch.marks, scratch.spare)


@helper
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
    start, rows = node["start"], node["rows"]
    if column["way"] == SORTED:
        entries, values = order[column["slot"], start : start + rows], values_of(columns, column)
        below = filled = count_below(entries, values, np.nan) if column["blanks"] else rows
        if split["form"] == AT_LEAST:
            below = count_below(entries, values, split["threshold"])
        blank_branch = split["blank_branch"]
        for i in range(rows):
            _set_mark(marks, entries[i], int(i >= below) if i < filled else blank_branch)
        sizes[1] = filled - below + blank_branch * (rows - filled)
        sizes[0] = rows - sizes[1]
        return
    entries, codes, branches = (
        order[0, start : start + rows],
        columns.codes[column["slot"]],
        scratch.sides,
    )
    size, low = column["size"], column["low"]
    for i in range(min(size + 1, rows)):
        code = i if size < rows else int(codes[entries[i] >> 1])
        branches[code] = branch_of(split, members, low + code if code < size else np.nan)
    marked = 0
    for i in range(rows):
        mark = branches[codes[entries[i] >> 1]] >> bit & 1
        _set_mark(marks, entries[i], mark)
        marked += mark
    sizes[0], sizes[1] = rows - marked, marked
    if split["branches"] > 2:
        for branch in range(split["branches"]):
            sizes[branch] = 0
        for entry in entries:
            sizes[branches[codes[entry >> 1]]] += 1


@helper
def _set_mark(marks: Entries, entry: int, mark: int) -> None:
    word, place = np.uint32(entry >> 6), entry >> 1 & 31
    marks[word] = int(marks[word]) & ~(1 << place) | mark << place


@kernel
def partition(
    order: Entries, first: int, last: int, start: int, end: int, marks: Entries, spare: Entries
) -> None:
    """Move the marked rows of these lines to the end, keeping their order, without branching."""
    for line in range(first, last):
        entries = order[line, start:end]
        kept = np.uint64(0)
        for i in range(len(entries)):
            entry = entries[i]
            entries[kept] = spare[np.uint64(i) - kept] = entry
            kept += np.uint64(~int(marks[np.uint32(entry >> 6)]) >> (entry >> 1 & 31) & 1)
        moved = entries[kept:]
        for i in range(len(moved)):
            moved[i] = spare[i]
