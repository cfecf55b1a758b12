"""Times of day, durations, zones, scores and float32."""

from datetime import UTC, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

import encina
from encina import table
from encina.model.schema import DType, Feature


@pytest.mark.parametrize(
    ("cells", "dtype", "minutes"),
    [
        (["8:30", "13:05:30", "12:10 a. m.", "3:20 PM"], DType.TIME, [510, 785.5, 10, 920]),
        (["25:00:00", "0:05", "-0:05"], DType.DURATION, [1500, 5, -5]),
        (["1 days 02:00:00", "-1 days +23:55:00"], DType.DURATION, [1560, -5]),
        (
            ["6 mins 30 secs", "1 hora 5 minutos", "2 días", "1h30min"],
            DType.DURATION,
            [6.5, 65, 2880, 90],
        ),
    ],
)
def test_times_in_text(cells, dtype, minutes, column_of):
    column = column_of(*cells)
    assert (column.dtype, (column.values / 60e6).tolist()) == (dtype, minutes)


@pytest.mark.parametrize(
    "cells", [["2D", "3D"], ["80s", "90s"], ["1 day", "2 days", "longer"], ["1/2", "3/4", "1/4"]]
)
def test_what_only_looks_like_a_time_or_a_score_is_text(cells, column_of):
    assert column_of(*cells).dtype is DType.TEXT


def test_a_score_is_its_mark(column_of, load, shown):
    assert shown(column_of("8.00 / 10", "2.50 / 10", "-")) == [8, 2.5, None]
    assert shown(column_of("8/10", "7,5/10", "10/10")) == [8, 7.5, 10]
    assert shown(load("x;y\n8/10;a\n").column_like(Feature("x"))) == [8]


@pytest.mark.parametrize(
    ("values", "threshold", "written"),
    [
        ([time(8, 29), time(8, 31)], "08:30", ["8:29", "8:30"]),
        ([timedelta(minutes=64), timedelta(minutes=66)], "1 h 5 min", ["1:04:59", "65 min"]),
        (
            [datetime(2026, 3, 1, hour, tzinfo=UTC) for hour in (19, 21)],
            "2026-03-01 20:00:00 UTC",
            ["2026/03/01 2:59:59 p. m. GMT-5", "2026/03/02 1:30:00 a. m. GMT+5:30"],
        ),
    ],
)
@pytest.mark.parametrize("frame", [dict, pl.DataFrame, pd.DataFrame])
def test_a_rule_prints_its_unit_and_reads_back(values, threshold, written, frame, load, tmp_path):
    rows = frame({"x": values * 2, "y": ["a", "b"] * 2})
    encina.grow(rows, "y", prune=False, assess=False).save(tmp_path / "tree.json")
    tree = encina.load(tmp_path / "tree.json")
    assert f"x >= {threshold}" in tree.export("rules")
    assert encina.rank(rows, "y", ask=f"x>={threshold}")[0].gain == 1
    assert tree.predict(load(f"x;z\n{written[0]};1\n{written[1]};2\n")).tolist() == ["a", "b"]


def test_a_tree_that_took_durations_as_seconds_still_does(shown):
    assert shown(table.read({"x": [timedelta(minutes=2)]}).column_like(Feature("x"))) == [120]


@pytest.mark.parametrize("frame", [dict, pl.DataFrame, pd.DataFrame])
def test_a_float32_is_the_decimal_that_it_shows(frame):
    decimals = [0.7, 0.1, -1234.56, 1e-7, 16777216.0, 0.0, np.inf]
    read = table.read(frame({"x": np.array(decimals, np.float32)}))
    assert read.column("x").values.tolist() == decimals
    assert read.column_like(Feature("x")).values[0] == float(np.float32(0.7))


def test_a_float32_meets_a_threshold_like_any_number():
    tree = encina.grow({"x": [0.6, 0.8] * 2, "y": ["a", "b"] * 2}, "y", prune=False, assess=False)
    narrow = np.array([0.7], np.float32)
    assert "x >= 0.7" in tree.export("rules")
    assert [*tree.predict({"x": narrow}), *tree.predict(narrow[:, None])] == ["b", "b"]


def test_widening_keeps_every_float32_apart():
    floats = np.random.default_rng(0).integers(0, 0x7F80_0000, 50_000).astype(np.uint32)
    wide = table.read({"x": floats.view(np.float32)}).column("x").values
    np.testing.assert_array_equal(wide.astype(np.float32).view(np.uint32), floats)


def test_an_empty_category_can_be_seen():
    rows = {"x": ["", "a", "b", "c"] * 3, "y": ["p", "q", "q", "q"] * 3}
    assert 'x = ""' in encina.grow(rows, "y", prune=False, assess=False).export("rules")


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_times_and_long_decimals_are_written_whole(suffix, tmp_path, shown):
    ids = [Decimal(10**19 + 1), Decimal(10**19 + 2)]
    rows = {"at": [time(8, 30), time(9)], "took": [timedelta(hours=25), timedelta(0, 5)], "id": ids}
    table.write(table.read(pl.DataFrame(rows)), {}, path := tmp_path / f"out.{suffix}")
    read = table.read(path)
    assert shown(read.column("at")) == ["8:30:00", "9:00:00"]
    assert shown(read.column("took")) == ["1 day, 1:00:00", "0:00:05"]
    assert list(map(str, read.frame["id"])) == list(map(str, ids))
