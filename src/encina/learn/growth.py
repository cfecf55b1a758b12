"""Grow, rate and divide the rows of a `SortedIndex`, with threads where they pay."""

import numpy as np

from encina.kernels.arrays import RATE_BEST, RATE_EVERY, GrowthParams, Scratch
from encina.kernels.criteria.base import KernelCriterion
from encina.kernels.search.limits import bounds_at
from encina.kernels.search.merits import gains_enough
from encina.kernels.search.splitter import FEWEST_SHARED
from encina.kernels.trees.growth import may_split
from encina.kernels.trees.partitioning import partition_lines
from encina.learn.growing import GrowingTree
from encina.learn.pruning import cut
from encina.learn.sorted_index import SortedIndex
from encina.model.arrays import NODE, EncodedSplit, Records, TreeArrays
from encina.runtime.threads import ThreadPool

# A node is worth sharing by columns if it has this many cells that are not summed row by row.
_WORTH_SHARING = 400_000
# A thread is worth starting for this many cells visited in the top levels of a tree.
_WORTH_A_THREAD = 60_000


def root_of(index: SortedIndex) -> Records:
    root = np.zeros(1, NODE)
    root["rows"] = index.rows
    return root


def grow_from(
    index: SortedIndex,
    node: Records,
    params: GrowthParams,
    pool: ThreadPool,
    first: EncodedSplit | None = None,
    scratch: Scratch | None = None,
) -> TreeArrays:
    """Grow on this thread, from one node and its `first` split.

    Partitions `index` in place; copy it first to reuse it.
    """
    return GrowingTree(index, params, [scratch or index.scratch()], node, first).grown(pool)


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
        spare = scratch.spare if share.start == 0 else np.empty(rows + 8, np.uint32)
        lines = index.order[share.start + 1 : share.stop + 1]
        partition_lines(lines, start, start + rows, scratch.marks, spare)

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
    """Grow a whole tree, or the leaves of `top`, and number its nodes level by level."""
    bins = index.columns.bins
    columns = 2 * len(index.order) + (bins.bitsets.rows.shape[1] or bins.mean_length)
    # Sums that are not counts are slower to score.
    work = index.rows * columns * (1 if index.criterion.counts_only() else 3)
    useful = int(work * min(params.max_depth - 1, 8) // _WORTH_A_THREAD)
    threads = 1 if params.max_leaves else max(min(pool.size, useful), 1)
    scratches = [index.scratch() for _thread in range(threads)]
    if pool.size > 1 and not params.max_leaves:
        top = _shared_top(index, params, pool, scratches[0], top)
    return cut(GrowingTree(index, params, scratches, top or root_of(index)).grown(pool), pool=pool)


def _shared_top(
    index: SortedIndex,
    params: GrowthParams,
    pool: ThreadPool,
    scratch: Scratch,
    top: TreeArrays | None,
) -> TreeArrays | None:
    """Split the nodes that are too large for one thread, with each thread taking some columns."""
    bins = index.columns.bins
    by_column = len(index.order) - 1 + bins.mean_length * bool(len(bins.entries))
    # Which columns a node tries may depend on what the others offer.
    drawing = params.limits and params.limits.drawn < len(params.limits.directions)
    if drawing or index.rows * by_column < _WORTH_SHARING:
        return top
    fewest = max(1.3 * index.rows / pool.size, _WORTH_SHARING / by_column, FEWEST_SHARED)
    tree = top or describe(index, pool, scratch)
    waiting = np.flatnonzero(tree.is_leaf).tolist()
    while waiting:
        node = tree.nodes[(at := waiting.pop()) :][:1]
        if node["rows"][0] < fewest or not may_split(node[0], params):
            continue
        rated = rate(index, node, params_at(params, index.criterion, tree, at), pool, every=False)
        best = rated.candidates[rated.candidates["merit"].argmax()]
        if best["merit"] > -np.inf and gains_enough(index.criterion, node[0], best, params):
            stump = divide(index, node, EncodedSplit(best, rated.members), pool, scratch)
            waiting.extend(range(len(tree.nodes), len(tree.nodes) + len(stump.nodes) - 1))
            tree = tree.graft([at], [stump])
    return tree
