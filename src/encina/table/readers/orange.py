"""Orange's tab files, whose second and third rows give each column's type and role."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_TYPE = re.compile(r"|[cdst]|continuous|discrete|string|text|time|numeric|\S+(?: \S+)+")
_ROLE = re.compile(r"(?:(?:[cmiw]|class|meta|ignore|weight|\S+=\S+)(?: +|$))*")
_ASIDE = {"m", "meta", "i", "ignore", "w", "weight"}


class Declared(NamedTuple):
    """Columns, by position."""

    nominal: list[int]
    aside: list[int]


def declared(rows: Sequence[Sequence[str]]) -> Declared | None:
    """What a file's first three rows declare, if it is one of Orange's."""
    if len(rows) < 3:
        return None
    types, roles = ([cell.strip() for cell in row] for row in rows[1:3])
    named = any(cell and " " not in cell for cell in types) or "class" in roles
    if not (named and all(map(_TYPE.fullmatch, types)) and all(map(_ROLE.fullmatch, roles))):
        return None
    # A table of answers from a to d could open like this, but would fill its third row.
    if all(len(cell) == 1 for cell in (*types, *roles)) and roles:
        return None
    return Declared(
        [at for at, cell in enumerate(types) if cell in ("d", "discrete") or " " in cell],
        [at for at, cell in enumerate(roles) if _ASIDE.intersection(cell.split())],
    )
