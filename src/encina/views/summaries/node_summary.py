"""The parts of a report that open the tree up: its outline, each node's working, and the walk."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from encina.model import impurity
from encina.model.model import Model
from encina.model.splits import Form
from encina.model.statistics import NodeStats, ScoredSplit
from encina.runtime.language import _
from encina.runtime.notices import printable
from encina.views.summaries import notes as verdict
from encina.views.summaries import ranking_summary as advice
from encina.views.summaries import steps, wording
from encina.views.summaries.comparison import Comparison, compare
from encina.views.summaries.folding import Shown, leaves_below, shown, unfolding
from encina.views.svg import cards, palette

_MOST_LISTED = 255
_DEEPEST_LISTED = 100
_MOST_WALKED = 10_001
_MOST_CATEGORIES = 50
# Arithmetic grows with branches times classes; this much, in characters, keeps a page light.
_ARITHMETIC_ROOM = 200_000


class Working(NamedTuple):
    competitors: Comparison | None
    notes: list[str]
    marks: list[str]  # what the marks beside the rivals mean
    arithmetic: list[str]


@dataclass
class Entry:
    """A line of the outline."""

    node: int
    kind: str  # "question", "leaf", "folded" or "others"
    branch: str
    heading: str
    detail: str
    warned: bool = False
    working: Working | None = None
    children: list["Entry"] = field(default_factory=list)


def _class_group(rows: int, counts: Sequence[int], weights: Sequence[float]) -> NodeStats:
    total = math.fsum(weights)
    shares = tuple(weight / (total or 1.0) for weight in weights)
    return NodeStats(
        rows, total, tuple(counts), shares, impurity.entropy(weights), impurity.gini(weights)
    )


def _group(model: Model, node: int) -> NodeStats | None:
    """A node's rows, summed. A tree does not keep how weight fell among classes."""
    record, counts = model.nodes[node], model.counts[node].tolist()
    if model.target.numeric:
        weight, mean = float(record["weight"]), float(record["mean"])
        return NodeStats(model.rows(node), weight, entropy=model.impurity(node), mean=mean)
    return None if model.method.weighted else _class_group(model.rows(node), counts, counts)


def _own_sums(model: Model, node: int) -> tuple[NodeStats, ScoredSplit] | None:
    """The rows at a node and what its question gains, from the evidence or the tree's counts."""
    question, everyone = model.split(node), _group(model, node)
    assert question is not None
    competitors = model.diagnostics.competitors.get(node, ())
    if scored := next((rival for rival in competitors if rival.split == question), None):
        counts = model.counts[node].tolist()
        weights = [
            math.fsum(group.weight * group.shares[at] for group in scored.groups if group.weight)
            for at in range(len(counts))
        ]
        return everyone or _class_group(model.rows(node), counts, weights), scored
    if everyone is None:
        return None
    groups = tuple(filter(None, (_group(model, child) for child in model.children(node))))
    after = math.fsum(group.weight * group.entropy for group in groups) / everyone.weight
    score = gain = max(everyone.entropy - after, 0.0)
    if model.method.criterion == "gini":
        score = everyone.gini - sum(group.weight * group.gini for group in groups) / everyone.weight
    elif model.method.criterion == "gain_ratio":
        score = gain / (impurity.entropy([group.weight for group in groups]) or 1.0)
    return everyone, ScoredSplit(question, groups, gain, after, score)


def _choice_notes(model: Model, node: int, listed: Sequence[ScoredSplit]) -> list[str]:
    """Why the question asked is not at the top of its list."""
    if node == 0 and model.method.forced_first:
        return [_("The first question was given, not chosen.")]
    if node in model.diagnostics.looked_ahead:
        return [_("Looking ahead chose this question: it leads to a better tree than the top one.")]
    question = model.split(node)
    own = next((scored.score for scored in listed if scored.split == question), math.inf)
    if any(scored.score > own * (1 + 1e-9) for scored in listed):
        line = _(
            "Another question scores higher, but falls behind after allowing for luck, "
            "or leaves too few rows on one side."
        )
        return [line]
    return []


