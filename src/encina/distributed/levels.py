"""Grow a tree level by level: the workers sum each node's rows, and the client picks questions."""

import heapq
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from encina.distributed import subtrees
from encina.distributed.places import SummedPlace, summed_place
from encina.distributed.posing import Spread
from encina.kernels.arrays import Rules
from encina.kernels.growth import may_split
from encina.learn.competitors import MOST_NODES
from encina.learn.fit import thresholds_on
from encina.learn.growth import Grown, graft
from encina.learn.pins import Request, forced
from encina.model.arrays import NODE, Records
from encina.runtime.language import _

# The numbers in the sums that one task makes at once; and in those kept for the report.
MOST_SUMS, _MOST_KEPT = 4_000_000, 16_000_000
# Moving rows to one worker pays only if more levels than this are left to grow.
_FEW_LEVELS = 3
# Past this depth a tree is long and thin, and a pass over every row finds little to do.
_DEEP = 24


def root_place(spread: Spread, hands: Collection[int]) -> SummedPlace:
    root = np.zeros(1, NODE)
    root["mean"] = spread.plan.truth.centre
    tree = Grown(root, np.empty((1, 0)), np.empty(0, np.int32))
    sums = spread.sums_by_code(tree, [0], hands, _level_task(0))
    return summed_place(spread.problem, root, sums[0])


def _level_task(depth: int) -> str:
    return _("Growing level {level}").format(level=depth + 1)


@dataclass(eq=False)
class Grower:
    spread: Spread
    hands: Collection[int]
    rules: Rules
    first: Request | None
    # The places nearest the root, by the `start` that their nodes carry through any pruning.
    places: dict[int, SummedPlace] = field(default_factory=dict)

    def grow(self, root: SummedPlace | None = None) -> Grown:
        root = root or root_place(self.spread, self.hands)
        tree = self._ask(root, 0)
        unrated, set_aside = list(range(1, len(tree.nodes))), []
        while True:
            nodes, asks = tree.nodes, self._asking(tree.nodes)
            unrated = [index for index in unrated if may_split(nodes[index], self.rules)]
            level = [index for index in unrated if asks[nodes["parent"][index]]]
            if not level:
                break
            unrated = sorted(set(unrated).difference(level))
            small = self._for_one_worker(nodes, level)
            set_aside += small
            level = sorted(set(level).difference(small))
            stumps = [self._ask(place, index) for index, place in self._places(tree, level)]
            tree = graft(tree, level, stumps)
            unrated += range(len(nodes), len(tree.nodes))
        if set_aside:
            parts = subtrees.grow(self.spread, tree, set_aside, self.hands, self.rules)
            return self._settled(graft(tree, set_aside, parts).cut())
        return self._settled(tree.cut(asks))

    @property
    def _at_once(self) -> int:
        plan = self.spread.plan
        return max(1, MOST_SUMS // int(plan.first_lines[-1] * np.prod(plan.line_shape)))

    def _for_one_worker(self, nodes: Records, level: Sequence[int]) -> list[int]:
        """The nodes whose rows have become cheaper to move than their sums."""
        depth = nodes["depth"][level[0]]
        if self.rules.max_leaves or self.rules.max_depth - depth <= _FEW_LEVELS:
            return []
        if len(level) <= self._at_once and depth < _DEEP:
            return []
        most = subtrees.most_rows(self.spread.plan)
        return [index for index in level if nodes["rows"][index] <= most]

    def _places(self, tree: Grown, level: Sequence[int]) -> Iterator[tuple[int, SummedPlace]]:
        for start in range(0, len(level), self._at_once):
            batch = level[start : start + self._at_once]
            task = _level_task(int(tree.nodes["depth"][batch[0]]))
            sums = self.spread.sums_by_code(tree, batch, self.hands, task)
            for index, own in zip(batch, sums, strict=True):
                yield index, summed_place(self.spread.problem, tree.nodes[[index]], own.copy())

    def _ask(self, place: SummedPlace, index: int) -> Grown:
        """The node with its best question, or as a leaf."""
        asked = forced(self.first, place) if index == 0 else None
        if not asked and may_split(place.leaf.nodes[0], self.rules):
            asked = max(place.rate(self.rules), key=lambda one: one.trial["merit"], default=None)
            asked = asked if asked and asked.trial["gain"] >= self.rules.min_gain else None
        stump = place.split(asked) if asked else place.leaf
        if not index or len(self.places) < min(2 * MOST_NODES, _MOST_KEPT // place.table.size):
            self.places[-1 - index] = place
            # Rows never start before 0, so no subtree grown in memory has this.
            stump.nodes["start"][0] = -1 - index
        return stump

    def _asking(self, nodes: Records) -> NDArray[np.bool_]:
        """The questions that are asked. Under a limit on leaves, the highest gains go first."""
        if not self.rules.max_leaves:
            return np.array(nodes["branches"], np.bool_)
        asks, leaves, seen = np.zeros(len(nodes), np.bool_), 1, 0
        waiting = [(0.0, 0, 0)] if nodes["branches"][0] else []
        while waiting:
            node = nodes[index := heapq.heappop(waiting)[-1]]
            if leaves + node["branches"] - 1 <= self.rules.max_leaves:
                asks[index], leaves = True, leaves + node["branches"] - 1
                for child in range(node["first_child"], node["first_child"] + node["branches"]):
                    if nodes["branches"][child]:
                        heapq.heappush(waiting, (-nodes["gain"][child], seen := seen + 1, child))
        return asks

    def _settled(self, tree: Grown) -> Grown:
        """Put each threshold where the printed one will be: held-out rows may fall in its gap."""
        problem = self.spread.problem
        for position, starts in problem.candidates.wide.items():
            asking = thresholds_on(tree.nodes, position)
            printed = np.array(problem.thresholds(tree.nodes, asking), starts.dtype)
            tree.nodes["threshold"][asking] = starts.searchsorted(printed)
        return tree
