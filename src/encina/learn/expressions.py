"""Read a column or a condition as the user types it, such as `weather` or `G3<10`."""

from collections.abc import Sequence

from encina.errors import EncinaError, Option
from encina.runtime.language import _
from encina.table import Table
from encina.table.conditions import Expression, read_expression

__all__ = ["Expression", "asked_expressions", "read_expression"]


def asked_expressions(
    table: Table, ask: Sequence[str], column: str | None, thresholds: Sequence[str | float]
) -> list[Expression]:
    """What a ranking is asked to score."""
    if ask and column is not None:
        message = _("Use either {one} or {other}, not both.")
        raise EncinaError(message, one=Option("ask"), other=Option("column"))
    if len(thresholds) and column is None:
        message = _("{thresholds} needs {column} to say which column they are for.")
        raise EncinaError(message, thresholds=Option("thresholds"), column=Option("column"))
    if column is None:
        return [read_expression(text, table) for text in ask]
    name = table.require(column)
    return [Expression(name, ">=", str(value)) for value in thresholds] or [Expression(name)]
