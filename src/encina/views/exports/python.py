"""A tree as one Python function that needs only the standard library."""

import math
from collections.abc import Iterator
from textwrap import indent

from encina.model.model import Model
from encina.model.schema import DType, Feature, Label
from encina.views.exports.chains import Chains, Check, answer_of, number_of
from encina.views.summaries.wording import value_text

# The exported function reads a row's values with these, and carries only the ones that it needs.
_BLANK = """\
def blank(value):
    return value is None or type(value).__name__ == "NAType" or value != value
"""
_NUMBER = r"""def number(value, marks=".,"):
    from re import fullmatch, sub

    if blank(value):
        return None
    if not isinstance(value, str):
        return int(value) if hasattr(value, "__index__") else float(value)
    point, thousands = marks
    digits = sub(r"[\s%$€£]", "", value)
    if fullmatch(rf"[-+]?[1-9]\d?\d?([{thousands}]\d\d\d)+([{point}]\d*)?", digits):
        digits = digits.replace(thousands, "")
    digits = digits.replace(point, ".")
    if digits.lstrip("+-").isdecimal():
        return int(digits)
    if digits.lstrip("+-").lower() in ("inf", "infinity") or any(map(str.isdecimal, digits)):
        return float(digits)
    return None  # an empty cell, or a word such as NA
"""
_MOMENT = r"""def moment(value, order="ymd"):
    from datetime import datetime, timezone
    from re import fullmatch

    if blank(value) or value == "":
        return None
    written = str(value).strip()
    if order != "ymd" and (found := fullmatch(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})(.*)", written)):
        parts = dict(zip(order, found.groups()))
        written = f"{parts['y']}-{parts['m']:0>2}-{parts['d']:0>2}{found[4]}"
    when = datetime.fromisoformat(written)
    if when.tzinfo:
        when = when.astimezone(timezone.utc).replace(tzinfo=None)
    return when.isoformat(" ")
"""
_DAY = """\
def day(value, order="ymd"):
    when = moment(value, order)
    return when and when[:10]
"""
_TEXT = """\
def text(value):
    if blank(value):
        return None
    if type(value).__name__ in ("bool", "bool_"):
        return "true" if value else "false"
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
"""
_SPELT = """\
def spelt(value, spellings):
    from unicodedata import normalize

    value = text(value)
    if value is None or value in spellings:
        return spellings.get(value)
    tidy = " ".join(normalize("NFC", value).split())
    return spellings.get(tidy, spellings.get(tidy.lower(), tidy)) or None
"""
_READERS = {
    "number": (_BLANK, _NUMBER),
    "moment": (_BLANK, _MOMENT),
    "day": (_BLANK, _MOMENT, _DAY),
    "text": (_BLANK, _TEXT),
    "spelt": (_BLANK, _TEXT, _SPELT),
}


def to_python(model: Model) -> str:
    features = [model.features[column] for column in model.used]
    calls = {feature.name: _reading(feature) for feature in features}
    readers = dict.fromkeys(
        source for call in calls.values() for source in _READERS[call.partition("(")[0]]
    )
    parts = ['"""The tree\'s answer for one row: a mapping from column names to values."""\n']
    parts += readers
    if calls:
        entries = "".join(f"    {name!r}: {call},\n" for name, call in calls.items())
        parts.append(f"row = {{\n{entries}}}\n")
    parts.append("".join(f"{line}\n" for line in _statements(Chains(model), 0, "")))
    return "def predict(row):\n" + indent("\n".join(parts), "    ")


def _reading(feature: Feature) -> str:
    value = f"row[{feature.name!r}]"
    if feature.dtype in (DType.NUMBER, DType.CODE):
        return f"number({value}, ',.')" if feature.notation[:1] == "," else f"number({value})"
    if feature.dtype.numeric:
        value += f", {feature.notation!r}" if feature.notation in ("dmy", "mdy") else ""
        return f"day({value})" if feature.dtype is DType.DATE else f"moment({value})"
    if feature.dtype is DType.BOOLEAN or feature.loose:
        return f"spelt({value}, {_spellings(feature)!r})"
    return f"text({value})"


def _spellings(feature: Feature) -> dict[str, str]:
    """What each text stands for. Lower-case keys match in any case, as they do in `predict`."""
    from encina.table.spelling import TRUTH_WORDS, Matcher, folded

    if feature.dtype is DType.BOOLEAN:
        return {**TRUTH_WORDS, "0": "false", "1": "true", **feature.spellings}
    matcher = Matcher(feature.categories)
    any_case = {
        folded(category): category
        for category in feature.categories
        if matcher.category(category.upper()) == matcher.category(category.lower()) == category
    }
    return {**any_case, **feature.spellings}


def _statements(chains: Chains, node: int, margin: str) -> Iterator[str]:
    links, last = chains.starting_at(node)
    for check, child in links:
        yield f"{margin}if {_condition(check)}:"
        yield from _statements(chains, child, margin + "    ")
    yield f"{margin}return {_literal(answer_of(chains.model, last))}"


def _condition(check: Check) -> str:
    value, dtype = f"row[{check.feature.name!r}]", check.feature.dtype
    if check.operator == "none":
        return f"{value} is None"
    if check.operator == "any":
        return "True" if check.or_blank else f"{value} is not None"
    if check.operator in ("<", ">="):
        # ISO dates and times sort as text.
        limit = check.threshold if dtype is DType.NUMBER else value_text(check.threshold, dtype)
        guard = "is None or" if check.or_blank else "is not None and"
        return f"{value} {guard} {value} {check.operator} {_literal(limit)}"
    listed = [
        _literal(number_of(name) if dtype is DType.CODE else name) for name in check.categories
    ]
    if check.or_blank == (check.operator == "in"):
        listed.append("None")
    return f"{value} {check.operator} {{{', '.join(listed)}}}"


def _literal(value: Label) -> str:
    return f"float('{value}')" if isinstance(value, float) and math.isinf(value) else repr(value)
