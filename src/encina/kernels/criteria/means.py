"""How rows of numbers add up, and what a cut costs when each side answers its mean."""

from typing import Any, NamedTuple, Self

import numpy as np

from encina.kernels.arrays import Entries, Parent
from encina.kernels.criteria.base import BITS_TO_SQUARES, Numeric
from encina.kernels.jit.helpers import compile_methods, helper, unrolled
from encina.kernels.jit.primitives import integer, piece, replaced
from encina.kernels.jit.vectors import add_at
from encina.model.arrays import ROWS, STATS, WEIGHT, Floats, Ints
from encina.model.impurity import mean_cost, poisson_cost

_NO_COUNT = 1e-10  # a side with this share of a node's total holds only rounding error
_FEW_ROWS = 7  # in a larger node, a column seldom has the best cut that its answers allow


@helper
def _describe_mean(
    criterion: "SquaredError", node: np.void, sums: Floats, entries: Entries
) -> None:
    # Measured from one of its own values, a constant target has exactly that mean.
    mean = criterion.values[entries[0] >> 1]
    criterion.add_rows(sums, entries, mean)
    mean += sums[STATS] / sums[WEIGHT]
    squares = deviations = 0.0
    for i in range(len(entries)):
        deviation = criterion.values[entries[i] >> 1] - mean
        weighted = criterion.weight_of(entries[i] >> 1) * deviation
        deviations += weighted
        squares += weighted * deviation
    sums[STATS] = deviations
    node["mean"] = mean
    node["cost"] = squares


class _MeanFields(NamedTuple):
    values: Floats
    weights: Floats  # empty if rows weigh the same
    factors: Floats  # -1 over each number of rows, since division is slow
    inflation: float = 1.0
    classes: int = 2  # it has as many degrees of freedom, and sums, as two classes
    # For `Poisson`: the node's mean, and whether a side must hold more than zeros.
    centre: float = 0.0
    positive: bool = False


class SquaredError(_MeanFields, Numeric):
    """A numeric target. Its sums are the deviations from the centre, and their sizes."""

    def for_output(self, output: int, rows: int, centre: float) -> Self:
        own = replaced(self, "values", piece(self.values, output * rows, rows))
        return replaced(own, "centre", centre)

    def width(self) -> int:
        return STATS + 2

    def weight_of(self, row: int) -> float:
        return self.weights[row] if len(self.weights) else 1.0

    def at_node(
        self, node: np.void, entries: Entries, total: Floats, space: Ints, large: bool
    ) -> Self:
        return self

    def read_row(self, entry: int, centre: float) -> Any:
        weight = self.weight_of(entry >> 1)
        return weight, weight * (self.values[entry >> 1] - centre)

    def add_row(self, sums: Floats, start: int, row: Any) -> None:
        add_at(sums, start, (1.0, row[0], row[1], 0.0))

    @unrolled
    def add_rows(self, sums: Floats, entries: Entries, centre: float) -> None:
        weights, deviations, sizes = 0.0 if len(self.weights) else float(len(entries)), 0.0, 0.0
        for i in range(len(entries)):
            deviation = self.values[entries[i] >> 1] - centre
            if len(self.weights):
                weights += self.weights[entries[i] >> 1]
                deviation *= self.weights[entries[i] >> 1]
            deviations += deviation
            sizes += abs(deviation)
        sums[ROWS] += len(entries)
        sums[WEIGHT] += weights
        sums[STATS] += deviations
        sums[STATS + 1] += sizes

    def describe(self, node: np.void, sums: Floats, entries: Entries) -> None:
        _describe_mean(self, node, sums, entries)

    def cost(self, sums: Floats) -> float:
        return mean_cost(sums[WEIGHT], sums[STATS])

    def sides_cost(self, weight: float, deviations: float, total: Floats) -> float:
        # Both sides' costs over a common denominator, since division is what takes the time.
        rest, others = total[WEIGHT] - weight, total[STATS] - deviations
        squares = deviations * deviations * rest + others * others * weight
        return squares / (weight * -rest if weight * rest > 0 else np.inf)  # type: ignore[no-any-return]

    def cut_cost(self, left: Floats, total: Floats) -> float:
        return self.sides_cost(left[WEIGHT], left[STATS], total)

    def least_cost(self, before: Floats, after: Floats, total: Floats) -> float:
        if before[ROWS] == 0 or after[ROWS] == total[ROWS]:
            return -np.inf
        # The running sum can stray no further than all the deviations of one sign take it.
        middle = (before[STATS] + after[STATS]) / 2
        reach = (after[STATS + 1] - before[STATS + 1]) / 2
        least = np.inf
        for weight in (before[WEIGHT], after[WEIGHT]):
            for deviations in (middle - reach, middle + reach):
                least = min(least, self.corner_cost(weight, deviations, total))
        return least

    def corner_cost(self, weight: float, deviations: float, total: Floats) -> float:
        """No more than `sides_cost`, and concave even in sums that no rows could have."""
        return self.sides_cost(weight, deviations, total)

    @unrolled
    def walk(
        self, entries: Entries, left: Floats, parent: Parent, dearest: float, costs: Floats
    ) -> float:
        weights, deviations, least = left[WEIGHT], left[STATS], np.inf
        if not len(self.weights):
            near, far = integer(weights) + 1, integer(parent.total[WEIGHT] - weights) - 1
            total, centre, factors = parent.total[STATS], parent.centre, self.factors
            for i in range(len(entries)):
                deviations += self.values[entries[i] >> 1] - centre
                others = total - deviations
                cost = deviations * deviations * factors[near + i]
                costs[i] = cost = cost + others * others * factors[far - i]
                least = cost if cost < least else least
            return least
        for i in range(len(entries)):
            weight = self.weights[entries[i] >> 1]
            weights += weight
            deviations += weight * (self.values[entries[i] >> 1] - parent.centre)
            costs[i] = cost = self.sides_cost(weights, deviations, parent.total)
            least = cost if cost < least else least
        return least

    def most_gain(self, node: np.void, entries: Entries, total: Floats) -> float:
        if not 2 < len(entries) <= _FEW_ROWS:
            return node["cost"]  # type: ignore[no-any-return]
        # The best of all cuts parts the lower answers from the higher.
        free, least = replaced(self, "positive", bool(0)), self.cost(total)
        for entry in entries:
            weights = deviations = 0.0
            for other in entries:
                weight, deviation = self.read_row(other, node["mean"])
                lower = 1.0 if self.values[other >> 1] < self.values[entry >> 1] else 0.0
                weights, deviations = weights + lower * weight, deviations + lower * deviation
            least = min(least, free.sides_cost(weights, deviations, total))
        return self.cost(total) - least

    def side_values(self, left: Floats, total: Floats, centre: float) -> tuple[float, float]:
        right = (total[STATS] - left[STATS]) / (total[WEIGHT] - left[WEIGHT])
        return centre + left[STATS] / left[WEIGHT], centre + right

    def orderings(self) -> int:
        return 1

    def bit_value(self, node: np.void) -> float:
        variance: float = node["cost"] / node["rows"]
        return self.inflation * BITS_TO_SQUARES * variance


