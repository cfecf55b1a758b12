"""A file's cells, and the store that types each column when it is first asked for."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from encina.errors import EncinaError
from encina.model.diagnostics import Why
from encina.model.schema import DType, Feature
from encina.options import Reading
from encina.table import spelling
from encina.table.frames import ColumnStore, Inferred, Lines
from encina.table.inference import categories, cells, matching, numerals, values
from encina.table.inference.notation import Ambiguous, Clues, Settler, glance


@dataclass(frozen=True)
class Grid:
    """A file's cells under its header. Text columns are still to be typed; the rest are not."""

    data: pl.DataFrame
    headings: Sequence[str]  # the header's cells as they were written
    separator: str | None = None
    # The decimal mark of the columns that arrived as numbers, if they were text in the file.
    mark: str | None = None
    mixed: frozenset[str] = frozenset()  # as in `Clues`
    # Every cell as the user would recognise it, where `data` is not that.
    original: Callable[[], pl.DataFrame] | None = None
    lines: Callable[[], Lines | None] = lambda: None
    # Columns that the file itself says are: to be taken as they are; categories; no features.
    literal: frozenset[str] = frozenset()
    nominal: frozenset[str] = frozenset()
    aside: frozenset[str] = frozenset()
    # What is wrong with a column, to be raised only if it is needed.
    faults: Mapping[str, EncinaError] = field(default_factory=dict)

    def shown(self) -> pl.DataFrame:
        return self.original() if self.original else self.data


def unmistakable(numbers: pl.Series) -> pl.Series:
    """A fourth decimal says that a number cell's 1.234 is not a typed 1.234, maybe thousands."""
    return numbers.str.replace(r"(\.[0-9]{3})$", "${1}0")


# Each column's type and notation in a table of several files, or why it has none.
Settled = Mapping[str, Feature | EncinaError]


class GridStore(ColumnStore):
    def __init__(self, grid: Grid, reading: Reading, clues: Clues | None = None) -> None:
        super().__init__(grid.data.columns, grid.data.height, grid.data.to_series)
        self.headings = tuple(grid.headings)
        self.reading = reading
        self.separator = grid.separator
        self.grid = grid
        self._settled: Settled = {}
        self._original: pl.DataFrame | None = None
        separator = grid.separator if grid.data.width > 1 else None  # A lone column shows none.
        self._clues = clues or Clues(reading, separator, self.texts, grid.mark, grid.mixed)

    def _is_untyped(self, series: pl.Series) -> bool:
        return series.dtype == pl.String and series.name not in self.grid.literal

    def texts(self) -> Iterator[pl.Series]:
        return filter(self._is_untyped, self.grid.data)

    def _sound(self, name: str) -> pl.Series:
        if name in self.grid.faults:
            raise self.grid.faults[name]
        series: pl.Series = self.values(name)
        return series

    def aside(self) -> dict[str, Why]:
        return dict.fromkeys(self.grid.aside, Why.IGNORED) | super().aside()

    def filtered(self, rows: NDArray[np.intp]) -> GridStore:
        grid = replace(
            self.grid,
            data=self.grid.data[rows],
            original=lambda: self.frame()[rows],
            lines=lambda: (lines := self.lines()) and lines.take(rows),
        )
        return GridStore(grid, self.reading, self._clues)

    def settle(self, settled: Settled) -> None:
        """This is one of several files: read its columns as they are in them all."""
        matcher = spelling.Matcher(settled)
        self._settled = {name: settled[key] for name in self.names if (key := matcher.name(name))}

    def _clues_for(self, whole: Feature | EncinaError | None) -> Clues:
        if not isinstance(whole, Feature) or not whole.notation:
            return self._clues
        if whole.dtype is DType.NUMBER:
            return replace(self._clues, texts=tuple, known_mark=whole.notation[0])
        return replace(self._clues, known_order=whole.notation)

    def decimal_mark(self) -> str | None:
        return self._clues.mark

    def column(self, name: str, categorical: bool) -> Inferred:
        series = self._sound(name)
        categorical = categorical or name in self.grid.nominal
        whole = self._settled.get(name)
        if isinstance(whole, EncinaError) and not categorical:
            raise whole
        if isinstance(whole, Feature) and not whole.dtype.numeric:
            return categories.typed(
                name, *values.factorize(self.frame()[name].cast(pl.String)), self.reading
            )
        if isinstance(whole, Feature) and self._is_untyped(series) and not categorical:
            return cells.like(series, whole.replace(name=name), self._clues_for(whole), sure=True)
        if self._is_untyped(series):
            return cells.typed(name, series, self._clues_for(whole), categorical)
        column = super().column(name, categorical).column
        if self.grid.mark and series.dtype.is_float():
            column = replace(column, notation=f"{self.grid.mark}{self.separator}")
        return Inferred(column)

    def column_like(self, name: str, feature: Feature) -> Inferred:
        series = self._sound(name)
        if name in self.grid.literal:
            return super().column_like(name, feature)
        # Words are matched as written, though a large file's numbers were parsed on reading.
        parsed = self.separator and series.dtype.is_numeric() and feature.dtype is DType.BOOLEAN
        if parsed or (series.dtype != pl.String and feature.dtype is DType.TEXT):
            series = self.frame()[name]
        if series.dtype == pl.String:
            whole = self._settled.get(name)
            if isinstance(whole, EncinaError) and not isinstance(whole, Ambiguous):
                raise whole
            sure = isinstance(whole, Feature) and whole.dtype is feature.dtype
            return cells.like(series, feature, self._clues_for(whole), sure=sure)
        column = values.column_like(feature, series)
        return Inferred(matching.conform(column, feature, loose=feature.loose))

    def frame(self) -> pl.DataFrame:
        if self._original is None:
            self._original = self.grid.shown()
        return self._original

    def lines(self) -> Lines | None:
        return self.grid.lines()

    def typed_frame(self) -> pl.DataFrame:
        originals = self.frame()
        return pl.DataFrame(
            [
                self._lossless(series, originals) if self._is_untyped(series) else series
                for series in self.grid.data
            ]
        )

    def _lossless(self, texts: pl.Series, originals: pl.DataFrame) -> pl.Series:
        numbers = self.numbers_in(texts.name)
        whole_column = numbers is not None and numbers.null_count() == texts.null_count()
        return numbers if numbers is not None and whole_column else originals[texts.name]

    def numbers_in(self, name: str) -> pl.Series | None:
        texts: pl.Series = self.values(name)
        sample = glance(texts) if self._is_untyped(texts) else []
        if not sample or 2 * sum(map(numerals.looks_like_number, sample)) < len(sample):
            return None
        # A leading zero or plus belongs to a code or a telephone number.
        if texts.str.contains(r"^\s*(?:0[0-9]|\+)").any():
            return None
        if (integers := numerals.parse_whole(texts)) is not None:
            return integers
        with suppress(EncinaError):
            settler = Settler(name, self._clues)
            numbers = settler.numbers(texts)
            too_long = texts.str.contains(r"^\s*-?[0-9]{16,}\s*$").any()
            finite = numbers.values.is_finite().all()
            if settler.objection is None and not numbers.signs and not too_long and finite:
                return numbers.values
        return None
