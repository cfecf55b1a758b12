"""A brute-force splitter in plain Python that shares no code with the product."""

import math
from collections import defaultdict
from itertools import combinations

import numpy as np
import pytest


def cost(answers, weights, criterion):
    """A group's impurity times its weight."""
    total = sum(weights)
    pairs = list(zip(weights, answers, strict=True))
    if criterion == "poisson":
        mean = sum(w * y for w, y in pairs) / total
        return sum(w * y * math.log(y / mean) for w, y in pairs if y)
    if criterion == "absolute_error":
        return min(sum(w * abs(y - answer) for w, y in pairs) for answer in set(answers))
    if criterion == "variance":
        mean = sum(w * y for w, y in zip(weights, answers, strict=True)) / total
        return sum(w * (y - mean) ** 2 for w, y in zip(weights, answers, strict=True))
    by_class = defaultdict(float)
    for answer, weight in zip(answers, weights, strict=True):
        by_class[answer] += weight
    shares = [weight / total for weight in by_class.values()]
    if criterion == "gini":
        return total * (1 - sum(share * share for share in shares))
    return -total * sum(share * math.log2(share) for share in shares)


def gain(groups, answers, weights, criterion):
    """The gain per unit of weight of dividing the rows into `groups` of row numbers."""

    def of(rows):
        return cost([answers[i] for i in rows], [weights[i] for i in rows], criterion)

    everyone = [row for group in groups for row in group]
    return (of(everyone) - sum(map(of, groups))) / sum(weights[i] for i in everyone)


def is_blank(value):
    return value is None or value != value


def divisions(values, rows, multiway=False):
    """Every way that one question about this column can divide these rows."""
    blanks = [row for row in rows if is_blank(values[row])]
    by_value = defaultdict(list)
    for row in rows:
        if not is_blank(values[row]):
            by_value[values[row]].append(row)
    groups = [by_value[value] for value in sorted(by_value)]
    if any(isinstance(value, str) for value in by_value):
        if multiway and len(groups) > 1:
            yield groups + [blanks] * bool(blanks)
            return
        groups += [blanks] * bool(blanks)
        sides = (
            [row for group in chosen for row in group]
            for size in range(1, len(groups))
            for chosen in combinations(groups[1:], size)
        )
    else:
        lows = [[row for group in groups[:end] for row in group] for end in range(len(groups) + 1)]
        sides = (low + extra for low in lows for extra in [[], blanks][: 1 + bool(blanks)])
    for side in sides:
        if 0 < len(side) < len(rows):
            yield [side, sorted(set(rows) - set(side))]


def best_gain(columns, rows, answers, weights, criterion, min_leaf=1, multiway=False):
    """The highest gain of any allowed question; None if there is none."""
    gains = [
        gain(groups, answers, weights, criterion)
        for values in columns.values()
        for groups in divisions(values, rows, multiway)
        if min(map(len, groups)) >= min_leaf
        # As in scikit-learn, no leaf of an unpruned tree expects a count of zero.
        and (criterion != "poisson" or all(any(answers[i] for i in group) for group in groups))
    ]
    return max(gains, default=None)


def random_columns(random, rows, categories=6):
    """One column of each kind that the kernels search in its own way, some with blanks."""
    columns = {
        "smooth": random.normal(size=rows).tolist(),
        "tied": (random.integers(0, 12, rows) / 4).tolist(),
        "few": random.integers(-2, 4, rows).astype(float).tolist(),
        "far": (random.integers(0, 9, rows) * 1000.0).tolist(),
        "text": [f"c{code}" for code in random.integers(0, categories, rows)],
    }
    for name, values in columns.items():
        for row in np.flatnonzero(random.random(rows) < random.choice([0, 0, 0.1, 0.5])):
            values[row] = None if name == "text" else math.nan
    return columns


def random_answers(random, columns, classes):
    """Answers that depend noisily on the columns. With no classes, they are numbers."""
    signal = sum(
        random.normal() * np.array([0.7 if is_blank(v) else hash_of(v) for v in values])
        for values in columns.values()
    )
    numbers = signal + random.normal(size=len(signal))
    if not classes:
        return numbers.tolist()
    edges = np.quantile(numbers, np.sort(random.random(classes - 1)))
    return [f"k{code}" for code in np.searchsorted(edges, numbers)]


def hash_of(value):
    return math.sin(3 * int(value[1:])) if isinstance(value, str) else math.tanh(value)


def assert_best_question(columns, rows, groups, answers, weights, criterion, min_leaf, multiway):
    """A node's `groups` gain as much as any can. A leaf has none, and nothing left to gain."""
    best = best_gain(columns, rows, answers, weights, criterion, min_leaf, multiway)
    if groups:
        assert gain(groups, answers, weights, criterion) == pytest.approx(best, abs=1e-9)
        assert min(map(len, groups)) >= min_leaf
    else:
        assert best is None or len({answers[row] for row in rows}) == 1
