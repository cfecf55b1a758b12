"""How good a tree is and what to beware of, in sentences."""

from collections.abc import Sequence

from encina.model.diagnostics import SetAside, Why
from encina.model.model import Model
from encina.model.schema import Target
from encina.model.statistics import Metrics
from encina.runtime.language import _, exact, fixed, ngettext, rounded, whole
from encina.views.summaries.wording import (
    class_text,
    names_text,
    outcome_text,
    question_text,
    rows_text,
    share_percent,
    why_text,
)

_MOST_MISTAKES = 5


def score_lines(score: Metrics, target: Target) -> list[str]:
    """The score beside the baseline, then how the flagged class fared."""
    where = (
        ngettext("On this {rows} row", "On these {rows} rows", score.rows)
        if score.method == "given"
        else _("On rows it did not see")
    ).format(rows=whole(score.rows))
    if score.accuracy is None:
        return _error_lines(score, where)
    digits = 1 if score.high - score.low < 0.03 else 0
    line = _(
        "{where} it is right {accuracy} of the time ({low}–{high}); "
        'always answering "{answer}" is right {baseline}.'
    ).format(
        where=where,
        accuracy=share_percent(score.accuracy, digits),
        low=share_percent(score.low, digits).rstrip("%\N{NO-BREAK SPACE}"),
        high=share_percent(score.high, digits),
        answer=class_text(target, score.baseline_class or 0),
        baseline=share_percent(score.baseline, digits),
    )
    return [line, *_flag_lines(score, target)]


def _error_lines(score: Metrics, where: str) -> list[str]:
    lines = [
        _(
            "{where} its typical error (RMSE) is {rmse} ({low}–{high}); "
            "always answering the mean gives {baseline}."
        ).format(
            where=where,
            rmse=rounded(score.rmse or 0.0, 3),
            low=rounded(score.low, 3),
            high=rounded(score.high, 3),
            baseline=rounded(score.baseline, 3),
        )
    ]
    if score.r2 is not None:
        lines.append(
            _("R² is {r2}, where 1 is perfect and 0 is no better than the mean.").format(
                r2=fixed(score.r2, 2)
            )
        )
    return lines


def _flag_lines(score: Metrics, target: Target) -> list[str]:
    if target.flag is None or score.recall is None:
        return []
    outcome = outcome_text(target, target.flag)
    if score.precision is None:
        return [_("It never answers {outcome}.").format(outcome=outcome)]
    line = _("It finds {recall} of the rows with {outcome}; {precision} of its warnings are right.")
    return [
        line.format(
            recall=share_percent(score.recall),
            outcome=outcome,
            precision=share_percent(score.precision),
        )
    ]


def score_cautions(score: Metrics) -> list[str]:
    if score.too_small:
        line = _("With only {rows}, the table is too small to judge the tree.")
        return [line.format(rows=rows_text(score.rows))]
    if not score.beats_baseline:
        return [_("The tree does not clearly beat the baseline of always giving the same answer.")]
    return []


def cautions(model: Model) -> list[str]:
    """Reasons to trust the tree less than its score suggests."""
    diagnostics = model.diagnostics
    lines = score_cautions(diagnostics.unseen) if diagnostics.unseen else []
    if diagnostics.leakage is not None:
        line = _(
            "{column} alone gives the answer away. If it is only known afterwards, "
            "leave it out with --ignore."
        )
        lines.append(line.format(column=diagnostics.leakage))
    return lines + data_cautions(diagnostics.binned, diagnostics.simulated)


def data_cautions(binned: Sequence[str], simulated: bool) -> list[str]:
    lines = []
    if binned:
        line = _("Thresholds for {columns} were chosen among quantile bins, not every value.")
        lines.append(line.format(columns=names_text(binned)))
    if simulated:
        lines.append(_("This table is simulated: it describes nothing real."))
    return lines


def method_lines(model: Model) -> list[str]:
    """Where the tree departs from asking the best question and giving the likeliest answer."""
    target, lines = model.target, []
    if model.method.forced_first:
        lines.append(_("The first question was given, not chosen."))
    questions = [model.split(node) for node in model.diagnostics.looked_ahead]
    if passed := [f'"{question_text(question, 3)}"' for question in questions if question]:
        line = ngettext(
            "Looking ahead chose {questions} over a question with more gain, "
            "because it leads to a better tree.",
            "Looking ahead chose {questions} over questions with more gain, "
            "because they lead to a better tree.",
            len(passed),
        )
        lines.append(line.format(questions=names_text(passed)))
    lines += weight_lines(target, model.method.weighted)
    if target.flag is not None and target.miss_cost != 1:
        line = _("Missing a row with {outcome} counts as {cost} false alarms.")
        outcome = outcome_text(target, target.flag)
        lines.append(line.format(outcome=outcome, cost=exact(target.miss_cost)))
    return lines


def weight_lines(target: Target, weighted: bool = False) -> list[str]:
    if target.weight is not None:
        line = _("Rows are weighted by {column}; the counts shown are plain rows.")
        return [line.format(column=target.weight)]
    return [_("Rows are weighted; the counts shown are plain rows.")] if weighted else []


def left_out(set_aside: Sequence[SetAside], blank_targets: int) -> list[str]:
    """The columns and rows that played no part, with the reasons."""
    by_reason: dict[Why, list[str]] = {}
    for entry in set_aside:
        by_reason.setdefault(entry.why, []).append(entry.column)
    lines = []
    if by_reason:
        parts = [f"{names_text(names)} ({why_text(why)})" for why, names in by_reason.items()]
        lines.append(_("Left out: {columns}.").format(columns=", ".join(parts)))
    if blank_targets:
        line = ngettext(
            "{rows} row with a blank target was left out.",
            "{rows} rows with a blank target were left out.",
            blank_targets,
        )
        lines.append(line.format(rows=whole(blank_targets)))
    return lines


def size_text(model: Model) -> str:
    line = ngettext(
        "{leaves} leaf, depth {depth}.", "{leaves} leaves, depth {depth}.", model.n_leaves
    )
    return line.format(leaves=whole(model.n_leaves), depth=whole(model.depth))


def sizing_text(model: Model) -> str:
    if model.method.sizing == "none":
        return _("Not pruned.")
    if model.n_leaves == 1:
        return _("No question helps enough to be worth asking.")
    return {
        "folds": _("Size chosen by cross-validation."),
        "holdout": _("Size chosen on held-out rows."),
        "chance": _("With so few rows, it keeps only gains beyond chance."),
    }[model.method.sizing]


def mistake_lines(score: Metrics, names: list[str]) -> list[str]:
    mistakes = sorted(
        (-count, actual, answered)
        for actual, row in enumerate(score.confusion)
        for answered, count in enumerate(row)
        if count and actual != answered
    )
    texts = [
        _("{actual} taken for {answered} ({count})").format(
            actual=names[actual], answered=names[answered], count=whole(-count)
        )
        for count, actual, answered in mistakes[:_MOST_MISTAKES]
    ]
    line = _("Commonest mistakes: {mistakes}.")
    return [line.format(mistakes=names_text(texts))] if texts else []
