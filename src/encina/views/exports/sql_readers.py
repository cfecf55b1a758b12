"""How exported SQL reads a column, whatever type it is stored as.

An expression cannot keep a value for later, so each condition reads its cell again, and that must
be short. It reads what is common and what training saw. The column's `guard`, which runs once,
fails on any other value that `predict` might understand.
"""

import math
import sys
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from functools import cached_property

from encina.model.schema import DType, Feature
from encina.table.column import MICROSECONDS_A_DAY
from encina.table.spelling import SPREADSHEET_ERROR, folded
from encina.views.exports import meanings
from encina.views.exports.dialects import Dialect
from encina.views.summaries.wording import value_text

# Tried in order: a condition, and whether a value that meets it can be read.
Guard = list[tuple[str, bool]]

# `spelling.BLANK_WORD` and two error cells, without their dots, slashes and spaces.
_BLANK_WORDS = (
    "na nc nd np ns sd sn nsnc <na> nan nat null nulo none nil missing absent unknown ausente "
    "nopresentado nopresentada sindato sindatos desconocido #na #nd"
)
_ERROR_CELLS = ("#n/a", "#n/d", "#div/0!", "#value!", "#ref!", "#¡div/0!", "#¡valor!", "#¡ref!")
# The spaces and invisible marks that `spelling.tidy` drops.
_UNTIDY = "\t\n\r\xa0\u2002\u2003\u2009\u200b\u200e\u200f\u202f\u2060\u3000\ufeff"
_YEAR = "[0-9]" * 4
_ISO_DAY = "[1-9][0-9][0-9][0-9]-[01][0-9]-[0-3][0-9]"
_IS_DAY = (
    "{m} BETWEEN 1 AND 12 AND {d} BETWEEN 1 AND "
    "CASE WHEN {m} = 2 THEN 29 WHEN {m} IN (4, 6, 9, 11) THEN 30 ELSE 31 END"
)
_EPOCH = datetime(1970, 1, 1)
_IMPORTED_TRUTHS = {
    "yes": "true",
    "t": "true",
    "y": "true",
    "no": "false",
    "f": "false",
    "n": "false",
}


class Reader(ABC):
    """Each condition is true of the rows that meet it, and false or NULL of the others."""

    def __init__(self, feature: Feature, sql: Dialect) -> None:
        self.feature, self.sql = feature, sql
        self.name = sql.name(feature.heading or feature.name)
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

    @property
    def means_blank(self) -> str:
        """Of a value that is no number or date: whether it is known to stand for a blank."""
        sql, word = self.sql, f"LOWER({self.text})"
        letters = _without(sql, word, "./ ")
        known = _BLANK_WORDS.split()
        for each in self.feature.words if self.feature.dtype.numeric else ():
            known += _lowered(_in_cases(each.translate(dict.fromkeys(b"./ "))))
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
        tests = [f"NOT {sql.matches(text, '*[0-9]*')} AND {lower} NOT IN {values}"]
        tests += [sql.matches(text, "*[*?+!]")]
        if words := [word for word in self.feature.words if any(map(str.isdigit, word))]:
            tests += [f"{lower} IN {sql.strings(words)}"]
        odd = ", ".join(str(ord(char)) for char in _UNTIDY)
        return (
            f"({' OR '.join(tests)}) AND COALESCE({sql.code_point.format(text)}, 0) NOT IN ({odd})"
        )


