"""Make a table on a cluster ready to learn from: choose its columns and bins, and encode it."""

import logging
import operator
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from encina.distributed import blocks
from encina.distributed.bins import Bins, bins_of
from encina.distributed.blocks import Plan, Weighing
from encina.distributed.cluster import Cluster, Future
from encina.distributed.outline import Survey, survey
from encina.distributed.pieces import Divided, Part
from encina.distributed.summaries import Summary
from encina.errors import EncinaError
from encina.kernels.arrays import CATEGORIES, COLUMN, COUNTED, Columns
from encina.kernels.pruning import add_upward
from encina.kernels.thresholds import threshold_between
from encina.learn.dataset import Problem, outcome_of
from encina.learn.expressions import Typed
from encina.learn.features import Candidates, sift
from encina.learn.growth import Grown
from encina.learn.pins import without_point
from encina.learn.sorted_index import Sample, place_members
from encina.learn.target import all_blank, feature_of, read_target
from encina.learn.weights import Truth, checked_weights, class_weights, read_weights
from encina.model.arrays import Floats, Records
from encina.model.schema import DType, Feature, Target
from encina.options import Options
from encina.runtime.language import _
from encina.table import Table
from encina.table.column import Column

# Each held-out hand is a fifth of a table up to this size, and a tenth of a larger one.
_MOST_FOR_FIFTHS = 200_000


