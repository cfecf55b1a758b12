"""What is said of one node: its answer, and why it asks what it asks."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from encina.model.model import Model
from encina.model.splits import Form
from encina.model.statistics import ScoredSplit
from encina.runtime.language import _
from encina.views.summaries import steps, wording
from encina.views.summaries.comparison import Comparison, compare


class NodeAnswer(NamedTuple):
    """What a leaf answers, or a question would if it were cut there."""

    text: str
    support: str  # "56 of 62", or "± 3.1 · 62 rows"
    percent: str = ""  # of the flagged class, or else of the answer; empty for a number
    chance: str = ""  # the same, with its name
    warned: bool = False

    @property
    def details(self) -> list[str]:
        """The figures in words that need no key."""
        if not self.chance:
            return [self.support]
        return [self.chance, _("right in {share}").format(share=self.support)]


class NodeWorking(NamedTuple):
    """Why a node asks what it asks."""

    gain: str
    competitors: Comparison | None  # kept only near the root
    notes: list[str]
    arithmetic: list[str]


def node_answer(model: Model, node: int) -> NodeAnswer:
    target, text, support = (
        model.target,
        wording.answer_text(model, node),
        wording.support_text(model, node),
    )
    if target.numeric:
        return NodeAnswer(text, support)
    answer = int(model.answers[node])
    watched = answer if target.flag is None else target.flag
    percent = wording.share_percent(float(model.estimates[node, watched]))
    return NodeAnswer(
        text,
        support,
        percent,
        wording.chance_text(model, percent),
        wording.is_warned(target, answer),
    )


def node_working(model: Model, node: int) -> NodeWorking | None:
    """None at a leaf."""
    own, target, criterion = model.scored(node), model.target, model.method.criterion
    if own is None:
        return None
    listed = list(model.diagnostics.competitors.get(node, ()))
    if listed and all(scored.split != own.split for scored in listed):
        listed = sorted([*listed, own], key=lambda scored: -scored.score)
    comparison = compare(listed, own.split, target, criterion) if listed else None
    return NodeWorking(
        f"{wording.measure_name(criterion)}: {wording.measure_text(own.score, criterion)}",
        comparison,
        _choice_notes(model, node, listed) + (comparison.notes if comparison else []),
        steps.arithmetic(model.stats(node), own, target, criterion),
    )


def _choice_notes(model: Model, node: int, listed: Sequence[ScoredSplit]) -> list[str]:
    """Why the question asked is not at the top of its list."""
    if node == 0 and model.method.forced_first:
        return [_("The first question was given, not chosen.")]
    if node in model.diagnostics.looked_ahead:
        return [_("Looking ahead chose this question: it leads to a better tree than the top one.")]
    question = model.split(node)
    own = next((scored.score for scored in listed if scored.split == question), math.inf)
    if any(scored.score > own * (1 + 1e-9) for scored in listed):
        if model.method.searched:
            line = _(
                "Another question scores higher, but falls behind after allowing for luck "
                "and looking ahead, or leaves too few rows on one side."
            )
            return [line]
        line = _(
            "Another question scores higher, but falls behind after allowing for luck, "
            "or leaves too few rows on one side."
        )
        return [line]
    return []


def ways_on(model: Model, node: int) -> list[tuple[str, int]]:
    """Every answer that a case could give at a node, and the node that it leads to or stops at."""
    question, children = model.split(node), model.children(node)
    if question is None:
        return []
    ways = [(wording.branch_text(question, at), at) for at in model.branch_order(node)]
    named, stops = len(ways), model.method.stops
    if question.form is Form.EACH:
        ways.append((_("(another value)"), question.other_branch))
    elif stops and question.form is Form.AMONG:
        unseen = wording.categories_text(model.unseen_categories(node), question.dtype, 5)
        ways.append(
            (
                _("(a new value, or {values})").format(values=unseen)
                if unseen
                else _("(a new value)"),
                question.other_branch,
            )
        )
    if not question.blanks_seen and question.form is not Form.BLANK:
        ways.append((_("(blank)"), question.blank_branch))
    return [
        (words, node if stops and at >= named else children[branch])
        for at, (words, branch) in enumerate(ways)
    ]
