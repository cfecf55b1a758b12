"""How a tree did on some rows, beside always giving the same answer."""

from dataclasses import dataclass

from encina.errors import Option
from encina.model.model import Model
from encina.model.schema import Target
from encina.model.statistics import Dealing, Metrics
from encina.runtime.language import _, fixed, ngettext, rounded, whole
from encina.views.summaries import risk_notes, wording
from encina.views.summaries.parts import Bar, Section, Span, TextTable

_MOST_MISTAKES = 5
# Classes in a confusion table: in a terminal, and on a page.
_FEW_CLASSES, _MOST_CLASSES = 6, 30


@dataclass(frozen=True)
class ScoreSummary:
    bars: list[Bar]  # the tree and the baseline
    lines: list[str]  # the verdict, most important first
    misses: list[str]  # the confusion table in words, for where it is not at hand
    cautions: list[str]
    sections: list[Section]


def summarise_score(score: Metrics, model: Model) -> ScoreSummary:
    target, rare = model.target, risk_notes.rare_class(score, model)
    lines = _score_lines(score, target)
    if rare is not None:
        ranking = risk_notes.ranking_text(score, model, rare, _where(score))
        lines = [ranking, *risk_notes.cutoff_lines(score, model, rare), *lines]
    elif score.auc is not None and target.flag is not None:
        lines.append(risk_notes.auc_text(score.auc))
    if score.method == "holdout":
        lines.append(
            _("That was measured on {rows} set apart.").format(rows=wording.rows_text(score.rows))
        )
    lines += _dealing_lines(score)
    names = [wording.class_text(target, position) for position in range(len(score.confusion))]
    if len(names) > _FEW_CLASSES:
        lines += _mistake_lines(score, names)
    sections = [_confusion(score, names)] if 1 < len(names) <= _MOST_CLASSES else []
    cautions = _cautions(score) if rare is None else risk_notes.ranking_cautions(score, rare)
    return ScoreSummary(_bars(score), lines, _misses(score, target), cautions, sections)


def _where(score: Metrics) -> str:
    return (
        ngettext("On this {rows} row", "On these {rows} rows", score.rows)
        if score.method == "given"
        else _("On later rows that it did not see")
        if score.dealing is Dealing.TIME
        else _("On rows whose {column} it did not see")
        if score.dealing is Dealing.GROUPS
        else _("On rows it did not see")
    ).format(rows=whole(score.rows), column=score.dealt_by)


def _score_lines(score: Metrics, target: Target) -> list[str]:
    """The score beside the baseline, then how the flagged class fared."""
    where = _where(score)
    if score.accuracy is None:
        return _error_lines(score, where)
    digits = 1 if score.high - score.low < 0.03 else 0
    line = _(
        "{where} it is right {accuracy} of the time ({low}–{high}); "
        'always answering "{answer}" is right {baseline}.'
    ).format(
        where=where,
        accuracy=wording.share_percent(score.accuracy, digits),
        low=wording.share_percent(score.low, digits).rstrip("%\N{NO-BREAK SPACE}"),
        high=wording.share_percent(score.high, digits),
        answer=wording.class_text(target, score.baseline_class or 0),
        baseline=wording.share_percent(score.baseline, digits),
    )
    return [line, *_flag_lines(score, target)]


def _dealing_lines(score: Metrics) -> list[str]:
    if score.dealing is Dealing.RANDOM:
        return []
    if score.dealing is Dealing.TIME:
        line = _("Each test learnt from earlier rows, by {column}, and was scored on the next.")
    elif score.dealing is Dealing.COPIES:
        line = _("Some rows are copies of others, and each was held out with its copies.")
    elif score.groups is None:
        line = _("All the rows of each {column} were held out together.")
    else:
        line = _(
            "All the rows of each {column} were held out together, "
            "so the interval rests on {groups} of them."
        )
    undo = _("{fix} holds rows out at random.").format(fix=Option("shuffle", True))
    return [f"{line.format(column=score.dealt_by, groups=whole(score.groups or 0))} {undo}"]