@dataclass(frozen=True, eq=False)
class BinnedProblem(Problem):
    """A problem whose rows are elsewhere. Its trees compare codes, which stand for bins."""

    bins: Sequence[Bins | None] = ()
    # The user's own first threshold, by its column and the codes on each side.
    chosen: Mapping[tuple[int, ...], int | float] = field(default_factory=dict)

    def wide_threshold(self, node: np.void) -> Any:
        position, below, above = gap = tuple(int(node[key]) for key in ("column", "below", "above"))
        bins = self.bins[position]
        assert bins is not None
        if gap in self.chosen:
            return self.chosen[gap]
        if not bins.exact:
            threshold = bins.starts[(below + above + 1) // 2].item()
        elif bins.starts.dtype == np.int64:
            threshold = super().wide_threshold(node)
        else:
            threshold = threshold_between(
                bins.starts[below].item(), bins.starts[above].item(), bins.style
            )
        return without_point(threshold)

    def thresholds(self, nodes: Records, asking: NDArray[np.intp]) -> list[Any]:
        """The printed thresholds of some nodes that ask about one column."""
        gaps = nodes["below"][asking] * 2**16 + nodes["above"][asking]
        _gaps, firsts, places = np.unique(gaps, return_index=True, return_inverse=True)
        distinct = [self.wide_threshold(nodes[index]) for index in asking[firsts]]
        return [distinct[place] for place in places.tolist()]

    @property
    def binned(self) -> tuple[str, ...]:
        pairs = zip(self.candidates.features, self.bins, strict=True)
        return tuple(feature.name for feature, bins in pairs if bins and not bins.exact)


@dataclass(frozen=True, eq=False)
class Spread:
    """A problem, and the workers' blocks of its rows."""

    problem: BinnedProblem
    outline: Table
    plan: Plan
    cluster: Cluster
    blocks: Sequence[Future]
    hand_rows: Sequence[int]

    def fold(
        self, work: Callable[..., NDArray[Any]], task: str, merge: Callable[..., Any] = np.add
    ) -> Floats:
        return np.asarray(self.cluster.fold(work, self.blocks, merge, task), np.float64)

    def sums_by_code(
        self, tree: Grown, wanted: Sequence[int], hands: Collection[int], task: str
    ) -> Floats:
        work = partial(blocks.sums_by_code, self.plan, tree, wanted, hands)
        sums = self.fold(work, task, blocks.merge_sums)
        sent = len(self.blocks) * sums.size * (4 if self.plan.counted else 8)
        depth = tree.nodes["depth"][wanted[0]]
        logging.getLogger(__package__).debug(
            "depth %d: %d nodes, %d bytes", depth, len(wanted), sent
        )
        return sums

    def node_totals(self, tree: Grown, hands: Collection[int], task: str) -> Floats:
        """The `Truth.totals` of these hands at every node."""
        totals = self.fold(partial(blocks.leaf_totals, self.plan, tree, hands), task).copy()
        add_upward(tree.nodes, totals)
        return totals


def pose(divided: Divided, options: Options, typed: Sequence[Typed]) -> Spread:
    wanted = [question.column for question in typed]
    seen = survey(divided, options, wanted)
    table, cluster = seen.table, divided.cluster
    target, _answers = read_target(table, options)
    columns, set_aside = sift(table, target, options, wanted, seen.why_useless)
    if not columns:
        raise EncinaError(_("No column is left to ask about besides the target."))
    plan = _plan(divided, seen, target, options, columns, typed)

    needed = [target.feature.name, *filter(None, [target.weight]), *(c.name for c in columns)]
    reader = replace(divided.reader, columns=needed)
    starts = accumulate(seen.shard_rows[:-1], initial=0)
    calls = list(zip(divided.shards, starts, seen.shard_rows, strict=True))
    loaded = cluster.start(partial(blocks.load, plan, reader), calls)
    counts = cluster.fold(
        partial(blocks.census, plan), loaded, operator.add, _("Binning the columns")
    )
    blank_targets, *rest = counts.tolist()
    hand_rows, blanks = rest[: plan.hands], rest[plan.hands :]
    if not sum(hand_rows):
        raise all_blank(target.feature.name)

    features = [
        _described(feature, seen.found[feature.name], blank)
        for feature, blank in zip(plan.features, blanks, strict=True)
    ]
    starts_by_column = {position: b.starts for position, b in enumerate(plan.bins) if b}
    sample = _rowless_sample(plan, options, sum(hand_rows))
    nothing = np.empty((0, len(features)))
    candidates = Candidates(features, nothing, sample.columns.info, starts_by_column, set_aside)
    problem = BinnedProblem(
        candidates, target, options, plan.truth, sample, None, blank_targets, bins=plan.bins
    )
    return Spread(problem, table, plan, cluster, loaded, hand_rows)


def _plan(
    divided: Divided,
    seen: Survey,
    target: Target,
    options: Options,
    columns: Sequence[Column],
    typed: Sequence[Typed],
) -> Plan:
    def bins_for(name: str) -> Bins:
        texts = [one.value for one in typed if one.column == name and one.operator]
        values = [seen.table.parse(name, text) for text in texts]
        return bins_of(seen.found[name], [value for value in values if not isinstance(value, str)])

    bins = [bins_for(column.name) if column.dtype.numeric else None for column in columns]
    truth = Truth(np.empty(0, np.int32), len(target.classes))
    if target.numeric:
        summary = seen.found[target.feature.name]
        truth = Truth.of(np.append(summary.points, 0.0), 0, None)
        centre = float(truth.values[:-1] @ summary.counts / (summary.filled or 1))
        truth = replace(truth, values=np.empty(0), centre=centre)
    weighing, truth = _weighing(divided, seen.table, target, options, truth)
    hands = 5 if seen.table.rows <= _MOST_FOR_FIFTHS else 10
    return Plan([*map(feature_of, columns)], bins, target, truth, weighing, hands, options.seed)


def _weighing(
    divided: Divided, outline: Table, target: Target, options: Options, truth: Truth
) -> tuple[Weighing | None, Truth]:
    """How to weigh rows, if they differ; and `truth` in those weights' units."""
    own = read_weights(outline, target)
    heaviest = 1.0 if own is None else float(own.max())
    if options.class_weight is None and (own is None or own.min() == heaviest):
        return None, replace(truth, weight_scale=heaviest)
    needed = [target.feature.name, *filter(None, [target.weight])]
    divided = replace(divided, reader=replace(divided.reader, columns=needed))
    work = partial(_class_totals, target, heaviest)
    rows, present, squares = divided.fold(work, operator.add, _("Reading the weights")).value
    factors = np.ones(len(present))
    if options.class_weight is not None:
        factors = class_weights(options, target, rows)
    kept = rows[factors > 0].sum()
    mean = float(checked_weights(present * factors).sum() / kept)
    inflation = float(squares @ np.square(factors / mean) / kept)
    truth = replace(truth, weights=np.empty(0), weight_scale=heaviest * mean, inflation=inflation)
    return Weighing(heaviest, factors / mean), truth


def _class_totals(target: Target, heaviest: float, part: Part) -> Floats:
    """For each class, its rows that weigh something, their weight, and its squares."""
    answers, known, own = blocks.read_answers(part.table, target)
    labels = np.zeros(known.sum(), np.int32) if target.numeric else answers[known]
    relative = own[known] / heaviest
    amounts, size = (relative > 0, relative, relative * relative), max(len(target.classes), 1)
    return np.array([np.bincount(labels, amount, size) for amount in amounts], np.float64)


def _described(feature: Feature, summary: Summary, blanks: int) -> Feature:
    finite = summary.points[np.isfinite(summary.points)]
    if not len(finite):
        return feature.replace(blanks=blanks)
    low, high, upper = float(finite[0]), float(finite[-1]), float(summary.quantiles(0.75))
    upper_in_range = upper if feature.dtype is DType.NUMBER and upper <= high else None
    return feature.replace(low=low, high=high, blanks=blanks, upper=upper_in_range)


def _rowless_sample(plan: Plan, options: Options, rows: int) -> Sample:
    """A sample that knows how many rows there are and holds none: enough to rate their sums."""
    info = np.zeros(len(plan.features), COLUMN)
    info["size"] = plan.sizes
    info["way"] = [COUNTED if bins else CATEGORIES for bins in plan.bins]
    info["style"] = [bins.style if bins else 0 for bins in plan.bins]
    columns = Columns(np.empty(0), 1, info, np.empty((0, 0), np.uint16))
    # As if weighted, so that logarithms are computed: a table of them would be as long as the rows.
    outcome = outcome_of(replace(plan.truth, weights=np.empty(0)), options.criterion)
    groups, members = int(plan.sizes.max()) + 1, place_members(info)
    return Sample(outcome, columns, np.empty((0, rows), np.uint32), 0, groups, members)
