"""Change one node of a tree at a time, at the cost of that node's rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from encina.learn import pruning
from encina.learn.memory import MemoryBackend, SortedNode
from encina.learn.pins import Pin, Pins
from encina.learn.training import Training, train
from encina.model.arrays import TreeArrays
from encina.model.diagnostics import RankedSplits
from encina.model.splits import NodePath, Split

# The splits and branches that lead to a node. They fix its rows, whatever the rest of the tree is.
_Route = tuple[tuple[Split, int], ...]
_MOST_REMEMBERED = 8


@dataclass(eq=False)
class Subset:
    """The rows at one node, sorted when first needed, and the rankings made of them."""

    among: MemoryBackend  # these rows, within an index that may hold more
    rankings: dict[str | None, RankedSplits] = field(default_factory=dict)  # by column

    @cached_property
    def node(self) -> SortedNode:
        return self.among.root()

    @cached_property
    def backend(self) -> MemoryBackend:
        return replace(self.among, presorted=self.node.index)


class Editor:
    """Makes new trees from old ones, on some rows. It never changes a tree in place."""

    def __init__(self, data: MemoryBackend) -> None:
        # Growth may reorder a whole backend's sorted index in place. A subset's is copied first.
        self._root = Subset(data.subset(data.row_numbers))
        self._recent: dict[_Route, Subset] = {}
        self.data = self._root.among
        self.encoding = data.dataset.encoding

    def split_at(self, tree: TreeArrays, node: int) -> Split | None:
        return self.encoding.decode(tree.split(node)) if tree.nodes["branches"][node] else None

    def subset(self, tree: TreeArrays, node: int) -> Subset:
        """A node's rows, picked from those of the nearest node above it that is remembered."""
        steps = tree.path(node)
        route = tuple((self.encoding.decode(tree.split(at)), branch) for at, branch in steps)
        known = next((n for n in range(len(route), 0, -1) if route[:n] in self._recent), 0)
        found = self._recent[route[:known]] if known else self._root
        if known < len(route):
            asks = np.zeros(len(tree.nodes), np.bool_)
            asks[[at for at, _branch in steps[known:]]] = True
            way, end = pruning.cut(tree, asks, steps[known][0]), 0
            for _at, branch in steps[known:]:
                end = way.children(end)[branch]
            above = found.backend
            found = Subset(above.subset(above.row_numbers[above.leaves(way) == end]))
        if route:
            self._recent.pop(route, None)
            self._recent[route] = found
        if len(self._recent) > _MOST_REMEMBERED:
            del self._recent[next(iter(self._recent))]
        return found

    def pinned(self, pins: Pins, data: MemoryBackend | None = None) -> TreeArrays:
        """The tree of these pins alone. One that cannot divide its rows is dropped."""
        params = self.data.dataset.params(penalized=False)._replace(max_depth=0)
        return (data or self.data).grow(params, pins)

    def split(self, tree: TreeArrays, node: int, pin: Pin) -> TreeArrays:
        """Moving a threshold, or regrouping categories, keeps the splits below."""
        pins: dict[NodePath, Pin] = {}
        old = self.split_at(tree, node)
        if old and isinstance(pin, Split) and (old.column, old.form) == (pin.column, pin.form):
            pins |= self._pins_below(tree, node)
        pins[()] = pin
        return _replaced(tree, node, self.pinned(pins, self.subset(tree, node).backend))

    def _pins_below(self, tree: TreeArrays, top: int) -> dict[NodePath, Split]:
        pins: dict[NodePath, Split] = {}
        waiting: list[tuple[NodePath, int]] = [((), top)]
        for path, node in waiting:
            if split := self.split_at(tree, node):
                pins[path] = split
                branches = zip(split.branch_names, tree.children(node), strict=True)
                waiting += [((*path, name), child) for name, child in branches]
        return pins

    def grow(
        self, tree: TreeArrays, node: int, changes: Mapping[str, Any]
    ) -> tuple[TreeArrays, Training]:
        """Run the recipe on a node's rows, with `changes` to the options."""
        data = self.subset(tree, node).backend
        dataset = replace(data.dataset, options=replace(data.dataset.options, **changes))
        training = train(replace(data, dataset=dataset), {})
        return _replaced(tree, node, training.tree), training


def without_branches(tree: TreeArrays, node: int) -> TreeArrays:
    return pruning.cut(tree, np.arange(len(tree.nodes)) != node)


def _replaced(tree: TreeArrays, node: int, part: TreeArrays) -> TreeArrays:
    nodes = part.nodes.copy()
    for name in ("depth", "start"):
        nodes[name] += tree.nodes[name][node]
    part = part._replace(nodes=nodes)
    # The old branches are left with no parent to reach them from, so cutting drops them.
    return pruning.cut(tree.graft([node], [part]))
