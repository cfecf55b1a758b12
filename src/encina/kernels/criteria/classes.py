"""How rows of classes add up, and what a cut costs in entropy or Gini."""

import math
from typing import Any, NamedTuple, Self

import numpy as np

from encina.kernels.arrays import Entries, Parent
from encina.kernels.criteria.base import BITS_TO_SQUARES, Defaults
from encina.kernels.jit.compiling import kernel
from encina.kernels.jit.helpers import compile_methods, helper, unrolled
from encina.kernels.jit.primitives import integer, piece, replaced
from encina.kernels.jit.vectors import add_at
from encina.model.arrays import ROWS, STATS, WEIGHT, Floats, Ints
from encina.model.impurity import class_cost, term

_TINY = 1e-70  # of a node's weight; its fourth power is still a number
# By a row's class, whether it is the first or the second. Converting to a float takes longer.
_FIRST, _SECOND = np.array([1.0, 0.0]), np.array([0.0, 1.0])


@kernel
def fill_terms(terms: Floats, gini: bool) -> None:
    for count in range(len(terms)):
        terms[count] = term(float(count), gini)


@helper
def _most_bits(first: float, second: float, total: Floats) -> float:
    """With no logarithm, a bound on the gain of a cut with these two classes' weights on its left.

    A cell that holds `x` for an expected `e` adds at most (x - e)² / (e + min(x, e)).
    """
    unit = 1 / total[WEIGHT]
    share, one, other = (first + second) * unit, total[STATS] * unit, total[STATS + 1] * unit
    near, far, excess = 2 * abs(share), 2 * abs(1 - share), first * unit - share * one
    under, over = min(excess, 0.0), min(-excess, 0.0)
    a, b = max(near * one + under, _TINY), max(far * one + over, _TINY)
    c, d = max(near * other + over, _TINY), max(far * other + under, _TINY)
    reciprocals = ((a + b) * (c * d) + (c + d) * (a * b)) / ((a * b) * (c * d))
    return float(excess * reciprocals * excess * (total[WEIGHT] * math.log2(math.e)))


@helper
def _reach(total: Floats, gain: float, gini: bool) -> float:
    """To gain this much, a cut needs excess² ≥ reach × the product of its sides' weights.

    The excess is of one class over its share of a side. For entropy this is the chi-squared bound.
    """
    shares = total[STATS] / total[WEIGHT] * (total[STATS + 1] / total[WEIGHT])
    return float(gain / total[WEIGHT] * (0.5 if gini else shares * math.log(2)))


class _ClassFields(NamedTuple):
    labels: Ints
    amounts: Floats  # the term of each count; in `WeightedClasses`, each row's weight
    classes: int
    gini: bool
    inflation: float = 1.0  # see `Criterion.inflation`
    absent: int = 0  # the classes that its sums leave out


class Classes(_ClassFields, Defaults):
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

    def as_counts(self) -> Any:
        return self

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
        return self.amounts[integer(weight)]  # type: ignore[no-any-return]

    def weight_of(self, row: int) -> float:
        return 1.0

    def read_row(self, entry: int, centre: float) -> Any:
        """What `add_row` needs to know of a row, which may be added to many sums."""
        return self.labels[entry >> 1]

    def add_row(self, sums: Floats, start: int, row: Any) -> None:
        """Add to the sums that begin at `start`."""
        sums[start + STATS + row] += 1.0

    def complete(self, sums: Floats) -> None:
        """Fill in what `add_row` leaves out for speed."""
        weight = 0.0
        for i in range(STATS, self.width()):
            weight += sums[i]
        sums[ROWS] = sums[WEIGHT] = weight

    @unrolled
    def add_rows(self, sums: Floats, entries: Entries, centre: float) -> None:
        for i in range(len(entries)):
            self.add_row(sums, integer(0), self.read_row(entries[i], centre))
        self.complete(sums)

    def describe(self, node: np.void, sums: Floats, entries: Entries) -> None:
        """Add these rows to a node's sums, and fill in its cost: exactly zero when it is pure.

        The sums start at zero, unless they are `counts_only`.
        """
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
            near += self.term_of(left[i])
            far += self.term_of(total[i] - left[i])
        return self.groups_cost(left[WEIGHT], near, far, total[WEIGHT] - left[WEIGHT])

    def next_cost(self, left: Floats, carried: float, sums: Floats, total: Floats) -> float:
        weight = near = far = 0.0
        for i in range(STATS, self.width()):
            left[i] = own = sums[i] + carried * left[i]
            weight += own
            near += self.term_of(own)
            far += self.term_of(total[i] - own)
        left[ROWS] = weight if self.counts_only() else sums[ROWS] + carried * left[ROWS]
        left[WEIGHT] = weight
        return self.groups_cost(weight, near, far, total[WEIGHT] - weight)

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

    @unrolled
    def walk(
        self, entries: Entries, left: Floats, parent: Parent, dearest: float, costs: Floats
    ) -> float:
        """Write the cost of the cut after each entry, and return one that none is below.

        This uses up `left`. Any cost over `dearest` may be written as any other that is.
        """
        # Each class's latest terms are kept at the end of `costs`, to be worked out only once.
        total, width, near, far, least = parent.total, self.width(), 0.0, 0.0, np.inf
        nears = piece(costs, len(costs) - width, width)
        fars = piece(costs, len(costs) - 2 * width, width)
        for i in range(STATS, width):
            nears[i], fars[i] = self.term_of(left[i]), self.term_of(total[i] - left[i])
            near += nears[i]
            far += fars[i]
        weight = left[WEIGHT]
        for i in range(len(entries)):
            row = entries[i] >> 1
            slot = STATS + self.labels[row]
            now = left[slot] = left[slot] + self.weight_of(row)
            near_term, far_term = self.term_of(now), self.term_of(total[slot] - now)
            near += near_term - nears[slot]
            far += far_term - fars[slot]
            nears[slot], fars[slot] = near_term, far_term
            weight += self.weight_of(row)
            costs[i] = cost = self.groups_cost(weight, near, far, total[WEIGHT] - weight)
            least = cost if cost < least else least
        return least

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
        unit: float = BITS_TO_SQUARES * node["cost"] if self.gini else node["weight"]
        return self.inflation * unit / node["rows"]  # type: ignore[no-any-return]


