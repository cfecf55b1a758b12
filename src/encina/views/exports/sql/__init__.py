"""A tree as one SQL CASE expression."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence

from encina.model.model import Model
from encina.model.schema import DType, Feature, Label
from encina.runtime.language import _
from encina.views.exports.chains import Chains, Check
from encina.views.exports.results import Results
from encina.views.exports.sql.dialects import Dialect
from encina.views.exports.sql.numbers import Codes, Numbers
from encina.views.exports.sql.reader import Reader
from encina.views.exports.sql.texts import Texts
from encina.views.exports.sql.times import Clocks, Dates
from encina.views.summaries.wording import value_text

# SQLite's parser has a stack of 100. Each nested CASE takes 6, and the conditions and the query
# around this one need the rest.
_MOST_NESTING = 4
_READERS: dict[DType, Callable[[Feature, Dialect, str], Reader]] = {
    DType.NUMBER: Numbers,
    DType.CODE: Codes,
    DType.DATE: Dates,
    DType.MOMENT: Dates,
    DType.TIME: Clocks,
    DType.DURATION: Clocks,
    DType.TEXT: Texts,
    DType.BOOLEAN: Texts,
}


def to_sql(results: Results, sql: Dialect) -> str:
    features = results.features
    named = zip(features, sql.names([each.heading or each.name for each in features]), strict=True)
    readers = {each.name: _READERS[each.dtype](each, sql, name) for each, name in named}
    lines = [line for reader in readers.values() for line in _guard(reader)]
    if lines:
        remark = _("Fail on a value that this SQL cannot read as Encina does.")
        lines = [f"  /* {remark} */", *lines, f"  /* {_('The tree.')} */"]
    if not results.terms:
        lines += _tree(results.model, results.values, readers, sql, 1)
    else:
        lines += ["  WHEN 1 = 1 THEN CASE", *_tree(results.model, results.values, readers, sql, 2)]
        lines += ["  END + CASE", *_tree(results.model, results.reaches, readers, sql, 2)]
        lines += [f"  END * (0 /* {_('The score that breaks ties.')} */"]
        lines += [f"    + {readers[term.column].points(term)}" for term in results.terms]
        lines += ["  )"]
    return "\n".join(["CASE", *lines, "END", ""])


def _tree(
    model: Model, values: Sequence[Label], readers: Mapping[str, Reader], sql: Dialect, nesting: int
) -> list[str]:
    """The inside of a CASE that gives the value of the node where a row ends."""
    literals, chains = [*map(sql.literal, values)], Chains(model)

    def clauses(node: int, nesting: int, given: tuple[str, ...]) -> Iterator[str]:
        """The WHENs that answer for `node`. Past the nesting limit they repeat what is `given`."""
        indent = "  " * nesting
        links, last = chains.starting_at(node)
        for check, child, ends in links:
            conditions = (*given, _condition(check, readers[check.feature.name]))
            when = f"{indent}WHEN {_gloss(check)}{' AND '.join(conditions)}"
            if ends:
                yield f"{when} THEN {literals[child]}"
            elif nesting < _MOST_NESTING:
                yield f"{when} THEN CASE"
                yield from clauses(child, nesting + 1, ())
                yield f"{indent}END"
            else:
                yield from clauses(child, nesting, conditions)
        otherwise = f"WHEN {' AND '.join(given)} THEN" if given else "ELSE"
        yield f"{indent}{otherwise} {literals[last]}"

    # Alone, a constant would be read as a column's number by GROUP BY and ORDER BY.
    return list(clauses(0, nesting, () if model.depth else ("1 = 1",)))


def _gloss(check: Check) -> str:
    """A comparison as people read it. No character of the name can end the comment."""
    if check.operator not in ("<", ">="):
        return ""
    name = re.sub(r"[^\w .-]", "_", check.feature.name)
    return f"/* {name} {check.operator} {value_text(check.threshold, check.feature.dtype)} */ "


def _guard(reader: Reader) -> Iterator[str]:
    """A WHEN that no row meets, and whose test fails on a value that cannot be read."""
    sql, feature, steps = reader.sql, reader.feature, reader.guard()
    heading = feature.heading or feature.name
    if sql.mistakes_names and heading not in (*feature.categories, *feature.spellings):
        steps = [(f"{sql.text.format(reader.name)} = {sql.string(heading)}", False), *steps]
    elif steps == [("1 = 1", True)]:
        return
    message = _("Encina cannot read this value of {column}: ").format(column=feature.name)
    failure = sql.failure.format(sql.joined(sql.string(message), reader.text))
    yield f"  WHEN CASE CASE WHEN {reader.name} IS NULL THEN 'fine'"
    yield from (f"    WHEN {test} THEN '{'fine' if fine else 'fail'}'" for test, fine in steps)
    yield f"    ELSE 'fail' END WHEN 'fail' THEN {failure}"
    yield "  END IS NOT NULL THEN NULL"


def _condition(check: Check, reader: Reader) -> str:
    """True for the rows that pass the check; false or NULL for the others."""
    operator, or_blank = check.operator, check.or_blank
    if operator == "none":
        return reader.blank
    if operator == "new word":
        return f"{reader.blank} AND NOT {reader.means_blank}"
    if operator == "any":
        return "1 = 1" if or_blank else f"NOT ({reader.blank})"
    if operator in ("<", ">="):
        if not or_blank:
            return reader.compared(operator, check.threshold)
        return (
            f"({reader.compared('<' if operator == '>=' else '>=', check.threshold)}) IS NOT TRUE"
        )
    test = reader.among(check.categories)
    if or_blank == (operator == "in"):
        test = f"{test} OR {reader.blank}"
    return f"({test})" if operator == "in" else f"({test}) IS NOT TRUE"
