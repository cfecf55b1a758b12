"""What the teacher is told once the sheets are written."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from encina.lesson.pages import paths
from encina.lesson.sample import Working, winners
from encina.lesson.sheets import Sheet
from encina.runtime.language import _, listing, whole
from encina.views.summaries.wording import names_text, question_text
from encina.views.terminal.screen import Screen


def write_summary(screen: Screen, sheets: Sequence[Sheet], folder: Path) -> None:
    for sheet in sheets:
        worksheet, key = paths(sheet, folder)
        screen.say(_("Worksheet: {path}").format(path=worksheet), tone="strong")
        screen.say(_("Answer key: {path}").format(path=key))
        asked = listing((question_text(w.split) for w in winners(sheet.first)), either=True)
        line = _("{rows} rows. Best first question: {question}")
        screen.say(line.format(rows=whole(len(sheet.sample.outcomes)), question=asked))
        screen.gap()
    if sheets[0].material.table.example is None:
        screen.say(*_about_the_table(sheets))
    screen.say(_("Open the pages in a browser, to fill in on screen or to print."))


def _about_the_table(sheets: Sequence[Sheet]) -> list[str]:
    material = sheets[0].material
    line = _("Pupils will see real rows of your table, with only these columns: {columns}.")
    lines = [line.format(columns=listing([*material.order, material.pool.target.feature.name]))]
    if material.withheld:
        line = _("Kept off the sheets, as they may identify someone: {columns}.")
        lines.append(line.format(columns=names_text(material.withheld)))
    if material.incomplete:
        line = _("Rows passed over for a blank in the columns shown: {count}.")
        lines.append(line.format(count=whole(material.incomplete)))
    if any(not sheet.thresholds.line for sheet in sheets):
        lines.append(_("For lack of a varied column of numbers, exercise 5 uses simulated days."))
    if any(sheet.memorising.material is not material for sheet in sheets):
        lines.append(
            _(
                "The table is too small or too regular to show memorising, so exercise 6 uses "
                "simulated pupils."
            )
        )
    return lines


def record(sheets: Sequence[Sheet], folder: Path) -> dict[str, Any]:
    """What `--json` prints."""
    return {
        "sheets": [_sheet_record(sheet, folder) for sheet in sheets],
        "withheld": list(sheets[0].material.withheld),
    }


def _sheet_record(sheet: Sheet, folder: Path) -> dict[str, Any]:
    worksheet, key = paths(sheet, folder)
    return {
        "worksheet": str(worksheet),
        "key": str(key),
        "code": sheet.code,
        "rows": len(sheet.sample.outcomes),
        "columns": list(sheet.material.order),
        "simulated": sheet.material.simulated,
        "entropy": sheet.sample.everyone.entropy,
        "questions": [_question_record(w) for w in sorted(sheet.first, key=lambda w: -w.gain)],
    }


def _question_record(working: Working) -> dict[str, Any]:
    question = working.split
    threshold = {} if question.threshold is None else {"threshold": question.threshold}
    return {
        "column": question.column,
        **threshold,
        "gain": working.gain,
        "entropy_after": working.after,
    }
