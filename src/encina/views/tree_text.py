"""A tree as text: as an outline, or as one rule for each leaf."""

from collections.abc import Container
from itertools import islice

import numpy as np

from encina.language import _
from encina.model import Model
from encina.nodes import Form
from encina.questions import Question
from encina.views.folding import unfolding
from encina.views.rules import Rulebook
from encina.views.screen import Piece, Screen
from encina.views.verdict import share_percent
from encina.views.wording import (
    answer_text,
    branch_text,
    outcome_text,
    question_text,
    rows_text,
    support_text,
)

# Deeper questions continue in a numbered part, or the margins would outgrow the text.
_LEVELS_PER_PART = 12


def _leaf_pieces(model: Model, node: int) -> list[Piece]:
    target = model.target
    answer, support = answer_text(model, node), support_text(model, node)
    if target.numeric:
        return [(answer, "bold"), f" {support}"]
    watched = int(model.answers[node]) if target.flag is None else target.flag
    alarming = target.flag_chosen and model.answers[node] == target.flag
    chance = share_percent(float(model.estimates[node, watched]))
    return [(answer, "yellow" if alarming else "bold"), f"  ({support})", (f"  {chance}", "dim")]


def _leaf_key(model: Model) -> str:
    target = model.target
    if target.numeric:
        line = _("Each leaf: its estimate of {column} ± the spread (standard deviation), its rows.")
        return line.format(column=target.feature.name)
    if target.flag is None:
        return _("Each leaf: its answer, the rows where that was right, and its chance.")
    line = _("Each leaf: its answer, the rows where that was right, and the chance of {outcome}.")
    return line.format(outcome=outcome_text(target, target.flag))


def _opened(model: Model, most_leaves: int) -> set[int]:
    """The questions that have room to show their branches."""
    visible = list(islice(unfolding(model, _LEVELS_PER_PART), 1, most_leaves))
    return set(model.nodes["parent"][visible].tolist())


class _Outline:
    def __init__(self, screen: Screen, model: Model, opened: Container[int] | None) -> None:
        self.screen, self.model, self.opened = screen, model, opened
        self.parts = [0]
        self.starred = False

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
        model, question = self.model, self.model.question(node)
        rows = (f"  ({rows_text(model.rows(node))})", "dim")
        children = []
        if question is None:
            pieces = _leaf_pieces(model, node)
        elif self.opened is not None and node not in self.opened:
            pieces = [_("… more questions"), rows]
        elif len(margin) >= 3 * _LEVELS_PER_PART:
            self.parts.append(node)
            pieces = [_("go on at [{part}]").format(part=len(self.parts))]
        else:
            pieces = [question_text(question, None if self.opened is None else 8), rows]
            children = self._branches(node, question, margin)
        self.screen.line(answer, *pieces, lead=lead, hang=margin + ("│  " if children else "   "))
        return children

    def _branches(
        self, node: int, question: Question, margin: str
    ) -> list[tuple[int, str, str, str]]:
        order, children = self.model.branch_order(node), self.model.children(node)
        starred = _unclear_default(self.model, node, question)
        self.starred |= starred is not None
        return [
            (
                children[branch],
                f"{branch_text(question, branch)}{'*' * (branch == starred)} → ",
                margin + ("└─ " if branch == order[-1] else "├─ "),
                margin + ("   " if branch == order[-1] else "│  "),
            )
            for branch in order
        ]


def _unclear_default(model: Model, node: int, question: Question) -> int | None:
    """The branch for unforeseen values, if the row counts do not point to it."""
    categorical = question.form in (Form.AMONG, Form.EACH)
    if question.blanks_seen and not categorical:
        return None
    branch = question.other_branch if categorical else question.blank_branch
    children = model.children(node)
    sizes = model.nodes["rows"][children.start : children.stop]
    return branch if np.count_nonzero(sizes >= sizes[branch]) > 1 else None


def write_outline(screen: Screen, model: Model, most_leaves: int | None = None) -> None:
    """The tree and how to read it. Past `most_leaves`, only the top is shown."""
    folded = most_leaves is not None and model.n_leaves > most_leaves
    outline = _Outline(screen, model, _opened(model, most_leaves or 0) if folded else None)
    outline.write()
    screen.gap()
    screen.say(_leaf_key(model), style="dim")
    if model.depth:
        line = _("A blank that no branch mentions, or a new category, takes the larger branch.")
        if outline.starred:
            line += " " + _("Where there is a *, it takes that one.")
        screen.say(line, style="dim")
    if folded:
        line = _("Only the top of the tree is shown. Save it with -o; encina show prints it all.")
        screen.say(line)


def write_rules(screen: Screen, model: Model) -> None:
    rulebook = Rulebook(model)
    leaves = (node for node in model.walk() if not model.children(node))
    for number, leaf in enumerate(leaves, 1):
        pattern = _("If {conditions} → ") if leaf else _("For {conditions} → ")
        lead = f"{number:>{len(str(model.n_leaves))}}. "
        rule = pattern.format(conditions=rulebook.rule_text(leaf))
        screen.line(rule, *_leaf_pieces(model, leaf), lead=lead, hang=" " * len(lead))
    screen.gap()
    screen.say(_leaf_key(model), style="dim")
    if model.depth:
        line = _(
            "A blank that no rule mentions, or a new category, takes the larger branch "
            "of the question that meets it; --format text shows the branches."
        )
        screen.say(line, style="dim")