class Numbers(Reader):
    @property
    def _wide(self) -> bool:
        """Whether integers must be compared as integers."""
        return bool(self.feature.cuts)

    @cached_property
    def _digits(self) -> str:
        """Its text as a plain number, if it is written as in training's file."""
        signs = sorted(self.feature.signs, key=len, reverse=True)
        digits = f"TRIM({_without(self.sql, self.text, signs)})" if signs else self.text
        return f"REPLACE({digits}, ',', '.')" if self.feature.notation[:1] == "," else digits

    @property
    def _is_whole(self) -> str:
        sql, text = self.sql, self.text
        return f"{sql.ends_as_number(text)} AND {sql.stripped(text, '-0123456789')} = ''"

    def _case(self, test: str = "", whole_test: str = "") -> str:
        """The number followed by `test`; or by `whole_test`, if it is an integer."""
        sql, digits, cases = self.sql, self._digits, {}
        stored = sql.double.format(self.text if sql.doubles_survive_text else self.name)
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

    @property
    def blank(self) -> str:
        return f"{self.value} IS NULL"

    def compared(self, operator: str, threshold: int | float) -> str:
        sql, real = self.sql, float(threshold)
        if real == math.inf:
            return f"{self.value} {'>' if operator == '>=' else '<='} {sys.float_info.max!r}"
        if not self._wide:
            return (
                f"{self.value} {operator} {sql.literal(threshold if abs(real) < 2**53 else real)}"
            )
        # A float reaches an integer exactly when it reaches the first float that is not below it.
        real = math.nextafter(real, math.inf) if real < threshold else real
        return self._case(f" {operator} {sql.real(real)}", f" {operator} {threshold}")

    def guard(self) -> Guard:
        feature, sql, text = self.feature, self.sql, self.text
        steps: Guard = []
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
        text = _without(sql, self.text, [sign for sign in feature.signs if sign != group])
        thousands = f"*[1-9]*[{group}][0-9][0-9][0-9]"
        fits = " OR ".join(sql.matches(text, thousands + end) for end in ("", "[.,]*"))
        if group in feature.signs:
            return f"{text} LIKE '%{group}%' AND NOT ({fits})"
        return f"({fits})" if group == "." else None


class Codes(Numbers):
    """A word among them is a new category, unless it means a blank."""

    @property
    def _wide(self) -> bool:
        codes = map(meanings.number_of, self.feature.categories)
        return any(isinstance(code, int) and abs(code) >= 2**53 for code in codes)

    @property
    def blank(self) -> str:
        return self.means_blank

    def among(self, categories: Sequence[str]) -> str:
        codes = [*map(meanings.number_of, categories)]
        listed = f" IN ({', '.join(map(self.sql.literal, codes))})"
        if not self._wide:
            return self.value + listed
        whole = ", ".join(str(code) for code in codes if isinstance(code, int))
        reals = ", ".join(self.sql.real(float(code)) for code in codes if float(code) == code)
        return self._case(f" IN ({reals or 'NULL'})", f" IN ({whole or 'NULL'})")


