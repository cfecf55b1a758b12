"""A tree as one Python function that needs only the standard library."""

import inspect
import math
import re
from collections.abc import Iterable, Iterator
from textwrap import indent

from encina.model.model import Model
from encina.model.risk import Term
from encina.model.schema import CLOCKS, DType, Feature, Label
from encina.table.inference import clocks
from encina.table.spelling import folded, tidy
from encina.views.exports import meanings, python_readers
from encina.views.exports.chains import Chains, Check
from encina.views.exports.results import Results
from encina.views.summaries.wording import value_text

_PREAMBLE = """\
\"\"\"The tree's {returns} for one row: a mapping from column names to values.\"\"\"
import re
import unicodedata
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

BLANK_WORD = {readers.BLANK_WORD!r}
ERROR_CELL = {readers.ERROR_CELL!r}
"""


def to_python(results: Results) -> str:
    model, asked = results.model, {results.model.features[at].name for at in results.model.used}
    misleading = _misleading_singles(model)
    readings = {each.name: _reading(each, misleading[each.name]) for each in results.features}
    lines = [
        "read = {",
        *(f"    {n!r}: {call}," for n, call in readings.items() if n in asked),
        "}",
    ]
    returned = [*map(_literal, results.values)]
    if results.terms:
        lines += [
            "# The score that breaks ties. A column that the row lacks adds nothing.",
            "score = 0.0",
        ]
        for term in results.terms:
            value = f"read[{term.column!r}]" if term.column in asked else readings[term.column]
            lines += ["with suppress(KeyError):", f"    score += {_points(term, value, model)}"]
        returned = [f"{a} + {b!r} * score" for a, b in zip(returned, results.reaches, strict=True)]
    body = "".join(
        f"{line}\n" for line in [*lines, "", *_statements(Chains(model), returned, 0, "")]
    )
    parts = [_PREAMBLE.format(returns=results.name, readers=python_readers)]
    if any(each.dtype in CLOCKS for each in results.features):
        parts.append(inspect.getsource(clocks))
    return "def predict(row):\n" + indent("\n".join([*parts, *_readers(body), body]), "    ")


def _misleading_singles(model: Model) -> dict[str, set[float]]:
    found: dict[str, set[float]] = {feature.name: set() for feature in model.features}
    for split in filter(None, map(model.split, range(len(model.nodes)))):
        threshold = split.threshold if split.dtype is DType.NUMBER else None
        if isinstance(threshold, float) and (single := meanings.misleading_single(threshold)):
            found[split.column].add(single)
    return found


def _points(term: Term, value: str, model: Model) -> str:
    dtype = next(each.dtype for each in model.features if each.name == term.column)
    if dtype.numeric:
        return f"curve({value}, {term.weight!r}, {term.centre!r}, {term.spread!r}, {term.blank!r})"
    points = [f"{_category(name, dtype)}: {each!r}" for name, each in term.points.items()]
    return f"{{{', '.join([*points, f'None: {term.blank!r}'])}}}.get({value}, 0.0)"


def _category(name: str, dtype: DType) -> str:
    return _literal(meanings.number_of(name) if dtype is DType.CODE else name)


def _readers(code: str) -> Iterable[str]:
    """The source of the readers that `code` calls. Each calls only those defined before it."""
    needed = []
    for name, reader in reversed(vars(python_readers).items()):
        own = getattr(reader, "__module__", None) == python_readers.__name__
        if own and re.search(rf"\b{name}\(", code):
            needed.append(inspect.getsource(reader))
            code += needed[-1]
    return reversed(needed)


def _cell(feature: Feature) -> str:
    return f"cell(row, {feature.heading or feature.name!r})"


def _reading(feature: Feature, singles: set[float]) -> str:
    value, dtype = _cell(feature), feature.dtype
    point = feature.notation[:1] or "?" * meanings.may_group(feature)
    if feature.decimal32:
        value = f"short({value}, {tuple(sorted(singles))!r})"
    if totals := tuple(sign for sign in feature.signs if "/" in sign):
        value = f"mark({value}, {totals!r})"
    if dtype in CLOCKS:
        return f"clock({value}, {feature.words!r})"
    if dtype is DType.CODE:
        return f"code({value}, {point!r})"
    if dtype is DType.NUMBER:
        most = meanings.largest_fraction(feature)
        call = f"percentage({value}, {most}" if most else f"number({value}"
        return f"{call}, {point!r}, {feature.words!r})"
    if dtype.numeric:
        reader = "day" if dtype is DType.DATE else "moment"
        return f"{reader}({value}, {feature.notation!r}, {feature.words!r})"
    known, loose = meanings.spellings_of(feature), feature.loose or dtype is DType.BOOLEAN
    guesses = {f"={truth}": name for truth, name in meanings.as_truths(feature).items()}
    for text, name in meanings.as_numbers(feature).items():
        guesses["={}.{}".format(*text.partition(".")[::2]).replace("=0", "=")] = name
    if meanings.doubts_na(feature):
        guesses["=NA"] = ""
    if loose:
        known = {tidy(text): name for text, name in known.items()} | known
        guesses |= {folded(text): name for text, name in meanings.in_any_case(feature).items()}
    return f"category({value}, {known!r}, {guesses!r}, {loose})"


def _statements(chains: Chains, results: list[str], node: int, margin: str) -> Iterator[str]:
    links, last = chains.starting_at(node)
    for check, child, ends in links:
        dtype, remark = check.feature.dtype, ""
        if check.operator in ("<", ">=") and dtype is not DType.NUMBER:
            remark = f"  # {value_text(check.threshold, dtype)}"
        yield f"{margin}if {_condition(check)}:{remark}"
        if ends:
            yield f"{margin}    return {results[child]}"
        else:
            yield from _statements(chains, results, child, margin + "    ")
    yield f"{margin}return {results[last]}"


def _condition(check: Check) -> str:
    feature = check.feature
    value = f"read[{feature.name!r}]"
    if check.operator == "none":
        return f"{value} is None"
    if check.operator == "new word":
        return f"{value} is None and new_word({_cell(feature)}, {feature.words!r})"
    if check.operator == "any":
        return "True" if check.or_blank else f"{value} is not None"
    if check.operator in ("<", ">="):
        guard = "is None or" if check.or_blank else "is not None and"
        return f"{value} {guard} {value} {check.operator} {_literal(check.threshold)}"
    listed = [_category(name, feature.dtype) for name in check.categories]
    if check.or_blank == (check.operator == "in"):
        listed.append("None")
    return f"{value} {check.operator} {{{', '.join(listed)}}}"


def _literal(value: Label) -> str:
    return f"float('{value}')" if isinstance(value, float) and math.isinf(value) else repr(value)
