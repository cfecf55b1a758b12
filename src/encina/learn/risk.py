"""Learn the additive score that breaks a tree's ties: forward selection, then ridge regression."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from encina.kernels.arrays import flatten
from encina.kernels.risk import add_curves, curves_of
from encina.learn.backend import Backend
from encina.learn.dataset import Dataset
from encina.learn.row_sample import RowSample, draw
from encina.model.arrays import Floats, TreeArrays
from encina.model.risk import Term
from encina.model.schema import DType, Feature, Scale
from encina.model.sensitive import is_sensitive
from encina.model.splits import YES

_MOST_TERMS, _MOST_EXTRA = 12, 6  # in all, and on columns that the tree does not ask about
_MOST_ROWS = 6_000
# A number's curve is steepest at one of these quantiles, and this many typical deviations wide.
_CURVES = ((0.5, 2.0), (0.1, 1.0), (0.9, 1.0))
# Differences within leaves are what it must order, but they mislead when rows are few. With this
# many rows, half of each leaf's mean is taken away.
_ROWS_FOR_WITHIN = 2_000
_FEWEST_ALIKE = 5  # rows of one category, or blanks, that can earn points of their own
_MOST_CATEGORIES = 30
_PRIOR_ROWS = 10  # a category's mean leans on everyone's as if it had this many more rows
# Akaike's price for a parameter, as a chi-squared statistic. A term with only that much evidence
# gets half its weight.
_LEAST_EVIDENCE = 2.0


class _Candidate(NamedTuple):
    column: int
    term: Term  # at a weight of one
    parameters: int = 1
    rises: bool = False  # whether its points rise with the column


def learn_terms(data: Backend, tree: TreeArrays) -> tuple[Term, ...]:
    """For the watched class, or a number. No term is on a sensitive column."""
    target = data.dataset.criterion.target
    if not target.numeric and target.watched is None:
        return ()
    sample = draw(data, tree, _MOST_ROWS)
    weights = sample.weights / sample.weights.sum()
    outcome = _outcome(sample, target.watched)
    outcome -= weights @ outcome
    candidates, design = _candidates(data.dataset, sample, outcome)
    if not candidates or not outcome.any():
        return ()
    design -= (design @ weights)[:, None]
    rows = 1 / np.square(weights).sum()
    ends, within = sample.ends(tree), rows / (rows + _ROWS_FOR_WITHIN)
    shares = within / np.maximum(np.bincount(ends, weights), 1e-300)
    for line in (outcome, *design):
        line -= (np.bincount(ends, weights * line) * shares).take(ends)
    design *= np.sqrt(weights)
    asked = np.isin([one.column for one in candidates], tree.splits["column"][~tree.is_leaf])
    limits = data.dataset.options.monotonic or {}
    signs = np.array([one.rises * limits.get(one.term.column, 0) for one in candidates])
    chosen = _select(design, outcome * np.sqrt(weights), rows, candidates, asked, signs)
    return _terms(candidates, chosen)


def scores_of(terms: Sequence[Term], dataset: Dataset, sample: RowSample) -> Floats:
    """The sum of the terms' points, for each row."""
    scores = np.zeros(len(sample.answers))
    for term in terms:
        column = dataset.encoding.positions[term.column]
        values, categories = (
            _values(dataset, sample, column),
            dataset.encoding.features[column].categories,
        )
        scores += _points(term, values, categories)
    return scores


def _points(term: Term, values: Floats, categories: Sequence[str]) -> Floats:
    if categories:
        points = np.array([*(term.points.get(name, 0.0) for name in categories), term.blank])
        return points[np.where(values == values, values, -1).astype(np.intp)]
    points = np.zeros(len(values))
    add_curves(flatten(values[:, None])[0], 1, curves_of([(0, term)]), points)
    return points


