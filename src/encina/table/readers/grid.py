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
from encina.table.frames import ColumnStore, Inferred
from encina.table.inference import cells, matching, numerals, values
from encina.table.inference.notation import Clues, Settler, glance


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


class GridStore(ColumnStore):
    def __init__(self, grid: Grid, reading: Reading, clues: Clues | None = None) -> None:
        super().__init__(grid.data.columns, grid.data.height, grid.data.to_series)
        self.headings = tuple(grid.headings)
        self.reading = reading
        self.separator = grid.separator
        self._grid = grid
        self._original: pl.DataFrame | None = None
        separator = grid.separator if grid.data.width > 1 else None  # A lone column shows none.
        self._clues = clues or Clues(reading, separator, self._texts, grid.mark, grid.mixed)

    def _is_untyped(self, series: pl.Series) -> bool:
        return series.dtype == pl.String and series.name not in self._grid.literal

    def _texts(self) -> Iterator[pl.Series]:
        return filter(self._is_untyped, self._grid.data)

    def _sound(self, name: str) -> pl.Series:
        if name in self._grid.faults:
            raise self._grid.faults[name]
        series: pl.Series = self.values(name)
        return series

    def aside(self) -> dict[str, Why]:
        return dict.fromkeys(self._grid.aside, Why.IGNORED) | super().aside()

    def filtered(self, rows: NDArray[np.intp]) -> "GridStore":
        grid = replace(self._grid, data=self._grid.data[rows], original=lambda: self.frame()[rows])
        return GridStore(grid, self.reading, self._clues)

    def decimal_mark(self) -> str | None:
        return self._clues.mark

    def column(self, name: str, categorical: bool) -> Inferred:
        series = self._sound(name)
        categorical = categorical or name in self._grid.nominal
        if self._is_untyped(series):
            return cells.typed(name, series, self._clues, categorical)
        column = super().column(name, categorical).column
        if self._grid.mark and series.dtype.is_float():
            column = replace(column, notation=f"{self._grid.mark}{self.separator}")
        return Inferred(column)

    def column_like(self, name: str, feature: Feature) -> Inferred:
        series = self._sound(name)
        if name in self._grid.literal:
            return super().column_like(name, feature)
        if series.dtype != pl.String and feature.dtype is DType.TEXT:
            series = self.frame()[name]
        if series.dtype == pl.String:
            return cells.like(series, feature, self._clues)
        column = values.column_like(feature, series)
        return Inferred(matching.conform(column, feature, loose=feature.loose))

    def frame(self) -> pl.DataFrame:
        if self._original is None:
            self._original = self._grid.shown()
        return self._original

    def typed_frame(self) -> pl.DataFrame:
        originals = self.frame()
        return pl.DataFrame(
            [
                self._lossless(series, originals) if self._is_untyped(series) else series
                for series in self._grid.data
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
