"""Some labelled rows, and what `rank` and `fit` make of them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from random import Random

from encina.lesson.measures import ENTROPY, Measure
from encina.model.diagnostics import RankedSplits
from encina.model.model import Model
from encina.model.schema import Target
from encina.model.splits import Split
from encina.model.statistics import ScoredSplit
from encina.options import Options
from encina.predict.routing import route
from encina.sources import InMemory
from encina.table import Table, read
from encina.views.summaries.steps import reading_order
from encina.views.summaries.wording import branch_text, class_text

Value = int | float | str
# Gains this close look the same at the three decimals that a sheet prints.
SAME_GAIN = 0.0005


@dataclass(frozen=True)
class Group:
    """How many of a group's rows have each label."""

    name: str
    counts: tuple[int, ...]
    measure: Measure = ENTROPY

    @property
    def rows(self) -> int:
        return sum(self.counts)

    @property
    def impurity(self) -> float:
        return self.measure.of(self.counts)

    @property
    def pure(self) -> bool:
        return max(self.counts) == self.rows


@dataclass(frozen=True)
class Working:
    """A scored question, with its groups in reading order and their counts in label order."""

    split: Split
    before: Group
    groups: tuple[Group, ...]
    after: float
    gain: float


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows without blanks. A category is the text that the sheet prints."""

    columns: Mapping[str, tuple[Value, ...]]
    target: Target
    outcomes: tuple[str, ...]  # each row's label, in words
    measure: Measure = ENTROPY

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """As the sheet lists them: a condition's yes comes first."""
        return self._classes[::-1] if self.target.condition else self._classes

    @property
    def everyone(self) -> Group:
        return Group("", tuple(map(self.outcomes.count, self.labels)), self.measure)

    def is_numeric(self, column: str) -> bool:
        return not isinstance(self.columns[column][0], str)

    def take(self, rows: Iterable[int]) -> Sample:
        rows = list(rows)
        columns = {name: tuple(cells[row] for row in rows) for name, cells in self.columns.items()}
        return replace(self, columns=columns, outcomes=tuple(self.outcomes[row] for row in rows))

    def shuffled(self, random: Random) -> Sample:
        return self.take(random.sample(range(len(self.outcomes)), len(self.outcomes)))

    def numbers(self, column: str) -> list[float]:
        return [value for value in self.columns[column] if not isinstance(value, str)]

    def relabelled(self, row: int, label: str) -> Sample:
        return replace(self, outcomes=(*self.outcomes[:row], label, *self.outcomes[row + 1 :]))

    def best_questions(self) -> list[Working]:
        """The best question of each column that divides the rows, best first."""
        if not self._varied or self.everyone.pure:
            return []
        return self._workings(InMemory(self._table).rank(self._options))

    def at_thresholds(self, column: str, thresholds: Iterable[float] = ()) -> list[Working]:
        """A numeric column at these thresholds, or at every one in ascending order."""
        ranked = InMemory(self._table).rank(
            self._options, column=column, thresholds=tuple(thresholds)
        )
        return self._workings(ranked)

    def asked(self, question: Split) -> Working:
        """A question that was found elsewhere, scored on these rows. It may leave one group."""
        cells = self.columns[question.column]
        if question.threshold is not None:
            cells = tuple(value >= question.threshold for value in self.numbers(question.column))
        if len(set(cells)) == 1:
            return Working(question, self.everyone, (self.everyone,), self.everyone.impurity, 0.0)
        if question.threshold is not None:
            return self.at_thresholds(question.column, [question.threshold])[0]
        options = replace(self._options, use=(question.column,))
        return self._workings(InMemory(self._table).rank(options))[0]

    def tree(self, depth: int) -> Model:
        """The textbook tree: the highest gain at every node."""
        options = replace(self._options, max_depth=depth, prune=False, assess=False)
        return replace(InMemory(self._table).fit(options), target=self.target)

    def rows_in(self, model: Model, leaf: int) -> list[int]:
        return [row for row, reached in enumerate(route(model, self._table)) if reached == leaf]

    @cached_property
    def _classes(self) -> tuple[str, ...]:
        return tuple(class_text(self.target, at) for at in range(len(self.target.classes)))

    @cached_property
    def _table(self) -> Table:
        positions = tuple(map(self._classes.index, self.outcomes))
        columns = {**self.columns, self.target.feature.name: positions}
        return read({name: list(cells) for name, cells in columns.items()})

    @cached_property
    def _varied(self) -> tuple[str, ...]:
        return tuple(name for name, cells in self.columns.items() if len(set(cells)) > 1)

    @property
    def _options(self) -> Options:
        # In so few rows a column can look like an identifier; `use` keeps it.
        return Options(
            target=self.target.feature.name,
            use=self._varied,
            categorical=tuple(name for name in self._varied if not self.is_numeric(name)),
            multiway=True,
            criterion=self.measure.criterion,
        )

    def _workings(self, ranked: RankedSplits) -> list[Working]:
        return [self._working(ranked, scored) for scored in ranked.questions]

    def _working(self, ranked: RankedSplits, scored: ScoredSplit) -> Working:
        groups = []
        for branch in reading_order(scored.split):
            found = dict(zip(ranked.target.classes, scored.groups[branch].counts, strict=True))
            counts = tuple(found.get(self._classes.index(label), 0) for label in self.labels)
            groups.append(Group(branch_text(scored.split, branch), counts, self.measure))
        after = max(self.everyone.impurity - scored.score, 0.0)
        return Working(scored.split, self.everyone, tuple(groups), after, scored.score)


def winners(workings: Iterable[Working]) -> list[Working]:
    """The question that gains most, and any that ties with it."""
    workings = list(workings)
    best = max(working.gain for working in workings)
    return [working for working in workings if working.gain > best - SAME_GAIN]
