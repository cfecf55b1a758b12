"""Predictions as text."""

from collections.abc import Mapping, Sequence
from typing import Any

from encina.model.schema import Label, Target
from encina.runtime.language import _, ngettext, whole
from encina.views.summaries.wording import class_text, estimate_text, share_percent, subject_text
from encina.views.terminal.screen import Piece, Screen


def write_predictions(
    screen: Screen,
    target: Target,
    who: Mapping[str, Sequence[str]],
    added: Mapping[str, Sequence[Any]],
) -> None:
    """`who` holds the columns that tell the rows apart, and `added` what `predict` adds."""
    columns: dict[str, Sequence[Piece]]
    if target.numeric:
        estimates = zip(added["prediction"], added["spread"], strict=True)
        columns = {_("Estimate"): [estimate_text(*estimate) for estimate in estimates]}
    else:
        chance = _("Chance")
        if target.flag is not None:
            chance = _("Chance of {outcome}").format(outcome=subject_text(target, target.flag))
        answers = _answers(target)
        columns = {
            _("Answer"): [answers[label] for label in added["prediction"]],
            chance: [share_percent(share) for share in added["probability"]],
        }
    rows = zip(*who.values(), *columns.values(), added["reason"], strict=True)
    last = len(who) + len(columns)
    screen.table([*who, *columns, _("Why")], rows, right=(0, last - 1), flexible=(last,))


def _answers(target: Target) -> dict[Label, Piece]:
    alarming = target.flag if target.flag_chosen else None
    return {
        label: (class_text(target, position), "yellow" if position == alarming else None)
        for position, label in enumerate(target.classes)
    }


def tie_text(tied: int) -> str:
    line = ngettext(
        "{rows} more row ties with the last one shown; among equals, the earlier row comes first.",
        "{rows} more rows tie with the last one shown; among equals, the earlier row comes first.",
        tied,
    )
    return line.format(rows=whole(tied))