def working(model: Model, node: int) -> Working:
    """Why a node asks what it asks."""
    target, criterion = model.target, model.method.criterion
    listed, sums = list(model.diagnostics.competitors.get(node, ())), _own_sums(model, node)
    if listed and sums and sums[1] not in listed:
        listed = sorted([*listed, sums[1]], key=lambda scored: -scored.score)
    notes = _choice_notes(model, node, listed)
    if not listed:
        notes.append(_("No runner-up questions were kept for this node."))
    return Working(
        compare(listed, model.split(node), target, criterion) if listed else None,
        notes,
        advice.mark_notes(listed),
        steps.arithmetic(*sums, target, criterion) if sums else [],
    )


def leaf_detail(model: Model, node: int) -> str:
    """The rows behind an answer and, for a class, the chance that `predict` reports."""
    support, target = wording.support_text(model, node), model.target
    if target.numeric:
        return support
    watched = int(model.answers[node]) if target.flag is None else target.flag
    return _("{support}; chance of {outcome}: {chance}").format(
        support=support,
        outcome=wording.outcome_text(target, watched),
        chance=verdict.share_percent(float(model.estimates[node, watched])),
    )


def is_warned(model: Model, node: int) -> bool:
    return not model.target.numeric and palette.is_warned(model.target, int(model.answers[node]))


def _entry(model: Model, item: Shown, branch: str, leaves: int) -> Entry:
    node, question = item.node, model.split(item.node)
    if item.others:
        rows = wording.rows_text(sum(map(model.rows, item.others)))
        return Entry(node, "others", "…", cards.others_text(item), rows)
    if question is None:
        answer, detail = wording.answer_text(model, node), leaf_detail(model, node)
        return Entry(node, "leaf", branch, answer, detail, is_warned(model, node))
    asked = wording.question_text(question, _MOST_CATEGORIES)
    rows = wording.rows_text(model.rows(node))
    if item.folded:
        return Entry(node, "folded", branch, asked, f"{rows}, {cards.folded_text(leaves)}")
    return Entry(node, "question", branch, asked, rows)


def outline(model: Model, pictured: Iterable[int]) -> list[Entry]:
    """The entries in reading order, root first. They include every node in `pictured`."""
    wanted = dict.fromkeys([*pictured, *islice(unfolding(model, _DEEPEST_LISTED), _MOST_LISTED)])
    leaves = leaves_below(model)
    entries: list[Entry] = []
    for item in shown(model, wanted):
        above = None if item.parent is None else entries[item.parent]
        question = model.split(above.node) if above else None
        branch = wording.branch_text(question, item.branch) if question else ""
        entries.append(_entry(model, item, branch, leaves[item.node]))
        if above:
            above.children.append(entries[-1])
    asking = {entry.node: entry for entry in entries if entry.kind in ("question", "folded")}
    room = _ARITHMETIC_ROOM
    for node in filter(asking.__contains__, wanted):
        found = working(model, node)
        length = sum(map(len, found.arithmetic))
        if length > room:
            found = found._replace(
                arithmetic=[], notes=[*found.notes, _("The arithmetic is too long to list here.")]
            )
        else:
            room -= length
        asking[node].working = found
    return entries


def _ways(model: Model, node: int) -> list[tuple[str, int]]:
    question, children = model.split(node), model.children(node)
    assert question is not None
    ways = [(wording.branch_text(question, at), at) for at in model.branch_order(node)]
    if question.form is Form.EACH:
        ways.append((_("(another value)"), question.other_branch))
    if not question.blanks_seen and question.form is not Form.BLANK:
        ways.append((_("(blank)"), question.blank_branch))
    return [(printable(words), children[branch]) for words, branch in ways]


def walk(model: Model) -> list[tuple[str, str | list[tuple[str, int]]]]:
    """By node: a question and where each answer leads, or an answer and the rows behind it."""
    stops: list[tuple[str, str | list[tuple[str, int]]]] = []
    for node in range(min(len(model.nodes), _MOST_WALKED)):
        if question := model.split(node):
            stops.append((printable(wording.question_text(question)), _ways(model, node)))
        else:
            answer, detail = wording.answer_text(model, node), leaf_detail(model, node)
            stops.append((printable(answer), printable(detail)))
    return stops
