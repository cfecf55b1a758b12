"""Use a model on other rows: send them to their leaves, doubt them, and score them."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from encina import notices
from encina.errors import EncinaError
from encina.evidence import Score
from encina.kernels.arrays import flatten
from encina.kernels.routing import find_leaves
from encina.language import _, ngettext, rounded, whole
from encina.learn import judging
from encina.learn.target import UNKNOWN_CLASS, answers_of
from encina.learn.truth import read_weights
from encina.model import Model
from encina.nodes import Floats
from encina.schema import Feature, Kind
from encina.table import Table, read
from encina.table.column import Column
from encina.threads import Crew

# Rows are converted and routed in batches that stay in the processor's cache.
_BATCH = 8_192
# Fewer rows than this can be blank, or close together, by coincidence.
_FEWEST_BLANK, _FEWEST_NARROW = 5, 8
_GLIMPSE = 5_000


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
    """`route` for a matrix whose columns are the model's features, in order."""
    if array.ndim != 2 or array.shape[1] != len(model.features):
        message = _("The array needs one column for each of the tree's {count}, in order.")
        raise EncinaError(message.format(count=len(model.features)))
    if array.dtype.kind not in "fiub" or not model.plain_numbers:
        columns = {feature.name: array[:, i] for i, feature in enumerate(model.features)}
        return route(model, read(columns), n_jobs, answers)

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
        with Crew.for_work(rows * model.depth, n_jobs) as crew:
            crew.map(route_share, crew.shares(rows))
    return out


@lru_cache(maxsize=4)
def _row_starts(row_step: int) -> NDArray[np.int64]:
    return np.arange(_BATCH) * row_step


def _reader(feature: Feature, column: Column) -> Callable[[slice], NDArray[Any]]:
    """A function that gives some rows' values as the tree's nodes compare them."""
    values = column.values
    if not feature.kind.ordered:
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


class Doubt(NamedTuple):
    column: str
    message: str
    fatal: bool


class Seen(NamedTuple):
    """What a table holds in one of the tree's columns."""

    rows: int
    filled: int
    low: float
    high: float
    known: int  # rows whose category training saw


def seen_in(feature: Feature, column: Column) -> Seen:
    values, rows = column.values, len(column.values)
    blank = column.is_blank()
    values = values[~blank] if blank.any() else values
    if not len(values):
        return Seen(rows, 0, np.inf, -np.inf, 0)
    if feature.kind.ordered:
        return Seen(rows, len(values), float(values.min()), float(values.max()), len(values))
    known = np.array(feature.codes(column.categories))[values] >= 0
    return Seen(rows, len(values), np.inf, -np.inf, int(np.count_nonzero(known)))


def doubts(model: Model, table: Table) -> list[Doubt]:
    """Signs that the table's columns do not mean what they meant in training."""
    if table.rows < _FEWEST_BLANK:
        return []
    features = [model.features[position] for position in model.used]
    glimpse = np.arange(0, table.rows, table.rows // _GLIMPSE + 1)

    def doubt(feature: Feature) -> Doubt | None:
        column = table.column_like(feature)
        # A column on another scale, or left blank, shows in any even spread of its rows.
        if len(glimpse) < table.rows and not doubt_about(
            model, feature, seen_in(feature, column.take(glimpse))
        ):
            return None
        return doubt_about(model, feature, seen_in(feature, column))

    return [found for found in map(doubt, features) if found]


def doubt_about(model: Model, feature: Feature, seen: Seen) -> Doubt | None:
    name = feature.name
    if seen.rows < _FEWEST_BLANK:
        return None
    if not seen.filled:
        if (feature.blanks / model.rows(0)) ** seen.rows > 0.01:
            return None
        message = _(
            "The tree asks about {column}, which was filled in training and is blank on every "
            "row here. Fill it in, or grow a tree with --ignore {column}."
        )
        return Doubt(name, message.format(column=name), fatal=True)
    if not seen.known and seen.filled >= _FEWEST_BLANK:
        message = _("No value of {column} was seen in training. Is it written another way now?")
        return Doubt(name, message.format(column=name), fatal=False)
    if feature.kind is Kind.NUMBER and _rescaled(feature, seen):
        message = _(
            "{column} ran from {low} to {high} in training and runs from {new_low} to {new_high} "
            "here. Is it on the same scale?"
        )
        ends = map(rounded, (feature.low or 0, feature.high or 0, seen.low, seen.high))
        fields = dict(zip(("low", "high", "new_low", "new_high"), ends, strict=True))
        return Doubt(name, message.format(column=name, **fields), fatal=False)
    return None


def _rescaled(feature: Feature, seen: Seen) -> bool:
    if feature.low is None or feature.high is None or not np.isfinite([seen.low, seen.high]).all():
        return False
    span = feature.high - feature.low
    if seen.high > feature.high + 0.8 * span or seen.low < feature.low - 0.8 * span:
        return True
    # In a column with a long tail, a few rows seldom come near its top.
    spread_out = feature.upper is not None and feature.upper > seen.high
    return seen.filled >= _FEWEST_NARROW and spread_out and seen.high <= 0.6 * feature.high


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
    weights = None if weights is None else weights[known]
    centre = float(model.estimates[0, 0])
    return judging.tally(target, actual[known], answers[leaves[known]], weights, centre)


def score_of(model: Model, tallied: Floats) -> Score:
    name = model.target.feature.name
    if not tallied[0].any():
        raise EncinaError(_("{column} is blank on every row.").format(column=name))
    if not model.target.numeric and (strange := int(tallied[0, -1].sum())):
        if not tallied[0, :-1].any():
            message = _("{column} holds none of the classes that the tree answers.")
            raise EncinaError(message.format(column=name))
        message = _("Rows of a class that training never saw count as wrong: {count}.")
        notices.note(message.format(count=whole(strange)))
    return judging.judge(model.target, tallied, "given")


def evaluate(model: Model, table: Table) -> Score:
    return score_of(model, tally_of(model, table))
