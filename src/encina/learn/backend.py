"""What learning asks of a set of rows, wherever they are kept."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

from numpy.typing import NDArray

from encina.kernels.arrays import GrowthParams
from encina.learn import stops
from encina.learn.criteria import Criterion
from encina.learn.cross_validation import CrossValidator, FoldPlan
from encina.learn.dataset import Dataset
from encina.learn.node_data import NodeData
from encina.learn.pins import Pins
from encina.learn.row_sample import RowSample
from encina.model.arrays import Floats, TreeArrays
from encina.model.schema import Feature
from encina.runtime.threads import ThreadPool


@dataclass(frozen=True, eq=False)
class Backend(ABC):
    """Some or all of a dataset's rows."""

    dataset: Dataset
    validator: CrossValidator
    pool: ThreadPool

    @property
    @abstractmethod
    def rows(self) -> int: ...

    @abstractmethod
    def folds(self, plan: FoldPlan) -> list[tuple[Self, Self]]:
        """The training and held-out rows of each fold; none if the rows cannot be divided."""

    def hold_out(self, share: float) -> tuple[Self, Self] | None:
        """The rows to learn from, and about `share` to keep back, dealt as folds are."""
        return next(iter(self.folds(FoldPlan("holdout", 1 / share, outer=True))), None)

    @abstractmethod
    def with_criterion(self, criterion: Criterion) -> Self:
        """The same rows, summed by another criterion with the same units."""

    @abstractmethod
    def root(self) -> NodeData: ...

    @abstractmethod
    def nodes(self, tree: TreeArrays, count: int) -> Iterator[tuple[int, NodeData]]:
        """The rows at a grown tree's root, and at up to `count` of its first splits.

        It may use the rows up, as growing with `last` does.
        """

    @abstractmethod
    def grow(self, params: GrowthParams, pins: Pins, *, last: bool = False) -> TreeArrays:
        """A whole tree, numbered level by level.

        With `last`, the caller will neither grow nor rate these rows again.
        """

    @abstractmethod
    def node_sums(self, tree: TreeArrays) -> Floats:
        """[node, sums] of the rows that pass through each node."""

    @abstractmethod
    def tally(self, tree: TreeArrays, answers: NDArray[Any]) -> Floats:
        """The `Criterion.tally` of each node's `answers`, by rows' own weights and not classes'."""

    @abstractmethod
    def sightings(self, tree: TreeArrays, columns: Sequence[int]) -> stops.Sightings:
        """Which categories of these columns the rows take to which leaves."""

    @abstractmethod
    def cluster_sums(self, tree: TreeArrays, answers: NDArray[Any]) -> Floats | None:
        """`intervals.cluster_sums` for the rows that belong together; None if none do."""

    @abstractmethod
    def sample(self, rates: Floats) -> RowSample:
        """The rows that are `picked` at these rates."""

    @abstractmethod
    def described_features(self, columns: Iterable[int]) -> Sequence[Feature]:
        """The features; at least those at `columns` with the range and blanks of their values."""

    def others(self, tree: TreeArrays) -> dict[int, list[int]]:
        """For each `Form.AMONG` node, the categories that these rows take down its `NO` branch."""
        columns = stops.grouped_columns(tree)
        features = self.dataset.encoding.features
        return stops.others_of(tree, self.sightings(tree, columns), features) if columns else {}
