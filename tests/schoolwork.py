"""Made-up tables for the lesson's tests, and a pupil's arithmetic that uses nothing of Encina's."""

import math
from collections import Counter
from random import Random

from encina.lesson.plan import SheetPlan
from encina.lesson.sheets import make_sheets
from encina.options import Options
from encina.table import read


def entropy(labels):
    shares = [count / len(labels) for count in Counter(labels).values()]
    return -sum(share * math.log2(share) for share in shares) + 0.0


def gini(labels):
    return 1 - sum((count / len(labels)) ** 2 for count in Counter(labels).values())


def groups_of(values, labels, threshold=None):
    """Each answer's labels. A threshold's answers are True and False."""
    groups = {}
    for value, label in zip(values, labels, strict=True):
        groups.setdefault(value if threshold is None else value >= threshold, []).append(label)
    return groups


def gain(values, labels, threshold=None, mixture=entropy):
    groups = groups_of(values, labels, threshold).values()
    return mixture(labels) - sum(len(group) * mixture(group) for group in groups) / len(labels)


def pupils(rows=150, labels=("fail", "pass"), seed=0):
    """Two numbers and two categories that follow the result loosely."""
    random = Random(seed)
    levels = [row % len(labels) for row in range(rows)]

    def follows(names):
        return [
            names[level % 2] if random.random() < 0.5 else random.choice(names) for level in levels
        ]

    return {
        "mark": [round(random.gauss(4 + 1.8 * level, 1.4), 1) for level in levels],
        "absences": [max(0, round(random.gauss(9 - 2 * level, 4))) for level in levels],
        "homework": follows(["late", "done"]),
        "seat": follows(["back", "front", "middle"]),
        "result": [labels[level] for level in levels],
    }


def only(table, *names):
    return {name: table[name] for name in (*names, "result")}


def sheets_of(table, rows=None, versions=1, target="result", exercises=("all",), **options):
    plan = SheetPlan(rows, versions, exercises)
    return make_sheets(read(table), Options(target=target, **options), plan)


def usual_sheet(exercises=("all",)):
    return sheets_of("example:lesson", target=None, exercises=exercises)[0]
