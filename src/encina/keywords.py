"""From Python keyword arguments to `Options` and `Reading`."""

from collections.abc import Iterable, Mapping
from dataclasses import fields
from typing import Any

from encina.errors import EncinaError
from encina.language import _, listing
from encina.options import Options, Reading

_READING = tuple(field.name for field in fields(Reading))
_OPTIONS = tuple(field.name for field in fields(Options))
_LISTS = ("labels", "ignore", "use", "categorical")
_USUAL_READING = Reading()


def as_tuple(items: Any) -> tuple[Any, ...]:
    """One name or number stands for a list of one."""
    if items is None:
        return ()
    return tuple(items) if isinstance(items, Iterable) and not isinstance(items, str) else (items,)


def _refuse_unknown(keywords: Iterable[str], known: tuple[str, ...]) -> None:
    for name in keywords:
        if name not in known:
            from difflib import get_close_matches

            options = listing(get_close_matches(name, known) or known, either=True)
            message = _("There is no option {name}. Use {options}.")
            raise EncinaError(message.format(name=name, options=options))


def reading_of(keywords: Mapping[str, Any]) -> Reading:
    if not keywords:
        return _USUAL_READING
    _refuse_unknown(keywords, _READING)
    return Reading(**keywords)


def settings_of(keywords: Mapping[str, Any]) -> tuple[Options, Reading]:
    _refuse_unknown(keywords, _OPTIONS + _READING)
    options = {name: value for name, value in keywords.items() if name in _OPTIONS}
    options |= {name: as_tuple(options.get(name)) for name in _LISTS}
    if not isinstance(options.get("target"), str | None):
        raise EncinaError(_('target is the name of a column, or a condition such as "G3<10".'))
    reading = {name: value for name, value in keywords.items() if name in _READING}
    return Options(**options), Reading(**reading)
