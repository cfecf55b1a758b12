"""A ranking as text."""

from collections.abc import Iterator

from encina.model.diagnostics import RankedSplits
from encina.model.schema import Target
from encina.model.splits import NO, YES, Form
from encina.model.statistics import ScoredSplit
from encina.runtime.language import _, ngettext, whole
from encina.views.summaries import notes as verdict
from encina.views.summaries import ranking_summary as advice
from encina.views.summaries import steps
from encina.views.summaries.wording import branch_text, question_text
from encina.views.terminal.screen import Piece, Screen, bar

USUAL_QUESTIONS = 15
_MOST_BRANCHES = 8


def write_ranking(
    screen: Screen, ranked: RankedSplits, *, everything: bool = False, working: bool = False
) -> None:
    """Without `everything`, only the best questions and the recommended one are listed."""
    positions = [
        position
        for position in range(len(ranked.questions))
        if everything or position < USUAL_QUESTIONS or position == ranked.recommended
    ]
    screen.say(advice.opening(ranked.everyone, ranked.target, ranked.criterion))
    screen.say(*filter(None, [advice.task_line(ranked.target)]))
    screen.say(advice.recommendation(ranked), style="bold")
    screen.say(*advice.doubts(ranked))
    screen.gap()
    if positions:
        _write_table(screen, ranked, positions, everything)
    if hidden := len(ranked.questions) - len(positions):
        line = ngettext(
            "… and {count} more question; --all lists it.",
            "… and {count} more questions; --all lists them.",
            hidden,
        )
        screen.say(line.format(count=whole(hidden)), style="dim")
    screen.gap()
    screen.say(*advice.notes(ranked, positions), hang=2)
    screen.say(*verdict.left_out(ranked.set_aside, ranked.blank_targets), hang=2)
    screen.say(*verdict.data_cautions(ranked.binned, ranked.simulated))
    if working:
        _write_working(screen, ranked, positions)


def _write_table(
    screen: Screen, ranked: RankedSplits, positions: list[int], everything: bool
) -> None:
    target, subject = ranked.target, advice.group_subject(ranked.target)
    yes_or_no = any(ranked.questions[at].split.form is not Form.EACH for at in positions)
    scores = {"gain_ratio": [_("Gain"), _("Ratio")], "gini": [_("Gini fall")]}
    headings = [
        _("Question"),
        _("{subject} if yes").format(subject=subject) if yes_or_no else subject,
        _("if no") if yes_or_no else "",
        *scores.get(ranked.criterion, [_("Gain")]),
        "",
    ]
    best = max(scored.score for scored in ranked.questions)
    rows: list[list[Piece]] = []
    for position in positions:
        scored = ranked.questions[position]
        style = "bold" if position == ranked.recommended else None
        cells = _question_cells(scored, ranked, best)
        rows.append([(text, style) for text in cells])
        if scored.split.form is Form.EACH:
            rows += _branch_rows(scored, target, None if everything else _MOST_BRANCHES)
    screen.table(headings, rows, right=range(1, len(headings) - 1))


def _question_cells(scored: ScoredSplit, ranked: RankedSplits, best: float) -> list[str]:
    question = scored.split
    groups = ["", ""]
    if question.form is not Form.EACH:
        groups = [advice.group_text(scored.groups[branch], ranked.target) for branch in (YES, NO)]
    scores = [scored.gain, scored.score] if ranked.criterion == "gain_ratio" else [scored.score]
    marks = [_("tie")] * scored.tied + [_("chance")] * scored.by_chance
    picture = bar(scored.score / best if best > 0 else 0.0)
    return [
        advice.question_line(question),
        *groups,
        *(steps.measure_text(score, ranked.criterion) for score in scores),
        f"{picture} {', '.join(marks)}".strip(),
    ]


def _branch_rows(scored: ScoredSplit, target: Target, most: int | None) -> Iterator[list[Piece]]:
    groups = (
        scored.groups if most is None or len(scored.groups) <= most + 1 else scored.groups[:most]
    )
    for branch, group in enumerate(groups):
        yield [f"  {branch_text(scored.split, branch)}", advice.group_text(group, target)]
    if hidden := len(scored.groups) - len(groups):
        yield ["  … " + _("{count} more").format(count=whole(hidden))]


def _write_working(screen: Screen, ranked: RankedSplits, positions: list[int]) -> None:
    everyone, target, criterion = ranked.everyone, ranked.target, ranked.criterion
    screen.gap()
    write_steps(screen, steps.group_working(_("Before asking"), everyone, target, criterion))
    for position in positions:
        scored = ranked.questions[position]
        screen.gap()
        screen.say(question_text(scored.split), style="bold")
        write_steps(screen, steps.question_working(everyone, scored, target, criterion), "  ")
    screen.gap()
    screen.say(steps.rounding_note(), style="dim")


def write_steps(screen: Screen, lines: list[str], margin: str = "") -> None:
    for line in lines:
        lead = margin + "  " * line.startswith("  ")
        screen.line(line.lstrip(" "), lead=lead, hang=lead + "    ")
