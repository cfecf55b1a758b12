"""The language that the user reads: translations, and how numbers are written in it.

Messages are English source text with `{named}` fields, looked up in the gettext catalogue.
"""

import gettext
import locale
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path

LANGUAGES = ("en", "es")
# Spanish says "e" for "y", and "u" for "o", before a word that starts with the same sound.
_OWN_SOUND = re.compile(r"(?i)\W?h?[ií](?![aeo])"), re.compile(r"(?i)\W?h?[oó]")

_chosen: ContextVar[str | None] = ContextVar("language", default=None)


def current() -> str:
    """The language chosen with `speaking`, or else that of the user's locale."""
    if chosen := _chosen.get():
        return chosen
    settings = (os.environ.get(name) for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"))
    name = next(filter(None, settings), None) or locale.getlocale()[0] or ""
    return "es" if name.lower().startswith(("es", "spanish")) else "en"


@contextmanager
def speaking(language: str | None) -> Iterator[None]:
    """Use `language` inside the block. None keeps the current one."""
    token = _chosen.set(language or _chosen.get())
    try:
        yield
    finally:
        _chosen.reset(token)


@cache
def _catalogue(language: str) -> gettext.NullTranslations:
    if language == "en":
        return gettext.NullTranslations()
    return gettext.translation("encina", Path(__file__).parents[1] / "locale", [language])


def _(message: str) -> str:
    return _catalogue(current()).gettext(message)


def ngettext(singular: str, plural: str, count: int) -> str:
    return _catalogue(current()).ngettext(singular, plural, count)


def N_(message: str) -> str:
    """Mark a message for the catalogue, to be translated later with `_`."""
    return message


@cache
def _marks(language: str) -> dict[int, str]:
    if language == "en":
        return {}
    from babel.numbers import get_decimal_symbol

    # A space between thousands cannot be mistaken for a decimal mark.
    return {ord("."): get_decimal_symbol(language), ord(","): "\N{NO-BREAK SPACE}"}


def _local(text: str) -> str:
    return text.translate(_marks(current()))


def whole(count: int) -> str:
    """A count, with its thousands marked from five digits up."""
    return _local(f"{count:,}" if abs(count) >= 10_000 else str(count))


def fixed(value: float, digits: int = 3) -> str:
    return _local(f"{value:z.{digits}f}")


def exact(value: float) -> str:
    """The shortest text that reads back as `value`, as thresholds need."""
    return _local(str(value).removesuffix(".0"))


def rounded(value: float, figures: int = 4) -> str:
    """A measurement to some significant figures, never dropping whole digits. Marked as `whole`."""
    near = round(value) if 10**figures <= abs(value) < 1e15 else float(f"{value:.{figures}g}")
    return _local(f"{near:,}".removesuffix(".0")) if abs(near) >= 10_000 else exact(near)


def percent(share: float, digits: int = 0) -> str:
    sign = "%" if current() == "en" else "\N{NO-BREAK SPACE}%"
    return fixed(100 * share, digits) + sign


def listing(items: Iterable[str], *, either: bool = False) -> str:
    """Join as "a, b and c", or as "a, b or c" with `either`."""
    *first, last = list(items) or [""]
    if not first:
        return last
    pattern = _("{first} or {last}") if either else _("{first} and {last}")
    if current() == "es" and _OWN_SOUND[either].match(last):
        pattern = pattern.replace(" y ", " e ").replace(" o ", " u ")
    return pattern.format(first=", ".join(first), last=last)
