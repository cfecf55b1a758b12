"""What a saved file holds, and how it maps to a model's arrays."""

from dataclasses import dataclass, field

import numpy as np

from encina.model.arrays import NODE, SPLIT, Ints, Records, TreeArrays
from encina.model.diagnostics import Diagnostics, Method
from encina.model.model import Model, encoded
from encina.model.schema import Feature, Target
from encina.model.splits import Split


@dataclass(frozen=True, kw_only=True)
class Node:
    """One node. The first in a document is the root."""

    question: Split | None = None
    children: tuple[int, ...] = ()  # the position of the node that each branch leads to
    rows: int
    counts: tuple[int, ...] = ()
    estimates: tuple[float, ...]
    weight: float
    cost: float
    mean: float = 0.0
    gain: float = 0.0
    merit: float = 0.0
    choices: int = 0


@dataclass(frozen=True, kw_only=True)
class Document:
    target: Target
    method: Method
    features: tuple[Feature, ...]
    nodes: tuple[Node, ...]
    diagnostics: Diagnostics = field(default_factory=Diagnostics)


# What a node record and a saved node share as it is. `below`, `above` and `start` describe
# particular training rows, so they are never saved.
_SUMS = ("rows", "weight", "cost", "mean")
_SCORES = ("gain", "merit", "choices")


def document_of(model: Model) -> Document:
    used = set(model.used)
    # The values of a column that is never asked about are nobody's business.
    features = tuple(
        feature if position in used else Feature(feature.name, feature.dtype)
        for position, feature in enumerate(model.features)
    )
    counts, estimates = model.counts.tolist(), model.estimates.tolist()
    nodes = tuple(
        Node(
            question=model.split(node),
            children=tuple(model.children(node)),
            counts=tuple(counts[node]),
            estimates=tuple(estimates[node]),
            **{name: model.nodes[name][node].item() for name in _SUMS},
            **{name: model.splits[name][node].item() for name in _SCORES},
        )
        for node in range(len(model.nodes))
    )
    return Document(
        target=model.target,
        method=model.method,
        features=features,
        nodes=nodes,
        diagnostics=model.diagnostics,
    )


def model_of(document: Document) -> Model:
    """The model of a document that has passed its checks."""
    nodes = np.zeros(len(document.nodes), NODE)
    for name in _SUMS:
        nodes[name] = [getattr(node, name) for node in document.nodes]
    _link(nodes, document)
    sums = np.array([(n.rows, n.weight, *n.counts) for n in document.nodes], np.float64)
    return Model(
        features=document.features,
        target=document.target,
        tree=TreeArrays.of(nodes, *_splits(document), sums),
        counts=np.array([node.counts for node in document.nodes], np.int64),
        estimates=np.array([node.estimates for node in document.nodes], np.float64),
        method=document.method,
        diagnostics=document.diagnostics,
    )


def _link(nodes: Records, document: Document) -> None:
    parents, depths = [-1], [0]
    for position, node in enumerate(document.nodes):
        parents += [position] * len(node.children)
        depths += [depths[position] + 1] * len(node.children)
    nodes["parent"], nodes["depth"] = parents, depths
    nodes["branches"] = [len(node.children) for node in document.nodes]
    nodes["first_child"] = [node.children[0] if node.children else 0 for node in document.nodes]


def _splits(document: Document) -> tuple[Records, Ints]:
    """Each node's split record, and the members that they list."""
    columns = {feature.name: position for position, feature in enumerate(document.features)}
    splits, members = np.zeros(len(document.nodes), SPLIT), list[int]()
    for position, node in enumerate(document.nodes):
        if split := node.question:
            column = columns[split.column]
            splits[position], codes = encoded(split, column, document.features[column])
            splits["first_member"][position] = len(members)
            members += codes.tolist()
    for name in _SCORES:
        splits[name] = [getattr(node, name) for node in document.nodes]
    return splits, np.array(members, np.int32)
