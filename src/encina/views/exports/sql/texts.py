"""Categories, and true and false, in SQL."""

import unicodedata
from collections.abc import Sequence
from functools import cached_property

from encina.model.schema import DType, Feature
from encina.table.spelling import SPREADSHEET_ERROR, folded
from encina.views.exports import meanings
from encina.views.exports.sql.dialects import Dialect
from encina.views.exports.sql.reader import UNTIDY, Guard, Reader, in_cases, lowered

_ERROR_CELLS = ("#n/a", "#n/d", "#div/0!", "#value!", "#ref!", "#¡div/0!", "#¡valor!", "#¡ref!")
_IMPORTED_TRUTHS = dict.fromkeys(["yes", "y", "t"], "true") | dict.fromkeys(
    ["no", "n", "f"], "false"
)


class Texts(Reader):
    """A cell is brought to a key, and each category has a key for each of its usual spellings."""

    def __init__(self, feature: Feature, sql: Dialect, name: str) -> None:
        super().__init__(feature, sql, name)
        self._loose = feature.loose or feature.dtype is DType.BOOLEAN
        distinct = len(set(map(folded, feature.categories))) == len(feature.categories)
        self._folds = self._loose and distinct
        self._numbers = meanings.as_numbers(feature)
        # DuckDB imports a column of yes and no as booleans.
        found = meanings.meanings(feature, _IMPORTED_TRUTHS) if sql.is_boolean else {}
        imported = {_IMPORTED_TRUTHS[text]: meant for text, meant in found.items()}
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
        spelt |= meanings.meanings(feature, in_cases(*spelt)) | numbers | self._imported
        spelt |= {f"{text}.0": name for text, name in numbers.items() if "." not in text}
        keys = {text.strip(" ").replace("  ", " "): name for text, name in spelt.items()}
        if not self._folds:
            return keys
        return {key: name for text, name in keys.items() for key in lowered([text])}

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
            doubts += [f"LOWER({self.text}) IN {sql.strings(lowered(self._doubtful))}"]
        if meanings.doubts_na(self.feature):
            doubts += [f"{self.text} = 'NA'"]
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
        codes = ", ".join(map(str, sorted(map(ord, odd.union(UNTIDY)))))
        return f"COALESCE({self.sql.code_point.format(rest)}, 0) IN ({codes})"
