"""The recipe for a tree: grow it, cut it back to what held-out rows support, and look ahead."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from encina.kernels.arrays import GrowthParams
from encina.learn import outliers, pruning, sizing
from encina.learn.backend import Backend
from encina.learn.dataset import Dataset
from encina.learn.lookahead import Lookahead
from encina.learn.memory import MemoryBackend
from encina.learn.pins import Pins
from encina.learn.sizing import LossCurve, Size
from encina.model.arrays import TreeArrays

# Dropping idle questions changes the answers, and so may leave a few more.
_IDLE_ROUNDS = 3


class Training(NamedTuple):
    """A finished tree, and how it came about."""

    tree: TreeArrays
    grown: TreeArrays  # before it was cut back
    size: Size = Size()
    curves: Sequence[LossCurve] = ()
    searched: bool = False
    looked_ahead: tuple[int, ...] = ()
    capped: bool = False  # whether wild targets were capped to choose its splits


def train(
    data: Backend,
    pins: Pins,
    curves: Sequence[LossCurve] = (),
    *,
    refit: bool = True,
    last: bool = False,
) -> Training:
    """Given `curves` choose the size. Without `refit`, a hold-out's own tree is the one pruned.

    `last` is as for `Backend.grow`.
    """
    tame = outliers.tamed(data) if data.dataset.options.prune else data
    training = _train(tame, pins, curves, refit, last)
    if tame is not data:
        tree = outliers.restored(training.tree, data, tame)
        training = training._replace(tree=tree, capped=True)
    limited = data.dataset.options.prune and data.dataset.directions.any()
    return _without_idle_splits(training, data.dataset) if limited else training


def _without_idle_splits(training: Training, dataset: Dataset) -> Training:
    """Drop the questions whose branches were all given one answer to keep a monotonic limit."""
    for _round in range(_IDLE_ROUNDS):
        tree = training.tree
        nodes, answers = tree.nodes, dataset.estimates(tree, training.size.shrinkage)[:, -1]
        for node in np.flatnonzero(~tree.is_leaf)[::-1].tolist():
            answers[node] = answers[nodes["first_child"][node]]
        parents, needed = nodes["parent"][1:], tree.splits["pinned"] > 0
        needed[parents[answers[1:] != answers[parents]]] = True
        asks = pruning.totals(tree, needed) > 0
        if (asks | tree.is_leaf).all():
            break
        tree, sources = pruning.cut_with_sources(tree, asks)
        passed = np.flatnonzero(np.isin(sources, training.looked_ahead) & ~tree.is_leaf)
        training = training._replace(tree=tree, looked_ahead=tuple(passed.tolist()))
    return training


def _train(
    data: Backend, pins: Pins, curves: Sequence[LossCurve], refit: bool, last: bool
) -> Training:
    dataset, prune = data.dataset, data.dataset.options.prune
    params = dataset.params(penalized=prune, draws=True)
    if prune and dataset.criterion.target.median:
        # Many splits leave both medians as they were. Taking those would peel off a row at a time.
        params = params._replace(min_gain=max(params.min_gain, 1e-300))
    # With a branch for each category, one rare category would rule its whole column out.
    if prune and not params.multiway:
        params = params._replace(min_leaf=dataset.fewest_shown)
    searches = isinstance(data, MemoryBackend) and Lookahead.suits(data)
    grow = partial(_grow, params=params, pins=pins)
    if dataset.options.prune:
        plan, grown = data.validator.inner(data.rows), None
        folds = [] if curves else data.folds(plan)

        def validate(fold: tuple[Backend, Backend]) -> LossCurve:
            nonlocal grown
            tree = grow(fold[0])
            grown = None if refit or len(folds) > 1 else tree
            return sizing.loss_curve(tree, fold[1].node_sums(tree), dataset)

        curves = curves or data.pool.map(validate, folds)
        grown = grown or grow(data, last=last and not searches)
        if leaves := dataset.options.leaves:
            tree, size = sizing.to_size(grown, curves, leaves, dataset)
            return Training(tree, grown, size, curves)
        tree, size, ranking = sizing.prune(grown, curves, plan.method, data)
    else:
        tree = grown = grow(data, last=last and not searches)
        size, ranking = Size(), None
    if not (searches and isinstance(data, MemoryBackend)):
        return Training(tree, grown, size, curves)
    tree, looked_ahead = Lookahead(data, params, pins, grown, tree, size.alpha, ranking).run()
    return Training(tree, grown, size, curves, True, looked_ahead)


def _grow(data: Backend, params: GrowthParams, pins: Pins, last: bool = False) -> TreeArrays:
    """Grow in full, then prune at the alpha that the user set, if any."""
    options, criterion = data.dataset.options, data.dataset.criterion
    tree = data.grow(params, pins, last=last)
    if not options.ccp_alpha:
        return tree
    alpha = options.ccp_alpha * tree.nodes["weight"][0] / criterion.scale / criterion.cost_scale
    return pruning.at_alpha(tree, tree.nodes["cost"], alpha)
