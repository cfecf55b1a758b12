"""Everything that is said of some rows' predictions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

from encina.errors import Option
from encina.model.model import Model
from encina.model.schema import Target
from encina.runtime.language import _, listing, ngettext, whole
from encina.views.summaries import wording
from encina.views.summaries.parts import Span, TextTable


class Listed(NamedTuple):
    """Some rows, by column."""

    who: Mapping[str, Sequence[str]]  # what tells them apart
    added: Mapping[str, Sequence[Any]]  # what `predict` adds; empty if there are no rows


@dataclass(frozen=True)
class PredictionSummary:
    grid: TextTable | None
    to_check_heading: str
    to_check: TextTable | None  # the rows that need review, but for those in `grid`
    notes: list[str]


def summarise_predictions(
    model: Model,
    target: Target,
    listed: Listed,
    to_check: Listed,
    *,
    notes: Sequence[str] = (),
    unlisted: int = 0,
) -> PredictionSummary:
    """`target` is the model's, or that with another class flagged."""
    grid, apart = (_grid(model, target, *one) if one.added else None for one in (listed, to_check))
    notes = [*notes]
    if unlisted:
        shown = sum(len(one.rows) for one in (grid, apart) if one)
        line = _("These are the first {shown} of {rows} rows; {fix} writes them all.")
        fix = Option("output", _("answers.xlsx"))
        notes.append(line.format(shown=whole(shown), rows=whole(shown + unlisted), fix=fix))
    return PredictionSummary(grid, _("To check by hand"), apart, notes)


def _grid(
    model: Model,
    target: Target,
    who: Mapping[str, Sequence[str]],
    added: Mapping[str, Sequence[Any]],
) -> TextTable:
    columns: dict[str, Sequence[str | Span]]
    if target.numeric:
        estimates = zip(added["prediction"], added["spread"], strict=True)
        columns = {_("Estimate"): [wording.estimate_text(*estimate) for estimate in estimates]}
    else:
        answers = {
            label: Span(
                wording.class_text(target, at), "warning" if wording.is_warned(target, at) else ""
            )
            for at, label in enumerate(target.classes)
        }
        columns = {
            _("Answer"): [answers[label] for label in added["prediction"]],
            wording.chance_heading(model, target): [
                wording.share_percent(share) for share in added["probability"]
            ],
        }
    doubt, first = Span(_("check"), "strong"), next(iter(columns))
    if model.method.stops:  # such a row's answer is only that of everyone who got as far
        marked = zip(columns[first], added["needs_review"], strict=True)
        columns[first] = [
            doubt if review and not target.numeric else answer for answer, review in marked
        ]
    pairs = pairwise([None, *added["reason"]])
    reasons = [Span(_("as above"), "quiet") if one == last else one for last, one in pairs]
    rows = [*zip(*who.values(), *columns.values(), reasons, strict=True)]
    headings = [*who, *columns, _("Why")]
    return TextTable(headings, rows, numbers=(0, len(headings) - 2))


def review_text(names: Sequence[str], rows: int) -> str:
    """`names` are those of the first few."""
    line = ngettext(
        "{rows} row has a value that the tree never saw at that question. "
        "Check it by hand: {names}.",
        "{rows} rows have a value that the tree never saw at that question. "
        "Check them by hand: {names}.",
        rows,
    )
    return line.format(rows=whole(rows), names=people_text(names, rows))


def people_text(names: Sequence[str], count: int) -> str:
    """The first few of `count` names, which may hold commas of their own."""
    more = [_("{count} more").format(count=whole(count - len(names)))] * (count > len(names))
    return "; ".join([*names, *more]) if "," in "".join(names) else listing([*names, *more])


def tie_text(tied: int) -> str:
    line = ngettext(
        "{rows} more row ties with the last one shown; among equals, the earlier row comes first.",
        "{rows} more rows tie with the last one shown; among equals, the earlier row comes first.",
        tied,
    )
    return line.format(rows=whole(tied))
