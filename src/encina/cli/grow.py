"""`encina grow`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from encina.cli import shared, streams
from encina.cli.typed import options_from
from encina.runtime.language import N_
from encina.views.rendering import check_ending


def _limit[Function: Callable[..., Any]](
    name: str, field: str, explanation: str
) -> Callable[[Function], Function]:
    return shared.option(name, field, type=shared.Count(), help=explanation)


@shared.command(
    "grow",
    short_help=N_("Grow a tree and score it on unseen rows."),
    help=N_("Grow a tree, choose its size by cross-validation, and score it on unseen rows."),
    examples=(
        "encina grow example:students -o tree.json --report tree.html",
        'encina grow marks.csv --target "G3<10" --ignore G2 --miss-cost 3',
        "encina grow example:bikes --search --max-leaves 4",
    ),
)
@shared.table_argument()
@shared.target_options
@shared.output_option(N_("Save the tree as JSON, for predict, evaluate and show."))
@shared.report_option
@shared.column_options
@shared.scoring_options
@shared.option(
    "--miss-cost",
    type=shared.Number(),
    metavar="N",
    help=N_("Missing a flagged row is as bad as N false alarms."),
)
@_limit("--max-depth", "max_depth", N_("Ask each row at most N questions."))
@_limit("--max-leaves", "max_leaf_nodes", N_("Grow at most N leaves."))
@_limit("--leaves", "leaves", N_("Prune to N leaves, whatever cross-validation says."))
@shared.option("--sizes", is_flag=True, help=N_("List each size's loss on held-out rows."))
@_limit("--min-leaf", "min_samples_leaf", N_("Keep at least N rows in each leaf."))
@shared.option(
    "--monotonic",
    multiple=True,
    metavar=N_("COLUMN=up|down"),
    help=N_("As this column rises, the risk or estimate may only go up, or only down."),
)
@shared.option(
    "--no-prune",
    is_flag=True,
    help=N_("The textbook tree: the highest gain at every node, until leaves are pure."),
)
@shared.option("--first", metavar=N_("QUESTION"), help=N_("Force the first question."))
@shared.option(
    "--search/--no-search",
    default=None,
    help=N_("Look ahead harder for a better tree, or not at all."),
)
@shared.option("--time", metavar=N_("COLUMN"), help=N_("Size and judge the tree on later rows."))
@shared.option(
    "--shuffle",
    is_flag=True,
    help=N_("Hold rows out at random, even if they repeat or come in date order."),
)
@shared.json_option
@shared.reading_options
@shared.running_options
def grow(
    table: shared.Tables, output: Path | None, report: Path | None, as_json: bool, **values: Any
) -> None:
    from encina.views.summaries.records import tree_record
    from encina.views.terminal.writers import write_sizes, write_tree

    inputs = streams.inputs_of(table)
    streams.check_outputs([output, report], inputs)
    check_ending(report, "html")
    with streams.opened(table, values) as source:
        options = options_from(values | {"prune": not values["no_prune"]}, source.find)
        # Only now, so that a wrong path or option is refused without loading Numba.
        from encina.kernels.jit.compiling import one_off

        with one_off():
            model = source.fit(options)
    # Files come before the screen, so that a closed pipe loses no work.
    if output is not None:
        from encina.model import saved

        saved.save(model, output, inputs)
        streams.note_written(output)
    if report is not None:
        from encina.views.html.report import tree_page

        streams.write_file(report, tree_page(model), inputs)
    if as_json:
        streams.print_json(tree_record(model))
    else:
        screen = streams.terminal()
        write_tree(screen, model, brief=True)
        if values["sizes"]:
            write_sizes(screen, model)
        click.echo(screen)
