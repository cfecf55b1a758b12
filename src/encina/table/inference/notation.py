"""Settle a column's decimal mark or date order: by its own values, by a clue, or not at all."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from encina.errors import EncinaError, Option
from encina.model.schema import Feature
from encina.options import Reading
from encina.runtime.language import _, exact
from encina.table.inference import dates, numerals
from encina.table.inference.numerals import OTHER_MARK, USUAL_MARK, ParsedNumbers
from encina.table.spelling import quoted

_GLANCE = 50
# The two readings of 1.234 are a thousandfold apart, so a loose fit to a range is enough.
_RANGE_SLACK = 10


class Ambiguous(EncinaError):
    """The column can be read in two ways, and nothing says which."""


@dataclass
class Clues:
    """What the user and the rest of the file say about how it is written."""

    reading: Reading
    separator: str | None = None
    texts: Callable[[], Iterable[pl.Series]] = tuple
    known_mark: str | None = None  # that of the columns already parsed as numbers
    # A workbook's columns that mix text cells with number cells. The latter are written with a
    # point here, whatever mark the author typed in the former.
    mixed: frozenset[str] = frozenset()
    known_order: str | None = None  # that of the same column in other files

    @cached_property
    def mark(self) -> str | None:
        """The decimal mark on which the file's columns agree."""
        if self.reading.decimal:
            return self.reading.decimal
        marks = {self.known_mark} | {
            self.own_mark(texts)
            for texts in self.texts()
            if mostly(texts, numerals.looks_like_number)
        }
        marks.discard(None)
        return marks.pop() if len(marks) == 1 else None

    def own_mark(self, texts: pl.Series) -> str | None:
        if texts.name in self.mixed:
            texts = texts.filter(texts.str.contains(",", literal=True))
        return numerals.proven_mark(texts)

    @cached_property
    def order(self) -> str | None:
        """The date order on which the file's columns agree."""
        if self.known_order:
            return self.known_order
        found = [
            dates.possible(texts.unique())
            for texts in self.texts()
            if mostly(texts, dates.looks_like_date)
        ]
        orders = {order for possible in found if len(possible) == 1 for order in possible}
        return orders.pop() if len(orders) == 1 else None


def glance(texts: pl.Series) -> list[str]:
    return (texts.drop_nulls() if texts.has_nulls() else texts).head(_GLANCE).to_list()


def mostly(texts: pl.Series, test: Callable[[str], bool]) -> bool:
    sample = glance(texts)
    return 2 * sum(map(test, sample)) > len(sample)


