"""The working behind a ranking or a tree, as plain data. None of it is an individual's row."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from encina.model.schema import Target
from encina.model.statistics import Metrics, NodeStats, ScoredSplit, Sweep


class Why(StrEnum):
    """Why a column is not asked about."""

    TARGET = "target"  # a condition on it defines the target
    IGNORED = "ignored"
    UNUSED = "unused"  # not among the columns to use
    UNKNOWN = "unknown"  # not filled in the table that is to be answered
    WEIGHT = "weight"
    IDENTIFIER = "identifier"  # text or a code number that differs on nearly every row
    REPEATED_IDENTIFIER = "repeated_identifier"  # it names the person or site of several rows
    COUNT = "count"
    DERIVED = "derived"  # computed from the target
    COUNTER = "counter"  # 1, 2, 3, ... in row order
    EMPTY = "empty"
    CONSTANT = "constant"
    CROWDED = "crowded"  # more categories than the limit


@dataclass(frozen=True)
class SetAside:
    column: str
    why: Why


@dataclass(frozen=True)
class RankedSplits:
    """Questions in order of their raw score, best first."""

    target: Target
    criterion: str  # one of `options.CRITERIA`, or "variance"
    everyone: NodeStats
    questions: tuple[ScoredSplit, ...]
    # The position of the best question after allowing for chance; None if none gains anything.
    recommended: int | None
    set_aside: tuple[SetAside, ...] = ()
    blank_targets: int = 0
    sweeps: tuple[Sweep, ...] = ()
    binned: tuple[str, ...] = ()  # columns whose thresholds came from quantile bins
    simulated: bool = False


@dataclass(frozen=True)
class DepthCurve:
    """Accuracy (R² for a numeric target) of the unpruned tree cut at depth 0, 1, 2, ..."""

    seen: tuple[float, ...]
    unseen: tuple[float, ...]


@dataclass(frozen=True)
class PruningPath:
    """The sizes that pruning the greedy tree passes through, smallest first."""

    leaves: tuple[int, ...]
    losses: tuple[float, ...]  # on held-out rows, as shares of the first
    errors: tuple[float, ...]  # their standard errors
    has_tree: bool = False  # whether the finished tree is one of them


@dataclass(frozen=True)
class Diagnostics:
    """What a report shows beyond the tree. Most is gathered only for an assessed tree."""

    set_aside: tuple[SetAside, ...] = ()
    blank_targets: int = 0
    unseen: Metrics | None = None
    # The score of a tree grown without the sensitive columns that this one asks about.
    unseen_without_sensitive: Metrics | None = None
    # For the nodes nearest the root: the best question of the best few columns, by raw score.
    competitors: Mapping[int, tuple[ScoredSplit, ...]] = field(default_factory=dict)
    sweeps: tuple[Sweep, ...] = ()
    depth_curve: DepthCurve | None = None
    pruning_path: PruningPath | None = None
    # How many of the folds' trees began with each column.
    first_wins: Mapping[str, int] = field(default_factory=dict)
    folds: int = 0  # how many there were; a fold's tree may have had no question
    # A column that gives the answer away by itself.
    leakage: str | None = None
    computed_from: tuple[str, ...] = ()  # the columns of a formula that gives the target
    copies: int = 0  # copied rows that were left out
    # Nodes where looking ahead passed over the question that greedy growth would ask.
    looked_ahead: tuple[int, ...] = ()
    evened: tuple[int, ...] = ()  # nodes whose estimate was moved to keep a monotonic limit
    binned: tuple[str, ...] = ()
    simulated: bool = False


@dataclass(frozen=True)
class Method:
    """How a tree was grown."""

    criterion: str = "entropy"  # one of `options.CRITERIA`, or "variance"
    # How its size was chosen: "folds", "holdout", "chance" (too few rows to cross-validate, so
    # the smallest gains were dropped), "given" (by the user) or "none".
    sizing: str = "none"
    forced_first: bool = False
    searched: bool = False
    weighted: bool = False
    # Whether a row stops at a question that never saw its value. If not, it takes a branch.
    stops: bool = False
    weight_scale: float = 1.0  # the rows' mean weight, which is the unit of the tree's weights
    capped: bool = False  # whether wild values of the target were capped to choose its questions
    # 1 for a column with which the risk can only rise, and -1 if it can only fall.
    monotonic: Mapping[str, int] = field(default_factory=dict)
