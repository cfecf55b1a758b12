"""Judge the whole recipe on rows that played no part in growing or sizing its trees."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import NamedTuple

import numpy as np

from encina.kernels.arrays import STATS
from encina.learn import growth, metrics
from encina.learn.cross_validation import Rows, deal
from encina.learn.growth import Grown
from encina.learn.training import Trainer
from encina.learn.weights import Truth
from encina.model.arrays import Floats
from encina.model.diagnostics import DepthCurve, Diagnostics
from encina.model.statistics import Metrics
from encina.runtime import notices
from encina.runtime.language import _
from encina.runtime.threads import ThreadPool

_MOST_FOR_TEN_FOLDS, _MOST_FOR_FOLDS = 2_000, 20_000
DEEPEST_CHARTED = 30


class _Trial(NamedTuple):
    tallied: Floats
    first_column: int | None
    by_depth: Floats


@dataclass(frozen=True, eq=False)
class _Examiner:
    trainer: Trainer

    def trial(self, held: Rows, pool: ThreadPool) -> _Trial:
        problem = self.trainer.problem
        truth, target = problem.truth, problem.target
        sized = self.trainer.train(problem.sample.without(held), pool)
        tree, answers = sized.tree, sized.answers(target)
        predicted = answers[tree.leaves_of(problem.sample, held)]
        weights = problem.score_weights
        weights = None if weights is None else weights[held] / weights.max()
        tallied = metrics.tally(target, truth.values[held], predicted, weights, truth.centre)
        first = int(tree.nodes["column"][0]) if len(tree.nodes) > 1 else None

        rules = problem.rules(wary=False)._replace(max_depth=DEEPEST_CHARTED, max_leaves=0)
        unpruned = growth.grow(problem.sample.without(held), rules, pool).cut()
        held_totals = self.trainer.held_totals(unpruned, held)
        return _Trial(tallied, first, losses_by_depth(unpruned, held_totals, truth))


def assess(trainer: Trainer, diagnostics: Diagnostics, pool: ThreadPool) -> Diagnostics:
    """Add the unseen score, the depth curve, and how often each column came first."""
    problem, examiner = trainer.problem, _Examiner(trainer)
    rows = problem.sample.rows
    if rows < 2:
        return diagnostics
    random = np.random.default_rng([problem.options.seed, 1])
    wanted = 10 if rows <= _MOST_FOR_TEN_FOLDS and not problem.options.search else 5
    folds = deal(problem.sample.row_numbers(), problem.truth, wanted, random)
    method = "folds" if rows <= _MOST_FOR_FOLDS else "holdout"
    folds = folds if method == "folds" else folds[:1]
    task, finished = _("Judging the tree on unseen rows"), count(1)

    def run(held: Rows, hands: ThreadPool) -> _Trial:
        trial = examiner.trial(held, hands)
        notices.progress(task, next(finished), len(folds))
        return trial

    notices.progress(task, 0, len(folds))
    if method == "holdout":
        trials = [run(folds[0], pool)]
    else:
        trials = pool.map(lambda held: run(held, pool.alone()), folds)
    tallied = np.sum([trial.tallied for trial in trials], axis=0)
    names = [feature.name for feature in problem.candidates.features]
    wins = Counter(names[t.first_column] for t in trials if t.first_column is not None)
    return replace(
        diagnostics,
        unseen=metrics.judge(problem.target, tallied, method, problem.truth.scale),
        depth_curve=depth_curve([trial.by_depth for trial in trials]),
        first_wins=dict(wins.most_common()) if method == "folds" else {},
        folds=len(folds),
    )


def losses_by_depth(tree: Grown, held: Floats, truth: Truth) -> Floats:
    """For seen and for unseen rows: the loss at worst, then with the tree cut at each depth."""
    nodes = tree.nodes
    if truth.classes:
        own, weights = tree.sums[:, STATS:], held[:, truth.classes :]
        answers = own[:, : truth.classes].argmax(axis=1)
        seen = nodes["weight"] - own.max(axis=1)
        unseen = weights.sum(axis=1) - weights[np.arange(len(nodes)), answers]
        worst = [nodes["weight"][0], weights[0].sum()]
    else:
        seen, unseen = nodes["cost"], truth.squared_errors(held, nodes["mean"])
        worst = [seen[0], unseen[0]]
    depths, ended = nodes["depth"], nodes["branches"] == 0
    size = int(depths.max()) + 1
    curves = [
        np.bincount(depths, loss * ~ended, size) + np.bincount(depths, loss * ended, size).cumsum()
        for loss in (seen, unseen)
    ]
    return np.column_stack([worst, np.array(curves)])


def depth_curve(by_fold: Sequence[Floats]) -> DepthCurve:
    longest = max(losses.shape[1] for losses in by_fold)
    padded = [np.pad(one, [(0, 0), (0, longest - one.shape[1])], "edge") for one in by_fold]
    losses = np.sum(padded, axis=0)
    seen, unseen = (1 - losses[:, 1:] / np.maximum(losses[:, :1], 1e-300)).tolist()
    return DepthCurve(tuple(seen), tuple(unseen))


def leakage(names: Sequence[str], importances: Floats, unseen: Metrics | None) -> str | None:
    """The column that, nearly alone, removes nearly all of the baseline's mistakes."""
    if unseen is None or not len(importances) or importances.max() < 0.9:
        return None
    if unseen.accuracy is None:
        removed = unseen.r2 or 0.0
    else:
        removed = (unseen.accuracy - unseen.baseline) / (1 - unseen.baseline or 1.0)
    return names[int(importances.argmax())] if removed >= 0.95 else None
