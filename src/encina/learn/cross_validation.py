"""Which rows are held out: the inner folds that size a tree, and the outer ones that score it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from encina.learn.criteria import Targets
from encina.options import Options

Rows = NDArray[np.intp]

_FEWEST_TO_VALIDATE = 20
# The most rows for ten folds, and for five. Past that, one part is held out.
_INNER_LIMITS, _OUTER_LIMITS = (5_000, 200_000), (2_000, 20_000)
# A streamed table is dealt into fifths up to this size, and into tenths above it.
_MOST_FOR_FIFTHS = 200_000


class FoldPlan(NamedTuple):
    method: str  # "folds", "holdout", or "chance" when the rows are too few to hold any out
    parts: int
    outer: bool

    @property
    def held(self) -> int:
        """How many of the parts take a turn at being held out."""
        return {"folds": self.parts, "holdout": 1, "chance": 0}[self.method]


@dataclass(frozen=True)
class CrossValidator:
    options: Options
    # Whether rows are dealt once, as they stream by. Each tree then costs passes over the table.
    streamed: bool = False

    @property
    def refits(self) -> bool:
        """Whether to grow a tree anew on its sizing rows too, before it is scored.

        If not, the final tree also takes its size from the scored one's held-out rows.
        """
        return not self.streamed

    def inner(self, rows: int) -> FoldPlan:
        if rows < _FEWEST_TO_VALIDATE:
            return FoldPlan("chance", 0, outer=False)
        return self._plan(rows, *_INNER_LIMITS, outer=False)

    def outer(self, rows: int) -> FoldPlan:
        ten, five = _OUTER_LIMITS
        return self._plan(rows, 0 if self.options.looks_ahead else ten, five, outer=True)

    def _plan(self, rows: int, ten: int, five: int, *, outer: bool) -> FoldPlan:
        if self.streamed:
            return FoldPlan("holdout", 5 if rows <= _MOST_FOR_FIFTHS else 10, outer)
        return FoldPlan("folds" if rows <= five else "holdout", 10 if rows <= ten else 5, outer)

    def deal(self, plan: FoldPlan, rows: Rows, targets: Targets) -> list[Rows]:
        """Each fold's held-out rows, with its share of every class, or of high and low numbers."""
        seed, count = self.options.seed, plan.parts
        if len(rows) < 2 or not plan.held:
            return []
        random = np.random.default_rng([seed, 1] if plan.outer else seed)
        shuffled = random.permutation(rows)
        values = targets.values[shuffled]
        if values.dtype.kind == "i":
            # Sixteen-bit keys get NumPy's linear-time stable sort.
            order = np.argsort(values.astype(np.int16), stable=True)
        else:
            # Sorting numbers undoes the shuffle, so each deal of neighbours is shuffled again.
            order = np.argsort(values, stable=True)
            deals = order[: len(order) // count * count].reshape(-1, count)
            random.permuted(deals, axis=1, out=deals)
        return [shuffled[order[fold::count]] for fold in range(min(plan.held, len(rows)))]

    def deal_stream(self, parts: int, first_row: int, rows: int) -> NDArray[np.uint8]:
        """The part of each of some consecutive rows, which depends only on its place."""
        # This generator can jump to any row's draw without making the earlier ones.
        draws = np.random.PCG64(self.options.seed).advance(first_row).random_raw(rows)
        return (draws % np.uint64(parts)).astype(np.uint8)

    def held_part(self, plan: FoldPlan) -> int:
        """Which of `deal_stream`'s parts is held out."""
        return 0 if plan.outer else 1
