"""Cost-complexity pruning: `alpha` is the loss that each leaf must save."""

import heapq
import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from encina.kernels import pruning as kernels
from encina.learn.backend import Backend
from encina.learn.criteria.classification import SHRINKAGES
from encina.learn.dataset import Dataset
from encina.model.arrays import NODE, SPLIT, Floats, Ints, Records, TreeArrays
from encina.model.diagnostics import PruningPath

# The alphas tried, as shares of the root's loss.
_STEPS_AN_OCTAVE = 8
ALPHAS = 2.0 ** np.arange(-32, 0.1, 1 / _STEPS_AN_OCTAVE)
# The bits that one split must gain to pass a G-test at 5%.
_ONE_TEST = 2.77
# The share of the root's impurity that a split must remove to stay for ranking's sake alone.
_LEAST_SHARE = 0.005

# [line, alpha]: how a tree does on rows that it was grown without. The lines are their loss, its
# sum of squares, their weight, and for classes their Brier score under each of `SHRINKAGES`.
LossCurve = Floats


class Size(NamedTuple):
    """How a tree was cut back."""

    method: str = "none"  # as in `Method.sizing`
    alpha: float = 0.0  # as a share of the root's loss
    shrinkage: float = 0.0


def cut(tree: TreeArrays, asks: NDArray[np.bool_] | None = None, root: int = 0) -> TreeArrays:
    """Keep only the splits of the nodes in `asks`, and number the nodes level by level."""
    return cut_with_sources(tree, asks, root)[0]


def cut_with_sources(
    tree: TreeArrays, asks: NDArray[np.bool_] | None = None, root: int = 0
) -> tuple[TreeArrays, Ints]:
    """`cut`, and the number that each node had before."""
    size = len(tree.nodes)
    wanted = np.ones(size, np.int32) if asks is None else asks.astype(np.int32)
    nodes, splits, members = (
        np.empty(size, NODE),
        np.zeros(size, SPLIT),
        np.empty_like(tree.members),
    )
    sources = np.empty(size, np.int32)
    sources[0] = root
    out = TreeArrays(nodes, splits, members, tree.sums)
    count, listed = kernels.arrange(tree, wanted, out, sources)
    if count < size:
        nodes, splits, members = (
            nodes[:count].copy(),
            splits[:count].copy(),
            members[:listed].copy(),
        )
    sums = tree.sums.take(sources[:count], axis=0)
    return TreeArrays.of(nodes, splits, members[:listed], sums), sources[:count]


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


def _losses(tree: TreeArrays, dataset: Dataset) -> tuple[Floats, float]:
    """Each node's loss, less what the splits below it pay for their choice; and the root's own."""
    losses, price = dataset.criterion.pruning_losses(tree), dataset.criterion.size_rule.bit_price
    paid = price * totals(tree, dataset.penalties(tree)) if price else 0.0
    return losses - paid, float(losses[0])


def loss_curve(tree: TreeArrays, held: Floats, dataset: Dataset) -> LossCurve:
    """`held` is [node, sums]. The tree must be `cut`, so that threads never reorder the sums."""
    criterion, (losses, whole) = dataset.criterion, _losses(tree, dataset)
    levels = closing_levels(tree, losses, ALPHAS * whole)
    # A node is a leaf from its own closing level up to its parent's.
    ends, size = levels[tree.nodes["parent"]], len(ALPHAS) + 1
    ends[0] = len(ALPHAS)
    changes = [
        np.bincount(levels, amounts, size) - np.bincount(ends, amounts, size)
        for amounts in criterion.held_out_losses(tree, held)
    ]
    curve: Floats = np.cumsum(changes, axis=1)[:, :-1]
    return curve


def prune(
    tree: TreeArrays, curves: Sequence[LossCurve], method: str, data: Backend
) -> tuple[TreeArrays, Size, TreeArrays | None]:
    """Prune at the highest alpha whose held-out loss is not clearly above the least.

    Also returns the top of the tree that stays only because it ranks a rare class, if any.
    """
    criterion = data.dataset.criterion
    if not curves:
        if criterion.name == "gini":
            # Its stand-in for bits is poor on so few rows.
            criterion = replace(criterion, name="entropy")
        costs = criterion.costs(tree)
        alpha = _ONE_TEST * criterion.summed_kernel.bit_value(tree.nodes[0])
        size = Size("chance", alpha / (costs[0] or 1), SHRINKAGES[0])
        return _or_first(at_alpha(tree, costs, alpha), tree, data), size, None

    curve, rule = np.sum(curves, axis=0), criterion.size_rule
    loss = curve[0]
    smoothed = _smoothed(loss, rule.octaves)
    best = int(smoothed.argmin())
    error = _standard_errors(curve, data.dataset)[best]
    losses, whole = _losses(tree, data.dataset)
    if rule.slight:
        # Some samples favour leaves fitted to strays, so a tree mostly of those must win clearly.
        leaves = _leaves_by_alpha(tree, data.dataset)
        smoothed += error * (leaves > 2 * leaves[(ALPHAS[:-1] * whole).searchsorted(rule.slight)])
    allowed = smoothed.min() + rule.given_up * error + 1e-9 * loss[-1]
    level = int((smoothed <= allowed).nonzero()[0][-1])
    real = cache(lambda: _starts_beyond_chance(tree, data))
    if loss[-1] - loss.min() < rule.clearly * error and not real():
        # The best of many sizes beats a bare root a little even on noise.
        level = len(ALPHAS) - 1
    size = _size_at(level, curve, method)
    asks = closing_levels(tree, losses, np.array([size.alpha * whole])) > 0
    if not asks[0] and real():
        # A bare root ranks nobody.
        asks = closing_levels(tree, losses, np.array([size.alpha * whole]), keep_first=True) > 0
    ranks = _ranking_splits(tree, data.dataset)
    if (ranks & ~asks).any() and real():
        return cut(tree, asks | ranks), size, cut(tree, ranks)
    return cut(tree, asks), size, None


