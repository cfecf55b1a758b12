"""Rank and fit on a cluster. Held-out rows take the place of folds; the rest is as in memory."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from encina.distributed import blocks
from encina.distributed.levels import Grower, root_place
from encina.distributed.outline import headings
from encina.distributed.pieces import Divided
from encina.distributed.places import SummedPlace
from encina.distributed.posing import BinnedProblem, Spread, pose
from encina.errors import EncinaError
from encina.kernels.arrays import STATS
from encina.learn import evaluation, metrics
from encina.learn.competitors import rivalled, with_rivals
from encina.learn.expressions import read_typed
from encina.learn.fit import as_cuts, model_of, thresholds_on, with_giveaway
from encina.learn.growth import Grown
from encina.learn.pins import Request, check_first, read_request, resolve
from encina.learn.pruning import Fold, Sized
from encina.learn.ranker import rank_at, typed_questions
from encina.learn.training import FEWEST_TO_VALIDATE, Trainer
from encina.model.arrays import Records
from encina.model.diagnostics import Diagnostics, RankedSplits
from encina.model.model import Model
from encina.model.schema import Feature
from encina.options import Options, Reading
from encina.runtime.language import _

# The hands that are held out: one to score the tree, and another to choose its size.
_SCORING, _SIZING = 0, 1
# A tree that will be pruned splits no node with less than this share of the rows.
_SMALLEST_SHARE = 1 / 200_000


def rank(
    source: Any,
    reading: Reading,
    options: Options,
    ask: Sequence[str] = (),
    column: str | None = None,
    thresholds: Sequence[str | float] = (),
) -> RankedSplits:
    divided = Divided.of(source, reading)
    typed = typed_questions(headings(divided), ask, column, thresholds)
    wanted = tuple(question.column for question in typed)
    spread = pose(divided, replace(options, use=wanted or options.use), typed)
    root = root_place(spread, range(spread.plan.hands))
    ranked = rank_at(root, spread.outline, typed, along=column is not None)
    # A threshold that the user gave is an edge between bins, so its gain is exact.
    searched = {one.column for one in typed if one.operator is None or column is not None}
    binned = [name for name in spread.problem.binned if not typed or name in searched]
    return replace(ranked, binned=tuple(binned))


def fit(source: Any, reading: Reading, options: Options) -> Model:
    if options.search:
        raise EncinaError(_("--search needs all the rows in memory. Leave it out on a cluster."))
    divided = Divided.of(source, reading)
    typed = [] if options.first is None else [read_typed(options.first, headings(divided))]
    spread = pose(divided, options, typed)
    root, first = root_place(spread, range(spread.plan.hands)), None
    if typed:
        first = read_request(typed[0], spread.outline, spread.problem)
        check_first(first, root)
        spread = _with_threshold_of(first, spread, root)
        root = replace(root, problem=replace(spread.problem, truth=root.problem.truth))
    return _Recipe(spread, Trainer(spread.problem, first)).model(root)


def _with_threshold_of(first: Request, spread: Spread, root: SummedPlace) -> Spread:
    asked = resolve(first, root)
    if first.threshold is None or asked is None:
        return spread
    gap = (first.position, int(asked.trial["below"]), int(asked.trial["above"]))
    return replace(spread, problem=replace(spread.problem, chosen={gap: first.threshold}))


@dataclass(frozen=True)
class _Recipe:
    spread: Spread
    trainer: Trainer

    @property
    def sizing(self) -> str:
        if not self.spread.problem.options.prune:
            return "none"
        rows = self.spread.hand_rows
        return "holdout" if sum(rows) >= FEWEST_TO_VALIDATE and all(rows) else "chance"

    def model(self, root: SummedPlace) -> Model:
        """Size and score a tree grown without the held-out hands, then grow one on every row."""
        spread, problem = self.spread, self.spread.problem
        diagnostics = Diagnostics(
            problem.candidates.set_aside, problem.blank_targets, binned=problem.binned
        )
        scored = problem.options.assess and 0 < spread.hand_rows[_SCORING] < problem.sample.rows
        held = [_SCORING] * scored + [_SIZING] * (self.sizing == "holdout")
        every_hand, folds = range(spread.plan.hands), []
        if held:
            trial = self._grow(self._grower([hand for hand in every_hand if hand not in held]))
            if _SIZING in held:
                totals = spread.node_totals(trial, [_SIZING], _("Choosing the size"))
                folds.append(self.trainer.sizer.fold(trial, totals))
            diagnostics = self._assessed(diagnostics, trial, folds) if scored else diagnostics
        grower = self._grower(every_hand)
        sized = self._sized(self._grow(grower, root), folds)
        if problem.options.assess:
            tree = sized.tree
            places = ((i, grower.places.get(tree.nodes["start"][i])) for i in rivalled(tree))
            diagnostics = with_rivals(
                diagnostics, tree, ((i, place) for i, place in places if place)
            )
        return with_giveaway(self._finished(sized, diagnostics))

    def _grower(self, hands: Collection[int]) -> Grower:
        problem = self.spread.problem
        rules = problem.rules(wary=problem.options.prune)
        if problem.options.prune:
            fewest = int(problem.sample.rows * _SMALLEST_SHARE)
            rules = rules._replace(min_split=max(rules.min_split, fewest))
        return Grower(self.spread, hands, rules, self.trainer.first)

    def _grow(self, grower: Grower, root: SummedPlace | None = None) -> Grown:
        return self.trainer.at_alpha(grower.grow(root))

    def _sized(self, tree: Grown, folds: Sequence[Fold]) -> Sized:
        if self.sizing == "none":
            return Sized(tree)
        sizer, bit_value = (
            self.trainer.sizer,
            self.spread.problem.sample.outcome.bit_value(tree.nodes[0]),
        )
        return (
            sizer.sized(tree, folds, bit_value) if folds else sizer.without_folds(tree, bit_value)
        )

    def _assessed(
        self, diagnostics: Diagnostics, grown: Grown, folds: Sequence[Fold]
    ) -> Diagnostics:
        spread, problem, sized = self.spread, self.spread.problem, self._sized(grown, folds)
        task, answers = _("Judging the tree on unseen rows"), sized.answers(problem.target)
        work = partial(blocks.score_tally, spread.plan, sized.tree, answers, [_SCORING])
        tallied = spread.fold(work, task)
        charted = grown.cut(grown.nodes["depth"] < evaluation.DEEPEST_CHARTED)
        losses = evaluation.losses_by_depth(
            charted, spread.node_totals(charted, [_SCORING], task), problem.truth
        )
        return replace(
            diagnostics,
            unseen=metrics.judge(problem.target, tallied, "holdout", problem.truth.scale),
            depth_curve=evaluation.depth_curve([losses]),
            folds=1,
        )

    def _finished(self, sized: Sized, diagnostics: Diagnostics) -> Model:
        spread, problem, tree = self.spread, self.spread.problem, sized.tree
        counts = tree.sums[:, STATS:]
        if spread.plan.weighing and problem.truth.classes:
            counts = spread.node_totals(tree, range(spread.plan.hands), _("Counting the rows"))
        features = _with_real_thresholds(problem, tree.nodes)
        return model_of(self.trainer, sized, features, counts, self.sizing, diagnostics)


def _with_real_thresholds(problem: BinnedProblem, nodes: Records) -> tuple[Feature, ...]:
    """Make the nodes compare values instead of codes, and return the features to go with them."""
    features = list(problem.candidates.features)
    for position, starts in problem.candidates.wide.items():
        asking = thresholds_on(nodes, position)
        thresholds = problem.thresholds(nodes, asking)
        if starts.dtype == np.int64:
            features[position] = features[position].replace(cuts=as_cuts(nodes, asking, thresholds))
        else:
            nodes["threshold"][asking] = thresholds
    return tuple(features)
