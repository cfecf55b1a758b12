"""The table that everyone builds a tree on, and how each tree does on the hidden rows."""

from dataclasses import dataclass
from functools import cached_property
from random import Random
from statistics import fmean
from typing import Any

import numpy as np

from encina.api import grow
from encina.builder import Builder
from encina.lesson.anonymity import in_crowds
from encina.lesson.material import MOST_COLUMNS, Material, cells_of
from encina.lesson.memorising import memorising, rows_right
from encina.lesson.sheets import ExampleMaterial
from encina.model import saved
from encina.options import Options
from encina.runtime.language import current
from encina.table import Table, read
from encina.tree import Tree
from encina.views.summaries.wording import class_text

Cells = dict[str, list[int | float | str | None]]

# Few rows are soon memorised by hand, and many hidden ones give a steady score.
_SHARE_SEEN = 1 / 3
_TRIES = 16


@dataclass(frozen=True)
class Contest:
    seen: Cells
    hidden: Cells
    target: str
    flag: str | None
    criterion: str
    simulated: bool
    # Saved trees: Encina's own, and one that asks until every leaf is pure.
    automatic: str
    memoriser: str


@dataclass(frozen=True)
class Entry:
    """One tree's size, and its shares of right answers."""

    leaves: int
    seen: float
    hidden: float


class Judge:
    """Builders are given the seen rows alone, so no page of theirs can tell of the others."""

    def __init__(self, contest: Contest) -> None:
        self.contest = contest
        self._options = _keywords(contest.seen, contest.target, contest.flag, contest.criterion)
        self._entries: dict[str, Entry] = {}

    @cached_property
    def seen(self) -> Table:
        return read(self.contest.seen)

    @cached_property
    def hidden(self) -> Table:
        return read(self.contest.hidden)

    def builder(self, tree: str | None) -> Builder:
        return Builder(self.seen, tree=Tree(saved.loads(tree)) if tree else None, **self._options)

    def entry(self, tree: str) -> Entry:
        if tree not in self._entries:
            model = saved.loads(tree)
            shares = (rows_right(model, rows) / rows.rows for rows in (self.seen, self.hidden))
            self._entries[tree] = Entry(model.n_leaves, *shares)
        return self._entries[tree]


def contest_for(material: Material) -> Contest:
    """On the teacher's table, if what may be shown of it can be memorised; else on an example."""
    found = _drawn(material, Random(material.options.seed))
    random = Random(material.options.seed)
    while found is None:
        pupils = ExampleMaterial(material.options.criterion)
        found = _drawn(pupils["students" if current() == "es" else "pupils"], random)
    return found


def _drawn(material: Material, random: Random) -> Contest | None:
    """Of a few divisions of the rows, that on which the larger trees lose most."""
    cells, target = _anonymous(material), material.pool.target
    if cells is None:
        return None
    name, criterion = target.feature.name, material.options.criterion
    flag = None if target.flag is None else class_text(target, target.flag)
    keywords = _keywords(cells, name, flag, criterion)
    best, most_lost, rows = None, 0.0, read(cells)
    for _try in range(_TRIES):
        found = memorising(rows, Options(**keywords), random, _SHARE_SEEN)
        if found is None:
            break
        # Few pupils get as far as the memoriser, so trees of middling depth must lose too.
        right = [trial.right_unseen for trial in found.trials]
        small, large = max(right[:3]), fmean(right[2:])
        if small - large <= most_lost:
            continue
        seen, hidden = (part.frame.to_dict(as_series=False) for part in (found.seen, found.unseen))
        own, deep = (grow(seen, **keywords, assess=False, prune=one).model for one in (True, False))
        own_right, deep_right = (rows_right(tree, found.unseen) for tree in (own, deep))
        lost = min(small, own_right) - max(large, deep_right)
        if lost > most_lost:
            trees = saved.dumps(own), saved.dumps(deep)
            best = Contest(seen, hidden, name, flag, criterion, material.simulated, *trees)
            most_lost = lost
    return best


def _anonymous(material: Material) -> Cells | None:
    """An example's rows are nobody's. Any other row is shown only if others are just like it."""
    target, outcomes = material.target, material.outcomes
    labels = [class_text(target, at) for at in range(len(target.classes))]
    usable = np.isin(outcomes, [labels.index(label) for label in material.pool.labels])
    if material.table.example is not None:
        columns = material.table.columns(material.options.use)
    elif crowds := in_crowds(material.columns, outcomes, usable, MOST_COLUMNS, with_label=False):
        columns, usable = crowds.columns, crowds.rows
    else:
        return None
    found = np.flatnonzero(usable)
    rows = np.random.default_rng(material.options.seed).permutation(found)[:2000].tolist()
    cells: Cells = {}
    for column in sorted(columns, key=lambda one: material.table.names.index(one.name)):
        pairs = zip(cells_of(column, rows), column.is_blank()[rows], strict=True)
        cells[column.name] = [None if blank else value for value, blank in pairs]
    return cells | {target.feature.name: [labels[at] for at in outcomes[rows]]}


def _keywords(cells: Cells, target: str, flag: str | None, criterion: str) -> dict[str, Any]:
    columns = [name for name in cells if name != target]
    texts = [name for name in columns if any(isinstance(cell, str) for cell in cells[name])]
    chosen = {"target": target, "task": "classification", "flag": flag, "criterion": criterion}
    # The rows were shuffled, and those that rounding made alike are no copies.
    return chosen | {"use": columns, "categorical": texts, "shuffle": True, "n_jobs": 1}
