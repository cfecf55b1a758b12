"""Score the whole recipe on rows that played no part in growing or sizing its trees."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple

import numpy as np

from encina.learn import pruning
from encina.learn.backend import Backend
from encina.learn.criteria import Criterion
from encina.learn.pins import Pins
from encina.learn.pruning import LossCurve
from encina.learn.training import train
from encina.model.arrays import Floats, TreeArrays
from encina.model.diagnostics import DepthCurve, Diagnostics
from encina.model.stops import stopping
from encina.runtime import notices
from encina.runtime.language import _

_DEEPEST_CHARTED = 30


class _FoldResult(NamedTuple):
    tally: Floats
    clusters: Floats | None
    first_column: int | None
    by_depth: Floats
    curves: Sequence[LossCurve]


def cross_validate(
    data: Backend, pins: Pins, diagnostics: Diagnostics
) -> tuple[Diagnostics, Sequence[LossCurve]]:
    """Add the unseen score, the depth curve, and how often each column came first.

    Also returns the loss curves that the final tree should reuse, if any.
    """
    plan = data.validator.outer(data.rows)
    folds = data.folds(plan)
    if not folds:
        return diagnostics, ()
    task, finished = _("Judging the tree on unseen rows"), count(1)

    def run(fold: tuple[Backend, Backend]) -> _FoldResult:
        result = _score_fold(*fold, pins)
        notices.progress(task, next(finished), len(folds))
        return result

    notices.progress(task, 0, len(folds))
    results = data.pool.map(run, folds)
    tally, features = np.sum([one.tally for one in results], axis=0), data.dataset.encoding.features
    wins = Counter(
        features[one.first_column].name for one in results if one.first_column is not None
    )
    diagnostics = replace(
        diagnostics,
        unseen=data.validator.metrics(
            data.dataset.criterion, tally, plan.method, [one.clusters for one in results]
        ),
        depth_curve=depth_curve([one.by_depth for one in results]),
        first_wins=dict(wins.most_common()) if plan.method == "folds" else {},
        folds=len(folds),
    )
    return diagnostics, () if data.validator.refits else results[0].curves


def _score_fold(seen: Backend, held: Backend, pins: Pins) -> _FoldResult:
    dataset, refit = seen.dataset, seen.validator.refits
    criterion, training = dataset.criterion, train(seen, pins, refit=refit)
    tree, deep = training.tree, training.grown
    routes = stopping(tree, seen.others(tree)) if dataset.options.prune else tree
    answers = criterion.answers(criterion.estimates(tree, training.size.shrinkage))
    tally = held.tally(routes, answers)
    if refit:
        params = dataset.params(penalized=False)._replace(max_depth=_DEEPEST_CHARTED, max_leaves=0)
        deep = seen.grow(params, {})
    deep = pruning.cut(deep, deep.nodes["depth"] < _DEEPEST_CHARTED)
    first = int(tree.splits["column"][0]) if len(tree.nodes) > 1 else None
    by_depth = losses_by_depth(deep, held.node_sums(deep), criterion)
    return _FoldResult(tally, held.cluster_sums(routes, answers), first, by_depth, training.curves)


def losses_by_depth(tree: TreeArrays, held: Floats, criterion: Criterion) -> Floats:
    """For seen and for unseen rows: the loss at worst, then with the tree cut at each depth."""
    worst, losses = criterion.depth_losses(tree, held)
    depths, ended = tree.nodes["depth"], tree.is_leaf
    size = int(depths.max()) + 1
    curves = [
        np.bincount(depths, loss * ~ended, size) + np.bincount(depths, loss * ended, size).cumsum()
        for loss in losses
    ]
    return np.column_stack([worst, np.array(curves)])


def depth_curve(by_fold: Sequence[Floats]) -> DepthCurve:
    longest = max(losses.shape[1] for losses in by_fold)
    padded = [np.pad(one, [(0, 0), (0, longest - one.shape[1])], "edge") for one in by_fold]
    losses = np.sum(padded, axis=0)
    seen, unseen = (1 - losses[:, 1:] / np.maximum(losses[:, :1], 1e-300)).tolist()
    return DepthCurve(tuple(seen), tuple(unseen))
