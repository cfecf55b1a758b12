"""Keep a few wild values of a numeric target from shaping the tree.

The tree is grown and sized on capped values. Its nodes then answer their plain means, except
where a few values beyond the cap would carry the mean.
"""

import math
from dataclasses import replace

import numpy as np

from encina.learn.backend import Backend
from encina.learn.criteria import Regression
from encina.learn.pruning import with_nodes
from encina.model.arrays import NODE, ROWS, WEIGHT, Floats, TreeArrays

# The cap, in standard deviations of the capped values, as in Huber's second proposal.
_REACH = 5.0
# Lowering the cap must remove this share of the squared error, and about this few rows must hold
# what it removes. Otherwise the tail is part of the table's shape.
_MATTERS, _FEW = 0.1, 30
# Each step brings the cap several times closer, so this many span all that a sum can hold.
_MOST_STEPS = 100
# An excess over the cap is believed when it is two of its own standard errors.
_BELIEVED = 4.0
_PILOT_LEAVES = 32


def tamed(data: Backend) -> Backend:
    """The same rows with wild targets capped; `data` itself if it has none."""
    criterion = data.dataset.criterion
    if type(criterion) is not Regression or data.rows <= _REACH**2 + 1:
        return data
    root = TreeArrays.leaf(np.zeros(1, NODE), np.empty((1, 0)))
    capped, before = data, _Moments(data, root)
    for _step in range(_MOST_STEPS):
        mean, reach = before.mean[0], _REACH * math.sqrt(before.cost[0] / before.weight[0])
        tighter = _within(data, mean - reach, mean + reach, mean)
        after = _Moments(tighter, root)
        if after.cost[0] >= (1 - _MATTERS) * before.cost[0] or before.support(after)[0] > _FEW:
            break
        capped, before = tighter, after
    return data if capped is data else _widened(data, capped)


def _widened(data: Backend, capped: Backend) -> Backend:
    """Raise the cap over any tail that the columns explain: its rows gather in a leaf."""
    params = capped.dataset.params(penalized=True)._replace(max_leaves=_PILOT_LEAVES, min_leaf=3)
    pilot = capped.grow(params, {})
    plain, tame = _both(data, capped, pilot)
    low, high = capped.dataset.criterion.bounds or (-math.inf, math.inf)
    centre = capped.dataset.criterion.centre
    beyond = (plain.mean < low) | (plain.mean > high)
    explained = pilot.is_leaf & beyond & (plain.support(tame) >= _BELIEVED)
    reach = _REACH * np.sqrt(plain.cost / plain.weight)
    low = (plain.mean - reach)[explained].min(initial=low)
    high = (plain.mean + reach)[explained].max(initial=high)
    return _within(data, low, high, centre)


def restored(tree: TreeArrays, data: Backend, capped: Backend) -> TreeArrays:
    """A tree grown on `capped`, with the means, spreads and gains of the values as they are."""
    plain, tame = _both(data, capped, tree)
    support = plain.support(tame)
    wild = (plain.cost > 2 * tame.cost) & (support < _BELIEVED)
    # James and Stein's shrinkage, which leaves nothing of an excess that one row holds.
    kept = np.where(wild, 1 - 1 / np.maximum(support, 1), 1.0)
    nodes = tree.nodes.copy()
    # Even at the cap, one row can carry a small node. If it makes most of the error, it goes too.
    low, high = capped.dataset.criterion.bounds or (-math.inf, math.inf)
    gap = np.where(wild, np.where(plain.mean > tame.mean, high, low) - tame.mean, 0.0)
    carried = (2 * gap**2 > tame.cost) & (not capped.dataset.criterion.weighted)
    pull = carried * gap / np.maximum(tame.rows - 1, 1)
    nodes["mean"] += kept * (plain.mean - tame.mean) - (1 - kept) * pull
    nodes["cost"] = np.maximum(nodes["cost"] + plain.cost - tame.cost, 0)
    return with_nodes(tree, nodes)


def _both(data: Backend, capped: Backend, tree: TreeArrays) -> tuple[_Moments, _Moments]:
    """Plain and capped, about a centre that no wild value has dragged away."""
    plain = _within(data, -math.inf, math.inf, capped.dataset.criterion.centre)
    return _Moments(plain, tree), _Moments(capped, tree)


def _within(data: Backend, low: float, high: float, centre: float) -> Backend:
    bounds = (float(low), float(high))
    return data.with_criterion(replace(data.dataset.criterion, bounds=bounds, centre=float(centre)))


class _Moments:
    """The target's mean and squared error at each node."""

    def __init__(self, data: Backend, tree: TreeArrays) -> None:
        criterion, sums = data.dataset.criterion, data.node_sums(tree)
        assert isinstance(criterion, Regression)
        self.rows, self.weight = sums[:, ROWS], sums[:, WEIGHT]
        self.mean = criterion.means(sums)
        self.cost = criterion.squared_errors(sums, self.mean)

    def support(self, capped: _Moments) -> Floats:
        """The squared t statistic of the excess over the cap: about how many rows share it."""
        shift = self.weight * (self.rows - 1) * np.square(self.mean - capped.mean)
        with np.errstate(over="ignore"):
            return np.asarray(shift / np.maximum(self.cost - capped.cost, 1e-300))
