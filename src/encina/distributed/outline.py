"""A first pass over the table, which leaves on the client an outline of each column.

The outline is a `Table`, so that targets, names and typed values are read by the usual code.
"""

import operator
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from encina.distributed import summaries
from encina.distributed.pieces import Divided, Folded, Part, ShardReader, say
from encina.distributed.summaries import Summary
from encina.errors import EncinaError
from encina.learn.column_options import coded
from encina.learn.privacy import CROWD
from encina.learn.target import feature_of, no_target
from encina.model.diagnostics import Why
from encina.model.schema import DType
from encina.options import Options, Reading
from encina.runtime.language import _
from encina.table import Table, building, conditions, spelling
from encina.table.column import BLANK_CODE, Column
from encina.table.conditions import read_expression
from encina.table.frames import ColumnStore, Inferred

Summaries = dict[str, Summary]


class Outline(ColumnStore):
    """Each column has its own values, not in rows: once if one row held them, else twice."""

    def __init__(self, reader: ShardReader, found: Summaries) -> None:
        rows = max((each.rows for each in found.values()), default=0)
        super().__init__(reader.names, rows, _no_rows)
        self.reading, self.found, self._aside = reader.reading, found, reader.aside

    def aside(self) -> dict[str, Why]:
        return dict(self._aside)

    def decimal_mark(self) -> str | None:
        marks = (each.notation[:1] for each in self.found.values() if each.dtype is DType.NUMBER)
        return self.reading.decimal or next(filter(None, marks), ".")

    def column(self, name: str, categorical: bool) -> Inferred:
        summary = self.found[name]
        if categorical and not summary.exact:
            message = _("{column} holds thousands of different numbers: too many to be classes.")
            raise EncinaError(message.format(column=name))
        column = _ordered(name, summary) if summary.dtype.numeric else _categories(name, summary)
        column = replace(column, notation=summary.notation, signs=summary.signs)
        column = replace(column, heading=summary.heading, zoned=summary.zoned)
        last = len(column.values) - 1  # which is the blank
        words = {word: np.broadcast_to(last, n) for word, n in summary.words.most_common()}
        column = replace(column, words=words)
        return Inferred(building.as_categories(column) if categorical else column)


def _no_rows(position: int) -> None:
    raise LookupError("An outline holds no rows.")


def _ordered(name: str, summary: Summary) -> Column:
    values = summary.points.repeat(1 + (summary.counts > 1))
    blank = np.arange(len(values) + (summary.filled < summary.rows)) == len(values)
    column = building.of_numbers(name, np.append(values, 0)[: len(blank)], blank)
    return replace(column, dtype=summary.dtype)


def _categories(name: str, summary: Summary) -> Column:
    labels = list(summary.categories)
    repeats = [min(count, CROWD) for count in summary.categories.values()]
    codes = np.append(np.arange(len(labels)).repeat(repeats), BLANK_CODE)
    if summary.dtype is DType.CODE:
        labels = sorted(labels, key=lambda code: (float(code), len(code), code))
        column = Column(name, DType.CODE, codes.astype(np.int32), categories=tuple(labels))
    else:
        column = building.of_labels(name, codes, labels, summary.dtype)
    return replace(column, spellings=summary.spellings, loose=summary.loose, ranked=summary.ranked)


def headings(divided: Divided) -> Table:
    """Only the names, before anything is read."""
    return Table(Outline(divided.reader, {}))


def divide(source: Any, reading: Reading) -> Divided:
    """The table, whose parts will give only the rows that `reading.where` picks."""
    divided = Divided.of(source, replace(reading, where=()))
    if not reading.where:
        return divided
    names = sorted({read_expression(text, headings(divided)).column for text in reading.where})
    narrow, task = replace(divided.reader, columns=names), _("Reading the table")
    work = _Summariser(names, ())
    folded = replace(divided, reader=narrow).fold(work, _merge, task, partial(_finish, names))
    outline = Table(Outline(narrow, folded.value))
    filters = [conditions.read_filter(text, outline) for text in reading.where]
    where = tuple((each, feature_of(outline.column(each.column))) for each in filters)
    kept = replace(divided, reader=replace(narrow, where=where)).fold(_rows_in, operator.add, task)
    conditions.say_kept(reading.where, kept.value, sum(folded.rows))
    return replace(divided, reader=replace(divided.reader, where=where))


def _rows_in(part: Part) -> int:
    return part.table.rows


class Survey(NamedTuple):
    table: Table
    found: Summaries
    shard_rows: list[int]

    def why_useless(self, column: Column) -> Why | None:
        return self.found[column.name].why_useless()


def survey(divided: Divided, options: Options, wanted: Collection[str]) -> Survey:
    """Summarise the target, the weights, the `wanted` columns and any that may be asked about."""
    table = headings(divided)
    if options.target is None:
        raise no_target()
    named = {
        read_expression(options.target, table).column,
        *wanted,
        *map(table.require, options.use),
    }
    named.update([] if options.weight is None else [table.require(options.weight)])
    others = set() if options.use else set(table.names) - set(map(table.require, options.ignore))
    names = [name for name in table.names if name in named or name in others]
    work = _Summariser(names, set(coded(table, options)))
    divided = replace(divided, reader=replace(divided.reader, columns=names))
    folded = divided.fold(work, _merge, _("Reading the table"), partial(_finish, named))
    say(folded.notes)
    if not sum(folded.rows):
        raise EncinaError(_("The table has no rows."))
    outline = Outline(divided.reader, folded.value)
    return Survey(Table(outline), folded.value, folded.rows)


@dataclass(frozen=True)
class _Summariser:
    names: Sequence[str]
    categorical: Collection[str]

    def __call__(self, part: Part) -> Summaries:
        return {
            name: summaries.summarise(part.table.column(name, name in self.categorical), part.name)
            for name in self.names
        }


def _merge(one: Summaries, other: Summaries) -> Summaries:
    return {name: summaries.merge(name, one[name], other[name]) for name in one}


def _finish(named: Collection[str], folded: Folded[Summaries]) -> Folded[Summaries]:
    found = {}
    for name, summary in folded.value.items():
        if summary.loose and summary.distinct == len(summary.categories):
            summary = _respelt(summary)
        if name not in named and summary.why_useless():
            # Names and identifiers stay on the workers.
            summary = replace(summary, categories=Counter(), spellings={})
        found[name] = summary
    return replace(folded, value=found)


def _respelt(summary: Summary) -> Summary:
    """Each file chose its own commonest spellings. Choose again for them all."""
    shown = spelling.merge(summary.categories)
    categories: Counter[str] = Counter()
    for text, rows in summary.categories.items():
        categories[shown[text]] += rows
    meant = {raw: shown.get(text) for raw, text in summary.spellings.items()} | shown
    spellings = {raw: text for raw, text in meant.items() if text and raw not in categories}
    return replace(summary, categories=categories, distinct=len(categories), spellings=spellings)
