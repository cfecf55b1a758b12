"""The races of `speed.py` that time or weigh whole processes."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import peers
import polars as pl
from races import table
from timing import Result, once, race, seconds

from encina.table import read

ENCINA = (sys.executable, "-m", "encina")
PEAK = """
import re, sys, time
import numpy as np
from encina import TreeClassifier
x, y = np.load(sys.argv[1]), np.load(sys.argv[2])
tree = TreeClassifier(**eval(sys.argv[3]))
tree.fit(x[:300], y[:300])
start = time.perf_counter()
tree.fit(x, y)
seconds = time.perf_counter() - start
# Linux only. Unlike getrusage, this does not inherit the parent's peak.
print(seconds, 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]))
"""
# The same amount of output: each row gets one of the real answers and reasons.
READ_AND_WRITE = """
import sys
import polars as pl
rows, answers = pl.read_csv(sys.argv[1]), pl.read_parquet(sys.argv[2])
rows.hstack(answers.sample(rows.height, with_replacement=True, seed=0)).write_csv(sys.argv[3])
"""


def run(*command, **variables):
    environment = os.environ | variables
    return subprocess.run(command, check=True, capture_output=True, env=environment).stdout


def starting(scale, data):
    bare = partial(run, sys.executable, "-c", "pass")
    yield race(
        "`encina --help`", partial(run, *ENCINA, "--help"), "`python -c pass`", bare, 8, True
    )
    if not data:
        return
    students = data / "as-published" / "student-mat.csv"
    grow = partial(run, *ENCINA, "grow", students, "--target", "G3<10", "--ignore", "G2")
    script = partial(run, sys.executable, Path(__file__).with_name("peer_script.py"), students)
    yield race("`encina grow student-mat.csv`", grow, "pandas and scikit-learn", script, 2)


def first_run(work, arguments, most):
    """A command with an empty cache, against the same command run again."""
    with tempfile.TemporaryDirectory() as cache:
        command = partial(run, *ENCINA, *arguments, NUMBA_CACHE_DIR=cache)
        cold = once(command)
        return Result(
            f"First {work}, empty cache", cold, "a later one", seconds(command), most, True
        )


def first_rank(scale, data):
    if data:
        pupils = data / "lesson" / "alumnos.csv"
        target = ("--target", read(pupils).names[-1])
        yield first_run("`rank` of a class", ("rank", pupils, *target), 1.5)
        yield first_run("`entropy`", ("entropy", "8", "2"), 1.5)
        with tempfile.TemporaryDirectory() as folder:
            yield first_run("`lesson` of a class", ("lesson", pupils, *target, "-o", folder), 1.5)


def first_grow(scale, data):
    if data:
        students = data / "as-published" / "student-mat.csv"
        arguments = ("grow", students, "--target", "G3<10", "--ignore", "G2")
        yield first_run("`grow` of student-mat.csv", arguments, 7)


def predicting_files(scale, data):
    x, y = table(1_000_000 // scale)
    frame = pl.DataFrame({**peers.as_columns(x), "y": y})
    with tempfile.TemporaryDirectory() as folder:
        train, rows, tree, out = (Path(folder, n) for n in ("t.csv", "r.csv", "t.json", "o.csv"))
        frame.head(20_000).write_csv(train)
        frame.write_csv(rows)
        run(*ENCINA, "grow", train, "--target", "y", "-o", tree)
        predict = partial(run, *ENCINA, "predict", tree, rows, "-o", out)
        predict()
        answers = pl.read_csv(out)
        answers.drop(frame.columns).head(10_000).write_parquet(train)
        work = f"`encina predict`, {len(y):,} rows, CSV to CSV"
        script = partial(run, sys.executable, "-c", READ_AND_WRITE, rows, train, out)
        yield race(work, predict, "Polars, as a process", script, 2, True)
        warm = seconds(lambda: (pl.read_csv(rows), answers.write_csv(out)))
        yield race(work, predict, "Polars, already running", warm, 2, True)


def weighing(scale, data):
    rows = 10_000_000 // scale**2
    x, y = table(rows)
    size = x.nbytes
    with tempfile.TemporaryDirectory() as folder:
        files = {
            count: [Path(folder, f"{n}{count}.npy") for n in "xy"] for count in (rows // 10, rows)
        }
        for count, (x_file, y_file) in files.items():
            np.save(x_file, x[:count])
            np.save(y_file, y[:count])
        del x, y
        for name, settings, most in (
            ("depth 8", {"prune": False, "max_depth": 8}, 2.5),
            ("any depth", {"prune": False}, 2.5),
            ("automatic size", {}, 3.5),
        ):
            (tenth, _), (whole, peak) = (
                map(float, run(sys.executable, "-c", PEAK, *paths, repr(settings)).split())
                for paths in files.values()
            )
            work = f"{rows:,} × 20, {name}"
            yield Result(f"{work}: memory", peak / 1e9, "the input", size / 1e9, most, True, "GB")
            yield Result(work, whole, "a tenth of the rows", tenth, 15, True)


RACES = [starting, first_rank, first_grow, predicting_files, weighing]
