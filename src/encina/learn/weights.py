"""How much each row matters."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from encina.errors import EncinaError
from encina.learn.target import class_position
from encina.model.arrays import Floats
from encina.model.schema import DType, Target
from encina.options import Options
from encina.runtime.language import _
from encina.table import Table


def read_weights(table: Table, target: Target) -> Floats | None:
    if target.weight is None:
        return None
    column = table.column(target.weight)
    if column.dtype is not DType.NUMBER or column.is_blank().any():
        message = _("{column} gives the weights, so it needs a number on every row.")
        raise EncinaError(message.format(column=column.name))
    return checked_weights(column.values)


def checked_weights(given: Any) -> Floats:
    try:
        weights = np.asarray(given, np.float64)
    except (TypeError, ValueError):
        weights = np.array(np.nan)
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise EncinaError(_("Weights must be finite and not negative."))
    if not weights.any():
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