def _error_lines(score: Metrics, where: str) -> list[str]:
    line = _(
        "{where} its typical error (RMSE) is {rmse} ({low}–{high}); "
        "always answering the mean gives {baseline}."
    )
    if score.mae is not None:
        line = _(
            "{where} its mean absolute error is {mae} ({low}–{high}); "
            "always answering the median gives {baseline}."
        )
    error, low, high, baseline = (
        rounded(figure, 3) for figure in (score.error, score.low, score.high, score.baseline)
    )
    lines = [line.format(where=where, rmse=error, mae=error, low=low, high=high, baseline=baseline)]
    if score.r2 is not None and score.mae is None:
        lines.append(
            _("R² is {r2}, where 1 is perfect and 0 is no better than the mean.").format(
                r2=fixed(score.r2, 2)
            )
        )
    return lines


def _flag_lines(score: Metrics, target: Target) -> list[str]:
    if target.flag is None or score.recall is None:
        return []
    outcome = wording.outcome_text(target, target.flag)
    if score.precision is None:
        return [_("It never answers {outcome}.").format(outcome=outcome)]
    line = _("It finds {recall} of the rows with {outcome}; {precision} of its warnings are right.")
    return [
        line.format(
            recall=wording.share_percent(score.recall),
            outcome=outcome,
            precision=wording.share_percent(score.precision),
        )
    ]


def _cautions(score: Metrics) -> list[str]:
    if score.too_small:
        line = _("With only {rows}, the table is too small to judge the tree.")
        return [line.format(rows=wording.rows_text(score.rows))]
    if not score.beats_baseline:
        return [_("The tree does not clearly beat the baseline of always giving the same answer.")]
    return []


def _bars(score: Metrics) -> list[Bar]:
    if score.accuracy is not None:
        return [
            Bar(name, share, wording.share_percent(share))
            for name, share in ((_("This tree"), score.accuracy), (_("Baseline"), score.baseline))
        ]
    errors = ((_("Its error"), score.error), (_("Baseline"), score.baseline))
    worst = max(error for _name, error in errors) or 1.0
    return [Bar(name, error / worst, rounded(error, 3)) for name, error in errors]


def _misses(score: Metrics, target: Target) -> list[str]:
    table, flag = score.confusion, target.flag
    if flag is None:
        return []
    real, found = sum(table[flag]), table[flag][flag]
    alarms = sum(row[flag] for row in table) - found
    missed = _("It missed {share} such rows.").format(share=wording.share_text(real - found, real))
    line = ngettext("It gave {count} false alarm.", "It gave {count} false alarms.", alarms)
    return [missed, line.format(count=whole(alarms))]


def _confusion(score: Metrics, names: list[str]) -> Section:
    sides = tops = names
    if len(names) > _FEW_CLASSES and max(map(len, names)) > 2:
        tops = [str(number) for number in range(1, len(names) + 1)]
        sides = [f"{number}. {name}" for number, name in zip(tops, names, strict=True)]
    rows = []
    for real, counts in enumerate(score.confusion):
        total = sum(counts) or 1
        cells = [
            Span(whole(count), "strong" if said == real else "", count / total)
            for said, count in enumerate(counts)
        ]
        rows.append([Span(sides[real]), *cells])
    return Section(
        "confusion",
        _("Right and wrong answers"),
        _(
            "Unseen rows, by what they really were and what the tree answered. "
            "The boxed counts are the right answers."
        ),
        grid=TextTable([_("Really ↓  Answered →"), *tops], rows, range(1, len(names) + 1)),
        pages_only=len(names) > _FEW_CLASSES,
    )


def _mistake_lines(score: Metrics, names: list[str]) -> list[str]:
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
    return [line.format(mistakes=wording.names_text(texts))] if texts else []
