"""Accuracy, Brier score, leaves and time on a folder of tables, beside other tools.

    python benchmarks/quality.py DATA [--peers DATA/peer-results.csv] [--only default,greedy]

DATA holds `classification/*.csv` and `regression/*.csv`, each with a last column `target`.
Row i is in fold `RandomState(0).permutation(n)[i] % 5`. Scores are means over folds, tables and
Encina's seeds; leaves are a geometric mean over tables.
"""

import argparse
import time
import warnings
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
from peers import one_hot, tuned_tree

from encina import TreeClassifier, TreeRegressor

CONTREE_SECONDS = 5
PEERS = ("scikit-learn", "contree")


def contree():
    from pycontree import ConTree

    return ConTree(max_depth=3, time_limit=CONTREE_SECONDS)


CLASSIFIERS = {
    "default": TreeClassifier,
    "greedy": partial(TreeClassifier, search=False),
    "search": partial(TreeClassifier, search=True),
    "search-8-leaves": partial(TreeClassifier, search=True, max_leaf_nodes=8),
    "search-depth-3": partial(TreeClassifier, search=True, max_depth=3),
    "scikit-learn": lambda: tuned_tree(regression=False),
    "contree": contree,
}
REGRESSORS = {
    "default": TreeRegressor,
    "greedy": partial(TreeRegressor, search=False),
    "search": partial(TreeRegressor, search=True),
    "scikit-learn": lambda: tuned_tree(regression=True),
}


def read(path):
    frame = pl.read_csv(path, infer_schema_length=None)
    return frame.drop("target"), frame["target"].to_numpy()


def folds(rows):
    fold = np.random.RandomState(0).permutation(rows) % 5
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(5)]


def measure(method, make, path, regression, seeds):
    x, y = read(path)
    if not regression:
        y = np.unique(y, return_inverse=True)[1]
    if method in PEERS:
        x, makers = one_hot(x, blanks=method != "contree"), [make]
    else:
        make().fit(x[:: len(y) // 100], y[:: len(y) // 100])  # compile before anything is timed
        makers = [partial(make, random_state=seed) for seed in range(seeds)]
    results = []
    for maker, (train, test) in product(makers, folds(len(y))):
        model, given, start = maker(), x[train], time.perf_counter()
        model.fit(given, y[train])
        seconds = time.perf_counter() - start
        if method == "contree" and seconds >= CONTREE_SECONDS:
            return None
        tree = getattr(model, "best_estimator_", model)
        results.append([*scores(tree, x[test], y[test], regression), leaves(tree), seconds])
    return np.mean(results, axis=0).tolist()


def scores(tree, x, y, regression):
    if regression:
        return tree.score(x, y), np.nan
    accuracy = np.mean(tree.predict(x) == y)
    if not hasattr(tree, "classes_"):
        return accuracy, np.nan
    actual = y[:, None] == tree.classes_
    # A class that training never saw had a probability of zero.
    errors = np.square(tree.predict_proba(x) - actual).sum(axis=1) + ~actual.any(axis=1)
    return accuracy, errors.mean()


def leaves(tree):
    return tree.get_n_leaves() if hasattr(tree, "get_n_leaves") else np.nan


def run(folder, methods, regression, seeds):
    rows = []
    for path in sorted(folder.glob("*.csv")):
        for method, make in methods.items():
            if result := measure(method, make, path, regression, seeds):
                rows.append([method, path.stem, *result])
                print(f"{path.stem:20}{method:18}", *(f"{n:10.4f}" for n in result), flush=True)
    names = ["method", "set", "accuracy", "brier", "leaves", "seconds"]
    return pl.DataFrame(rows, schema=names, orient="row")


def summary(results):
    return results.group_by("method", maintain_order=True).agg(
        pl.len().alias("tables"),
        pl.col("accuracy", "brier").mean().round(4),
        pl.col("leaves").log().mean().exp().round(1),
        pl.col("seconds").sum().round(2),
    )


def compare(results):
    """Where a peer's accuracy is over a point above the default's, and the ConTree tables."""
    ours = results.filter(method="default").select("set", default="accuracy")
    peers = results.filter(~pl.col("method").is_in(CLASSIFIERS.keys() - set(PEERS)))
    best = peers.sort("accuracy").group_by("set").last().join(ours, on="set").sort("set")
    print(best.filter(pl.col("accuracy") > pl.col("default") + 0.01).drop("brier", "seconds"))
    finished = results.filter(method="contree")["set"].to_list()
    pair = pl.col("method").is_in(["contree", "search-depth-3"])
    print(summary(results.filter(pair, pl.col("set").is_in(finished))))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--peers", type=Path, help="CSV of method, set, accuracy, brier, leaves")
    parser.add_argument("--only", default=",".join(CLASSIFIERS))
    parser.add_argument("--seeds", type=int, default=5, help="how many, counted from 0")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    pl.Config.set_tbl_rows(60)
    for task, known in (("classification", CLASSIFIERS), ("regression", REGRESSORS)):
        methods = {name: make for name, make in known.items() if name in arguments.only.split(",")}
        results = run(arguments.data / task, methods, task == "regression", arguments.seeds)
        if task == "regression":
            print(summary(results).rename({"accuracy": "r2"}).drop("brier"))
            continue
        if arguments.peers:
            results = pl.concat([results, pl.read_csv(arguments.peers)], how="diagonal_relaxed")
        print(summary(results))
        compare(results)


if __name__ == "__main__":
    main()
