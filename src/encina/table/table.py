"""A table whose columns are typed when they are first asked for."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from encina.errors import EncinaError, Option
from encina.model.diagnostics import Why
from encina.model.schema import DType, Feature
from encina.runtime.language import _
from encina.runtime.notices import note
from encina.runtime.threads import ThreadPool, thread_count
from encina.table import spelling
from encina.table.column import Column
from encina.table.frames import ColumnStore, Inferred, Lines

if TYPE_CHECKING:
    import polars as pl

    from encina.examples import Example

Rows = Sequence[int] | NDArray[Any]

# Below this many rows, threads cost more than they save.
_ROWS_FOR_THREADS = 30_000


class Table:
    def __init__(
        self, store: ColumnStore, files: tuple[Path, ...] = (), example: "Example | None" = None
    ) -> None:
        self.store = store
        self.names = store.names
        self.rows = store.rows
        self.files = files  # those that it was read from
        self.example = example
        self._picked: NDArray[np.intp] | None = None
        # Shared with the tables that `take` makes.
        self._typed: dict[tuple[str, bool], Column] = {}
        self._alike: dict[str, tuple[Feature, Column]] = {}
        self._said: set[str] = set()

    @cached_property
    def _known(self) -> frozenset[str]:
        return frozenset(self.names)

    @cached_property
    def _matcher(self) -> spelling.Matcher:
        return spelling.Matcher(self.names)

    @cached_property
    def _headings(self) -> dict[str, str]:
        """The headings that were tidied to make names."""
        # Of two that tidy to one name, the first has it.
        written = {spelling.tidy(heading): heading for heading in reversed(self.store.headings)}
        return {name: heading for name, heading in written.items() if heading not in self._known}

    @cached_property
    def aside(self) -> dict[str, Why]:
        """The columns that the table itself marks as no features, such as a stored index."""
        return self.store.aside()

    def find(self, name: str) -> str | None:
        """The column of that name, or else the only one that differs in case, padding or form."""
        return name if name in self._known else self._matcher.name(str(name))

    def require(self, name: str) -> str:
        found = self.find(name)
        if found is not None:
            return found
        name = str(name)
        self._check_separator(name)
        if close := spelling.nearest(name, self.names):
            message = _("There is no column {name}. Did you mean {close}?")
            raise EncinaError(
                message.format(name=spelling.quoted(name), close=spelling.quoted(close))
            )
        raise EncinaError(
            _("There is no column {name}. The columns are {names}.").format(
                name=spelling.quoted(name), names=spelling.some(self.names, 12)
            )
        )

    def _check_separator(self, name: str) -> None:
        """A column that is missing may be stuck to its neighbour."""
        header = ",".join(self.store.headings)
        between = map(spelling.folded, header.split(";") if ";" in header else ())
        if self.store.separator == "," and spelling.folded(name) in between:
            message = _("The column {name} is between semicolons. Add {fix}.")
            raise EncinaError(message, name=spelling.quoted(name), fix=Option("separator", ";"))

    def column(self, name: str, categorical: bool = False) -> Column:
        """Typed from all its rows. With `categorical`, numbers are codes."""
        key = (self.require(name), categorical)
        if key not in self._typed:
            self._typed[key] = self._announce(self.store.column(*key))
        return self._pick(self._typed[key])

    def columns(
        self, names: Iterable[str], categorical: Iterable[str] = (), n_jobs: int | None = None
    ) -> list[Column]:
        codes = {self.require(name) for name in categorical}
        keys = [(name, name in codes) for name in map(self.require, names)]
        wanted = [key for key in keys if key not in self._typed]
        for key, typed in zip(wanted, self._type_all(wanted, n_jobs), strict=True):
            self._typed[key] = self._announce(typed)
        return [self._pick(self._typed[key]) for key in keys]

    def _type_all(self, keys: list[tuple[str, bool]], n_jobs: int | None) -> list[Inferred]:
        large = self.store.rows >= _ROWS_FOR_THREADS
        with ThreadPool(min(thread_count(n_jobs), len(keys)) if large else 1) as pool:
            return pool.map(lambda key: self.store.column(*key), keys)

    def column_like(self, feature: Feature) -> Column:
        """The column of that name, read as it was in training."""
        trained, column = self._alike.get(feature.name, (None, None))
        if column is None or (trained is not feature and trained != feature):
            name = self.find(feature.name)
            if name is None:
                self._check_separator(feature.name)
                raise self._missing(feature.name)
            column = self._announce(self.store.column_like(name, feature))
            self._alike[feature.name] = (feature, column)
        return self._pick(column)

    def _missing(self, name: str) -> EncinaError:
        if close := spelling.nearest(name, self.names):
            message = _("The tree needs a column {name}. If that is {close}, rename it.")
        else:
            message = _("The tree needs a column {name}, which this table lacks. Add it.")
        return EncinaError(
            message.format(name=spelling.quoted(name), close=spelling.quoted(close or ""))
        )

    def parse(self, name: str, text: str, categorical: bool = False) -> int | float | str:
        """A value typed by the user, in that column's units or spelling.

        A category that the column does not have comes back as it was typed.
        """
        from encina.table.inference.literals import parse

        name = self.require(name)
        self.column(name, categorical)
        return parse(self._typed[name, categorical], text, self.store)

    def take(self, rows: Rows) -> Table:
        """Some rows, by position or by mask, with the types decided from the whole."""
        chosen = np.asarray(rows)
        chosen = np.flatnonzero(chosen) if chosen.dtype == np.bool_ else chosen.astype(np.intp)
        part = Table(self.store, self.files, self.example)
        part._picked = chosen if self._picked is None else self._picked[chosen]
        part.rows = len(chosen)
        part._typed, part._alike, part._said = self._typed, self._alike, self._said
        return part

    @cached_property
    def frame(self) -> "pl.DataFrame":
        """The user's own columns as they were."""
        frame = self.store.frame()
        return frame if self._picked is None else frame[self._picked]

    def lines(self) -> Lines | None:
        lines = self.store.lines()
        return lines if lines is None or self._picked is None else lines.take(self._picked)

    def typed_frame(self) -> "pl.DataFrame":
        """`frame`, with a file's numbers as numbers wherever that loses nothing."""
        frame = self.store.typed_frame()
        return frame if self._picked is None else frame[self._picked]

    def numbers_in(self, name: str) -> "pl.Series | None":
        """The numbers in a file's text column, null at its words. None if any would lose by it."""
        numbers = self.store.numbers_in(name)
        return numbers if numbers is None or self._picked is None else numbers[self._picked]

    def all_numbers(self) -> set[str | None]:
        """The columns that prediction has already found to hold numbers and no words."""
        read = (column for _feature, column in self._alike.values())
        return {self.find(c.name) for c in read if c.dtype is DType.NUMBER and not c.words}

    def _pick(self, column: Column) -> Column:
        return column if self._picked is None else column.take(self._picked)

    def _announce(self, typed: Inferred) -> Column:
        for text in typed.notes:
            if text not in self._said:
                self._said.add(text)
                note(text)
        heading = self._headings.get(typed.column.name)
        return replace(typed.column, heading=heading) if heading else typed.column
