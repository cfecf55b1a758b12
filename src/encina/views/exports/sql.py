"""A tree as one SQL CASE expression that SQLite and DuckDB read alike."""

import math
from collections.abc import Iterator
from decimal import Decimal

from encina.errors import EncinaError
from encina.model.model import Model
from encina.model.schema import DType, Feature, Label
from encina.runtime.language import _
from encina.views.exports.chains import Chains, Check, answer_of, number_of, spellings_of
from encina.views.summaries.wording import value_text

# SQLite's parser overflows at 16 nested CASEs, and the query around this one needs room too.
_MOST_NESTING = 8
# Whole numbers up to here are exact even against a single-precision column.
_PLAIN_INTEGERS = 2**24
# SQLite rounds a decimal twice as it reads it, which is harmless only up to this many places.
_PLAIN_PLACES = 4


def to_sql(model: Model) -> str:
    chains = Chains(model)
    if not model.children(0):
        # Alone, a constant would be read as a column's number by GROUP BY and ORDER BY.
        return f"CASE WHEN 1 = 1 THEN {_literal(answer_of(model, 0))} END\n"
    return "\n".join(["CASE", *_clauses(chains, 0, 1, ()), "END", ""])


def _clauses(chains: Chains, node: int, nesting: int, given: tuple[str, ...]) -> Iterator[str]:
    """The WHENs that answer for `node`. Past the nesting limit they repeat what is `given`."""
    model, indent = chains.model, "  " * nesting
    links, last = chains.starting_at(node)
    for check, child in links:
        conditions = (*given, _condition(check))
        when = f"{indent}WHEN {' AND '.join(conditions)} THEN"
        if not model.children(child):
            yield f"{when} {_literal(answer_of(model, child))}"
        elif nesting < _MOST_NESTING:
            yield f"{when} CASE"
            yield from _clauses(chains, child, nesting + 1, ())
            yield f"{indent}END"
        else:
            yield from _clauses(chains, child, nesting, conditions)
    otherwise = f"WHEN {' AND '.join(given)} THEN" if given else "ELSE"
    yield f"{indent}{otherwise} {_literal(answer_of(model, last))}"


def _condition(check: Check) -> str:
    """True for the rows that pass the check; false or NULL for the others."""
    feature = check.feature
    name = _quoted(feature.name, '"')
    blank, filled = _blankness(feature, name)
    if check.operator == "none":
        return f"({blank})"
    if check.operator == "any":
        return "1 = 1" if check.or_blank else filled
    if check.operator in ("<", ">="):
        test = _comparison(check, name)
    else:
        subject = f"CAST({name} AS TEXT)" if feature.dtype is DType.BOOLEAN else name
        test = f"{subject} {check.operator.upper()} ({', '.join(_listed(check))})"
    # NaN is above every number, and no odd blank is a category, so some checks let them in.
    takes_odd_blanks = check.operator in (">=", "not in")
    odd = _odd_blank(feature, name)
    if check.or_blank:
        return f"({test} OR {f'{name} IS NULL' if takes_odd_blanks else blank})"
    return f"{test} AND NOT {odd}" if odd and takes_odd_blanks else test


def _odd_blank(feature: Feature, name: str) -> str | None:
    """The test for a blank that is not NULL, in a column that can hold one."""
    if feature.dtype in (DType.NUMBER, DType.CODE):
        return f"CAST({name} AS DOUBLE PRECISION) = 'NaN'"
    if feature.loose and feature.dtype in (DType.TEXT, DType.BOOLEAN):
        # A file's empty cell is often imported as an empty text.
        return f"TRIM(CAST({name} AS TEXT)) = ''"
    return None


def _blankness(feature: Feature, name: str) -> tuple[str, str]:
    if odd := _odd_blank(feature, name):
        return f"{name} IS NULL OR {odd}", f"NOT {odd}"
    return f"{name} IS NULL", f"{name} IS NOT NULL"


def _comparison(check: Check, name: str) -> str:
    threshold, dtype = check.threshold, check.feature.dtype
    if dtype is DType.DATE:
        return f"{name} {check.operator} '{value_text(threshold, dtype)}'"
    if dtype is DType.MOMENT:
        return (
            _after(threshold, name)
            if check.operator == ">="
            else f"NOT ({_after(threshold, name)})"
        )
    if abs(threshold) <= _PLAIN_INTEGERS or check.feature.cuts:
        return f"{name} {check.operator} {_literal(threshold)}"
    return f"{name} {check.operator} {_double(float(threshold))}"


def _after(moment: int | float, name: str) -> str:
    """At or after a moment, in a column of timestamps or of ISO text, with a zone or without.

    As text, a moment has many spellings, but all of them sort after its previous microsecond.
    """
    day, time = value_text(int(moment) - 1, DType.MOMENT).split()
    time = f"{time if '.' in time else time + '.000000'}+00:00"
    # A "T" before the time sorts after a space, whatever the time.
    earlier = f"CAST({name} AS TEXT) NOT BETWEEN '{day}T' AND '{day}T{time}'"
    return f"{name} > '{day} {time}' AND {earlier}"


def _listed(check: Check) -> list[str]:
    if check.feature.dtype is DType.CODE:
        return [_literal(number_of(code)) for code in check.categories]
    texts = spellings_of(check.feature, check.categories)
    if check.feature.dtype is DType.BOOLEAN:
        # SQLite has no booleans: it keeps them as numbers.
        digits = ["1" if category == "true" else "0" for category in check.categories]
        texts += [spelling for digit in digits for spelling in (digit, f"{digit}.0")]
    return [_quoted(text, "'") for text in dict.fromkeys(texts)]


def _literal(value: Label) -> str:
    if isinstance(value, str):
        return _quoted(value, "'")
    if isinstance(value, float):
        return _double(value)
    return str(value).upper()


def _quoted(text: str, mark: str) -> str:
    if "\0" in text:
        message = _("SQL cannot hold the null character in {text}. Export as python instead.")
        raise EncinaError(message.format(text=repr(text)))
    return mark + text.replace(mark, mark * 2) + mark


def _double(value: float) -> str:
    """An expression for exactly this double. Without an exponent, DuckDB would read a decimal."""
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
