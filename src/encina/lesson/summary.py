"""What the teacher is told once the sheets are written."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from encina.errors import Option
from encina.learn.privacy import CROWD
from encina.lesson.folder import INDEX, SHORT_KEY, TO_PRINT, names
from encina.lesson.plan import TITLES
from encina.lesson.sample import Working, winners
from encina.lesson.sheets import Sheet
from encina.runtime.language import _, listing, whole
from encina.views.summaries.wording import names_text, question_text
from encina.views.terminal.screen import Screen


def write_summary(screen: Screen, sheets: Sequence[Sheet], folder: Path) -> None:
    sheet = sheets[0]
    if len(sheets) == 1:
        worksheet, key = names(sheet)
        screen.say(_("Worksheet: {path}").format(path=folder / worksheet), tone="strong")
        screen.say(_("Answer key: {path}").format(path=folder / key))
        asked = listing((question_text(w.split) for w in winners(sheet.first)), either=True)
        line = _("{rows} rows. Best first question: {question}")
        screen.say(line.format(rows=whole(len(sheet.sample.outcomes)), question=asked))
    else:
        line = _("{count} versions, each with its key: {path}")
        screen.say(line.format(count=len(sheets), path=folder / INDEX), tone="strong")
        screen.say(_("All of them, to print: {path}").format(path=folder / TO_PRINT))
        screen.say(_("Their answers on one page: {path}").format(path=folder / SHORT_KEY))
    screen.gap()
    line = _("About {minutes} minutes.").format(minutes=max(s.total_minutes for s in sheets))
    if len(sheet.exercises) < len(TITLES):
        line += " " + _("For more exercises, add {fix}.").format(fix=Option("exercises", "all"))
    screen.say(line, *about_the_table(sheets))
    screen.say(_("Open the pages in a browser, to fill in on screen or to print."))


def about_the_table(sheets: Sequence[Sheet]) -> list[str]:
    """What pupils will and will not see of it."""
    material = sheets[0].material
    if example := material.table.example:
        line = _("This table in Spanish is example:{name}.").format(name=example.translated.name)
        return [] if example.translated is example else [line]
    line = _("Pupils will see real rows of your table, with only these columns: {columns}.")
    lines = [line.format(columns=listing([*material.order, material.pool.target.feature.name]))]
    if material.crowded:
        line = _("Each row shown is true of {count} rows or more, so it singles out nobody.")
        lines.append(line.format(count=CROWD))
    elif material.withheld or material.sensitive:
        lines.append(_("The table is too small to hide anyone in: a row can be recognised."))
    if material.steps:
        lines.append(_("Rounded for that: {columns}.").format(columns=listing(material.steps)))
    if material.sensitive:
        line = _("Kept off the sheets, as they are sensitive: {columns}.")
        lines.append(line.format(columns=names_text(material.sensitive)))
    if material.withheld:
        line = _("Kept off the sheets, as they may identify someone: {columns}.")
        lines.append(line.format(columns=names_text(material.withheld)))
    if material.incomplete:
        line = _("Rows passed over for a blank in the columns shown: {count}.")
        lines.append(line.format(count=whole(material.incomplete)))
    if any(sheet.thresholds and not sheet.thresholds.line for sheet in sheets):
        line = _("For lack of a varied column of numbers, “{title}” uses simulated days.")
        lines.append(line.format(title=_(TITLES["thresholds"])))
    if any(s.memorising and s.memorising.table is not material.labelled for s in sheets):
        line = _(
            "The table is too small or too regular to show memorising, so “{title}” uses "
            "simulated pupils."
        )
        lines.append(line.format(title=_(TITLES["depth"])))
    return lines


def record(sheets: Sequence[Sheet], folder: Path) -> dict[str, Any]:
    """What `--json` prints."""
    extras = {"index": INDEX, "all_worksheets": TO_PRINT, "all_keys": SHORT_KEY}
    return {
        "sheets": [_sheet_record(sheet, folder) for sheet in sheets],
        "withheld": list(sheets[0].material.withheld),
        "sensitive": list(sheets[0].material.sensitive),
        "rounded": dict(sheets[0].material.steps),
        "exercises": list(sheets[0].exercises),
        **{key: str(folder / name) if len(sheets) > 1 else None for key, name in extras.items()},
    }


def _sheet_record(sheet: Sheet, folder: Path) -> dict[str, Any]:
    worksheet, key = (folder / name for name in names(sheet))
    return {
        "worksheet": str(worksheet),
        "key": str(key),
        "code": sheet.code,
        "rows": len(sheet.sample.outcomes),
        "columns": list(sheet.material.order),
        "simulated": sheet.material.simulated,
        "minutes": sheet.total_minutes,
        sheet.sample.measure.criterion: sheet.sample.everyone.impurity,
        "questions": [_question_record(w) for w in sorted(sheet.first, key=lambda w: -w.gain)],
    }


def _question_record(working: Working) -> dict[str, Any]:
    question = working.split
    threshold = {} if question.threshold is None else {"threshold": question.threshold}
    return {
        "column": question.column,
        **threshold,
        "gain": working.gain,
        f"{working.before.measure.criterion}_after": working.after,
    }
