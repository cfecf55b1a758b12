"""Score the whole recipe on rows that played no part in growing or sizing its trees."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple

import numpy as np

from encina.learn import pruning
from encina.learn.auc import RiskCounts, with_auc
from encina.learn.backend import Backend
from encina.learn.criteria import Criterion
from encina.learn.pins import Pins
from encina.learn.risk import learn_terms, scores_of
from encina.learn.row_sample import rates_for
from encina.learn.sizing import LossCurve
from encina.learn.training import Training, train
from encina.model.arrays import Floats, TreeArrays
from encina.model.diagnostics import DepthCurve, Diagnostics
from encina.model.risk import Bands
from encina.model.statistics import Metrics
from encina.model.stops import stopping
from encina.runtime import notices
from encina.runtime.language import _

_DEEPEST_CHARTED = 30
_MOST_RANKED = 50_000  # held-out rows whose risks are compared


class HeldOut(NamedTuple):
    """How one tree did on rows that it did not see."""

    tally: Floats
    risks: RiskCounts | None = None

    def joined(self, other: HeldOut) -> HeldOut:
        """With more rows, answered by the same tree."""
        risks = self.risks and other.risks and self.risks.joined(other.risks)
        return HeldOut(self.tally + other.tally, risks)

    clusters: Floats | None = None


class _FoldResult(NamedTuple):
    held_out: HeldOut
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
    features = data.dataset.encoding.features
    wins = Counter(
        features[one.first_column].name for one in results if one.first_column is not None
    )
    diagnostics = replace(
        diagnostics,
        unseen=metrics_of(data, [one.held_out for one in results], plan.method),
        depth_curve=depth_curve([one.by_depth for one in results]),
        first_wins=dict(wins.most_common()) if plan.method == "folds" else {},
        folds=len(folds),
    )
    return diagnostics, () if data.validator.refits else results[0].curves


def unseen_score(data: Backend, pins: Pins) -> Metrics | None:
    """The score of `cross_validate` alone, without the risk's."""
    plan = data.validator.outer(data.rows)

    def run(fold: tuple[Backend, Backend]) -> HeldOut:
        training = train(fold[0], pins, refit=data.validator.refits)
        return score_held(*fold, training, ranked=False)

    results = data.pool.map(run, data.folds(plan))
    return metrics_of(data, results, plan.method) if results else None


def _score_fold(seen: Backend, held: Backend, pins: Pins) -> _FoldResult:
    dataset, refit = seen.dataset, seen.validator.refits
    criterion, training = dataset.criterion, train(seen, pins, refit=refit)
    tree, deep = training.tree, training.grown
    held_out = score_held(seen, held, training)
    if refit:
        params = dataset.params(penalized=False)._replace(max_depth=_DEEPEST_CHARTED, max_leaves=0)
        deep = seen.grow(params, {})
    deep = pruning.cut(deep, deep.nodes["depth"] < _DEEPEST_CHARTED)
    first = int(tree.splits["column"][0]) if len(tree.nodes) > 1 else None
    by_depth = losses_by_depth(deep, held.node_sums(deep), criterion)
    return _FoldResult(held_out, first, by_depth, training.curves)


def score_held(seen: Backend, held: Backend, training: Training, *, ranked: bool = True) -> HeldOut:
    """Answer for the `held` rows as the finished model would. `ranked` compares their risks too."""
    dataset, tree = seen.dataset, training.tree
    criterion, watched = dataset.criterion, dataset.criterion.target.watched
    estimates = dataset.estimates(tree, training.size.shrinkage)
    routes = stopping(tree, seen.others(tree)) if dataset.options.prune else tree
    answers = criterion.answers(estimates)
    result = HeldOut(held.tally(routes, answers), clusters=held.cluster_sums(routes, answers))
    if watched is None or not ranked:
        return result
    rates = rates_for(held, tree, _MOST_RANKED)
    sample, bands = held.sample(rates), Bands.around(estimates[:, watched], chances=True)
    ends, scores = sample.ends(routes), scores_of(learn_terms(seen, tree), dataset, sample)
    risks = bands.centre[ends] + bands.reach[ends] * scores
    weights = sample.weights / rates[sample.answers]
    return result._replace(risks=RiskCounts.of(risks, sample.answers == watched, weights))


def metrics_of(data: Backend, results: Sequence[HeldOut], method: str) -> Metrics:
    criterion, tally = data.dataset.criterion, np.sum([one.tally for one in results], axis=0)
    metrics = data.validator.metrics(criterion, tally, method, [one.clusters for one in results])
    return with_auc(metrics, [one.risks for one in results if one.risks], criterion.target)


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
