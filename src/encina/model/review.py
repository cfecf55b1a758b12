"""How a list did once the outcomes are known, and how a tree did within each group."""

from dataclasses import dataclass

from encina.model.statistics import Metrics


@dataclass(frozen=True)
class ListReview:
    """A *case* is a row that turned out to have the flagged class."""

    rows: int  # on the list
    found: int  # the cases among them
    cases: int  # in the whole table
    by_chance: float  # what as many rows drawn at random would hold
    column: str | None  # the single column that ordered the training rows best
    by_column: float | None  # what sorting on it would find; rows that tie count in part
    missed: tuple[str, ...]  # the names of the other cases, riskiest first
    missed_rows: tuple[int, ...]  # counted from one


@dataclass(frozen=True)
class GroupReview:
    """A row is *warned* if it is on the list or, without a list, answered as flagged."""

    group: str | None  # None for blanks
    metrics: Metrics
    cases: int | None = None
    missed: int | None = None
    false_alarms: int | None = None


@dataclass(frozen=True)
class Review(Metrics):
    """A score on given rows, with what `top` and `by` add to it."""

    top: ListReview | None = None
    by: tuple[GroupReview, ...] = ()
