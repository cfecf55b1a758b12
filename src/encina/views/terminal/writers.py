"""Each summary, laid out on a screen."""

from collections.abc import Iterable

from encina.model.model import Model
from encina.runtime.language import ngettext, whole
from encina.views.summaries.comparison import Comparison
from encina.views.summaries.parts import Section, Span, TextTable, Tone
from encina.views.summaries.prediction_summary import PredictionSummary
from encina.views.summaries.ranking_summary import RankingSummary
from encina.views.summaries.score_summary import ScoreSummary
from encina.views.summaries.sizes import summarise_sizes
from encina.views.summaries.steps import rounding_note
from encina.views.summaries.tree_summary import summarise_tree
from encina.views.terminal.screen import Screen
from encina.views.terminal.tree_outline import write_outline


def write_tree(screen: Screen, model: Model, *, brief: bool = False) -> None:
    """`brief` shortens large trees and long lists of categories."""
    summary = summarise_tree(model)
    screen.say(*summary.sensitive, tone="warning")
    screen.say(*summary.opening, *summary.task)
    write_outline(screen, model, summary, brief=brief)
    screen.gap()
    screen.say(summary.size, summary.importances, *summary.method)
    screen.gap()
    screen.say(*summary.score.lines)
    _write_sections(screen, [*summary.score.sections, *summary.sections])
    screen.say(*summary.cautions, tone="strong")
    screen.say(*summary.left_out, hang=2)


def write_sizes(screen: Screen, model: Model) -> None:
    section, shares = summarise_sizes(model)
    screen.gap()
    screen.say(section.title, tone="strong")
    screen.say(section.about, *section.lines)
    screen.gap()
    if grid := section.grid:
        rows = [
            [*row[:2], _bar(share, 20), *row[2:]]
            for row, share in zip(grid.rows, shares, strict=True)
        ]
        screen.table(
            grid._replace(headings=[*grid.headings[:2], "", *grid.headings[2:]], rows=rows)
        )


def write_score(screen: Screen, summary: ScoreSummary, review: Iterable[Section] = ()) -> None:
    _write_sections(screen, review)
    screen.say(*summary.lines)
    _write_sections(screen, summary.sections)
    screen.say(*summary.cautions, tone="strong")


def write_predictions(screen: Screen, summary: PredictionSummary) -> None:
    if summary.grid:
        screen.table(summary.grid)
    if summary.to_check:
        screen.gap()
        screen.say(summary.to_check_heading, tone="warning")
        screen.table(summary.to_check)
    screen.gap()
    screen.say(*summary.notes)


def write_ranking(screen: Screen, summary: RankingSummary, lists_all: object = None) -> None:
    """`lists_all` is how the caller's user would see the questions that are not listed."""
    screen.say(*summary.opening)
    screen.say(summary.recommendation, tone="strong")
    screen.say(*summary.doubts)
    screen.gap()
    if summary.comparison.rows:
        screen.table(_comparison_grid(summary.comparison))
    if summary.unlisted:
        line = ngettext(
            "… and {count} more question; {fix} lists it.",
            "… and {count} more questions; {fix} lists them.",
            summary.unlisted,
        )
        screen.say(line.format(count=whole(summary.unlisted), fix=lists_all), tone="quiet")
    _write_sections(screen, summary.sections)
    screen.say(*summary.notes, hang=2)
    if summary.before:
        screen.gap()
        write_steps(screen, summary.before)
        for worked in summary.worked:
            screen.gap()
            screen.say(worked.question, tone="strong")
            write_steps(screen, worked.steps, "  ")
        screen.gap()
        screen.say(rounding_note(), tone="quiet")


def write_steps(screen: Screen, lines: list[str], margin: str = "") -> None:
    for line in lines:
        lead = margin + "  " * line.startswith("  ")
        screen.line(line.lstrip(" "), lead=lead, hang=lead + "    ")


def _write_sections(screen: Screen, sections: Iterable[Section]) -> None:
    for section in sections:
        if not section.pages_only:
            screen.gap()
            screen.say(*section.lines)
            if section.grid:
                screen.table(section.grid)
    screen.gap()


def _comparison_grid(comparison: Comparison) -> TextTable:
    rows: list[list[str | Span]] = []
    for row in comparison.rows:
        tone: Tone = "strong" if row.chosen else ""
        cells = [row.question, *row.groups, *row.scores, f"{_bar(row.share)} {row.marks}".strip()]
        rows.append([Span(cell, tone) for cell in cells])
        rows += [[f"  {answer}", group] for answer, group in row.branches]
    return TextTable([*comparison.headings, ""], rows, range(1, len(comparison.headings)))


def _bar(share: float, width: int = 10) -> str:
    eighths = round(8 * width * min(max(share, 0.0), 1.0))
    return "█" * (eighths // 8) + " ▏▎▍▌▋▊▉"[eighths % 8].strip()
