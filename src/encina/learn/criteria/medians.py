"""A numeric target, answered by medians.

No sums give a median, so a group's "sums" end with its rows themselves: a tuple of `Targets`,
which adding joins. A node's `node_sums` end with the absolute error of its answer instead.
"""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from encina.kernels.arrays import DECIMAL
from encina.kernels.criteria import medians as kernels
from encina.kernels.criteria.base import KernelCriterion
from encina.kernels.search.thresholds import threshold_between
from encina.learn import intervals, privacy
from encina.learn.criteria.base import SizeRule, Targets, weight_powers
from encina.learn.criteria.regression import Regression
from encina.model import impurity
from encina.model.arrays import ROWS, STATS, WEIGHT, Floats, Ints, TreeArrays
from encina.model.splits import Split
from encina.model.statistics import Metrics, NodeStats, ScoredSplit


@dataclass(frozen=True, eq=False)
class MedianRegression(Regression):
    # The distinct targets in order, and how many rows have each; None if medians stay exact.
    levels: tuple[Floats, NDArray[np.intp]] | None = None

    size_rule = SizeRule(octaves=0.25, given_up=0.25, clearly=1, bit_price=0)
    squared, median = False, True

    def fitted(self, values: NDArray[Any], weights: Floats | None) -> tuple[Self, Targets]:
        criterion, targets = super().fitted(values, weights)
        return replace(criterion, centre=_median(targets)), targets

    def rescaled(self, values: NDArray[Any]) -> tuple[Self, NDArray[Any]]:
        criterion, values = super().rescaled(values)
        if self.textbook or len(values) < privacy.FEWEST_ROWS:
            return criterion, values
        return replace(criterion, levels=np.unique(values, return_counts=True)), values

    def shared(self, means: Floats) -> Floats:
        """A median that too few rows have becomes a short number toward the nearest other value."""
        if self.levels is None:
            return means
        (values, counts), shared = self.levels, means.copy()
        places = values.searchsorted(means).clip(max=len(values) - 1)
        for at in np.flatnonzero((values[places] == means) & (counts[places] < privacy.CROWD)):
            around = values[max(places[at] - 1, 0) : places[at] + 2]
            below, above = around[np.diff(around).argmin() :][:2].tolist()
            shared[at] = threshold_between(below, above, DECIMAL)
        return shared

    def estimates(self, tree: TreeArrays, shrinkage: float) -> Floats:
        return self.shared(tree.nodes["mean"])[:, None].copy()

    @property
    def width(self) -> int:
        return STATS + 1

    def kernel(self, targets: Targets) -> KernelCriterion:
        weights = np.empty(0) if targets.weights is None else targets.weights
        return kernels.AbsoluteError(targets.values, weights, self.inflation)

    def sums(self, targets: Targets, groups: NDArray[np.integer], count: int) -> Floats:
        sums, sizes = np.empty((count, self.width), object), np.bincount(groups, minlength=count)
        sums[:, ROWS], sums[:, WEIGHT] = sizes, np.bincount(groups, targets.weights, count)
        order = np.argsort(groups.astype(np.min_scalar_type(count)), stable=True)
        for group, rows in enumerate(np.split(order, sizes.cumsum()[:-1])):
            sums[group, STATS] = (targets.take(rows),)
        return sums

    def node_sums(self, targets: Targets, leaves: Ints, tree: TreeArrays) -> Floats:
        size, parents, medians = len(tree.nodes), tree.nodes["parent"], tree.nodes["mean"]
        sums = np.zeros((size, self.width))
        # Every row climbs from its leaf, a level at a time.
        while len(leaves):
            weights = weight_powers(targets)[1]
            errors = weights * np.abs(targets.values - medians[leaves])
            sums += np.transpose(
                [np.bincount(leaves, one, size) for one in (None, weights, errors)]
            )
            climbing = np.flatnonzero(leaves)
            leaves, targets = parents[leaves[climbing]], targets.take(climbing)
        return sums

    def stats(self, sums: Floats) -> NodeStats:
        if not sums[ROWS]:
            return NodeStats(0, 0.0)
        rows = _joined(sums)
        median = _median(rows)
        error = float(np.average(np.abs(rows.values - median), weights=rows.weights)) * self.scale
        return NodeStats(
            rows=int(sums[ROWS]),
            weight=float(sums[WEIGHT]) * self.weight_scale,
            entropy=error,
            mean=median * self.scale,
            inflation=self.inflation,
            spread=error,
        )

    def score(self, split: Split, branches: Floats) -> ScoredSplit:
        """With Mood's test: whether the branches differ in their share above the median."""
        everyone = _joined(branches.sum(axis=0))
        median = _median(everyone)
        # Rows at the median itself join the lighter side.
        side = np.average(np.sign(everyone.values - median), weights=everyone.weights)
        above = np.greater if side >= 0 else np.greater_equal
        groups = (_joined(sums) for sums in branches if sums[ROWS])
        table = np.array([np.bincount(above(one.values, median), one.weights, 2) for one in groups])
        after = sum(line.sum() * impurity.entropy(line.tolist()) for line in table) / table.sum()
        bits = max(impurity.entropy(table.sum(axis=0).tolist()) - after, 0.0) * len(everyone.values)
        return replace(super().score(split, branches), evidence=float(bits / self.inflation))

    def evidence_bits(self, scored: ScoredSplit, parent: NodeStats) -> float:
        return scored.evidence if scored.gain else 0.0

    def row_loss(self, tree: TreeArrays) -> float:
        return float(tree.nodes["cost"][0] / tree.nodes["rows"][0] / math.log(2))

    def held_out_losses(self, tree: TreeArrays, held: Floats) -> list[Floats]:
        loss, weight = held[:, STATS], held[:, WEIGHT]
        # The size of a Laplace error has a mean square of twice its mean squared.
        return [loss, 2 * loss * loss / np.maximum(weight, 1e-300), weight]

    def depth_losses(self, tree: TreeArrays, held: Floats) -> tuple[Floats, Floats]:
        losses = np.array([tree.nodes["cost"], held[:, STATS]])
        return losses[:, 0], losses

    def tally(self, actual: Targets, predicted: NDArray[Any]) -> Floats:
        """The squared error's, and then the same for absolute errors."""
        errors, spreads = np.abs(predicted - actual.values), np.abs(actual.values - self.centre)
        amounts = (errors, spreads, np.square(spreads - errors))
        own = [[np.dot(power, one) for one in amounts] for power in weight_powers(actual)]
        return np.column_stack([super().tally(actual, predicted), own])

    def metrics(self, tally: Floats, method: str) -> Metrics:
        metrics, total = super().metrics(tally[:, :-3], method), tally[1, 0]
        effective = intervals.effective_rows(total, tally[2, 0], method)
        error, baseline, saved_squares = (tally[1, -3:] / total).tolist()
        squares = ((metrics.rmse or 0.0) / self.scale) ** 2
        reach = intervals.TWO_SIDED * math.sqrt(max(squares - error * error, 0) / effective)
        factor = math.exp(min(reach / error, 20)) if error else 1.0
        doubt = math.sqrt(max(saved_squares - (baseline - error) ** 2, 0) / effective)
        return replace(
            metrics,
            mae=error * self.scale,
            low=error * self.scale / factor,
            high=error * self.scale * factor,
            baseline=baseline * self.scale,
            beats_baseline=baseline - error > intervals.ONE_SIDED * doubt,
        )


def _joined(sums: NDArray[Any]) -> Targets:
    values, weights = zip(*sums[STATS], strict=True)
    return Targets(np.concatenate(values), None if weights[0] is None else np.concatenate(weights))


def _median(rows: Targets) -> float:
    """Midway between two values, if exactly half of the weight is on each side of them."""
    if rows.weights is None:
        return float(np.median(rows.values))
    order = rows.values.argsort()
    below = rows.weights[order].cumsum()
    middle = below.searchsorted(below[-1] * np.array([kernels.HALF, 1 - kernels.HALF]))
    return float(rows.values[order[middle]].mean())
