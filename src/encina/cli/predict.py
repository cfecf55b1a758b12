"""`encina predict`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from encina.cli import shared, streams
from encina.errors import EncinaError, Option
from encina.runtime.language import N_, _

if TYPE_CHECKING:
    from encina.model.model import Model
    from encina.predict.predictor import Predictor, Selection
    from encina.sources import OnCluster


@shared.command(
    "predict",
    short_help=N_("Answer, probability and reason for each row."),
    help=N_(
        "Give each row's answer, probability and reason. Columns are matched by name. "
        "Piped, the result is CSV."
    ),
    examples=(
        "encina predict tree.json class.csv --top 8",
        "encina predict tree.json class.csv --top 8 -o list.html",
        "encina predict tree.json class.xlsx -o answers.xlsx",
    ),
)
@shared.tree_argument
@shared.table_argument()
@shared.option(
    "--top",
    type=shared.Count(),
    help=N_("Only the N rows most likely to be flagged, or with the highest estimates."),
)
@shared.option("--lowest", is_flag=True, help=N_("Make --top start from the lowest."))
@shared.option(
    "--flag", metavar=N_("LABEL"), help=N_("Report the chance of this class, not the tree's own.")
)
@shared.option(
    "--noun", metavar=N_("WORD"), help=N_("What the printed list calls the rows, such as pupils.")
)
@shared.output_option(
    N_(
        "Write the table with its answers as CSV, xlsx or Parquet, or a list to print as HTML. "
        "With --scheduler, a new folder of parts."
    )
)
@shared.json_option
@shared.reading_options
@shared.jobs_option
@shared.scheduler_option
def predict(
    tree: Path, table: shared.Tables, output: Path | None, as_json: bool, **values: Any
) -> None:
    from encina import table as tables
    from encina.model import saved
    from encina.runtime.notices import note
    from encina.sources import InMemory, OnCluster

    _check_choices(output, as_json, values)
    printed, inputs = _is_page(output), []
    if output is not None and values["scheduler"] is None:
        inputs = streams.inputs_of(tree, table)
        if printed:
            streams.check_outputs([output], inputs)
        else:
            tables.check_destination(output, inputs)
    model = saved.load(tree)
    flag = _flag(model, values["flag"], values["top"])
    # CSV, in a file or a pipe, copies the input's lines. The rest need its cells as written.
    copied = output.suffix.lower() == ".csv" if output else not streams.watched()
    echo = as_json or not copied
    with _loading_kernel(model), streams.opened(table, values, echo=echo) as source:
        from encina.predict.cases import closing_notes
        from encina.predict.predictor import Predictor

        predictor = Predictor(model, flag)
        if not isinstance(source, InMemory):
            assert output is not None and isinstance(source, OnCluster)
            _predict_parts(predictor, source, output)
            return
        streams.heed_doubts(source, predictor.model)
        chosen = predictor.select(source.table, values["top"], lowest=values["lowest"])
    if output is None and not as_json and streams.watched():
        _show(predictor, chosen)
        return
    if output is not None and printed:
        from encina.predict.cases import risk_list
        from encina.views.html.templating import render

        page = render("list.html", summary=risk_list(predictor, chosen, values["noun"]))
        streams.write_file(output, page, inputs)
    elif output is not None:
        tables.write(chosen.table, chosen.beside_input(), output, chosen.rows, (tree,))
        streams.note_written(output)
    elif not as_json:
        tables.write(chosen.table, chosen.columns, None, chosen.rows, renamed=chosen.displaced())
    if as_json:
        click.echo(chosen.frame().write_json())
    for line in closing_notes(predictor, chosen):
        note(line)


@contextmanager
def _loading_kernel(model: "Model") -> Iterator[None]:
    """Load Numba and the compiled code, by routing a row of blanks, while the table is read."""
    from concurrent.futures import ThreadPoolExecutor

    import numpy as np

    def load() -> None:
        from encina.predict.routing import route_array

        route_array(model, np.full((1, len(model.features)), np.nan))

    with ThreadPoolExecutor(1) as pool:
        pool.submit(load)
        yield


def _is_page(output: Path | None) -> bool:
    return output is not None and output.suffix.lower() in (".html", ".htm")


def _check_choices(output: Path | None, as_json: bool, values: dict[str, Any]) -> None:
    top = values["top"]
    if top is not None and top < 1:
        raise EncinaError(_("--top needs a number of rows from 1 up."))
    if values["lowest"] and top is None:
        raise EncinaError(_("--lowest needs --top N."))
    if values["noun"] is not None and not _is_page(output):
        message = _("{noun} is for the printed list. Add {output}.")
        raise EncinaError(message, noun=Option("noun"), output=Option("output", _("list.html")))
    if values["scheduler"] is not None and _is_page(output):
        raise EncinaError(
            _("{option} does not work on a cluster."), option=Option("output", output)
        )
    if values["scheduler"] is not None and (top is not None or as_json or output is None):
        raise EncinaError(
            _("With --scheduler, predict writes part by part: give -o, and no --top or --json.")
        )


def _flag(model: "Model", label: str | None, top: int | None) -> int | None:
    from encina.views.summaries.wording import label_text, names_text

    target = model.target
    if label is not None:
        from encina.learn.target import class_position

        if target.numeric:
            raise EncinaError(_("This tree estimates a number, so it has no class to flag."))
        return class_position(target, label)
    if top is not None and target.flag is None and not target.numeric:
        message = _("Which label should --top look for? Add --flag with one of {labels}.")
        raise EncinaError(message.format(labels=names_text([*map(label_text, target.classes)])))
    return None


def _predict_parts(predictor: "Predictor", source: "OnCluster", output: Path) -> None:
    from encina.distributed import predict_parts

    predict_parts(predictor.model, source.source, source.reading, output, predictor.beside_input)
    streams.note_written(output)


def _show(predictor: "Predictor", chosen: "Selection") -> None:
    from encina.predict.cases import screen_list
    from encina.views.terminal.writers import write_predictions

    screen = streams.terminal()
    write_predictions(screen, screen_list(predictor, chosen))
    click.echo(screen)
