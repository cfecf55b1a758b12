"""What differs between SQL engines: quoting, literals, patterns, types, and how to fail."""

import math
import re
from collections.abc import Iterable, Sequence
from decimal import Decimal

from encina.errors import EncinaError
from encina.model.schema import Label
from encina.runtime.language import _

# SQLite rounds a decimal twice as it reads it, which is harmless only up to this many places.
_PLAIN_PLACES = 4
_NUMERAL = "^[-+]?(([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)?{})$"


class Dialect:
    """What SQLite and DuckDB read alike. In each template, `{0}` is an expression."""

    text = "CAST({0} AS TEXT)"
    exact = "{0}"  # a text that is compared byte by byte
    double = "CAST({0} AS DOUBLE)"
    integer = "CAST({0} AS BIGINT)"
    position = "INSTR({0}, {1})"
    code_point = "UNICODE({0})"  # of a text's first character
    is_text = "TYPEOF({0}) IN ('text', 'VARCHAR')"
    is_boolean = "TYPEOF({0}) = 'BOOLEAN'"
    is_single = "TYPEOF({0}) = 'FLOAT'"
    is_zoned = "TYPEOF({0}) LIKE '%ZONE'"
    # Raises an error that quotes a text: DuckDB fails on the cast, and SQLite on the path.
    failure = "CAST({0} AS INTEGER) + LENGTH(JSON_EXTRACT('{{}}', {0}))"
    # SQLite takes "x" for a text if there is no column x.
    mistakes_names = True
    # SQLite writes only 15 digits. Elsewhere text is the surer way: a float32 0.7 stays 0.7.
    doubles_survive_text = False

    def name(self, name: str) -> str:
        return _quoted(name, '"')

    def names(self, headings: Sequence[str]) -> list[str]:
        return [*map(self.name, headings)]

    def string(self, text: str) -> str:
        return _quoted(text, "'")

    def strings(self, texts: Iterable[str]) -> str:
        return f"({', '.join(map(self.string, dict.fromkeys(texts)))})"

    def joined(self, *texts: str) -> str:
        return " || ".join(texts)

    def matches(self, text: str, glob: str) -> str:
        """`glob` has only `*`, `?`, classes without `^`, letters and digits."""
        return f"{text} GLOB {self.string(glob)}"

    def stripped(self, text: str, characters: str) -> str:
        """Without any of these at its start."""
        return f"LTRIM({text}, {self.string(characters)})"

    def ends_as_number(self, text: str) -> str:
        return self.matches(text, "*[0-9f]")  # as "inf" does

    def is_numeral(self, text: str) -> str:
        # SQLite compares as numbers only a well-formed one. DuckDB fails on any other.
        return f"{self.double.format(text)} = {text} AND NOT {self.matches(text, '*_*')}"

    def literal(self, value: Label) -> str:
        if isinstance(value, str):
            return self.string(value)
        return self.real(value) if isinstance(value, float) else str(value).upper()

    def real(self, value: float) -> str:
        """Exactly this double. Without an exponent, DuckDB would read a decimal."""
        if math.isinf(value):
            return "1e999" if value > 0 else "-1e999"
        shortest = Decimal(repr(value)).normalize()
        places = max(0, -int(shortest.as_tuple().exponent))
        digits = int(shortest.scaleb(places))
        if abs(digits) <= 2**53 and places <= _PLAIN_PLACES:
            return f"{shortest:f}e0"
        # Both engines read whole numbers exactly, and divide with a single rounding.
        if abs(digits) <= 2**53 and places <= 22:
            return f"({digits}e0 / 1e{places}) /* {value!r} */"
        fraction, exponent = math.frexp(value)
        shift = exponent - 53
        steps = [min(62, abs(shift) - done) for done in range(0, abs(shift), 62)]
        scaling = "".join(f" {'*' if shift > 0 else '/'} {2**step}" for step in steps)
        return f"({int(fraction * 2**53)}e0{scaling}) /* {value!r} */"


class SQLite(Dialect):
    exact = "{0} COLLATE BINARY"
    is_text, is_boolean, is_single, is_zoned = "TYPEOF({0}) = 'text'", "", "", ""
    failure = "JSON_EXTRACT('{{}}', {0})"
    mistakes_names = False

    def name(self, name: str) -> str:
        return _quoted(name, "`")


