"""A target of counts. Its sums end with half the rows' Poisson deviance from `centre`."""

import math
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from encina.errors import EncinaError, Option
from encina.kernels.criteria import means as kernels
from encina.kernels.criteria.base import KernelCriterion
from encina.learn.criteria.base import Targets
from encina.learn.criteria.regression import Regression
from encina.model import impurity
from encina.model.arrays import ROWS, STATS, WEIGHT, Floats, TreeArrays
from encina.model.statistics import NodeStats
from encina.runtime.language import _, rounded

_DEVIANCE = STATS + 2


class PoissonDeviance(Regression):
    """Its leaves answer means, so they are scored as the squared error's are."""

    squared = False

    def rescaled(self, values: NDArray[Any]) -> tuple[Self, NDArray[Any]]:
        # scikit-learn's tests look for some of these words.
        name = self.target.feature.name
        if values.min() < 0:
            message = _(
                "Some values of {column} are negative, such as {value}, and the Poisson criterion "
                "is for counts. Use {fix}."
            )
            fix = Option("criterion", "squared_error")
            raise EncinaError(message, column=name, value=rounded(values.min()), fix=fix)
        if not values.any():
            message = _("The sum of {column} is not positive, which the Poisson criterion needs.")
            raise EncinaError(message, column=name)
        return super().rescaled(values)

    @property
    def width(self) -> int:
        return _DEVIANCE + 1

    def kernel(self, targets: Targets) -> KernelCriterion:
        # scikit-learn never lets a leaf answer 0, though that may be just what its rows show.
        return kernels.Poisson(*super().kernel(targets))._replace(positive=self.textbook)

    @property
    def summed_kernel(self) -> KernelCriterion:
        return self.kernel(Targets(np.empty(0)))

    def sums(self, targets: Targets, groups: NDArray[np.integer], count: int) -> Floats:
        values, weights = targets
        logs = np.log(np.where(values > 0, values / self.centre, 1.0))
        each = (values * logs - (values - self.centre)) * (1 if weights is None else weights)
        deviances = np.bincount(groups, each, count)
        return np.column_stack([super().sums(targets, groups, count), deviances])

    def stats(self, sums: Floats) -> NodeStats:
        stats, weight = super().stats(sums), float(sums[WEIGHT])
        cost = float(sums[_DEVIANCE] + impurity.poisson_cost(weight * self.centre, sums[STATS]))
        if cost <= 1e-12 * sums[_DEVIANCE]:
            cost = 0.0
        spread = math.sqrt(stats.entropy) if cost else 0.0
        entropy = cost / (weight or 1) * self.scale
        return replace(stats, entropy=entropy, mean=max(stats.mean, 0.0), spread=spread)

    def held_costs(self, tree: TreeArrays, held: Floats) -> Floats:
        # An answer of 0 would cost infinitely much, so each node has one more row, of the root's.
        rows, means = tree.sums[:, ROWS], tree.nodes["mean"]
        ratios = (rows * means + (means[0] or self.centre)) / (rows + 1) / self.centre
        expected = held[:, WEIGHT] * self.centre
        change = expected * (ratios - 1) - (expected + held[:, STATS]) * np.log(ratios)
        return np.asarray(np.maximum(held[:, _DEVIANCE] + change, 0))

    def row_loss(self, tree: TreeArrays) -> float:
        return self.summed_kernel.bit_value(tree.nodes[0]) / self.inflation / math.log(2)

    def depth_losses(self, tree: TreeArrays, held: Floats) -> tuple[Floats, Floats]:
        nodes = tree.nodes.copy()
        nodes["cost"] = nodes["weight"] * np.square(nodes["spread"])
        return super().depth_losses(tree._replace(nodes=nodes), held)
