"""Which rows belong together: those of one person, copies of one row, or those of one time."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from encina.errors import EncinaError, Option
from encina.learn.copies import Lines, find_copies
from encina.learn.identifiers import Identifier, is_calendar
from encina.model.arrays import Floats
from encina.model.diagnostics import Why
from encina.model.schema import DType
from encina.model.statistics import Dealing
from encina.options import Options
from encina.runtime import notices
from encina.runtime.language import _, whole
from encina.table import Table
from encina.table.column import Column

Rows = NDArray[np.intp]

# A table is taken to be in date order only with this many rows, and dates or numbered periods.
_FEWEST_ROWS, _FEWEST_DATES, _FEWEST_PERIODS = 50, 5, 10
# The share of its changes of date that may go the wrong way.
_STRAYS = 0.05


class Ties(NamedTuple):
    dealing: Dealing = Dealing.RANDOM
    column: str | None = None
    # On a cluster, the rest stay on the workers.
    groups: Rows | None = None  # each row's group
    times: Floats | None = None  # each row's time; a blank one is the earliest
    folds: Sequence[tuple[NDArray[np.bool_], NDArray[np.bool_]]] = ()  # given: (seen, held)
    parts: int = 0  # how many folds size the tree, if the user chose

    def take(self, kept: NDArray[np.bool_]) -> Ties:
        groups = None if self.groups is None else self.groups[kept]
        times = None if self.times is None else self.times[kept]
        folds = [(seen[kept], held[kept]) for seen, held in self.folds]
        return self._replace(groups=groups, times=times, folds=folds)


UNTIED = Ties()


class Steps(NamedTuple):
    """How a column moves down the table. Those of consecutive stretches can be joined."""

    first: float = np.nan
    last: float = np.nan
    rises: int = 0
    falls: int = 0

    @classmethod
    def of(cls, column: Column) -> Steps:
        values = column.values[~column.is_blank()]
        if not len(values):
            return cls()
        rises, falls = np.sum(values[1:] > values[:-1]), np.sum(values[1:] < values[:-1])
        return cls(float(values[0]), float(values[-1]), int(rises), int(falls))

    def then(self, other: Steps) -> Steps:
        if np.isnan(self.first) or np.isnan(other.first):
            return other if np.isnan(self.first) else self
        rises = self.rises + other.rises + (other.first > self.last)
        falls = self.falls + other.falls + (other.first < self.last)
        return Steps(self.first, other.last, rises, falls)

    def in_order(self, dtype: DType, rows: int) -> bool:
        """Oldest first, or newest first."""
        fewer, more = sorted((self.rises, self.falls))
        fewest = _FEWEST_PERIODS if dtype is DType.NUMBER else _FEWEST_DATES
        return rows >= _FEWEST_ROWS and more + 1 >= fewest and fewer <= _STRAYS * more


def tells_time(dtype: DType, values: NDArray[Any]) -> bool:
    """Whether a column with these values holds dates, or numbers that spell them."""
    if dtype is not DType.NUMBER:
        return dtype in (DType.DATE, DType.MOMENT)
    if not len(values) or not 1900 <= values[0] < 1e8 or values[0] % 1:
        return False
    points = np.unique(values[~np.isnan(values)])
    return is_calendar(points) and not (points % 1).any()


def _as_dates(column: Column) -> Column:
    """Text that spells dates, as in a frame that was read without parsing them."""
    if column.dtype is not DType.TEXT or not re.search(r"\d{4}", "".join(column.categories[:1])):
        return column
    import polars as pl

    from encina.table.inference import dates

    if not dates.looks_like_date(column.categories[0]):
        return column
    readings = []
    for moments in dates.possible(pl.Series(column.categories)).values():
        if not np.isnat(moments).any():
            times = np.append(moments.astype(np.float64), np.nan)[column.values]
            readings.append(Column(column.name, DType.MOMENT, times))
    # If day and month could change places, the rows' order tells which is which.
    return min(readings, key=lambda one: min(Steps.of(one)[2:]), default=column)


def tying_columns(
    table: Table, options: Options, identifiers: Mapping[str, Identifier], in_order: Iterable[str]
) -> tuple[str | None, str | None]:
    """The columns of groups and of times.

    They are as the options say; or else the identifier whose rows are most alike; or else the
    first of the columns of dates that are `in_order`.
    """
    group, time = (name and table.require(name) for name in (options.group, options.time))
    if group or time or options.shuffle:
        return group, time
    # If each row has its own name, a number that repeats evenly is a roll number, not a person.
    named = any(one.why is Why.IDENTIFIER and one.spread is None for one in identifiers.values())
    spreads = {
        name: (one.why is None, one.spread)
        for name, one in identifiers.items()
        if one.spread is not None and not (named and one.only_even)
    }
    if spreads:
        return min(spreads, key=spreads.__getitem__), None
    return None, next(iter(in_order), None)


def find_ties(
    table: Table, options: Options, columns: Sequence[Column], identifiers: Mapping[str, Identifier]
) -> Ties:
    dated = (one for one in map(_as_dates, columns) if tells_time(one.dtype, one.values))
    in_order = [one.name for one in dated if Steps.of(one).in_order(one.dtype, table.rows)]
    identifiers = {name: one for name, one in identifiers.items() if name not in in_order}
    group, time = tying_columns(table, options, identifiers, in_order)
    groups = groups_of(table.column(group)) if group else None
    if not time:
        return Ties(Dealing.GROUPS if group else Dealing.RANDOM, group, groups)
    times = times_of(_as_dates(table.column(time)))
    if groups is not None:
        # A group stays whole, and goes by when it was first seen.
        firsts = np.full(groups.max() + 1, np.inf)
        np.minimum.at(firsts, groups, times)
        times = firsts[groups]
    return Ties(Dealing.TIME, time, groups, times)


def with_copies(
    ties: Ties, lines: Lines, counted: NDArray[np.bool_], *, classes: bool, drop: bool
) -> tuple[Ties, NDArray[np.bool_]]:
    """Tie each `counted` row to its copies; and if they may `drop`, say which to leave out."""
    rows, surplus = np.flatnonzero(counted), np.zeros(len(counted), np.bool_)
    copies = find_copies(lines if counted.all() else [line[rows] for line in lines], classes)
    if copies is not None and drop and copies.surplus.any():
        surplus[rows], rows = copies.surplus, rows[~copies.surplus]
        message = _("{count} rows are copies of others, so each counts once. {fix} keeps them all.")
        notices.note(message.format(count=whole(int(surplus.sum())), fix=Option("shuffle", True)))
        copies = find_copies([line[rows] for line in lines], classes)
        if ties.dealing is Dealing.GROUPS and ties.groups is not None:
            # An identifier may have repeated only because its rows were copied.
            apart = len(np.unique(ties.groups[rows])) == len(rows)
            ties = Ties(parts=ties.parts) if apart else ties
    if copies is not None and ties.dealing is Dealing.RANDOM:
        originals = np.arange(len(counted))
        originals[rows] = rows[copies.originals]
        ties = ties._replace(dealing=Dealing.COPIES, groups=originals)
    return ties, surplus


def groups_of(column: Column, option: str = "group") -> Rows:
    """A row with a blank is a group of its own."""
    blank = column.is_blank()
    names, groups = np.unique(column.values, return_inverse=True)
    groups = np.where(blank, len(names) + blank.cumsum(), groups)
    if blank.all() or groups.min() == groups.max():
        raise too_few_values(column.name, option)
    return groups


def times_of(column: Column) -> Floats:
    blank, times = column.is_blank(), column.values.astype(np.float64)
    if blank.all() or times[~blank].min() == times[~blank].max():
        raise too_few_values(column.name, "time")
    if not column.dtype.numeric and not sorts_by_time(column):
        # Terms or months by name: they come in the table's order, if each comes once.
        runs = np.cumsum(np.diff(column.values[~blank], prepend=-1) != 0)
        if runs[-1] != len(np.unique(column.values[~blank])):
            raise not_a_time(column.name)
        times[~blank] = runs
    return np.where(blank, -np.inf, times)


def sorts_by_time(column: Column) -> bool:
    """Whether its categories are numbers, or start with a year, as "2024-25" does."""
    return column.dtype is DType.CODE or all(name[:4].isdecimal() for name in column.categories)


def not_a_time(name: str) -> EncinaError:
    message = _(
        "{column} holds text in no known order. Give {option} a column of dates or numbers."
    )
    return EncinaError(message, column=name, option=Option("time"))


def too_few_values(name: str, option: str) -> EncinaError:
    message = _("{option} needs two or more different values in {column}, to hold some rows out.")
    return EncinaError(message, column=name, option=Option(option))
