"""The whole recipe for a tree: grow it, then cut it back to a size that held-out rows support."""

from dataclasses import dataclass

import numpy as np

from encina.kernels.pruning import add_upward
from encina.learn import growth, sizing
from encina.learn.asking import Request, branch_totals, resolve
from encina.learn.folds import Rows, deal
from encina.learn.growth import Asked, Grown
from encina.learn.problem import Problem
from encina.learn.sample import Sample
from encina.nodes import Floats
from encina.threads import Crew

FEWEST_TO_VALIDATE = 20
_MOST_FOR_TEN_FOLDS, _MOST_FOR_FOLDS = 5_000, 200_000


@dataclass(frozen=True, eq=False)
class Trainer:
    problem: Problem
    first: Request | None = None

    def sizing_method(self, rows: int) -> str:
        if not self.problem.options.prune:
            return "none"
        if rows < FEWEST_TO_VALIDATE:
            return "chance"
        return "folds" if rows <= _MOST_FOR_FOLDS else "holdout"

    def train(self, sample: Sample, crew: Crew) -> Grown:
        """Uses up the sample."""
        method, target = self.sizing_method(sample.rows), self.problem.target
        if method == "none":
            return self.grow(sample, crew, wary=False).cut()
        keep_first = self.first is not None
        if method == "chance":
            tree = self.grow(sample, crew, wary=True)
            bit_value = sample.outcome.bit_value(tree.nodes[0])
            return sizing.beyond_chance(tree, bit_value, keep_first=keep_first)
        level = self._validated_level(sample, crew)
        tree = self.grow(sample, crew, wary=True)
        return tree.cut(sizing.priced_levels(tree, target, keep_first=keep_first) > level)

    def grow(self, sample: Sample, crew: Crew, *, wary: bool) -> Grown:
        problem, first = self.problem, self.forced(sample, crew)
        tree = growth.grow(sample, problem.rules(wary=wary), crew, first)
        if alpha := problem.options.ccp_alpha:
            price = alpha * tree.nodes["weight"][0] / problem.truth.scale / problem.truth.scale
            tree = sizing.at_price(tree, tree.nodes["cost"].copy(), price, keep_first=bool(first))
        return tree

    def forced(self, sample: Sample, crew: Crew) -> Asked | None:
        """The first question that the user chose, if it divides these rows."""
        asked = self.first and resolve(self.first, self.problem, sample, crew)
        if not asked:
            return None
        totals = branch_totals(self.problem, sample.row_numbers(), asked, asked.trial["branches"])
        return asked if totals.any(axis=1).all() else None

    def held_totals(self, tree: Grown, rows: Rows) -> Floats:
        """The totals of these rows at every node."""
        leaves = tree.leaves_of(self.problem.sample, rows)
        totals = self.problem.truth.totals(rows, leaves, len(tree.nodes))
        add_upward(tree.nodes, totals)
        return totals

    def _validated_level(self, sample: Sample, crew: Crew) -> int:
        problem = self.problem
        random = np.random.default_rng(problem.options.seed)
        count = 10 if sample.rows <= _MOST_FOR_TEN_FOLDS else 5
        folds = deal(sample.row_numbers(), problem.truth, count, random)

        def validate(held: Rows, hands: Crew) -> sizing.Curve:
            tree = self.grow(sample.without(held), hands, wary=True).cut()
            totals = self.held_totals(tree, held)
            keep_first = self.first is not None
            return sizing.held_out_curve(
                tree, totals, problem.truth, problem.target, keep_first=keep_first
            )

        if self.sizing_method(sample.rows) == "holdout":
            return sizing.best_level([validate(folds[0], crew)])
        return sizing.best_level(crew.map(lambda held: validate(held, crew.alone()), folds))
