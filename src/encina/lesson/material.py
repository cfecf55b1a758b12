"""What of a table may go on a sheet: a few columns, never one that could name a person."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from random import Random

import numpy as np
from numpy.typing import NDArray

from encina.errors import EncinaError, Option
from encina.learn import privacy
from encina.learn.identifiers import FEWEST_COUNTED_ROWS, is_serial
from encina.learn.target import read_target
from encina.lesson.anonymity import Crowds, in_crowds
from encina.lesson.measures import Measure
from encina.lesson.plan import FEWEST_ROWS
from encina.lesson.sample import Sample, Value
from encina.model.arrays import Ints
from encina.model.diagnostics import RankedSplits, Why
from encina.model.schema import DType, Target
from encina.model.sensitive import is_sensitive
from encina.options import Options
from encina.runtime.language import _, exact, listing, whole
from encina.runtime.notices import note
from encina.sources import InMemory
from encina.table import Table
from encina.table.column import Column
from encina.views.summaries.wording import class_text, names_text, value_text

# A table this small was made for teaching, and its textbook answers need every row and column.
WHOLE_UP_TO = 16
USUAL_COLUMNS, MOST_COLUMNS = 3, 5
MOST_LABELS = 3
MOST_CATEGORIES = 6
# Samples are drawn from this many rows of each label, so a large table costs no more.
POOL = 1000


@dataclass(frozen=True)
class Material:
    table: Table
    options: Options  # asking about every column that may be shown
    columns: list[Column]  # the few of those that suit a sheet, best first
    outcomes: Ints  # each of the table's rows' class, or -1
    target: Target
    pool: Sample  # the rows that a sheet may print, with the best column first
    order: tuple[str, ...]  # the pool's columns as the table has them
    withheld: tuple[str, ...]  # columns that look like identifiers
    sensitive: tuple[str, ...]  # columns kept off for what they tell
    crowded: bool  # whether several of the table's rows match each row of the pool
    steps: Mapping[str, float]  # as in `Crowds`
    incomplete: int  # rows passed over for a blank
    simulated: bool

    @cached_property
    def labelled(self) -> Table:
        return self.table.take(self.outcomes >= 0)


def gather(table: Table, options: Options) -> Material:
    """Choose the columns, labels and rows that sheets are drawn from."""
    if options.criterion not in ("entropy", "gini"):
        message = _("A lesson teaches entropy or Gini. Use {fix}, or leave it out.")
        raise EncinaError(message, fix=Option("criterion", "gini"))
    options = replace(options, multiway=True)
    if table.rows < FEWEST_ROWS:
        raise _too_few(table.rows)
    target, outcomes = read_target(table, options)
    if target.numeric:
        raise _needs_labels(target, outcomes)
    ranked = InMemory(table).rank(options)
    columns, withheld = _without_identifiers(table, options, ranked)
    unasked = [] if options.use or table.example else columns
    sensitive = tuple(one.name for one in unasked if is_sensitive(one.name, one.categories))
    columns = [_shortened(column) for column in columns if column.name not in sensitive]
    large = table.example is None and table.rows >= privacy.FEWEST_ROWS
    kept = _commonest_labels(target, outcomes, privacy.CROWD if large else 1)
    usable = np.isin(outcomes, kept)
    most = MOST_COLUMNS if options.use or table.rows <= WHOLE_UP_TO else USUAL_COLUMNS
    chosen = _choose(columns, usable, bool(options.use), sensitive)
    complete = usable & ~np.any([column.is_blank() for column in chosen[:most]], axis=0)
    present = [label for label in kept if (outcomes[complete] == label).any()]
    if len(present) < 2:
        raise _one_label(target)
    crowds = None
    if large or (table.rows > WHOLE_UP_TO and (withheld or sensitive)):
        crowds = in_crowds(chosen, outcomes, np.isin(outcomes, present), most, with_label=True)
    if large and crowds is None:
        raise _all_unique()
    shown = crowds or Crowds(chosen[:most], {}, complete)
    pool = _pool(shown, target, outcomes, present, options)
    if crowds or withheld or sensitive or any(e.why is not Why.TARGET for e in ranked.set_aside):
        # In the order of a class list, a row's number is as good as its name.
        pool = pool.shuffled(Random(options.seed))
    return Material(
        table=table,
        options=replace(options, use=tuple(c.name for c in columns), multiway=False),
        columns=chosen,
        outcomes=outcomes,
        target=target,
        pool=pool,
        order=tuple(sorted(pool.columns, key=table.names.index)),
        withheld=withheld,
        sensitive=sensitive,
        crowded=crowds is not None,
        steps=shown.steps,
        incomplete=int(np.count_nonzero(usable & ~complete | (outcomes < 0))),
        simulated=ranked.simulated,
    )


def _shortened(column: Column) -> Column:
    """A computed 13.483333333333334 as 13.48, or with as few more decimals as keep values apart."""
    values = column.values
    if column.dtype is not DType.NUMBER or not (np.nanmax(np.abs(values)) < 1e15):
        return column
    if np.array_equal(np.round(values, 4), values, equal_nan=True):
        return column
    some = values[:WHOLE_UP_TO]
    apart = (d for d in range(2, 15) if len(np.unique(some.round(d))) == len(np.unique(some)))
    digits = next(apart, None)
    return column if digits is None else replace(column, values=values.round(digits))


def _without_identifiers(
    table: Table, options: Options, ranked: RankedSplits
) -> tuple[list[Column], tuple[str, ...]]:
    """The ranked columns that may be shown, best first, and the names of those that may not."""
    columns = table.columns([scored.column for scored in ranked.questions], options.categorical)
    naming = (Why.IDENTIFIER, Why.REPEATED_IDENTIFIER, Why.COUNTER)
    aside = [item.column for item in ranked.set_aside if item.why in naming]
    # A sheet prints rows, so even a doubtful roll number goes, unless it is a textbook's 1, 2, 3...
    others = [column for column in columns if options.use or not is_serial(column)]
    can_spare = len(others) > 1 or any(column.dtype is DType.NUMBER for column in others)
    if can_spare or table.rows >= FEWEST_COUNTED_ROWS:
        aside += [column.name for column in columns if column not in others]
        columns = others
    return columns, tuple(aside)


def _fits_a_sheet(column: Column, asked_for: bool) -> bool:
    if column.dtype.numeric:
        return column.dtype is DType.NUMBER
    # Many categories make a group of every row, and may well be surnames or addresses.
    most = min(MOST_CATEGORIES, max(3, len(column.values) // 3))
    return asked_for or len(column.categories) <= most


def _awkward(column: Column) -> bool:
    """Whether a few rows of it would make too many groups, or hardly more than one."""
    _values, counts = np.unique(column.values[~column.is_blank()], return_counts=True)
    return len(column.categories) > 4 or bool(counts.max(initial=0) > 0.85 * counts.sum())


def _choose(
    columns: list[Column],
    usable: NDArray[np.bool_],
    asked_for: bool,
    sensitive: tuple[str, ...],
) -> list[Column]:
    """The best few columns, of both kinds if possible, that leave rows with no blank."""
    columns = [column for column in columns if _fits_a_sheet(column, asked_for)]
    labelled = int(np.count_nonzero(usable))
    if labelled < FEWEST_ROWS:
        raise _too_few(labelled)
    columns.sort(key=_awkward)
    other_kind = [column for column in columns if column.dtype.numeric != columns[0].dtype.numeric]
    chosen: list[Column] = []
    for column in dict.fromkeys([*columns[:1], *other_kind[:1], *columns]):
        complete = usable & ~column.is_blank()
        if np.count_nonzero(complete) >= max(FEWEST_ROWS, min(labelled // 2, 100)):
            chosen.append(column)
            usable = complete
        if len(chosen) == MOST_COLUMNS:
            break
    # One numeric column is enough, since two of its thresholds are two questions.
    if len(chosen) < 2 and not (chosen and chosen[0].dtype.numeric):
        raise no_questions(sensitive)
    return chosen


def _commonest_labels(target: Target, outcomes: Ints, fewest: int) -> list[int]:
    counts = np.bincount(outcomes[outcomes >= 0], minlength=len(target.classes))
    present = [int(at) for at in np.argsort(-counts, kind="stable") if counts[at] >= fewest]
    if len(present) < 2:
        raise _one_label(target) if np.count_nonzero(counts) < 2 else _all_unique()
    kept = sorted(present[:MOST_LABELS])
    if len(present) > MOST_LABELS:
        message = _("{column} has {count} labels. The sample keeps to the commonest: {labels}.")
        labels = listing(class_text(target, label) for label in kept)
        note(message.format(column=target.feature.name, count=whole(len(present)), labels=labels))
    return kept


def _pool(
    shown: Crowds, target: Target, outcomes: Ints, labels: list[int], options: Options
) -> Sample:
    rows: list[int] = []
    for label in labels:
        found = np.flatnonzero(shown.rows & (outcomes == label))
        picked = Random(options.seed).sample(range(len(found)), min(POOL, len(found)))
        rows += found[picked].tolist()
    rows.sort()
    flag = labels.index(target.flag) if target.flag is not None and target.flag in labels else None
    classes = tuple(target.classes[label] for label in labels)
    chosen = target.flag_chosen and flag is not None
    return Sample(
        columns={column.name: cells_of(column, rows) for column in shown.columns},
        target=replace(target, classes=classes, flag=flag, flag_chosen=chosen),
        outcomes=tuple(class_text(target, label) for label in outcomes[rows].tolist()),
        measure=Measure(gini=options.criterion == "gini"),
    )


def cells_of(column: Column, rows: list[int]) -> tuple[Value, ...]:
    values = column.values[rows].tolist()
    if column.dtype.numeric:
        return tuple(values)
    return tuple(value_text(column.categories[code], column.dtype) for code in values)


def _too_few(rows: int) -> EncinaError:
    message = _("A lesson needs at least {fewest} rows with a label, and this table has {rows}.")
    return EncinaError(message.format(fewest=FEWEST_ROWS, rows=whole(rows)))


def _needs_labels(target: Target, values: NDArray[np.float64]) -> EncinaError:
    message = _(
        "A lesson needs labels, and {column} holds numbers. "
        "Make two labels with a condition, such as {fix}."
    )
    middle = float(np.nanquantile(values, 0.5, method="higher"))
    name = target.feature.name
    return EncinaError(message, column=name, fix=Option("target", f"{name}>={exact(middle)}"))


def _one_label(target: Target) -> EncinaError:
    message = _(
        "Every usable row has the same label for {column}, so there is nothing to separate. "
        "Choose another target."
    )
    return EncinaError(message.format(column=target.feature.name))


def _all_unique() -> EncinaError:
    message = _(
        "These rows would single people out: too few of them are like {others} others, even with "
        "their numbers rounded. Use a larger table, other columns ({option}) or commoner labels."
    )
    return EncinaError(message, others=privacy.CROWD - 1, option=Option("use"))


def no_questions(sensitive: tuple[str, ...] = ()) -> EncinaError:
    message = _(
        "A lesson compares two questions, and this table does not offer two. It needs a column of "
        "numbers, or two columns of up to {most} categories, with few blanks; {option} picks them."
    )
    if sensitive:
        message += " " + _("Kept off the sheets, as they are sensitive: {columns}.")
    return EncinaError(
        message, most=MOST_CATEGORIES, option=Option("use"), columns=names_text(sensitive)
    )
