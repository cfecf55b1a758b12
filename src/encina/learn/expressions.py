"""Read a typed column or condition, such as `weather` or `G3<10`."""

import re
from typing import NamedTuple

from encina.table import Table

_OPERATOR = re.compile(r"<=|>=|!=|<>|==|[<>=≤≥≠]")
_SPELLINGS = {"==": "=", "<>": "!=", "≠": "!=", "≤": "<=", "≥": ">="}


class Typed(NamedTuple):
    column: str
    operator: str | None = None
    value: str = ""


def read_typed(text: str, table: Table) -> Typed:
    """A column's name may itself hold an operator, so the longest name that exists wins."""
    if (name := table.find(text)) is not None:
        return Typed(name)
    matches = list(_OPERATOR.finditer(text))
    for match in reversed(matches):
        if (name := table.find(text[: match.start()])) is not None:
            operator = _SPELLINGS.get(match[0], match[0])
            return Typed(name, operator, text[match.end() :].strip())
    return Typed(table.require(text[: matches[0].start()].strip() if matches else text))
