"""Small trees for the tests of pictures and reports, and what a browser measures in them."""

from functools import cache

import numpy as np

from encina.options import Options
from encina.sources import InMemory
from encina.table import read

AWKWARD_COLUMN = 'R&D <5% "net"'
AWKWARD_CLASSES = ("<15", "a,b", "dir\\")
HOSTILE = ("</script><script>alert(1)</script>", '<img src=x onerror="alert(2)">', "<!--</style>")


def grown(columns, target="y", **options):
    return InMemory(read(columns)).fit(Options(target=target, **options))


def textbook(columns, **options):
    return grown(columns, **{"prune": False, "assess": False, **options})


def pupils(rows=300):
    """Simulated pupils, whose final mark follows their first and their absences."""
    random = np.random.default_rng(3)
    first, absences = random.integers(0, 21, rows), random.integers(0, 30, rows)
    return {
        "name": [f"Pupil-{row:04}" for row in range(rows)],
        "first": first,
        "absences": absences,
        "bus": random.choice(["north", "south", "east"], rows).tolist(),
        "final": np.round(first - 6 * (absences > 15) + random.normal(3, 2, rows), 1),
    }


@cache
def tutors_tree(**options):
    return grown(pupils(), "final<10", **options)


@cache
def numeric_tree():
    return grown(pupils(), "final")


@cache
def awkward_tree():
    return textbook({AWKWARD_COLUMN: [1, 1, 5, 5, 9, 9], "y": sorted(AWKWARD_CLASSES * 2)})


def hostile_columns():
    script, image, comment = HOSTILE
    return {
        script: [image, image, comment, comment] * 20,
        image: [1, 1, 2, 3] * 20,
        "bell\x07\u202e": [0] * 80,
        comment: [script, script, image, image] * 20,
    }


@cache
def noisy_tree(leaves, classes=2):
    random = np.random.default_rng(0)
    rows = 6 * leaves
    columns = {f"measure {name}": random.integers(0, 99, rows) for name in "abcdef"}
    labels = [chr(ord("A") + code) for code in random.integers(0, classes, rows)]
    return textbook(columns | {"y": labels}, max_leaf_nodes=leaves)


@cache
def wordy_tree():
    """Long names in several scripts, and questions that list many categories."""
    random = np.random.default_rng(1)
    towns = random.integers(0, 46, 900)
    hours, marks = random.integers(0, 9, (2, 900))
    classes = ["WWW MMM needs much more support " * 2, "合格の見込みが非常に高い生徒", "Отлично"]
    return textbook(
        {
            "town": [f"Villanueva del Río {town}" for town in towns],
            "Hours_of_study_at_home_in_a_normal_week_" * 2: hours,
            "前学期の期末試験における数学の得点と評価": marks,
            "y": [classes[code] for code in (towns % 2) + (hours + marks > 8)],
        },
        max_leaf_nodes=9,
    )


@cache
def multiway_tree(branches):
    shops = [f"shop number {row % branches}" for row in range(4 * branches)]
    labels = [chr(ord("A") + row % branches % 26) for row in range(4 * branches)]
    return textbook({"shop": shops, "y": labels}, multiway=True, use="shop")


@cache
def chain_tree(rows=5000):
    steps = np.random.default_rng(0).uniform(0.5, 2, rows)
    return textbook({"x": np.cumsum(steps), "y": ["a", "b"] * (rows // 2)})


def spilt_text(page):
    """The lines of text that leave their box, their label or their picture."""
    return page.eval_on_selector_all(
        "svg text",
        """lines => lines.filter(line => {
          const frame = line.parentNode.querySelector(':scope > rect[data-part]');
          const room = (frame ?? line.ownerSVGElement).getBoundingClientRect();
          const used = line.getBoundingClientRect(), middle = (used.top + used.bottom) / 2;
          return used.left < room.left - 1 || used.right > room.right + 1
            || middle < room.top + 3 || middle > room.bottom - 3;
        }).map(line => line.textContent)""",
    )
