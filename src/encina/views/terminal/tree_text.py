"""What `grow` and `evaluate` print: the tree, its score and what to beware of."""

from encina.model.model import Model
from encina.model.schema import Target
from encina.model.statistics import Metrics
from encina.runtime.language import _, whole
from encina.views.summaries import notes as verdict
from encina.views.summaries import ranking_summary as advice
from encina.views.summaries.wording import answer_text, class_text, rows_text
from encina.views.terminal.screen import Screen
from encina.views.terminal.tree_outline import write_outline

_MOST_IN_GRID = 6


def write_summary(screen: Screen, model: Model, *, brief: bool = False) -> None:
    target, diagnostics = model.target, model.diagnostics
    if target.numeric:
        screen.say(advice.mean_text(model.rows(0), answer_text(model, 0), target))
    else:
        screen.say(advice.makeup_text(model.counts[0].tolist(), target))
    screen.say(*filter(None, [advice.task_line(target)]))
    write_outline(screen, model, brief=brief)
    screen.gap()
    screen.say(f"{verdict.size_text(model)} {verdict.sizing_text(model)}".strip())
    screen.say(*_importance_lines(model), *verdict.method_lines(model))
    if diagnostics.unseen is not None:
        screen.gap()
        _write_score(screen, diagnostics.unseen, target)
    screen.gap()
    screen.say(*verdict.cautions(model), style="bold")
    screen.say(*verdict.left_out(diagnostics.set_aside, diagnostics.blank_targets), hang=2)


def _importance_lines(model: Model) -> list[str]:
    if len(model.used) < 2:
        return []
    shares = model.importances
    columns = [
        f"{model.features[at].name} ({verdict.share_percent(float(shares[at]))})"
        for at in sorted(model.used, key=lambda at: -shares[at])
    ]
    return [_("Share of the gain: {columns}.").format(columns=verdict.names_text(columns))]


def write_evaluation(screen: Screen, score: Metrics, target: Target) -> None:
    _write_score(screen, score, target)
    screen.gap()
    screen.say(*verdict.score_cautions(score), style="bold")


def _write_score(screen: Screen, score: Metrics, target: Target) -> None:
    screen.say(*verdict.score_lines(score, target))
    if score.method == "holdout":
        screen.say(_("That was measured on {rows} set apart.").format(rows=rows_text(score.rows)))
    names = [class_text(target, position) for position in range(len(score.confusion))]
    if len(names) > _MOST_IN_GRID:
        screen.say(*verdict.mistake_lines(score, names))
    elif len(names) > 1:
        screen.gap()
        rows = [[name, *map(whole, row)] for name, row in zip(names, score.confusion, strict=True)]
        headings = [_("Really ↓  Answered →"), *names]
        screen.table(headings, rows, right=range(1, len(headings)))
