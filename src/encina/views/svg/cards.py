"""The boxes of a tree's picture, each drawn from its own top left corner."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from encina.model.model import Model
from encina.views.summaries import wording
from encina.views.summaries.folding import Shown, folded_text, leaves_below, others_text
from encina.views.summaries.node_summary import node_answer
from encina.views.svg import palette
from encina.views.svg.drawing import INK, PAPER, SOFT, moved, paragraph, tag, title
from encina.views.svg.lettering import Paragraph, Style, wrap

HEADING = Style(14, bold=True)
SMALL = Style(13)
_PAD = 7.0
_BAR_HEIGHT = 8.0
_BAR_ROOM = _BAR_HEIGHT + 7
_NARROWEST = 84.0
_DETAIL_WIDTH = 135
_LABEL_GROUND = "#e9edef"


class Card(NamedTuple):
    width: float
    height: float
    drawing: str


def _frame(width: float, height: float, **look: str | float | None) -> str:
    return tag("rect", width=width, height=height, data_part="box", **look)


def _size(*words: Paragraph) -> tuple[float, float]:
    width = max(_NARROWEST, *(part.width + 2 * _PAD + 2 for part in words))
    return width, sum(part.height for part in words) + 2 * _PAD - 2


class Cards:
    """Draws the nodes of one model. A question names at most `most` categories."""

    def __init__(self, model: Model, most: int) -> None:
        self.model = model
        self.most = most
        self.leaves = leaves_below(model)

    def box(self, item: Shown) -> Card:
        model = self.model
        if item.others:
            rows = wording.rows_text(sum(map(model.rows, item.others)))
            return self._plain(others_text(item), rows, others_text(item), dashed=True)
        question = model.split(item.node)
        if question is None or item.folded:
            return self._answer(item)
        asked = wording.question_text(question, self.most)
        rows = wording.rows_text(model.rows(item.node))
        return self._plain(asked, rows, wording.question_text(question))

    def label(self, parent: int, item: Shown) -> Card:
        """The answer that leads from `parent` to `item`."""
        question = self.model.split(parent)
        assert question is not None
        words = wrap("…" if item.others else wording.branch_text(question, item.branch), SMALL, 120)
        width, height = max(words.width + 12, 30), words.height + 2
        ground = tag(
            "rect", width=width, height=height, rx=8, fill=_LABEL_GROUND, data_part="label"
        )
        return Card(width, height, ground + paragraph(words, width / 2, 1))

    def _plain(self, heading: str, detail: str, in_full: str, dashed: bool = False) -> Card:
        above, below = wrap(heading, HEADING), wrap(detail, SMALL)
        width, height = _size(above, below)
        dashes = "4 3" if dashed else None
        parts = (
            title(f"{in_full} ({detail})"),
            _frame(width, height, rx=2, fill=PAPER, stroke=SOFT, stroke_dasharray=dashes),
            paragraph(above, width / 2, _PAD - 1),
            paragraph(below, width / 2, _PAD - 1 + above.height, SOFT),
        )
        return Card(width, height, "".join(parts))

    def _answer(self, item: Shown) -> Card:
        model, node = self.model, item.node
        answer, colour = node_answer(model, node), palette.MAIN
        if not model.target.numeric:
            colour = palette.class_colour(model.target, int(model.answers[node]))
        # The sign and the heavy border say in grey what the warning colour says.
        heading = wrap(f"▲ {answer.text}" if answer.warned else answer.text, HEADING)
        details = [*answer.details, *[folded_text(self.leaves[node])] * item.folded]
        lines = [wrap(detail, SMALL, _DETAIL_WIDTH) for detail in details]
        width, height = _size(heading, *lines)
        height += _BAR_ROOM
        look = {"rx": 10.0, "stroke_width": 2.5 if answer.warned else 1.2}
        dashes = "5 3" if item.folded else None
        parts = [
            title(f"{answer.text} ({'; '.join(details)})"),
            _frame(
                width,
                height,
                fill=colour.wash,
                stroke=colour.border,
                stroke_dasharray=dashes,
                **look,
            ),
            paragraph(heading, width / 2, _PAD - 1),
            moved(_PAD + 1, _PAD + heading.height + 2, self.bar(node, width - 2 * _PAD - 2)),
        ]
        top = _PAD - 1 + heading.height + _BAR_ROOM
        for line in lines:
            parts.append(paragraph(line, width / 2, top, INK if line is lines[0] else SOFT))
            top += line.height
        return Card(width, height, "".join(parts))

    def bar(self, node: int, width: float) -> str:
        """The mix of classes, or where the mean and its spread lie on the tree's whole scale."""

        def stretch(start: float, share: float, fill: str) -> str:
            return tag("rect", x=start * width, width=share * width, height=_BAR_HEIGHT, fill=fill)

        parts = [stretch(0, 1, palette.REST)]
        if self.model.target.numeric:
            low, high = self.scale
            span = (high - low) or 1.0
            middle = (float(self.model.estimates[node, 0]) - low) / span
            reach = self.model.spread(node) / span
            parts = [
                stretch(0, 1, PAPER),
                stretch(middle - reach, 2 * reach, palette.SPREAD),
                tag("circle", cx=middle * width, cy=_BAR_HEIGHT / 2, r=4, fill=palette.MAIN.solid),
            ]
        else:
            start = 0.0
            for share, fill in palette.bar_parts(self.model, node):
                parts.append(stretch(start, share, fill))
                start += share
        return "".join(parts)

    @cached_property
    def scale(self) -> tuple[float, float]:
        """The range that holds every node's number, give or take its spread."""
        means = self.model.estimates[:, 0]
        spreads = np.array([*map(self.model.spread, range(len(means)))])
        return float((means - spreads).min()), float((means + spreads).max())
