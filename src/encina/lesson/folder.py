"""A set of sheets as the files of one folder."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from encina.errors import EncinaError, Option
from encina.lesson import html
from encina.lesson.plan import TITLES
from encina.lesson.sheets import Sheet
from encina.runtime import files
from encina.runtime.language import _, ngettext
from encina.runtime.notices import note
from encina.views.html.templating import render

INDEX, TO_PRINT, SHORT_KEY = "index.html", "all-worksheets.html", "all-keys.html"
_SHEET_NAME = re.compile(r"(worksheet|answer-key)(-\d+)?\.html")
# Every page of a lesson shows a sheet's code like this.
_SIGNATURE = re.compile(rb'<span class="code">[0-9A-F]{4}</span>')


def names(sheet: Sheet) -> tuple[str, str]:
    """The file names of a sheet's worksheet and key."""
    suffix = f"-{sheet.version}.html" if sheet.version else ".html"
    return f"worksheet{suffix}", f"answer-key{suffix}"


def contents(sheets: Sequence[Sheet]) -> dict[str, str]:
    """Each file's text, by its name."""
    found = {
        name: html.page(sheet, key=key)
        for sheet in sheets
        for name, key in zip(names(sheet), (False, True), strict=True)
    }
    if len(sheets) > 1:
        found[TO_PRINT], found[SHORT_KEY] = html.all_worksheets(sheets), html.short_key(sheets)
        links = {"names": names, "to_print": TO_PRINT, "short_key": SHORT_KEY}
        found[INDEX] = render("lesson/index.html", sheets=sheets, titles=TITLES, **links)
    return found


def write(texts: Mapping[str, str], folder: Path, inputs: Sequence[Path] = ()) -> None:
    """Nothing is written unless all can be. What an earlier lesson left there goes."""
    if folder.exists() and not folder.is_dir():
        message = _("{path} is a file. Give {option} a folder to write the sheets in.")
        raise EncinaError(message, path=folder, option=Option("output"))
    folder.mkdir(parents=True, exist_ok=True)
    for path in (folder / name for name in texts):
        files.check_destination(path, inputs)
        if path.exists() and not _SHEET_NAME.fullmatch(path.name) and not _is_ours(path):
            message = _("{path} is not from a lesson, and would be lost. Use another folder.")
            raise EncinaError(message, path=path)
    for name, text in texts.items():
        files.write_text(folder / name, text, inputs)
    stale = [path for path in folder.glob("*.html") if path.name not in texts and _is_ours(path)]
    for path in stale:
        path.unlink()
    if stale:
        message = ngettext(
            "Removed {count} page of an earlier lesson from {folder}.",
            "Removed {count} pages of an earlier lesson from {folder}.",
            len(stale),
        )
        note(message.format(count=len(stale), folder=folder))


def _is_ours(path: Path) -> bool:
    named = _SHEET_NAME.fullmatch(path.name) or path.name in (INDEX, TO_PRINT, SHORT_KEY)
    return bool(named and path.is_file() and _SIGNATURE.search(path.read_bytes()))
