"""Sums of rows, the gain of a split, and a tree's score. Gain is computed here and nowhere else."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from encina.model import impurity
from encina.model.schema import DType, Target
from encina.model.splits import Split

# The share of rows, riskiest first, that `Metrics.top_recall` is about.
TOP_SHARE = 0.1


@dataclass(frozen=True)
class NodeStats:
    """Some rows, summed."""

    rows: int
    weight: float  # equals `rows` without weights
    counts: tuple[int, ...] = ()  # rows of each class
    shares: tuple[float, ...] = ()  # each class's share of the weight
    entropy: float = 0.0  # bits; for a numeric target, its criterion's impurity
    gini: float = 0.0
    mean: float = 0.0  # of a numeric target; its median, if that is what it asks for
    inflation: float = 1.0  # how many of its unequally weighted rows are worth one
    spread: float = 0.0  # as in `arrays.NODE`

    @property
    def variance(self) -> float:
        return self.spread * self.spread or self.entropy

    @classmethod
    def of_classes(
        cls,
        counts: Sequence[float],
        weights: Sequence[float],
        weight_scale: float = 1.0,
        inflation: float = 1.0,
    ) -> NodeStats:
        """From each class's rows, and its weight in units of `weight_scale`."""
        weight = math.fsum(weights)
        return cls(
            rows=round(sum(counts)),
            weight=weight * weight_scale,
            counts=tuple(map(round, counts)),
            shares=tuple(share / (weight or 1) for share in weights),
            entropy=impurity.entropy(weights),
            gini=impurity.gini(weights),
            inflation=inflation,
        )


@dataclass(frozen=True)
class ScoredSplit:
    """A question and what it gains."""

    split: Split
    groups: tuple[NodeStats, ...]  # one per branch
    gain: float  # raw bits; for a numeric target, the fall in its impurity
    entropy_after: float
    score: float  # the criterion's raw score: `gain`, the gain ratio or the fall in Gini
    by_chance: bool = False  # a column of pure noise could well score this much
    tied: bool = False  # it scores the same as the question listed before it
    evidence: float = 0.0  # in bits, from a criterion that cannot tell it from `groups`

    @property
    def column(self) -> str:
        return self.split.column

    @property
    def threshold(self) -> int | float | None:
        return self.split.threshold

    @property
    def fewest_rows(self) -> int:
        return min(group.rows for group in self.groups)

    @classmethod
    def of(
        cls, split: Split, parent: NodeStats, groups: Sequence[NodeStats], criterion: str
    ) -> ScoredSplit:
        """Score the split that divides `parent` into `groups`."""
        pairs = [(group.weight / parent.weight, group) for group in groups]
        after = math.fsum(share * group.entropy for share, group in pairs)
        score = gain = _decrease(parent.entropy, after)
        if criterion == "gini":
            score = _decrease(parent.gini, math.fsum(share * group.gini for share, group in pairs))
        elif criterion == "gain_ratio":
            score = gain / (impurity.entropy([share for share, _group in pairs]) or 1.0)
        return cls(split, tuple(groups), gain, after, score)


def _decrease(before: float, after: float) -> float:
    """Zero if it is within rounding error."""
    return before - after if before - after > 1e-12 * before else 0.0


@dataclass(frozen=True)
class Sweep:
    """Gain against threshold along one ordered column, thinned to what a chart can show."""

    column: str
    dtype: DType
    thresholds: tuple[int | float, ...]
    gains: tuple[float, ...]
    criterion: str = "entropy"  # what `gains` measure


class Dealing(StrEnum):
    """How rows were held out."""

    RANDOM = "random"
    GROUPS = "groups"  # whole groups, such as all the rows of one pupil
    COPIES = "copies"  # each row with its copies
    TIME = "time"  # the later rows


@dataclass(frozen=True)
class Metrics:
    """How a tree did on some rows, beside always giving the same answer."""

    rows: int
    # "folds" (nested cross-validation), "holdout", or "given" (the rows passed to `evaluate`)
    method: str
    # The 95% interval of `accuracy`, or of `error` for a numeric target.
    low: float
    high: float
    # Accuracy of always answering `baseline_class`, or `error` of always answering one number.
    baseline: float
    beats_baseline: bool
    baseline_class: int | None = None
    accuracy: float | None = None
    confusion: tuple[tuple[int, ...], ...] = ()  # rows: confusion[actual][predicted]
    recall: float | None = None  # of the flagged class
    precision: float | None = None
    rmse: float | None = None
    r2: float | None = None
    auc: float | None = None  # of risk, for the watched class
    top_recall: float | None = None  # the share of the `sought` class among the riskiest rows
    mae: float | None = None  # of a tree that answers medians

    @property
    def error(self) -> float:
        """The typical error that a numeric target is judged by."""
        return (self.rmse or 0.0) if self.mae is None else self.mae

    def sought(self, target: Target) -> int | None:
        """The flagged class, or else the rarer of two."""
        if target.flag is not None or len(self.confusion) != 2:
            return target.flag
        return int(sum(self.confusion[1]) <= sum(self.confusion[0]))

    dealing: Dealing = Dealing.RANDOM
    dealt_by: str | None = None  # the column of groups or of times
    groups: int | None = None  # how many were scored, where that is known

    @property
    def too_small(self) -> bool:
        """Whether there are too few rows for the score to mean much."""
        return self.rows < 30