class Dates(Reader):
    """Every engine writes its own dates and times as ISO text, which sorts as they do."""

    @property
    def _is_iso(self) -> str:
        return self.sql.matches(self.text, f"{_YEAR}-*")

    @property
    def _order(self) -> str | None:
        order = self.feature.notation
        return order if order in ("dmy", "mdy") else None

    @property
    def _is_ordered(self) -> str:
        return self.sql.matches(self.text, f"[0-9]*[-/.]{_YEAR}")

    @cached_property
    def _parts(self) -> dict[str, str]:
        """The numbers in 3/4/2026 or 13-12-2026, by the letters of the order."""
        text, sql = self.text, self.sql
        mark = f"SUBSTR({text}, LENGTH({text}) - 4, 1)"
        first, second = f"SUBSTR({text}, 1, 2)", f"SUBSTR({text}, 3, LENGTH({text}) - 6)"
        parts = [f"REPLACE({part}, {mark}, '')" for part in (first, second)]
        parts.append(f"SUBSTR({text}, LENGTH({text}) - 3)")
        return dict(zip(self._order or "dmy", map(sql.integer.format, parts), strict=True))

    @property
    def blank(self) -> str:
        return f"({self.sql.matches(self.text, '[0-9]*[0-9Z]')}) IS NOT TRUE"

    def compared(self, operator: str, threshold: int | float) -> str:
        sql, text, cases = self.sql, self.text, {}
        moment = self.feature.dtype is DType.MOMENT
        ticks = int(threshold) * (1 if moment else MICROSECONDS_A_DAY)
        # As text, a moment has many spellings, but all of them sort after its previous microsecond.
        before, after = (
            _EPOCH + timedelta(microseconds=ticks - 1),
            ">" if operator == ">=" else "<=",
        )
        if sql.is_zoned:
            limit = f"{before.isoformat(' ', 'microseconds')}+00:00"
            cases[sql.is_zoned.format(self.name)] = f"{self.name} {after} '{limit}'"
        if moment:
            iso = f"SUBSTR(REPLACE(REPLACE({text}, 'T', ' '), 'Z', ''), 1, 26)"
            limit = before.isoformat(" ", "microseconds")
            cases[self._is_iso] = f"{sql.exact.format(iso)} {after} '{limit}'"
        else:
            day = value_text(threshold, DType.DATE)
            cases[self._is_iso] = f"SUBSTR({text}, 1, 10) {operator} '{day}'"
        if self._order:
            number = "{y} * 10000 + {m} * 100 + {d}".format(**self._parts)
            cases[self._is_ordered] = f"{number} {after} {before:%Y%m%d}"
        return case(cases)

    def guard(self) -> Guard:
        sql, text = self.sql, self.text
        zone = sql.stripped(f"SUBSTR({text}, 17)", "0123456789:.")
        timed = sql.matches(text, f"{_ISO_DAY}[ T][0-2][0-9]:[0-5][0-9]*")
        day = {"m": f"SUBSTR({text}, 6, 2)", "d": f"SUBSTR({text}, 9, 2)"}
        exists = _IS_DAY.format(**{part: sql.integer.format(at) for part, at in day.items()})
        steps = [
            (case({sql.matches(text, f"{_ISO_DAY}*"): f"NOT ({exists})"}), False),
            (sql.matches(text, _ISO_DAY), True),
            (f"{timed} AND {zone} IN ('', 'Z', '+00', '+00:00')", True),
            (f"{self.blank} AND {self._is_word}", True),
        ]
        if sql.is_zoned:
            steps += [(f"{timed} AND {sql.is_zoned.format(self.name)}", True)]
        if self._order:
            shaped = (
                f"{self._is_ordered} AND LENGTH({_without(sql, text, '-/.')}) = LENGTH({text}) - 2"
            )
            valid = _IS_DAY.format(**self._parts)
            steps += [(f"NOT ({shaped} AND LENGTH({text}) BETWEEN 8 AND 10)", False), (valid, True)]
        return steps


