"""Seeded tables with every kind of column, awkward names and extreme values, and their trees."""

from datetime import date, datetime, timedelta

import numpy as np
import polars as pl

from encina import table
from encina.options import Options
from encina.predict.routing import route
from encina.sources import InMemory

NUMBER = 'R&D <5% "net"'
TEXT = "it's\\\na name; --"
WORDS = ["", " ", "NA", "a,b", "dir\\", "it's", '"', "line\nbreak", "ñ", "*/", "'; DROP TABLE t"]
LABELS = [["<15", "a,b", "dir\\", "o'clock\n"], [0, 1, 2**60 + 1], [False, True], [0.1, 2.0]]
EXTREMES = [-np.inf, -1.7e308, -1e-300, 0.0, 5e-324, 1e-323, 1.0, 1 + 2**-52, 1e22, 1.7e308, np.inf]


def columns(random, rows, new=False):
    """With `new`, there are categories that training never saw, and blanks everywhere."""

    def some(values):
        return [values[i] for i in random.integers(len(values), size=rows)]

    start = datetime(2026, 3, 1)
    steps = [timedelta(microseconds=1), timedelta(seconds=1), timedelta(hours=7)]
    made = {
        NUMBER: (random.normal(size=rows) * 10.0 ** random.integers(-9, 9, rows)).tolist(),
        "mark": some([n / 8 for n in range(40)]),
        "extreme": some(EXTREMES),
        "wide": some([-(2**63) + 1, *range(2**60, 2**60 + 6), 2**63 - 1]),
        "day": some([date(1969, 12, 28) + timedelta(n) for n in range(9)]),
        "moment": some([start + n * step for step in steps for n in range(-3, 4)]),
        TEXT: some(WORDS + ["new"] * new),
        "flag": some([False, True]),
        "code": some([-1.0, 2.5, 7.0, 0.1234567, 28001.0] + [99.0] * new),
    }
    for values in made.values():
        if new or random.random() < 0.6:
            for row in np.flatnonzero(random.random(rows) < 0.15):
                values[row] = None
    return made


def grown(seed, rows=120, **options):
    """A tree on random labels, so that it asks every kind of question; and its training table."""
    random = np.random.default_rng(seed)
    made = columns(random, rows)
    if seed % 5 == 4:
        made["y"] = (random.normal(size=rows) * 10.0 ** random.integers(-20, 20)).tolist()
    else:
        labels = LABELS[seed % 5]
        made["y"] = [labels[i] for i in random.integers(len(labels), size=rows)]
    frame = pl.DataFrame(made)
    options = {"prune": False, "assess": False, "multiway": seed % 3 == 2, **options}
    return grow(frame, categorical=("code",), **options), frame


def grow(source, **options):
    options = {"target": "y", "prune": False, "assess": False, **options}
    return InMemory(table.read(source)).fit(Options(**options))


def trials(model, training, seed):
    """The training rows, new rows, and rows at and just below the thresholds."""
    random = np.random.default_rng(seed + 1000)
    made = columns(random, 300, new=True)
    for node in range(len(model.nodes)):
        question = model.split(node)
        if question and question.column in (NUMBER, "extreme", "mark") and question.threshold:
            at = float(question.threshold)
            for value in (at, np.nextafter(at, -np.inf)):
                for row in random.integers(300, size=4):
                    made[question.column][row] = float(value)
    made["mark"][::17] = [np.nan] * len(made["mark"][::17])
    made["code"][::19] = [np.nan] * len(made["code"][::19])
    return pl.concat([training.drop("y"), pl.DataFrame(made)])


def predicted(model, source):
    leaves = route(model, table.read(source))
    if model.target.numeric:
        return model.estimates[leaves, 0].tolist()
    return [model.target.classes[answer] for answer in model.answers[leaves]]


def deep(rows=5000):
    """Labels that alternate along a column make a tree as deep as the table is long."""
    frame = pl.DataFrame({"x": np.arange(rows) ** 2 / 8, "y": np.arange(rows) % 2})
    return grow(frame), frame


def balanced(leaves):
    frame = pl.DataFrame({"x": np.arange(leaves) / 2, "y": np.arange(leaves) / 4})
    return grow(frame), frame
