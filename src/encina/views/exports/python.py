"""A tree as one Python function that needs only the standard library."""

import inspect
import math
import re
from collections.abc import Iterable, Iterator
from textwrap import indent

from encina.model.model import Model
from encina.model.schema import DType, Feature, Label
from encina.table.spelling import folded, tidy
from encina.views.exports import meanings, python_readers
from encina.views.exports.chains import Chains, Check
from encina.views.exports.results import results_of
from encina.views.summaries.wording import value_text

_PREAMBLE = """\
\"\"\"The tree's {returns} for one row: a mapping from column names to values.\"\"\"
import re
import unicodedata
from datetime import UTC, datetime, timedelta
from typing import Any

BLANK_WORD = {readers.BLANK_WORD!r}
ERROR_CELL = {readers.ERROR_CELL!r}
"""


def to_python(model: Model, returns: str) -> str:
    features = [model.features[column] for column in model.used]
    entries = "".join(f"    {each.name!r}: {_reading(each)},\n" for each in features)
    lines = _statements(Chains(model), results_of(model, returns), 0, "")
    body = f"read = {{\n{entries}}}\n\n" + "".join(f"{line}\n" for line in lines)
    preamble = _PREAMBLE.format(returns=returns, readers=python_readers)
    return "def predict(row):\n" + indent("\n".join([preamble, *_readers(body), body]), "    ")


def _readers(code: str) -> Iterable[str]:
    """The source of the readers that `code` calls. Each calls only those defined before it."""
    needed = []
    for name, reader in reversed(vars(python_readers).items()):
        if inspect.isfunction(reader) and re.search(rf"\b{name}\(", code):
            needed.append(inspect.getsource(reader))
            code += needed[-1]
    return reversed(needed)


def _cell(feature: Feature) -> str:
    return f"cell(row, {feature.heading or feature.name!r})"


def _reading(feature: Feature) -> str:
    value, dtype = _cell(feature), feature.dtype
    point = feature.notation[:1] or "?" * meanings.may_group(feature)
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
    if loose:
        known = {tidy(text): name for text, name in known.items()} | known
        guesses |= {folded(text): name for text, name in meanings.in_any_case(feature).items()}
    return f"category({value}, {known!r}, {guesses!r}, {loose})"


def _statements(chains: Chains, results: list[Label], node: int, margin: str) -> Iterator[str]:
    links, last = chains.starting_at(node)
    for check, child, ends in links:
        dtype, remark = check.feature.dtype, ""
        if check.operator in ("<", ">=") and dtype is not DType.NUMBER:
            remark = f"  # {value_text(check.threshold, dtype)}"
        yield f"{margin}if {_condition(check)}:{remark}"
        if ends:
            yield f"{margin}    return {_literal(results[child])}"
        else:
            yield from _statements(chains, results, child, margin + "    ")
    yield f"{margin}return {_literal(results[last])}"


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
    coded = feature.dtype is DType.CODE
    listed = [_literal(meanings.number_of(name) if coded else name) for name in check.categories]
    if check.or_blank == (check.operator == "in"):
        listed.append("None")
    return f"{value} {check.operator} {{{', '.join(listed)}}}"


def _literal(value: Label) -> str:
    return f"float('{value}')" if isinstance(value, float) and math.isinf(value) else repr(value)
