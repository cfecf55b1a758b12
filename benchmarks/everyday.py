"""The races of `speed.py` on real tables, and on the shapes that real work takes."""

import statistics
from functools import cache, partial
from importlib.util import find_spec

import numpy as np
import pandas as pd
import peers
from quality import read
from races import SKLEARN, ours, table, theirs
from scipy import sparse as scipy_sparse
from sklearn.datasets import make_regression
from sklearn.ensemble import AdaBoostClassifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from timing import Result, in_turns, race

import encina

LARGE = 4_000  # rows


def unpruned(regression, **limits):
    """Encina's tree and scikit-learn's, with the latter's default criterion."""
    if regression:
        own = encina.TreeRegressor(prune=False, n_jobs=peers.THREADS, **limits)
        return own, DecisionTreeRegressor(random_state=0, **limits)
    own = encina.TreeClassifier(criterion="gini", prune=False, n_jobs=peers.THREADS, **limits)
    return own, DecisionTreeClassifier(random_state=0, **limits)


class RealTable:
    """One table, as a frame and as a scikit-learn user encodes it."""

    def __init__(self, path):
        self.name, self.regression = path.stem, path.parent.name == "regression"
        frame, y = read(path)
        self.frame, self.x = frame.to_pandas(), np.ascontiguousarray(peers.one_hot(frame), "f")
        self.y = y if self.regression else np.unique(y, return_inverse=True)[1]
        self.tree, peer = unpruned(self.regression)
        self.tree.fit(self.x, self.y)  # however long it takes to compile
        self.peer = partial(peer.fit, self.x, self.y)

    def times(self, x, peer=None):
        """Encina's seconds on `x`, and by default scikit-learn's on the encoded table."""
        return in_turns(partial(self.tree.fit, x, self.y), peer or self.peer, least=0.2)


@cache
def real_tables(scale, data):
    paths = [*data.glob("classification/*.csv"), *data.glob("regression/*.csv")] if data else []
    return [RealTable(path) for path in sorted(paths)[::scale]]


def summed_up(work, peer, times, target, least=None):
    """The geometric means of {name: (ours, theirs)}, and the table with the lowest ratio."""
    if times:
        own, other = map(statistics.geometric_mean, zip(*times.values(), strict=True))
        yield Result(work.format(len(times)), own, peer, other, target)
    if times and least:
        worst = min(times, key=lambda name: times[name][1] / times[name][0])
        yield Result(f"The worst of those, {worst}", times[worst][0], peer, times[worst][1], least)


def real(scale, data):
    tables = real_tables(scale, data)
    every = {one.name: one.times(one.x) for one in tables}
    large = {one.name: every[one.name] for one in tables if len(one.y) >= LARGE}
    yield from summed_up(f"{{}} real tables of {LARGE:,} rows or more", SKLEARN, large, 12, 5)
    yield from summed_up("All {} real tables", SKLEARN, every, 7, 2)


def intel(scale, data):
    if not find_spec("sklearnex"):
        return
    times = {}
    for one in real_tables(scale, data):
        # It takes no blanks.
        filled = np.where(np.isnan(one.x), np.nanmean(one.x, axis=0), one.x)
        times[one.name] = one.times(
            one.x, partial(peers.intel_tree(one.regression).fit, filled, one.y)
        )
    yield from summed_up("All {} real tables", "scikit-learn-intelex", times, 4)


def frames(scale, data):
    tables = real_tables(scale, data)
    times = {one.name: one.times(one.frame) for one in tables}
    yield from summed_up("{} real tables as pandas frames", f"{SKLEARN}, encoded", times, 5)


def fitting(work, trees, given, target):
    own, peer = (partial(tree.fit, *given) for tree in trees)
    return race(work, own, SKLEARN, peer, target)


def sparse(scale, data):
    random = np.random.default_rng(0)
    x = scipy_sparse.random(20_000 // scale, 5_000, 0.004, "csr", random_state=random)
    y = x @ random.normal(size=5_000) > 0
    work = f"Sparse {len(y):,} × 5,000 at 0.4%, depth 20"
    yield fitting(work, unpruned(False, max_depth=20), (x, y), 4)


def binary(scale, data):
    random = np.random.default_rng(0)
    x = (random.random((100_000 // scale, 200)) < 0.5).astype(np.float32)
    y = x @ random.normal(size=200) + random.normal(size=len(x)) > 0
    work = f"{len(y):,} × 200 binary columns, depth 12"
    yield fitting(work, unpruned(False, max_depth=12), (x, y), 25)


def whole(scale, data):
    x, y = table(100_000 // scale, classes=11)
    given = np.clip((x * 1.5).round(), -5, 5), y
    yield fitting("Small whole numbers, 11 classes", (ours(), theirs()), given, 25)


def weights(scale, data):
    x, y = table(100_000 // scale)
    given = x, y, np.random.default_rng(1).uniform(0.5, 2, len(y))
    yield fitting("Weights, any depth", (ours(), theirs()), given, 35)


def regression(scale, data):
    given = make_regression(100_000 // scale, 20, n_informative=10, noise=10, random_state=0)
    yield fitting("Regression, any depth", unpruned(True), given, 30)


def criteria(scale, data):
    x, y = make_regression(
        100_000 // scale, 20, n_informative=10, n_targets=3, noise=10, random_state=0
    )
    y /= y.std(axis=0)
    counts = np.random.default_rng(0).poisson(np.exp(1 + y[:, 0] / 2))
    yield fitting("Poisson, any depth", unpruned(True, criterion="poisson"), (x, counts), 20)
    trees = unpruned(True, criterion="absolute_error")
    yield fitting("Absolute error, any depth", trees, (x, np.exp(y[:, 0])), 5)
    yield fitting("Three numeric outputs, any depth", unpruned(True), (x, y), 5)
    yield fitting("Three yes/no outputs, any depth", unpruned(False), (x, y > 0), 5)


def paths(scale, data):
    x, y = table(200_000 // scale)
    trees = [tree().fit(x[:20_000], y[:20_000]) for tree in (ours, theirs)]
    own, peer = (partial(tree.decision_path, x) for tree in trees)
    yield race(f"`decision_path`, {len(y):,} rows", own, SKLEARN, peer, 3)


def row(scale, data):
    x, y = table(10_000)
    frame = pd.DataFrame(peers.as_columns(x))
    own, peer = (partial(tree(8).fit(frame, y).predict, frame[:1]) for tree in (ours, theirs))
    yield race("`predict`, one pandas row", own, SKLEARN, peer, 3)


def stumps(scale, data):
    boosters = [AdaBoostClassifier(tree, n_estimators=100) for tree in unpruned(False, max_depth=1)]
    yield fitting("100 boosted stumps on 5,000 rows", boosters, table(5_000), 10)


RACES = [
    real,
    intel,
    frames,
    sparse,
    binary,
    whole,
    weights,
    regression,
    criteria,
    paths,
    row,
    stumps,
]
