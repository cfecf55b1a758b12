"""What the options say of the columns: wildcards, the table to be answered, and orders."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from encina import table as tables
from encina.errors import EncinaError, Option
from encina.model.schema import DType
from encina.options import Options, Reading
from encina.runtime import notices
from encina.runtime.language import _
from encina.table import Table, scales, spelling
from encina.table.column import Column
from encina.table.conditions import read_expression


class Unknown(frozenset[str]):
    """What `for_table` comes to: the columns that are not filled in there."""


def settled(options: Options, table: Table) -> Options:
    """The options with every column named in full. `table` needs only its headings."""
    if not (options.ignore or options.use or options.monotonic or options.for_table is not None):
        return options
    target = read_expression(options.target, table).column if options.target else None
    return replace(
        options,
        ignore=_expanded(options.ignore, table, target),
        use=_expanded(options.use, table, target),
        for_table=_unknown(options.for_table, table, target),
        monotonic={
            name: direction
            for pattern, direction in (options.monotonic or {}).items()
            for name in _expanded([pattern], table, target)
        },
    )


def _expanded(patterns: Sequence[str], table: Table, target: str | None) -> tuple[str, ...]:
    """`*` stands for any text and `?` for one character, unless a column has that very name."""
    names: list[str] = []
    for pattern in map(str, patterns):
        if table.find(pattern) is not None or not {"*", "?"}.intersection(pattern):
            names.append(table.require(pattern))
            continue
        wild = re.escape(spelling.folded(pattern)).replace(r"\*", ".*").replace(r"\?", ".")
        found = [name for name in table.names if re.fullmatch(wild, spelling.folded(name))]
        if not (found := [name for name in found if name != target]):
            message = _("No column matches {pattern}. The columns are {names}.")
            listed = spelling.some(table.names, 12)
            raise EncinaError(message, pattern=spelling.quoted(pattern), names=listed)
        names += found
    return tuple(dict.fromkeys(names))


def _unknown(source: object, table: Table, target: str | None) -> Unknown | None:
    if source is None or isinstance(source, Unknown):
        return source
    others = [name for name in table.names if name != target]
    # Only its blanks matter, so every sheet and row will do, and how it was read is no news.
    with notices.collected():
        reading = Reading(sheet=("all",), odd_rows="keep")
        today = source if isinstance(source, Table) else tables.read(source, reading)
        shares = {name: _share_filled(today, name) for name in others}
    unknown = Unknown(name for name in others if not _known(shares[name], name, table))
    if len(unknown) == len(others):
        message = _("The table given as {option} has none of these columns filled in: {names}.")
        raise EncinaError(message, option=Option("for_table"), names=spelling.some(others, 12))
    return unknown


def _known(share: float, name: str, training: Table) -> bool:
    """A mark that a few pupils have so far is not known yet, unless few ever have it."""
    if not 0 < share < 0.5:
        return share > 0
    return share >= _share_filled(training, name) / 2


def _share_filled(table: Table, name: str) -> float:
    if table.find(name) is None or not table.rows:
        return 0.0
    column = table.column(name)
    # A column that holds nothing but dashes is read as text.
    empty = [code for code, name in enumerate(column.categories) if spelling.means_blank(name)]
    only_marks = len(empty) == len(column.categories) > 0
    return 0.0 if only_marks else 1 - float(np.mean(column.is_blank()))


def coded(table: Table, options: Options) -> list[str]:
    """The columns whose numbers are to be read as categories."""
    return [*map(table.require, (*options.categorical, *(options.order or ())))]


def ordered(columns: Sequence[Column], table: Table, options: Options) -> list[Column]:
    """One branch per category has no use for an order that nobody gave."""
    given = {
        table.require(name): [*map(str, levels)] for name, levels in (options.order or {}).items()
    }

    limited, guess = options.monotonic or {}, not options.multiway

    def in_order(column: Column) -> Column:
        if column.name in limited and column.dtype is DType.BOOLEAN:
            return scales.with_ranks(column, ("false", "true"))
        levels = given.get(column.name, ())
        return scales.in_order(column, levels, guess=guess or column.name in limited)

    return [in_order(column) if column.categories or given else column for column in columns]
