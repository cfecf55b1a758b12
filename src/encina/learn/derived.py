"""Columns that are computed from the target, and targets that are computed from columns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from encina.model.arrays import Floats
from encina.model.diagnostics import Why
from encina.model.schema import DType, Target
from encina.table import Table
from encina.table.column import Column

# The search looks at no more than this many rows and columns.
_MOST_ROWS, _MOST_COLUMNS = 400, 60
# A formula must hold on this many rows more than it has terms.
_SPARE_ROWS = 10
_FEWEST_FOR_BANDS = 30
# What a formula may leave of its result's variance: outright, and if that is only rounding.
_EXACT, _ROUNDED = 1e-3, 0.05
# A formula leaves less than this of the target's variance, even if it is a small part of a total.
_MOST_UNEXPLAINED = 0.25


class Derived(NamedTuple):
    columns: tuple[str, ...] = ()  # computed from the target
    sources: tuple[str, ...] = ()  # the target is computed from these


class _Formula(NamedTuple):
    """`values @ weights` is constant. The target is the first term."""

    terms: NDArray[np.intp]  # positions among the columns tried
    weights: Floats
    values: Floats  # [row, term]


def derived_among(table: Table, target: Target, columns: Sequence[Column]) -> Derived:
    if not target.numeric and target.condition is None and target.feature.dtype is not DType.CODE:
        return Derived()
    earlier = set(table.names[: table.names.index(table.require(target.feature.name))])
    place = sum(column.name in earlier for column in columns)
    with np.errstate(over="ignore", invalid="ignore"):
        return _find(target, table.column(target.feature.name), columns, place)


def with_derived(
    judged: dict[str, Why], derived: Derived, allowed: Sequence[Column]
) -> tuple[dict[str, Why], tuple[str, ...]]:
    """All the reasons to set columns aside, and the columns that the target is computed from."""
    names = {column.name for column in allowed} - judged.keys()
    if names - set(derived.columns):
        judged = judged | dict.fromkeys(derived.columns, Why.DERIVED)
    return judged, derived.sources if len(derived.sources) > 1 and names.issuperset(
        derived.sources
    ) else ()


def _find(target: Target, own: Column, columns: Sequence[Column], place: int) -> Derived:
    """`own` is the target's column, which comes before `columns[place]` in the table."""
    if own.dtype is not DType.NUMBER:
        return Derived()
    rows = np.flatnonzero(~own.is_blank())
    rows = rows[np.unique(np.linspace(0, len(rows) - 1, min(len(rows), _MOST_ROWS)).astype(int))]
    answers = own.values[rows].astype(np.float64)
    if len(rows) < _SPARE_ROWS + 2 or not np.isfinite(answers).all() or len(set(answers)) < 4:
        return Derived()
    # What is computed comes after what it is computed from.
    later = {column.name: at >= place for at, column in enumerate(columns)}
    order = np.argsort(answers, stable=True)
    found = [
        column.name
        for column in columns
        if _follows(answers[order], column, rows[order], later[column.name])
    ]
    numbers = [one for one in columns if one.dtype is DType.NUMBER and one.name not in found]
    values = np.column_stack([answers, *(one.values[rows] for one in numbers)])
    values[~np.isfinite(values)] = np.nan
    names, sources = [own.name, *(one.name for one in numbers)], list[str]()
    while not sources and (formula := _any_formula(values)):
        terms = [names[at] for at in formula.terms]
        result = _result(formula, [later[name] for name in terms[1:]], target)
        if result:
            found.append(terms[result])
            values[:, formula.terms[result]] = np.nan
        else:
            sources = terms[1:]
    return Derived(tuple(found), tuple(sources))


def _follows(answers: Floats, column: Column, rows: NDArray[np.intp], later: bool) -> bool:
    """Whether the column is bands of the ascending `answers`, or a rising or falling function."""
    values = column.values[rows]
    changes = values[1:] != values[:-1]
    dated = column.dtype in (DType.DATE, DType.MOMENT)
    if len(rows) < _FEWEST_FOR_BANDS or dated or not changes.any():
        return False
    gaps = np.diff(answers)
    if (changes & (gaps == 0)).any() or column.is_blank()[rows].any():
        return False
    if column.dtype.numeric:
        steps = np.sign(np.diff(values)[changes])
        if (steps != steps[0]).any():
            return False
    elif changes.sum() != len(np.unique(values)) - 1:
        return False
    if 2 * changes.sum() > np.count_nonzero(gaps):
        return later and column.dtype is DType.NUMBER
    # Bands cut from the target meet with no gap. A cause's groups have gaps between them.
    return bool(np.median(gaps[changes]) <= np.quantile(gaps[~changes & (gaps > 0)], 0.98) * 1.001)


