"""What would have to differ for a row to get another answer. It describes; it promises nothing."""

from collections.abc import Sequence
from typing import NamedTuple

from encina.model.model import Model
from encina.runtime.language import _
from encina.views.summaries.rules import Limit, Rulebook, all_of
from encina.views.summaries.wording import MOST_CATEGORIES, answer_text


class Change(NamedTuple):
    leaf: int  # where it leads
    columns: frozenset[str]  # those whose values are not what that leaf's rule asks

    def limits(self, rulebook: Rulebook) -> list[Limit]:
        return [one for one in rulebook.limits(self.leaf) if one.feature.name in self.columns]


def change_texts(model: Model, changes: Sequence[Change | None]) -> list[str | None]:
    rulebook, line = (
        Rulebook(model, MOST_CATEGORIES),
        _("If {conditions}, the answer would be {answer}"),
    )

    def text(change: Change) -> str:
        limits = change.limits(rulebook)
        parts = [
            f"({one.values_text})"
            if len(limits) > 1 and one.has_choices(blanks=False)
            else one.values_text or one.text
            for one in limits
        ]
        return line.format(conditions=all_of(parts), answer=answer_text(model, change.leaf))

    return [change and text(change) for change in changes]
