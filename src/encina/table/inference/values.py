"""Columns from the values of frames, arrays and lists, taken as they are.

Neither pandas nor Polars is imported until a column of theirs turns up.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from functools import cache
from itertools import count
from numbers import Integral, Real
from types import NoneType
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import NDArray

from encina.errors import EncinaError, Option
from encina.model.schema import DType, Feature
from encina.runtime.language import _
from encina.table import building
from encina.table.building import TRUTHS
from encina.table.column import BLANK_CODE, Column

if TYPE_CHECKING:
    import polars as pl

# Below this, a Python dict is done before Polars has planned its query.
_FEW_ROWS = 1_000
_CACHED_ROWS = 16_384
_FLOAT32 = ("float32", "float", "float[pyarrow]")
# By a float32's sign and exponent, the finest power of ten whose steps are wider than its own.
_DECIMAL_SCALES = 10.0 ** np.clip(np.floor((150 - np.arange(512) % 256) * np.log10(2)), 0, 22)


def library_of(values: object) -> str:
    """The library behind a frame or a column, found without importing any."""
    return _library_of_type(cast("type", type(values)))


@cache
def _library_of_type(kind: type) -> str:
    for ancestor in kind.__mro__:
        library = ancestor.__module__.partition(".")[0]
        if library in ("numpy", "pandas", "polars", "pyarrow"):
            return library
    return ""


def column_of(name: str, values: Any) -> Column:
    if isinstance(values, np.ndarray):
        return _of_array(name, values)
    library = library_of(values)
    if library == "pandas":
        return _of_pandas(name, values)
    if library == "polars":
        return _of_polars(name, values)
    if library == "pyarrow":
        import polars as pl

        return _of_polars(name, pl.Series(values))
    return _of_objects(name, values)


def column_like(feature: Feature, values: Any) -> Column:
    """The same, but a tree that took a float32's bits as they were goes on doing so."""
    if (
        not feature.decimal32
        and str(getattr(values, "dtype", getattr(values, "type", ""))).lower() in _FLOAT32
    ):
        return building.of_numbers(feature.name, _raw_floats(values))
    return column_of(feature.name, values)


def _raw_floats(values: Any) -> NDArray[np.float64]:
    if library_of(values) == "pandas":
        values = values.to_numpy(np.float64, na_value=np.nan)
    return np.asarray(
        np.ma.filled(values, np.nan) if hasattr(values, "filled") else values, np.float64
    )


def as_decimals(floats: NDArray[Any]) -> NDArray[Any]:
    """Each float32 as the short decimal that it stands for: 0.7, and not 0.699999988."""
    if floats.dtype != np.float32:
        return floats
    wide = floats.astype(np.float64)
    for start in range(0, len(floats), _CACHED_ROWS):
        narrow, part = (each[start : start + _CACHED_ROWS] for each in (floats, wide))
        scale = _DECIMAL_SCALES.take((narrow.view(np.uint32) >> 23).astype(np.intp))
        short = np.rint(part * scale) / scale
        # Keep those that round back to the same float32, with no branch to mispredict.
        bits = part.view(np.int64)
        bits += (short.view(np.int64) - bits) * (short.astype(np.float32) == narrow)
    return wide


def _of_array(name: str, values: NDArray[Any]) -> Column:
    if type(values) is not np.ndarray and hasattr(values, "mask"):
        return _of_objects(name, values.tolist())
    match values.dtype.kind:
        case "f" | "i" | "u":
            return building.of_numbers(name, as_decimals(values))
        case "b":
            return Column(name, DType.BOOLEAN, values.astype(np.int32), categories=TRUTHS)
        case "M":
            return building.of_moments(name, values)
        case "m":
            return building.of_durations(name, values)
    return _of_objects(name, values.tolist())


def _of_pandas(name: str, series: Any) -> Column:
    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return _of_array(name, series.to_numpy())
    array = getattr(series, "array", series)
    if getattr(dtype, "storage", "") == "pyarrow" and dtype.name in ("str", "string"):
        return _arrow_reader()(name, array.__arrow_array__())
    if dtype.name == "category":
        used = np.flatnonzero(np.bincount(array.codes + np.intp(1))[1:])
        scale = array.categories.tolist() if array.ordered else []
        if len(used) < len(array.categories):
            array = array.remove_unused_categories()
        column = building.as_categories(_of_distinct(name, array.codes, array.categories.tolist()))
        return replace(column, ranked=_ranked_of(name, scale)) if scale else column
    if dtype.kind in "iu":
        wide = np.int64 if dtype.kind == "i" else np.uint64
        return building.of_numbers(name, array.to_numpy(wide, na_value=0), np.asarray(array.isna()))
    if dtype.kind == "f":
        width = np.float32 if getattr(dtype, "subtype", dtype).itemsize == 4 else np.float64
        return _of_array(name, array.to_numpy(width, na_value=np.nan))
    if dtype.kind == "M" and hasattr(array, "tz_convert"):
        return _zoned(building.of_moments(name, array.tz_convert(None).to_numpy()))
    try:
        boxed = isinstance(dtype, np.dtype) or getattr(dtype, "storage", "") == "python"
        codes, distinct = _factorize_objects(np.asarray(array)) if boxed else array.factorize()
    except (TypeError, NotImplementedError) as error:
        raise _nested(name) from error
    return _of_distinct(name, codes, distinct.tolist())