def _any_formula(values: Floats) -> _Formula | None:
    """A sum, on the rows with no blank or with blanks as zero; or else a product."""
    blank = np.isnan(values)
    mostly = blank.mean(axis=0) < 0.3
    complete = ~blank[:, mostly].any(axis=1)
    filled = np.where(mostly, values, 0.0)[complete]
    formula = _formula(filled)
    if formula is None and blank[:, ~blank.all(axis=0)].any():
        formula = _formula(np.nan_to_num(values))
    positive = filled.min(axis=0, initial=1) > 0
    if formula is None and positive[0]:
        formula = _formula(np.log(np.where(positive, filled, 1.0)))
    return formula


def _formula(values: Floats) -> _Formula | None:
    """Regress the target on the columns, drop those that add nothing, and see if it is exact."""
    if len(values) < _SPARE_ROWS + 2:
        return None
    scaled = values / np.maximum(np.abs(values).max(axis=0), 1e-300)
    scaled = scaled - scaled.mean(axis=0)
    lengths = np.sqrt(np.square(scaled).sum(axis=0))
    varied = lengths > 1e-9
    if not varied[0]:
        return None
    scaled /= np.where(varied, lengths, np.inf)
    nearest = np.argsort(-np.abs(scaled[:, 0] @ scaled[:, 1:]), stable=True) + 1
    most = min(_MOST_COLUMNS, len(values) - _SPARE_ROWS)
    terms = np.append(0, np.sort(nearest[varied[nearest]][:most]))
    gram = scaled[:, terms].T @ scaled[:, terms] + 1e-10 * np.eye(len(terms))
    kept, inverse = _needed(gram, 0, len(values))
    # Rounding is in the result, the term that the others explain best. So regress that instead.
    if result := int(kept[inverse.diagonal().argmax()]):
        kept, inverse = _needed(gram, result, len(values))
    if len(kept) < 2 or kept[0]:
        return None
    terms, weights = terms[kept], inverse[inverse.diagonal().argmax()]
    weights, spreads = weights / weights[0], (lengths * np.abs(values).max(axis=0))[terms]
    formula = _Formula(terms, weights * (spreads[0] / spreads), values[:, terms])
    return formula if _exact(formula, weights, scaled[:, terms]) else None


def _needed(gram: Floats, explained: int, rows: int) -> tuple[NDArray[np.intp], Floats]:
    """Backward elimination: the terms that stay, and the inverse of their correlations."""
    kept = np.arange(len(gram))
    while True:
        inverse, at = np.linalg.inv(gram[np.ix_(kept, kept)]), int(kept.searchsorted(explained))
        if inverse[at, at] < 1 / _MOST_UNEXPLAINED:
            return kept[[at]], np.ones((1, 1))
        # The share of the remaining variance that each term removes.
        partial = np.square(inverse[at]) / (inverse[at, at] * inverse.diagonal())
        if partial.min() > max(0.1, 16 / (16 + rows - len(kept))):
            return kept, np.asarray(inverse, np.float64)
        kept = np.delete(kept, partial.argmin())


def _exact(formula: _Formula, weights: Floats, scaled: Floats) -> bool:
    """Whether its largest term is the sum of the rest, but for rounding and a few corrections."""
    largest = int(np.abs(weights).argmax())
    misses = np.square(scaled @ weights / weights[largest])
    left = float(np.sort(misses)[: len(misses) * 19 // 20].mean()) * len(misses)
    if left < _EXACT:
        return True
    result = formula.values[:, largest]
    step = np.diff(np.unique(result)).min() / np.ptp(result)
    rounding = step * step / 12 / (result / np.ptp(result)).var()
    # With two terms, a strong predictor would pass for a rounded copy.
    return bool(len(weights) > 2 and left < min(1.1 * rounding, _ROUNDED))


def _result(formula: _Formula, later: Sequence[bool], target: Target) -> int:
    """Which term is computed from the others. `later` says which columns follow the target."""
    weights, values = formula.weights, formula.values
    if len(weights) == 2:
        return int(later[0] or target.condition is not None)
    against = np.flatnonzero(weights < 0)
    if len(against) == 1:
        # A total, with the target among its parts. Otherwise the target is a difference.
        total = int(against[0])
        shares = np.delete(weights, total) / -weights[total]
        plain = abs(shares.sum() - 1) < 0.03 or np.ptp(shares) < 0.03 * shares.max()
        parts = np.delete(values, total, axis=1)
        agree = np.corrcoef(parts / np.abs(parts).max(axis=0), rowvar=False)[0].min() > -0.3
        if (later[total - 1] and (agree or not all(later))) or (plain and agree):
            return total
    # With terms on both sides of the target, the last was added afterwards.
    return len(later) if later[-1] and not later[0] else 0
