"""The compiled half of each criterion: how rows add up, and what a cut costs.

A cut is scored from the sums on its left and the node's total. `centre` is the node's mean,
which a numeric target subtracts so that large values lose no precision.
"""

import math
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeAlias

import numpy as np

from encina.kernels.arrays import Columns, Entries, Parent, Scratch
from encina.kernels.compiling import compile_methods, helper, kernel, part
from encina.kernels.primitives import integer, piece, replaced, unsigned
from encina.model.arrays import ROWS, STATS, WEIGHT, Floats, Ints
from encina.model.impurity import class_cost, mean_cost, poisson_cost, term

if TYPE_CHECKING:
    from encina.kernels.medians import AbsoluteError
    from encina.kernels.outputs import Outputs

_BITS_TO_SQUARES = 1.3862943611198906  # 2 ln 2: a chi-squared statistic per bit of gain
_TINY = 1e-300
_NO_COUNT = 1e-10  # a side with this share of a node's total holds only rounding error


@kernel
def fill_terms(terms: Floats, gini: bool) -> None:
    for count in range(len(terms)):
        terms[count] = term(float(count), gini)


@helper
def clear(criterion: "KernelCriterion", sums: Floats) -> None:
    for i in range(criterion.width()):
        sums[i] = 0.0


@helper
def combine(
    criterion: "KernelCriterion", out: Floats, first: Floats, second: Floats, sign: float
) -> None:
    for i in range(criterion.width()):
        out[i] = first[i] + sign * second[i]


class _Defaults:
    """Those of a criterion whose costs follow from its sums alone."""

    def adds_up(self) -> bool:
        return True

    def equipped(self, outputs: int = 1) -> Self:
        """A copy with its own working space, for one thread."""
        return self

    def prepare(
        self,
        columns: Columns,
        column: np.void,
        entries: Entries,
        count: int,
        scratch: Scratch,
        start: int,
    ) -> float:
        """Get ready to cost a column's cuts, and return a cost that none is below.

        `count` is a sorted column's rows with a value, or another's lines of `scratch.table`.
        """
        return -np.inf


@part
def _walk_classes(
    criterion: "Classes", entries: Entries, left: Floats, total: Floats, costs: Floats
) -> None:
    # Each class's latest terms are kept at the end of `costs`, to be worked out only once.
    width, near, far = criterion.width(), 0.0, 0.0
    nears, fars = (
        piece(costs, len(costs) - width, width),
        piece(costs, len(costs) - 2 * width, width),
    )
    for i in range(STATS, width):
        nears[i], fars[i] = criterion.term_of(left[i]), criterion.term_of(total[i] - left[i])
        near += nears[i]
        far += fars[i]
    weight = left[WEIGHT]
    for i in range(len(entries)):
        row = entries[i] >> 1
        slot = unsigned(STATS + criterion.labels[row])
        now = left[slot] = left[slot] + criterion.weight_of(row)
        near_term, far_term = criterion.term_of(now), criterion.term_of(total[slot] - now)
        near += near_term - nears[slot]
        far += far_term - fars[slot]
        nears[slot], fars[slot] = near_term, far_term
        weight += criterion.weight_of(row)
        costs[i] = criterion.groups_cost(weight, near, far, total[WEIGHT] - weight)


@helper
def _most_bits(first: float, second: float, total: Floats) -> float:
    """With no logarithm, a bound on the gain of a cut with these two classes' weights on its left.

    A cell that holds `x` for an expected `e` adds at most (x - e)² / (e + min(x, e)).
    """
    share = (first + second) / total[WEIGHT]
    near, far = abs(share), abs(1 - share)
    excess = first - share * total[STATS]
    under, over = min(excess, 0.0), min(-excess, 0.0)
    reciprocals = (
        1 / max(2 * near * total[STATS] + under, _TINY)
        + 1 / max(2 * far * total[STATS] + over, _TINY)
        + 1 / max(2 * near * total[STATS + 1] + over, _TINY)
        + 1 / max(2 * far * total[STATS + 1] + under, _TINY)
    )
    return excess * reciprocals * excess * math.log2(math.e)  # type: ignore[no-any-return]


class _ClassFields(NamedTuple):
    labels: Ints
    amounts: Floats  # the term of each count; in `WeightedClasses`, each row's weight
    classes: int
    gini: bool
    inflation: float = 1.0  # see `Criterion.inflation`
    absent: int = 0  # the classes that its sums leave out


