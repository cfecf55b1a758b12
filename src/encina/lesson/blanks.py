"""The blanks of one page, gathered as its template prints them."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Blank:
    """A number, a choice or some words for the pupil to give."""

    exercise: str
    name: str
    answer: str
    verdicts: Mapping[str, str] | None  # None for words, which only a teacher can mark


class BlankList(list[Blank]):
    exercise = ""

    def begin(self, exercise: str) -> str:
        self.exercise = exercise
        return ""

    def add(self, name: str, answer: str = "", verdicts: Mapping[str, str] | None = None) -> int:
        """Gives the blank's number, by which the page and the key both know it."""
        self.append(Blank(self.exercise, name, answer, verdicts))
        return len(self) - 1
