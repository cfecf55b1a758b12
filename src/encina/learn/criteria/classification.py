"""A target of classes. Its sums end with each class's weight, and then each class's rows."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from encina.kernels.criteria import classes as kernels
from encina.kernels.criteria.base import KernelCriterion
from encina.kernels.trees.pruning import shrink
from encina.learn import intervals
from encina.learn.criteria.base import Criterion, SizeRule, Targets, weight_powers
from encina.model import impurity
from encina.model.arrays import STATS, WEIGHT, Floats, Records, TreeArrays
from encina.model.model import cheapest_answers
from encina.model.statistics import Metrics, NodeStats, ScoredSplit

# A node's probabilities lean on its parent's as if it had this many more rows. The first is used
# until held-out rows choose.
SHRINKAGES = (2.0, 0.5, 1.0, 4.0, 8.0, 16.0, 32.0)
# In the pruning loss, a bit of entropy weighs this much beside one wrong answer. That keeps
# branches apart when their risk differs and their answer does not.
_RISK_WEIGHT = 0.15
_BRIER_WEIGHT = 0.5


def class_sums(counts: NDArray[Any], weights: NDArray[Any]) -> Floats:
    """Sums from each group's rows and weight, both [group, class]."""
    totals = counts.sum(axis=1, keepdims=True), weights.sum(axis=1, keepdims=True)
    return np.concatenate([*totals, weights, counts], axis=1, dtype=np.float64)


