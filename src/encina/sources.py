"""Where the rows are: in memory or on a Dask cluster. This is the one place that chooses."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from encina import table as tables
from encina.model.diagnostics import RankedSplits
from encina.model.model import Model
from encina.model.statistics import Metrics
from encina.options import Options, Reading
from encina.predict import routing
from encina.predict.drift import Drift, doubts

Thresholds = Sequence[str | int | float]


@dataclass(frozen=True)
class InMemory:
    table: tables.Table

    def find(self, name: str) -> str | None:
        return self.table.find(name)

    def rank(
        self, options: Options, ask: Sequence[str], column: str | None, thresholds: Thresholds
    ) -> RankedSplits:
        from encina.learn.ranker import rank

        return rank(self.table, options, ask, column, thresholds)

    def fit(self, options: Options) -> Model:
        from encina.learn.fit import fit

        return fit(self.table, options)

    def doubts(self, model: Model) -> list[Drift]:
        return doubts(model, self.table)

    def evaluate(self, model: Model) -> Metrics:
        return routing.evaluate(model, self.table)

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
    ) -> RankedSplits:
        from encina import distributed

        return distributed.rank(self.source, self.reading, options, ask, column, thresholds)

    def fit(self, options: Options) -> Model:
        from encina import distributed

        return distributed.fit(self.source, self.reading, options)

    def doubts(self, model: Model) -> list[Drift]:
        """They come with the work itself, which spares a pass over the table."""
        return []

    def evaluate(self, model: Model) -> Metrics:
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
