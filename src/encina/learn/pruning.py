"""Cost-complexity pruning: `alpha` is the loss that each leaf must save."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from encina.kernels import pruning as kernels
from encina.learn.criteria import Criterion
from encina.learn.criteria.classification import SHRINKAGES
from encina.learn.dataset import Dataset
from encina.model.arrays import NODE, SPLIT, Floats, Ints, TreeArrays

# The alphas tried, as shares of the root's loss.
ALPHAS = 2.0 ** np.arange(-32, 0.1, 0.125)
# A tree whose first split could be chance must beat a bare root by this many allowances.
_CLEARLY = 4
# The bits that one split must gain to pass a G-test at 5%.
_BEYOND_CHANCE = 2.77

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
    return TreeArrays.of(nodes, splits, members[:listed], tree.sums.take(sources[:count], axis=0))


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


def at_alpha(
    tree: TreeArrays, losses: Floats, alpha: float, *, keep_first: bool = False
) -> TreeArrays:
    return cut(tree, closing_levels(tree, losses, np.array([alpha]), keep_first=keep_first) > 0)


def within(tree: TreeArrays, losses: Floats, most_leaves: int) -> TreeArrays:
    """The subtree of at most `most_leaves` leaves whose losses add up to least."""
    nodes, leaves = tree.nodes, tree.is_leaf.astype(np.float64)[:, None]
    kernels.add_upward(nodes, leaves)
    # A child records its share for every number of leaves that its parent may have.
    places = np.minimum(leaves[nodes["parent"], 0], most_leaves).astype(np.int32) + 1
    firsts = np.concatenate([[0], places.cumsum()], dtype=np.int32)
    least, given = np.empty(firsts[-1]), np.empty(firsts[-1], np.int32)
    asks = np.zeros(len(nodes), np.int32)
    kernels.best_subtree(nodes, losses, firsts, least, given, asks)
    return cut(tree, asks > 0)


def loss_curve(tree: TreeArrays, held: Floats, criterion: Criterion) -> LossCurve:
    """`held` is [node, sums]. The tree must be `cut`, so that threads never reorder the sums."""
    losses = criterion.pruning_losses(tree)
    levels = closing_levels(tree, losses, ALPHAS * losses[0])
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
    tree: TreeArrays, curves: Sequence[LossCurve], method: str, dataset: Dataset
) -> tuple[TreeArrays, Size]:
    """Prune at the highest alpha whose held-out loss is not clearly above the least."""
    criterion = dataset.criterion
    bit_value = criterion.summed_kernel.bit_value(tree.nodes[0])
    if not curves:
        # With no rows held out, keep the splits that chance would seldom match.
        costs, alpha = tree.nodes["cost"], _BEYOND_CHANCE * bit_value
        return at_alpha(tree, costs, alpha), Size("chance", alpha / (costs[0] or 1), SHRINKAGES[0])

    loss, squares, weight, *briers = np.sum(curves, axis=0)
    best = int(loss.argmin())
    variance = max(squares[best] - loss[best] ** 2 / weight[best], 0.0)
    allowance = criterion.standard_errors * math.sqrt(variance * criterion.inflation)
    level = int((loss <= loss[best] + allowance + 1e-9 * loss[-1]).nonzero()[0][-1])
    real = _starts_beyond_chance(tree, bit_value, dataset)
    if not real and loss[-1] - loss[best] < _CLEARLY * allowance:
        # The best of many sizes beats a bare root a little even on noise.
        level = len(ALPHAS) - 1
    losses = criterion.pruning_losses(tree)
    # A bare root ranks nobody, so a first split that is clearly real stays.
    pruned = at_alpha(tree, losses, ALPHAS[level] * losses[0], keep_first=real)
    shrinkage = SHRINKAGES[np.argmin([brier[level] for brier in briers])] if briers else 0.0
    return pruned, Size(method, float(ALPHAS[level]), shrinkage)


def _starts_beyond_chance(tree: TreeArrays, bit_value: float, dataset: Dataset) -> bool:
    if not tree.nodes["branches"][0]:
        return False
    first = tree.splits[0]
    bits = min(first["merit"], first["gain"]) / bit_value
    bits -= dataset.criterion.fragile_bits(tree, first["gain"] / bit_value)
    return bool(bits > _BEYOND_CHANCE + math.log2(len(dataset.encoding.features)))
