"""Which rows are held out: the inner folds that size a tree, and the outer ones that score it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from encina.learn import intervals
from encina.learn.copies import row_keys
from encina.learn.criteria import Criterion, Targets
from encina.learn.identifiers import Keys, mixed, portable
from encina.learn.ties import UNTIED, Rows, Ties
from encina.model.arrays import Floats
from encina.model.schema import Feature
from encina.model.statistics import Dealing, Metrics
from encina.options import Options
from encina.table import Table

_FEWEST_TO_VALIDATE = 20
# The most rows for ten folds, and for five. Past that, one part is held out.
_INNER_LIMITS, _OUTER_LIMITS = (5_000, 200_000), (2_000, 20_000)
# A streamed table is dealt into fifths up to this size, and into tenths above it.
_MOST_FOR_FIFTHS = 200_000
# With fewer groups than this, one part of them says too little, however many rows it has.
_FEW_GROUPS = 100
# Rows in time order are cut into tenths, and each of the last five is held out in turn.
_PERIODS, _LATER_PERIODS = 10, 5
# Their likeness is measured among this many in a row.
_NEIGHBOURS = 10
# Streamed rows that belong together are dealt into this many lots, and whole lots are held out.
LOTS = 250


class FoldPlan(NamedTuple):
    method: str  # "folds", "holdout", or "chance" when the rows are too few to hold any out
    parts: float  # one part is held out at a time
    outer: bool

    @property
    def held(self) -> int:
        """How many of the parts take a turn at being held out."""
        return {"folds": int(self.parts), "holdout": 1, "chance": 0}[self.method]


class Fold(NamedTuple):
    held: Rows
    seen: Rows | None = None  # by default, all the others


@dataclass(frozen=True, eq=False)
class CrossValidator:
    options: Options
    # Whether rows are dealt once, as they stream by. Each tree then costs passes over the table.
    streamed: bool = False
    ties: Ties = UNTIED
    # For streamed rows: the column that `ties` names, and the time at which each later lot starts.
    dealt_by: Feature | None = None
    lot_starts: tuple[float, ...] = ()

    @property
    def refits(self) -> bool:
        """Whether to grow a tree anew on its sizing rows too, before it is scored.

        If not, the final tree also takes its size from the scored one's held-out rows.
        """
        return not self.streamed

    def inner(self, rows: int) -> FoldPlan:
        if chosen := self.ties.parts or len(self.ties.folds):
            return FoldPlan("folds", chosen, outer=False)
        if rows < _FEWEST_TO_VALIDATE:
            return FoldPlan("chance", 0, outer=False)
        return self._plan(rows, *_INNER_LIMITS, outer=False)

    def outer(self, rows: int) -> FoldPlan:
        ten, five = _OUTER_LIMITS
        return self._plan(rows, 0 if self.options.looks_ahead else ten, five, outer=True)

    def _plan(self, rows: int, ten: int, five: int, *, outer: bool) -> FoldPlan:
        timed, groups = self.ties.dealing is Dealing.TIME, self.ties.groups
        if self.streamed:
            return FoldPlan("holdout", 5 if rows <= _MOST_FOR_FIFTHS and not timed else 10, outer)
        if timed:
            return FoldPlan("folds" if rows <= five else "holdout", _PERIODS, outer)
        few = rows <= five or (groups is not None and len(np.unique(groups)) < _FEW_GROUPS)
        return FoldPlan("folds" if few else "holdout", 10 if rows <= ten else 5, outer)

    # Rows in memory

    def deal(self, plan: FoldPlan, rows: Rows, targets: Targets) -> list[Fold]:
        """None, if these rows cannot be divided."""
        if len(rows) < 2 or not plan.held:
            return []
        if self.ties.folds and not plan.outer:
            given = ((rows[held[rows]], rows[seen[rows]]) for seen, held in self.ties.folds)
            return [Fold(held, seen) for held, seen in given if len(held) and len(seen)]
        folds = self._by_time(plan, rows) or self._by_group(plan, rows, targets)
        return folds or [Fold(rows[at]) for at in self._stratified(plan, targets.leading[rows])]

    def _stratified(self, plan: FoldPlan, values: NDArray[Any]) -> list[Rows]:
        """Positions for each fold, with its share of every class, or of high and low numbers."""
        seed, count = self.options.seed, max(round(plan.parts), 1)
        random = np.random.default_rng([seed, 1] if plan.outer else seed)
        shuffled = random.permutation(len(values))
        values = values[shuffled]
        if values.dtype.kind == "i":
            # Sixteen-bit keys get NumPy's linear-time stable sort.
            order = np.argsort(values.astype(np.int16), stable=True)
        else:
            # Sorting numbers undoes the shuffle, so each deal of neighbours is shuffled again.
            order = np.argsort(values, stable=True)
            deals = order[: len(order) // count * count].reshape(-1, count)
            random.permuted(deals, axis=1, out=deals)
        places = (np.arange(fold, len(order), plan.parts) for fold in range(plan.held))
        held = (at[at < len(order)].astype(np.intp)[: len(order) - 1] for at in places)
        return [shuffled[order[at]] for at in held if len(at)]

    def _by_group(self, plan: FoldPlan, rows: Rows, targets: Targets) -> list[Fold]:
        if self.ties.groups is None:
            return []
        _names, firsts, groups = np.unique(self.ties.groups[rows], True, True)
        folds = np.full(len(firsts), -1)
        held = self._stratified(plan, targets.leading[rows[firsts]])
        for fold, chosen in enumerate(held):
            folds[chosen] = fold
        return [Fold(rows[folds[groups] == fold]) for fold in range(len(held))]

    def _by_time(self, plan: FoldPlan, rows: Rows) -> list[Fold]:
        """Each fold learns from all that came before it. Rows of one time are never parted."""
        if self.ties.times is None:
            return []
        times = self.ties.times[rows]
        moments, counts = np.unique(times, return_counts=True)
        if len(moments) < 2:
            return []
        before, turns = counts.cumsum()[:-1], np.arange(1, min(plan.held, _LATER_PERIODS) + 1)
        nearest = [np.abs(before - len(rows) * (1 - turn / plan.parts)).argmin() for turn in turns]
        starts = moments[1:][np.unique(nearest)]
        periods = starts.searchsorted(times, side="right") - 1
        return [Fold(rows[periods == at], rows[periods < at]) for at in range(len(starts))]

    def inflation(self, targets: Targets) -> float:
        """How much the likeness of tied rows inflates chance gains."""
        groups, times = self.ties.groups, self.ties.times
        if groups is None and times is not None and self.options.prune:
            groups = np.argsort(np.argsort(times, stable=True)) // _NEIGHBOURS
        return 1.0 if groups is None else intervals.target_effect(targets, groups)

    def clusters(self, rows: Rows) -> Rows | None:
        """Which of some held-out rows err together, numbered from 0; None if all are apart."""
        if self.ties.times is not None:
            places = np.argsort(np.argsort(self.ties.times[rows], stable=True))
            return places * _PERIODS // len(rows)
        groups = self.ties.groups
        return None if groups is None else np.unique(groups[rows], return_inverse=True)[1]

    def metrics(
        self, criterion: Criterion, tally: Floats, method: str, clusters: Sequence[Floats | None]
    ) -> Metrics:
        """The score of the folds' summed `tally`, and of each one's `Backend.cluster_sums`."""
        ties, found = self.ties, [one for one in clusters if one is not None]
        if not found:
            return criterion.metrics(tally, method)
        sums = np.concatenate(found)

        def widened(effect: float) -> Metrics:
            # The squared weights decide how many independent rows these are worth.
            return criterion.metrics(np.array([*tally[:2], tally[2] * effect]), "given")

        effects = intervals.design_effects(sums, in_time=ties.dealing is Dealing.TIME)
        so_far, to_come = map(widened, effects)
        groups = len(sums) if ties.dealing is Dealing.GROUPS and not self.streamed else None
        so_far = replace(so_far, low=to_come.low, high=to_come.high, method=method)
        return replace(so_far, dealing=ties.dealing, dealt_by=ties.column, groups=groups)

    # Rows that stream by

    def lots(self, rows: int) -> int:
        """How many lots a streamed table is dealt into."""
        return int(self.outer(rows).parts) if self.ties.dealing is Dealing.RANDOM else LOTS

    def deal_stream(self, lots: int, first_row: int, table: Table) -> NDArray[np.uint8]:
        """The lot of each of some consecutive rows: by its group or time, or else by its place."""
        # This generator can jump to any row's draw without making the earlier ones.
        draws = np.random.PCG64(self.options.seed).advance(first_row).random_raw(table.rows)
        dealt = (draws % np.uint64(lots)).astype(np.uint8)
        if (feature := self.dealt_by) is None:
            return dealt
        if self.ties.dealing is Dealing.GROUPS:
            column = table.column(feature.name, not feature.dtype.numeric)
            return np.where(
                column.is_blank(),
                dealt,
                self.deal_keys(row_keys([portable(column).astype(np.float64)])),
            )
        column = table.column_like(feature)
        times = column.values
        if not feature.dtype.numeric:
            times = np.array([*feature.codes(column.categories), 0])[times]
        return (np.searchsorted(self.lot_starts, times, "right") * ~column.is_blank()).astype(
            np.uint8
        )

    def deal_keys(self, keys: Keys) -> NDArray[np.uint8]:
        """The lot of each group."""
        salt = np.random.PCG64(self.options.seed).random_raw(1)
        return (mixed(keys ^ salt) % np.uint64(LOTS)).astype(np.uint8)

    def held_lots(self, plan: FoldPlan, lots: Mapping[int, int]) -> list[int]:
        """Which lots are held out, given the rows in each."""
        if self.ties.dealing is Dealing.RANDOM:
            return [0 if plan.outer else 1]
        # Lots are numbered in order of time, or else at random.
        order = sorted((lot for lot, rows in lots.items() if rows), reverse=True)
        if len(order) < 2:
            return []
        shares = np.cumsum([lots[lot] for lot in order[:-1]]) / sum(lots.values())
        return sorted(order[: int(np.abs(shares - 1 / plan.parts).argmin()) + 1])