class Texts(Reader):
    """A cell is brought to a key, and each category has a key for each of its usual spellings."""

    def __init__(self, feature: Feature, sql: Dialect) -> None:
        super().__init__(feature, sql)
        self._loose = feature.loose or feature.dtype is DType.BOOLEAN
        distinct = len(set(map(folded, feature.categories))) == len(feature.categories)
        self._folds = self._loose and distinct
        self._numbers = meanings.as_numbers(feature)
        # DuckDB imports a column of yes and no as booleans.
        found = meanings.meanings(feature, _IMPORTED_TRUTHS) if sql.is_boolean else {}
        imported = {_IMPORTED_TRUTHS[text]: name for text, name in found.items()}
        self._imported = (
            imported if self._loose and len(feature.categories) == len(imported) else {}
        )

    @cached_property
    def key(self) -> str:
        if not self._loose:
            return self.sql.exact.format(self.sql.text.format(self.name))
        spaced = any(" " in key for key in self._keys)
        key = f"REPLACE({self.text}, '  ', ' ')" if spaced else self.text
        return f"LOWER({key})" if self._folds else key

    @cached_property
    def _keys(self) -> dict[str, str]:
        """The category of each key."""
        feature = self.feature
        spelt = meanings.spellings_of(feature)
        if not self._loose:
            return spelt
        numbers = {"0": "false", "1": "true"} if feature.dtype is DType.BOOLEAN else self._numbers
        spelt |= meanings.meanings(feature, _in_cases(*spelt)) | numbers | self._imported
        spelt |= {f"{text}.0": name for text, name in numbers.items() if "." not in text}
        keys = {text.strip(" ").replace("  ", " "): name for text, name in spelt.items()}
        if not self._folds:
            return keys
        return {key: name for text, name in keys.items() for key in _lowered([text])}

    @property
    def _doubtful(self) -> list[str]:
        """Texts without a key, which in some case or some type of column are a category."""
        if self._loose:
            return [] if self._folds else [*meanings.in_any_case(self.feature)]
        return [*self._numbers, *map(str, meanings.as_truths(self.feature))]

    @property
    def _blanks(self) -> list[str]:
        words = (*self.feature.words, *_ERROR_CELLS)
        errors = [word for word in words if SPREADSHEET_ERROR.fullmatch(word)]
        return ["", *(errors if self._folds else map(str.upper, errors))]

    @property
    def blank(self) -> str:
        null = f"{self.name} IS NULL"
        if not self.feature.loose:
            return null
        return f"({null} OR {self.key} IN {self.sql.strings(self._blanks)})"

    def among(self, categories: Sequence[str]) -> str:
        wanted = set(categories)
        keys = [key for key, name in self._keys.items() if name in wanted]
        return f"{self.key} IN {self.sql.strings(keys)}"

    def guard(self) -> Guard:
        sql, key = self.sql, self.key
        doubts = []
        if self._doubtful:
            doubts += [f"LOWER({self.text}) IN {sql.strings(_lowered(self._doubtful))}"]
        if self._numbers:
            digits = f"{sql.stripped(self.text, '-0123456789.,')} = ''"
            doubts += [f"{digits} AND {sql.matches(self.text, '*[.,]*')}"]
        if self._loose:
            doubts += [
                self._is_untidy,
                f"{key} LIKE '%  %'",
                f"{key} LIKE '#%'",
                f"LOWER({self.text}) LIKE 'err:%'",
            ]
        if not doubts:
            return [("1 = 1", True)]
        steps: Guard = []
        if self.feature.dtype is DType.BOOLEAN:
            steps += [(f"{key} IN ('0.0', '1.0') AND {sql.is_text.format(self.name)}", False)]
        if self._imported:
            steps += [
                (f"{key} IN ('true', 'false') AND NOT {sql.is_boolean.format(self.name)}", False)
            ]
        known = sql.strings([*self._keys, *self._blanks * self._loose])
        return [*steps, (f"{key} IN {known}", True), (f"NOT ({' OR '.join(doubts)})", True)]

    @property
    def _is_untidy(self) -> str:
        """Whether it may be a category with odd spaces, or accents that the engine cannot match."""
        plain = {char for name in self.feature.categories for char in folded(name)} | {" "}
        if self.feature.dtype is DType.BOOLEAN:
            plain |= set("".join(self._keys))
        accented = "".join(char for char in plain if not char.isascii())
        decomposed = set(unicodedata.normalize("NFD", accented + accented.upper()))
        odd = {char for char in decomposed | set(accented.upper()) if not char.isascii()} - plain
        plain |= {char.lower() for char in decomposed if char.isascii()}
        rest = self.sql.stripped(f"LOWER({self.text})", "".join(sorted(plain)))
        codes = ", ".join(map(str, sorted(map(ord, odd.union(_UNTIDY)))))
        return f"COALESCE({self.sql.code_point.format(rest)}, 0) IN ({codes})"


def reader_of(feature: Feature, sql: Dialect) -> Reader:
    readers: dict[DType, Callable[[Feature, Dialect], Reader]]
    readers = {DType.NUMBER: Numbers, DType.CODE: Codes, DType.DATE: Dates, DType.MOMENT: Dates}
    return readers.get(feature.dtype, Texts)(feature, sql)


def case(results: Mapping[str, str]) -> str:
    return f"CASE {' '.join(f'WHEN {test} THEN {then}' for test, then in results.items())} END"


def _without(sql: Dialect, text: str, parts: Iterable[str]) -> str:
    for part in parts:
        text = f"REPLACE({text}, {sql.string(part)}, '')"
    return text


def _in_cases(*texts: str) -> list[str]:
    return [case(text) for text in texts for case in (str, str.lower, str.upper, str.capitalize)]


def _lowered(texts: Iterable[str]) -> list[str]:
    """What LOWER may make of them: some engines know only the letters of ASCII."""
    return [
        "".join(char.lower()[0] if every or char.isascii() else char for char in text)
        for text in texts
        for every in (True, False)
    ]