class Classes(_ClassFields, _Defaults):
    """Any number of classes, unweighted. Counts are whole, so their terms are looked up."""

    def for_output(self, output: int, rows: int, centre: float) -> Self:
        """The criterion of one output, where this one holds each output's answers in turn."""
        return replaced(self, "labels", piece(self.labels, output * rows, rows))

    def width(self) -> int:
        """The length of its sums. Where that is a constant, loops over them compile away."""
        return STATS + self.classes - self.absent

    def counts_only(self) -> bool:
        """Whether sums are whole numbers, the same however they are added or subtracted."""
        return True

    def at_node(
        self, node: np.void, entries: Entries, total: Floats, space: Ints, large: bool
    ) -> Self:
        """The criterion for a node's rows. It may update `total`.

        This one leaves out the classes that no row has, unless the node's histogram is `large`.
        """
        if large:
            return self
        places, present = space[len(space) - self.classes :], 0
        for label in range(self.classes):
            places[label], total[STATS + present] = present, total[STATS + label]
            present += integer(total[STATS + label] > 0)
        if present == self.classes:
            return self
        for i in range(len(entries)):
            space[entries[i] >> 1] = places[self.labels[entries[i] >> 1]]
        return replaced(replaced(self, "labels", space), "absent", self.classes - present)

    def term_of(self, weight: float) -> float:
        return self.amounts[unsigned(integer(weight))]  # type: ignore[no-any-return]

    def weight_of(self, row: int) -> float:
        return 1.0

    def read_row(self, entry: int, centre: float) -> Any:
        """What `add_row` needs to know of a row, which may be added to many sums."""
        return self.labels[entry >> 1]

    def add_row(self, sums: Floats, start: int, row: Any) -> None:
        """Add to the sums that begin at `start`."""
        sums[unsigned(start + STATS + row)] += 1.0

    def complete(self, sums: Floats) -> None:
        """Fill in what `add_row` leaves out for speed."""
        weight = 0.0
        for i in range(STATS, self.width()):
            weight += sums[i]
        sums[ROWS] = sums[WEIGHT] = weight

    def add_rows(self, sums: Floats, entries: Entries, centre: float) -> None:
        for i in range(len(entries)):
            self.add_row(sums, integer(0), self.read_row(entries[i], centre))
        self.complete(sums)

    def describe(self, node: np.void, sums: Floats, entries: Entries) -> None:
        """Fill in a node's sums and cost. The cost is exactly zero when it is pure."""
        clear(self, sums)
        self.add_rows(sums, entries, 0.0)
        present = 0
        for i in range(STATS, self.width()):
            present += integer(sums[i] > 0)
        node["cost"] = max(self.cost(sums), 0.0) if present > 1 else 0.0

    def cost(self, sums: Floats) -> float:
        terms = 0.0
        for i in range(STATS, self.width()):
            terms += self.term_of(sums[i])
        return class_cost(sums[WEIGHT], self.term_of(sums[WEIGHT]), terms, self.gini)

    def cut_cost(self, left: Floats, total: Floats) -> float:
        # Both sides in one loop: most nodes have so few classes that starting it is what costs.
        near = far = 0.0
        for i in range(STATS, self.width()):
            near += self.term_of(left[unsigned(i)])
            far += self.term_of(total[unsigned(i)] - left[unsigned(i)])
        return self.groups_cost(left[WEIGHT], near, far, total[WEIGHT] - left[WEIGHT])

    def groups_cost(self, weight: float, near: float, far: float, rest: float) -> float:
        """The cost of two groups, from their weights and their sums of terms."""
        left_cost = class_cost(weight, self.term_of(weight), near, self.gini)
        return left_cost + class_cost(rest, self.term_of(rest), far, self.gini)

    def pair_cost(self, first: float, second: float) -> float:
        terms = self.term_of(first) + self.term_of(second)
        return class_cost(first + second, self.term_of(first + second), terms, self.gini)

    def least_cost(self, before: Floats, after: Floats, total: Floats) -> float:
        """No cut costs less than this while the left sums grow from `before` to `after`."""
        if self.width() != STATS + 2:
            # Rows never lower a group's cost by joining it.
            near = far = 0.0
            for i in range(STATS, self.width()):
                near += self.term_of(before[i])
                far += self.term_of(total[i] - after[i])
            return self.groups_cost(before[WEIGHT], near, far, total[WEIGHT] - after[WEIGHT])
        # The cost is concave, so over a box of sums it is least at a corner.
        least, whole = np.inf, self.cost(total)
        for first in (before[STATS], after[STATS]):
            for second in (before[STATS + 1], after[STATS + 1]):
                least = min(least, self.least_at(first, second, total, whole))
        return least

    def pairs_cost(self, first: float, second: float, total: Floats) -> float:
        """Of the cut with these weights of two classes on its left."""
        rest = self.pair_cost(total[STATS] - first, total[STATS + 1] - second)
        return self.pair_cost(first, second) + rest

    def least_at(self, first: float, second: float, total: Floats, whole: float) -> float:
        """`pairs_cost`, or a quicker bound below it. `whole` is the node's own cost."""
        return self.pairs_cost(first, second, total)

    def walk(
        self, entries: Entries, left: Floats, parent: Parent, dearest: float, costs: Floats
    ) -> None:
        """Write the cost of the cut after each entry. This uses up `left`.

        Any cost over `dearest` may be written as any other that is.
        """
        _walk_classes(self, entries, left, parent.total, costs)

    def answer(self, node: np.void, sums: Floats) -> float:
        """What a monotonic limit is on: the second of two classes' share, or the estimate."""
        return sums[STATS + 1] / sums[WEIGHT]  # type: ignore[no-any-return]

    def side_values(self, left: Floats, total: Floats, centre: float) -> tuple[float, float]:
        """The `answer` on each side of a cut."""
        last, rest = self.width() - 1, total[WEIGHT] - left[WEIGHT]
        return left[last] / left[WEIGHT], (total[last] - left[last]) / rest

    def orderings(self) -> int:
        """How many ways there are to line categories up. If one, the best grouping is a prefix."""
        return 1 if self.classes <= 2 else self.classes

    def next_ordering(self, untried: Floats, turn: int) -> int:
        """The sum to line categories up by next, or -1. `untried` starts as the node's total."""
        stat = STATS
        for other in range(STATS, min(STATS + self.orderings(), self.width())):
            stat = other if untried[other] > untried[stat] else stat
        if turn and untried[stat] <= 0:
            return -1
        untried[stat] = 0.0
        return stat

    def magnitude(self, node: np.void) -> float:
        """The size of the numbers that a node's costs are computed from."""
        return max(node["cost"], node["weight"])  # type: ignore[no-any-return]

    def bit_value(self, node: np.void) -> float:
        """The gain that amounts to one bit of evidence."""
        unit: float = _BITS_TO_SQUARES * node["cost"] if self.gini else node["weight"]
        return self.inflation * unit / node["rows"]  # type: ignore[no-any-return]


