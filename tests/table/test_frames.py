import subprocess
import sys
from collections import Counter
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from encina import table
from encina.errors import EncinaError
from encina.model.schema import DType

WIDE = 2**53
CONTAINERS = {
    "list": lambda cells: {"x": cells},
    "objects": lambda cells: {"x": np.array(cells, object)},
    "polars": lambda cells: pl.DataFrame({"x": cells}),
    "arrow": lambda cells: pa.table({"x": cells}),
    "pandas objects": lambda cells: pd.DataFrame({"x": pd.Series(cells, dtype=object)}),
    "pandas nullable": lambda cells: pd.DataFrame({"x": pd.array(cells)}),
    "pandas arrow": lambda cells: pa.table({"x": cells}).to_pandas(types_mapper=pd.ArrowDtype),
}
NOON = datetime(2026, 3, 1, 12, 30)
CASES = [
    ([1.5, None, float("inf")], DType.NUMBER, [1.5, None, float("inf")]),
    ([3, None, -1], DType.NUMBER, [3, None, -1]),
    ([WIDE + 1, None, WIDE + 3], DType.NUMBER, [WIDE + 1, None, WIDE + 3]),
    ([Decimal("1.25"), None], DType.NUMBER, [1.25, None]),
    ([True, None, False], DType.BOOLEAN, ["true", None, "false"]),
    (["b", "NA", None, "b ", "B", "7"], DType.TEXT, ["b", "NA", None, "b ", "B", "7"]),
    ([date(2026, 3, 1), None], DType.DATE, ["2026-03-01", None]),
    ([NOON, None], DType.MOMENT, ["2026-03-01 12:30:00", None]),
    ([NOON.replace(tzinfo=UTC), None], DType.MOMENT, ["2026-03-01 12:30:00", None]),
    ([timedelta(minutes=2), None], DType.DURATION, ["0:02:00", None]),
]


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize(("cells", "dtype", "expected"), CASES)
def test_values_are_taken_as_they_are(container, cells, dtype, expected, shown):
    read = table.read(CONTAINERS[container](cells))
    column = read.column("x")
    assert (column.dtype, shown(column)) == (dtype, expected)
    assert read.frame["x"].is_null().to_list() == [cell is None for cell in cells]


