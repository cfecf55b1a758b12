"""Sheets as pages: the worksheet, its key, and what a set of versions needs besides."""

from collections.abc import Sequence
from typing import Literal

from markupsafe import Markup

from encina.lesson import acorns, answers
from encina.lesson.blanks import Blank, BlankList
from encina.lesson.plan import TITLES
from encina.lesson.sample import SAME_GAIN, Group, winners
from encina.lesson.sheets import OPENING_MINUTES, Sheet
from encina.runtime.language import _, current
from encina.views.html.templating import render
from encina.views.summaries.wording import question_text, share_text, target_text
from encina.views.svg.picture import tree_svg

# A "worksheet" holds its answers, to check itself. A "served" one is checked by a server, and a
# "paper" one by nobody, so neither holds any.
Edition = Literal["worksheet", "key", "served", "paper"]

_WARM_UP = ((10, 0), (9, 1), (8, 2), (6, 4), (5, 5))
_HELPERS = {
    "acorns": acorns,
    "answers": answers,
    "printed": answers.printed,
    "winners": winners,
    "same_gain": SAME_GAIN,
    "titles": TITLES,
    "question_text": question_text,
    "share_text": share_text,
    "target_text": target_text,
}


def body(sheet: Sheet, edition: Edition) -> tuple[Markup, list[Blank]]:
    """A sheet without the page around it, and its blanks in order."""
    measure, found = sheet.sample.measure, BlankList()
    text = render(
        "lesson/body.html",
        **_HELPERS,
        sheet=sheet,
        edition=edition,
        key=edition == "key",
        found=found,
        measure=measure,
        mixture=measure.name,
        opening_minutes=OPENING_MINUTES,
        planted=acorns.planted(measure, current()),
        warm_up=[Group("", counts, measure) for counts in _WARM_UP],
        picture=Markup(tree_svg(sheet.tree)) if edition == "key" else None,
    )
    return Markup(text), found


def page(sheet: Sheet, *, key: bool) -> str:
    edition: Edition = "key" if key else "worksheet"
    kind = _("Answer key") if key else _("Worksheet")
    parts = [(sheet, body(sheet, edition)[0])]
    return render("lesson/sheet.html", parts=parts, edition=edition, kind=kind)


def all_worksheets(sheets: Sequence[Sheet]) -> str:
    parts = [(sheet, body(sheet, "paper")[0]) for sheet in sheets]
    return render("lesson/sheet.html", parts=parts, edition="paper", kind=_("Worksheet"))


def short_key(sheets: Sequence[Sheet]) -> str:
    """Every version's results, a line each."""
    measure = sheets[0].sample.measure
    return render(
        "lesson/short_key.html",
        **_HELPERS,
        sheets=sheets,
        warm_up=[answers.printed(measure.of(counts)) for counts in _WARM_UP],
        planted=acorns.planted(measure, current()),
    )
