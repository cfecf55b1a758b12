"""Score a model on rows whose answer is known."""

from dataclasses import replace

import numpy as np

from encina.errors import EncinaError
from encina.learn.criteria import Criterion, Targets, criterion_for
from encina.learn.criteria.base import scale_of
from encina.learn.target import all_blank, answers_of
from encina.learn.weights import read_weights
from encina.model.arrays import Floats
from encina.model.model import Model
from encina.model.statistics import Metrics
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


def tally_of(model: Model, table: Table) -> Floats:
    """The `Criterion.tally` of the rows whose answer is known."""
    target, criterion = model.target, _criterion(model)
    actual = answers_of(target, table.column_like(target.feature))
    leaves, known = route(model, table), criterion.known(actual)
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
        # Only extreme weights are rescaled, for the same reason.
        weights = weights[known] / scale_of(weights)
    answers = criterion.answers(model.estimates / criterion.scale)
    return criterion.tally(
        Targets(actual[known] / criterion.scale, weights), answers[leaves[known]]
    )


def metrics_of(model: Model, tally: Floats) -> Metrics:
    name = model.target.feature.name
    if not tally[0].any():
        raise all_blank(name)
    if model.target.classes and (strange := int(tally[0, -1].sum())):
        if not tally[0, :-1].any():
            message = _("{column} holds none of the classes that the tree answers.")
            raise EncinaError(message, column=name)
        message = _("Rows of a class that training never saw count as wrong: {count}.")
        notices.note(message.format(count=whole(strange)))
    return _criterion(model).metrics(tally, "given")


def evaluate(model: Model, table: Table) -> Metrics:
    return metrics_of(model, tally_of(model, table))
