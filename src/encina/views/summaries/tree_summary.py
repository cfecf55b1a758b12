"""Everything that is said of a tree as a whole. `node_summary` has its nodes."""

from dataclasses import dataclass

import numpy as np

from encina.errors import Option
from encina.model.model import Model
from encina.model.schema import Target
from encina.runtime.language import _, exact, listing, ngettext, whole
from encina.views.summaries import notes, wording
from encina.views.summaries.evidence import evidence_sections, importance_bars
from encina.views.summaries.parts import Section
from encina.views.summaries.risk_notes import sensitive_lines
from encina.views.summaries.rules import Rulebook, unforeseen_text
from encina.views.summaries.score_summary import ScoreSummary, summarise_score

_LONGEST_RULE = 120  # characters; a longer one is no summary


@dataclass(frozen=True)
class TreeSummary:
    """The fields are in reading order. Add a sentence to a list, or a figure to `sections`."""

    headline: str
    sensitive: list[str]  # the sensitive columns that it asks about, to stand above all else
    opening: list[str]  # the rows and the target
    task: list[str]  # how the target was taken, and how to change that
    gist: list[str]  # the tree in words, to stand over its picture
    leaf_key: str  # how to read a leaf
    leaf_caveat: str  # why its percentage is not what its counts give, if so
    unforeseen: str  # where a value goes that no branch names; empty for a single leaf
    size: str
    importances: str  # in words, for where their section is not drawn
    method: list[str]  # anything unusual in how it was grown
    score: ScoreSummary
    cautions: list[str]  # reasons to trust it less than its score suggests
    left_out: list[str]
    sections: list[Section]


def summarise_tree(model: Model) -> TreeSummary:
    target, diagnostics = model.target, model.diagnostics
    score = _score(model)
    if target.numeric:
        rows = notes.mean_text(model.rows(0), wording.answer_text(model, 0), target)
    else:
        rows = notes.makeup_text(model.counts[0].tolist(), target)
    return TreeSummary(
        headline=_headline(target),
        sensitive=sensitive_lines(model),
        opening=[rows, *notes.label_lines(target)],
        task=notes.task_lines(target, model.method.criterion),
        gist=_gist(model),
        leaf_key=_leaf_key(model),
        leaf_caveat=_leaf_caveat(model),
        unforeseen=unforeseen_text(model) if model.depth else "",
        size=f"{size_text(model)} {_sizing_text(model)}",
        importances=_importances_text(model),
        method=_method_lines(model),
        score=score,
        cautions=[*score.cautions, *_cautions(model)],
        left_out=notes.left_out(
            diagnostics.set_aside, diagnostics.blank_targets, diagnostics.copies
        ),
        sections=evidence_sections(model),
    )


def _score(model: Model) -> ScoreSummary:
    if model.diagnostics.unseen is not None:
        return summarise_score(model.diagnostics.unseen, model)
    line = _(
        "This tree was not tested on unseen rows. Its counts come from the rows that it learnt "
        "from, so they flatter it. To score it, evaluate it on new rows."
    )
    return ScoreSummary([], [line], [], [], [])


def _headline(target: Target) -> str:
    if target.flag is not None and wording.is_labelled(target):
        return _('What predicts "{label}"?').format(label=wording.class_text(target, target.flag))
    if target.flag is not None:
        return _("Which rows have {outcome}?").format(
            outcome=wording.outcome_text(target, target.flag)
        )
    return _("What predicts {target}?").format(target=wording.target_text(target))


def leaves_by_interest(model: Model) -> list[int]:
    """The riskiest or highest first; with nothing flagged, the largest."""
    leaves, target = np.flatnonzero(model.nodes["branches"] == 0), model.target
    keys = [-model.nodes["rows"][leaves]]
    if target.numeric or target.flag is not None:
        keys.append(-model.estimates[leaves, target.flag or 0])
    ordered: list[int] = leaves[np.lexsort(keys)].tolist()
    return ordered


def _gist(model: Model) -> list[str]:
    """The first question, and the group that stands out."""
    flag, question = model.target.flag, model.split(0)
    if question is None:
        return [_("The tree asks nothing: every row gets the same answer.")]
    lines = [_("Ask first: {question}").format(question=wording.question_text(question, 3))]
    if flag is not None:
        leaf = leaves_by_interest(model)[0]
        rule = Rulebook(model, 3).rule_text(leaf)
        if len(rule) <= _LONGEST_RULE:
            share = wording.share_text(int(model.counts[leaf, flag]), model.rows(leaf))
            line = _("The group that stands out: {rule} ({outcome} in {share}).")
            outcome = wording.subject_text(model.target, flag)
            lines.append(line.format(rule=rule, outcome=outcome, share=share))
    return lines


def _leaf_key(model: Model) -> str:
    if model.target.numeric:
        line = _("Each leaf: its estimate of {column} ± the spread (standard deviation), its rows.")
        if model.target.median:
            line = _("Each leaf: its median of {column} ± the mean distance from it, its rows.")
        return line.format(column=model.target.feature.name)
    return _("Each leaf: its answer, and in how many of its rows that was right.")


