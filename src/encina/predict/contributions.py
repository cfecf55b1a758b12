"""Exact Shapley values: how much each feature moves a row's estimate from the average."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from encina.kernels.shapley import Edges, add_contributions, link_features
from encina.model.arrays import Floats
from encina.model.model import Model
from encina.model.stops import STOP
from encina.predict.routing import route, value_reader
from encina.predict.words import strange_words
from encina.runtime.threads import ThreadPool
from encina.table import Table

# Edges visited before returning to Python, which is the only place where Ctrl-C is heard.
_STRETCH = 5_000_000


def contributions(model: Model, label: int | None, table: Table) -> Floats:
    """[row, feature], for the probability of the class at `label`, or for a numeric estimate.

    With None it is the flagged class, the second of two, or else each row's own answer.
    """
    label = model.target.flag if label is None else label
    if label is None and len(model.target.classes) <= 2:
        label = model.estimates.shape[1] - 1
    outputs = route(model, table, answers=model.answers) if label is None else label
    outputs = np.broadcast_to(outputs, table.rows).astype(np.int32)

    values = np.zeros((table.rows, len(model.features)))
    for at in model.used:
        feature = model.features[at]
        values[:, at] = value_reader(feature, table.column_like(feature))(slice(None))
    halted, out = np.zeros(values.shape, np.bool_), np.zeros(values.shape)
    for at, rows in strange_words(model, table):
        halted[rows, at] = True
    edges, tree = _edges(model), model.checked if model.method.stops else model.tree
    count, _states, points = edges.ratios.shape
    step = _STRETCH // count + 1

    def add_share(share: range) -> None:
        space = np.empty(count, np.int32), np.empty((count, points))
        for start in range(share.start, share.stop, step):
            pool.check()
            rows = slice(start, min(start + step, share.stop))
            given = values[rows], halted[rows], outputs[rows]
            add_contributions(edges, tree.splits, tree.members, *given, *space, out[rows])

    with ThreadPool.for_work(table.rows * count, None) as pool:
        pool.share(add_share, table.rows)
    return out


def _edges(model: Model) -> Edges:
    """An edge into each node; then, where rows can stop, one to a leaf that training never met."""
    nodes, is_leaf = model.nodes, model.tree.is_leaf
    stopping = np.flatnonzero(~is_leaf & model.method.stops)

    def with_stops(own: NDArray[Any], stops: Any) -> NDArray[Any]:
        return np.append(own, np.broadcast_to(stops, len(stopping))).astype(own.dtype)

    above = np.maximum(nodes["parent"], 0)
    parents = with_stops(above, stopping)
    branches = with_stops(np.arange(len(nodes), dtype=np.int32) - nodes["first_child"][above], STOP)
    step = with_stops(nodes["weight"] / nodes["weight"][above], 0.0)
    shares, previous, distinct = step.copy(), np.zeros_like(parents), np.zeros_like(parents)
    link_features(parents, model.splits["column"][parents], shares, previous, distinct)

    points, weights = np.polynomial.legendre.leggauss(int(distinct.max()) // 2 + 1)
    t, z = (points + 1) / 2, shares[:, None]
    passed, blocked = z * (1 - t) + t, z * (1 - t)
    # A feature's share of a product, if it lets the row through and if it does not.
    kept, lost = (1 - z) / passed, -1 / (1 - t)
    ratios = [step[:, None] + 0 * t, blocked / passed[previous], passed / passed[previous]]
    credits = [0 * kept, lost - kept[previous], kept - kept[previous]]
    values = np.concatenate([model.estimates * is_leaf[:, None], model.estimates[stopping]])
    ratio_table, credit_table = np.stack(ratios, axis=1), np.stack(credits, axis=1) * weights / 2
    return Edges(parents, branches, previous, ratio_table, credit_table, values.T.copy())
