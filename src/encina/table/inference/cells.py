"""Decide what a column of text cells holds, from all of them."""

from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from encina.errors import EncinaError
from encina.model.schema import DType, Feature
from encina.options import Reading
from encina.runtime.language import _
from encina.table import building, spelling
from encina.table.column import Column
from encina.table.frames import Inferred
from encina.table.inference import categories, clocks, dates, matching, numerals, values
from encina.table.inference.notation import Ambiguous, Clues, Settler, glance
from encina.table.spelling import quoted

Words = dict[str, NDArray[np.intp]]

_FEW_WORDS, _MOST_WORDS = 10, 1_000
_RECENT_DAYS = range(42_005, 47_484)  # 2015 to 2029


def typed(name: str, texts: pl.Series, clues: Clues, categorical: bool = False) -> Inferred:
    """Numbers if they are numbers, else dates or times if they are those, else categories."""
    if not texts.count():
        return Inferred(
            building.all_blank(name, DType.CODE if categorical else DType.NUMBER, len(texts))
        )
    sample, remarks = set(glance(texts)), list[str]()
    if ordered := _ordered(name, texts, sample, clues, categorical, remarks):
        return ordered
    codes, distinct = values.factorize(texts)
    # A column of marks may open with a long run of absences.
    if len(sample) < min(len(distinct), _FEW_WORDS) and not any(map(numerals.has_digit, sample)):
        sample = set(distinct.filter(distinct.str.contains("[0-9]")).bottom_k(_FEW_WORDS))
        if ordered := _ordered(name, texts, sample, clues, categorical, remarks):
            return ordered
    column, notes = categories.typed(name, codes, distinct, clues.reading)
    return Inferred(column, notes if categorical else (*remarks, *notes))


def _ordered(
    name: str,
    texts: pl.Series,
    sample: set[str],
    clues: Clues,
    categorical: bool,
    remarks: list[str],
) -> Inferred | None:
    """The column as numbers or dates. Only what the sample gives hope of is tried."""
    settler, column = Settler(name, clues), None
    if any(map(numerals.looks_like_number, sample)):
        column = _numbers(texts, settler, remarks)
    if column is None and not categorical and any(map(dates.looks_like_date, sample)):
        column = _dates(texts, settler := Settler(name, clues))
    if column is None and not categorical and any(clocks.duration(t) is not None for t in sample):
        column = _times(texts, settler := Settler(name, clues))
    if column is None and not categorical and any(map(numerals.SCORE.fullmatch, sample)):
        settler = Settler(name, clues)
        marks = _scores(texts, settler, 3)
        if marks is not None and (column := _numbers(marks, settler, [])):
            totals = texts.filter(texts != marks).str.extract(r"( ?/.*\S)").unique().sort()
            column = replace(column, signs=(*column.signs, *totals))
    if column is None:
        return None
    # Codes need no meaning, and neither does a column with one value.
    if isinstance(settler.objection, Ambiguous) and (
        categorical or (texts.count() > 1 and texts.drop_nulls().n_unique() == 1)
    ):
        return None
    return _finished(building.as_categories(column) if categorical else column, settler)


def _numbers(texts: pl.Series, settler: Settler, remarks: list[str]) -> Column | None:
    if (integers := numerals.parse_whole(texts)) is not None:
        _note_day_numbers(integers, settler)
        return None if _are_codes(texts, remarks) else values.column_of(settler.name, integers)
    numbers = settler.numbers(texts)
    found = numbers.values
    if not found.count():
        return None
    if (found % 1 == 0).all() and _are_codes(texts.str.strip_chars_start(), remarks):
        return None
    # Account numbers are too long to be told apart as numbers.
    if (found >= 2.0**63).any() and texts.str.contains(r"^\s*[0-9]+\s*$").all():
        return None
    words = _words(texts, found.is_null())
    counts = {word: len(rows) for word, rows in (words or {}).items()}
    if words is None or not numerals.words_are_blanks(found, counts):
        if counts and found.count() >= sum(counts.values()) and found.n_unique() > 10:
            message = _("{column} was read as text, because besides numbers it holds {words}.")
            listed = spelling.some([quoted(word) for word in counts], 3)
            remarks.append(message.format(column=settler.name, words=listed))
        return None
    return _number_column(texts, numbers, words, settler)