def _size_at(level: int, curve: LossCurve, method: str) -> Size:
    briers = curve[3:, level]
    return Size(method, ALPHAS[level].item(), SHRINKAGES[briers.argmin()] if len(briers) else 0.0)


def _standard_errors(curve: LossCurve, dataset: Dataset) -> Floats:
    loss, squares, weight = curve[:3]
    variances = np.maximum(squares - loss**2 / weight, 0) * dataset.criterion.inflation
    return np.asarray(np.sqrt(variances))


def _leaves_by_alpha(tree: TreeArrays, dataset: Dataset) -> NDArray[np.int64]:
    """How many leaves are left at each of `ALPHAS`."""
    losses, whole = _losses(tree, dataset)
    levels, added = closing_levels(tree, losses, ALPHAS * whole), tree.nodes["branches"] - 1
    closed = np.bincount(levels, added * ~tree.is_leaf, len(ALPHAS) + 1).cumsum()
    return np.asarray(closed[-1] - closed[:-1] + 1, np.int64)


def to_size(
    tree: TreeArrays, curves: Sequence[LossCurve], leaves: int, dataset: Dataset
) -> tuple[TreeArrays, Size]:
    """The best subtree of at most so many leaves: just so many, if `pruning_path` lists them."""
    pruned = within(tree, _losses(tree, dataset)[0], min(leaves, tree.n_leaves))
    if not curves:
        return pruned, Size("given", shrinkage=SHRINKAGES[0])
    gaps = np.abs(_leaves_by_alpha(tree, dataset) - pruned.n_leaves)
    level = int(np.median(np.flatnonzero(gaps == gaps.min())))
    return pruned, _size_at(level, np.sum(curves, axis=0), "given")


def pruning_path(
    grown: TreeArrays, curves: Sequence[LossCurve], dataset: Dataset, final: TreeArrays
) -> PruningPath | None:
    """Each size has the held-out loss in the middle of its range of alphas, as in rpart."""
    if not curves:
        return None
    curve, by_alpha = np.sum(curves, axis=0), _leaves_by_alpha(grown, dataset)
    leaves, firsts, counts = np.unique(by_alpha, return_index=True, return_counts=True)
    if len(leaves) == 1 or not (smallest := curve[0, -1]) > 0:
        return None
    levels = firsts + counts // 2
    levels[0] = len(ALPHAS) - 1
    lines = (curve[0], _standard_errors(curve, dataset))
    losses, errors = (tuple((line[levels] / smallest).round(4).tolist()) for line in lines)
    return PruningPath(
        tuple(leaves.tolist()), losses, errors, _is_step(final, grown, by_alpha, dataset)
    )


def _is_step(tree: TreeArrays, grown: TreeArrays, by_alpha: NDArray[Any], dataset: Dataset) -> bool:
    if tree.n_leaves not in by_alpha:
        return False
    losses, whole = _losses(grown, dataset)
    step = at_alpha(grown, losses, whole * ALPHAS[by_alpha == tree.n_leaves][0])
    asked = ["form", "column", "threshold", "blank_branch"]
    same = np.array_equal(step.splits[asked], tree.splits[asked])
    return same and np.array_equal(step.members, tree.members)


def _or_first(pruned: TreeArrays, tree: TreeArrays, data: Backend) -> TreeArrays:
    if len(pruned.nodes) == 1 and _starts_beyond_chance(tree, data):
        return cut(tree, tree.nodes["depth"] == tree.nodes["depth"][0])
    return pruned


def _smoothed(loss: Floats, octaves: float) -> Floats:
    """Each alpha's loss averaged with its neighbours', since the lowest dip is mostly luck."""
    steps = round(octaves * _STEPS_AN_OCTAVE)
    bell = np.exp(-np.square(np.arange(-3 * steps, 3 * steps + 1) / steps) / 2)
    return np.convolve(np.pad(loss, 3 * steps, "edge"), bell / bell.sum(), "valid")


def _starts_beyond_chance(tree: TreeArrays, data: Backend) -> bool:
    """By the very test that a ranking shows."""
    if not tree.nodes["branches"][0]:
        return False
    return not data.root().score(tree.split(0), len(data.dataset.encoding.features)).by_chance


def _ranking_splits(tree: TreeArrays, dataset: Dataset) -> NDArray[np.bool_]:
    """The splits that sort a rare class by risk, though they may change no answer.

    Held-out rows hold too few cases to vouch for them, so each must outweigh the choice of its
    column and threshold, and also remove a share of the impurity that grows as cases get common.
    """
    criterion, nodes = dataset.criterion, tree.nodes
    share = max(2 * criterion.rarity(tree.sums[0]) ** 2, _LEAST_SHARE)
    bit = criterion.summed_kernel.bit_value(nodes[0])
    price = max(share * nodes["cost"][0], bit * math.log2(2 * len(dataset.encoding.features) or 1))
    if price >= nodes["cost"][0]:
        return np.zeros(len(nodes), np.bool_)
    savings = np.where(tree.is_leaf, 0.0, tree.splits["gain"]) - bit * dataset.penalties(tree)
    return cheapest(tree, totals(tree, savings), price)[0]
