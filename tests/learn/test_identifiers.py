import numpy as np
import polars as pl
import pytest

import encina

ROWS = 1200


def set_aside(column, outcome=None, rows=ROWS):
    random = np.random.default_rng(1)
    outcome = random.random(rows) < 0.4 if outcome is None else outcome
    table = {"it": column, "x": random.normal(size=rows), "y": outcome}
    by_command = [entry.column for entry in encina.rank(table, "y").set_aside]
    estimator = encina.TreeClassifier(max_depth=1).fit(pl.DataFrame(table).drop("y"), outcome)
    assert [entry.column for entry in estimator.tree_.model.diagnostics.set_aside] == by_command
    return by_command == ["it"]


def texts(numbers):
    return [f"n{number}" for number in numbers]


random = np.random.default_rng(0)
CUSTOMER, TOSS = np.arange(ROWS) // 6, random.random(200) < 0.5
VISITOR = random.integers(200, size=ROWS)
LONG = random.integers(1_000_000, 9_999_999, ROWS)
IDENTIFIERS = {
    "text, six rows each": (texts(CUSTOMER), None),
    "text, any number of rows each": (texts(VISITOR), TOSS[VISITOR]),
    "numbered, six rows each": (CUSTOMER + 1, TOSS[CUSTOMER]),
    "numbered, any number of rows each": (VISITOR + 500, TOSS[VISITOR]),
    "long numbers": (LONG, None),
    "long numbers, repeated": (LONG[VISITOR], TOSS[VISITOR]),
    "with leading zeros": ([f"{number:05}" for number in range(ROWS)], None),
    "shuffled row numbers": (random.permutation(ROWS), None),
    "a filtered index, sorted by outcome": (
        np.sort(random.permutation(2 * ROWS)[:ROWS]),
        np.arange(ROWS) < 500,
    ),
}
TOWN, PRICE = random.integers(60, size=ROWS), random.integers(100_000, 900_000, ROWS)
GRAMS, DAY = random.normal(3300, 500, ROWS).astype(int), np.arange(ROWS) % 365 + 1
USEFUL = {
    "sixty towns": (texts(TOWN), random.random(ROWS) < TOWN / 60),
    "sixty towns that decide": (texts(TOWN), TOSS[TOWN]),
    "sixty towns of one size": (texts(np.arange(ROWS) // 20), None),
    "prices": (PRICE, random.random(ROWS) < PRICE / 1e6),
    "prices that do not matter": (random.lognormal(12, 0.5, ROWS).astype(int), None),
    "grams": (GRAMS, None),
    "a customer's income": (random.lognormal(10, 0.5, 200).astype(int)[CUSTOMER], TOSS[CUSTOMER]),
    "the day of the year": (DAY, DAY > 200),
    "an age that the table is sorted by": (np.arange(ROWS) // 6, np.arange(ROWS) > 700),
    "any number up to 200": (VISITOR, None),
}


@pytest.mark.parametrize("kind", IDENTIFIERS)
def test_identifiers_are_set_aside(kind):
    assert set_aside(*IDENTIFIERS[kind])


@pytest.mark.parametrize("kind", USEFUL)
def test_categories_and_measurements_are_not(kind):
    assert not set_aside(*USEFUL[kind])


def test_a_large_table_is_judged_on_a_sample():
    rows, random = 120_000, np.random.default_rng(2)
    assert set_aside(np.arange(rows) // 6, (random.random(rows) < 0.5)[np.arange(rows) // 6], rows)
    assert not set_aside(random.integers(20_000, size=rows), rows=rows)


def test_use_brings_one_back_and_so_does_having_nothing_else():
    table = {"it": LONG, "y": LONG % 2 == 0}
    assert not encina.rank(table, "y").set_aside
    assert encina.rank(table | {"x": GRAMS}, "y").set_aside
    assert not encina.rank(table | {"x": GRAMS}, "y", use=["it", "x"]).set_aside
