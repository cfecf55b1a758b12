"""Is the unseen score unbiased, and does its interval cover the truth as often as it claims?

    python benchmarks/honesty.py [--tables 400] [--kinds people drift] [--rows 300] [--shuffle]

Each simulated table has known chances for every row, so a tree's true accuracy can be computed.
"""

import argparse
import itertools
import logging
import warnings

import numpy as np

import encina

TRUTHS = {
    "noise": lambda x: np.full(len(x), 0.4),
    "steps": lambda x: np.where(x[:, 0] > 0, np.where(x[:, 1] > 0.5, 0.9, 0.6), 0.15),
    "smooth": lambda x: 1 / (1 + np.exp(-1.5 * x[:, 0] - x[:, 1] + 0.5 * x[:, 2])),
}


def columns(x):
    return {f"x{i}": column for i, column in enumerate(x.T)}


def independent(truth, rows, random):
    """A table, and the rows that come next with their chances."""
    x, fresh = random.normal(size=(rows, 5)), random.normal(size=(20_000, 5))
    return columns(x) | {"y": random.random(rows) < truth(x)}, fresh, truth(fresh)


def people(truth, rows, random):
    """Six rows each, shuffled. Three columns are the person's, and so is most of the luck."""
    person = random.permutation(rows) // 6
    x, fresh = random.normal(size=(rows, 5)), random.normal(size=(20_000, 5))
    x[:, ::2] = random.normal(size=(rows, 3))[person]
    luck = np.where(random.random(rows) < 0.8, random.random(rows)[person], random.random(rows))
    names = [f"person {number}" for number in person]
    return {"name": names} | columns(x) | {"y": luck < truth(x)}, fresh, truth(fresh)


def copied(truth, rows, random):
    """A third of the rows are copies: half the time of one class, else of any rows."""
    table, fresh, chances = independent(truth, rows * 2 // 3, random)
    own = np.arange(len(table["y"]))
    again = own[table["y"]] if random.random() < 0.5 else random.choice(own, rows // 3)
    order = random.permutation(np.append(own, again))
    return {name: column[order] for name, column in table.items()}, fresh, chances


def drift(truth, rows, random):
    """Rows in date order, as the first column's meaning wanders. The truth is the next tenth."""
    days = np.arange(rows + rows // 10) * 200 // rows
    shift = (random.normal(size=days[-1] + 1) * 0.08).cumsum()[days]
    later = random.integers(rows, len(days), 20_000)
    x = random.normal(size=(rows + len(later), 5))
    moved = x.copy()
    moved[:, 0] += np.append(shift[:rows], shift[later])
    dates, chances = np.datetime64("2025-01-01") + np.append(days[:rows], days[later]), truth(moved)
    table = {"date": dates[:rows]} | columns(x[:rows]) | {"y": random.random(rows) < chances[:rows]}
    return table, {"date": dates[rows:]} | columns(x[rows:]), chances[rows:]


TABLES = {"independent": independent, "people": people, "copied": copied, "drift": drift}


def trial(truth, rows, random, kind, **options):
    """The reported accuracy less the true one, and whether the interval held the true one."""
    table, fresh, chances = TABLES[kind](truth, rows, random)
    tree = encina.grow(table, target="y", **options)
    fresh = fresh if isinstance(fresh, dict) else columns(fresh)
    accuracy = np.where(tree.predict(fresh), chances, 1 - chances).mean()
    return tree.unseen.accuracy - accuracy, tree.unseen.low <= accuracy <= tree.unseen.high


def study(name, rows, tables, kind="independent", **options):
    random = np.random.default_rng([rows, len(name)])
    trials = [trial(TRUTHS[name], rows, random, kind, **options) for _ in range(tables)]
    return np.mean(trials, axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tables", type=int, default=400, help="for each size and truth")
    parser.add_argument("--kinds", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--rows", nargs="+", type=int, default=[60, 300, 3_000, 25_000])
    parser.add_argument("--shuffle", action="store_true", help="hold rows out at random")
    chosen = parser.parse_args()
    logging.getLogger("encina").setLevel(logging.ERROR)
    warnings.simplefilter("ignore", encina.EncinaWarning)
    print("| Table | Rows | Bias, points | By truth | Covered |\n|---|--:|--:|---|--:|")
    for kind, rows in itertools.product(chosen.kinds, chosen.rows):
        tables = chosen.tables if rows < 10_000 else chosen.tables // 4
        found = [study(name, rows, tables, kind, shuffle=chosen.shuffle) for name in TRUTHS]
        bias, covered = np.mean(found, axis=0)
        each = ", ".join(f"{100 * one[0]:+.1f}" for one in found)
        print(f"| {kind} | {rows:,} | {100 * bias:+.1f} | {each} | {covered:.0%} |", flush=True)


if __name__ == "__main__":
    main()
