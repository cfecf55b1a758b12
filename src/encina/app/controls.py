"""An option in a message, as the control that sets it.

A message is plain text until its page is laid out, so a button travels in it as a mark.
"""

import json
import re
import secrets
from collections.abc import Callable

from markupsafe import Markup

from encina.errors import Option
from encina.runtime.language import _, listing
from encina.runtime.notices import printable

# Users' text cannot pass for a mark, because it cannot know this.
_SECRET = secrets.token_hex(8)
_MARK = re.compile(f"⟦{_SECRET}([0-9a-f]+)⟧")

READING = (
    *("sheet", "header_row", "separator", "decimal", "date_order", "encoding", "exact_text"),
    "odd_rows",
)
# None of these names a file. A button can set no other option.
LEARNING = ("ignore", "categorical", "task", "words", "flag", "group", "time", "count")


def setting_name(name: str) -> str:
    return {
        "sheet": _("Sheet"),
        "header_row": _("Row of headings"),
        "separator": _("Separator"),
        "decimal": _("Decimal mark"),
        "date_order": _("Order of dates"),
        "encoding": _("Encoding"),
        "target": _("What to find out"),
        "flag": _("Look out for"),
        "labels": _("Call that"),
        "output": _("Save"),
        "format": _("Save"),
    }.get(name) or _("the command line")


def choices(name: str) -> dict[object, str]:
    """The values of an option that have words of their own."""
    known: dict[str, dict[object, str]] = {
        "sheet": {"all": _("All the sheets together")},
        "header_row": {0: _("No row of headings")},
        "separator": {",": _("Commas"), ";": _("Semicolons"), "\t": _("Tabs"), " ": _("Spaces")},
        "decimal": {",": _("Decimal comma (7,5)"), ".": _("Decimal point (7.5)")},
        "date_order": {"dmy": _("Day first"), "mdy": _("Month first"), "ymd": _("Year first")},
        "encoding": {"utf-8": "UTF-8", "cp1252": "Windows-1252", "utf-16": "UTF-16"},
        "exact_text": {True: _("Keep spellings apart")},
        "odd_rows": {"keep": _("Keep it"), "skip": _("Leave it out")},
        "task": {"classification": _("Tell values apart"), "regression": _("Estimate the number")},
        "words": {"yes": _("Count as yes"), "no": _("Count as no"), "skip": _("Leave rows out")},
    }
    return known.get(name, {})


def control_text(option: Option) -> str:
    name, value = option.name, option.value
    if isinstance(value, str | int) and value in choices(name):
        return choices(name)[value]
    pattern = {
        "sheet": _("Sheet {value}"),
        "header_row": _("Headings in row {value}"),
        "encoding": "{value}",
        "ignore": _("Leave out {value}"),
        "categorical": _("Take {value} as categories"),
        "flag": _("Look out for {value}"),
        "group": _("Keep each {value} together"),
        "time": _("Judge on later {value}"),
        "count": _("Count rows by {value}"),
    }.get(name)
    if value is None or pattern is None:
        return setting_name(name)
    return pattern.format(value=listing(map(str, value)) if isinstance(value, list) else value)


def as_quotation(option: Option) -> str:
    """For where nothing can be pressed, such as a saved report."""
    return _("“{control}”").format(control=control_text(option))


def as_buttons(about: str) -> Callable[[Option], str]:
    """`about` says which table a reading option is for."""

    def wording(option: Option) -> str:
        if option.value is None or option.name not in (*READING, *LEARNING):
            return as_quotation(option)
        fields = [about, option.name, option.value, control_text(option)]
        return f"⟦{_SECRET}{json.dumps(fields).encode().hex()}⟧"

    return wording


def with_buttons(html: str, *, live: bool) -> str:
    """Turn a page's marks into buttons of its form "fix", or else into their words."""

    def button(mark: re.Match[str]) -> str:
        *fix, words = json.loads(bytes.fromhex(mark[1]))
        shape = '<button class="fix" form="fix" name="fix" value="{0}">{1}</button>'
        return Markup(shape if live else "<b>{1}</b>").format(json.dumps(fix), printable(words))

    return _MARK.sub(button, html)


def has_buttons(message: str) -> bool:
    return bool(_MARK.search(message))
