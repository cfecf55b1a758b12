"""A sheet as two pages, the worksheet and its key, and those pages as files."""

from collections.abc import Sequence
from pathlib import Path

from markupsafe import Markup

from encina.errors import EncinaError
from encina.lesson import answers
from encina.lesson.sample import SAME_GAIN, Sample, Tally, winners
from encina.lesson.sheets import Sheet
from encina.model.schema import Feature, Target
from encina.runtime import files
from encina.runtime.language import _
from encina.views.html.templating import render
from encina.views.summaries.wording import question_text, share_text, target_text
from encina.views.svg.picture import tree_svg

WARM_UP = tuple(Tally("", (10 - hollow, hollow)) for hollow in (0, 1, 2, 4, 5))


def _acorns() -> Sample:
    """The worked example: a case apart from every sheet's, so that it gives no answer away."""
    yes, no, sprouted, dry = _("yes"), _("no"), _("sprouted"), _("did not")
    watered = {_("Watered"): (yes,) * 5 + (no,) * 3}
    return Sample(watered, Target(Feature("acorn"), (sprouted, dry)), (sprouted,) * 6 + (dry,) * 2)


def page(sheet: Sheet, *, key: bool) -> str:
    acorns = _acorns()
    return render(
        "lesson/sheet.html",
        sheet=sheet,
        key=key,
        example=acorns.best_questions()[0],
        acorn_labels=acorns.labels,
        warm_up=WARM_UP,
        picture=Markup(tree_svg(sheet.tree)) if key else None,
        answers=answers,
        winners=winners,
        same_gain=SAME_GAIN,
        question_text=question_text,
        share_text=share_text,
        target_text=target_text,
    )


def paths(sheet: Sheet, folder: Path) -> tuple[Path, Path]:
    """Where a sheet's worksheet and key go."""
    suffix = f"-{sheet.version}.html" if sheet.version else ".html"
    return folder / f"worksheet{suffix}", folder / f"answer-key{suffix}"


def write(sheets: Sequence[Sheet], folder: Path, inputs: Sequence[Path] = ()) -> None:
    """Nothing is written until every page is ready."""
    if folder.exists() and not folder.is_dir():
        message = _("{path} is a file. Give -o a folder to write the sheets in.")
        raise EncinaError(message.format(path=folder))
    pages = {
        path: page(sheet, key=key)
        for sheet in sheets
        for path, key in zip(paths(sheet, folder), (False, True), strict=True)
    }
    folder.mkdir(parents=True, exist_ok=True)
    for path in pages:
        files.check_destination(path, inputs)
    for path, text in pages.items():
        files.write_text(path, text, inputs)
