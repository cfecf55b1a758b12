"""What a table is read from, and the sources whose values already have types."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from encina.errors import EncinaError
from encina.model.diagnostics import Why
from encina.model.schema import DType, Feature
from encina.options import Reading
from encina.runtime import forks
from encina.runtime.language import _, whole
from encina.table import building, capacity, spelling
from encina.table.column import Column
from encina.table.inference import matching
from encina.table.inference.values import column_like, column_of, library_of, plain

if TYPE_CHECKING:
    import polars as pl


_STORED_INDEX = re.compile(r"__index_level_\d+__")


class Inferred(NamedTuple):
    """A column, and what the user should be told about how it was read."""

    column: Column
    notes: tuple[str, ...] = ()


class Lines(NamedTuple):
    """A delimited file's own line for each row. Each is well quoted, and has every cell."""

    text: "pl.LazyFrame"
    unparsed: list["pl.Series"]  # the file's columns that are not plain numbers
    confirm: Callable[[], None]  # raises if the file is no longer the one that was read

    def take(self, rows: NDArray[np.intp]) -> Lines:
        import polars as pl

        return self._replace(text=self.text.select(pl.first().gather(rows)))


class ColumnStore:
    """Columns whose values are taken as they are: a frame, a dict or a Parquet file."""

    reading = Reading()
    separator: str | None = None

    def __init__(self, names: Sequence[str], rows: int, values_at: Callable[[int], Any]) -> None:
        capacity.check_columns(len(names))
        self.names = tuple(spelling.distinct_names(names))
        self.headings = tuple(names)  # the names as they were written
        self.rows = rows
        self._values_at = values_at
        self._positions = dict(zip(self.names, range(len(names)), strict=True))

    def values(self, name: str) -> Any:
        return self._values_at(self._positions[name])

    def decimal_mark(self) -> str | None:
        return "."

    def aside(self) -> dict[str, Why]:
        """The columns that are no features, whatever they hold: the index that pandas saves."""
        found = {name: Why.COUNTER for name in self.names if _STORED_INDEX.fullmatch(name)}
        if self.names and self.headings[0].strip() in ("", "Unnamed: 0"):
            with suppress(EncinaError):
                if _numbers_rows(self.column(self.names[0], categorical=False).column):
                    found[self.names[0]] = Why.COUNTER
        return found

    def filtered(self, rows: NDArray[np.intp]) -> ColumnStore:
        """A store of just these rows, whose columns are typed as if there were no others."""
        return ColumnStore(self.headings, len(rows), lambda at: _taken(self._values_at(at), rows))

    def column(self, name: str, categorical: bool) -> Inferred:
        column = column_of(name, self.values(name))
        return Inferred(building.as_categories(column) if categorical else column)

    def column_like(self, name: str, feature: Feature) -> Inferred:
        column = column_like(feature, self.values(name))
        if column.dtype is DType.TEXT and feature.dtype not in (DType.TEXT, DType.BOOLEAN):
            # A file's numbers and dates are text in a frame that was read from it carelessly.
            from encina.table.inference.cells import texts_like

            return texts_like(column, feature, self.reading)
        return Inferred(matching.conform(column, feature, loose=feature.loose))

    def frame(self) -> "pl.DataFrame":
        import polars as pl

        return pl.DataFrame([series_of(name, self.values(name)) for name in self.names])

    def lines(self) -> Lines | None:
        """A quicker way than `frame` to write the rows out again, if there is one."""
        return None

    def typed_frame(self) -> "pl.DataFrame":
        return self.frame()

    def numbers_in(self, name: str) -> "pl.Series | None":
        return None


def _numbers_rows(column: Column) -> bool:
    """Whether it could be row numbers: filtered, shuffled, or starting again in each file."""
    values = column.values
    if column.dtype is not DType.NUMBER or len(values) < 2 or not (values >= 0).all():
        return False
    rising = np.mean(np.diff(values) > 0) > 0.8
    return not (values % 1).any() and bool(rising or len(np.unique(values)) == len(values))


def _taken(values: Any, rows: NDArray[np.intp]) -> Any:
    if library_of(values) == "polars":
        return values.gather(rows)
    return values.take(rows) if hasattr(values, "take") else [values[row] for row in rows]