def _leaf_caveat(model: Model) -> str:
    if model.target.numeric:
        return ""
    if model.method.weighted:
        return _("Each percentage is a share of the weights, not how often that happens.")
    if model.method.sizing != "none" and model.depth:
        return _("Few rows prove little, so a small leaf's chance is made less extreme.")
    return ""


def size_text(model: Model) -> str:
    line = ngettext(
        "{leaves} leaf, depth {depth}.", "{leaves} leaves, depth {depth}.", model.n_leaves
    )
    return line.format(leaves=whole(model.n_leaves), depth=whole(model.depth))


def _sizing_text(model: Model) -> str:
    if model.method.sizing == "none":
        return _("Not pruned.")
    if model.method.sizing == "hand":
        return _("Built by hand.")
    if model.method.sizing == "given":
        return _("Its size was given, not chosen.")
    if model.n_leaves == 1:
        return _("No question helps enough to be worth asking.")
    return {
        "folds": _("Size chosen by cross-validation."),
        "holdout": _("Size chosen on held-out rows."),
        "chance": _("With so few rows, it is sized by dropping the smallest gains."),
    }[model.method.sizing]


def _luck_lines(model: Model) -> list[str]:
    """A ranking's verdict on the first question, where no held-out rows have vouched for it."""
    listed = model.diagnostics.competitors.get(0, ()) if model.method.sizing == "chance" else ()
    if any(scored.by_chance and scored.split == model.split(0) for scored in listed):
        return [_("With these rows, chance alone could produce a gain like the first question's.")]
    return []


def _limit_lines(model: Model) -> list[str]:
    target, askable = model.target, {feature.name for feature in model.features}
    limits = {name: way for name, way in model.method.monotonic.items() if name in askable}
    if target.numeric:
        subject = _("the estimate of {column}").format(column=target.feature.name)
    elif target.watched is not None:
        outcome = wording.subject_text(target, target.watched)
        subject = _("the risk of {outcome}").format(outcome=outcome)
    else:
        return []
    patterns = {
        1: _("All else being equal, {subject} never falls with more {columns}."),
        -1: _("All else being equal, {subject} never rises with more {columns}."),
    }
    lines = [
        pattern.format(subject=subject, columns=listing(names, either=True))
        for way, pattern in patterns.items()
        if (names := [name for name in limits if limits[name] == way])
    ]
    if model.tree.is_leaf[[*model.evened]].any():
        line = _(
            "A leaf that is evened out would break that with its own rows alone, "
            "so its figure is brought into line with its neighbours'."
        )
        lines.append(line)
    return lines


def _importances_text(model: Model) -> str:
    columns = [f"{bar.name} ({bar.value})" for bar in importance_bars(model)]
    line = _("Share of the gain: {columns}.")
    return line.format(columns=wording.names_text(columns)) if len(columns) > 1 else ""


def _method_lines(model: Model) -> list[str]:
    """Where the tree departs from asking the best question and giving the likeliest answer."""
    target, lines = model.target, [*_luck_lines(model), *_limit_lines(model)]
    if model.method.forced_first:
        lines.append(_("The first question was given, not chosen."))
    if 0 in model.diagnostics.looked_ahead and (first := model.split(0)):
        line = _(
            'Looking ahead put "{question}" first, instead of the best question on its own, '
            "because it leads to a better tree."
        )
        if model.depth == 1:
            line = _('As the only question, "{question}" answers better than the one of most gain.')
        lines.append(line.format(question=wording.question_text(first, 3)))
    questions = [model.split(node) for node in model.diagnostics.looked_ahead if node]
    if passed := [f'"{wording.question_text(question, 3)}"' for question in questions if question]:
        line = ngettext(
            "Looking ahead chose {questions} over a question with more gain, "
            "because it leads to a better tree.",
            "Looking ahead chose {questions} over questions with more gain, "
            "because they lead to a better tree.",
            len(passed),
        )
        lines.append(line.format(questions=wording.names_text(passed)))
    if model.method.capped:
        line = _(
            "A few extreme values of {column} were capped to choose the questions, "
            "and no estimate rests on one of them alone."
        )
        lines.append(line.format(column=target.feature.name))
    lines += notes.weight_lines(target, model.method.weighted)
    if target.flag is not None and target.miss_cost != 1:
        line = _("Missing a row with {outcome} counts as {cost} false alarms.")
        outcome = wording.outcome_text(target, target.flag)
        lines.append(line.format(outcome=outcome, cost=exact(target.miss_cost)))
    return lines


def _cautions(model: Model) -> list[str]:
    diagnostics, lines = model.diagnostics, []
    if sources := diagnostics.computed_from:
        line = _(
            "{target} is computed from {columns}, so the tree only retraces that formula. "
            "To foresee it, leave them out with {fix}."
        )
        names, fix = wording.names_text(sources), Option("ignore", list(sources))
        lines.append(line.format(target=model.target.feature.name, columns=names, fix=fix))
    elif (column := diagnostics.leakage) is not None:
        line = _(
            "{column} alone gives the answer away. If it is only known afterwards, "
            "leave it out with {fix}."
        )
        lines.append(line.format(column=column, fix=Option("ignore", [column])))
    return lines + notes.data_cautions(diagnostics.binned, diagnostics.simulated)