class DuckDB(Dialect):
    is_text = "TYPEOF({0}) = 'VARCHAR'"
    failure = "CAST({0} AS INTEGER)"
    is_single, mistakes_names, doubles_survive_text = "", False, True

    def names(self, headings: Sequence[str]) -> list[str]:
        """Its CSV reader trims headings. An expression can find one column by a pattern."""
        names = super().names(headings)
        padded = [at for at, heading in enumerate(headings) if heading != heading.strip()]
        if len(padded) == 1:
            heading = headings[padded[0]]
            pattern = "|".join(f"^{re.escape(each)}$" for each in (heading, heading.strip()))
            names[padded[0]] = f"COLUMNS({self.string(pattern)})"
        return names

    def is_numeral(self, text: str) -> str:
        return f"REGEXP_MATCHES({text}, '{_NUMERAL.format('|inf')}')"

    def real(self, value: float) -> str:
        return super().real(value) if math.isinf(value) else _with_exponent(value)


class PostgreSQL(Dialect):
    exact = '{0} COLLATE "C"'
    double = "CAST({0} AS FLOAT8)"
    position = "STRPOS({0}, {1})"
    code_point = "ASCII({0})"
    is_text = "PG_TYPEOF({0}) ::TEXT ~ '^(text|character)'"
    is_boolean = "PG_TYPEOF({0}) = 'boolean'::REGTYPE"
    is_single, is_zoned = "", "PG_TYPEOF({0}) = 'timestamptz'::REGTYPE"
    failure = "CAST({0} AS INTEGER)"
    mistakes_names, doubles_survive_text = False, True

    def string(self, text: str) -> str:
        """A backslash means the same in an E string whatever the server's settings."""
        return "E" * ("\\" in text) + super().string(text.replace("\\", "\\\\"))

    def matches(self, text: str, glob: str) -> str:
        return f"{text} ~ {self.string(_as_regex(glob))}"

    def ends_as_number(self, text: str) -> str:
        return f"{text} ~* '([0-9]|inf|infinity)$'"

    def is_numeral(self, text: str) -> str:
        return f"{text} ~* '{_NUMERAL.format('|inf|infinity')}'"

    def real(self, value: float) -> str:
        return f"'{value!r}'::FLOAT8"


class MySQL(Dialect):
    # The usual collations ignore case and accents, and even a binary one ignores final spaces.
    text = "CONVERT({0} USING utf8mb4) COLLATE utf8mb4_bin"
    exact = "CAST({0} AS BINARY)"
    integer = "CAST({0} AS SIGNED)"
    code_point = "ORD(CONVERT({0} USING utf32))"
    is_text, is_boolean, is_single, is_zoned = "CHARSET({0}) <> 'binary'", "", "", ""
    # The error for an overflow quotes the expression.
    failure = "EXP(999 + LENGTH({0}))"
    mistakes_names, doubles_survive_text = False, True

    def name(self, name: str) -> str:
        return _quoted(name.rstrip(" "), "`")  # no name can end in a space

    def string(self, text: str) -> str:
        """What a backslash means depends on the server's mode, so none is written."""
        if "\\" in text:
            return f"_utf8mb4 X'{text.encode().hex()}'"
        return "_utf8mb4" * (not text.isascii()) + super().string(text)

    def joined(self, *texts: str) -> str:
        return f"CONCAT({', '.join(texts)})"

    def matches(self, text: str, glob: str) -> str:
        return f"{text} REGEXP {self.string(_as_regex(glob))}"

    def stripped(self, text: str, characters: str) -> str:
        listed = re.sub(r"[\\\]\[^&:]", r"\\\g<0>", characters.replace("-", ""))
        pattern = f"^[{listed}{'-' * ('-' in characters)}]+"
        return f"REGEXP_REPLACE({text}, {self.string(pattern)}, '')"

    def is_numeral(self, text: str) -> str:
        return f"{text} REGEXP '{_NUMERAL.format('')}'"

    def real(self, value: float) -> str:
        if math.isinf(value):
            raise EncinaError(_("MySQL and MariaDB have no infinity. Export as python instead."))
        return _with_exponent(value)


DIALECTS = {
    None: Dialect(),
    "sqlite": SQLite(),
    "duckdb": DuckDB(),
    "postgres": PostgreSQL(),
    "postgresql": PostgreSQL(),
    "mysql": MySQL(),
    "mariadb": MySQL(),
}


def _quoted(text: str, mark: str) -> str:
    if "\0" in text:
        message = _("SQL cannot hold the null character in {text}. Export as python instead.")
        raise EncinaError(message.format(text=repr(text)))
    return mark + text.replace(mark, mark * 2) + mark


def _with_exponent(value: float) -> str:
    return repr(value) if "e" in repr(value) else f"{value!r}e0"


def _as_regex(glob: str) -> str:
    wild = {"*": ".*", "?": "."}
    regex = re.sub(r"\[.*?\]|.", lambda part: wild.get(part[0], part[0]), glob)
    return f"^{regex}$".removeprefix("^.*").removesuffix(".*$")
