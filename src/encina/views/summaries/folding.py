"""Which part of a tree to show when there is no room for all of it."""

import heapq
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from encina.model.model import Model
from encina.runtime.language import _, ngettext, whole


class Shown(NamedTuple):
    """A node on show or, if `others` lists any, one stand-in for those siblings."""

    node: int
    parent: int | None  # a position among those shown
    branch: int = 0
    folded: bool = False  # there is more below it
    others: tuple[int, ...] = ()

    def kind(self, model: Model) -> str:
        if self.others or self.folded:
            return "others" if self.others else "folded"
        return "question" if model.children(self.node) else "leaf"


def leaves_below(model: Model) -> list[int]:
    leaves: list[int] = (model.nodes["branches"] == 0).astype(int).tolist()
    parents = model.nodes["parent"].tolist()
    for node in range(len(leaves) - 1, 0, -1):
        leaves[parents[node]] += leaves[node]
    return leaves


def unfolding(model: Model, levels: int, top: int = 0) -> Iterator[int]:
    """Nodes in the order that they earn room: where most is left to explain, largest first."""
    yield top
    waiting, deepest = [(0.0, top)], model.nodes["depth"][top] + levels
    while waiting:
        node = heapq.heappop(waiting)[1]
        for child in sorted(model.children(node), key=model.rows, reverse=True):
            yield child
            if model.nodes["depth"][child] < deepest:
                heapq.heappush(waiting, (-float(model.nodes["cost"][child]), child))


def shown(model: Model, wanted: Iterable[int], top: int = 0) -> list[Shown]:
    """The `wanted` nodes in reading order, with their siblings, singly or summed."""
    visible = set(wanted)
    listed: list[Shown] = []
    waiting = [Shown(top, None)]
    while waiting:
        item = waiting.pop()
        children = range(0) if item.others else model.children(item.node)
        others = tuple(child for child in children if child not in visible)
        folded = bool(children) and len(others) == len(children)
        position = len(listed)
        listed.append(item._replace(folded=folded))
        if folded or not children:
            continue
        if len(others) > 1:
            waiting.append(Shown(others[0], position, others=others))
        waiting.extend(
            Shown(children[branch], position, branch)
            for branch in reversed(model.branch_order(item.node))
            if children[branch] in visible or len(others) == 1
        )
    return listed


def folded_text(leaves: int) -> str:
    return ngettext("+ {count} leaf", "+ {count} leaves", leaves).format(count=whole(leaves))


def others_text(item: Shown) -> str:
    return _("{count} more branches").format(count=whole(len(item.others)))
