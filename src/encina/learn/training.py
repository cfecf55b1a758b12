"""The whole recipe for a tree: grow it, then cut it back to a size that held-out rows support."""

from dataclasses import dataclass

import numpy as np

from encina.kernels.pruning import add_upward
from encina.learn import growth, sizing
from encina.learn.asking import Request, forced
from encina.learn.folds import Rows, deal
from encina.learn.growth import Asked, Grown
from encina.learn.places import SortedPlace
from encina.learn.problem import Problem
from encina.learn.sample import Sample
from encina.learn.sizing import Fold, Sized, Sizer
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

    @property
    def sizer(self) -> Sizer:
        problem = self.problem
        columns = len(problem.candidates.features)
        return Sizer(problem.truth, problem.target, columns, self.first is not None)

    def train(self, sample: Sample, crew: Crew) -> Sized:
        """Uses up the sample."""
        method = self.sizing_method(sample.rows)
        if method == "none":
            return Sized(self.grow(sample, crew, wary=False).cut())
        folds = [] if method == "chance" else self._folds(sample, crew)
        tree = self.grow(sample, crew, wary=True)
        bit_value = sample.outcome.bit_value(tree.nodes[0])
        if not folds:
            return self.sizer.without_folds(tree, bit_value)
        return self.sizer.sized(tree, folds, bit_value)

    def grow(self, sample: Sample, crew: Crew, *, wary: bool) -> Grown:
        problem, first = self.problem, self.forced(sample, crew)
        tree = growth.grow(sample, problem.rules(wary=wary), crew, first)
        if alpha := problem.options.ccp_alpha:
            price = alpha * tree.nodes["weight"][0] / problem.truth.scale / problem.truth.scale
            tree = sizing.at_price(tree, tree.nodes["cost"].copy(), price, keep_first=bool(first))
        return tree

    def forced(self, sample: Sample, crew: Crew) -> Asked | None:
        """The first question that the user chose, if it divides these rows."""
        return forced(self.first, SortedPlace(self.problem, crew, sample))

    def held_totals(self, tree: Grown, rows: Rows) -> Floats:
        """The totals of these rows at every node."""
        leaves = tree.leaves_of(self.problem.sample, rows)
        totals = self.problem.truth.totals(rows, leaves, len(tree.nodes))
        add_upward(tree.nodes, totals)
        return totals

    def _folds(self, sample: Sample, crew: Crew) -> list[Fold]:
        random = np.random.default_rng(self.problem.options.seed)
        count = 10 if sample.rows <= _MOST_FOR_TEN_FOLDS else 5
        parts = deal(sample.row_numbers(), self.problem.truth, count, random)

        def validate(held: Rows, hands: Crew) -> Fold:
            tree = self.grow(sample.without(held), hands, wary=True).cut()
            return self.sizer.fold(tree, self.held_totals(tree, held))

        if self.sizing_method(sample.rows) == "holdout":
            return [validate(parts[0], crew)]
        return crew.map(lambda held: validate(held, crew.alone()), parts)