def _values(dataset: Dataset, sample: RowSample, column: int) -> Floats:
    values: Floats = sample.cells[column]
    levels = dataset.encoding.levels.get(column)
    if levels is None or not dataset.encoding.features[column].dtype.numeric:
        return values
    return np.append(levels, np.nan)[np.where(values == values, values, -1).astype(np.intp)]


def _outcome(sample: RowSample, watched: int | None) -> Floats:
    """A number counts by its rank, so that a wild one decides nothing."""
    numbers = sample.answers
    if len(sample.margins):
        numbers = sample.margins if watched == YES else -sample.margins
    elif watched is not None:
        return np.array(numbers == watched, np.float64)
    _distinct, picks, counts = np.unique(numbers, return_inverse=True, return_counts=True)
    return np.asarray((counts.cumsum() - counts / 2)[picks] / len(picks))


def _candidates(
    dataset: Dataset, sample: RowSample, outcome: Floats
) -> tuple[list[_Candidate], Floats]:
    """The terms on offer, and their points as [candidate, row]."""
    found, lines = [], []
    for column, feature in enumerate(dataset.encoding.features):
        levels = dataset.encoding.levels.get(column)
        if is_sensitive(feature.name, feature.categories):
            continue
        values = _values(dataset, sample, column)
        if feature.categories:
            offered = [_by_category(column, feature, values, outcome, sample.weights)]
            if feature.scale is Scale.ORDINAL:
                offered.append(_Candidate(column, _by_level(feature, values), rises=True))
        elif feature.dtype is DType.NUMBER and (levels is None or levels.dtype != np.int64):
            offered = _by_number(column, feature.name, values)
        else:
            continue  # a date's points would only grow with the years
        found += offered
        lines += [_points(one.term, values, feature.categories) for one in offered]
    return found, np.array(lines)


