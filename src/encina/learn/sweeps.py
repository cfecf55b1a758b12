"""Gain at thresholds all along one ordered column."""

from collections.abc import Sequence

import numpy as np

from encina.kernels.thresholds import threshold_between
from encina.learn.growth import Asked
from encina.learn.node_data import Place
from encina.learn.pins import place_blanks
from encina.model.arrays import NODE
from encina.model.splits import Form
from encina.model.statistics import ScoredSplit, Sweep

MOST_LISTED = 200
_MOST_CHARTED, _MOST_COLUMNS = 60, 4


def along(place: Place, best: np.void, most: int = MOST_LISTED) -> list[ScoredSplit]:
    """Every threshold of the column whose `best` question is given, thinned evenly to `most`."""
    problem, position = place.problem, int(best["column"])
    values = place.lines(position)
    distinct = np.unique(values[~np.isnan(values)])
    gaps = np.linspace(1, len(distinct) - 1, max(min(most, len(distinct) - 1), 0)).round()
    if best["form"] == Form.AT_LEAST:
        gaps = np.append(gaps, distinct.searchsorted(best["above"]))
    places = np.unique(gaps).astype(np.intp)

    trials = np.zeros(len(places), NODE)
    trials["form"], trials["column"] = Form.AT_LEAST, position
    trials["below"], trials["above"] = distinct[places - 1], distinct[places]
    style = int(problem.candidates.info["style"][position])
    trials["threshold"] = [
        threshold_between(below, above, style)
        for below, above in trials[["below", "above"]].tolist()
    ]
    # NaN sorts last, so the blanks get a stretch of their own.
    stretches = np.append(trials["above"], np.nan).searchsorted(values, "right")
    totals = place.line_totals(position, stretches, len(places) + 2)
    lower, upper = totals[:-1].cumsum(axis=0), totals[-2::-1].cumsum(axis=0)[::-1]
    nothing = np.empty(0, np.int32)
    return [
        place_blanks(problem, Asked(trial, nothing), lower[i], upper[i + 1], totals[-1])
        for i, trial in enumerate(trials)
    ]


def sweep_of(questions: Sequence[ScoredSplit]) -> Sweep:
    first = questions[0].split
    thresholds = tuple(scored.threshold or 0 for scored in questions)
    return Sweep(first.column, first.dtype, thresholds, tuple(scored.gain for scored in questions))


def top_sweeps(place: Place, ranked: Sequence[np.void]) -> tuple[Sweep, ...]:
    """Sweeps of the best few ordered columns that have more than one threshold."""
    ordered = [best for best in ranked if best["form"] == Form.AT_LEAST and best["choices"] > 2]
    charted = place.pool.map(
        lambda best: along(place, best, _MOST_CHARTED), ordered[:_MOST_COLUMNS]
    )
    return tuple(map(sweep_of, charted))