@cache
def _arrow_reader() -> Callable[[str, Any], Column]:
    """It needs Numba, which reading a file does not."""
    from encina.table.inference.arrow_texts import of_arrow_texts

    return of_arrow_texts


def _ranked_of(name: str, levels: list[Any]) -> tuple[str, ...]:
    """Levels as the categories that they become, in their own order."""
    column = building.as_categories(_of_distinct(name, np.arange(len(levels)), levels))
    return tuple(column.categories[code] for code in column.values)


def _factorize_objects(objects: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Repeated texts are mostly one shared object, and addresses are far quicker to hash."""
    from pandas import factorize

    if len(objects) > _FEW_ROWS and type(objects[0]) is str:
        codes, addresses = factorize(np.frombuffer(objects.tobytes(), np.intp))
        if 4 * len(addresses) < len(objects):
            holders = np.empty(len(addresses), np.intp)
            holders[codes] = np.arange(len(codes))
            merged, distinct = factorize(objects[holders])
            return merged[codes], distinct
    codes, distinct = factorize(objects)
    return codes, distinct


def _of_polars(name: str, series: "pl.Series") -> Column:
    import polars as pl

    dtype = series.dtype
    if dtype.is_float():
        return _of_array(name, series.to_numpy())
    series = series.alias("")  # Polars would take a name like ^x$ for a pattern.
    if dtype.is_integer() and dtype not in (pl.Int128, pl.UInt128):
        ends = cast("tuple[int, int]", (series.min() or 0, series.max() or 0))
        if max(map(abs, ends)) < building.EXACT_INTEGERS:
            return Column(name, DType.NUMBER, series.cast(pl.Float64).to_numpy())
        whole = series.fill_null(0).to_numpy()
        return building.of_numbers(name, whole, series.is_null().to_numpy())
    if dtype in (pl.String, pl.Categorical, pl.Enum):
        column = sorted_texts(name, *factorize(series))
        if isinstance(dtype, pl.Enum):
            return replace(column, ranked=tuple(dtype.categories))
        return column
    if dtype == pl.Boolean:
        return Column(name, DType.BOOLEAN, _codes(series), categories=TRUTHS)
    if dtype in (pl.Date, pl.Datetime, pl.Duration):
        column = _of_array(name, series.to_numpy())
        return _zoned(column) if getattr(dtype, "time_zone", None) else column
    if dtype == pl.Time:
        return building.of_durations(name, series.cast(pl.Duration("us")).to_numpy(), DType.TIME)
    if dtype.is_nested():
        raise _nested(name)
    return _of_objects(name, series.to_list())


def _zoned(column: Column) -> Column:
    return replace(column, zoned=True)


def factorize(texts: "pl.Series") -> tuple[NDArray[np.int32], "pl.Series"]:
    """Each row's position among the distinct texts (`BLANK_CODE` for a null), and those texts."""
    import polars as pl

    if len(texts) < _FEW_ROWS:
        codes, distinct = _factorize_list(texts.to_list())
        return codes, pl.Series(distinct, dtype=pl.String)
    if texts.dtype == pl.String:
        # A fresh set of categories numbers its texts without gaps. Another may have unused ones.
        fresh = pl.Categories.random()
        coded = texts.cast(pl.Categorical(fresh))
        codes = _codes(coded.to_physical())
        return codes, fresh.to_series()[: int(codes.max()) + 1]
    physical = texts.to_physical()
    codes = _codes(physical)
    used = np.flatnonzero(np.bincount(codes + 1)[1:])
    if len(used) and used[-1] >= len(used):
        lookup = np.full(used[-1] + 2, BLANK_CODE, np.int32)
        lookup[used] = np.arange(len(used))
        codes = lookup.take(codes)
    return codes, pl.Series(used).cast(physical.dtype).cat.to(texts.dtype).cast(pl.String)


def _codes(series: "pl.Series") -> NDArray[np.int32]:
    import polars as pl

    signed = series.cast(pl.Int32)
    return (signed.fill_null(BLANK_CODE) if signed.has_nulls() else signed).to_numpy()


def _factorize_list(values: Sequence[Any]) -> tuple[NDArray[np.int32], list[Any]]:
    positions: dict[Any, int] = defaultdict(count().__next__, {None: BLANK_CODE})
    return np.fromiter(map(positions.__getitem__, values), np.int32, len(values)), [*positions][1:]


def sorted_texts(name: str, codes: NDArray[np.int32], distinct: "pl.Series") -> Column:
    if len(distinct) < _FEW_ROWS:
        return building.of_labels(name, codes, distinct.to_list())
    order = distinct.arg_sort()
    lookup = np.full(len(distinct) + 1, BLANK_CODE, np.int32)
    lookup[order.to_numpy()] = np.arange(len(distinct))
    categories = tuple(distinct.gather(order).to_list())
    return Column(name, DType.TEXT, lookup.take(codes), categories=categories)


def _of_objects(name: str, values: Sequence[Any]) -> Column:
    if {float, NoneType}.issuperset(map(type, values)):
        return Column(name, DType.NUMBER, np.array(values, np.float64))
    try:
        codes, distinct = _factorize_list(values)
    except TypeError as error:
        raise _nested(name) from error
    return _of_distinct(name, codes, distinct)


def _of_distinct(name: str, codes: NDArray[Any], distinct: list[Any]) -> Column:
    """The Python types of a column's distinct values decide its dtype. A mixture is text."""
    if set(map(type, distinct)) - {NoneType} == {str}:
        return building.of_labels(name, codes, distinct)
    zoned = any(getattr(value, "tzinfo", None) for value in distinct)
    distinct = [plain(value) for value in distinct]
    types = {type(value) for value in distinct if value is not None}
    if types == {bool}:
        return building.of_labels(name, codes, [_text(value) for value in distinct], DType.BOOLEAN)
    if types <= {int, float}:
        return building.spread(_of_python_numbers(name, distinct), codes)
    if types <= {date, datetime}:
        moments = np.array(distinct, "datetime64[us]")
        return building.spread(replace(building.of_moments(name, moments), zoned=zoned), codes)
    if types == {timedelta}:
        return building.spread(building.of_durations(name, np.array(distinct, "m8[us]")), codes)
    if types == {time}:
        since = [
            each and datetime.combine(date.min, each, None) - datetime.min for each in distinct
        ]
        return building.spread(
            building.of_durations(name, np.array(since, "m8[us]"), DType.TIME), codes
        )
    return building.of_labels(name, codes, [_text(value) for value in distinct])


def _of_python_numbers(name: str, numbers: list[Any]) -> Column:
    if all(n is None or (abs(n) < 2**63 and n == int(n)) for n in numbers):
        whole = np.array([int(number or 0) for number in numbers], np.int64)
        return building.of_numbers(name, whole, np.array([n is None for n in numbers], np.bool_))
    return Column(name, DType.NUMBER, np.array(numbers, np.float64))


def plain(value: Any) -> bool | int | float | str | date | time | timedelta | None:
    """One value as a built-in type, with None for every sort of blank."""
    if type(value) in (str, int, float, bool):
        return cast("str | float", value) if value == value else None
    if isinstance(value, np.datetime64 | np.timedelta64):
        value = value.astype(f"{value.dtype.kind}8[us]")
    if isinstance(value, np.float32):
        value = as_decimals(np.array([value]))[0]
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or type(value).__name__ == "NAType" or value != value:
        return None
    if isinstance(value, bool):
        return value
    if isinstance(value, Integral) or (
        isinstance(value, Decimal) and value.is_finite() and value == int(value)
    ):
        return int(value)
    if isinstance(value, Real | Decimal):
        return float(value)
    if isinstance(value, datetime):
        moment = value.astimezone(UTC) if value.tzinfo else value
        return datetime.combine(moment.date(), moment.time())
    if isinstance(value, timedelta):
        return timedelta(value.days, value.seconds, value.microseconds)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return value if isinstance(value, date | time) else str(value)


def _text(value: object) -> str | None:
    if isinstance(value, bool):
        return TRUTHS[value]
    if isinstance(value, float):
        return building.code_text(value)
    return None if value is None else str(value)


def _nested(name: str) -> EncinaError:
    message = _("The cells of {column} hold lists or records, not single values. Add {fix}.")
    return EncinaError(message, column=name, fix=Option("ignore", [name]))
