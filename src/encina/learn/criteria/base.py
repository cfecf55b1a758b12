"""The contract between a kind of target and growth, pruning and evaluation."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from encina.kernels.criteria.base import KernelCriterion
from encina.kernels.trees.pruning import add_upward
from encina.model.arrays import STATS, Floats, Ints, Records, TreeArrays
from encina.model.schema import Target
from encina.model.splits import Split
from encina.model.statistics import Metrics, NodeStats, ScoredSplit


class Targets(NamedTuple):
    """Some rows' true answers and weights, in a criterion's working units."""

    values: NDArray[Any]  # class positions, or numbers divided by `Criterion.scale`
    weights: Floats | None = None  # divided by `Criterion.weight_scale`; None if all are equal

    @property
    def leading(self) -> NDArray[Any]:
        """The values; with several outputs, the first one's."""
        return self.values if self.values.ndim == 1 else self.values[:, 0]

    def take(self, rows: NDArray[np.integer]) -> Targets:
        return Targets(self.values[rows], None if self.weights is None else self.weights[rows])


class SizeRule(NamedTuple):
    """How held-out losses choose a tree's size."""

    octaves: float  # of alpha, over which the loss is smoothed
    given_up: float  # the standard errors of loss that a smaller tree may cost
    clearly: float  # those by which a tree must beat a bare root, if its first split may be chance
    bit_price: float  # the loss that a split is charged for each bit of `Dataset.penalties`
    slight: float = 0.0  # a leaf that saves less loss than this may be one stray row's doing


