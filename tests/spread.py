"""Seeded tables written as several files, and a way to compare the trees grown from them."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from encina import table
from encina.options import Options, Reading
from encina.sources import InMemory, OnCluster


def few_values(rows=3000, seed=0):
    """Every kind of column, each with few distinct values, and several things to answer."""
    random = np.random.default_rng(seed)
    mark, hours = random.integers(0, 21, rows), random.integers(0, 200, rows) / 4
    zone, day = random.integers(0, 7, rows), random.integers(0, 90, rows)
    wide, paid = random.integers(0, 9, rows), random.random(rows) < 0.4
    signal = mark / 5 + hours / 20 + (zone % 3 == 1) + day / 60 + wide / 6 + paid
    signal += random.normal(0, 0.5, rows)

    def gaps(values):
        return pl.Series(values).scatter(np.flatnonzero(random.random(rows) < 0.08), None)

    return pl.DataFrame(
        {
            "mark": gaps(mark),
            "hours": hours,
            "zone": gaps([f"zone {number}" for number in zone]),
            "day": gaps([date(2026, 1, 1) + timedelta(int(days)) for days in day]),
            "wide": 2**60 + 2 * wide,
            "paid": paid,
            "weight": random.integers(0, 4, rows),
            "grade": gaps(np.array(["low", "mid", "top"])[np.digitize(signal, [5, 6.5])]),
            "amount": 1e9 + (signal * 4).round(),
        }
    )


def continuous(rows, seed=0):
    random = np.random.default_rng(seed)
    a, b, c = random.normal(size=(3, rows))
    y = a + np.sin(3 * b) + 0.3 * random.normal(size=rows) > 0.2
    return pl.DataFrame({"a": a, "b": b, "c": c, "y": y})


def written(frame, folder, files=3, suffix="parquet"):
    folder.mkdir(exist_ok=True)
    for number, part in enumerate(frame.iter_slices(-(-len(frame) // files))):
        getattr(part, f"write_{suffix}")(folder / f"{number}.{suffix}")
    return folder


def on_cluster(source, **options):
    return OnCluster(source, Reading()).fit(Options(**options))


def in_memory(source, **options):
    return InMemory(table.read(source)).fit(Options(**options))


def assert_same_tree(model, expected):
    every = range(len(expected.nodes))
    assert len(model.nodes) == len(expected.nodes)
    assert list(map(model.split, every)) == list(map(expected.split, every))
    assert model.target == expected.target
    assert np.array_equal(model.counts, expected.counts)
    assert np.array_equal(model.nodes["rows"], expected.nodes["rows"])
    assert model.estimates == pytest.approx(expected.estimates, rel=1e-12)
    for field in ("weight", "cost"):
        assert model.nodes[field] == pytest.approx(expected.nodes[field], rel=1e-5, abs=1e-5)
    assert model.splits["gain"] == pytest.approx(expected.splits["gain"], rel=1e-5, abs=1e-5)
