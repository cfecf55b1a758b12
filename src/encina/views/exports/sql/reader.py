"""How exported SQL reads a column, whatever type it is stored as.

An expression cannot keep a value for later, so each condition reads its cell again, and that must
be short. It reads what is common and what training saw. The column's `guard`, which runs once,
fails on any other value that `predict` might understand.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence

from encina.model.risk import Term
from encina.model.schema import Feature
from encina.views.exports.sql.dialects import Dialect

# Tried in order: a condition, and whether a value that meets it can be read.
Guard = list[tuple[str, bool]]

# `spelling.BLANK_WORD` and two error cells, without their dots, slashes and spaces.
_BLANK_WORDS = (
    "na nc nd np ns sd sn nsnc <na> nan nat null nulo none nil missing absent unknown ausente "
    "nopresentado nopresentada sindato sindatos desconocido #na #nd"
)
# The spaces and invisible marks that `spelling.tidy` drops.
UNTIDY = "\t\n\r\xa0\u2002\u2003\u2009\u200b\u200e\u200f\u202f\u2060\u3000\ufeff"


class Reader(ABC):
    """Each condition is true of the rows that meet it, and false or NULL of the others."""

    def __init__(self, feature: Feature, sql: Dialect, name: str) -> None:
        self.feature, self.sql, self.name = feature, sql, name
        self.text = f"TRIM({sql.text.format(self.name)})"

    @property
    @abstractmethod
    def blank(self) -> str: ...

    @abstractmethod
    def guard(self) -> Guard:
        """For a value that is not NULL. One that meets no condition cannot be read."""

    def compared(self, operator: str, threshold: int | float) -> str:
        """NULL for a blank."""
        raise NotImplementedError(self.feature.dtype)

    def among(self, categories: Sequence[str]) -> str:
        raise NotImplementedError(self.feature.dtype)

    def points(self, term: Term) -> str:
        """What a row adds to the score that breaks ties."""
        cases = {self.blank: term.blank, **{self.among([n]): p for n, p in term.points.items()}}
        return case({test: self.sql.real(p) for test, p in (cases | {"1 = 1": 0.0}).items()})

    @property
    def means_blank(self) -> str:
        """Of a value that is no number or date: whether it is known to stand for a blank."""
        sql, word = self.sql, f"LOWER({self.text})"
        letters = without(sql, word, "./ ")
        known = _BLANK_WORDS.split()
        for each in self.feature.words if self.feature.dtype.numeric else ():
            known += lowered(in_cases(each.translate(dict.fromkeys(b"./ "))))
        tests = [f"{self.name} IS NULL", f"{letters} IN {sql.strings(known)}"]
        # A dump writes a blank as a backslash and N.
        tests += [f"{sql.code_point.format(word)} = 92"]
        tests += [f"{sql.stripped(word, '-–—_.…?*/#')} = ''", sql.matches(word, "#*[?!]")]
        return f"({' OR '.join(tests)})"

    @property
    def _is_word(self) -> str:
        """A text without a digit is a word, as is a mark such as 3*."""
        sql, text, lower = self.sql, self.text, f"LOWER({self.text})"
        values = "('true', 'false', 'inf', '-inf', 'infinity', '-infinity')"
        tests = [f"NOT {sql.matches(text, '*[0-9０-９]*')} AND {lower} NOT IN {values}"]
        tests += [sql.matches(text, "*[*?+!]")]
        if words := [word for word in self.feature.words if any(map(str.isdigit, word))]:
            tests += [f"{lower} IN {sql.strings(words)}"]
        odd = ", ".join(str(ord(char)) for char in UNTIDY)
        return (
            f"({' OR '.join(tests)}) AND COALESCE({sql.code_point.format(text)}, 0) NOT IN ({odd})"
        )


def case(results: Mapping[str, str]) -> str:
    return f"CASE {' '.join(f'WHEN {test} THEN {then}' for test, then in results.items())} END"


def without(sql: Dialect, text: str, parts: Iterable[str]) -> str:
    for part in parts:
        text = f"REPLACE({text}, {sql.string(part)}, '')"
    return text


def in_cases(*texts: str) -> list[str]:
    return [cased(text) for text in texts for cased in (str, str.lower, str.upper, str.capitalize)]


def lowered(texts: Iterable[str]) -> list[str]:
    """What LOWER may make of them: some engines know only the letters of ASCII."""
    return [
        "".join(char.lower()[0] if every or char.isascii() else char for char in text)
        for text in texts
        for every in (True, False)
    ]
