"""Grow a tree level by level, from histograms that are summed elsewhere."""

import heapq
from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from encina.kernels.arrays import GrowthParams
from encina.kernels.search.merits import gains_enough
from encina.kernels.trees.growth import may_split
from encina.learn.encoding import Encoding
from encina.learn.growth import measured, params_at
from encina.learn.pins import Pin, Pins, pinned_split
from encina.learn.pruning import cut
from encina.learn.summed_node import SummedNode
from encina.model.arrays import TreeArrays


class HistogramSource(Protocol):
    def root(self) -> SummedNode: ...

    def histograms(self, tree: TreeArrays, leaves: Sequence[int]) -> Iterator[SummedNode]: ...

    def small(self, tree: TreeArrays, level: Sequence[int], params: GrowthParams) -> list[int]:
        """The leaves that are better left to `subtrees`."""

    def subtrees(
        self, tree: TreeArrays, leaves: Sequence[int], params: GrowthParams
    ) -> list[TreeArrays]:
        """The whole subtree of each leaf, grown from its rows."""


def grow_levels(source: HistogramSource, params: GrowthParams, pins: Pins) -> TreeArrays:
    root = source.root()
    encoding, kernel = root.dataset.encoding, root.criterion.summed_kernel

    def pin_at(node: int) -> Pin | None:
        below_pin = tree.splits["pinned"][tree.nodes["parent"][node]]
        return pins.get(encoding.path_of(tree, node)) if below_pin else None

    tree = _best_stump(root, params, pins.get(()))
    unrated, small = list(range(1, len(tree.nodes))), []
    while True:
        nodes, asks = tree.nodes, _chosen(tree, params.max_leaves)
        unrated = [at for at in unrated if may_split(nodes[at], params) or pin_at(at) is not None]
        level = [at for at in unrated if asks[nodes["parent"][at]]]
        if not level:
            break
        unrated = sorted(set(unrated).difference(level))
        small += [at for at in source.small(tree, level, params) if pin_at(at) is None]
        level = sorted(set(level).difference(small))
        pairs = zip(level, source.histograms(tree, level), strict=True)
        stumps = [
            _best_stump(node, params_at(params, kernel, tree, at), pin_at(at)) for at, node in pairs
        ]
        tree = tree.graft(level, stumps)
        unrated += range(len(nodes), len(tree.nodes))
    if small:
        return _settled(cut(tree.graft(small, source.subtrees(tree, small, params))), encoding)
    return _settled(cut(tree, asks), encoding)


def _best_stump(node: SummedNode, params: GrowthParams, pin: Pin | None) -> TreeArrays:
    """The node with its pinned or its best split, or as a leaf."""
    if split := pinned_split(pin, node):
        return measured(node.divide(split))
    record, kernel = node.leaf.nodes[0], node.criterion.summed_kernel
    if may_split(record, params):
        split = max(node.best_splits(params), key=lambda one: one.record["merit"], default=None)
    if split and gains_enough(kernel, record, split.record, params):
        return node.divide(split)
    return node.leaf


def _chosen(tree: TreeArrays, max_leaves: int) -> NDArray[np.bool_]:
    """The splits that are made. Under a limit on leaves, pins go first, then the highest gains."""
    if not max_leaves:
        return ~tree.is_leaf
    branches, asks = tree.nodes["branches"], np.zeros(len(tree.nodes), np.bool_)
    gains = np.where(tree.splits["pinned"], np.inf, tree.splits["gain"])
    waiting, leaves, seen = [(0.0, 0, 0)] if branches[0] else [], 1, 0
    while waiting:
        at = heapq.heappop(waiting)[-1]
        if leaves + branches[at] - 1 <= max_leaves:
            asks[at], leaves = True, leaves + branches[at] - 1
            for child in tree.children(at):
                if branches[child]:
                    heapq.heappush(waiting, (-gains[child], seen := seen + 1, child))
    return asks


def _settled(tree: TreeArrays, encoding: Encoding) -> TreeArrays:
    """Put each threshold where the printed one will be: held-out rows may fall in its gap."""
    splits = tree.splits.copy()
    for position, levels in encoding.levels.items():
        nodes, printed = encoding.thresholds(splits, position)
        splits["threshold"][nodes] = levels.searchsorted(printed)
    return tree.with_splits(splits)
