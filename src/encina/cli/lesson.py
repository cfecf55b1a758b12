"""`encina lesson`."""

from pathlib import Path
from typing import Any

import click

from encina.cli import shared, streams
from encina.cli.typed import options_from, reading_from
from encina.errors import EncinaError
from encina.runtime.language import N_, _


@shared.command(
    "lesson",
    short_help=N_("Write a worksheet and its answer key."),
    help=N_(
        "Write a worksheet on entropy, gain and trees, and a separate answer key. Both are web "
        "pages that work offline and print on A4. Without a table, the lesson uses the examples."
    ),
    examples=(
        "encina lesson -o sheets",
        "encina lesson example:students --versions 3 -o sheets",
        'encina lesson marks.csv --target "G3<10" --ignore G2 --rows 12 -o sheets',
    ),
)
@shared.table_argument(required=False)
@shared.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(path_type=Path),
    metavar=N_("FOLDER"),
    help=N_("The folder to write the sheets in."),
)
@shared.target_options
@shared.column_options
@shared.option(
    "--rows",
    type=int,
    metavar="N",
    help=N_("Rows on a sheet, from 6 to 30. By default 10, or all of a table of up to 16."),
)
@shared.option(
    "--versions",
    type=int,
    default=1,
    metavar="N",
    help=N_("Write this many different worksheets, each with its key."),
)
@shared.json_option
@shared.reading_options
@shared.seed_option
def lesson(table: str | None, output: Path, as_json: bool, **values: Any) -> None:
    from encina.lesson import pages, summary
    from encina.lesson.sheets import make_sheets
    from encina.table import read

    if table is None and values["target"] is not None:
        raise EncinaError(_("--target needs a table: encina lesson TABLE --target COLUMN."))
    source = read(table or "example:lesson", reading_from(values))
    options = options_from(values, source.find)
    sheets = make_sheets(source, options, values["rows"], values["versions"])
    pages.write(sheets, output, streams.inputs_of(table))
    if as_json:
        streams.print_json(summary.record(sheets, output))
    else:
        screen = streams.terminal()
        summary.write_summary(screen, sheets, output)
        click.echo(screen)
