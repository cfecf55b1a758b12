"""Look ahead: judge a question by the whole subtree that greedy growth finds below it.

From the root down, each node tries its most promising questions, grows and prunes a subtree
under each, and keeps the best. The subtree in hand is always one of the choices.
"""

import math
from collections import deque
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import count

import numpy as np

from encina.kernels.arrays import CATEGORIES, STATS, WEIGHT, Rules
from encina.kernels.criteria import Outcome
from encina.kernels.growth import may_split
from encina.learn import growth, pruning
from encina.learn.dataset import Problem, outcome_of
from encina.learn.growth import Asked, Grown
from encina.learn.node_data import dividing
from encina.learn.pruning import Sized
from encina.learn.sorted_index import Sample
from encina.model import impurity
from encina.model.arrays import Floats, Records
from encina.runtime.threads import ThreadPool

# The effort allowed, in table cells visited, and what one trial costs besides its cells.
_EFFORT, _TRIAL_OVERHEAD = 1e9, 100_000
_MOST_COLUMNS = 10
# Each column's best question is tried with at least each of these shares of the rows on both sides.
_BALANCES = (0.0, 0.2, 0.4)
# A subtree is grown to this many times the leaves that it may keep.
_OVERGROWTH = 3
_BRIER_WEIGHT = 0.5
# With pruning, a subtree must win by this many standard errors, since many are tried.
_MARGIN = 0.25
# The price of a leaf, as a share of the greedy tree's. Under a limit the user has already asked
# for a small tree, so leaves are cheaper.
_FREE_PRICE, _LIMITED_PRICE = 0.95, 0.35


