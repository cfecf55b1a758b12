"""What a saved file holds, and how it maps to a model's arrays."""

from dataclasses import fields
from typing import Any

import numpy as np
from msgspec import Struct

from encina.model.arrays import NODE, SPLIT, STATS, Ints, Records, TreeArrays
from encina.model.diagnostics import Diagnostics, Method
from encina.model.model import Model, encoded
from encina.model.risk import Term
from encina.model.schema import Feature, Target
from encina.model.splits import Split


class Node(Struct, kw_only=True, omit_defaults=True):
    """One node. A field named as one of `NODE` or `SPLIT` is copied to and from that array."""

    split: Split | None = None
    children: tuple[int, ...] = ()  # the position of the node that each branch leads to
    rows: int
    counts: tuple[int, ...] = ()
    weights: tuple[float, ...] = ()  # of each class; empty where they equal `counts`
    estimates: tuple[float, ...]
    weight: float
    cost: float
    mean: float = 0.0
    spread: float = 0.0
    gain: float = 0.0
    merit: float = 0.0
    choices: int = 0
    pinned: int = 0


class Document(Struct, kw_only=True):
    """A model's members under their own names, with `nodes` in place of its arrays."""

    target: Target
    method: Method
    features: tuple[Feature, ...]
    nodes: tuple[Node, ...]
    diagnostics: Diagnostics = Diagnostics()
    others: dict[int, tuple[str, ...]] = {}
    terms: tuple[Term, ...] = ()


_MEMBERS = [f.name for f in fields(Model) if f.name not in ("tree", "counts", "estimates")]
_OF_NODES = [name for name in Node.__struct_fields__ if name in (NODE.names or ())]
_OF_SPLITS = [name for name in Node.__struct_fields__ if name in (SPLIT.names or ())]


def document_of(model: Model) -> Document:
    members = {name: getattr(model, name) for name in _MEMBERS}
    used, terms = set(model.used), {term.column: term for term in model.terms}
    # The values of a column that is never asked about are nobody's business.
    members["features"] = tuple(
        feature if position in used else _unasked(feature, terms.get(feature.name))
        for position, feature in enumerate(model.features)
    )
    columns: dict[str, list[Any]] = {name: model.nodes[name].tolist() for name in _OF_NODES}
    columns |= {name: model.splits[name].tolist() for name in _OF_SPLITS}
    weights = model.tree.sums[:, STATS:][:, : len(model.target.classes)].tolist()
    counts, estimates = model.counts.tolist(), model.estimates.tolist()
    nodes = tuple(
        Node(
            split=model.split(node),
            children=tuple(model.children(node)),
            counts=tuple(counts[node]),
            weights=() if weights[node] == counts[node] else tuple(weights[node]),
            estimates=tuple(estimates[node]),
            **{name: column[node] for name, column in columns.items()},
        )
        for node in range(len(model.nodes))
    )
    return Document(nodes=nodes, **members)


def _unasked(feature: Feature, term: Term | None) -> Feature:
    """Only what it takes to read the column for its term, if it has one."""
    if term is None:
        return Feature(feature.name, feature.dtype, scale=feature.scale)
    categories = tuple(name for name in feature.categories if name in term.points)
    spellings = {raw: name for raw, name in feature.spellings.items() if name in term.points}
    unranked = sum(name in term.points for name in feature.categories[: feature.unranked])
    bare = feature.replace(low=None, high=None, upper=None)
    return bare.replace(categories=categories, spellings=spellings, unranked=unranked)


def model_of(document: Document) -> Model:
    """The model of a document that has passed its checks."""
    saved = document.nodes
    nodes, (splits, members) = _links(saved), _splits(document)
    for records, names in ((nodes, _OF_NODES), (splits, _OF_SPLITS)):
        for name in names:
            records[name] = [getattr(node, name) for node in saved]
    sums = np.array([(n.rows, n.weight, *(n.weights or n.counts)) for n in saved], np.float64)
    return Model(
        tree=TreeArrays.of(nodes, splits, members, sums),
        counts=np.array([node.counts for node in saved], np.int64),
        estimates=np.array([node.estimates for node in saved], np.float64),
        **{name: getattr(document, name) for name in _MEMBERS},
    )


def _links(saved: tuple[Node, ...]) -> Records:
    nodes, parents, depths = np.zeros(len(saved), NODE), [-1], [0]
    for position, node in enumerate(saved):
        parents += [position] * len(node.children)
        depths += [depths[position] + 1] * len(node.children)
    nodes["parent"], nodes["depth"] = parents, depths
    nodes["branches"] = [len(node.children) for node in saved]
    nodes["first_child"] = [node.children[0] if node.children else 0 for node in saved]
    return nodes


def _splits(document: Document) -> tuple[Records, Ints]:
    """Each node's split record, and the members that they list."""
    columns = {feature.name: position for position, feature in enumerate(document.features)}
    splits, members = np.zeros(len(document.nodes), SPLIT), list[int]()
    for position, node in enumerate(document.nodes):
        if split := node.split:
            column = columns[split.column]
            splits[position], codes = encoded(split, column, document.features[column])
            splits["first_member"][position] = len(members)
            members += codes.tolist()
    return splits, np.array(members, np.int32)