class Poisson(SquaredError):
    """Counts. It keeps the same sums, and a group costs half its Poisson deviance."""

    def at_node(
        self, node: np.void, entries: Entries, total: Floats, space: Ints, large: bool
    ) -> Self:
        return replaced(self, "centre", node["mean"])

    def describe(self, node: np.void, sums: Floats, entries: Entries) -> None:
        _describe_mean(self, node, sums, entries)
        mean, cost = node["mean"], 0.0
        for i in range(len(entries) if node["cost"] else 0):
            row = entries[i] >> 1
            cost -= self.weight_of(row) * poisson_cost(mean, self.values[row] - mean)
        node["spread"], node["cost"] = np.sqrt(node["cost"] / sums[WEIGHT]), max(cost, 0.0)

    def cost(self, sums: Floats) -> float:
        expected = sums[WEIGHT] * self.centre
        if self.positive and expected + sums[STATS] <= _NO_COUNT * expected:
            return np.inf
        return poisson_cost(expected, sums[STATS])

    def sides_cost(self, weight: float, deviations: float, total: Floats) -> float:
        near, far = weight * self.centre, (total[WEIGHT] - weight) * self.centre
        others = total[STATS] - deviations
        if self.positive and min(near + deviations, far + others) <= _NO_COUNT * (near + far):
            return np.inf
        return poisson_cost(near, deviations) + poisson_cost(far, others)

    def corner_cost(self, weight: float, deviations: float, total: Floats) -> float:
        # A side saves at most excess² / (expected + the lesser of expected and its total).
        # That is convex too, and needs no logarithms.
        others = total[STATS] - deviations
        near = 2 * weight * self.centre + min(deviations, 0.0)
        far = 2 * (total[WEIGHT] - weight) * self.centre + min(others, 0.0)
        saving = deviations * deviations * far + others * others * near
        return -saving / (near * far) if min(near, far) > 0 else -np.inf

    @unrolled
    def walk(
        self, entries: Entries, left: Floats, parent: Parent, dearest: float, costs: Floats
    ) -> float:
        weights, deviations, total, centre = left[WEIGHT], left[STATS], parent.total, self.centre
        least = dearest
        for i in range(len(entries)):
            weight = self.weight_of(entries[i] >> 1)
            weights += weight
            deviations += weight * (self.values[entries[i] >> 1] - centre)
            hopeless = self.corner_cost(weights, deviations, total) > dearest
            costs[i] = cost = np.inf if hopeless else self.sides_cost(weights, deviations, total)
            least = cost if cost < least else least
        return least

    def orderings(self) -> int:
        # The best prefix may be all zeros.
        return 2 if self.positive else 1

    def bit_value(self, node: np.void) -> float:
        # Counts vary more than Poisson's law says, by Pearson's estimate of their dispersion.
        dispersion = node["spread"] * (node["spread"] / node["mean"]) if node["cost"] else 0.0
        unit: float = dispersion * node["weight"] / node["rows"]
        return self.inflation * BITS_TO_SQUARES / 2 * unit


compile_methods(SquaredError, Poisson)
