"""Choose a tree's size: price each leaf, and find the price that does best on held-out rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from encina.kernels import pruning
from encina.kernels.arrays import STATS, WEIGHT
from encina.learn.growth import Grown
from encina.learn.weights import Truth
from encina.model import impurity
from encina.model.arrays import Floats, Ints
from encina.model.model import cheapest_answers
from encina.model.schema import Target

# Prices of a leaf, as shares of the root's loss.
PRICES = 2.0 ** np.arange(-32, 0.1, 0.125)
# A node's probabilities lean on its parent's as if it had this many more rows. The first is used
# until held-out rows choose.
SHRINKAGES = (2.0, 0.5, 1.0, 4.0, 8.0, 16.0, 32.0)
# In the loss that pruning lowers, a bit of entropy weighs this much beside one wrong answer. That
# keeps branches apart when their risk differs and their answer does not.
_RISK_WEIGHT = 0.15
# How much held-out loss a smaller tree may give up. A few large errors inflate the standard error
# of a numeric target's loss, so it is allowed less.
_STANDARD_ERRORS, _NUMERIC_STANDARD_ERRORS = 0.5, 0.25
# A tree whose first question could be chance must beat a bare root by this many such allowances.
_CLEARLY = 4
# The bits that one question must gain to pass a G-test at 5%.
_BEYOND_CHANCE = 2.77


class Sized(NamedTuple):
    """A finished tree."""

    tree: Grown
    shrinkage: float = 0.0
    price: float = 0.0  # the share of the root's loss that each leaf had to save
    looked_ahead: tuple[int, ...] = ()

    def estimates(self, classes: int) -> Floats:
        """Each node's class probabilities, or its mean."""
        tree = self.tree
        if not classes:
            return tree.nodes["mean"][:, None].copy()
        estimates = tree.sums[:, STATS : STATS + classes] / tree.sums[:, WEIGHT, None]
        if self.shrinkage:
            pruning.shrink(tree.nodes, estimates, self.shrinkage)
        return estimates

    def answers(self, target: Target) -> Floats:
        """Each node's class position, or its number."""
        estimates = self.estimates(len(target.classes))
        if target.numeric:
            return estimates[:, 0]
        return cheapest_answers(estimates, target).astype(np.float64)


# How a tree grown without some rows does on them, at each of `PRICES`: their loss, its sum of
# squares, their weight, and then their Brier score under each of `SHRINKAGES`.
Fold = Floats


def error_costs(target: Target) -> Floats:
    """What it costs to get a row of each class wrong, in units of the average."""
    costs = np.ones(len(target.classes))
    if target.flag is not None and target.miss_cost != 1:
        costs[target.flag] = target.miss_cost
        costs /= costs.mean()
    return costs


def mistakes(tree: Grown, target: Target) -> Floats:
    """The cost of each node's wrong answers on its training rows, or its squared error."""
    if target.numeric:
        return tree.nodes["cost"].copy()
    stakes = tree.sums[:, STATS : STATS + len(target.classes)] * error_costs(target)
    wrong: Floats = stakes.sum(axis=1) - stakes.max(axis=1)
    return wrong


def leaf_losses(tree: Grown, target: Target) -> Floats:
    """What each node would lose on its training rows as a leaf."""
    losses = mistakes(tree, target)
    return losses if target.numeric else losses + _RISK_WEIGHT * tree.nodes["cost"]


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


def within(tree: Grown, losses: Floats, most_leaves: int) -> Grown:
    """The subtree of at most `most_leaves` leaves whose losses add up to least."""
    nodes = tree.nodes
    leaves = (nodes["branches"] == 0).astype(np.float64)[:, None]
    pruning.add_upward(nodes, leaves)
    # A child records its share for every number of leaves that its parent may have.
    places = np.minimum(leaves[nodes["parent"], 0], most_leaves).astype(np.int32) + 1
    firsts = np.concatenate([[0], places.cumsum()], dtype=np.int32)
    least, given = np.empty(firsts[-1]), np.empty(firsts[-1], np.int32)
    asks = np.zeros(len(nodes), np.int32)
    pruning.best_subtree(nodes, losses, firsts, least, given, asks)
    return tree.cut(asks > 0)


