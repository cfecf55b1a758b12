"""Drive the growth kernel: give it room, share a large tree among threads, and join the parts."""

import numpy as np

from encina.kernels import growth as kernels
from encina.kernels.arrays import RATE_BEST, RATE_EVERY, GrowthParams, Scratch
from encina.kernels.criteria import KernelCriterion
from encina.kernels.growth import LEAVES, MEMBERS, NODES, RATED, GrowthState
from encina.kernels.limits import bounds_at
from encina.kernels.splitter import gains_enough
from encina.learn.sorted_index import SortedIndex
from encina.model.arrays import NODE, SPLIT, EncodedSplit, Records, TreeArrays
from encina.runtime.threads import ThreadPool

# Threads share a node's columns until there are about this many subtrees for each of them. Each
# shared node has a fixed cost, so a small table makes do with fewer.
_SUBTREES_A_THREAD, _FEWEST_A_THREAD, _SMALL_NODE_CELLS = 4, 1.5, 1_000_000
# A node is worth sharing by columns if it has this many cells that are not summed row by row.
_WORTH_SHARING = 150_000
_WORTH_THREADS = 1_200_000  # cells visited in the top levels of a tree
_MOST_SUMS_AT_FIRST = 1 << 20
_NO_SPLIT = np.zeros(1, SPLIT)


def root_of(index: SortedIndex) -> Records:
    root = np.zeros(1, NODE)
    root["rows"] = index.rows
    return root


