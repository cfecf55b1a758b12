"""Questions side by side: their groups and scores, and the score at each threshold."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from encina.model.schema import Target
from encina.model.splits import YES, Form, Split
from encina.model.statistics import NodeStats, ScoredSplit, Sweep
from encina.runtime.language import _, fixed, whole
from encina.views.summaries import wording
from encina.views.summaries.parts import Chart, Section, Series
from encina.views.summaries.steps import reading_order

MOST_BRANCHES = 8
_MOST_SWEEPS = 6


class ComparedQuestion(NamedTuple):
    question: str
    groups: list[str]  # if yes and if no; both empty with `branches`
    branches: list[tuple[str, str]]  # of a multiway question: each answer and its group
    scores: list[str]
    share: float  # of the best score
    marks: str
    chosen: bool


class Comparison(NamedTuple):
    headings: list[str]  # the question, two groups, then each score
    rows: list[ComparedQuestion]
    notes: list[str]  # what the marks mean


def compare(
    questions: Sequence[ScoredSplit],
    chosen: Split | None,
    target: Target,
    criterion: str,
    most_branches: int | None = MOST_BRANCHES,
) -> Comparison:
    best = max((scored.score for scored in questions), default=0.0)
    rows = []
    for scored in questions:
        split, multiway = scored.split, scored.split.form is Form.EACH
        groups = [_group_text(scored.groups[branch], target) for branch in reading_order(split)]
        scores = [scored.gain, scored.score] if criterion == "gain_ratio" else [scored.score]
        rows.append(
            ComparedQuestion(
                question=question_line(split),
                groups=["", ""] if multiway else groups,
                branches=_branches(split, groups, most_branches) if multiway else [],
                scores=[wording.measure_text(score, criterion) for score in scores],
                share=scored.score / best if best > 0 else 0.0,
                marks=", ".join([_("tie")] * scored.tied + [_("chance")] * scored.by_chance),
                chosen=split == chosen,
            )
        )
    sides = [_group_subject(target), ""]
    if not all(row.branches for row in rows):
        sides = [_("{subject} if yes").format(subject=sides[0]), _("if no")]
    measures = {"gain_ratio": [_("Gain"), _("Ratio")], "gini": [_("Gini fall")]}
    headings = [_("Question"), *sides, *measures.get(criterion, [_("Gain")])]
    return Comparison(headings, rows, _mark_notes(questions))


def _branches(split: Split, groups: list[str], most: int | None) -> list[tuple[str, str]]:
    branches = [(wording.branch_text(split, branch), group) for branch, group in enumerate(groups)]
    if most is not None and len(branches) > most + 1:
        branches[most:] = [("… " + _("{count} more").format(count=whole(len(groups) - most)), "")]
    return branches


def _mark_notes(shown: Sequence[ScoredSplit]) -> list[str]:
    """What the marks beside these questions mean."""
    lines = []
    if any(scored.tied for scored in shown):
        lines.append(
            _(
                "tie: the same score as the question above. The earlier column wins, "
                "then the lower threshold."
            )
        )
    if any(scored.by_chance for scored in shown):
        lines.append(_("chance: a column of pure noise could well score this much."))
    return lines


def _names_fit(target: Target) -> bool:
    """Whether a group is best told by its commonest class, as with a few short names."""
    return len(target.classes) <= 5 and all(len(str(label)) <= 10 for label in target.classes)


def _group_subject(target: Target) -> str:
    """What `_group_text` tells."""
    if target.numeric:
        return _("Median (rows)") if target.median else _("Mean (rows)")
    if (watched := target.watched) is not None:
        return wording.subject_text(target, watched)
    return _("Commonest") if _names_fit(target) else _("Entropy (rows)")


def _group_text(group: NodeStats, target: Target) -> str:
    if not group.rows:
        return "–"
    if target.numeric:
        return f"{wording.estimate_text(group.mean, group.variance**0.5)} ({whole(group.rows)})"
    if (watched := target.watched) is not None:
        return wording.share_text(group.counts[watched], group.rows)
    if not _names_fit(target):
        return f"{fixed(group.entropy)} ({whole(group.rows)})"
    commonest = group.counts.index(max(group.counts))
    share = wording.share_text(group.counts[commonest], group.rows)
    return f"{wording.class_text(target, commonest)}: {share}"


def question_line(question: Split) -> str:
    """The question, and where blanks go if there were any."""
    text = wording.question_text(question, wording.MOST_CATEGORIES)
    if not question.blanks_seen or question.form in (Form.BLANK, Form.EACH):
        return text
    answer = _("yes") if question.blank_branch == YES else _("no")
    return f"{text} " + _("(blank: {answer})").format(answer=answer)


def threshold_sections(sweeps: Sequence[Sweep], target: Target) -> list[Section]:
    """A chart for each column that has more than one threshold, all on one scale."""
    sweeps = [sweep for sweep in sweeps if sum(map(math.isfinite, sweep.thresholds)) > 1]
    highest = max((max(sweep.gains) for sweep in sweeps), default=0.0)
    charts = []
    for sweep in sweeps[:_MOST_SWEEPS]:
        pairs = zip(sweep.thresholds, sweep.gains, strict=True)
        points = [point for point in pairs if math.isfinite(point[0])]
        unnamed = target.numeric and sweep.criterion == "entropy"  # as in format 1
        criterion = "variance" if unnamed else sweep.criterion
        threshold, gain = max(points, key=lambda point: point[1])
        best = wording.statement(Split(sweep.column, sweep.dtype, Form.AT_LEAST, threshold))
        caption = _("{statement} gains most: {gain}")
        charts.append(
            Chart(
                name=_("Gain at each threshold of {column}").format(column=sweep.column),
                caption=caption.format(statement=best, gain=wording.measure_text(gain, criterion)),
                x_name=_("Threshold"),
                y_name=wording.measure_name(criterion),
                series=[Series([x for x, _y in points], [y for _x, y in points])],
                mark=(threshold, gain),
                x_dtype=sweep.dtype,
                y_reach=(0, highest),
            )
        )
    about = _(
        "A column of numbers can be cut anywhere. These are the gains of each cut; "
        "a broad peak means that the exact threshold matters little."
    )
    title = _("Where to put the threshold")
    return [Section("thresholds", title, about, charts=charts)] if charts else []
