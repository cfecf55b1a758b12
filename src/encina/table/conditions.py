"""A column or a condition as the user types it, such as `weather` or `G3<10`; and `where`."""

import operator
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from encina.errors import EncinaError, Option
from encina.model.schema import DType
from encina.options import either_of
from encina.runtime import notices
from encina.runtime.language import _, whole
from encina.table import scales, spelling
from encina.table.column import Column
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


def asked_expressions(
    table: Table, ask: Sequence[str], column: str | None, thresholds: Sequence[str | float]
) -> list[Expression]:
    """What a ranking is asked to score."""
    if ask and column is not None:
        raise either_of("ask", "column")
    if len(thresholds) and column is None:
        message = _("{thresholds} needs {column} to say which column they are for.")
        raise EncinaError(message, thresholds=Option("thresholds"), column=Option("column"))
    if column is None:
        return [read_expression(text, table) for text in ask]
    name = table.require(column)
    return [Expression(name, ">=", str(value)) for value in thresholds] or [Expression(name)]


class Filter(NamedTuple):
    """A condition whose value has been read, so that it can be put to any part of a table."""

    column: str
    operator: str
    # A number, some categories, a word among numbers, or None for a blank.
    value: float | tuple[str, ...] | str | None

    def passes(self, column: Column) -> NDArray[np.bool_]:
        found, value = column.is_blank(), self.value
        if isinstance(value, tuple):
            codes = [code for code, name in enumerate(column.categories) if name in value]
            found = np.isin(column.values, codes)
        elif isinstance(value, str):
            found = np.zeros_like(found)
            for word, rows in column.words.items():
                found[rows] |= word.lower() == value
        elif value is not None:
            found = _ORDERINGS.get(self.operator, operator.eq)(column.values, value) & ~found
        return ~found if self.operator == "!=" else found


def where(table: Table, conditions: Sequence[str]) -> Table:
    """The table that has only the rows that meet every condition."""
    if not conditions:
        return table
    filters = [read_filter(text, table) for text in conditions]
    rows = np.flatnonzero(np.all([f.passes(table.column(f.column)) for f in filters], axis=0))
    say_kept(conditions, len(rows), table.rows)
    return Table(table.store.filtered(rows), table.files, table.example)


def say_kept(conditions: Sequence[str], kept: int, rows: int) -> None:
    shown = spelling.some([spelling.quoted(text) for text in conditions])
    if not kept:
        message = _("No row has {conditions}. A row must meet every {option}.")
        raise EncinaError(message, conditions=shown, option=Option("where"))
    message = _("Kept the {count} of {rows} rows that have {conditions}.")
    notices.note(message.format(count=whole(kept), rows=whole(rows), conditions=shown))


def read_filter(text: str, table: Table) -> Filter:
    name, sign, value = read_expression(text, table)
    column = table.column(name)
    if sign in _ORDERINGS and (ranked := scales.in_order(column).ranked):
        level = ranked.index(scales.level(ranked, name, value, sign))
        passing = (each for rank, each in enumerate(ranked) if _ORDERINGS[sign](rank, level))
        return Filter(name, "=", tuple(passing))
    if sign is None or (sign in _ORDERINGS and not column.dtype.numeric):
        message = _("{condition} picks no rows. Write it like {fix}.")
        example = f"{name}={column.categories[0]}" if column.categories else f"{name}>=1"
        raise EncinaError(message, condition=spelling.quoted(text), fix=Option("where", example))
    if sign not in _ORDERINGS and (not value or value.lower() in map(str.lower, column.words)):
        return Filter(name, sign, value.lower() or None)
    if column.dtype.numeric:
        return Filter(name, sign, table.parse(name, value))
    wanted = categories_in(value, name, column.categories, table)
    for category in wanted:
        if category not in column.categories:
            message = _("No row has {value} in {column}. Its values are {values}.")
            values = spelling.some([spelling.quoted(each) for each in column.categories], 8)
            raise EncinaError(message, value=spelling.quoted(category), column=name, values=values)
    return Filter(name, sign, wanted)


def categories_in(text: str, name: str, known: Sequence[str], table: Table) -> tuple[str, ...]:
    """One category, or several between commas, as the column spells them."""

    def spelt(part: str) -> str:
        return part if part in known else str(table.parse(name, part)).removesuffix(".0")

    # Among codes, 1,2 is two of them and no decimal.
    is_one = text in known or (table.column(name).dtype is DType.TEXT and spelt(text) in known)
    return tuple(spelt(part.strip()) for part in ([text] if is_one else text.split(",")))
