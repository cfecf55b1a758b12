"""Whether a row at the edge of a table is a case, judged by how it differs from the others."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from enum import Enum
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from encina.table.inference import dates, numerals
from encina.table.spelling import means_blank

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

TOTAL = r"(?:grand? |sub-?)?total(?:es|s)?|sumas?|sum"
MEAN = r"(?:nota |overall |group |class )?(?:medias?|promedios?|averages?|mean)"
# These words never decide alone: Total is a company, and "media" is Spanish for medium.
_SUMMARY = re.compile(
    rf"(?i)\W*(?:{TOTAL}|{MEAN}|mediana?"
    r"|(?:nota |puntuaci[oó]n )?m(?:[aá]x|[ií]n)(?:\.|im(?:[oa]s?|um))"
    r"|(?:n[º°.]+ |porcentaje )?(?:de )?(?:aprobados|suspensos|reprobados)|pass rate"
    r"|points|puntos|out of|desviaci[oó]n|std|count|recuento)(?!\w)"
)
# Some of them are also names: Máximo, or Sum Lee.
_NAME = re.compile(r"(?:M[aá]xim[oa]|Sum)(?:,? [A-ZÁÉÍÓÚ].*)?|M[AÁ]XIM[OA],? .+")
_BARE_TOTAL = re.compile(rf"(?i)(?:{TOTAL})(?: general)?:?")
# The columns that are looked at, the rows sampled from each third, and the numbers checked.
_COLUMNS, _SAMPLE, _NUMBERS = 60, 40, 8
# Chances that an ordinary row would look so. A blank where the others are filled allows more.
_SURE, _DOUBTFUL, _WITH_A_BLANK = 1e-5, 1e-3, 30
_TYPED = 12  # distinct cells are enough to tell what a column holds
_LONG_TABLE = 10_000


class Verdict(Enum):
    CASE = "case"
    SUMMARY = "summary"  # of the other rows
    DESCRIPTION = "description"  # of the columns: units, dates, full marks or questions
    UNSURE = "unsure"


@lru_cache(maxsize=4096)
def _type_of(text: str) -> str:
    if dates.looks_like_date(text):
        return "date"
    if numerals.looks_like_number(text):
        return "number"
    return "blank" if means_blank(text) else "text"


class _Profile(NamedTuple):
    """What a sample of a column looks like."""

    counts: Counter[str]
    holds: str  # the commonest type
    labels: bool  # whether it says who or what each row is, and is blank only at the edges
    identifies: bool  # and is different on nearly every row


def _profile(cells: list[str]) -> _Profile:
    filled = [at for at, cell in enumerate(cells) if cell]
    counts = Counter(cells[at] for at in filled)
    types: Counter[str] = Counter()
    for text, count in list(counts.items())[:: 1 + len(counts) // _TYPED]:
        types[_type_of(text)] += count
    del types["blank"]
    holds = max(types, key=lambda name: (types[name], name == "number"), default="text")
    steady = 2 * len(filled) >= max(len(cells), 4) and filled[-1] - filled[0] < len(filled)
    distinct = len(counts) >= 0.8 * len(filled)
    whole = sorted(int(text) for text in counts if text.isdecimal() and len(text) < 20)
    code = len(whole) >= max(len(filled) - 2, 3) and (
        whole[-1] - whole[0] < len(whole)
        or (whole[0] > 99 and len(str(whole[0])) == len(str(whole[-1])))
    )
    labels = steady and (holds != "number" or code)
    return _Profile(counts, holds, labels, labels and distinct)


def _longest_repeated(column: _Profile) -> int:
    return max(len(text) for text, count in column.counts.items() if count > 1)


class Evidence:
    def __init__(self, body: pl.DataFrame, rows: NDArray[np.intp]) -> None:
        """`rows` are those that have any cell."""
        self.body = body[:, :_COLUMNS]
        spaced = rows[:: max(1, len(rows) // _SAMPLE)]
        sample = self.body[np.unique(np.concatenate([rows[:_SAMPLE], spaced, rows[-_SAMPLE:]]))]
        self.columns = [_profile([_text(cell) for cell in s.to_list()]) for s in sample]
        self._numbers: dict[int, tuple[Floats, str]] = {}

    def cells(self, row: int) -> dict[int, str]:
        return {at: text for at, cell in enumerate(self.body.row(row)) if (text := _text(cell))}

    def numbers(self, column: int) -> tuple[Floats, str]:
        """The whole column, with NaN for what is no number; and its decimal mark."""
        if column not in self._numbers:
            series, mark = self.body.to_series(column), "."
            if series.dtype == pl.String:
                mark = numerals.proven_mark(series) or self._usual_mark
                series = numerals.parse(series, mark).values
            self._numbers[column] = series.cast(pl.Float64).to_numpy(), mark
        return self._numbers[column]

    @cached_property
    def _usual_mark(self) -> str:
        texts = [t for each in self.columns if each.holds == "number" for t in each.counts]
        return numerals.proven_mark(pl.Series(texts, dtype=pl.String)) or "."


def _text(cell: object) -> str:
    return "" if cell is None else str(cell).strip()


class _Figure(NamedTuple):
    """A row's number, beside the other rows' numbers in its column."""

    value: float
    slack: float  # half a unit of its last decimal
    others: Floats

    def chance(self, statistic: Statistic) -> float:
        """That of an ordinary row matching the statistic as this one does. 1 if it does not."""
        if not math.isclose(self.value, statistic(self.others), abs_tol=self.slack):
            return 1.0
        low, high = self.others.min(), self.others.max()
        if not low - (high - low) <= self.value <= high + (high - low):
            return _DOUBTFUL / 10
        alike = np.mean(np.abs(self.others - self.value) <= self.slack)
        return min(0.9, max(float(alike), self.slack / (float(self.others.std()) or self.slack)))


Statistic = Callable[[Floats], float]


def _tally(mark: int, passed: bool, percent: bool, values: Floats) -> float:
    """How many passed at that mark, or failed."""
    count = int(np.count_nonzero((values >= mark) == passed))
    return 100 * count / len(values) if percent else count


_TELLING: tuple[Statistic, ...] = (np.mean, np.sum, len)
# Some case has each of these too.
_ATTAINED: tuple[Statistic, ...] = (np.max, np.min, np.median)
_SPREADS: tuple[Statistic, ...] = (np.std, lambda values: float(values.std(ddof=1)))
_TALLIES = tuple(
    partial(_tally, mark, passed, percent)
    for mark in (5, 6, 10, 50, 60)
    for passed in (True, False)
    for percent in (True, False)
)
_ANY = _TELLING + _ATTAINED + _SPREADS + _TALLIES


class Suspect:
    """One row, set against the `others`."""

    def __init__(self, evidence: Evidence, row: int, others: Mask) -> None:
        self._evidence, self._others = evidence, others
        self.cells = evidence.cells(row)
        columns = evidence.columns
        types = {at: _type_of(text) for at, text in self.cells.items()}
        for at in [at for at, name in types.items() if name == "blank"]:
            del types[at]
            if self.cells[at] == "SD" and columns[at].identifies:
                types[at] = "text"  # a deviation, and not "sin datos"
        for at, text in self.cells.items():
            share = "%" in text and types.get(at) == "number"
            if share and sum("%" in cell for cell in columns[at].counts) == 1:
                types[at] = "share"  # such as a task's weight, over marks
        rare = {at for at in types if columns[at].counts[self.cells[at]] <= 1}
        self.words = [at for at in types if types[at] == columns[at].holds == "text"]
        self.numeric = [at for at in types if types[at] == columns[at].holds == "number"]
        self.foreign = [
            at
            for at in types
            if types[at] != columns[at].holds and (at in rare or types[at] == "date")
        ]
        self.shares = sum(name == "share" for name in types.values())
        self.dated = any(types[at] == "date" for at in self.foreign)
        self.labels = [at for at, column in enumerate(columns) if column.labels]
        self.lacking = [at for at in self.labels if at not in self.cells]
        self.nameless = any(columns[at].identifies for at in self.lacking)
        # It has a category that other rows have, such as its group.
        self.familiar = any(at not in rare and not columns[at].identifies for at in self.words)
        self.named = [at for at in self.words if at in rare]
        unusual = (self.cells[at] for at in (*self.named, *self.foreign))
        self.worded = any(_SUMMARY.match(text) and not _NAME.fullmatch(text) for text in unusual)

    @property
    def label(self) -> str:
        shown = [*self.named, *self.foreign, *self.cells]
        return self.cells[shown[0]] if shown else ""

    def _figures(self) -> Iterator[_Figure]:
        for at in self.numeric[:_NUMBERS]:
            column, mark = self._evidence.numbers(at)
            text, others = self.cells[at], column[self._others]
            others = others[np.isfinite(others)]
            if not numerals.doubtful(cell := pl.Series([text])).len():
                mark = numerals.proven_mark(cell) or mark  # A formula's result may use the other.
            value = numerals.parse(cell, mark).values[0]
            if value is not None and len(others) > 1 and not others.min() == others.max() == value:
                decimals = len(re.sub(r"\D", "", text.partition(mark)[2]))
                yield _Figure(value, 0.51 * 10.0**-decimals, others)

    @cached_property
    def figures(self) -> list[_Figure]:
        return list(self._figures())

    def chance(self, statistics: tuple[Statistic, ...] = _TELLING) -> float:
        """That of an ordinary row matching one statistic in most of its numbers, or else 1."""
        best = 1.0
        for statistic in statistics:
            found = [(figure.chance(statistic), figure.value) for figure in self.figures]
            if 2 * sum(chance < 1 for chance, _value in found) > len(found):
                # One number in several columns, as full marks are, is one coincidence.
                once = {value: chance for chance, value in sorted(found, reverse=True)}
                best = min(best, math.prod(once.values()))
        return best

    def is_attained(self) -> bool:
        """Whether all its numbers are the others' greatest, or least, or medians."""
        return bool(self.figures) and any(
            all(figure.chance(each) < 1 for figure in self.figures) for each in _ATTAINED
        )

    def _is_at_the_top_of_every_scale(self) -> bool:
        top = sum(bool(figure.value >= figure.others.max()) for figure in self.figures)
        return 3 * top >= 2 * len(self.figures) > 0

    def _is_within_every_range(self) -> bool:
        return bool(self.figures) and all(
            min(0, figure.others.min()) <= figure.value <= 1.25 * figure.others.max()
            for figure in self.figures
        )

    def _is_a_second_header(self) -> bool:
        """Every cell is a word that its column never has, and some columns are not of words."""
        columns, strange = self._evidence.columns, {*self.named, *self.foreign}
        if len(self.cells) < 2 or strange != self.cells.keys() or self._others.sum() < 4:
            return False
        few = [at for at in self.named if 2 * len(columns[at].counts) < columns[at].counts.total()]
        wordy = [at for at in few if len(self.cells[at]) > _longest_repeated(columns[at])]
        return len(few) + len(self.foreign) > 1 and (
            bool(few and self.foreign)
            or 2 * len(wordy) > len(few) > 1
            or all(text[0] + text[-1] == "{}" for text in self.cells.values())
        )

    def is_subtotal(self) -> bool:
        marked = any(_SUMMARY.match(text) for text in self.cells.values())
        strong = marked and (self.lacking or len(self.words) == 1 or len(self.figures) > 1)
        return self.chance() < (0.2 if strong else _DOUBTFUL)

    def is_ordinary(self) -> bool:
        """Whether it is a case on the face of it, with no need to look at its numbers."""
        if self.lacking or self.worded or self.dated:
            return False
        unnamed = not self.named or len(self._others) > _LONG_TABLE
        return self.familiar or (unnamed and not self.foreign)

    def verdict(self, *, top: bool, after_gap: bool, after_summary: bool) -> Verdict:
        if self.is_ordinary():
            return Verdict.CASE
        if self.lacking and after_gap and not self.familiar:
            apart = True
        elif self.nameless:
            most = len(self.lacking) > 1 and 2 * len(self.lacking) > len(self.labels)
            apart = most or self.lacking == self.labels
        else:
            apart = False
        return (
            (self._as_description(apart, top) if self.chance() == 1 else None)
            or self._as_summary(apart, after_summary)
            or self._as_doubt(apart, top, after_gap, after_summary)
        )

    def _as_summary(self, apart: bool, after_summary: bool) -> Verdict | None:
        lone = self.worded and len(self.words) <= 1
        if lone and (apart or after_summary or _BARE_TOTAL.fullmatch(self.label)):
            return Verdict.SUMMARY
        chance = self.chance()
        if chance < 1 and (lone or (apart and (chance < 0.05 or len(self.figures) > 1))):
            return Verdict.SUMMARY
        follows = after_summary and not self.familiar
        if (lone or follows) and self.chance(_ANY) < (1 if lone or self.lacking else 0.02):
            return Verdict.SUMMARY
        varied = len({figure.value for figure in self.figures}) > 1
        if self.lacking and varied and not self.familiar and self.is_attained():
            return Verdict.SUMMARY if apart else Verdict.UNSURE
        if follows and (apart or len(self.lacking) > 1):
            # A pupil who joined late may be typed under the averages.
            late = self.named and self._is_within_every_range()
            return Verdict.UNSURE if late else Verdict.SUMMARY
        allowed = _WITH_A_BLANK if self.lacking else 1
        if self._others.sum() < 3 or chance >= allowed * _DOUBTFUL:
            return None
        return Verdict.SUMMARY if chance < allowed * _SURE else Verdict.UNSURE

    def _as_description(self, apart: bool, top: bool) -> Verdict | None:
        if top and self.lacking and not (self.words or self.numeric or self.foreign):
            return Verdict.DESCRIPTION  # such as a dash for "no unit"
        mistyped = len(self.foreign) > len(self.numeric)
        if (
            mistyped
            and (self.dated or not self.words)
            and (self.lacking or (top and len(self.foreign) > 1))
        ):
            return Verdict.DESCRIPTION
        if not top:
            return None
        weights = self.shares > 1 and not self.numeric and not self.familiar
        if self._is_a_second_header() or (mistyped and apart) or weights:
            return Verdict.DESCRIPTION
        supported = (self.worded and len(self.words) <= 1) or (
            apart and len(self.figures) + len(self.foreign) > 1
        )
        return Verdict.DESCRIPTION if supported and self._is_at_the_top_of_every_scale() else None

    def _as_doubt(self, apart: bool, top: bool, after_gap: bool, after_summary: bool) -> Verdict:
        if self._others.sum() < 5 or not (self.numeric or self.foreign or (apart and after_gap)):
            return Verdict.CASE
        second_header = (
            top and not self.numeric and len({self.cells[at] for at in self.foreign}) > 1
        )
        doubts = (
            apart and not self.familiar,
            second_header and not self.familiar,
            after_summary
            and not (top or self.familiar)
            and (self.lacking or not self._is_within_every_range() or self.chance(_ANY) < 1),
            self.label.lower() in ("máximo", "maximo")
            and len(self.words) == 1
            and self._is_at_the_top_of_every_scale(),
            top and self.lacking and not self.familiar and self._is_at_the_top_of_every_scale(),
        )
        return Verdict.UNSURE if any(doubts) else Verdict.CASE