class TwoClasses(Classes):
    """Two classes, unweighted: the class rides in the entry, and counts stay in registers."""

    def width(self) -> int:
        return STATS + 2

    def at_node(
        self, node: np.void, entries: Entries, total: Floats, space: Ints, large: bool
    ) -> Self:
        return self

    def orderings(self) -> int:
        return 1

    def read_row(self, entry: int, centre: float) -> Any:
        return integer(entry & 1)

    def add_rows(self, sums: Floats, entries: Entries, centre: float) -> None:
        ones = np.uint32(0)
        for i in range(len(entries)):
            ones = np.uint32(ones + (entries[i] & 1))
        sums[STATS] += len(entries) - integer(ones)
        sums[STATS + 1] += ones
        sums[ROWS] = sums[WEIGHT] = sums[ROWS] + len(entries)

    def walk(
        self, entries: Entries, left: Floats, parent: Parent, dearest: float, costs: Floats
    ) -> None:
        terms, gini, total = self.amounts, self.gini, parent.total
        rows, ones = unsigned(left[ROWS]), unsigned(left[STATS + 1])
        all_rows, all_ones = unsigned(total[ROWS]), unsigned(total[STATS + 1])
        for i in range(len(entries)):
            rows += unsigned(1)
            ones += unsigned(entries[i] & 1)
            rest, rest_ones = all_rows - rows, all_ones - ones
            near = terms[ones] + terms[rows - ones]
            far = terms[rest_ones] + terms[rest - rest_ones]
            costs[i] = class_cost(float(rows), terms[rows], near, gini) + class_cost(
                float(rest), terms[rest], far, gini
            )


class WeightedClasses(Classes):
    """Classes whose rows have weights, which need real logarithms."""

    def term_of(self, weight: float) -> float:
        return term(weight, self.gini)

    def weight_of(self, row: int) -> float:
        return self.amounts[row]  # type: ignore[no-any-return]

    def counts_only(self) -> bool:
        return False

    def read_row(self, entry: int, centre: float) -> Any:
        return self.labels[entry >> 1], self.amounts[entry >> 1]

    def add_row(self, sums: Floats, start: int, row: Any) -> None:
        sums[unsigned(start + ROWS)] += 1.0
        sums[unsigned(start + STATS + row[0])] += row[1]

    def complete(self, sums: Floats) -> None:
        weight = 0.0
        for i in range(STATS, self.width()):
            weight += sums[i]
        sums[WEIGHT] = weight

    def add_rows(self, sums: Floats, entries: Entries, centre: float) -> None:
        first = second = 0.0  # of two classes, in registers
        for i in range(len(entries)):
            label, weight = self.read_row(entries[i], centre)
            if self.width() == STATS + 2:
                first, second = first + weight * (1 - label), second + weight * label
            else:
                sums[unsigned(STATS + label)] += weight
        if self.width() == STATS + 2:
            sums[STATS] += first
            sums[STATS + 1] += second
        sums[ROWS] += len(entries)
        self.complete(sums)

    def least_at(self, first: float, second: float, total: Floats, whole: float) -> float:
        if self.gini:
            return self.pairs_cost(first, second, total)
        return whole - _most_bits(first, second, total)

    def walk(
        self, entries: Entries, left: Floats, parent: Parent, dearest: float, costs: Floats
    ) -> None:
        total = parent.total
        if self.width() != STATS + 2:
            _walk_classes(self, entries, left, total, costs)
            return
        first, second, whole = left[STATS], left[STATS + 1], self.cost(total)
        for i in range(len(entries)):
            label, weight = self.read_row(entries[i], 0.0)
            first, second = first + weight * (1 - label), second + weight * label
            least = self.least_at(first, second, total, whole)
            exact = self.gini or least > dearest
            costs[i] = least if exact else self.pairs_cost(first, second, total)


