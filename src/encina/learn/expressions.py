"""Read a column or a condition as the user types it, such as `weather` or `G3<10`."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from encina.errors import EncinaError, Option
from encina.runtime.language import _
from encina.table import Table

_OPERATOR = re.compile(r"<=|>=|!=|<>|==|[<>=≤≥≠]")
_SPELLINGS = {"==": "=", "<>": "!=", "≠": "!=", "≤": "<=", "≥": ">="}


class Expression(NamedTuple):
    column: str
    operator: str | None = None
    value: str = ""


def read_expression(text: str, table: Table) -> Expression:
    """A column's name may itself hold an operator, so the longest name that exists wins."""
    if (name := table.find(text)) is not None:
        return Expression(name)
    matches = list(_OPERATOR.finditer(text))
    for match in reversed(matches):
        if (name := table.find(text[: match.start()])) is not None:
            operator = _SPELLINGS.get(match[0], match[0])
            return Expression(name, operator, text[match.end() :].strip())
    return Expression(table.require(text[: matches[0].start()].strip() if matches else text))


def asked_expressions(
    table: Table, ask: Sequence[str], column: str | None, thresholds: Sequence[str | float]
) -> list[Expression]:
    """What a ranking is asked to score."""
    if ask and column is not None:
        message = _("Use either {one} or {other}, not both.")
        raise EncinaError(message, one=Option("ask"), other=Option("column"))
    if len(thresholds) and column is None:
        message = _("{thresholds} needs {column} to say which column they are for.")
        raise EncinaError(message, thresholds=Option("thresholds"), column=Option("column"))
    if column is None:
        return [read_expression(text, table) for text in ask]
    name = table.require(column)
    return [Expression(name, ">=", str(value)) for value in thresholds] or [Expression(name)]
