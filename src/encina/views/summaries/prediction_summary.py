"""Everything that is said of some rows' predictions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from encina.errors import Option
from encina.model.model import Model
from encina.model.schema import Target
from encina.runtime.language import _, ngettext, whole
from encina.views.summaries import wording
from encina.views.summaries.parts import Span, TextTable


@dataclass(frozen=True)
class PredictionSummary:
    grid: TextTable
    notes: list[str]


def summarise_predictions(
    model: Model,
    target: Target,
    who: Mapping[str, Sequence[str]],
    added: Mapping[str, Sequence[Any]],
    *,
    tied: int = 0,
    unlisted: int = 0,
) -> PredictionSummary:
    """`who` holds the columns that tell the rows apart, and `added` what `predict` adds.

    `target` is the model's, or that with another class flagged.
    """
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
    rows = [*zip(*who.values(), *columns.values(), added["reason"], strict=True)]
    notes = [tie_text(tied)] if tied else []
    if unlisted:
        line = _("These are the first {shown} of {rows} rows; {fix} writes them all.")
        fix = Option("output", _("answers.xlsx"))
        notes.append(line.format(shown=whole(len(rows)), rows=whole(len(rows) + unlisted), fix=fix))
    headings = [*who, *columns, _("Why")]
    return PredictionSummary(TextTable(headings, rows, numbers=(0, len(headings) - 2)), notes)


def tie_text(tied: int) -> str:
    line = ngettext(
        "{rows} more row ties with the last one shown; among equals, the earlier row comes first.",
        "{rows} more rows tie with the last one shown; among equals, the earlier row comes first.",
        tied,
    )
    return line.format(rows=whole(tied))
