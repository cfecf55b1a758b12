"""Where the rows are: in memory or on a Dask cluster. This is the one place that chooses."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from encina import table as tables
from encina.evidence import Ranked, Score
from encina.learn import apply
from encina.learn.doubts import Doubt, doubts
from encina.model import Model
from encina.options import Options, Reading

Thresholds = Sequence[str | int | float]


@dataclass(frozen=True)
class InMemory:
    table: tables.Table

    def find(self, name: str) -> str | None:
        return self.table.find(name)

    def rank(
        self, options: Options, ask: Sequence[str], column: str | None, thresholds: Thresholds
    ) -> Ranked:
        from encina.learn.rank import rank

        return rank(self.table, options, ask, column, thresholds)

    def fit(self, options: Options) -> Model:
        from encina.learn.fit import fit

        return fit(self.table, options)

    def doubts(self, model: Model) -> list[Doubt]:
        return doubts(model, self.table)

    def evaluate(self, model: Model) -> Score:
        return apply.evaluate(model, self.table)

    def map(self, function: Callable[[tables.Table], Any]) -> Any:
        return function(self.table)


@dataclass(frozen=True)
class OnCluster:
    source: Any
    reading: Reading

    def find(self, name: str) -> str | None:
        """The names are not known before the work starts."""
        return None

    def rank(
        self, options: Options, ask: Sequence[str], column: str | None, thresholds: Thresholds
    ) -> Ranked:
        from encina import distributed

        return distributed.rank(self.source, self.reading, options, ask, column, thresholds)

    def fit(self, options: Options) -> Model:
        from encina import distributed

        return distributed.fit(self.source, self.reading, options)

    def doubts(self, model: Model) -> list[Doubt]:
        """They come with the work itself, which spares a pass over the table."""
        return []

    def evaluate(self, model: Model) -> Score:
        from encina import distributed

        return distributed.evaluate(model, self.source, self.reading)

    def map(self, function: Callable[[tables.Table], Any]) -> Any:
        from encina import distributed

        return distributed.map_rows(self.source, self.reading, function)


Source = InMemory | OnCluster


def open_source(
    source: Any, reading: Reading, *, cluster: bool = False, echo: bool = False
) -> Source:
    """`echo` says that the table's own columns will be written out again."""
    if cluster or hasattr(type(source), "__dask_graph__"):
        return OnCluster(source, reading)
    return InMemory(tables.read(source, reading, echo=echo))