def _note_day_numbers(integers: pl.Series, settler: Settler) -> None:
    """Excel saves a date that has lost its format as a count of days, which no cell can prove."""
    ends = (integers.min(), integers.max())
    if all(end in _RECENT_DAYS for end in ends) and integers.n_unique() > _FEW_WORDS:
        message = _(
            "{column} was read as numbers. If {value} is Excel's number for a date, "
            "format the column as dates and save it again."
        )
        settler.notes.append(message.format(column=settler.name, value=ends[0]))


def _are_codes(texts: pl.Series, remarks: list[str]) -> bool:
    code = numerals.leading_zero(texts)
    if code is not None:
        message = _("{column} was read as categories, because {value} starts with a zero.")
        remarks.append(message.format(column=texts.name, value=quoted(code)))
    return code is not None


def _number_column(
    texts: pl.Series, numbers: numerals.ParsedNumbers, words: Words, settler: Settler
) -> Column:
    if "%" in numbers.signs:
        bare = numbers.values.abs().filter(~texts.str.contains("%", literal=True))
        if (bare <= 1).all() and ((bare > 0) & (bare < 1)).any():
            message = _("{column} mixes percentages with fractions. Write all its cells one way.")
            settler.objection = EncinaError(message.format(column=settler.name))
    if numbers.signs:
        message = _("{column} was read as numbers, leaving out {signs}.")
        listed = spelling.some([quoted(sign) for sign in numbers.signs])
        settler.notes.append(message.format(column=settler.name, signs=listed))
    signs = numbers.signs
    if not numbers.plain:
        written = texts.filter(numbers.values.is_not_null())
        marks = (numerals.OTHER_MARK[settler.notation[:1] or "."], *" \u00a0\u202f\u2009'’")
        signs += tuple(mark for mark in marks if written.str.contains(mark, literal=True).any())
    return replace(values.column_of(settler.name, numbers.values), words=words, signs=signs)


def _dates(texts: pl.Series, settler: Settler) -> Column | None:
    column, words = _date_column(texts, settler)
    if words is None or column.is_blank().all():
        return None
    unknown = sum(len(rows) for word, rows in words.items() if not spelling.means_blank(word))
    return column if 4 * unknown <= texts.count() or _order_misfit(settler) else None


def _times(texts: pl.Series, settler: Settler) -> Column | None:
    column, words = _time_column(texts, settler.name)
    counts = {word: len(rows) for word, rows in (words or {}).items()}
    # As among numbers, "more than 3 h" beside a few lengths is the open end of a scale.
    filled = pl.Series(column.values, nan_to_null=True)
    return column if words is not None and numerals.words_are_blanks(filled, counts) else None


def _time_column(texts: pl.Series, name: str) -> tuple[Column, Words | None]:
    """Times of day if a clock could show them all, or else durations."""
    codes, distinct = values.factorize(texts)
    cells = distinct.to_list()
    ticks = [clocks.duration(cell) for cell in cells]
    pairs = zip(cells, ticks, strict=True)
    of_day = all(clocks.time_of_day(cell) is not None for cell, n in pairs if n is not None)
    dtype = DType.TIME if of_day else DType.DURATION
    column = building.spread(Column(name, dtype, np.array(ticks, np.float64)), codes)
    words = _words(texts, pl.Series(column.is_blank()))
    return replace(column, words=words or {}), words


def _scores(texts: pl.Series, settler: Settler, fewest: int) -> pl.Series | None:
    """The 8 of "8 / 10", if all are out of the same. With no spaces, `fewest` must differ."""
    parts = texts.str.extract_groups(numerals.SCORE.pattern).struct.unnest()
    marks, out_of = parts["mark"], parts["out_of"].drop_nulls().unique()
    spaced = texts.str.contains(" / ", literal=True).any()
    if len(out_of) != 1 or not (spaced or marks.drop_nulls().n_unique() >= fewest):
        return None
    message = _("{column} was read as marks out of {most}.")
    settler.notes.append(message.format(column=settler.name, most=out_of[0]))
    return marks.fill_null(texts).alias(texts.name)


def _order_misfit(settler: Settler) -> bool:
    return settler.objection is not None and not isinstance(settler.objection, Ambiguous)


