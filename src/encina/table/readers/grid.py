"""The source behind a CSV, workbook or JSON Lines file, whose text has yet to be understood."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import polars as pl

from encina.errors import EncinaError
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


class GridStore(ColumnStore):
    def __init__(self, grid: Grid, reading: Reading) -> None:
        super().__init__(grid.data.columns, grid.data.height, grid.data.to_series)
        self.headings = tuple(grid.headings)
        self.reading = reading
        self.separator = grid.separator
        self._grid = grid
        self._original: pl.DataFrame | None = None
        separator = grid.separator if grid.data.width > 1 else None  # A lone column shows none.
        self._clues = Clues(reading, separator, self._texts, grid.mark, grid.mixed)

    def _texts(self) -> Iterator[pl.Series]:
        return (series for series in self._grid.data if series.dtype == pl.String)

    def decimal_mark(self) -> str | None:
        return self._clues.mark

    def column(self, name: str, categorical: bool) -> Inferred:
        series = self.values(name)
        if series.dtype == pl.String:
            return cells.typed(name, series, self._clues, categorical)
        column = super().column(name, categorical).column
        if self._grid.mark and series.dtype.is_float():
            column = replace(column, notation=f"{self._grid.mark}{self.separator}")
        return Inferred(column)

    def column_like(self, name: str, feature: Feature) -> Inferred:
        series = self.values(name)
        if series.dtype != pl.String and feature.dtype is DType.TEXT:
            series = self.frame()[name]
        if series.dtype == pl.String:
            return cells.like(series, feature, self._clues)
        column = values.column_of(feature.name, series)
        return Inferred(matching.conform(column, feature, loose=feature.loose))

    def frame(self) -> pl.DataFrame:
        if self._original is None:
            self._original = self._grid.original() if self._grid.original else self._grid.data
        return self._original

    def typed_frame(self) -> pl.DataFrame:
        originals = self.frame()
        return pl.DataFrame(
            [
                series if series.dtype != pl.String else self._lossless(series, originals)
                for series in self._grid.data
            ]
        )

    def _lossless(self, texts: pl.Series, originals: pl.DataFrame) -> pl.Series:
        numbers = self.numbers_in(texts.name)
        whole_column = numbers is not None and numbers.null_count() == texts.null_count()
        return numbers if numbers is not None and whole_column else originals[texts.name]

    def numbers_in(self, name: str) -> pl.Series | None:
        texts: pl.Series = self.values(name)
        sample = glance(texts) if texts.dtype == pl.String else []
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
