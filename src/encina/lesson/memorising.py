"""Ever deeper trees, scored on the rows that they saw and on rows kept back."""

from dataclasses import dataclass, replace
from random import Random

from encina.errors import EncinaError
from encina.lesson.material import Material
from encina.model.model import Model
from encina.predict.scoring import evaluate
from encina.sources import InMemory
from encina.table import Table

FEWEST_ROWS, MOST_ROWS = 90, 360
DEPTHS = (1, 2, 3, 5, None)
TRIES = 12
# The deepest tree must lose this share of the unseen rows, or there is nothing to notice.
CLEAR_FALL = 0.04


@dataclass(frozen=True)
class Trial:
    depth: int
    leaves: int
    right_seen: int
    right_unseen: int


@dataclass(frozen=True)
class Memorising:
    material: Material
    seen: int
    unseen: int
    trials: tuple[Trial, ...]

    @property
    def best(self) -> Trial:
        """The smallest of the trees that do best on unseen rows."""
        return max(self.trials, key=lambda trial: trial.right_unseen)

    @property
    def good_depths(self) -> list[int]:
        """The best, and any other that comes too close to it to be called wrong."""
        enough = self.best.right_unseen - CLEAR_FALL / 2 * self.unseen
        return [trial.depth for trial in self.trials if trial.right_unseen >= enough]

    @property
    def plain_to_see(self) -> bool:
        deepest = self.trials[-1]
        return (
            len(self.trials) >= 4
            and self.best.right_unseen - deepest.right_unseen >= CLEAR_FALL * self.unseen
            and deepest.right_seen > max(trial.right_seen for trial in self.trials[:-1])
            and len(self.good_depths) <= 2
        )


def memorising(material: Material, random: Random) -> Memorising | None:
    """A division of the rows on which memorising is plain to see, if a few tries find one."""
    total = len(material.labelled)
    if total < FEWEST_ROWS:
        return None
    for _try in range(TRIES):
        rows = material.labelled[random.sample(range(total), min(total, MOST_ROWS))]
        cut = 2 * len(rows) // 3
        seen, unseen = material.table.take(rows[:cut]), material.table.take(rows[cut:])
        try:
            trials = {trial.depth: trial for trial in _trials(material, seen, unseen)}
        except EncinaError:
            continue  # this draw missed a rare label, or every value of a sparse column
        found = Memorising(material, seen.rows, unseen.rows, tuple(trials.values()))
        if found.plain_to_see:
            return found
    return None


def _trials(material: Material, seen: Table, unseen: Table) -> list[Trial]:
    options = replace(material.options, prune=False, assess=False)
    models = [InMemory(seen).fit(replace(options, max_depth=depth)) for depth in DEPTHS]
    return [Trial(m.depth, m.n_leaves, _right(m, seen), _right(m, unseen)) for m in models]


def _right(model: Model, table: Table) -> int:
    score = evaluate(model, table)
    return sum(row[position] for position, row in enumerate(score.confusion))
