"""The races of `speed.py` that run inside one process. All their tables are simulated."""

from functools import partial

import numpy as np
import peers
import polars as pl
import shap
from quality import read
from sklearn.datasets import make_classification, make_regression
from sklearn.feature_selection import mutual_info_classif
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from timing import race, seconds

import encina

SKLEARN = "scikit-learn"


def table(rows, columns=20, classes=2):
    return make_classification(rows, columns, n_informative=10, n_classes=classes, random_state=0)


def ours(depth=None, jobs=peers.THREADS, kind=encina.TreeClassifier):
    return kind(prune=False, max_depth=depth, n_jobs=jobs)


def theirs(depth=None):
    return DecisionTreeClassifier(criterion="entropy", max_depth=depth, random_state=0)


def grown(columns, depth):
    settings = {"prune": False, "assess": False, "n_jobs": peers.THREADS}
    return encina.grow(columns, target="y", max_depth=depth, **settings)


def unpruned(scale, data):
    for rows in (100_000 // scale, 1_000_000 // scale):
        x, y = table(rows)
        for depth, target in ((8, 50), (None, 40)):
            work = f"{rows:,} × 20, " + ("depth 8" if depth else "any depth")
            peer, fit = seconds(partial(theirs(depth).fit, x, y)), partial(ours(depth).fit, x, y)
            yield race(work, fit, SKLEARN, peer, target)
            columns = {**peers.as_columns(x.copy("F")), "y": y}
            yield race(f"{work}, `grow`", partial(grown, columns, depth), SKLEARN, peer, target)
            if rows <= 100_000:
                alone = partial(ours(depth, jobs=1).fit, x, y)
                yield race(f"{work}, one thread", alone, SKLEARN, peer, 25)
        trees = {
            "LightGBM": peers.lightgbm_tree,
            "XGBoost": peers.xgboost_tree,
            "YDF": peers.ydf_tree,
        }
        times = {name: seconds(partial(tree, x, y, 8)) for name, tree in trees.items()}
        fastest = min(times, key=times.get)
        fit = partial(ours(8).fit, x, y)
        yield race(f"{rows:,} × 20, depth 8, fastest peer", fit, fastest, times[fastest], 2)


def shapes(scale, data):
    rows, random = 100_000 // scale, np.random.default_rng(1)
    x, y = table(rows)
    tables = {
        "26 classes": table(rows, classes=26),
        f"2,000 × {5_000 // scale:,}": table(2_000, 5_000 // scale),
        "Small whole numbers": (np.clip((x * 1.5).round(), -5, 5), y),
        "30% blanks": (np.where(random.random(x.shape) < 0.3, np.nan, x), y),
        "Weights": (x, y, random.uniform(0.5, 2, rows)),
        "Regression": make_regression(rows, 20, n_informative=10, noise=10, random_state=0),
    }
    for name, given in tables.items():
        for depth in (8, None):
            own, peer = ours(depth), theirs(depth)
            if name == "Regression":
                own = ours(depth, kind=encina.TreeRegressor)
                peer = DecisionTreeRegressor(max_depth=depth, random_state=0)
            work = f"{name}, " + ("depth 8" if depth else "any depth")
            yield race(work, partial(own.fit, *given), SKLEARN, partial(peer.fit, *given), 15)


def monotonic(scale, data):
    rows = 100_000 // scale
    tables = {
        "classes": (table(rows), encina.TreeClassifier, theirs()),
        "regression": (
            make_regression(rows, 20, n_informative=10, noise=10, random_state=0),
            encina.TreeRegressor,
            DecisionTreeRegressor(random_state=0),
        ),
    }
    for name, ((x, y), kind, peer) in tables.items():
        trends = np.sign(np.corrcoef(x.T, y)[-1, :-1]).astype(int)
        for limited in (4, 20):
            limits = {"monotonic_cst": trends * (np.arange(20) < limited)}
            fits = [tree.set_params(**limits).fit for tree in (ours(kind=kind), peer)]
            work = f"Monotonic in {limited} columns, {name}"
            yield race(work, partial(fits[0], x, y), SKLEARN, partial(fits[1], x, y), 20)


def text(scale, data):
    rows, random = 100_000 // scale, np.random.default_rng(2)
    codes = {
        size: random.integers(0, size, rows)
        for size in (5, 8, 12, 20, 50, 100, 200, 500, 750, 1000)
    }
    signal = sum(random.normal(size=size)[drawn] for size, drawn in codes.items())
    y = (signal + random.normal(size=rows) > 0).astype(int)
    frame = pl.DataFrame(
        {f"c{size}": [f"kind {c}" for c in drawn] for size, drawn in codes.items()}
    )
    pandas = frame.to_pandas()
    encoded = seconds(lambda: theirs(8).fit(OneHotEncoder().fit_transform(pandas), y))
    lightgbm = seconds(lambda: peers.lightgbm_tree(pandas.astype("category"), y, 8))
    for name, given in (("pandas", pandas), ("Polars", frame)):
        work, fit = f"Text from {name}", partial(ours(8).fit, given, y)
        yield race(work, fit, f"one-hot, {SKLEARN}", encoded, 10)
        yield race(work, fit, "LightGBM", lightgbm, 2)


def small(scale, data):
    for rows, columns in ((150, 12), (400, 20), (1_000, 20)):
        x, y = table(rows, columns)
        own, peer = partial(ours(jobs=None).fit, x, y), partial(theirs().fit, x, y)
        yield race(f"{rows:,} × {columns}, any depth", own, SKLEARN, peer, 3)


def automatic(scale, data):
    x, y = table(100_000 // scale)
    own, peer = partial(encina.TreeClassifier().fit, x, y), partial(theirs().fit, x, y)
    yield race(f"Automatic size, {len(y):,} × 20", own, f"{SKLEARN}, unpruned", peer, 5)
    if data:
        tables = [read(path) for path in sorted(data.glob("classification/*.csv"))[::scale]]
        encoded = [(peers.one_hot(x), y) for x, y in tables]
        yield race(
            f"Automatic size, {len(tables)} real tables",
            lambda: [encina.TreeClassifier().fit(x, y) for x, y in tables],
            "`GridSearchCV`",
            lambda: [peers.tuned_tree(regression=False).fit(x, y) for x, y in encoded],
            20,
        )


def ranking(scale, data):
    x, y = table(1_000_000 // scale)
    columns, fewer = {**peers.as_columns(x.copy("F")), "y": y}, len(y) // 10
    peer = 10 * seconds(partial(mutual_info_classif, x[:fewer], y[:fewer], random_state=0))
    own = partial(encina.rank, columns, target="y")
    yield race(
        f"`rank`, {len(y):,} × 20", own, "`mutual_info_classif`, ten times a tenth", peer, 50
    )


def predicting(scale, data):
    x, y = table(1_000_000 // scale)
    frame = pl.DataFrame(peers.as_columns(x))
    for depth in (8, None):
        own, peer = (tree(depth).fit(x[:100_000], y[:100_000]) for tree in (ours, theirs))
        work = f"`predict`, {len(y):,} rows, " + ("depth 8" if depth else "any depth")
        yield race(work, partial(own.predict, x), SKLEARN, partial(peer.predict, x), 5)
        if depth:
            framed = partial(own.tree_.predict, frame)
            yield race(f"{work}, frame", framed, SKLEARN, partial(peer.predict, frame), 5)
            one = [partial(tree.predict, x[:1]) for tree in (own, peer)]
            yield race("`predict`, one row", one[0], SKLEARN, one[1], 2)


def explaining(scale, data):
    x, y = table(100_000 // scale)
    for depth, rows in ((4, len(y)), (8, len(y) // 10)):
        own = ours(depth).fit(x, y).tree_
        peer = shap.TreeExplainer(theirs(depth).fit(x, y))
        values = partial(peer.shap_values, x[:rows], check_additivity=False)
        work = f"`contributions`, {rows:,} rows, depth {depth}"
        yield race(work, partial(own.contributions, x[:rows]), "SHAP", values, 2)


RACES = [unpruned, shapes, monotonic, text, small, automatic, ranking, predicting, explaining]
