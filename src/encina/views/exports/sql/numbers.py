"""Numbers and codes in SQL."""

import math
import sys
from collections.abc import Sequence
from functools import cached_property

from encina.model.risk import Term
from encina.views.exports import meanings
from encina.views.exports.sql.reader import Guard, Reader, case, without


class Numbers(Reader):
    @property
    def _wide(self) -> bool:
        """Whether integers must be compared as integers."""
        return bool(self.feature.cuts)

    @cached_property
    def _digits(self) -> str:
        """Its text as a plain number, if it is written as in training's file."""
        signs = sorted(self.feature.signs, key=len, reverse=True)
        digits = f"TRIM({without(self.sql, self.text, signs)})" if signs else self.text
        return f"REPLACE({digits}, ',', '.')" if self.feature.notation[:1] == "," else digits

    @property
    def _is_whole(self) -> str:
        sql, text = self.sql, self.text
        return f"{sql.ends_as_number(text)} AND {sql.stripped(text, '-0123456789')} = ''"

    def _case(self, test: str = "", whole_test: str = "", single: bool = False) -> str:
        """The number followed by `test`; or by `whole_test`, if it is an integer.

        `single` says that it matters whether a float32 is taken for its short decimal.
        """
        sql, digits, cases = self.sql, self._digits, {}
        by_text = sql.doubles_survive_text and self.feature.decimal32
        stored = sql.double.format(self.text if by_text else self.name)
        if single and sql.is_single and self.feature.decimal32 and not by_text:
            short = f"{sql.is_single.format(self.name)} AND {sql.ends_as_number(self.text)}"
            cases[short] = sql.double.format(self.text) + test
        if whole_test:
            cases[self._is_whole] = sql.integer.format(self.text) + whole_test
        if digits != self.text:
            typed = f"NOT {sql.is_text.format(self.name)} AND {sql.ends_as_number(self.text)}"
            cases[typed], stored = stored + test, sql.double.format(digits)
        number = sql.ends_as_number(digits)
        if words := [word for word in self.feature.words if word[-1:] in "0123456789f"]:
            number += f" AND LOWER({self.text}) NOT IN {sql.strings(words)}"
        return case(cases | {number: stored + test})

    @cached_property
    def value(self) -> str:
        return self._case()

    def points(self, term: Term) -> str:
        sql, most = self.sql, self.sql.real(1e300)
        offset = f"({self.value} - {sql.real(term.centre)})"
        curve = f"{offset} / (ABS({offset}) + {sql.real(term.spread)})"
        cases = {
            f"ABS({self.value}) < {most}": curve,
            f"{self.value} > 0": "1",
            f"{self.value} < 0": "-1",
        }
        return f"COALESCE({sql.real(term.weight)} * {case(cases)}, {sql.real(term.blank)})"

    @property
    def blank(self) -> str:
        return f"{self.value} IS NULL"

    def compared(self, operator: str, threshold: int | float) -> str:
        sql, real = self.sql, float(threshold)
        if real == math.inf:
            return f"{self.value} {'>' if operator == '>=' else '<='} {sys.float_info.max!r}"
        if not self._wide:
            value = self._case(single=meanings.misleading_single(real) is not None)
            return f"{value} {operator} {sql.literal(threshold if abs(real) < 2**53 else real)}"
        # A float reaches an integer exactly when it reaches the first float that is not below it.
        real = math.nextafter(real, math.inf) if real < threshold else real
        return self._case(f" {operator} {sql.real(real)}", f" {operator} {threshold}")

    def guard(self) -> Guard:
        feature, sql, text = self.feature, self.sql, self.text
        steps: Guard = []
        if totals := [sign for sign in feature.signs if "/" in sign]:
            same = " OR ".join(f"{text} LIKE {sql.string('%' + total)}" for total in totals)
            steps += [(f"{sql.matches(text, '*[0-9]*/*[0-9]')} AND NOT ({same})", False)]
        if most := meanings.largest_fraction(feature):
            small = f"ABS(NULLIF({self.value}, 0)) <= {sql.real(most)}"
            steps += [(f"{small} AND NOT {sql.matches(text, '*%*')}", False)]
        steps += [(f"{self.value} IS NULL AND {self._is_word}", True)]
        is_text = sql.is_text.format(self.name)
        if doubtful := self._doubtful_mark():
            steps += [(f"{is_text} AND {doubtful}", False)]
        if not sql.doubles_survive_text:
            steps += [(f"NOT {is_text} AND {sql.ends_as_number(text)}", True)]
        if self._wide:
            steps += [(f"{self._is_whole} AND {text} NOT LIKE '_%-%'", True)]
        return [
            *steps,
            (f"NOT {sql.ends_as_number(self._digits)}", False),
            (sql.is_numeral(self._digits), True),
        ]

    def _doubtful_mark(self) -> str | None:
        """The mark of thousands is dropped if training had any, and is otherwise a decimal one."""
        feature, sql = self.feature, self.sql
        group = "." if feature.notation[:1] == "," or meanings.may_group(feature) else ","
        text = without(sql, self.text, [sign for sign in feature.signs if sign != group])
        thousands = f"*[1-9]*[{group}][0-9][0-9][0-9]"
        fits = " OR ".join(sql.matches(text, thousands + end) for end in ("", "[.,]*"))
        if group in feature.signs:
            return f"{text} LIKE '%{group}%' AND NOT ({fits})"
        return f"({fits})" if group == "." else None


class Codes(Numbers):
    """A word among them is a new category, unless it means a blank."""

    @property
    def _wide(self) -> bool:
        digits = (code.removeprefix("-") for code in self.feature.categories)
        return any(code.isdecimal() and int(code) >= 2**53 for code in digits)

    @property
    def blank(self) -> str:
        return self.means_blank

    points = Reader.points

    def among(self, categories: Sequence[str]) -> str:
        codes = [*map(meanings.number_of, categories)]
        listed = f" IN ({', '.join(map(self.sql.literal, codes))})"
        if not self._wide:
            return self._case(single=any(code % 1 for code in codes)) + listed
        whole = ", ".join(str(code) for code in codes if isinstance(code, int))
        reals = ", ".join(self.sql.real(float(code)) for code in codes if float(code) == code)
        return self._case(f" IN ({reals or 'NULL'})", f" IN ({whole or 'NULL'})")
