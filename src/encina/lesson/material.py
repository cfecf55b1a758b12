"""What of a table may go on a sheet: a few columns, never one that could name a person."""

from dataclasses import dataclass, replace
from random import Random

import numpy as np
from numpy.typing import NDArray

from encina.errors import EncinaError
from encina.learn.identifiers import FEWEST_COUNTED_ROWS, is_serial
from encina.learn.target import read_target
from encina.lesson.sample import Sample, Value
from encina.model.arrays import Ints
from encina.model.diagnostics import RankedSplits, Why
from encina.model.schema import DType, Target
from encina.options import Options
from encina.runtime.language import _, exact, listing, whole
from encina.runtime.notices import note
from encina.sources import InMemory
from encina.table import Table
from encina.table.column import Column
from encina.views.summaries.wording import class_text, value_text

FEWEST_ROWS = 6
MOST_COLUMNS = 3
MOST_LABELS = 3
MOST_CATEGORIES = 6
# Samples are drawn from this many rows of each label, so a large table costs no more.
POOL = 1000


@dataclass(frozen=True)
class Material:
    table: Table
    options: Options  # asking about every column that is not an identifier
    labelled: NDArray[np.intp]  # the table's rows that have a label
    pool: Sample  # the rows that a sheet may print, with the best column first
    order: tuple[str, ...]  # the pool's columns as the table has them
    withheld: tuple[str, ...]  # columns that look like identifiers
    incomplete: int  # rows passed over for a blank
    simulated: bool


def gather(table: Table, options: Options) -> Material:
    """Choose the columns, labels and rows that sheets are drawn from."""
    options = replace(options, multiway=True)
    if table.rows < FEWEST_ROWS:
        raise _too_few(table.rows)
    target, outcomes = read_target(table, options)
    if target.numeric:
        raise _needs_labels(target, outcomes)
    ranked = InMemory(table).rank(options)
    columns, withheld = _without_identifiers(table, options, ranked)
    kept = _commonest_labels(target, outcomes)
    usable = np.isin(outcomes, kept)
    chosen, complete = _choose(columns, usable, bool(options.use))
    present = [label for label in kept if (outcomes[complete] == label).any()]
    if len(present) < 2:
        raise _one_label(target)
    pool = _pool(chosen, target, outcomes, complete, present, options.seed)
    if withheld or any(item.why is not Why.TARGET for item in ranked.set_aside):
        # In the order of a class list, a row's number is as good as its name.
        pool = pool.shuffled(Random(options.seed))
    return Material(
        table=table,
        options=replace(options, use=tuple(c.name for c in columns), multiway=False),
        labelled=np.flatnonzero(outcomes >= 0),
        pool=pool,
        order=tuple(sorted((column.name for column in chosen), key=table.names.index)),
        withheld=withheld,
        incomplete=int(np.count_nonzero(usable & ~complete | (outcomes < 0))),
        simulated=ranked.simulated,
    )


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
    columns: list[Column], usable: NDArray[np.bool_], asked_for: bool
) -> tuple[list[Column], NDArray[np.bool_]]:
    """The best few columns, of both kinds if possible, and the rows with no blank in them."""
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
        raise no_questions()
    return chosen, usable


def _commonest_labels(target: Target, outcomes: Ints) -> list[int]:
    counts = np.bincount(outcomes[outcomes >= 0], minlength=len(target.classes))
    present = [int(label) for label in np.argsort(-counts, kind="stable") if counts[label]]
    if len(present) < 2:
        raise _one_label(target)
    kept = sorted(present[:MOST_LABELS])
    if len(present) > MOST_LABELS:
        message = _("{column} has {count} labels. The sample keeps to the commonest: {labels}.")
        labels = listing(class_text(target, label) for label in kept)
        note(message.format(column=target.feature.name, count=whole(len(present)), labels=labels))
    return kept


def _pool(
    columns: list[Column],
    target: Target,
    outcomes: Ints,
    complete: NDArray[np.bool_],
    labels: list[int],
    seed: int,
) -> Sample:
    rows: list[int] = []
    for label in labels:
        found = np.flatnonzero(complete & (outcomes == label))
        rows += found[Random(seed).sample(range(len(found)), min(POOL, len(found)))].tolist()
    rows.sort()
    flag = labels.index(target.flag) if target.flag is not None and target.flag in labels else None
    classes = tuple(target.classes[label] for label in labels)
    chosen = target.flag_chosen and flag is not None
    return Sample(
        columns={column.name: _cells(column, rows) for column in columns},
        target=replace(target, classes=classes, flag=flag, flag_chosen=chosen),
        outcomes=tuple(class_text(target, label) for label in outcomes[rows].tolist()),
    )


def _cells(column: Column, rows: list[int]) -> tuple[Value, ...]:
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
        'Make two labels with a condition, such as --target "{column}>={middle}".'
    )
    middle = float(np.nanquantile(values, 0.5, method="higher"))
    return EncinaError(message.format(column=target.feature.name, middle=exact(middle)))


def _one_label(target: Target) -> EncinaError:
    message = _(
        "Every usable row has the same label for {column}, so there is nothing to separate. "
        "Choose another target."
    )
    return EncinaError(message.format(column=target.feature.name))


def no_questions() -> EncinaError:
    message = _(
        "A lesson compares two questions, and this table does not offer two. It needs a column "
        "of numbers, or two columns of up to {most} categories, with few blanks; --use picks them."
    )
    return EncinaError(message.format(most=MOST_CATEGORIES))
