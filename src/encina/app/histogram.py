"""A column's values at a node, by class, under the gain of each threshold."""

from collections.abc import Sequence

import numpy as np

from encina.learn.node_data import NodeData
from encina.model.arrays import Floats
from encina.model.schema import DType
from encina.model.splits import Split
from encina.model.statistics import ScoredSplit
from encina.runtime.language import _
from encina.views.svg import palette
from encina.views.svg.charts import round_ticks, tick_text
from encina.views.svg.drawing import INK, PAPER, SOFT, document, moved, tag, text
from encina.views.svg.lettering import Style, width

_WIDTH, _HEIGHT = 400, 158
_SIDE, _CURVE, _TOP, _FLOOR = 12, 40, 46, 132
_BINS = 28
_STYLE = Style(12)


class Histogram:
    def __init__(self, node: NodeData, column: int, cuts: Sequence[ScoredSplit]) -> None:
        self._node, self._column, self._cuts = node, column, cuts
        self._values = node.lines(column)
        self._distinct = distinct = np.unique(self._values[np.isfinite(self._values)])
        self._edges = _edges(distinct)
        encode = node.dataset.encoding.encode
        thresholds = [encode(one.split).record["threshold"] for one in cuts]
        # A threshold is drawn in the gap that it stands for, however it was rounded.
        above = np.clip(distinct.searchsorted(thresholds), 0, len(distinct) - 1)
        gaps = distinct[above] / 2 + distinct[np.maximum(above - 1, 0)] / 2 if len(distinct) else 0
        self.places: list[float] = self._x(np.broadcast_to(gaps, len(cuts))).round(1).tolist()

    def _x(self, values: Floats) -> Floats:
        low, high = self._edges[0] / 2, self._edges[-1] / 2  # halved, so that no span overflows
        across: Floats = _SIDE + (_WIDTH - 2 * _SIDE) * (values / 2 - low) / (high - low or 1)
        return across

    def _bars(self) -> list[str]:
        criterion, count = self._node.criterion, len(self._edges) - 1
        bins = np.where(np.isnan(self._values), count, self._edges[1:-1].searchsorted(self._values))
        groups = [*map(criterion.stats, self._node.line_sums(self._column, bins, count + 1)[:-1])]
        target, xs = criterion.target, self._x(self._edges).tolist()
        coloured = target.classes and palette.has_own_colours(target)
        unit, bars = (_FLOOR - _TOP) / (max(group.rows for group in groups) or 1), []
        for group, left, right in zip(groups, xs, xs[1:], strict=False):
            parts = [(group.rows, palette.SPREAD)]
            if coloured and group.rows:
                order = palette.class_order(target)
                parts = [(group.counts[at], palette.class_colour(target, at).solid) for at in order]
            top = float(_FLOOR)
            for rows, fill in (part for part in parts if part[0]):
                height = max(rows * unit, 1.5 * rows / group.rows)
                top -= height
                across = max(right - left - 1.5, 1)
                bars.append(
                    tag("rect", x=left + 0.75, y=top, width=across, height=height, fill=fill)
                )
        return bars

    def _labels(self, split: Split) -> list[str]:
        """Round numbers, where the axis is in the column's units; otherwise a few thresholds."""
        names = self._node.dataset.encoding.features[self._column].categories
        if names:
            marks = zip(self._x(self._distinct).tolist(), self._distinct.tolist(), strict=True)
        elif split.dtype is DType.NUMBER and self._column not in self._node.dataset.encoding.levels:
            low, high = self._edges[[0, -1]].tolist()
            ticks = round_ticks(low, high, not (self._distinct % 1).any())
            marks = zip(self._x(np.array(ticks)).tolist(), ticks, strict=True)
        else:
            marks = zip(self.places, [one.threshold or 0 for one in self._cuts], strict=True)
        labels, taken = [], -np.inf
        for x, value in marks:
            words = names[int(value)] if names else tick_text(value, split.dtype)
            length = width(words, _STYLE)
            if (start := min(max(x - length / 2, 1), _WIDTH - length - 1)) > taken:
                labels.append(text(words, start, _HEIGHT - 8, _STYLE, SOFT, align=0))
                taken = start + length + (6 if names else 24)
        return labels

    def svg(self, chosen: int) -> str:
        best = max(one.score for one in self._cuts) or 1.0
        points = " ".join(
            f"{x},{_CURVE - 24 * one.score / best:.1f}"
            for x, one in zip(self.places, self._cuts, strict=True)
        )
        first = self._cuts[0].split
        handle = (
            tag("path", d=f"M0 13V{_FLOOR}", stroke=INK, stroke_width=2),
            tag("circle", cy=_FLOOR, r=10, fill=INK, stroke=PAPER, stroke_width=2),
            tag("path", d=f"M-2 {_FLOOR - 4}l-4 4 4 4zM2 {_FLOOR - 4}l4 4-4 4z", fill=PAPER),
        )
        return document(
            (_WIDTH, _HEIGHT),
            _("Rows by {column}, under the gain of each threshold").format(column=first.column),
            tag("polyline", points=points, fill="none", stroke=SOFT, stroke_width=1.5),
            *self._bars(),
            tag("path", d=f"M{_SIDE} {_FLOOR}H{_WIDTH - _SIDE}", stroke=SOFT),
            *self._labels(first),
            text(_("Gain"), _SIDE, 6, _STYLE, SOFT, align=0),
            moved(self.places[chosen], 0, *handle, data_part="handle"),
        )


def _edges(values: Floats) -> Floats:
    """Equal bins over distinct values. Those on a grid, such as marks, never fall on an edge."""
    if not len(values):
        return np.array([0.0, 1.0])
    low, high = float(values.min()), float(values.max())
    step = float(np.diff(values).min()) if len(values) > 1 and high - low < np.inf else 0.0
    if not step or (high - low) / step > 20 * _BINS:
        return np.linspace(low / 2, high / 2, _BINS + 1) * 2
    size = step * np.ceil(((high - low) / step + 1) / _BINS)
    edges: Floats = low - step / 2 + size * np.arange((high - low + step / 2) // size + 2)
    return edges