@dataclass(frozen=True, eq=False)
class Sizer:
    truth: Truth
    target: Target
    columns: int
    forced_first: bool = False

    def without_folds(self, tree: Grown, bit_value: float) -> Sized:
        """With too few rows to hold any out, keep the questions that chance would seldom match."""
        costs, price = tree.nodes["cost"].copy(), _BEYOND_CHANCE * bit_value
        pruned = at_price(tree, costs, price, keep_first=self.forced_first)
        return Sized(pruned, SHRINKAGES[0], price / (costs[0] or 1))

    def fold(self, tree: Grown, held: Floats) -> Fold:
        """The tree must be `cut`, so that sums are added in the same order on any threads."""
        losses = leaf_losses(tree, self.target)
        levels = closing_levels(tree, losses, PRICES * losses[0], keep_first=self.forced_first)
        # A node is a leaf from its own closing level up to its parent's.
        ends, size = levels[tree.nodes["parent"]], len(PRICES) + 1
        ends[0] = len(PRICES)
        changes = [
            np.bincount(levels, amounts, size) - np.bincount(ends, amounts, size)
            for amounts in self._held_losses(tree, held)
        ]
        curves: Floats = np.cumsum(changes, axis=1)[:, :-1]
        return curves

    def sized(self, tree: Grown, folds: Sequence[Fold], bit_value: float) -> Sized:
        """Prune at the highest price whose held-out loss is not clearly above the least."""
        loss, squares, weight, *briers = np.sum(folds, axis=0)
        best = int(loss.argmin())
        variance = max(squares[best] - loss[best] ** 2 / weight[best], 0.0)
        error = math.sqrt(variance * self.truth.inflation)
        allowed = _STANDARD_ERRORS if self.truth.classes else _NUMERIC_STANDARD_ERRORS
        close = loss <= loss[best] + allowed * error + 1e-9 * loss[-1]
        level = int(close.nonzero()[0][-1])

        real = self._starts_beyond_chance(tree, bit_value)
        if not real and loss[-1] - loss[best] < _CLEARLY * allowed * error:
            # The best of many sizes beats a bare root a little even on noise.
            level = len(PRICES) - 1
        # A bare root ranks nobody, so a first question that is clearly real stays.
        keep_first = self.forced_first or real
        losses = leaf_losses(tree, self.target)
        pruned = at_price(tree, losses, PRICES[level] * losses[0], keep_first=keep_first)
        shrinkage = SHRINKAGES[np.argmin([brier[level] for brier in briers])] if briers else 0.0
        return Sized(pruned, shrinkage, float(PRICES[level]))

    def _starts_beyond_chance(self, tree: Grown, bit_value: float) -> bool:
        root = tree.nodes[0]
        if not root["branches"]:
            return False
        bits = min(root["merit"], root["gain"]) / bit_value
        if not self.truth.classes:
            robust = sum(
                impurity.shift_bits(
                    child["weight"], child["mean"] - root["mean"], child["cost"] / child["weight"]
                )
                for child in tree.nodes[root["first_child"] :][: root["branches"]]
            )
            bits -= max(root["gain"] / bit_value - robust / self.truth.inflation, 0)
        return bool(bits > _BEYOND_CHANCE + math.log2(self.columns))

    def _held_losses(self, tree: Grown, held: Floats) -> list[Floats]:
        """The lines of a `Fold`, for each node as a leaf."""
        classes = self.truth.classes
        if not classes:
            loss, weight = self.truth.squared_errors(held, tree.nodes["mean"]), held[:, 1]
            # The square of a normal error has a mean square of three times its mean squared.
            return [loss, 3 * loss * loss / np.maximum(weight, 1e-300), weight]
        weights = held[:, classes:]
        weight = np.einsum("nk->n", weights)
        briers: list[Floats] = []
        # Backwards, so that the first one's estimates are left to score the answers below.
        for shrinkage in reversed(SHRINKAGES):
            estimates = Sized(tree, shrinkage).estimates(classes)
            common = 1 + np.einsum("nk,nk->n", estimates, estimates)
            briers.insert(0, weight * common - 2 * np.einsum("nk,nk->n", weights, estimates))
        wrong = np.arange(classes) != cheapest_answers(estimates, self.target)[:, None]
        each = wrong * error_costs(self.target) + common[:, None] - 2 * estimates
        loss, squares = (
            np.einsum("nk,nk->n", weights, each),
            np.einsum("nk,nk,nk->n", weights, each, each),
        )
        return [loss, squares, weight, *briers]
