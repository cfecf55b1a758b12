"""An option in a message, as the control that sets it.

A message is plain text until its page is laid out, so a button travels in it as a mark.
"""

import json
import re
import secrets
from collections.abc import Callable, Mapping
from typing import NamedTuple

from markupsafe import Markup

from encina.errors import EncinaError, Option, options_worded_by
from encina.options import Options
from encina.runtime.language import _, exact, listing, whole
from encina.runtime.notices import printable

# Users' text cannot pass for a mark, because it cannot know this.
_SECRET = secrets.token_hex(8)
_MARK = re.compile(f"⟦{_SECRET}([0-9a-f]+)⟧")

READING = (
    *("sheet", "header_row", "separator", "decimal", "date_order", "encoding", "exact_text"),
    "odd_rows",
)
# None of these names a file. A button can set no other option.
LEARNING = (
    *("ignore", "categorical", "task", "words", "flag", "group", "time", "shuffle"),
    *("miss_cost", "leaves"),
)
_MOST_NAMED = 2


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
        "top": _("How many on the list"),
        "by": _("Compare groups by"),
        "output": _("Save"),
        "format": _("Save"),
        **dict.fromkeys(("group", "time", "count", "shuffle"), _("More settings")),
        **dict.fromkeys(("miss_cost", "max_depth", "criterion", "monotonic"), _("More settings")),
        "for_table": _("This year’s file"),
    }.get(name) or _("the command line")


def choices(name: str) -> dict[object, str]:
    """The values of an option that have words of their own."""
    known: dict[str, dict[object, str]] = {
        "sheet": {"all": _("All the sheets together")},
        "header_row": {0: _("No row of headings")},
        "separator": {",": _("Commas"), ";": _("Semicolons"), "\t": _("Tabs"), " ": _("Spaces")},
        "decimal": {",": _("Decimal comma (7,5)"), ".": _("Decimal point (7.5)")},
        "date_order": {"dmy": _("Day first"), "mdy": _("Month first"), "ymd": _("Year first")},
        "encoding": {
            "utf-8": "UTF-8",
            "cp1252": "Windows-1252",
            "mac_roman": "Mac Roman",
            "utf-16": "UTF-16",
        },
        "exact_text": {True: _("Keep spellings apart")},
        "shuffle": {True: _("Treat rows as unrelated")},
        "odd_rows": {"keep": _("Keep it"), "skip": _("Leave it out")},
        "task": {"classification": _("Tell values apart"), "regression": _("Estimate the number")},
        "words": {"yes": _("Count as yes"), "no": _("Count as no"), "skip": _("Leave rows out")},
    }
    return known.get(name, {})


def control_text(option: Option) -> str:
    name, value = option.name, option.value
    if isinstance(value, str | int) and value in choices(name):
        return choices(name)[value]
    if name == "ignore" and isinstance(value, list) and len(value) > _MOST_NAMED:
        return _("Leave out those {count} columns").format(count=whole(len(value)))
    if name == "miss_cost" and isinstance(value, int | float):
        return _("A miss is as bad as {count} false alarms").format(count=exact(value))
    pattern = {
        "sheet": _("Sheet {value}"),
        "header_row": _("Headings in row {value}"),
        "encoding": "{value}",
        "ignore": _("Leave out {value}"),
        "categorical": _("Take {value} as categories"),
        "flag": _("Look out for {value}"),
        "group": _("Keep each {value} together"),
        "time": _("Judge on later {value}"),
        "leaves": _("Leaves: {value}"),
    }.get(name)
    if value is None or pattern is None:
        return setting_name(name)
    return pattern.format(value=listing(map(str, value)) if isinstance(value, list) else value)


def as_quotation(option: Option) -> str:
    """For where nothing can be pressed, such as a saved report."""
    return _("“{control}”").format(control=control_text(option))


def _is_button(option: Option) -> bool:
    return option.value is not None and option.name in (*READING, *LEARNING)


def _in_english(option: Option) -> Option:
    """A message gives the rule for words as it would be typed in the reader's language."""
    return (
        Option("words", Options(words=str(option.value)).words)
        if option.name == "words"
        else option
    )


def _mark(about: str, option: Option, words: str) -> str:
    fields = [about, option.name, option.value, words]
    return f"⟦{_SECRET}{json.dumps(fields).encode().hex()}⟧"


def as_buttons(about: str) -> Callable[[Option], str]:
    """`about` says which table a reading option is for."""
    return lambda option: (
        _mark(about, option, control_text(option)) if _is_button(option) else as_quotation(option)
    )


class Question(NamedTuple):
    """Why the work cannot go on, and a button for each way out."""

    text: str
    buttons: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, error: EncinaError, about: str = "table", words: Mapping[object, str] | None = None
    ) -> Question:
        """Buttons replace the sentences that would name them. `words` reword some, by value."""
        fixes = {
            field: _in_english(option)
            for field, option in error.fields.items()
            if isinstance(option, Option) and _is_button(option)
        }
        sentences = re.split(r"(?<=[.?]) ", error.args[0])
        causes = [one for one in sentences if not any(f"{{{field}}}" in one for field in fixes)]
        with options_worded_by(as_quotation):
            text = str(EncinaError(" ".join(causes or sentences), **error.fields))
        # Taking every sheet is the usual answer.
        ordered = sorted(fixes.values(), key=lambda option: option != Option("sheet", "all"))
        named = {str(value): text for value, text in (words or {}).items()}
        marks = (_mark(about, one, named.get(str(one.value), control_text(one))) for one in ordered)
        return cls(text, tuple(marks))


def with_buttons(html: str, *, live: bool) -> str:
    """Turn a page's marks into buttons of its form "fix", or else into their words."""

    def button(mark: re.Match[str]) -> str:
        *fix, words = json.loads(bytes.fromhex(mark[1]))
        shape = '<button class="fix" form="fix" name="fix" value="{0}">{1}</button>'
        return Markup(shape if live else "<b>{1}</b>").format(json.dumps(fix), printable(words))

    return _MARK.sub(button, html)