@pytest.mark.parametrize("rows", [30, 6000])
@pytest.mark.parametrize(
    "make",
    [
        lambda cells: pd.Series(cells, dtype=object),
        lambda cells: pd.Series(cells, dtype=pd.StringDtype("python")),
        lambda cells: pd.Series(cells, dtype="str"),
        lambda cells: pd.Series(pd.Categorical(cells, ["unused", "pine", "oak", "ash"])),
        lambda cells: pl.Series(cells),
        lambda cells: pl.Series(cells, dtype=pl.Categorical),
        lambda cells: pl.Series(cells, dtype=pl.Enum(["pine", "unused", "oak", "ash"])),
    ],
)
def test_text_is_coded_by_value_in_sorted_order(make, rows, shown):
    another_oak = "".join(["o", "ak"])
    cells = ["pine", None, "oak", "ash", another_oak] * (rows // 5)
    column = table.read({"x": make(cells)}).column("x")
    assert column.categories == ("ash", "oak", "pine")
    assert column.values.dtype == np.int32
    assert shown(column) == cells


def test_every_sort_of_missing_value_is_blank(shown):
    cells = ["a", None, float("nan"), pd.NA, pd.NaT, np.datetime64("NaT", "s")]
    assert shown(table.read({"x": cells}).column("x")) == ["a", *[None] * 5]


def test_a_mixture_of_types_is_text(shown):
    read = table.read(pd.DataFrame({"x": [2, "more", 4.0]}))
    assert shown(read.column("x")) == ["2", "more", "4"]
    assert read.frame["x"].to_list() == ["2", "more", "4.0"]


def test_zones_become_utc(shown):
    local = NOON.replace(tzinfo=timezone(timedelta(hours=2)))
    for source in ({"x": [local]}, pd.DataFrame({"x": [local]})):
        assert shown(table.read(source).column("x")) == ["2026-03-01 10:30:00"]


def test_float_columns_are_not_copied():
    array = np.arange(12.0).reshape(4, 3)
    for source in ({"1": array[:, 1]}, pd.DataFrame(array, copy=False)):
        assert np.shares_memory(table.read(source).column("1").values, array)
    frame = pl.DataFrame({"x": [1.0, 2.0]})
    assert np.shares_memory(table.read(frame).column("x").values, frame["x"].to_numpy())


def test_numbers_declared_categorical_are_codes_in_numeric_order():
    for column in (
        table.read({"x": [10, 2.5, 7.0]}).column("x", categorical=True),
        table.read(pd.DataFrame({"x": pd.Categorical([10, 2.5, 7])})).column("x"),
    ):
        assert (column.dtype, column.categories) == (DType.CODE, ("2.5", "7", "10"))
        assert column.values.tolist() == [2, 0, 1]


def test_repeated_and_non_text_names():
    read = table.read(pd.DataFrame([[1, 2, 3]], columns=["a", "a", 7]))
    assert read.names == ("a", "a_2", "7")
    assert [column.values[0] for column in read.columns(read.names)] == [1, 2, 3]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ({"a": [1, 2], "b": [1]}, "a has 2 values and b has 1"),
        ({"a": "text"}, "a must be a list"),
        ({"a": np.zeros((2, 2))}, "flat array"),
        ([[1, 2]], "not list"),
        ({"a": [[1], [2]]}, "lists or records"),
        (pl.DataFrame({"a": [[1], [2]]}), "lists or records"),
        (dict.fromkeys(range(20_001), (1,)), "20,001 columns and the limit is 20,000"),
    ],
)
def test_what_is_not_a_table_is_refused(source, cause):
    with pytest.raises(EncinaError, match=cause):
        table.read(source).column("a")


def test_pandas_needs_neither_pyarrow_nor_polars_until_echo():
    program = """
import sys
sys.modules["pyarrow"] = None
import pandas as pd
from encina import table
frame = pd.DataFrame({"t": ["a", None], "n": pd.array([1, None]), "c": pd.Categorical(["u", "v"])})
read = table.read(frame)
assert [len(column.categories) for column in read.columns(read.names)] == [1, 0, 2]
assert read.parse("n", "8,5") == 8.5
assert "polars" not in sys.modules
assert read.frame.rows() == [("a", 1, "u"), (None, None, "v")]
"""
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize("seed", range(12))
def test_arrow_texts_are_numbered_as_python_would(seed):
    random = np.random.default_rng(seed)
    # Texts that share their ends, their length, or all but a last zero byte.
    pool = ["", "\0", "a", "a\0", "ñ", "12345678", "123456789", "x" * 16, "x" * 17, None]
    pool += [f"same start {number:03d} and same end" for number in range([0, 5, 900][seed % 3])]
    rows = [1, 7, 300, 6000][seed % 4]
    cells = [pool[at] for at in random.integers(len(pool), size=rows + 3)]
    whole = pd.Series(cells, dtype="string[pyarrow]")
    for part in (whole, whole[3:], pd.concat([whole[:2], whole[3:]]), whole[:0]):
        expected = [None if pd.isna(cell) else cell for cell in part]
        column = table.read({"x": part}).column("x")
        filled = Counter(cell for cell in expected if cell is not None)
        assert column.categories == tuple(sorted(filled))
        if filled:
            assert [(*column.categories, None)[code] for code in column.values] == expected
            assert column.counts == [filled[name] for name in column.categories]


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string(), pa.string_view()])
def test_pandas_text_in_any_arrow_type_is_read(kind, shown):
    frame = pa.table({"x": pa.array(["b", "a", "b"], kind)}).to_pandas(types_mapper=pd.ArrowDtype)
    assert shown(table.read(frame).column("x")) == ["b", "a", "b"]


def test_a_pandas_array_is_no_table():
    with pytest.raises(EncinaError, match="A table is"):
        table.read(pd.Categorical([1]))
