"""What a saved file holds, and how it maps to a model's arrays."""

from dataclasses import dataclass, field

import numpy as np

from encina.model.arrays import NODE, Ints, Records
from encina.model.diagnostics import Diagnostics, Method
from encina.model.model import Model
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
_SUMS = ("rows", "weight", "cost", "mean", "gain", "merit", "choices")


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
            **dict(zip(_SUMS, sums, strict=True)),
        )
        for node, sums in enumerate(model.nodes[list(_SUMS)].tolist())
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
    return Model(
        features=document.features,
        target=document.target,
        nodes=nodes,
        members=_ask(nodes, document),
        counts=np.array([node.counts for node in document.nodes], np.int64),
        estimates=np.array([node.estimates for node in document.nodes], np.float64),
        sums=np.array([(n.rows, n.weight, *n.counts) for n in document.nodes], np.float64),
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


def _ask(nodes: Records, document: Document) -> Ints:
    """Write each question into its node record, and return the members that they list."""
    features = document.features
    columns = {feature.name: position for position, feature in enumerate(features)}
    codes = [{name: code for code, name in enumerate(each.categories)} for each in features]
    cuts = [{cut: place for place, cut in enumerate(each.cuts, 1)} for each in features]
    members: list[int] = []
    for record, node in zip(nodes, document.nodes, strict=True):
        if (question := node.question) is None:
            continue
        column = record["column"] = columns[question.column]
        if (threshold := question.threshold) is not None:
            record["threshold"] = cuts[column][int(threshold)] if cuts[column] else threshold
        record["first_member"], record["member_count"] = len(members), len(question.categories)
        members += (codes[column][name] for name in question.categories)
        for name in ("form", "blank_branch", "blanks_seen", "other_branch"):
            record[name] = getattr(question, name)
    return np.array(members, np.int32)
