"""Columns from the values of frames, arrays and lists, taken as they are.

Neither pandas nor Polars is imported until a column of theirs turns up.
"""

from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import NDArray

from encina.errors import EncinaError, Option
from encina.model.schema import DType
from encina.runtime.language import _
from encina.table import building
from encina.table.building import TRUTHS
from encina.table.column import BLANK_CODE, Column

if TYPE_CHECKING:
    import polars as pl

# Below this, a Python dict is done before Polars has planned its query.
_FEW_ROWS = 1_000


def library_of(values: object) -> str:
    """The library behind a frame or a column, found without importing any."""
    for ancestor in type(values).__mro__:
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


def _of_array(name: str, values: NDArray[Any]) -> Column:
    if type(values) is not np.ndarray and hasattr(values, "mask"):
        return _of_objects(name, values.tolist())
    match values.dtype.kind:
        case "f" | "i" | "u":
            return building.of_numbers(name, values)
        case "b":
            return Column(name, DType.BOOLEAN, values.astype(np.int32), categories=TRUTHS)
        case "M":
            return building.of_moments(name, values)
        case "m":
            return building.of_numbers(name, values / np.timedelta64(1, "s"))
    return _of_objects(name, values.tolist())


def _of_pandas(name: str, series: Any) -> Column:
    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return _of_array(name, series.to_numpy())
    array = getattr(series, "array", series)
    if dtype.name == "category":
        used = np.flatnonzero(np.bincount(array.codes + np.intp(1))[1:])
        if len(used) < len(array.categories):
            array = array.remove_unused_categories()
        return building.as_categories(_of_distinct(name, array.codes, array.categories.tolist()))
    if dtype.kind in "iu":
        wide = np.int64 if dtype.kind == "i" else np.uint64
        return building.of_numbers(name, array.to_numpy(wide, na_value=0), np.asarray(array.isna()))
    if dtype.kind == "f":
        return building.of_numbers(name, array.to_numpy(np.float64, na_value=np.nan))
    if dtype.kind == "M" and hasattr(array, "tz_convert"):
        return building.of_moments(name, array.tz_convert(None).to_numpy())
    try:
        boxed = isinstance(dtype, np.dtype) or getattr(dtype, "storage", "") == "python"
        codes, distinct = _factorize_objects(np.asarray(array)) if boxed else array.factorize()
    except (TypeError, NotImplementedError) as error:
        raise _nested(name) from error
    return _of_distinct(name, codes, distinct.tolist())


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
        return building.of_numbers(name, series.to_numpy())
    series = series.alias("")  # Polars would take a name like ^x$ for a pattern.
    if dtype.is_integer() and dtype not in (pl.Int128, pl.UInt128):
        ends = cast("tuple[int, int]", (series.min() or 0, series.max() or 0))
        if max(map(abs, ends)) < building.EXACT_INTEGERS:
            return Column(name, DType.NUMBER, series.cast(pl.Float64).to_numpy())
        whole = series.fill_null(0).to_numpy()
        return building.of_numbers(name, whole, series.is_null().to_numpy())
    if dtype in (pl.String, pl.Categorical, pl.Enum):
        codes, distinct = factorize(series)
        return sorted_texts(name, codes, distinct)
    if dtype == pl.Boolean:
        codes = series.cast(pl.Int32).fill_null(BLANK_CODE).to_numpy()
        return Column(name, DType.BOOLEAN, codes, categories=TRUTHS)
    if dtype in (pl.Date, pl.Datetime, pl.Duration):
        return _of_array(name, series.to_numpy())
    if dtype.is_nested():
        raise _nested(name)
    return _of_objects(name, series.to_list())


