"""Send rows to their leaves."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from encina.kernels.arrays import flatten
from encina.kernels.matrices import Matrix, leaves_of
from encina.kernels.routing import find_leaves, trace_paths
from encina.model.arrays import Floats, Ints, TreeArrays
from encina.model.model import Model
from encina.model.schema import Feature
from encina.predict.words import stop_at_words, strange_words
from encina.runtime.threads import ThreadPool
from encina.table import Table
from encina.table.column import Column

# Rows are converted and routed in batches that stay in the processor's cache.
_BATCH = 8_192


def route(
    model: Model, table: Table, n_jobs: int | None = None, answers: NDArray[Any] | None = None
) -> NDArray[Any]:
    """The node where each row ends; or, given `answers` for every node, that node's."""
    features = [model.features[position] for position in model.used]
    readers = [value_reader(feature, table.column_like(feature)) for feature in features]
    places = np.zeros(len(model.features), np.int64)
    places[list(model.used)] = range(len(features))

    def batch(rows: slice) -> Floats:
        matrix = np.empty((rows.stop - rows.start, len(readers)), order="F")
        for place, reader in enumerate(readers):
            matrix[:, place] = reader(rows)
        return matrix

    batches = _Batches(table.rows, batch, places)
    if not (strange := strange_words(model, table)):
        return _route(model, batches, n_jobs, answers)
    ends = stop_at_words(model, _route(model, batches, n_jobs, None), strange)
    return ends if answers is None else answers[ends]


def route_array(
    model: Model,
    array: NDArray[Any],
    n_jobs: int | None = None,
    answers: NDArray[Any] | None = None,
) -> NDArray[Any]:
    """`route` for a matrix that the model `takes` as it is."""

    def batch(rows: slice) -> Floats:
        return np.asarray(array[rows], np.float64)

    places = np.arange(len(model.features))
    return _route(model, _Batches(len(array), batch, places), n_jobs, answers)


def route_sparse(model: Model, matrix: Matrix, answers: NDArray[Any] | None = None) -> NDArray[Any]:
    """`route_array` for a CSR matrix."""
    ends = leaves_of(_routes(model), matrix, np.arange(matrix.shape[0]))
    return ends if answers is None else answers[ends]


def paths(
    model: Model, ends: Ints, n_jobs: int | None = None
) -> tuple[NDArray[np.int64], Ints, NDArray[np.int64]]:
    """The parts of a CSR matrix that has a one for each node on the way to each of the `ends`."""
    bounds, parents = np.zeros(len(ends) + 1, np.int64), model.nodes["parent"].copy()
    np.cumsum((model.nodes["depth"] + np.int64(1)).take(ends), out=bounds[1:])
    ones, visited = np.empty(bounds[-1], np.int64), np.empty(bounds[-1], np.int32)

    def trace_share(share: range) -> None:
        own, traced = ends[share.start : share.stop], np.zeros(len(parents), np.int64)
        trace_paths(parents, own, bounds[share.start :], traced, visited)
        ones[bounds[share.start] : bounds[share.stop]] = 1

    with ThreadPool.for_work(len(visited), n_jobs) as pool:
        pool.share(trace_share, len(ends))
    return ones, visited, bounds


def _routes(model: Model) -> TreeArrays:
    return model.checked if model.method.stops else model.tree


class _Batches(NamedTuple):
    rows: int
    matrix: Callable[[slice], Floats]
    places: NDArray[np.int64]  # each feature's column in those matrices


def _route(
    model: Model, batches: _Batches, n_jobs: int | None, answers: NDArray[Any] | None
) -> NDArray[Any]:
    rows, tree = batches.rows, _routes(model)
    out = (
        np.empty(rows, np.int32)
        if answers is None
        else np.empty((rows, *answers.shape[1:]), answers.dtype)
    )

    def route_share(share: range) -> None:
        space = np.empty(min(len(share), _BATCH), np.int32)
        for start in range(share.start, share.stop, _BATCH):
            part = slice(start, min(start + _BATCH, share.stop))
            leaves = out[part] if answers is None else space[: part.stop - start]
            cells, row_step, column_step = flatten(batches.matrix(part))
            offsets, starts = batches.places * column_step, _row_starts(row_step)
            find_leaves(tree, cells, offsets, starts, leaves, model.steps)
            if answers is not None:
                answers.take(leaves, axis=0, out=out[part], mode="clip")

    if rows <= 4 * _BATCH:
        route_share(range(rows))
    else:
        with ThreadPool.for_work(rows * model.depth, n_jobs) as pool:
            pool.share(route_share, rows)
    return out


@lru_cache(maxsize=4)
def _row_starts(row_step: int) -> NDArray[np.int64]:
    return np.arange(_BATCH) * row_step


def value_reader(feature: Feature, column: Column) -> Callable[[slice], NDArray[Any]]:
    """A function that gives some rows' values as the tree's nodes compare them."""
    values = column.values
    if not feature.dtype.numeric:
        known = feature.codes(column.categories)
        codes = np.array([*known, np.nan])
        return lambda rows: codes[values[rows]]
    if feature.cuts:
        values = _cuts_reached(feature.cuts, values)
    elif column.blank is None:
        return lambda rows: values[rows]
    blank = column.is_blank()
    return lambda rows: np.where(blank[rows], np.nan, values[rows])


def _cuts_reached(cuts: tuple[int, ...], values: NDArray[Any]) -> NDArray[np.intp]:
    if values.dtype == np.int64:
        return np.array(cuts, np.int64).searchsorted(values, "right")
    # A float reaches an integer exactly when it reaches the first float that is not below it.
    floats = [np.nextafter(float(cut), np.inf) if float(cut) < cut else float(cut) for cut in cuts]
    return np.array(floats).searchsorted(values, "right")
