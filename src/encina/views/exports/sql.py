"""A tree as one SQL CASE expression."""

from collections.abc import Iterator

from encina.model.model import Model
from encina.runtime.language import _
from encina.views.exports.chains import Chains, Check
from encina.views.exports.dialects import Dialect
from encina.views.exports.results import results_of
from encina.views.exports.sql_readers import Reader, reader_of

# SQLite's parser has a stack of 100. Each nested CASE takes 6, and the conditions and the query
# around this one need the rest.
_MOST_NESTING = 4


def to_sql(model: Model, returns: str, sql: Dialect) -> str:
    results = [*map(sql.literal, results_of(model, returns))]
    if not model.children(0):
        # Alone, a constant would be read as a column's number by GROUP BY and ORDER BY.
        return f"CASE WHEN 1 = 1 THEN {results[0]} END\n"
    features = [model.features[at] for at in model.used]
    readers = {feature.name: reader_of(feature, sql) for feature in features}
    chains = Chains(model)

    def clauses(node: int, nesting: int, given: tuple[str, ...]) -> Iterator[str]:
        """The WHENs that answer for `node`. Past the nesting limit they repeat what is `given`."""
        indent = "  " * nesting
        links, last = chains.starting_at(node)
        for check, child, ends in links:
            conditions = (*given, _condition(check, readers[check.feature.name]))
            when = f"{indent}WHEN {' AND '.join(conditions)}"
            if ends:
                yield f"{when} THEN {results[child]}"
            elif nesting < _MOST_NESTING:
                yield f"{when} THEN CASE"
                yield from clauses(child, nesting + 1, ())
                yield f"{indent}END"
            else:
                yield from clauses(child, nesting, conditions)
        otherwise = f"WHEN {' AND '.join(given)} THEN" if given else "ELSE"
        yield f"{indent}{otherwise} {results[last]}"

    guards = [line for reader in readers.values() for line in _guard(reader)]
    if guards:
        remark = _("Fail on a value that this SQL cannot read as Encina does.")
        guards = [f"  /* {remark} */", *guards, f"  /* {_('The tree.')} */"]
    return "\n".join(["CASE", *guards, *clauses(0, 1, ()), "END", ""])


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
