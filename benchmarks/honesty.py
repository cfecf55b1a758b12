"""Is the unseen score unbiased, and does its interval cover the truth as often as it claims?

    python benchmarks/honesty.py [--tables 400]

Each simulated table has known chances for every row, so a tree's true accuracy can be computed.
"""

import argparse

import numpy as np

import encina

TRUTHS = {
    "noise": lambda x: np.full(len(x), 0.4),
    "steps": lambda x: np.where(x[:, 0] > 0, np.where(x[:, 1] > 0.5, 0.9, 0.6), 0.15),
    "smooth": lambda x: 1 / (1 + np.exp(-1.5 * x[:, 0] - x[:, 1] + 0.5 * x[:, 2])),
}


def trial(truth, rows, random):
    """The reported accuracy less the true one, and whether the interval held the true one."""
    x, fresh = random.normal(size=(rows, 5)), random.normal(size=(20_000, 5))
    table = {f"x{i}": column for i, column in enumerate(x.T)}
    tree = encina.grow({**table, "y": random.random(rows) < truth(x)}, target="y")
    accuracy = np.where(tree.predict(fresh), truth(fresh), 1 - truth(fresh)).mean()
    return tree.unseen.accuracy - accuracy, tree.unseen.low <= accuracy <= tree.unseen.high


def study(name, rows, tables):
    random = np.random.default_rng([rows, len(name)])
    return np.mean([trial(TRUTHS[name], rows, random) for _ in range(tables)], axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tables", type=int, default=400)
    tables = parser.parse_args().tables
    print("| Rows | Truth | Bias, points | Covered |\n|--:|---|--:|--:|")
    for rows in (60, 300, 3_000, 25_000):
        for name in TRUTHS:
            bias, covered = study(name, rows, tables if rows < 10_000 else tables // 4)
            print(f"| {rows:,} | {name} | {100 * bias:+.1f} | {covered:.0%} |", flush=True)


if __name__ == "__main__":
    main()