def _date_column(texts: pl.Series, settler: Settler) -> tuple[Column, Words | None]:
    codes, distinct = values.factorize(texts)
    order = distinct.arg_sort().to_numpy()  # so that messages quote the same example on every run
    moments = np.empty(len(distinct), "datetime64[us]")
    moments[order] = settler.moments(distinct.gather(order))
    column = building.spread(building.of_moments(settler.name, moments), codes)
    words = _words(texts, pl.Series(column.is_blank()))
    return replace(column, words=words or {}, zoned=dates.have_zones(distinct)), words


def _words(texts: pl.Series, unread: pl.Series) -> Words | None:
    """The rows of each text that was not read, commonest first. None if there are a great many."""
    if unread.sum() == texts.null_count():
        return {}
    rows = (unread & texts.is_not_null()).arg_true()
    codes, distinct = values.factorize(texts.gather(rows).str.strip_chars())
    if len(distinct) > _MOST_WORDS:
        return None
    by_word = rows.to_numpy().astype(np.intp)[np.argsort(codes, kind="stable")]
    groups = np.split(by_word, np.cumsum(np.bincount(codes))[:-1])
    found = sorted(zip(distinct, groups, strict=True), key=lambda pair: (-len(pair[1]), pair[0]))
    return {word: held for word, held in found if word}


def _finished(column: Column, settler: Settler) -> Inferred:
    if settler.objection is not None:
        raise settler.objection
    notes = (*settler.notes, *categories.words_note(column))
    return Inferred(replace(column, notation=settler.notation), notes)


def like(texts: pl.Series, feature: Feature, clues: Clues, *, sure: bool = False) -> Inferred:
    """Read the cells as the feature's type, whatever they would be taken for on their own.

    `sure` says that the column's other files have shown it to be of that type.
    """
    settler = Settler(feature.name, clues, feature)
    if feature.dtype in (DType.TEXT, DType.BOOLEAN):
        return categories.like(texts, feature, clues.reading)
    if feature.dtype is DType.CODE:
        return _codes_like(texts, settler, feature)
    if feature.dtype is DType.NUMBER and any(map(numerals.SCORE.fullmatch, glance(texts))):
        texts = texts if (marks := _scores(texts, settler, 1)) is None else marks
    if feature.dtype in (DType.TIME, DType.DURATION):
        column, words = _time_column(texts, feature.name)
        column = replace(column, dtype=feature.dtype)
    elif feature.dtype is not DType.NUMBER:
        column, words = _date_column(texts, settler)
        column = building.in_time_unit(column, feature.dtype)
    elif (integers := numerals.parse_whole(texts)) is not None:
        return Inferred(values.column_of(feature.name, integers))
    else:
        numbers = settler.numbers(texts)
        words = _words(texts, numbers.values.is_null())
        column = _number_column(texts, numbers, words or {}, settler)
    if not sure and not _order_misfit(settler):
        _refuse_text(texts, column, words, feature)
    return _finished(column, settler)


def _refuse_text(texts: pl.Series, column: Column, words: Words | None, feature: Feature) -> None:
    """A few words are blanks, as in training. A column of them is the wrong column."""
    if words is None:
        raise matching.mismatch(feature, texts.filter(column.is_blank()).drop_nulls()[0])
    unknown = {word: len(rows) for word, rows in words.items() if not spelling.means_blank(word)}
    if unknown and 2 * sum(unknown.values()) >= texts.count():
        raise matching.mismatch(feature, next(iter(unknown)))


def _codes_like(texts: pl.Series, settler: Settler, feature: Feature) -> Inferred:
    """A word among codes is a new category, unless it is one of those that mean blank."""
    found = settler.numbers(texts).values
    column = building.as_categories(values.column_of(feature.name, found))
    words = _words(texts, found.is_null())
    if words is None:
        raise matching.mismatch(feature, texts.filter(found.is_null()).drop_nulls()[0])
    new = [word for word in words if not spelling.means_blank(word)]
    for code, word in enumerate(new, len(column.categories)):
        column.values[words.pop(word)] = code
    column = replace(column, categories=(*column.categories, *new), words=words)
    return _finished(column, settler)


def texts_like(column: Column, feature: Feature, reading: Reading) -> Inferred:
    """The same for a frame's text column."""
    texts = pl.Series([*column.categories, None], dtype=pl.String).gather(column.values)
    return like(texts, feature, Clues(reading))
