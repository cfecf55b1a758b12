"""The rows' true answers and weights, and their sums over any grouping of the rows."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from encina.errors import EncinaError
from encina.learn.target import class_position
from encina.model import impurity
from encina.model.arrays import Floats
from encina.model.schema import DType, Target
from encina.model.statistics import NodeStats
from encina.options import Options
from encina.runtime.language import _
from encina.table import Table


@dataclass(frozen=True, eq=False)
class Truth:
    """Answers and weights in working units, chosen so that no sum can overflow or vanish.

    Its *totals* for a group are, for classes, the rows of each class and then the weight of each.
    For a number they are the rows, the weight, and the weighted deviations from `centre` and
    their squares. Totals of separate rows can be added.
    """

    values: NDArray[Any]  # int32 class positions, or numbers divided by `scale`
    classes: int  # 0 for a numeric target
    weights: Floats | None = None  # divided by `weight_scale`, their mean
    scale: float = 1.0
    weight_scale: float = 1.0
    centre: float = 0.0
    # Unequal weights inflate what chance can gain by this much: the mean of their squares.
    inflation: float = 1.0

    @classmethod
    def of(cls, values: NDArray[Any], classes: int, weights: Floats | None) -> "Truth":
        weight_scale = inflation = 1.0
        if weights is not None:
            # Rounding would make a group of rows far lighter than this weigh nothing.
            heaviest = float(weights.max())
            relative = np.maximum(weights / heaviest, 1e-150)
            weight_scale = heaviest * float(relative.mean())
            weights = None if relative.min() == 1 else relative / relative.mean()
            inflation = float(np.square(relative).mean() / relative.mean() ** 2)
        if classes:
            return cls(values.astype(np.int32), classes, weights, 1.0, weight_scale, 0.0, inflation)
        scale = scale_of(values)
        values = values / scale
        return cls(values, 0, weights, scale, weight_scale, float(values.mean()), inflation)

    def totals(self, rows: NDArray[np.integer], groups: NDArray[np.integer], count: int) -> Floats:
        """The totals of `count` groups, where `rows[i]` is in `groups[i]`."""
        values = self.values[rows]
        weights = None if self.weights is None else self.weights[rows]
        if self.classes:
            cells, size = groups * np.int64(self.classes) + values, count * self.classes
            counts = np.bincount(cells, minlength=size).reshape(count, -1)
            heft = counts if weights is None else np.bincount(cells, weights, size)
            return np.concatenate([counts, heft.reshape(count, -1)], axis=1, dtype=np.float64)
        deviations = values - self.centre
        weighted = deviations if weights is None else weights * deviations
        amounts = (None, weights, weighted, weighted * deviations)
        sums = [np.bincount(groups, amount, count) for amount in amounts]
        return np.stack(sums, axis=1, dtype=np.float64)

    def squared_errors(self, totals: Floats, answers: Floats) -> Floats:
        """Each group's loss when a numeric target is given these answers."""
        _rows, weight, deviations, squares = totals.T
        offsets = answers - self.centre
        errors: Floats = np.maximum(squares - (2 * deviations - offsets * weight) * offsets, 0)
        return errors

    def group(self, totals: Floats) -> NodeStats:
        """One group's totals, in the user's units."""
        numbers = totals.tolist()
        if self.classes:
            counts, weights = numbers[: self.classes], numbers[self.classes :]
            weight = math.fsum(weights)
            return NodeStats(
                rows=round(sum(counts)),
                weight=weight * self.weight_scale,
                counts=tuple(map(round, counts)),
                shares=tuple(share / (weight or 1) for share in weights),
                entropy=impurity.entropy(weights),
                gini=impurity.gini(weights),
                inflation=self.inflation,
            )
        rows, weight, deviations, squares = numbers
        error = max(squares + impurity.mean_cost(weight, deviations), 0.0)
        return NodeStats(
            rows=round(rows),
            weight=weight * self.weight_scale,
            entropy=error / (weight or 1) * self.scale * self.scale,
            mean=(self.centre + deviations / (weight or 1)) * self.scale,
            inflation=self.inflation,
        )


def scale_of(values: Floats) -> float:
    """A power of two that brings extreme values into a safe range. It changes no digit."""
    exponent = math.frexp(float(np.abs(values).max()))[1] - 1
    return 1.0 if abs(exponent) < 64 else math.ldexp(1.0, exponent)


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