@dataclass
class Settler:
    """Reads one column, gathering what the user should be told."""

    name: str
    clues: Clues
    feature: Feature | None = None  # the column in training, when predicting
    notes: list[str] = field(default_factory=list)
    notation: str = ""
    # Raised only once the column turns out to be one of numbers or dates.
    objection: EncinaError | None = None

    def numbers(self, texts: pl.Series) -> ParsedNumbers:
        mark = self.clues.reading.decimal or self.clues.own_mark(texts)
        if mark is None and not (doubtful := numerals.doubtful(texts)).is_empty():
            mark = self._mark_for(doubtful, texts)
        if mark:
            self.notation = mark + (self.clues.separator or "")
        numbers = numerals.parse(texts, mark or ".")
        if numbers.values.null_count() > texts.null_count():
            return self._with_other_mark(texts, numbers, mark or ".")
        return numbers

    def _with_other_mark(
        self, texts: pl.Series, numbers: ParsedNumbers, mark: str
    ) -> ParsedNumbers:
        """Marks typed by hand mix 7,5 and 7.5, and neither can be anything else."""
        rest = (numbers.values.is_null() & texts.is_not_null()).arg_true()
        strays = texts.gather(rest)
        if not strays.str.contains_any([".", ","]).any():
            return numbers
        other = numerals.parse(strays, OTHER_MARK[mark])
        if not other.values.count():
            return numbers
        stray = quoted(strays.filter(other.values.is_not_null())[0])
        chosen = self.clues.reading.decimal
        if texts.name in self.clues.mixed:
            pass
        elif chosen and numerals.proven_mark(texts) != chosen:
            message = _(
                "{column} holds {value}, which does not fit the decimal mark {given}. "
                "Use {other}, or leave the column out with {ignore}."
            )
            fixes = {
                "other": Option("decimal", OTHER_MARK[chosen]),
                "ignore": Option("ignore", [self.name]),
            }
            self.objection = EncinaError(
                message, column=self.name, value=stray, given=quoted(chosen), **fixes
            )
        elif not chosen and not (doubtful := numerals.doubtful(texts)).is_empty():
            self.objection = self._ambiguous_number(doubtful[0])
        else:
            message = _("{column} mixes decimal points and commas; both were read as decimals.")
            self.notes.append(message.format(column=self.name))
        values = numbers.values.cast(pl.Float64).scatter(rest, other.values.cast(pl.Float64))
        return ParsedNumbers(values, tuple(sorted({*numbers.signs, *other.signs})), plain=False)

    def _mark_for(self, doubtful: pl.Series, texts: pl.Series) -> str:
        example = doubtful[0]
        mark = self.clues.mark or mark_within_range(doubtful, self.feature) or self._trained_mark()
        usual = USUAL_MARK.get(self.clues.separator)
        # Three decimals on every row are a format. A bare 950 beside 1.234 suggests thousands.
        if not mark and usual and doubtful.str.contains(usual, literal=True).all():
            every_number = numerals.parse(texts, usual).values.count() == len(doubtful)
            mark = usual if every_number else None
        if mark is None:
            self.objection = self._ambiguous_number(example)
            return "."
        expected = self.clues.mark == "." and "." in example and self.clues.separator != ";"
        if not expected:
            number = numerals.parse(doubtful.head(1), mark).values[0]
            message = _("In {column}, {value} was read as {number}. {fix} changes that.")
            shown = {"value": quoted(example), "number": exact(number)}
            fix = Option("decimal", OTHER_MARK[mark])
            self.notes.append(message.format(column=self.name, fix=fix, **shown))
        return mark

    def _trained_mark(self) -> str | None:
        """Training's mark, trusted only in a file with training's separator."""
        notation = self.feature.notation if self.feature else ""
        return notation[0] if notation and notation[1:] == self.clues.separator else None

    def _ambiguous_number(self, example: str) -> Ambiguous:
        message = _(
            "In {column}, {value} could have decimals or be thousands. "
            "Say which mark is the decimal one with {point} or {comma}."
        )
        fixes = {"point": Option("decimal", "."), "comma": Option("decimal", ",")}
        return Ambiguous(message, column=self.name, value=quoted(example), **fixes)

    def moments(self, texts: pl.Series) -> dates.Moments:
        chosen = self.clues.reading.date_order
        found = dates.readings(texts, (chosen,)) if chosen else dates.possible(texts)
        order = next(iter(found))
        if not dates.agree(found):
            order = self._order_for(texts, found)
        elif len(found) == 1:
            self.notation = order
        self._object_to_other_orders(texts.filter(np.isnat(found[order])), order)
        return found[order]

    def _order_for(self, texts: pl.Series, found: dict[str, dates.Moments]) -> str:
        day_first, month_first = found["dmy"], found["mdy"]
        position = int(np.argmax(day_first.view(np.int64) != month_first.view(np.int64)))
        example = quoted(texts[position])
        order = self.clues.order or (self.feature.notation if self.feature else "")
        if order not in found:
            message = _(
                "In {column}, {value} could start with the day or with the month. "
                "Say which with {dmy} or {mdy}."
            )
            fixes = {each: Option("date_order", each) for each in ("dmy", "mdy")}
            self.objection = Ambiguous(message, column=self.name, value=example, **fixes)
            return "dmy"
        message = (
            _("In {column}, {value} was read as {date}, like the file's other dates.")
            if self.clues.order
            else _("In {column}, {value} was read as {date}, as in training; see {option}.")
        )
        date = found[order][position].astype("datetime64[D]")
        self.notes.append(
            message.format(column=self.name, value=example, date=date, option=Option("date_order"))
        )
        self.notation = order
        return order

    def _object_to_other_orders(self, rest: pl.Series, order: str) -> None:
        """A date the other way round casts doubt on every date that fits both ways."""
        if rest.is_empty():
            return
        for moments in dates.readings(rest, ("dmy", "mdy")).values():
            if (fits := ~np.isnat(moments)).any():
                message = _(
                    "In {column}, {value} does not fit the date order {order}. "
                    "Write all its dates the same way, and check {option}."
                )
                value = quoted(rest[int(fits.argmax())])
                self.objection = EncinaError(
                    message, column=self.name, value=value, order=order, option=Option("date_order")
                )


def mark_within_range(doubtful: pl.Series, feature: Feature | None) -> str | None:
    """The decimal mark, if only one puts these texts near the feature's range."""
    if feature is None or feature.low is None or feature.high is None:
        return None
    ends = sorted((abs(feature.low), abs(feature.high)))
    least = 0 if feature.low <= 0 <= feature.high else ends[0] / _RANGE_SLACK
    near = [
        mark
        for mark in ".,"
        if numerals.parse(doubtful, mark)
        .values.abs()
        .is_between(least, ends[1] * _RANGE_SLACK)
        .all()
    ]
    return near[0] if len(near) == 1 else None
