"""One column at one node: where its threshold can go, or how its categories can be grouped."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from encina.app.histogram import Histogram
from encina.app.pages import Call, count_in
from encina.builder import Builder
from encina.learn.node_data import NodeData
from encina.model.schema import Target
from encina.model.splits import Form, NodePath, Split
from encina.model.statistics import NodeStats, ScoredSplit
from encina.runtime.language import _
from encina.views.summaries import steps, wording
from encina.views.summaries.comparison import compare
from encina.views.svg import palette

_MOST_CHIPS, _MOST_BRANCHES = 120, 12


class RowMix(NamedTuple):
    """Some rows, to be shown with a bar of their classes."""

    name: str
    rows: str
    detail: str
    parts: list[tuple[float, str]]  # each stretch's share and colour


class Chip(NamedTuple):
    code: int
    group: RowMix
    yes: bool
    shown: bool


class Trial(NamedTuple):
    """A question, and what asking it would do."""

    question: str
    measure: str
    score: str
    groups: list[RowMix]
    arithmetic: list[str]


def group_of(name: str, stats: NodeStats, target: Target) -> RowMix:
    rows = wording.rows_text(stats.rows)
    if not stats.rows:
        return RowMix(name, rows, "", [])
    if target.numeric:
        mean = wording.estimate_text(stats.mean, stats.variance**0.5)
        line = _("median {median}") if target.median else _("mean {mean}")
        return RowMix(name, rows, line.format(mean=mean, median=mean), [])
    told = target.watched
    told = stats.counts.index(max(stats.counts)) if told is None else told
    share = wording.share_text(stats.counts[told], stats.rows)
    order = palette.class_order(target) if palette.has_own_colours(target) else [told]
    parts = [
        (stats.counts[at] / stats.rows, palette.class_colour(target, at).solid) for at in order
    ]
    return RowMix(name, rows, f"{wording.subject_text(target, told)}: {share}", parts)


def _place(split: Split) -> float:
    """What puts a column's thresholds in order. On a scale, a higher one has fewer above it."""
    return -len(split.categories) if split.threshold is None else split.threshold


def _terms(split: Split) -> object:
    return split.column, split.form, split.threshold, set(split.categories)


class Adjuster:
    """`start` is the question first shown. A request's `cut`, or `yes` codes, change it."""

    def __init__(self, builder: Builder, path: NodePath, start: Split, call: Call) -> None:
        self._builder, self._path = builder, path
        self._node: NodeData = builder.subset(path).node
        encoding = self._node.dataset.encoding
        self._position = encoding.positions[start.column]
        self._feature = encoding.features[self._position]
        self._target = self._node.criterion.target
        self.column, self.split = start.column, start
        self.cuts: list[ScoredSplit] = []
        self.cut = 0
        if start.form is Form.AT_LEAST or start.ordinal:
            self.cuts = self._cuts(start)
            own = [_place(one.split) for one in self.cuts].index(_place(start))
            self.cut = min(call.number("cut", own), len(self.cuts) - 1)
            self.split = self.cuts[self.cut].split
        elif start.form is Form.AMONG and "grouped" in call.fields:
            codes = {count_in(code, -1) for code in call.fields.getlist("yes")}
            names = (name for code, name in enumerate(self._feature.categories) if code in codes)
            self.split = Split(start.column, start.dtype, Form.AMONG, categories=tuple(names))

    def _cuts(self, start: Split) -> list[ScoredSplit]:
        """The thresholds to drag through. The first one shown may not be among those ranked."""
        if start.ordinal:
            codes = np.unique(self._node.lines(self._position))
            levels = [int(code) for code in codes[1:] if code > self._feature.unranked]
            tops = (replace(start, categories=self._feature.categories[at:]) for at in levels)
            scored = [self._builder.score(self._path, split) for split in tops]
        else:
            scored = [*self._builder.rank(self._path, column=start.column)]
        cuts = {_place(one.split): one for one in scored}
        if _place(start) not in cuts:
            cuts[_place(start)] = self._builder.score(self._path, start)
        return [cuts[place] for place in sorted(cuts)]

    def is_same_as(self, other: Split | None) -> bool:
        return other is not None and _terms(other) == _terms(self.split)

    def trial(self) -> Trial:
        scored = self.cuts[self.cut] if self.cuts else self._builder.score(self._path, self.split)
        split, target, criterion = scored.split, self._target, self._node.criterion.name
        question = compare([scored], None, target, criterion).rows[0].question
        return Trial(
            question if split.categories or split.form is not Form.AMONG else self.column,
            wording.measure_name(criterion),
            wording.measure_text(scored.score, criterion),
            [
                group_of(wording.branch_text(split, branch), scored.groups[branch], target)
                for branch in steps.reading_order(split)[:_MOST_BRANCHES]
            ],
            steps.arithmetic(self._node.stats, scored, target, criterion),
        )

    def histogram(self) -> tuple[Markup, Sequence[float]]:
        """Its picture, and how far across it each cut lies."""
        drawn = Histogram(self._node, self._position, self.cuts)
        return Markup(drawn.svg(self.cut)), drawn.places

    def chips(self) -> list[Chip]:
        """The categories that the node's rows have, in order of their outcome. Rare ones hide."""
        if self.cuts or self.split.form is not Form.AMONG:
            return []
        names, target = self._feature.categories, self._target
        codes = np.nan_to_num(self._node.lines(self._position), nan=len(names)).astype(np.int32)
        sums = self._node.line_sums(self._position, codes, len(names) + 1)[:-1]
        stats = {int(at): self._node.criterion.stats(sums[at]) for at in np.flatnonzero(sums[:, 0])}
        common = set(sorted(stats, key=lambda code: -stats[code].rows)[:_MOST_CHIPS])
        watched, chosen = target.watched or 0, set(self.split.categories)

        def outcome(code: int) -> float:
            return -(stats[code].mean if target.numeric else stats[code].shares[watched])

        return [
            Chip(
                code,
                group_of(wording.value_text(names[code], self.split.dtype), stats[code], target),
                names[code] in chosen,
                code in common,
            )
            for code in sorted(stats, key=outcome)
        ]

    @staticmethod
    def can_fan(chips: Sequence[Chip]) -> bool:
        """Whether to offer a branch for each category."""
        return 2 < len(chips) <= _MOST_BRANCHES
