"""Check the figures that need real tables, which the tests do without.

python benchmarks/cases.py DATA
"""

import sys
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl
from quality import folds, read
from sklearn.metrics import roc_auc_score
from timing import seconds

import encina


def gains(ranking, digits=4):
    return [round(question.gain, digits) for question in ranking]


def lesson(data):
    bikes = partial(encina.rank, data / "lesson" / "bike-days-2011.csv", target="hires>=4266")
    along = partial(bikes, column="temp_c")
    yield "bike days: entropy", round(bikes().entropy, 3), 0.942
    yield "bike days: weather", gains(bikes(ask=["weather"])), [0.0731]
    wanted = [0.0345, 0.0797, 0.1362, 0.2267, 0.3009]
    yield "bike days: thresholds", gains(along(thresholds=[8, 10, 12, 14, 16])), wanted
    yield "bike days: best threshold", max(gains(along())), 0.3893

    tennis = {"table": data / "lesson" / "tennis.csv", "target": "play", "multiway": True}
    yield "tennis: gains", gains(encina.rank(**tennis)), [0.2467, 0.1518, 0.0481, 0.0292]
    tree = encina.grow(**tennis)
    yield "tennis: tree", (tree.n_leaves, tree.columns_used[0]), (5, "outlook")
    for criterion in ("gini", "gain_ratio"):
        first = encina.rank(**tennis, criterion=criterion).recommended.column
        yield f"tennis: first by {criterion}", first, "outlook"

    ranking = encina.rank(data / "as-published" / "student-mat.csv", target="G3<10")
    found = [(one.column, one.threshold, round(one.gain, 4)) for one in list(ranking)[:3]]
    yield "pupils", found, [("G2", 10, 0.5465), ("G1", 11, 0.371), ("failures", 1, 0.0729)]


def failures_in_riskiest_fifth(path):
    x, y = read(path)
    found = []
    for train, test in folds(len(y)):
        tree = encina.TreeClassifier().fit(x[train], y[train])
        risk, failed = tree.predict_proba(x[test])[:, 0], y[test] == tree.classes_[0]
        # Rows that tie at the edge of the fifth are shared out evenly.
        expected = np.array([failed[risk == one].mean() for one in risk])
        found.append(expected[np.argsort(-risk)][: len(test) // 5].mean())
    return tree.classes_[0], np.mean(found), np.mean(y == tree.classes_[0])


def rare_events(data, draws=3):
    """Five-fold AUC by the leaf's chance alone, with the rarer class thinned at random."""
    cases = (("telco-churn", 0.03, 0.80), ("bank-marketing", 0.03, 0.81), ("adult", 0.01, 0.86))
    for name, share, least in cases:
        x, y = read(data / "classification" / f"{name}.csv")
        labels, counts = np.unique(y, return_counts=True)
        rare, areas = y == labels[counts.argmin()], []
        for draw in range(draws):
            kept, count = ~rare, round(counts.max() * share / (1 - share))
            kept[np.random.default_rng(draw).choice(np.flatnonzero(rare), count, False)] = True
            rows, cases = x.filter(kept), rare[kept]
            for train, test in folds(len(cases)):
                tree = encina.TreeClassifier().fit(rows[train], cases[train])
                areas.append(roc_auc_score(cases[test], tree.predict_proba(rows[test])[:, 1]))
        yield f"{name} at {share:.0%}: AUC", np.mean(areas), least, np.inf


def one_wild_price(data, draws=10):
    """The fall in R² on the other houses when one of 2,000 prices is typed ten times too high."""
    x, y = read(data / "regression" / "ames.csv")
    train, test = np.split(np.random.default_rng(0).permutation(len(y)), [2000])

    def score(prices):
        return encina.TreeRegressor().fit(x[train], prices).score(x[test], y[test])

    # From the cheapest house to the dearest.
    rows = np.argsort(y[train])[np.linspace(0, len(train) - 1, draws).astype(int)]
    mistyped = (y[train] * np.where(np.arange(len(train)) == row, 10, 1) for row in rows)
    yield "ames: worst fall in R²", score(y[train]) - min(map(score, mistyped)), -np.inf, 0.08


def skewed_amounts(draws=20):
    """R² against the true mean, on simulated amounts with lognormal noise."""
    scores, fewest = [], []
    for draw in range(draws):
        random = np.random.default_rng(draw)
        x = random.random((10_000, 6))
        mean = np.exp(1.5 * x[:, 0] + (x[:, 1] > 0.5) + x[:, 2])
        y = mean[:5000] * random.lognormal(-1.125, 1.5, 5000)
        tree = encina.TreeRegressor().fit(x[:5000], y)
        scores.append(tree.score(x[5000:], mean[5000:]))
        fewest.append(tree.tree_.model.nodes["rows"].min())
    yield "skewed amounts: median R²", np.median(scores), 0.55, np.inf
    yield "skewed amounts: worst R²", min(scores), 0, np.inf
    yield "skewed amounts: smallest leaf", min(fewest), 3, np.inf


def false_questions(data, draws=100):
    """How often a tree asks about a column whose values were shuffled among the pupils."""
    pupils = pl.read_csv(data / "as-published" / "student-mat.csv", separator=";")
    real, false = {"G1", "failures", "absences", "G3"}, []
    for draw in range(draws):
        random = np.random.default_rng(draw)
        shuffled = pupils.with_columns(
            column[random.permutation(len(pupils))] for column in pupils if column.name not in real
        )
        false.append(bool({*encina.grow(shuffled, "G3<10", assess=False).columns_used} - real))
    yield "shuffled columns: trees that ask about one", np.mean(false), 0, 0.1


def main(data):
    right = True
    for name, found, wanted in lesson(data):
        right &= found == wanted
        print(f"{name}: {found}", "" if found == wanted else f"WRONG, wanted {wanted}")
    figures = (rare_events(data), one_wild_price(data), skewed_amounts(), false_questions(data))
    for name, found, least, most in chain(*figures):
        right &= (met := least <= found <= most)
        print(f"{name}: {found:.3g}", "" if met else f"WRONG, wanted {least} to {most}")
    for name in ("student-mat-pass", "student-por-pass"):
        label, top, overall = failures_in_riskiest_fifth(data / "classification" / f"{name}.csv")
        print(f"{name}: {label} is {top:.0%} of the riskiest fifth, and {overall:.0%} of all")
    dropout = partial(encina.grow, data / "classification" / "student-dropout.csv", "target")
    dropout()  # compile
    for assess in (False, True):
        print(f"student-dropout, assess={assess}: {seconds(partial(dropout, assess=assess)):.2f} s")
    return 0 if right else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