@part
def _describe_mean(
    criterion: "SquaredError", node: np.void, sums: Floats, entries: Entries
) -> None:
    # Measured from one of its own values, a constant target has exactly that mean.
    mean = criterion.values[entries[0] >> 1]
    clear(criterion, sums)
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
    inflation: float = 1.0
    classes: int = 2  # it has as many degrees of freedom, and sums, as two classes
    # For `Poisson`: the node's mean, and whether a side must hold more than zeros.
    centre: float = 0.0
    positive: bool = False


class Numeric(_Defaults):
    """What the criteria for numbers share."""

    def counts_only(self) -> bool:
        return False

    def complete(self, sums: Floats) -> None:
        pass

    def next_ordering(self, untried: Floats, turn: int) -> int:
        return -1 if turn else STATS

    def answer(self, node: np.void, sums: Floats) -> float:
        return node["mean"]  # type: ignore[no-any-return]

    def magnitude(self, node: np.void) -> float:
        return node["cost"]  # type: ignore[no-any-return]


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
        sums[unsigned(start + ROWS)] += 1.0
        sums[unsigned(start + WEIGHT)] += row[0]
        sums[unsigned(start + STATS)] += row[1]

    def add_rows(self, sums: Floats, entries: Entries, centre: float) -> None:
        weights = deviations = sizes = 0.0
        for i in range(len(entries)):
            weight = self.weight_of(entries[i] >> 1)
            deviation = weight * (self.values[entries[i] >> 1] - centre)
            weights += weight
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
        return -squares / (weight * rest) if weight * rest > 0 else 0.0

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

    def walk(
        self, entries: Entries, left: Floats, parent: Parent, dearest: float, costs: Floats
    ) -> None:
        weights, deviations = left[WEIGHT], left[STATS]
        for i in range(len(entries)):
            weight = self.weight_of(entries[i] >> 1)
            weights += weight
            deviations += weight * (self.values[entries[i] >> 1] - parent.centre)
            costs[i] = self.sides_cost(weights, deviations, parent.total)

    def side_values(self, left: Floats, total: Floats, centre: float) -> tuple[float, float]:
        right = (total[STATS] - left[STATS]) / (total[WEIGHT] - left[WEIGHT])
        return centre + left[STATS] / left[WEIGHT], centre + right

    def orderings(self) -> int:
        return 1

    def bit_value(self, node: np.void) -> float:
        variance: float = node["cost"] / node["rows"]
        return self.inflation * _BITS_TO_SQUARES * variance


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

    def walk(
        self, entries: Entries, left: Floats, parent: Parent, dearest: float, costs: Floats
    ) -> None:
        weights, deviations, total, centre = left[WEIGHT], left[STATS], parent.total, self.centre
        for i in range(len(entries)):
            weight = self.weight_of(entries[i] >> 1)
            weights += weight
            deviations += weight * (self.values[entries[i] >> 1] - centre)
            hopeless = self.corner_cost(weights, deviations, total) > dearest
            costs[i] = np.inf if hopeless else self.sides_cost(weights, deviations, total)

    def orderings(self) -> int:
        # The best prefix may be all zeros.
        return 2 if self.positive else 1

    def bit_value(self, node: np.void) -> float:
        # Counts vary more than Poisson's law says, by Pearson's estimate of their dispersion.
        dispersion = node["spread"] * (node["spread"] / node["mean"]) if node["cost"] else 0.0
        unit: float = dispersion * node["weight"] / node["rows"]
        return self.inflation * _BITS_TO_SQUARES / 2 * unit


KernelCriterion: TypeAlias = "Classes | SquaredError | AbsoluteError | Outputs"

compile_methods(_Defaults, Classes, Numeric, SquaredError)
