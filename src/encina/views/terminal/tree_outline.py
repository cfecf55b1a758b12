"""A tree as text: as an outline, or as one rule for each leaf."""

from itertools import islice

import numpy as np

from encina.errors import Option
from encina.model.model import Model
from encina.model.splits import Form, Split
from encina.runtime.language import _, whole
from encina.views.summaries import wording
from encina.views.summaries.folding import leaves_below, unfolding
from encina.views.summaries.node_summary import node_answer
from encina.views.summaries.parts import Span
from encina.views.summaries.rules import Rulebook
from encina.views.summaries.tree_summary import TreeSummary, summarise_tree
from encina.views.terminal.screen import Screen

# Deeper questions continue in a numbered part, or the margins would outgrow the text.
_LEVELS_PER_PART = 12
# What a brief outline has room for.
_MOST_LEAVES, _MOST_CATEGORIES = 40, 12


def _leaf_pieces(model: Model, node: int) -> list[str | Span]:
    answer = node_answer(model, node)
    if model.target.numeric:
        return [Span(answer.text, "strong"), f" {answer.support}"]
    text = answer.text
    if text.lower() in ("yes", "no", _("yes")):  # it would read as a branch
        text = wording.outcome_text(model.target, int(model.answers[node]))
    heading = Span(text, "warning" if answer.warned else "strong")
    return [heading, f"  ({answer.support})", Span(f"  {answer.chance}", "quiet")]


def _key(summary: TreeSummary) -> str:
    return f"{summary.leaf_key} {summary.leaf_caveat}".strip()


def _opened(model: Model) -> set[int]:
    """The questions that have room to show their branches."""
    visible = list(islice(unfolding(model, _LEVELS_PER_PART), 1, _MOST_LEAVES))
    return set(model.nodes["parent"][visible].tolist())


class _Outline:
    def __init__(self, screen: Screen, model: Model, *, brief: bool) -> None:
        self.screen, self.model = screen, model
        self.opened = _opened(model) if brief and model.n_leaves > _MOST_LEAVES else None
        self.leaves = leaves_below(model) if self.opened else []
        self.most = _MOST_CATEGORIES if brief else None
        self.parts = [0]
        self.starred = self.shortened = False

    def write(self) -> None:
        for number, top in enumerate(self.parts, 1):  # `parts` grows on the way
            self.screen.gap()
            waiting = [(top, f"[{number}] " if top else "", "", "")]
            while waiting:
                waiting += reversed(self._write_node(*waiting.pop()))

    def _write_node(
        self, node: int, answer: str, lead: str, margin: str
    ) -> list[tuple[int, str, str, str]]:
        """Write one line, and return those of the node's children."""
        model, question = self.model, self.model.split(node)
        rows = Span(f"  ({wording.rows_text(model.rows(node))})", "quiet")
        children = []
        if question is None:
            pieces = _leaf_pieces(model, node)
        elif self.opened is not None and node not in self.opened:
            pieces = [_("… {leaves} leaves").format(leaves=whole(self.leaves[node])), rows]
            self.shortened = True
        elif len(margin) >= 3 * _LEVELS_PER_PART:
            self.parts.append(node)
            pieces = [_("go on at [{part}]").format(part=len(self.parts))]
        else:
            pieces = [wording.question_text(question, self.most), rows, *self._stop(node, question)]
            self.shortened |= pieces[0] != wording.question_text(question)
            children = self._branches(node, question, margin)
        self.screen.line(answer, *pieces, lead=lead, hang=margin + ("│  " if children else "   "))
        return children

    def _stop(self, node: int, question: Split) -> list[Span]:
        """What stops at a question, beyond what the footnote says, and the answer that it gets."""
        model, parts = self.model, []
        if unseen := model.unseen_categories(node):
            values = wording.categories_text(unseen, question.dtype, self.most and 3)
            parts.append(_("never saw {values}").format(values=values))
        if model.method.stops and self.most is None:
            parts.append(_("stopping here: {answer}").format(answer=node_answer(model, node).text))
        return [Span("  " + "; ".join(parts), "quiet")] if parts else []

    def _branches(self, node: int, question: Split, margin: str) -> list[tuple[int, str, str, str]]:
        order, children = self.model.branch_order(node), self.model.children(node)
        starred = _unclear_default(self.model, node, question)
        self.starred |= starred is not None
        return [
            (
                children[branch],
                f"{wording.branch_text(question, branch)}{'*' * (branch == starred)} → ",
                margin + ("└─ " if branch == order[-1] else "├─ "),
                margin + ("   " if branch == order[-1] else "│  "),
            )
            for branch in order
        ]


def _unclear_default(model: Model, node: int, question: Split) -> int | None:
    """The branch for unforeseen values, if the row counts do not point to it."""
    categorical = question.form in (Form.AMONG, Form.EACH)
    if model.method.stops or (question.blanks_seen and not categorical):
        return None
    branch = question.other_branch if categorical else question.blank_branch
    children = model.children(node)
    sizes = model.nodes["rows"][children.start : children.stop]
    return branch if np.count_nonzero(sizes >= sizes[branch]) > 1 else None


def write_outline(screen: Screen, model: Model, summary: TreeSummary, *, brief: bool) -> None:
    """The tree and how to read it."""
    outline = _Outline(screen, model, brief=brief)
    outline.write()
    screen.gap()
    star = " " + _("Where there is a *, it takes that one.") if outline.starred else ""
    screen.say(_key(summary), summary.unforeseen + star, tone="quiet")
    if outline.shortened:
        line = _("The tree is shortened here. Save it with {fix}; encina show prints it all.")
        screen.say(line.format(fix=Option("output", _("tree.json"))))


def write_rules(screen: Screen, model: Model) -> None:
    summary, rulebook = summarise_tree(model), Rulebook(model)
    leaves = (node for node in model.walk() if not model.children(node))
    for number, leaf in enumerate(leaves, 1):
        pattern = _("If {conditions} → ") if leaf else _("For {conditions} → ")
        lead = f"{number:>{len(str(model.n_leaves))}}. "
        rule = pattern.format(conditions=rulebook.rule_text(leaf))
        screen.line(rule, *_leaf_pieces(model, leaf), lead=lead, hang=" " * len(lead))
    screen.gap()
    screen.say(_key(summary), tone="quiet")
    if summary.unforeseen:
        hint = _("{fix} shows the branches.").format(fix=Option("format", "text"))
        screen.say(f"{summary.unforeseen} {hint}", tone="quiet")
