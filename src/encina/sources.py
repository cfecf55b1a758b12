"""Where the rows are: in memory or on a Dask cluster. This is the one place that chooses."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from encina import table as tables
from encina.errors import EncinaError, Option
from encina.model.diagnostics import RankedSplits
from encina.model.discretion import sensitive_asked
from encina.model.model import Model
from encina.model.review import Review
from encina.model.statistics import Metrics
from encina.options import Options, Reading
from encina.predict.drift import Drift, doubts
from encina.runtime import notices
from encina.runtime.language import _
from encina.table import Table
from encina.table.conditions import Expression, asked_expressions, read_expression

if TYPE_CHECKING:
    from encina.distributed.pieces import Divided
    from encina.learn.backend import Backend
    from encina.learn.pins import Pins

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
    def evaluate(self, model: Model, top: int | None, by: str | None, listed: Any) -> Review:
        """`listed` is a table that `predict` wrote earlier."""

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
        unsized = replace(options, use=use, prune=False, assess=False)
        with self.prepared(unsized, asked) as (data, table):
            rows, criterion = data, data.dataset.criterion
            if criterion.textbook and options.prune:  # it offers what a default tree may ask
                rows = data.with_criterion(replace(criterion, textbook=False))
            return rank(rows.root(), table, asked, along=column is not None)

    def fit(self, options: Options) -> Model:
        from encina.learn.fit import fit

        with self._pinned(options) as (data, pins):
            model = fit(data, pins)
        if model.diagnostics.unseen is None or not (names := sensitive_asked(model)):
            return model
        first = None if model.features[model.used[0]].name in names else options.first
        other = self._unseen_score(replace(options, ignore=(*options.ignore, *names), first=first))
        return replace(
            model, diagnostics=replace(model.diagnostics, unseen_without_sensitive=other)
        )

    def _unseen_score(self, options: Options) -> Metrics | None:
        """None if the options leave nothing to learn from. The table's notes are not said again."""
        from encina.learn.evaluation import unseen_score

        with ExitStack() as stack:
            try:
                with notices.collected():
                    data, pins = stack.enter_context(self._pinned(options))
            except EncinaError:
                return None
            return unseen_score(data, pins)

    @contextmanager
    def _pinned(self, options: Options) -> Iterator[tuple["Backend", "Pins"]]:
        from encina.learn.pins import check_pin, read_pin

        asked = [] if options.first is None else [read_expression(options.first, self.headings())]
        with self.prepared(options, asked) as (data, table):
            if not asked:
                yield data, {}
                return
            first = read_pin(asked[0], table, data.root())
            check_pin(first, data.root())
            yield data, {(): first}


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

    def evaluate(self, model: Model, top: int | None, by: str | None, listed: Any) -> Review:
        from encina.learn.weights import counted
        from encina.predict.review import read_list, review

        table = counted(self.table, model.diagnostics.set_aside)
        return review(model, table, top, by, None if listed is None else read_list(listed))

    def map(self, function: Callable[[Table], Any]) -> Any:
        return function(self.table)


@dataclass(frozen=True)
class OnCluster(Source):
    source: Any
    reading: Reading

    @cached_property
    def _divided(self) -> "Divided":
        from encina.distributed.outline import divide

        return divide(self.source, self.reading)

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

    def evaluate(self, model: Model, top: int | None, by: str | None, listed: Any) -> Review:
        from encina import distributed

        for name, value in {"top": top, "by": by, "listed": listed}.items():
            if value is not None:
                raise EncinaError(_("{option} does not work on a cluster."), option=Option(name))
        return Review(**vars(distributed.evaluate(model, self.source, self.reading)))

    def map(self, function: Callable[[Table], Any]) -> Any:
        from encina import distributed

        return distributed.map_rows(self.source, self.reading, function)


def open_source(
    source: Any, reading: Reading, *, cluster: bool = False, echo: bool = False
) -> Source:
    """`echo` says that the table's own columns will be written out again."""
    if cluster or hasattr(type(source), "__dask_graph__"):
        return OnCluster(source, reading)
    return InMemory(tables.read(source, reading, echo=echo))