def grow_from(
    index: SortedIndex,
    top: Records | TreeArrays,
    params: GrowthParams,
    pool: ThreadPool,
    first: EncodedSplit | None = None,
    scratch: Scratch | None = None,
) -> TreeArrays:
    """Grow on this thread, from one node and its `first` split, or from every leaf of a tree.

    Partitions `index` in place; copy it first to reuse it.
    """
    scratch = scratch or index.scratch()
    nodes = top.nodes if isinstance(top, TreeArrays) else top
    rows, depth = int(nodes["rows"][0]), int(nodes["depth"][0])
    # Pages that are never written cost nothing, so most trees get all the room they could need.
    leaves = min(rows, 1 << min(max(params.max_depth - depth, 0), 30), params.max_leaves or rows)
    room = min(2 * leaves, _MOST_SUMS_AT_FIRST // index.width) + 2
    listed = min(leaves * len(scratch.table), _MOST_SUMS_AT_FIRST) + 4 * len(scratch.table)
    if isinstance(top, TreeArrays):
        state = _empty(room + len(nodes), index.width, listed + len(top.members))
        _copy(top, state)
        state.tally[[NODES, LEAVES, MEMBERS]] = len(nodes), top.n_leaves, len(top.members)
        if len(nodes) > 1:
            # The root's rows have moved, and summing them again would round differently.
            state.tally[RATED], scratch.keepers[:] = 1, -1
    else:
        state = _empty(room, index.width, listed)
        state.nodes[:1], state.splits[:1] = top, _NO_SPLIT
        root = state.nodes[0]
        root["parent"] = root["branches"] = 0
        state.tally[NODES] = state.tally[LEAVES] = 1
    if first:
        start, count = first.record["first_member"], first.record["member_count"]
        state.splits[0], state.members[:count] = first.record, first.members[start:][:count]
        state.splits["first_member"][0], state.tally[MEMBERS] = 0, count
    data = (index.criterion.equipped(), index.columns, index.order, params, scratch)
    while (status := kernels.grow(*data, state, params.limits)) != kernels.DONE:
        pool.check()
        if status == kernels.FULL:
            state = _enlarged(state, len(scratch.table))
    count, members = state.tally[NODES], state.members[: state.tally[MEMBERS]].copy()
    return TreeArrays.of(state.nodes[:count], state.splits[:count], members, state.sums[:count])


def _empty(nodes: int, width: int, members: int) -> GrowthState:
    return GrowthState(
        np.empty(nodes, NODE),
        np.empty(nodes, SPLIT),
        np.empty(members, np.int32),
        np.empty((nodes, width)),
        np.empty(nodes, np.int32),
        np.zeros(5, np.int64),
    )


def _copy(source: TreeArrays | GrowthState, state: GrowthState) -> None:
    for name, old in source._asdict().items():
        # As bytes: NumPy copies records field by field.
        getattr(state, name)[: len(old)].view(np.uint8)[...] = old.view(np.uint8)


def _enlarged(state: GrowthState, groups: int) -> GrowthState:
    nodes = max(len(state.nodes), 2 * (int(state.tally[NODES]) + groups))
    members = max(len(state.members), 2 * (int(state.tally[MEMBERS]) + groups))
    larger = _empty(nodes, state.sums.shape[1], members)
    _copy(state, larger)
    return larger


def describe(index: SortedIndex, pool: ThreadPool, scratch: Scratch | None = None) -> TreeArrays:
    """All the rows as one leaf, with its sums."""
    return grow_from(index, root_of(index), GrowthParams(max_depth=0), pool, scratch=scratch)


def rate(
    index: SortedIndex, node: Records, params: GrowthParams, pool: ThreadPool, *, every: bool
) -> Scratch:
    """Rate the columns at a node whose rows are still in sorted order: `Scratch.candidates`."""
    shared = index.scratch()
    params = params._replace(task=RATE_EVERY if every else RATE_BEST, max_leaves=1)

    first = index.columns.first

    def rate_share(share: range) -> None:
        scratch = shared if share.start == 0 else index.scratch()
        scratch = scratch._replace(candidates=shared.candidates, members=shared.members)
        grow_from(index.only(first + share.start, len(share)), node, params, pool, scratch=scratch)

    pool.share(rate_share, index.columns.end - first)
    return shared._replace(candidates=shared.candidates[first : index.columns.end])


def divide(
    index: SortedIndex,
    node: Records,
    split: EncodedSplit,
    pool: ThreadPool,
    scratch: Scratch | None = None,
) -> TreeArrays:
    """Make one split at a node, leaving its children's rows in sorted order in `index`."""
    scratch = scratch or index.scratch()
    start, rows, depth = (int(node[field][0]) for field in ("start", "rows", "depth"))
    stump = grow_from(index, node, GrowthParams(max_depth=depth + 1), pool, split, scratch)

    def partition_share(share: range) -> None:
        spare = scratch.spare if share.start == 0 else np.empty(rows + 1, np.uint32)
        lines = index.order[share.start + 1 : share.stop + 1]
        kernels.partition(lines, start, start + rows, scratch.marks, spare)

    pool.share(partition_share, len(index.order) - 1)
    return stump


def measured(stump: TreeArrays) -> TreeArrays:
    """The stump with the gain that its nodes show, for a split that its criterion never rated."""
    splits, costs = stump.splits.copy(), stump.nodes["cost"]
    splits["gain"][0] = max(costs[0] - costs[1:].sum(), 0.0)
    return stump.with_splits(splits)


def params_at(
    params: GrowthParams, criterion: KernelCriterion, tree: TreeArrays, node: int
) -> GrowthParams:
    """For growing one leaf of a tree by itself."""
    if params.limits is None:
        return params
    low, high = bounds_at(criterion, params.limits, tree.nodes, tree.splits, tree.sums, node)
    return params._replace(limits=params.limits._replace(low=float(low), high=float(high)))


def grow(
    index: SortedIndex, params: GrowthParams, pool: ThreadPool, top: TreeArrays | None = None
) -> TreeArrays:
    """Grow a whole tree, or the leaves of `top`. The order of its nodes depends on the threads."""
    bins = index.columns.bins
    by_column = len(index.order) - 1 + bins.mean_length * bool(len(bins.entries))
    if params.limits and params.limits.drawn < len(params.limits.directions):
        by_column = 0  # which columns a node tries depends on what the others offer
    columns = len(index.order) + bins.mean_length
    # A sorted cell is moved as well as summed, and sums that are not counts are slower to score.
    work = index.rows * (columns + len(index.order)) * (1 if index.criterion.counts_only() else 3)
    if pool.size == 1 or params.max_leaves or work * min(params.max_depth, 8) < _WORTH_THREADS:
        return grow_from(index, top or root_of(index), params, pool)
    each = index.rows / pool.size
    large = np.clip(_SMALL_NODE_CELLS / columns, each / _SUBTREES_A_THREAD, each / _FEWEST_A_THREAD)
    scratch = index.scratch()
    tree = top or describe(index, pool, scratch)
    waiting, subtrees = np.flatnonzero(tree.is_leaf).tolist(), []
    while waiting:
        node = tree.nodes[(at := waiting.pop()) :][:1]
        if not kernels.may_split(node[0], params):
            continue
        if node["rows"][0] < large:
            subtrees.append(at)
            continue
        here = params_at(params, index.criterion, tree, at)
        if node["rows"][0] * by_column < _WORTH_SHARING:
            part = grow_from(index, node, here._replace(handover=int(large)), pool, None, scratch)
            left = part.is_leaf & (part.nodes["rows"] >= int(large) // kernels.FAR_FEWER)
            subtrees.extend((np.flatnonzero(left[1:]) + len(tree.nodes)).tolist())
            tree = tree.graft([at], [part])
            continue
        rated = rate(index, node, here, pool, every=False)
        best = rated.candidates[rated.candidates["merit"].argmax()]
        if best["merit"] == -np.inf or not gains_enough(index.criterion, node[0], best, params):
            continue
        stump = divide(index, node, EncodedSplit(best, rated.members), pool, scratch)
        waiting.extend(range(len(tree.nodes), len(tree.nodes) + len(stump.nodes) - 1))
        tree = tree.graft([at], [stump])

    subtrees.sort(key=lambda at: -tree.nodes["rows"][at])

    def grow_leaf(at: int) -> TreeArrays:
        here = params_at(params, index.criterion, tree, at)
        return grow_from(index, tree.nodes[at:][:1], here, pool)

    return tree.graft(subtrees, pool.map(grow_leaf, subtrees))