@dataclass(frozen=True, eq=False)
class Criterion(ABC):
    """It holds no rows, only working units chosen so that no sum can overflow or vanish.

    Its *sums* of some rows start as the kernels' do, and those of separate rows can be added.
    Methods that take a tree give one value for each node, as if it were a leaf.
    """

    target: Target
    name: str
    weighted: bool = False
    weight_scale: float = 1.0  # the mean weight
    inflation: float = 1.0  # the mean squared weight: how much weights inflate chance gains
    scale: float = 1.0
    centre: float = 0.0  # what deviations are measured from
    bounds: tuple[float, float] | None = None  # what its sums and kernels cap numbers at

    textbook: bool = False  # whether its trees are to be scikit-learn's, as unpruned ones are

    size_rule: ClassVar[SizeRule]
    squared: ClassVar[bool] = False  # whether its costs are in the square of the target's unit
    median: ClassVar[bool] = False  # as in `Target`

    @property
    def classes(self) -> int:
        return len(self.target.classes)

    @property
    def kernel_width(self) -> int:
        """The length of the kernels' sums."""
        return STATS + max(self.classes, 2)

    @property
    def cost_scale(self) -> float:
        """This times `scale` turns a cost into the target's own units."""
        return self.scale if self.squared else 1.0

    def fitted(self, values: NDArray[Any], weights: Floats | None) -> tuple[Self, Targets]:
        """The criterion in working units that suit these rows, and the rows in those units."""
        if weights is not None:
            # Rounding would make a group of rows far lighter than this weigh nothing.
            heaviest = float(weights.max())
            relative = np.maximum(weights / heaviest, 1e-150)
            mean = float(relative.sum()) / len(relative)
            weights = None if relative.min() == 1 else relative / mean
            self = replace(
                self,
                weighted=weights is not None,
                weight_scale=heaviest * mean,
                inflation=float(np.square(relative).sum()) / len(relative) / mean**2,
            )
        criterion, values = self.rescaled(values)
        return criterion, Targets(values, weights)

    def score(self, split: Split, branches: Floats) -> ScoredSplit:
        """Score a split from the sums of its branches."""
        groups = [*map(self.stats, branches)]
        return ScoredSplit.of(split, self.stats(branches.sum(axis=0)), groups, self.name)

    def capped(self, values: NDArray[Any]) -> NDArray[Any]:
        return values if self.bounds is None else values.clip(*self.bounds)

    @property
    def summed_kernel(self) -> KernelCriterion:
        """A kernel for sums made elsewhere. As if weighted, it needs no table of logarithms."""
        return self.kernel(Targets(self.rescaled(np.zeros(1))[1], np.empty(0)))

    @abstractmethod
    def rescaled(self, values: NDArray[Any]) -> tuple[Self, NDArray[Any]]:
        """`fitted`, for the answers alone."""

    @abstractmethod
    def known(self, answers: NDArray[Any]) -> NDArray[np.bool_]:
        """Which rows' answers are not blank."""

    # Sums

    @property
    @abstractmethod
    def width(self) -> int:
        """The length of its sums."""

    @abstractmethod
    def kernel(self, targets: Targets) -> KernelCriterion: ...

    @abstractmethod
    def sums(self, targets: Targets, groups: NDArray[np.integer], count: int) -> Floats:
        """[group, sums] for `count` groups, where row `i` is in `groups[i]`."""

    def node_sums(self, targets: Targets, leaves: Ints, tree: TreeArrays) -> Floats:
        """[node, sums] of the rows that pass through each node, given where they end."""
        sums = self.sums(targets, leaves, len(tree.nodes))
        add_upward(tree.nodes, sums)
        return sums

    @abstractmethod
    def kernel_sums(self, sums: Floats, means: Floats) -> Floats:
        """Groups' sums as the kernels keep them: a number's deviations are from `means`."""

    @abstractmethod
    def describe(self, nodes: Records, sums: Floats) -> None:
        """Fill in nodes' means and costs from histograms' sums. A pure one costs exactly 0."""

    @abstractmethod
    def stats(self, sums: Floats) -> NodeStats:
        """One group's sums, in the user's units."""

    @abstractmethod
    def evidence_bits(self, scored: ScoredSplit, parent: NodeStats) -> float:
        """A split's log-likelihood ratio against no difference, in bits."""

    def rarity(self, sums: Floats) -> float:
        """From a node's sums, the share of the cases that a list by risk should find."""
        return 1.0

    # Leaf values

    @abstractmethod
    def estimates(self, tree: TreeArrays, shrinkage: float) -> Floats:
        """[node, class] probabilities, or [node, 1] numbers."""

    def shared(self, means: Floats) -> Floats:
        """Groups' means or medians as a tree keeps them, where none may be one row's own value."""
        return means

    @abstractmethod
    def answers(self, estimates: Floats) -> NDArray[Any]:
        """Class positions, or numbers."""

    # Losses

    @abstractmethod
    def errors(self, tree: TreeArrays) -> Floats:
        """The cost of the wrong answers on the training rows."""

    def costs(self, tree: TreeArrays) -> Floats:
        """Its own impurity times the weight, in a tree that `alternatives` may have grown."""
        return tree.nodes["cost"]

    def pruning_losses(self, tree: TreeArrays) -> Floats:
        """What cost-complexity pruning lowers."""
        return self.errors(tree)

    def lookahead_losses(self, tree: TreeArrays) -> Floats:
        """What looking ahead lowers. It must not depend on which impurity grew the tree."""
        return self.errors(tree)

    def alternatives(self) -> list[Self]:
        """Other criteria whose trees looking ahead should try."""
        return []

    @abstractmethod
    def row_loss(self, tree: TreeArrays) -> float:
        """The size of the loss that one row can bring."""

    @abstractmethod
    def held_out_losses(self, tree: TreeArrays, held: Floats) -> list[Floats]:
        """From held-out rows' sums at each node, the lines of a `sizing.LossCurve`."""

    @abstractmethod
    def depth_losses(self, tree: TreeArrays, held: Floats) -> tuple[Floats, Floats]:
        """The loss that scores zero, and each node's loss; both as (seen, held out)."""

    # The metric

    @abstractmethod
    def tally(self, actual: Targets, predicted: NDArray[Any]) -> Floats:
        """All that `metrics` needs to know of some rows. Tallies of separate rows can be added."""

    @abstractmethod
    def metrics(self, tally: Floats, method: str) -> Metrics: ...


def scale_of(values: Floats) -> float:
    """A power of two that brings extreme values into a safe range. It changes no digit."""
    exponent = math.frexp(float(np.abs(values).max()))[1] - 1
    return 1.0 if abs(exponent) < 64 else math.ldexp(1.0, exponent)


def weight_powers(targets: Targets) -> tuple[NDArray[Any], Floats, Floats]:
    """What the three lines of a tally are weighed by: rows, weights and squared weights."""
    weights = np.ones(len(targets.values)) if targets.weights is None else targets.weights
    return weights > 0, weights, weights * weights
