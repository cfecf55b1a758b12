"""How much each row matters."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from encina.errors import EncinaError, Option
from encina.learn.target import class_position
from encina.model.arrays import Floats
from encina.model.diagnostics import SetAside, Why
from encina.model.schema import DType, Target
from encina.options import Options
from encina.runtime.language import _, whole
from encina.table import Table

# A table of counts is written out row by row, so memory follows the counts.
MOST_COUNTED_ROWS, MOST_COUNTED_CELLS = 10_000_000, 50_000_000


def read_weights(table: Table, target: Target) -> Floats | None:
    if target.weight is None:
        return None
    column = table.column(target.weight)
    if column.dtype is not DType.NUMBER or column.is_blank().any():
        message = _("{column} gives the weights, so it needs a number on every row.")
        raise EncinaError(message.format(column=column.name))
    return checked_weights(column.values)


def given_weights(given: Any, rows: int) -> Floats | None:
    """From a number for each row, or one for them all."""
    if given is None:
        return None
    weights = checked_weights(given)
    if weights.shape not in ((), (rows,)):
        message = _("Give one weight for each of the {rows} rows.")
        raise EncinaError(message.format(rows=whole(rows)))
    return weights if weights.ndim else np.full(rows, weights)


def expanded(table: Table, name: str) -> NDArray[np.intp]:
    """Each row's position, as many times as the column `name` says."""
    column = table.column(name)
    counts = column.values
    sound = column.dtype is DType.NUMBER and not column.is_blank().any()
    if not (sound and np.isfinite(counts).all() and (counts >= 0).all() and not (counts % 1).any()):
        message = _(
            "{column} gives the counts, so it needs a whole number from 0 up on every row. "
            "For other amounts, use {fix}."
        )
        raise EncinaError(message, column=column.name, fix=Option("weight", column.name))
    total = counts.sum(dtype=np.float64)
    if not total:
        raise EncinaError(_("Every count in {column} is zero.").format(column=column.name))
    most = min(MOST_COUNTED_ROWS, MOST_COUNTED_CELLS // len(table.names))
    if total > most:
        message = _(
            "The counts in {column} add up to more than {most}, the limit for this table. "
            "Use {fix}, which gives the same gains."
        )
        fix = Option("weight", column.name)
        raise EncinaError(message, column=column.name, most=whole(most), fix=fix)
    return np.arange(table.rows).repeat(counts.astype(np.intp))


def counted(table: Table, set_aside: Iterable[SetAside]) -> Table:
    """A table to score a tree on, expanded if it has the column of counts that training had."""
    names = (table.find(entry.column) for entry in set_aside if entry.why is Why.COUNT)
    name = next(names, None)
    return table if name is None else table.take(expanded(table, name))


def checked_weights(given: Any) -> Floats:
    try:
        weights = np.asarray(given, np.float64)
    except TypeError, ValueError:
        weights = np.array(np.nan)
    most = weights.max(initial=0.0)
    if not (weights.min(initial=0.0) >= 0 and most < np.inf):
        raise EncinaError(_("Weights must be finite and not negative."))
    if not most:
        raise EncinaError(_("Every weight is zero. At least one row must weigh something."))
    return weights


def class_weights(options: Options, target: Target, rows: Floats) -> Floats:
    """The weight of a row of each class, given each one's `rows`."""
    setting = options.class_weight
    if setting == "balanced" and not target.numeric:
        return float(rows.mean()) / np.where(rows > 0, rows, 1.0)
    if not isinstance(setting, Mapping) or target.numeric:
        raise EncinaError(_('class_weight needs classes, and is "balanced" or a weight for each.'))
    if all(label in setting for label in target.classes):
        # The other labels may be rare classes that these rows happen to lack.
        setting = {label: setting[label] for label in target.classes}
    given = {class_position(target, label): weight for label, weight in setting.items()}
    weights = checked_weights([given.get(position, 1) for position in range(len(rows))])
    if options.assess and not weights.all():
        raise EncinaError(
            _("A class of weight zero would vanish from the score. Give it a little.")
        )
    return weights
