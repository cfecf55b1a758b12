"""Rows on a cluster, as a backend. The workers keep them and send sums."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from encina.distributed import blocks, subtrees
from encina.distributed.blocks import Recoding, Spread
from encina.kernels.arrays import GrowthParams
from encina.kernels.trees.pruning import add_upward
from encina.learn.backend import Backend
from encina.learn.competitors import MOST_NODES
from encina.learn.criteria import Criterion
from encina.learn.cross_validation import FoldPlan
from encina.learn.levelwise import grow_levels
from encina.learn.node_data import NodeData
from encina.learn.pins import Pins
from encina.learn.row_sample import RowSample
from encina.learn.stops import Sightings, merged
from encina.learn.summed_node import SummedNode
from encina.model.arrays import NODE, Floats, TreeArrays
from encina.model.schema import Feature
from encina.model.statistics import Dealing
from encina.runtime.language import _

# The numbers in the histograms that one task makes at once; and in those kept for the report.
MOST_SUMS, _MOST_KEPT = 4_000_000, 16_000_000
# Moving rows to one worker pays only if more levels than this are left to grow.
_FEW_LEVELS = 3
# Past this depth a tree is long and thin, and a pass over every row finds little to do.
_DEEP = 24
# A tree that will be pruned splits no node with less than this share of the rows.
_SMALLEST_SHARE = 1 / 200_000


@dataclass(frozen=True, eq=False)
class ClusterBackend(Backend):
    spread: Spread
    parts: dict[int, int]  # the parts that this subset has, and the rows in each
    # The histograms nearest the root of the last tree grown, by the branches that lead to each.
    _kept: dict[tuple[int, ...], SummedNode] = field(default_factory=dict, init=False)

    @property
    def rows(self) -> int:
        return sum(self.parts.values())

    @property
    def _recoding(self) -> Recoding:
        return self.spread.recoding

    def folds(self, plan: FoldPlan) -> list[tuple[Self, Self]]:
        rest, lots = (
            dict(self.parts),
            self.validator.held_lots(plan, self.parts) if plan.held else [],
        )
        held = {lot: rest.pop(lot) for lot in lots}
        if not (any(held.values()) and any(rest.values())):
            return []
        return [(replace(self, parts=rest), replace(self, parts=held))]

    def with_criterion(self, criterion: Criterion) -> Self:
        spread = self.spread._replace(recoding=replace(self._recoding, criterion=criterion))
        return replace(self, dataset=replace(self.dataset, criterion=criterion), spread=spread)

    def root(self) -> SummedNode:
        if () in self._kept:
            return self._kept[()]
        root = np.zeros(1, NODE)
        root["mean"] = self.dataset.criterion.centre
        return next(self.histograms(TreeArrays.leaf(root, np.empty((1, 0))), [0]))

    def nodes(self, tree: TreeArrays, count: int) -> Iterator[tuple[int, NodeData]]:
        for at in np.flatnonzero(~tree.is_leaf)[:count].tolist() or [0]:
            if node := self._kept.get(_branches_to(tree, at)) if at else self.root():
                yield at, node

    def grow(self, params: GrowthParams, pins: Pins, *, last: bool = False) -> TreeArrays:
        if self.dataset.options.prune:
            fewest = int(self.dataset.rows * _SMALLEST_SHARE)
            params = params._replace(min_split=max(params.min_split, fewest))
        return grow_levels(self, params, pins)

    def histograms(self, tree: TreeArrays, leaves: Sequence[int]) -> Iterator[SummedNode]:
        for start in range(0, len(leaves), self._at_once):
            batch = leaves[start : start + self._at_once]
            depth = int(tree.nodes["depth"][batch[0]])
            task = _("Growing level {level}").format(level=depth + 1)
            sums = self._sum(blocks.histograms, tree, batch, task=task, merge=blocks.merge_sums)
            sent = len(self.spread.blocks) * sums.size * (4 if self._recoding.counted else 8)
            log = logging.getLogger(__package__)
            log.debug("depth %d: %d nodes, %d bytes", depth, len(batch), sent)
            for at, own in zip(batch, sums, strict=True):
                node = SummedNode(self.dataset, self.pool, tree.nodes[[at]], blocks.as_sums(own))
                if not at or len(self._kept) < min(2 * MOST_NODES, _MOST_KEPT // own.size):
                    self._kept[_branches_to(tree, at)] = node
                yield node

    @property
    def _at_once(self) -> int:
        recoding = self._recoding
        return max(1, MOST_SUMS // int(recoding.first_lines[-1] * np.prod(recoding.line_shape)))

    def small(self, tree: TreeArrays, level: Sequence[int], params: GrowthParams) -> list[int]:
        """The leaves whose rows have become cheaper to move than their histograms."""
        depth = tree.nodes["depth"][level[0]]
        if params.max_leaves or params.max_depth - depth <= _FEW_LEVELS:
            return []
        if len(level) <= self._at_once and depth < _DEEP:
            return []
        most = subtrees.most_rows(self._recoding)
        return [at for at in level if tree.nodes["rows"][at] <= most]

    def subtrees(
        self, tree: TreeArrays, leaves: Sequence[int], params: GrowthParams
    ) -> list[TreeArrays]:
        return subtrees.grow(self.spread, tree, leaves, [*self.parts], params)

    def node_sums(self, tree: TreeArrays) -> Floats:
        sums = self._sum(blocks.leaf_sums, tree, task=_("Counting the rows"))
        add_upward(tree.nodes, sums)
        return sums

    def tally(self, tree: TreeArrays, answers: NDArray[Any]) -> Floats:
        return self._sum(blocks.tally, tree, answers, task=_("Scoring the tree"))

    def sightings(self, tree: TreeArrays, columns: Sequence[int]) -> Sightings:
        task = _("Counting the rows")
        found = self._sum(blocks.sightings, tree, columns, task=task, merge=merged)
        return found.astype(np.int64)

    def cluster_sums(self, tree: TreeArrays, answers: NDArray[Any]) -> Floats | None:
        if self.validator.ties.dealing is Dealing.RANDOM:
            return None
        sums = self._sum(blocks.cluster_sums, tree, answers, task=_("Scoring the tree"))
        return sums[[*self.parts]]

    def sample(self, rates: Floats) -> RowSample:
        work = partial(blocks.sample, self._recoding, rates, [*self.parts])
        task = _("Counting the rows")
        return self.spread.cluster.fold(work, self.spread.blocks, RowSample.joined, task)

    def described_features(self, columns: Iterable[int]) -> Sequence[Feature]:
        return self.dataset.encoding.features

    def _sum(
        self, work: Callable[..., Any], *given: Any, task: str, merge: Callable[..., Any] = np.add
    ) -> Floats:
        work = partial(work, self._recoding, *given, [*self.parts])
        return np.array(self.spread.cluster.fold(work, self.spread.blocks, merge, task), np.float64)


def _branches_to(tree: TreeArrays, node: int) -> tuple[int, ...]:
    return tuple(branch for _parent, branch in tree.path(node))
