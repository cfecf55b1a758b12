"""Exact Shapley values: how much each feature moves a row's estimate from the average."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from encina.kernels.shapley import Edges, Rows, add_contributions, link_features
from encina.model.arrays import Floats
from encina.model.model import Model
from encina.model.stops import STOP
from encina.predict.routing import route, route_array, value_reader
from encina.predict.words import strange_words
from encina.runtime.threads import ThreadPool
from encina.table import Table

# Edges visited before returning to Python, which is the only place where Ctrl-C is heard.
_STRETCH = 20_000_000
# A block of rows is as large as keeps this many products in the processor's cache.
_PRODUCTS, _FEWEST_LANES, _MOST_LANES = 100_000, 16, 256


def contributions(model: Model, label: int | None, table: Table | NDArray[Any]) -> Floats:
    """[row, feature], for the probability of the class at `label`, or for a numeric estimate.

    With None it is the flagged class, the second of two, or else each row's own answer. An array
    must be one that the model `takes`.
    """
    rows = _rows(model, table)
    label = model.target.flag if label is None else label
    if label is not None or len(model.target.classes) <= 2:
        _add(model, -1 if label is None else label, rows)
        return rows.out.T
    if isinstance(table, Table):
        answers = route(model, table, answers=model.answers)
    else:
        answers = route_array(model, table, answers=model.answers)
    for answer in np.unique(answers).tolist():
        chosen = np.flatnonzero(answers == answer)
        some = Rows._make(part.take(chosen, axis=1) for part in rows)
        _add(model, answer, some)
        rows.out[:, chosen] = some.out
    return rows.out.T


def _rows(model: Model, table: Table | NDArray[Any]) -> Rows:
    shape = len(model.features), table.rows if isinstance(table, Table) else len(table)
    rows = Rows(np.zeros(shape), np.zeros(shape, np.bool_), np.zeros(shape))
    if not isinstance(table, Table):
        used = list(model.used)
        for start in range(0, len(table), 1024):  # a transpose is quicker within the cache
            rows.values[used, start : start + 1024] = table[start : start + 1024, used].T
        return rows
    for at in model.used:
        feature = model.features[at]
        rows.values[at] = value_reader(feature, table.column_like(feature))(slice(None))
    for at, halted in strange_words(model, table):
        rows.halted[at, halted] = True
    return rows


def _add(model: Model, label: int, rows: Rows) -> None:
    edges, tree = _edges(model, label), model.checked if model.method.stops else model.tree
    count, _states, points = edges.ratios.shape
    lanes = min(max(_PRODUCTS // (count * points * _FEWEST_LANES), 1) * _FEWEST_LANES, _MOST_LANES)
    step = _STRETCH // count + lanes

    def add_share(share: range) -> None:
        width = max(min(lanes, len(share)), 1)
        space = np.empty((count, width), np.int64), np.empty((count, points, width))
        for start in range(share.start, share.stop, step):
            pool.check()
            stop = min(start + step, share.stop)
            add_contributions(edges, tree.splits, tree.members, rows, start, stop, *space)

    with ThreadPool.for_work(rows.out.shape[1] * count, None) as pool:
        pool.share(add_share, rows.out.shape[1])


_quadrature = cache(np.polynomial.legendre.leggauss)


def _edges(model: Model, label: int) -> Edges:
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

    points, weights = _quadrature(int(distinct.max()) // 2 + 1)
    t, z = (points + 1) / 2, shares[:, None]
    passed, blocked = z * (1 - t) + t, z * (1 - t)
    # A feature's share of a product, if it lets the row through and if it does not.
    kept, lost = (1 - z) / passed, -1 / (1 - t)
    ratios = [step[:, None] + 0 * t, blocked / passed[previous], passed / passed[previous]]
    credits = [0 * kept, lost - kept[previous], kept - kept[previous]]
    estimates = model.estimates[:, label]
    values = with_stops(np.where(is_leaf, estimates, 1.0), estimates[stopping])
    followed = np.ones(len(parents), np.bool_)
    followed[len(parents) - 1 - np.unique(parents[::-1], return_index=True)[1]] = False
    ratio_table = np.stack(ratios, axis=1) * values[:, None, None]
    credit_table = np.stack(credits, axis=1) * weights / 2
    return Edges(parents, branches, previous, ratio_table, credit_table, followed)