def factorize(texts: "pl.Series") -> tuple[NDArray[np.int32], "pl.Series"]:
    """Each row's position among the distinct texts (`BLANK_CODE` for a null), and those texts."""
    import polars as pl

    if len(texts) < _FEW_ROWS:
        cells = texts.to_list()
        distinct = [text for text in dict.fromkeys(cells) if text is not None]
        position = {None: BLANK_CODE} | {text: i for i, text in enumerate(distinct)}
        codes = np.fromiter(map(position.__getitem__, cells), np.int32, len(cells))
        return codes, pl.Series(distinct, dtype=pl.String)
    fresh = texts.dtype == pl.String
    coded = texts.cast(pl.Categorical(pl.Categories.random())) if fresh else texts
    physical = coded.to_physical()
    signed = physical.cast(pl.Int32)
    codes = (signed.fill_null(BLANK_CODE) if signed.has_nulls() else signed).to_numpy()
    # A fresh set of categories numbers its texts without gaps. Another may have unused ones.
    used = np.arange(codes.max() + 1) if fresh else np.flatnonzero(np.bincount(codes + 1)[1:])
    if len(used) and used[-1] >= len(used):
        lookup = np.full(used[-1] + 2, BLANK_CODE, np.int32)
        lookup[used] = np.arange(len(used))
        codes = lookup.take(codes)
    return codes, pl.Series(used).cast(physical.dtype).cat.to(coded.dtype).cast(pl.String)


def sorted_texts(name: str, codes: NDArray[np.int32], distinct: "pl.Series") -> Column:
    order = distinct.arg_sort()
    lookup = np.full(len(distinct) + 1, BLANK_CODE, np.int32)
    lookup[order.to_numpy()] = np.arange(len(distinct))
    categories = tuple(distinct.gather(order).to_list())
    return Column(name, DType.TEXT, lookup.take(codes), categories=categories)


def _of_objects(name: str, values: Sequence[Any]) -> Column:
    if set(map(type, values)) <= {float, type(None)}:
        return Column(name, DType.NUMBER, np.array(values, np.float64))
    try:
        distinct = list(dict.fromkeys(values))
    except TypeError as error:
        raise _nested(name) from error
    position = dict(zip(distinct, range(len(distinct)), strict=True))
    codes = np.fromiter(map(position.__getitem__, values), np.int32, len(values))
    return _of_distinct(name, codes, distinct)


def _of_distinct(name: str, codes: NDArray[Any], distinct: list[Any]) -> Column:
    """The Python types of a column's distinct values decide its dtype. A mixture is text."""
    if set(map(type, distinct)) == {str}:
        return building.of_labels(name, codes, distinct)
    distinct = [plain(value) for value in distinct]
    types = {type(value) for value in distinct if value is not None}
    if types == {bool}:
        return building.of_labels(name, codes, [_text(value) for value in distinct], DType.BOOLEAN)
    if types <= {int, float}:
        return building.spread(_of_python_numbers(name, distinct), codes)
    if types <= {date, datetime}:
        moments = np.array(distinct, "datetime64[us]")
        return building.spread(building.of_moments(name, moments), codes)
    return building.of_labels(name, codes, [_text(value) for value in distinct])


def _of_python_numbers(name: str, numbers: list[Any]) -> Column:
    if all(n is None or (abs(n) < 2**63 and n == int(n)) for n in numbers):
        whole = np.array([int(number or 0) for number in numbers], np.int64)
        return building.of_numbers(name, whole, np.array([n is None for n in numbers], np.bool_))
    return Column(name, DType.NUMBER, np.array(numbers, np.float64))


def plain(value: Any) -> bool | int | float | str | date | None:
    """One value as a built-in type, with None for every sort of blank."""
    if isinstance(value, np.datetime64 | np.timedelta64):
        value = value.astype(f"{value.dtype.kind}8[us]")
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
        return value.total_seconds()
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return value if isinstance(value, date) else str(value)


def _text(value: object) -> str | None:
    if isinstance(value, bool):
        return TRUTHS[value]
    if isinstance(value, float):
        return building.code_text(value)
    return None if value is None else str(value)


def _nested(name: str) -> EncinaError:
    message = _("The cells of {column} hold lists or records, not single values. Add {fix}.")
    return EncinaError(message, column=name, fix=Option("ignore", [name]))
