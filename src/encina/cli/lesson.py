"""`encina lesson`."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from encina.cli import shared, streams
from encina.cli.typed import options_from, reading_from
from encina.errors import EncinaError, Option
from encina.runtime.language import N_, _

if TYPE_CHECKING:
    from encina.lesson.plan import SheetPlan
    from encina.options import Options
    from encina.table import Table

sheet_options = shared.together(
    shared.target_options,
    shared.column_options,
    shared.option(
        "--exercises",
        multiple=True,
        metavar="A,B",
        help=N_(
            "By name or number: 1 entropy, 2 gain, 3 change, 4 branches, 5 thresholds, 6 depth, "
            "7 explore; or all. By default, what fits one period."
        ),
    ),
    shared.option(
        "--criterion",
        type=click.Choice(["entropy", "gini"]),
        help=N_("How questions are scored. By default, entropy."),
    ),
    shared.option(
        "--rows",
        type=shared.Count(),
        help=N_("Rows on a sheet, from 6 to 30. By default 10, or all of a table of up to 16."),
    ),
)


def asked_for(
    table: shared.Tables | None, values: Mapping[str, Any], usual: str = "example:lesson"
) -> tuple["Table", "Options", "SheetPlan"]:
    from encina.lesson.plan import SheetPlan
    from encina.table import read

    if table is None and values["target"] is not None:
        raise EncinaError(_("{option} needs a table. Name its file."), option=Option("target"))
    exercises = tuple(name for text in values["exercises"] for name in text.split(",") if name)
    plan = SheetPlan(values["rows"], values["versions"], exercises)
    source = read(table or usual, reading_from(values))
    return source, options_from(values, source.find), plan


@shared.command(
    "lesson",
    short_help=N_("Write a worksheet and its answer key."),
    help=N_(
        "Write a worksheet on entropy, gain and trees, and a separate answer key. Both are web "
        "pages that work offline and print on A4. Without a table, the lesson uses the examples."
    ),
    examples=(
        "encina lesson -o sheets",
        "encina lesson example:students --versions 30 -o sheets",
        "encina lesson example:tennis --criterion gini --exercises all -o sheets",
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
@sheet_options
@shared.option(
    "--versions",
    type=shared.Count(),
    default=1,
    help=N_("Write this many different worksheets, each with its key."),
)
@shared.json_option
@shared.reading_options
@shared.seed_option
def lesson(table: shared.Tables | None, output: Path, as_json: bool, **values: Any) -> None:
    from encina.kernels.jit.compiling import one_off
    from encina.lesson import folder, summary
    from encina.lesson.sheets import make_sheets

    with one_off(400_000):  # some seconds of plain Python, and still far less than compiling takes
        sheets = make_sheets(*asked_for(table, values))
        pages = folder.contents(sheets)
    folder.write(pages, output, streams.inputs_of(table))
    if as_json:
        streams.print_json(summary.record(sheets, output))
    else:
        screen = streams.terminal()
        summary.write_summary(screen, sheets, output)
        click.echo(screen)