class _Pair:
    """Two classes: the class rides in the entry, and sums stay in registers."""

    def width(self) -> int:
        return STATS + 2

    def at_node(
        self, node: np.void, entries: Entries, total: Floats, space: Ints, large: bool
    ) -> Self:
        return self

    def orderings(self) -> int:
        return 1


class TwoClasses(_Pair, Classes):
    def read_row(self, entry: int, centre: float) -> Any:
        return integer(entry & 1)

    def add_row(self, sums: Floats, start: int, row: Any) -> None:
        add_at(sums, start + STATS, (1.0 - row, 1.0 * row))

    @unrolled
    def add_rows(self, sums: Floats, entries: Entries, centre: float) -> None:
        ones = np.uint32(0)
        for i in range(len(entries)):
            ones = np.uint32(ones + (entries[i] & 1))
        sums[STATS] += len(entries) - integer(ones)
        sums[STATS + 1] += ones
        sums[ROWS] = sums[WEIGHT] = sums[ROWS] + len(entries)

    @unrolled
    def walk(
        self, entries: Entries, left: Floats, parent: Parent, dearest: float, costs: Floats
    ) -> float:
        terms, gini, total, least = self.amounts, self.gini, parent.total, np.inf
        rows, ones = integer(left[ROWS]), integer(left[STATS + 1])
        all_rows, all_ones = integer(total[ROWS]), integer(total[STATS + 1])
        for i in range(len(entries)):
            rows += 1
            ones += integer(entries[i] & 1)
            rest, rest_ones = all_rows - rows, all_ones - ones
            near = terms[ones] + terms[rows - ones]
            far = terms[rest_ones] + terms[rest - rest_ones]
            cost = class_cost(float(rows), terms[rows], near, gini)
            costs[i] = cost = cost + class_cost(float(rest), terms[rest], far, gini)
            least = cost if cost < least else least
        return least


class WeightedClasses(Classes):
    """Classes whose rows have weights, which need real logarithms."""

    def term_of(self, weight: float) -> float:
        return term(weight, self.gini)

    def weight_of(self, row: int) -> float:
        return self.amounts[row]  # type: ignore[no-any-return]

    def counts_only(self) -> bool:
        return False

    def as_counts(self) -> Any:
        return None

    def read_row(self, entry: int, centre: float) -> Any:
        return self.labels[entry >> 1], self.amounts[entry >> 1]

    def add_row(self, sums: Floats, start: int, row: Any) -> None:
        sums[start + ROWS] += 1.0
        sums[start + STATS + row[0]] += row[1]

    def complete(self, sums: Floats) -> None:
        weight = 0.0
        for i in range(STATS, self.width()):
            weight += sums[i]
        sums[WEIGHT] = weight

    def least_at(self, first: float, second: float, total: Floats, whole: float) -> float:
        if self.gini:
            return self.pairs_cost(first, second, total)
        return whole - _most_bits(first, second, total)


class TwoWeightedClasses(_Pair, WeightedClasses):
    def read_row(self, entry: int, centre: float) -> Any:
        return integer(entry & 1), self.amounts[entry >> 1]

    def add_row(self, sums: Floats, start: int, row: Any) -> None:
        label, weight = row
        add_at(sums, start, (1.0, 0.0, weight * _FIRST[label], weight * _SECOND[label]))

    @unrolled
    def add_rows(self, sums: Floats, entries: Entries, centre: float) -> None:
        first = second = 0.0
        for i in range(len(entries)):
            label, weight = self.read_row(entries[i], centre)
            first, second = first + weight * _FIRST[label], second + weight * _SECOND[label]
        add_at(sums, 0, (1.0 * len(entries), 0.0, first, second))
        self.complete(sums)

    @unrolled
    def walk(
        self, entries: Entries, left: Floats, parent: Parent, dearest: float, costs: Floats
    ) -> float:
        total, least = parent.total, dearest
        first, second, whole = left[STATS], left[STATS + 1], self.cost(total)
        share, reach = total[STATS] / total[WEIGHT], _reach(total, whole - dearest, self.gini)
        for i in range(len(entries)):
            label, weight = self.read_row(entries[i], 0.0)
            first, second = first + weight * _FIRST[label], second + weight * _SECOND[label]
            side = first + second
            excess = first - share * side
            if excess * excess < reach * side * (total[WEIGHT] - side):
                costs[i] = np.inf
                continue
            cost = self.least_at(first, second, total, whole)
            if not self.gini and cost <= dearest:
                cost = self.pairs_cost(first, second, total)
            costs[i], least = cost, cost if cost < least else least
        return least


compile_methods(Classes, _Pair, TwoClasses, WeightedClasses, TwoWeightedClasses)
