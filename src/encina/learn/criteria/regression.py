"""A numeric target. Its sums end with the weighted deviations from `centre`, and their squares."""

import math
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from encina.kernels.criteria import means as kernels
from encina.kernels.criteria.base import KernelCriterion
from encina.learn import intervals
from encina.learn.criteria.base import Criterion, SizeRule, Targets, scale_of, weight_powers
from encina.model import impurity
from encina.model.arrays import STATS, WEIGHT, Floats, Records, TreeArrays
from encina.model.statistics import Metrics, NodeStats, ScoredSplit


def _beyond_rounding(difference: float, size: float) -> float:
    """Zero, if it is only what subtracting numbers of this size leaves behind."""
    return difference if abs(difference) > 1e-13 * abs(size) else 0.0


class Regression(Criterion):
    # A few large errors inflate the standard error of a squared loss.
    size_rule = SizeRule(octaves=0.25, given_up=0.1, clearly=1, bit_price=0)
    squared = True

    def rescaled(self, values: NDArray[Any]) -> tuple[Self, NDArray[Any]]:
        scale = scale_of(values)
        values = values / scale
        return replace(self, scale=scale, centre=float(values.mean())), values

    def known(self, answers: NDArray[Any]) -> NDArray[np.bool_]:
        return np.asarray(~np.isnan(answers))

    @property
    def width(self) -> int:
        return STATS + 2

    def kernel(self, targets: Targets) -> KernelCriterion:
        weights = np.empty(0) if targets.weights is None else targets.weights
        factors = -1 / np.maximum(np.arange(len(targets.values) + 1.0), 1.0)
        values = self.capped(targets.values)
        return kernels.SquaredError(values, weights, factors, self.inflation)

    def sums(self, targets: Targets, groups: NDArray[np.integer], count: int) -> Floats:
        deviations, weights = self.capped(targets.values) - self.centre, targets.weights
        weighted = deviations if weights is None else weights * deviations
        amounts = (None, weights, weighted, weighted * deviations)
        sums = [np.bincount(groups, amount, count) for amount in amounts]
        return np.stack(sums, axis=1, dtype=np.float64)

    def kernel_sums(self, sums: Floats, means: Floats) -> Floats:
        kept = np.zeros((len(sums), self.kernel_width))
        kept[:, :STATS] = sums[:, :STATS]
        kept[:, STATS] = sums[:, STATS] - sums[:, WEIGHT] * (means - self.centre)
        return kept

    def describe(self, nodes: Records, sums: Floats) -> None:
        greatest, least = sums[:, self.width], -sums[:, self.width + 1]
        nodes["mean"] = np.clip(self.means(sums), least, greatest)
        # Rounding must not make a mixed node look pure: its own sums will measure it better.
        errors = np.maximum(self.squared_errors(sums, nodes["mean"]), 1e-300)
        nodes["cost"] = errors * (least < greatest)

    def means(self, sums: Floats) -> Floats:
        return self.centre + sums[:, STATS] / sums[:, WEIGHT]

    def squared_errors(self, sums: Floats, answers: Floats) -> Floats:
        _rows, weight, deviations, squares = sums.T[: STATS + 2]
        offsets = answers - self.centre
        errors: Floats = np.maximum(squares - (2 * deviations - offsets * weight) * offsets, 0)
        return errors

    def stats(self, sums: Floats) -> NodeStats:
        rows, weight, deviations, squares = sums[: STATS + 2].tolist()
        error = _beyond_rounding(squares + impurity.mean_cost(weight, deviations), squares)
        mean = _beyond_rounding(self.centre + deviations / (weight or 1), self.centre)
        return NodeStats(
            rows=round(rows),
            weight=weight * self.weight_scale,
            entropy=max(error, 0.0) / (weight or 1) * self.scale * self.scale,
            mean=mean * self.scale,
            inflation=self.inflation,
        )

    def evidence_bits(self, scored: ScoredSplit, parent: NodeStats) -> float:
        if not 0 < parent.variance < math.inf:
            return 0.0
        after = math.fsum(group.weight / parent.weight * group.variance for group in scored.groups)
        left = max(after / parent.variance, 1e-300)
        if_normal = -(parent.rows - len(scored.groups)) / 2 * math.log2(left)
        per_weight = parent.rows / parent.weight
        robust = sum(
            impurity.shift_bits(group.weight * per_weight, group.mean - parent.mean, group.variance)
            for group in scored.groups
        )
        return min(if_normal, robust) / self.inflation

    def estimates(self, tree: TreeArrays, shrinkage: float) -> Floats:
        return tree.nodes["mean"][:, None].copy()

    def answers(self, estimates: Floats) -> NDArray[Any]:
        return estimates[:, 0]

    def errors(self, tree: TreeArrays) -> Floats:
        return tree.nodes["cost"].copy()

    def row_loss(self, tree: TreeArrays) -> float:
        return float(2 * tree.nodes["cost"][0] / tree.nodes["rows"][0])

    def held_costs(self, tree: TreeArrays, held: Floats) -> Floats:
        """What each node's answer costs on other rows, whose `node_sums` are given."""
        return self.squared_errors(held, tree.nodes["mean"])

    def held_out_losses(self, tree: TreeArrays, held: Floats) -> list[Floats]:
        loss, weight = self.held_costs(tree, held), held[:, WEIGHT]
        # The square of a normal error has a mean square of three times its mean squared.
        return [loss, 3 * loss * loss / np.maximum(weight, 1e-300), weight]

    def depth_losses(self, tree: TreeArrays, held: Floats) -> tuple[Floats, Floats]:
        losses = np.array([tree.nodes["cost"], self.squared_errors(held, tree.nodes["mean"])])
        return losses[:, 0], losses

    def tally(self, actual: Targets, predicted: NDArray[Any]) -> Floats:
        """[power, amount], for the amounts that `metrics` names."""
        deviations, squares = actual.values - self.centre, (predicted - actual.values) ** 2
        saved = deviations * deviations - squares
        amounts = (deviations**0, deviations, deviations**2, squares, squares**2, saved**2)
        return np.array(
            [[np.dot(power, one) for one in amounts] for power in weight_powers(actual)]
        )

    def metrics(self, tally: Floats, method: str) -> Metrics:
        total = tally[1, 0]
        effective = intervals.effective_rows(total, tally[2, 0], method)
        _one, offset, spread, error, error_squares, saved_squares = (tally[1] / total).tolist()
        variance = max(spread - offset * offset, 0.0)
        reach = intervals.TWO_SIDED * math.sqrt(max(error_squares - error * error, 0) / effective)
        # A mean of squares is skewed, so its interval is taken on the log scale.
        factor = math.exp(min(reach / error / 2, 20)) if error else 1.0
        doubt = math.sqrt(max(saved_squares - (spread - error) ** 2, 0) / effective)
        rmse = math.sqrt(error) * self.scale
        return Metrics(
            int(tally[0, 0]),
            method,
            low=rmse / factor,
            high=rmse * factor,
            baseline=math.sqrt(variance) * self.scale,
            beats_baseline=variance - error > intervals.ONE_SIDED * doubt,
            rmse=rmse,
            r2=1 - error / variance if variance else float(not error),
        )