class Classification(Criterion):
    # Wrong answers come in jumps, so the loss is jagged.
    size_rule = SizeRule(octaves=1, given_up=0.25, clearly=2, bit_price=0.4, slight=2)

    def rescaled(self, values: NDArray[Any]) -> tuple[Self, NDArray[Any]]:
        return self, values.astype(np.int32)

    def known(self, answers: NDArray[Any]) -> NDArray[np.bool_]:
        return np.asarray(answers != -1)

    @property
    def width(self) -> int:
        return STATS + 2 * self.classes

    def _weights(self, sums: Floats) -> Floats:
        return sums[..., STATS : STATS + self.classes]

    def kernel(self, targets: Targets) -> KernelCriterion:
        labels, gini = np.asarray(targets.values, np.int32), self.name == "gini"
        classes = max(self.classes, 2)
        if targets.weights is not None:
            kind = kernels.WeightedClasses if classes > 2 else kernels.TwoWeightedClasses
            return kind(labels, targets.weights, classes, gini, self.inflation)
        terms = np.empty(len(labels) + 1)
        kernels.fill_terms(terms, gini)
        return (kernels.Classes if classes > 2 else kernels.TwoClasses)(
            labels, terms, classes, gini
        )

    def sums(self, targets: Targets, groups: NDArray[np.integer], count: int) -> Floats:
        cells, size = groups * np.int64(self.classes) + targets.values, count * self.classes
        counts = np.bincount(cells, minlength=size)
        weights = counts if targets.weights is None else np.bincount(cells, targets.weights, size)
        return class_sums(counts.reshape(count, -1), weights.reshape(count, -1))

    def kernel_sums(self, sums: Floats, means: Floats) -> Floats:
        kept = np.zeros((len(sums), self.kernel_width))
        kept[:, : STATS + self.classes] = sums[:, : STATS + self.classes]
        return kept

    def describe(self, nodes: Records, sums: Floats) -> None:
        costs = [*map(self.summed_kernel.cost, self.kernel_sums(sums, nodes["mean"]))]
        nodes["cost"] = np.maximum(costs, 0.0) * (np.count_nonzero(self._weights(sums), axis=1) > 1)

    def stats(self, sums: Floats) -> NodeStats:
        counts, weights = sums[STATS + self.classes :].tolist(), self._weights(sums).tolist()
        return NodeStats.of_classes(counts, weights, self.weight_scale, self.inflation)

    def evidence_bits(self, scored: ScoredSplit, parent: NodeStats) -> float:
        # A gain that only the weights make is no evidence either.
        after = sum(group.rows * impurity.entropy(group.counts) for group in scored.groups)
        by_rows = max(parent.rows * impurity.entropy(parent.counts) - after, 0.0)
        return min(by_rows, scored.gain * parent.rows / self.inflation)

    def rarity(self, sums: Floats) -> float:
        shares, flag = self._weights(sums) / sums[WEIGHT], self.target.flag
        return float(min(1 - shares.max(), 1 if flag is None else shares[flag]))

    def estimates(self, tree: TreeArrays, shrinkage: float) -> Floats:
        estimates = self._shrunk(tree, shrinkage)
        if not shrinkage or self.classes < 2:
            return estimates
        # Pure parents leave no doubt to lean on, so the other classes keep half a row among them.
        least = 0.5 / (tree.nodes["rows"][:, None] + 1) / (self.classes - 1)
        # That must not make a rare class likelier than it is overall, nor change an answer.
        stakes = (estimates * self._error_costs).max(axis=1, keepdims=True)
        least = np.minimum(np.minimum(least, estimates[0]), stakes / self._error_costs / 2)
        added = np.maximum(least - estimates, 0)
        return np.asarray((estimates + added) / (1 + added.sum(axis=1, keepdims=True)))

    def _shrunk(self, tree: TreeArrays, shrinkage: float) -> Floats:
        estimates = self._weights(tree.sums) / tree.sums[:, WEIGHT, None]
        if shrinkage:
            shrink(tree.nodes, estimates, shrinkage)
        return estimates

    def answers(self, estimates: Floats) -> NDArray[Any]:
        return cheapest_answers(estimates, self.target)

    @cached_property
    def _error_costs(self) -> Floats:
        """What it costs to get a row of each class wrong, in units of the average."""
        costs, target = np.ones(self.classes), self.target
        if target.flag is not None and target.miss_cost != 1:
            costs[target.flag] = target.miss_cost
            costs /= costs.mean()
        return costs

    def errors(self, tree: TreeArrays) -> Floats:
        # [class, node], since NumPy is slow to reduce many short lines.
        stakes = np.multiply(self._weights(tree.sums).T, self._error_costs[:, None], order="C")
        wrong: Floats = np.add.reduce(stakes) - np.maximum.reduce(stakes)
        return wrong

    def costs(self, tree: TreeArrays) -> Floats:
        weights = self._weights(tree.sums)
        shares = weights / weights.sum(axis=1, keepdims=True)
        each = 1 - shares if self.name == "gini" else -np.log2(np.maximum(shares, 1e-300))
        return np.asarray(np.einsum("nk,nk->n", weights, each) + 0.0)

    def pruning_losses(self, tree: TreeArrays) -> Floats:
        losses: Floats = self.errors(tree) + _RISK_WEIGHT * tree.nodes["cost"]
        return losses

    def lookahead_losses(self, tree: TreeArrays) -> Floats:
        weights, squares = tree.sums[:, WEIGHT], np.square(self._weights(tree.sums).T, order="C")
        brier: Floats = weights - np.add.reduce(squares) / weights
        return self.errors(tree) + _BRIER_WEIGHT * brier

    def alternatives(self) -> list[Self]:
        # Entropy favours even cuts, and Gini those that set one class apart.
        return [replace(self, name="entropy" if self.name == "gini" else "gini")]

    def row_loss(self, tree: TreeArrays) -> float:
        return 1.0

    def held_out_losses(self, tree: TreeArrays, held: Floats) -> list[Floats]:
        weights, weight = self._weights(held), held[:, WEIGHT]
        briers: list[Floats] = []
        # Backwards, so that the first one's estimates are left to score the answers below.
        for shrinkage in reversed(SHRINKAGES):
            estimates = self._shrunk(tree, shrinkage)
            common = 1 + np.einsum("nk,nk->n", estimates, estimates)
            briers.insert(0, weight * common - 2 * np.einsum("nk,nk->n", weights, estimates))
        wrong = np.arange(self.classes) != self.answers(estimates)[:, None]
        each = wrong * self._error_costs + common[:, None] - 2 * estimates
        loss = np.einsum("nk,nk->n", weights, each)
        return [loss, np.einsum("nk,nk,nk->n", weights, each, each), weight, *briers]

    def depth_losses(self, tree: TreeArrays, held: Floats) -> tuple[Floats, Floats]:
        answers = self._weights(tree.sums).argmax(axis=1)
        both, nodes = (tree.sums, held), np.arange(len(answers))
        losses = [sums[:, WEIGHT] - sums[nodes, STATS + answers] for sums in both]
        return np.array([sums[0, WEIGHT] for sums in both]), np.array(losses)

    def tally(self, actual: Targets, predicted: NDArray[Any]) -> Floats:
        """[power, actual, predicted]. The last actual class is any that the tree never saw."""
        classes, values = self.classes, actual.values.astype(np.intp)
        cells = np.where(values < 0, classes, values) * classes + predicted
        size = (classes + 1) * classes
        sums = [np.bincount(cells, power, size) for power in weight_powers(actual)]
        return np.array(sums, np.float64).reshape(3, classes + 1, classes)

    def metrics(self, tally: Floats, method: str) -> Metrics:
        counts, weights, squared = tally
        total, flag = weights.sum(), self.target.flag
        effective = intervals.effective_rows(total, squared.sum(), method)
        accuracy = float(weights.trace() / total)
        present = weights.sum(axis=1)[:-1]

        costs = np.append(self._error_costs, 1.0)[:, None]
        losses = costs * (1 - np.eye(*weights.shape))
        saved = losses[:, [(present * costs[:-1, 0]).argmax()]] - losses
        mean_saved = (weights * saved).sum() / total
        variance = max((weights * saved * saved).sum() / total - mean_saved**2, 0)
        return Metrics(
            int(counts.sum()),
            method,
            *intervals.wilson(accuracy, effective),
            baseline=float(present.max() / total),
            beats_baseline=bool(mean_saved > intervals.ONE_SIDED * math.sqrt(variance / effective)),
            baseline_class=int(present.argmax()),
            accuracy=accuracy,
            confusion=tuple(map(tuple, counts[:-1].astype(int).tolist())),
            recall=None if flag is None else _share(weights[flag, flag], weights[flag].sum()),
            precision=None if flag is None else _share(weights[flag, flag], weights[:, flag].sum()),
        )


def _share(part: float, total: float) -> float | None:
    return float(part / total) if total else None
