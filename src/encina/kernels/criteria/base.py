"""What the compiled halves of all criteria share. `Classes` documents the methods that each has.

A cut is scored from the sums on its left and the node's total. `centre` is the node's mean,
which a numeric target subtracts so that large values lose no precision.
"""

from typing import TYPE_CHECKING, Any, Self

import numpy as np

from encina.kernels.arrays import CATEGORIES, Columns, Entries, Scratch
from encina.kernels.jit.helpers import compile_methods, helper
from encina.kernels.jit.primitives import piece
from encina.model.arrays import STATS, Floats

if TYPE_CHECKING:
    from encina.kernels.criteria.classes import Classes
    from encina.kernels.criteria.means import SquaredError
    from encina.kernels.criteria.medians import AbsoluteError
    from encina.kernels.criteria.outputs import Outputs

BITS_TO_SQUARES = 1.3862943611198906  # 2 ln 2: a chi-squared statistic per bit of gain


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


class Defaults:
    """Those of a criterion whose costs follow from its sums alone."""

    def adds_up(self) -> bool:
        return True

    def as_counts(self) -> Any:
        """Itself if its sums are one output's counts of classes, which `Bitsets` can hold."""
        return None

    def equipped(self, outputs: int = 1) -> Self:
        """A copy with its own working space, for one thread."""
        return self

    def prepare(
        self: Any,
        columns: Columns,
        column: np.void,
        entries: Entries,
        count: int,
        scratch: Scratch,
        start: int,
    ) -> float:
        """Get ready to cost a column's cuts, and return a cost that none is below.

        `count` is a sorted column's rows with a value, or another's lines of `scratch.table`,
        whose sums begin at `start`.
        """
        if column["way"] != CATEGORIES:
            return -np.inf
        # No grouping does better than keeping every category apart, where that is allowed.
        least = 0.0
        for i in range(count):
            least += self.cost(piece(scratch.table[i], start, self.width()))
        return least if least < np.inf else -np.inf

    def most_gain(self, node: np.void, entries: Entries, total: Floats) -> float:
        """No split in two gains more than this, so a column that does ends the search."""
        return node["cost"]  # type: ignore[no-any-return]

    def next_cost(self: Any, left: Floats, carried: float, sums: Floats, total: Floats) -> float:
        """Make `left` a bin's `sums`, plus itself if `carried` is 1, and return its `cut_cost`."""
        combine(self, left, sums, left, carried)
        self.complete(left)
        return self.cut_cost(left, total)  # type: ignore[no-any-return]


class Numeric(Defaults):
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


type KernelCriterion = Classes | SquaredError | AbsoluteError | Outputs

compile_methods(Defaults, Numeric)
