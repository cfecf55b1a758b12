"""`encina evaluate`."""

from pathlib import Path
from typing import Any

import click

from encina.cli import shared, streams
from encina.runtime.language import N_


@shared.command(
    "evaluate",
    short_help=N_("Score a saved tree on rows whose outcome is known."),
    help=N_(
        "Score a saved tree on rows whose outcome is now known. "
        "On the rows that it grew from, the score flatters it."
    ),
    examples=(
        "encina evaluate tree.json this-year.csv",
        "encina evaluate tree.json june.xlsx --list list.html --by group",
    ),
)
@shared.tree_argument
@shared.table_argument()
@shared.option(
    "--top",
    type=shared.Count(),
    help=N_("Say how a list of the N riskiest rows did, and name those that it missed."),
)
@shared.option(
    "--list",
    "listed",
    type=shared.FILE,
    metavar=N_("FILE"),
    help=N_("Score this list, as predict wrote it earlier, instead of making it again."),
)
@shared.option(
    "--by", metavar=N_("COLUMN"), help=N_("Show misses and false alarms within each group.")
)
@shared.option(
    "--flag",
    metavar=N_("LABEL"),
    help=N_("The class to look for, if the tree has none of its own."),
)
@shared.json_option
@shared.reading_options
@shared.jobs_option
@shared.scheduler_option
def evaluate(tree: Path, table: shared.Tables, as_json: bool, **values: Any) -> None:
    from encina.model import saved
    from encina.predict.review import flagging
    from encina.views.summaries.review_summary import review_record, review_sections
    from encina.views.summaries.score_summary import summarise_score
    from encina.views.terminal.writers import write_score

    model = flagging(saved.load(tree), values["flag"])
    with streams.opened(table, values) as source:
        streams.heed_doubts(source, model)
        review = source.evaluate(model, values["top"], values["by"], values["listed"])
    if as_json:
        streams.print_json(review_record(review, model.target))
    else:
        screen, summary = streams.terminal(), summarise_score(review, model)
        write_score(screen, summary, review_sections(review, model.target, values["by"]))
        click.echo(screen)
