"""`encina rank`."""

from pathlib import Path
from typing import Any

import click

from encina.cli import shared, streams
from encina.cli.typed import options_from, split_thresholds
from encina.errors import Option
from encina.runtime.language import N_
from encina.views.rendering import check_ending


@shared.command(
    "rank",
    short_help=N_("Which question separates the rows best?"),
    help=N_("List each column's best question, with the groups that it makes and its gain."),
    examples=(
        "encina rank example:lesson --steps",
        'encina rank marks.csv --target "G3<10" --ignore G2',
        'encina rank example:bikes --ask weather --ask "temp_c>=12"',
        "encina rank example:bikes --column temp_c --thresholds 8,10,12",
    ),
)
@shared.table_argument()
@shared.target_options
@shared.column_options
@shared.scoring_options
@shared.option(
    "--ask",
    multiple=True,
    metavar=N_("QUESTION"),
    help=N_('Score just this one: weather, "temp_c>=12" or "weather=sunny". Repeatable.'),
)
@shared.option("--column", metavar=N_("COLUMN"), help=N_("Score thresholds along this column."))
@shared.option(
    "--thresholds",
    multiple=True,
    metavar="8,10,12",
    help=N_('The thresholds of --column. With decimal commas, use semicolons: "8,5;10".'),
)
@shared.steps_option
@shared.option("--all", "everything", is_flag=True, help=N_("List every question."))
@shared.report_option
@shared.json_option
@shared.reading_options
@shared.running_options
def rank(table: shared.Tables, report: Path | None, as_json: bool, **values: Any) -> None:
    from encina.views.summaries.ranking_summary import USUAL_QUESTIONS, summarise_ranking
    from encina.views.summaries.records import ranking_record
    from encina.views.terminal.writers import write_ranking

    inputs = streams.inputs_of(table)
    streams.check_outputs([report], inputs)
    check_ending(report, "html")
    ask, column = values["ask"], values["column"]
    with streams.opened(table, values) as source:
        options = options_from(values, source.find)
        ranked = source.rank(options, ask, column, split_thresholds(values["thresholds"]))
    if report is not None:
        from encina.views.html.report import ranking_page

        streams.write_file(report, ranking_page(ranked), inputs)
    if as_json:
        streams.print_json(ranking_record(ranked))
    else:
        screen = streams.terminal()
        most = None if values["everything"] or ask or column else USUAL_QUESTIONS
        summary = summarise_ranking(ranked, most, len(ranked.questions) if values["steps"] else 0)
        write_ranking(screen, summary, Option("everything"))
        click.echo(screen)
