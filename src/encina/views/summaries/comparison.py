"""Questions side by side, made ready for a page: their groups, bars, sweeps and arithmetic."""

from collections.abc import Sequence
from typing import NamedTuple

from markupsafe import Markup

from encina.model.schema import Target
from encina.model.splits import Form, Split
from encina.model.statistics import ScoredSplit, Sweep
from encina.runtime.language import _, whole
from encina.views.summaries import ranking_summary as advice
from encina.views.summaries import steps, wording
from encina.views.svg import charts

_MOST_BRANCHES = 8
_MOST_SWEEPS = 6


class Row(NamedTuple):
    question: str
    groups: list[str]  # if yes and if no or, with `each`, one for each branch
    each: bool
    score: str
    share: float  # of the best score
    marks: list[str]
    chosen: bool


class Comparison(NamedTuple):
    subject: str  # what the groups' cells count
    measure: str
    rows: list[Row]


class Figure(NamedTuple):
    caption: str
    svg: Markup


def measure_name(criterion: str) -> str:
    names = {
        "entropy": _("Gain (bits)"),
        "gain_ratio": _("Gain ratio"),
        "gini": _("Fall in Gini"),
        "variance": _("Fall in variance"),
    }
    return names[criterion]


def _groups(scored: ScoredSplit, target: Target) -> list[str]:
    question = scored.split
    branches = steps.reading_order(question)
    texts = [advice.group_text(scored.groups[at], target) for at in branches[:_MOST_BRANCHES]]
    if question.form is Form.EACH:
        texts = [f"{wording.branch_text(question, at)} → {text}" for at, text in enumerate(texts)]
    if hidden := len(branches) - len(texts):
        texts.append(_("{count} more").format(count=whole(hidden)))
    return texts


def compare(
    questions: Sequence[ScoredSplit], chosen: Split | None, target: Target, criterion: str
) -> Comparison:
    best = max((scored.score for scored in questions), default=0.0)
    rows = [
        Row(
            question=advice.question_line(scored.split),
            groups=_groups(scored, target),
            each=scored.split.form is Form.EACH,
            score=steps.measure_text(scored.score, criterion),
            share=scored.score / best if best > 0 else 0.0,
            marks=[_("tie")] * scored.tied + [_("chance")] * scored.by_chance,
            chosen=scored.split == chosen,
        )
        for scored in questions
    ]
    return Comparison(advice.group_subject(target), measure_name(criterion), rows)


def sweep_figures(sweeps: Sequence[Sweep], target: Target) -> list[Figure]:
    """A chart for each column that has more than one threshold, all on one scale."""
    sweeps = [sweep for sweep in sweeps if len(sweep.thresholds) > 1][:_MOST_SWEEPS]
    highest = max((max(sweep.gains) for sweep in sweeps), default=0.0)
    unit = "variance" if target.numeric else "entropy"
    figures = []
    for sweep in sweeps:
        gain = max(sweep.gains)
        threshold = sweep.thresholds[sweep.gains.index(gain)]
        best = Split(sweep.column, sweep.dtype, Form.AT_LEAST, threshold)
        caption = _("{statement} gains most: {gain}").format(
            statement=wording.statement(best), gain=steps.measure_text(gain, unit)
        )
        figures.append(
            Figure(caption, Markup(charts.sweep_svg(sweep, highest, measure_name(unit))))
        )
    return figures
