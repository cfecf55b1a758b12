"""Check the figures that need real tables, which the tests do without.

python benchmarks/cases.py DATA
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np
from quality import folds, read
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


def main(data):
    right = True
    for name, found, wanted in lesson(data):
        right &= found == wanted
        print(f"{name}: {found}", "" if found == wanted else f"WRONG, wanted {wanted}")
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
