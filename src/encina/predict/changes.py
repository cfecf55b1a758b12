"""For each row, the smallest change that leads to a leaf with another answer.

Fewer columns is smaller; then the shorter move, as a share of each column's range.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from encina.kernels.changes import DEPTH_BITS, TURN, Search, find_changes
from encina.model.arrays import Ints
from encina.model.model import Model
from encina.model.schema import Feature
from encina.model.sensitive import is_sensitive
from encina.predict.routing import value_reader
from encina.runtime.threads import ThreadPool
from encina.table import Table
from encina.views.summaries.changes import Change

_BATCH = 8_192
# Nobody can be asked to change who they are, so a sensitive column is the last resort.
_SENSITIVE_PRICE = 1000.0


class Changes(NamedTuple):
    distinct: list[Change | None]
    picks: NDArray[np.intp]  # each row's position in `distinct`


def smallest_changes(model: Model, table: Table, ends: Ints) -> Changes:
    """None where every leaf gives the row's answer, and for a numeric target."""
    if model.target.numeric or not model.used:
        return Changes([None], np.zeros(table.rows, np.intp))
    features = [model.features[at] for at in model.used]
    readers = [value_reader(feature, table.column_like(feature)) for feature in features]
    search, found = _search(model), np.empty(table.rows, np.int64)

    def find_share(share: range) -> None:
        turns, waiting = np.zeros(len(model.nodes), TURN), np.empty(len(model.nodes) + 1, np.int32)
        for start in range(share.start, share.stop, _BATCH):
            pool.check()
            rows = slice(start, min(start + _BATCH, share.stop))
            values = np.array([reader(rows) for reader in readers], np.float64)
            find_changes(search, turns, waiting, values, ends[rows].copy(), found[rows])

    with ThreadPool.for_work(table.rows * model.depth**2, None) as pool:
        pool.share(find_share, table.rows)
    keys = np.unique(found)
    return Changes([_change(model, key) for key in keys.tolist()], keys.searchsorted(found))


def _search(model: Model) -> Search:
    answers = model.answers.astype(np.int32)
    only, parents = (
        np.where(model.tree.is_leaf, answers, -2).tolist(),
        model.nodes["parent"].tolist(),
    )
    for node in range(len(only) - 1, 0, -1):
        above = parents[node]
        only[above] = only[node] if only[above] in (-2, only[node]) else -1
    places, prices, spans = np.zeros((3, len(model.features)))
    for place, at in enumerate(model.used):
        feature = model.features[at]
        sensitive = is_sensitive(feature.name, feature.categories)
        places[at], prices[at], spans[at] = (
            place,
            _SENSITIVE_PRICE if sensitive else 1,
            _span(feature),
        )
    tree = model.checked if model.method.stops else model.tree
    codes = (answers, np.array(only, np.int32), places.astype(np.int32))
    return Search(tree.nodes, tree.splits, tree.members, *codes, prices, spans)


def _span(feature: Feature) -> float:
    """In the units that its splits compare."""
    values = (feature.high or 0.0) - (feature.low or 0.0)
    return float(len(feature.cuts) or len(feature.categories) or values or 1)


def _change(model: Model, key: int) -> Change | None:
    if key < 0:
        return None
    leaf, bits = divmod(key, 1 << DEPTH_BITS)
    asking = model.splits["column"]
    path = enumerate(model.path(leaf))
    columns = {
        asking[node] for depth, (node, _branch) in path if bits >> min(depth, DEPTH_BITS - 1) & 1
    }
    return Change(leaf, frozenset(model.features[at].name for at in columns))
