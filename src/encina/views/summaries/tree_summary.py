"""What a report says of a tree: the opening lines, the misses, the confusion and the rules."""

from typing import NamedTuple

import numpy as np

from encina.model.model import Model
from encina.model.schema import Target
from encina.model.statistics import Metrics
from encina.runtime.language import _, ngettext, rounded, whole
from encina.views.summaries import notes as verdict
from encina.views.summaries import ranking_summary as advice
from encina.views.summaries import wording
from encina.views.summaries.node_summary import is_warned
from encina.views.summaries.rules import Rulebook
from encina.views.svg import palette

_MOST_RULES = 128
_MOST_IN_GRID = 30
_MOST_BARS = 12


class Bar(NamedTuple):
    name: str
    share: float  # of the full length
    value: str


class Rule(NamedTuple):
    conditions: list[str]
    answer: str
    warned: bool
    support: str
    chance: str


class Confusion(NamedTuple):
    sides: list[str]
    tops: list[str]
    counts: tuple[tuple[int, ...], ...]


def headline(target: Target) -> str:
    if target.flag is not None:
        outcome = wording.outcome_text(target, target.flag)
        return _("Which rows have {outcome}?").format(outcome=outcome)
    return _("What predicts {target}?").format(target=wording.target_text(target))


def _leaves_by_interest(model: Model) -> list[int]:
    """The riskiest or highest first; with nothing flagged, the largest."""
    leaves, target = np.flatnonzero(model.nodes["branches"] == 0), model.target
    keys = [-model.nodes["rows"][leaves]]
    if target.numeric or target.flag is not None:
        keys.append(-model.estimates[leaves, target.flag or 0])
    ordered: list[int] = leaves[np.lexsort(keys)].tolist()
    return ordered


def opening(model: Model) -> list[str]:
    """The rows, the first question, and the group that stands out."""
    target, question = model.target, model.split(0)
    if target.numeric:
        lines = [advice.mean_text(model.rows(0), wording.answer_text(model, 0), target)]
    else:
        lines = [advice.makeup_text(model.counts[0].tolist(), target)]
    if question is None:
        return [*lines, _("The tree asks nothing: every row gets the same answer.")]
    lines.append(_("Ask first: {question}").format(question=wording.question_text(question, 3)))
    if target.flag is not None:
        leaf = _leaves_by_interest(model)[0]
        rule = Rulebook(model, 3).rule_text(leaf)
        share = wording.share_text(int(model.counts[leaf, target.flag]), model.rows(leaf))
        if len(rule) <= 120:  # a longer one is no summary; it still heads the rules
            line = _("The chance is highest where {rule} ({share}).")
            if model.method.sizing != "none":
                line = _("Allowing for group size, the chance is highest where {rule} ({share}).")
            lines.append(line.format(rule=rule, share=share))
    return lines


def score_bars(score: Metrics) -> list[Bar]:
    if score.accuracy is not None:
        return [
            Bar(name, share, verdict.share_percent(share))
            for name, share in ((_("This tree"), score.accuracy), (_("Baseline"), score.baseline))
        ]
    errors = ((_("Its error"), score.rmse or 0.0), (_("Baseline"), score.baseline))
    worst = max(error for _name, error in errors) or 1.0
    return [Bar(name, error / worst, rounded(error, 3)) for name, error in errors]


def misses(score: Metrics, target: Target) -> list[str]:
    """The cases that it got wrong among the rows it did not see."""
    if not score.confusion:
        return []
    table, flag = np.array(score.confusion), target.flag

    def missed(position: int) -> str:
        real = int(table[position].sum())
        return _("It missed {share} unseen rows with {outcome}.").format(
            share=wording.share_text(real - int(table[position, position]), real),
            outcome=wording.outcome_text(target, position),
        )

    if flag is not None:
        alarms = int(table[:, flag].sum() - table[flag, flag])
        line = ngettext("It gave {count} false alarm.", "It gave {count} false alarms.", alarms)
        return [missed(flag), line.format(count=whole(alarms))]
    if len(table) == 2:
        return [missed(position) for position in table.sum(axis=1).argsort().tolist()]
    line = _("It got {share} unseen rows wrong.")
    wrong = wording.share_text(int(table.sum() - table.trace()), int(table.sum()))
    names = [wording.class_text(target, position) for position in range(len(table))]
    return [line.format(share=wrong), *verdict.mistake_lines(score, names)]


def confusion(score: Metrics | None, target: Target) -> Confusion | None:
    if score is None or not 1 < len(score.confusion) <= _MOST_IN_GRID:
        return None
    order = palette.class_order(target)
    counts = tuple(tuple(score.confusion[real][said] for said in order) for real in order)
    names = [wording.class_text(target, position) for position in order]
    if len(names) <= 6 or max(map(len, names)) <= 2:
        return Confusion(names, names, counts)
    numbers = [str(number) for number in range(1, len(names) + 1)]
    return Confusion([f"{at}. {name}" for at, name in enumerate(names, 1)], numbers, counts)


def importances(model: Model) -> list[Bar]:
    shares = model.importances.tolist()
    return [
        Bar(model.features[at].name, shares[at], verdict.share_percent(shares[at]))
        for at in sorted(model.used, key=lambda at: -shares[at])[:_MOST_BARS]
    ]


def first_wins(model: Model) -> list[Bar]:
    wins = model.diagnostics.first_wins
    folds = model.diagnostics.folds
    return [
        Bar(column, wins[column] / folds, wording.share_text(wins[column], folds))
        for column in sorted(wins, key=lambda column: -wins[column])
    ]


def rules(model: Model) -> list[Rule]:
    """One for each leaf or, in a large tree, for those with most rows."""
    target, rulebook = model.target, Rulebook(model, 20)
    leaves = _leaves_by_interest(model)
    kept = set(sorted(leaves, key=model.rows, reverse=True)[:_MOST_RULES])

    def chance(leaf: int) -> str:
        if target.numeric:
            return ""
        watched = model.answers[leaf] if target.flag is None else target.flag
        return verdict.share_percent(float(model.estimates[leaf, watched]))

    return [
        Rule(
            [
                f"({limit.text})" if limit.has_choices(blanks=True) else limit.text
                for limit in rulebook.limits(leaf)
            ],
            wording.answer_text(model, leaf),
            is_warned(model, leaf),
            wording.support_text(model, leaf),
            chance(leaf),
        )
        for leaf in leaves
        if leaf in kept
    ]
