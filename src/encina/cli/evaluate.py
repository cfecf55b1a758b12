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
    examples=("encina evaluate tree.json this-year.csv",),
)
@shared.tree_argument
@shared.table_argument()
@shared.json_option
@shared.reading_options
@shared.jobs_option
@shared.scheduler_option
def evaluate(tree: Path, table: str, as_json: bool, **values: Any) -> None:
    from encina.model import saved
    from encina.views.summaries.records import score_record
    from encina.views.summaries.score_summary import summarise_score
    from encina.views.terminal.writers import write_score

    model = saved.load(tree)
    with streams.opened(table, values) as source:
        streams.heed_doubts(source, model)
        score = source.evaluate(model)
    if as_json:
        streams.print_json(score_record(score, model.target))
    else:
        screen = streams.terminal()
        write_score(screen, summarise_score(score, model.target))
        click.echo(screen)
