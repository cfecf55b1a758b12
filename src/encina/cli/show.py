"""`encina show`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from encina.cli import shared, streams
from encina.cli.typed import reading_from
from encina.errors import EncinaError
from encina.runtime.language import N_, _
from encina.views.rendering import FORMATS, RETURNS, check_ending, render

if TYPE_CHECKING:
    from encina.model.model import Model


@shared.command(
    "show",
    short_help=N_("Show a saved tree as text, a picture or code."),
    help=N_("Show a saved tree as text, rules, a picture, a report, or code that runs elsewhere."),
    examples=(
        "encina show tree.json --format rules",
        "encina show tree.json -o tree.html",
        "encina show tree.json --dialect postgres --returns risk",
        "encina show tree.json --light class.csv --row 3 -o path.svg",
    ),
)
@shared.tree_argument
@shared.option(
    "-f",
    "--format",
    "form",
    type=click.Choice(list(FORMATS)),
    help=N_("By default, what the name after -o implies, or else text."),
)
@shared.output_option(N_("Write to this file."))
@shared.option(
    "--light", metavar=N_("TABLE"), help=N_("Light up the path of a row of this table, in svg.")
)
@shared.option(
    "--row", type=shared.Count(), help=N_("The row of --light, counted from 1. By default, 1.")
)
@shared.option("--whole", is_flag=True, help=N_("Draw every leaf in svg, however many."))
@shared.option(
    "--returns",
    type=click.Choice(RETURNS),
    help=N_("What sql or python gives for each row. By default, the prediction."),
)
@shared.option(
    "--dialect",
    metavar=N_("ENGINE"),
    help=N_("Write sql for sqlite, duckdb, postgres, mysql or mariadb. By default, the first two."),
)
@shared.json_option
@shared.reading_options
def show(tree: Path, form: str | None, output: Path | None, as_json: bool, **values: Any) -> None:
    from encina.model import saved

    inputs = streams.inputs_of(tree, values["light"])
    streams.check_outputs([output], inputs)
    if as_json and (form or output or values["light"] or values["returns"] or values["dialect"]):
        raise EncinaError(_("--json prints a summary. Use it without --format, -o and --light."))
    model = saved.load(tree)
    if as_json:
        from encina.views.summaries.records import tree_record

        streams.print_json(tree_record(model))
        return
    how = {name: values[name] for name in ("whole", "returns", "dialect")}
    how["lit"] = _lit_leaf(model, values)
    picture, code = how["whole"] or how["lit"] is not None, how["returns"] or how["dialect"]
    form = form or _implied_format(output) or ("svg" if picture else "sql" if code else "text")
    if output is None:
        click.echo(render(model, form, screen=streams.terminal(), **how).rstrip("\n"))
    else:
        check_ending(output, form)
        streams.write_file(output, render(model, form, **how), inputs)


def _implied_format(output: Path | None) -> str | None:
    if output is None or not output.suffix:
        return None
    for name, suffix in FORMATS.items():
        if output.suffix.lower() == suffix:
            return name
    message = _("The name {path} implies no format. Add --format, or end it in .svg or .html.")
    raise EncinaError(message.format(path=output))


def _lit_leaf(model: "Model", values: dict[str, Any]) -> int | None:
    if values["light"] is None:
        if values["row"] is not None:
            raise EncinaError(_("--row needs its table: add --light TABLE."))
        return None
    from encina.predict.predictor import leaf_of
    from encina.table import read

    row = 1 if values["row"] is None else values["row"]
    return leaf_of(model, read(values["light"], reading_from(values)), row, first=1)
