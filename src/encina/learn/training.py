"""The whole recipe for a tree: grow it, then cut it back to a size that held-out rows support."""

from dataclasses import dataclass

import numpy as np

from encina.kernels.pruning import add_upward
from encina.learn import growth, pruning
from encina.learn.cross_validation import Rows, deal
from encina.learn.dataset import Problem
from encina.learn.growth import Asked, Grown
from encina.learn.lookahead import Search
from encina.learn.node_data import SortedPlace
from encina.learn.pins import Request, forced
from encina.learn.pruning import Fold, Sized, Sizer
from encina.learn.sorted_index import Sample
from encina.model.arrays import Floats
from encina.runtime.threads import ThreadPool

FEWEST_TO_VALIDATE = 20
_MOST_SIZED_BY_TEN_FOLDS, _MOST_SIZED_BY_FOLDS = 5_000, 200_000


@dataclass(frozen=True, eq=False)
class Trainer:
    problem: Problem
    first: Request | None = None

    def sizing_method(self, rows: int) -> str:
        if not self.problem.options.prune:
            return "none"
        if rows < FEWEST_TO_VALIDATE:
            return "chance"
        return "folds" if rows <= _MOST_SIZED_BY_FOLDS else "holdout"

    @property
    def sizer(self) -> Sizer:
        problem = self.problem
        columns = len(problem.candidates.features)
        return Sizer(problem.truth, problem.target, columns, self.first is not None)

    def train(self, sample: Sample, pool: ThreadPool) -> Sized:
        """Uses up the sample."""
        if not self.problem.options.search:
            return self._greedy(sample, pool)
        greedy = self._greedy(sample.stretch(), pool)
        return Search(self.problem, sample, greedy, self.forced(sample, pool), pool).run()

    def _greedy(self, sample: Sample, pool: ThreadPool) -> Sized:
        method = self.sizing_method(sample.rows)
        if method == "none":
            return Sized(self.grow(sample, pool, wary=False).cut())
        folds = [] if method == "chance" else self._folds(sample, pool)
        tree = self.grow(sample, pool, wary=True)
        bit_value = sample.outcome.bit_value(tree.nodes[0])
        if not folds:
            return self.sizer.without_folds(tree, bit_value)
        return self.sizer.sized(tree, folds, bit_value)

    def grow(self, sample: Sample, pool: ThreadPool, *, wary: bool) -> Grown:
        rules, first = self.problem.rules(wary=wary), self.forced(sample, pool)
        return self.at_alpha(growth.grow(sample, rules, pool, first))

    def at_alpha(self, tree: Grown) -> Grown:
        """Prune at the price that the user set, if any."""
        alpha, scale = self.problem.options.ccp_alpha, self.problem.truth.scale
        if not alpha:
            return tree
        price, costs = alpha * tree.nodes["weight"][0] / scale / scale, tree.nodes["cost"].copy()
        return pruning.at_price(tree, costs, price, keep_first=self.first is not None)

    def forced(self, sample: Sample, pool: ThreadPool) -> Asked | None:
        """The first question that the user chose, if it divides these rows."""
        return forced(self.first, SortedPlace(self.problem, pool, sample))

    def held_totals(self, tree: Grown, rows: Rows) -> Floats:
        """The totals of these rows at every node."""
        leaves = tree.leaves_of(self.problem.sample, rows)
        totals = self.problem.truth.totals(rows, leaves, len(tree.nodes))
        add_upward(tree.nodes, totals)
        return totals

    def _folds(self, sample: Sample, pool: ThreadPool) -> list[Fold]:
        random = np.random.default_rng(self.problem.options.seed)
        count = 10 if sample.rows <= _MOST_SIZED_BY_TEN_FOLDS else 5
        parts = deal(sample.row_numbers(), self.problem.truth, count, random)

        def validate(held: Rows, hands: ThreadPool) -> Fold:
            tree = self.grow(sample.without(held), hands, wary=True).cut()
            return self.sizer.fold(tree, self.held_totals(tree, held))

        if self.sizing_method(sample.rows) == "holdout":
            return [validate(parts[0], pool)]
        return pool.map(lambda held: validate(held, pool.alone()), parts)