def store_of(data: Any) -> ColumnStore:
    library = library_of(data)
    if library in ("polars", "pyarrow"):
        forks.require_polars()
    if isinstance(data, Mapping):
        return _of_mapping(data)
    if library == "pandas" and data.ndim == 2:
        # Columns are read when they are needed, and by then the caller's frame may have changed.
        return of_pandas(data.copy(deep=False), [*map(str, pandas_labels(data))])
    if library == "polars" and hasattr(data, "collect"):
        return store_of(data.collect())
    if library == "polars" and hasattr(data, "columns"):
        return ColumnStore(data.columns, data.height, data.to_series)
    if library == "pyarrow" and hasattr(data, "column_names"):
        return ColumnStore(data.column_names, data.num_rows, data.column)
    if library not in ("pandas", "polars") and hasattr(data, "__arrow_c_stream__"):
        import polars as pl

        return store_of(pl.DataFrame(data))
    raise EncinaError(
        _(
            "A table is a path, a Polars, pandas or Arrow frame, or a dict of columns, not {type}."
        ).format(type=type(data).__name__)
    )


def pandas_labels(frame: Any) -> list[Any]:
    """pandas keeps them in Arrow, and takes thrice as long as Arrow to list them."""
    labels = frame.columns
    if getattr(labels.dtype, "storage", "") == "pyarrow" and labels.dtype.name == "str":
        names: list[Any] = labels.array.__arrow_array__().to_pylist()
        if None not in names:
            return names
    return list(labels.tolist())


def of_pandas(frame: Any, names: Sequence[str]) -> ColumnStore:
    return ColumnStore(names, len(frame), partial(_pandas_column, frame))


def _pandas_column(frame: Any, position: int) -> Any:
    """Its bare array, where pandas offers that: making a Series takes longer than reading it."""
    array = frame._get_column_array(position) if hasattr(frame, "_get_column_array") else None
    plain_objects = type(array) is np.ndarray and array.dtype.kind == "O"
    return frame.iloc[:, position] if array is None or plain_objects else array


def _of_mapping(data: Mapping[Any, Any]) -> ColumnStore:
    names, columns = [str(name) for name in data], list(data.values())
    for name, values in zip(names, columns, strict=True):
        if getattr(values, "ndim", 1) != 1 or not _is_sequence(values):
            message = _("The column {column} must be a list or a flat array, one value a row.")
            raise EncinaError(message.format(column=name))
        if len(values) != len(columns[0]):
            raise EncinaError(
                _(
                    "Columns must be equally long, but {first} has {expected} values "
                    "and {column} has {found}."
                ).format(
                    first=names[0],
                    expected=whole(len(columns[0])),
                    column=name,
                    found=whole(len(values)),
                )
            )
    return ColumnStore(names, len(columns[0]) if columns else 0, columns.__getitem__)


def _is_sequence(values: object) -> bool:
    if isinstance(values, np.ndarray | list):
        return True
    return hasattr(values, "__len__") and not isinstance(values, str | bytes | Mapping | set)


def series_of(name: str, values: Any) -> "pl.Series":
    """Any column as a Polars one, without the help of PyArrow."""
    import polars as pl

    library = library_of(values)
    if library in ("polars", "pyarrow"):
        return pl.Series(values).alias(name)
    dtype = getattr(values, "dtype", None)
    if isinstance(dtype, np.dtype) and dtype.kind in "fiub" and not hasattr(values, "filled"):
        return pl.Series(name, np.asarray(values), nan_to_null=True)
    if isinstance(dtype, np.dtype) and dtype.kind in "Mm":
        return pl.Series(name, np.asarray(values).astype(f"{dtype.kind}8[us]"))
    items = values.tolist() if hasattr(values, "tolist") else values
    items = [
        item if type(item) is str else str(item) if isinstance(item, np.ndarray) else plain(item)
        for item in items
    ]
    types = set(map(type, items)) - {type(None)}
    too_wide = int in types and any(type(item) is int and abs(item) >= 2**63 for item in items)
    if too_wide or (len(types) > 1 and types != {int, float}):
        items = [None if item is None else str(item) for item in items]
    series = pl.Series(name, items, strict=False)
    if series.dtype == pl.Datetime and (zone := getattr(dtype, "tz", None)):
        return series.dt.replace_time_zone("UTC").dt.convert_time_zone(getattr(zone, "key", "UTC"))
    return series
