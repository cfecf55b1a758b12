"""What is said at the year's end: how the list did, and the errors within each group."""

from collections.abc import Sequence
from dataclasses import asdict

from encina.model.review import GroupReview, ListReview, Review
from encina.model.schema import Target
from encina.runtime.language import _, fixed, rounded, whole
from encina.views.summaries import wording
from encina.views.summaries.parts import Bar, Section, TextTable
from encina.views.summaries.prediction_summary import people_text
from encina.views.summaries.records import Record, score_record

_MOST_NAMED = 40


def review_sections(review: Review, target: Target, by: str | None) -> list[Section]:
    """`by` is the name of the groups' column."""
    sections = [_list_section(review.top, target)] if review.top else []
    if by is not None:
        sections.append(_groups_section(review.by, target, by, listed=review.top is not None))
    return sections


def _list_section(top: ListReview, target: Target) -> Section:
    outcome = wording.subject_text(target, target.flag or 0)
    line = _("The list of {rows} held {found} of the {cases} with {outcome}.")
    lines = [
        line.format(
            rows=whole(top.rows), found=whole(top.found), cases=whole(top.cases), outcome=outcome
        )
    ]
    counts = {_("The list"): float(top.found), _("At random"): top.by_chance}
    beside = _("As many picked at random would hold {count}.").format(count=_count(top.by_chance))
    if top.column is not None and top.by_column is not None:
        counts[_("Sorting by {column}").format(column=top.column)] = top.by_column
        line = _(
            "As many picked at random would hold {chance}; sorting by {column} alone, {count}."
        )
        beside = line.format(
            chance=_count(top.by_chance), column=top.column, count=_count(top.by_column)
        )
    lines.append(beside)
    if top.missed:
        names = people_text(top.missed[:_MOST_NAMED], len(top.missed))
        lines.append(_("It missed: {names}.").format(names=names))
    bars = [Bar(name, count / top.rows, _count(count)) for name, count in counts.items()]
    return Section("list", _("How the list did"), lines=lines, bars=bars)


def _count(count: float) -> str:
    return whole(round(count)) if abs(count - round(count)) < 0.05 else fixed(count, 1)


def _groups_section(
    groups: Sequence[GroupReview], target: Target, by: str, *, listed: bool
) -> Section:
    headings, rows = [by, _("Rows")], []
    headings.append(_("Typical error") if target.numeric else _("Right"))
    for one in groups:
        score = one.metrics
        figure = (
            rounded(score.error, 3)
            if score.accuracy is None
            else wording.share_percent(score.accuracy)
        )
        row = [_("(blank)") if one.group is None else one.group, whole(score.rows), figure]
        if one.cases is not None:
            row.append(wording.share_text(one.missed or 0, one.cases))
            row.append(wording.share_text(one.false_alarms or 0, score.rows - one.cases))
        rows.append(row)
    lines = []
    if target.flag is not None:
        headings += [_("Missed"), _("False alarms")]
        line = _(
            "Missed: rows with {outcome} that got no warning. False alarms: other rows that did."
        )
        if listed:
            line = _(
                "Missed: rows with {outcome} that were not on the list. "
                "False alarms: other rows that were."
            )
        lines.append(line.format(outcome=wording.subject_text(target, target.flag)))
    if any(one.metrics.too_small for one in groups):
        lines.append(_("Small groups can differ a good deal by chance."))
    grid = TextTable(headings, rows, range(1, len(headings)))
    return Section("groups", _("Within each group"), lines=lines, grid=grid)


def review_record(review: Review, target: Target) -> Record:
    record = score_record(review, target)
    if review.top:
        record["top"] = asdict(review.top)
    if review.by:
        record["by"] = [
            {
                "group": one.group,
                "cases": one.cases,
                "missed": one.missed,
                "false_alarms": one.false_alarms,
            }
            | score_record(one.metrics, target)
            for one in review.by
        ]
    return record
