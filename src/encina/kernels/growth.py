"""Grow a tree: choose the next node, split its rows, and rate its children.

A node's rows are `order[:, start : start + rows]`. Line 0 has them in row order, and each other
line in the order of one sorted column. Splitting keeps every line in its order.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from encina.kernels.arrays import GROW, ROWS, SORTED, WEIGHT, Columns, Entries, Rules, Scratch
from encina.kernels.compiling import helper, integer, kernel, part
from encina.kernels.criteria import Outcome
from encina.kernels.routing import AT_LEAST, branch_of
from encina.kernels.sorted_rows import count_below, values_of
from encina.kernels.splitter import rate_columns
from encina.model.arrays import Floats, Ints, Records

# The counters of `Sapling.tally`.
NODES, MEMBERS, RATED, WAITING, LEAVES = range(5)
DONE, PAUSED, FULL = range(3)

# Cells visited before returning to Python, which is the only place where Ctrl-C is heard.
_STRETCH = 10_000_000


class Sapling(NamedTuple):
    """A tree while it grows. All its state is here, so growth can pause and go on."""

    nodes: Records
    sums: Floats
    members: Ints
    waiting: Ints  # nodes with a question yet to be asked: a stack, or a heap if best first
    tally: NDArray[np.int64]


@kernel
def grow(
    target: Outcome,
    columns: Columns,
    order: Entries,
    rules: Rules,
    scratch: Scratch,
    tree: Sapling,
) -> int:
    """Grow from node 0, which may already hold a question. FULL asks for longer arrays."""
    nodes, tally, work = tree.nodes, tree.tally, 0
    while work < _STRETCH:
        if tally[RATED] < tally[NODES]:
            if tally[MEMBERS] + len(scratch.table) > len(tree.members):
                return FULL
            index = tally[RATED]
            if index == 0:
                _describe(target, order, tree, integer(index))
            if nodes[index]["form"] or _find_question(
                target, columns, order, rules, scratch, tree, index
            ):
                _enqueue(tree, index, rules.max_leaves > 0)
            tally[RATED] += 1
        elif tally[WAITING]:
            index = tree.waiting[0 if rules.max_leaves else tally[WAITING] - 1]
            added = nodes[index]["branches"]
            if tally[NODES] + added > len(nodes):
                return FULL
            _dequeue(tree, rules.max_leaves > 0)
            if 0 < rules.max_leaves < tally[LEAVES] + added - 1:
                make_leaf(nodes[index])
                continue
            tally[LEAVES] += added - 1
            _split(target, columns, order, rules, scratch, tree, index)
        else:
            return DONE
        work += nodes[index]["rows"] * len(columns.info)
    return PAUSED


@helper
def make_leaf(node: np.void) -> None:
    node["form"] = node["branches"] = node["column"] = node["first_child"] = 0
    node["first_member"] = node["member_count"] = 0
    node["blank_branch"] = node["blanks_seen"] = node["other_branch"] = node["choices"] = 0
    node["threshold"] = node["below"] = node["above"] = node["gain"] = node["merit"] = 0.0


@helper
def _describe(target: Outcome, order: Entries, tree: Sapling, index: int) -> None:
    node, sums = tree.nodes[index], tree.sums[index]
    target.describe(node, sums, order[0, node["start"] : node["start"] + node["rows"]])
    node["rows"], node["weight"] = sums[ROWS], sums[WEIGHT]


@helper
def may_split(node: np.void, rules: Rules) -> bool:
    enough = node["rows"] >= max(rules.min_split, 2 * rules.min_leaf)
    return bool(enough and node["cost"] > rules.min_gain and node["depth"] < rules.max_depth)


@part
def _find_question(
    target: Outcome,
    columns: Columns,
    order: Entries,
    rules: Rules,
    scratch: Scratch,
    tree: Sapling,
    index: int,
) -> bool:
    node = tree.nodes[index]
    full = tree.tally[LEAVES] == rules.max_leaves
    if rules.task == GROW and (full or not may_split(node, rules)):
        return False
    winner = rate_columns(target, columns, order, rules, scratch, node, tree.sums[index])
    if rules.task != GROW or winner < 0 or scratch.trials[winner]["gain"] < rules.min_gain:
        return False
    adopt(node, scratch.trials[winner], scratch.members, tree.members, tree.tally[MEMBERS])
    tree.tally[MEMBERS] += node["member_count"]
    return True


@helper
def adopt(node: np.void, trial: np.void, listed: Ints, members: Ints, first_member: int) -> None:
    """Make a trial question the node's own."""
    node["form"], node["column"] = trial["form"], trial["column"]
    node["branches"], node["choices"] = trial["branches"], trial["choices"]
    node["gain"], node["merit"] = trial["gain"], trial["merit"]
    node["blank_branch"], node["blanks_seen"] = trial["blank_branch"], trial["blanks_seen"]
    node["other_branch"] = trial["other_branch"]
    if trial["form"] == AT_LEAST:
        node["threshold"] = trial["threshold"]
        node["below"], node["above"] = trial["below"], trial["above"]
    node["first_member"], node["member_count"] = first_member, trial["member_count"]
    for i in range(trial["member_count"]):
        members[first_member + i] = listed[trial["first_member"] + i]