def _by_number(column: int, name: str, values: Floats) -> list[_Candidate]:
    """Curves to choose one from, and points for a blank. They are rounded: no row's own value."""
    blanks, found = np.count_nonzero(values != values), []
    if _FEWEST_ALIKE <= blanks <= len(values) - _FEWEST_ALIKE:
        found.append(_Candidate(column, Term(name, blank=1.0)))
    some = values[:: len(values) // 1000 + 1]
    some = np.sort(some[abs(some) < 1e299])
    offsets = np.sort(abs(some - some[len(some) // 2 :][:1]))
    offsets = offsets[offsets.searchsorted(1e-290) :]
    if len(offsets) < 3:
        return found
    # Any curve through two values gives the same order.
    for quantile, width in _CURVES[: 1 if offsets[0] == offsets[-1] else None]:
        spread = float(f"{width * offsets[len(offsets) // 2]:.2g}")
        digits = 1 - math.floor(math.log10(spread))
        centre = round(float(some[int(len(some) * quantile)]), digits)
        if 0 < np.count_nonzero(values == centre) < 3:
            centre = round(centre + 0.5 * 10.0**-digits, digits + 1)
        term = Term(name, weight=1.0, centre=centre, spread=spread)
        found.append(_Candidate(column, term, 1 if quantile == 0.5 else 2, rises=True))
    return found


def _by_level(feature: Feature, codes: Floats) -> Term:
    """Even steps along a scale, so that a level which training lacked still has its place."""
    ranked = codes[codes >= feature.unranked]
    middle = float(ranked.mean()) if len(ranked) else 0.0
    levels = list(enumerate(feature.categories))[feature.unranked :]
    return Term(feature.name, points={name: code - middle for code, name in levels})


def _by_category(
    column: int, feature: Feature, codes: Floats, outcome: Floats, weights: Floats
) -> _Candidate:
    """Each common category's shrunk mean; on a scale, only for what is off it."""
    name, categories = feature.name, feature.categories
    size = len(categories) + 1
    groups = np.where(codes == codes, codes, size - 1).astype(np.intp)
    rows, weight = np.bincount(groups, minlength=size), np.bincount(groups, weights, size)
    means = np.bincount(groups, weights * outcome, size) / np.maximum(weight, 1e-300)
    means *= rows / (rows + _PRIOR_ROWS)
    if feature.scale is Scale.ORDINAL:
        rows[feature.unranked : -1] = 0
    elif feature.pooled:
        rows[-2] = 0  # rare categories have nothing in common, and get no points
    commonest = np.argsort(-rows, kind="stable")[:_MOST_CATEGORIES]
    kept = sorted(commonest[rows[commonest] >= _FEWEST_ALIKE].tolist())
    points = {categories[code]: float(means[code]) for code in kept if code < size - 1}
    term = Term(name, blank=float(means[-1]) if size - 1 in kept else 0.0, points=points)
    return _Candidate(column, term, max(len(kept) - 1, 1))


def _select(
    design: Floats,
    outcome: Floats,
    rows: float,
    candidates: Sequence[_Candidate],
    asked: NDArray[np.bool_],
    signs: NDArray[np.int64],
) -> dict[int, float]:
    """The chosen candidates' weights, strongest evidence first. None goes against its sign."""
    columns = np.array([one.column for one in candidates])
    curves = np.array([bool(one.term.weight) for one in candidates])
    # Whatever was fitted or chosen on these very rows is flattered by them.
    flattery = 1.5 * (np.array([one.parameters for one in candidates]) - 1)
    sizes = np.einsum("cr,cr->c", design, design)
    # What is left of each candidate, and of its product with the outcome, beside those chosen.
    left, products, error = sizes.copy(), design @ outcome, float(outcome @ outcome)
    basis, evidence, extra = np.empty((0, len(sizes))), dict[int, float](), set[int]()
    while len(evidence) < _MOST_TERMS and error > 1e-12:
        gains = np.where(left > 1e-3 * sizes + 1e-18, products**2 / np.maximum(left, 1e-300), 0)
        merits = np.round(gains / error * rows - flattery, 6)
        merits[products * signs < 0] = 0
        if len(extra) == _MOST_EXTRA:
            merits[~asked & ~np.isin(columns, list(extra))] = 0
        best = int(merits.argmax())
        # Any order is better than the order of the file, so the first term needs no evidence.
        if merits[best] <= (_LEAST_EVIDENCE if evidence else 0):
            break
        evidence[best] = float(merits[best])
        extra |= set() if asked[best] else {int(columns[best])}
        # One curve to a column, so that its points only rise or only fall.
        flattery[curves & curves[best] & (columns == columns[best])] = np.inf
        direction = (design @ design[best] - basis[:, best] @ basis) / math.sqrt(left[best])
        products = products - direction * products[best] / math.sqrt(left[best])
        basis, left, error = np.vstack([basis, direction]), left - direction**2, error - gains[best]
    chosen = design[list(evidence)]
    ridge = sizes[list(evidence)] * _LEAST_EVIDENCE / np.array([*evidence.values()])
    weights = np.linalg.solve(chosen @ chosen.T + np.diag(ridge), chosen @ outcome)
    found = zip(evidence, weights.tolist(), strict=True)
    return {at: weight for at, weight in found if weight * signs[at] >= 0}


def _terms(candidates: Sequence[_Candidate], weights: dict[int, float]) -> tuple[Term, ...]:
    """One term for each column, scaled so that together they stay between -1 and 1."""
    total = sum(abs(weight) * candidates[at].term.most for at, weight in weights.items())
    terms: dict[str, Term] = {}
    for at, weight in weights.items():
        new, factor = candidates[at].term, 0.99 * weight / total
        term = terms.get(new.column, Term(new.column))
        if new.weight:
            term = replace(new, weight=_short(factor), blank=term.blank)
        else:
            points = {name: _short(one * factor) for name, one in new.points.items()}
            blank = term.blank + _short(new.blank * factor)
            term = replace(term, blank=blank, points={**term.points, **points})
        terms[new.column] = term
    return tuple(terms.values())


def _short(number: float) -> float:
    return float(f"{number:.3g}") + 0.0
