"""A tree as code or a diagram for other programs, and as a data frame."""

from encina.errors import EncinaError, Option
from encina.model.model import Model
from encina.runtime.language import _, listing
from encina.runtime.notices import note
from encina.views.exports.diagrams import to_dot, to_mermaid
from encina.views.exports.frame import nodes_frame
from encina.views.exports.python import to_python
from encina.views.exports.results import results_of
from encina.views.exports.sql import to_sql
from encina.views.exports.sql.dialects import DIALECTS
from encina.views.rendering import RETURNS

__all__ = ["FORMATS", "export", "nodes_frame"]

FORMATS = ("sql", "python", "dot", "mermaid")


def export(
    model: Model, format: str, *, returns: str | None = None, dialect: str | None = None
) -> str:
    if format not in FORMATS:
        message = _("A tree cannot be exported as {format}. Choose {formats}.")
        raise EncinaError(message.format(format=format, formats=listing(FORMATS, either=True)))
    if format in ("dot", "mermaid"):
        return to_dot(model) if format == "dot" else to_mermaid(model)
    for name, value, choices in (("returns", returns, RETURNS), ("dialect", dialect, DIALECTS)):
        if value is not None and value not in choices:
            message = _("{option} can be {choices}, not {value}.")
            listed = listing([*filter(None, choices)], either=True)
            raise EncinaError(message, option=Option(name), choices=listed, value=value)
    results = results_of(model, returns or RETURNS[0])
    if results.advice:
        note(results.advice)
    return to_python(results) if format == "python" else to_sql(results, DIALECTS[dialect])
