"""A column or a condition as the user types it, such as `weather` or `G3<10`; and `where`."""

import operator
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from encina.errors import EncinaError, Option
from encina.runtime import notices
from encina.runtime.language import _, whole
from encina.table import scales, spelling
from encina.table.table import Table

_OPERATOR = re.compile(r"<=|>=|!=|<>|==|[<>=≤≥≠]")
_SPELLINGS = {"==": "=", "<>": "!=", "≠": "!=", "≤": "<=", "≥": ">="}
_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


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
            sign = _SPELLINGS.get(match[0], match[0])
            return Expression(name, sign, text[match.end() :].strip())
    return Expression(table.require(text[: matches[0].start()].strip() if matches else text))


def where(table: Table, conditions: Sequence[str]) -> Table:
    """The table that has only the rows that meet every condition."""
    if not conditions:
        return table
    rows = np.flatnonzero(np.all([_meets(table, text) for text in conditions], axis=0))
    shown = spelling.some([spelling.quoted(text) for text in conditions])
    if not len(rows):
        message = _("No row has {conditions}. A row must meet every {option}.")
        raise EncinaError(message, conditions=shown, option=Option("where"))
    message = _("Kept the {count} of {rows} rows that have {conditions}.")
    notices.note(message.format(count=whole(len(rows)), rows=whole(table.rows), conditions=shown))
    return Table(table.store.filtered(rows), table.files, table.example)


def _meets(table: Table, text: str) -> NDArray[np.bool_]:
    name, sign, value = read_expression(text, table)
    column = table.column(name)
    blank = column.is_blank()
    if sign in _ORDERINGS and (ordinal := scales.in_order(column)).ranked:
        ranks = ordinal.values - (len(ordinal.categories) - len(ordinal.ranked))
        level = ordinal.ranked.index(scales.level(ordinal.ranked, name, value, sign))
        return np.asarray(_ORDERINGS[sign](ranks, level) & (ranks >= 0))
    if sign is None or (sign in _ORDERINGS and not column.dtype.numeric):
        message = _("{condition} picks no rows. Write it like {fix}.")
        example = f"{name}={column.categories[0]}" if column.categories else f"{name}>=1"
        raise EncinaError(message, condition=spelling.quoted(text), fix=Option("where", example))
    if sign in _ORDERINGS:
        found: NDArray[np.bool_] = _ORDERINGS[sign](column.values, table.parse(name, value))
        return found & ~blank
    if not value:
        equal = blank
    elif words := [rows for word, rows in column.words.items() if word.lower() == value.lower()]:
        equal = np.isin(np.arange(table.rows), np.concatenate(words))
    elif column.dtype.numeric:
        equal = (column.values == table.parse(name, value)) & ~blank
    else:
        equal = np.isin(column.values, _codes(table, name, value))
    return equal if sign == "=" else ~equal


def _codes(table: Table, name: str, value: str) -> list[int]:
    """Those of one category, or of several between commas."""
    known = table.column(name).categories
    whole_value = str(table.parse(name, value))
    wanted = (
        [whole_value]
        if whole_value in known
        else [str(table.parse(name, each.strip())) for each in value.split(",")]
    )
    for category in wanted:
        if category not in known:
            message = _("No row has {value} in {column}. Its values are {values}.")
            values = spelling.some([spelling.quoted(each) for each in known], 8)
            raise EncinaError(message, value=spelling.quoted(category), column=name, values=values)
    return [known.index(category) for category in wanted]
