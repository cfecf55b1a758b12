"""Choose a tree's size: price each leaf, and find the price that does best on held-out rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from encina.kernels import pruning
from encina.kernels.arrays import STATS, WEIGHT
from encina.learn.growth import Grown
from encina.learn.truth import Truth
from encina.model import cheapest_answers
from encina.nodes import Floats, Ints
from encina.schema import Target

# Prices of a leaf, as shares of the root's loss.
PRICES = 2.0 ** np.arange(-32, 0.1, 0.125)
# A leaf's probabilities lean on its parent's as if it had this many more rows.
SHRINKAGE = 4.0
# In the loss that pruning lowers, a bit of entropy weighs this much beside one wrong answer.
_RISK_WEIGHT = 0.15
_STANDARD_ERRORS = 0.5
# The bits that a question must gain, for each leaf that it adds, to pass a G-test at 5%.
_BEYOND_CHANCE = 2.77


class Curve(NamedTuple):
    """Sums over held-out rows, at each of `PRICES`. Curves of separate folds can be added."""

    loss: Floats
    squares: Floats
    weight: Floats


def estimates_of(tree: Grown, classes: int, *, shrunk: bool) -> Floats:
    """Each node's class probabilities, or its mean."""
    if not classes:
        return tree.nodes["mean"][:, None].copy()
    estimates = tree.sums[:, STATS : STATS + classes] / tree.sums[:, WEIGHT, None]
    if shrunk:
        pruning.shrink(tree.nodes, estimates, SHRINKAGE)
    return estimates


def error_costs(target: Target) -> Floats:
    """What it costs to get a row of each class wrong, in units of the average."""
    costs = np.ones(len(target.classes))
    if target.flag is not None:
        costs[target.flag] = target.miss_cost
    return costs / costs.mean()


def leaf_losses(tree: Grown, target: Target) -> Floats:
    """What each node would lose on its training rows as a leaf."""
    if target.numeric:
        return tree.nodes["cost"].copy()
    stakes = tree.sums[:, STATS : STATS + len(target.classes)] * error_costs(target)
    losses: Floats = stakes.sum(axis=1) - stakes.max(axis=1) + _RISK_WEIGHT * tree.nodes["cost"]
    return losses


def closing_levels(tree: Grown, losses: Floats, prices: Floats, *, keep_first: bool) -> Ints:
    """For each node, the first of the rising prices at which it asks nothing."""
    size = len(tree.nodes)
    levels, live = np.empty(size, np.int32), np.empty(size, np.int32)
    if keep_first:
        losses = np.concatenate([[np.inf], losses[1:]])
    pruning.closing_levels(tree.nodes, losses, prices, levels, live, np.empty((size, 2)))
    return levels


def at_price(tree: Grown, losses: Floats, price: float, *, keep_first: bool) -> Grown:
    return tree.cut(closing_levels(tree, losses, np.array([price]), keep_first=keep_first) > 0)


def beyond_chance(tree: Grown, bit_value: float, *, keep_first: bool) -> Grown:
    """With too few rows to hold any out, keep the questions that chance would seldom match."""
    losses = tree.nodes["cost"].copy()
    return at_price(tree, losses, _BEYOND_CHANCE * bit_value, keep_first=keep_first)


def priced_levels(tree: Grown, target: Target, *, keep_first: bool) -> Ints:
    losses = leaf_losses(tree, target)
    return closing_levels(tree, losses, PRICES * losses[0], keep_first=keep_first)


def held_out_curve(
    tree: Grown, held: Floats, truth: Truth, target: Target, *, keep_first: bool
) -> Curve:
    """`held` has the `Truth.totals` of the held-out rows that reach each node."""
    levels = priced_levels(tree, target, keep_first=keep_first)
    loss, squares, weight = _held_losses(tree, held, truth, target)
    # A node is a leaf from its own closing level up to its parent's.
    ends = levels[tree.nodes["parent"]]
    ends[0] = len(PRICES)
    size = len(PRICES) + 1

    def by_price(amounts: Floats) -> Floats:
        return (np.bincount(levels, amounts, size) - np.bincount(ends, amounts, size)).cumsum()[:-1]

    return Curve(by_price(loss), by_price(squares), by_price(weight))


def _held_losses(
    tree: Grown, held: Floats, truth: Truth, target: Target
) -> tuple[Floats, Floats, Floats]:
    estimates = estimates_of(tree, truth.classes, shrunk=True)
    if target.numeric:
        loss, weight = truth.squared_errors(held, estimates[:, 0]), held[:, 1]
        # The square of a normal error has a mean square of three times its mean squared.
        return loss, 3 * loss * loss / np.maximum(weight, 1e-300), weight
    weights = held[:, truth.classes :]
    brier = 1 - 2 * estimates + (estimates * estimates).sum(axis=1, keepdims=True)
    wrong = np.arange(truth.classes) != cheapest_answers(estimates, target)[:, None]
    each = wrong * error_costs(target) + brier
    return (weights * each).sum(axis=1), (weights * each * each).sum(axis=1), weights.sum(axis=1)


def best_level(curves: Sequence[Curve], repeats: int = 1) -> int:
    """The highest price whose loss is not clearly above the least."""
    loss, squares, weight = np.sum(curves, axis=0) / repeats
    best = int(loss.argmin())
    error = np.sqrt(max(squares[best] - loss[best] ** 2 / weight[best], 0.0))
    close: NDArray[np.bool_] = loss <= loss[best] + _STANDARD_ERRORS * error + 1e-9 * loss[-1]
    return int(close.nonzero()[0][-1])
