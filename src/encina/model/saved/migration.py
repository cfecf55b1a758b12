"""Format 1 as format 2."""

from collections.abc import Callable
from typing import Any

import numpy as np

from encina.model.arrays import PINNED_COLUMN, Floats
from encina.model.impurity import entropy, gini
from encina.model.saved.document import Document, Node

_KEYS = {
    "kind": "dtype",
    "question": "split",
    "evidence": "diagnostics",
    "rivals": "competitors",
    "giveaway": "leakage",
}
# How format 1 drew a node's class shares toward its parent's: as if it had k more rows of them,
# for one k in the tree, but at most this much of the way to overturning its own majority.
_STRENGTHS, _NEARLY = (0, 0.5, 1, 2, 4, 8, 16, 32), 0.9


def renamed(data: Any) -> Any:
    """Parsed format-1 JSON with format 2's keys. Two mappings have the user's words as keys."""
    if isinstance(data, list):
        return [*map(renamed, data)]
    if not isinstance(data, dict):
        return data
    return {
        _KEYS.get(key, key): item if key in ("spellings", "first_wins") else renamed(item)
        for key, item in data.items()
    }


def complete(document: Document) -> None:
    """Fill in, on a checked document, what format 1 only implied."""
    nodes = document.nodes
    if document.method.forced_first and nodes[0].split:
        nodes[0].pinned = PINNED_COLUMN
    if document.method.weighted and document.target.classes:
        _recover_weights(nodes, gini if document.method.criterion == "gini" else entropy)


def _recover_weights(nodes: tuple[Node, ...], impurity: Callable[[list[float]], float]) -> None:
    """Undo the shrinkage of the estimates, with the strength that gives back the saved costs."""
    estimates = np.array([node.estimates for node in nodes])
    parents = estimates[[0, *(at for at, node in enumerate(nodes) for _child in node.children)]]
    rows, weights, costs = np.array([(node.rows, node.weight, node.cost) for node in nodes]).T
    lead = estimates.max(axis=1, keepdims=True) - estimates
    lag = parents - np.take_along_axis(parents, estimates.argmax(axis=1, keepdims=True), axis=1)
    with np.errstate(all="ignore"):
        most = np.where(lag > 0, _NEARLY / (1 - _NEARLY) * lead / (lead + lag), np.inf).min(axis=1)
    present = np.sign([node.counts for node in nodes])

    def undone(strength: float) -> Floats:
        shares = estimates + np.minimum(strength / rows, most)[:, None] * (estimates - parents)
        sums: Floats = shares.clip(0, 1) * present * weights[:, None]
        return sums

    def misfit(sums: Floats) -> float:
        return float(np.abs([*map(impurity, sums.tolist())] * weights - costs).sum())

    for node, sums in zip(nodes, min(map(undone, _STRENGTHS), key=misfit).tolist(), strict=True):
        node.weights = tuple(sums)
