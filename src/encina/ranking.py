"""The public `Ranking`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, overload

from encina.model.diagnostics import RankedSplits, SetAside
from encina.model.statistics import ScoredSplit
from encina.views.summaries.ranking_summary import summarise_ranking
from encina.views.summaries.records import question_record, ranking_record
from encina.views.terminal.screen import Screen
from encina.views.terminal.writers import write_ranking

if TYPE_CHECKING:
    import polars as pl


class Ranking(Sequence[ScoredSplit]):
    """Questions, best first. Each has `column`, `threshold`, `gain` and `entropy_after`."""

    def __init__(self, ranked: RankedSplits) -> None:
        self.ranked = ranked

    @overload
    def __getitem__(self, index: int) -> ScoredSplit: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[ScoredSplit, ...]: ...
    def __getitem__(self, index: int | slice) -> ScoredSplit | tuple[ScoredSplit, ...]:
        return self.ranked.questions[index]

    def __len__(self) -> int:
        return len(self.ranked.questions)

    @property
    def recommended(self) -> ScoredSplit | None:
        """The best question after allowing for chance; None if none gains anything."""
        return None if self.ranked.recommended is None else self[self.ranked.recommended]

    @property
    def rows(self) -> int:
        return self.ranked.everyone.rows

    @property
    def entropy(self) -> float:
        """Bits before any question; for a numeric target, the variance."""
        return self.ranked.everyone.entropy

    @property
    def set_aside(self) -> tuple[SetAside, ...]:
        return self.ranked.set_aside

    def steps(self) -> str:
        """The ranking with the arithmetic of every question."""
        screen = Screen()
        write_ranking(screen, summarise_ranking(self.ranked, most=None, worked=len(self)))
        return str(screen)

    def to_dict(self) -> dict[str, Any]:
        """What `encina rank --json` prints."""
        return ranking_record(self.ranked)

    def to_frame(self) -> "pl.DataFrame":
        """One row for each question."""
        import polars as pl

        schema = dict.fromkeys(("column", "question"), pl.String())
        numbers = dict.fromkeys(("gain", "entropy_after", "score"), pl.Float64())
        marks = dict.fromkeys(("by_chance", "tied"), pl.Boolean())
        records = [question_record(scored, self.ranked.criterion) for scored in self]
        return pl.DataFrame(records, schema | numbers | marks)

    def to_html(self) -> str:
        """The report: one page that works offline."""
        from encina.views.html.report import ranking_page

        return ranking_page(self.ranked)

    def __repr__(self) -> str:
        screen = Screen()
        write_ranking(screen, summarise_ranking(self.ranked), "to_frame()")
        return str(screen)

    def _repr_html_(self) -> str:
        from encina.views.html.report import ranking_fragment

        return ranking_fragment(self.ranked)