@helper
def _sooner(nodes: Records, one: int, other: int) -> bool:
    gain, rival = nodes[one]["gain"], nodes[other]["gain"]
    return bool(gain > rival or (gain == rival and one < other))


@helper
def _enqueue(tree: Sapling, index: int, best_first: bool) -> None:
    waiting, place = tree.waiting, tree.tally[WAITING]
    while best_first and place and _sooner(tree.nodes, index, integer(waiting[(place - 1) >> 1])):
        waiting[place] = waiting[(place - 1) >> 1]
        place = (place - 1) >> 1
    waiting[place] = index
    tree.tally[WAITING] += 1


@helper
def _dequeue(tree: Sapling, best_first: bool) -> None:
    tree.tally[WAITING] -= 1
    nodes, waiting, count, place = tree.nodes, tree.waiting, tree.tally[WAITING], 0
    while best_first:
        # The last in the heap moves up to the top, and sinks to where it belongs.
        soonest = count
        for child in range(2 * place + 1, min(2 * place + 3, count)):
            if _sooner(nodes, integer(waiting[child]), integer(waiting[soonest])):
                soonest = child
        waiting[place], place = waiting[soonest], soonest
        if place == count:
            break


@helper
def _split(
    target: Outcome,
    columns: Columns,
    order: Entries,
    rules: Rules,
    scratch: Scratch,
    tree: Sapling,
    index: int,
) -> None:
    node = tree.nodes[index]
    start, end = integer(node["start"]), node["start"] + node["rows"]
    branches, zero, one = node["branches"], integer(0), integer(1)
    sizes = scratch.sequence[:branches]
    # A stable partition on each bit of the branch, lowest first, sorts the rows by branch.
    bit = zero
    while True:
        _mark(columns, order, scratch, node, tree.members, bit)
        partition(order, zero, one, start, end, scratch.marks, scratch.spare)
        bit += 1
        if branches <= 1 << bit:
            break
        partition(order, one, len(order), start, end, scratch.marks, scratch.spare)

    node["first_child"], place, growing = tree.tally[NODES], start, False
    for branch in range(branches):
        child = tree.nodes[node["first_child"] + branch]
        child["start"], child["rows"] = place, sizes[branch]
        child["parent"], child["depth"] = index, node["depth"] + 1
        _describe(target, order, tree, node["first_child"] + branch)
        growing |= may_split(child, rules)
        place += sizes[branch]
    tree.tally[NODES] += branches
    if growing:
        partition(order, one, len(order), start, end, scratch.marks, scratch.spare)


@helper
def _mark(
    columns: Columns, order: Entries, scratch: Scratch, node: np.void, members: Ints, bit: int
) -> None:
    """Set each row's mark to one bit of its branch, and count branches in `scratch.sequence`."""
    column, marks, sizes = columns.info[node["column"]], scratch.marks, scratch.sequence
    start, rows = node["start"], node["rows"]
    if column["way"] == SORTED:
        entries, values = order[column["slot"], start : start + rows], values_of(columns, column)
        below = filled = count_below(entries, values, np.nan) if column["blanks"] else rows
        if node["form"] == AT_LEAST:
            below = count_below(entries, values, node["threshold"])
        blank_branch = node["blank_branch"]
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
        branches[code] = branch_of(node, members, low + code if code < size else np.nan)
    marked = 0
    for i in range(rows):
        mark = branches[codes[entries[i] >> 1]] >> bit & 1
        _set_mark(marks, entries[i], mark)
        marked += mark
    sizes[0], sizes[1] = rows - marked, marked
    if node["branches"] > 2:
        for branch in range(node["branches"]):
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
