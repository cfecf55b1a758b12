"""Score a model on rows whose answer is known."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from encina.errors import EncinaError
from encina.learn.auc import RiskCounts, with_auc
from encina.learn.criteria import Criterion, Targets, criterion_for
from encina.learn.criteria.base import scale_of
from encina.learn.evaluation import HeldOut
from encina.learn.target import all_blank, answers_of
from encina.learn.weights import read_weights
from encina.model.arrays import Floats, Ints
from encina.model.model import Model
from encina.model.statistics import Metrics
from encina.predict.predictor import Predictor
from encina.predict.routing import route
from encina.runtime import notices
from encina.runtime.language import _, ngettext, whole
from encina.table import Table


def _criterion(model: Model) -> Criterion:
    """Its units come from the model alone, so that the parts of one table agree on them."""
    criterion, scale = (
        criterion_for(model.target, model.method.criterion),
        scale_of(model.estimates),
    )
    return replace(criterion, scale=scale, centre=float(model.estimates[0, 0]) / scale)


class Outcomes(NamedTuple):
    """The rows of a table whose answer is known."""

    rows: NDArray[np.intp]
    actual: Targets  # in the target's own units


def outcomes_of(model: Model, table: Table) -> Outcomes:
    target = model.target
    actual = answers_of(target, table.column_like(target.feature))
    known = _criterion(model).known(actual)
    weighed = target.weight is not None and table.find(target.weight) is not None
    weights = read_weights(table, target) if weighed else None
    if blanks := len(known) - int(np.count_nonzero(known)):
        message = ngettext(
            "{count} row has no value in {column} and was left out.",
            "{count} rows have no value in {column} and were left out.",
            blanks,
        )
        notices.note(message.format(count=whole(blanks), column=target.feature.name))
    if weights is not None:
        # Extreme weights are rescaled, so that their sums and squares stay finite.
        weights = weights[known] / scale_of(weights)
    return Outcomes(np.flatnonzero(known), Targets(actual[known], weights))


def score_rows(model: Model, actual: Targets, ends: Ints, risks: Floats | None) -> HeldOut:
    """From each row's true answer, the node where it ends and its risk."""
    criterion = _criterion(model)
    answers = criterion.answers(model.estimates / criterion.scale)
    tally = criterion.tally(actual._replace(values=actual.values / criterion.scale), answers[ends])
    if risks is None:
        return HeldOut(tally)
    return HeldOut(
        tally, RiskCounts.of(risks, actual.values == model.target.watched, actual.weights)
    )


def score_table(model: Model, table: Table) -> HeldOut:
    (rows, actual), ends = outcomes_of(model, table), route(model, table)
    risks = None if model.target.watched is None else Predictor(model).risk(table, ends)[rows]
    return score_rows(model, actual, ends[rows], risks)


def metrics_of(model: Model, scored: HeldOut) -> Metrics:
    name, tally = model.target.feature.name, scored.tally
    if not tally[0].any():
        raise all_blank(name)
    if model.target.classes and (strange := int(tally[0, -1].sum())):
        if not tally[0, :-1].any():
            message = _("{column} holds none of the classes that the tree answers.")
            raise EncinaError(message, column=name)
        message = _("Rows of a class that training never saw count as wrong: {count}.")
        notices.note(message.format(count=whole(strange)))
    return measured(model, scored)


def measured(model: Model, scored: HeldOut) -> Metrics:
    metrics = _criterion(model).metrics(scored.tally, "given")
    return with_auc(metrics, [scored.risks] if scored.risks else [], model.target)


def evaluate(model: Model, table: Table) -> Metrics:
    return metrics_of(model, score_table(model, table))
