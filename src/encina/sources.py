"""Where the rows are: in memory or on a Dask cluster. This is the one place that chooses."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from encina import table as tables
from encina.errors import EncinaError, Option
from encina.learn.expressions import Expression, asked_expressions, read_expression
from encina.model.diagnostics import RankedSplits
from encina.model.model import Model
from encina.model.statistics import Metrics
from encina.options import Options, Reading
from encina.predict.drift import Drift, doubts
from encina.runtime.language import _
from encina.table import Table

if TYPE_CHECKING:
    from encina.distributed.pieces import Divided
    from encina.learn.backend import Backend

# A backend, and a table that reads typed values as its columns would.
Prepared = tuple["Backend", Table]


class Source(ABC):
    @abstractmethod
    def headings(self) -> Table:
        """A table with at least the columns' names."""

    @abstractmethod
    def prepared(
        self, options: Options, asked: Sequence[Expression]
    ) -> AbstractContextManager[Prepared]:
        """The rows, ready to learn from and to be `asked` about."""

    @abstractmethod
    def doubts(self, model: Model) -> list[Drift]: ...

    @abstractmethod
    def evaluate(self, model: Model) -> Metrics: ...

    @abstractmethod
    def map(self, function: Callable[[Table], Any]) -> Any: ...

    def find(self, name: str) -> str | None:
        return self.headings().find(name)

    def rank(
        self,
        options: Options,
        ask: Sequence[str] = (),
        column: str | None = None,
        thresholds: Sequence[str | float] = (),
    ) -> RankedSplits:
        """Each column's best split; or the splits in `ask`; or thresholds along `column`."""
        from encina.learn.ranker import rank

        asked = asked_expressions(self.headings(), ask, column, thresholds)
        use = tuple(one.column for one in asked) or options.use
        with self.prepared(replace(options, use=use, prune=False, assess=False), asked) as (
            data,
            table,
        ):
            return rank(data.root(), table, asked, along=column is not None)

    def fit(self, options: Options) -> Model:
        from encina.learn.fit import fit
        from encina.learn.pins import check_pin, read_pin

        asked = [] if options.first is None else [read_expression(options.first, self.headings())]
        with self.prepared(options, asked) as (data, table):
            if not asked:
                return fit(data, {})
            first = read_pin(asked[0], table, data.root())
            check_pin(first, data.root())
            return fit(data, {(): first})


@dataclass(frozen=True)
class InMemory(Source):
    table: Table

    def headings(self) -> Table:
        return self.table

    @contextmanager
    def prepared(self, options: Options, asked: Sequence[Expression]) -> Iterator[Prepared]:
        from encina.learn.memory import pool_for
        from encina.learn.preparation import prepare

        table = self.table
        with pool_for(table.rows * len(table.names), options) as pool:
            yield prepare(table, options, pool, [one.column for one in asked]), table

    def doubts(self, model: Model) -> list[Drift]:
        return doubts(model, self.table)

    def evaluate(self, model: Model) -> Metrics:
        from encina.learn.weights import counted
        from encina.predict.scoring import evaluate

        return evaluate(model, counted(self.table, model.diagnostics.set_aside))

    def map(self, function: Callable[[Table], Any]) -> Any:
        return function(self.table)


@dataclass(frozen=True)
class OnCluster(Source):
    source: Any
    reading: Reading

    @cached_property
    def _divided(self) -> "Divided":
        from encina.distributed.pieces import Divided

        return Divided.of(self.source, self.reading)

    def headings(self) -> Table:
        from encina.distributed.outline import headings

        return headings(self._divided)

    @contextmanager
    def prepared(self, options: Options, asked: Sequence[Expression]) -> Iterator[Prepared]:
        from encina.distributed.loading import load

        yield load(self._divided, options, asked)

    def doubts(self, model: Model) -> list[Drift]:
        """They come with the work itself, which spares a pass over the table."""
        return []

    def evaluate(self, model: Model) -> Metrics:
        from encina import distributed

        return distributed.evaluate(model, self.source, self.reading)

    def map(self, function: Callable[[Table], Any]) -> Any:
        from encina import distributed

        return distributed.map_rows(self.source, self.reading, function)


def open_source(
    source: Any, reading: Reading, *, cluster: bool = False, echo: bool = False
) -> Source:
    """`echo` says that the table's own columns will be written out again."""
    if cluster or hasattr(type(source), "__dask_graph__"):
        if reading.where:
            message = _("{option} does not work on a Dask cluster. Pick the rows beforehand.")
            raise EncinaError(message, option=Option("where"))
        return OnCluster(source, reading)
    return InMemory(tables.read(source, reading, echo=echo))
