"""How well `risk` orders rows, beside the leaf's chance and beside sorting; and what it costs.

    python benchmarks/ranking.py DATA [--only auc,others,pupils,speed] [--seed 0]

DATA holds `classification/*.csv` and `regression/*.csv`, each with a last column `target`, and
`as-published/` with `student-mat.csv` and `student-por.csv`.
"""

import argparse
import logging
import time
import warnings
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import encina

CLASS_SIZE, PICKED, DRAWS = 30, 8, 40
TRAINING_SIZES = (40, 80, 160, 320)
TIMED_ROWS = 1_000_000


def orders(training, new, target, seed, **options):
    """The flagged class's chance, and the risk."""
    tree = encina.grow(training, target, assess=False, seed=seed, **options)
    return tree.predict_proba(new)[:, tree.model.target.flag], tree.risk(new)


def logistic(training, new, flag):
    """Logistic regression on every column: numbers standardised, and categories one-hot."""
    inputs = training.drop("target").schema
    numbers = [name for name, dtype in inputs.items() if dtype.is_numeric()]
    words = [name for name in inputs if name not in numbers]
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), numbers),
        (OneHotEncoder(handle_unknown="ignore"), words),
    )
    model = make_pipeline(columns, LogisticRegression(max_iter=1000))
    return model.fit(training, training["target"] == flag).decision_function(new)


def tables_in(folder):
    for path in sorted(folder.glob("*.csv")):
        table = pl.read_csv(path, infer_schema_length=None)
        yield path.stem, table, table["target"].value_counts().sort("count", "target")["target"]


def compare(tables, seed):
    """Mean AUC over five folds, of each (name, table, flagged class)."""
    print(f"{'AUC':24}{'chance':>8}{'risk':>8}{'logistic':>9}")
    means = []
    for name, table, flag in tables:
        fold, scores = np.random.RandomState(0).permutation(len(table)) % 5, []
        for held in (fold == part for part in range(5)):
            old, new = table.filter(~held), table.filter(held)
            found = (*orders(old, new, "target", seed, flag=flag), logistic(old, new, flag))
            scores.append([roc_auc_score(new["target"] == flag, order) for order in found])
        means.append(np.mean(scores, axis=0))
        print("{:24}{:8.3f}{:8.3f}{:9.3f}".format(name, *means[-1]), flush=True)
    print("{:24}{:8.4f}{:8.4f}{:9.4f}\n".format(f"mean of {len(means)}", *np.mean(means, axis=0)))


def auc(data, seed):
    """The two-class tables, with the rarer class flagged."""
    found = tables_in(data / "classification")
    compare(((name, table, labels[0]) for name, table, labels in found if len(labels) == 2), seed)


def others(data, seed):
    """The other tables as two classes: the middle class by size, or a number's top quarter."""
    target, tables = pl.col("target"), []
    for name, table, labels in tables_in(data / "classification"):
        if len(labels) > 2:
            tables.append((name, table.with_columns(target == labels[len(labels) // 2]), True))
    for name, table, _labels in tables_in(data / "regression"):
        tables.append((name, table.with_columns(target >= target.quantile(0.75)), True))
    compare(tables, seed)


def pupils(data, seed):
    """How many of those picked from a class fail. Among equals, the earlier row is picked."""
    print(f"{f'{PICKED} of {CLASS_SIZE}':24}{'chance':>8}{'risk':>8}{'G1':>8}")
    means = []
    for subject in ("mat", "por"):
        path = data / "as-published" / f"student-{subject}.csv"
        table = pl.read_csv(path, separator=";").drop("G2").with_columns(pl.col("G1").cast(int))
        for size in TRAINING_SIZES:
            found = []
            for draw in range(DRAWS):
                rows = np.random.default_rng([seed, size, draw]).permutation(len(table))
                new = table[rows[size:][:CLASS_SIZE]]
                ways = (*orders(table[rows[:size]], new, "G3<10", seed), -new["G1"].to_numpy())
                fails = new["G3"].to_numpy() < 10
                found.append([fails[np.argsort(-way, stable=True)[:PICKED]].sum() for way in ways])
            means.append(np.mean(found, axis=0))
            print("{:24}{:8.2f}{:8.2f}{:8.2f}".format(f"{subject}, from {size}", *means[-1]))
    print("{:24}{:8.2f}{:8.2f}{:8.2f}\n".format("mean", *np.mean(means, axis=0)))


def speed(data, seed):
    """The best of several turns each, on a million rows."""
    x, y = make_classification(TIMED_ROWS, 20, n_informative=10, random_state=seed)
    frame = pl.DataFrame(x)
    tree = encina.grow(frame[:50_000].with_columns(y=y[:50_000]), "y", assess=False)
    cases = {"matrix": (tree, x), "frame": (tree, frame)}
    for name in ("adult", "student-mat-pass"):
        table = pl.read_csv(data / "classification" / f"{name}.csv")
        rows = table.sample(TIMED_ROWS, with_replacement=True, seed=seed)
        cases[name] = encina.grow(table, "target", assess=False), rows
    print(f"{'ms':24}{'predict':>8}{'risk':>8}{'ratio':>8}")
    for name, (tree, rows) in cases.items():
        times = np.zeros((7, 2))
        for turn, way in np.ndindex(times.shape):
            start = time.perf_counter()
            (tree.predict, tree.risk)[way](rows)
            times[turn, way] = time.perf_counter() - start
        predict, risk = 1000 * times.min(axis=0)
        print(f"{name:24}{predict:8.0f}{risk:8.0f}{risk / predict:8.1f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", default="auc,others,pupils,speed")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", encina.EncinaWarning)
    logging.getLogger("encina").setLevel(logging.ERROR)
    parts = {"auc": auc, "others": others, "pupils": pupils, "speed": speed}
    for part in arguments.only.split(","):
        parts[part](arguments.data, arguments.seed)


if __name__ == "__main__":
    main()
