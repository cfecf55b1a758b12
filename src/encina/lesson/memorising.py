"""Ever deeper trees, scored on the rows that they saw and on rows kept back."""

from dataclasses import dataclass, replace
from random import Random

from encina.errors import EncinaError
from encina.model.model import Model
from encina.options import Options
from encina.predict.scoring import evaluate
from encina.sources import InMemory
from encina.table import Table

FEWEST_ROWS, MOST_ROWS = 90, 360
DEPTHS = (1, 2, 3, 5, None)
TRIES = 12
# The deepest tree must lose this share of the unseen rows, or there is nothing to notice.
CLEAR_FALL = 0.04


@dataclass(frozen=True)
class DepthTrial:
    depth: int
    leaves: int
    right_seen: int
    right_unseen: int


@dataclass(frozen=True)
class Memorising:
    table: Table
    options: Options
    seen: Table
    unseen: Table
    trials: tuple[DepthTrial, ...]

    @property
    def best(self) -> DepthTrial:
        """The smallest of the trees that do best on unseen rows."""
        return max(self.trials, key=lambda trial: trial.right_unseen)

    @property
    def good_depths(self) -> list[int]:
        """The best, and any other that comes too close to it to be called wrong."""
        enough = self.best.right_unseen - CLEAR_FALL / 2 * self.unseen.rows
        return [trial.depth for trial in self.trials if trial.right_unseen >= enough]

    @property
    def plain_to_see(self) -> bool:
        deepest = self.trials[-1]
        return (
            len(self.trials) >= 4
            and self.best.right_unseen - deepest.right_unseen >= CLEAR_FALL * self.unseen.rows
            and deepest.right_seen > max(trial.right_seen for trial in self.trials[:-1])
            and len(self.good_depths) <= 2
        )


def memorising(
    table: Table, options: Options, random: Random, share_seen: float = 2 / 3
) -> Memorising | None:
    """A division of the rows on which memorising is plain to see, if a few tries find one."""
    if table.rows < FEWEST_ROWS:
        return None
    for _try in range(TRIES):
        rows = random.sample(range(table.rows), min(table.rows, MOST_ROWS))
        cut = round(share_seen * len(rows))
        seen, unseen = table.take(rows[:cut]), table.take(rows[cut:])
        try:
            trials = {trial.depth: trial for trial in _trials(options, seen, unseen)}
        except EncinaError:
            continue  # this draw missed a rare label, or every value of a sparse column
        found = Memorising(table, options, seen, unseen, tuple(trials.values()))
        if found.plain_to_see:
            return found
    return None


def _trials(options: Options, seen: Table, unseen: Table) -> list[DepthTrial]:
    options = replace(options, prune=False, assess=False)
    models = [InMemory(seen).fit(replace(options, max_depth=depth)) for depth in DEPTHS]
    return [
        DepthTrial(m.depth, m.n_leaves, rows_right(m, seen), rows_right(m, unseen)) for m in models
    ]


def rows_right(model: Model, table: Table) -> int:
    score = evaluate(model, table)
    return sum(row[position] for position, row in enumerate(score.confusion))
