"""A tree's nodes, listed for a page: as an outline, as rules, and as stops on a walk."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from encina.errors import Option
from encina.model.model import Model
from encina.runtime.language import _, whole
from encina.runtime.notices import printable
from encina.views.summaries import folding, wording
from encina.views.summaries.node_summary import (
    NodeAnswer,
    NodeWorking,
    node_answer,
    node_working,
    ways_on,
)
from encina.views.summaries.rules import Rulebook
from encina.views.summaries.tree_summary import leaves_by_interest

_MOST_WALKED = 10_001
_MOST_RULES = 128
_MOST_CATEGORIES = 50
# Arithmetic grows with branches times classes; this much, in characters, keeps a page light.
_ARITHMETIC_ROOM = 300_000
_LAST_STEPS = 2  # kept past that room: the mean of the branches, and the gain


@dataclass
class OutlineEntry:
    node: int
    kind: str  # "question", "leaf", "folded" or "others"
    branch: str
    heading: str
    detail: str
    warned: bool = False
    working: NodeWorking | None = None
    children: list[OutlineEntry] = field(default_factory=list)


class RuleList(NamedTuple):
    about: str
    headings: list[str]
    rules: list[tuple[list[str], NodeAnswer]]  # each leaf's conditions and answer


def _entry(model: Model, item: folding.Shown, branch: str, leaves: int) -> OutlineEntry:
    node, kind, question = item.node, item.kind(model), model.split(item.node)
    rows = wording.rows_text(sum(map(model.rows, item.others or [node])))
    if item.others:
        return OutlineEntry(node, kind, "…", folding.others_text(item), rows)
    if question is None:
        answer = node_answer(model, node)
        detail = "; ".join(answer.details)
        return OutlineEntry(node, kind, branch, answer.text, detail, answer.warned)
    if item.folded:
        rows += f", {folding.folded_text(leaves)}"
    return OutlineEntry(node, kind, branch, wording.question_text(question, _MOST_CATEGORIES), rows)


def outline(model: Model, pictured: Iterable[int]) -> list[OutlineEntry]:
    """The entries in reading order, root first. `pictured` are the nodes to list."""
    wanted, leaves = sorted(set(pictured)), folding.leaves_below(model)
    entries: list[OutlineEntry] = []
    for item in folding.shown(model, wanted):
        above = None if item.parent is None else entries[item.parent]
        question = model.split(above.node) if above else None
        branch = wording.branch_text(question, item.branch) if question else ""
        entries.append(_entry(model, item, branch, leaves[item.node]))
        if above:
            above.children.append(entries[-1])
    by_node = {entry.node: entry for entry in entries if entry.kind != "others"}
    room = _ARITHMETIC_ROOM
    for node in wanted:
        if working := node_working(model, node):
            room -= sum(map(len, working.arithmetic))
            if room < 0:
                working = working._replace(arithmetic=working.arithmetic[-_LAST_STEPS:])
            by_node[node].working = working
    return entries


def rule_list(model: Model) -> RuleList:
    """One rule for each leaf or, in a large tree, for those with most rows."""
    target, rulebook, leaves = model.target, Rulebook(model, 20), leaves_by_interest(model)
    kept = set(sorted(leaves, key=model.rows, reverse=True)[:_MOST_RULES])
    about = _("One rule for each leaf.")
    if len(kept) < len(leaves):
        line = _("These are the {count} largest; show the saved tree with {fix} for them all.")
        fix = Option("format", "rules")
        about = line.format(count=whole(len(kept)), fix=fix)
    headings = [_("Answer"), _("Right in"), wording.chance_heading(model, target)]
    if target.numeric:
        headings = [target.feature.name, _("Spread and rows")]
    rules = [(rulebook.parts(leaf), node_answer(model, leaf)) for leaf in leaves if leaf in kept]
    return RuleList(about, [_("Conditions"), *headings], rules)


def walk(model: Model) -> list[tuple[str, str | list[tuple[str, int]]]]:
    """By node: a question and where each answer leads, or an answer and the rows behind it."""
    stops: list[tuple[str, str | list[tuple[str, int]]]] = []
    count, stopped = min(len(model.nodes), _MOST_WALKED), list[tuple[str, str]]()

    def ending(node: int, *more: str) -> tuple[str, str]:
        answer = node_answer(model, node)
        return printable(answer.text), printable("; ".join([*answer.details, *more]))

    for node in range(count):
        if question := model.split(node):
            # A case that stops at a question ends at an entry after the nodes'; -1 has no entry.
            places = {child: child for child in model.children(node) if child < count}
            if model.method.stops:
                places[node] = count + len(stopped)
                stopped.append(ending(node, _("to be checked: the question never saw that value")))
            ways = [(printable(words), places.get(to, -1)) for words, to in ways_on(model, node)]
            stops.append((printable(wording.question_text(question)), ways))
        else:
            stops.append(ending(node))
    return [*stops, *stopped]
