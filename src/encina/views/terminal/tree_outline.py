"""A tree as text: as an outline, or as one rule for each leaf."""

from itertools import islice

import numpy as np

from encina.model.model import Model
from encina.model.splits import Form, Split
from encina.runtime.language import _, whole
from encina.views.summaries.folding import leaves_below, unfolding
from encina.views.summaries.rules import Rulebook, unforeseen_text
from encina.views.summaries.wording import (
    answer_text,
    branch_text,
    outcome_text,
    question_text,
    rows_text,
    share_percent,
    subject_text,
    support_text,
)
from encina.views.terminal.screen import Piece, Screen

# Deeper questions continue in a numbered part, or the margins would outgrow the text.
_LEVELS_PER_PART = 12
# What a brief outline has room for.
_MOST_LEAVES, _MOST_CATEGORIES = 40, 12


def _leaf_pieces(model: Model, node: int) -> list[Piece]:
    target = model.target
    answer, support = answer_text(model, node), support_text(model, node)
    if target.numeric:
        return [(answer, "bold"), f" {support}"]
    if answer.lower() in ("yes", "no", _("yes")):
        answer = outcome_text(target, int(model.answers[node]))  # or it would read as a branch
    alarming = target.flag_chosen and model.answers[node] == target.flag
    watched = int(model.answers[node]) if target.flag is None else target.flag
    line = _("chance {share}") if target.flag is None else _("chance of {outcome}: {share}")
    share = share_percent(float(model.estimates[node, watched]))
    chance = line.format(outcome=subject_text(target, watched), share=share)
    return [(answer, "yellow" if alarming else "bold"), f"  ({support})", (f"  {chance}", "dim")]


def _leaf_key(model: Model) -> str:
    if model.target.numeric:
        line = _("Each leaf: its estimate of {column} ± the spread (standard deviation), its rows.")
        return line.format(column=model.target.feature.name)
    line = _("Each leaf: its answer, and in how many of its rows that was right.")
    if model.method.sizing != "none" and model.depth:
        line += " " + _("Few rows prove little, so a small leaf's chance is made less extreme.")
    return line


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
        rows = (f"  ({rows_text(model.rows(node))})", "dim")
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
            pieces = [question_text(question, self.most), rows]
            self.shortened |= pieces[0] != question_text(question)
            children = self._branches(node, question, margin)
        self.screen.line(answer, *pieces, lead=lead, hang=margin + ("│  " if children else "   "))
        return children

    def _branches(self, node: int, question: Split, margin: str) -> list[tuple[int, str, str, str]]:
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


def _unclear_default(model: Model, node: int, question: Split) -> int | None:
    """The branch for unforeseen values, if the row counts do not point to it."""
    categorical = question.form in (Form.AMONG, Form.EACH)
    if question.blanks_seen and not categorical:
        return None
    branch = question.other_branch if categorical else question.blank_branch
    children = model.children(node)
    sizes = model.nodes["rows"][children.start : children.stop]
    return branch if np.count_nonzero(sizes >= sizes[branch]) > 1 else None


def write_outline(screen: Screen, model: Model, *, brief: bool = False) -> None:
    """The tree and how to read it. `brief` shortens large trees and long lists of categories."""
    outline = _Outline(screen, model, brief=brief)
    outline.write()
    screen.gap()
    screen.say(_leaf_key(model), style="dim")
    if model.depth:
        line = unforeseen_text(model)
        if outline.starred:
            line += " " + _("Where there is a *, it takes that one.")
        screen.say(line, style="dim")
    if outline.shortened:
        line = _("The tree is shortened here. Save it with -o; encina show prints it all.")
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
        line = unforeseen_text(model) + " " + _("--format text shows the branches.")
        screen.say(line, style="dim")
