"""Every form that a tree can be shown in."""

from pathlib import Path
from typing import TYPE_CHECKING

from encina.errors import EncinaError, Option
from encina.runtime.language import _, listing

if TYPE_CHECKING:
    from encina.model.model import Model
    from encina.views.terminal.screen import Screen

# Each format, and the file ending that implies it. `--help` lists them, hence the late imports.
FORMATS = {
    "text": ".txt",
    "rules": None,
    "sizes": None,
    "svg": ".svg",
    "html": ".html",
    "sql": ".sql",
    "python": ".py",
    "dot": ".dot",
    "mermaid": ".mmd",
}
# What exported code can return: keys of `predict`'s output, and the node where a row ends.
RETURNS = ("prediction", "probability", "risk", "leaf", "needs_review")


def check_ending(path: Path | None, format: str) -> None:
    """Refuse to write a page or a picture under a name that promises another kind of file."""
    endings = {"html": (".html", ".htm"), "svg": (".svg",)}.get(format)
    if path and endings and path.suffix.lower() not in ("", *endings):
        message = _(
            "{path} would hold {format}. Name it {better}; to get a PDF, print it from a browser."
        )
        raise EncinaError(
            message, path=path, format=format.upper(), better=path.with_suffix(endings[0])
        )


def render(
    model: "Model",
    format: str,
    *,
    lit: int | None = None,
    whole: bool = False,
    screen: "Screen | None" = None,
    returns: str | None = None,
    dialect: str | None = None,
) -> str:
    """`lit` and `whole` are as for `tree_svg`. `screen` lays out text, rules and sizes."""
    if format not in FORMATS:
        message = _("There is no format {name}. Use {formats}.")
        raise EncinaError(message.format(name=format, formats=listing(FORMATS, either=True)))
    if dialect is not None and format != "sql":
        raise EncinaError(_("Only the sql format takes {option}."), option=Option("dialect"))
    if returns is not None and format not in ("sql", "python"):
        message = _("Only the sql and python formats take {option}.")
        raise EncinaError(message, option=Option("returns"))
    if format == "svg":
        from encina.views.svg.picture import tree_svg

        return tree_svg(model, lit, whole=whole)
    if lit is not None:
        raise EncinaError(_("Only the svg format can light up a row's path."))
    if whole:
        raise EncinaError(_("Only the svg format takes {option}."), option=Option("whole", True))
    if format == "html":
        from encina.views.html.report import tree_page

        return tree_page(model)
    if format in ("text", "rules", "sizes"):
        from encina.views.terminal.screen import Screen
        from encina.views.terminal.tree_outline import write_rules
        from encina.views.terminal.writers import write_sizes, write_tree

        screen = screen or Screen()
        {"rules": write_rules, "sizes": write_sizes}.get(format, write_tree)(screen, model)
        return f"{screen}\n"
    from encina.views.exports import export

    return export(model, format, returns=returns, dialect=dialect)