@dataclass(frozen=True, eq=False)
class Search:
    problem: Problem
    sample: Sample  # which the search uses up
    greedy: Sized
    forced: Asked | None
    pool: ThreadPool

    @cached_property
    def rules(self) -> Rules:
        return self.problem.rules(wary=self.problem.options.prune)

    @property
    def limited(self) -> bool:
        return bool(self.problem.options.max_leaf_nodes or self.problem.options.max_depth)

    @cached_property
    def outcomes(self) -> list[Outcome]:
        """Entropy favours even cuts, and Gini those that set one class apart. Both are tried."""
        problem, own = self.problem, self.sample.outcome
        other = "entropy" if problem.criterion == "gini" else "gini"
        return [own] if problem.target.numeric else [own, outcome_of(problem.truth, other)]

    @cached_property
    def price(self) -> float:
        share = self.greedy.price * (_LIMITED_PRICE if self.limited else _FREE_PRICE)
        return max(share, pruning.PRICES[0]) * float(self._losses(self.greedy.tree)[0])

    @cached_property
    def width(self) -> int:
        """How many columns each node can afford to try."""
        nodes = self.greedy.tree.nodes
        levels = np.minimum(nodes["depth"].max() + 2 - nodes["depth"], np.log2(nodes["rows"]) + 1)
        cells = nodes["rows"] * levels * len(self.sample.columns.info) + _TRIAL_OVERHEAD
        one_column = len(_BALANCES) * len(self.outcomes) * cells[nodes["branches"] > 0].sum()
        return int(np.clip(_EFFORT / max(one_column, 1), 1, _MOST_COLUMNS))

    def run(self) -> Sized:
        untouched = self.sample.stretch()
        found = self._descend()
        competitors = [self.greedy.tree] * (
            self.limited or self.greedy.tree.leaves <= found.tree.leaves
        )
        same_size = self.rules._replace(max_leaves=found.tree.leaves)
        competitors.append(growth.grow(untouched, same_size, self.pool, self.forced).cut())
        # Never worse on the training rows than greedy growth.
        best = min([found.tree, *competitors], key=self._mistakes)
        return found if best is found.tree else self.greedy._replace(tree=best)

    def _mistakes(self, tree: Grown) -> float:
        wrong = pruning.mistakes(tree, self.problem.target)
        return round(float(wrong[tree.nodes["branches"] == 0].sum() / (wrong[0] or 1)), 10)

    def _descend(self) -> Sized:
        sample, pool, scratch = self.sample, self.pool, self.sample.scratch()
        tree = growth.describe(sample, growth.root_of(sample), pool, scratch)
        spare = (self.rules.max_leaves or sample.rows) - self.greedy.tree.leaves
        # First in, first out: the nodes are numbered level by level as they are made.
        waiting, looked_ahead, stumps = deque([(tree.nodes, self.greedy.tree)]), [], {}
        for index in count():
            if not waiting:
                break
            node, held = waiting.popleft()
            most = held.leaves + min(spare, held.leaves + 2)
            best, top_gain = held, 0.0
            if self._worth_trying(index, node, held, most):
                best, top_gain = self._best_subtree(node, held, most)
            spare -= best.leaves - held.leaves
            if len(best.nodes) == 1:
                continue
            stump = growth.split(sample, node, Asked(best.nodes[0], best.members), pool, scratch)
            costs = stump.nodes["cost"]
            gain = stump.nodes["gain"][0] = max(costs[0] - costs[1:].sum(), 0.0)
            if gain < top_gain - 1e-9 * costs[0]:
                looked_ahead.append(index)
            for child in range(1, len(stump.nodes)):
                waiting.append((stump.nodes[child : child + 1], best.cut(root=child)))
            stumps[index] = stump
        tree = growth.graft(tree, list(stumps), list(stumps.values()))
        return self.greedy._replace(tree=tree.cut(), looked_ahead=tuple(looked_ahead))

    def _worth_trying(self, index: int, node: Records, held: Grown, most: int) -> bool:
        free = index > 0 or self.forced is None
        promising = len(held.nodes) > 1 or self._losses(held)[0] > self.price
        return bool(free and most > 1 and promising and may_split(node[0], self.rules))

    def _best_subtree(self, node: Records, held: Grown, most: int) -> tuple[Grown, float]:
        """The best subtree at a node, and what the question that greedy growth asks there gains."""
        rows = self.sample.stretch(int(node["start"][0]), int(node["rows"][0]))
        root = node.copy()
        root["start"] = 0
        choices = self._choices(rows, root)
        if not choices:
            return held, 0.0
        trials = self.pool.map(partial(self._try, root, most), choices)
        # Whether the node asks anything at all was settled on held-out rows.
        trials = [trial for trial in trials if len(trial.nodes) > 1]
        best = min(trials, key=self._value, default=held)
        won = self._value(best) < self._value(held) - self._margin(held)
        return best if won else held, float(choices[0][1].trial["gain"])

    def _choices(self, rows: Sample, root: Records) -> list[tuple[Sample, Asked]]:
        """Questions to try, each with the criterion to grow by. The first is the greedy one."""
        pool, rules = self.pool.alone(), self.rules
        fewest = sorted({max(rules.min_leaf, int(share * rows.rows)) for share in _BALANCES})
        choices = {}
        for way, outcome in enumerate(self.outcomes):
            sample = replace(rows, outcome=outcome)
            for limits in (rules._replace(min_leaf=least) for least in fewest):
                found = dividing(growth.rate(sample, root, limits, pool, every=True))
                for asked in sorted(found, key=lambda one: -one.trial["merit"])[: self.width]:
                    key = (way, int(asked.trial["column"]), float(asked.trial["gain"]))
                    choices[key] = (sample, asked)
        return list(choices.values())

    def _try(self, root: Records, most: int, choice: tuple[Sample, Asked]) -> Grown:
        sample, asked = choice
        rules = self.rules._replace(max_leaves=_OVERGROWTH * most + int(asked.trial["branches"]))
        tree = growth.grow_from(sample.stretch(), root, rules, self.pool, asked)
        losses = self._losses(tree)
        pruned = pruning.at_price(tree, losses, self.price, keep_first=False)
        if pruned.leaves <= most:
            return pruned
        return pruning.within(pruned, self._losses(pruned) + self.price, most)

    def _losses(self, tree: Grown) -> Floats:
        """Wrong answers and the Brier score, which do not depend on the criterion that grew it."""
        losses = pruning.mistakes(tree, self.problem.target)
        if self.problem.target.numeric:
            return losses
        weights = tree.sums[:, WEIGHT]
        squares = np.square(tree.sums[:, STATS:]).sum(axis=1)
        brier: Floats = weights - squares / weights
        return losses + _BRIER_WEIGHT * brier

    def _row_loss(self, tree: Grown) -> float:
        """The size of the loss that one row can bring."""
        root = tree.nodes[0]
        return float(2 * root["cost"] / root["rows"]) if self.problem.target.numeric else 1.0

    def _value(self, tree: Grown) -> float:
        nodes = tree.nodes
        leaves = nodes["branches"] == 0
        value = float(self._losses(tree)[leaves].sum()) + self.price * np.count_nonzero(leaves)
        # Placing one more category freely puts one more row right about half the time.
        asking = nodes[~leaves]
        grouped = asking["choices"][self.sample.columns.info["way"][asking["column"]] == CATEGORIES]
        classes = self.sample.outcome.classes
        luck = sum(impurity.chance_bits(n, False, self.rules.multiway, classes) for n in grouped)
        return value + self.rules.grouping_charge * luck * self._row_loss(tree) / 2

    def _margin(self, held: Grown) -> float:
        losses = self._losses(held)
        loss = losses[held.nodes["branches"] == 0].sum()
        doubt = (
            _MARGIN * math.sqrt(max(loss, 0) * self._row_loss(held)) * self.problem.options.prune
        )
        return float(doubt + 1e-10 * losses[0])
