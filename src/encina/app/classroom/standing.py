"""How far each pupil has got, who is stuck, and the marks."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from encina.app.classroom.contest import Judge
from encina.app.classroom.store import Attempt, Pupil, Stage, Store
from encina.lesson.blanks import Blank
from encina.lesson.plan import TITLES
from encina.runtime.language import _

STUCK_MISSES = 2
# Seconds without an answer. The first one comes after the opening has been read.
STUCK_SILENCE, FIRST_SILENCE = 4 * 60, 10 * 60
_NOTHING = Attempt("", "")


@dataclass(frozen=True)
class Standing:
    pupil: Pupil
    blanks: list[Blank]
    attempts: Mapping[int, Attempt]

    @cached_property
    def pairs(self) -> list[tuple[Blank, Attempt]]:
        return [(blank, self.attempts.get(at, _NOTHING)) for at, blank in enumerate(self.blanks)]

    def marked(self, exercise: str | None = None) -> list[tuple[Blank, Attempt]]:
        """The blanks that are checked, in one exercise or in all."""
        pairs = (pair for pair in self.pairs if pair[0].verdicts is not None)
        return [pair for pair in pairs if exercise in (None, pair[0].exercise)]

    def right(self, exercise: str | None = None) -> int:
        return sum(attempt.right for _blank, attempt in self.marked(exercise))

    def finished(self, exercise: str | None = None) -> bool:
        return self.right(exercise) == len(self.marked(exercise))

    @cached_property
    def step(self) -> tuple[Blank, Attempt] | None:
        """The last blank answered, if it is wrong, or else the next that is not yet right."""
        marked = self.marked()
        last = max(range(len(marked)), key=lambda at: marked[at][1].at)
        return next((pair for pair in marked[last:] + marked[:last] if not pair[1].right), None)

    def silence(self, now: float) -> float:
        return now - max((one.at for one in self.attempts.values()), default=self.pupil.joined)

    def stuck(self, now: float) -> bool:
        if self.step is None:
            return False
        patience = STUCK_SILENCE if self.attempts else FIRST_SILENCE
        return self.step[1].misses >= STUCK_MISSES or self.silence(now) >= patience


def standing_of(store: Store, pupil: Pupil) -> Standing:
    return Standing(pupil, store.content.sheets[pupil.version - 1].blanks, store.attempts(pupil))


def marks(store: Store, judge: Judge) -> pl.DataFrame:
    """A row for each pupil. The hidden rows' score is blank until they are revealed."""
    rows = []
    for pupil in store.pupils():
        one = standing_of(store, pupil)
        entry = judge.entry(pupil.tree) if pupil.tree else None
        revealed = entry if store.state.stage is Stage.RESULTS else None
        row: dict[str, object] = {
            _("Nickname"): pupil.nickname,
            _("Version"): pupil.version,
            _("Mark out of 10"): round(10 * one.right() / len(one.marked()), 1),
            _("Right answers"): one.right(),
            _("Right first time"): sum(a.right and not a.misses for _blank, a in one.marked()),
            _("Out of"): len(one.marked()),
        }
        numbers = {name: number for number, name in enumerate(store.content.exercises, 1)}
        row |= {f"{number}. {_(TITLES[name])}": one.right(name) for name, number in numbers.items()}
        row[_("Leaves")] = entry and entry.leaves
        row[_("Seen rows, % right")] = entry and round(100 * entry.seen, 1)
        row[_("Hidden rows, % right")] = revealed and round(100 * revealed.hidden, 1)
        for blank, attempt in one.pairs:
            if blank.verdicts is None:
                row[_("{number}. In words").format(number=numbers[blank.exercise])] = attempt.text
        rows.append(row)
    if not rows:
        return pl.DataFrame({_("Nickname"): []}, schema={_("Nickname"): pl.String})
    return pl.DataFrame(rows, infer_schema_length=None)
