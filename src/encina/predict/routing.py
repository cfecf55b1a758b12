"""Use a model on other rows: send them to their leaves, and score them."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from encina.errors import EncinaError
from encina.kernels.arrays import flatten
from encina.kernels.routing import find_leaves
from encina.learn import metrics
from encina.learn.target import UNKNOWN_CLASS, all_blank, answers_of
from encina.learn.weights import read_weights, scale_of
from encina.model.arrays import Floats
from encina.model.model import Model
from encina.model.schema import Feature
from encina.model.statistics import Metrics
from encina.runtime import notices
from encina.runtime.language import _, ngettext, whole
from encina.runtime.threads import ThreadPool
from encina.table import Table
from encina.table.column import Column

# Rows are converted and routed in batches that stay in the processor's cache.
_BATCH = 8_192


def route(
    model: Model, table: Table, n_jobs: int | None = None, answers: NDArray[Any] | None = None
) -> NDArray[Any]:
    """The leaf of each row; or, given `answers` for every node, that leaf's."""
    features = [model.features[position] for position in model.used]
    readers = [_reader(feature, table.column_like(feature)) for feature in features]
    places = np.zeros(len(model.features), np.int64)
    places[list(model.used)] = range(len(features))

    def batch(rows: slice) -> Floats:
        matrix = np.empty((rows.stop - rows.start, len(readers)), order="F")
        for place, reader in enumerate(readers):
            matrix[:, place] = reader(rows)
        return matrix

    return _route(model, _Batches(table.rows, batch, places), n_jobs, answers)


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


class _Batches(NamedTuple):
    rows: int
    matrix: Callable[[slice], Floats]
    places: NDArray[np.int64]  # each feature's column in those matrices


def _route(
    model: Model, batches: _Batches, n_jobs: int | None, answers: NDArray[Any] | None
) -> NDArray[Any]:
    rows = batches.rows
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
            find_leaves(model.nodes, model.members, cells, offsets, starts, leaves, model.steps)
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


def _reader(feature: Feature, column: Column) -> Callable[[slice], NDArray[Any]]:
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


def tally_of(model: Model, table: Table) -> Floats:
    """The `judging.tally` of the rows whose answer is known."""
    target = model.target
    actual = answers_of(target, table.column_like(target.feature))
    leaves = route(model, table)
    weighed = target.weight is not None and table.find(target.weight) is not None
    weights = read_weights(table, target) if weighed else None
    known = ~np.isnan(actual) if target.numeric else (actual >= 0) | (actual == UNKNOWN_CLASS)
    if blanks := len(known) - int(np.count_nonzero(known)):
        message = ngettext(
            "{count} row has no value in {column} and was left out.",
            "{count} rows have no value in {column} and were left out.",
            blanks,
        )
        notices.note(message.format(count=whole(blanks), column=target.feature.name))
    answers = model.estimates[:, 0] if target.numeric else model.answers
    if weights is not None:
        # Only extreme weights are rescaled, so that the parts of one table agree on the unit.
        weights = weights[known] / scale_of(weights)
    scale = _scale(model)
    centre = float(model.estimates[0, 0]) / scale
    predicted = answers[leaves[known]] / scale
    return metrics.tally(target, actual[known] / scale, predicted, weights, centre)


def _scale(model: Model) -> float:
    return scale_of(model.estimates) if model.target.numeric else 1.0


def score_of(model: Model, tallied: Floats) -> Metrics:
    name = model.target.feature.name
    if not tallied[0].any():
        raise all_blank(name)
    if not model.target.numeric and (strange := int(tallied[0, -1].sum())):
        if not tallied[0, :-1].any():
            message = _("{column} holds none of the classes that the tree answers.")
            raise EncinaError(message.format(column=name))
        message = _("Rows of a class that training never saw count as wrong: {count}.")
        notices.note(message.format(count=whole(strange)))
    return metrics.judge(model.target, tallied, "given", _scale(model))


def evaluate(model: Model, table: Table) -> Metrics:
    return score_of(model, tally_of(model, table))
