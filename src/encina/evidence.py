"""The working behind a ranking or a tree, as plain data. None of it is an individual's row."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from encina.questions import Question
from encina.schema import Kind, Target


@dataclass(frozen=True)
class Group:
    """Some rows, summed."""

    rows: int
    weight: float  # equals `rows` without weights
    counts: tuple[int, ...] = ()  # rows of each class
    shares: tuple[float, ...] = ()  # each class's share of the weight
    entropy: float = 0.0  # bits; for a numeric target, the variance
    gini: float = 0.0
    mean: float = 0.0  # of a numeric target
    inflation: float = 1.0  # how many of its unequally weighted rows are worth one


@dataclass(frozen=True)
class Scored:
    """A question and what it gains."""

    question: Question
    groups: tuple[Group, ...]  # one per branch
    gain: float  # raw bits; for a numeric target, the fall in variance
    entropy_after: float
    score: float  # the criterion's raw score: `gain`, the gain ratio or the fall in Gini
    by_chance: bool = False  # a column of pure noise could well score this much
    tied: bool = False  # it scores the same as the question listed before it

    @property
    def column(self) -> str:
        return self.question.column

    @property
    def threshold(self) -> int | float | None:
        return self.question.threshold


@dataclass(frozen=True)
class Sweep:
    """Gain against threshold along one ordered column, thinned to what a chart can show."""

    column: str
    kind: Kind
    thresholds: tuple[int | float, ...]
    gains: tuple[float, ...]


class Why(StrEnum):
    """Why a column is not asked about."""

    TARGET = "target"  # a condition on it defines the target
    IGNORED = "ignored"
    UNUSED = "unused"  # not among the columns to use
    WEIGHT = "weight"
    IDENTIFIER = "identifier"  # text that differs on nearly every row
    COUNTER = "counter"  # 1, 2, 3, ... in row order
    EMPTY = "empty"
    CONSTANT = "constant"
    CROWDED = "crowded"  # more categories than the limit


@dataclass(frozen=True)
class SetAside:
    column: str
    why: Why


@dataclass(frozen=True)
class Ranked:
    """Questions in order of their raw score, best first."""

    target: Target
    criterion: str  # one of `options.CRITERIA`, or "variance"
    everyone: Group
    questions: tuple[Scored, ...]
    # The position of the best question after allowing for chance; None if none gains anything.
    recommended: int | None
    set_aside: tuple[SetAside, ...] = ()
    blank_targets: int = 0
    sweeps: tuple[Sweep, ...] = ()
    binned: tuple[str, ...] = ()  # columns whose thresholds came from quantile bins
    simulated: bool = False


@dataclass(frozen=True)
class Score:
    """How a tree did on some rows, beside always giving the same answer."""

    rows: int
    # "folds" (nested cross-validation), "holdout", or "given" (the rows passed to `evaluate`)
    method: str
    # The 95% interval of `accuracy`, or of `rmse` for a numeric target.
    low: float
    high: float
    # Accuracy of always answering `baseline_class`, or RMSE of always answering the mean.
    baseline: float
    beats_baseline: bool
    baseline_class: int | None = None
    accuracy: float | None = None
    confusion: tuple[tuple[int, ...], ...] = ()  # rows: confusion[actual][predicted]
    recall: float | None = None  # of the flagged class
    precision: float | None = None
    rmse: float | None = None
    r2: float | None = None

    @property
    def too_small(self) -> bool:
        """Whether there are too few rows for the score to mean much."""
        return self.rows < 30


@dataclass(frozen=True)
class DepthCurve:
    """Accuracy (R² for a numeric target) of the unpruned tree cut at depth 0, 1, 2, ..."""

    seen: tuple[float, ...]
    unseen: tuple[float, ...]


@dataclass(frozen=True)
class Evidence:
    """What a report shows beyond the tree. Most is gathered only for an assessed tree."""

    set_aside: tuple[SetAside, ...] = ()
    blank_targets: int = 0
    unseen: Score | None = None
    # For the nodes nearest the root: the best question of the best few columns, by raw score.
    rivals: Mapping[int, tuple[Scored, ...]] = field(default_factory=dict)
    sweeps: tuple[Sweep, ...] = ()
    depth_curve: DepthCurve | None = None
    # How many of the folds' trees began with each column.
    first_wins: Mapping[str, int] = field(default_factory=dict)
    folds: int = 0  # how many there were; a fold's tree may have had no question
    # A column that gives the answer away by itself.
    giveaway: str | None = None
    # Nodes where looking ahead passed over the question that greedy growth would ask.
    looked_ahead: tuple[int, ...] = ()
    binned: tuple[str, ...] = ()
    simulated: bool = False


@dataclass(frozen=True)
class Method:
    """How a tree was grown."""

    criterion: str = "entropy"  # one of `options.CRITERIA`, or "variance"
    # How its size was chosen: "folds", "holdout", "chance" (too few rows to cross-validate, so
    # only gains beyond chance were kept) or "none".
    sizing: str = "none"
    forced_first: bool = False
    searched: bool = False
    weighted: bool = False
