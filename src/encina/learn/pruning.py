"""Cost-complexity pruning: `alpha` is the loss that each leaf must save."""

import heapq
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from encina.kernels.trees import arranging
from encina.kernels.trees import pruning as kernels
from encina.model.arrays import Floats, Ints, Records, TreeArrays
from encina.runtime.threads import ALONE, ThreadPool

_ALL = np.empty(0, np.int32)
_CELLS_A_NODE = 20  # copying a node takes as long as reading these


def cut(
    tree: TreeArrays,
    asks: NDArray[np.bool_] | None = None,
    root: int = 0,
    pool: ThreadPool = ALONE,
) -> TreeArrays:
    """Keep only the splits of the nodes in `asks`, and number the nodes level by level."""
    return cut_with_sources(tree, asks, root, pool)[0]


def cut_with_sources(
    tree: TreeArrays,
    asks: NDArray[np.bool_] | None = None,
    root: int = 0,
    pool: ThreadPool = ALONE,
) -> tuple[TreeArrays, Ints]:
    """`cut`, and the number that each node had before."""
    places = np.empty(len(tree.nodes), arranging.PLACE)
    wanted = _ALL if asks is None else asks.astype(np.int32)
    count, listed = arranging.number_levels(tree, wanted, int(root), places)
    out = TreeArrays.empty(count, listed, tree.sums.shape[1])
    pool.for_step(_CELLS_A_NODE * count).share(
        lambda share: arranging.copy_nodes(tree, places, share.start, share.stop, out), count
    )
    return TreeArrays.of(*out), places["source"][:count]


def with_nodes(tree: TreeArrays, nodes: Records) -> TreeArrays:
    """The tree with its nodes measured anew, and the gains that their costs show."""
    splits = tree.splits.copy()
    below = np.bincount(nodes["parent"][1:], nodes["cost"][1:], len(nodes))
    splits["gain"] = np.maximum(nodes["cost"] - below, 0) * ~tree.is_leaf
    return TreeArrays.of(nodes, splits, tree.members, tree.sums)


def totals(tree: TreeArrays, amounts: NDArray[Any]) -> Floats:
    """Each node's amount, plus those of all the nodes below it."""
    column = amounts.astype(np.float64)[:, None]
    kernels.add_upward(tree.nodes, column)
    return column[:, 0]


def closing_levels(
    tree: TreeArrays, losses: Floats, alphas: Floats, *, keep_first: bool = False
) -> Ints:
    """For each node, the first of the rising alphas at which it is a leaf. Pins never close."""
    size = len(tree.nodes)
    levels, live = np.empty(size, np.int32), np.empty(size, np.int32)
    losses = np.where(tree.splits["pinned"], np.inf, losses)
    if keep_first:
        losses[0] = np.inf
    kernels.closing_levels(tree.nodes, losses, alphas, levels, live, np.empty((size, 2)))
    return levels


def at_alpha(tree: TreeArrays, losses: Floats, alpha: float) -> TreeArrays:
    return cut(tree, closing_levels(tree, losses, np.array([alpha])) > 0)


def cheapest(tree: TreeArrays, losses: Floats, alpha: float) -> tuple[NDArray[np.bool_], float]:
    """Which nodes still ask at this alpha, and that subtree's loss plus the price of its leaves."""
    size = len(tree.nodes)
    levels, live, below = np.empty(size, np.int32), np.empty(size, np.int32), np.empty((size, 2))
    kernels.closing_levels(tree.nodes, losses, np.array([alpha]), levels, live, below)
    return levels > 0, float(below[0, 0] + alpha * below[0, 1])


def weakest_links(tree: TreeArrays, losses: Floats) -> tuple[Floats, Floats]:
    """Zero, then each alpha at which a branch closes; and the leaves' loss from that alpha on."""
    own, firsts = losses.tolist(), tree.nodes["first_child"].tolist()
    counts = tree.nodes["branches"].tolist()
    # Below each node, the groups of splits that close together, as a heap of (-alpha, loss saved,
    # leaves added). A node takes into its own group those that would otherwise outlast it.
    heaps: list[list[tuple[float, float, int]]] = [[] for _ in own]
    for node in np.flatnonzero(~tree.is_leaf)[::-1].tolist():
        children = slice(firsts[node], firsts[node] + counts[node])
        *others, heap = sorted(heaps[children], key=len)
        for group in chain(*others):
            heapq.heappush(heap, group)
        saved, added = max(own[node] - sum(own[children]), 0.0), counts[node] - 1
        while heap and -heap[0][0] >= saved / added:
            _alpha, more, leaves = heapq.heappop(heap)
            saved, added = saved + more, added + leaves
        heapq.heappush(heap, (-saved / added, saved, added))
        heaps[node] = heap
    alphas, savings, _leaves = np.array([(0, 0, 0), *sorted(heaps[0], reverse=True)], float).T
    # A shade more, so that rounding cannot keep a branch open at its own alpha.
    return np.abs(alphas) * (1 + 1e-9), losses[tree.is_leaf].sum() + savings.cumsum()


def within(tree: TreeArrays, losses: Floats, most_leaves: int) -> TreeArrays:
    """The subtree of at most `most_leaves` leaves whose losses add up to least."""
    nodes, leaves = tree.nodes, totals(tree, tree.is_leaf)
    # A child records its share for every number of leaves that its parent may have.
    places = np.minimum(leaves[nodes["parent"]], most_leaves).astype(np.int32) + 1
    firsts = np.concatenate([[0], places.cumsum()], dtype=np.int32)
    least, given = np.empty(firsts[-1]), np.empty(firsts[-1], np.int32)
    asks = np.zeros(len(nodes), np.int32)
    kernels.best_subtree(nodes, losses, firsts, least, given, asks)
    return cut(tree, asks > 0)
