"""Choose how far to prune: by held-out loss, by significance, or as the user asks."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from encina.learn.backend import Backend
from encina.learn.criteria.classification import SHRINKAGES
from encina.learn.dataset import Dataset
from encina.learn.pruning import at_alpha, cheapest, closing_levels, cut, totals, within
from encina.model.arrays import Floats, TreeArrays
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
