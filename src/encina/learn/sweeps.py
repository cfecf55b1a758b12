"""Gain at thresholds all along one ordered column."""

from collections.abc import Sequence

import numpy as np

from encina.kernels.search.thresholds import threshold_between
from encina.learn.node_data import NodeData
from encina.learn.pins import place_blanks
from encina.model.arrays import SPLIT, EncodedSplit
from encina.model.splits import Form
from encina.model.statistics import ScoredSplit, Sweep

MOST_LISTED = 200
_MOST_CHARTED, _MOST_COLUMNS = 60, 4


def along(
    node: NodeData, best: np.void, most: int = MOST_LISTED, fewest: int = 0
) -> list[ScoredSplit]:
    """Every threshold of the column whose `best` split is given, thinned evenly to `most`.

    Those that leave a branch with less than `fewest` rows are left out.
    """
    encoding, position = node.dataset.encoding, int(best["column"])
    values = node.lines(position)
    distinct = np.unique(values[~np.isnan(values)])
    gaps = np.linspace(1, len(distinct) - 1, max(min(most, len(distinct) - 1), 0)).round()
    if best["form"] == Form.AT_LEAST:
        gaps = np.append(gaps, distinct.searchsorted(best["above"]))
    places = np.unique(gaps).astype(np.intp)

    records = np.zeros(len(places), SPLIT)
    records["form"], records["column"] = Form.AT_LEAST, position
    records["below"], records["above"] = distinct[places - 1], distinct[places]
    style = int(encoding.info["style"][position])
    records["threshold"] = [
        threshold_between(below, above, style)
        for below, above in records[["below", "above"]].tolist()
    ]
    # NaN sorts last, so the blanks get a stretch of their own.
    stretches = np.append(records["above"], np.nan).searchsorted(values, "right")
    sums = node.line_sums(position, stretches, len(places) + 2)
    lower, upper = sums[:-1].cumsum(axis=0), sums[-2::-1].cumsum(axis=0)[::-1]
    nothing = np.empty(0, np.int32)
    splits = [encoding.decode(EncodedSplit(record, nothing)) for record in records]
    scored = (
        place_blanks(split, node.criterion, lower[i], upper[i + 1], sums[-1], fewest)
        for i, split in enumerate(splits)
    )
    return [one for one in scored if one.fewest_rows >= fewest]


def sweep_of(questions: Sequence[ScoredSplit], criterion: str) -> Sweep:
    first = questions[0].split
    thresholds = tuple(scored.threshold or 0 for scored in questions)
    if criterion == "gain_ratio":  # it compares columns, whose thresholds are chosen by gain
        return Sweep(first.column, first.dtype, thresholds, tuple(one.gain for one in questions))
    return Sweep(
        first.column, first.dtype, thresholds, tuple(one.score for one in questions), criterion
    )


def top_sweeps(node: NodeData, ranked: Sequence[EncodedSplit]) -> tuple[Sweep, ...]:
    """Sweeps of the best few ordered columns that have more than one threshold."""
    features = node.dataset.encoding.features
    ordered = [
        best
        for best, _members in ranked
        if best["form"] == Form.AT_LEAST
        and best["choices"] > 2
        and features[best["column"]].dtype.numeric
    ]
    fewest = node.dataset.fewest_shown
    charted = node.pool.map(
        lambda best: along(node, best, _MOST_CHARTED, fewest), ordered[:_MOST_COLUMNS]
    )
    return tuple(sweep_of(scored, node.criterion.name) for scored in charted if scored)
