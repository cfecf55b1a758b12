"""A tree as code or a diagram for other programs, and as a data frame."""

from collections.abc import Callable

from encina.errors import EncinaError
from encina.model.model import Model
from encina.runtime.language import _, listing
from encina.views.exports.diagrams import to_dot, to_mermaid
from encina.views.exports.frame import nodes_frame
from encina.views.exports.python import to_python
from encina.views.exports.sql import to_sql

__all__ = ["FORMATS", "export", "nodes_frame"]

FORMATS: dict[str, Callable[[Model], str]] = {
    "sql": to_sql,
    "python": to_python,
    "dot": to_dot,
    "mermaid": to_mermaid,
}


def export(model: Model, format: str) -> str:
    if format not in FORMATS:
        message = _("A tree cannot be exported as {format}. Choose {formats}.")
        raise EncinaError(message.format(format=format, formats=listing(FORMATS, either=True)))
    return FORMATS[format](model)
